"""The validator accepts good archives, and rejects one broken archive per rule by that rule."""

import json
import re
import resource
import struct

import _otf2
import pytest

from harness import VALIDATOR, check, run

NONE = 0xFFFFFFFF
OPENMP = _otf2.PARADIGM_OPENMP
PARALLEL, TASK, WAIT = range(3)
PAIR, NESTED, ALONE = range(3)
TEXT, FIRST_REGION_NAME = 0, 1

FORK = ("ThreadFork", OPENMP, 2)
JOIN = ("ThreadJoin", OPENMP)


def enter(region):
    return ("Enter", region)


def leave(region):
    return ("Leave", region)


def begin(team):
    return ("ThreadTeamBegin", team)


def end(team):
    return ("ThreadTeamEnd", team)


def create(generation, creator=0, team=PAIR):
    return ("ThreadTaskCreate", team, creator, generation)


def switch(generation, creator=0, team=PAIR):
    return ("ThreadTaskSwitch", team, creator, generation)


def complete(generation, creator=0, team=PAIR):
    return ("ThreadTaskComplete", team, creator, generation)


def acquire(order, lock=7):
    return ("ThreadAcquireLock", OPENMP, lock, order)


def release(order, lock=7):
    return ("ThreadReleaseLock", OPENMP, lock, order)


def region(self, role=_otf2.REGION_ROLE_CODE, name=TEXT):
    return ("Region", self, name, name, NONE, role, OPENMP, _otf2.REGION_FLAG_NONE, NONE, 0, 0)


def group(self, members, kind=_otf2.GROUP_TYPE_COMM_GROUP):
    return ("Group", self, TEXT, kind, OPENMP, _otf2.GROUP_FLAG_NONE, members)


def comm(self, members, parent=NONE):
    return ("Comm", self, TEXT, members, parent, _otf2.COMM_FLAG_NONE)


def location(self, events=0, process=0):
    return ("Location", self, TEXT, _otf2.LOCATION_TYPE_CPU_THREAD, events, process)


def process(self, node=0):
    return ("LocationGroup", self, TEXT, _otf2.LOCATION_GROUP_TYPE_PROCESS, node, NONE)


def clock(resolution=10**9, offset=1, length=100_000):
    return ("ClockProperties", resolution, offset, length, 0)


def at(time, *events):
    return [(time, event) for event in events]


def pair(primary=(), worker=(), start=10):
    """One instance of the team PAIR, 80 ticks long, around the given events."""
    return [at(start, FORK, begin(PAIR)) + list(primary) + at(start + 80, end(PAIR), JOIN),
            at(start, begin(PAIR)) + list(worker) + at(start + 80, end(PAIR))]


def then(first, second):
    return [before + after for before, after in zip(first, second)]


