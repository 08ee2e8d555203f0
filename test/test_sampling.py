"""Samples against lines that burn known CPU time."""

import signal

import pytest
from pytest import approx

import audit
import harness
import offloading
from harness import MS, line_of

HOT = "paths/hot.cpp"


def total(results, key="time_ns", tag=None, **fields):
    wanted = {**fields, **({"line": line_of(HOT, tag)} if tag else {})}
    return sum(row[key] for row in results.profile["samples"] if wanted.items() <= row.items())


def construct(kind, tag):
    return f"{kind} hot.cpp:{line_of(HOT, tag)}"


def ms(number):
    return approx(number * MS, rel=0.25)


def test_lines_by_construct_with_the_idle_time_that_they_cause(build, measure, outputs):
    results = measure(build(HOT), "lines", OMPSCOPE_SAMPLING="on", OMPSCOPE_OUTPUTS=outputs,
                      OMP_WAIT_POLICY="active", KMP_USE_YIELD=0)
    audit.check_results(results)
    assert total(results, tag="inlined", function="inlined", state="work",
                 construct=construct("loop", "loop")) == ms(400)
    assert total(results, tag="alone", construct=construct("masked", "masked")) == ms(200)
    assert total(results, tag="serial", construct="") == ms(300)
    assert total(results, tag="paused") == 0
    assert total(results, "idle_charged_ns", tag="inlined") == 0
    assert total(results, "idle_charged_ns", tag="alone") == ms(200)
    assert total(results, "idle_charged_ns", tag="serial") == ms(300)
    assert total(results, state="wait", construct=construct("barrier", "barrier")) > 0
    assert total(results, state="idle", construct="") > 0
    assert f"hot.cpp:{line_of(HOT, 'serial')}" in results.process.stderr


@pytest.mark.parametrize("events", ["standard", "mandatory"])
def test_a_team_of_one_works_while_the_rest_idle(build, measure, outputs, events):
    results = measure(build(HOT), "team_of_one", OMPSCOPE_SAMPLING="on", OMPSCOPE_OUTPUTS=outputs,
                      OMPSCOPE_EVENTS=events, OMP_WAIT_POLICY="active", KMP_USE_YIELD=0)
    assert total(results, tag="in_small_team", state="work",
                 construct=construct("parallel", "small_team")) == ms(200)
    assert total(results, state="idle", construct="") > 150 * MS


def test_samples_survive_a_crash(build, measure, outputs):
    results = measure(build(HOT), "crash", status=-signal.SIGABRT, OMPSCOPE_SAMPLING="1000 Hz",
                      OMPSCOPE_OUTPUTS=outputs)
    assert total(results, tag="before_crash") == ms(200)


def test_the_tools_own_work_is_left_out(build, measure):
    results = offloading.launch(measure, build("paths/overhead.c", *offloading.FOR_HOST_DEVICE),
                                OMPSCOPE_SAMPLING=10000, OMPSCOPE_CALL_PATHS="on",
                                OMPSCOPE_OUTPUTS="profile")
    modules = " ".join(row["module"] for row in results.profile["samples"])
    assert "libomp" in modules and "libtool" not in modules and "libunwind" not in modules


def test_malloc_dlopen_exceptions_and_system_calls_are_undisturbed(build, measure):
    results = measure("timeout", 60, build(HOT), "stress", OMPSCOPE_SAMPLING=10000,
                      OMPSCOPE_CALL_PATHS="on", OMP_WAIT_POLICY="passive")
    assert results.process.stdout == "failures 0\n"
    assert total(results) > 700 * MS
    modules = " ".join(row["module"] for row in results.profile["samples"])
    assert "libc.so" in modules and "ld-linux" in modules


@pytest.mark.parametrize("rate", ["-5", "20000", "fast", "2 kHz"])
def test_a_bad_rate_is_refused(rate):
    done = harness.run([harness.COMMAND, "run", f"--sampling={rate}", "true"])
    assert done.returncode and f"'{rate}' is not on, off, or a rate" in done.stderr
