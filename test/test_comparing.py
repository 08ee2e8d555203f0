"""`ompscope diff` and `ompscope scale`."""

import json
import random
import re
import subprocess

import pytest
from pytest import approx

from harness import CLANG, COMMAND, MS, ROOT, Results, check, line_of, run
from outputs import ompscope
from scripted import ompt
from scripted.script import START, Script

NAPS = "outputs/naps.c"
PHASES = "outputs/phases.c"


def rows(text):
    """The cells of each line of a table, by the first two."""
    lines = [re.split(r"\s{2,}", line.strip()) for line in text.splitlines()]
    return {tuple(cells[:2]): cells[2:] for cells in lines if len(cells) > 2}


@pytest.fixture
def loops(play, outputs):
    def play_loops(*loops, serial_ms=1):
        """Each loop is its line, its milliseconds and its iterations."""
        script = Script()
        script.main.spend(serial_ms * MS - START)
        for line, ms, iterations in loops:
            with script.main.work(line, iterations=iterations):
                script.main.spend(round(ms * MS))
        return play(script.finish(), OMPSCOPE_OUTPUTS=outputs).folder
    return play_loops


def test_diff_follows_shifted_lines_past_a_new_construct(loops):
    before = loops((10, 20, 100), (20, 30, 200), (30, 49, 300))
    after = loops((10, 5, 7), (20, 20, 100), (30, 45, 200), (40, 39, 300))
    text = ompscope("diff", before, after).stdout
    assert list(rows(text).items())[1:] == [
        (("whole run", "100 ms"), ["110 ms", "+10.0 ms", "+10 %"]),
        (("loop", "script.c:30"), ["30.0 ms", "45.0 ms", "+15.0 ms", "+50 %", "was script.c:20"]),
        (("loop", "script.c:40"), ["49.0 ms", "39.0 ms", "-10.0 ms", "-20 %", "was script.c:30"]),
        (("loop", "script.c:10"), ["0 ns", "5.0 ms", "+5.0 ms", "new"]),
        (("loop", "script.c:20"), ["20.0 ms", "20.0 ms", "+0 ns", "+0 %", "was script.c:10"])]
    assert ompscope("diff", after, before).stdout.count("gone") == 1


def test_a_jobs_time_is_that_of_each_ranks_own_busiest_thread(play, tmp_path):
    def job(name, busy_threads):
        for rank, busy in enumerate(busy_threads):
            script = Script()
            with script.main.parallel(1, 2) as team, team[busy].work(2):
                team[busy].spend(200 * MS)
            play(script.finish(), PMI_RANK=rank, PMI_SIZE=2, PMI_JOBID=name,
                 OMPSCOPE_DIR=tmp_path / name)
        return tmp_path / name

    text = ompscope("diff", "--all", job("apart", [0, 1]), job("alike", [0, 0])).stdout
    assert rows(text)["loop", "script.c:2"][:2] == ["200 ms", "200 ms"]


@pytest.mark.parametrize("threshold, status", [("10", 1), (" 49.5 % ", 1), ("50", 0), ("60%", 0)])
def test_the_threshold_applies_to_each_construct(loops, threshold, status):
    before, after = loops((10, 20, 1), (20, 79, 1)), loops((11, 30, 1), (21, 69, 1))
    text = ompscope("diff", "--threshold", threshold, before, after, status=status).stdout
    assert [key for key, cells in rows(text).items() if "SLOWER" in cells[-1]] == status * [
        ("loop", "script.c:11")]


def test_the_threshold_applies_to_the_whole_run(loops):
    before, after = loops((10, 50, 1), serial_ms=50), loops((10, 50, 1), serial_ms=70)
    ompscope("diff", "--threshold", 19, before, after, status=1)
    ompscope("diff", "--threshold", 21, before, after)
    ompscope("diff", "--threshold", 0, after, before)
    ompscope("diff", "--threshold", 0, after, after)


def test_a_tiny_construct_fails_no_threshold(loops):
    ompscope("diff", "--threshold", 5, loops((10, 100, 1), (20, 0.01, 1)),
             loops((10, 100, 1), (20, 0.5, 1)))


