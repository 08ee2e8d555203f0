#!/usr/bin/env python3
"""Measures what ompscope adds to a program, against the floor: the least that a tracer can cost.

Latency between cores drifts, so each measured run is paired with an adjacent plain run, and a
figure is the median of the differences.
"""

import argparse
import json
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean, median
from typing import Optional

HERE = Path(__file__).resolve().parent
STORMS = ["forks", "loops", "barriers", "locks", "tasks"]
RUN_TIMEOUT_S = 900
RESULTS = "results"
STARTUP_GOAL_MS = 20
MEMORY_GOAL_MIB = 8
MEMORY_GOAL_MIB_PER_THREAD = 1


class BenchError(Exception):
    pass


@dataclass(eq=False)
class Tool:
    name: str
    variables: dict[str, str] = field(default_factory=dict)
    wrapper: list[str] = field(default_factory=list)
    is_ompscope: bool = False
    records: bool = False
    inside_goal: Optional[float] = None
    whole_goal: Optional[float] = None


@dataclass
class Run:
    """Figures by name: `whole_ns`, `bytes_per_event`, and those that the process printed."""

    tool: Tool
    figures: dict[str, float]

    def __getitem__(self, name: str) -> float:
        if name not in self.figures:
            raise BenchError(f"the run under {self.tool.name} did not report {name}")
        return self.figures[name]


@dataclass
class Cost:
    """Times are in nanoseconds per floor event per thread."""

    inside: float
    whole: float
    memory_mib: float
    bytes_per_event: Optional[float]


Pairs = list[tuple[Run, Run]]
PLAIN = Tool("plain")


def execute(command: list[str], folder: Path, environment: Optional[dict[str, str]] = None) -> str:
    try:
        done = subprocess.run(command, cwd=folder, env=environment, stdin=subprocess.DEVNULL,
                              capture_output=True, text=True, errors="replace",
                              timeout=RUN_TIMEOUT_S)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise BenchError(str(error)) from error
    if done.returncode != 0:
        raise BenchError(f"{shlex.join(command)} ended with {done.returncode}\n{done.stderr}")
    return done.stdout


def compile_program(clang: str, source: str, output: Path, *flags: str) -> str:
    execute([clang, "-std=gnu11", "-D_GNU_SOURCE", "-O2", "-g", *flags, str(HERE / source),
             "-o", str(output)], output.parent)
    return str(output)


def recording_bytes_per_event(results: Path) -> float:
    events: int = json.loads((results / "profile.json").read_text())["events"]
    recording = results / "recording"
    files = [path for path in [recording, *recording.rglob("*")] if path.is_file()]
    return sum(path.stat().st_size for path in files) / events


def run_once(tool: Tool, command: list[str], threads: int) -> Run:
    environment = {name: value for name, value in os.environ.items()
                   if not name.startswith(("OMP_TOOL", "OMPSCOPE_"))}
    environment.update(tool.variables, OMP_NUM_THREADS=str(threads))
    with tempfile.TemporaryDirectory(prefix="ompscope-bench-") as folder:
        start = time.perf_counter_ns()
        output = execute(tool.wrapper + command, Path(folder), environment)
        figures = {"whole_ns": float(time.perf_counter_ns() - start)}
        for name, value in re.findall(r"^(\w+) (\d+)$", output, re.MULTILINE):
            figures[name] = float(value)
        results = Path(folder, RESULTS)
        if tool.is_ompscope and not (results / "profile.json").exists():
            raise BenchError(f"the run under {tool.name} left no profile.json")
        if tool.records:
            figures["bytes_per_event"] = recording_bytes_per_event(results)
    return Run(tool, figures)


def run_pairs(tools: list[Tool], command: list[str], threads: int,
              rounds: int) -> dict[Tool, Pairs]:
    """Tools take turns within a round, so that a slow minute hits them all alike."""
    pairs: dict[Tool, Pairs] = {tool: [] for tool in tools}
    for _ in range(rounds):
        for tool in tools:
            pairs[tool].append((run_once(PLAIN, command, threads),
                                run_once(tool, command, threads)))
    return pairs


def added(pairs: Pairs, figure: str) -> float:
    return median(measured[figure] - plain[figure] for plain, measured in pairs)


def measured_median(pairs: Pairs, figure: str) -> float:
    return median(measured[figure] for _, measured in pairs)


def cost_of(tool: Tool, pairs: Pairs, events_per_thread: float) -> Cost:
    return Cost(added(pairs, "inside_ns") / events_per_thread,
                added(pairs, "whole_ns") / events_per_thread,
                added(pairs, "peak_kib") / 1024,
                measured_median(pairs, "bytes_per_event") if tool.records else None)


def overall(costs: list[Cost]) -> Cost:
    sizes = [cost.bytes_per_event for cost in costs if cost.bytes_per_event is not None]
    return Cost(mean(cost.inside for cost in costs), mean(cost.whole for cost in costs),
                max(cost.memory_mib for cost in costs), mean(sizes) if sizes else None)


