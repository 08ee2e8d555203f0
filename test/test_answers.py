"""The arithmetic of efficiency, blame and findings, exactly, on scripted events."""

import pytest
from pytest import approx

from harness import MODES, MS
from scripted import ompt
from scripted.script import START, Script, Team

TEAMS = pytest.mark.parametrize("threads", [2, 64, 256])
REGION, LOOP, BARRIER, SINGLE, HOLDER, WAITER, TASK, OTHER = range(1, 9)
STATIC, DYNAMIC, WORKSHARE = 10, 11, ompt.WORKSHARE_BARRIER
HOLD_COST, LOCK_CALLS = 250, 20
PARTS = ["work_ns", "imbalance_ns", "lock_wait_ns", "runtime_ns", "idle_ns", "tool_ns"]


def gains(results):
    return {(one["kind"], one["line"]): one["gain_ns"] for one in results.profile["findings"]
            if one["kind"] != "oversubscription"}


def message(results):
    return results.profile["findings"][0]["message"]


def loop(team, site, work_of, iterations=100_000):
    for index, thread in enumerate(team):
        with thread.work(site, type=STATIC, iterations=iterations):
            thread.spend(work_of(index))


@TEAMS
def test_each_threads_time_is_split_into_parts_that_add_up(play, outputs, threads):
    script = Script()
    script.main.spend(50 * MS - START)
    with script.main.parallel(REGION, threads) as team:
        loop(team, LOOP, lambda index: (200 if index == 1 else 100) * MS)
        team.barrier(LOOP, WORKSHARE, inside=lambda: team[1].spend(5 * MS))
    results = play(script.finish(), OMPSCOPE_OUTPUTS=outputs)

    times = [[thread[part] // MS for part in PARTS] for thread in results.profile["thread_times"]]
    assert times[0] == [150, 100, 0, 5, 0, 0]
    assert times[1] == [200, 0, 0, 5, 50, 0]
    assert times[2:] == (threads - 2) * [[100, 100, 0, 5, 50, 0]]
    work = 100 * threads + 100
    assert results.row("parallel")["efficiency"] == approx({
        "parallel": work / (205 * threads),
        "load_balance": (work + 5 * threads) / (205 * threads),
        "scheduling": work / (work + 5 * threads)})
    others = (threads - 1) / threads
    assert gains(results) == approx({("load_imbalance", LOOP): 100 * MS * others,
                                     ("serial_code", REGION): 50 * MS * others}, abs=1)
    assert "thread 1 works 2.0x as long as thread 0; try schedule(dynamic, " in message(results)


@TEAMS
def test_imbalance_that_alternates_is_not_scheduling(play, threads):
    script = Script()
    with script.main.parallel(REGION, threads) as team:
        for late in range(2):
            loop(team, LOOP, lambda index: (300 if index % 2 == late else 100) * MS)
            team.barrier(LOOP, WORKSHARE)
    results = play(script.finish())
    assert results.profile["efficiency"]["scheduling"] == 1
    assert gains(results) == {("load_imbalance", LOOP): 200 * MS}
    assert "a different thread is late each time" in message(results)


def test_a_wait_goes_to_the_uneven_one_of_several_constructs(play):
    script = Script()
    with script.main.parallel(REGION, 4) as team:
        with team[0].masked(SINGLE):
            team[0].spend(40 * MS)
        loop(team, OTHER, lambda index: 500 * MS)
        loop(team, LOOP, lambda index: (120 if index == 0 else 20) * MS)
        team.barrier(BARRIER)
    results = play(script.finish())
    assert gains(results) == {("load_imbalance", LOOP): 75 * MS, ("serial_code", SINGLE): 30 * MS}
    assert [(wait["last_work"]["line"], wait["barrier"]["line"], wait["wait_ns"])
            for wait in results.profile["blame"]["barriers"]] == [(LOOP, BARRIER, 300 * MS),
                                                                  (SINGLE, BARRIER, 120 * MS)]


@TEAMS
def test_waiting_for_a_single_is_serial_code(play, outputs, threads):
    script = Script()
    with script.main.parallel(REGION, threads) as team:
        for executor in team[:2]:
            for thread in team:
                kind = ompt.SINGLE_EXECUTOR if thread is executor else ompt.SINGLE_OTHER
                with thread.work(SINGLE, "single", kind, 1):
                    thread.spend(100 * MS if thread is executor else 0)
            team.barrier(SINGLE, WORKSHARE)
    results = play(script.finish(), OMPSCOPE_OUTPUTS=outputs)
    assert gains(results) == approx({("serial_code", SINGLE): 200 * MS * (threads - 1) / threads})


def test_a_single_that_nobody_waits_for_is_not_serial_code(play, outputs):
    script = Script()
    with script.main.parallel(REGION, 2) as team:
        with team[0].work(SINGLE, "single", ompt.SINGLE_EXECUTOR, 1):
            team[0].spend(100 * MS)
        loop(team, OTHER, lambda index: (200 if index else 100) * MS)
        team.barrier(OTHER, WORKSHARE)
        loop(team, LOOP, lambda index: (300 if index else 100) * MS)
        team.barrier(LOOP, WORKSHARE)
    results = play(script.finish(), OMPSCOPE_OUTPUTS=outputs)
    assert gains(results) == {("load_imbalance", LOOP): 100 * MS}


def test_a_loop_that_makes_up_for_a_single_is_not_uneven(play, outputs):
    script = Script()
    with script.main.parallel(REGION, 2) as team:
        with team[0].work(SINGLE, "single", ompt.SINGLE_EXECUTOR, 1):
            team[0].spend(300 * MS)
        loop(team, LOOP, lambda index: 50 * MS * index)
        team.barrier(LOOP, WORKSHARE)
    results = play(script.finish(), OMPSCOPE_OUTPUTS=outputs)
    assert gains(results) == {("serial_code", SINGLE): 125 * MS}


@TEAMS
def test_too_few_iterations(play, outputs, threads):
    script = Script()
    with script.main.parallel(REGION, threads) as team:
        loop(team, LOOP, lambda index: 400 * MS if index < threads // 2 else 0, threads // 2)
    results = play(script.finish(), OMPSCOPE_OUTPUTS=outputs)
    assert gains(results) == {("too_few_iterations", LOOP): 200 * MS}
    assert f"{threads // 2} iteration" in message(results)


def test_serial_code_goes_to_the_region_beside_it(play, outputs):
    script = Script()
    for site, size, before in [(REGION, 4, 100 * MS - START), (LOOP, 2, 1), (OTHER, 4, 1)]:
        script.main.spend(before)
        with script.main.parallel(site, size) as team:
            for thread in team:
                thread.spend(200 * MS)
    script.main.spend(40 * MS)
    results = play(script.finish(), OMPSCOPE_OUTPUTS=outputs)
    assert gains(results) == approx({("serial_code", LOOP): 100 * MS,
                                     ("serial_code", REGION): 75 * MS,
                                     ("serial_code", OTHER): 30 * MS}, abs=10)
    assert [one["message"].split(";")[0] for one in results.profile["findings"][:3]] == [
        "parallel: runs on 2 of 4 threads", "100 ms of serial code before this region",
        "40.0 ms of serial code after this region"]


@TEAMS
def test_lock_waits_go_to_the_holder_and_the_gaps_between(play, threads):
    hold, short_hold, gap = 400 * MS, 50_000, 1000
    script = Script()
    with script.main.parallel(REGION, threads) as team:
        with team[0].holding(HOLDER, 7):
            team[0].spend(hold)
        for before, thread in zip(team, team[1:]):
            with thread.holding(WAITER, 7, free_at=before.now + gap):
                thread.spend(short_hold)
    results = play(script.finish())

    blame, waiters = results.profile["blame"], threads - 1
    pairs = {(wait["holder"]["line"], wait["waiter"]["line"]): wait["wait_ns"]
             for wait in blame["locks"]}
    assert pairs.pop((HOLDER, WAITER)) == waiters * hold
    assert pairs.pop((WAITER, WAITER), 0) == waiters * (waiters - 1) // 2 * short_hold
    assert not pairs and blame["lock_hand_over_ns"] == waiters * threads // 2 * gap
    assert (sum(wait["wait_ns"] for wait in blame["locks"]) + blame["lock_hand_over_ns"]
            == sum(row["wait_ns"] for row in results.rows("critical")))
    assert next(iter(gains(results))) == ("lock_contention", HOLDER)
    assert f"script.c:{WAITER} waits while this line holds it" in message(results)


def test_barrier_wait_behind_a_lock_is_not_imbalance(play):
    script = Script()
    with script.main.parallel(REGION, 4) as team:
        for before, thread in zip([team[0], *team], team):
            with thread.holding(HOLDER, 7, free_at=before.now):
                thread.spend(100 * MS)
    results = play(script.finish())
    assert results.profile["efficiency"]["load_balance"] == 1
    assert gains(results) == {("lock_contention", HOLDER): 300 * MS + HOLD_COST + LOCK_CALLS}


@pytest.mark.parametrize("hold, cost", [(150, 150), (5000, HOLD_COST)])
def test_a_contended_locks_own_cost_is_part_of_the_gain(play, outputs, hold, cost):
    holds, gap = 20_000, 100
    script = Script()
    script.main.spend(10 * MS)
    with script.main.parallel(REGION, 2) as team:
        for turn in range(holds):
            thread, other = team[turn % 2], team[1 - turn % 2]
            with thread.holding(HOLDER, 7, free_at=other.now + gap):
                thread.spend(hold)
    results = play(script.finish(), OMPSCOPE_OUTPUTS=outputs)
    lost = holds * (hold + 2 * gap + cost + LOCK_CALLS)
    assert gains(results)["lock_contention", HOLDER] == approx(lost / 2, abs=hold + gap)


def test_short_waits_are_charged_as_exactly_as_long_ones(play):
    script = Script()
    with script.main.parallel(REGION, 2) as team:
        with team[0].holding(HOLDER, 7):
            team[0].spend(100)
        team[1].spend(70)
        with team[1].holding(WAITER, 7, free_at=team[0].now + 5):
            team[1].spend(10)
    blame = play(script.finish()).profile["blame"]
    assert [wait["wait_ns"] for wait in blame["locks"]] == [30] and blame["lock_hand_over_ns"] == 5


@pytest.mark.parametrize("threads", [2, 64])
def test_short_regions_are_told_how_long_to_be(play, outputs, threads):
    regions, work, cost = 1100, 2000, 1000
    script = Script()
    for _ in range(regions):
        script.main.spend(1)
        team = Team(script.main, REGION, threads, wake_up=0)
        for thread in team:
            thread.spend(work)
        team.join(inside=lambda: team[0].spend(cost))
    results = play(script.finish(), OMPSCOPE_OUTPUTS=outputs)
    assert gains(results)["fine_grain", REGION] == regions * cost
    assert any("2.0 µs of work each" in one["message"] and "20.0 µs or more" in one["message"]
               for one in results.profile["findings"])


@pytest.mark.parametrize("chunk_ns, repeats, gain_ns, advice", [
    (600, 1, 600, "try schedule(static), or schedule(dynamic, 256)"),
    (600, 100, 600, "try schedule(static)"),
    (3000, 1, 1000, "try schedule(static), or schedule(dynamic, 16)"),
    (10_000, 1, None, None)])
def test_a_chunks_bound_allows_for_a_contended_counter(play, outputs, chunk_ns, repeats, gain_ns,
                                                       advice):
    chunks, script = 5000, Script()
    with script.main.parallel(REGION, 2) as team:
        for thread in repeats * team:
            with thread.work(LOOP, type=DYNAMIC, iterations=2 * chunks // repeats):
                for chunk in range(chunks // repeats):
                    thread.emit("dispatch", thread.region, thread.task, ompt.ITERATION, chunk)
                    thread.spend(chunk_ns)
    results = play(script.finish(), OMPSCOPE_OUTPUTS=outputs)
    assert gains(results).get(("fine_grain", LOOP)) == (gain_ns and chunks * gain_ns)
    assert not advice or message(results).endswith(advice)


@pytest.mark.parametrize("creation_ns, taskwait_ns", [(1000, 0), (0, 600)])
def test_waiting_among_tiny_tasks_is_in_their_bound(play, outputs, creation_ns, taskwait_ns):
    tasks, work, script = 5000, 100, Script()
    with script.main.parallel(REGION, 2) as team:
        with team[0].work(SINGLE, "single", ompt.SINGLE_EXECUTOR, 1):
            for _ in range(tasks):
                team[0].spend(creation_ns)
                task = team[0].create(TASK)
                with team[0].taskwait(OTHER):
                    team[0].spend(taskwait_ns)
                    with team[0].running(task):
                        team[0].spend(work)
    found = gains(play(script.finish(), OMPSCOPE_OUTPUTS=outputs))
    lost = creation_ns + 2 * taskwait_ns + work
    assert found["fine_grain", TASK] == approx(tasks * (lost + 150) / 2, rel=0.01)
    assert ("serial_code", SINGLE) not in found


def test_workers_that_never_join_a_team_are_not_counted(play, outputs):
    script = Script()
    script.idle_workers += [script.new_thread(1000 * MS, ompt.WORKER_THREAD) for _ in range(2)]
    with script.main.parallel(REGION, 2) as team:
        loop(team, LOOP, lambda index: 2000 * MS)
    results = play(script.finish(), OMPSCOPE_OUTPUTS=outputs)
    assert results.profile["threads"] == results.profile["most_threads_at_once"] == 2
    assert results.profile["efficiency"]["parallel"] > 0.999 and gains(results) == {}


def test_small_losses_are_not_listed(play, outputs):
    script = Script()
    with script.main.parallel(REGION, 2) as team:
        loop(team, LOOP, lambda index: (1000 + 38 * index) * MS)
    assert gains(play(script.finish(), OMPSCOPE_OUTPUTS=outputs)) == {}


def test_a_gain_under_a_millisecond_is_not_listed(play, outputs):
    script = Script()
    with script.main.parallel(REGION, 2) as team:
        loop(team, LOOP, lambda index: 1_900_000 * index)
    assert gains(play(script.finish(), OMPSCOPE_OUTPUTS=outputs)) == {}


@pytest.mark.parametrize("loading, serial, gain", [(24, 0, None), (0, 24, 12), (100, 0, 50)])
def test_a_finding_does_not_rest_on_the_start_of_the_process(play, outputs, loading, serial, gain):
    script = Script(start=START + loading * MS)
    script.main.spend(serial * MS)
    with script.main.parallel(REGION, 2) as team:
        loop(team, LOOP, lambda index: 200 * MS)
    assert gains(play(script.finish(), OMPSCOPE_OUTPUTS=outputs)) == (
        {("serial_code", REGION): gain * MS + START // 2} if gain else {})


def test_figures_from_a_cut_timeline_say_what_they_cover(play):
    script = Script()
    with script.main.parallel(REGION, 2) as team:
        for _ in range(25_000):
            loop(team, LOOP, lambda index: (3 if index else 1) * 10_000)
            team.barrier(LOOP, WORKSHARE)
    results = play(script.finish(), OMPSCOPE_OUTPUTS=MODES["tracing"],
                   OMPSCOPE_RECORDING_LIMIT="1M")
    profile = results.profile
    assert 0 < profile["blame"]["covers_ns"] == profile["task_graph"]["covers_ns"]
    assert profile["task_graph"]["covers_ns"] < 0.9 * profile["wall_ns"]
    assert profile["task_graph"]["span_ns"] == approx(profile["blame"]["covers_ns"], rel=0.01)
    assert gains(results) == {("load_imbalance", LOOP): 25_000 * 10_000}
