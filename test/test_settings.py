"""Settings work as people type them, and a bad one costs one clear line."""

import os
import pwd
import re

import pytest

from harness import COMMAND, Results, environment, run

DEFAULT_FILES = {"summary.txt", "profile.json", "traces.otf2", "report.html"}


@pytest.fixture
def program(build):
    return build("numbers/rounds.c")


def files(results):
    return {path.name for path in results.folder.iterdir()} & DEFAULT_FILES


def complaints(process):
    return [line for line in process.stderr.splitlines()
            if line.startswith("ompscope:") and "parallel efficiency" not in line]


def asked_for(results):
    return {row["name"] for row in results.profile["callbacks"]
            if row["answer"] != "not_asked" and not row["partial"]}


@pytest.mark.parametrize("value", [
    "summary,profile", "Profile,SUMMARY", " summary , profile ", ",summary,,profile,",
    "summary profile", "summary;profile", '"summary,profile"', "'summary', 'profile'",
    "summary,profile\r", "summary,profile,summary"])
def test_spellings_of_a_list(program, measure, value):
    results = measure(program, OMPSCOPE_OUTPUTS=value)
    assert (files(results), complaints(results.process)) == ({"summary.txt", "profile.json"}, [])


@pytest.mark.parametrize("value, name", [("summary", "summary.txt"), ("profile", "profile.json"),
                                         ("otf2", "traces.otf2")])
def test_each_output_alone(program, measure, value, name):
    results = measure(program, OMPSCOPE_OUTPUTS=value)
    assert files(results) == {name}
    assert ("parallel efficiency" in results.process.stderr) == (value == "summary")


@pytest.mark.parametrize("value", ["", " ", ",", '""'])
def test_empty_values_mean_the_defaults(program, measure, value):
    names = ["OUTPUTS", "EVENTS", "RECORDING_LIMIT", "CLOCK", "SIGNALS"]
    results = measure(program, **{f"OMPSCOPE_{name}": value for name in names})
    assert (files(results), complaints(results.process)) == (DEFAULT_FILES, [])


@pytest.mark.parametrize("value", [
    "standard,+flush,-mutex", "+flush,-mutex", "STANDARD +Flush -MUTEX", "standard+flush-mutex",
    "standard, + flush, - mutex,", "-flush,+flush,+mutex,-mutex", "+flush,-mutex,standard"])
def test_spellings_of_events(program, measure, value):
    results = measure(program, OMPSCOPE_EVENTS=value)
    assert complaints(results.process) == []
    assert asked_for(results) & {"flush", "work", "mutex_acquire", "dispatch"} == {"flush", "work"}


@pytest.mark.parametrize("name, value", [
    *(("RECORDING_LIMIT", size) for size in ["500M", "2g", "1.5 GB", "10GiB", "4096k", "9000000"]),
    ("CLOCK", "Monotonic"), ("CLOCK", " auto "), ("SIGNALS", "OFF"), ("SIGNALS", "0"),
    ("SIGNALS", "true")])
def test_spellings_of_other_settings(program, measure, name, value):
    results = measure(program, **{f"OMPSCOPE_{name}": value})
    assert complaints(results.process) == [] and results.profile["timeline_complete"]


@pytest.mark.parametrize("value", ["none", "none,", " None , ", ",OFF;", "'none',none"])
def test_spellings_of_no_counters(program, measure, value):
    assert complaints(measure(program, OMPSCOPE_COUNTERS=value).process) == []


def test_the_launcher_starts_despite_an_unknown_counter(program, measure):
    results = measure(COMMAND, "run", "--", program, OMPSCOPE_COUNTERS="bogus",
                      OMP_TOOL_LIBRARIES=None)
    assert results.process.stdout.startswith("rounds ") and complaints(results.process)


BAD = [
    ("OUTPUTS", "summary,otf", ["'otf'", "summary, profile, otf2"]),
    ("OUTPUTS", "profile-only", ["'profile-only'", "summary, profile, otf2"]),
    ("OUTPUTS", "x" * 5000, ["'xxx", "summary, profile, otf2"]),
    ("EVENTS", "full", ["'full'", "mandatory, standard, all", "+GROUP"]),
    ("EVENTS", "mandatory,+barriers", ["'barriers'", "sync", "dispatch"]),
    ("EVENTS", "all,-", ["'-'", "sync"]),
    ("EVENTS", "-parallel", ["'parallel'"]),
    ("EVENTS", "\033[2J", ["'?[2J'"]),
    ("RECORDING_LIMIT", "500", ["'500'", "500M"]),
    ("RECORDING_LIMIT", "1,5G", ["'1,5G'", "500M"]),
    ("RECORDING_LIMIT", "-1", ["'-1'", "500M"]),
    ("RECORDING_LIMIT", "9" * 400, ["'999", "500M"]),
    ("CLOCK", "tsc", ["'tsc'", "auto, monotonic"]),
    ("SIGNALS", "maybe", ["'maybe'", "on, off"]),
    ("OUTPUT", "summary", ["OMPSCOPE_OUTPUTS", "OMPSCOPE_DIR"]),
]
bad_settings = pytest.mark.parametrize("name, value, mentions", BAD,
                                       ids=[f"{name}={value[:20]}" for name, value, _ in BAD])


