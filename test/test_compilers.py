"""`ompscope run` measures what GCC, gfortran and flang built, or says why it can't."""

import os
import shutil
import sys
from pathlib import Path

import pytest

import harm
import harness
from harm import in_both_modes

RUN = [harness.COMMAND, "run", "--"]
SOURCES = harness.PROGRAMS / "gcc"
CALL = "import ctypes, sys; print([ctypes.CDLL(path).entry() for path in sys.argv[1:]])"


def compile_with(compiler, source, output, *flags):
    harness.check([compiler, "-fopenmp", "-O2", "-g", "-D_GNU_SOURCE", SOURCES / source, *flags,
                   "-lm", "-o", output], cwd=output.parent)
    return output


def libgomp(name="libgomp.so.1"):
    return Path(harness.check(["gcc", f"-print-file-name={name}"]).stdout.strip())


@pytest.fixture(scope="module")
def habits(tmp_path_factory):
    return compile_with("gcc", "habits.c", tmp_path_factory.mktemp("gcc") / "habits")


def measure(tmp_path, *command, mode="tracing", **variables):
    return harm.measure_unharmed(tmp_path, command, mode, launcher=RUN, **variables)


def launch(tmp_path, *command, **variables):
    env = harm.environment(tmp_path / "results", OMP_TOOL_LIBRARIES=None, **variables)
    return harness.run([*RUN, *command], env=env, cwd=tmp_path)


def forks(results, source):
    return results.row("parallel", harness.line_of(f"gcc/{source}", "region"))["count"]


@in_both_modes
def test_a_gcc_build_is_measured(habits, tmp_path, mode):
    results = measure(tmp_path, habits, "constructs", mode=mode)
    assert results.process.stdout == "24750 10\n"
    assert forks(results, "habits.c") == 5
    assert results.row("task", harness.line_of("gcc/habits.c", "task"))["count"] == 10
    assert results.row("loop")["count"] == results.row("critical")["count"] == 10
    assert "GCC's code ran on libomp. It can't show static loops" in results.summary


@pytest.mark.parametrize("scenario, variables, printed", [
    ("defaults", {}, "schedule 2,1\n3 teams, 6 threads, 1 levels\n"),
    ("defaults", {"OMP_SCHEDULE": "guided,7", "OMP_NUM_TEAMS": 2}, "schedule 3,7\n2 teams"),
    ("newer_routines", {}, "5 teams, 5 threads"),
    ("task_reduction", {}, "45\n"),
    ("hard_pause", {}, "24750 10\n0\n24750 10\n"),
    ("deep_stack", {}, "1\n"),
    ("binding", {"OMP_PROC_BIND": "spread", "OMP_PLACES": "threads"}, "apart"),
    ("placing", {"OMP_PLACES": ",".join([f"{{{min(os.sched_getaffinity(0))}}}"] * 4)}, "place 1"),
    ("rounding", {}, "2 threads round up, serial code 1"),
    ("inherited_rounding", {}, "2 threads round up"),
    ("late_settings", {"OMP_NUM_THREADS": 3}, "3 threads, schedule 2,1, 0 teams, dynamic 0\n1, u"),
    ("settings", {"OMP_NUM_THREADS": "3\r", "OMP_SCHEDULE": " Guided , 4 ", "OMP_NUM_TEAMS": "+2"},
     "3 threads, schedule 3,4, 2 teams"),
    *(("settings", dict.fromkeys(["OMP_NUM_THREADS", "OMP_SCHEDULE", "OMP_NUM_TEAMS", "OMP_PLACES",
                                  "OMP_THREAD_LIMIT", "OMP_STACKSIZE", "OMP_DYNAMIC"], ignored),
       "schedule 2,1, 0 teams, dynamic 0") for ignored in ("", "yes", "-1", "0")),
    ("child", {}, "24750 10\n256\n"),
])
def test_it_behaves_as_on_libgomp(habits, tmp_path, scenario, variables, printed):
    results = measure(tmp_path, *harm.limited("-s 262144"), habits, scenario, **variables)
    assert printed in results.process.stdout
    assert results.profile["complete"] and results.profile["events"]
    assert "OMP:" not in results.process.stderr


