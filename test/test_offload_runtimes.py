"""Offload under scripted runtimes: both forms of each callback, and what LLVM 19 never reports."""

import random
from collections import Counter

import pytest

from harness import MS, repairs
from offloading import device_visits, devices, flow, wasted
from scripted import ompt
from scripted.ompt import BEGIN, END
from scripted.script import Script, address

PLAIN = ["target", "target_data_op", "target_submit", "target_map"]
EMI = [name + "_emi" for name in PLAIN]
TARGET, ENTER_DATA, EXIT_DATA, UPDATE, TARGET_NOWAIT = 1, 2, 3, 4, 9
ALLOC, TO, FROM, DELETE, TRANSFER, MEMSET, ASYNC = 1, 2, 3, 4, 7, 8, 16
HOST = -1


def text(string):
    padded = string.encode().ljust(len(string) // 8 * 8 + 8, b"\0")
    return "a" + ",".join(str(int.from_bytes(padded[i:i + 8], "little"))
                          for i in range(0, len(padded), 8))


def host_memory(index):
    """Zeroes that no callback writes to."""
    return f"d{100_000 + 1000 * index}"


class Offloader:
    """Emits both forms of each callback; the runtime calls those that are registered."""

    def __init__(self, thread):
        self.thread = thread

    def initialize(self, device, type="generic-64bit"):
        self.thread.emit("device_initialize", device, text(type), 0, 0, 0)

    def target(self, endpoint, site, device=0, kind=TARGET):
        self.thread.emit("target_emi", kind, endpoint, device, 0, 0, 0, address(site))
        self.thread.emit("target", kind, endpoint, device, 0, 0, address(site))

    def data(self, type, source, destination, size, ns, site=0):
        """`source` and `destination` are each an address and a device."""
        arguments = [type, *source, *destination, size, address(site)]
        self.thread.emit("target_data_op_emi", BEGIN, 0, 0, 0, *arguments)
        self.thread.emit("target_data_op", 0, 0, *arguments)
        self.thread.spend(ns)
        self.thread.emit("target_data_op_emi", END, 0, 0, 0, *arguments)

    def kernel(self, ns):
        self.thread.emit("target_submit_emi", BEGIN, 0, 0, 1)
        self.thread.emit("target_submit", 0, 0, 1)
        self.thread.spend(ns)
        self.thread.emit("target_submit_emi", END, 0, 0, 1)

    def maps(self, *sizes):
        listed = "a" + ",".join(map(str, sizes))
        for name in "target_map_emi", "target_map":
            self.thread.emit(name, 0, len(sizes), listed, listed, listed, listed, 0)


def one_region(answers=None):
    script = Script(answers)
    main = Offloader(script.main)
    main.initialize(0)
    script.main.emit("device_load", 0, 0, 0, 0, 4096, 0, 0, 1)
    main.target(BEGIN, 5)
    main.maps(400, 100)
    main.data(ALLOC, (host_memory(0), HOST), (0x7000, 0), 400, 1 * MS)
    main.data(TO, (host_memory(0), HOST), (0x7000, 0), 400, 2 * MS)
    main.kernel(4 * MS)
    main.data(FROM, (0x7000, 0), (host_memory(0), HOST), 100, 1 * MS)
    main.data(DELETE, (0x7000, 0), (0, HOST), 0, 1 * MS)
    main.target(END, 5)
    script.main.emit("device_unload", 0, 1)
    script.main.emit("device_finalize", 0)
    return script.finish()


RUNTIMES = {
    "accepts_both": ({}, EMI),
    "rejects_the_second": (dict.fromkeys(PLAIN, "error"), EMI),
    "only_plain": (dict.fromkeys(EMI, "never"), PLAIN),
    "emi_is_unknown": (dict.fromkeys(EMI, "error"), PLAIN),
    "mixed": ({"target_submit_emi": "never", "target_map_emi": "impossible"}, EMI[:2] + PLAIN[2:]),
}


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_one_form_of_each_pair(play, outputs, runtime):
    answers, expected = RUNTIMES[runtime]
    results = play(one_region(answers), OMPSCOPE_OUTPUTS=outputs)
    assert {name for name in results.registered
            if name in EMI + PLAIN and name not in answers} == set(expected)
    assert not {name for name in PLAIN if name + "_emi" not in answers} & set(results.registered)
    region = results.row("target", 5)
    assert (region["count"], region["time_ns"], region["bytes"]) == (1, 9 * MS, 500)
    assert flow(region, "mapped_items") == (2, 500) and region["max_memory_bytes"] == 400
    assert region["kernels"] == {"count": 1, "time_ns": 4 * MS * (EMI[2] in expected)}
    assert region["to_device"]["time_ns"] == 2 * MS * (EMI[1] in expected)
    assert not repairs(results) and "refused" not in results.process.stderr
    device = devices(results.profile)[0]
    assert [device[key] for key in ("initialized", "finalized", "images_loaded", "images_unloaded",
                                    "image_bytes")] == [1, 1, 1, 1, 4096]


def test_a_runtime_with_neither_form_is_named(play):
    results = play(one_region(dict.fromkeys(EMI + PLAIN, "never")))
    assert "target, target_data_op, target_submit" in " ".join(results.process.stderr.split())


def test_copies_between_devices_and_the_operations_of_openmp_6(play):
    script = Script()
    main = Offloader(script.main)
    main.initialize(0)
    main.initialize(1)
    main.data(FROM, (0x7000, 0), (0x8000, 1), 10, MS, site=1)
    main.data(TRANSFER, (0x8000, 1), (0x7000, 0), 20, MS, site=2)
    main.data(TRANSFER + ASYNC, (host_memory(0), HOST), (0x7000, 0), 30, MS, site=3)
    main.data(TRANSFER, (0x7000, 0), (host_memory(0), 2), 40, MS, site=4)
    main.data(MEMSET, (0, HOST), (0x7000, 1), 50, MS, site=5)
    main.data(TRANSFER, (8, HOST), (16, HOST), 60, MS, site=6)
    main.data(99, (8, 0), (16, 1), 70, MS, site=7)
    results = play(script.finish())
    assert {row["line"]: (row["kind"], *row["details"], row["bytes"], *devices(row))
            for row in results.profile["constructs"]} == {
        1: ("transfer", "between_devices", 10, 0), 2: ("transfer", "between_devices", 20, 1),
        3: ("transfer", "to_device", 30, 0), 4: ("transfer", "from_device", 40, 0),
        5: ("memset", 50, 1)}
    assert {v.bytes: (v.group, v.rma, v.remote) for v in device_visits(results) if v.rma} == {
        10: ("Device 0", "RmaPut", "Device 1"), 20: ("Device 1", "RmaPut", "Device 0"),
        30: ("Device 0", "RmaGet", "Process"), 40: ("Device 0", "RmaPut", "Process")}


@pytest.mark.parametrize("kind, found", [(TARGET, True), (TARGET_NOWAIT, False)])
def test_a_copy_that_may_not_have_landed_is_not_hashed(play, kind, found):
    script = Script()
    main = Offloader(script.main)
    main.initialize(0, "gfx90a")
    main.target(BEGIN, 5, kind=kind)
    main.data(TO, (host_memory(0), HOST), (0x7000, 0), 64, MS)
    main.kernel(MS)
    main.data(FROM, (0x7000, 0), (host_memory(0), HOST), 64, MS)
    main.target(END, 5, kind=kind)
    assert [key[:2] for key in wasted(play(script.finish()))] == [("round_trip", 5)] * found


def test_the_gain_of_overlapping_waste_is_its_union(play, outputs):
    script = Script()
    Offloader(script.main).initialize(0)
    for index, thread in enumerate([script.main,
                                    script.new_thread(script.main.now + MS, ompt.INITIAL_THREAD)]):
        for site in 1, 2:
            Offloader(thread).data(TO, (host_memory(index), HOST), (0x7000 << index, 0), 64,
                                   10 * MS, site)
    script.main.spend(5 * MS)
    results = play(script.finish(), OMPSCOPE_OUTPUTS=outputs)
    assert sum(finding["gain_ns"] for finding in results.profile["findings"]
               if finding["kind"] == "duplicate_transfer") == 11 * MS
    assert devices(results.profile)[0]["busy_ns"] == 21 * MS


def test_time_in_target_constructs_is_not_advised_to_run_in_parallel(play, outputs):
    script = Script()
    main = Offloader(script.main)
    main.initialize(0)
    script.main.spend(19 * MS)
    main.target(BEGIN, 5)
    script.main.spend(30 * MS)
    main.kernel(50 * MS)
    script.main.spend(10 * MS)
    main.target(END, 5)
    with script.main.parallel(7, 2):
        pass
    findings = play(script.finish(), OMPSCOPE_OUTPUTS=outputs).profile["findings"]
    assert [finding["gain_ns"] for finding in findings if finding["kind"] == "serial_code"] == [
        pytest.approx(10 * MS, rel=0.01)]


def test_ends_without_begins_and_wild_device_numbers(play, outputs):
    script = Script()
    main = Offloader(script.main)
    main.target(END, 1)
    main.kernel(MS)
    main.data(DELETE, (0x7000, 0), (0, HOST), 0, MS, site=2)
    for depth in range(12):
        main.target(BEGIN, 3, device=[-1, 2**31 - 1, 0][depth % 3])
        main.kernel(MS)
    for _ in range(12):
        main.target(END, 3)
    results = play(script.finish(), OMPSCOPE_OUTPUTS=outputs)
    assert results.row("target", 3)["count"] == 12 and repairs(results) == {"missing_begins": 1}


class RandomOffload:
    """Routines and regions on three devices, and the findings that their definitions give."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.script = Script()
        self.main = Offloader(self.script.main)
        self.live, self.sent, self.allocated = {}, set(), set()
        self.found, self.bytes, self.peak, self.busy = Counter(), Counter(), Counter(), Counter()
        for device in range(3):
            self.main.initialize(device)
        for _ in range(300):
            self.step(self.random.randrange(3), self.random.randrange(6))
        for device, array in list(self.live):
            self.judge(device, array)
        for device in range(3):
            self.script.main.emit("device_finalize", device)
        self.script.finish()

    def judge(self, device, array):
        state = self.live.pop((device, array))
        self.found["unused_transfer"] += state["unread"]
        self.found["unused_allocation"] += not state["used"]
        self.found["repeated_allocation"] += state["used"] and state["repeat"]

    def step(self, device, array):
        key, size, ns = (device, array), 64 + 8 * array, self.random.randrange(1, 1000)
        host, there = (host_memory(array), HOST), (0x10000 * (array + 1), device)
        action = self.random.choice(["kernel", "send", "send", "free"]) if key in self.live else ""
        kind = {"kernel": TARGET, "send": UPDATE, "free": EXIT_DATA, "": ENTER_DATA}[action]
        self.main.target(BEGIN, kind, device, kind)
        self.busy[device] += ns * (action in ("kernel", "send"))
        if action == "kernel":
            self.main.kernel(ns)
            for (where, _), state in self.live.items():
                if where == device:
                    state.update(used=True, unread=False)
        elif action == "send":
            self.main.data(TO, host, there, size, ns)
            self.bytes[device] += size
            self.found["duplicate_transfer"] += key in self.sent
            self.live[key]["unread"] |= key not in self.sent
            self.sent.add(key)
        elif action == "free":
            self.main.data(DELETE, there, (0, HOST), 0, ns)
            self.judge(device, array)
        else:
            self.main.data(ALLOC, host, there, size, ns)
            self.live[key] = {"used": False, "unread": False, "repeat": key in self.allocated}
            self.allocated.add(key)
            in_use = sum(64 + 8 * index for where, index in self.live if where == device)
            self.peak[device] = max(self.peak[device], in_use)
        self.main.target(END, kind, device, kind)


@pytest.mark.parametrize("seed", range(5))
def test_random_programs_agree_with_the_definitions(play, outputs, seed):
    program = RandomOffload(seed)
    results = play(program.script, OMPSCOPE_OUTPUTS=outputs)
    found = Counter()
    for finding in results.profile["findings"]:
        found[finding["kind"]] += finding.get("count", 0)
    assert +found == +program.found
    for number, device in devices(results.profile).items():
        assert (device["bytes"], device["max_memory_bytes"], device["busy_ns"]) == (
            program.bytes[number], program.peak[number], program.busy[number])


def test_a_cuda_device_without_a_driver_keeps_the_times_of_the_host(play):
    script = Script()
    main = Offloader(script.main)
    main.initialize(0, "sm_90")
    main.target(BEGIN, 5)
    main.kernel(MS)
    main.target(END, 5)
    results = play(script.finish(), CUDA_VISIBLE_DEVICES="")
    assert results.process.stderr.count("GPU times are as the host saw them") == 1
    assert results.row("kernel", 5)["time_ns"] == MS


def test_names_stay_text(play):
    script = Script()
    main = Offloader(script.main)
    main.initialize(0, '\x1b[2J"\n')
    main.data(TO, (host_memory(0), HOST), (0x7000, 0), 64, MS, site=1)
    results = play(script.finish())
    assert devices(results.profile)[0]["type"] == '\x1b[2J"\n'
    assert "[2J" in results.process.stderr and "\x1b" not in results.process.stderr
