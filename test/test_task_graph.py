"""Work, span and the critical path, exactly, on scripted tasks."""

import collections
import contextlib
import random
import re

import pytest

from harness import MS, check
from scripted import ompt
from scripted.script import START, Script, Team

REGION, CHAIN, ASIDE, WAIT = range(1, 5)
IN, OUT, INOUT, MUTEXINOUTSET, INOUTSET, ALL_MEMORY = 1, 2, 3, 4, 7, 34
SHARED = {IN, INOUTSET}


def create(thread, site, dependences=()):
    task = thread.create(site)
    if dependences:
        words = ",".join(f"{address},{kind}" for address, kind in dependences)
        thread.emit("dependences", task.data, f"a{words}", len(dependences))
    return task


def run(thread, task, work, not_before=0):
    thread.spend_until(not_before)
    with thread.running(task):
        thread.spend(work)
    return thread.now + 1


def path_of(results):
    return {(line["kind"], line["line"]): line["time_ns"]
            for line in results.profile["task_graph"]["critical_path"]}


def marked_tasks(results):
    events = check(["otf2-print", results.folder / "traces.otf2"]).stdout
    marked = re.findall(r'Region: "!\$omp task @script\.c:(\d+)".*\n.*"critical path"', events)
    return collections.Counter(map(int, marked))


