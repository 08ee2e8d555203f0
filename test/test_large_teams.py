"""What shows only with many threads, on scripted events."""

import os

import pytest
from pytest import approx

import harm
import harness
from harness import MS
from outputs import lanes
from scripted import ompt
from scripted.script import END, START, Script, Team
from test_answers import DYNAMIC, LOOP, OTHER, REGION, SINGLE, TASK, WORKSHARE, gains, loop
from test_diagnoses import messages


def start_workers(script, seats):
    """They start in turn, and are then taken in the order of `seats`."""
    started = [script.new_thread(START + 1 + turn, ompt.WORKER_THREAD)
               for turn in range(max(seats) + 1)]
    order = iter(seats)

    def take_worker(now):
        worker = started[next(order)]
        worker.now = now
        worker.report_late_ends()
        return worker

    script.take_worker = take_worker


@pytest.mark.parametrize("main_thread", ["forks", "stands by"])
@pytest.mark.parametrize("first_team", [2, 4])
def test_threads_have_their_openmp_numbers(play, outputs, main_thread, first_team):
    script = Script()
    primary = script.main
    if main_thread == "stands by":
        primary = script.new_thread(START + 1, ompt.INITIAL_THREAD)
    seats = [3, 1, 2]  # the first to start is never needed
    start_workers(script, seats[:first_team - 1] + seats)
    primary.spend(MS)
    with primary.parallel(OTHER, first_team):
        pass
    primary.spend(MS)
    with primary.parallel(REGION, 4) as team:
        loop(team, LOOP, lambda index: [200, 800, 100, 300][index] * MS, 400)
    script.idle_workers = team[1:]
    script.main.now = primary.now
    results = play(script.finish(), OMPSCOPE_OUTPUTS=outputs)
    shares = results.row("loop", LOOP)["per_thread"]
    assert shares["thread"] == [0, 1, 2, 3]
    assert shares["time_ns"] == [200 * MS, 800 * MS, 100 * MS, 300 * MS]
    assert "thread 1 works 8.0x as long as thread 2" in messages(results)["load_imbalance", LOOP]


def test_ending_the_workers_is_no_serial_code(play, outputs):
    script = Script(start=MS)
    main = script.main
    with main.parallel(REGION, 64) as team:
        loop(team, LOOP, lambda index: 100 * MS, 6400)
    main.emit("implicit_task", END, 0, main.task, 0, 1, ompt.INITIAL_TASK)
    main.emit("thread_end", 0)
    for worker in team[1:]:
        worker.now = main.now = main.now + MS
        worker.report_late_ends()
        worker.emit("thread_end", 0)
        worker.emit("leave")
    main.emit("finalize")
    results = play(script, OMPSCOPE_OUTPUTS=outputs)
    assert not gains(results) and results.profile["efficiency"]["serial"] > 0.99
    assert results.profile["thread_times"][0]["runtime_ns"] == 63 * MS


def test_workers_that_go_on_under_another_thread_are_not_being_ended(play, outputs):
    script = Script()
    main = script.main
    with main.parallel(REGION, 4) as team:
        loop(team, LOOP, lambda index: 100 * MS, 400)
    script.main = script.new_thread(main.now, ompt.INITIAL_THREAD)
    main.emit("implicit_task", END, 0, main.task, 0, 1, ompt.INITIAL_TASK)
    main.emit("thread_end", 0)
    script.main.spend(800 * MS)
    with script.main.parallel(OTHER, 4) as team:
        loop(team, LOOP, lambda index: 100 * MS, 400)
    results = play(script.finish(), OMPSCOPE_OUTPUTS=outputs)
    assert results.profile["efficiency"]["scheduling"] > 0.99


def test_one_slow_thread_of_many_is_drawn(play):
    script = Script()
    with script.main.parallel(REGION, 300) as team:
        loop(team, LOOP, lambda index: (800 if index == 291 else 100) * MS, 30000)
    results = play(script.finish())
    assert 15 * "▂" + "█" in (results.folder / "summary.txt").read_text()
    drawn = lanes(results.folder)
    assert len(drawn) == 256 and {"thread 0", "thread 291"} <= set(drawn)


