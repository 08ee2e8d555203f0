"""Which callbacks are registered, and what follows when the runtime refuses some."""

import random

import pytest

import audit
from harness import MS
from scripted.ompt import CALLBACKS
from scripted.random_program import RandomProgram
from scripted.script import Script

GROUPS = {
    "task": "task_create task_schedule", "work": "work", "masked": "masked", "sync": "sync_region",
    "wait": "sync_region_wait", "flush": "flush", "cancel": "cancel", "reduction": "reduction",
    "error": "error", "mutex": "mutex_acquire mutex_acquired mutex_released nest_lock",
    "locks": "lock_init lock_destroy", "dependences": "dependences task_dependence",
    "dispatch": "dispatch",
}
OFFLOAD_AND_CONTROL = ["control", "device", "target", "map"]
ESSENTIAL = {"thread_begin", "thread_end", "parallel_begin", "parallel_end", "implicit_task"}
OPTIONAL = set("work masked sync_region sync_region_wait flush cancel reduction error".split())
COSTLY = set("""mutex_acquire mutex_acquired mutex_released nest_lock lock_init lock_destroy
    dependences task_dependence dispatch target_map target_map_emi""".split())
HOST = ESSENTIAL | {name for names in GROUPS.values() for name in names.split()}
LEVELS = {"mandatory": ESSENTIAL | {"task_create", "task_schedule"},
          "standard": HOST - {"flush", "dispatch", "sync_region_wait"}, "all": HOST}


def uneven(answers=None):
    script = Script(answers)
    with script.main.parallel(1, 2) as team:
        with team[0].work(2), team[0].holding(3, 64):
            team[0].spend(4 * MS)
        team.barrier(4)
        team[1].spend(3 * MS)
    script.main.spend(10 * MS)
    return script.finish()


def callbacks(results):
    return {row["name"]: row for row in results.profile["callbacks"]}


def in_full(results):
    return {name for name in results.registered if not callbacks(results)[name]["partial"]} & HOST


def words(results):
    return " ".join(results.process.stderr.split())


def test_the_profile_lists_all_37_callbacks_with_their_priorities(play):
    results = play(uneven())
    assert len(results.profile["callbacks"]) == 37 and callbacks(results).keys() == CALLBACKS.keys()
    for name, row in callbacks(results).items():
        assert row["priority"] == (3 if name in COSTLY else 2 if name in OPTIONAL else 1), name
        assert row["answer"] == ("always" if name in results.registered else "not_asked"), name
    assert len(results.registered) == len(set(results.registered))


@pytest.mark.parametrize("level", LEVELS)
def test_each_level(play, level):
    assert in_full(play(uneven(), OMPSCOPE_EVENTS=level)) == LEVELS[level]


@pytest.mark.parametrize("group", GROUPS)
def test_each_group_can_be_added_and_removed(play, group):
    names = set(GROUPS[group].split())
    assert in_full(play(uneven(), OMPSCOPE_EVENTS=f"mandatory,+{group}")) == (
        LEVELS["mandatory"] | names)
    assert in_full(play(uneven(), OMPSCOPE_EVENTS=f"all,-{group}")) == HOST - names


def test_chunks_are_counted_unless_dispatch_is_removed(play):
    assert callbacks(play(uneven()))["dispatch"]["partial"]
    for events in "-dispatch", "-work":
        assert "dispatch" not in play(uneven(), OMPSCOPE_EVENTS=events).registered


def random_events(seed):
    chance = random.Random(seed)
    groups = chance.sample([*GROUPS, *OFFLOAD_AND_CONTROL], chance.randint(3, 12))
    return ",".join([chance.choice([*LEVELS]), *(chance.choice("+-") + name for name in groups)])


@pytest.mark.parametrize("events", [*LEVELS, "-sync,+wait", "-task", "all,-task", "-work",
                                    *map(random_events, range(6))])
def test_any_combination_runs(build, measure, outputs, events):
    for source, name in ("numbers/worksharing.c", "mixture"), ("numbers/tasks.c", "untied_parts"):
        results = measure("timeout", 15, build(source), name, OMPSCOPE_EVENTS=events,
                          OMPSCOPE_OUTPUTS=outputs, OMP_WAIT_POLICY="passive")
        assert results.process.stderr.count("ompscope:") == 1
        assert results.profile["complete"] and results.row("parallel")["count"] == 1
        assert "fit together" not in words(results)
        audit.check_sums(results.profile)


def test_every_answer_is_kept(play):
    answers = {"work": "sometimes", "masked": "sometimes_paired", "cancel": "never",
               "error": "impossible", "reduction": "error", "lock_init": 77}
    kept = callbacks(play(uneven(answers)))
    assert {name: kept[name]["answer"] for name in answers} == {**answers, "lock_init": "error"}


@pytest.mark.parametrize("answer", ["never", "error"])
def test_the_summary_names_refusals_that_matter(play, answer):
    results = play(uneven({"work": answer, "mutex_acquired": answer, "lock_init": answer}))
    assert "refused these callbacks, so their events are missing: work, mutex_acquired." in words(
        results)
    assert results.rows("loop") == []


def test_a_refusal_matters_once_its_group_was_asked_for(play):
    assert "refused" not in words(play(uneven({"flush": "never", "dispatch": "never"})))
    assert "missing: flush." in words(play(uneven({"flush": "never"}), OMPSCOPE_EVENTS="+flush"))


def test_a_host_program_is_not_told_of_a_runtime_without_devices(play):
    refusals = dict.fromkeys(["device_initialize", "target_emi", "target"], "never")
    assert "refused" not in words(play(uneven(refusals)))


def test_the_wait_callback_stands_in_for_a_refused_sync_region(play, outputs):
    results = play(uneven({"sync_region": "never"}), OMPSCOPE_OUTPUTS=outputs)
    assert "sync_region_wait" in in_full(results)
    assert results.row("barrier")["wait_ns"] == 4 * MS
    assert results.row("implicit_barrier")["wait_ns"] == 3 * MS
    assert results.row("parallel")["time_ns"] == 14 * MS
    assert "counts as work" not in words(results)


def test_without_barriers_serial_time_stays_out_of_the_region(play, outputs):
    results = play(uneven(), OMPSCOPE_EVENTS="mandatory", OMPSCOPE_OUTPUTS=outputs)
    assert results.row("parallel")["time_ns"] == 14 * MS
    assert "counts as work" in words(results)


def test_without_barriers_the_task_graph_has_all_the_threads_work(play):
    profile = play(uneven(), OMPSCOPE_EVENTS="mandatory").profile
    assert profile["task_graph"]["work_ns"] == sum(
        thread["work_ns"] for thread in profile["thread_times"])
    assert profile["thread_times"][1]["work_ns"] == 7 * MS


@pytest.mark.parametrize("refused", [[name] for name in sorted(HOST)] + [sorted(HOST)],
                         ids=lambda names: names[0] if len(names) == 1 else "everything")
def test_any_refusal_leaves_valid_results(play, refused):
    script = RandomProgram(5).script
    script.answers = dict.fromkeys(refused, "never")
    results = play(script, OMPSCOPE_EVENTS="all")
    assert all(callbacks(results)[name]["answer"] == "never" for name in refused)
    assert results.trace["locations"] >= 1
    audit.check_sums(results.profile)