class Archive:
    """Events by location, over good definitions that a test can replace (by name) or add to."""

    def __init__(self, events=(), *added, whole=True, mapping=None, attribute=None, **replaced):
        self.events = [*events, [], [], []][:max(3, len(events))]
        self.whole = whole
        self.mapping = mapping
        self.attribute = attribute
        roles = [_otf2.REGION_ROLE_PARALLEL, _otf2.REGION_ROLE_TASK, _otf2.REGION_ROLE_TASK_WAIT]
        self.definitions = {
            "clock": [clock()],
            "strings": [("String", *each) for each in enumerate(["x", "parallel", "task", "wait"])],
            "paradigm": [("Paradigm", OPENMP, TEXT, _otf2.PARADIGM_CLASS_THREAD_FORK_JOIN)],
            "system": [("SystemTreeNode", 0, TEXT, TEXT, NONE), process(0), process(1)],
            "locations": [location(n, len(own)) for n, own in enumerate(self.events)],
            "regions": [region(n, role, FIRST_REGION_NAME + n) for n, role in enumerate(roles)],
            "attributes": [("Attribute", 0, TEXT, TEXT, _otf2.TYPE_STRING)],
            "threads": [group(9, list(range(len(self.events))), _otf2.GROUP_TYPE_COMM_LOCATIONS)],
            "teams": [group(0, [0, 1]), group(1, [1, 2]), group(2, [0]),
                      comm(PAIR, 0), comm(NESTED, 1, parent=PAIR), comm(ALONE, 2)],
            **replaced,
            "added": added,
        }

    def write(self, folder):
        chunk = 256 * 1024
        archive = _otf2.Archive_Open(str(folder), "traces", _otf2.FILEMODE_WRITE, chunk, chunk,
                                     _otf2.SUBSTRATE_POSIX, _otf2.COMPRESSION_NONE)
        flush = _otf2.FlushCallbacks(pre_flush=lambda *_: _otf2.FLUSH, post_flush=None)
        _otf2.Archive_SetFlushCallbacks(archive, flush, None)
        _otf2.Archive_SetSerialCollectiveCallbacks(archive)
        if self.whole is not None:
            _otf2.Archive_SetBoolProperty(archive, "OTF2::THREAD_FORK_JOIN_EVENT_COMPLETE",
                                          self.whole, False)
        self.write_events(archive)
        if self.mapping:
            self.write_mapping(archive)
        writer = _otf2.Archive_GetGlobalDefWriter(archive)
        for section in self.definitions.values():
            for record, *fields in section:
                getattr(_otf2, f"GlobalDefWriter_Write{record}")(writer, *fields)
        _otf2.Archive_Close(archive)
        return folder / "traces.otf2"

    def write_events(self, archive):
        _otf2.Archive_OpenEvtFiles(archive)
        attributes = _otf2.AttributeList_New()
        for number, events in enumerate(self.events):
            writer = _otf2.Archive_GetEvtWriter(archive, number)
            for time, (record, *fields) in events:
                if self.attribute:
                    kind, *fields_of_attribute = self.attribute
                    getattr(_otf2, f"AttributeList_Add{kind}")(attributes, *fields_of_attribute)
                getattr(_otf2, f"EvtWriter_{record}")(writer, attributes, time, *fields)
            _otf2.Archive_CloseEvtWriter(archive, writer)
        _otf2.AttributeList_Delete(attributes)
        _otf2.Archive_CloseEvtFiles(archive)

    def write_mapping(self, archive):
        _otf2.Archive_OpenDefFiles(archive)
        writer = _otf2.Archive_GetDefWriter(archive, 0)
        regions = _otf2.IdMap_CreateFromUint64Array(self.mapping, False)
        _otf2.DefWriter_WriteMappingTable(writer, _otf2.MAPPING_REGION, regions)
        _otf2.Archive_CloseDefWriter(archive, writer)
        _otf2.Archive_CloseDefFiles(archive)


def totals(anchor, **options):
    return json.loads(check([VALIDATOR, anchor], **options).stdout)


def assert_rejected(anchor, rule, place):
    done = run([VALIDATOR, anchor])
    assert (done.returncode, done.stdout) == (1, "")
    where = "location {}, time {}".format(*place) if place else "archive"
    assert re.fullmatch(rf"otf2-validate: {where}: \[{rule}\] .+\n", done.stderr), done.stderr


def test_totals_of_a_good_archive(tmp_path):
    """An untied task migrates with a lock held, a team nests, and a task runs outside any team."""
    events = pair(
        at(11, enter(PARALLEL), create(1)) + at(20, switch(1), enter(TASK), acquire(1))
        + at(25, enter(WAIT), switch(0)) + at(50, acquire(2)) + at(81, leave(PARALLEL)),
        at(12, enter(PARALLEL)) + at(30, switch(1), leave(WAIT), release(1))
        + at(40, leave(TASK), complete(1), switch(0, creator=1))
        + at(60, FORK, begin(NESTED)) + at(70, end(NESTED), JOIN) + at(82, leave(PARALLEL)))
    events.append(at(61, begin(NESTED)) + at(69, end(NESTED)))
    events[0] += at(95, create(1, team=ALONE), switch(1, team=ALONE), enter(TASK))
    events[0] += at(99, leave(TASK), complete(1, team=ALONE), switch(0, team=ALONE))
    archive = Archive(events, clock=[clock(resolution=10**6, length=100)])
    assert totals(archive.write(tmp_path)) == {
        "locations": 3, "events": sum(map(len, events)), "duration_ns": 100_000, "forks": 2,
        "teams": 4, "comms": 3, "tasks_created": 2, "tasks_completed": 2, "lock_acquisitions": 2,
        "locks": 1, "empty_locations": 0,
        "regions": {"parallel": {"role": "parallel", "visits": 2, "time_ns": 140_000},
                    "task": {"role": "task", "visits": 2, "time_ns": 24_000},
                    "wait": {"role": "task_wait", "visits": 1, "time_ns": 5_000}}}