@bad_settings
def test_the_library_names_a_bad_setting_and_goes_on(program, measure, name, value, mentions):
    results = measure(program, **{f"OMPSCOPE_{name}": value})
    [line] = complaints(results.process)
    assert all(text in line for text in [f"OMPSCOPE_{name}", *mentions]), line
    assert results.process.stdout.startswith("rounds ")
    assert files(results) == DEFAULT_FILES and results.row("critical")["count"] == 100


@bad_settings
def test_the_launcher_refuses_a_bad_setting(program, tmp_path, name, value, mentions):
    process = run([COMMAND, "run", "--", program], cwd=tmp_path,
                  env=environment(**{f"OMPSCOPE_{name}": value}))
    [line] = process.stderr.splitlines()
    assert all(text in line for text in mentions), line
    assert (process.returncode, process.stdout, list(tmp_path.iterdir())) == (2, "", [])


def test_an_option_overrides_its_variable(program, tmp_path):
    process = run([COMMAND, "run", "--outputs", "Profile", "--events=-mutex", "--dir", "out",
                   program], cwd=tmp_path, env=environment(OMPSCOPE_OUTPUTS="nonsense"))
    results = Results(tmp_path / "out", process)
    assert (process.returncode, files(results)) == (0, {"profile.json"})
    assert results.rows("critical") == []


@pytest.mark.parametrize("folder", ["file", "file/results", "/proc/results", "d" * 300],
                         ids=lambda folder: folder[:20])
def test_an_unwritable_folder_costs_one_line(program, tmp_path, folder):
    (tmp_path / "file").write_text("mine")
    process = run([program], cwd=tmp_path, env=environment(OMPSCOPE_DIR=folder))
    [line] = process.stderr.splitlines()
    assert line.startswith("ompscope: ") and folder in line
    assert process.returncode == 0 and process.stdout.startswith("rounds ")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("typed, meant", [
    ("a/b/c", "a/b/c"), ("out//", "out"), ("./my results", "my results"), ('"quoted"', "quoted"),
    ("out\r", "out"), ("~/results", "home/results"), ("-dash", "-dash"), (".", "."),
    ("résultats,1", "résultats,1")])
def test_spellings_of_a_folder(program, tmp_path, typed, meant):
    run([program], cwd=tmp_path, env=environment(OMPSCOPE_DIR=typed, HOME=tmp_path / "home"))
    assert Results(tmp_path / meant).row("parallel")["count"] == 1


def test_a_folder_in_a_named_users_home(program, tmp_path):
    user = pwd.getpwuid(os.getuid())
    typed = f"~{user.pw_name}/{os.path.relpath(tmp_path, os.path.realpath(user.pw_dir))}/out"
    run([program], cwd=tmp_path, env=environment(OMPSCOPE_DIR=typed))
    assert Results(tmp_path / "out").row("parallel")["count"] == 1


def test_a_taken_folder_is_left_alone(program, measure, tmp_path):
    def contents():
        return {path: path.read_bytes() for path in first.folder.rglob("*") if path.is_file()}

    first = measure(program, 1, OMPSCOPE_DIR=tmp_path / "out")
    before = contents()
    second = measure(program, 2, OMPSCOPE_DIR=tmp_path / "out").process
    assert contents() == before
    assert "Results in out-2" in second.stderr
    assert Results(tmp_path / "out-2").row("parallel")["count"] == 2


def test_each_run_gets_a_new_folder_named_after_the_program(program, tmp_path):
    said = [run([program], cwd=tmp_path, env=environment()).stderr for _ in range(3)]
    names = [re.search(r"Results in (ompscope-rounds-[-\d]+):", text)[1] for text in said]
    assert sorted(names) == sorted(path.name for path in tmp_path.iterdir())
    assert all(Results(tmp_path / name).profile["complete"] for name in names)


@pytest.mark.parametrize("words", ["report one", "report one --top 1", "report job", "--version",
                                   "--help"])
def test_a_full_stdout_is_an_error(program, measure, tmp_path, words):
    measure(program, OMPSCOPE_DIR=tmp_path / "one")
    measure(COMMAND, "run", "--", "sh", "-c", '"$0"; "$0"', program, OMPSCOPE_DIR=tmp_path / "job",
            OMP_TOOL_LIBRARIES=None)
    process = run(["sh", "-c", f'"$0" {words} >/dev/full', COMMAND], cwd=tmp_path)
    assert process.returncode == 1 and process.stderr.count("cannot write to stdout") == 1
