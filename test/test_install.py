"""An installed prefix works wherever it is moved."""

import shutil

import pytest

from harness import BUILD, check


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    check(["meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", folder / "staged"])
    [command] = (folder / "staged").rglob("bin/ompscope")
    return command.parent.parent.rename(folder / "moved to a new place")


@pytest.fixture
def library(prefix):
    [path] = prefix.rglob("libtool.so")
    return path


def test_the_library_by_its_bare_name(build, measure, library):
    results = measure(build("numbers/rounds.c"), 3, OMP_TOOL_LIBRARIES="libtool.so",
                      LD_LIBRARY_PATH=library.parent)
    assert results.row("parallel")["count"] == results.trace["forks"] == 3
    assert "parallel efficiency" in results.process.stderr


def test_the_launcher_through_a_link_on_the_path(build, measure, prefix, tmp_path):
    (tmp_path / "ompscope").symlink_to(prefix / "bin" / "ompscope")
    results = measure("ompscope", "run", "--", build("numbers/rounds.c"), 3,
                      OMP_TOOL_LIBRARIES=None, PATH=tmp_path)
    assert results.row("parallel")["count"] == results.trace["forks"] == 3


def test_nothing_refers_to_the_build_folder(prefix, library):
    for path in library, prefix / "bin" / "ompscope":
        assert str(BUILD) not in check(["readelf", "--dynamic", path]).stdout
    assert (prefix / "share" / "man" / "man1" / "ompscope.1").is_file()


def test_a_library_copied_alone_says_how_to_finish(build, measure, prefix, library, tmp_path):
    alone = shutil.copy(library, tmp_path)
    results = measure(build("numbers/rounds.c"), OMP_TOOL_LIBRARIES=alone, PATH="/nowhere")
    [line] = results.process.stderr.splitlines()
    assert "ompscope report" in line and str(results.folder) in line
    check([prefix / "bin" / "ompscope", "report", results.folder])
    assert (results.folder / "profile.json").is_file()
