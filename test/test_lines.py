"""Every construct is reported at its own file, line and function."""

import os
import platform
import re
import shutil
import socket

import pytest

from harness import CLANG, COMMAND, PROGRAMS, check, line_of
from offloading import FOR_HOST_DEVICE, LLVM, launch

CONSTRUCTS = "lines/constructs.c"
TAILS = "lines/tails.c"
NAMES = "lines/names.cpp"
LIBRARY = "lines/library.c"
USER = "lines/library_user.c"
FORTRAN = "lines/constructs.f90"
ORPHANS = "lines/orphans.c"
INLINED = "lines/inlined.cpp"
HEADER = "lines/inlined.hpp"

decodes_calls = pytest.mark.skipif(platform.machine() != "x86_64",
                                   reason="calls are decoded on x86-64 only")

REGION = "parallel implicit_barrier"
LOOP = "loop implicit_barrier"
TASKLOOP = "taskloop task taskgroup"

# From each tag in a program to its function and the kinds of row at its line.
IN_CONSTRUCTS = {
    "region": ("worksharing", REGION),
    "static": ("worksharing", LOOP),
    "dynamic": ("worksharing", LOOP),
    "ordered": ("worksharing", "ordered"),
    "sections": ("worksharing", "sections implicit_barrier"),
    "single": ("worksharing", "single implicit_barrier"),
    "masked": ("worksharing", "masked"),
    "barrier": ("worksharing", "barrier"),
    "critical": ("worksharing", "critical"),
    "lock": ("worksharing", "lock"),
    "combined": ("combined", f"{REGION} loop"),
    "taskgroup": ("tasking", "taskgroup"),
    "outer_task": ("tasking", "task"),
    "inner_task": ("tasking", "task"),
    "taskwait": ("tasking", "taskwait"),
    "first_taskloop": ("tasking", TASKLOOP),
    "second_taskloop": ("tasking", TASKLOOP),
    "inlined": ("inlined", REGION),
    "unrolled": ("unrolled", REGION),
    "main": ("main", REGION),
}
IN_TAILS = {
    "direct": ("direct", REGION),
    "chained": ("last_link", REGION),
    "pointed_to": ("pointed_to", REGION),
    "orphaned": ("orphaned_barrier", "barrier"),
    "loop": ("orphaned_loop", LOOP),
    "outer": ("bodies", REGION),
    "nested": ("bodies", "parallel"),
    "ends_region": ("bodies", "barrier"),
    "tasks": ("bodies", REGION),
    "parent": ("bodies", "task"),
    "child": ("bodies", "task"),
    "ends_task": ("bodies", "taskwait"),
    # Either of two directives can be meant, so the call that led there is named.
    "ambiguous": ("main", REGION),
    "main": ("main", REGION),
}
IN_FORTRAN = {
    "region": ("solve", REGION),
    "loop": ("solve", LOOP),
    "critical": ("solve", "critical"),
    "next_critical": ("solve", "critical"),
    "barrier": ("solve", "barrier"),
    "single": ("solve", "single implicit_barrier"),
    "task": ("solve", "task"),
    "taskwait": ("solve", "taskwait"),
    "taskgroup": ("solve", "taskgroup"),
    "second_barrier": ("solve", "barrier"),
    "sections": ("solve", LOOP),
    "masked": ("solve", "masked"),
    "ordered_loop": ("solve", LOOP),
    "ordered": ("solve", "ordered"),
    "third_barrier": ("solve", "barrier"),
    "fourth_barrier": ("solve", "barrier"),
    "outside": ("outside", REGION),
    "in_outside": ("outside", "critical"),
    "main": ("prog", REGION),
    "second_main": ("prog", REGION),
    "in_main": ("prog", "critical"),
    "inner": ("inner", REGION),
}
IN_ORPHANS = {
    "region": ("main", REGION),
    "dynamic": ("dynamic", LOOP),
    "own": ("main", LOOP),
    "static": ("fixed", "implicit_barrier"),
    "sections": ("sections", LOOP),
    "single": ("single", "single implicit_barrier"),
    "ordered_loop": ("ordered", LOOP),
    "ordered": ("ordered", "ordered"),
    "taskgroup": ("group", "taskgroup"),
    "own_taskgroup": ("main", "taskgroup"),
    "own_single": ("main", "single"),
    "barrier": ("main", "implicit_barrier"),
    "last": ("main", "loop"),
}
IN_INLINED = {
    **dict.fromkeys(["first_macro", "second_macro", "range"], ("combined", f"{REGION} loop")),
    **dict.fromkeys(["variant", "after_variant", "shared_macro", "argument", "sections"],
                    ("separate", LOOP)),
    "region": ("separate", REGION),
    "single": ("separate", "single implicit_barrier"),
    "static": ("separate", "implicit_barrier"),
}
IN_HEADER = {
    "orphaned": ("orphaned", LOOP),
    "critical": ("guarded", "critical"),
    "barrier": ("guarded", "implicit_barrier"),
}
IN_LIBRARY = {
    "call": ("library_call", REGION),
    "jump": ("library_jump", REGION),
}