@pytest.fixture
def gate(play, outputs):
    def slower_rows(body, before, after):
        """`body` fills a region of two threads, given one of the two arguments."""
        folders = []
        for argument, serial_ms in (before, 1000), (after, 1):  # the whole run gets faster
            script = Script()
            script.main.spend(serial_ms * MS)
            with script.main.parallel(1, 2) as team:
                body(team, argument)
            folders.append(play(script.finish(), OMPSCOPE_OUTPUTS=outputs).folder)
        done = run([COMMAND, "diff", "--threshold=10", *folders])
        kinds = {kind for (kind, _), cells in rows(done.stdout).items() if "SLOWER" in cells[-1]}
        assert done.returncode == bool(kinds), done.stdout
        return kinds
    return slower_rows


def static_loop(team, times):
    for thread, ms in zip(team, times):
        with thread.work(2):
            thread.spend(ms * MS)
    team.barrier(3)


def test_a_loop_is_as_slow_as_its_last_thread(gate):
    assert gate(static_loop, (200, 200), (100, 180)) == set()
    assert gate(static_loop, (200, 200), (100, 300)) == {"loop", "parallel"}


def test_a_barrier_fails_the_region_that_it_slows(gate):
    def body(team, ms):
        static_loop(team, (100, 100))
        team.barrier(4, inside=lambda: team[0].spend(ms * MS))

    assert gate(body, 1, 50) == {"parallel"}


@pytest.mark.parametrize("kind", ["single", "loop", "task"])
def test_who_gets_the_work_is_chance(gate, kind):
    def body(team, rounds):
        for winner, ms in rounds:
            thread, other = team[winner], team[1 - winner]
            if kind == "single":
                with other.work(2, kind, ompt.SINGLE_OTHER):
                    pass
            with (thread.running(thread.create(2)) if kind == "task" else thread.work(
                    2, kind, ompt.SINGLE_EXECUTOR if kind == "single" else ompt.LOOP_DYNAMIC)):
                thread.spend(ms * MS)
            team.barrier(3)

    assert gate(body, 3 * [(0, 20), (1, 20)], 6 * [(0, 20)]) == set()
    assert gate(body, 3 * [(0, 20), (1, 20)], 3 * [(0, 30), (1, 30)]) == {kind, "parallel"}
    if kind == "single":
        assert gate(body, 6 * [(0, 20)], 3 * [(0, 30), (1, 30)]) == {kind, "parallel"}


def test_a_lock_is_slower_if_it_is_held_longer(gate):
    def body(team, times):
        lead, hold = times
        team[1].spend(lead * MS)
        for thread in team:
            with thread.holding(2, 1, free_at=team[0].now):
                thread.spend(hold * MS)

    assert gate(body, (100, 50), (1, 50)) == set()
    assert gate(body, (200, 50), (100, 80)) == {"critical"}
    assert gate(body, (100, 50), (1, 90)) == {"critical", "parallel"}


@pytest.mark.parametrize("ranks", [1, 2])
def test_tasks_that_run_in_a_wait_are_not_its_time(play, tmp_path, ranks):
    for rank in range(ranks):
        script = Script()
        with script.main.parallel(1, 2) as team:
            def run_task(thread):
                with thread.running(thread.create(2)):
                    thread.spend(100 * MS)

            with team[rank].taskwait(3):
                run_task(team[rank])
                team[rank].spend(3 * MS)
            team.barrier(4, inside=lambda: run_task(team[1 - rank]))
        play(script.finish(), PMI_RANK=rank, PMI_SIZE=ranks, PMI_JOBID="job",
             OMPSCOPE_DIR=tmp_path / "job")
    found = rows(ompscope("diff", tmp_path / "job", tmp_path / "job").stdout)
    assert found["taskwait", "script.c:3"][0] == found["barrier", "script.c:4"][0] == "3.0 ms"


def test_a_crashed_run_passes_no_threshold(build, measure):
    whole = measure(build("harm/tour.c")).folder
    crashed = measure(build("harm/tour.c"), "abort", status=-6).folder
    assert "was ended by SIGABRT" in ompscope("diff", whole, crashed).stdout
    assert "No verdict" in ompscope("diff", "--threshold=1e9", whole, crashed, status=2).stdout


