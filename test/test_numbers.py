"""Regions, worksharing and locks of real programs get the counts and times known in advance."""

import shutil

import pytest
from pytest import approx

import audit
from audit import SLACK, about
from harness import CLANG, MS, PROGRAMS, by_thread, check, details

REGIONS = "numbers/regions.c"
WORKSHARING = "numbers/worksharing.c"
LOCKS = "numbers/locks.c"
ROUNDS = "numbers/rounds.c"


def test_serial_time_after_a_region_is_not_barrier_wait(scenario):
    run = scenario(REGIONS, "serial_after")
    region, barrier = run.row("parallel", "brief"), run.row("implicit_barrier", "brief")
    assert (region["count"], barrier["count"]) == (2, 4)
    assert barrier["wait_ns"] <= region["time_ns"] <= 2 * run.took["region"] + MS
    main, worker = run.profile["thread_times"]
    assert (main["type"], worker["type"]) == ("initial", "worker")
    assert main["work_ns"] >= run.took["serial"] - MS
    assert worker["idle_ns"] >= run.took["serial"] - MS


def test_workers_that_a_smaller_team_leaves_out_are_idle(scenario):
    run = scenario(REGIONS, "shrinking")
    assert run.row("parallel", "wide")["time_ns"] <= 4 * run.took["wide"] + MS
    assert [run.row("parallel", tag)["team_size"] for tag in ("wide", "narrow")] == [4, 2]
    idle = sorted(thread["idle_ns"] for thread in run.profile["thread_times"])
    assert len(idle) == 4 and idle[2] >= 100 * MS


def test_time_before_the_first_openmp_call_counts_as_serial(scenario):
    run = scenario(REGIONS, "late_start")
    main, worker = run.profile["thread_times"]
    assert run.profile["wall_ns"] >= run.took["before"] + max(run.reported["inside"]) - MS
    assert main["work_ns"] >= run.took["before"] + min(run.reported["inside"]) - MS
    assert worker["idle_ns"] >= run.took["before"] - MS


def test_time_per_thread_and_efficiency_of_an_uneven_region(scenario):
    run = scenario(REGIONS, "uneven")
    region = run.row("parallel", "uneven")
    time, wait = by_thread(region), by_thread(region, "wait_ns")
    assert time[0] - wait[0] == about(run.took["quick"])
    assert time[1] - wait[1] == about(run.took["slow"])
    assert region["max_ns"] == about(run.took["region"])
    efficiency, wall = run.profile["efficiency"], run.profile["wall_ns"]
    assert efficiency["parallel"] == approx(run.total("work_ns") / (2 * wall))
    imbalance = 2 * wall * efficiency["serial"] * (1 - efficiency["load_balance"])
    assert imbalance == about(run.took["slow"] - run.took["quick"])


def test_minimum_mean_and_maximum(scenario):
    run = scenario(REGIONS, "growing")
    region, took = run.row("parallel", "growing"), run.reported["region"]
    assert region["min_ns"] == about(min(took))
    assert region["mean_ns"] == about(sum(took) / 3)
    assert region["max_ns"] == about(max(took))


def test_nested_regions(scenario):
    run = scenario(REGIONS, "nested")
    rows = [run.row("parallel", tag) for tag in ("outer", "inner", "inactive")]
    assert [(row["count"], row["team_size"]) for row in rows] == [(1, 2), (8, 3), (24, 1)]
    assert run.row("barrier", "inner_barrier")["count"] == 24
    assert run.profile["threads"] == 6
    assert run.took["inner"] - MS <= rows[1]["time_ns"] <= 3 * rows[0]["time_ns"]
    assert rows[1]["time_ns"] - rows[1]["wait_ns"] == approx(run.took["inner"], abs=2 * SLACK)


