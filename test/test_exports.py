"""`ompscope export`, the table of `ompscope report`, and what all commands have in common."""

import collections
import csv
import os
import pty
import re
import select
import shutil
import signal
import subprocess
import time

import pytest

from harness import CLANG, COMMAND, MS, ROOT, Results, check, environment, line_of
from outputs import ChromeTrace, lanes, ompscope, page_data
from scripted import ompt
from scripted.random_program import RandomProgram
from scripted.script import START, Script
from test_properties import damage

FILES = {"summary": "summary.txt", "profile": "profile.json", "otf2": "traces.otf2",
         "html": "report.html", "chrome": "trace.json", "csv": "constructs.csv"}
TASKS = "numbers/tasks.c"


def outputs_in(folder):
    return {output for output, name in FILES.items() if (folder / name).exists()}


@pytest.mark.parametrize("output", FILES)
def test_each_output_is_the_same_afterwards_without_the_binary(build, measure, tmp_path, output):
    program = shutil.copy(build("harm/tour.c"), tmp_path)
    results = measure(program, OMPSCOPE_OUTPUTS=",".join(FILES))
    assert outputs_in(results.folder) == FILES.keys()
    os.remove(program)
    copy = tmp_path / "a laptop"
    shutil.copytree(results.folder / "recording", copy / "recording")
    assert FILES[output] in ompscope("export", copy, output).stdout
    assert outputs_in(copy) == {output}
    first, again = (folder / FILES[output] for folder in (results.folder, copy))
    if output == "otf2":
        assert Results(copy).trace == results.trace
    elif output == "chrome":
        assert sorted(ChromeTrace(copy).spans) == sorted(ChromeTrace(results.folder).spans)
    elif output == "summary":
        assert again.read_text().splitlines()[:5] == first.read_text().splitlines()[:5]
    else:
        assert again.read_bytes() == first.read_bytes()


def test_a_folder_from_another_machine(tmp_path):
    folder = shutil.copytree(ROOT / "test/stored/format-1/tracing", tmp_path / "stored")
    ompscope("export", folder, "HTML, chrome", "--outputs", "csv;otf2")
    line = line_of("harm/tour.c", "loop")
    assert len(ChromeTrace(folder).named(f"!$omp for @tour.c:{line}")) == 6
    assert f"loop tour.c:{line}" in page_data(folder)["sketch"]["subjects"]
    assert Results(folder).trace["events"] > 0


@pytest.mark.parametrize("output", ["html", "chrome"])
def test_an_output_with_a_timeline_keeps_one(build, measure, output):
    results = measure(build("harm/tour.c"), OMPSCOPE_OUTPUTS=output)
    assert outputs_in(results.folder) == {output}
    ompscope("export", results.folder, "otf2", "html")
    assert Results(results.folder).trace["events"] > 0 and len(lanes(results.folder)) == 2


@pytest.mark.parametrize("output", ["otf2", "chrome"])
def test_a_profile_has_no_timeline_to_export(build, measure, output):
    results = measure(build("harm/tour.c"), OMPSCOPE_OUTPUTS="profile,csv")
    assert not results.profile["timeline_complete"]
    assert "the run kept no timeline" in ompscope("export", results.folder, output, status=1).stderr
    assert outputs_in(results.folder) == {"profile", "csv"}


@pytest.mark.parametrize("output", ["html", "chrome", "csv"])
def test_an_output_that_cannot_be_written(build, measure, output):
    folder = measure(build("harm/tour.c"), OMPSCOPE_OUTPUTS="otf2").folder
    (folder / FILES[output]).mkdir()
    before = set(folder.iterdir())
    said = ompscope("export", folder, output, status=1).stderr
    assert said == f"ompscope: {FILES[output]} could not be written: Is a directory.\n"
    assert set(folder.iterdir()) == before


def test_chrome_has_exact_slices_and_an_arrow_for_each_task(play):
    script = Script()
    with script.main.parallel(10, 2) as team:
        team[0].spend(1000)
        task = team[0].create(11, ompt.UNTIED)
        team[1].spend(2500)
        with team[1].running(task, ending=ompt.SWITCH):
            team[1].spend(500)
        team[0].spend(3000)
        with team[0].running(task):
            team[0].spend(1)
    trace = ChromeTrace(play(script.finish(), OMPSCOPE_OUTPUTS="chrome").folder)
    assert sorted(trace.named("!$omp task")) == [
        ("thread 0", "!$omp task @script.c:11", START + 4000, START + 4001),
        ("thread 1", "!$omp task @script.c:11", START + 2500, START + 3000)]
    assert trace.arrows == [(("thread 0", "!$omp create task @script.c:11", START + 1000),
                             ("thread 1", "!$omp task @script.c:11", START + 2500))]


