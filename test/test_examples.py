"""Each example gets the finding for its fault, first and at its line, and loses it when fixed."""

import re

import pytest

from bench.examples import FAULTS, FOLDER
from harness import check, line_of

# Whatever else runs on the machine takes cores away, which is lost time that the tool rightly
# reports. A wrong analysis is wrong every time.
ATTEMPTS = 20
SMALLEST_GAIN = 0.02


@pytest.fixture
def attempt(build, measure):
    """Runs an example until its findings are `as_expected`, and returns the last results."""
    def run(name, *arguments, as_expected, **variables):
        program = build(FOLDER / f"{name}.c", "-lm")
        for _ in range(ATTEMPTS):
            results = measure("timeout", 60, program, *arguments, **variables)
            if as_expected(results.profile["findings"]):
                return results
        lost = float(check([build("findings/disturbance.c")]).stdout)
        if lost > SMALLEST_GAIN:
            pytest.skip(f"other work takes {lost:.0%} of a core, which is a finding itself")
        pytest.fail(results.process.stderr)
    return run


def is_the_fault(name, finding):
    line = 0 if name == "primes" else line_of(FOLDER / f"{name}.c", "fault")
    return (finding["kind"], finding["line"]) == (FAULTS[name], line)


@pytest.mark.parametrize("name", sorted(FAULTS.keys() - {"primes"}))
def test_the_fault_comes_first_and_its_fix_removes_it(attempt, name):
    faulty = attempt(name, as_expected=lambda found: found and is_the_fault(name, found[0]))
    first = faulty.profile["findings"][0]
    assert first["file"].endswith(f"{name}.c")
    assert first["gain_ns"] > 0.1 * faulty.profile["wall_ns"]
    assert re.search(rf"^What to fix first +gain\n  1 {name}\.c:{first['line']} ",
                     faulty.process.stderr, re.MULTILINE)

    fixed = attempt(name, "--fixed",
                    as_expected=lambda found: not any(is_the_fault(name, one) for one in found))
    assert fixed.process.stdout == faulty.process.stdout


@pytest.mark.parametrize("name", sorted(FAULTS.keys() - {"primes", "filter"}))
def test_totals_alone_support_the_same_finding(attempt, name):
    results = attempt(name, OMPSCOPE_OUTPUTS="summary,profile",
                      as_expected=lambda found: found and is_the_fault(name, found[0]))
    assert results.profile["blame"] is None and results.profile["task_graph"] is None


def test_without_a_timeline_a_chain_of_tasks_is_not_called_imbalance(attempt):
    results = attempt("filter", OMPSCOPE_OUTPUTS="summary,profile",
                      as_expected=lambda found: not found)
    assert "critical path needs a timeline" in results.process.stderr


@pytest.mark.parametrize("name", ["histogram", "filter", "blur", "primes"])
def test_a_healthy_program_gets_no_finding(attempt, name):
    results = attempt(name, "--fixed", as_expected=lambda found: not found)
    assert "Nothing found that would gain 2 % or more." in results.process.stderr


def test_more_threads_than_cpus_claims_no_gain(attempt):
    results = attempt("primes", as_expected=lambda found: any(is_the_fault("primes", one)
                                                              for one in found))
    assert results.profile["findings"][-1]["gain_ns"] == 0
    assert re.search(r"^What to fix first.*\n  ! whole run +\d+ threads share \d+ CPUs?",
                     results.process.stderr, re.MULTILINE)


def test_threads_bound_to_one_cpu_are_named(build, measure, outputs):
    results = measure("timeout", 60, build(FOLDER / "queens.c"), "--fixed",
                      OMPSCOPE_OUTPUTS=outputs, OMP_PLACES="threads", OMP_PROC_BIND="primary")
    assert re.match(r"2 threads are bound to CPU \d+;", results.profile["findings"][-1]["message"])


def test_recorded_chunks_choose_the_schedule(build, measure):
    results = measure("timeout", 60, build("findings/coarse_chunks.c"), OMPSCOPE_EVENTS="all")
    [loop] = [one for one in results.profile["findings"] if one["kind"] == "load_imbalance"]
    chunk = re.search(r"try schedule\(dynamic, (\d+)\), the best in a replay", loop["message"])
    assert chunk and int(chunk[1]) <= 32, loop


def test_tiny_chunks_are_found_without_recording_them(build, measure, outputs):
    results = measure("timeout", 60, build("findings/tiny_chunks.c"), OMPSCOPE_OUTPUTS=outputs)
    line = line_of("findings/tiny_chunks.c", "loop")
    assert results.row("loop", line)["chunks"] == 2_000_000
    assert results.profile["events"] < 100
    assert ("fine_grain", line) in [(one["kind"], one["line"])
                                    for one in results.profile["findings"]]


def test_the_span_follows_dependences_waits_and_groups(build, measure):
    results = measure("timeout", 60, build("findings/graph.c"), OMP_WAIT_POLICY="passive")
    slept = dict(line.split() for line in results.process.stdout.splitlines())
    on_path = {line["line"]: line["time_ns"]
               for line in results.profile["task_graph"]["critical_path"] if line["kind"] == "task"}
    expected = {line_of("findings/graph.c", tag): int(slept[tag])
                for tag in ["write", "long_read", "update", "grandchild", "undeferred"]}
    long_ones = {line: ns for line, ns in on_path.items() if ns > 15_000_000}
    assert long_ones == pytest.approx(expected, abs=15_000_000)
