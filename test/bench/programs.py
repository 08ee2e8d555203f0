"""What the tool adds to the whole run of a program with real work between its events."""

from pairs import Bench, Pairs, cell, percent_added, print_table

# The construct that sets the grain, and the goals in per cent.
PROGRAMS = {
    "stencil": ("parallel", {"tracing": 5.0}),
    "search": ("task", {"tracing": 25.0, "profile only": 10.0}),
}


def grain_us(pairs: Pairs, kind: str) -> float:
    rows = [row for row in pairs[0][1].profile["constructs"] if row["kind"] == kind]
    return float(max(rows, key=lambda row: int(row["count"]))["mean_ns"]) / 1000


def measure_programs(bench: Bench) -> None:
    program, tools = bench.compile("programs.c", "-fopenmp"), bench.tools()
    for name, (kind, goals) in PROGRAMS.items():
        pairs = bench.pairs(tools, program, name, str(bench.options.scale))
        rows = [["", "inside %", "whole %", "goal"]]
        for tool in tools:
            rows.append([tool.name, cell(percent_added(pairs[tool], "inside_ns")),
                         cell(percent_added(pairs[tool])), cell(goals.get(tool.name))])
        print_table(f"{name}: {grain_us(pairs[tools[0]], kind):.1f} µs in each {kind}", rows)
