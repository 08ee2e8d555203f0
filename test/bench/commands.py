"""How fast the command turns a recording into each output, and what its launcher adds."""

import json
import os
import shutil
import time
from dataclasses import replace
from pathlib import Path
from statistics import median

from pairs import RESULTS, Bench, added, cell, execute, percent_added, print_table
from storms import STORMS

COMMANDS = {
    "report": ["report", RESULTS],
    **{output: ["export", RESULTS, output] for output in ("otf2", "html", "csv", "chrome")},
}


def seconds_of(bench: Bench, *arguments: str) -> float:
    def once() -> float:
        start = time.perf_counter()
        execute([bench.command(), *arguments], bench.folder)
        return time.perf_counter() - start
    return median(once() for _ in range(bench.options.rounds))


def measure_recording(bench: Bench, title: str, *command: str) -> list[str]:
    execute([*command, str(bench.options.scale)], bench.folder,
            {**os.environ, **bench.tools()[0].variables,
             "OMP_NUM_THREADS": str(bench.options.threads)})
    results = Path(bench.folder, RESULTS)
    events = json.loads((results / "profile.json").read_text())["events"]
    cores = len(os.sched_getaffinity(0))
    row = [title, f"{events:,}",
           *(cell(events / 1e6 / cores / seconds_of(bench, *words)) for words in COMMANDS.values()),
           cell(1000 * seconds_of(bench, "diff", RESULTS, RESULTS))]
    shutil.rmtree(results)
    return row


def measure_commands(bench: Bench) -> None:
    storms, wide = bench.compile("storms.c", "-fopenmp"), bench.compile("wide.c", "-fopenmp")
    print_table("commands: million events a second per core (goal for report and otf2: 30)", [
        ["", "events", *COMMANDS, "diff ms"],
        *(measure_recording(bench, storm, storms, storm) for storm in STORMS),
        measure_recording(bench, "256 threads", wide, "crowd")])


def measure_launcher(bench: Bench) -> None:
    tool = replace(bench.tools()[0], variables={"OMPSCOPE_DIR": RESULTS},
                   wrapper=[bench.command(), "run", "--"])
    rows = [["", "empty program, ms", "stencil, %"]]
    for compiler in (bench.options.clang, "gcc"):
        empty, programs = (bench.compile(source, "-fopenmp", compiler=compiler)
                           for source in ("empty.c", "programs.c"))
        stencil = bench.pairs([tool], programs, "stencil", str(bench.options.scale))[tool]
        rows.append([Path(compiler).name,
                     cell(added(bench.pairs([tool], empty)[tool], "whole_ns") / 1e6),
                     cell(percent_added(stencil))])
    print_table("launcher: added by `ompscope run` to a build on its own runtime", rows)
