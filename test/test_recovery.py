"""`ompscope report` on runs that were killed at any step, still run, were moved or are damaged."""

import itertools
import json
import os
import shutil
import signal
import struct

import pytest

import harm
import harness
from harm import PROCESS, STORED, in_both_modes


def run_report(folder, **variables):
    return harness.run([harness.COMMAND, "report", folder], env=harness.environment(**variables))


def kill_at(build, folder, step, mode, rounds, **variables):
    """Whether the program was killed, and the fewest and most loops that it can have run."""
    counts = folder.parent / "counts"
    counts.write_bytes(bytes(32))
    env = harm.environment(folder, mode, LD_PRELOAD=harm.shim(build), SHIM_STEP=step, **variables)
    process = harness.run([harm.program(build, "progress"), counts, rounds], env=env)
    assert process.returncode in (0, -signal.SIGKILL), process.stderr
    words = struct.unpack("4Q", counts.read_bytes())
    return process.returncode != 0, sum(words[1::2]), sum(words[0::2])


PROTOCOLS = {
    "append": ("tracing", 25_000, {}),
    "fold": ("profile", 40_000, {}),
    "cut": ("tracing", 45_000, {"OMPSCOPE_RECORDING_LIMIT": "1M"}),
}


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_kill_at_each_step_loses_nothing_and_doubles_nothing(build, folder, protocol):
    mode, rounds, variables = PROTOCOLS[protocol]
    seen = set()
    for step in itertools.count(1):
        shutil.rmtree(folder, ignore_errors=True)
        was_killed, fewest, most = kill_at(build, folder, step, mode, rounds, **variables)
        if not was_killed:
            break
        done = run_report(folder)
        if done.returncode != 0:  # the recording had not begun
            assert most == 0 and not seen, f"step {step}"
            continue
        results = harm.results_in(folder, mode, done)
        assert fewest <= harm.count(results, "loop") <= most, f"step {step}"
        harm.assert_nothing_missing(results, f"step {step}")
        seen.add(fewest)
    assert len(seen) > 4
    assert ("timeline stops" in harm.results_in(folder, mode).summary) == (protocol == "cut")


@in_both_modes
def test_a_kill_at_each_step_of_the_recovery(build, folder, mode):
    """With the disk full, the sites and the folds are in shared memory too."""
    command = [harm.program(build, "endings"), "_exit", 1]
    env = harm.environment(folder, mode, LD_PRELOAD=harm.shim(build), SHIM_FULL=folder,
                           SHIM_ROOM=7500)
    for step in itertools.count(1):
        shutil.rmtree(folder, ignore_errors=True)
        assert harness.run(command, env=env).returncode == 7
        assert list(harm.shared_memory(folder).glob("*.fold?"))
        status = run_report(folder, LD_PRELOAD=harm.shim(build), SHIM_STEP=step).returncode
        results = harm.report(folder, mode)
        harm.assert_work(results)
        if status != -signal.SIGKILL:
            break
    assert status == 0 and step > 10


@in_both_modes
def test_a_snapshot_has_everything_so_far(hosts, folder, mode):
    with harm.started([hosts, "waits_for_input"], harm.environment(folder, mode)) as process:
        assert process.stdout.readline() == "waiting\n"
        done = run_report(folder)
        snapshot = harness.Results(folder, done)
        assert "still running" in done.stdout and snapshot.profile["complete"] is False
        assert harm.count(snapshot, "task") == harm.REGIONS * harm.ROUNDS * 2
        assert process.communicate("x", timeout=60)[0] == "read 120\ndone\n"
    results = harm.results_in(folder, mode)
    harm.assert_work(results, times=2)
    assert results.profile["complete"]


@in_both_modes
def test_snapshots_do_not_disturb_a_busy_program(hosts, folder, mode):
    with harm.started([hosts, "works_until_input"], harm.environment(folder, mode)) as process:
        assert process.stdout.readline() == "working\n"
        counts = [harm.count(harness.Results(folder, harness.check(
            [harness.COMMAND, "report", folder])), "task") for _ in range(8)]
        times = int(process.communicate(timeout=60)[0].split()[0])
    assert counts == sorted(counts) and counts[0] > 0
    harm.assert_work(harm.results_in(folder, mode), times=times, rounds=1)


