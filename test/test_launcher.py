"""`ompscope run` can't be told from the program, and saves what a kill leaves behind."""

import os
import re
import shutil
import signal
import sys
import time
from pathlib import Path

import pytest

import harm
import harness
from harm import in_both_modes

RUN = [harness.COMMAND, "run", "--"]


def launch(tmp_path, *words, **variables):
    env = harness.environment(**{"OMP_TOOL_LIBRARIES": None, "TMPDIR": tmp_path, **variables})
    return harness.run([harness.COMMAND, "run", *words], env=env, cwd=tmp_path)


@in_both_modes
@pytest.mark.parametrize("how, ending", [
    ("return", "status 3"),
    ("exit", "exit"),
    ("abort", "SIGABRT"),
    ("_exit", "_exit"),
    (signal.SIGKILL.value, "SIGKILL"),
])
def test_every_ending_is_reported_once(build, tmp_path, how, ending, mode):
    results = harm.measure_unharmed(tmp_path, [harm.program(build, "endings"), how, 1], mode,
                                    launcher=RUN)
    harm.assert_work(results)
    assert ending in results.profile["ending"]
    assert results.profile["complete"] == (how == "return")
    assert results.process.stderr.count("Results in") == 1


def test_a_program_killed_behind_a_script_is_recovered(build, tmp_path):
    command = ["sh", "-c", '"$0" 9; echo "status $?"', harm.program(build, "endings")]
    harm.assert_work(harm.measure_unharmed(tmp_path, command, launcher=RUN))


def test_a_kill_as_the_recording_begins_leaves_no_shared_memory(build, hosts, tmp_path):
    for step in range(1, 25):
        folder = tmp_path / str(step)
        done = launch(tmp_path, "--dir", folder, "env", f"LD_PRELOAD={harm.shim(build)}",
                      f"SHIM_STEP={step}", hosts, "brief")
        assert done.returncode == -signal.SIGKILL
        process = folder / harm.PROCESS / "process"
        if process.exists() and process.stat().st_size > 48:
            assert not harm.shared_memory(folder).exists(), f"step {step}"
    assert (folder / "profile.json").exists()


def test_options_stand_for_the_variables(hosts, tmp_path):
    done = launch(tmp_path, "--dir=here", "--outputs", " Profile,,", "--events", "mandatory",
                  hosts, "brief", "--dir=its-own", OMPSCOPE_DIR="there", OMPSCOPE_OUTPUTS="bad")
    assert (done.returncode, done.stdout, done.stderr) == (0, "done\n", "")
    assert [path.name for path in tmp_path.iterdir()] == ["here"]
    assert sorted(path.name for path in (tmp_path / "here").iterdir()) == ["profile.json",
                                                                           "recording"]
    results = harness.Results(tmp_path / "here")
    assert results.rows("task") and not results.rows("loop")


@pytest.mark.parametrize("options, variables, named", [
    (["--outputs=pdf"], {}, ["--outputs", "'pdf'", "summary, profile"]),
    (["--events", "+everything"], {}, ["--events", "'everything'", "mutex"]),
    (["--recording-limit=3"], {}, ["--recording-limit", "'3'"]),
    (["--dir"], {}, ["--dir needs a value"]),
    (["--dir", "--outputs=profile"], {}, ["--dir needs a value"]),
    (["--nonsense"], {}, ["--nonsense"]),
    ([], {"OMPSCOPE_EVENTS": "most"}, ["OMPSCOPE_EVENTS", "'most'", "standard"]),
    ([], {"OMPSCOPE_OUTPUT": "otf2"}, ["OMPSCOPE_OUTPUT ", "OMPSCOPE_OUTPUTS"]),
])
def test_a_bad_setting_is_refused_before_starting(tmp_path, options, variables, named):
    done = launch(tmp_path, *options, "--", "touch", "started", **variables)
    assert done.returncode == 2 and list(tmp_path.iterdir()) == []
    assert all(words in done.stderr for words in named), done.stderr


@pytest.mark.parametrize("words, status, message", [
    ([], 2, "run needs a program"),
    (["--"], 2, "run needs a program"),
    (["./absent"], 127, "cannot run './absent': No such file"),
    (["/"], 126, "cannot run '/': Permission denied"),
    (["sh", "-c", "exit 5"], 5, "nothing was measured"),
])
def test_what_cannot_be_measured(tmp_path, words, status, message):
    done = launch(tmp_path, *words)
    assert (done.returncode, done.stdout) == (status, "") and message in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_arguments_descriptors_and_signal_settings_arrive_unchanged(tmp_path):
    script = 'printf "[%s]" "$@"; ls /proc/self/fd; grep -E "^Sig(Blk|Ign)" /proc/self/status'
    process = harm.run_unharmed(tmp_path, ["sh", "-c", script, "-", "", "--", "--help", "a b"],
                                launcher=RUN)
    assert process.stdout.startswith("[][--][--help][a b]")


def test_the_program_has_stdin(hosts, folder):
    done = harness.check([*RUN, hosts, "waits_for_input"], env=harm.environment(folder), input="A")
    assert "read 65" in done.stdout


