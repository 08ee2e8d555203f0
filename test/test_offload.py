"""Real programs on LLVM's host device: counts, bytes, lines, variables and the trace."""

import functools
import json
import re
import shutil
import signal
import sys
from collections import Counter

import pytest

from harness import (BUILD, CLANG, COMMAND, LIBRARY, MODES, ROOT, check, copy_launcher_libraries,
                     details, line_of, run)
from offloading import (FOR_HOST_DEVICE, LLVM, build_fortran, device_visits, devices, flow, launch,
                        members, notes, variables, wasted)

SOURCE, FORTRAN = "offload/constructs.c", "offload/constructs.f90"
ARRAY = 8000
line = functools.partial(line_of, SOURCE)
fortran_line = functools.partial(line_of, FORTRAN)


@pytest.fixture(scope="module")
def program(build):
    return build(SOURCE, *FOR_HOST_DEVICE)


@pytest.fixture
def scenario(program, measure, outputs):
    def run_scenario(name, prints):
        results = launch(measure, program, name, OMPSCOPE_OUTPUTS=outputs)
        assert results.process.stdout == f"{prints}\n"
        assert results.profile["complete"] and not results.profile["lost_events"]
        return results
    return run_scenario


def test_regions_and_data_constructs(scenario):
    results = scenario("regions", 8)
    region = results.row("target", line("region"))
    assert (region["count"], region["function"], region["bytes"]) == (1, "regions", 2 * ARRAY)
    assert region["file"].endswith("/test/programs/" + SOURCE)
    assert flow(region, "to_device") == (2, 10_000) and flow(region, "from_device") == (2, 6000)
    assert flow(region, "allocations") == flow(region, "frees") == (3, 14_000)
    assert region["max_memory_bytes"] == 14_000
    assert {v["name"]: (v["map"], v["bytes"]) for v in region["variables"]} == {
        "a": ("to", ARRAY), "b": ("from", 4000), "c": ("tofrom", 4000)}

    transfers = results.row("transfer", line("region"))
    assert (transfers["count"], transfers["bytes"]) == (4, 2 * ARRAY)
    assert variables(transfers) == variables(region)
    sent = transfers["to_device"]
    assert sent["bytes_per_second"] == pytest.approx(sent["bytes"] / sent["time_ns"] * 1e9)
    assert variables(results.row("alloc", line("region"))) == {"a": ARRAY, "b": 4000, "c": 2000}
    assert transfers["time_ns"] + results.row("kernel", line("region"))["time_ns"] < (
        region["time_ns"])

    data = results.row("target_data", line("data"))
    assert details(data) == {"enter": 1, "exit": 1} and variables(data) == {"a": ARRAY, "b": ARRAY}
    assert results.row("target", line("teams"))["bytes"] == 0
    assert [results.row(kind, line("teams"))["count"] for kind in ("kernel", "teams")] == [3, 3]
    assert flow(results.row("target_update", line("update")), "from_device") == (3, 240)
    assert results.row("transfer", line("always"))["variables"][0]["map"] == "always, to"
    assert devices(results.row("target_data", line("exit"))).keys() == {1}

    first, second = devices(results.profile)[0], devices(results.profile)[1]
    assert [flow(first, key)[1] for key in ("to_device", "from_device")] == [18_000, 14_240]
    assert [flow(second, key)[1] for key in ("to_device", "from_device")] == [8040, ARRAY]
    assert [first["max_memory_bytes"], second["max_memory_bytes"]] == [2 * ARRAY, ARRAY]
    assert (first["initialized"], first["finalized"], first["images_loaded"]) == (1, 1, 1)
    assert first["kernels"]["time_ns"] < first["busy_ns"] < first["targets"]["time_ns"]
    assert first["busy_ns"] + first["idle_ns"] == results.profile["wall_ns"]
    assert "Device" in results.process.stderr and "18.0 kB" in results.process.stderr