VISIT = [at(5, enter(TASK)) + at(6, leave(TASK))]
WORKER_RESUMES = switch(0, creator=1)

GOOD = {
    "no events": Archive(),
    "attribute": Archive(VISIT, attribute=("StringRef", 0, TEXT)),
    "unfinished task in a cut run": Archive(pair(at(20, create(1))), whole=False),
    "task id reused after completion": Archive(pair(
        at(20, create(1), switch(1), complete(1), switch(0)) * 2)),
    "same lock id in two processes": Archive(
        [at(5, acquire(1)), at(6, acquire(1))],
        locations=[location(0, 1), location(1, 1, process=1), location(2)]),
    "tie: next instance begins at the join": Archive(then(pair(), pair(start=90))),
    "tie: worker is ahead of the fork": Archive(
        [at(10, begin(3), end(3)) * 2, at(10, FORK, begin(3), end(3), JOIN) * 2],
        group(3, [1, 0]), comm(3, 3)),
    "tie: lock goes back and forth": Archive(
        [at(5, release(1), acquire(3), release(3)), at(5, acquire(1), acquire(2), release(2))]),
    "tie: task runs as it is created": Archive(pair(
        at(20, switch(1, creator=1), complete(1, creator=1), switch(0)),
        at(20, create(1, creator=1)))),
    "tie: task resumes as it is suspended": Archive(pair(
        at(15, create(1)) + at(30, switch(1), leave(TASK), complete(1), switch(0)),
        at(20, switch(1), enter(TASK)) + at(30, WORKER_RESUMES))),
    "tie: task passes one thread and stays on another": Archive(pair(
        at(15, create(1)) + at(20, switch(1)) + at(30, leave(TASK), complete(1), switch(0)),
        at(20, switch(1), enter(TASK), WORKER_RESUMES))),
    "tie: task passes both threads": Archive(pair(
        at(15, create(1)) + at(20, switch(1), leave(TASK), switch(0))
        + at(30, switch(1), complete(1), switch(0)),
        at(20, switch(1), enter(TASK), WORKER_RESUMES))),
}

BROKEN_DEFINITIONS = {
    "undefined-reference": {
        "string after its use": Archive([], region(5, name=8), ("String", 8, "late")),
        "parent node": Archive([], ("SystemTreeNode", 1, TEXT, TEXT, 8)),
        "node of a process": Archive([], process(2, node=8)),
        "process of a location": Archive([], location(3, process=8)),
        "location in a group": Archive([], group(5, [8], _otf2.GROUP_TYPE_LOCATIONS)),
        "group of a comm": Archive([], comm(5, 8)),
        "parent of a comm": Archive([], comm(5, 0, parent=8)),
    },
    "duplicate-id": {
        "string": Archive([], ("String", TEXT, "again")),
        "region": Archive([], region(TASK)),
        "location": Archive([], location(0)),
        "comm": Archive([], comm(PAIR, 0)),
    },
    "clock": {
        "missing": Archive(clock=[]),
        "twice": Archive([], clock()),
        "no resolution": Archive(clock=[clock(resolution=0)]),
    },
    "paradigm": {
        "missing": Archive(paradigm=[]),
        "class": Archive(paradigm=[("Paradigm", OPENMP, TEXT, _otf2.PARADIGM_CLASS_PROCESS)]),
    },
    "comm-locations": {
        "missing": Archive(threads=[], teams=[]),
        "missing before a team": Archive(threads=[]),
        "twice": Archive([], group(5, [0], _otf2.GROUP_TYPE_COMM_LOCATIONS)),
    },
    "group-members": {
        "out of range": Archive([], group(5, [0, 3])),
        "repeated": Archive([], group(5, [1, 1])),
        "empty": Archive([], group(5, [])),
    },
    "unchecked-record": {"call path": Archive([], ("Callpath", 0, NONE, TASK))},
}

