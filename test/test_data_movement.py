"""Each data-movement finding on a program that has it, and on its fixed twin."""

import otf2
import pytest

from harness import line_of
from offloading import FOR_HOST_DEVICE, PATTERNS, launch, notes, wasted

SOURCE = "offload/waste.c"
ARRAY = 8 * 4096

CASES = {
    "duplicate": ("duplicate_transfer", "a", 5, 5 * ARRAY, "target data map(to: a)"),
    "comes_back": ("round_trip", "a", 1, ARRAY, "map(to: a)"),
    "goes_back": ("round_trip", "b", 5, 5 * ARRAY, "target data map(tofrom: b)"),
    "fetched_again": ("round_trip", "b", 4, 4 * ARRAY, "drop the update from(b)"),
    "reallocated": ("repeated_allocation", "a", 4, 4 * ARRAY, "enter data map(alloc: a)"),
    "unused_allocation": ("unused_allocation", "a", 1, ARRAY, "drop map(a)"),
    "overwritten": ("unused_transfer", "a", 1, ARRAY, "map(alloc: a)"),
    "never_read": ("unused_transfer", "a", 1, ARRAY // 2, "drop to(a)"),
}


@pytest.fixture(scope="module")
def program(build):
    return build(SOURCE, *FOR_HOST_DEVICE)


@pytest.mark.parametrize("name", CASES)
def test_the_pattern_is_found_and_its_cure_is_not(program, measure, outputs, name):
    kind, variable, count, size, clause = CASES[name]
    line = line_of(SOURCE, name)
    results = launch(measure, program, name, OMPSCOPE_OUTPUTS=outputs)
    assert wasted(results) == {(kind, line, variable): (count, size)}
    [finding] = [finding for finding in results.profile["findings"] if finding["kind"] in PATTERNS]
    assert clause in finding["message"] and "samples" not in finding["message"]
    operations = ("alloc", "free") if "allocation" in kind else ("transfer",)
    spent = sum(row["time_ns"] for operation in operations for row in results.rows(operation))
    assert 0 < finding["gain_ns"] <= spent + 1000

    fixed = launch(measure, program, name, "fixed", OMPSCOPE_OUTPUTS=outputs)
    assert not wasted(fixed) and fixed.process.stdout == results.process.stdout


@pytest.mark.parametrize("name", ["equal_arrays", "reset_sum", "for_a_library", "one_changes",
                                  "one_changes_for_long", "same_result"])
def test_what_only_looks_wasteful(program, measure, name):
    results = launch(measure, program, name)
    assert results.rows("transfer") and not wasted(results)


def test_past_64_mib_samples_decide_and_the_summary_says_so(program, measure):
    results = launch(measure, program, "large")
    assert wasted(results) == {
        ("duplicate_transfer", line_of(SOURCE, "resend"), "values"): (2, 2 * 80 * 2**20)}
    [finding] = [finding for finding in results.profile["findings"] if finding["kind"] in PATTERNS]
    assert "by samples" in finding["message"] and "compared by samples" in notes(results)
    hashing = results.trace["regions"]["ompscope hashing"]
    assert hashing["visits"] == 3
    assert results.profile["thread_times"][0]["tool_ns"] >= hashing["time_ns"] - 10 > 0


def test_hashing_keeps_to_its_share_in_a_storm_of_small_copies(program, measure):
    results = launch(measure, program, "storm")
    with otf2.reader.open(str(results.folder / "traces.otf2")) as trace:
        edges = [(event.region.name, event.time) for _, event in trace.events
                 if getattr(event, "region", None)]
    hashes = sorted([end - begin for (name, begin), (other, end) in zip(edges, edges[1:])
                     if name == other == "ompscope hashing"][8:])
    # The tool can't foresee that the last hash it allows will be interrupted.
    assert sum(hashes[:-1]) < 0.03 * results.profile["wall_ns"]
    [(count, _)] = wasted(results).values()
    assert len(hashes) / 2 < count <= 10_007
    hashed = results.trace["regions"]["ompscope hashing"]["visits"]
    assert ("not compared" in notes(results)) == (hashed < 10_008)