def test_the_trace_has_each_transfer_and_kernel_once_on_its_device(program, measure):
    visits = device_visits(launch(measure, program, "regions"))
    copies = Counter((v.group, v.rma, v.bytes, v.remote) for v in visits if v.rma)
    assert copies == Counter(
        [("Device 0", "RmaGet", size, "Process") for size in (ARRAY, 2000, ARRAY)]
        + [("Device 0", "RmaPut", size, "Process") for size in (4000, 2000, 80, 80, 80, ARRAY)]
        + [("Device 1", "RmaGet", size, "Process") for size in (ARRAY, 40)]
        + [("Device 1", "RmaPut", ARRAY, "Process")])
    assert f"copy to device: a @constructs.c:{line('region')}" in {v.region for v in visits}
    assert Counter((v.group, v.region, v.construct) for v in visits if not v.rma) == {
        (f"Device {device}", f"kernel @constructs.c:{line(tag)}",
         f"!$omp target @constructs.c:{line(tag)}"): count
        for device, tag, count in [(0, "region", 1), (0, "teams", 3), (1, "always", 1)]}


def test_nowait_runs_on_helpers_that_count_for_nothing(scenario):
    results = scenario("nowait", 9)
    assert results.profile["threads"] == results.profile["most_threads_at_once"] == 1
    assert results.profile["efficiency"]["serial"] == pytest.approx(1, abs=0.001)
    types = Counter(thread["type"] for thread in results.profile["thread_times"])
    assert types == {"initial": 1, "helper": 8}
    region = results.row("target", line("nowait_region"))
    assert {number: device["bytes"] for number, device in devices(region).items()} == {
        0: 2 * ARRAY, 1: 3 * ARRAY}
    assert variables(region) == {"a": ARRAY, "b": 4 * ARRAY}
    assert details(results.row("task", line("nowait_region")))["with_dependences"] == 2
    assert variables(results.row("transfer", line("nowait_enter"))) == {"a": ARRAY}
    assert variables(results.row("free", line("nowait_exit"))) == {"a": ARRAY}


def pointers(row):
    return [(pointer["name"], pointer["line"]) for pointer in row["device_pointers"]]


def test_routines_and_device_pointers(scenario):
    results = scenario("routines", 21)
    assert results.row("alloc", line("first"))["bytes"] == ARRAY
    assert devices(results.row("alloc", line("second")))[1]["bytes"] == 2 * ARRAY
    assert results.row("free", line("free"))["bytes"] == ARRAY
    assert flow(results.row("transfer", line("copy_to")), "to_device") == (1, ARRAY)
    assert flow(results.row("transfer", line("copy_from")), "from_device") == (1, 2000)
    # The host device copies to another by way of the host.
    across = devices(results.row("transfer", line("copy_across")))
    assert flow(across[0], "from_device") == flow(across[1], "to_device") == (1, 4000)
    assert details(results.row("associate", line("associate"))) == {"associated": 1}
    assert details(results.row("associate", line("disassociate"))) == {"disassociated": 1}
    for tag, name in ("pointer", "first"), ("address", "second"):
        assert not results.rows("transfer", line(tag))
        assert pointers(results.row("target", line(tag))) == [(name, line(name))]
    assert not wasted(results)


def test_rectangles_and_asynchronous_copies(scenario):
    results = scenario("more_routines", 1)
    assert flow(results.row("transfer", line("rectangle")), "to_device") == (3, 120)
    assert flow(devices(results.profile)[2], "from_device") == (1, 16)


def test_a_mapper_shows_under_its_variable_by_member(scenario):
    row = scenario("mapper", 3).row("transfer", line("mapper"))
    assert members(row, "left") == {"values": 2 * ARRAY, "weights": 4000, "(structure)": 48,
                                    "(attached pointers)": 16}
    assert members(row, "right") == {"values": 480, "weights": 120, "(structure)": 96,
                                     "(attached pointers)": 32}
    assert sum(variables(row).values()) == row["bytes"]
    maps = {member["name"]: member.get("map") for member in row["variables"][0]["members"]}
    assert (maps["values"], maps["weights"]) == ("tofrom", "to")


