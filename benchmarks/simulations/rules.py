"""How much of a planted fault a rule repairs on new rows, and how often it leaves the best possible model alone."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

import evalcore
from benchmarks.simulations.runner import options, print_table
from tests import subscribers

_NEW_ROWS = 200_000


def loss(table: pd.DataFrame, rule: Any = None) -> float:
    return float(evalcore.evaluate(table, rule=rule).analysis.metric("log_loss").value or 0)


def recovered(fault: str, runs: int) -> list[float]:
    """The best that any rule can do is to add the hidden risk, or to give the pocket its own rate."""
    new = subscribers.subscribers(subscribers.binary, fault, _NEW_ROWS, seed=runs)
    pocket = (new.device == "tablet") & (new.region == "south")
    repaired = expit(logit(new.score) + subscribers.SHIFT) if fault == "shift" else new.score[pocket].mean()
    before, best = loss(new), loss(new.assign(score=np.where(pocket, repaired, new.score)))
    files = (subscribers.subscribers(subscribers.binary, fault, seed=seed) for seed in range(runs))
    return [(before - loss(new, evalcore.evaluate(one).rule(correct_slices=True))) / (before - best) for one in files]


def left_alone(runs: int) -> Iterator[list[str]]:
    for task in (subscribers.binary, subscribers.multiclass, subscribers.regression):
        results = (evalcore.evaluate(subscribers.subscribers(task, seed=seed)) for seed in range(runs))
        heads = (result.rule(correct_slices=True).analysis.rule_fit.rule.heads[0] for result in results)
        share = np.mean([head.calibration.method == "none" and not head.corrections for head in heads])
        yield [task.__name__, f"{share:.0%}"]


if __name__ == "__main__":
    runs = options(__doc__, 100).runs
    shares = {fault: recovered(fault, runs) for fault in ("shift", "noise")}
    lines = ([fault, f"{np.mean(each):.1%}", f"{np.median(each):.1%}"] for fault, each in shares.items())
    print_table(["Fault", "Mean share of the possible gain", "Median"], lines)
    print_table(["Best possible model", "Left alone"], left_alone(runs))
