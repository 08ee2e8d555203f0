"""However a program ends, it ends as it would have, and its events are all there."""

import fcntl
import os
import signal

import pytest

import harm
import harness
from harm import in_both_modes

KILL, TERM = str(signal.SIGKILL.value), str(signal.SIGTERM.value)
ENDINGS = {
    "exit": (7, "exit"),
    "abort": (-signal.SIGABRT, "SIGABRT"),
    "fault": (-signal.SIGSEGV, "SIGSEGV"),
    "overflow": (-signal.SIGSEGV, "SIGSEGV"),
    TERM: (-signal.SIGTERM, "SIGTERM"),
    "kill": (-signal.SIGTERM, "SIGTERM"),
    str(signal.SIGINT.value): (-signal.SIGINT, "SIGINT"),
}


@pytest.fixture
def endings(build):
    return harm.program(build, "endings")


def line(tag):
    return harness.line_of("harm/endings.c", tag)


def assert_ended_in_region(results, thread):
    harm.assert_work(results)
    assert results.profile["complete"] is False
    places = {row["thread"]: (row["ended_in"]["kind"], row["ended_in"]["line"])
              for row in results.profile["thread_times"]}
    assert places == {thread: ("critical", line("fatal")), 1 - thread: ("parallel", line("last"))}
    assert f"thread {thread}: in critical at endings.c:{line('fatal')}" in results.summary
    assert results.row("critical")["count"] == 1


@in_both_modes
def test_a_normal_end_is_complete(endings, tmp_path, mode):
    results = harm.measure_unharmed(tmp_path, [endings, "return"], mode)
    harm.assert_work(results)
    assert results.process.returncode == 3
    assert results.profile["complete"] is True
    assert results.profile["timeline_complete"] == (mode == "tracing")
    assert results.process.stderr == (results.folder / "summary.txt").read_text()


@in_both_modes
@pytest.mark.parametrize("thread", [0, 1])
@pytest.mark.parametrize("how", ENDINGS)
def test_an_end_inside_a_region(endings, tmp_path, how, thread, mode):
    results = harm.measure_unharmed(tmp_path, [*harm.limited("-s 8192"), endings, how, thread],
                                    mode)
    status, name = ENDINGS[how]
    assert results.process.returncode == status
    assert name in results.profile["ending"]
    assert results.profile["ending"] in " ".join(results.process.stderr.split())
    assert_ended_in_region(results, thread)


@in_both_modes
@pytest.mark.parametrize("how", ["_exit", KILL])
def test_report_recovers_an_end_without_warning(endings, tmp_path, how, mode):
    harm.run_unharmed(tmp_path, [endings, how, 1], mode)
    assert harm.shared_memory(tmp_path / "results").exists()
    first = harm.report(tmp_path / "results", mode)
    assert_ended_in_region(first, 1)
    assert harm.report(tmp_path / "results", mode).profile == first.profile


@pytest.mark.parametrize("threads", [2, 8])
def test_threads_that_exit_together(endings, tmp_path, threads):
    def has_results(folder):
        process = harness.run([endings, "together", threads],
                              env=harm.environment(folder, "tracing"))
        assert (process.returncode, process.stdout) == (7, "worked\nbuffered\n")
        has_profile = (folder / "profile.json").exists()
        harm.assert_work(harm.report(folder, "tracing"))
        return has_profile

    # A thread that is kept off its core for milliseconds can still slip through.
    assert sum(has_results(tmp_path / str(attempt)) for attempt in range(20)) >= 17


@in_both_modes
def test_a_hard_pause(endings, tmp_path, mode):
    results = harm.measure_unharmed(tmp_path, [endings, "pause"], mode)
    assert "paused: 0" in results.process.stdout
    harm.assert_work(results)


@in_both_modes
def test_other_threads_stand_still_during_the_report(endings, tmp_path, mode):
    results = harm.measure_unharmed(tmp_path, [endings, "watched"], mode)
    assert results.process.returncode == -signal.SIGABRT
    harm.assert_work(results)


