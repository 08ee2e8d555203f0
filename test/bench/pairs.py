"""Paired runs, and the tables that the benchmark's cases print.

Latency between cores drifts, so each measured run is paired with the plain run of its round, and a
figure is the median of the differences.
"""

import argparse
import json
import os
import random
import re
import shlex
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any, Optional, Union

HERE = Path(__file__).resolve().parent
RUN_TIMEOUT_S = 900
RESULTS = "results"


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
    profile: dict[str, Any]

    def __getitem__(self, name: str) -> float:
        if name not in self.figures:
            raise BenchError(f"the run under {self.tool.name} did not report {name}")
        return self.figures[name]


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


def recording_bytes_per_event(results: Path, events: int) -> float:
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
        profile = json.loads((results / "profile.json").read_text()) if tool.is_ompscope else {}
        if tool.records:
            figures["bytes_per_event"] = recording_bytes_per_event(results, profile["events"])
    return Run(tool, figures, profile)


def run_pairs(tools: list[Tool], command: list[str], threads: int,
              rounds: int) -> dict[Tool, Pairs]:
    """Each round has another order, as the kernel clears up after one run during the next."""
    pairs: dict[Tool, Pairs] = {tool: [] for tool in tools}
    for seed in range(rounds):
        order = random.Random(seed).sample([PLAIN, *tools], len(tools) + 1)
        runs = {tool: run_once(tool, command, threads) for tool in order}
        for tool in tools:
            pairs[tool].append((runs[PLAIN], runs[tool]))
    return pairs


def added(pairs: Pairs, figure: str) -> float:
    return median(measured[figure] - plain[figure] for plain, measured in pairs)


def measured_median(pairs: Pairs, figure: str) -> float:
    return median(measured[figure] for _, measured in pairs)


def percent_added(pairs: Pairs, figure: str = "whole_ns") -> float:
    return median(100 * (measured[figure] / plain[figure] - 1) for plain, measured in pairs)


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


def ompscope_tools(build: Path) -> list[Tool]:
    library = build.resolve() / "libtool.so"
    if not library.exists():
        raise BenchError(f"{library} does not exist: build it, or name its folder with --build")
    variables = {"OMP_TOOL_LIBRARIES": str(library), "OMPSCOPE_DIR": RESULTS}
    return [Tool("tracing", variables, is_ompscope=True, records=True,
                 inside_goal=2.4, whole_goal=8),
            Tool("profile only", {**variables, "OMPSCOPE_OUTPUTS": "summary,profile"},
                 is_ompscope=True, inside_goal=2.0)]


@dataclass
class Bench:
    """What every case gets."""

    options: argparse.Namespace
    folder: Path

    def compile(self, source: Union[str, Path], *flags: str, compiler: str = "") -> str:
        output = self.folder / Path(source).stem
        execute([compiler or self.options.clang, "-std=gnu11", "-D_GNU_SOURCE", "-O2", "-g",
                 str(HERE / source), *flags, "-o", str(output)], self.folder)
        return str(output)

    def command(self) -> str:
        return str(self.options.build.resolve() / "ompscope")

    def tools(self) -> list[Tool]:
        """Tracing, profile only, and any peers."""
        return [*ompscope_tools(self.options.build), *self.options.peer]

    def pairs(self, tools: list[Tool], *command: str) -> dict[Tool, Pairs]:
        return run_pairs(tools, list(command), self.options.threads, self.options.rounds)
