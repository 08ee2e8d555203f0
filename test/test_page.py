"""report.html: what it holds, and what a reader sees and can do in a browser."""

import base64
import contextlib
import json
import os
import struct

import pytest
from pytest import approx

from harness import CLANG, MS, ROOT, Results, check
from outputs import FIRST_NEST, lanes, ompscope, page_data, time_in
from scripted import ompt
from scripted.random_program import RandomProgram
from scripted.script import START, Script

LARGEST_PAGE = 4 << 20
MARKUP = ["<img src=x onerror=alert(1)>", "<!--<script>", "\"'&amp;`${alert(1)}`",
          "@DATA@\u2028@SLICES@"]


def uneven_script():
    """10 ms of serial code; a loop of 30 ms on thread 0 and 10 on thread 1; 5 ms in a critical."""
    script = Script()
    script.main.spend(10 * MS - START)
    with script.main.parallel(10, 2) as team:
        for thread, ms in zip(team, [30, 10]):
            with thread.work(11, iterations=100):
                thread.spend(ms * MS)
        team.barrier(12)
        with team[0].holding(13, 1):
            team[0].spend(5 * MS)
        with team[1].holding(13, 1, free_at=team[0].now):
            team[1].spend(5 * MS)
    return script.finish()


@pytest.fixture
def uneven(play):
    return play(uneven_script())


def test_a_short_run_has_its_exact_timeline(uneven):
    found = {name: [(piece.end / MS, piece.subject, *piece.shares) for piece in slices]
             for name, slices in lanes(uneven.folder).items()}
    assert found == {
        "thread 0": [(10, "", "work"), (40, "loop script.c:11", "work"),
                     (45, "critical script.c:13", "work"),
                     (50, "implicit_barrier script.c:10", "wait")],
        "thread 1": [(10, "", "idle"), (20, "loop script.c:11", "work"),
                     (40, "barrier script.c:12", "wait"), (45, "critical script.c:13", "lock"),
                     (50, "critical script.c:13", "work")]}


def check_totals(results):
    found = lanes(results.folder)
    for thread in results.profile["thread_times"]:
        slices = found[f"thread {thread['thread']}"]
        runtime = thread["runtime_ns"] + thread["imbalance_ns"] - thread["wait_ns"]
        for activity, ns in {"work": thread["work_ns"], "wait": thread["wait_ns"],
                             "lock": thread["lock_wait_ns"], "runtime": runtime}.items():
            assert time_in(slices, activity) == approx(
                ns, abs=0.003 * results.profile["wall_ns"]), (thread, activity)
    return found


@pytest.mark.parametrize("seed, shape", [*[(seed, {}) for seed in range(6)],
                                         (1, {"largest_team": 64, "regions": 12}),
                                         (2, {"regions": 300})])
def test_the_timeline_adds_up_to_the_profile(play, seed, shape):
    check_totals(play(RandomProgram(seed, **shape).script))


@pytest.mark.parametrize("regions", [2, 10_000])
def test_a_workers_wake_up_is_the_runtimes_time(play, regions):
    script = Script()
    for _ in range(regions):
        script.main.spend(3000)
        with script.main.parallel(10, 2, wake_up=2000) as team:
            team[1].spend(1000)
    slices = check_totals(play(script.finish()))["thread 1"]
    assert time_in(slices, "runtime") == approx(regions * 2000, rel=0.01)
    if regions == 2:
        assert [(piece.end - START, *piece.shares) for piece in slices] == [
            (3000, "idle"), (5000, "runtime"), (6000, "work"),
            (9000, "idle"), (11000, "runtime"), (12000, "work")]


def test_a_long_run_gives_a_small_page(build, measure, look):
    results = measure(build("harm/storm.c"), "loops", 2_000_000, OMPSCOPE_OUTPUTS="profile,html")
    assert results.profile["events"] > 4_000_000
    assert (results.folder / "report.html").stat().st_size < 1 << 20
    slices = check_totals(results)["thread 1"]
    assert any(piece.is_mixed for piece in slices)
    assert look(results).table("#constructs")[0]["Construct"] == "parallel"


def test_paused_time_is_not_in_the_timeline(build, measure):
    check_totals(measure(build("counters/pages.c", f"-I{ROOT / 'include'}"), "paused"))


def test_a_long_stretch_among_dense_events_keeps_its_edges(play):
    script = Script()
    for round in range(12_000):
        with script.main.masked(5):
            script.main.spend(100)
        script.main.spend(100)
        if round == 9000:
            begin = script.main.now
            with script.main.masked(6):
                script.main.spend(5000)
    slices = lanes(play(script.finish()).folder)["thread 0"]
    assert len(slices) < 8192
    assert [(piece.begin, piece.end, piece.is_mixed) for piece in slices
            if piece.subject == "masked script.c:6"] == [(begin, begin + 5000, False)]


