"""What the tests share: where the build is, and how to compile, run and read results."""

import collections
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = ROOT / "test" / "programs"
LINGERING = (f"{PROGRAMS}/numbers/lingering.c", "-Wl,--wrap=__kmpc_omp_task")
BUILD = Path(os.environ.get("TEST_BUILD_DIR", ROOT / "build")).resolve()
CLANG = os.environ.get("TEST_CLANG") or shutil.which("clang-19") or "clang"
LIBRARY = BUILD / "libtool.so"
COMMAND = BUILD / "ompscope"
VALIDATOR = BUILD / "test" / "validator" / "otf2-validate"
MS = 1_000_000


def run(command, **options):
    options.setdefault("timeout", 120)
    return subprocess.run([str(word) for word in command], capture_output=True, text=True,
                          errors="replace", **options)


def check(command, **options):
    done = run(command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def copy_launcher_libraries(folder):
    """Those that `ompscope run` puts in a program besides libtool.so."""
    for path in BUILD.glob("*.so"):
        if path != LIBRARY:
            shutil.copy(path, folder)


def line_of(source, tag):
    """The number of the one line of `source` that carries the comment `@tag`."""
    lines = (PROGRAMS / source).read_text().splitlines()
    [number] = [n for n, text in enumerate(lines, 1) if re.search(rf"@{tag}\b", text)]
    return number


class Builder:
    def __init__(self, folder):
        self.folder = folder
        self.built = {}

    def build(self, source, *flags, name=None):
        """Compiles test/programs/`source` with -O2 -g, then `flags`; once per session."""
        key = (source, flags, name)
        if key not in self.built:
            output = self.folder / str(len(self.built)) / (name or Path(source).stem)
            output.parent.mkdir()
            mode = ["--driver-mode=g++"] if str(source).endswith(".cpp") else []
            check([CLANG, *mode, "-fopenmp", "-O2", "-g", PROGRAMS / source, *flags, "-o", output])
            self.built[key] = output
        return self.built[key]


class Results:
    """A results folder. Its trace, if it has one, has passed the validator."""

    def __init__(self, folder, process=None):
        self.folder = folder
        self.process = process
        if (folder / "traces.otf2").exists():
            self.trace = json.loads(check([VALIDATOR, folder / "traces.otf2"]).stdout)
            assert self.trace["empty_locations"] == 0, "OTF2's global reader can crash on these"
        if (folder / "profile.json").exists():
            self.profile = json.loads((folder / "profile.json").read_text())
            assert all(0 <= share <= 1 for share in self.profile["efficiency"].values())

    def rows(self, kind, line=None):
        return [row for row in self.profile["constructs"]
                if row["kind"] == kind and line in (None, row["line"])]

    def row(self, kind, line=None):
        rows = self.rows(kind, line)
        everything = [(r["kind"], r["line"], r["function"]) for r in self.profile["constructs"]]
        assert len(rows) == 1, f"{kind} at line {line} among {everything}"
        return rows[0]


def environment(**variables):
    """The caller's environment, free of OpenMP settings, with the tool; None removes a name."""
    inherited = {name: value for name, value in os.environ.items()
                 if not name.startswith(("OMP", "KMP_", "NO_COLOR"))}
    merged = {**inherited, "OMP_TOOL_LIBRARIES": LIBRARY, "OMP_NUM_THREADS": 2, **variables}
    return {name: str(value) for name, value in merged.items() if value is not None}


class Runner:
    def __init__(self, folder):
        self.folder = folder
        self.runs = 0

    def measure(self, *command, status=0, **variables):
        """Runs `command` under the library, with `variables` added to its environment."""
        self.runs += 1
        variables.setdefault("OMPSCOPE_DIR", self.folder / f"results{self.runs}")
        process = run(command, env=environment(**variables), cwd=self.folder)
        assert process.returncode == status, process.stderr
        return Results(Path(variables["OMPSCOPE_DIR"]), process)


MODES = {"tracing": "summary,profile,otf2", "profile_only": "summary,profile"}


def details(row):
    return collections.Counter(row["details"])


def by_thread(row, key="time_ns"):
    return dict(zip(row["per_thread"]["thread"], row["per_thread"][key]))


def repairs(results):
    return {name: count for name, count in results.profile["repairs"].items() if count}