@pytest.mark.parametrize("threads, links", [(2, 10), (64, 200), (256, 300), (2, 6000)])
def test_a_chain_is_the_critical_path_and_not_imbalance(play, threads, links):
    work = 1000 * MS // links
    script = Script()
    team = Team(script.main, REGION, threads, wake_up=0)
    chain = [create(team[0], CHAIN, [(64, INOUT)]) for _ in range(links)]
    aside = create(team[0], ASIDE, [(128, INOUT)])

    def run_all():
        ready = START + 1
        run(team[1], aside, work // 2, ready)
        for number, task in enumerate(chain):
            ready = run(team[number % threads], task, work, ready)

    team.join(inside=run_all)
    results = play(script.finish())

    graph = results.profile["task_graph"]
    assert graph["work_ns"] == START + links * work + work // 2
    assert graph["span_ns"] == START + links * work
    assert path_of(results) == {("task", CHAIN): links * work, ("serial", 0): START}
    assert marked_tasks(results) == {CHAIN: links}
    [finding] = [one for one in results.profile["findings"] if one["kind"] != "oversubscription"]
    assert (finding["kind"], finding["line"]) == ("critical_path", CHAIN)
    assert finding["gain_ns"] == pytest.approx(
        (threads * links * work - links * work - work // 2) / threads, abs=1)


def test_tasks_that_exclude_each_other_are_a_chain_in_the_order_they_ran(play):
    script = Script()
    team = Team(script.main, REGION, 2, wake_up=0)
    tasks = [create(team[0], CHAIN, [(64, MUTEXINOUTSET)]) for _ in range(10)]

    def run_all():
        ready = START + 1
        for number, task in enumerate(reversed(tasks)):
            ready = run(team[number % 2], task, 100 * MS, ready)

    team.join(inside=run_all)
    results = play(script.finish())
    assert path_of(results)["task", CHAIN] == 1000 * MS
    assert [(one["kind"], one["line"]) for one in results.profile["findings"]] == [
        ("critical_path", CHAIN)]


@pytest.mark.parametrize("by", ["dependence", "taskwait", "taskgroup"])
def test_what_awaits_a_detached_task_follows_the_code_that_fulfils_it(play, by):
    script = Script()
    with script.main.parallel(REGION, 2) as team:
        creator, other = team
        with contextlib.ExitStack() as wait:
            begin_wait = wait.enter_context(creator.taskgroup(WAIT)) if by == "taskgroup" else None
            detached = create(creator, ASIDE, [(64, OUT)])
            with creator.running(detached, ompt.DETACH):
                creator.spend(20 * MS)
            other.spend(100 * MS)
            other.emit("task_schedule", detached.data, ompt.LATE_FULFILL, 0)
            if by == "dependence":
                last = create(creator, CHAIN, [(64, IN)])
                team.barrier(WAIT, inside=lambda: run(creator, last, 50 * MS, other.now + 1))
            else:
                begin_wait() if begin_wait else wait.enter_context(creator.taskwait(WAIT))
                creator.spend_until(other.now + 1)
        if by != "dependence":
            run(creator, create(creator, CHAIN), 50 * MS)
    results = play(script.finish())
    assert results.profile["task_graph"]["work_ns"] == START + 170 * MS
    assert path_of(results) == {("serial", 0): START, ("parallel", REGION): 100 * MS,
                                ("task", CHAIN): 50 * MS}


def test_serial_code_before_ample_tasks_is_not_their_fault(play):
    script = Script()
    team = Team(script.main, REGION, 2, wake_up=0)
    with team[0].masked(WAIT):
        team[0].spend(100 * MS)
        tasks = [create(team[0], CHAIN) for _ in team]
    created = team[0].now + 1
    team.join(inside=lambda: [run(thread, task, 300 * MS, created)
                              for thread, task in zip(team, tasks)])
    findings = play(script.finish()).profile["findings"]
    assert [(one["kind"], one["line"], one["gain_ns"]) for one in findings] == [
        ("serial_code", WAIT, 50 * MS)]


class RandomGraph:
    """Plays a random task tree depth first on one thread, and works out its span on the way."""

    def __init__(self, seed, thread):
        self.random, self.thread, self.work = random.Random(seed), thread, 0

    def spend(self, path, site):
        ns = self.random.randrange(1, 10 ** 7)
        self.thread.spend(ns)
        self.work += ns
        return path + collections.Counter({site: ns})

    def choose_dependences(self):
        addresses = self.random.sample([64, 128, 192], self.random.randrange(3))
        if self.random.random() < 0.05:
            return [(0, ALL_MEMORY)]
        return [(address, self.random.choice([IN, IN, OUT, INOUT, MUTEXINOUTSET, INOUTSET]))
                for address in addresses]

    @staticmethod
    def conflict(earlier, later):
        return any(ALL_MEMORY in (one, other) or (here == there and not (one == other in SHARED))
                   for here, one in earlier for there, other in later)

    def body(self, path, site, depth):
        """Returns the path at its end, and the ends of all the tasks that descend from it."""
        children, descendants = [], []
        for _ in range(self.random.randrange(7 - 2 * depth) if depth < 3 else 0):
            path = self.spend(path, site)
            step = self.random.random()
            if step < 0.15:
                with self.thread.taskwait(WAIT):
                    path = heaviest(path, *(end for _, end in children))
            elif step < 0.3:
                with self.thread.taskgroup(WAIT):
                    inside = self.child(path, children, depth)
                path = heaviest(path, *inside)
            else:
                descendants += self.child(path, children, depth)
        return self.spend(path, site), descendants

    def child(self, path, children, depth):
        site, dependences = self.random.randrange(10, 20), self.choose_dependences()
        start = heaviest(path, *(end for earlier, end in children
                                 if self.conflict(earlier, dependences)))
        with self.thread.running(create(self.thread, site, dependences)):
            end, descendants = self.body(start, site, depth + 1)
        children.append((dependences, end))
        return [end, *descendants]


def heaviest(*paths):
    return max(paths, key=lambda path: path.total())


@pytest.mark.parametrize("seed", range(25))
def test_random_graphs_have_the_span_that_a_model_gives(play, seed):
    script = Script()
    with script.main.parallel(REGION, 2) as team:
        graph, span = RandomGraph(seed, team[0]), collections.Counter()
        for _ in range(3):
            end, descendants = graph.body(collections.Counter(), REGION, 0)
            span += heaviest(end, *descendants)
            team.barrier(WAIT, ompt.BARRIER)
    results = play(script.finish())
    assert results.profile["task_graph"]["work_ns"] == START + graph.work
    assert results.profile["task_graph"]["span_ns"] == START + span.total()
    assert {line: ns for (_, line), ns in path_of(results).items()} == {0: START, **span}
    assert marked_tasks(results).keys() == span.keys() - {REGION}


class RandomTree:
    """Plays recursive tasks on one thread, the newest first, and now and then in another way.

    A path is a list of (task, site, ns)."""

    def __init__(self, seed, thread):
        self.random, self.thread, self.work = random.Random(seed), thread, 0
        self.sites = range(10, 10 + self.random.choice([1, 3, 9]))
        self.oddness = self.random.choice([0, 0.02, 0.1])
        self.ends = []

    def spend(self, path, task):
        ns = self.random.randrange(1, 10 ** self.random.randint(4, 7))
        self.thread.spend(ns)
        self.work += ns
        return [*path, (task.data, task.site, ns)]

    def is_odd(self):
        return self.random.random() < self.oddness

    def run(self, task, path, depth):
        with self.thread.running(task):
            self.ends.append(self.body(task, path, depth + 1))
        return self.ends[-1]

    def run_all(self, waiting, depth):
        return [self.run(*waiting.pop(0 if self.is_odd() else -1), depth) for _ in list(waiting)]

    def create_some(self, task, path, depth):
        """Returns the path afterwards, and the ends of those that have run."""
        waiting, ends = [], []
        for _ in range(self.random.randrange(4)):
            path = self.spend(path, task)
            way = self.random.choice(["later", "later", "at once", "undeferred"])
            child = self.thread.create(self.random.choice(self.sites),
                                       ompt.UNDEFERRED if way == "undeferred" else 0)
            if way == "later":
                waiting.append((child, path))
            elif way == "at once":
                ends.append(self.run(child, path, depth))
            else:
                path = self.run(child, path, depth)
        return self.spend(path, task), waiting, ends

    def body(self, task, path, depth):
        for _ in range(self.random.randint(1, 2) if depth < 4 else 0):
            if self.random.random() < 0.3:
                first = len(self.ends)
                with self.thread.taskgroup(WAIT) as begin_wait:
                    path, waiting, _ = self.create_some(task, path, depth)
                    begin_wait()
                    self.run_all(waiting, depth)
                path = longest(path, *self.ends[first:])
                continue
            path, waiting, ends = self.create_some(task, path, depth)
            if self.is_odd() and not waiting:
                break
            with self.thread.taskwait(WAIT):
                path = longest(path, *ends, *self.run_all(waiting, depth))
        return self.spend(path, task)


def longest(*paths):
    return max(paths, key=lambda path: sum(ns for _, _, ns in path))


@pytest.mark.parametrize("seed", range(25))
def test_random_recursion_has_the_path_that_a_model_gives(play, seed):
    script = Script()
    with script.main.parallel(REGION, 2) as team:
        tree = RandomTree(seed, team[0])
        tree.run(team[0].create(CHAIN), [], -1)
    results = play(script.finish())
    path, lines = longest(*tree.ends), collections.Counter({0: START})
    for _, site, ns in path:
        lines[site] += ns
    assert results.profile["task_graph"]["work_ns"] == START + tree.work
    assert {line: ns for (_, line), ns in path_of(results).items()} == lines
    assert marked_tasks(results) == collections.Counter(site for _, site in
                                                        {step[:2] for step in path})


@pytest.mark.parametrize("barriers", [1, 2, 9])
@pytest.mark.parametrize("outer_size", [2, 12])
def test_a_nested_team_that_passes_its_barriers_within_one_tick(play, outer_size, barriers):
    script = Script()
    with script.main.parallel(REGION, outer_size) as outer:
        with outer[0].running(outer[0].create(CHAIN)), outer[0].parallel(ASIDE, 2) as inner:
            inner[1].spend(100 * MS)
            for _ in range(barriers):
                inner.barrier(WAIT)
        outer.barrier(WAIT)
    results = play(script.finish())
    assert path_of(results) == {("task", CHAIN): 100 * MS, ("serial", 0): START}
    assert results.row("parallel", ASIDE)["efficiency"]["load_balance"] == 0.5
