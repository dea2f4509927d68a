"""Simulated pairs of runs, and what History makes of them."""

import numpy as np
import pandas as pd

from evalcore import evaluate
from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.history.record import record_of, with_changes
from evalcore.analysis.history.reference import outcomes
from evalcore.analysis.history.timeline import Run, Timeline
from evalcore.view.view import View
from evalcore.workspace.access import Access
from evalcore.workspace.projects.history import rivals

TASKS = ("scores", "labels", "3 classes", "regression")


def rows(rng, size=3_000, *, south=0.25, rate=0.2):
    others = {"region": rng.choice(["north", "east", "west", "south"], size, p=[*[(1 - south) / 3] * 3, south])}
    others |= {"device": rng.choice(["phone", "laptop", "tablet"], size), "amount": rng.gamma(2, 40, size).round(2)}
    return pd.DataFrame({"id": rng.choice(10**9, size, replace=False), "draw": rng.random(size) / (2 * rate)} | others)


def run(rng, frame, task="scores", *, drop=False):
    """With a `drop`, the model is about half as good in the south."""
    skill, size = np.where(drop & (frame.region == "south"), 0.5, 1), len(frame)
    if task == "regression":
        truth = 100 * frame.draw
        answers = {"prediction": truth + rng.normal(0, 5, size) / skill**0.7}
    elif task == "3 classes":
        truth = (frame.draw * 1000).astype(int) % 3
        answers = {"prediction": (truth + (rng.random(size) < 0.12 / skill)) % 3}
    else:
        truth = (frame.draw < 0.5) * 1
        score = 1 / (1 + np.exp(1.4 - 2 * (rng.normal(size=size) + 2 * skill * truth - 1)))
        answers = {"score": score.round(5)} if task == "scores" else {"prediction": (score >= 0.5) * 1}
    return frame.drop(columns="draw").assign(actual=truth, **answers)


def record(before, after, **options):
    old, new = (
        Access("", name, evaluate(frame, **options).analysis.dataset) for name, frame in (("a", before), ("b", after))
    )
    found = with_changes(record_of(new.analysis(View()), None), ModelComparison(rivals(old, new, View())))
    return found | {"before": record_of(old.analysis(View()), None)}


def outcome(found):
    """History's verdict on the second of two runs, whose record this is."""
    return outcomes(Timeline("", View(), [Run("", "", 0, {}, one) for one in (found["before"], found)]), found["key"])[
        1
    ]
