"""Whether a stated probability comes true that often."""

import math
from dataclasses import dataclass

import numpy as np

from evalcore.metrics.metric import Metric
from evalcore.stats.estimate import Difference, Estimate
from evalcore.stats.intervals import wilson
from evalcore.stats.ranking import Side, sides, split
from evalcore.stats.sampling import sampling
from evalcore.stats.summary import Pairing, Summary
from evalcore.tasks.binary import Binary
from evalcore.tasks.single_label import SingleLabel
from evalcore.util.arrays import Floats, Ints
from evalcore.util.cache import cached_recently
from evalcore.util.messages import message

TENTHS = tuple(edge / 10 for edge in range(1, 10))
_WEIGHT = 1  # its place among the totals of a bin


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
        """The expected calibration error: Σ share × |observed − stated| over the bins."""
        return float(self.share @ np.abs(self.observed - self.stated))

    @property
    def ece_if_calibrated(self) -> float:
        """The ECE that chance alone gives: Σ share × √(2 noise / π), from the mean size of a normal error."""
        return float(self.share @ np.sqrt(2 / math.pi * self.noise))


@cached_recently
def reliability(rows: SingleLabel, edges: tuple[float, ...] = TENTHS) -> Reliability:
    """Each bin's mean stated probability, and its observed rate with Wilson's interval."""
    rows = rows.scored
    stated, came_true = rows.calibration_pairs()
    size = len(edges) + 1
    is_true = came_true.astype(bool, copy=False)
    # A binary task's scores are sorted already.
    false_side, true_side = sides(rows) if isinstance(rows, Binary) else split(stated, ~is_true, is_true)
    true_totals = _bin_totals(rows, true_side, edges)
    totals = true_totals + _bin_totals(rows, false_side, edges)
    is_used = totals[_WEIGHT] > 0
    count, sample_weight, squared_weight, stated_total, variance = totals[:, is_used]
    effects = sampling(rows).design_effects(lambda: (came_true, _bins(stated, edges)), size)[is_used]
    observed = true_totals[_WEIGHT, is_used] / sample_weight
    low, high = wilson(observed, sampling(rows).sizes(sample_weight, squared_weight) / effects)
    return Reliability(
        stated=stated_total / sample_weight,
        observed=observed,
        low=low,
        high=high,
        sizes=count,
        share=sample_weight / sample_weight.sum(),
        noise=variance * effects / sample_weight**2,
    )


def _bins(chances: Floats, edges: tuple[float, ...]) -> Ints:
    """Each probability's bin: the number of edges at or below it."""
    return sum((chances >= edge for edge in edges), np.zeros(len(chances), np.uint8)).astype(np.intp)


def _bin_totals(rows: SingleLabel, side: Side, edges: tuple[float, ...]) -> Floats:
    """For each bin: rows, weight, squared weight, stated probability, and the variance of the outcomes."""
    ends = np.array([0, *np.searchsorted(side.scores, edges), len(side)])
    is_out_of_range = len(side) and (side.scores[0] < 0 or side.scores[-1] > 1)
    chances = np.clip(side.scores, 0, 1) if is_out_of_range else side.scores
    variances = 1 - chances
    variances *= chances
    sizes = [side.between(ends, amounts) for amounts in (rows.counts, rows.sample_weight, rows.squared_weight)]
    return np.array(
        [*sizes, side.between(ends, rows.sample_weight, chances), side.between(ends, rows.squared_weight, variances)]
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class CalibrationMetric(Metric):
    """Expected calibration error. It is biased upward, so it has neither an interval nor a test."""

    def _estimate(self, summary: Summary[SingleLabel], average: str, code: int | None) -> Estimate:
        return Estimate(reliability(summary.rows).ece)

    def _difference(self, pairing: Pairing[SingleLabel], average: str, value: float) -> Difference:
        return Difference(value, reason=message("it is biased upward, so it is not tested"))
