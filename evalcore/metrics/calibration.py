"""Whether a stated probability comes true that often."""

import math
from dataclasses import dataclass

import numpy as np

from evalcore.arrays import Array, Floats, Ints, blocks, ratio
from evalcore.memo import remembered
from evalcore.metrics.estimate import Difference, Estimate, UndefinedError
from evalcore.metrics.intervals import wilson
from evalcore.metrics.losses import require_probabilities
from evalcore.metrics.metric import Metric
from evalcore.metrics.summary import Pairing, Summary
from evalcore.predictions import Predictions

TENTHS = tuple(edge / 10 for edge in range(1, 10))


@dataclass(frozen=True)
class Reliability:
    """The bins that hold rows. `noise` is the variance of a bin's observed rate if the scores are calibrated."""

    stated: Floats
    observed: Floats
    low: Floats
    high: Floats
    rows: Floats
    share: Floats
    noise: Floats

    @property
    def ece(self) -> float:
        return float(self.share @ np.abs(self.observed - self.stated))

    @property
    def ece_if_calibrated(self) -> float:
        """What chance alone gives: the mean size of a normal error in each bin."""
        return float(self.share @ np.sqrt(2 / math.pi * self.noise))


def claims(rows: Predictions) -> tuple[Floats, Array]:
    """Each row's stated probability and whether it came true: of the positive class, or else of the label chosen."""
    require_probabilities(rows)
    if rows.task == "binary":
        return rows.score, rows.truth
    if rows.predicted_score is None:
        raise UndefinedError("it needs a score for the predicted class")
    return rows.predicted_score, rows.truth == rows.predicted


@remembered(2)
def reliability(rows: Predictions, edges: tuple[float, ...] = TENTHS) -> Reliability:
    stated, came_true = claims(rows)
    size = len(edges) + 1
    totals = np.zeros((6, size))
    for part in blocks(len(stated)):
        chances = np.clip(stated[part], 0, 1)
        bins = sum((chances >= edge for edge in edges), np.zeros(len(chances), np.uint8)).astype(np.intp)
        totals += _bin_totals(rows, part, bins, size, chances, came_true[part])
    count, mass, spread, claimed, happened, variance = totals[:, totals[1] > 0]
    observed = happened / mass
    low, high = wilson(observed, ratio(mass**2, spread))
    return Reliability(claimed / mass, observed, low, high, count, mass / mass.sum(), variance / mass**2)


def _bin_totals(rows: Predictions, part: slice, bins: Ints, size: int, chances: Floats, came_true: Array) -> Floats:
    """For each bin: rows, mass, spread, stated probability, outcomes, and the variance of the outcomes."""

    def total(amounts: Floats | None, values: Array | None = None) -> Array:
        if amounts is not None:
            values = amounts[part] if values is None else amounts[part] * values
        return np.bincount(bins, values, size)

    count = total(rows.counts)
    mass, spread = (count, count) if rows.weights is None else (total(rows.mass), total(rows.spread))
    variance = total(rows.spread, chances * (1 - chances))
    return np.array([count, mass, spread, total(rows.mass, chances), total(rows.mass, came_true), variance])


@dataclass(frozen=True, kw_only=True, eq=False)
class CalibrationMetric(Metric):
    """Expected calibration error. It is biased upward, so it has neither an interval nor a test."""

    def _estimate(self, summary: Summary, average: str, code: int | None) -> Estimate:
        return Estimate(reliability(summary.rows).ece)

    def _difference(self, pairing: Pairing, average: str, value: float) -> Difference:
        return Difference(value, reason="it is biased upward, so it is not tested")
