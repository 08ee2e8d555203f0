"""When something runs short the program goes on, and the summary says what is missing."""

import os
import signal
import stat
import subprocess

import pytest

import harm
import harness
import scale
from harm import PROCESS, in_both_modes

PRIVATE_MOUNTS = ["unshare", "--map-root-user", "--mount"]


def can_mount():
    try:
        return harness.run([*PRIVATE_MOUNTS, "mount", "-t", "tmpfs", "none", "/dev/shm"]
                           ).returncode == 0
    except FileNotFoundError:
        return False


# The shim doesn't reach the report, so a real file system is tried too where one may be mounted.
by_every_means = pytest.mark.parametrize("means", ["shim", "mount"] if can_mount() else ["shim"])


def confined(build, means, folder, size, afterwards="true"):
    """Words that run what follows them with only `size` bytes free in `folder`."""
    if means == "shim":
        prefix, before = [], (f"export LD_PRELOAD={harm.shim(build)} SHIM_FULL={folder} "
                              f"SHIM_ROOM={size}")
    else:
        prefix, before = PRIVATE_MOUNTS, f"mount -t tmpfs -o size={size} none {folder} || exit"
    return [*prefix, "bash", "-c", f'({before}; "$@"; status=$?; unset LD_PRELOAD; {afterwards};'
                                   " exit $status)", "-"]


def run_on_small_disk(build, tmp_path, means, size, command, mode):
    """Afterwards the results are moved to where there is room."""
    disk = tmp_path / "disk"
    disk.mkdir()
    words = confined(build, means, disk, size,
                     f"test ! -d {disk}/results || mv {disk}/results .; rm -f {disk}/filler")
    return harm.run_unharmed(tmp_path, [*words, *command], mode, OMPSCOPE_DIR=disk / "results")


@by_every_means
def test_a_small_disk_cuts_the_timeline_only(build, hosts, tmp_path, folder, means):
    size = 8 << 20 if means == "mount" else 1 << 20
    process = run_on_small_disk(build, tmp_path, means, size, [hosts, "scaled", 20_000], "tracing")
    results = harm.results_in(folder, process=process)
    harm.assert_work(results, rounds=20_000)
    assert "the disk is too full. The profile covers the whole run" in results.summary
    assert results.profile["complete"] and not results.profile["timeline_complete"]


@in_both_modes
@by_every_means
def test_a_disk_that_the_program_fills(build, hosts, tmp_path, folder, means, mode):
    command = [hosts, "fills_disk", tmp_path / "disk" / "filler"]
    process = run_on_small_disk(build, tmp_path, means, 32 << 20, command, mode)
    assert "on 2 threads" in process.stderr and "lost" not in process.stderr
    if means == "mount":
        said = " ".join(process.stderr.split())
        assert "profile.json could not be written: No space left" in said
    harm.assert_work(harm.report(folder, mode), times=2)


def test_no_name_server_is_asked(build, hosts, tmp_path, folder):
    command = [harm.program(build, "no_sockets", "-fno-openmp"), hosts, "plain"]
    process = harm.run_unharmed(tmp_path, command)
    harm.assert_work(harm.results_in(folder, process=process))


@by_every_means
def test_a_disk_that_is_full_from_the_start(build, hosts, tmp_path, folder, means):
    fill = f"head -c 4096 /dev/zero > {tmp_path}/disk/filler"
    command = ["bash", "-c", fill + '; exec "$@"', "-", hosts, "plain"]
    process = run_on_small_disk(build, tmp_path, means, 4096 if means == "mount" else 1, command,
                                "tracing")
    assert "No space left on device. The program runs unmeasured" in process.stderr
    assert not (folder / "recording").exists()


@in_both_modes
@pytest.mark.parametrize("kilobytes", [64, 400])
def test_a_file_size_limit(hosts, tmp_path, folder, kilobytes, mode):
    process = harm.run_unharmed(tmp_path, [*harm.limited(f"-f {kilobytes}"), hosts, "plain"], mode)
    said = " ".join(process.stderr.split())
    assert ("the file size limit" in said) == (mode == "tracing")
    assert (folder / "traces.otf2").exists() == (
        mode == "tracing" and "traces.otf2 could not be written" not in said)
    assert harm.count(harness.Results(folder), "task") == 32_000
    harm.assert_work(harm.report(folder, mode))


@in_both_modes
def test_a_crash_under_a_limit_that_leaves_rings_no_file(build, tmp_path, folder, mode):
    command = [*harm.limited("-f 64"), harm.program(build, "endings"), "abort"]
    assert harm.run_unharmed(tmp_path, command, mode).returncode == -signal.SIGABRT
    results = harm.report(folder, mode)
    harm.assert_work(results)
    assert "thread 0: in critical" in results.summary


def test_a_file_size_limit_of_nothing(hosts, tmp_path):
    process = harm.run_unharmed(tmp_path, [*harm.limited("-f 1"), hosts, "plain"])
    assert "File too large. The program runs unmeasured" in process.stderr


@in_both_modes
@by_every_means
@pytest.mark.parametrize("how", ["return", "_exit"])
def test_small_shared_memory(build, tmp_path, folder, means, how, mode):
    command = [*confined(build, means, "/dev/shm", 65536), harm.program(build, "endings"), how]
    harm.run_unharmed(tmp_path, command, mode)
    harm.assert_work(harm.report(folder, mode))


@in_both_modes
@pytest.mark.parametrize("how", ["return", "_exit"])
def test_no_shared_memory(build, tmp_path, folder, how, mode):
    harm.run_unharmed(tmp_path, [harm.program(build, "endings"), how], mode,
                      LD_PRELOAD=harm.shim(build), SHIM_ABSENT="/dev/shm")
    assert not harm.shared_memory(folder).exists()
    harm.assert_work(harm.report(folder, mode))


