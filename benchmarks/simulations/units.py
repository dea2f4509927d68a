"""Intervals, verdicts and slices where the rows come in units of 1 to 20, such as a patient's visits."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.special import expit, logit

from benchmarks.simulations.coverage import coverage, estimates
from benchmarks.simulations.equal_models import false_calls
from benchmarks.simulations.runner import options, print_table
from benchmarks.simulations.slices import classifier, columns, finds_any, percent_true
from evalcore.analysis.model import Analysis
from evalcore.view.view import View
from tests.worlds import UNIT_WORLDS, World, dataset

POPULATION = 200_000  # units on which the true values are measured


def unit_columns(rng: Generator, unit: np.ndarray) -> dict[str, np.ndarray]:
    """Four columns describe the unit, and two the row."""
    of_units, of_rows = columns(rng, unit.max() + 1), columns(rng, len(unit))
    return {name: values[unit] for name, values in of_units.items()} | {n: of_rows[n] for n in ("channel", "amount")}


def false_slice(rng: Generator, world: World, units: int) -> bool:
    (model,) = world(rng, units, 1)
    return finds_any(model, unit_columns(rng, model.units))


def weak_group_comes_first(rng: Generator, inside: float, elsewhere: float) -> bool:
    """25 of 200 units have the higher median error rate. Each unit's log odds vary round it with an SD of 1."""
    unit = np.repeat(np.arange(200), rng.integers(1, 21, 200))
    site = np.array([f"s{n}" for n in rng.permutation(200) % 8])
    rate = expit(logit(np.where(site == "s0", inside, elsewhere)) + rng.standard_normal(200))[unit]
    model = replace(classifier(rng, np.full(len(unit), 0.4), rate, rate), units=unit)
    slices = Analysis(dataset([model], unit_columns(rng, unit) | {"site": site[unit]}), View()).weak_slices().found
    return bool(slices) and slices[0].description == "site = s0"


def lines(runs: int, only: str) -> Iterator[list[str]]:
    for case, world in UNIT_WORLDS.items():
        if only in case:
            population = world(np.random.default_rng(1), POPULATION, 1)[0]
            truths = {name: estimate.value for name, estimate in estimates(population).items()}
            for units in (30, 100, 1_000):
                held = coverage(world, truths, units, runs)
                outside = [f"{k} {x:.1f}" for k, x in held.items() if not (90 if units == 30 else 92) <= x <= 98]
                verdicts = false_calls(world, units, 2, View(), runs)
                yield [
                    *(case, f"{units:,}", f"{min(held.values()):.1f}–{max(held.values()):.1f}", ", ".join(outside)),
                    *(f"{verdicts.pop('verdict'):.1f}", f"{max(verdicts.values()):.1f}"),
                    percent_true(false_slice, runs // 2, world, units),
                ]


if __name__ == "__main__":
    chosen = options(__doc__, runs=1_000)
    headings = ["Coverage, %", "Outside the aim", "False verdict, %", "Worst metric, %", "False slice, %"]
    print_table(["Case", "Units", *headings], lines(chosen.runs, chosen.only))
    rates = [(0.6, 0.1), (0.5, 0.1), (0.4, 0.1)] if chosen.only in "weak group" else []
    print_table(
        ["Errors in the group", "Elsewhere", "Comes first, %"],
        ([f"{a:.0%}", f"{b:.0%}", percent_true(weak_group_comes_first, chosen.runs // 2, a, b)] for a, b in rates),
    )