def test_many_threads_and_constructs_give_a_small_page(measure, tmp_path, look):
    regions = 6 * '_Pragma("omp parallel num_threads(2)") sink++;\n'
    source = tmp_path / "many.c"
    source.write_text("_Atomic int sink;\n" + "".join(
        f"void {'long' * 500}{n}(void) {{\n{regions}}}\n" for n in range(150)) +
        'int main(void) {\n' + "".join(f"{'long' * 500}{n}();\n" for n in range(150)) +
        '_Pragma("omp parallel num_threads(300)") sink++;\n}\n')
    check([CLANG, "-fopenmp", "-g", source, "-o", tmp_path / "many"])
    results = measure(tmp_path / "many", OMP_WAIT_POLICY="passive")
    assert (results.folder / "report.html").stat().st_size < LARGEST_PAGE
    hints = " ".join(look(results).texts(".hint"))
    assert "of 1,802; profile.json has all" in hints and "shows 256 of 300 threads" in hints


def test_the_page_leads_with_the_answer(uneven, look):
    page = look(uneven)
    assert page.texts(".figures b") == ["60 %", "50.0 ms", "2"]
    assert page.texts("#efficiency .legend b")[:2] == [" 60 %", " 10 %"]
    first = page.texts("#findings li")[0]
    for part in "10.0 ms", "load imbalance", "script.c:11", "thread 0 works 3.0x", "schedule(":
        assert part in first
    [loop] = [row for row in page.table("#constructs") if row["Construct"] == "loop"]
    assert (loop["Where"], loop["Count"], loop["Time"]) == ("script.c:11", "2", "30.0 ms")
    assert [row["Work"] for row in page.table("#threads")] == ["45.0 ms", "15.0 ms"]


def test_oversubscription_comes_first(measure, tmp_path, look):
    results = measure("taskset", "-c", min(os.sched_getaffinity(0)), compile_napper(tmp_path),
                      OMP_NUM_THREADS=4, OMP_WAIT_POLICY="passive")
    assert [finding["kind"] for finding in results.profile["findings"]][1:][-1] == (
        "oversubscription")
    assert look(results).texts("#findings .kind")[0] == "oversubscription"


def test_bars_show_each_thread(uneven, look):
    page = look(uneven)
    page.tab_to("input")
    page.press(*"loop")
    heights = page.evaluate("[...document.querySelectorAll('.bars > span')]"
                            ".map(bar => bar.getBoundingClientRect().height)")
    assert heights[0] == approx(3 * heights[1], rel=0.02)


def test_the_table_works_by_keyboard(uneven, look):
    page = look(uneven)

    def column(title):
        return [row[title] for row in page.table("#constructs")]

    assert column("Construct") == ["parallel", "loop", "barrier", "critical", "implicit_barrier"]
    page.tab_to("#constructs th button", "Construct")
    page.press("Enter")
    ascending = column("Construct")
    assert ascending == sorted(ascending)
    page.press("Enter")
    assert column("Construct") == ascending[::-1]
    assert page.texts("#constructs [aria-sort=descending]") == ["Construct"]

    page.tab_to("#findings button", "script.c:11")
    page.press("Enter")
    assert column("Construct") == ["loop"]
    page.tab_to("#constructs td button")
    page.press("Enter")
    assert "Iterations100" in page.texts(".details")[0]
    page.tab_to(".details button")
    page.press("Enter")
    assert page.evaluate("document.activeElement.getAttribute('aria-label')") == "Timeline"
    assert [opacity_at(page, 0, ms) for ms in (5, 25)] == [51, 255]


def show_in_the_timeline(page, **row):
    page.evaluate(f"timeline.highlight(profile.constructs.find(row => "
                  f"Object.entries({json.dumps(row)}).every(([key, is]) => row[key] === is)))")


def test_a_construct_is_shown_with_what_is_inside_it(play, look):
    script = Script()
    script.main.spend(10 * MS - START)
    with script.main.parallel(10, 2) as team:
        with team[0].work(11):
            team[0].spend(10 * MS)
            with team[0].holding(12, 1, type=ompt.LOCK), team[0].holding(13, 2):
                team[0].spend(10 * MS)
        team[0].spend(10 * MS)
    page = look(play(script.finish()))
    for kind, lit in {"parallel": [15, 25, 35], "loop": [15, 25], "lock": [25],
                      "critical": [25]}.items():
        show_in_the_timeline(page, kind=kind)
        assert [ms for ms in (5, 15, 25, 35) if opacity_at(page, 0, ms) == 255] == lit, kind