@pytest.mark.parametrize("to_whom", [os.kill, os.killpg])
@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGINT, signal.SIGUSR1, signal.SIGRTMIN])
def test_signals_are_passed_on(hosts, folder, sent, to_whom):
    with harm.started([*RUN, hosts, "waits_for_input"], harm.environment(folder)) as process:
        assert process.stdout.readline() == "waiting\n"
        to_whom(process.pid, sent)
        assert process.wait(60) == -sent
        assert process.stderr.read().count("Results in") == 1
    harm.assert_work(harm.results_in(folder))


# A real-time signal is queued as often as it is sent. The second kind ends the count.
COUNT_SIGNALS = """
import os, signal, sys
counted, last = signal.SIGRTMIN, signal.SIGRTMIN + 1
signal.pthread_sigmask(signal.SIG_BLOCK, [counted, last])
if sys.argv[1] == "apart":
    os.setpgid(0, 0)
print("waiting", flush=True)
while signal.sigwait([counted, last]) == counted:
    print("got one", flush=True)
"""


@pytest.mark.parametrize("group", ["same", "apart"])
def test_a_signal_arrives_once_whoever_it_was_sent_to(folder, group):
    command = [*RUN, sys.executable, "-c", COUNT_SIGNALS, group]
    with harm.started(command, harm.environment(folder)) as process:
        assert process.stdout.readline() == "waiting\n"
        for send in os.killpg, os.kill, os.killpg, os.kill:
            harm.wait_until(lambda: is_idle_launcher(process.pid))
            send(process.pid, signal.SIGRTMIN)
            assert process.stdout.readline() == "got one\n"
        os.kill(process.pid, signal.SIGRTMIN + 1)
        assert process.stdout.read() == "" and process.wait(60) == 0


def test_a_signal_for_the_launchers_children_does_not_stand_for_a_later_one(hosts, folder):
    with harm.started([*RUN, hosts, "waits_for_input"], harm.environment(folder)) as process:
        assert process.stdout.readline() == "waiting\n"
        harm.wait_until(lambda: is_idle_launcher(process.pid))
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        witness = children.read_text().split()[-1]
        os.kill(int(witness), signal.SIGTERM)
        harm.wait_until(lambda: witness not in children.read_text().split())
        time.sleep(2)
        process.terminate()
        assert process.wait(60) == -signal.SIGTERM


def is_idle_launcher(pid):
    """It has dealt with every signal, and waits for the next."""
    task = Path(f"/proc/{pid}")
    # While it waits for signals, they don't show as blocked.
    status = (task / "status").read_text()
    return all(re.search(line, status) for line in (r"State:\sS", r"ShdPnd:\s0+\n",
                                                    r"SigBlk:\s0+\n"))


def test_a_folder_that_goes_during_the_run_is_named(hosts, tmp_path):
    done = launch(tmp_path, "--dir=results", "sh", "-c", f"{hosts} brief; mv results moved")
    assert done.returncode == 0 and "results' was moved or removed during the run" in done.stderr
    harness.check([harness.COMMAND, "report", tmp_path / "moved"])
    assert harness.Results(tmp_path / "moved").rows("parallel")


def test_a_folder_that_cannot_be_written_is_the_only_cause_given(hosts, tmp_path):
    done = launch(tmp_path, "env", "OMPSCOPE_DIR=/proc/absent", hosts, "brief")
    [line] = done.stderr.splitlines()
    assert "cannot write results to '/proc/absent'" in line


def test_the_program_does_not_outlive_a_killed_launcher(hosts, tmp_path, folder):
    env = harm.environment(folder, TMPDIR=tmp_path)
    with harm.started([*RUN, hosts, "waits_for_input"], env) as process:
        assert process.stdout.readline() == "waiting\n"
        process.kill()
        assert process.stdout.read() == ""
    harm.wait_until(lambda: "running" not in harness.check([harness.COMMAND, "report",
                                                            folder]).stdout)
    harm.assert_work(harm.results_in(folder))


def test_a_look_from_another_host_does_not_stop_the_recovery(build, hosts, folder):
    with harm.started([*RUN, hosts, "waits_for_input"], harm.environment(folder)) as process:
        assert process.stdout.readline() == "waiting\n"
        harness.check([harness.COMMAND, "report", folder],
                      env=harness.environment(LD_PRELOAD=harm.shim(build), SHIM_OTHER_BOOT=1))
        assert harm.shared_memory(*folder.glob("processes/*")).exists()
        process.send_signal(signal.SIGRTMIN)
        assert process.wait(60) == -signal.SIGRTMIN
    harm.assert_work(harm.results_in(folder))


def test_it_says_that_it_runs_in_place_of_another_tool(hosts, tmp_path):
    done = launch(tmp_path, "--dir=results", hosts, "brief", OMP_TOOL_LIBRARIES="libarcher.so")
    assert "ompscope runs in place of libarcher.so" in done.stderr
    harm.assert_work(harm.results_in(tmp_path / "results"), rounds=1)


def test_a_library_without_its_command_says_how_to_report(hosts, tmp_path, folder):
    process = harm.run_unharmed(tmp_path, [hosts, "plain"],
                                OMP_TOOL_LIBRARIES=shutil.copy(harness.LIBRARY, tmp_path))
    assert f"run `ompscope report` on {folder}" in process.stderr
    harm.assert_work(harm.report(folder))
