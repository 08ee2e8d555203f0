"""What report.html adds to a run, beside the OTF2 trace."""

from pairs import Bench, Tool, added, cell, print_table

EVENTS_PER_THREAD = 2_000_000


def measure_page(bench: Bench) -> None:
    with_page = bench.tools()[0]
    without = Tool("no page", {**with_page.variables, "OMPSCOPE_OUTPUTS": "summary,profile,otf2"},
                   is_ompscope=True)
    storm = bench.compile("../programs/harm/storm.c", "-fopenmp")
    rows = [["", "events", "ms added without the page", "with it", "the page's ns an event"]]
    for name, kind, count in [("almost empty", "loops", 2), ("loops", "loops", EVENTS_PER_THREAD),
                              ("tasks", "tasks", EVENTS_PER_THREAD)]:
        pairs = bench.pairs([without, with_page], storm, kind, str(count))
        before, after = added(pairs[without], "whole_ns"), added(pairs[with_page], "whole_ns")
        profile = pairs[with_page][0][1].profile
        each = (after - before) * profile["threads"] / profile["events"] if count > 2 else None
        rows.append([name, str(profile["events"]), cell(before / 1e6), cell(after / 1e6),
                     cell(each)])
    print_table("page: the whole process, with and without report.html", rows)