RUN_TASK = at(20, create(1), switch(1))
FINISH_TASK = at(40, complete(1), switch(0))
PRIMARY = pair()[0]

# Rule -> case -> the location and time to be named, and the archive.
WINDOW = ("RmaWin", 0, TEXT, ALONE, _otf2.RMA_WIN_FLAG_NONE)
BROKEN_EVENTS = {
    "transfer": {
        "two at once": (0, 5, Archive([at(5, ("RmaGet", 0, 0, 8, 1), ("RmaPut", 0, 0, 8, 2))],
                                      WINDOW)),
        "another completes": (0, 5, Archive(
            [at(5, ("RmaGet", 0, 0, 8, 1), ("RmaOpCompleteBlocking", 0, 2))], WINDOW)),
    },
    "undefined-reference": {
        "region": (0, 5, Archive([at(5, enter(8))])),
        "comm": (0, 5, Archive([at(5, FORK, begin(8))])),
        "attribute": (0, 5, Archive(VISIT, attribute=("StringRef", 8, TEXT))),
        "attribute value": (0, 5, Archive(VISIT, attribute=("StringRef", 0, 8))),
        "mapped region": (0, 5, Archive(VISIT, mapping=[0, 8])),
    },
    "attribute-type": {"number for string": (0, 5, Archive(VISIT, attribute=("Uint32", 0, 1)))},
    "unchecked-record": {"legacy": (0, 6, Archive([VISIT[0] + at(7, ("OmpJoin",))]))},
    "event-count": {
        "too few": (0, 6, Archive(VISIT, locations=[location(0, 3), location(1), location(2)])),
        "too many": (0, 6, Archive(VISIT, locations=[location(0, 1), location(1), location(2)])),
    },
    "event-file": {"missing": (3, 0, Archive([], location(3)))},
    "time-range": {
        "early": (0, 5, Archive(VISIT, clock=[clock(offset=6)])),
        "late": (0, 6, Archive(VISIT, clock=[clock(length=4)])),
    },
    "paradigm": {"fork": (0, 5, Archive([at(5, ("ThreadFork", _otf2.PARADIGM_PTHREAD, 2))]))},
    "team-group": {"comm locations": (0, 5, Archive([at(5, FORK, begin(3))], comm(3, 9)))},
    "fork-nesting": {
        "join alone": (0, 5, Archive([at(5, JOIN)])),
        "fork twice": (0, 6, Archive([at(5, FORK) + at(6, FORK)])),
        "no join": (0, 5, Archive([at(5, FORK, begin(ALONE), end(ALONE))])),
        "join inside the team": (0, 20, Archive(pair(at(20, JOIN)))),
        "team ends inside a fork": (0, 90, Archive(pair(at(20, FORK)))),
        "region across the join": (0, 5, Archive(
            [at(5, FORK, enter(TASK), begin(ALONE), end(ALONE), JOIN, leave(TASK))])),
    },
    "team-nesting": {
        "end alone": (0, 5, Archive([at(5, end(PAIR))])),
        "end of another team": (1, 20, Archive(pair([], at(20, end(NESTED))))),
        "no end": (0, 5, Archive([at(5, FORK, begin(ALONE))])),
        "worker in two teams": (1, 20, Archive(pair([], at(20, begin(PAIR))))),
    },
    "team-member": {"stranger": (2, 20, Archive([*pair(), at(20, begin(PAIR), end(PAIR))]))},
    "team-fork": {
        "primary without a fork": (0, 5, Archive([at(5, begin(ALONE), end(ALONE))])),
        "worker with a fork": (1, 10, Archive([PRIMARY, PRIMARY])),
        "fork without a team": (0, 5, Archive([at(5, FORK, JOIN)])),
        "two teams in a fork": (0, 5, Archive([at(5, FORK, *[begin(ALONE), end(ALONE)] * 2)])),
    },
    "team-attendance": {
        "no worker": (0, 90, Archive([PRIMARY])),
        "no primary": (1, 10, Archive([[], pair()[1]])),
    },
    "team-interval": {
        "begins early": (1, 9, Archive([PRIMARY, at(9, begin(PAIR)) + at(90, end(PAIR))])),
        "ends late": (0, 90, Archive([PRIMARY, at(10, begin(PAIR)) + at(91, end(PAIR))])),
        "begins twice": (1, 20, Archive(pair([], at(20, end(PAIR), begin(PAIR))))),
    },
    "team-parent": {
        "nested without": (0, 20, Archive(pair(at(20, FORK, begin(ALONE), end(ALONE), JOIN)))),
        "outermost with": (1, 5, Archive([[], at(5, FORK, begin(NESTED))])),
    },
    "leave-mismatch": {
        "nothing entered": (0, 5, Archive([at(5, leave(TASK))])),
        "another region": (0, 5, Archive([at(5, enter(TASK), leave(WAIT))])),
        "another task's region": (0, 30, Archive(pair(
            at(15, enter(WAIT)) + RUN_TASK + at(30, leave(WAIT)) + FINISH_TASK))),
        "region from outside the team": (0, 20, Archive(
            then([at(5, enter(WAIT)), []], pair(at(20, leave(WAIT)))))),
    },
    "open-region": {
        "at the end": (0, 5, Archive([at(5, enter(TASK))])),
        "at team end": (1, 90, Archive(pair([], at(20, enter(WAIT))))),
        "at completion": (0, 40, Archive(pair(RUN_TASK + at(30, enter(TASK)) + FINISH_TASK))),
        "in a cut run": (0, 20, Archive(
            pair(RUN_TASK + at(30, enter(TASK), switch(0))), whole=False)),
    },
    "task-creator": {
        "another rank": (1, 20, Archive(pair([], at(20, create(1))))),
        "generation 0": (0, 20, Archive(pair(at(20, create(0))))),
    },
    "task-duplicate": {"alive": (0, 30, Archive(pair(at(20, create(1)) + at(30, create(1)))))},
    "task-unknown": {
        "before creation": (1, 19, Archive(pair(at(20, create(1)), at(19, switch(1))))),
        "after completion": (1, 41, Archive(pair(RUN_TASK + FINISH_TASK, at(41, switch(1))))),
    },
    "task-concurrent": {"two": (1, 39, Archive(pair(RUN_TASK + FINISH_TASK, at(39, switch(1)))))},
    "task-implicit": {"another rank's": (1, 20, Archive(pair([], at(20, switch(0)))))},
    "task-team": {
        "outside the team": (2, 30, Archive([*pair(at(20, create(1))), at(30, switch(1))])),
        "another team's": (0, 20, Archive(pair(at(20, create(1, team=ALONE))))),
        "another location's own comm": (1, 5, Archive([[], at(5, create(1, team=ALONE))])),
        "a later instance": (0, 110, Archive(
            then(pair(at(20, create(1))), pair(at(110, switch(1)), start=100)))),
    },
    "task-complete": {
        "not current": (0, 20, Archive(pair(at(20, create(1), complete(1))))),
        "twice": (0, 40, Archive(pair(RUN_TASK + at(30, complete(1)) + FINISH_TASK))),
        "implicit": (0, 20, Archive(pair(at(20, complete(0))))),
    },
    "task-current": {
        "none": (0, 30, Archive(pair(RUN_TASK + at(30, complete(1), enter(WAIT))))),
        "explicit at team end": (0, 90, Archive(pair(RUN_TASK), whole=False)),
    },
    "task-unfinished": {
        "complete run": (0, 20, Archive(pair(at(20, create(1))))),
        "property absent": (0, 20, Archive(pair(at(20, create(1))), whole=None)),
    },
    "lock-order": {
        "from 0": (0, 5, Archive([at(5, acquire(0))])),
        "gap": (0, 6, Archive([at(5, acquire(1), release(1)) + at(6, acquire(3))])),
        "against time": (1, 5, Archive([at(6, acquire(1), release(1)), at(5, acquire(2))])),
    },
    "lock-overlap": {
        "late": (1, 6, Archive([at(5, acquire(1)) + at(7, release(1)), at(6, acquire(2))])),
        "never released": (0, 6, Archive([at(5, acquire(1)) + at(6, acquire(2), release(2))])),
    },
    "lock-release": {
        "never acquired": (0, 5, Archive([at(5, release(1))])),
        "another order": (0, 5, Archive([at(5, acquire(1), release(2))])),
        "twice": (1, 6, Archive([at(5, acquire(1), release(1)), at(6, release(1))])),
    },
}