def test_chrome_has_a_slice_for_each_hold_of_a_lock(play):
    script = Script()
    with script.main.parallel(10, 2) as team:
        for thread in team:
            with thread.holding(11, 1, team[0].now, ompt.LOCK):
                thread.spend(1000)
                with thread.holding(12, 2):
                    thread.spend(500)
    folder = play(script.finish(), OMPSCOPE_OUTPUTS="chrome").folder
    assert ChromeTrace(folder).holds == [("thread 0", START, "thread 0", START + 1500),
                                         ("thread 1", START + 1500, "thread 1", START + 3000)]
    assert (folder / "trace.json").read_text().count("lock held") == 4


@pytest.mark.parametrize("name", ["untied_recursion", "untied_parts"])
def test_chrome_with_real_untied_tasks(build, measure, name):
    results = measure(build(TASKS), name, OMPSCOPE_OUTPUTS="profile,chrome")
    trace = ChromeTrace(results.folder)
    assert collections.Counter(head[1] for _, head in trace.arrows) == {
        f"!$omp task @tasks.c:{row['line']}": row["count"] for row in results.rows("task")}
    assert all(tail[1] == head[1].replace("task", "create task", 1) for tail, head in trace.arrows)


@pytest.mark.parametrize("seed", range(6))
def test_chrome_agrees_with_the_profile(play, seed):
    results = play(RandomProgram(seed).script, OMPSCOPE_OUTPUTS="profile,chrome")
    trace = ChromeTrace(results.folder)
    assert len(trace.arrows) == sum(row["count"] for row in results.rows("task"))
    for row in results.rows("barrier"):
        spans = [span for span in trace.spans
                 if span.name == f"!$omp barrier @script.c:{row['line']}"]
        assert len(spans) == row["count"]


@pytest.mark.parametrize("seed", range(12))
def test_illegal_events_still_give_valid_outputs(play, seed):
    results = play(damage(RandomProgram(seed).script, seed), OMPSCOPE_OUTPUTS="html,chrome")
    assert ChromeTrace(results.folder).spans and lanes(results.folder)


