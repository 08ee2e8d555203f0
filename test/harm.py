"""What the tests of awkward runs share: a run with and without the tool, and its known counts."""

import os
import re
import signal
import struct
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

import harness

REGIONS, ROUNDS = 4, 4000  # as in work.h
PROCESS = Path("recording") / "process-0"
STORED = harness.ROOT / "test" / "stored" / "format-1"
OUTPUTS = {"tracing": "summary,profile,otf2", "profile": "summary,profile"}
# A shell starts a background job with SIGINT ignored.
DEFAULT_SIGNALS = ["env", "--default-signal"]
in_both_modes = pytest.mark.parametrize("mode", OUTPUTS)


def program(build, name, *flags):
    return build(f"harm/{name}.c", "-D_GNU_SOURCE", *flags)


def library(build, name, *flags):
    return program(build, name, "-shared", "-fPIC", *flags)


def shim(build):
    return library(build, "shim", "-fno-openmp")


def environment(folder, mode="tracing", **variables):
    # Threads that sleep rather than spin keep the tests quick on a busy machine.
    return harness.environment(**{"OMPSCOPE_DIR": folder, "OMPSCOPE_OUTPUTS": OUTPUTS[mode],
                                  "KMP_BLOCKTIME": 0, **variables})


def limited(*limits):
    """Words that run what follows them under `ulimit`."""
    return ["bash", "-c", "".join(f"ulimit {limit} && " for limit in limits) + 'exec "$@"', "-"]


def shared_memory(folder):
    with open(folder / PROCESS / "process", "rb") as file:
        [token] = struct.unpack_from("<Q", file.read(48), 40)
    return Path(f"/dev/shm/ompscope-{token:016x}")


def run_unharmed(tmp_path, command, mode="tracing", launcher=(), **variables):
    """Runs `command` without the tool, then with it. Its stdout and status must be the same."""
    command = [*DEFAULT_SIGNALS, *command]
    env = environment(tmp_path / "results", mode, **variables)
    without = {name: value for name, value in env.items() if name != "OMP_TOOL_LIBRARIES"}
    plain = harness.run(command, env=without, cwd=tmp_path, timeout=60)
    process = harness.run([*launcher, *command], env=without if launcher else env, cwd=tmp_path,
                          timeout=60)
    assert (process.returncode, process.stdout) == (plain.returncode, plain.stdout), process.stderr
    return process


def results_in(folder, mode="tracing", process=None):
    """The results of a run that has been reported."""
    assert (folder / "profile.json").exists(), process and process.stderr
    assert (folder / "traces.otf2").exists() == (mode == "tracing"), process and process.stderr
    processes = [file.parents[2] for file in folder.rglob(f"{PROCESS}/process")]
    assert processes and not any(shared_memory(one).exists() for one in processes)
    results = harness.Results(folder, process)
    results.summary = " ".join((folder / "summary.txt").read_text().split())
    return results


def measure_unharmed(tmp_path, command, mode="tracing", **options):
    process = run_unharmed(tmp_path, command, mode, **options)
    return results_in(tmp_path / "results", mode, process)


def report(folder, mode="tracing"):
    return results_in(folder, mode, harness.check([harness.COMMAND, "report", folder]))


def count(results, kind, source=None, tag=None):
    line = source and harness.line_of(f"harm/{source}", tag)
    return sum(row["count"] for row in results.rows(kind, line)
               if not source or row["file"].endswith(source))


def assert_nothing_missing(results, context=None):
    assert results.profile["lost_events"] == 0, context
    assert [note for note in results.profile["notes"]
            if re.search("missing|damaged|incomplete|lost|could not", note)] == [], context


def assert_work(results, times=1, rounds=ROUNDS):
    """Every event of `times` calls of work(rounds) is counted, once."""
    each = times * REGIONS * rounds * 2
    assert (count(results, "parallel", "work.h", "region"), count(results, "loop"),
            count(results, "task")) == (times * REGIONS, each, each)
    assert_nothing_missing(results)


@contextmanager
def started(command, env, **options):
    """A process in a group of its own, which is killed if a test leaves it running."""
    with subprocess.Popen([*DEFAULT_SIGNALS, *map(str, command)], env=env, text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
