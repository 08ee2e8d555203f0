"""Efficiency and times, exactly, on scripts whose figures can be worked out by hand."""

import pytest
from pytest import approx

import audit
from harness import MS, by_thread
from scripted import ompt
from scripted.script import Script


@pytest.fixture
def profile_of(play, outputs):
    def run(script):
        results = play(script.finish(), OMPSCOPE_OUTPUTS=outputs)
        audit.check_results(results)
        return results
    return run


def factors(results):
    efficiency = results.profile["efficiency"]
    return [efficiency[name] for name in ("serial", "load_balance", "scheduling")]


def after_serial(ms):
    script = Script()
    script.main.spend_until(ms * MS)
    return script


def test_the_three_factors(profile_of):
    script = after_serial(20)
    with script.main.parallel(1, 2) as team:
        team[0].spend(30 * MS)
        team[1].spend(70 * MS)
        team.barrier(2, inside=lambda: team[1].spend(10 * MS))
    results = profile_of(script)
    assert results.profile["wall_ns"] == 100 * MS
    assert factors(results) == approx([90 / 100, 70 / 90, 60 / 70])
    assert by_thread(results.row("barrier"), "wait_ns") == {0: 50 * MS, 1: 10 * MS}
    assert [thread["idle_ns"] for thread in results.profile["thread_times"]] == [0, 20 * MS]


def test_imbalance_that_alternates_between_barriers_is_imbalance(profile_of):
    script = after_serial(20)
    with script.main.parallel(1, 2) as team:
        for index, thread in enumerate(team):
            thread.spend(40 * MS)
            team.barrier(2 + index)
    assert factors(profile_of(script)) == approx([90 / 100, 50 / 90, 1])


def test_a_timeline_sees_imbalance_that_alternates_at_one_barrier(play):
    script = after_serial(20)
    with script.main.parallel(1, 2) as team:
        for thread in team:
            thread.spend(40 * MS)
            team.barrier(2)
    assert factors(play(script.finish())) == approx([90 / 100, 50 / 90, 1])


def test_waiting_for_a_thread_that_waited_for_a_lock_is_not_imbalance(profile_of):
    script = after_serial(20)
    with script.main.parallel(1, 2) as team:
        for thread in team:
            with thread.holding(2, 0x1000, free_at=team[0].now):
                thread.spend(40 * MS)
    results = profile_of(script)
    assert factors(results) == approx([90 / 100, 1, 50 / 90])
    critical = results.row("critical")
    assert [critical[key] for key in ("time_ns", "wait_ns", "min_ns", "max_ns")] == [
        120 * MS, 40 * MS, 40 * MS, 80 * MS]


def test_threads_outside_a_smaller_team_count_as_serial(profile_of):
    script = after_serial(20)
    for site, size in (1, 4), (2, 2):
        with script.main.parallel(site, size) as team:
            for thread in team:
                thread.spend(30 * MS)
        script.main.spend(10 * MS)
    assert factors(profile_of(script)) == approx([(100 + 60 + 30 + 30) / 400, 1, 1])


@pytest.mark.parametrize("size", [64, 256])
def test_many_threads(profile_of, size):
    script = after_serial(1)
    with script.main.parallel(1, size) as team:
        for index, thread in enumerate(team, 1):
            with thread.work(2, iterations=1000):
                thread.spend(index * MS)
    results = profile_of(script)
    loop = results.row("loop")
    assert (results.profile["threads"], loop["count"], loop["iterations"]) == (size, size, 1000)
    assert (loop["min_ns"], loop["mean_ns"], loop["max_ns"]) == (
        MS, (size + 1) * MS // 2, size * MS)
    assert results.row("implicit_barrier")["wait_ns"] == size * (size - 1) // 2 * MS


def test_hours_between_events(profile_of):
    day = 24 * 3600 * 1000 * MS
    script = after_serial(1)
    with script.main.parallel(1, 2) as team:
        team[1].spend(day)
        team.barrier(2)
        team[0].spend(day + 1)
    results = profile_of(script)
    assert results.row("barrier")["wait_ns"] == day
    assert results.row("parallel")["time_ns"] == 4 * day + 2


def test_an_untied_task_that_moves_keeps_one_duration(profile_of):
    script = after_serial(1)
    with script.main.parallel(1, 2) as team:
        task = team[0].create(2, ompt.UNTIED)
        with team[0].running(task, ending=ompt.SWITCH):
            team[0].spend(3 * MS)
        team[1].spend(10 * MS)
        with team[1].running(task):
            team[1].spend(4 * MS)
    row = profile_of(script).row("task")
    assert by_thread(row) == {0: 3 * MS, 1: 4 * MS}
    assert (row["count"], row["min_ns"], row["max_ns"]) == (1, 7 * MS, 7 * MS)


def test_a_coarse_clock_can_give_a_tasks_creation_and_start_the_same_time(profile_of):
    script = after_serial(1)
    with script.main.parallel(1, 2) as team:
        for thread in team:
            thread.spend(MS)
        with team[1].running(team[1].create(2)):
            pass
        with team[0].running(team[1].create(3)):
            team[0].spend(MS)
    assert profile_of(script).row("task", 3)["time_ns"] == MS