def test_runs_must_exit_alike(build, measure):
    def exiting(status):
        return measure(build("outputs/exits.c"), status, status=status).folder

    passed, failed = exiting(0), exiting(3)
    for pair in (passed, failed), (failed, passed), (failed, exiting(4)):
        text = ompscope("diff", "--threshold=1e12", *pair, status=2).stdout
        assert "exited with status 3" in text and "different statuses" in text
    ompscope("diff", "--threshold=1e12", failed, exiting(3))


def test_every_process_of_a_job_must_exit_alike(build, tmp_path):
    def job(name, *statuses):
        for rank, status in enumerate(statuses):
            ompscope("run", "--dir", tmp_path / name, build("outputs/exits.c"), status,
                     status=status, PMI_RANK=rank, PMI_SIZE=2, PMI_JOBID=name)
        return tmp_path / name

    usual = job("usual", 3, 0)
    ompscope("diff", "--threshold=1e12", usual, job("again", 3, 0))
    ompscope("diff", "--threshold=1e12", usual, job("failed", 3, 1), status=2)


def test_a_run_that_stayed_paused_gets_no_verdict(build, measure):
    storm = build("harm/storm.c")
    whole, paused = (measure(storm, "loops", 2, OMPSCOPE_START_PAUSED=setting).folder
                     for setting in ("off", "on"))
    assert "paused throughout" in ompscope("diff", "--threshold=10", whole, paused, status=2).stdout


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_baseline_may_be_a_saved_file(loops, tmp_path, encoding):
    folder = loops((10, 20, 1))
    text = (folder / "profile.json").read_text()
    (tmp_path / "base.json").write_text("\ufeff" + text, encoding, newline="\r\n")
    (folder / "profile.json").unlink()
    text = ompscope("diff", "--threshold", 0, tmp_path / "base.json", folder).stdout
    assert rows(text)["loop", "script.c:10"][:2] == ["20.0 ms", "20.0 ms"]


@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_diff_of_an_edited_and_moved_program(measure, tmp_path, debug):
    def version(name, padding):
        regions = "".join(f'{padding}for (int i = 0; i < {count}; i++) {{\n'
                          '_Pragma("omp parallel") sink++; }\n' for count in (1, 2, 3))
        source = tmp_path / name / "app.c"
        source.parent.mkdir()
        source.write_text(f"_Atomic int sink;\nint main(void) {{\n{regions}}}\n")
        check([CLANG, "-fopenmp", debug, source, "-o", source.with_suffix("")])
        return measure(source.with_suffix("")).folder

    text = ompscope("diff", version("old", ""), version("new", "sink++;\nsink++;\n")).stdout
    remarks = [cells[-1] for (kind, _), cells in rows(text).items() if kind == "parallel"]
    assert len(remarks) == 3 and all(re.fullmatch(r"was \S+", remark) for remark in remarks)


def diff_rows(tmp_path, before, after):
    for name, constructs in ("a", before), ("b", after):
        (tmp_path / name).write_text(json.dumps({"format": 1, "constructs": [
            {"kind": "loop", "file": "a.c", "function": "f", "time_ns": MS, **construct}
            for construct in constructs]}))
    text = ompscope("diff", "--all", tmp_path / "a", tmp_path / "b").stdout
    return {place: cells[-1] for (kind, place), cells in rows(text).items() if kind == "loop"}


def test_user_regions_of_one_name_show_their_lines(build, measure):
    results = measure(build(PHASES, f"-I{ROOT / 'include'}"))
    titles = {"solve", *(f"output phases.c:{line_of(PHASES, tag)}" for tag in ("first", "second"))}
    for text in (ompscope("diff", results.folder, results.folder).stdout,
                 ompscope("report", results.folder, "--kind=user").stdout, results.process.stderr):
        assert {title for kind, title in rows(text) if kind == "user"} == titles


def test_renamed_functions_and_files(tmp_path):
    assert diff_rows(
        tmp_path,
        [{"line": 1}, {"line": 5, "function": "g"}, {"line": 9, "function": "h"}],
        [{"line": 1, "function": "renamed"}, {"line": 7, "function": "g", "file": "b.c"}]
    ) == {"a.c:1": "+0 %", "b.c:7": "was a.c:5", "a.c:9": "gone"}