def test_user_regions_in_the_timeline(build, measure, look):
    results = measure(build("outputs/phases.c", f"-I{ROOT / 'include'}"))
    slices, page = lanes(results.folder)["thread 0"], look(results)
    [loop] = [piece for piece in slices if piece.subject.startswith("loop")
              and piece.end - piece.begin > 10 * MS][:1]
    assert loop.around == [loop.subject.replace("loop", "parallel"), "user solve"]
    for row in results.rows("user"):
        show_in_the_timeline(page, kind="user", line=row["line"])
        assert page.evaluate("[...timeline.highlighted].filter(n => n < FIRST_NEST).length") == 1


def test_dense_and_deep_samples_know_what_is_around_them(play):
    script = Script()
    with script.main.parallel(10, 1), contextlib.ExitStack() as recursion:
        for _ in range(100):
            recursion.enter_context(script.main.running(script.main.create(11)))
        for round in range(20_000):
            with script.main.masked(5 + round % 2):
                script.main.spend(100)
    results = play(script.finish())
    slices = lanes(results.folder)["thread 0"][1:]
    assert any(piece.is_mixed for piece in slices)
    assert {tuple(piece.around) for piece in slices} == {
        ("task script.c:11", "parallel script.c:10")}


@pytest.mark.parametrize("has_nests", [True, False], ids=["now", "as stored earlier"])
def test_a_jobs_timeline_knows_what_is_around(play, tmp_path, look, has_nests):
    folder = tmp_path / "job"
    for rank in range(2):
        play(uneven_script(), PMI_RANK=rank, PMI_SIZE=2, PMI_JOBID="job", OMPSCOPE_DIR=folder)
    if not has_nests:
        for path in folder.glob("**/sketch.json"):
            path.write_text(json.dumps(without_nests(json.loads(path.read_text()))))
        (folder / "report.html").unlink()
        ompscope("report", folder)
    loops = [piece.around for slices in lanes(folder).values() for piece in slices
             if piece.subject == "loop script.c:11"]
    assert loops == 4 * [has_nests * ["parallel script.c:10"]]
    show_in_the_timeline(look(Results(folder)), kind="loop")


def without_nests(sketch):
    nests = sketch.pop("nests", [])
    for lane in sketch.get("lanes", []):
        lane["slices"] = base64.b64encode(b"".join(
            struct.pack("<dH6s", end, word if word < FIRST_NEST else nests[word - FIRST_NEST][0],
                        shares)
            for end, word, shares in struct.iter_unpack("<dH6s", base64.b64decode(lane["slices"]))
        )).decode()
    return sketch


def pixel_at(page, lane, ms):
    return page.evaluate(f"[...timeline.canvas.getContext('2d').getImageData("
                         f"timeline.xOf({ms * MS}), {lane} * timeline.pitch + 2, 1, 1).data]")


def opacity_at(page, lane, ms):
    return pixel_at(page, lane, ms)[3]


def colour(page, name):
    text = page.evaluate(f"getComputedStyle(document.body).getPropertyValue('--{name}')")
    return [*bytes.fromhex(text[1:]), 255]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_timeline_is_drawn(uneven, look, scheme):
    page = look(uneven, scheme=scheme)
    assert [pixel_at(page, 1, ms) for ms in (5, 15, 30, 42)] == [
        colour(page, name) for name in ("idle", "work", "wait", "lock")]


def test_neighbouring_intervals_have_a_border(uneven, look):
    page = look(uneven)
    assert 0 in page.evaluate(f"[...timeline.canvas.getContext('2d').getImageData("
                              f"timeline.xOf({40 * MS}) - 3, 2, 6, 1).data]")[3::4]


def test_the_timeline_works_by_keyboard(uneven, look):
    page = look(uneven)
    page.tab_to("canvas")
    page.press("ArrowDown")
    assert page.texts(".readout") == [
        "thread 1 at 25.00 ms: waiting for 20.0 ms in barrier script.c:12"]
    page.press("+", "+", "End", "ArrowLeft")
    assert page.texts("#timeline-range") == ["12.5 ms from 36.3 ms"]
    assert "waiting for a lock for 5.0 ms in critical script.c:13" in page.texts(".readout")[0]
    assert pixel_at(page, 1, 46) == colour(page, "work")
    page.press("0")
    assert page.texts("#timeline-range") == ["50.0 ms from 0.0 ms"]


def test_the_timeline_works_by_mouse(uneven, look):
    page = look(uneven, height=2000)
    box = page.evaluate("timeline.canvas.getBoundingClientRect().toJSON()")
    place = {"x": box["x"] + page.evaluate(f"timeline.xOf({15 * MS})"), "y": box["y"] + 5}
    page.call("Input.dispatchMouseEvent", type="mouseMoved", **place)
    assert page.texts(".readout")[0].endswith("work for 30.0 ms in loop script.c:11")
    page.call("Input.dispatchMouseEvent", type="mouseWheel", deltaX=0, deltaY=-100, modifiers=2,
              **place)
    page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
    assert page.evaluate("[timeline.from, timeline.width]") == approx([7.5 * MS, 25 * MS], rel=0.01)


