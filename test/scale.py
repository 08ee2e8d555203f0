"""Peak resident memory, mapped files included, of a measured program and of its report, and the
report's time."""

import json
import shutil
import tempfile
import time
from collections import namedtuple
from pathlib import Path

import harm
import harness

Peaks = namedtuple("Peaks", "events program_kb report_kb report_s")
RUNS = [("loops", 5_120_000), ("loops", 51_200_000), ("tasks", 1_024_000), ("tasks", 10_240_000)]


def measure_report(build, folder):
    """Its peak in KiB, and its seconds."""
    peak = harm.program(build, "peak", "-fno-openmp")
    start = time.perf_counter()
    report = harness.check([peak, harness.COMMAND, "report", folder], timeout=900)
    return int(report.stdout.split()[-1]), time.perf_counter() - start


def measure(build, storm, count, mode, folder, threads=2):
    env = harm.environment(folder, mode, OMPSCOPE_RECORDING_LIMIT="100G")
    process = harness.check([harm.program(build, "storm"), storm, count, threads], env=env,
                            timeout=900)
    report_kb, seconds = measure_report(build, folder)
    profile = json.loads((folder / "profile.json").read_text())
    assert [row["count"] for row in profile["constructs"] if row["kind"] == storm[:-1]] == [count]
    assert profile["timeline_complete"] == (mode == "tracing"), profile["notes"]
    shutil.rmtree(folder)
    return Peaks(profile["events"], int(process.stdout.split()[1]), report_kb, seconds)


def main():
    print(f"{'':26}{'threads':>8}{'events':>12}{'program':>12}{'report':>12}{'its time':>10}")
    with tempfile.TemporaryDirectory(dir=harness.BUILD) as scratch:
        build = harness.Builder(Path(scratch)).build
        for mode, threads in ("tracing", 2), ("profile", 2), ("tracing", 256):
            for storm, count in RUNS:
                peaks = measure(build, storm, count, mode, Path(scratch) / "results", threads)
                print(f"{mode:8}{count:>11,} {storm:6}{threads:>8}{peaks.events:>12,}"
                      f"{peaks.program_kb / 1024:>8.1f} MiB{peaks.report_kb / 1024:>8.1f} MiB"
                      f"{peaks.report_s:>8.2f} s", flush=True)


if __name__ == "__main__":
    main()
