"""Real programs for which the usual advice or bound would be wrong."""

import pytest

from harness import COMMAND, MS, PROGRAMS, Results, check, environment


@pytest.fixture
def case(build, measure):
    return lambda name, **variables: measure(build("findings/advice.c"), name,
                                             OMP_WAIT_POLICY="passive", **variables)


def first(results, kind):
    return next(one for one in results.profile["findings"] if one["kind"] == kind)


def test_no_schedule_divides_five_iterations_among_four_threads(case, outputs):
    message = first(case("indivisible", OMPSCOPE_OUTPUTS=outputs), "load_imbalance")["message"]
    assert "5 iterations don't divide among 4 threads; try collapse" in message


@pytest.mark.parametrize("name, kind", [("uneven_sections", "load_imbalance"),
                                        ("one_section", "too_few_iterations")])
def test_gccs_sections_are_not_only_taken_for_a_loop(measure, tmp_path, name, kind):
    check(["gcc", "-fopenmp", "-O2", "-g", PROGRAMS / "findings/advice.c", "-o", tmp_path / "gcc"])
    results = measure(COMMAND, "run", "--", tmp_path / "gcc", name, OMP_TOOL_LIBRARIES=None)
    assert "sections" in first(results, kind)["message"]


def test_an_empty_ordered_region_that_serializes_its_loop(case):
    finding = first(case("ordered"), "lock_contention")
    assert "schedule(static, 1)" in finding["message"] and finding["gain_ns"] > 200 * MS


def test_doacross_waits_are_not_taken_for_uneven_work(case, outputs):
    results = case("doacross", OMPSCOPE_OUTPUTS=outputs)
    assert "doacross waits" in results.process.stderr
    assert not any("try schedule" in one["message"] for one in results.profile["findings"])


@pytest.mark.parametrize("name, blocks, iterations", [("skips_ordered", 4, 8), ("ordered", 16, 16)])
def test_iterations_that_skip_ordered_wait_unseen(case, outputs, name, blocks, iterations):
    results = case(name, OMPSCOPE_OUTPUTS=outputs)
    loop = results.row("loop")
    assert (loop["details"]["ordered_blocks"], loop["iterations"]) == (blocks, iterations)
    assert any("skip their ordered block" in note
               for note in results.profile["notes"]) == (blocks < iterations)


def test_a_taskloop_is_told_its_own_clauses(case):
    assert any("raise num_tasks" in one["message"] for one in case("taskloop").profile["findings"])


def test_a_loop_on_the_critical_path_does_not_bound_the_speedup(case):
    assert case("loop_and_task").profile["task_graph"]["most_speedup"] > 2


def test_starting_the_tool_is_not_the_programs_work(case):
    results = case("loop_and_task", OMPSCOPE_OUTPUTS="profile", OMPSCOPE_CALL_PATHS="on")
    assert results.profile["thread_times"][0]["tool_ns"] > 0


@pytest.mark.parametrize("words", [["--call-paths"], ["--call-paths", "--"],
                                   ["--call-paths", "yes"],
                                   ["--call-paths", "--counters", "None"]])
def test_a_switch_needs_no_value(build, tmp_path, words):
    done = check([COMMAND, "run", "--dir", tmp_path / "out", *words, build("findings/advice.c"),
                  "doacross"], env=environment(OMP_TOOL_LIBRARIES=None))
    assert Results(tmp_path / "out").row("parallel")["call_paths"]
    assert "not counted" not in done.stderr
