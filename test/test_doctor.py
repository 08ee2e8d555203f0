"""`ompscope doctor` tells what works, by trying it."""

import re

import pytest

import harness
from bench.counting_papi import papi_folder


def doctor(tmp_path, *words, status=0, **variables):
    """Returns each subject's verdict and text, and the whole output."""
    env = harness.environment(**{"TMPDIR": tmp_path, **variables})
    done = harness.run([harness.COMMAND, "doctor", *words], env=env, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (status, "")
    assert list(tmp_path.iterdir()) == []
    found = re.findall(r"^(\S.{14}) (yes|no ) (.*(?:\n {18}.*)*)", done.stdout, re.MULTILINE)
    return {subject.strip(): (verdict == "yes", " ".join(text.split()))
            for subject, verdict, text in found}, done.stdout


def test_it_gives_the_runtimes_answer_to_every_callback(build, measure, tmp_path_factory):
    profile = measure(build("numbers/rounds.c"), OMPSCOPE_EVENTS="all").profile
    verdicts, text = doctor(tmp_path_factory.mktemp("doctor"))
    assert verdicts["runtime"] == (True, f"libomp.so.5: {profile['runtime']}")
    assert verdicts["GCC's builds"][0] and verdicts["settings"][0]
    assert {"fast clock", "crash recovery"} <= set(verdicts)
    assert len(profile["callbacks"]) == 37
    for row in profile["callbacks"]:
        assert re.search(rf"\b{row['name']} +{row['priority']} +{row['answer']}\b", text)


@pytest.mark.parametrize("words, variables, cause", [
    (["libabsent.so"], {}, "libabsent.so: cannot open shared object file"),
    (["libm.so.6"], {}, "GOMP_parallel"),
    ([], {"OMP_TOOL": "disabled"}, "OMP_TOOL=disabled"),
])
def test_it_fails_if_nothing_can_be_measured(tmp_path, words, variables, cause):
    works, text = doctor(tmp_path, *words, status=1, **variables)[0]["runtime"]
    assert not works and cause in text


def test_it_names_a_wrong_setting_and_goes_on(tmp_path):
    verdicts, _ = doctor(tmp_path, OMPSCOPE_EVENTS="most")
    assert verdicts["runtime"][0]
    assert not verdicts["settings"][0] and "'most'" in verdicts["settings"][1]


def test_the_library_by_its_bare_name(tmp_path):
    verdicts, _ = doctor(tmp_path, LD_LIBRARY_PATH=harness.BUILD)
    assert verdicts["library alone"] == (True, "OMP_TOOL_LIBRARIES=libtool.so")


def test_offload_counters_and_call_paths(tmp_path):
    verdicts, _ = doctor(tmp_path, LD_LIBRARY_PATH=papi_folder(harness.BUILD))
    assert verdicts["offload"][0] and verdicts["call paths"][0]
    assert verdicts["OS counters"] == (True, "ompscope run --counters=os")
    assert verdicts["CPU counters"][0] or "not counted" in verdicts["CPU counters"][1]
    assert "CUPTI" in verdicts
