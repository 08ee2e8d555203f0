"""The profile that the contract promises, worked out in the plainest way."""

from collections import Counter, defaultdict


class Model:
    def __init__(self):
        self.durations = defaultdict(list)  # by (kind, site)
        self.time, self.wait = defaultdict(Counter), defaultdict(Counter)  # then by thread
        self.activities = defaultdict(Counter)  # by thread
        self.open = Counter()

    def enter(self, frame):
        self.open[id(frame)] = 0

    def leave(self, frame):
        self.durations[frame.kind, frame.site].append(self.open.pop(id(frame)))

    def spend(self, thread, ns, on_lock):
        frames = thread.frames
        waits = on_lock or bool(frames and frames[-1].waits)
        activity = "lock_wait_ns" if on_lock else "wait_ns" if waits else "work_ns"
        self.activities[thread.number][activity] += ns
        for frame, is_under_task in unsuspended(frames):
            self.open[id(frame)] += ns
            self.time[frame.kind, frame.site][thread.number] += ns
            if waits and not (frame.waits and is_under_task):
                self.wait[frame.kind, frame.site][thread.number] += ns


def unsuspended(frames):
    """Yields the frames whose time runs, and whether an explicit task runs on top of each.

    An explicit task is suspended while another runs on top of it; an implicit one is not.
    """
    is_under_task, of_one_task = False, []
    for frame in reversed(frames):
        of_one_task.append(frame)
        if frame.kind == "task":
            if not is_under_task:
                yield from ((own, False) for own in of_one_task)
            is_under_task, of_one_task = True, []
    yield from ((own, is_under_task) for own in of_one_task)
