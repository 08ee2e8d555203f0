"""Devices, jobs, counters and call paths, on the page and in the exports."""

import collections
import csv

import pytest
from pytest import approx

from bench import generated_ranks
from bench.counting_papi import papi_folder
from harness import BUILD, CLANG, Results, check, environment, line_of
from offloading import FOR_HOST_DEVICE, LLVM, launch
from outputs import ChromeTrace, lanes, ompscope, page_data, time_in
from test_counters import FAULTS, FLAGS, PAGES
from test_jobs import pmi, together
from test_page import MARKUP, compile_napper

KERNELS = "outputs/kernels.c"
KERNEL = f"kernels.c:{line_of(KERNELS, 'kernel')}"


@pytest.fixture
def kernels(build, measure):
    return lambda count, outputs: launch(measure, build(KERNELS, *FOR_HOST_DEVICE), count,
                                         OMPSCOPE_OUTPUTS=outputs)


@pytest.mark.parametrize("count", [5, 5000])
def test_a_devices_rows_add_up_to_the_profile(kernels, count):
    results = kernels(count, "profile,html")
    found, rounding = lanes(results.folder), 0.003 * results.profile["wall_ns"]
    for name, activity, kind in ("kernels", "work", "kernel"), ("data", "runtime", "transfer"):
        slices = found[f"device 0 {name}"]
        assert {piece.subject for piece in slices} == {"", f"{kind} {KERNEL}"}
        # A row's time leaves out the tool's own, such as for hashing.
        assert -rounding <= time_in(slices, activity) - results.row(kind)["time_ns"] <= (
            rounding + results.profile["thread_times"][0]["tool_ns"])
        if count == 5:
            assert sum(bool(piece.subject) for piece in slices) == results.row(kind)["count"]
        assert len(slices) <= 4097


def test_the_page_shows_devices_and_transfers(kernels, look):
    page = look(kernels(5, "html"))
    [device] = page.table("#device-totals")
    assert (device["Kernels"], device["To device"]) == ("5", "40.0 kB")
    [row] = page.table("#transfers")
    assert [row[title] for title in ("Where", "Variable", "Copies", "To device", "From device")
            ] == [KERNEL, "values", "10", "40.0 kB", "40.0 kB"]
    page.tab_to("canvas")
    page.press("Home")
    assert page.texts(".readout")[0].startswith("device 0 kernels at")


def test_transfers_without_a_name_are_shown(build, measure, look):
    results = launch(measure, build("offload/constructs.c", *FOR_HOST_DEVICE, "-g0"), "regions")
    assert sum(int(row["Copies"]) for row in look(results).table("#transfers")) == sum(
        row["count"] for row in results.rows("transfer"))


def test_chrome_has_device_rows_and_an_arrow_for_each_transfer(kernels):
    trace = ChromeTrace(kernels(5, "chrome").folder)
    host, device = "thread 0", "device 0, for thread 0"
    to, back = (f"copy {way} device: values @{KERNEL}" for way in ("to", "from"))
    assert collections.Counter((*tail[:2], *head[:2]) for tail, head in trace.arrows) == {
        (host, to, device, to): 5, (device, back, host, back): 5}
    on_device = [span for span in trace.spans if span.row == device]
    assert len(on_device) == 15
    assert all(span._replace(row=host) in trace.spans for span in on_device)


def test_a_job_has_one_page_and_one_trace(build, tmp_path, look):
    rounds = build("numbers/rounds.c")
    together(tmp_path, [[rounds, 1], ["sh", "-c", f"sleep 0.2; exec {rounds} 3"]], pmi(2),
             OMPSCOPE_OUTPUTS="profile,html,chrome")
    results = Results(tmp_path / "results")
    found, trace = lanes(results.folder), ChromeTrace(results.folder)
    assert len(found) == 4 and len(trace.processes) == 2
    assert len(trace.arrows) == results.row("task")["count"]
    for process in results.profile["process_list"]:
        busy = [piece for piece in found[f"{process['name']}, thread 0"]
                if "idle" not in piece.shares]
        assert (busy[0].begin, busy[-1].end) == approx(
            (process["start_ns"], process["start_ns"] + process["wall_ns"]), abs=10)
    late = results.profile["process_list"][1]
    regions = sorted(span.begin for span in trace.named("!$omp parallel"))
    assert all(0 < begin - late["start_ns"] < late["wall_ns"] for begin in regions[-6:])

    page = look(results)
    names = [process["name"] for process in results.profile["process_list"]]
    assert [row["Process"] for row in page.table("#processes")] == names
    assert len(page.table("#threads")) == 4
    assert "task" in ompscope("report", results.folder, "--kind", "task").stdout
    ompscope("diff", "--threshold", 0, results.folder, results.folder)


def test_a_large_job_gives_a_small_page(build, tmp_path, look):
    folder = tmp_path / "results"
    generated_ranks.generate([build("harm/storm.c"), "loops", "20000"],
                             environment(OMPSCOPE_DIR=folder, OMPSCOPE_OUTPUTS="html"), folder, 70)
    ompscope("report", folder)
    assert (folder / "report.html").stat().st_size < 3 << 20
    assert len(page_data(folder)["sketch"]["lanes"]) == 64
    assert "shows 64 of 140 threads" in " ".join(look(Results(folder)).texts(".hint"))


