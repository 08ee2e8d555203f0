"""What grows with the program rather than its events: debug information, and the page."""

import importlib
import os
import shutil
import sys
from dataclasses import replace
from statistics import median

from pairs import HERE, RESULTS, Bench, added, cell, execute, print_table

BALLAST_COPIES = 150
# The program, its case, and the title.
PAGES = [("storms.c", "tasks", "recursive tasks"), ("wide.c", "crowd", "256 threads"),
         ("wide.c", "sites", "10,000 sites")]


def measure_debug_information(bench: Bench) -> None:
    clang, ballast = bench.options.clang, "ballast.o"
    execute([clang, "-O2", "-g", "-c", str(HERE / "ballast.cpp"), "-o", ballast], bench.folder)
    copies = [ballast] * max(1, round(BALLAST_COPIES * bench.options.scale))
    plain = bench.tools()[0]
    tools = [plain, replace(plain, variables={**plain.variables, "OMPSCOPE_CALL_PATHS": "on"})]
    rows = [["", "file, MB", "default", "call paths"]]
    for title, flag in ("plain", "-gz=none"), ("compressed", "-gz=zlib"):
        program = bench.compile("empty.c", "-fopenmp", flag, *copies, "-lstdc++")
        pairs = bench.pairs(tools, program)
        rows.append([title, cell(os.path.getsize(program) / 1e6),
                     *(cell(added(pairs[tool], "whole_ns") / 1e6) for tool in tools)])
    print_table("debug information: ms added to an almost empty program", rows)


def measure_page(bench: Bench) -> None:
    sys.path.append(str(HERE.parent))
    browser = importlib.import_module("browser").Browser(bench.folder / "chromium")
    page = bench.folder / RESULTS / "report.html"

    def opening_ms() -> float:
        browser.open(page)
        return float(browser.evaluate("performance.now()"))

    rows = [["", "file, MB", "ms"]]
    try:
        for source, name, title in PAGES:
            execute([bench.compile(source, "-fopenmp"), name, str(bench.options.scale)],
                    bench.folder, {**os.environ, **bench.tools()[0].variables,
                                   "OMP_NUM_THREADS": str(bench.options.threads)})
            rows.append([title, cell(page.stat().st_size / 1e6),
                         cell(median(opening_ms() for _ in range(bench.options.rounds)))])
            shutil.rmtree(page.parent)
    finally:
        browser.close()
    print_table("page: until headless Chromium has drawn report.html", rows)
