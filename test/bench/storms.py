"""What an event costs, against the floor: the least that a tracer can cost."""

import random
from dataclasses import dataclass
from statistics import mean, quantiles
from typing import Optional

from pairs import Bench, Pairs, Tool, added, cell, measured_median, print_table, ratio, run_pairs

STORMS = ["forks", "loops", "barriers", "locks", "tasks"]
CROWD = 128
STARTUP_GOAL_MS = 20
RESAMPLES = 500
MEMORY_GOAL_MIB = 8
MEMORY_GOAL_MIB_PER_THREAD = 1


@dataclass
class Cost:
    """Times are in nanoseconds per floor event per thread."""

    inside: float
    whole: float
    memory_mib: float
    bytes_per_event: Optional[float]


def cost_of(tool: Tool, pairs: Pairs, events_per_thread: float) -> Cost:
    return Cost(added(pairs, "inside_ns") / events_per_thread,
                added(pairs, "whole_ns") / events_per_thread,
                added(pairs, "peak_kib") / 1024,
                measured_median(pairs, "bytes_per_event") if tool.records else None)


def overall(costs: list[Cost]) -> Cost:
    sizes = [cost.bytes_per_event for cost in costs if cost.bytes_per_event is not None]
    return Cost(mean(cost.inside for cost in costs), mean(cost.whole for cost in costs),
                max(cost.memory_mib for cost in costs), mean(sizes) if sizes else None)


def print_costs(title: str, costs: dict[Tool, Cost], floor: Tool, memory_goal: int) -> None:
    rows = [["", "inside ns", "x floor", "goal", "whole ns", "x floor", "goal", "bytes/event",
             "added MiB", "goal"]]
    for tool, cost in costs.items():
        rows.append([
            tool.name,
            cell(cost.inside), ratio(cost.inside, costs[floor].inside), cell(tool.inside_goal),
            cell(cost.whole), ratio(cost.whole, costs[floor].whole), cell(tool.whole_goal),
            cell(cost.bytes_per_event),
            cell(cost.memory_mib), cell(memory_goal if tool.is_ompscope else None)])
    print_table(title, rows)


def print_uncertainty(storms: list[tuple[dict[Tool, Pairs], float]], floor: Tool) -> None:
    """Draws the rounds again at random, with repeats, and sees how far the averages move."""
    chooser, tools = random.Random(0), list(storms[0][0])
    rounds = range(len(storms[0][0][floor]))
    draws = [chooser.choices(rounds, k=len(rounds)) for _ in range(RESAMPLES)]

    def average(tool: Tool, figure: str, draw: list[int]) -> float:
        return mean(added([pairs[tool][i] for i in draw], figure) / events
                    for pairs, events in storms)

    def interval(tool: Tool, figure: str) -> str:
        # A floor that noise has hidden gives a ratio without bound.
        cuts = quantiles([average(tool, figure, draw) / max(average(floor, figure, draw), 0.01)
                          for draw in draws], n=20)
        return f"{cuts[0]:.2f} to {cuts[-1]:.2f}"

    print_table("uncertainty of the average: 90 % intervals, x floor", [
        ["", "inside", "whole"],
        *([tool.name, interval(tool, "inside_ns"), interval(tool, "whole_ns")]
          for tool in tools if tool is not floor)])


def measure_storms(bench: Bench) -> None:
    floor = Tool("floor", {"OMP_TOOL_LIBRARIES": bench.compile("floor.c", "-shared", "-fPIC")})
    storms = bench.compile("storms.c", "-fopenmp")
    tools = [floor, *bench.tools()]
    memory_goal = MEMORY_GOAL_MIB + MEMORY_GOAL_MIB_PER_THREAD * bench.options.threads
    print("Time is added per floor event per thread, inside the program and for the whole process.")
    print("Memory is the peak resident size added to the program itself.", flush=True)

    by_storm, measured = [], []
    for storm in bench.options.storms:
        pairs = bench.pairs(tools, storms, storm, str(bench.options.scale))
        events = measured_median(pairs[floor], "floor_events")
        per_thread = events / measured_median(pairs[floor], "threads")
        measured.append((pairs, per_thread))
        by_storm.append({tool: cost_of(tool, pairs[tool], per_thread) for tool in tools})
        print_costs(f"{storm}: {events:,.0f} floor events", by_storm[-1], floor, memory_goal)
    print_costs("average over the storms (memory: the largest)",
                {tool: overall([costs[tool] for costs in by_storm]) for tool in tools},
                floor, memory_goal)
    print_uncertainty(measured, floor)


def measure_startup(bench: Bench) -> None:
    tools = bench.tools()
    program = bench.compile("empty.c", "-fopenmp")
    pairs = bench.pairs(tools, program)
    crowded = run_pairs(tools, [program], CROWD, bench.options.rounds)
    print_table("almost empty program", [["", "added ms", "goal", f"on {CROWD} threads"]] + [
        [tool.name, cell(added(pairs[tool], "whole_ns") / 1e6),
         cell(STARTUP_GOAL_MS if tool.is_ompscope else None),
         cell(added(crowded[tool], "whole_ns") / 1e6)] for tool in tools])
