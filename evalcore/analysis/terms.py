"""The numbers that go into a metric's formula."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evalcore.analysis.model import Analysis
from evalcore.metrics.count_metric import CountMetric
from evalcore.metrics.loss_metric import LossMetric
from evalcore.tasks.predictions import Predictions
from evalcore.util.cache import cached

_ROWS_SHOWN = 3


@dataclass(frozen=True)
class Term:
    """`weight` is the number of true rows for a class, and the sample weight for a row."""

    first: float
    second: float
    weight: float


def class_fractions(analysis: Analysis, metric: CountMetric) -> list[Term]:
    """The numerator and the denominator for each class that occurs."""
    counts = analysis.summary.counts
    terms = np.column_stack([metric.top(counts), metric.bottom(counts), counts.actual])[counts.is_ever_true]
    return [Term(*term) for term in terms.tolist()]


def first_rows(analysis: Analysis[Any]) -> list[Term]:
    """A few predictions with their truths. A reader without rows gets none."""
    rows = analysis.rows
    weights = np.ones(_ROWS_SHOWN) if rows.sample_weight is None else rows.sample_weight
    terms = zip(*(values[:_ROWS_SHOWN].tolist() for values in (rows.predicted, rows.truth, weights)), strict=False)
    return [Term(*term) for term in terms] if analysis.shows_rows else []


@cached
def denominator(rows: Predictions, metric: LossMetric) -> float:
    """What the sum of the losses is divided by."""
    return rows.total_weight * (1 if metric.relative_to is None else rows.mean(metric.relative_to(rows)))
