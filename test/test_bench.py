"""A tiny run of the benchmark prints every figure. Nothing here depends on speed."""

import re
import sys

import pytest

from harness import BUILD, CLANG, ROOT, check, run

BENCH = [sys.executable, ROOT / "test" / "bench" / "bench.py", "--build", BUILD, "--clang", CLANG]
PEER = "env UNUSED=1"
THREADS = 2
EVENTS_PER_THREAD = 1200

# A region has a begin and an end, and on each thread an implicit task and a closing barrier.
REGION = 2 + 4 * THREADS
INITIAL_TASK_AND_WARM_UP = 2 + REGION
SINGLE_AND_ITS_BARRIER = 4 * THREADS
STORM_EVENTS = {
    "forks": EVENTS_PER_THREAD // 5 * REGION,
    "loops": REGION + EVENTS_PER_THREAD * THREADS,
    "barriers": REGION + EVENTS_PER_THREAD * THREADS,
    "locks": REGION + EVENTS_PER_THREAD * THREADS,
    "tasks": REGION + SINGLE_AND_ITS_BARRIER + EVENTS_PER_THREAD * THREADS,
}

NUMBER = r"-?\d+\.\d+"
RATIO = rf"(?:{NUMBER}|-)"


@pytest.fixture(scope="module")
def sections():
    """The output's paragraphs, by their first word."""
    output = check([*BENCH, "--rounds", 1, "--threads", THREADS, "--peer", PEER,
                    "--cases", "storms,startup",
                    "--scale", EVENTS_PER_THREAD / 2_000_000]).stdout
    return {re.match(r"\w+", section)[0]: section for section in output.split("\n\n")}


def assert_row(section, *cells):
    assert re.search(rf"^ +{' +'.join(cells)}$", section, re.MULTILINE), section


@pytest.mark.parametrize("storm", STORM_EVENTS)
def test_counts_floor_events(sections, storm):
    events = INITIAL_TASK_AND_WARM_UP + STORM_EVENTS[storm]
    assert sections[storm].splitlines()[0] == f"{storm}: {events:,} floor events"


@pytest.mark.parametrize("name", [*STORM_EVENTS, "average"])
def test_prints_costs_beside_goals(sections, name):
    time = f"{NUMBER} +{RATIO}"
    assert_row(sections[name], "floor", time, "-", time, "-", "-", NUMBER, "-")
    assert_row(sections[name], "tracing", time, "2.4", time, "8.0", NUMBER, NUMBER, "10.0")
    assert_row(sections[name], "profile only", time, "2.0", time, "-", "-", NUMBER, "10.0")
    assert_row(sections[name], PEER, time, "-", time, "-", "-", NUMBER, "-")


def test_prints_how_certain_the_average_is(sections):
    assert_row(sections["uncertainty"], "tracing", *[f"{NUMBER} to {NUMBER}"] * 2)


def test_prints_the_machine_and_the_cost_of_starting(sections):
    assert re.match(r"CPU: \S.*; threads 2,", sections["CPU"])
    assert_row(sections["almost"], "tracing", NUMBER, "20.0", NUMBER)
    assert_row(sections["almost"], "profile only", NUMBER, "20.0", NUMBER)
    assert_row(sections["almost"], PEER, NUMBER, "-", NUMBER)


@pytest.mark.parametrize("options, complaint", [
    (["--storms", "hail"], "'hail' is not one of forks"),
    (["--rounds", "0"], "--rounds must be positive"),
    (["--peer", "no-such-tracer"], "no-such-tracer is not a program"),
    (["--build", "no-such-folder"], "libtool.so does not exist"),
])
def test_names_a_bad_option(options, complaint):
    done = run([*BENCH, *options])
    assert done.returncode != 0
    assert complaint in done.stderr


def test_prints_the_cost_of_each_measure():
    output = check([*BENCH, "--rounds", 1, "--cases", "measures", "--scale", 0.002]).stdout
    assert_row(output, "counters, x the bare reads", RATIO, "1.20")
    assert_row(output, "call paths, ns a fork at depth 20", NUMBER, "500")
    assert_row(output, r"sampling at 200 Hz, % on regions of \d+ us", NUMBER, "1.00")


def test_prints_the_speed_of_each_command():
    output = check([*BENCH, "--rounds", 1, "--threads", THREADS, "--cases", "commands,launcher",
                    "--scale", 0.002]).stdout
    assert_row(output, "locks", r"8,0\d\d", *[NUMBER] * 6)
    assert_row(output, "gcc", NUMBER, NUMBER)


def test_prints_the_cost_of_debug_information_and_of_opening_the_page():
    output = check([*BENCH, "--rounds", 1, "--threads", THREADS, "--cases", "debug-info,page",
                    "--scale", 0.002]).stdout
    assert_row(output, "compressed", *[NUMBER] * 3)
    assert_row(output, "256 threads", *[NUMBER] * 2)