def without_shared_memory(folder):
    """What another host sees of a killed run."""
    shutil.rmtree(harm.shared_memory(folder))
    return harm.report(folder, "tracing" if list(folder.rglob("*.events")) else "profile")


@in_both_modes
def test_without_the_shared_memory_only_the_last_events_are_missing(build, tmp_path, folder, mode):
    harm.run_unharmed(tmp_path, [harm.program(build, "endings"), "_exit"], mode)
    results = without_shared_memory(folder)
    everything, most_in_a_ring = harm.REGIONS * harm.ROUNDS * 2, 65536 // 4
    assert everything >= harm.count(results, "loop") >= max(1, everything - 2 * most_in_a_ring)
    assert not results.rows("critical")
    assert "The last events of 2 threads are missing" in results.summary
    assert results.profile["timeline_complete"] is False


def kill_early(build, folder, mode):
    program = harm.program(build, "killed_early")
    assert harness.run([program], env=harm.environment(folder, mode)).returncode == -signal.SIGKILL


@in_both_modes
def test_a_copy_of_a_killed_run_takes_nothing_from_the_original(build, tmp_path, folder, mode):
    kill_early(build, folder, mode)
    copy = shutil.copytree(folder, tmp_path / "copy")
    assert run_report(copy).returncode == 0
    original = harm.report(folder, mode)
    assert harm.count(original, "parallel") == harm.REGIONS
    assert harm.report(copy, mode).profile == original.profile


@pytest.mark.parametrize("is_place_taken", [False, True])
def test_a_moved_folder_recovers_and_cleans_up(build, hosts, tmp_path, folder, is_place_taken):
    kill_early(build, folder, "tracing")
    moved = shutil.copytree(folder, tmp_path / "moved")  # as to another file system
    shutil.rmtree(folder)
    if is_place_taken:
        harm.measure_unharmed(tmp_path, [hosts, "brief"])
    harm.assert_work(harm.report(moved), rounds=1)


def test_a_killed_run_without_any_thread_file_says_so(build, folder):
    kill_early(build, folder, "tracing")
    shutil.rmtree(harm.shared_memory(folder))
    for path in folder.rglob("thread-*"):
        path.unlink()
    assert "All events are missing" in run_report(folder).stdout
    assert json.loads((folder / "profile.json").read_text())["timeline_complete"] is False


def test_a_slow_programs_events_reach_the_folder_within_seconds(hosts, folder):
    with harm.started([hosts, "trickles"], harm.environment(folder)) as process:
        harm.wait_until(lambda: sum(file.stat().st_size > 0
                                    for file in folder.rglob("*.events")) == 2)
        process.kill()
        process.wait()
    assert harm.count(without_shared_memory(folder), "parallel") > 0


@in_both_modes
@pytest.mark.parametrize("habit", ["plain", "aborts_early"])
def test_a_copied_folder_reports_without_the_binaries(hosts, tmp_path, folder, habit, mode):
    binary = shutil.copy(hosts, tmp_path)
    first = harm.measure_unharmed(tmp_path, [binary, habit], mode)
    os.unlink(binary)
    copy = tmp_path / "elsewhere"
    shutil.copytree(folder, copy, ignore=shutil.ignore_patterns("profile.json", "traces*"))
    shutil.rmtree(folder)
    assert harm.report(copy, mode).profile == first.profile
    assert first.row("task")["line"] == harness.line_of("harm/work.h", "task")