def test_members_of_an_object_and_an_update_with_strides(build, measure):
    source = "offload/objects.cpp"
    results = launch(measure, build(source, *FOR_HOST_DEVICE))
    assert results.process.stdout == "1\n"
    method = results.row("transfer", line_of(source, "method"))
    assert variables(method) == {"this->cells": 808}
    assert members(method, "this->cells") == {"(attached pointers)": 8}
    strided = results.row("transfer", line_of(source, "strided"))
    assert variables(strided) == {"grid": strided["bytes"]}


def test_firstprivate_arrays(scenario):
    row = scenario("privates", 7).row("transfer", line("privates"))
    assert {v["name"]: (v["map"], v["bytes"]) for v in row["variables"]} == {
        "small": ("firstprivate", 32), "large": ("firstprivate", ARRAY), "result": ("from", 8)}


@pytest.fixture(scope="module")
def fortran(tmp_path_factory):
    return build_fortran(FORTRAN, tmp_path_factory.mktemp("fortran"))


def test_fortran(fortran, measure, outputs):
    results = launch(measure, fortran, OMPSCOPE_OUTPUTS=outputs)
    assert results.process.stdout.split() == ["4", "5", "7", "3"]
    assert all(row["file"].endswith(FORTRAN) for row in results.profile["constructs"])
    region = results.row("target", fortran_line("region"))
    assert {v["name"]: (v["map"], v["bytes"]) for v in region["variables"]} == {
        "a": ("to", 3 * ARRAY), "b": ("from", 3 * ARRAY)}
    assert variables(results.row("target_data", fortran_line("enter"))) == {"b": ARRAY}
    assert members(results.row("target", fortran_line("mapper")), "left")["values"] == 2 * ARRAY

    pointer, address = (results.row("target", fortran_line(tag)) for tag in ("pointer", "address"))
    assert pointers(pointer) == [("raw", fortran_line("alloc"))] and pointer["bytes"] == 8
    assert pointers(address) == [("view", fortran_line("alloc"))]
    assert members(address, "view") == {"(descriptor)": 48} and variables(address)["view"] == 48

    assert members(results.row("target", fortran_line("resident")), "c").keys() == {"(descriptor)"}
    found = wasted(results)
    assert found["duplicate_transfer", fortran_line("region"), "a"] == (2, 2 * ARRAY)
    assert {name for _, _, name in found} == {"a", "b"}


def test_the_library_alone_names_globals(program, measure, outputs):
    results = measure("timeout", 60, program, "globals", LD_LIBRARY_PATH=LLVM,
                      OMPSCOPE_OUTPUTS=outputs)
    assert variables(results.row("transfer", line("global"))) == {"table": 2 * ARRAY}
    assert variables(results.row("transfer", line("global_update"))) == {"counts": 400}
    assert "libomptarget" not in notes(results)


def test_the_library_alone_has_lines_and_bytes_without_names(program, measure):
    results = measure("timeout", 60, program, "regions", LD_LIBRARY_PATH=LLVM)
    region = results.row("target", line("region"))
    assert region["bytes"] == 2 * ARRAY and not region["variables"]
    assert results.row("teams", line("teams"))["count"] == 3
    assert wasted(results)["duplicate_transfer", line("data"), None] == (1, ARRAY)


def test_the_library_alone_names_fortran_globals(fortran, measure):
    results = measure("timeout", 60, fortran, LD_LIBRARY_PATH=LLVM)
    assert {"a": 3 * ARRAY, "b": 3 * ARRAY} in map(variables, results.rows("transfer"))


def test_without_a_connection_the_summary_gives_the_cure(program, measure):
    results = measure("timeout", 60, program, "globals", LD_LIBRARY_PATH=None)
    assert not results.rows("target")
    said = " ".join(results.process.stderr.split())
    assert "libomptarget is loaded, but" in said and "Use `ompscope run`" in said


