#!/usr/bin/env python3
"""Checks what CUPTI reports against a program with known kernels, bytes and times."""

import argparse
import json
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
KERNELS, BYTES, KERNEL_NS = 10, 8 << 20, 20_000_000
RUNTIME_BYTES = KERNELS * 1024  # the runtime sends each kernel a little of its own


def execute(command: list[str]) -> str:
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=300)
    if done.returncode != 0:
        sys.exit(f"gpu-check: {shlex.join(command)} ended with {done.returncode}")
    return done.stdout


def measure(options: argparse.Namespace, folder: Path) -> tuple[dict[str, Any], int]:
    """Returns the profile, and how long the program took for its target regions."""
    program, results = str(folder / "known"), folder / "results"
    llvm = Path(execute([options.clang, "-print-resource-dir"]).strip()).parent.parent
    execute([options.clang, "-O2", "-g", "-fopenmp", *shlex.split(options.flags),
             f"-Wl,-rpath,{llvm}", str(HERE / "known.c"), "-o", program])
    took = execute([str(options.build / "ompscope"), "run", "--dir", str(results), "--",
                    "env", "OMP_TARGET_OFFLOAD=mandatory", *options.set, program])
    execute([str(options.build / "test/validator/otf2-validate"), str(results / "traces.otf2")])
    return json.loads((results / "profile.json").read_text()), int(took)


def expectations(profile: dict[str, Any], took_ns: int) -> list[tuple[str, float, float, float]]:
    """Each is a name, what was measured, and the least and most that it may be."""
    targets = [row for row in profile["constructs"] if row["kind"] == "target"]
    target = targets[0] if targets else {}
    device: dict[str, Any] = max(profile["devices"], key=lambda each: int(each["busy_ns"]),
                                 default={})

    def figure(flow: str, key: str) -> int:
        return int(target.get(flow, {}).get(key, 0))

    sent, fetched, spun = KERNELS * BYTES, KERNELS * BYTES // 2, KERNELS * KERNEL_NS
    return [
        ("timed by the device", device.get("timed_by") == "device", 1, 1),
        ("kernels of the construct", figure("kernels", "count"), KERNELS, KERNELS),
        ("their time, ns", figure("kernels", "time_ns"), 0.95 * spun, took_ns),
        ("bytes to the device, by OMPT", figure("to_device", "bytes"), sent, sent),
        ("bytes from the device, by OMPT", figure("from_device", "bytes"), fetched, fetched),
        ("bytes to the device, by CUPTI", figure("to_device", "device_bytes"), sent,
         sent + RUNTIME_BYTES),
        ("bytes from the device, by CUPTI", figure("from_device", "device_bytes"), fetched,
         fetched),
        ("busy time, ns", device.get("busy_ns", 0), 0.95 * spun, took_ns),
        ("dropped records", profile["dropped_device_records"], 0, 0),
    ]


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
    with tempfile.TemporaryDirectory(prefix="ompscope-gpu-") as folder:
        checks = expectations(*measure(options, Path(folder)))
    failed = 0
    for name, value, least, most in checks:
        failed += not least <= value <= most
        print(f"{'ok  ' if least <= value <= most else 'FAIL'} {name}: {value:,.0f} "
              f"(expected {least:,.0f} to {most:,.0f})")
    print(f"{len(checks) - failed} passed, {failed} failed")
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()