@in_both_modes
@pytest.mark.parametrize("how, handler, when, status", [
    (TERM, "returns", "early", 3),
    (TERM, "returns", "late", 3),
    (TERM, "ignores", "early", 3),
    (TERM, "exits", "early", 9),
    (TERM, "exits", "late", 9),
    (TERM, "raises", "early", -signal.SIGTERM),
    (TERM, "raises", "late", -signal.SIGTERM),
    (TERM, "chains", "late", -signal.SIGTERM),
    (TERM, "fills in", "late", 3),
    ("fault", "raises", "late", -signal.SIGSEGV),
    ("fault", "raises", "early", -signal.SIGSEGV),
    ("fault", "once", "early", -signal.SIGSEGV),
    ("fault", "chains", "late", -signal.SIGSEGV),
    ("abort", "returns", "early", -signal.SIGABRT),
    ("abort", "chains", "late", -signal.SIGABRT),
])
def test_the_programs_handlers_keep_working(endings, tmp_path, how, handler, when, status, mode):
    results = harm.measure_unharmed(tmp_path, [endings, how, 0, handler, when], mode)
    assert results.process.returncode == status
    assert results.process.stdout.count("handled") == (handler != "ignores")
    harm.assert_work(results)


@pytest.mark.parametrize("flags", [["-Dsignal=__sysv_signal"], ["-fno-plt"],
                                   ["-Wl,-z,now"], ["-no-pie", "-fno-pie"]], ids=" ".join)
def test_a_handler_finds_the_default_however_it_is_linked(tmp_path, flags):
    program = tmp_path / "endings"
    harness.check([harness.CLANG, "-fopenmp", "-g", *flags, harness.PROGRAMS / "harm/endings.c",
                   "-o", program])
    results = harm.measure_unharmed(tmp_path, [program, TERM, 0, "fills in", "late"])
    assert results.process.returncode == 3


@pytest.mark.parametrize("call", ["kill", "killpg"])
def test_a_handler_that_signals_the_whole_process_leaves_it_to_report(endings, tmp_path, call):
    process = harm.run_unharmed(tmp_path, [endings, TERM, 0, call, "late"])
    assert process.returncode == -signal.SIGTERM
    assert_ended_in_region(harm.report(tmp_path / "results"), 0)


def test_without_the_tools_handlers_report_recovers(endings, tmp_path):
    assert harm.run_unharmed(tmp_path, [endings, "abort"], OMPSCOPE_SIGNALS="off").stderr == ""
    assert_ended_in_region(harm.report(tmp_path / "results"), 0)


@in_both_modes
@pytest.mark.parametrize("fatal", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_deadlock_explains_itself(endings, tmp_path, fatal, mode):
    folder = tmp_path / "results"
    explanation = (f"waiting in lock at endings.c:{line('wanted')}, "
                   f"holding the lock from endings.c:{line('held')}")

    def snapshot():
        return " ".join(harness.check([harness.COMMAND, "report", folder]).stdout.split())

    with harm.started([endings, "deadlock"], harm.environment(folder, mode)) as process:
        assert process.stdout.readline() == "worked\n"
        harm.wait_until(lambda: f"threads 0, 1: {explanation}" in snapshot())
        process.send_signal(fatal)
        assert process.wait(60) == -fatal
    results = (harm.report if fatal == signal.SIGKILL else harm.results_in)(folder, mode)
    assert explanation in results.summary
    assert [row["ended_in"]["line"] for row in results.profile["thread_times"]] == [
        line("wanted")] * 2
    assert "running" not in results.profile["ending"]
    harm.assert_work(results)


def test_a_signal_during_the_report_at_exit_comes_too_late(build, tmp_path):
    """Without the tool the process would be gone by then, and its alarm with it."""
    folder = tmp_path / "results"
    command = [harm.program(build, "hosts"), "waits_for_input"]
    with harm.started(command, harm.environment(folder)) as process:
        assert process.stdout.readline() == "waiting\n"
        before = (folder / harm.PROCESS / "process").read_bytes()
        turn = os.open(folder, os.O_RDONLY)
        fcntl.flock(turn, fcntl.LOCK_EX)
        process.stdin.close()
        harm.wait_until(lambda: (folder / harm.PROCESS / "process").read_bytes() != before)
        process.send_signal(signal.SIGALRM)
        os.close(turn)
        assert process.wait(60) == 0
    harm.assert_work(harm.results_in(folder), times=2)


@pytest.mark.parametrize("step", range(1, 7))
def test_a_handler_that_exits_in_the_middle_of_a_drain(build, endings, tmp_path, step):
    env = harm.environment(tmp_path / "results", "profile", LD_PRELOAD=harm.shim(build),
                           SHIM_FROM=".fold", SHIM_STEP=step, SHIM_SIGNAL=TERM)
    # So few descriptors that the threads take turns to drain.
    process = harness.run([*harm.limited("-n 15"), endings, "return", 0, "exits"], env=env,
                          timeout=30)
    assert process.returncode == 9
    results = harm.results_in(tmp_path / "results", "profile", process)
    harm.assert_nothing_missing(results)
