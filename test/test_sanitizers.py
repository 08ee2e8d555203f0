"""The ring under ThreadSanitizer; the library, the command and the fuzzed readers under ASan and
UBSan. TEST_FUZZ_RUNS makes the fuzzing longer, and TEST_FUZZ_SEED=0 random."""

import os
import shutil

import pytest

import harm
import harness
import offloading
from bench.counting_papi import papi_folder
from harm import in_both_modes
from sanitizing import CHECKS, FIXED_ADDRESSES, assert_clean, sanitized_build

SOURCES = harness.ROOT / "src"
FUZZER = "test/fuzz-recording-file"


@pytest.fixture(scope="session")
def sanitized():
    folder = sanitized_build("sanitized", "libtool.so", FUZZER)
    harness.copy_launcher_libraries(folder)
    return folder


def test_the_ring_under_thread_sanitizer(build, tmp_path):
    race = build(harness.ROOT / "test" / "unit" / "ring_race.c", "-fno-openmp", "-D_GNU_SOURCE",
                 "-fsanitize=thread", f"-I{SOURCES}", SOURCES / "record" / "ring.c",
                 SOURCES / "record" / "files.c")
    process = harness.check([*FIXED_ADDRESSES, race, tmp_path])
    assert (process.stdout, process.stderr) == ("consistent\n", "")


@in_both_modes
def test_pauses_with_counters_call_paths_and_samples(build, sanitized, measure, mode):
    program = build("control/pauses.c", f"-I{harness.ROOT / 'include'}", *CHECKS)
    results = measure(*FIXED_ADDRESSES, sanitized / "ompscope", "run", "--counters=os",
                      "--call-paths=on", "--sampling=1000", program, "chaos", SEED=1,
                      OMP_TOOL_LIBRARIES=None, OMP_WAIT_POLICY="passive",
                      OMPSCOPE_OUTPUTS=harm.OUTPUTS[mode] + ",folded",
                      ASAN_OPTIONS="detect_leaks=0", LD_LIBRARY_PATH=papi_folder(harness.BUILD))
    assert_clean(results.process)
    assert results.profile["counters"] and results.row("user")["call_paths"]


@in_both_modes
@pytest.mark.parametrize("name, arguments, tasks", [
    ("tour", [], 12),
    ("hosts", ["forks", "_exit"], 64_008),
    ("hosts", ["scaled", 20_000], 160_000),
    ("endings", ["exit", 1], 32_000),
    ("endings", ["abort", 0], 32_000),
    ("endings", [9, 1], 32_000),
], ids=["tour", "fork", "cut", "exit", "abort", "kill"])
def test_real_programs(build, sanitized, tmp_path, name, arguments, tasks, mode):
    command = [*FIXED_ADDRESSES, harm.program(build, name, *CHECKS), *arguments]
    # The runtime leaks. The report at exit inherits no options, so it is checked for leaks too.
    process = harm.run_unharmed(tmp_path, command, mode, [sanitized / "ompscope", "run"],
                                OMPSCOPE_EVENTS="all", OMPSCOPE_RECORDING_LIMIT="2M",
                                ASAN_OPTIONS="detect_leaks=0")
    assert_clean(process)
    assert harm.count(harm.results_in(tmp_path / "results", mode, process), "task") == tasks


@pytest.mark.parametrize("source, name", [
    ("constructs", "regions"), ("constructs", "mapper"), ("constructs", "routines"),
    ("constructs", "privates"), ("waste", "overwritten"), ("waste", "large")])
def test_offload(build, sanitized, measure, source, name):
    # clang can't link a sanitizer's runtime into a program with a device image.
    runtime = offloading.CLANG_RESOURCES / f"lib/linux/libclang_rt.asan-{os.uname().machine}.so"
    program = build(f"offload/{source}.c", *offloading.FOR_HOST_DEVICE)
    results = measure(*FIXED_ADDRESSES, sanitized / "ompscope", "run", *offloading.ALSO_PRELOADING,
                      runtime, program, name, OMP_TOOL_LIBRARIES=None,
                      ASAN_OPTIONS="detect_leaks=0")
    assert_clean(results.process)
    assert results.rows("transfer")


@pytest.mark.parametrize("file, run", [
    ("process", "tracing"),
    ("sites", "tracing"),
    ("thread-0.events", "tracing"),
    ("thread-0.ring", "aborted"),
    ("thread-0.fold0", "profile"),
])
def test_fuzzing(sanitized, tmp_path, file, run):
    folder = shutil.copytree(harm.STORED / run, tmp_path / "results")
    (folder / harm.PROCESS / "thread-0.fold1").unlink(missing_ok=True)
    corpus = tmp_path / "corpus"
    corpus.mkdir()
    shutil.copy(folder / harm.PROCESS / file, corpus)
    runs = os.environ.get("TEST_FUZZ_RUNS", "300")
    # On one CPU the report starts no threads, which is faster and makes the runs repeatable.
    one_cpu = ["taskset", "-c", min(os.sched_getaffinity(0))]
    process = harness.run(
        [*one_cpu, *FIXED_ADDRESSES, sanitized / FUZZER, corpus, f"-runs={runs}", "-timeout=30",
         "-close_fd_mask=3", "-detect_leaks=0",  # they are still found at the end
         f"-seed={os.environ.get('TEST_FUZZ_SEED', 1)}"],
        env={**os.environ, "FUZZ_FOLDER": str(folder), "FUZZ_FILE": file}, cwd=tmp_path,
        timeout=None)
    assert process.returncode == 0 and f"Done {runs} runs" in process.stderr, process.stderr[-5000:]
