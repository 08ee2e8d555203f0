"""The gain that a finding predicts, beside what applying its advice gains."""

from statistics import median

from examples import FAULTS, FOLDER
from pairs import PLAIN, Bench, Run, cell, print_table, run_once

TOLERANCE = 0.15


def predicted_ns(run: Run, kind: str) -> float:
    gains: list[float] = [finding["gain_ns"] for finding in run.profile["findings"]
                          if finding["kind"] == kind]
    return sum(gains)


def measure_example(bench: Bench, name: str, kind: str) -> list[str]:
    program, threads = bench.compile(FOLDER / f"{name}.c", "-fopenmp", "-lm"), bench.options.threads
    predictions, gains = [], []
    for _ in range(bench.options.rounds):
        predictions.append(predicted_ns(run_once(bench.tools()[0], [program], threads), kind))
        gains.append(run_once(PLAIN, [program], threads)["whole_ns"] -
                     run_once(PLAIN, [program, "--fixed"], threads)["whole_ns"])
    predicted, measured = median(predictions), median(gains)
    if kind in ("load_imbalance", "serial_code"):
        goal, is_met = "within 15 %", abs(predicted - measured) <= TOLERANCE * measured
    else:
        goal, is_met = "a bound", measured <= predicted
    return [name, kind, cell(predicted / 1e6), cell(measured / 1e6), goal,
            "yes" if is_met else "no"]


def measure_advice(bench: Bench) -> None:
    print_table("advice: the examples without the tool, before and after their fix", [
        ["", "finding", "predicted ms", "measured ms", "goal", "met"],
        *(measure_example(bench, name, kind) for name, kind in FAULTS.items()
          if kind != "oversubscription")])
