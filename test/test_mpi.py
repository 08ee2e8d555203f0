"""Real Open MPI and MPICH jobs on loopback leave one folder, one archive and one summary."""

import otf2
import pytest

import harm
import harness
from harm import in_both_modes

RUN = [harness.COMMAND, "run", "--"]
LAUNCHERS = {
    "openmpi": ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none",
                "--mca", "pml", "ob1", "--mca", "btl", "self,vader", "--mca", "plm", "isolated",
                "--mca", "oob_tcp_if_include", "lo"],
    "mpich": ["mpiexec.mpich", "-launcher", "fork", "-localhost", "127.0.0.1",
              "-hosts", "127.0.0.1"],
}
LIBRARIES = {"openmpi": ["-DOPEN_MPI", "-l:libmpi.so.40"], "mpich": ["-l:libmpich.so.12"]}
ON_THIS_HOST = {"UCX_TLS": "self,sm", "HWLOC_COMPONENTS": "-gl"}
REGION = harness.line_of("mpi/ranks.c", "region")
both_ways = pytest.mark.parametrize("way", [RUN, []], ids=["launcher", "library"])


class Mpi:
    def __init__(self, name, build, folder):
        self.name, self.folder = name, folder
        self.launcher = LAUNCHERS[name]
        self.program = build("mpi/ranks.c", *LIBRARIES[name])

    def start(self, command, mode="tracing", **variables):
        if harness.COMMAND in command:
            variables["OMP_TOOL_LIBRARIES"] = None
        env = harm.environment(self.folder / "results", mode, **ON_THIS_HOST, **variables)
        return harness.run(command, env=env, cwd=self.folder)

    def run(self, way, *arguments, **options):
        return self.start([*self.launcher, "-n", 4, *way, self.program, *arguments], **options)


@pytest.fixture(params=LAUNCHERS)
def mpi(request, build, tmp_path):
    return Mpi(request.param, build, tmp_path)


def assert_whole_job(process, folder, ranks=(0, 1, 2, 3)):
    assert process.returncode == 0, process.stderr
    assert sorted(process.stdout.splitlines()) == [f"rank {rank}" for rank in range(4)]
    assert process.stderr.count("parallel efficiency") == 1, process.stderr
    assert f"on {len(ranks)} ranks" in (folder / "summary.txt").read_text()
    results = harness.Results(folder, process)
    profile = results.profile
    assert [member["rank"] for member in profile["process_list"]] == list(ranks)
    assert (profile["processes"], profile["threads"]) == (len(ranks), 2 * len(ranks))
    assert profile["complete"] and profile["lost_events"] == 0
    assert results.row("parallel", REGION)["count"] == sum(rank + 1 for rank in ranks)
    return results


@both_ways
@in_both_modes
def test_four_ranks(mpi, tmp_path, way, mode):
    results = assert_whole_job(mpi.run(way, mode=mode), tmp_path / "results")
    assert [path.name for path in tmp_path.iterdir()] == ["results"]
    assert results.row("task")["count"] == results.row("critical")["count"] == 20
    region = results.row("parallel")
    for rank, time in enumerate(region["per_process"]["time_ns"]):
        assert time >= (rank + 1) * 95 * harness.MS
    assert region["spread"]["max_ns"] == max(region["per_process"]["time_ns"])
    assert ("load_imbalance", REGION) in [(finding["kind"], finding["line"])
                                          for finding in results.profile["findings"]]
    assert hasattr(results, "trace") == (mode == "tracing")
    if mode == "tracing":
        trace = results.trace
        assert (trace["locations"], trace["forks"], trace["tasks_completed"]) == (8, 10, 20)
        harness.check(["otf2-print", "-Werror", "--silent", results.folder / "traces.otf2"])
        with otf2.reader.open(str(results.folder / "traces.otf2")) as archive:
            assert [(group.name, group.system_tree_parent.name)
                    for group in archive.definitions.location_groups] == [
                (f"rank {rank}", results.profile["host"]) for rank in range(4)]


@both_ways
def test_a_rank_that_never_uses_openmp(mpi, tmp_path, way):
    process = mpi.run(way, "abstain", 2)
    assert_whole_job(process, tmp_path / "results", ranks=(0, 1, 3))
    assert "3 of 4 ranks were measured" in process.stderr


@both_ways
@pytest.mark.parametrize("how", ["abort", "kill"])
def test_report_finishes_the_merge_after_a_rank_died(mpi, tmp_path, way, how):
    assert mpi.run(way, how, 1, TMPDIR=tmp_path).returncode != 0
    folder = tmp_path / "results"
    harm.wait_until(lambda: "running" not in harness.check([harness.COMMAND, "report",
                                                            folder]).stdout)
    results = harness.Results(folder)
    assert results.row("parallel")["count"] == results.trace["forks"] == 10
    assert (results.profile["processes"], results.profile["complete"]) == (4, False)
    if how == "abort":
        assert "rank 1 was ended by SIGABRT" in (folder / "summary.txt").read_text()
    assert not any(harm.shared_memory(rank).exists() for rank in (folder / "processes").iterdir())


def test_the_next_job_gets_a_folder_of_its_own(mpi, tmp_path):
    first = mpi.run([], "abstain", 0)
    assert_whole_job(mpi.run([]), tmp_path / "results-2")
    assert_whole_job(first, tmp_path / "results", ranks=(1, 2, 3))


@both_ways
def test_ranks_of_different_programs_agree_on_a_new_folder(mpi, tmp_path, way):
    (tmp_path / "other").symlink_to(mpi.program)
    process = mpi.start([*mpi.launcher, "-n", 2, *way, mpi.program, ":", "-n", 2, *way, "./other"],
                        OMPSCOPE_DIR=None, OMPSCOPE_OUTPUTS=None)
    [folder] = tmp_path.glob("ompscope-*")
    assert_whole_job(process, folder)
    assert (folder / "report.html").exists() and not list(folder.glob("processes/*/report.html"))


def test_the_launcher_around_mpirun(mpi, tmp_path):
    process = mpi.start([*RUN, *mpi.launcher, "-n", 4, mpi.program])
    assert assert_whole_job(process, tmp_path / "results").trace["forks"] == 10


def test_a_gcc_build(mpi, tmp_path):
    mpi.program = tmp_path / "ranks"
    harness.check(["gcc", "-fopenmp", "-O2", "-g", harness.PROGRAMS / "mpi/ranks.c",
                   *LIBRARIES[mpi.name], "-o", mpi.program])
    process = mpi.run(RUN)
    assert assert_whole_job(process, tmp_path / "results").trace["forks"] == 10
    assert process.stderr.count("GCC's code ran on libomp") == 1