def places(results):
    return {(row["kind"], row["file"], row["line"], row["function"])
            for row in results.profile["constructs"]}


def expected(source, tags):
    return {(kind, str(PROGRAMS / source), line_of(source, tag), function)
            for tag, (function, kinds) in tags.items() for kind in kinds.split()}


def labels(results):
    """The functions of a profile that has no lines, less their offsets."""
    rows = results.profile["constructs"]
    assert {(row["file"], row["line"]) for row in rows} == {("", 0)}
    return {re.fullmatch(r"(.+)\+0x[0-9a-f]+", row["function"])[1] for row in rows}


def build_with_gcc(source, folder, *flags):
    """Links with libomp, since GCC's own runtime has no tool interface."""
    path = folder / "by_gcc"
    check(["gcc", "-fopenmp", "-O2", "-g", *flags, "-c", source, "-o", f"{path}.o"])
    check([CLANG, "--driver-mode=g++", "-fopenmp", f"{path}.o", "-o", path])
    return path


def build_library(build, *flags):
    return build(LIBRARY, "-shared", "-fPIC", *flags, name="liblines.so")


def build_user(build, *flags):
    return build(USER, f"-L{build_library(build).parent}", "-llines", *flags)


def split_off_debug_file(program, folder):
    stripped, debug_file = folder / "stripped", folder / "stripped.debug"
    check(["objcopy", "--only-keep-debug", program, debug_file])
    check(["objcopy", "--strip-all", f"--add-gnu-debuglink={debug_file}", program, stripped])
    return stripped, debug_file


@pytest.mark.parametrize("flags", ["", "-O0", "-fno-pie -no-pie", "-gdwarf-4 -gz", "-gsplit-dwarf"])
def test_each_construct_has_its_own_place(build, measure, flags):
    results = measure(build(CONSTRUCTS, *flags.split()))
    assert places(results) == expected(CONSTRUCTS, IN_CONSTRUCTS)


def test_copies_of_a_call_are_one_row_and_taskloops_are_two(build, measure):
    results = measure(build(CONSTRUCTS))
    assert results.row("parallel", line_of(CONSTRUCTS, "unrolled"))["count"] == 4
    assert results.row("parallel", line_of(CONSTRUCTS, "inlined"))["count"] == 2
    assert results.row("task", line_of(CONSTRUCTS, "first_taskloop"))["count"] == 2
    assert results.row("task", line_of(CONSTRUCTS, "second_taskloop"))["count"] == 3


@decodes_calls
def test_lines_need_no_source(build, measure):
    results = measure(build(CONSTRUCTS, f"-fdebug-prefix-map={PROGRAMS}=/elsewhere"))
    assert places(results) == {(kind, f"/elsewhere/{CONSTRUCTS}", line, function)
                               for kind, _, line, function in expected(CONSTRUCTS, IN_CONSTRUCTS)}