@pytest.mark.parametrize("limit, cpus", [("100000 100000", 1), ("50000 100000", 1),
                                         ("max 100000", None)])
def test_a_containers_cpu_limit_counts(build, hosts, tmp_path, limit, cpus):
    (tmp_path / "cgroup").write_text("1:cpu:/\n0::/pod/container\n")
    (tmp_path / "limit").write_text(limit + "\n")
    results = harness.Runner(tmp_path).measure(
        hosts, "brief", LD_PRELOAD=harm.shim(build), SHIM_CGROUPS=tmp_path / "cgroup",
        SHIM_CPU_MAX=tmp_path / "limit")
    is_single = len(os.sched_getaffinity(0)) == 1
    assert ("threads share 1 CPU" in results.process.stderr) == (cpus == 1 or is_single)


def meet_often(construct, threads, work_ns, costs_ns):
    """A team goes through a region or a barrier, once for each of the runtime's costs."""
    def work_and_meet(team, meet, cost):
        for thread in team:
            thread.spend(work_ns)
        meet(inside=lambda: team[0].spend(cost))

    script = Script()
    if construct == REGION:
        for cost in costs_ns:
            script.main.spend(1)
            team = Team(script.main, REGION, threads, wake_up=0)
            work_and_meet(team, team.join, cost)
    else:
        with script.main.parallel(REGION, threads) as team:
            for cost in costs_ns:
                work_and_meet(team, lambda inside: team.barrier(OTHER, inside=inside), cost)
    return script.finish()


@pytest.mark.parametrize("construct", [REGION, OTHER])
@pytest.mark.parametrize("threads, work_ns, cost_ns", [(16, 1000, 200_000), (128, 300_000, MS)])
def test_a_large_teams_slow_meetings_count_in_full(play, outputs, construct, threads, work_ns,
                                                   cost_ns):
    script = meet_often(construct, threads, work_ns, 60 * [cost_ns])
    # The first barrier can't be told from the fork.
    assert gains(play(script, OMPSCOPE_OUTPUTS=outputs)) == approx(
        {("fine_grain", construct): 60 * cost_ns}, abs=cost_ns * (construct == OTHER))


@pytest.mark.parametrize("construct", [REGION, OTHER])
@pytest.mark.parametrize("costs_ns", [[MS], 5 * [MS], 5 * [10 * MS] + 55 * [1000]])
def test_a_few_slow_meetings_are_no_fine_grain(play, outputs, construct, costs_ns):
    script = meet_often(construct, 64, 1000, costs_ns)
    assert not gains(play(script, OMPSCOPE_OUTPUTS=outputs))


@pytest.mark.parametrize("chunk_ns, cost_ns", [(2000, 1000), (12_800, 12_800), (20_000, 12_800),
                                               (30_000, None)])
def test_a_large_team_saturates_a_counter_with_longer_chunks(play, outputs, chunk_ns, cost_ns):
    threads, chunks, script = 128, 1100, Script()
    with script.main.parallel(REGION, threads) as team:
        for thread in team:
            with thread.work(LOOP, type=DYNAMIC, iterations=threads * chunks):
                for chunk in range(chunks):
                    thread.emit("dispatch", thread.region, thread.task, ompt.ITERATION, chunk)
                thread.spend(chunks * chunk_ns)
    results = play(script.finish(), OMPSCOPE_OUTPUTS=outputs)
    assert gains(results).get(("fine_grain", LOOP)) == (cost_ns and chunks * cost_ns)


@pytest.mark.parametrize("threads, chunk", [(4, 16), (256, 64)])
def test_advised_chunks_grow_with_the_team(play, outputs, threads, chunk):
    script = Script()
    with script.main.parallel(REGION, threads) as team:
        loop(team, LOOP, lambda index: (150 if index % 2 else 50) * MS, threads * 100_000)
    results = play(script.finish(), OMPSCOPE_OUTPUTS=outputs)
    assert f"schedule(dynamic, {chunk})" in messages(results)["load_imbalance", LOOP]


