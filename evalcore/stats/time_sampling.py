"""How much a figure would vary if errors follow each other in time.

The rows of each step are added up, so that series may also move together. The variance is measured on the slowest
cosine waves of those sums (Lazarus, Lewis, Stock and Watson, 2018). No interval is narrower than without it.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from evalcore.stats.intervals import StandardError, student
from evalcore.stats.row_sampling import Sampling
from evalcore.stats.unit_sampling import UnitSampling
from evalcore.util.arrays import Z95, Array, Floats, Ints
from evalcore.util.cache import cached_property

FEWEST_STEPS = 8


class TimeSampling(Sampling):
    @cached_property
    def _step(self) -> Ints:
        """Each row's step, numbered without gaps."""
        assert self.rows.steps is not None
        return (np.cumsum(np.bincount(self.rows.steps) > 0) - 1)[self.rows.steps]

    @cached_property
    def _waves(self) -> int:
        """None among so few steps that nothing can be told."""
        steps = int(self._step.max()) + 1
        return 0 if steps < FEWEST_STEPS else max(6, round(0.4 * steps ** (2 / 3)))

    @property
    def degrees(self) -> float:
        return min(super().degrees, self._waves or math.inf)

    def _variance(self, pulls: Floats, members: Ints | slice = slice(None)) -> float:
        """Of a sum to which each row adds so much."""
        from scipy.fft import dct  # slow to import

        sums = np.bincount(self._step[members], pulls, self._step.max() + 1)
        return float(np.mean(dct(sums, norm="ortho")[1 : self._waves + 1] ** 2) * len(sums))

    def standard_error(self, values: Floats) -> StandardError:
        rows, alone = self.rows, super().standard_error(values)
        if not self._waves or not alone.error:
            return alone
        pulls = (values - rows.mean(values)) * (1 if rows.sample_weight is None else rows.sample_weight)
        error = math.sqrt(self._variance(pulls / rows.total_weight))
        # Runs of like errors also make the mean more skewed.
        stretch = max(error / alone.error, 1)
        return replace(
            alone, error=alone.error * stretch, skew=alone.skew * stretch, degrees=min(alone.degrees, self._waves)
        )

    def design_effects(self, rates: Callable[[], tuple[Array, Ints]], bins: int) -> Floats:
        effects = super().design_effects(rates, bins)
        outcome, binned = rates()
        for code in range(bins if self._waves else 0):
            if len(members := np.flatnonzero(binned == code)):
                effect = self._effect(members, outcome[members] * 1.0, np.ones(len(members), np.intp))
                effects[code] = max(effects[code], effect * (student(self._waves) / Z95) ** 2)
        return effects

    def _effect(self, members: Ints, outcomes: Array, side: Ints) -> float:
        """The design effect on the mean of side 1, less that of any side 2."""
        weights = np.ones(len(members)) if self.rows.sample_weight is None else self.rows.sample_weight[members]
        totals = np.maximum(np.bincount(side, weights, 3), 1e-300)
        means = np.bincount(side, weights * outcomes, 3) / totals
        pulls = weights * (outcomes - means[side]) * (np.array([0, 1, -1]) / totals)[side]
        return max(1.0, self._variance(pulls, members) / (float(pulls @ pulls) or 1))

    def gap_design_effect(self, members: Ints, outcomes: Floats | int, sides: Callable[[], Ints], fewest: int) -> float:
        effect, side = super().gap_design_effect(members, outcomes, sides, fewest), sides()
        if not self._waves:
            return effect
        values = (np.arange(len(members)) < outcomes) * 1.0 if isinstance(outcomes, int) else outcomes
        shown = self._effect(members, values, side)
        # A stretch of time shows too little of its own variance, so it gets that of all rows.
        if len(np.unique(self._step[members[side == 1]])) < 0.7 * self._step.max():
            shown = max(shown, self._effect(members, values, np.minimum(side, 1)))
        return max(effect, shown * (1 + 12 / self._waves))

    def row_folds(self, count: int) -> Ints:
        return self._step * count // (self._step.max() + 1) if self._waves else super().row_folds(count)


class UnitsInTimeSampling(TimeSampling, UnitSampling):
    """Both, of which the wider counts."""