@decodes_calls
@pytest.mark.parametrize("flags", ["", "-fno-pie -no-pie", "-fno-plt"])
def test_tail_calls_are_followed(build, measure, flags):
    assert places(measure(build(TAILS, *flags.split()))) == expected(TAILS, IN_TAILS)


@decodes_calls
def test_merged_directives_are_not_mistaken_for_one_of_them(build, measure):
    [row] = measure(build("lines/merged.c")).rows("parallel")
    assert (row["line"], row["count"]) == (line_of("lines/merged.c", "function"), 2)


@decodes_calls
@pytest.mark.parametrize("flags", ["-O2", "-O0"])
def test_cpp_names_are_as_written(build, measure, flags):
    results = measure(build(NAMES, flags))

    def function(kind, tag):
        return results.row(kind, line_of(NAMES, tag))["function"]

    assert function("parallel", "anonymous") == "(anonymous namespace)::hidden"
    assert function("loop", "method") == "solver::Grid::relax"
    assert function("task", "task") == "solver::Grid::relax"
    assert function("critical", "in_task") == "solver::Grid::relax"
    assert function("parallel", "template") == "solver::scale<double>"
    assert re.fullmatch(r"main::.+::operator\(\)", function("parallel", "lambda"))


@decodes_calls
@pytest.mark.parametrize("flags", ["-O2", "-Os"])
def test_gcc_lines_are_the_directives(measure, tmp_path, flags):
    found = places(measure(build_with_gcc(PROGRAMS / CONSTRUCTS, tmp_path, flags)))
    # For the other constructs, GCC's code gives the runtime no call or no address to report.
    reported = {tag: place for tag, place in IN_CONSTRUCTS.items()
                if tag not in ("static", "sections", "single", "masked", "barrier")}
    assert found >= expected(CONSTRUCTS, reported)
    assert {line for _, _, line, _ in found} <= {line_of(CONSTRUCTS, tag) for tag in IN_CONSTRUCTS}


@decodes_calls
def test_gcc_bodies_without_padding_between_them(measure, tmp_path):
    results = measure(build_with_gcc(PROGRAMS / NAMES, tmp_path, "-Os"))
    assert {row["line"] for row in results.rows("parallel")} == {
        line_of(NAMES, tag) for tag in ("anonymous", "method", "template", "lambda")}


def test_a_gcc_loop_is_not_placed_in_an_inlined_iterator(measure, tmp_path):
    source = "lines/iterators.cpp"
    row = measure(build_with_gcc(PROGRAMS / source, tmp_path)).row("loop")
    assert (row["line"], row["function"]) == (line_of(source, "loop"), "main")


def test_the_reduction_of_a_league_belongs_to_its_construct(build, measure):
    source = "lines/teams.c"
    results = measure(build(source))
    assert results.rows("reduction")
    assert {place[2:] for place in places(results)} == {(line_of(source, "teams"), "main")}


def test_gcc_barriers_are_not_placed_in_inlined_containers(measure, tmp_path):
    source = "lines/containers.cpp"
    assert places(measure(build_with_gcc(PROGRAMS / source, tmp_path))) == expected(source, {
        "region": ("main", REGION), "static": ("main", "implicit_barrier"),
        "sections": ("main", LOOP)})


@decodes_calls
def test_a_directive_is_not_part_of_the_function_inlined_before_it(build, measure):
    source = "lines/target.c"
    results = launch(measure, build(source, *FOR_HOST_DEVICE))
    assert results.rows("target") and results.rows("transfer")
    assert {place[2:] for place in places(results)} == {(line_of(source, "target"), "solve")}


@decodes_calls
@pytest.mark.parametrize("flags", ["-O0", "-O2", f"-O0 -fdebug-prefix-map={PROGRAMS}=/elsewhere"])
def test_the_task_of_a_deferred_target_has_its_line(build, measure, flags):
    source = "lines/deferred.c"
    results = launch(measure, build(source, *FOR_HOST_DEVICE, *flags.split()))
    assert {(row["line"], row["function"], row["count"]) for row in results.rows("task")} == {
        (line_of(source, tag), "main", 1) for tag in ("first", "second", "enter", "update")}


