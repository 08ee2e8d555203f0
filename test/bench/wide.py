"""What an event costs on the paths that the five storms don't take."""

from dataclasses import replace

from pairs import Bench, added, cell, print_table

# A chunk that is only counted is an event here too.
CASES: list[tuple[str, str, dict[str, str]]] = [
    ("chunks of 1, all events", "chunks", {"OMPSCOPE_EVENTS": "all"}),
    ("chunks of 1, counted", "chunks", {}),
    ("contended critical", "contended", {}),
    ("dependences", "dependences", {}),
    ("untied tasks", "untied", {}),
    ("taskloops of 16", "taskloops", {}),
    ("nested regions", "nested", {}),
    ("256 threads", "crowd", {}),
    ("10,000 sites", "sites", {}),
]


def measure_wide(bench: Bench) -> None:
    program = bench.compile("wide.c", "-fopenmp")
    rows = [["", "events", "tracing inside", "whole", "profile inside", "whole"]]
    for title, name, variables in CASES:
        tools = [replace(tool, variables={**tool.variables, **variables})
                 for tool in bench.tools() if tool.is_ompscope]
        pairs = bench.pairs(tools, program, name, str(bench.options.scale))
        profile = pairs[tools[0]][0][1].profile
        events = max(profile["events"], *(row.get("chunks", 0) for row in profile["constructs"]))
        rows.append([title, f"{events:,}", *(
            cell(added(pairs[tool], figure) * bench.options.threads / events)
            for tool in tools for figure in ("inside_ns", "whole_ns"))])
    print_table("other paths: ns added per event per CPU", rows)
