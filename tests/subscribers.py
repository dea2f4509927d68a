"""Simulated subscribers whose columns drive the truth, and a model that uses those columns.

With no fault, the model is the best that can exist. A fault lies in the pocket of tablets in the south: a shift hides a
risk from the model, and noise shuffles the model's outputs there.
"""

import numpy as np
import pandas as pd
from scipy.special import expit, softmax
from scipy.stats import norm

POCKET = {"device", "region"}
SHIFT = 1.3  # in log odds
CLASSES = ("stays", "pauses", "leaves")
LABELS = ("billing", "outage", "moving")


def columns(rng, size):
    """The table, the log odds that follow from it, and the pocket."""
    table = pd.DataFrame(
        {
            "months": rng.integers(1, 72, size),
            "bill": rng.gamma(6, 10, size).round(2),
            "tickets": rng.poisson(1, size),
            "contract": rng.choice(["none", "short", "long"], size, p=[0.5, 0.3, 0.2]),
            "device": rng.choice(["phone", "laptop", "tablet", "tv"], size),
            "region": rng.choice(["north", "south", "east", "west"], size),
        }
    )
    by_contract = table.contract.map({"none": 0.6, "short": -0.2, "long": -1.3})
    log_odds = -1.5 - 0.025 * (table.months - 36) + 0.018 * (table.bill - 60) + 0.55 * table.tickets + by_contract
    return table, log_odds.to_numpy(), ((table.device == "tablet") & (table.region == "south")).to_numpy()


def with_fault(rng, log_odds, pocket, fault):
    """The log odds that the truth follows, and those that the model gives."""
    stated = log_odds.copy()
    if fault == "noise":
        stated[pocket] = rng.permutation(stated[pocket])
    return log_odds + SHIFT * pocket * (fault == "shift"), stated


def binary(rng, true, stated):
    return {"actual": (rng.random(len(true)) < expit(true)).astype(int), "score": expit(stated).round(5)}


def rare(rng, true, stated):
    return binary(rng, true - 2.5, stated - 2.5)


def overconfident(rng, true, stated):
    """As if it had been trained with class weights, and for too long."""
    return binary(rng, true, 1.8 * stated + 1.5)


def ranking(rng, true, stated):
    """Its scores are no probabilities."""
    return binary(rng, true, stated) | {"score": (100 * np.exp(stated / 2)).round(3)}


def weighted(rng, true, stated):
    return binary(rng, true, stated) | {"sample_weight": rng.lognormal(0, 0.6, len(true))}


def multiclass(rng, true, stated):
    true_shares, shares = (softmax(np.column_stack([0 * x, 0.4 * x, x + 0.6]), axis=1) for x in (true, stated))
    drawn = (rng.random((len(true), 1)) > true_shares.cumsum(axis=1)[:, :-1]).sum(axis=1)
    return {"actual": np.array(CLASSES)[drawn]} | {f"prob_{name}": p for name, p in zip(CLASSES, shares.T, strict=True)}


def multilabel(rng, true, stated):
    outputs = {}
    for name, slope in zip(LABELS, (1, 0.6, -0.5), strict=True):
        label = binary(rng, slope * true, slope * stated)
        outputs |= {f"true_{name}": label["actual"], f"prob_{name}": label["score"]}
    return outputs


def regression(rng, true, stated):
    """The spread grows with the value, which no model could help."""
    return {"actual": 50 + 8 * true + rng.normal(0, _spread(true)), "prediction": 50 + 8 * stated}


def skewed(rng, true, stated):
    """The model predicts the median of a skewed amount."""
    return {
        "actual": np.exp(4 + 0.3 * true + rng.normal(0, _spread(true) / 16)),
        "prediction": np.exp(4 + 0.3 * stated),
    }


def quantiles(rng, true, stated):
    levels = {f"p{level}": 50 + 8 * stated + norm.ppf(level / 100) * _spread(stated) for level in (10, 50, 90)}
    return {"actual": regression(rng, true, stated)["actual"]} | levels


def _spread(log_odds):
    return 5 + 8 * expit(log_odds)


TASKS = (binary, rare, overconfident, ranking, weighted, multiclass, multilabel, regression, skewed, quantiles)


def subscribers(task=binary, fault=None, size=8_000, seed=0):
    rng = np.random.default_rng(seed)
    table, log_odds, pocket = columns(rng, size)
    return table.assign(**task(rng, *with_fault(rng, log_odds, pocket, fault)))


def in_households(fault=None, size=16_000, seed=0):
    """Four rows to a household, which share their columns and a risk that no column shows."""
    rng = np.random.default_rng(seed)
    table, log_odds, pocket = columns(rng, size // 4)
    household = np.repeat(np.arange(len(table)), 4)
    true, stated = with_fault(rng, log_odds, pocket, fault)
    outputs = binary(rng, (true + rng.normal(0, 1.2, len(true)))[household], stated[household])
    return table.iloc[household].assign(household_id=household, **outputs)


def with_people(task=binary, lift=0.0, size=4_000, seed=0):
    """With columns of people that have no bearing on anything, except that the model adds `lift` for the race b."""
    rng = np.random.default_rng(seed)
    table, log_odds, _ = columns(rng, size)
    table["sex"] = rng.choice(["female", "male"], size)
    table["age"] = rng.integers(18, 80, size)
    table["race"] = rng.choice(list("abcde"), size, p=[0.55, 0.3, 0.12, 0.027, 0.003])
    return table.assign(**task(rng, log_odds, log_odds + lift * (table.race == "b").to_numpy()))