def measure_built(measure, folder, compiler, source, *flags):
    check([compiler, "-fopenmp", *flags, PROGRAMS / source, f"-L{LLVM}", "-o", "program"],
          cwd=folder)
    return launch(measure, folder / "program")


def measure_fortran(measure, folder, compiler, *flags):
    return measure_built(measure, folder, compiler, FORTRAN, *flags)


@decodes_calls
@pytest.mark.parametrize("flags", ["-O0", "-O2", "-Os", "-O2 -flto"])
def test_gcc_constructs_of_inlined_helpers_are_not_the_callers(measure, tmp_path, flags):
    results = measure_built(measure, tmp_path, "gcc", ORPHANS, "-g", *flags.split())
    assert places(results) == expected(ORPHANS, IN_ORPHANS)
    assert {row["count"] for row in results.rows("loop")} == {2}


@decodes_calls
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_gcc_macros_variants_and_headers(measure, tmp_path, level):
    results = measure_built(measure, tmp_path, "g++", INLINED, "-g", level)
    assert places(results) == expected(INLINED, IN_INLINED) | expected(HEADER, IN_HEADER)


@decodes_calls
@pytest.mark.parametrize("level", ["-O0", "-O1", "-O2", "-O3"])
@pytest.mark.parametrize("compiler, source", [("gcc", "steps.c"), ("gfortran", "steps.f90")])
def test_gcc_static_loops_and_bodies_of_tasks(measure, tmp_path, compiler, source, level):
    source = f"lines/{source}"
    results = measure_built(measure, tmp_path, compiler, source, "-g", level)
    assert places(results) == expected(source, {
        **dict.fromkeys(["first", "second", "after_nowait", "barrier"],
                        ("steps", "implicit_barrier")),
        **dict.fromkeys(["single", "creator"], ("steps", "single implicit_barrier")),
        "region": ("steps", REGION), "group": ("steps", "taskgroup"), "task": ("steps", "task")})
    assert {row["count"] for row in results.rows("implicit_barrier")
            if row["line"] != line_of(source, "region")} == {6}


@decodes_calls
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_gcc_nested_macros_in_an_inlined_function(measure, tmp_path, level):
    source = "lines/macros.cpp"
    found = places(measure_built(measure, tmp_path, "g++", source, "-g", level))
    assert {place[:3] for place in found} == {place[:3] for place in expected(source, {
        "region": ("", REGION), "loop": ("", LOOP), "ordered": ("", "ordered"),
        "single": ("", "single implicit_barrier"), "sections": ("", LOOP),
        "named": ("", LOOP), "critical": ("", "critical")})}


@decodes_calls
def test_gcc_constructs_stay_in_an_inlined_function_without_source(measure, tmp_path):
    source = "lines/macros.cpp"
    results = measure_built(measure, tmp_path, "g++", source, "-g", "-O2",
                            f"-fdebug-prefix-map={PROGRAMS}=/elsewhere")
    assert results.row("ordered")["line"] == line_of(source, "ordered")
    assert results.row("single")["line"] == line_of(source, "in_single")


@decodes_calls
def test_a_gfortran_loop_keeps_the_line_of_its_call_without_source(measure, tmp_path):
    source = "lines/repeated.f90"
    results = measure_built(measure, tmp_path, "gfortran", source, "-g", "-O1",
                            f"-fdebug-prefix-map={PROGRAMS}=/elsewhere")
    assert results.row("loop")["line"] == line_of(source, "loop")


@decodes_calls
def test_flang_barriers_with_one_borrowed_line_stay_apart(measure, tmp_path):
    source = "lines/barriers.f90"
    results = measure_built(measure, tmp_path, "flang-22", source, "-g", "-O2")
    assert {(row["line"], row["count"]) for row in results.rows("barrier")} == {
        (line_of(source, "inside"), 6), (line_of(source, "after"), 2)}


