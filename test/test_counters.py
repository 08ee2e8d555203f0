"""Counters through real PAPI with the kernel's software events, and with hardware events where the
machine has them. A mock stands in for what needs a particular processor."""

import os
import re
import resource
import shutil
import signal
import tempfile
from pathlib import Path

import pytest
from pytest import approx

import audit
import harness
from bench.counting_papi import papi_folder
from harness import MS

PAGES = "counters/pages.c"
FLAGS = (f"-I{harness.ROOT / 'include'}", "-fno-optimize-sibling-calls")
FAULTS, CLOCK = "perf::PAGE-FAULTS", "perf::TASK-CLOCK"
HAS_PMU = any(Path("/sys/bus/event_source/devices").glob("cpu*")) or any(
    Path("/sys/bus/event_source/devices").glob("arm*"))


@pytest.fixture(scope="session")
def papi():
    return papi_folder(harness.BUILD)


@pytest.fixture(scope="session")
def mock(build):
    return build("counters/mock_papi.c", "-fno-openmp", "-shared", "-fPIC",
                 name="libpapi.so.8.4").parent


@pytest.fixture
def count(build, measure, papi):
    def run(name, counters=FAULTS, library=papi, flags=(), prefix=(), **variables):
        variables.setdefault("OMP_WAIT_POLICY", "passive")
        results = measure("timeout", 30, *prefix, build(PAGES, *FLAGS, *flags), name,
                          OMPSCOPE_COUNTERS=counters, LD_LIBRARY_PATH=library, **variables)
        audit.check_sums(results.profile)
        return audit.Scenario(PAGES, results)
    return run


def faults(row):
    return row["counters"][FAULTS]


def pages(number):
    """Code and stacks are touched for the first time too."""
    return approx(number + 30, abs=30)


def test_each_construct_and_thread_has_its_pages(count, outputs):
    run = count("constructs", OMPSCOPE_OUTPUTS=outputs)
    audit.check_results(run.results)
    assert faults(run.row("loop", "loop")) == pages(3000)
    assert faults(run.row("critical", "critical")) == pages(1000)
    assert faults(run.row("user", "user")) == pages(600)
    assert faults(run.row("parallel", "region")) == pages(4600)
    main, worker = run.profile["thread_times"]
    assert (faults(main), faults(worker)) == (approx(8900, abs=100), pages(2800))
    assert faults(run.profile) == faults(main) + faults(worker)
    assert re.search(r"PAGE-FAULTS\n  whole run +11,\d\d\d\n", run.results.process.stderr)


def test_a_team_of_one_has_what_follows_its_barrier(count, outputs):
    run = count("team_of_one", OMPSCOPE_OUTPUTS=outputs)
    assert faults(run.row("parallel", "small_team")) == pages(1000)


def test_counts_follow_tasks_across_switches(count, outputs):
    run = count("tasks", OMPSCOPE_OUTPUTS=outputs)
    assert [faults(run.row("task", tag)) for tag in ("parent", "undeferred", "child")] == [
        pages(1500), pages(2000), pages(6000)]
    assert faults(run.row("parallel", "task_region")) == pages(9500)


def test_spinning_is_kept_apart_from_work(count, outputs):
    run = count("spinning", CLOCK, OMPSCOPE_OUTPUTS=outputs, OMP_WAIT_POLICY="active")
    barrier, region = run.row("barrier", "spin_barrier"), run.row("parallel", "spin_region")
    assert barrier["counters"][CLOCK] == barrier["wait_counters"][CLOCK] > 90 * MS
    assert region["counters"][CLOCK] - region["wait_counters"][CLOCK] < 30 * MS


def test_drains_are_not_counted(count, outputs):
    assert faults(count("many", OMPSCOPE_OUTPUTS=outputs).row("loop", "many")) == pages(2000)


def test_pauses_are_not_counted(count, outputs):
    run = count("paused", OMPSCOPE_OUTPUTS=outputs)
    assert faults(run.row("user", "around")) == pages(3000)
    assert faults(run.profile) < 3200