def cell(value: Optional[float], decimals: int = 1) -> str:
    return "-" if value is None else f"{value:.{decimals}f}"


def ratio(cost: float, floor: float) -> str:
    """In a short run, noise can hide the floor's cost."""
    return cell(cost / floor if floor > 0 else None, decimals=2)


def print_table(title: str, rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows)]
    print(f"\n{title}")
    for name, *cells in rows:
        print("", name.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep="  ", flush=True)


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


def cpu_model() -> str:
    match = re.search(r"^model name\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return match[1] if match else platform.machine()


def ompscope_tools(build: Path) -> list[Tool]:
    library = build.resolve() / "libtool.so"
    if not library.exists():
        raise BenchError(f"{library} does not exist: build it, or name its folder with --build")
    variables = {"OMP_TOOL_LIBRARIES": str(library), "OMPSCOPE_DIR": RESULTS}
    return [Tool("tracing", variables, is_ompscope=True, records=True,
                 inside_goal=2.4, whole_goal=8),
            Tool("profile only", {**variables, "OMPSCOPE_OUTPUTS": "summary,profile"},
                 is_ompscope=True, inside_goal=2.0)]


def peer(words: str) -> Tool:
    program, *arguments = shlex.split(words)
    found = shutil.which(program)
    if not found:
        raise argparse.ArgumentTypeError(f"{program} is not a program")
    return Tool(words, wrapper=[os.path.abspath(found), *arguments])


def storm_names(text: str) -> list[str]:
    names = text.split(",")
    for name in names:
        if name not in STORMS:
            raise argparse.ArgumentTypeError(f"'{name}' is not one of {', '.join(STORMS)}")
    return names


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=HERE.parent.parent / "build",
                        help="the folder with libtool.so (default: build)")
    parser.add_argument("--clang", default=shutil.which("clang-19") or "clang",
                        help="the compiler for the storms and the floor (default: clang-19)")
    parser.add_argument("--rounds", type=int, default=5,
                        help="pairs of runs for each figure (default: 5)")
    parser.add_argument("--scale", type=float, default=1,
                        help="length of a storm; 1 is two million events a thread (default: 1)")
    parser.add_argument("--storms", type=storm_names, default=STORMS,
                        help=f"which storms to run (default: {','.join(STORMS)})")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)),
                        help="OpenMP threads (default: one for each available CPU)")
    parser.add_argument("--peer", type=peer, action="append", default=[], metavar="'WORDS'",
                        help="also measure `WORDS program`, run in a temporary folder; repeatable")
    options = parser.parse_args()
    for name in ["rounds", "scale", "threads"]:
        if not getattr(options, name) > 0:
            parser.error(f"--{name} must be positive")
    return options


def benchmark(options: argparse.Namespace, folder: Path) -> None:
    floor = Tool("floor", {"OMP_TOOL_LIBRARIES": compile_program(
        options.clang, "floor.c", folder / "libfloor.so", "-shared", "-fPIC")})
    storms = compile_program(options.clang, "storms.c", folder / "storms", "-fopenmp")
    empty = compile_program(options.clang, "empty.c", folder / "empty", "-fopenmp")
    tools = [floor, *ompscope_tools(options.build), *options.peer]
    memory_goal = MEMORY_GOAL_MIB + MEMORY_GOAL_MIB_PER_THREAD * options.threads

    print(f"CPU: {cpu_model()}; threads {options.threads}, scale {options.scale:g}, "
          f"rounds {options.rounds}")
    print("Time is added per floor event per thread, inside the program and for the whole process.")
    print("Memory is the peak resident size added to the program itself.", flush=True)

    by_storm = []
    for storm in options.storms:
        pairs = run_pairs(tools, [storms, storm, str(options.scale)], options.threads,
                          options.rounds)
        events = measured_median(pairs[floor], "floor_events")
        per_thread = events / measured_median(pairs[floor], "threads")
        by_storm.append({tool: cost_of(tool, pairs[tool], per_thread) for tool in tools})
        print_costs(f"{storm}: {events:,.0f} floor events", by_storm[-1], floor, memory_goal)
    print_costs("average over the storms (memory: the largest)",
                {tool: overall([costs[tool] for costs in by_storm]) for tool in tools},
                floor, memory_goal)

    pairs = run_pairs(tools, [empty], options.threads, options.rounds)
    print_table("almost empty program", [["", "added ms", "goal"]] + [
        [tool.name, cell(added(pairs[tool], "whole_ns") / 1e6),
         cell(STARTUP_GOAL_MS if tool.is_ompscope else None)] for tool in tools])


def main() -> None:
    options = parse_options()
    try:
        with tempfile.TemporaryDirectory(prefix="ompscope-bench-") as folder:
            benchmark(options, Path(folder))
    except BenchError as error:
        sys.exit(f"bench: {error}")


if __name__ == "__main__":
    main()