@pytest.mark.parametrize("name, teams", [("one_team", 1), ("three_teams", 3)])
def test_teams(scenario, name, teams):
    run = scenario(REGIONS, name, KMP_TEAMS_THREAD_LIMIT=6, OMP_TEAMS_THREAD_LIMIT=2)
    league, inside = run.row("teams", "league"), run.row("parallel", "in_league")
    assert (league["count"], league["team_size"]) == (2, teams)
    assert (inside["count"], inside["team_size"]) == (2 * teams, 2)
    assert len(run.results.rows("parallel")) == 2
    assert run.row("task", "league_task")["count"] == 4 * teams
    assert run.row("distribute", "distribute")["count"] == 2 * teams
    assert inside["time_ns"] - inside["wait_ns"] == about(run.took["member"])
    longest = run.profile["wall_ns"] - run.took["serial"] + MS
    assert max(by_thread(league).values()) <= longest
    assert max(by_thread(inside).values()) <= longest
    assert run.profile["threads"] == 2 * teams


def test_several_native_threads(scenario):
    run = scenario(REGIONS, "native_threads")
    region = run.row("parallel", "native")
    assert (region["count"], run.row("critical", "native_critical")["count"]) == (15, 30)
    assert region["time_ns"] - region["wait_ns"] == about(run.took["native"])
    types = sorted(thread["type"] for thread in run.profile["thread_times"])
    assert types == 3 * ["initial"] + 3 * ["worker"]
    assert run.profile["threads"] == run.profile["most_threads_at_once"] == 6


def test_hidden_helpers_are_not_the_programs_threads(scenario):
    run = scenario(REGIONS, "hidden_helpers", allowed_repairs=["missing_ends"])
    assert run.profile["threads"] == run.profile["most_threads_at_once"] == 2
    assert run.results.rows("parallel") == [run.row("parallel", "beside_helpers")]
    tasks = run.row("task", "target")
    assert tasks["count"] == 3 and tasks["time_ns"] >= 149 * MS
    assert {row["line"] for row in run.profile["constructs"]} == {
        tasks["line"], run.row("parallel", "beside_helpers")["line"],
        run.row("taskwait", "target_wait")["line"]}
    helpers = [thread for thread in run.profile["thread_times"] if thread["type"] == "helper"]
    assert sum(thread["work_ns"] for thread in helpers) == about(tasks["time_ns"])
    assert not any(thread["wait_ns"] for thread in helpers)
    if graph := run.profile["task_graph"]:
        assert graph["work_ns"] >= max(graph["span_ns"], tasks["time_ns"])


def test_counts_of_worksharing(scenario):
    run = scenario(WORKSHARING, "mixture")
    for tag, iterations in ("static", 30), ("dynamic", 40), ("guided", 50):
        loop = run.row("loop", tag)
        assert (loop["count"], loop["iterations"], loop["details"]) == (
            15, 5 * iterations, {tag: 15})
    assert run.row("loop", "dynamic")["chunks"] == 5 * 20
    for kind, count in {"ordered": 35, "sections": 15, "single": 15, "masked": 5, "task": 5,
                        "taskwait": 5, "critical": 15, "barrier": 15}.items():
        assert run.row(kind, kind)["count"] == count, kind
    assert run.row("single", "single")["details"] == {"executed": 5, "skipped": 10}
    assert sum(row["count"] for row in run.results.rows("implicit_barrier")) == 5 * 15 + 3


def test_the_others_wait_for_single_and_masked(scenario):
    run = scenario(WORKSHARING, "one_works")
    single, masked = run.row("single", "slow_single"), run.row("masked", "slow_masked")
    assert (single["time_ns"], single["wait_ns"]) == (about(run.took["single"]), 0)
    assert (masked["time_ns"], masked["wait_ns"]) == (about(run.took["masked"]), 0)
    assert run.row("implicit_barrier", "slow_single")["wait_ns"] == about(
        run.took["around_single"] - run.took["single"])
    assert run.row("barrier", "after_masked")["wait_ns"] == about(run.took["barrier"])


def test_doacross(scenario):
    loop = scenario(WORKSHARING, "doacross").row("loop", "doacross")
    assert loop["count"] == 2
    assert (details(loop)["doacross_sinks"], details(loop)["doacross_sources"]) == (20, 24)


