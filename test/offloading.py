"""Builds programs for LLVM's host device, and reads what their traces show on devices."""

import collections
from pathlib import Path

import otf2

from harness import CLANG, COMMAND, PROGRAMS, check

CLANG_RESOURCES = Path(check([CLANG, "-print-resource-dir"]).stdout.strip())
LLVM = CLANG_RESOURCES.parent.parent
FLANG_LLVM = Path("/usr/lib/llvm-22/lib")
MACHINE = check([CLANG, "-dumpmachine"]).stdout.strip()
TARGET = ["-fopenmp-version=52", f"-fopenmp-targets={MACHINE}"]
FOR_HOST_DEVICE = [*TARGET, f"-Wl,-rpath,{LLVM}"]
LAUNCHER = ["timeout", 60, COMMAND, "run", "--"]
ALSO_PRELOADING = ["sh", "-c", 'LD_PRELOAD="$LD_PRELOAD:$0" exec "$@"']
PATTERNS = {"duplicate_transfer", "round_trip", "repeated_allocation", "unused_allocation",
            "unused_transfer"}


def build_fortran(source, folder):
    [runtime] = FLANG_LLVM.glob("libomptarget.so.*")
    (folder / "libomptarget.so").symlink_to(runtime)
    check([CLANG, "-c", "-fPIC", PROGRAMS / "offload/device_start.c"], cwd=folder)
    check(["flang-22", "-O1", "-g", "-fopenmp", *TARGET, PROGRAMS / source, f"-L{folder}",
           f"-L{LLVM}", "-Xoffload-linker", folder / "device_start.o",
           f"-Wl,-rpath,{FLANG_LLVM}", "-o", "program"], cwd=folder)
    return folder / "program"


def launch(measure, *command, **variables):
    return measure(*LAUNCHER, *command, OMP_TOOL_LIBRARIES=None, **variables)


def variables(row):
    return {variable["name"]: variable["bytes"] for variable in row["variables"]}


def members(row, name):
    [variable] = [variable for variable in row["variables"] if variable["name"] == name]
    return {member["name"]: member["bytes"] for member in variable["members"]}


def flow(row, key):
    return (row[key]["count"], row[key]["bytes"]) if key in row else (0, 0)


def devices(row):
    return {device["device"]: device for device in row["devices"]}


def wasted(results):
    return {(finding["kind"], finding["line"], finding.get("variable")):
            (finding["count"], finding["bytes"])
            for finding in results.profile["findings"] if finding["kind"] in PATTERNS}


def notes(results):
    return " ".join(results.profile["notes"])


Visit = collections.namedtuple("Visit",
                               "location group region begin end construct rma bytes remote")


def device_visits(results):
    visits, begun = [], {}
    with otf2.reader.open(str(results.folder / "traces.otf2")) as trace:
        for location, event in trace.events:
            if location.type != otf2.LocationType.ACCELERATOR_STREAM:
                continue
            assert location.group.location_group_type == otf2.LocationGroupType.ACCELERATOR
            if isinstance(event, otf2.events.Enter):
                constructs = [region.name for region in (event.attributes or {}).values()]
                begun[location] = Visit(location.name, location.group.name, event.region.name,
                                        event.time, None, *(constructs or [None]), None, 0, None)
            elif isinstance(event, (otf2.events.RmaGet, otf2.events.RmaPut)):
                assert not begun[location].rma
                remote = event.win.comm.group.members[event.remote].group.name
                begun[location] = begun[location]._replace(rma=type(event).__name__,
                                                           bytes=event.bytes, remote=remote)
            elif isinstance(event, otf2.events.Leave):
                visits.append(begun.pop(location)._replace(end=event.time))
    return visits