def truncate(path):
    os.truncate(path, path.stat().st_size * 2 // 3)


def flip(path, at=None):
    data = bytearray(path.read_bytes())
    data[len(data) * 2 // 3 if at is None else at] ^= 0x55
    path.write_bytes(data)


@pytest.mark.parametrize("damage", [truncate, flip])
def test_damaged_events_give_what_is_readable(hosts, tmp_path, folder, damage):
    harm.measure_unharmed(tmp_path, [hosts, "plain"])
    damage(folder / PROCESS / "thread-1.events")
    (folder / "profile.json").rename(tmp_path / "whole.json")
    results = harm.report(folder)
    assert results.profile["lost_events"] > 0
    verdict = harness.run([harness.COMMAND, "diff", "--threshold=10", folder,
                           tmp_path / "whole.json"])
    assert verdict.returncode == 2 and "has lost events" in verdict.stdout
    assert "thread-1.events is damaged at byte" in results.summary
    of_each_thread = harm.REGIONS * harm.ROUNDS
    assert of_each_thread < harm.count(results, "loop") < 2 * of_each_thread
    assert results.profile["timeline_complete"] is False


@pytest.mark.parametrize("damage", [truncate, flip, os.unlink])
@pytest.mark.parametrize("habit", ["plain", "aborts_early"])
@pytest.mark.parametrize("mode, files, named", [
    ("tracing", "sites", "list of sites"),
    ("profile", "thread-1.*", "thread"),
    ("tracing", "thread-1.*", "thread"),
])
def test_damage_is_named_and_spares_earlier_results(hosts, tmp_path, folder, mode, files, named,
                                                    habit, damage):
    whole = harm.measure_unharmed(tmp_path, [hosts, habit], mode)
    for path in (folder / PROCESS).glob(files):
        damage(path)
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    first = run_report(folder)
    after = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    (folder / "profile.json").unlink()
    results = harm.report(folder, mode)
    assert harm.report(folder, mode).profile == results.profile
    if files == "sites" or results.profile["events"] < whole.profile["events"]:
        assert first.returncode == 1 and "since its results were made" in first.stderr
        assert after == before
    else:
        assert first.returncode == 0
    assert any(named in note for note in results.profile["notes"]), results.summary
    assert files == "sites" or damage is os.unlink or "is damaged" in results.summary
    assert harm.count(results, "parallel") == harm.REGIONS


@pytest.mark.parametrize("damage", [truncate, flip, lambda path: flip(path, 100)])
def test_the_process_file_survives_damage_in_one_place(hosts, tmp_path, folder, damage):
    whole = harm.measure_unharmed(tmp_path, [hosts, "brief"])
    damage(folder / PROCESS / "process")
    assert harm.report(folder).profile == whole.profile


def test_a_newer_format_is_refused_by_name(hosts, tmp_path, folder):
    harm.measure_unharmed(tmp_path, [hosts, "brief"])
    before = (folder / "profile.json").read_bytes()
    path = folder / PROCESS / "process"
    path.write_bytes(path.read_bytes().replace(b"recording 1\n\0", b"recording 27\n"))
    done = run_report(folder)
    assert done.returncode == 1 and "format version 27" in done.stderr
    assert (folder / "profile.json").read_bytes() == before


@pytest.mark.parametrize("arguments, status, message", [
    ([], 2, "takes one results folder"),
    (["a", "b"], 2, "takes one results folder"),
    (["--nonsense", "."], 2, "--nonsense"),
    (["absent"], 1, "No such file"),
    (["."], 1, "is not a results folder"),
    (["file"], 1, "is a file"),
    (["ruin"], 1, "process is damaged"),
])
def test_report_says_what_is_wrong(tmp_path, arguments, status, message):
    (tmp_path / "file").touch()
    (tmp_path / "ruin" / PROCESS).mkdir(parents=True)
    (tmp_path / "ruin" / PROCESS / "process").write_text("ompscope recording 1\n" + "x" * 99)
    done = harness.run([harness.COMMAND, "report", *arguments], cwd=tmp_path)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr


@pytest.mark.parametrize("run", ["tracing", "profile", "aborted"])
def test_format_1_always_opens(tmp_path, run):
    """See test/stored/make for where these come from."""
    shutil.copytree(STORED / run, tmp_path / run)
    expected = json.loads((STORED / run / "profile.json").read_text())
    (tmp_path / run / "profile.json").unlink()
    results = harm.report(tmp_path / run, "profile" if run == "profile" else "tracing")

    def essence(profile):
        return (profile["events"], profile["lost_events"], profile["threads"], profile["complete"],
                sorted((row["kind"], row["file"], row["line"], row["function"], row["count"])
                       for row in profile["constructs"]))

    assert essence(results.profile) == essence(expected)
    harm.assert_nothing_missing(results)
    assert harm.count(results, "task") == 12 and results.row("task")["line"] > 0


def test_a_large_fold_and_the_records_after_it_survive_a_kill(build, measure):
    results = measure(harness.COMMAND, "run", build("harm/many_sites.c"), status=-signal.SIGKILL,
                      OMPSCOPE_OUTPUTS="summary,profile")
    assert sum(row["count"] for row in results.rows("barrier")) == 300_000
    assert results.profile["lost_events"] == 0
