"""Programs with awkward habits run as they would have, and are measured in full."""

import re
import shutil
import sys
from pathlib import Path

import pytest

import harm
import harness
from harm import in_both_modes


@in_both_modes
@pytest.mark.parametrize("child", ["exit", "_exit", "abort", "exec", "idle"])
def test_a_forked_child_records_apart(hosts, tmp_path, child, mode):
    parent = harm.measure_unharmed(tmp_path, [hosts, "forks", child], mode)
    harm.assert_work(parent, times=2)
    assert parent.profile["complete"] and parent.profile["threads"] == 2
    folders = [*tmp_path.glob("results/child-*"), *tmp_path.glob("results-*")]
    assert len(folders) == (child != "idle")
    for folder in folders:
        results = harm.results_in(folder, mode)
        harm.assert_work(results, rounds=1)
        assert results.profile["complete"] == (child in ("exit", "exec"))


@in_both_modes
def test_a_change_of_folder(hosts, tmp_path, mode):
    results = harm.measure_unharmed(tmp_path, [hosts, "changes_folder"], mode,
                                    OMPSCOPE_DIR="results")
    harm.assert_work(results, times=2)


@in_both_modes
def test_the_programs_files_stay_its_own(hosts, tmp_path, mode):
    results = harm.measure_unharmed(tmp_path, [hosts, "closes_descriptors"], mode)
    harm.assert_work(results, times=2)
    assert [file.read_text() for file in tmp_path.glob("own-*")] == ["mine"] * 16


@in_both_modes
def test_a_library_replaced_at_the_same_address(build, hosts, tmp_path, mode):
    first, other = harm.library(build, "plugin"), harm.library(build, "plugin", "-DOTHER")
    results = harm.measure_unharmed(tmp_path, [hosts, "replaces_library", first, first, other,
                                               first], mode)
    assert results.process.stdout.count("same address: 1") == 4
    assert harm.count(results, "parallel", "plugin.c", "first") == 3
    assert harm.count(results, "parallel", "plugin.c", "other") == 1


@in_both_modes
def test_openmp_in_a_constructor(build, tmp_path, mode):
    hosts = harm.program(build, "hosts", harm.library(build, "plugin", "-DAT_LOAD"))
    results = harm.measure_unharmed(tmp_path, [hosts, "plain"], mode)
    harm.assert_work(results)
    assert harm.count(results, "parallel", "plugin.c", "first") == 1


@in_both_modes
def test_a_runtime_that_is_loaded_and_unloaded_with_a_library(build, tmp_path, mode):
    plugin = harm.library(build, "plugin", "-DAT_LOAD")
    loader = harm.program(build, "loader", "-fno-openmp")
    results = harm.measure_unharmed(tmp_path, [loader, plugin, plugin], mode)
    assert results.process.stdout == "closed: 0\n" * 2
    assert harm.count(results, "parallel", "plugin.c", "first") == 2
    assert results.profile["complete"]


@in_both_modes
@pytest.mark.parametrize("last_words", ["pass", "sys.exit(4)", "os.abort()"])
def test_python_as_the_host(build, tmp_path, last_words, mode):
    script = ("import ctypes, os, sys; plugin = ctypes.CDLL(sys.argv[1]);"
              f"[plugin.entry() for _ in range(5)]; print('called', flush=True); {last_words}")
    command = [sys.executable, "-c", script, harm.library(build, "plugin")]
    results = harm.measure_unharmed(tmp_path, command, mode)
    assert harm.count(results, "parallel", "plugin.c", "first") == 5
    assert results.profile["complete"] == ("abort" not in last_words)


@in_both_modes
def test_thousands_of_short_lived_threads(hosts, tmp_path, mode):
    results = harm.measure_unharmed(tmp_path, [hosts, "native_threads"], mode)
    assert harm.count(results, "parallel", "hosts.c", "native") == 2000
    assert results.profile["complete"]
    harm.assert_nothing_missing(results)


