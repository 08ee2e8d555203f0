"""The summary fits one screen, lines up, and shows any name as mere text."""

import os
import pty
import re
import shutil
import subprocess
import unicodedata

import pytest

from harness import CLANG, MS, PROGRAMS, check, environment, run
from scripted.random_program import RandomProgram
from scripted.script import Script

ESCAPE = re.compile(r"\033\[[\d;]*m")
HOSTILE = ["\033[31mred\033]0;title\007", "quo\"te'\\ %s%n", "bad\udcff\udcc3", "two\nlines\r",
           "\u202eright\u009b2J", "計算プログラム", "long" * 55]


def width(text):
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def check_screen(text):
    lines = text.splitlines()
    assert len(lines) <= 24, text
    assert all(width(line) <= 100 for line in lines), text
    assert not any(unicodedata.category(letter) in ("Cc", "Cf") for letter in "".join(lines)), text
    assert all(line == line.rstrip() for line in lines), text


def table(text):
    lines = text.splitlines()
    first = next(index for index, line in enumerate(lines) if line.startswith("Construct"))
    rows = lines[first + 1:lines.index("", first)]
    return lines[first], [row for row in rows if not row.startswith("  and ")]


def check_alignment(text):
    heading, rows = table(text)
    ends = [heading.index(title) + len(title) for title in ("Count", "Time", "Waiting")]
    assert rows
    for row in rows:
        cells = re.fullmatch(r"  \w+ +(\S.*?)  +([\d,]+) +([\d.]+ \S+) +(\d+ %)(  [▁-█]+)?", row)
        assert cells, text
        assert cells.start(1) == heading.index("Where"), text
        assert [width(row[:cells.end(column)]) for column in (2, 3, 4)] == ends, text


def test_it_leads_with_the_answer(play, outputs):
    script = Script()
    script.main.spend_until(2000 * MS)
    with script.main.parallel(1, 2) as team:
        team[0].spend(3000 * MS)
        team[1].spend(7000 * MS)
        team.barrier(2, inside=lambda: team[1].spend(1000 * MS))
    text = play(script.finish(), OMPSCOPE_OUTPUTS=outputs).process.stderr
    lines = text.splitlines()
    assert lines[0].endswith("scripted ran 10.0 s on 2 threads, parallel efficiency 60 %")
    assert lines[1] == "  serial code 10 %   imbalance 20 %   runtime and locks 10 %"
    assert table(text)[1][0].split() == "parallel script.c:1 1 8.0 s 38 % ▄█".split()
    assert lines[-1].startswith("Results in results1: ")
    assert ("traces.otf2" in lines[-1]) == ("otf2" in outputs)


@pytest.mark.parametrize("ns, shown", [
    (7, "7 ns"), (1500, "1.5 µs"), (999_700, "1.0 ms"), (123_400_000, "123 ms"),
    (12_400 * MS, "12.4 s"), (900_000 * MS, "15.0 min"), (36_000_000 * MS, "10.0 h")])
def test_units(play, ns, shown):
    script = Script()
    with script.main.masked(1):
        script.main.spend(ns)
    [row] = table(play(script.finish()).process.stderr)[1]
    assert f" {shown} " in row


@pytest.mark.parametrize("refused", [[], ["masked", "work", "mutex_acquired"]], ids=len)
@pytest.mark.parametrize("largest_team", [1, 4, 100])
def test_it_fits_one_screen_and_is_kept(play, outputs, largest_team, refused):
    script = RandomProgram(2, largest_team=largest_team, regions=6).script
    script.answers = dict.fromkeys(refused, "never")
    results = play(script, OMPSCOPE_OUTPUTS=outputs)
    check_screen(results.process.stderr)
    check_alignment(results.process.stderr)
    assert (results.folder / "summary.txt").read_text() == results.process.stderr


def test_a_program_without_constructs(play):
    text = play(Script().finish()).process.stderr
    check_screen(text)
    assert "on 1 thread," in text and "Construct" not in text


def on_terminal(program, folder, **variables):
    ours, theirs = pty.openpty()
    subprocess.run([program], stdout=subprocess.DEVNULL, stderr=theirs, cwd=folder, timeout=60,
                   env=environment(OMPSCOPE_DIR="out", **{"TERM": "xterm", **variables}))
    os.close(theirs)
    shown = b""
    with pytest.raises(OSError):  # how a terminal ends
        while True:
            shown += os.read(ours, 65536)
    os.close(ours)
    return shown.decode().replace("\r\n", "\n")


@pytest.mark.parametrize("variables, in_colour", [
    ({}, True), ({"NO_COLOR": ""}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)],
    ids=str)
def test_colour_on_a_terminal(build, tmp_path, variables, in_colour):
    shown = on_terminal(build("numbers/rounds.c"), tmp_path, **variables)
    assert ("\033" in shown) == in_colour
    assert ESCAPE.sub("", shown) == (tmp_path / "out" / "summary.txt").read_text()


def test_no_colour_elsewhere(build, measure):
    assert "\033" not in measure(build("numbers/rounds.c"), TERM="xterm").process.stderr


@pytest.mark.parametrize("name", HOSTILE, ids=range(len(HOSTILE)))
def test_any_name_stays_text(measure, tmp_path, name):
    program, source = tmp_path / name, tmp_path / f"{name}.c"
    shutil.copy(PROGRAMS / "numbers/rounds.c", source)
    check([CLANG, "-fopenmp", "-g", "-I", PROGRAMS / "numbers", source, "-o", program])
    results = measure(program, 20)
    summary = (results.folder / "summary.txt").read_bytes().decode()
    assert summary == results.process.stderr
    check_screen(summary)
    check_alignment(summary)
    valid = os.fsencode(name).decode(errors="replace")
    assert results.profile["program"].endswith(valid)
    critical = results.row("critical")
    assert critical["file"].endswith(f"{valid}.c")
    assert f"!$omp critical @{valid}.c:{critical['line']}" in results.trace["regions"]


@pytest.mark.parametrize("name", HOSTILE[:-1], ids=range(len(HOSTILE) - 1))
def test_any_folder_name_stays_text(build, measure, tmp_path, name):
    results = measure(build("numbers/rounds.c"), OMPSCOPE_DIR=tmp_path / name / "out")
    check_screen(results.process.stderr)
    assert results.trace["forks"] == 1


def test_the_default_folders_name_is_plain(build, tmp_path):
    program = shutil.copy(build("numbers/rounds.c"), tmp_path / "a b\033'\udcff")
    run([program], cwd=tmp_path, env=environment())
    [folder] = tmp_path.glob("ompscope-*")
    assert re.fullmatch(r"[\w.+-]+", folder.name, re.ASCII)
