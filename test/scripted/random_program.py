"""Writes the script of a random, legal OpenMP program."""

import random

from . import ompt
from .script import Script, Team

# Each kind has lines of its own, two for each depth.
KINDS = ["parallel", "loop", "single", "masked", "barrier", "task", "taskwait", "taskgroup",
         "critical", "lock"]


class RandomProgram:
    def __init__(self, seed, model=None, largest_team=4, regions=4):
        self.random = random.Random(seed)
        self.largest_team = largest_team
        self.script = Script(model=model)
        self.free_at = {}
        self.may_nest, self.has_nested = seed % 4 < 2, False
        self.forks = []  # (site, duration)
        for _ in range(regions):
            self.compute(self.script.main)
            self.region(self.script.main, 0)
        self.script.main.spend(1000)
        self.script.finish()

    def site(self, kind, depth=0):
        return 1 + 8 * KINDS.index(kind) + 2 * depth + self.random.randrange(2)

    def compute(self, thread):
        longest = self.random.choice([1, 1000, 1000, 10**6, 10**6, 10**8])
        thread.spend(self.random.randrange(longest))

    def region(self, primary, depth):
        size = self.random.randint(1, 3 if depth else self.largest_team)
        team = Team(primary, self.site("parallel", depth), size, self.random.randrange(1, 500))
        for _ in range(self.random.randrange(3)):
            pending = self.stretch(team, depth)
            team.barrier(self.site("barrier", depth),
                         self.random.choice([ompt.BARRIER, ompt.WORKSHARE_BARRIER]),
                         inside=lambda: self.share_out(team, pending))
        pending = self.stretch(team, depth)
        team.join(inside=lambda: self.share_out(team, pending))
        self.forks.append((team.site, primary.now - team.forked_at))

    def stretch(self, team, depth):
        """Returns the tasks that are left for the next barrier, with when each was created."""
        pending = []
        for _ in range(self.random.randrange(4)):
            kind = self.random.choice(["loop", "single", "masked", None])
            site, executor = kind and self.site(kind, depth), self.random.choice(team)
            for thread in team:
                if kind == "loop" or (kind == "single" and thread is executor):
                    type = ompt.LOOP if kind == "loop" else ompt.SINGLE_EXECUTOR
                    with thread.work(site, kind, type):
                        self.body(thread, pending, 0)
                elif kind == "single":
                    with thread.work(site, kind, ompt.SINGLE_OTHER):
                        pass
                elif kind == "masked" and thread is team[0]:
                    with thread.masked(site):
                        self.body(thread, pending, 0)
                elif self.may_nest and depth < 2 and self.random.random() < 0.15:
                    self.has_nested = True
                    self.region(thread, depth + 1)
                else:
                    self.body(thread, pending, 0)
        return pending

    def share_out(self, team, pending):
        while pending:
            task, created = pending.pop(self.random.randrange(len(pending)))
            thread = self.random.choice(team)
            thread.spend_until(created + 1)
            self.run(thread, task, pending, 3)

    def run(self, thread, task, pending, depth):
        with thread.running(task):
            self.body(thread, pending, depth)

    def body(self, thread, pending, depth):
        self.compute(thread)
        for _ in range(self.random.randrange(3)):
            kind = self.random.choice(["critical", "lock", "try", "task", "taskwait", "taskgroup"])
            if kind in ("critical", "lock"):
                self.hold(thread, kind)
            elif kind == "try":
                thread.emit("mutex_acquire", ompt.TEST_LOCK, 0, 0, 0x800, "s99")
            elif depth < 3:
                self.spawn(thread, kind, pending, depth)
            self.compute(thread)

    def hold(self, thread, kind):
        site = self.site(kind)
        lock, type = 0x1000 + 64 * site, ompt.CRITICAL if kind == "critical" else ompt.LOCK
        with thread.holding(site, lock, self.free_at.get(lock, 0), type):
            self.compute(thread)
        self.free_at[lock] = thread.now

    def spawn(self, thread, kind, pending, depth):
        flags = self.random.choice([0, 0, ompt.UNTIED])
        if kind == "task":
            pending.append((thread.create(self.site("task", depth), flags), thread.now))
        elif kind == "taskwait":
            child = thread.create(self.site("task", depth), flags)
            with thread.taskwait(self.site(kind, depth)):
                self.compute(thread)
                self.run(thread, child, pending, depth + 1)
                self.compute(thread)
        else:
            with thread.taskgroup(self.site(kind, depth)) as begin_wait:
                child = thread.create(self.site("task", depth), flags)
                self.compute(thread)
                begin_wait()
                self.compute(thread)
                self.run(thread, child, pending, depth + 1)
