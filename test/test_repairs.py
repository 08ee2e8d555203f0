"""What a runtime reports late, twice, wrongly or never is repaired and counted."""

import pytest

import audit
from harness import MS, repairs
from scripted import ompt
from scripted.ompt import BEGIN, END
from scripted.script import Script, Team


@pytest.fixture
def in_region(play, outputs):
    """Plays a region in which the worker does `act`, and then both threads run a 5 ms loop."""
    def run(act, **variables):
        script = Script()
        with script.main.parallel(1, 2) as team:
            team[1].spend(MS)
            act(team[1])
            team.barrier(2)
            for thread in team:
                with thread.work(3):
                    thread.spend(5 * MS)
        script.main.spend(MS)
        results = play(script.finish(), OMPSCOPE_OUTPUTS=outputs, **variables)
        audit.check_sums(results.profile)
        assert (results.row("loop", 3)["time_ns"], results.row("loop", 3)["wait_ns"]) == (
            10 * MS, 0)
        assert results.profile["complete"]
        return results
    return run


@pytest.mark.parametrize("step", [
    ("work", ompt.LOOP, END), ("masked", END), ("reduction", 7, END),
    ("sync_region", ompt.BARRIER, END), ("sync_region", ompt.TASKWAIT, END),
    ("sync_region", ompt.TASKGROUP, END), ("parallel_end",),
    ("mutex_acquired", ompt.LOCK, 64), ("mutex_released", ompt.LOCK, 64),
    ("mutex_released", ompt.CRITICAL, 64), ("task_schedule", 0, ompt.COMPLETE, 0)], ids=str)
def test_an_end_without_a_begin_changes_nothing(in_region, step):
    results = in_region(lambda thread: thread.emit(*step))
    assert repairs(results) == {"missing_begins": 1}
    assert len(results.profile["constructs"]) == 4
    assert results.row("barrier")["wait_ns"] == MS


def test_a_loop_without_an_end_ends_at_the_barrier(in_region):
    def act(thread):
        thread.emit("work", ompt.LOOP, BEGIN, 0, 0, 0, "s9")
        thread.spend(2 * MS)

    results = in_region(act)
    assert repairs(results) == {"missing_ends": 1}
    assert results.row("loop", 9)["time_ns"] == 2 * MS


@pytest.mark.parametrize("kind, step", [
    ("masked", ("masked", BEGIN, 0, 0, "s9")),
    ("taskgroup", ("sync_region", ompt.TASKGROUP, BEGIN, 0, 0, "s9"))])
def test_a_begin_without_an_end_lasts_no_longer_than_its_region(in_region, kind, step):
    results = in_region(lambda thread: thread.emit(*step))
    assert repairs(results) == {"missing_ends": 1}
    assert results.row(kind)["time_ns"] == 5 * MS


def test_a_lock_that_is_never_released_is_held_to_the_end(in_region):
    def act(thread):
        thread.emit("mutex_acquire", ompt.LOCK, 0, 0, 64, "s9")
        thread.emit("mutex_acquired", ompt.LOCK, 64, "s9")

    lock = in_region(act).row("lock")
    assert (lock["count"], lock["time_ns"], lock["wait_ns"]) == (1, 6 * MS, 0)


def test_a_lock_that_leaves_with_an_untied_task_is_not_held_to_the_end(play, outputs):
    script = Script()
    with script.main.parallel(1, 2) as (primary, worker):
        task = primary.create(2, ompt.UNTIED)
        with primary.running(task, ending=ompt.SWITCH):
            primary.emit("mutex_acquire", ompt.LOCK, 0, 0, 64, "s9")
            primary.emit("mutex_acquired", ompt.LOCK, 64, "s9")
            primary.spend(2 * MS)
        worker.spend(3 * MS)
        with worker.running(task):
            worker.emit("mutex_released", ompt.LOCK, 64, "s9")
    script.main.spend(100 * MS)
    lock = play(script.finish(), OMPSCOPE_OUTPUTS=outputs).row("lock")
    assert (lock["count"], lock["time_ns"], lock["max_ns"]) == (1, 2 * MS, 2 * MS)


def test_an_old_runtimes_failed_try_is_not_waiting(in_region):
    def act(thread):
        thread.emit("mutex_acquire", ompt.LOCK, 0, 0, 64, "s9")
        thread.spend(2 * MS)

    results = in_region(act)
    assert [thread["lock_wait_ns"] for thread in results.profile["thread_times"]] == [0, 0]
    assert results.profile["thread_times"][1]["work_ns"] == 8 * MS


@pytest.mark.parametrize("prior", ["null", "unknown", "parent"])
def test_a_task_that_ends_under_wrong_data_ends_all_the_same(in_region, prior):
    def act(thread):
        task = thread.create(9)
        thread.emit("task_schedule", thread.task, ompt.SWITCH, task.data)
        thread.spend(2 * MS)
        wrong = {"null": 0, "unknown": thread.script.new_data(), "parent": thread.task}[prior]
        thread.emit("task_schedule", wrong, ompt.COMPLETE, thread.task)
        thread.spend(MS)

    task = in_region(act).row("task")
    assert (task["count"], task["time_ns"]) == (1, 2 * MS)


