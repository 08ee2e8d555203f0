"""The right cause and advice where totals and means would mislead, on scripted events."""

import re

import pytest
from pytest import approx

from harness import MODES, MS
from scripted import ompt
from scripted.script import START, Script
from test_answers import (HOLD_COST, HOLDER, LOCK_CALLS, LOOP, OTHER, REGION, SINGLE, STATIC,
                          TASK, WORKSHARE, gains, loop)


def messages(results):
    return {(one["kind"], one["line"]): one["message"] for one in results.profile["findings"]}


def test_each_execution_of_a_loop_is_judged_by_its_own_length(play):
    script = Script()
    with script.main.parallel(REGION, 4) as team:
        for iterations, busy_ms, others_ms in [(64, 500, 100), (1, 200, 0), *50 * [(1, 0, 0)]]:
            loop(team, LOOP, lambda index: (others_ms if index else busy_ms) * MS, iterations)
            team.barrier(LOOP, WORKSHARE)
    results = play(script.finish())
    assert gains(results) == {("load_imbalance", LOOP): 300 * MS,
                              ("too_few_iterations", LOOP): 150 * MS}
    assert "try schedule(dynamic, 1)" in messages(results)["load_imbalance", LOOP]
    assert "1 iteration for 4 threads" in messages(results)["too_few_iterations", LOOP]


def test_a_small_team_counts_for_as_long_as_it_runs(play, outputs):
    script = Script()
    regions = [(REGION, 4, 400), *20 * [(REGION, 1, 0)], (OTHER, 4, 1), (OTHER, 2, 400)]
    for site, size, ms in regions:
        script.main.spend(1)
        with script.main.parallel(site, size) as team:
            for thread in team:
                thread.spend(ms * MS)
    assert gains(play(script.finish(), OMPSCOPE_OUTPUTS=outputs)) == approx(
        {("serial_code", OTHER): 200 * MS}, abs=100)


def test_an_uneven_outer_team_leaves_its_inner_teams_idle(play):
    script = Script()
    with script.main.parallel(REGION, 2) as outer:
        inner = [script.main.parallel(LOOP, 2), outer[1].parallel(LOOP, 2)]
        with inner[0] as slow, inner[1] as fast:
            loop(slow, LOOP, lambda index: 300 * MS)
            loop(fast, LOOP, lambda index: 100 * MS)
    results = play(script.finish())
    assert gains(results) == {("load_imbalance", REGION): 100 * MS}
    assert "thread 0 works 3.0x as long" in messages(results)["load_imbalance", REGION]
    assert ("load_imbalance", LOOP) not in gains(play(script, OMPSCOPE_OUTPUTS="profile"))