def cases(table):
    return [pytest.param(rule, case, id=f"{rule}: {name}")
            for rule, named in table.items() for name, case in named.items()]


@pytest.mark.parametrize("name", GOOD)
def test_accepts(tmp_path, name):
    archive = GOOD[name]
    assert totals(archive.write(tmp_path))["events"] == sum(map(len, archive.events))


@pytest.mark.parametrize("rule, archive", cases(BROKEN_DEFINITIONS))
def test_rejects_definitions(tmp_path, rule, archive):
    assert_rejected(archive.write(tmp_path), rule, None)


@pytest.mark.parametrize("rule, case", cases(BROKEN_EVENTS))
def test_rejects_events(tmp_path, rule, case):
    *place, archive = case
    assert_rejected(archive.write(tmp_path), rule, place)


def test_rejects_time_running_backwards(tmp_path):
    """The writer refuses to write this, so the timestamp is changed in the file."""
    anchor = Archive([at(500, enter(TASK)) + at(77_777, leave(TASK))]).write(tmp_path)
    events = tmp_path / "traces" / "0.evt"
    events.write_bytes(events.read_bytes().replace(struct.pack("Q", 77_777), struct.pack("Q", 499)))
    assert_rejected(anchor, "time-order", (0, 499))


@pytest.mark.parametrize("name, rule, place", [
    ("traces.otf2", "readable", None),
    ("traces.def", "readable", None),
    ("traces/0.def", "local-definitions", (0, 0)),
    ("traces/0.evt", "event-file", (0, 0)),
])
def test_rejects_damaged_files(tmp_path, name, rule, place):
    anchor = Archive(VISIT, mapping=[0, 1]).write(tmp_path)
    (tmp_path / name).write_text("not OTF2 " * 10)
    assert_rejected(anchor, rule, place)


def test_applies_mapping_tables(tmp_path):
    regions = totals(Archive(VISIT, mapping=[PARALLEL, WAIT]).write(tmp_path))["regions"]
    assert (regions["task"]["visits"], regions["wait"]["visits"]) == (0, 1)


def test_more_locations_than_descriptors(tmp_path):
    size, everyone = 1100, 3
    events = [at(10, begin(everyone), acquire(size - n), release(size - n), end(everyone))
              for n in range(size)]
    events[0] = at(10, FORK) + events[0] + at(10, JOIN)
    anchor = Archive(events, group(3, list(range(size))), comm(everyone, 3)).write(tmp_path)
    limit = (resource.RLIMIT_NOFILE, (256, 256))
    found = totals(anchor, preexec_fn=lambda: resource.setrlimit(*limit))
    assert (found["locations"], found["teams"], found["lock_acquisitions"]) == (size,) * 3


def test_long_locations_are_read_in_batches(tmp_path):
    rounds = range(1, 10_000)
    events = [[(n, acquire(n)) for n in rounds], [(n + 1, release(n)) for n in rounds]]
    assert totals(Archive(events).write(tmp_path))["lock_acquisitions"] == len(rounds)