def test_null_data_everywhere(in_region):
    def act(thread):
        thread.emit("task_create", 0, 0, 0, ompt.EXPLICIT_TASK, 1, 0)
        thread.emit("dependences", 0, 0, 3)
        thread.emit("task_dependence", 0, 0)
        thread.emit("dispatch", 0, 0, 3, 0)
        thread.emit("task_schedule", 0, ompt.SWITCH, 0)
        thread.emit("task_schedule", 0, ompt.LATE_FULFILL, 0)
        thread.emit("cancel", 0, 0x14, 0)
        thread.emit("error", 1, 0, 0, 0)

    assert repairs(in_region(act, OMPSCOPE_EVENTS="all")) == {"missing_begins": 1}


@pytest.mark.parametrize("value", [0, 14, 15, 16, 99, 0x7FFFFFFF])
@pytest.mark.parametrize("callback, kind", [("work", "work"), ("sync_region", "sync")])
def test_an_unknown_kind_keeps_its_time(in_region, callback, kind, value):
    def act(thread):
        count = [0] if callback == "work" else []
        thread.emit(callback, value, BEGIN, 0, 0, *count, "s9")
        thread.spend(2 * MS)
        thread.emit(callback, value, END)

    results = in_region(act)
    assert repairs(results) == {"unknown_values": 1}
    assert results.row(kind, 9)["time_ns"] == 2 * MS


def test_an_unknown_kind_of_mutex_is_a_lock(in_region):
    def act(thread):
        with thread.holding(9, 64, free_at=thread.now + MS, type=99):
            thread.spend(MS)

    lock = in_region(act).row("lock")
    assert (lock["time_ns"], lock["wait_ns"]) == (2 * MS, MS)


def test_begin_and_end_in_one_event(in_region):
    def act(thread):
        thread.emit("work", ompt.SECTIONS, ompt.BEGIN_END, 0, 0, 0, "s9")
        thread.emit("sync_region", ompt.TASKWAIT, ompt.BEGIN_END, 0, 0, "s10")

    results = in_region(act)
    assert repairs(results) == {}
    assert results.row("sections")["count"] == results.row("taskwait")["count"] == 1


def two_regions(barrier=ompt.CLOSING_BARRIER):
    script = Script()
    for _ in range(2):
        team = Team(script.main, 1, 2, wake_up=0)
        team[0].spend(3 * MS)
        team.join(barrier)
        script.main.spend(10 * MS)
    return script


def check_two_regions(results):
    audit.check_sums(results.profile)
    assert results.row("parallel")["time_ns"] == 12 * MS
    assert results.row("implicit_barrier")["wait_ns"] == 6 * MS
    assert results.profile["threads"] == 2


def test_the_closing_barrier_of_older_runtimes(play, outputs):
    results = play(two_regions(ompt.OLD_IMPLICIT_BARRIER).finish(), OMPSCOPE_OUTPUTS=outputs)
    check_two_regions(results)
    assert repairs(results) == {}


def test_threads_that_are_never_announced(play, outputs):
    script = two_regions().finish()
    script.steps = [step for step in script.steps if step[2] not in ("thread_begin", "thread_end")]
    results = play(script, OMPSCOPE_OUTPUTS=outputs)
    check_two_regions(results)
    assert repairs(results) == {"unannounced_threads": 2}
    assert results.profile["thread_times"][0]["work_ns"] == results.profile["wall_ns"]


def test_workers_that_never_report_their_last_ends(play, outputs):
    script = two_regions()
    script.idle_workers.clear()
    results = play(script.finish(), OMPSCOPE_OUTPUTS=outputs)
    check_two_regions(results)
    assert results.profile["complete"]


def test_events_after_finalize(play, outputs):
    script = two_regions().finish()
    for thread in script.main, script.new_thread(script.main.now):
        with thread.holding(9, 64 + thread.number * 64):
            thread.spend(MS)
    results = play(script, OMPSCOPE_OUTPUTS=outputs)
    audit.check_sums(results.profile)
    assert results.row("parallel")["time_ns"] == 12 * MS
    assert (results.row("critical")["count"], results.row("critical")["time_ns"]) == (2, 2 * MS)


def test_a_release_stamped_after_the_next_acquisition(play, outputs):
    script = Script()
    with script.main.parallel(1, 2) as team:
        with team[0].holding(2, 64):
            team[0].spend(2 * MS)
        with team[1].holding(2, 64, free_at=team[0].now - 100):
            team[1].spend(MS)
    results = play(script.finish(), OMPSCOPE_OUTPUTS=outputs)
    audit.check_results(results)
    assert results.row("critical")["wait_ns"] == 2 * MS - 100


@pytest.mark.parametrize("events", ["standard", "mandatory"])
def test_an_untied_tasks_last_part_can_end_without_an_event(play, outputs, events):
    script = Script()
    team = Team(script.main, 1, 2, wake_up=0)
    primary, worker = team
    task = primary.create(2, ompt.UNTIED)
    with primary.running(task, ending=ompt.SWITCH):
        primary.spend(MS)

    def finish_task():
        worker.spend(2 * MS)
        worker.emit("task_schedule", worker.task, ompt.SWITCH, task.data)
        primary.spend(2 * MS)
        primary.emit("task_schedule", task.data, ompt.COMPLETE, primary.task)
        primary.spend(MS)

    team.join(inside=finish_task)
    results = play(script.finish(), OMPSCOPE_OUTPUTS=outputs, OMPSCOPE_EVENTS=events)
    assert repairs(results) == {"silent_suspensions": 1}
    assert (results.row("task")["count"], results.row("task")["time_ns"]) == (1, MS)
    assert "fit together" not in results.process.stderr
