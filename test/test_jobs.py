"""How processes find their job, and what the merge makes of them. No MPI library is involved."""

import json
import os
import random
import shutil
import subprocess

import otf2
import pytest

import harm
import harness
import offloading
from bench import generated_ranks
from bench.counting_papi import papi_folder
from harm import in_both_modes
from outputs import ompscope

RUN = [harness.COMMAND, "run", "--"]
TIMES = ["work_ns", "imbalance_ns", "lock_wait_ns", "runtime_ns", "idle_ns", "tool_ns"]
SLURM = {"SLURM_JOB_ID": 77, "SLURM_STEP_ID": 3, "SLURM_STEP_NUM_TASKS": 2, "SLURM_NTASKS": 9}


@pytest.fixture
def rounds(build):
    return build("numbers/rounds.c")


def together(tmp_path, commands, variables, **shared):
    """Starts the commands at once, as ranks that `variables` describes. Returns their stderr."""
    ranks = [subprocess.Popen([str(word) for word in command], cwd=tmp_path, text=True,
                              env=harm.environment(tmp_path / "results",
                                                   **{**shared, **variables(rank)}),
                              stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
             for rank, command in enumerate(commands)]
    return "".join(rank.communicate(timeout=60)[1] for rank in ranks)


def pmi(size):
    return lambda rank: {"PMI_RANK": rank, "PMI_SIZE": size}


def members(results):
    return [harness.Results(results.folder / member["folder"])
            for member in results.profile["process_list"]]


def assert_sum_of_its_processes(results):
    job, parts = results.profile, members(results)
    for key in "events", "threads", "processes":
        assert job[key] == sum(part.profile[key] for part in parts)
    for row in job["constructs"]:
        own = [other for part in parts for other in part.rows(row["kind"], row["line"])
               if other["file"] == row["file"]]
        for key in "count", "time_ns", "wait_ns":
            assert row[key] == sum(other[key] for other in own)
        assert row["per_process"]["time_ns"] == [other["time_ns"] for other in own]
        assert row["per_process"]["longest_ns"] == [
            max(other["per_thread"]["time_ns"], default=other["time_ns"]) for other in own]
        assert sum(row["per_thread"]["time_ns"]) == sum(sum(other["per_thread"]["time_ns"])
                                                        for other in own)
        assert row["per_thread"]["thread"] == sorted(set(row["per_thread"]["thread"]))
        if row["max_ns"] is not None:
            assert row["max_ns"] == max(other["max_ns"] for other in own)
            assert row["min_ns"] == min(other["min_ns"] for other in own)
    assert sum(row["count"] for row in job["constructs"]) == sum(
        row["count"] for part in parts for row in part.profile["constructs"])
    assert all(sum(thread[key] for key in TIMES) == job["wall_ns"]
               for thread in job["thread_times"])
    available = sum(part.profile["wall_ns"] * part.profile["most_threads_at_once"]
                    for part in parts)
    assert job["efficiency"]["parallel"] == pytest.approx(
        sum(thread["work_ns"] for thread in job["thread_times"]) / available)
    if hasattr(results, "trace"):
        for key in "events", "locations", "forks", "tasks_created", "lock_acquisitions":
            assert results.trace[key] == sum(part.trace[key] for part in parts)
        for name, region in results.trace["regions"].items():
            own = [part.trace["regions"].get(name, {}) for part in parts]
            for key in "visits", "time_ns":
                assert region[key] == sum(other.get(key, 0) for other in own)


@in_both_modes
def test_a_scripts_programs_and_their_children_join(build, hosts, rounds, tmp_path, mode):
    script = '"$0" forks abort; exec >/dev/null; cd /; "$1" 3 & OMP_NUM_THREADS=3 "$2"; wait'
    process = harm.run_unharmed(tmp_path, ["sh", "-c", script, hosts, rounds,
                                           harm.program(build, "tour")], mode, launcher=RUN,
                                OMPSCOPE_DIR="results")
    assert process.stderr.count("Results in") == 1 and "on 4 processes" in process.stderr
    assert "was ended by SIGABRT" in process.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["results"]
    results = harness.Results(tmp_path / "results")
    assert not results.profile["complete"] and results.profile["ranks"] == 0
    assert_sum_of_its_processes(results)


def test_a_script_can_still_choose_folders(rounds, tmp_path):
    script = 'for n in 1 2; do OMPSCOPE_DIR=own$n "$0" $n; done >/dev/null'
    process = harm.run_unharmed(tmp_path, ["sh", "-c", script, rounds], launcher=RUN)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["own1", "own2"]
    assert harness.Results(tmp_path / "own2").row("parallel")["count"] == 2
    assert "nothing was measured" not in process.stderr


def test_a_process_that_outlives_the_launcher_completes_the_results(hosts, tmp_path):
    script = 'exec 3<&0; "$0" waits_for_input <&3 >out & until grep -q waiting out; do :; done'
    folder = tmp_path / "results"
    with harm.started([*RUN, "sh", "-c", script, hosts], harm.environment(folder),
                      cwd=tmp_path) as launcher:
        assert launcher.wait(60) == 0
        assert not harness.Results(folder).profile["complete"]
        assert launcher.communicate("A", timeout=60)[1].count("Results in") == 2
    assert harness.Results(folder).profile["complete"]


@pytest.mark.parametrize("variables, name", [
    (lambda rank: {**SLURM, "SLURM_PROCID": rank}, "ompscope-rounds-77.3"),
    (lambda rank: {**SLURM, "SLURM_PROCID": rank, "PMIX_RANK": rank}, "ompscope-rounds-77.3"),
    (lambda rank: {**SLURM, "SLURM_PROCID": 0, "OMPI_COMM_WORLD_RANK": rank,
                   "OMPI_COMM_WORLD_SIZE": 2}, "ompscope-rounds-job-*"),
    (lambda rank: {"PMIX_RANK": rank, "PMIX_NAMESPACE": "a/b@1"}, "ompscope-rounds-job-*"),
    (pmi(2), "ompscope-rounds-job"),
], ids=["srun", "srun_pmix", "mpirun_in_slurm", "pmix", "pmi"])
def test_rank_and_job_come_from_the_environment(rounds, tmp_path, variables, name):
    together(tmp_path, [[rounds, 1], [rounds, 2]], variables, OMPSCOPE_DIR=None)
    [folder] = tmp_path.iterdir()
    assert folder.match(name)
    results = harness.Results(folder)
    assert [part.row("parallel")["count"] for part in members(results)] == [1, 2]
    assert results.profile["ranks"] == 2


@pytest.mark.parametrize("variables", [
    {"SLURM_JOB_ID": 77, "SLURM_PROCID": 0, "SLURM_NTASKS": 4},
    {**SLURM, "SLURM_PROCID": 0, "SLURM_STEP_ID": 4294967290},
    {**SLURM, "SLURM_PROCID": 0, "SLURM_PTY_PORT": 1},
    {"PMI_RANK": 0, "PMI_SIZE": 1},
    {"PMI_RANK": "../x", "PMI_SIZE": 2},
], ids=["batch_script", "salloc", "srun_pty", "job_of_one", "nonsense"])
def test_what_is_no_rank(rounds, measure, variables):
    assert "process_list" not in measure(rounds, **variables).profile


def test_without_a_job_id_a_taken_place_means_another_run(rounds, tmp_path):
    for count in 1, 2:
        together(tmp_path, [[rounds, count]] * 2, pmi(2))
    assert harness.Results(tmp_path / "results").row("parallel")["count"] == 2
    assert harness.Results(tmp_path / "results-2").row("parallel")["count"] == 4


def test_a_job_leaves_the_results_of_a_single_run_alone(rounds, measure, tmp_path):
    before = measure(rounds, OMPSCOPE_DIR=tmp_path / "results").profile
    together(tmp_path, [[*RUN, rounds, 1]] * 2, pmi(2))
    assert harness.Results(tmp_path / "results").profile == before
    assert harness.Results(tmp_path / "results-2").profile["processes"] == 2


def test_a_late_rank_is_merged_in(rounds, tmp_path):
    for rank in 1, 0:
        said = together(tmp_path, [[rounds, 1]], lambda _: pmi(2)(rank))
        assert ("1 of 2 ranks" in said) == (rank == 1)
    assert harness.Results(tmp_path / "results").trace["forks"] == 2


def test_many_ranks_that_start_and_end_at_random(rounds, tmp_path):
    chance = random.Random(7)
    commands = [[*RUN, "sh", "-c", f'sleep {chance.random() / 4}; "$0" {rank % 3 + 1}', rounds]
                for rank in range(24)]
    together(tmp_path, commands, lambda rank: {**pmi(24)(rank), "OMP_NUM_THREADS": rank % 4 + 1})
    assert [path.name for path in tmp_path.iterdir()] == ["results"]
    results = harness.Results(tmp_path / "results")
    assert results.row("parallel")["count"] == 48
    assert_sum_of_its_processes(results)


def test_hosts_are_aligned_by_their_wall_clocks(rounds, tmp_path, build):
    host = build("mpi/other_host.c", "-D_GNU_SOURCE", "-shared", "-fPIC", "-fno-openmp")
    together(tmp_path, [[rounds, 1], ["env", f"LD_PRELOAD={host}", rounds, 1]], pmi(2))
    results = harness.Results(tmp_path / "results")
    here, there = results.profile["process_list"]
    assert there["host"] == "other-host"
    assert 3570e9 < there["start_ns"] - here["start_ns"] < 3630e9
    with otf2.reader.open(str(results.folder / "traces.otf2")) as archive:
        forks = {location.group.system_tree_parent.name: event.time
                 for location, event in archive.events if isinstance(event, otf2.events.ThreadFork)}
    assert 3570e9 < forks["other-host"] - forks[here["host"]] < 3630e9


def test_gains_add_up_over_a_sequence(build, tmp_path):
    harm.run_unharmed(tmp_path, ["sh", "-c", '"$0" 400; sleep 0.1; "$0" 800',
                                 build("mpi/uneven.c")], launcher=RUN)
    results = harness.Results(tmp_path / "results")
    [job, *own] = [finding for one in [results, *members(results)]
                   for finding in one.profile["findings"] if finding["kind"] == "load_imbalance"]
    assert results.profile["most_threads_at_once"] == 2
    assert job["gain_ns"] == pytest.approx(sum(finding["gain_ns"] for finding in own), abs=1)
    assert job["worst_process"] == results.profile["process_list"][1]["name"]


def test_a_copied_job_is_rebuilt_and_exported(rounds, tmp_path):
    together(tmp_path, [[rounds, 1], [rounds, 2], [rounds, 4]], pmi(3))
    copy = shutil.copytree(tmp_path / "results", tmp_path / "a copy")
    shutil.rmtree(tmp_path / "results")
    (copy / "processes/rank-0/profile.json").write_text("{")
    (copy / "processes/rank-1/traces.otf2").unlink()
    harness.check([harness.COMMAND, "report", copy])
    assert harness.Results(copy).trace["forks"] == 7
    harness.check([harness.COMMAND, "export", copy, "html", "csv", "chrome"])
    events = json.loads((copy / "trace.json").read_text())["traceEvents"]
    assert len({event["pid"] for event in events}) == 3

    (copy / "processes/rank-2" / harm.PROCESS / "process").write_text("damaged")
    for folder in copy, copy / "processes/rank-2":
        (folder / "profile.json").unlink()
    assert "rank-2 has no readable" in harness.check([harness.COMMAND, "report", copy]).stdout
    results = harness.Results(copy)
    assert results.trace["forks"] == 3 and not results.profile["complete"]


@pytest.fixture
def job(hosts, tmp_path):
    together(tmp_path, [[hosts, "plain"]] * 3, pmi(3), OMPSCOPE_CALL_PATHS="on",
             OMPSCOPE_OUTPUTS="summary,profile,otf2,html,chrome,csv,folded")
    return tmp_path / "results"


def outputs_of(job):
    return {path: path.read_bytes() for path in [*job.glob("*.*"), *job.glob("traces/*")]}


def remove(folder, *patterns):
    for path in [path for pattern in patterns for path in folder.glob(pattern)]:
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def truncate_events(rank):
    path = rank / harm.PROCESS / "thread-1.events"
    os.truncate(path, path.stat().st_size // 2)


@pytest.mark.parametrize("removed, named", [
    ("rank-1", "processes/rank-1"), ("rank-1/*", "processes/rank-1"),
    ("rank-1/profile.json", "of its events")])
def test_a_job_that_has_shrunk_keeps_its_results(job, removed, named):
    truncate_events(job / "processes/rank-1")
    remove(job / "processes", removed)
    before = outputs_of(job)
    for command in ["report", job], ["export", job, "csv"], ["export", job, "otf2"]:
        assert f"{named} since its results were made" in ompscope(*command, status=1).stderr
        assert outputs_of(job) == before
    (job / "profile.json").unlink()
    ompscope("report", job)
    assert outputs_of(job) != before


def test_the_last_of_a_scripts_programs_does_not_replace_the_job(rounds, tmp_path, folder):
    harm.run_unharmed(tmp_path, ["sh", "-c", '("$0" 1; "$0" 2) >/dev/null', rounds],
                      launcher=RUN)
    shutil.rmtree(min(folder.glob("processes/*")))
    before = outputs_of(folder)
    assert "since its results were made" in ompscope("report", folder, status=1).stderr
    assert outputs_of(folder) == before


@pytest.mark.parametrize("ranks", ["rank-1", "*"])
def test_ranks_without_their_recordings_stay_in_the_job(job, ranks):
    before = harness.Results(job)
    remove(job, f"processes/{ranks}/recording")
    ompscope("export", job, "csv", "otf2", "folded", "summary")
    after = harness.Results(job)
    assert (after.profile, after.trace) == (before.profile, before.trace)


@pytest.mark.parametrize("damage", [truncate_events, lambda rank: remove(rank, "recording")])
def test_no_output_is_replaced_by_one_that_lacks_a_rank(job, damage):
    damage(job / "processes/rank-1")
    remove(job / "processes/rank-1", "traces", "stacks.folded", f"{harm.PROCESS}/sketch*")
    before = outputs_of(job)
    for output in "chrome", "html", "otf2", "folded":
        assert "rank-1 is no longer whole" in ompscope("export", job, output, status=1).stderr
        assert outputs_of(job) == before


@pytest.mark.parametrize("removed", ["traces", "traces.def", "traces/1.evt", "traces/1.def"])
def test_a_jobs_trace_is_rebuilt_from_the_recordings(job, removed):
    before = harness.Results(job).trace
    remove(job, "traces", f"processes/rank-[01]/{removed}")
    untouched = job / "processes/rank-2/traces.otf2"
    written = untouched.stat().st_mtime_ns
    ompscope("export", job, "otf2")
    assert harness.Results(job).trace == before
    assert untouched.stat().st_mtime_ns == written


def test_devices_and_variables_merge(build, tmp_path):
    program = build("offload/constructs.c", *offloading.FOR_HOST_DEVICE)
    together(tmp_path, [[*RUN, program, "regions"]] * 2, pmi(2))
    results = harness.Results(tmp_path / "results")
    assert_sum_of_its_processes(results)
    region = results.row("target", harness.line_of("offload/constructs.c", "region"))
    assert offloading.variables(region) == {"a": 16000, "b": 8000, "c": 8000}
    assert (region["bytes"], region["max_memory_bytes"]) == (32000, 14000)

    def visits(one):
        return [(visit.begin, visit.region, visit.construct, visit.rma, visit.bytes)
                for visit in offloading.device_visits(one)]
    own = [visit for part in members(results) for visit in visits(part)]
    assert own and sorted(visits(results), key=str) == sorted(own, key=str)
    assert {visit.remote for visit in offloading.device_visits(results) if visit.rma} == {
        "rank 0", "rank 1"}


def test_counters_and_call_paths_merge(rounds, tmp_path):
    lists = ["perf::PAGE-FAULTS", "perf::TASK-CLOCK,perf::PAGE-FAULTS"]
    together(tmp_path, [[rounds, 1], [rounds, 2]],
             lambda rank: {**pmi(2)(rank), "OMPSCOPE_COUNTERS": lists[rank]},
             OMPSCOPE_CALL_PATHS="on", LD_LIBRARY_PATH=papi_folder(harness.BUILD))
    results = harness.Results(tmp_path / "results")
    first, second = [part.profile["counters"] for part in members(results)]
    assert results.profile["counters"] == {name: first.get(name, 0) + second[name]
                                           for name in lists[1].split(",")}
    [path] = results.row("parallel")["call_paths"]
    assert path["count"] == 3
    assert path["frames"] == members(results)[0].row("parallel")["call_paths"][0]["frames"]
    with otf2.reader.open(str(results.folder / "traces.otf2")) as archive:
        assert {(location.group.name, ",".join(member.name for member in event.metric.members))
                for location, event in archive.events
                if isinstance(event, otf2.events.Metric)} == {("rank 0", lists[0]),
                                                              ("rank 1", lists[1])}
    harness.check([harness.COMMAND, "export", results.folder, "folded"])
    assert (results.folder / "stacks.folded").read_text() == "".join(
        (part.folder / "stacks.folded").read_text() for part in members(results)) != ""


def test_rates_of_concurrent_ranks_add_up(rounds, tmp_path):
    together(tmp_path, [[rounds, 1]] * 2, pmi(2))
    for rank, (rate, ipc) in enumerate([(1e9, 1.0), (3e9, 2.0)]):
        path = tmp_path / f"results/processes/rank-{rank}/profile.json"
        path.write_text(json.dumps({**json.loads(path.read_text()), "wall_ns": 10**15,
                                    "paused_ns": 5 + rank,
                                    "derived": {"flops_per_second": rate, "ipc": ipc}}))
    harness.check([harness.COMMAND, "report", tmp_path / "results"])
    job = harness.Results(tmp_path / "results").profile
    assert job["derived"] == pytest.approx({"flops_per_second": 4e9, "ipc": 1.5}, rel=1e-3)
    assert job["paused_ns"] == 6


def test_when_no_rank_uses_openmp_it_is_said_and_nothing_is_left(tmp_path):
    said = together(tmp_path, [[*RUN, "true"]] * 3, pmi(3), OMPSCOPE_DIR=None)
    assert "nothing was measured" in said and list(tmp_path.iterdir()) == []


def test_1024_ranks(rounds, tmp_path):
    folder = tmp_path / "results"
    generated_ranks.generate([rounds, "3"], harm.environment(folder), folder, 1024)
    summary = harness.check([*harm.limited("-n 64"), harness.COMMAND, "report", folder]).stdout
    assert "on 1,024 ranks" in summary and len(summary.splitlines()) <= 24
    assert max(map(len, summary.splitlines()[:-1])) <= 100
    totals = json.loads(harness.check([*harm.limited("-n 4096"), harness.VALIDATOR,
                                       folder / "traces.otf2"]).stdout)
    assert (totals["locations"], totals["forks"]) == (2048, 3072)
