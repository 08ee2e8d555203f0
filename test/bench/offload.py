"""What target regions and transfers cost on LLVM's host device, names and hashing included."""

from dataclasses import replace
from pathlib import Path

from pairs import Bench, BenchError, added, cell, execute, percent_added, print_table


def measure_offload(bench: Bench) -> None:
    def ask_clang(option: str) -> str:
        return execute([bench.options.clang, option], bench.folder).strip()

    llvm = Path(ask_clang("-print-resource-dir")).parent.parent
    program = bench.compile("offload.c", "-fopenmp", f"-Wl,-rpath,{llvm}",
                            f"-fopenmp-targets={ask_clang('-dumpmachine')}")
    launcher = [bench.command(), "run", "--"]
    tools = [replace(tool, wrapper=launcher) for tool in bench.tools() if tool.is_ompscope]
    storms, copies = (bench.pairs(tools, program, case, str(bench.options.scale))
                      for case in ("regions", "gigabytes"))
    storm, copy = storms[tools[0]][0][1], copies[tools[0]][0][1]
    if not any(row.get("variables") for row in storm.profile["constructs"]):
        raise BenchError("the offload benchmark's variables were not named")
    print_table("offload: added inside the program", [
        ["", *(tool.name for tool in tools), "goal"],
        [f"ns for each of {storm['regions']:,.0f} tiny regions",
         *(cell(added(storms[tool], "inside_ns") / storm["regions"]) for tool in tools), "1000"],
        [f"% for copying {copy['bytes'] / 1e9:.1f} GB",
         *(cell(percent_added(copies[tool], "inside_ns")) for tool in tools), "5"]])