@decodes_calls
def test_strings_and_comments_hide_no_directive(measure, tmp_path):
    source = "lines/quoting.cpp"
    assert places(measure_built(measure, tmp_path, "g++", source, "-g")) == expected(source, {
        "region": ("main", REGION), "single": ("main", "single implicit_barrier")})


@decodes_calls
@pytest.mark.parametrize("fate, dwarf", [("touched", "-gdwarf-5"), ("removed", "-gdwarf-4")])
def test_gcc_loops_stay_out_of_containers_without_source(measure, tmp_path, fate, dwarf):
    copies = [tmp_path / source for source in (INLINED, HEADER)]
    shutil.copytree(PROGRAMS / "lines", tmp_path / "lines")
    program = build_with_gcc(copies[0], tmp_path, dwarf)
    later = program.stat().st_mtime + 10
    for copy in copies:
        os.utime(copy, (later, later)) if fate == "touched" else copy.unlink()
    found = {(kind, file.replace(str(tmp_path), str(PROGRAMS)), line, function)
             for kind, file, line, function in places(measure(program))}
    # A static loop begins without a call, and its barrier has the line of the `for`.
    [(kind, file, line, function)] = static = expected(INLINED, {"static": IN_INLINED["static"]})
    assert found == (expected(INLINED, IN_INLINED) - static | expected(HEADER, IN_HEADER)
                     | {(kind, file, line + 1, function)})


@decodes_calls
@pytest.mark.parametrize("flags", ["-O0", "-O3", "-O2 -flto"])
def test_gfortran_orphans_and_continuations_with_comments(measure, tmp_path, flags):
    source = "lines/orphans.f90"
    results = measure_built(measure, tmp_path, "gfortran", source, "-g", *flags.split())
    assert places(results) == expected(source, {
        "region": ("orphans", REGION), "orphaned": ("orphan", LOOP), "first": ("orphans", LOOP),
        "second": ("orphans", LOOP), "combined": ("orphans", f"{REGION} loop")})


@decodes_calls
def test_gfortran_loops_stay_out_of_their_helpers_without_source(measure, tmp_path):
    source = "lines/orphans.f90"
    results = measure_built(measure, tmp_path, "gfortran", source, "-g", "-O3",
                            f"-fdebug-prefix-map={PROGRAMS}=/elsewhere")
    assert {(row["line"], row["count"]) for row in results.rows("loop")} == {
        (line_of(source, tag), 2) for tag in ("call", "in_first", "in_second", "in_combined")}


@decodes_calls
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_fixed_form_continuations(measure, tmp_path, level):
    source = "lines/fixed_form.f"
    combined = ("fixed", f"{REGION} loop")
    assert places(measure_built(measure, tmp_path, "gfortran", source, "-g", level)) == expected(
        source, {"combined": combined, "region": ("fixed", REGION), "loop": ("fixed", LOOP),
                 "split": combined})


@decodes_calls
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_flang_lines_and_names_are_as_written(measure, tmp_path, level):
    found = places(measure_fortran(measure, tmp_path, "flang-22", "-g", level))
    # flang's debug information has the program's name in capitals.
    assert {(*place, name.replace("PROG", "prog")) for *place, name in found} == expected(
        FORTRAN, IN_FORTRAN)


@decodes_calls
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_gfortran_lines_and_names_are_as_written(measure, tmp_path, level):
    found = places(measure_fortran(measure, tmp_path, "gfortran", "-g", level))
    wanted = expected(FORTRAN, {tag: IN_FORTRAN[tag] for tag in IN_FORTRAN if tag != "masked"})
    # GCC's barriers all look alike.
    assert {place[1:] for place in found} == {place[1:] for place in wanted}
    assert found >= {place for place in wanted if "barrier" not in place[0]}
    assert found >= expected(FORTRAN, {"single": IN_FORTRAN["single"]})


