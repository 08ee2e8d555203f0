"""Programs from Debian, built with GCC, give the same output under the tool, and a valid trace."""

import random
import shutil
from pathlib import Path

import harm
import harness

RUN = [harness.COMMAND, "run", "--"]


def with_and_without(tmp_path, prepare, command, **variables):
    """Runs `command` in two folders that `prepare` has filled. Returns both, and the results."""
    env = harm.environment(tmp_path / "results", OMP_TOOL_LIBRARIES=None, **variables)
    folders = [tmp_path / "plain", tmp_path / "measured"]
    for folder, launcher in zip(folders, [[], RUN]):
        folder.mkdir()
        prepare(folder)
        process = harness.check([*launcher, *command], env=env, cwd=folder)
        (folder / "stdout").write_text(process.stdout)
    results = harm.results_in(tmp_path / "results", process=process)
    assert results.profile["complete"] and results.profile["lost_events"] == 0
    assert results.profile["threads"] == 2 and "GCC's code" in results.summary
    assert results.trace["forks"] == sum(row["count"] for row in results.rows("parallel")) > 0
    return *folders, results


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_par2(tmp_path):
    data = random.Random(1).randbytes(1 << 20)
    plain, measured, _ = with_and_without(
        tmp_path, lambda folder: (folder / "data").write_bytes(data),
        ["par2", "create", "-q", "-t2", "-b200", "-r10", "data"])
    assert contents(plain) == contents(measured) and len(contents(plain)) > 3


def test_numpy_on_openblas(tmp_path):
    [openblas] = Path("/usr/lib").glob("*/openblas-openmp")
    script = ("import hashlib, numpy; a = numpy.random.default_rng(1).random((400, 400));"
              "print(hashlib.sha1(numpy.linalg.solve(a @ a.T, a).tobytes()).hexdigest())")
    plain, measured, results = with_and_without(
        tmp_path, lambda folder: None, [shutil.which("python3", path="/usr/bin"), "-c", script],
        LD_LIBRARY_PATH=openblas, OPENBLAS_NUM_THREADS=None)
    assert contents(plain) == contents(measured)
    assert all("openblas" in row["module"] for row in results.rows("parallel"))
