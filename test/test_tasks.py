"""Tasks of real programs get the counts and times known in advance."""

import pytest

from audit import SLACK, Scenario, about, check_sums
from harness import MS, ROOT, details, repairs

TASKS, SILENT = "numbers/tasks.c", "numbers/silent.c"
INCLUDE = f"-I{ROOT / 'include'}"
MIGRATION = ["silent_suspensions"]


def test_tasks_run_in_a_barrier_are_not_waiting(scenario):
    run = scenario(TASKS, "in_barriers")
    assert run.row("task", "before_barrier")["time_ns"] == about(run.took["early"])
    assert run.row("task", "before_end")["time_ns"] == about(run.took["late"])
    barrier, last = run.row("barrier", "barrier"), run.row("implicit_barrier", "region")
    assert barrier["time_ns"] == about(run.took["barrier"])
    assert barrier["time_ns"] - barrier["wait_ns"] == about(run.took["early"])
    assert last["time_ns"] - last["wait_ns"] == about(run.took["late"])
    assert run.total("work_ns") >= run.took["early"] + run.took["late"] - MS


def test_a_tasks_time_leaves_out_its_undeferred_child(scenario):
    run = scenario(TASKS, "suspended")
    child = run.row("task", "undeferred")
    assert run.row("task", "parent")["time_ns"] == about(run.took["parent"])
    assert (child["time_ns"], child["details"]) == (about(run.took["child"]), {"undeferred": 1})


def test_taskwait_depend_and_taskgroup_wait_for_another_thread(scenario):
    run = scenario(TASKS, "waits_for_child")
    depend, group = run.row("taskwait", "taskwait_depend"), run.row("taskgroup", "taskgroup")
    assert (depend["count"], depend["wait_ns"]) == (1, about(run.took["depend"]))
    assert group["wait_ns"] == about(run.took["group_wait"])
    assert group["time_ns"] >= run.took["body"] + group["wait_ns"] - MS
    assert [row["count"] for row in run.results.rows("task")] == [1, 1]


def test_undeferred_tasks_with_dependences(scenario):
    run = scenario(TASKS, "dependent_undeferred")
    assert run.row("task", "link")["details"] == {"with_dependences": 20}
    assert run.row("task", "waiting_link")["count"] == 20
    assert len(run.results.rows("task")) == 2


def test_recursive_untied_tasks(scenario, outputs):
    run = scenario(TASKS, "untied_recursion", allowed_repairs=MIGRATION)
    calls = 1596
    assert run.took["fibonacci"] == 987
    for tag in "untied_left", "untied_right":
        row = run.row("task", tag)
        assert row["count"] == details(row)["untied"] == calls
    assert run.row("taskwait", "untied_wait")["count"] == calls
    assert sum(row["time_ns"] for row in run.results.rows("task")) <= 4 * run.profile["wall_ns"]
    if "otf2" in outputs:
        assert run.results.trace["tasks_created"] == 2 * calls


def test_untied_tasks_with_taskgroups_yields_and_a_full_queue(scenario, outputs):
    run = scenario(TASKS, "untied_parts", allowed_repairs=MIGRATION)
    assert run.took["visits"] == 2100
    for kind, tag in [("task", "in_parts"), ("task", "untied_child"), ("task", "tied_child"),
                      ("taskgroup", "untied_group"), ("taskwait", "parts_wait")]:
        assert run.row(kind, tag)["count"] == 700, tag
    if "otf2" in outputs:
        assert run.results.trace["tasks_created"] == 2100


def test_an_untied_tasks_duration_is_that_of_all_its_parts(scenario):
    run = scenario(TASKS, "untied_naps", allowed_repairs=MIGRATION)
    task = run.row("task", "napping")
    assert (task["count"], task["time_ns"]) == (2, about(run.took["part"]))
    assert task["min_ns"] >= 99 * MS
    assert task["min_ns"] + task["max_ns"] == about(run.took["part"])
    assert run.row("task", "between_parts")["time_ns"] == about(run.took["between"])


