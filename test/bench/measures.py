"""What counters, call paths, sampling, pauses and user regions add to a run that is traced."""

from dataclasses import replace
from statistics import median

from counting_papi import papi_folder
from pairs import HERE, PLAIN, Bench, Tool, cell, print_table, run_once

COUNTERS = "perf::TASK-CLOCK,perf::PAGE-FAULTS"


def with_settings(tool: Tool, **variables: str) -> Tool:
    return replace(tool, variables={**tool.variables, **variables})


def measure_measures(bench: Bench) -> None:
    papi = papi_folder(bench.options.build)
    program = bench.compile("measures.c", "-fopenmp", f"-I{HERE.parent.parent / 'include'}",
                            f"-L{papi}", "-lpapi")
    plain, tracing = (with_settings(tool, LD_LIBRARY_PATH=str(papi))
                      for tool in (PLAIN, bench.tools()[0]))

    def compare(rounds: int, before: tuple[Tool, str],
                after: tuple[Tool, str]) -> tuple[float, float]:
        """Nanoseconds a round: before, and added."""
        rounds = max(1, int(rounds * bench.options.scale))
        pairs = [[run_once(tool, [program, name, str(rounds)], bench.options.threads)["inside_ns"]
                  / rounds for tool, name in (before, after)] for _ in range(bench.options.rounds)]
        return median(old for old, _ in pairs), median(new - old for old, new in pairs)

    def switch_on(rounds: int, name: str, **variables: str) -> tuple[float, float]:
        return compare(rounds, (tracing, name), (with_settings(tracing, **variables), name))

    bare = compare(200_000, (plain, "loops"), (plain, "reads"))[1] / 2
    reading = switch_on(200_000, "loops", OMPSCOPE_COUNTERS=COUNTERS)[1] / 2
    path = switch_on(500_000, "forks", OMPSCOPE_CALL_PATHS="on")[1]
    work, sampling = switch_on(10_000, "work", OMPSCOPE_SAMPLING="200")
    sampled_event = switch_on(1_000_000, "loops", OMPSCOPE_SAMPLING="200")[1] / 2
    paused = with_settings(tracing, OMPSCOPE_START_PAUSED="on")
    paused_event = compare(1_000_000, (plain, "loops"), (paused, "loops"))[1] / 2
    alone, region = compare(1_000_000, (plain, "regions"), (tracing, "regions"))
    print_table("measures: what each adds to a traced run", [
        ["", "measured", "goal"],
        ["a bare PAPI read, ns", cell(bare), "-"],
        ["counters, x the bare reads", cell(reading / bare if bare > 0 else None, 2), "1.20"],
        ["call paths, ns a fork at depth 20", cell(path), "500"],
        [f"sampling at 200 Hz, % on regions of {work / 1000:.0f} us",
         cell(100 * sampling / work, 2), "1.00"],
        ["sampling, ns an event", cell(sampled_event), "-"],
        ["an event in a pause, ns over no tool", cell(paused_event), "-"],
        ["a user region without the tool, ns", cell(alone), "-"],
        ["a user region with it, ns", cell(region), "-"]])
