"""The join gives the same results on any number of CPUs."""

import hashlib
import os
import re

import pytest

import audit
import harness
import scale
from sanitizing import FIXED_ADDRESSES, assert_clean, sanitized_build
from scripted import ompt
from scripted.damage import damage
from scripted.long_program import LongProgram
from scripted.script import Script, Team

BYTES_WORTH_THREADS = 256 * 1024


def timeline_of(folder):
    """Teams are numbered in the order in which the portions meet them."""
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


def test_a_worker_of_a_cut_that_failed_goes_to_another_root(play, report_on):
    script = Script()
    main = script.main

    def regions(count, locks):
        for _ in range(count):
            main.spend(100)
            with main.parallel(1, 2, wake_up=10) as team:
                for _ in range(locks):
                    with team[1].holding(5, 0x1000):
                        team[1].spend(5)
            yield

    list(regions(1500, locks=6))
    root = script.new_thread(main.now, ompt.INITIAL_THREAD)
    with root.parallel(2, 1):
        for _ in regions(1500, locks=6):
            root.spend_until(main.now)
            with root.taskgroup(3):
                pass
    root.spend(100)
    team = Team(root, 6, 2, 10)
    with root.taskgroup(3):
        for _ in range(15_000):
            root.spend(20)
            team.barrier(4)
    main.spend_until(root.now + 1000)
    list(regions(3000, locks=0))
    team.join()
    main.spend_until(root.now + 1000)
    results = play(script.finish())
    command = sanitized_build("sanitized") / "ompscope"
    assert report_on(1, results.folder) == report_on(4, results.folder, command)


def test_memory_does_not_grow_while_the_clock_stands_still(build, play):
    peaks = []
    for barriers in 70_000, 250_000:
        script = Script()
        with script.main.parallel(1, 1) as team:
            for _ in range(barriers):
                team.barrier(2)
        results = play(script.finish(), OMPSCOPE_OUTPUTS="profile,html")
        assert results.row("barrier")["count"] == barriers
        peaks.append(scale.measure_report(build, results.folder)[0])
    assert peaks[1] - peaks[0] < 4096
