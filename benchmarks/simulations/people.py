"""How often groups of people get the finding `unequal_groups`, and how often it is drawn as a fault."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

import evalcore
from benchmarks.simulations.runner import options, print_table
from evalcore.present.sections.people import unequal_groups
from tests import subscribers

_TASKS = ("binary", "rare", "weighted", "multiclass", "regression", "skewed")


def riskier(task: Callable[..., object], size: int, seed: int) -> pd.DataFrame:
    """The best possible model, where one group's cases are riskier."""
    table = subscribers.with_people(task, size=size, seed=seed)
    return table.assign(race=np.where(table.tickets > 1, "b", "a"))


def households(size: int, seed: int) -> pd.DataFrame:
    table, rng = subscribers.in_households(size=size, seed=seed), np.random.default_rng([seed, 1])
    return table.assign(race=rng.choice(list("abcd"), size, p=[0.6, 0.25, 0.1, 0.05])[table.household_id])


def cases() -> Iterator[tuple[str, Callable[..., pd.DataFrame]]]:
    for name in _TASKS:
        yield f"no gap, {name}", partial(subscribers.with_people, getattr(subscribers, name))
    yield "no gap, in households", households
    for name in ("binary", "multiclass", "regression"):
        yield f"best model, a riskier group, {name}", partial(riskier, getattr(subscribers, name))
        yield f"model adds to a group's risk, {name}", partial(subscribers.with_people, getattr(subscribers, name), 0.8)


def lines(runs: int, only: str) -> Iterator[list[str]]:
    for name, make in cases():
        for size in (1_000, 8_000) if only in name else ():
            found = []
            for seed in range(runs):
                table = make(size=size, seed=seed)
                weight = "sample_weight" if "sample_weight" in table else None
                found += unequal_groups(evalcore.evaluate(table, weight=weight).analysis)
            faults = sum(not finding.is_calm for finding in found)
            yield [name, f"{size:,}", f"{100 * len(found) / runs:.1f}", f"{100 * faults / runs:.1f}"]


if __name__ == "__main__":
    chosen = options(__doc__, runs=300)
    print_table(["Case", "Rows", "Gets the finding, %", "As a fault, %"], lines(chosen.runs, chosen.only))