def test_a_jobs_timeline_keeps_devices_and_thread_0(build, tmp_path):
    source, program, folder = tmp_path / "hybrid.c", tmp_path / "hybrid", tmp_path / "results"
    source.write_text('int main(void) {\nint x = 0;\n#pragma omp target map(x)\nx++;\n'
                      '#pragma omp parallel num_threads(16)\n__asm__("");\n}\n')
    check([CLANG, "-fopenmp", "-g", *FOR_HOST_DEVICE, source, "-o", program])
    env = environment(OMPSCOPE_DIR=folder, OMPSCOPE_OUTPUTS="html", LD_LIBRARY_PATH=LLVM)
    generated_ranks.generate([program], env, folder, 32)
    ompscope("report", folder)
    names = [lane["name"] for lane in page_data(folder)["sketch"]["lanes"]]
    assert len(names) == 256
    assert names.count("thread 0") == names.count("device 0 data") == 32


def test_counters_on_the_page_and_in_csv(build, measure, look):
    results = measure(build(PAGES, *FLAGS), "constructs", OMPSCOPE_COUNTERS=FAULTS,
                      LD_LIBRARY_PATH=papi_folder(BUILD), OMP_WAIT_POLICY="passive",
                      OMPSCOPE_OUTPUTS="profile,html,csv,chrome")
    faults = results.row("loop")["counters"][FAULTS]
    assert faults >= 3000
    shown = {row["Construct"]: row[FAULTS] for row in look(results).table("#counters")}
    assert shown["loop"] == f"{faults:,}"
    assert shown["whole run"] == f"{results.profile['counters'][FAULTS]:,}"
    with open(results.folder / "constructs.csv", newline="") as file:
        rows = {row["kind"]: row for row in csv.DictReader(file)}
    assert rows["loop"][FAULTS] == str(faults)
    assert len(ChromeTrace(results.folder).named(rows["user"]["name"])) == int(
        rows["user"]["count"])


def test_rates_on_the_page(build, measure, look):
    mock = build("counters/mock_papi.c", "-fno-openmp", "-shared", "-fPIC", name="libpapi.so.8.4")
    results = measure(build(PAGES, *FLAGS), "constructs", OMPSCOPE_COUNTERS="ipc,branch",
                      LD_LIBRARY_PATH=mock.parent, OMP_WAIT_POLICY="passive")
    [loop] = [row for row in look(results).table("#counters") if row["Construct"] == "loop"]
    assert (loop["IPC"], loop["Branch misses"]) == ("1.50", "5.0 %")


def test_hot_lines_on_the_page(build, measure, look):
    results = measure(build("harm/storm.c"), "loops", 1_000_000, OMPSCOPE_SAMPLING=1000,
                      OMPSCOPE_OUTPUTS="profile,html")
    longest = max(row["time_ns"] for row in results.profile["samples"])
    assert look(results).table("#samples")[0]["Function"] in {
        row["function"] for row in results.profile["samples"] if row["time_ns"] == longest}


def test_the_flame_graph_has_the_folded_stacks(build, measure, look):
    results = measure(build("paths/callers.c"), "library", OMPSCOPE_CALL_PATHS="on",
                      OMP_WAIT_POLICY="passive")
    ompscope("export", results.folder, "folded")
    lines = [line.rsplit(" ", 1)
             for line in (results.folder / "stacks.folded").read_text().splitlines()]
    stacks = {stack: int(us) for stack, us in lines}
    assert page_data(results.folder)["sketch"]["stacks"] == stacks

    page = look(results)

    def width(name):
        return page.evaluate(f"[...document.querySelectorAll('.flame button')].find(frame => "
                             f"frame.textContent === '{name}').getBoundingClientRect().width")

    share = sum(us for stack, us in stacks.items() if ";solve;" in stack) / sum(stacks.values())
    assert width("solve") == approx(share * width("all threads"), abs=1)
    page.tab_to(".flame button")
    page.press(*5 * ["ArrowDown"])
    first = page.evaluate("document.activeElement.textContent")
    page.press("ArrowRight")
    second = page.evaluate("document.activeElement.textContent")
    assert {first, second} == {"solve", "assemble"}
    page.press("Enter")
    assert width(second) == width("all threads") and first not in page.texts(".flame button")
    assert page.texts("#flame .readout")[0].startswith(f"{second}: ")
    page.press("ArrowUp", "Enter")
    assert width(first) > 0


def test_a_function_named_in_markup_stays_text(measure, tmp_path, look):
    name = f"</script>{MARKUP[0]}"
    page = look(measure(compile_napper(tmp_path, function=name, debug="-g0"),
                        OMPSCOPE_CALL_PATHS="on"))
    assert all(row["Function"].startswith(name) for row in page.table("#constructs"))
    assert any(frame.startswith(name) for frame in page.texts(".flame button"))
    assert name in page.texts("#findings")[0]
    assert page.evaluate("document.querySelectorAll('img, script').length") == 3
