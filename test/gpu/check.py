#!/usr/bin/env python3
"""Checks what CUPTI reports against a program with known kernels, bytes and times."""

import argparse
import json
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

HERE = Path(__file__).resolve().parent
KERNELS, BYTES, KERNEL_NS, TINY_KERNELS = 10, 8 << 20, 20_000_000, 20_000
SPUN_NS = KERNELS * KERNEL_NS
CLOCK_AGREEMENT = 0.95  # the device's clock, by which kernels spin, is not the host's
RUNTIME_BYTES = KERNELS * 1024  # the runtime sends each kernel a little of its own

# A name, what was measured, and the least and most that it may be.
Check = tuple[str, float, float, float]


@dataclass
class Measured:
    profile: dict[str, Any]
    took_ns: int

    def device(self) -> dict[str, Any]:
        return max(self.profile["devices"], key=lambda each: int(each["busy_ns"]), default={})

    def total(self, kind: str, flow: str, key: str) -> int:
        """Only what was tied to a line."""
        return sum(int(row.get(flow, {}).get(key, 0)) for row in self.profile["constructs"]
                   if row["kind"] == kind and row["line"])


def exactly(name: str, value: float, expected: float) -> Check:
    return name, value, expected, expected


def kernels(run: Measured, count: int) -> Check:
    return exactly("kernels", run.total("target", "kernels", "count"), count)


def copies(run: Measured, kind: str, count: int) -> list[Check]:
    sent, fetched = count * BYTES, count * BYTES // 2
    return [
        exactly("bytes sent, by OMPT", run.total(kind, "to_device", "bytes"), sent),
        exactly("bytes fetched, by OMPT", run.total(kind, "from_device", "bytes"), fetched),
        ("bytes sent, by CUPTI", run.total(kind, "to_device", "device_bytes"), sent,
         sent + RUNTIME_BYTES),
        exactly("bytes fetched, by CUPTI", run.total(kind, "from_device", "device_bytes"), fetched)]


def steady(run: Measured) -> list[Check]:
    least = CLOCK_AGREEMENT * SPUN_NS
    return [exactly("timed by the device", run.device().get("timed_by") == "device", 1),
            kernels(run, KERNELS),
            ("their time, ns", run.total("target", "kernels", "time_ns"), least, run.took_ns),
            ("busy time, ns", run.device().get("busy_ns", 0), least, run.took_ns),
            *copies(run, "target", KERNELS)]


def overlapping(run: Measured) -> list[Check]:
    return [kernels(run, KERNELS),
            ("their time, ns", run.total("target", "kernels", "time_ns"),
             CLOCK_AGREEMENT * SPUN_NS, KERNELS * run.took_ns),
            ("busy time, ns", run.device().get("busy_ns", 0), CLOCK_AGREEMENT * KERNEL_NS,
             run.took_ns)]


def storm(run: Measured) -> list[Check]:
    return [kernels(run, TINY_KERNELS),
            exactly("dropped records", run.profile["dropped_device_records"], 0)]


def routines(run: Measured) -> list[Check]:
    return copies(run, "transfer", 1)


def unchanged(run: Measured) -> list[Check]:
    gain = sum(each["gain_ns"] for each in run.profile["findings"] if each["kind"] == "round_trip")
    return [("gain of not copying back, ns", gain, 1, SPUN_NS / 2)]


def crash(run: Measured) -> list[Check]:
    return [kernels(run, KERNELS + 1)]


CASES: list[Callable[[Measured], list[Check]]] = [
    steady, overlapping, storm, routines, unchanged, crash]


def execute(command: list[str], status: int = 0) -> str:
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    if done.returncode != status:
        sys.exit(f"{done.stderr}gpu-check: {shlex.join(command)} ended with {done.returncode}")
    return done.stdout


def build(options: argparse.Namespace, program: Path) -> None:
    llvm = Path(execute([options.clang, "-print-resource-dir"]).strip()).parent.parent
    # Debian's clang doesn't find its own device runtime.
    runtime = [f"--libomptarget-nvptx-bc-path={llvm}"] if any(llvm.glob("*nvptx-sm_*.bc")) else []
    execute([options.clang, "-O2", "-g", "-fopenmp", *runtime, *shlex.split(options.flags),
             f"-Wl,-rpath,{llvm}", str(HERE / "known.c"), "-o", str(program)])


def measure(options: argparse.Namespace, program: Path, case: str) -> Measured:
    results = program.parent / case
    took = execute([str(options.build / "ompscope"), "run", "--dir", str(results), "--",
                    "env", "OMP_TARGET_OFFLOAD=mandatory", *options.set, str(program), case],
                   status=-signal.SIGABRT if case == crash.__name__ else 0)
    execute([str(options.build / "test/validator/otf2-validate"), str(results / "traces.otf2")])
    return Measured(json.loads((results / "profile.json").read_text()), int(took or 0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=HERE.parent.parent / "build",
                        help="the folder with ompscope (default: build)")
    parser.add_argument("--clang", default=shutil.which("clang-19") or "clang")
    parser.add_argument("--flags", default="--offload-arch=native",
                        help="what makes it compile for the GPU (default: --offload-arch=native)")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE",
                        help="a variable for the program; repeatable")
    options = parser.parse_args()
    outcomes = []
    with tempfile.TemporaryDirectory(prefix="ompscope-gpu-") as folder:
        program = Path(folder, "known")
        build(options, program)
        for case in CASES:
            for name, value, least, most in case(measure(options, program, case.__name__)):
                outcomes.append(least <= value <= most)
                print(f"{'ok  ' if outcomes[-1] else 'FAIL'} {case.__name__}: {name}: "
                      f"{value:,.0f} (expected {least:,.0f} to {most:,.0f})", flush=True)
    print(f"{sum(outcomes)} passed, {outcomes.count(False)} failed")
    sys.exit(not all(outcomes))


if __name__ == "__main__":
    main()