def test_without_debug_information_bytes_are_still_exact(build, measure):
    results = launch(measure, build(SOURCE, *FOR_HOST_DEVICE, "-g0"), "globals")
    assert [variables(row) for row in results.rows("target")] == [{"table": 2 * ARRAY}]


def test_an_unknown_version_of_the_arguments_only_turns_names_off(program, build, measure):
    newer, restore = (build("offload/newer_compiler.c", "-shared", "-fPIC", "-D_GNU_SOURCE", *flags)
                      for flags in ([], ["-DRESTORE"]))
    results = measure("timeout", 60, program, "regions",
                      LD_PRELOAD=f"{newer}:{BUILD / 'libompscope-offload.so'}:{restore}")
    assert results.process.stdout == "8\n" and "version 99" in notes(results)
    region = results.row("target", line("region"))
    assert region["bytes"] == 2 * ARRAY and not region["variables"]


def test_a_library_that_is_opened_privately(build, measure):
    library = build(SOURCE, *FOR_HOST_DEVICE, "-shared", "-fPIC")
    results = launch(measure, build("offload/opener.c", "-fno-openmp"), library, "mapper")
    assert results.process.stdout == "3\n"
    assert members(results.row("transfer", line("mapper")), "left")["weights"] == 4000


def test_a_crash_in_a_kernel_keeps_what_came_before(program, measure, outputs):
    results = launch(measure, program, "crash", status=-signal.SIGABRT, OMPSCOPE_OUTPUTS=outputs)
    assert variables(results.row("transfer", line("crash"))) == {"table": ARRAY}
    assert f"in kernel at constructs.c:{line('crash')}" in results.process.stderr
    [device] = [device for device in results.profile["devices"] if device["device"] == 0]
    assert device["kernels"]["time_ns"] < device["busy_ns"] < device["targets"]["time_ns"]


def test_a_child_that_only_exits_gets_no_results(scenario):
    results = scenario("forks", 1)
    assert not list(results.folder.glob("child-*"))
    assert {kind for kind, _, _ in wasted(results)} == {"unused_transfer", "unused_allocation"}


def test_a_child_knows_the_type_of_its_parents_device(scenario):
    results = scenario("child_offloads", 1)
    [device] = [device for device in results.profile["devices"] if device["device"] == 0]
    assert (device["type"], flow(device, "to_device")) == ("generic-64bit", (2, 2 * ARRAY))


def test_names_outlast_the_binary(program, measure, tmp_path):
    copy = shutil.copy(program, tmp_path)
    results = measure("timeout", 60, copy, "globals", LD_LIBRARY_PATH=LLVM)
    (tmp_path / program.name).unlink()
    check([COMMAND, "report", results.folder])
    again = json.loads((results.folder / "profile.json").read_text())
    assert again["constructs"] == results.profile["constructs"]


def test_a_prefix_with_a_space(program, tmp_path):
    prefix = tmp_path / "my tools"
    prefix.mkdir()
    copy_launcher_libraries(prefix)
    shutil.copy(COMMAND, prefix)
    shutil.copy(LIBRARY, prefix)
    done = run([prefix / "ompscope", "run", "--outputs", MODES["profile_only"], program, "globals"],
               cwd=tmp_path)
    assert done.stdout == "2\n" and "ld.so" not in done.stderr
    assert f"constructs.c:{line('global')}" in done.stderr


def test_the_benchmark_prints_both_figures():
    output = check([sys.executable, ROOT / "test/bench/bench.py", "--build", BUILD,
                    "--clang", CLANG, "--cases", "offload", "--rounds", 1, "--scale", 0.001]).stdout
    assert re.search(r"201 tiny regions( +-?[\d.]+){3}\n.*copying 0.3 GB( +-?[\d.]+){3}\n", output)
