"""The time to merge a job of 1,024 ranks that have converted their own events."""

import os
import time
from statistics import median

from generated_ranks import generate
from pairs import HERE, Bench, cell, execute, print_table

RANKS = 1024
GOAL_S = 10


def measure_ranks(bench: Bench) -> None:
    build, folder = bench.options.build.resolve(), bench.folder / "job"
    program = bench.compile(HERE.parent / "programs/harm/tour.c", "-fopenmp")
    generate([program], {**os.environ, "OMP_TOOL_LIBRARIES": str(build / "libtool.so"),
                         "OMP_NUM_THREADS": str(bench.options.threads)}, folder, RANKS)
    seconds = []
    for _ in range(bench.options.rounds):
        start = time.perf_counter()
        execute([bench.command(), "report", str(folder)], bench.folder)
        seconds.append(time.perf_counter() - start)
    print_table("ranks: `ompscope report` merges generated ranks into all default outputs", [
        ["", "seconds", "goal", "met"],
        [f"{RANKS} ranks", cell(median(seconds)), str(GOAL_S),
         "yes" if median(seconds) < GOAL_S else "no"]])