def test_reductions_on_eight_threads(scenario):
    run = scenario(WORKSHARING, "reduce")
    assert run.reported["sum"] == [28, 28 + 3 * 3160]
    assert run.row("loop", "reducing_loop")["count"] == 24
    assert sum(row["count"] for row in run.results.rows("reduction")) == 7 + 21
    assert run.row("reduction", "reducing_loop")["count"] == 21
    longest = run.profile["wall_ns"] - run.took["serial"] + MS
    assert all(thread["wait_ns"] <= longest for thread in run.profile["thread_times"])


def test_a_cancelled_loop_ends_there(scenario):
    run = scenario(WORKSHARING, "cancel_loop", OMP_CANCELLATION="true",
                   allowed_repairs=["missing_ends"])
    loop = run.row("loop", "cancelled_loop")
    assert loop["count"] == run.row("loop", "next_loop")["count"] == 2
    assert loop["max_ns"] <= run.profile["wall_ns"] - min(run.reported["after"]) + MS
    assert run.row("cancel", "cancel_for")["details"] == {"loop": 1}


def test_a_cancelled_region_ends_there(scenario):
    run = scenario(WORKSHARING, "cancel_region", OMP_CANCELLATION="true")
    assert run.row("parallel", "cancelled_region")["time_ns"] <= 2 * run.took["region"] + MS
    assert run.row("cancel", "cancel_parallel")["details"] == {"parallel": 1}


def test_a_failed_try_is_not_waiting(scenario):
    run = scenario(LOCKS, "failed_tries")
    tries = run.row("lock", "try")
    assert (tries["count"], tries["details"], tries["wait_ns"]) == (1, {"failed_tries": 4}, 0)
    assert tries["time_ns"] < SLACK
    assert run.profile["thread_times"][1]["lock_wait_ns"] == 0


@pytest.mark.parametrize("source, name, kind, tag", [
    (LOCKS, "contended_lock", "lock", "contended_lock"),
    (LOCKS, "contended_critical", "critical", "contended_critical"),
    (WORKSHARING, "in_order", "ordered", "slow_ordered")])
def test_contention_is_waiting_but_not_imbalance(scenario, source, name, kind, tag):
    run = scenario(source, name)
    row = run.row(kind, tag)
    assert row["count"] == 2
    assert row["wait_ns"] == run.total("lock_wait_ns") == about(run.took["waited"])
    assert row["time_ns"] - row["wait_ns"] == about(run.took["held"])
    efficiency, wall = run.profile["efficiency"], run.profile["wall_ns"]
    imbalance = 2 * wall * efficiency["serial"] * (1 - efficiency["load_balance"])
    assert imbalance == about(max(run.reported["held"]) - min(run.reported["held"]))


def test_a_nest_lock_is_held_until_its_last_release(scenario):
    run = scenario(LOCKS, "nest_lock")
    first = run.row("lock", "first_level")
    assert first["wait_ns"] == about(run.took["waited"])
    assert first["time_ns"] - first["wait_ns"] == about(run.took["held"])
    for tag in "second_level", "third_level":
        again = run.row("lock", tag)
        assert (again["count"], again["wait_ns"], again["details"]) == (2, 0, {"already_held": 2})


def test_locks_released_out_of_order(scenario):
    run = scenario(LOCKS, "hand_over_hand")
    assert run.row("lock", "first_hand")["time_ns"] == about(run.took["first"])
    assert run.row("lock", "second_hand")["time_ns"] == about(run.took["second"])


def test_every_acquisition_is_counted_and_ordered(scenario, outputs):
    run = scenario(LOCKS, "busy_locks")
    for kind, tag in ("lock", "busy_lock"), ("critical", "inner_critical"), (
            "critical", "busy_critical"):
        assert run.row(kind, tag)["count"] == 2400
    if "otf2" in outputs:
        assert run.results.trace["lock_acquisitions"] == 3 * 2400
        assert run.results.trace["locks"] == 2 + 3


def test_constructs_keep_their_lines_beside_a_busy_critical_region(scenario):
    run = scenario(LOCKS, "beside_critical")
    assert run.row("task", "robbed_task")["count"] == 100000
    assert run.row("taskwait", "robbed_taskwait")["count"] == 100000


