"""Seeded random events: legal ones give the model's profile, illegal ones a valid trace."""

import pytest
from pytest import approx

import audit
from harness import MODES, by_thread
from scripted.damage import damage
from scripted.model import Model
from scripted.random_program import RandomProgram
from scripted.script import START


def nonzero(values):
    return sorted(value for value in values if value)


def knows_threads(results, program):
    """Folding shares a closing barrier out among the workers that took turns in one place."""
    return results.profile["timeline_complete"] or not program.has_nested


def rounding(results, program):
    return 0 if knows_threads(results, program) else 100


def check_rows(results, program, model):
    rows = {(row["kind"], row["line"]): row for row in results.profile["constructs"]
            if row["count"]}
    assert rows.keys() == model.durations.keys()
    for key, row in rows.items():
        durations = model.durations[key]
        if key[0] == "parallel":
            durations = [duration for site, duration in program.forks if site == key[1]]
        assert row["count"] == len(durations), key
        assert (row["time_ns"], row["wait_ns"], row["mean_ns"]) == approx(
            (model.time[key].total(), model.wait[key].total(), sum(durations) // len(durations)),
            abs=rounding(results, program)), key
        if knows_threads(results, program):
            for name, expected in ("time_ns", model.time), ("wait_ns", model.wait):
                assert nonzero(by_thread(row, name).values()) == nonzero(expected[key].values())
        if row["min_ns"] is not None:
            assert (row["min_ns"], row["max_ns"]) == (min(durations), max(durations)), key


def check_threads(results, program, model):
    model.activities[0]["work_ns"] += START
    assert results.profile["wall_ns"] == program.script.main.now
    assert results.profile["threads"] == len(program.script.threads)
    for key in "work_ns", "wait_ns", "lock_wait_ns":
        found = nonzero(thread[key] for thread in results.profile["thread_times"])
        expected = nonzero(spent[key] for spent in model.activities.values())
        assert sum(found) == approx(sum(expected), abs=rounding(results, program)), key
        assert found == expected or not knows_threads(results, program), key


def check_against_model(play, seed, variables, **shape):
    model = Model()
    program = RandomProgram(seed, model, **shape)
    results = play(program.script, **variables)
    audit.check_results(results)
    check_rows(results, program, model)
    check_threads(results, program, model)


@pytest.mark.parametrize("seed", range(24))
def test_legal_events_give_the_models_profile(play, outputs, seed):
    events = "all" if seed % 2 else "standard"
    check_against_model(play, seed, {"OMPSCOPE_OUTPUTS": outputs, "OMPSCOPE_EVENTS": events})


@pytest.mark.parametrize("shape", [{"largest_team": 64, "regions": 3}, {"regions": 200}],
                         ids=["wide", "long"])
def test_large_legal_programs(play, outputs, shape):
    check_against_model(play, 1, {"OMPSCOPE_OUTPUTS": outputs}, **shape)


def test_a_cut_timeline_leaves_the_totals_exact(play):
    model = Model()
    program = RandomProgram(1, model, regions=600)
    results = play(program.script, OMPSCOPE_RECORDING_LIMIT="1M")
    assert not results.profile["timeline_complete"]
    check_rows(results, program, model)
    check_threads(results, program, model)


@pytest.mark.parametrize("seed", range(50))
def test_illegal_events_still_give_a_valid_trace(play, seed):
    script = damage(RandomProgram(seed).script, seed)
    events = "all" if seed % 3 == 0 else "standard"
    traced, folded = (play(script, OMPSCOPE_OUTPUTS=outputs, OMPSCOPE_EVENTS=events)
                      for outputs in MODES.values())
    assert traced.trace["events"] > 0
    assert traced.profile["events"] == folded.profile["events"]
    for results in traced, folded:
        audit.check_sums(results.profile)
        assert results.profile["lost_events"] == 0
