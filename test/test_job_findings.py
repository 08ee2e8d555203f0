"""What a job would gain from a finding, and CPUs that its ranks share."""

import json
import os
import shutil

import pytest

import harm
import harness
from harness import MS
from outputs import ompscope
from test_jobs import pmi, together


def process(wall, start=0, serial=0, gains=None, threads=2, cpus=None, host="here"):
    """Times are milliseconds. `gains` is by line, and `cpus` the first and their number."""
    placement = {"begin_ns": 0, "end_ns": wall * MS, "first_cpu": cpus[0],
                 "cpus": cpus[1]} if cpus else {}
    return {"start_unix_ns": 10**18 + start * MS, "wall_ns": wall * MS, "host": host,
            "most_threads_at_once": threads,
            "thread_times": [{"thread": number, **placement} for number in range(threads)],
            "efficiency": {"parallel": 0.5, "load_balance": 1.0, "scheduling": 1.0,
                           "serial": 1 - serial / wall * (threads - 1) / threads},
            "findings": [{"kind": "load_imbalance", "file": "a.c", "line": line, "function": "f",
                          "gain_ns": gain * MS, "gain_is_upper_bound": False,
                          "message": "uneven; even it out"}
                         for line, gain in (gains or {}).items()]}


@pytest.fixture
def merge(folder):
    """Merges ranks of which only the profiles exist, so that their times are exact."""
    def merge_ranks(ranks):
        template = json.loads((harm.STORED / "profile/profile.json").read_text())
        shutil.rmtree(folder, ignore_errors=True)
        (folder / "recording/job").mkdir(parents=True)
        (folder / "recording/job/id").write_text(f"{len(ranks)} job\n")
        for rank, fields in enumerate(ranks):
            path = folder / f"processes/rank-{rank}/profile.json"
            path.parent.mkdir(parents=True)
            path.write_text(json.dumps({**template, "pid": 1, **fields}))
        summary = ompscope("report", folder).stdout
        return json.loads((folder / "profile.json").read_text())["findings"], summary
    return merge_ranks


@pytest.mark.parametrize("ranks, expected", [
    ([process(800, gains={1: 200}), *[process(400)] * 15], [(1, 200, False)]),
    ([process(800, gains={1: 200}), process(750)], [(1, 50, False)]),
    ([process(800, gains={1: 200})] * 4, [(1, 200, False)]),
    ([process(800, gains={1: 50}), *[process(500, gains={2: 200})] * 3],
     [(1, 50, False), (2, 0, False)]),
    ([process(800, gains={1: 200}), *[process(800, serial=400)] * 15], [(1, 200, True)]),
    ([process(800, serial=100), process(500, serial=100, gains={1: 200})], [(1, 0, False)]),
    ([process(800, gains={1: 200}), process(800, gains={2: 200})],
     [(1, 200, True), (2, 200, True)]),
    ([process(400, gains={1: 100}), process(350), process(800, start=500, gains={1: 200})],
     [(1, 250, False)]),
], ids=["slowest_rank", "until_another_is_slowest", "all_alike", "ranks_that_end_early",
        "others_wait_in_mpi", "serial_code_of_all", "slow_for_different_reasons", "in_turn"])
def test_a_gain_is_how_much_earlier_the_job_would_end(merge, ranks, expected):
    findings, summary = merge(ranks)
    assert [(one["line"], one["gain_ns"], one["gain_is_upper_bound"]) for one in findings] == [
        (line, pytest.approx(gain * MS, abs=2), is_bound) for line, gain, is_bound in expected]
    for line, gain, _ in expected:
        assert (f"a.c:{line}" in summary) == (gain > 0)


def test_the_page_names_the_rank_of_a_finding(build, tmp_path, folder, look):
    program = build("mpi/uneven.c")
    together(tmp_path, [[program, 0], [program, 800]], pmi(2), OMPSCOPE_OUTPUTS="profile,html")
    assert any(cause.startswith("parallel") and cause.endswith("(rank 1)")
               for cause in look(harness.Results(folder)).texts(".cause"))


@pytest.mark.parametrize("ranks, crowd", [
    ([process(100, cpus=(0, 2))] * 4, "8 threads of several ranks share 2 CPUs on here"),
    ([process(100, cpus=(0, 2)), *[process(100, cpus=(2, 3), host="there")] * 2],
     "4 threads of several ranks share 3 CPUs on there"),
    ([process(100, cpus=(0, 4))] * 2, None),
    ([process(100, cpus=(first, 2)) for first in (0, 2)], None),
    ([process(100, cpus=(0, 2), host=host) for host in "ab"], None),
    ([process(100, start, cpus=(0, 2)) for start in (0, 101)], None),
    ([process(100, start, cpus=(0, 2), threads=4) for start in (0, 101)], None),
], ids=["unbound", "one_host_of_two", "enough_cpus", "bound_apart", "hosts", "in_turn",
        "each_by_itself"])
def test_ranks_that_share_cpus(merge, ranks, crowd):
    findings, summary = merge(ranks)
    assert [one["message"].split(",")[0] for one in findings] == [crowd] * bool(crowd)
    assert ("whole run" in summary) == bool(crowd)


@harm.in_both_modes
def test_real_ranks_on_one_cpu(hosts, folder, mode):
    command = ["taskset", "-c", min(os.sched_getaffinity(0)), hosts, "waits_for_input"]
    first, second = [harm.environment(folder, mode, **pmi(2)(rank)) for rank in range(2)]
    with harm.started(command, first) as one, harm.started(command, second) as other:
        assert one.stdout.readline() == other.stdout.readline() == "waiting\n"
        said = one.communicate("x", timeout=60)[1] + other.communicate("x", timeout=60)[1]
    assert "4 threads of several ranks share 1 CPU" in said
    assert [one["kind"] for one in harness.Results(folder).profile["findings"]].count(
        "oversubscription") == 1