def check_rounds(results, rounds):
    run = audit.Scenario(ROUNDS, results)
    counts = {"parallel": 1, "loop": 100, "task": 100, "critical": 100, "barrier": 2}
    for kind, count in counts.items():
        assert run.row(kind, kind.replace("parallel", "region"))["count"] == count * rounds, kind
    assert run.row("parallel", "region")["time_ns"] <= 2 * run.took["rounds"] + MS
    assert results.profile["complete"] and results.profile["lost_events"] == 0
    audit.check_sums(results.profile)


def recording_bytes(results):
    return sum(path.stat().st_size for path in (results.folder / "recording").rglob("*")
               if path.is_file())


def test_counts_hold_across_many_drains(build, measure, outputs):
    results = measure(build(ROUNDS), 500, OMPSCOPE_OUTPUTS=outputs, OMP_WAIT_POLICY="passive")
    check_rounds(results, 500)
    audit.check_results(results, ["silent_suspensions"])


@pytest.mark.parametrize("megabytes", [1, 3])
def test_the_limit_cuts_the_timeline_but_not_the_profile(build, measure, megabytes):
    results = measure(build(ROUNDS), 1000, OMPSCOPE_RECORDING_LIMIT=f"{megabytes}M",
                      OMP_WAIT_POLICY="passive")
    check_rounds(results, 1000)
    assert not results.profile["timeline_complete"]
    assert 0 < results.trace["forks"] < 1000
    assert recording_bytes(results) <= megabytes << 20
    assert "OMPSCOPE_RECORDING_LIMIT" in results.process.stderr
    assert "fit together" not in results.process.stderr


def test_a_profile_alone_takes_no_more_disk_for_a_longer_run(build, measure):
    short, long = (measure(build(ROUNDS), rounds, OMPSCOPE_OUTPUTS="summary,profile",
                           OMP_WAIT_POLICY="passive") for rounds in (200, 2000))
    check_rounds(long, 2000)
    assert recording_bytes(long) <= recording_bytes(short) + 4096
    assert not (long.folder / "traces.otf2").exists()


@pytest.fixture(scope="module")
def built_by_gcc(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gcc")
    check([shutil.which("gcc"), "-fopenmp", "-O2", "-g", "-c", PROGRAMS / WORKSHARING,
           "-o", folder / "worksharing.o"])
    check([CLANG, "-fopenmp", folder / "worksharing.o", "-o", folder / "worksharing"])
    return folder / "worksharing"


def test_counts_of_gccs_objects_on_libomp(built_by_gcc, measure, outputs):
    run = audit.run_scenario(built_by_gcc, WORKSHARING, "mixture", measure, outputs,
                             allowed_repairs=["missing_ends"])
    counts = {"parallel": 1, "ordered": 35, "single": 15, "task": 5, "taskwait": 5, "critical": 15}
    for kind, count in counts.items():
        assert sum(row["count"] for row in run.results.rows(kind)) == count, kind
    barriers = run.results.rows("barrier") + run.results.rows("implicit_barrier")
    assert sum(row["count"] for row in barriers) == 6 * 15 + 3


def test_gccs_single_ends_at_its_barrier(built_by_gcc, measure, outputs):
    run = audit.run_scenario(built_by_gcc, WORKSHARING, "one_works", measure, outputs,
                             allowed_repairs=["missing_ends"])
    assert run.results.row("single")["time_ns"] == about(run.took["single"])


def test_events_at_known_sites_write_nothing_that_threads_share(build, measure, outputs):
    source = "numbers/unshared.c"
    run = audit.Scenario(source, measure(build(source, "-D_GNU_SOURCE"), OMPSCOPE_OUTPUTS=outputs,
                                         OMP_WAIT_POLICY="passive"))
    assert run.took["written_at_first"] == 1
    # A stalled run can meet the call for a drain, which comes every two seconds.
    assert 0 in run.reported["written"]
    assert run.results.row("parallel")["count"] == 120