@pytest.mark.parametrize("name, status", [("crashes", -signal.SIGABRT), ("exits", 0)])
def test_counts_reach_to_an_end_inside_a_region(count, outputs, name, status):
    run = count(name, status=status, OMPSCOPE_OUTPUTS=outputs)
    assert faults(run.row("parallel", "unfinished")) == approx(6100, abs=100)
    assert faults(run.row("parallel", "finished")) == pages(300)


def test_an_idle_worker_adds_nothing_to_its_last_region_at_a_crash(count, mock, outputs):
    """The mock's clock counts reads, and the primary has one more for its last barrier."""
    run = count("crashes", CLOCK, mock, status=-signal.SIGABRT, OMPSCOPE_OUTPUTS=outputs)
    assert run.row("parallel", "finished")["counters"][CLOCK] == 3 + 1


def test_the_trace_has_running_totals_before_enter_and_leave(count):
    run = count("constructs", f"{FAULTS},{CLOCK}")
    lines = harness.check(["otf2-print", "-L", 1, run.results.folder / "traces.otf2"]).stdout
    totals, time, at = [], None, {}
    for kind, stamp, rest in re.findall(r"^(METRIC|ENTER|LEAVE) +1 +(\d+) +(.*)", lines, re.M):
        if kind == "METRIC":
            totals.append(int(re.search(rf'"{FAULTS}" <\d+>; UINT64; (\d+)', rest)[1]))
            time = stamp
        elif stamp == time:
            at[kind, rest.split('"')[1].partition(" @")[0]] = totals[-1]
    assert totals == sorted(totals)
    assert at["LEAVE", "!$omp for"] - at["ENTER", "!$omp for"] == pages(2000)
    assert at["LEAVE", "!$omp critical"] - at["ENTER", "!$omp critical"] == pages(500)


def test_names_as_people_type_them(count):
    run = count("constructs", ' "Perf::page-faults" ;; OS,\r')
    assert FAULTS in run.profile["counters"] and CLOCK in run.profile["counters"]
    assert not [name for name in run.profile["counters"] if not re.match("perf::[A-Z-]+$", name)]


@pytest.mark.parametrize("wrong, nearest", [
    ("perf::PAGE-FALTS", FAULTS), ("PAPI_TOT_INZ", "PAPI_TOT_INS"), ("tot_cyc", "PAPI_TOT_CYC"),
    ("cahce", "cache")])
def test_an_unknown_name_gets_the_nearest_and_the_rest_goes_on(count, wrong, nearest):
    run = count("constructs", f"{wrong},{FAULTS}")
    assert run.profile["notes"] == [
        f"There is no counter '{wrong}'. The nearest name is {nearest}."]
    assert faults(run.row("loop", "loop")) == pages(3000)


def test_hardware_events_count_or_the_pmu_is_missing(count):
    run = count("constructs", f"ipc,{FAULTS}")
    assert faults(run.row("loop", "loop")) == pages(3000)
    if HAS_PMU:
        assert 0.01 < run.row("loop", "loop")["derived"]["ipc"] < 10
    else:
        assert ["has no PMU" in note for note in run.profile["notes"]] == [True]


def test_a_strict_kernel_is_named(build, papi):
    """Context switches need perf_event_paranoid below 2, unless one is privileged."""
    level = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        for file in [harness.LIBRARY, harness.COMMAND, build(PAGES, *FLAGS), *papi.glob("*.so.?*")]:
            shutil.copy(file, folder)
        harness.check([folder / "pages", "constructs"], cwd=folder,
                      user=65534 if os.geteuid() == 0 else None,
                      env=harness.environment(OMP_TOOL_LIBRARIES=folder / "libtool.so",
                                              OMPSCOPE_DIR="results", LD_LIBRARY_PATH=folder,
                                              OMPSCOPE_COUNTERS="perf::CONTEXT-SWITCHES"))
        assert harness.Results(folder / "results").profile["notes"] == (level > 1) * [
            f"perf::CONTEXT-SWITCHES is not counted: kernel.perf_event_paranoid is {level}, and "
            "must be at most 1."]


