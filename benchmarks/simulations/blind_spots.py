"""How often the best possible model is blamed, and how often a planted fault is the first finding.

With --columns, the truth is drawn anew on the columns of a real file, from a score in it.
"""

from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import logit

import evalcore
from benchmarks.simulations.runner import parser, print_table
from tests import subscribers

FAULTS = (None, "shift", "noise")
Draw = Callable[[str | None, int], tuple[pd.DataFrame, pd.Series]]  # from a fault and a seed, a file and its pocket
_RARE_ROWS = 40_000  # so that a fault in 4% of positives has enough of them to matter


def simulated(task: Callable[..., object], fault: str | None, seed: int) -> tuple[pd.DataFrame, pd.Series]:
    table = subscribers.subscribers(task, fault, _RARE_ROWS if task is subscribers.rare else 8_000, seed)
    return table, (table.device == "tablet") & (table.region == "south")


def in_units(fault: str | None, seed: int) -> tuple[pd.DataFrame, pd.Series]:
    table = subscribers.in_households(fault, seed=seed).reset_index(drop=True)
    return table, (table.device == "tablet") & (table.region == "south")


def redrawn(
    table: pd.DataFrame, score: str, query: str, task: Callable[..., dict[str, object]], fault: str | None, seed: int
) -> tuple[pd.DataFrame, pd.Series]:
    rng, pocket = np.random.default_rng(seed), table.eval(query)
    assert isinstance(pocket, pd.Series)
    true, stated = subscribers.with_fault(rng, logit(table[score].to_numpy()), pocket.to_numpy(), fault)
    return table.drop(columns=score).assign(**task(rng, true, stated)), pocket


def outcome(draw: Draw, fault: str | None, seed: int) -> bool:
    """With no fault, whether the model is blamed. With one, whether the first slice is it, and is a finding.

    That slice must share half of its rows and the pocket's.
    """
    table, pocket = draw(fault, seed)
    roles = {role: name for role, name in (("unit", "household_id"), ("weight", "sample_weight")) if name in table}
    result = evalcore.evaluate(table, **roles)
    kinds = {finding["kind"] for finding in result.findings().to_dict()["findings"]}
    if fault is None:
        return bool(kinds & {"weak_slice", "drop_over_time", "leak"})
    if "weak_slice" not in kinds:
        return False
    first = result.analysis.weak_slices().found[0]
    named = np.logical_and.reduce([condition.matches(result.analysis.dataset.table) for condition in first.conditions])
    return bool(2 * (named & pocket).sum() >= (named | pocket).sum())


def percents(draw: Draw, runs: int) -> list[str]:
    with ProcessPoolExecutor() as pool:
        by_fault = [list(pool.map(partial(outcome, draw, fault), range(runs), chunksize=10)) for fault in FAULTS]
    return [f"{100 * np.mean(outcomes):.1f}" for outcomes in by_fault]


if __name__ == "__main__":
    arguments = parser(__doc__, runs=200)
    arguments.add_argument("--columns", help="a CSV file with only input columns and a model's probability")
    arguments.add_argument("--score", help="that probability's column")
    arguments.add_argument("--pocket", help="the rows that get the fault, as a query of pandas")
    chosen = arguments.parse_args()
    cases: dict[str, Draw] = {task.__name__: partial(simulated, task) for task in subscribers.TASKS}
    cases["units"] = in_units
    if chosen.columns:
        on_real_columns = partial(redrawn, pd.read_csv(chosen.columns), chosen.score, chosen.pocket)
        tasks = (subscribers.binary, subscribers.multiclass, subscribers.regression)
        cases = {task.__name__: partial(on_real_columns, task) for task in tasks}
    print_table(
        ["Case", "Best model blamed, %", "Shift first, %", "Noise first, %"],
        ([name, *percents(draw, chosen.runs)] for name, draw in cases.items() if chosen.only in name),
    )
