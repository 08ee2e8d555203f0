"""Call paths and the folded output, from clang's builds and from GCC's."""

import shutil

import pytest
from pytest import approx

import audit
import harness
import offloading
from harness import MS, line_of

CALLERS = "paths/callers.c"


@pytest.fixture(scope="session", params=["clang", "clang -O0", "gcc"])
def program(request, build, tmp_path_factory):
    if request.param != "gcc":
        return build(CALLERS, *request.param.split()[1:])
    path = tmp_path_factory.mktemp("gcc") / "callers"
    harness.check(["gcc", "-fopenmp", "-O2", "-g", harness.PROGRAMS / CALLERS, "-o", path])
    return path


@pytest.fixture
def trace(program, measure):
    def run(name, **variables):
        results = measure(harness.COMMAND, "run", "--call-paths=on", program, name,
                          OMP_WAIT_POLICY="passive", **variables)
        audit.check_sums(results.profile)
        return audit.Scenario(CALLERS, results)
    return run


def outline(path):
    """The functions after the scenario's, each once, with a * for each construct."""
    words = []
    for frame in path["frames"][2:]:
        if frame["function"] not in words[-2:]:
            words.append(frame["function"])
        words += ["*"] * ("construct" in frame)
    return " ".join(words)


def counts(row):
    assert sum(path["count"] for path in row["call_paths"]) == row["count"]
    assert sum(path["time_ns"] for path in row["call_paths"]) == row["time_ns"]
    found = {}
    for path in row["call_paths"]:
        assert [frame["function"] for frame in path["frames"][:2]] == ["main", "run_scenario"]
        found[outline(path)] = found.get(outline(path), 0) + path["count"]
    return found


def test_a_region_splits_by_its_callers(trace, outputs):
    run = trace("library", OMPSCOPE_OUTPUTS=outputs)
    row = run.row("parallel", "kernel")
    assert counts(row) == {"library solve inlined kernel *": 3, "library assemble kernel *": 1}
    paths = {path["count"]: path for path in row["call_paths"]}
    assert [frame["line"] for frame in paths[3]["frames"][-3:]] == [
        line_of(CALLERS, tag) for tag in ("in_solve", "in_inlined", "kernel")]
    assert paths[3]["time_ns"] >= 60 * MS and paths[1]["time_ns"] >= 80 * MS
    assert f"assemble:{line_of(CALLERS, 'in_assemble')}" in run.results.process.stderr


@pytest.mark.parametrize("name, threads", [("continued", 2), ("serialized", 1)])
def test_workers_and_tasks_continue_the_path_without_the_runtime(trace, name, threads):
    run = trace(name)
    assert counts(run.row("task", "task")) == {f"{name} team * spawn *": threads}
    assert counts(run.row("parallel", "kernel")) == {
        f"{name} team * spawn * kernel *": threads,
        f"{name} team * spawn * solve inlined kernel *": threads}
    assert len(run.row("parallel", "kernel")["call_paths"]) == 2


def test_a_target_region_splits_by_its_callers(build, measure, outputs):
    source = "paths/targets.c"
    results = offloading.launch(measure, build(source, *offloading.FOR_HOST_DEVICE),
                                OMPSCOPE_CALL_PATHS="on", OMPSCOPE_OUTPUTS=outputs)
    row = results.row("target", line_of(source, "target"))
    assert {tuple(frame["function"] for frame in path["frames"]): path["count"]
            for path in row["call_paths"]} == {("main", "twice", "scale"): 2, ("main", "scale"): 1}
    assert offloading.variables(row) == {"data": 3 * 2 * 4000}


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_league_lies_inside_its_target_region(build, measure, outputs, level):
    source = "paths/teams.c"
    results = offloading.launch(measure, build(source, level, *offloading.FOR_HOST_DEVICE),
                                OMPSCOPE_OUTPUTS=f"{outputs},folded", OMP_WAIT_POLICY="passive")
    for tag, around in [("waited", []), ("deferred", ["task"])]:
        for kinds in (["target"], ["target", "teams"]):
            [path] = results.row(kinds[-1], line_of(source, tag))["call_paths"]
            assert path["count"] == 2
            assert {frame["function"] for frame in path["frames"]} == {"main", tag}
            assert [frame["construct"] for frame in path["frames"]
                    if "construct" in frame] == around + kinds
    [after] = results.row("parallel", line_of(source, "after"))["call_paths"]
    assert len(after["frames"]) == 1
    stacks = dict(line.rsplit(" ", 1)
                  for line in (results.folder / "stacks.folded").read_text().splitlines())
    assert int(stacks["teams"]) >= 100_000


