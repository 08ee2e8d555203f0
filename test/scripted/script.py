"""Builds scripts. Each thread has a time of its own; the script orders all steps by time.

`Thread.emit` writes any callback. The other methods write what libomp would, late ends included.
A site is a line number of script.c. While it is in a construct, a thread has a `Frame` for it.
"""

import itertools
from contextlib import contextmanager
from dataclasses import dataclass

from . import ompt
from .ompt import BEGIN, END

START = 1_000_000  # the tool starts before this


def address(site):
    return f"s{site}" if site else 0


@dataclass
class Frame:
    kind: str  # as in the profile
    site: int
    waits: bool = False


@dataclass
class Task:
    data: str
    site: int


class Script:
    def __init__(self, answers=None, model=None, start=START):
        """`model` is told of every frame and every stretch of time; see model.py."""
        self.answers = answers or {}
        self.model = model
        self.steps = []
        self.threads = []
        self.idle_workers = []
        self.data_numbers = itertools.count()
        self.main = self.new_thread(start, ompt.INITIAL_THREAD)

    def new_data(self):
        return f"d{next(self.data_numbers)}"

    def new_thread(self, now, announced_as=None):
        thread = Thread(self, len(self.threads), now)
        self.threads.append(thread)
        if announced_as is not None:
            thread.emit("thread_begin", announced_as, self.new_data())
        if announced_as == ompt.INITIAL_THREAD:
            thread.emit("implicit_task", BEGIN, thread.region, thread.task, 1, 1, ompt.INITIAL_TASK)
        return thread

    def take_worker(self, now):
        for worker in sorted(self.idle_workers, key=lambda thread: thread.number):
            if worker.now < now:
                self.idle_workers.remove(worker)
                worker.now = now
                worker.report_late_ends()
                return worker
        return self.new_thread(now, ompt.WORKER_THREAD)

    def finish(self):
        """Shuts down in good order, at the time that the main thread has reached."""
        main = self.main
        for worker in self.idle_workers:
            worker.now = main.now
            worker.report_late_ends()
            worker.emit("thread_end", 0)
            worker.emit("leave")
        main.emit("implicit_task", END, 0, main.task, 0, 1, ompt.INITIAL_TASK)
        main.emit("thread_end", 0)
        main.emit("finalize")
        return self

    def text(self):
        lines = [f"answer {ompt.CALLBACKS[name]} {ompt.ANSWERS.get(answer, answer)}"
                 for name, answer in self.answers.items()]
        for now, thread, name, *arguments in sorted(self.steps, key=lambda step: step[0]):
            words = [thread, now, ompt.CALLBACKS.get(name, name), *arguments]
            lines.append(" ".join(map(str, words)))
        return "\n".join(lines) + "\n"