@pytest.mark.parametrize("owner, work_ms, advice", [
    (lambda turn: turn // 10, lambda turn: 3, "give the loop schedule(static, 1)"),
    (lambda turn: turn % 4, lambda turn: 2 if turn % 4 else 60, "even out the work before it")])
def test_an_ordered_loop_is_told_of_a_schedule_that_it_lacks(play, outputs, owner, work_ms, advice):
    script, free_at = Script(), 0
    with script.main.parallel(REGION, 4) as team:
        loops = [thread.work(LOOP, type=STATIC, iterations=40) for thread in team]
        with loops[0], loops[1], loops[2], loops[3]:
            for turn in range(40):
                thread = team[owner(turn)]
                thread.spend(work_ms(turn) * MS)
                with thread.holding(HOLDER, 7, free_at, ompt.ORDERED):
                    thread.spend(MS)
                free_at = thread.now
    results = play(script.finish(), OMPSCOPE_OUTPUTS=outputs)
    assert advice in messages(results)["lock_contention", HOLDER]


@pytest.mark.parametrize("line, cause", [(HOLDER, "critical:"), (LOOP, "reduction:")])
def test_a_locks_gain_includes_the_barrier_waits_behind_it(play, outputs, line, cause):
    script = Script()
    with script.main.parallel(REGION, 4) as team:
        loop(team, LOOP, lambda index: MS)
        for before, thread in zip([team[0], *team], team):
            with thread.holding(line, 7, free_at=before.now):
                thread.spend(100 * MS)
    results = play(script.finish(), OMPSCOPE_OUTPUTS=outputs)
    assert gains(results) == {("lock_contention", line): 300 * MS + HOLD_COST + LOCK_CALLS}
    assert messages(results)["lock_contention", line].startswith(cause)


def test_a_reduction_inside_a_barrier_is_no_imbalance(play, outputs):
    def combine():
        team[0].emit("reduction", ompt.REDUCTION, ompt.BEGIN, team.region, team[0].task, 0)
        team[0].spend(80 * MS)
        team[0].emit("reduction", ompt.REDUCTION, ompt.END, team.region, team[0].task, 0)

    script = Script()
    with script.main.parallel(REGION, 8) as team:
        loop(team, LOOP, lambda index: 100 * MS)
        team.barrier(LOOP, WORKSHARE, inside=combine)
    results = play(script.finish(), OMPSCOPE_OUTPUTS=outputs)
    assert gains(results) == {("serial_code", LOOP): 70 * MS}
    assert messages(results)["serial_code", LOOP].startswith("reduction:")


@pytest.mark.parametrize("type, advice", [(ompt.SECTIONS, "split the longest sections"),
                                          (ompt.DISTRIBUTE, "try dist_schedule")])
def test_advice_fits_the_construct(play, outputs, type, advice):
    script = Script()
    with script.main.parallel(REGION, 2) as team:
        for thread, ms in zip(team, [300, 100]):
            with thread.work(LOOP, type=type, iterations=2):
                thread.spend(ms * MS)
    results = play(script.finish(), OMPSCOPE_OUTPUTS=outputs)
    assert advice in messages(results)["load_imbalance", LOOP]


def test_imbalance_from_before_the_recording_limit_stays(play):
    script = Script()
    with script.main.parallel(REGION, 2) as team:
        for late in range(2):
            loop(team, LOOP, lambda index: (300 if index == late else 100) * MS)
            team.barrier(LOOP, WORKSHARE)
        for _ in range(25_000):
            loop(team, OTHER, lambda index: 1000)
            team.barrier(OTHER, WORKSHARE)
    results = play(script.finish(), OMPSCOPE_OUTPUTS=MODES["tracing"],
                   OMPSCOPE_RECORDING_LIMIT="1M")
    assert not results.profile["timeline_complete"]
    assert gains(results) == {("load_imbalance", LOOP): 200 * MS}
    assert results.profile["efficiency"]["scheduling"] == approx(1)


def test_the_wait_for_a_detached_task_is_on_the_critical_path(play):
    script = Script()
    with script.main.parallel(REGION, 2) as team:
        task = team[0].create(TASK)
        with team[0].running(task, ompt.DETACH):
            team[0].spend(5 * MS)
        team.barrier(OTHER, inside=lambda: team[0].spend(300 * MS))
    graph = play(script.finish()).profile["task_graph"]
    assert graph["span_ns"] == START + 305 * MS and graph["most_speedup"] == 1
    assert graph["work_ns"] == graph["span_ns"]
    assert (graph["critical_path"][0]["line"], graph["critical_path"][0]["time_ns"]) == (
        TASK, 305 * MS)


def run_task(thread, ms):
    with thread.running(thread.create(TASK)):
        thread.spend(ms * MS)


@pytest.mark.parametrize("is_single, finding", [(False, ("load_imbalance", REGION)),
                                                (True, ("serial_code", SINGLE))])
def test_tasks_elsewhere_hide_no_finding(play, outputs, is_single, finding):
    script = Script()
    with script.main.parallel(REGION, 2) as team:
        if is_single:
            with team[0].work(SINGLE, "single", ompt.SINGLE_EXECUTOR):
                team[0].spend(300 * MS)
            team.barrier(SINGLE, WORKSHARE)
        else:
            team[0].spend(300 * MS)
    script.main.spend(1)
    with script.main.parallel(OTHER, 2) as team:
        with team[0].masked(LOOP), team[0].taskwait(HOLDER):
            run_task(team[0], 400)
        team.barrier(OTHER, inside=lambda: run_task(team[1], 400))
    assert gains(play(script.finish(), OMPSCOPE_OUTPUTS=outputs)) == {finding: 150 * MS}


@pytest.mark.parametrize("threads", [2, 4])
def test_a_team_that_meets_at_different_lines_as_after_a_cancel(play, outputs, threads):
    script = Script()
    with script.main.parallel(REGION, threads) as team:
        team[1].spend(400 * MS)
        for thread in team:
            thread.begin_sync(ompt.BARRIER, OTHER if thread is team[1] else LOOP)
            thread.spend_until(team[1].now)
            thread.end_sync(ompt.BARRIER)
    results = play(script.finish(), OMPSCOPE_OUTPUTS=outputs)
    assert gains(results) == {("load_imbalance", REGION): 400 * MS * (threads - 1) // threads}
    assert results.profile["efficiency"]["scheduling"] == approx(1)


def test_undeferred_tasks_are_told_of_their_clauses(play):
    script = Script()
    with script.main.parallel(REGION, 2) as team:
        for _ in range(4):
            with team[0].running(team[0].create(TASK, ompt.UNDEFERRED)):
                team[0].spend(50 * MS)
    assert "if and final clauses" in messages(play(script.finish()))["critical_path", TASK]


@pytest.mark.parametrize("regions, cause", [(1, "wait for each other"), (2, "late each time")])
def test_only_what_ran_again_is_late_each_time(play, regions, cause):
    script = Script()
    for _ in range(regions):
        script.main.spend(1)
        with script.main.parallel(REGION, 2) as team:
            for late in team:
                late.spend(100 * MS)
                team.barrier(OTHER)
    assert cause in messages(play(script.finish()))["load_imbalance", REGION]


@pytest.mark.parametrize("main_thread", [[], ["sets the number of threads"]])
def test_other_threads_than_the_main_one(build, measure, outputs, main_thread):
    results = measure(build("findings/native_threads.c"), *main_thread, OMPSCOPE_OUTPUTS=outputs)
    region = results.row("parallel")["line"]
    assert results.profile["most_threads_at_once"] == 2
    assert gains(results)["serial_code", region] >= 0.95 * 300 * MS / 2
    ratio = re.search(r"works (\S+)x as long", messages(results)["load_imbalance", region])
    assert float(ratio[1]) == approx(2, abs=0.6)
    if results.profile["timeline_complete"]:
        [path] = [one for one in results.profile["task_graph"]["critical_path"]
                  if one["line"] == region]
        assert path["time_ns"] >= 0.99 * 2 * 200 * MS