def test_light_and_dark(uneven, look):
    def is_dark(page):
        return sum(colour(page, "page")[:3]) < sum(colour(page, "text")[:3])

    assert not is_dark(look(uneven))
    page = look(uneven, scheme="dark")
    assert is_dark(page)
    page.tab_to("#theme")
    page.press("Enter")
    assert not is_dark(page) and pixel_at(page, 1, 5) == colour(page, "idle")


def test_a_phone_needs_no_sideways_scrolling(uneven, look):
    assert look(uneven, width=400).evaluate("document.documentElement.scrollWidth") == 400


def compile_napper(folder, name="napper", function="nap", comment="", debug="-g"):
    """Its finding is at line 4."""
    source = folder / f"{name}.c"
    literal = function.replace("\\", "\\\\").replace('"', '\\"')
    source.write_text(f'#include <unistd.h>\nvoid nap(void) __asm__("{literal}");\n'
                      f"void nap(void) {{ usleep(50000);\n#pragma omp parallel // {comment}\n"
                      "usleep(1000); }\nint main(void) { nap(); }\n")
    check([CLANG, "-fopenmp", debug, source, "-o", folder / name])
    return folder / name


def test_a_finding_shows_its_source_as_it_ran(measure, tmp_path, look):
    program = compile_napper(tmp_path, comment="the fault")
    results = measure(program)
    program.with_suffix(".c").write_text(10 * "// edited\n")
    ompscope("export", results.folder, "html")
    assert look(results).texts("#findings .marked")[0] == "#pragma omp parallel // the fault"


def test_source_that_was_edited_since_is_left_out(measure, tmp_path):
    program = compile_napper(tmp_path)
    results = measure(program, OMPSCOPE_OUTPUTS="profile")
    os.utime(program.with_suffix(".c"))
    ompscope("export", results.folder, "html")
    assert results.profile["findings"] and page_data(results.folder)["sketch"]["excerpts"] == {}


@pytest.mark.parametrize("name", MARKUP, ids=range(len(MARKUP)))
def test_markup_in_names_stays_text(measure, tmp_path, look, name):
    folder = tmp_path / "<" / "script>"
    folder.mkdir(parents=True)
    comment = f"</script>{name}"
    page = look(measure(compile_napper(folder, name, f"</script>{name}", comment)))
    assert page.texts("h1") == [name] and page.evaluate("document.title").startswith(name[:5])
    assert {row["Where"] for row in page.table("#constructs")} == {f"{name}.c:4"}
    assert page.texts("#findings .marked")[0].endswith(comment.rstrip(" "))
    page.tab_to("#constructs td button")
    page.press("Enter")
    assert str(folder / name) in page.texts(".details")[0]
    assert page.evaluate("document.querySelectorAll('img, script').length") == 3


def test_markup_in_function_names_stays_text(build, measure, look):
    results = measure(build("lines/names.cpp"))
    names = {row["function"] for row in results.profile["constructs"]}
    assert any("<" in name for name in names)
    assert {row["Function"] for row in look(results).table("#constructs")} == names


def test_a_page_without_a_timeline(play, look):
    results = play(uneven_script(), OMPSCOPE_OUTPUTS="summary,profile")
    assert not (results.folder / "report.html").exists()
    ompscope("export", results.folder, "html")
    page = look(results)
    assert "kept no timeline" in page.texts("#timeline")[0]
    assert len(page.table("#constructs")) == 5


def test_a_page_without_constructs(play, look):
    page = look(play(Script().finish()))
    assert "Nothing found" in page.texts("#findings")[0] and page.table("#constructs") == []


def test_a_crash_leaves_a_page_that_says_so(build, measure, look):
    page = look(measure(build("harm/tour.c"), "abort", status=-6))
    assert "The program was ended by SIGABRT." in page.texts(".note")
    assert any("tour.c" in row["At the end"] for row in page.table("#threads"))


def test_a_cut_timeline_says_where_it_stops(build, measure, look):
    results = measure(build("harm/storm.c"), "loops", 400_000, OMPSCOPE_RECORDING_LIMIT="1M")
    assert "The timeline stops after" in " ".join(look(results).texts(".note"))
    span = page_data(results.folder)["sketch"]["span_ns"]
    assert lanes(results.folder)["thread 0"][-1].end == approx(span, rel=0.001)
    assert span < results.profile["wall_ns"]
