#!/usr/bin/env python3
"""Measures what ompscope adds to a program, and how well it predicts what a fix gains."""

import argparse
import os
import platform
import re
import shlex
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Callable, Iterable

from advice import measure_advice
from commands import measure_commands, measure_launcher
from large import measure_debug_information, measure_page
from measures import measure_measures
from offload import measure_offload
from pairs import HERE, Bench, BenchError, Tool
from programs import measure_programs
from ranks import measure_ranks
from storms import STORMS, measure_startup, measure_storms
from wide import measure_wide

CASES: dict[str, Callable[[Bench], None]] = {
    "storms": measure_storms,
    "startup": measure_startup,
    "programs": measure_programs,
    "wide": measure_wide,
    "offload": measure_offload,
    "commands": measure_commands,
    "launcher": measure_launcher,
    "ranks": measure_ranks,
    "debug-info": measure_debug_information,
    "page": measure_page,
    "measures": measure_measures,
    "advice": measure_advice,
}


def cpu_model() -> str:
    match = re.search(r"^model name\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return match[1] if match else platform.machine()


def peer(words: str) -> Tool:
    program, *arguments = shlex.split(words)
    found = shutil.which(program)
    if not found:
        raise argparse.ArgumentTypeError(f"{program} is not a program")
    return Tool(words, wrapper=[os.path.abspath(found), *arguments])


def names_among(choices: Iterable[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        for name in text.split(","):
            if name not in choices:
                raise argparse.ArgumentTypeError(f"'{name}' is not one of {', '.join(choices)}")
        return text.split(",")
    return parse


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
    parser.add_argument("--cases", type=names_among(CASES), default=list(CASES),
                        help=f"what to measure (default: {','.join(CASES)})")
    parser.add_argument("--storms", type=names_among(STORMS), default=STORMS,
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


def main() -> None:
    options = parse_options()
    print(f"CPU: {cpu_model()}; threads {options.threads}, scale {options.scale:g}, "
          f"rounds {options.rounds}")
    try:
        with tempfile.TemporaryDirectory(prefix="ompscope-bench-") as folder:
            for case in options.cases:
                CASES[case](Bench(options, Path(folder)))
    except BenchError as error:
        sys.exit(f"bench: {error}")


if __name__ == "__main__":
    main()
