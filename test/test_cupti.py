"""The CUPTI collector, built with the real headers, and fed by a stand-in for the GPU."""

import random
import re
import shutil
import signal
import sys
from collections import Counter

import pytest

from harness import BUILD, CLANG, COMMAND, MS, ROOT, check, copy_launcher_libraries, line_of, run
from offloading import (ALSO_PRELOADING, FOR_HOST_DEVICE, TARGET, device_visits, devices, flow,
                        notes, variables)

SOURCE = "offload/constructs.c"
CUDA = BUILD / "cuda"  # `./dev test` puts it there


@pytest.fixture(scope="module")
def tools(tmp_path_factory):
    """A folder with the command, and a library that is built with CUPTI."""
    assert (CUDA / "include/cupti.h").exists(), "run `./dev setup`, which needs micromamba"
    folder = tmp_path_factory.mktemp("cupti")
    check(["meson", "setup", "-Dbuildtype=debug", f"-Dcuda={CUDA}", folder, ROOT])
    check(["ninja", "-C", folder, "libtool.so"], timeout=600)
    copy_launcher_libraries(folder)
    shutil.copy(COMMAND, folder)
    shutil.copy(BUILD / "test/validator/otf2-validate", folder / "test/validator")
    return folder


def pretend_gpu(build, *flags):
    return build("offload/pretend_gpu.c", "-shared", "-fPIC", "-D_GNU_SOURCE",
                 f"-isystem{CUDA}/include", *flags)


@pytest.fixture(scope="module")
def with_cupti(build):
    [library] = [path for path in (CUDA / "lib").iterdir()
                 if re.fullmatch(r"libcupti\.so\.\d+", path.name)]
    return pretend_gpu(build, f"-Wl,-soname,{library.name}")


@pytest.fixture
def launch_on_gpu(tools, with_cupti, build, measure):
    def launch(source, *arguments, gpu=with_cupti, **settings):
        return measure("timeout", 60, tools / "ompscope", "run", *ALSO_PRELOADING, gpu,
                       build(source, *FOR_HOST_DEVICE), *arguments, OMP_TOOL_LIBRARIES=None,
                       **settings)
    return launch


@pytest.fixture
def on_gpu(launch_on_gpu):
    def run_regions(gpu, **settings):
        results = launch_on_gpu(SOURCE, "regions", gpu=gpu, **settings)
        assert results.process.stdout == "8\n"
        region = results.row("target", line_of(SOURCE, "region"))
        assert variables(region) == {"a": 8000, "b": 4000, "c": 4000}
        assert region["kernels"]["count"] == 1 and results.profile["threads"] == 2
        return results
    return run_regions


def test_work_is_tied_to_its_construct_and_device(on_gpu, with_cupti, outputs):
    results = on_gpu(with_cupti, OMPSCOPE_OUTPUTS=outputs)
    assert not results.profile["notes"]
    line = line_of(SOURCE, "teams")
    kernels, launches = results.row("kernel", line), results.row("launch", line)
    assert kernels["count"] == launches["count"] == 3
    assert 0 < kernels["time_ns"] <= launches["time_ns"] * 1.01
    for row in [*results.rows("transfer"), *devices(results.profile).values()]:
        for key in {"to_device", "from_device"} & row.keys():
            assert row[key]["device_bytes"] == row[key]["bytes"]
    second = devices(results.profile)[1]
    assert (second["type"], second["timed_by"]) == ("sm_90", "device")
    assert second["kernels"]["count"] == 1 and flow(second, "to_device") == (2, 8040)
    assert second["busy_ns"] == pytest.approx(
        second["kernels"]["time_ns"] + second["to_device"]["device_time_ns"]
        + second["from_device"]["device_time_ns"], abs=20)


def test_streams_have_each_transfer_once_on_the_clock_of_the_host(on_gpu, with_cupti):
    results = on_gpu(with_cupti, OMPSCOPE_CLOCK="monotonic")
    visits = device_visits(results)
    assert Counter(visit.location for visit in visits if visit.rma) == {
        "Device 0, stream 13": 9, "Device 1, stream 13": 3}
    place = f"@constructs.c:{line_of(SOURCE, 'region')}"
    [kernel] = [visit for visit in visits if visit.region == f"kernel: pretended {place}"]
    assert kernel.construct == f"!$omp target {place}"
    events = check(["otf2-print", "-L", 0, results.folder / "traces.otf2"]).stdout
    begin, end = map(int, re.findall(rf'(\d+) +Region: "launch kernel {place}"', events))
    assert begin - 5000 <= kernel.begin <= kernel.end <= end + 5000


def test_work_in_a_pause_is_left_out_whenever_it_is_delivered(launch_on_gpu):
    results = launch_on_gpu("paths/targets.c")
    assert results.row("kernel")["count"] == results.row("launch")["count"] == 3
    assert len([visit for visit in device_visits(results) if visit.rma]) == 6


