"""How often History flags a steady run, and how often it flags a drop in one group and names that group."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from benchmarks.simulations.runner import options, print_table
from tests import runs


def lines(count: int, only: str) -> Iterator[list[str]]:
    for task, is_paired in product((task for task in runs.TASKS if only in task), (False, True)):
        rng, flagged, named = np.random.default_rng(1), 0, 0
        for number in range(count):
            first = runs.rows(rng)
            second, before = first if is_paired else runs.rows(rng), runs.run(rng, first, task)
            flagged += runs.outcome(runs.record(before, runs.run(rng, second, task))) != "unclear"
            if number % 5 == 0:
                record = runs.record(before, runs.run(rng, second, task, drop=True))
                culprit = record["shift"]["culprit"] or {"group": "", "p": 1}
                named += (
                    runs.outcome(record) == "worse" and culprit["group"] == "region = south" and culprit["p"] < 0.05
                )
        yield [task, "the same" if is_paired else "other", f"{100 * flagged / count:.1f}", f"{500 * named / count:.0f}"]


if __name__ == "__main__":
    chosen = options(__doc__, runs=500)
    print_table(
        ["Model gives", "Rows", "Steady run flagged, %", "Drop flagged and named, %"], lines(chosen.runs, chosen.only)
    )
