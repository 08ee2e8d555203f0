"""omp_control_tool, and the user regions of ompscope.h and ompscope.f90."""

import csv
import json
import re
import shutil
import signal
from pathlib import Path

import pytest

import audit
import harness
from audit import about
from harness import MS, line_of

INCLUDE = harness.ROOT / "include"
PAUSES, REGIONS = "control/pauses.c", "control/regions.c"
LEFT_OPEN = "control/left_open.c"
FLAGS = (f"-I{INCLUDE}", "-fno-optimize-sibling-calls")
PAUSED = 600 * MS
UNTIED = ["silent_suspensions"]


@pytest.fixture
def play(build, measure, outputs):
    def run(name, **variables):
        return audit.run_scenario(build(PAUSES, *FLAGS), PAUSES, name, measure, outputs,
                                  UNTIED, **variables)
    return run


@pytest.fixture
def play_unaudited(build, measure, outputs):
    """The audit takes each task that runs to have been created, which a pause may have hidden."""
    def run(name, *flags, **variables):
        results = measure("timeout", 30, build(PAUSES, *FLAGS, *flags), name,
                          OMPSCOPE_OUTPUTS=outputs, OMP_WAIT_POLICY="passive", **variables)
        audit.check_sums(results.profile)
        assert results.profile["complete"]
        assert not [note for note in results.profile["notes"]
                    if not re.search("needs a timeline|were not recorded|created in a pause", note)]
        assert set(harness.repairs(results)) <= set(UNTIED)
        return audit.Scenario(PAUSES, results)
    return run


def test_what_lies_in_a_pause_is_in_no_figure_and_takes_no_room(play):
    run = play("between")
    assert {name: run.took[name] for name in run.took if name != "pause"} == {
        "paused": 0, "paused_again": 1, "started": 0, "started_again": 1, "unknown": 1}
    assert run.row("parallel", "mixed")["count"] == 7
    assert run.row("loop", "mixed_loop")["count"] == 14
    assert run.row("critical", "mixed_critical")["count"] == 28
    assert run.row("task", "tied")["count"] == 21
    assert run.profile["events"] < 2000
    assert run.profile["wall_ns"] < PAUSED <= run.took["pause"] <= run.profile["paused_ns"]
    assert "paused" in run.results.process.stderr


def test_a_pause_inside_a_region(play):
    run = play("inside")
    work = run.took["work"]
    region = run.row("parallel", "inside")
    assert (region["count"], region["time_ns"], region["wait_ns"]) == (
        1, pytest.approx(2 * work, abs=2 * audit.SLACK), about(work))
    assert run.row("masked", "uneven")["time_ns"] == about(work)
    assert run.total("imbalance_ns") == about(work)
    assert not run.results.rows("loop") and not run.results.rows("task")
    assert run.profile["events"] < 200


def test_starting_late_inside_a_task_of_a_nested_region(play_unaudited):
    run = play_unaudited("late", OMPSCOPE_START_PAUSED="on")
    assert not run.results.rows("parallel", line_of(PAUSES, "mixed"))
    assert run.row("parallel", "outer")["details"]["implicit_tasks"] == 2
    assert run.row("parallel", "nested")["details"]["implicit_tasks"] == 4
    task = run.row("task", "early_task")
    assert (task["count"], task["time_ns"]) == (0, about(run.took["work"]))
    assert run.profile["wall_ns"] < max(run.reported["work"]) + PAUSED / 2
    assert run.profile["paused_ns"] > 2 * PAUSED


def test_tasks_from_a_pause_are_on_the_critical_path(build, measure):
    run = audit.Scenario(PAUSES, measure("timeout", 30, build(PAUSES, *FLAGS), "backlog"))
    path = {line["line"]: line["time_ns"] for line in run.profile["task_graph"]["critical_path"]}
    longest = max((run.row("task", tag) for tag in ("backlog_tied", "backlog_untied")),
                  key=lambda row: row["time_ns"])
    assert max(path.values()) == about(longest["time_ns"])
    assert any("created in a pause" in note for note in run.profile["notes"])


def test_a_run_that_is_never_started_says_so(build, measure, outputs):
    results = measure(build(REGIONS, f"-I{INCLUDE}"), OMPSCOPE_START_PAUSED="yes",
                      OMPSCOPE_OUTPUTS=outputs)
    assert not results.profile["constructs"] and results.profile["wall_ns"] < MS
    assert "never started" in results.process.stderr


def test_the_end_is_for_good(play):
    run = play("ended")
    assert run.took == {"ended": 0, "started": 1}
    assert run.row("parallel", "mixed")["count"] == 3
    assert run.row("parallel", "ending")["details"]["implicit_tasks"] == 2
    assert run.profile["wall_ns"] < PAUSED


@pytest.mark.parametrize("seed, events", [(1, "standard"), (2, "all"), (3, "mandatory")])
def test_commands_at_random_moments_leave_consistent_results(play_unaudited, seed, events):
    run = play_unaudited("chaos", *harness.LINGERING, SEED=seed, OMPSCOPE_EVENTS=events,
                         OMPSCOPE_START_PAUSED=seed % 2)
    assert run.profile["paused_ns"] > 0 and run.row("parallel", "mixed")["count"] > 0