def test_a_papi_that_is_too_old_is_named(count, mock):
    run = count("constructs", library=mock, MOCK_KNOWS_NOTHING=1)
    [note] = run.profile["notes"]
    assert "PAPI 8.4 is too old for this processor" in note and "counters" not in run.profile


def test_what_does_not_fit_is_named_and_the_rest_gives_its_figures(count, mock):
    run = count("constructs", "ipc,branch,cache", mock)
    assert ["does not fit" in note for note in run.profile["notes"]] == [True, True]
    assert run.row("loop", "loop")["derived"] == {"ipc": 1.5, "branch_miss_rate": 0.05}
    assert re.search(r"IPC +Branch misses.*\n  whole run +1.50 +5.0 %", run.results.process.stderr)


def test_one_read_for_each_boundary_and_rates(count, mock):
    run = count("constructs", f"cache,flops,{CLOCK}", mock)
    loop = run.row("loop", "loop")
    assert loop["counters"][CLOCK] == loop["count"] == 2  # the mock's clock counts reads
    assert run.row("critical", "critical")["counters"][CLOCK] == 4
    assert loop["derived"] == {"cache_miss_rate": 0.25, "flops_per_second": approx(
        1000 / max(loop["per_thread"]["time_ns"]) * 1e9)}
    # The worker: its begin and end, loop 2, barrier 2, critical 3, user 2, the last barrier 1.
    assert run.profile["thread_times"][1]["counters"][CLOCK] <= 13


def test_a_program_with_its_own_papi(count, papi):
    found = harness.check(["sh", "-c", f"ls {papi}; /sbin/ldconfig -p"]).stdout
    major, minor = re.search(r"libpapi\.so\.(\d)\.(\d)", found).groups()
    run = count("own_papi", flags=(f"-DOWN_PAPI={major}{minor}", f"-L{papi}", "-lpapi"))
    assert run.took["faults"] == pages(4000)
    assert faults(run.row("loop", "loop")) == pages(6000)
    assert faults(run.row("parallel", "later")) == pages(3000)


def test_parent_and_child_of_a_fork_both_count(count):
    run = count("forks")
    assert faults(run.row("loop", "loop")) == pages(6000)
    [child] = run.results.folder.glob("child-*")
    assert faults(harness.Results(child).row("loop")) == pages(3000)


def test_the_program_keeps_descriptors(count):
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    run = count("descriptors", f"{FAULTS},{CLOCK}", prefix=["prlimit", f"--nofile=64:{hard}"])
    assert run.took["opened"] == 1
    assert sum("counters" in thread for thread in run.profile["thread_times"]) == 16
    assert any("ulimit -n" in note for note in run.profile["notes"])


def test_a_build_without_papi_or_libunwind_says_so(build, measure, tmp_path):
    folder = harness.BUILD / "without"
    if not (folder / "build.ninja").exists():
        harness.check(["meson", "setup", "--buildtype=plain", "-Dpapi=disabled",
                       "-Dlibunwind=disabled", folder, harness.ROOT])
    harness.check(["ninja", "-C", folder, "libtool.so"], timeout=600)
    shutil.copy(folder / "libtool.so", tmp_path)
    (tmp_path / "ompscope").symlink_to(harness.COMMAND)
    results = measure(build(PAGES, *FLAGS), "constructs", OMPSCOPE_COUNTERS="os",
                      OMPSCOPE_CALL_PATHS="on", OMP_TOOL_LIBRARIES=tmp_path / "libtool.so")
    assert [note.rpartition(" ")[2] for note in results.profile["notes"]] == ["PAPI.", "libunwind."]
    assert results.row("loop")["count"] == 2