@pytest.mark.parametrize("compiler", ["gfortran", "flang-22"])
def test_fortran_names_without_debug_information(measure, tmp_path, compiler):
    names = labels(measure_fortran(measure, tmp_path, compiler, "-O0"))
    assert {name for name in names if "solve" in name} == {"solve"}


def test_a_source_edited_since_the_build_is_not_believed(measure, tmp_path):
    source = tmp_path / "edited.c"
    shutil.copy(PROGRAMS / CONSTRUCTS, source)
    program = build_with_gcc(source, tmp_path)
    source.write_text(source.read_text().partition("\n")[2])
    later = program.stat().st_mtime + 10
    os.utime(source, (later, later))
    assert measure(program).row("critical")["line"] == line_of(CONSTRUCTS, "critical")


@decodes_calls
@pytest.mark.parametrize("flags", ["", "-fno-plt"])
def test_shared_library(build, measure, flags):
    library = build_library(build)
    results = measure(build_user(build, *flags.split()), LD_LIBRARY_PATH=library.parent)
    assert places(results) == expected(LIBRARY, IN_LIBRARY)
    assert {row["module"] for row in results.profile["constructs"]} == {str(library)}


@pytest.mark.parametrize("fate", ["rebuilt", "removed"])
def test_a_library_that_changed_after_loading_gives_no_lines(build, measure, tmp_path, fate):
    library, other = tmp_path / "liblines.so", tmp_path / "other.so"
    shutil.copy(build_library(build), library)
    shutil.copy(build_library(build, "-O0"), other)
    renamed = (other, library) if fate == "rebuilt" else (library, other)
    results = measure(build_user(build), *renamed, LD_LIBRARY_PATH=tmp_path)
    in_library = [row for row in results.rows("parallel") if row["module"] == str(library)]
    assert [(row["file"], row["line"]) for row in in_library] == [("", 0)]
    assert in_library[0]["function"].startswith("liblines.so+0x")
    cause = "rebuilt" if fate == "rebuilt" else "deleted"
    for text in results.process.stderr, check([COMMAND, "report", results.folder]).stdout:
        assert f"liblines.so: the file was {cause}" in text and "with -g" not in text


@pytest.mark.parametrize("flags", ["", "-Wl,--build-id=none"])
def test_separate_debug_file(build, measure, tmp_path, flags):
    stripped, _ = split_off_debug_file(build(CONSTRUCTS, *flags.split()), tmp_path)
    assert places(measure(stripped)) == expected(CONSTRUCTS, IN_CONSTRUCTS)


@pytest.mark.parametrize("flags", ["", "-Wl,--build-id=none"])
def test_the_debug_file_of_another_build_is_ignored(build, measure, tmp_path, flags):
    stripped, debug_file = split_off_debug_file(build(CONSTRUCTS, *flags.split()), tmp_path)
    check(["objcopy", "--only-keep-debug", build(CONSTRUCTS, "-O0", *flags.split()), debug_file])
    assert labels(measure(stripped)) == {"stripped"}


def test_no_debug_server_is_asked(build, measure, tmp_path):
    stripped, debug_file = split_off_debug_file(build(CONSTRUCTS), tmp_path)
    debug_file.unlink()
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        results = measure(stripped, DEBUGINFOD_URLS=f"http://127.0.0.1:{server.getsockname()[1]}")
        with pytest.raises(BlockingIOError):
            server.accept()
    assert labels(results) == {"stripped"}


@decodes_calls
def test_without_debug_information_functions_and_offsets_are_given(build, measure):
    results = measure(build(TAILS, "-g0"))
    assert labels(results) == {function for function, _ in IN_TAILS.values()}
    assert len(results.profile["constructs"]) == len(expected(TAILS, IN_TAILS))
    assert "-g" in results.process.stderr


@decodes_calls
def test_a_stripped_program_keeps_its_constructs_apart(build, measure):
    results = measure(build(TAILS, "-s"))
    assert labels(results) == {"tails"}
    assert len(results.rows("parallel")) == sum("parallel" in kinds
                                                for _, kinds in IN_TAILS.values())
