"""Seeded random programs count their own constructs, and the results must agree."""

import pytest

import audit
import harness

TANGLES = {
    "tasks": ("numbers/random_tasks.c", f"-I{harness.ROOT / 'include'}", *harness.LINGERING),
    "teams": ("numbers/random_teams.c",),
}
MANDATORY_KINDS = {"parallel", "task", "user"}
MIGRATION = ["silent_suspensions"]

pytestmark = [
    pytest.mark.parametrize("tangle", TANGLES),
    pytest.mark.parametrize("seed, events", [(1, "standard"), (2, "all"), (3, "mandatory")]),
]


@pytest.fixture
def play(build, measure, outputs, tangle, seed, events):
    def run(name):
        results = measure("timeout", 60, build(*TANGLES[tangle]), name, SEED=seed,
                          OMPSCOPE_EVENTS=events, OMPSCOPE_OUTPUTS=outputs,
                          OMP_WAIT_POLICY="passive", OMP_CANCELLATION="true",
                          KMP_TASK_STEALING_CONSTRAINT=0)
        audit.check_sums(results.profile)
        assert set(harness.repairs(results)) <= set(MIGRATION)
        assert "fit together" not in results.process.stderr
        return audit.Scenario(TANGLES[tangle][0], results)
    return run


def counted(run, kinds):
    return {kind: sum(row["count"] for row in run.results.rows(kind)) for kind in kinds}


def test_every_construct_is_counted(play, events):
    run = play("measured")
    expected = {kind: count for kind, count in run.took.items()
                if events != "mandatory" or kind in MANDATORY_KINDS}
    assert expected and all(expected.values())
    assert counted(run, expected) == expected
    if events != "mandatory":
        audit.check_results(run.results, MIGRATION)


def test_random_pauses_only_leave_constructs_out(play):
    run = play("toggled")
    assert run.took
    for kind, count in counted(run, run.took).items():
        assert count <= run.took[kind], kind