@pytest.mark.parametrize("scenario, printed, kind, tag, count", [
    ("undeferred_copy", "13\n3\n", "task", "undeferred", 1),
    ("undeferred_dependent", "10\n", "task", "dependent", 1),
    ("undeferred_dependent", "10\n", "taskwait", "dependent", 1),
    ("downwards", "10 9 8 7 6 8 55 21\n", "loop", "downwards", 2),
    ("taskloops", "39 0x444\n", "task", "taskloop", 2),
])
def test_what_libomp_would_get_wrong(habits, tmp_path, scenario, printed, kind, tag, count):
    results = measure(tmp_path, habits, scenario)
    assert results.process.stdout == printed
    assert results.row(kind, harness.line_of("gcc/habits.c", tag))["count"] == count
    assert all(row["file"].endswith("habits.c") for row in results.profile["constructs"])


@in_both_modes
def test_a_single_with_copyprivate_is_serial_code(habits, tmp_path, mode):
    results = measure(tmp_path, habits, "copyprivate", mode=mode)
    assert results.process.stdout == "118\n"
    line = harness.line_of("gcc/habits.c", "copyprivate")
    assert results.row("single", line)["details"] == {"executed": 4, "skipped": 6}
    assert ("serial_code", line) in [(one["kind"], one["line"])
                                     for one in results.profile["findings"]]


@pytest.fixture(scope="module")
def corners(tmp_path_factory):
    return compile_with("gcc", "corners.c", tmp_path_factory.mktemp("gcc") / "corners")


def announcements(process):
    return [line for line in process.stderr.splitlines() if "ompscope: the program uses" in line]


@in_both_modes
def test_a_task_owns_a_nest_lock(corners, tmp_path, mode):
    results = measure(tmp_path, corners, "nest_lock", mode=mode)
    assert results.process.stdout == "2 0 0 1\n"
    assert not announcements(results.process)
    assert all(row["file"].endswith("corners.c") for row in results.profile["constructs"])


@pytest.mark.parametrize("scenario, printed", [
    ("pauses", "0 0 -1 -1\n"), ("predefined_allocators", "8\n"), ("one_doacross", "9\n"),
])
def test_corners_that_need_no_announcement(corners, tmp_path, scenario, printed):
    results = measure(tmp_path, corners, scenario)
    assert results.process.stdout == printed and not announcements(results.process)


def test_fortran_nest_locks_and_short_affinity_buffers(tmp_path):
    results = measure(tmp_path, compile_with("gfortran", "corners.f90", tmp_path / "corners"))
    assert results.process.stdout == "2 0\n8 abcd\n6 uvwx\n"


@pytest.mark.parametrize("scenario, use, call, outcome", [
    ("huge_step", "2^63", "GOMP_loop_ull_nonmonotonic_dynamic_start", "differ from libgomp's"),
    ("pool", "pool_size", "omp_init_allocator", "differ from libgomp's"),
    ("memory_space", "memory space", "omp_init_allocator", "differ from libgomp's"),
    ("wide_teams", "fewer threads", "GOMP_teams_reg", "differ from libgomp's"),
    ("nest_lock_of_parent", "nest lock", "omp_set_nest_lock", "differ from libgomp's"),
    ("scan", "omp scan", "GOMP_loop_start", "abort"),
    ("empty_doacross", "empty doacross", "GOMP_loop_doacross_static_start", "abort"),
    ("two_doacross", "64-bit unsigned", "GOMP_loop_ull_doacross_static_start", "abort"),
])
def test_a_difference_is_announced_once(corners, tmp_path, scenario, use, call, outcome):
    [line] = announcements(launch(tmp_path, corners, scenario, OMP_THREAD_LIMIT=8))
    assert use in line and f"({call})" in line and outcome in line


def test_a_pause_with_thread_local_data_is_announced(tmp_path):
    program = compile_with("gcc", "corners.c", tmp_path / "corners", "-DTHREADPRIVATE")
    [line] = announcements(launch(tmp_path, program, "pauses"))
    assert "threadprivate" in line and "(omp_pause_resource_all)" in line