@in_both_modes
def test_more_threads_than_descriptors(hosts, tmp_path, mode):
    results = harm.measure_unharmed(tmp_path, [*harm.limited("-n 256"), hosts, "huge_team"], mode,
                                    KMP_LOCK_KIND="futex")
    assert results.profile["threads"] == harm.count(results, "critical") == 1000
    assert results.profile["complete"]
    harm.assert_nothing_missing(results)


def test_more_libraries_than_descriptors(tmp_path):
    (tmp_path / "kernel.c").write_text('void run(void) {\n#pragma omp parallel\n__asm__("");\n}\n')
    harness.check([harness.CLANG, "-fopenmp", "-g", "-shared", "-fPIC", "kernel.c", "-o", "0.so"],
                  cwd=tmp_path)
    for number in range(1, 100):
        shutil.copy(tmp_path / "0.so", tmp_path / f"{number}.so")
    calls = "import ctypes; [ctypes.CDLL(f'./{number}.so').run() for number in range(100)]"
    results = harm.measure_unharmed(tmp_path, [*harm.limited("-n 64"), sys.executable, "-c", calls])
    assert sum(row["count"] for row in results.rows("parallel", 2)) == 100


@in_both_modes
def test_tasks_100000_deep(hosts, tmp_path, mode):
    results = harm.measure_unharmed(tmp_path, [*harm.limited("-s 262144"), hosts, "deep_tasks"],
                                    mode)
    assert harm.count(results, "task") == harm.count(results, "taskwait") == 100_000
    assert results.profile["complete"]
    harm.assert_nothing_missing(results)


@in_both_modes
@pytest.mark.parametrize("room", [1 << 30, 20_000])
def test_errno_is_the_programs(build, hosts, tmp_path, room, mode):
    results = harm.measure_unharmed(tmp_path, [hosts, "keeps_errno"], mode,
                                    LD_PRELOAD=harm.shim(build), SHIM_FULL=tmp_path, SHIM_ROOM=room)
    assert "errno changed 0 times" in results.process.stdout
    assert harm.count(results, "masked") == 100_000


@pytest.fixture
def other_tool(build):
    return harm.library(build, "other_tool")


def test_ahead_of_a_second_tool_it_says_that_it_runs(hosts, other_tool, tmp_path):
    results = harm.measure_unharmed(tmp_path, [hosts, "plain"],
                                    OMP_TOOL_LIBRARIES=f"{harness.LIBRARY}:{other_tool}")
    harm.assert_work(results)
    assert "only one tool" in results.process.stderr
    assert "and that is ompscope" in results.process.stderr
    assert "the other tool runs" not in results.process.stderr


def test_behind_a_second_tool_it_is_never_loaded(hosts, other_tool, tmp_path):
    process = harm.run_unharmed(tmp_path, [hosts, "plain"],
                                OMP_TOOL_LIBRARIES=f"{other_tool}:{harness.LIBRARY}")
    assert process.stderr == "the other tool runs\n"
    assert not (tmp_path / "results").exists()


def test_the_library_exports_one_symbol():
    symbols = harness.check(["nm", "-D", "--defined-only", "-j", harness.LIBRARY]).stdout
    assert symbols.split() == ["ompt_start_tool"]


def test_the_library_brings_no_other_along(hosts, tmp_path):
    dynamic = harness.check(["readelf", "-d", harness.LIBRARY]).stdout
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic)
    assert [name for name in needed if not name.startswith("ld-")] == ["libc.so.6"]

    def libraries(**variables):
        env = harm.environment(tmp_path / "results", **variables)
        with harm.started([hosts, "waits_for_input"], env) as process:
            assert process.stdout.readline() == "waiting\n"
            maps = Path(f"/proc/{process.pid}/maps").read_text()
            process.communicate(timeout=60)
        return set(re.findall(r"[^/]*\.so\b", maps))

    assert libraries() - libraries(OMP_TOOL_LIBRARIES=None) == {"libtool.so"}