def test_a_flush_needs_no_shared_memory_afterwards(build, measure, outputs):
    folder = measure(build(PAUSES, *FLAGS), "flushed", status=-signal.SIGKILL,
                     OMPSCOPE_OUTPUTS=outputs, OMP_WAIT_POLICY="passive").folder
    token = (folder / "recording" / "process-0" / "process").read_bytes()[40:48]
    shutil.rmtree(Path("/dev/shm") / f"ompscope-{int.from_bytes(token, 'little'):016x}")
    harness.check([harness.COMMAND, "report", folder])
    assert harness.Results(folder).row("loop")["count"] == 6


def test_a_kill_in_a_pause(build, measure, outputs):
    results = measure(harness.COMMAND, "run", build(PAUSES, *FLAGS), "killed",
                      status=-signal.SIGKILL, OMPSCOPE_OUTPUTS=outputs, OMP_WAIT_POLICY="passive")
    assert results.row("parallel")["count"] == 7
    assert results.profile["wall_ns"] < PAUSED and results.profile["paused_ns"] > 2 * PAUSED


def user_rows(results):
    return {row["name"]: (row["line"], row["count"]) for row in results.rows("user")}


STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror"]


@pytest.mark.parametrize("compiler", [
    [harness.CLANG, "-std=gnu99"], [harness.CLANG, "--driver-mode=g++", "-xc++", "-O0"],
    ["gcc", "-no-pie", "-fno-pie"], ["g++", "-xc++"]], ids=["clang", "clang++", "gcc", "g++"])
def test_user_regions(measure, outputs, tmp_path, compiler):
    program = tmp_path / "regions"
    harness.check([compiler[0], "-O2", "-g", "-fopenmp", *compiler[1:], *STRICT, f"-I{INCLUDE}",
                   harness.PROGRAMS / REGIONS, "-o", program])
    alone = harness.check([program], env=harness.environment(OMP_TOOL_LIBRARIES=None))
    assert (alone.stdout, alone.stderr) == ("1\n", "")
    results = measure(harness.COMMAND, "run", program, OMPSCOPE_OUTPUTS=outputs)
    assert user_rows(results) == {
        name: (line_of(REGIONS, name.split()[0]), count) for name, count in
        {"outer": 1, "step 0": 3, "step 1": 3, "inner": 2, "scope": 3}.items()}
    times = {row["name"]: row["time_ns"] for row in results.rows("user")}
    assert times["outer"] >= 100 * MS and times["inner"] >= times["scope"] >= 100 * MS
    assert not harness.repairs(results)


@pytest.mark.parametrize("name", ["returns", "exits", "plain_thread"])
def test_a_region_that_is_left_open_ends_with_its_thread(build, measure, outputs, name):
    results = measure(build(LEFT_OPEN, *FLAGS), name, OMPSCOPE_OUTPUTS=outputs)
    run = audit.Scenario(LEFT_OPEN, results)
    assert run.took["open"] - MS <= run.row("user", "open")["time_ns"] <= run.profile["wall_ns"]


def test_a_region_does_not_make_its_thread_an_openmp_thread(build, measure, outputs):
    profile = measure(build(LEFT_OPEN, *FLAGS), "plain_thread", OMPSCOPE_OUTPUTS=outputs).profile
    assert (profile["threads"], len(profile["thread_times"])) == (2, 3)


def test_a_region_shows_in_every_output_and_its_name_stays_text(build, measure):
    name = '=<b>"x";\x1b[31m'
    results = measure(build(REGIONS, f"-I{INCLUDE}"), name,
                      OMPSCOPE_OUTPUTS="summary,profile,otf2,html,chrome,csv,folded")

    def read(file):
        return (results.folder / file).read_text()

    assert name in user_rows(results)
    assert results.trace["regions"]["outer"]["visits"] == 1
    assert "outer" in read("summary.txt") and "\x1b" not in read("summary.txt")
    assert "user outer" in read("report.html") and '<b>"x"' not in read("report.html")
    assert name in {event.get("name") for event in json.loads(read("trace.json"))["traceEvents"]}
    names = {row["name"] for row in csv.DictReader(read("constructs.csv").splitlines())}
    assert "outer" in names and not any(cell.startswith("=") for cell in names)
    stacks = [line.rpartition(" ")[0].split(";") for line in read("stacks.folded").splitlines()]
    [deepest] = [stack for stack in stacks if len(stack) > 5 and stack[-1] == "scope"]
    assert deepest[:4] == ["regions", "main", "outer",
                           f"!$omp parallel @regions.c:{line_of(REGIONS, 'parallel')}"]
    assert len(deepest) == 8 and deepest[6] == "leave_early"


def test_regions_can_be_compiled_away_and_need_no_openmp(build, measure):
    assert not measure(build(REGIONS, f"-I{INCLUDE}", "-DOMPSCOPE_DISABLE")).rows("user")
    serial = build(REGIONS, f"-I{INCLUDE}", "-fno-openmp")
    assert harness.check([serial], env=harness.environment()).stdout == "1\n"


@pytest.mark.parametrize("standard", ["f2008", "f2018"])
def test_user_regions_in_fortran(measure, tmp_path, standard):
    source = "control/regions.f90"
    harness.check(["gfortran", "-O2", "-g", "-fopenmp", f"-std={standard}", "-Wall", "-Werror",
                   INCLUDE / "ompscope.f90", harness.PROGRAMS / source, "-o", "regions"],
                  cwd=tmp_path)
    program = tmp_path / "regions"
    assert harness.check([program], env=harness.environment(OMP_TOOL_LIBRARIES=None)).stdout == (
        "done\n")
    assert user_rows(measure(harness.COMMAND, "run", program)) == {
        "outer": (line_of(source, "outer"), 3), "padded": (line_of(source, "inner"), 6)}