def read_csv(folder):
    with open(folder / "constructs.csv", newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def test_csv_has_the_profiles_rows(build, measure, outputs):
    results = measure(build("lines/names.cpp"), OMPSCOPE_OUTPUTS=f"{outputs},csv")
    titles, *rows = read_csv(results.folder)
    assert titles[:7] == ["kind", "file", "line", "function", "count", "time_ns", "wait_ns"]
    assert rows == [["" if row.get(title) is None else str(row[title]) for title in titles]
                    for row in results.profile["constructs"]]


@pytest.mark.parametrize("name, cell", [
    ("=1+1", "'=1+1"), ("+1", "'+1"), ("-1", "'-1"), ("@SUM(1)", "'@SUM(1)"), (" =1", " '=1"),
    ("\t=1", "?=1"), ('a",=1', 'a",=1'), ("a;=1", "a;'=1"), ("a\r\n=1", "a??=1"), ("é-1", "é-1")])
def test_no_cell_is_a_formula(measure, tmp_path, name, cell):
    escaped = "".join(f"\\{byte:03o}" for byte in name.encode())
    (tmp_path / "a.c").write_text(f'#line 1 "{escaped}"\nint main(void) {{\n'
                                  "#pragma omp parallel\n;\n}\n")
    check([CLANG, "-fopenmp", "-g", f"-fdebug-compilation-dir={name}", "a.c"], cwd=tmp_path)
    results = measure(tmp_path / "a.out", OMPSCOPE_OUTPUTS="profile,csv,chrome")
    assert results.row("parallel")["file"] == f"{name}/{name}"
    assert all(row[1].startswith(f"{cell}/") for row in read_csv(results.folder)[1:])
    assert ChromeTrace(results.folder).named(f"!$omp parallel @{name}:2")


@pytest.fixture
def three_loops(play):
    script = Script()
    with script.main.parallel(10, 2) as team:
        for line, rounds, ms in (20, 1, 9), (30, 8, 2), (40, 3, 1):
            for thread in rounds * list(team):
                with thread.work(line):
                    thread.spend(ms * MS)
        team[0].spend(4 * MS)
        team.barrier(50)
    return play(script.finish(), OMPSCOPE_OUTPUTS="otf2").folder


@pytest.mark.parametrize("options, lines", [
    (["--kind", "loop"], [30, 20, 40]),
    (["--kind= Loop ,", "--sort", "COUNT"], [30, 40, 20]),
    (["--kind", "loop", "--sort", "mean"], [20, 30, 40]),
    (["--kind", "loop,barrier", "--sort", "place"], [20, 30, 40, 50]),
    (["--kind", "loop,barrier", "--sort", "wait", "--top", "1"], [50]),
    (["--file", "script", "--top", "2"], [10, 30]),
    (["--file", "other.c"], []),
    (["--function", "no_such_function"], []),
    (["--kind", "task"], [])], ids=str)
def test_report_filters_and_sorts(three_loops, options, lines):
    table = ompscope("report", three_loops, *options).stdout
    assert [int(line) for line in re.findall(r"script\.c:(\d+)", table)] == lines
    assert f"{len(lines)} of 6 constructs" in table


def test_the_tables_figures(three_loops):
    row = ompscope("report", three_loops, "--kind", "loop").stdout.splitlines()[1]
    assert re.split(r"\s{2,}", row)[:8] == ["loop", "script.c:30", "16", "16.0 ms", "32.0 ms",
                                            "0 ns", "2.0 ms", "2.0 ms"]


def test_report_filters_by_function(build, measure):
    results = measure(build("lines/names.cpp"))
    name = results.rows("parallel")[0]["function"]
    expected = sum(name in row["function"] for row in results.profile["constructs"])
    assert 0 < expected < len(results.profile["constructs"])
    assert f"\n{expected} of " in ompscope("report", results.folder, "--function", name).stdout


@pytest.mark.parametrize("arguments, status, cause", [
    (["report", ".", "--kind", "lop"], 2, "'lop' is not one of parallel, teams, loop,"),
    (["report", ".", "--sort", "size"], 2, "'size' is not one of time, wait,"),
    (["report", ".", "--top", "0"], 2, "--top: '0' is not a number"),
    (["report", ".", "--top", "3"], 1, "is not a results folder"),
    (["report", "missing", "--top", "3"], 1, "'missing': No such file"),
    (["report", "--bogus", "."], 2, "--bogus"),
    (["export"], 2, "takes a results folder"),
    (["export", "."], 2, "one or more of summary, profile, otf2, html"),
    (["export", ".", "pdf"], 2, "'pdf' is not one of summary, profile, otf2, html"),
    (["export", ".", "csv"], 1, "is not a results folder"),
    (["export", "missing", "csv"], 1, "'missing': No such file"),
    (["export", "text", "csv"], 1, "'text' is a file"),
    (["diff", "text"], 2, "takes two"),
    (["diff", "text", "text"], 2, "'text' is not a profile: line 1"),
    (["diff", "other.json", "text"], 2, "'other.json' is not a profile"),
    (["diff", "newer.json", "text"], 2, "use a newer ompscope"),
    (["diff", "missing", "text"], 2, "'missing': No such file"),
    (["diff", "--threshold", "-1", ".", "."], 2, "'-1' is not a percentage"),
    (["diff", "--threshold", "nan", ".", "."], 2, "'nan' is not a percentage"),
    (["diff", "--threshold", "", ".", "."], 2, "'' is not a percentage"),
    (["scale"], 2, "takes a program"),
    (["scale", "--threads", "1,0", "true"], 2, "'0' is not a number from 1"),
    (["scale", "--threads", "two", "true"], 2, "'two' is not a number from 1"),
    (["scale", "--dir", ".", "true"], 1, "never overwritten"),
    (["scale", "./missing"], 127, "cannot run './missing'"),
    (["scale", "true"], 1, "nothing was measured")], ids=str)
def test_a_mistake_is_named(tmp_path, arguments, status, cause):
    files = {"text": "hello", "other.json": "[1]", "newer.json": '{"format": 2}'}
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    done = ompscope(*arguments, status=status, cwd=tmp_path)
    assert cause in done.stderr and done.stdout == ""
    assert {path.name for path in tmp_path.iterdir()} == files.keys()


def test_each_command_has_help_with_an_example():
    commands = re.findall(r"^  ompscope (\w+)", ompscope("--help").stdout, re.MULTILINE)
    assert {"run", "report", "export", "diff", "scale"} <= set(commands)
    for command in commands:
        assert re.search(rf"Examples?:\n  .*ompscope {command}", ompscope(command, "--help").stdout)


def slow_export(folder, stderr, **options):
    """Holds the export up once it has begun, so that it takes long on any machine."""
    with subprocess.Popen([COMMAND, "export", folder, "chrome"], stdout=subprocess.DEVNULL,
                          stderr=stderr, env=environment(TERM="xterm"), **options) as export:
        while export.poll() is None and not list(folder.glob(".*unfinished")):
            pass
        export.send_signal(signal.SIGSTOP)
        time.sleep(0.6)
        export.send_signal(signal.SIGCONT)
        return export.communicate(timeout=120)[1]


def test_long_work_shows_progress_on_a_terminal_only(build, measure):
    folder = measure(build("harm/storm.c"), "loops", 1_000_000, OMPSCOPE_OUTPUTS="html").folder
    assert slow_export(folder, subprocess.PIPE) == b""
    ours, theirs = pty.openpty()
    for _ in range(10):  # a loaded machine may let it finish before it is held up
        slow_export(folder, theirs, start_new_session=True,
                    preexec_fn=lambda: os.close(os.open(os.ttyname(theirs), os.O_RDWR)))
        if select.select([ours], [], [], 1)[0]:
            break
    os.set_blocking(ours, False)
    shown = os.read(ours, 65536).decode()
    os.close(ours), os.close(theirs)
    (folder / "trace.json").unlink()
    assert re.fullmatch(r"(\r\033\[Kompscope: [a-z ]+, \d+ %)+\r\033\[K", shown)