@pytest.mark.parametrize("compiler", ["gfortran", "flang-22"])
def test_fortran(tmp_path, compiler):
    program = compile_with(compiler, "solver.f90", tmp_path / "solver", "-cpp",
                           *["-L/usr/lib/llvm-19/lib"] * (compiler != "gfortran"))
    results = measure(tmp_path, program, OMP_PLACES="threads")
    assert results.process.stdout == "15150\n" + "T\n4 T\n" * (compiler == "gfortran")
    assert forks(results, "solver.f90") == 3
    assert all(row["file"].endswith("solver.f90") for row in results.profile["constructs"])
    assert ("GCC's code" in results.summary) == (compiler == "gfortran")


def test_a_clang_build_with_a_gcc_library_keeps_the_rules_of_libomp(tmp_path):
    (tmp_path / "main.c").write_text("""#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
int entry(void);
int main(void) {
    setenv("OMP_NUM_THREADS", "3", 1);
    printf("%d threads\\n", omp_get_max_threads());
    return !entry();
}""")
    library = compile_with("gcc", "module.c", tmp_path / "libgcc_built.so", "-shared", "-fPIC")
    program = compile_with(harness.CLANG, tmp_path / "main.c", tmp_path / "main", library)
    assert measure(tmp_path, program, OMP_NUM_THREADS=2).process.stdout == "3 threads\n"


def test_the_stand_in_beats_an_rpath(tmp_path):
    shutil.copy(libgomp(), tmp_path)
    program = compile_with("gcc", "habits.c", tmp_path / "habits",
                           f"-Wl,--disable-new-dtags,-rpath,{tmp_path}")
    assert forks(measure(tmp_path, program, "constructs"), "habits.c") == 5


def test_a_build_with_address_sanitizer(tmp_path):
    program = compile_with("gcc", "../harm/tour.c", tmp_path / "tour", "-fsanitize=address")
    assert measure(tmp_path, program).process.returncode == 0


def test_a_script_starts_it_in_another_folder(habits, tmp_path):
    results = measure(tmp_path, "sh", "-c", 'cd / && LD_LIBRARY_PATH= "$0" constructs; echo done',
                      habits)
    assert forks(results, "habits.c") == 5
    assert results.process.stderr.count("Results in") == 1


def wheel(folder, name):
    """An extension module with a renamed copy of libgomp beside it, as auditwheel makes them."""
    folder.mkdir()
    renamed = libgomp().read_bytes().replace(b"libgomp.so.1\0", name.encode() + b"\0")
    (folder / name).write_bytes(renamed)
    harness.check(["gcc", "-fopenmp", "-O2", "-g", "-fPIC", "-c", SOURCES / "module.c"], cwd=folder)
    harness.check(["gcc", "-shared", "module.o", name, "-Wl,--disable-new-dtags,-rpath,$ORIGIN",
                   "-o", "module.so"], cwd=folder)
    return folder / "module.so"


def test_python_with_wheels_and_a_clang_module_has_one_runtime(build, tmp_path):
    modules = [wheel(tmp_path / "one", "libgomp-a.so"), build("gcc/module.c", "-shared", "-fPIC"),
               wheel(tmp_path / "two", "libgomp-b.so"),
               compile_with("gcc", "module.c", tmp_path / "plain.so", "-shared", "-fPIC")]
    script = CALL + "; print('libgomp' in open('/proc/self/maps').read(), file=sys.stderr)"
    results = measure(tmp_path, sys.executable, "-c", script, *modules)
    assert results.process.stdout == "[2, 2, 2, 2]\n"
    assert results.process.stderr.startswith("False\n")
    assert sum(row["count"] for row in results.rows("parallel")) == 4
    assert results.profile["threads"] == 2


@pytest.mark.parametrize("tunables", [None, "glibc.malloc.tcache_count=3"])
def test_a_library_with_much_static_thread_local_storage(tmp_path, tunables):
    module = compile_with("gcc", "module.c", tmp_path / "module.so", "-shared", "-fPIC",
                          "-ftls-model=initial-exec")
    program = compile_with("gcc", "module_user.c", tmp_path / "user", module)
    results = measure(tmp_path, program, "an argument", GLIBC_TUNABLES=tunables)
    assert forks(results, "module.c") == 1