def union(intervals):
    total = reached = 0
    for begin, end in sorted(intervals):
        total += max(0, end - max(begin, reached))
        reached = max(reached, end)
    return total


@pytest.mark.parametrize("seed", range(2))
def test_other_work_in_any_order_and_dropped_records(on_gpu, with_cupti, outputs, tmp_path, seed):
    chance = random.Random(seed)
    work = [(chance.choice("ktfpm"), chance.randrange(3), begin,
             begin + chance.randrange(1000, 80_000), chance.randrange(1, 2**33))
            for begin in (chance.randrange(10_000_000) for _ in range(200))]
    others = tmp_path / "others"
    others.write_text("".join(" ".join(map(str, row)) + "\n" for row in work))
    results = on_gpu(with_cupti, PRETEND_OTHERS=others, OMPSCOPE_OUTPUTS=outputs)
    device = devices(results.profile)[3]
    assert device["busy_ns"] == pytest.approx(union(row[2:4] for row in work), rel=0.005)
    assert device["kernels"]["count"] == sum(row[0] == "k" for row in work)
    for kind, key in zip("tfpm", ["to_device", "from_device", "between_devices", "memsets"]):
        assert device[key]["device_bytes"] == sum(row[4] for row in work if row[0] == kind)
    assert results.profile["dropped_device_records"] == 7 and "dropped 7 records" in notes(results)
    if "otf2" in outputs:
        assert Counter(v.location for v in device_visits(results) if v.group == "Device 3") == (
            Counter(f"Device 3, stream {row[1]}" for row in work))


def test_the_gain_of_not_copying_back_leaves_out_the_kernel(launch_on_gpu, outputs):
    results = launch_on_gpu("offload/waste.c", "comes_back", PRETEND_LATE_MS=400,
                            OMPSCOPE_OUTPUTS=outputs)
    assert results.row("target")["from_device"]["time_ns"] > 300 * MS
    [finding] = [each for each in results.profile["findings"] if each["kind"] == "round_trip"]
    assert finding["variable"] == "a" and 0 < finding["gain_ns"] < 100 * MS


def test_a_crash_tells_of_the_kernels_that_it_took_along(launch_on_gpu, outputs):
    results = launch_on_gpu(SOURCE, "crash", status=-signal.SIGABRT, OMPSCOPE_OUTPUTS=outputs)
    assert results.row("launch")["count"] == 1 and not results.rows("kernel")
    assert "before device 0 had reported 1 of its kernels" in notes(results)


def assert_host_side(results, cause):
    [note] = results.profile["notes"]
    assert note.startswith("GPU times are as the host saw them") and cause in note
    assert devices(results.profile)[0]["timed_by"] == "host"
    assert sum(bool(visit.rma) for visit in device_visits(results)) == 12


def test_the_real_library_without_a_driver(on_gpu, build):
    assert_host_side(on_gpu(pretend_gpu(build), CUDA_VISIBLE_DEVICES=""), "without a driver")


def test_another_profiler(on_gpu, with_cupti):
    assert_host_side(on_gpu(with_cupti, PRETEND_TAKEN=1), "another profiler")


def test_a_library_that_is_no_cupti(on_gpu, build, with_cupti, tmp_path):
    soname = re.search(r"libcupti\.so\.\d+", check(["readelf", "-d", with_cupti]).stdout)[0]
    shutil.copy(build("offload/device_start.c", "-shared"), tmp_path / soname)
    assert_host_side(on_gpu(pretend_gpu(build), LD_LIBRARY_PATH=tmp_path), "can't be loaded")


def test_cupti_is_not_loaded_without_a_cuda_device(tools, build, measure):
    results = measure("timeout", 60, tools / "ompscope", "run", build(SOURCE, *FOR_HOST_DEVICE),
                      "globals", LD_DEBUG="files", OMP_TOOL_LIBRARIES=None)
    assert "libtool.so" in results.process.stderr and "libcupti" not in results.process.stderr


@pytest.mark.parametrize("is_taken", [False, True])
def test_the_gpu_check_tells_right_from_wrong(tools, with_cupti, is_taken):
    done = run([sys.executable, ROOT / "test/gpu/check.py", "--build", tools, "--clang", CLANG,
                "--flags=" + " ".join(TARGET),
                f"--set=LD_PRELOAD={with_cupti}:{tools}/libompscope-offload.so",
                *["--set=PRETEND_TAKEN=1"] * is_taken])
    assert done.returncode == is_taken, done.stdout + done.stderr
    assert done.stdout.endswith("14 passed, 5 failed\n" if is_taken else "19 passed, 0 failed\n")
