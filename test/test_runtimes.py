"""What must hold on any libomp. `./dev test-runtimes` names another in TEST_RUNTIME."""

import os

import pytest

import harm
import harness
from harm import in_both_modes

COUNTS = {"parallel": 3, "loop": 6, "single": 6, "masked": 3, "task": 12, "taskwait": 3,
          "taskgroup": 3, "barrier": 6, "critical": 6, "lock": 6}


@pytest.fixture
def tour(build):
    return harm.program(build, "tour")


def test_the_runtime_is_the_one_that_was_asked_for(tour):
    [line] = [line for line in harness.check(["ldd", tour]).stdout.splitlines() if "libomp" in line]
    assert line.split()[2].startswith(os.environ.get("TEST_RUNTIME", "/"))


@in_both_modes
@pytest.mark.parametrize("events", ["standard", "all"])
def test_each_construct_is_counted_at_its_line(tour, tmp_path, events, mode):
    results = harm.measure_unharmed(tmp_path, [tour], mode, OMPSCOPE_EVENTS=events)
    assert {kind: harm.count(results, kind, "tour.c", kind) for kind in COUNTS} == COUNTS
    assert results.profile["complete"] and results.profile["threads"] == 2
    assert set(results.profile["repairs"].values()) == {0}
