"""Whether a stated probability comes true that often."""

import math
from dataclasses import dataclass

import numpy as np

from evalcore.data.predictions import Predictions
from evalcore.metrics.metric import Metric
from evalcore.stats.estimate import Difference, Estimate
from evalcore.stats.intervals import wilson
from evalcore.stats.sampling import sampling
from evalcore.stats.summary import Pairing, Summary
from evalcore.util.arrays import Array, Floats, Ints, blocks
from evalcore.util.cache import cached_recently

TENTHS = tuple(edge / 10 for edge in range(1, 10))


@dataclass(frozen=True)
class Reliability:
    """The bins that hold rows. `noise` is the variance of a bin's observed rate if the scores are calibrated."""

    stated: Floats
    observed: Floats
    low: Floats
    high: Floats
    sizes: Floats
    share: Floats
    noise: Floats

    @property
    def ece(self) -> float:
        return float(self.share @ np.abs(self.observed - self.stated))

    @property
    def ece_if_calibrated(self) -> float:
        """What chance alone gives: the mean size of a normal error in each bin."""
        return float(self.share @ np.sqrt(2 / math.pi * self.noise))


@cached_recently
def reliability(rows: Predictions, edges: tuple[float, ...] = TENTHS) -> Reliability:
    rows = rows.scored
    stated, came_true = rows.claims()
    size = len(edges) + 1
    totals = np.zeros((6, size))
    for part in blocks(len(stated)):
        chances = np.clip(stated[part], 0, 1)
        totals += _bin_totals(rows, part, _bins(chances, edges), size, chances, came_true[part])
    count, sample_weight, squared_weight, claimed, happened, variance = totals[:, totals[1] > 0]
    effects = sampling(rows).design_effects(lambda: (came_true, _bins(stated, edges)), size)[totals[1] > 0]
    observed = happened / sample_weight
    low, high = wilson(observed, sampling(rows).sizes(sample_weight, squared_weight) / effects)
    return Reliability(
        claimed / sample_weight,
        observed,
        low,
        high,
        count,
        sample_weight / sample_weight.sum(),
        variance * effects / sample_weight**2,
    )


def _bins(chances: Floats, edges: tuple[float, ...]) -> Ints:
    return sum((chances >= edge for edge in edges), np.zeros(len(chances), np.uint8)).astype(np.intp)


def _bin_totals(rows: Predictions, part: slice, bins: Ints, size: int, chances: Floats, came_true: Array) -> Floats:
    """For each bin: rows, mass, spread, stated probability, outcomes, and the variance of the outcomes."""

    def total(amounts: Floats | None, values: Array | None = None) -> Array:
        if amounts is not None:
            values = amounts[part] if values is None else amounts[part] * values
        return np.bincount(bins, values, size)

    count = total(rows.counts)
    sample_weight, squared_weight = (
        (count, count) if rows.weights is None else (total(rows.sample_weight), total(rows.squared_weight))
    )
    variance = total(rows.squared_weight, chances * (1 - chances))
    return np.array(
        [
            count,
            sample_weight,
            squared_weight,
            total(rows.sample_weight, chances),
            total(rows.sample_weight, came_true),
            variance,
        ]
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class CalibrationMetric(Metric):
    """Expected calibration error. It is biased upward, so it has neither an interval nor a test."""

    def _estimate(self, summary: Summary, average: str, code: int | None) -> Estimate:
        return Estimate(reliability(summary.rows).ece)

    def _difference(self, pairing: Pairing, average: str, value: float) -> Difference:
        return Difference(value, reason="it is biased upward, so it is not tested")