@in_both_modes
def test_with_no_room_anywhere_the_losses_are_counted(build, hosts, tmp_path, mode):
    whole = harness.Runner(tmp_path).measure(hosts, "keeps_errno").profile["events"]
    results = harm.measure_unharmed(tmp_path, [hosts, "keeps_errno"], mode, SHIM_FULL="/",
                                    LD_PRELOAD=harm.shim(build), SHIM_ROOM=8000)
    lost = results.profile["lost_events"]
    assert results.profile["events"] + lost == whole
    assert lost > 0 and f"{lost:,} events are lost: No space left" in results.summary
    assert results.profile["complete"] and "inside an OpenMP construct" not in results.summary


@in_both_modes
def test_no_invariant_counter(build, hosts, tmp_path, mode):
    results = harm.measure_unharmed(tmp_path, [hosts, "plain"], mode, LD_PRELOAD=harm.shim(build),
                                    SHIM_NO_TSC=1)
    harm.assert_work(results)
    assert 0 < results.row("parallel")["time_ns"] <= 2 * results.profile["wall_ns"]
    first = (results.folder / PROCESS / "process").read_bytes()[72:88]
    assert first[:8] == first[8:] or os.uname().machine != "x86_64", "ticks are nanoseconds"


def test_a_folder_that_cannot_be_made(hosts, tmp_path):
    (tmp_path / "file").touch()
    process = harm.run_unharmed(tmp_path, [hosts, "plain"], OMPSCOPE_DIR="file/results")
    assert "cannot write results to 'file/results': Not a directory" in process.stderr


@in_both_modes
def test_runs_given_the_same_folder_never_mix(hosts, tmp_path, folder, mode):
    harm.measure_unharmed(tmp_path, [hosts, "scaled", 1], mode)
    before = (folder / "profile.json").read_bytes()
    processes = [subprocess.Popen([hosts, "scaled", str(rounds)], stdout=subprocess.DEVNULL,
                                  stderr=subprocess.DEVNULL, env=harm.environment(folder, mode))
                 for rounds in range(2, 7)]
    assert [process.wait(60) for process in processes] == [0] * 5
    counts = [harm.count(harm.results_in(each, mode), "task") for each in tmp_path.glob("results*")]
    assert sorted(counts) == [2 * harm.REGIONS * rounds for rounds in range(1, 7)]
    assert (folder / "profile.json").read_bytes() == before


@in_both_modes
@pytest.mark.parametrize("umask", [0o077, 0o027])
def test_nothing_is_more_readable_than_the_umask_allows(hosts, folder, umask, mode):
    def too_open(top):
        return [path for path in [top, *top.rglob("*")]
                if stat.S_IMODE(path.stat().st_mode) & umask]

    env = harm.environment(folder, mode)
    with harm.started([hosts, "waits_for_input"], env, umask=umask) as process:
        assert process.stdout.readline() == "waiting\n"
        assert too_open(harm.shared_memory(folder)) == []
        process.communicate(timeout=60)
    harm.results_in(folder, mode)
    assert too_open(folder) == []


@pytest.fixture
def victim(tmp_path):
    """A folder with one file. Both must come through unchanged."""
    folder = tmp_path / "victim"
    folder.mkdir()
    (folder / "0.evt").write_text("mine")
    yield folder
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == {"0.evt": b"mine"}


@pytest.mark.parametrize("name", ["recording", "profile.json", "traces"])
def test_a_link_planted_before_the_run(hosts, tmp_path, folder, victim, name):
    folder.mkdir()
    (folder / name).symlink_to(victim / "0.evt" if "." in name else victim)
    process = harm.run_unharmed(tmp_path, [hosts, "brief"])
    harm.assert_work(harm.results_in(tmp_path / "results-2", process=process), rounds=1)


@in_both_modes
@pytest.mark.parametrize("plant", [os.symlink, os.link])
def test_links_planted_during_the_run(hosts, folder, victim, plant, mode):
    with harm.started([hosts, "idles_first"], harm.environment(folder, mode)) as process:
        assert process.stdout.readline() == "waiting\n"
        for name in ["profile.json", "summary.txt", "traces.def", PROCESS / "reported",
                     *(PROCESS / f"thread-1.{end}" for end in ["events", "fold0", "ring"])]:
            plant(victim / "0.evt", folder / name)
        (folder / "traces").symlink_to(victim)
        process.communicate(timeout=60)
    assert process.returncode == 0 and not harm.shared_memory(folder).exists()
    assert harm.count(harness.Results(folder), "task") == 32_000


def test_a_link_in_place_of_the_shared_memory(hosts, tmp_path, folder, victim):
    harm.measure_unharmed(tmp_path, [hosts, "brief"])
    link = harm.shared_memory(folder)
    link.symlink_to(victim)
    try:
        harness.check([harness.COMMAND, "report", folder])
    finally:
        link.unlink()
    assert harm.count(harness.Results(folder), "task") == 2 * harm.REGIONS


@in_both_modes
@pytest.mark.parametrize("storm", ["loops", "tasks"])
def test_ten_times_the_events_need_the_same_memory(build, tmp_path, storm, mode):
    few, many = (scale.measure(build, storm, size, mode, tmp_path / str(size))
                 for size in (500_000, 5_000_000))
    assert many.events > 9.9 * few.events
    assert many.program_kb < few.program_kb + 1024
    assert many.report_kb < few.report_kb + 3072
