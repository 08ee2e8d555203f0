"""Compiles the scripted runtime, and plays scripts under the tool."""

from pathlib import Path

from harness import CLANG, check

from .ompt import CALLBACKS

FOLDER = Path(__file__).resolve().parent
SITES = 100


def compile_runtime(folder):
    calls = folder / "site_calls.h"
    calls.write_text('#line 1 "script.c"\n' + SITES * "__kmpc_note_site();\n")
    check([CLANG, "-g", "-D_GNU_SOURCE", f'-DSITE_CALLS="{calls}"', "-pthread", "-rdynamic",
           FOLDER / "runtime.c", FOLDER / "sites.c", "-o", folder / "scripted"])
    return folder / "scripted"


def play(runtime, measure, path, script, **variables):
    """Returns the results, with the callbacks that the tool asked for as `registered`."""
    path.write_text(script.text())
    results = measure("timeout", 60, runtime, path, OMPSCOPE_CLOCK="monotonic", **variables)
    names = {number: name for name, number in CALLBACKS.items()}
    results.registered = [names[int(number)] for number in results.process.stdout.split()]
    return results