def test_recursion_has_few_paths(trace):
    run = trace("recursive")
    first = run.row("task", "first")
    assert sum(counts(first).values()) == 4180 and len(first["call_paths"]) <= 4
    deep = run.row("parallel", "kernel")["call_paths"]
    assert len(deep) == 2 and all(len(path["frames"]) <= 6 for path in deep)


def test_user_regions_among_the_callers(build, measure, outputs):
    source = "paths/named.c"
    results = measure(build(source, f"-I{harness.ROOT / 'include'}"), OMPSCOPE_CALL_PATHS="on",
                      OMPSCOPE_OUTPUTS=outputs, OMP_WAIT_POLICY="passive")

    def paths(of, kind, tag):
        return of.row(kind, line_of(source, tag))["call_paths"]

    [after] = paths(results, "parallel", "after")
    assert [frame["function"] for frame in after["frames"]] == ["main", "solve", "solve"]
    assert "[phase]" in after["path"]
    assert [path["count"] for path in paths(results, "user", "split")] == [4095]
    assert sorted(path["count"] for path in paths(results, "user", "halve")) == [
        2 ** level for level in range(12)]
    [child] = paths(harness.Results(*results.folder.glob("child-*")), "parallel", "child")
    assert [frame["function"] for frame in child["frames"]] == ["main"]


def test_folded_stacks_add_up_and_need_no_binaries_later(build, measure, tmp_path, outputs):
    program = shutil.copy(build(CALLERS), tmp_path)
    results = measure(program, "continued", OMPSCOPE_OUTPUTS=f"{outputs},folded",
                      OMP_WAIT_POLICY="passive")
    text = (results.folder / "stacks.folded").read_text()
    stacks = {stack: int(us) for stack, _, us in (line.rpartition(" ")
                                                  for line in text.splitlines())}
    team, task, kernel = (f"!$omp {kind} @callers.c:{line_of(CALLERS, tag)}" for kind, tag in
                          [("parallel", "team"), ("task", "task"), ("parallel", "kernel")])
    assert stacks[f"callers;main;run_scenario;continued;team;{team};spawn;{task};kernel;{kernel}"
                  ] >= 10_000
    threads = results.profile["thread_times"]
    most = sum(results.profile["wall_ns"] - thread["idle_ns"] for thread in threads)
    least = most - sum(thread["runtime_ns"] + thread["imbalance_ns"] for thread in threads)
    assert sum(stacks.values()) * 1000 == approx((least + most) / 2, abs=(most - least) / 2 + MS)

    (tmp_path / "callers").unlink()
    harness.check([harness.COMMAND, "report", results.folder])
    assert (results.folder / "stacks.folded").read_text() == text


def test_a_user_region_keeps_its_own_time_wherever_tasks_run(build, measure, outputs):
    results = measure(build("paths/hosts.c", f"-I{harness.ROOT / 'include'}"),
                      OMPSCOPE_OUTPUTS=f"{outputs},folded", OMP_WAIT_POLICY="passive")
    own = {}
    for line in (results.folder / "stacks.folded").read_text().splitlines():
        stack, _, us = line.rpartition(" ")
        frame = stack.rpartition(";")[2].partition(" @")[0]
        own[frame] = own.get(frame, 0) + int(us) * 1000
    took = audit.Scenario("paths/hosts.c", results).took
    assert {name: own.get(name) for name in ("create", "finish", "!$omp task")} == {
        "create": audit.about(took["create"]), "finish": audit.about(took["finish"]),
        "!$omp task": audit.about(took["task"])}
