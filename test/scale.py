"""Peak resident memory, mapped files included, of a measured program and of its report."""

import json
import shutil
import tempfile
from collections import namedtuple
from pathlib import Path

import harm
import harness

Peaks = namedtuple("Peaks", "events program_kb report_kb")
RUNS = [("loops", 5_000_000), ("loops", 50_000_000), ("tasks", 1_000_000), ("tasks", 10_000_000)]


def measure(build, storm, count, mode, folder):
    env = harm.environment(folder, mode, OMPSCOPE_RECORDING_LIMIT="100G")
    process = harness.check([harm.program(build, "storm"), storm, count], env=env, timeout=900)
    report = harness.check([harm.program(build, "peak", "-fno-openmp"), harness.COMMAND, "report",
                            folder], timeout=900)
    profile = json.loads((folder / "profile.json").read_text())
    assert [row["count"] for row in profile["constructs"] if row["kind"] == storm[:-1]] == [count]
    assert profile["timeline_complete"] == (mode == "tracing"), profile["notes"]
    shutil.rmtree(folder)
    return Peaks(profile["events"], int(process.stdout.split()[1]), int(report.stdout.split()[-1]))


def main():
    print(f"{'':26}{'events':>12}{'program':>12}{'report':>12}")
    with tempfile.TemporaryDirectory(dir=harness.BUILD) as scratch:
        build = harness.Builder(Path(scratch)).build
        for mode in harm.OUTPUTS:
            for storm, count in RUNS:
                peaks = measure(build, storm, count, mode, Path(scratch) / "results")
                print(f"{mode:8}{count:>11,} {storm:6}{peaks.events:>12,}"
                      f"{peaks.program_kb / 1024:>8.1f} MiB{peaks.report_kb / 1024:>8.1f} MiB",
                      flush=True)


if __name__ == "__main__":
    main()
