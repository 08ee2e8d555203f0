"""Writes the script of a random program so long that the join cuts it into portions."""

from . import ompt
from .random_program import RandomProgram
from .script import Team


class LongProgram(RandomProgram):
    """Series of small regions and of small stretches, with awkward things in between."""

    def __init__(self, seed, tasks_outlast_barriers=False):
        self.tasks_outlast_barriers = tasks_outlast_barriers
        self.other_root = None
        super().__init__(seed, regions=50)

    def compute(self, thread):
        thread.spend(self.random.choice([0, 1, 500, 2000, 50_000]))

    def region(self, primary, depth):
        if depth:
            return super().region(primary, depth)
        self.random.choice([self.regions, self.stretches])(primary)
        if self.random.random() < 0.03:
            self.spawn(primary, "taskwait", [], 3)

    def spawn(self, thread, kind, pending, depth):
        """No wait may end while a task that it waits for is left to the barrier."""
        if kind == ("task" if depth else "taskwait"):
            kind = "taskgroup"
        super().spawn(thread, kind, pending, depth)

    def loop(self, team):
        site = self.site("loop")
        for thread in team:
            with thread.work(site):
                self.compute(thread)
        return []

    def fill(self, team):
        pending = self.stretch(team, 0) if self.random.random() < 0.03 else self.loop(team)
        return lambda: self.share_out(team, pending)

    def regions(self, primary):
        size = self.random.randint(1, self.largest_team)
        for _ in range(self.random.randrange(300)):
            self.compute(primary)
            if self.random.random() < 0.02:
                self.region_of_another_root(primary.now)
            team = Team(primary, self.site("parallel"), 1 if self.random.random() < 0.05 else size,
                        self.random.randrange(1, 500))
            team.join(inside=self.fill(team))

    def region_of_another_root(self, now):
        root = self.other_root = self.other_root or self.script.new_thread(now, ompt.INITIAL_THREAD)
        if root.now <= now:
            root.spend_until(now)
            team = Team(root, self.site("parallel"), 2, 1)
            team.join(inside=self.fill(team))

    def barriers(self, team, count):
        for _ in range(count):
            run_tasks = self.fill(team)
            team.barrier(self.site("barrier"), inside=run_tasks)
            if self.tasks_outlast_barriers:
                task = team[0].create(self.site("task"))
                team.barrier(self.site("barrier"))
                with team[0].running(task):
                    self.compute(team[0])

    def stretches(self, primary):
        team = Team(primary, self.site("parallel"), self.random.randint(1, self.largest_team), 1)
        self.barriers(team, self.random.randrange(200))
        with primary.taskgroup(self.site("taskgroup")):
            self.barriers(team, self.random.randrange(100))
            self.run(primary, primary.create(self.site("task")), pending := [], 3)
            self.share_out(team, pending)
        self.compute(primary)
        self.barriers(team, self.random.randrange(200))
        team.join()