class Thread:
    def __init__(self, script, number, now):
        self.script = script
        self.number = number
        self.now = now
        self.region, self.task = script.new_data(), script.new_data()
        self.frames = []
        self.late_ends = []

    def emit(self, name, *arguments):
        self.script.steps.append([self.now, self.number, name, *arguments])

    def spend(self, ns, on_lock=False):
        if self.script.model:
            self.script.model.spend(self, ns, on_lock)
        self.now += ns

    def spend_until(self, time, on_lock=False):
        self.spend(max(0, time - self.now), on_lock)

    def push(self, kind, site, waits=False):
        self.frames.append(Frame(kind, site, waits))
        if self.script.model:
            self.script.model.enter(self.frames[-1])

    def pop(self):
        frame = self.frames.pop()
        if self.script.model:
            self.script.model.leave(frame)

    def report_late_ends(self):
        for step in self.late_ends:
            self.emit(*step)
        self.late_ends = []

    @contextmanager
    def parallel(self, site, size, wake_up=0):
        team = Team(self, site, size, wake_up)
        yield team
        team.join()

    @contextmanager
    def work(self, site, kind="loop", type=ompt.LOOP, iterations=0):
        self.emit("work", type, BEGIN, self.region, self.task, iterations, address(site))
        self.push(kind, site)
        yield
        self.pop()
        self.emit("work", type, END, self.region, self.task, 0, 0)

    @contextmanager
    def masked(self, site):
        self.emit("masked", BEGIN, self.region, self.task, address(site))
        self.push("masked", site)
        yield
        self.pop()
        self.emit("masked", END, self.region, self.task, 0)

    def begin_sync(self, type, site):
        for name in "sync_region", "sync_region_wait":
            self.emit(name, type, BEGIN, self.region, self.task, address(site))

    def sync_ends(self, type, region):
        return [(name, type, END, region, self.task, 0)
                for name in ("sync_region_wait", "sync_region")]

    def end_sync(self, type):
        for step in self.sync_ends(type, self.region):
            self.emit(*step)

    @contextmanager
    def taskwait(self, site):
        self.begin_sync(ompt.TASKWAIT, site)
        self.push("taskwait", site, waits=True)
        yield
        self.pop()
        self.end_sync(ompt.TASKWAIT)

    @contextmanager
    def taskgroup(self, site):
        """Yields a function that ends the body and begins the wait."""
        def begin_wait():
            self.emit("sync_region_wait", ompt.TASKGROUP, BEGIN, self.region, self.task, 0)
            self.frames[-1].waits = True

        self.emit("sync_region", ompt.TASKGROUP, BEGIN, self.region, self.task, address(site))
        self.push("taskgroup", site)
        yield begin_wait
        if not self.frames[-1].waits:
            begin_wait()
        self.pop()
        self.end_sync(ompt.TASKGROUP)

    @contextmanager
    def holding(self, site, lock, free_at=0, type=ompt.CRITICAL):
        self.emit("mutex_acquire", type, 0, 0, lock, address(site))
        self.push("critical" if type == ompt.CRITICAL else "lock", site)
        self.spend_until(free_at, on_lock=True)
        self.emit("mutex_acquired", type, lock, address(site))
        yield
        self.pop()
        self.emit("mutex_released", type, lock, 0)

    def create(self, site, flags=0):
        task = Task(self.script.new_data(), site)
        self.emit("task_create", self.task, 0, task.data, ompt.EXPLICIT_TASK | flags, 0,
                  address(site))
        return task

    @contextmanager
    def running(self, task, ending=ompt.COMPLETE):
        beneath, self.task = self.task, task.data
        self.emit("task_schedule", beneath, ompt.SWITCH, task.data)
        self.push("task", task.site)
        yield
        self.pop()
        self.task = beneath
        self.emit("task_schedule", task.data, ending, beneath)


class Team(list):
    """The threads of one region, its primary first."""

    def __init__(self, primary, site, size, wake_up):
        script = primary.script
        self.site, self.region, self.forked_at = site, script.new_data(), primary.now
        primary.emit("parallel_begin", primary.task, 0, self.region, size, ompt.TEAM_BY_RUNTIME,
                     address(site))
        super().__init__([primary])
        self += [script.take_worker(primary.now + wake_up) for _ in range(size - 1)]
        self.outer = primary.region, primary.task
        for index, thread in enumerate(self):
            thread.region, thread.task = self.region, script.new_data()
            thread.emit("implicit_task", BEGIN, self.region, thread.task, size, index,
                        ompt.IMPLICIT_TASK)
            thread.push("parallel", site)

    def meet(self, inside):
        if inside:
            inside()
        last = max(thread.now for thread in self)
        for thread in self:
            thread.spend_until(last)
            thread.pop()

    def barrier(self, site, type=ompt.BARRIER, inside=None):
        """`inside` is called when all have arrived, to run tasks or spend time."""
        for thread in self:
            thread.begin_sync(type, site)
            thread.push("barrier" if type == ompt.BARRIER else "implicit_barrier", site, waits=True)
        self.meet(inside)
        for thread in self:
            thread.end_sync(type)

    def join(self, type=ompt.CLOSING_BARRIER, inside=None):
        primary = self[0]
        for thread in self:
            thread.begin_sync(type, self.site if thread is primary else 0)
            thread.push("implicit_barrier", self.site, waits=True)
        self.meet(inside)
        for index, thread in enumerate(self):
            thread.pop()
            thread.late_ends = [*thread.sync_ends(type, 0),
                                ("implicit_task", END, 0, thread.task, 0, index,
                                 ompt.IMPLICIT_TASK)]
        primary.report_late_ends()
        primary.region, primary.task = self.outer
        primary.emit("parallel_end", self.region, primary.task, ompt.TEAM_BY_RUNTIME,
                     address(self.site))
        primary.script.idle_workers += self[1:]
