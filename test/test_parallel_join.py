"""The join gives the same results on any number of CPUs."""

import hashlib
import os
import re

import pytest

import audit
import harness
from sanitizing import FIXED_ADDRESSES, assert_clean, sanitized_build
from scripted.damage import damage
from scripted.long_program import LongProgram

BYTES_WORTH_THREADS = 256 * 1024


def timeline_of(folder):
    """Teams are numbered in the order in which the slices meet them."""
    events = harness.check(["otf2-print", folder / "traces.otf2"]).stdout
    numbers = {}
    events = re.sub(r'"Thread team \d+" <(\d+)>',
                    lambda team: str(numbers.setdefault(team[1], len(numbers))), events)
    return hashlib.sha256(events.encode()).hexdigest()


@pytest.fixture
def report_on(build):
    shim = build("outputs/many_cpus.c", "-fno-openmp", "-D_GNU_SOURCE", "-shared", "-fPIC")

    def report(cpus, folder, command=harness.COMMAND):
        events = folder.glob("recording/*/*.events")
        assert sum(file.stat().st_size for file in events) > BYTES_WORTH_THREADS
        process = harness.run([*FIXED_ADDRESSES, command, "report", folder],
                              env={**os.environ, "LD_PRELOAD": str(shim), "CPUS": str(cpus)})
        assert_clean(process)
        assert process.returncode == 0, process.stderr
        return harness.Results(folder).profile, timeline_of(folder)
    return report


@pytest.mark.parametrize("seed, cpus", [(0, 2), (4, 8), (12, 7), (20, 8)])
def test_random_programs(play, report_on, seed, cpus):
    results = play(LongProgram(seed).script)
    audit.check_results(results)
    assert report_on(1, results.folder) == report_on(cpus, results.folder)


def test_tasks_that_outlast_barriers(play, report_on):
    results = play(LongProgram(0, tasks_outlast_barriers=True).script)
    assert "fit together" not in results.process.stderr
    assert report_on(1, results.folder) == report_on(8, results.folder)


@pytest.mark.parametrize("seed", range(3))
def test_illegal_events_still_give_a_valid_trace(play, report_on, seed):
    results = play(damage(LongProgram(seed).script, seed, 200))
    profile, _ = report_on(8, results.folder, sanitized_build("sanitized") / "ompscope")
    audit.check_sums(profile)


def test_its_threads_under_thread_sanitizer(play, report_on):
    results = play(LongProgram(1).script)
    command = sanitized_build("raced") / "ompscope"
    assert report_on(1, results.folder) == report_on(4, results.folder, command)