def test_detached_tasks(scenario):
    run = scenario(TASKS, "detached", allowed_repairs=["unannounced_threads"])
    late, early = run.row("task", "detached"), run.row("task", "fulfils_itself")
    assert (late["count"], details(late)["fulfilled"]) == (1, 1)
    assert (early["count"], early["details"]) == (1, {"fulfilled": 1})
    assert late["time_ns"] < SLACK
    assert run.row("taskwait", "detached_wait")["wait_ns"] == about(run.took["waited"])
    assert run.profile["threads"] == 2


def test_cancelled_tasks(scenario, outputs):
    run = scenario(TASKS, "cancelled", OMP_CANCELLATION="true")
    assert "discarded" not in run.took
    for tag in "discarded", "discarded_untied":
        row = run.row("task", tag)
        assert row["count"] == details(row)["cancelled"] == 10
        assert row["time_ns"] < SLACK
    assert run.row("cancel", "cancel")["details"] == {"taskgroup": 1}
    assert run.row("task", "survivor")["time_ns"] == about(run.took["survivor"])
    if "otf2" in outputs:
        assert run.results.trace["tasks_created"] == 22


def test_taskloops_count_the_programs_tasks_alone(scenario):
    run = scenario(TASKS, "taskloops")
    for tag, loops, tasks in [("few", 1, 4), ("thousands", 1, 5000), ("outer_loop", 1, 3),
                              ("inner_loop", 3, 600)]:
        loop = run.row("taskloop", tag)
        assert (loop["count"], loop["iterations"]) == (loops, tasks), tag
        assert run.row("task", tag)["count"] == tasks, tag
    assert len(run.results.rows("task")) == 4
    assert run.row("task", "few")["time_ns"] == about(run.took["few"])


def test_tasks_outside_regions_and_regions_inside_tasks(scenario):
    run = scenario(TASKS, "outside_regions")
    assert run.row("task", "orphan")["time_ns"] == about(run.took["orphan"])
    assert run.row("task", "innermost")["count"] == 2
    assert run.row("task", "forking")["time_ns"] >= run.row("parallel", "in_task")["max_ns"]


@pytest.fixture
def silent(build):
    return build(SILENT, INCLUDE, "-Wl,--wrap=__kmpc_omp_task", "-fno-optimize-sibling-calls")


@pytest.mark.parametrize("name, kind, events", [
    ("user_end", "user", "standard"), ("user_begin", "user", "standard"),
    ("lock_end", "critical", "standard"), ("lock_begin", "critical", "standard"),
    ("masked_end", "masked", "standard"), ("tied_end", "task", "standard"),
    ("untied_end", "task", "standard"), ("untied_end", "task", "all"),
    ("tied_end", "task", "mandatory"), ("user_end", "user", "mandatory"),
    ("flush", None, "all"), ("region_end", None, "standard"), ("region_end", None, "mandatory")])
def test_the_next_event_shows_that_an_untied_task_has_left(silent, measure, outputs, name, kind,
                                                           events):
    run = Scenario(SILENT, measure("timeout", 15, silent, name, OMPSCOPE_OUTPUTS=outputs,
                                   OMPSCOPE_EVENTS=events, OMP_WAIT_POLICY="passive"))
    check_sums(run.profile)
    assert repairs(run.results) == {"silent_suspensions": 3}
    assert run.row("task", "silent")["count"] == 3
    if kind:
        assert run.row(kind, name)["count"] == 2
        assert run.row(kind, name)["time_ns"] >= run.took["after"] - MS


def test_an_untied_task_that_left_in_a_pause_does_not_outlast_its_region(silent, measure):
    results = measure("timeout", 15, silent, OMPSCOPE_EVENTS="mandatory",
                      OMP_WAIT_POLICY="passive")
    assert not results.profile["constructs"] and not repairs(results)
    assert "fit together" not in results.process.stderr
