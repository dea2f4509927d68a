"""Whether a stated probability comes true that often."""

import math
from dataclasses import dataclass

import numpy as np

from evalcore.arrays import Array, Floats, ratio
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
    stated = np.clip(stated, 0, 1)
    bins = np.minimum((stated * 10).astype(np.intp), 9) if edges == TENTHS else np.searchsorted(edges, stated, "right")
    count = np.bincount(bins, rows.counts)

    def total(values: Array | None, weights: Floats | None) -> Floats:
        if values is None:
            return count if weights is rows.counts else np.bincount(bins, weights)
        return np.bincount(bins, values if weights is None else values * weights)

    mass, spread = total(None, rows.mass), total(None, rows.spread)
    used = mass > 0
    observed = ratio(total(came_true, rows.mass), mass)[used]
    return Reliability(
        ratio(total(stated, rows.mass), mass)[used],
        observed,
        *wilson(observed, ratio(mass**2, spread)[used]),
        count[used].astype(float),
        mass[used] / mass.sum(),
        ratio(total(stated * (1 - stated), rows.spread), mass**2)[used],
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class CalibrationMetric(Metric):
    """Expected calibration error. It is biased upward, so it has neither an interval nor a test."""

    def _estimate(self, summary: Summary, average: str, code: int | None) -> Estimate:
        return Estimate(reliability(summary.rows).ece)

    def _difference(self, pairing: Pairing, average: str, value: float) -> Difference:
        return Difference(value, reason="it is biased upward, so it is not tested")
