"""Small seeded prediction sets for every task, with tied scores."""

from dataclasses import replace

import numpy as np

from evalcore.analysis.thresholds.rule import decision_rule
from evalcore.data.prices import Prices
from evalcore.metrics.catalogue import CATALOGUE, cost_per_row
from evalcore.tasks import TASKS
from evalcore.view.choices import AVERAGES
from evalcore.view.view import View
from tests import worlds

WORLDS = {
    "binary": worlds.binary(0.3, 1.2),
    "multiclass": worlds.multiclass([0.4, 0.3, 0.2, 0.1], 1.2),
    "multilabel": worlds.multilabel([0.5, 0.3, 0.2], 1.5),
    "regression": worlds.regression(4),
    "ordinal": worlds.ordinal,
    "forecast": worlds.forecast(),
}
TAGS, SENTENCE = ("B-a", "I-a", "B-b", "I-b", "O"), 10
MATRIX = np.array([[0, 1, 5, 2], [2, 0, 4, 3], [3, 4, 0, 2], [2, 5, 1, 0.0]])  # the same with the classes reversed
COSTS = {
    "multiclass": Prices(matrix=tuple(zip("0123", map(tuple, MATRIX), strict=True))),
    "binary": Prices(1, 9),
    "regression": Prices(2, 2),
}
CASES = [
    (metric, task, average)
    for metric in CATALOGUE
    for task, kind in TASKS.items()
    if kind in metric.tasks or (issubclass(kind, metric.tasks) and kind.variant_of is None)
    for average in (AVERAGES if metric.per_class and task != "binary" else ["macro"])
]
CASES += [(cost_per_row(prices), task, "macro") for task, prices in COSTS.items()]
CASE_NAMES = [f"{metric.key}-{task}-{average}" for metric, task, average in CASES]


def scores_of(rows):
    return getattr(rows, "scores", {})


def with_scores(rows, scores, **changes):
    if rows.task == "tagging":
        return replace(rows, **changes).in_sentences(np.arange(len(rows)) % SENTENCE == 0, None)
    return replace(rows, **changes, scores=scores) if scores else replace(rows, **changes)


def sample(task, seed=0, size=150, weighted=False):
    rng = np.random.default_rng(seed)
    if task == "correctness":
        wrong, weights = (rng.random(size) < 0.3).view(np.int8), rng.lognormal(0, 0.7, size) if weighted else None
        return TASKS[task](
            "", worlds.NO_TABLE, 0 * wrong, wrong, weights=weights, classes=("right",), other_answers=("wrong",)
        )
    if task == "tagging":
        truth = rng.choice(len(TAGS), size, p=[0.2, 0.1, 0.15, 0.05, 0.5])
        predicted = np.where(rng.random(size) < 0.8, truth, rng.integers(0, len(TAGS), size))
        weights = rng.lognormal(0, 0.7, size) if weighted else None
        return with_scores(TASKS[task]("", worlds.NO_TABLE, truth, predicted, weights=weights, classes=TAGS), {})
    rows = WORLDS[task](rng, size, 1)[0]
    if task == "regression":
        rows = replace(rows, truth=rows.truth.round(), predicted=rows.predicted.round(1))
    elif task == "forecast":
        rows = replace(rows, quantiles={q: x + (q - 0.5) * rng.random(size) for q, x in rows.quantiles.items()})
    elif scores_of(rows):
        scores = np.array(list(rows.scores.values())).round(2) + 0.01
        scores /= scores.sum(axis=0) if task == "multiclass" else 1.02
        rows = replace(rows, scores=dict(zip(rows.scores, scores, strict=True)))
    return replace(rows, weights=rng.lognormal(0, 0.7, size)) if weighted else rows


def summary_of(rows):
    return decision_rule(rows, View()).apply(rows)


def estimate(metric, rows, average="macro", code=None):
    return metric.estimate(summary_of(rows), average, code)
