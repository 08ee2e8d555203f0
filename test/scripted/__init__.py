"""A scripted OMPT runtime: exact times, any number of threads, and any misbehaviour."""