@pytest.mark.parametrize("macro, symbol, construct", [
    ("TARGET", "GOMP_target_ext", "omp target"),
    ("SCAN", "GOMP_loop_start", "omp scan"),
    ("DETACH", "omp_fulfill_event", "omp task detach"),
    ("CANCEL", "GOMP_cancel", "OMP_CANCELLATION=true"),
    ("MEMORY", "omp_target_is_present", "device memory"),
])
def test_what_libomp_lacks_is_refused(tmp_path, macro, symbol, construct):
    program = compile_with("gcc", "lacking.c", tmp_path / "lacking", f"-D{macro}")
    module = compile_with("gcc", "lacking.c", tmp_path / "lacking.so", f"-D{macro}", "-shared",
                          "-fPIC", "-fno-plt", "-Dmain=entry")
    for *command, culprit in [[program], ["sh", "-c", '"$0"; exit', program],
                              [sys.executable, "-c", CALL, module]]:
        done = launch(tmp_path, *command, culprit, OMP_CANCELLATION="true")
        assert (done.returncode, done.stdout) == (126, "")
        [line] = done.stderr.splitlines()
        assert f"({symbol})" in line and construct in line and str(culprit) in line
        assert not (tmp_path / "results").exists()


def test_fortran_with_long_integers_is_refused(tmp_path):
    program = compile_with("gfortran", "solver.f90", tmp_path / "solver", "-cpp",
                           "-fdefault-integer-8")
    done = launch(tmp_path, program)
    assert (done.returncode, done.stdout) == (126, "") and "_8_)" in done.stderr


@pytest.mark.parametrize("flags", [["-static"], ["-s", "-Wl,--as-needed", libgomp("libgomp.a")]])
def test_a_static_libgomp_is_named(tmp_path, flags):
    program = compile_with("gcc", "habits.c", tmp_path / "habits", *flags)
    done = launch(tmp_path, *["env"] * (flags != ["-static"]), program, "constructs")
    assert (done.returncode, done.stdout) == (0, "24750 10\n")
    assert f"nothing was measured: {program} has a static libgomp" in done.stderr


@pytest.mark.parametrize("before, scenario, cause", [
    (["env", "OMP_TOOL=disabled"], "constructs", "OMP_TOOL=disabled"),
    (["env", "OMP_TOOL_LIBRARIES=other.so"], "constructs", "OMP_TOOL_LIBRARIES to 'other.so'"),
    (["env", "-i"], "constructs", "clears the environment"),
    ([], "nothing", "reached no OpenMP construct"),
    (["ls"], "/", "has no OpenMP"),
])
def test_why_nothing_was_measured(habits, tmp_path, before, scenario, cause):
    done = launch(tmp_path, *before, habits, scenario)
    assert done.returncode == 0
    [line] = done.stderr.splitlines()
    assert line.startswith("ompscope: nothing was measured: ") and cause in line
    assert not (tmp_path / "results").exists()


def test_every_symbol_of_libgomp_is_provided_or_refused(tmp_path):
    def exported(library):
        listed = harness.check(["nm", "-D", "--defined-only", "-j", library]).stdout
        return {name.replace("@@", "@") for name in listed.split() if "@" in name}

    stand_in = harness.BUILD / "gomp-stand-in.so"
    [libomp] = [line.split()[2] for line in harness.check(["ldd", stand_in]).stdout.splitlines()
                if "libomp" in line]
    rest = exported(libgomp()) - exported(stand_in) - exported(libomp)
    names = [name.split("@")[0] for name in rest if "ACC_" not in name and "PLUGIN" not in name]
    assert len(names) > 30
    for name in [*names, "acc_init", "GOMP_target"]:
        harness.check(["gcc", "-xc", "-", "-fno-builtin", "-lgomp", "-o", tmp_path / "user"],
                      input=f"int {name}(void); int main(void) {{ return {name}(); }}")
        done = launch(tmp_path, tmp_path / "user")
        assert done.returncode == 126 and f"({name})" in done.stderr


def test_ordered_and_doacross_loops_keep_their_static_chunks(tmp_path):
    results = measure(tmp_path, compile_with("gcc", "chunks.c", tmp_path / "chunks"))
    assert results.process.stdout.split() == ["012012012012", "001122001122", "210210210210",
                                              "012012012012", "012012012012"]
    assert {row["file"] for row in results.rows("loop")} == {str(SOURCES / "chunks.c")}
