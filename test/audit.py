"""What must hold for the results of any run, and a view of them by the tags in a program."""

import collections

from pytest import approx

from harness import MS, line_of, repairs

# The programs sleep for 100 ms and say how long that took. This is for a thread that loses its core
# between its own reading of the clock and the tool's.
SLACK = 40 * MS

PARTS_OF_WALL = {"work_ns", "imbalance_ns", "lock_wait_ns", "runtime_ns", "idle_ns", "tool_ns"}
TRACE_NAMES = {"loop": "!$omp for", "task": "!$omp create task", "lock": "omp_set_lock",
               "implicit_barrier": "!$omp implicit barrier"}


def about(ns):
    return approx(ns, abs=SLACK)


def check_sums(profile):
    for row in profile["constructs"]:
        assert 0 <= row["wait_ns"] <= row["time_ns"], row
        assert sum(row["per_thread"]["time_ns"]) == row["time_ns"], row
        assert sum(row["per_thread"]["wait_ns"]) == row["wait_ns"], row
        assert row["min_ns"] is None or row["min_ns"] <= row["mean_ns"] <= row["max_ns"], row
    for thread in profile["thread_times"]:
        parts = [ns for name, ns in thread.items() if name in PARTS_OF_WALL]
        assert sum(parts) == profile["wall_ns"], thread
    efficiency = profile["efficiency"]
    factors = [efficiency[name] for name in ("serial", "load_balance", "scheduling")]
    assert all(0 <= factor <= 1 for factor in factors), efficiency
    assert efficiency["parallel"] == approx(factors[0] * factors[1] * factors[2]), efficiency


def check_trace_against_profile(results):
    def total(*kinds):
        return sum(row["count"] for kind in kinds for row in results.rows(kind))

    trace = results.trace
    if all(thread["type"] != "helper" for thread in results.profile["thread_times"]):
        assert trace["forks"] == total("parallel", "teams"), trace
    assert trace["tasks_created"] == trace["tasks_completed"], trace
    for row in results.profile["constructs"]:
        kind, details = row["kind"], row["details"]
        name = TRACE_NAMES.get(kind, f"!$omp {kind}")
        place = f"{row['file'].rpartition('/')[2]}:{row['line']}"
        region = trace["regions"].get(row["name"] if kind == "user" else f"{name} @{place}")
        visits = details.get("implicit_tasks") or details.get("initial_tasks") or row["count"]
        visits -= details.get("already_held", 0)
        if not visits:
            continue
        assert region, (row, trace["regions"].keys())
        # A trace also shows the tasks that split a taskloop, and each part of a resumed taskgroup.
        if kind in ("task", "taskgroup"):
            assert region["visits"] >= visits, (row, region)
        else:
            assert region["visits"] == visits, (row, region)
        if kind in ("parallel", "teams", "barrier", "implicit_barrier", "loop", "critical"):
            tool = sum(thread["tool_ns"] for thread in results.profile["thread_times"])
            assert region["time_ns"] == approx(row["time_ns"], abs=tool + 1000), (row, region)


def check_results(results, allowed_repairs=()):
    """For a run that ended normally, on a runtime that reports everything."""
    profile = results.profile
    assert profile["complete"] and profile["lost_events"] == 0, results.process.stderr
    assert all("needs a timeline" in note or "doacross waits" in note
               for note in profile["notes"]), profile["notes"]
    assert set(repairs(results)) <= set(allowed_repairs), profile["repairs"]
    check_sums(profile)
    if profile["timeline_complete"]:
        check_trace_against_profile(results)


class Scenario:
    """Results, with what the program itself reported: `took` has the sum for each label."""

    def __init__(self, source, results):
        self.source = source
        self.results = results
        self.profile = results.profile
        self.reported = collections.defaultdict(list)
        for line in results.process.stdout.splitlines():
            label, value = line.split()
            self.reported[label].append(int(value))
        self.took = {label: sum(values) for label, values in self.reported.items()}

    def row(self, kind, tag):
        return self.results.row(kind, line_of(self.source, tag))

    def total(self, key):
        return sum(thread[key] for thread in self.profile["thread_times"]
                   if thread["type"] != "helper")


def run_scenario(program, source, name, measure, outputs, allowed_repairs=(), **variables):
    results = measure("timeout", 15, program, name, OMPSCOPE_OUTPUTS=outputs,
                      OMP_WAIT_POLICY="passive", **variables)
    assert results.profile["timeline_complete"] == ("otf2" in outputs)
    check_results(results, allowed_repairs)
    return Scenario(source, results)