@pytest.mark.parametrize("seed", range(20))
def test_random_insertions_and_removals(tmp_path, seed):
    chance = random.Random(seed)
    old = [{"line": 10 * n + 1, "count": n} for n in range(chance.randrange(1, 30))]
    new = [row for row in old if seed % 3 == 0 or chance.random() < 0.8]
    for n in range(chance.randrange(5) if seed % 3 != 1 else 0):
        new.insert(chance.randint(0, len(new)), {"count": 1000 + n, "time_ns": 5 * MS})
    expected = {f"a.c:{10 * n + 5}": f"was a.c:{row['line']}" if "line" in row else "new"
                for n, row in enumerate(new)}
    found = diff_rows(tmp_path, old, [{**row, "line": 10 * n + 5} for n, row in enumerate(new)])
    kept = {place: remark for place, remark in expected.items() if remark != "new"}
    assert {place: found[place] for place in kept} == kept
    assert found.keys() >= expected.keys()


def test_scale_shows_what_stops_scaling(build, tmp_path):
    (tmp_path / "input").write_text("hello\n")
    with open(tmp_path / "input") as input:
        text = ompscope("scale", "--threads", "4, 1,2,,2", "--dir", "a series", "--", build(NAPS),
                        cwd=tmp_path, stdin=input, OMP_WAIT_POLICY="passive").stdout
    assert text.startswith("".join(f"{n} threads read hello\n" for n in (1, 2, 4)))
    assert [rows(text)["parallel", f"naps.c:{line_of(NAPS, tag)}"][-1]
            for tag in ("scales", "two_iterations", "serialised")] == [
        "scales", "stops scaling at 2 threads", "does not scale"]
    profiles = [Results(tmp_path / "a series" / f"threads-{n}").profile for n in (1, 2, 4)]
    assert [profile["threads"] for profile in profiles] == [1, 2, 4]
    assert not profiles[0]["timeline_complete"]
    assert f" {profiles[0]['wall_ns'] / profiles[2]['wall_ns']:.2f}x " in text


def test_scale_blames_no_barrier_for_the_tasks_that_it_ran(build, tmp_path):
    source = "outputs/napping_tasks.c"
    found = rows(ompscope("scale", "--threads=1,4", build(source), cwd=tmp_path,
                          OMP_WAIT_POLICY="passive").stdout)
    assert found["task", f"napping_tasks.c:{line_of(source, 'task')}"]
    [folder] = tmp_path.iterdir()
    waits = [f"{max(row['per_thread']['wait_ns']) / MS:.1f}"
             for row in Results(folder / "threads-4").rows("implicit_barrier")]
    for cells in (cells for (kind, _), cells in found.items() if kind == "implicit_barrier"):
        assert any(float(cells[1].split()[0]) == approx(float(ms), abs=1) for ms in waits)


def test_a_failed_run_ends_the_series(build, tmp_path):
    done = ompscope("scale", "--threads=4,8,16", build(NAPS), 8, status=3, cwd=tmp_path,
                    stdin=subprocess.DEVNULL, OMPSCOPE_OUTPUTS="otf2", OMP_WAIT_POLICY="passive")
    assert "OMP_NUM_THREADS=8 failed" in done.stderr and "On 4" in done.stdout
    [folder] = tmp_path.iterdir()
    assert sorted(path.name for path in folder.iterdir()) == ["threads-4", "threads-8"]
    assert Results(folder / "threads-4").trace["events"] > 0


def test_scale_tells_of_a_program_that_picks_its_own_threads(build, tmp_path):
    text = ompscope("scale", "--threads", "1,2", build("harm/tour.c"), cwd=tmp_path).stdout
    assert text.count("the program used 2 threads") == 1


def test_scale_counts_the_threads_of_programs_that_run_in_turn(build, tmp_path):
    done = ompscope("scale", "--threads", "2", "--dir", tmp_path / "series", "--", "sh", "-c",
                    '"$0" loops 2; "$0" loops 2', build("harm/storm.c"))
    assert "Speedup" in done.stdout + done.stderr
    assert "the program used" not in done.stdout + done.stderr
