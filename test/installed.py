"""The last commit works when installed from a clone and from a release archive.

The clone has every optional feature that this machine allows, and the archive none. Sources and
build folders are gone by the time that an ordinary user runs them.
"""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

import harness
from harness import check

NOBODY = 65534
BUILD_TIMEOUT_S = 900


def install(source, prefix, *options):
    check(["meson", "setup", "--prefix", prefix, *options, source / "build", source])
    check(["meson", "install", "-C", source / "build"], timeout=BUILD_TIMEOUT_S)


@pytest.fixture(scope="module")
def home():
    # Not one of pytest's, which only their owner can enter.
    with tempfile.TemporaryDirectory(prefix="ompscope installed ") as folder:
        home = Path(folder)
        home.chmod(0o755)
        clone = home / "sources" / "a clone"
        check(["git", "clone", harness.ROOT.as_uri(), clone])
        install(clone, home / "from a clone")
        check(["meson", "dist", "-C", clone / "build", "--no-tests", "--formats", "gztar"])
        [archive] = (clone / "build" / "meson-dist").glob("*.tar.gz")
        shutil.unpack_archive(archive, home / "sources" / "an archive")
        install(*(home / "sources" / "an archive").iterdir(), home / "from an archive",
                "-Dauto_features=disabled")
        shutil.rmtree(home / "sources")
        yield home


class User:
    def __init__(self, prefix):
        self.prefix = prefix
        [self.libdir] = [path.parent for path in prefix.rglob("libtool.so")]
        self.folder = Path(tempfile.mkdtemp(prefix="my work ", dir=prefix.parent))
        self.identity = {}
        if os.geteuid() == 0:
            self.identity = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
            os.chown(self.folder, NOBODY, NOBODY)

    def run(self, *command, **variables):
        env = {"PATH": f"{self.prefix / 'bin'}:/usr/bin:/bin", "OMP_NUM_THREADS": "2", **variables}
        return check(command, env=env, cwd=self.folder, **self.identity)

    def compile(self, compiler):
        self.run(compiler, "-O2", "-g", "-fopenmp",
                 self.prefix / "share/ompscope/examples/heat.c", "-lm", "-o", "heat")

    def results(self):
        [folder] = self.folder.glob("ompscope-heat-*")
        results = harness.Results(folder)
        assert results.profile["complete"] and results.trace["forks"] > 0
        assert all(row["file"].endswith("heat.c") for row in results.rows("parallel"))
        assert (folder / "report.html").stat().st_uid != 0
        return results


@pytest.fixture(params=["from a clone", "from an archive"])
def user(request, home):
    return User(home / request.param)


def test_the_library_by_its_bare_name(user):
    user.compile(harness.CLANG)
    done = user.run("./heat", OMP_TOOL_LIBRARIES="libtool.so", LD_LIBRARY_PATH=str(user.libdir))
    assert "parallel efficiency" in done.stderr
    assert "parallel efficiency" in user.run("ompscope", "report", user.results().folder).stdout


@pytest.mark.parametrize("compiler", [harness.CLANG, "gcc"])
def test_the_launcher(user, compiler):
    user.compile(compiler)
    assert user.run("ompscope", "run", "--", "./heat").stderr.startswith("ompscope: ./heat ran")
    assert user.results().profile["threads"] == 2


def test_two_ranks(user):
    user.compile("gcc")
    user.run("sh", "-c", "for rank in 0 1; do PMI_RANK=$rank ompscope run ./heat & done; wait",
             PMI_SIZE="2")
    assert user.results().profile["processes"] == 2


def test_doctor(user):
    assert "GCC's builds    yes" in user.run("ompscope", "doctor").stdout


def test_a_build_without_a_feature_says_so_when_asked_for_it(home):
    user = User(home / "from an archive")
    user.compile(harness.CLANG)
    said = user.run("ompscope", "run", "--counters=ipc", "--call-paths=on", "./heat").stderr
    assert "built without PAPI" in said and "built without libunwind" in said
    assert user.results().profile["threads"] == 2
    advice = user.run("ompscope", "doctor").stdout
    assert all(f"-D{feature}=enabled" in advice for feature in ("papi", "libunwind", "cupti"))