def test_task_waits_that_all_threads_share_are_claimed(play):
    threads, script = 16, Script()
    with script.main.parallel(REGION, threads) as team:
        for thread in team:
            task = thread.create(TASK)
            with thread.taskwait(OTHER):
                thread.spend(50 * MS * (thread.number % 2))
                with thread.running(task):
                    thread.spend(100 * MS)
    found = gains(play(script.finish()))
    assert found == approx({("critical_path", TASK): 50 * MS}, rel=0.01)


def test_a_slow_fork_is_no_wait_for_tasks(play):
    script = Script()
    team = Team(script.main, REGION, 16, wake_up=0)
    for step in script.steps[-31:]:  # all that follows the fork
        step[0] += 50 * MS
    for thread in team:
        thread.now += 50 * MS
        with thread.running(thread.create(TASK)):
            thread.spend(100 * MS)
    team.join()
    results = play(script.finish())
    assert results.profile["efficiency"]["scheduling"] == approx(2 / 3, rel=0.01)
    assert not gains(results)


def test_a_slow_producer_of_tasks_is_serial_code(play, outputs):
    def consume():
        for turn, (task, created_at) in enumerate(tasks):
            thread = team[1 + turn % 15]
            thread.spend_until(created_at + 1)
            with thread.running(task):
                thread.spend(12 * MS)

    script, tasks = Script(), []
    with script.main.parallel(REGION, 16) as team:
        with team[0].work(SINGLE, "single", ompt.SINGLE_EXECUTOR):
            for _ in range(200):
                team[0].spend(3 * MS)
                tasks.append((team[0].create(TASK), team[0].now))
        team.barrier(SINGLE, WORKSHARE, inside=consume)
    found = gains(play(script.finish(), OMPSCOPE_OUTPUTS=outputs))
    assert found == approx({("serial_code", SINGLE): 612 * MS - 3000 * MS / 16}, rel=0.03)


@pytest.mark.parametrize("late", [0, 1])
@pytest.mark.parametrize("late_teams, inner_ms, outer_ms", [([2], 75, 18.75), (range(4), 75, 0)])
def test_a_late_inner_thread_gets_the_outer_teams_wait(play, late, late_teams, inner_ms, outer_ms):
    script = Script()
    with script.main.parallel(REGION, 4) as outer:
        inner = [Team(thread, OTHER, 4, wake_up=0) for thread in outer]
        for number, team in enumerate(inner):
            slow = late if number in late_teams else None
            loop(team, LOOP, lambda index: (200 if index == slow else 100) * MS)
            team.join()
    results = play(script.finish())
    found = gains(results)
    # With the loop even, its team would take 125 ms, and the others 100.
    assert found.pop(("load_imbalance", REGION), 0) == outer_ms * MS
    assert found == {("load_imbalance", LOOP): inner_ms * MS}
    assert "works 2.0x as long" in messages(results)["load_imbalance", LOOP]
    assert not any("late each time" in message or "wait for each other" in message
                   for message in messages(results).values())


@pytest.mark.parametrize("own_ms", [0, 40])
def test_the_last_combine_of_a_tree_belongs_to_the_reduction(play, own_ms):
    def combine_thrice():
        for _ in range(3):
            primary.emit("reduction", ompt.REDUCTION, ompt.BEGIN, team.region, primary.task, 0)
            primary.spend(16 * MS)
            primary.emit("reduction", ompt.REDUCTION, END, team.region, primary.task, 0)

    script = Script()
    primary = script.main
    with primary.parallel(REGION, 8) as team:
        loop(team, LOOP, lambda index: 100 * MS)
        team.barrier(LOOP, WORKSHARE, inside=combine_thrice)
        primary.spend((16 + own_ms) * MS)
    found = gains(play(script.finish()))
    assert found.pop(("load_imbalance", REGION), 0) == approx(own_ms * MS * 7 / 8, abs=1)
    assert found == approx({("serial_code", LOOP): 4 * 16 * MS * 7 / 8}, abs=1)
