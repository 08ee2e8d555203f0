"""Reads report.html and trace.json, and checks what must hold for every one of them."""

import base64
import collections
import json
import re
import struct
from dataclasses import dataclass

from harness import COMMAND, environment, run

ACTIVITIES = ["idle", "work", "runtime", "wait", "lock", "tool"]
MIXED = 1 << 15
FIRST_NEST = 4096


def ompscope(*arguments, status=0, cwd=None, stdin=None, **variables):
    done = run([COMMAND, *arguments], cwd=cwd, stdin=stdin,
               env=environment(OMP_TOOL_LIBRARIES=None, **variables))
    assert done.returncode == status, done.stdout + done.stderr
    return done


def embedded(folder, name):
    page = (folder / "report.html").read_text()
    return re.search(f'<script id="{name}" [^>]*>(.*?)</script>', page)[1]


def page_data(folder):
    return json.loads(embedded(folder, "data"))


@dataclass
class Slice:
    begin: float
    end: float
    subject: str
    is_mixed: bool
    shares: dict
    around: list


def names_of(sketch, subject):
    """The innermost first."""
    if subject < FIRST_NEST:
        return [sketch["subjects"][subject]]
    name, outer = sketch["nests"][subject - FIRST_NEST]
    return [sketch["subjects"][name], *names_of(sketch, outer)]


def lanes(folder):
    """The slices of the page's timeline, by the name of their row."""
    sketch, found = page_data(folder)["sketch"], {}
    for lane, packed in zip(sketch["lanes"], embedded(folder, "slices").split(",")[:-1],
                            strict=True):
        slices = found[", ".join(filter(None, [lane.get("process"), lane["name"]]))] = []
        for end, word, *shares in struct.iter_unpack("<dH6B", base64.b64decode(packed)):
            begin = slices[-1].end if slices else 0
            assert begin < end <= sketch["span_ns"] and abs(sum(shares) - 255) <= 3
            subject, *around = names_of(sketch, word % MIXED)
            slices.append(Slice(begin, end, subject, word >= MIXED,
                                {name: share / 255 for name, share in zip(ACTIVITIES, shares)
                                 if share}, around))
    return found


def time_in(slices, activity):
    return sum((piece.end - piece.begin) * piece.shares.get(activity, 0) for piece in slices)


Span = collections.namedtuple("Span", "row name begin end")


class ChromeTrace:
    """Its slices nest on each row, and each arrow runs forwards from one slice to another."""

    def __init__(self, folder):
        self.spans, self.arrows, self.rows, self.processes = [], [], {}, {}
        stacks, latest, ends = collections.defaultdict(list), {}, {"s": {}, "f": {}}
        holds = collections.defaultdict(dict)
        events = json.loads((folder / "trace.json").read_text())["traceEvents"]
        for event in (event for event in events if event["ph"] in "BE"):
            assert event["ts"] >= latest.get(event["tid"], 0), event
            latest[event["tid"]] = event["ts"]
        for event in sorted(events, key=lambda event: event.get("ts", 0)):
            phase, row = event["ph"], (event["pid"], event.get("tid"))
            if phase == "M":
                names = self.rows if event["name"] == "thread_name" else self.processes
                names[row] = event["args"]["name"]
                continue
            ns, stack = round(event["ts"] * 1000), stacks[row]
            if phase == "B":
                stack.append((event["name"], ns))
            elif phase in "be":
                holds[event["cat"], event["id"]][phase] = (self.rows[row], ns)
            elif phase == "E":
                self.spans.append(Span(self.rows[row], *stack.pop(), ns))
            else:
                arrow = (event["name"], event["cat"], int(event["id"], 16))
                assert arrow not in ends[phase] and arrow[2] < 1 << 64
                ends[phase][arrow] = (self.rows[row], stack[-1][0], ns)
        assert not any(stacks.values())
        self.holds = sorted((*hold["b"], *hold["e"]) for hold in holds.values() if "b" in hold)
        self.arrows = [(ends["s"][arrow], head) for arrow, head in ends["f"].items()]
        assert all(tail[2] <= head[2] for tail, head in self.arrows)

    def named(self, start):
        return [span for span in self.spans if span.name.startswith(start)]
