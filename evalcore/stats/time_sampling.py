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

FEWEST_STEPS = 8  # fewer cannot show a correlation, so their rows are taken as independent
_WAVE_FACTOR = 0.4  # the rule of Lazarus and others: 0.4 × steps^(2/3) waves
_FEWEST_WAVES = 6  # they are the degrees of freedom, and Student's t grows fast below this
_MOST_OF_THE_TIME = 0.7  # a group that is in a smaller share of the periods counts as a stretch of time
_WAVE_ALLOWANCE = 12  # a gap's design effect grows by this / waves, since few waves measure it roughly
_UNSEEN_WALK = 2  # times the waves: a random walk's mean varies so much more than they show
_STRONG_CORRELATION, _WALK_MEMORIES = 0.3, 17  # between steps, and the steps × (1 − that) under which a walk may lie
_TINY = 1e-300  # stands for the weight of an empty group, so that it can divide


class TimeSampling(Sampling):
    @cached_property
    def _step(self) -> Ints:
        """Each row's step, numbered without gaps."""
        assert self.rows.steps is not None
        return (np.cumsum(np.bincount(self.rows.steps) > 0) - 1)[self.rows.steps]

    @cached_property
    def _waves(self) -> int:
        """How many cosine waves the variance is measured on. It is 0 if there are too few steps."""
        steps = int(self._step.max()) + 1
        if steps < FEWEST_STEPS:
            return 0
        return max(_FEWEST_WAVES, round(_WAVE_FACTOR * steps ** (2 / 3)))

    @property
    def degrees(self) -> float:
        return min(super().degrees, self._waves or math.inf)

    def _variance(self, contributions: Floats, members: Ints | slice = slice(None)) -> float:
        """The long-run variance of the sum of the members' contributions.

        It is steps × mean(c²), where c are the first coefficients of the orthonormal cosine transform of the steps'
        sums, without the constant one. Forecasts made together share an error that no wave shows, so the variance
        between such batches counts if it is larger.
        """
        from scipy.fft import dct  # slow to import

        step_sums = np.bincount(self._step[members], contributions, self._step.max() + 1)
        variance = float(np.mean(dct(step_sums, norm="ortho")[1 : self._waves + 1] ** 2) * len(step_sums))
        origins = None if self.rows.origins is None else self.rows.origins[members]
        batches = 0 if origins is None else int(np.count_nonzero(np.bincount(origins)))
        if batches == 1 or _wanders(step_sums.astype(float)):
            variance *= _UNSEEN_WALK * self._waves
        if origins is None or batches < 2:
            return variance
        between = float(np.sum(np.bincount(origins, contributions) ** 2)) * batches / (batches - 1)
        return max(variance, between * (student(min(batches - 1, self._waves)) / student(self._waves)) ** 2)

    def standard_error(self, values: Floats) -> StandardError:
        """That for independent rows, stretched to the long-run standard error if that is larger."""
        rows, independent = self.rows, super().standard_error(values)
        if not self._waves or not independent.error:
            return independent
        deviations = (values - rows.mean(values)) * (1 if rows.sample_weight is None else rows.sample_weight)
        error = math.sqrt(self._variance(deviations / rows.total_weight))
        # Runs of like errors also make the mean more skewed.
        stretch = max(error / independent.error, 1)
        return replace(
            independent,
            error=independent.error * stretch,
            skew=independent.skew * stretch,
            degrees=min(independent.degrees, self._waves),
        )

    def design_effects(self, rates: Callable[[], tuple[Array, Ints]], bins: int) -> Floats:
        """Each bin's design effect, times (t / z)² for the few degrees of freedom that measured it."""
        effects = super().design_effects(rates, bins)
        if not self._waves:
            return effects
        outcome, binned = rates()
        for code in range(bins):
            members = np.flatnonzero(binned == code)
            if len(members):
                effect = self._effect(members, outcome[members] * 1.0, np.ones(len(members), np.intp))
                effects[code] = max(effects[code], effect * (student(self._waves) / Z95) ** 2)
        return effects

    def _effect(self, members: Ints, outcomes: Array, side: Ints) -> float:
        """The design effect on the mean of side 1, less that of any side 2. Members on side 0 are ignored.

        It is the long-run variance of the rows' contributions over the sum of their squares, and at least 1.
        """
        weights = np.ones(len(members)) if self.rows.sample_weight is None else self.rows.sample_weight[members]
        totals = np.maximum(np.bincount(side, weights, 3), _TINY)
        means = np.bincount(side, weights * outcomes, 3) / totals
        signs = np.array([0, 1, -1])
        contributions = weights * (outcomes - means[side]) * (signs / totals)[side]
        return max(1.0, self._variance(contributions, members) / (float(contributions @ contributions) or 1))

    def gap_design_effect(self, members: Ints, outcomes: Floats | int, sides: Callable[[], Ints], fewest: int) -> float:
        without_time, side = super().gap_design_effect(members, outcomes, sides, fewest), sides()
        if not self._waves:
            return without_time
        values = (np.arange(len(members)) < outcomes) * 1.0 if isinstance(outcomes, int) else outcomes
        in_time = self._effect(members, values, side)
        # A stretch of time shows too little of its own variance, so it gets that of all rows around their sides' means.
        # It is told by long periods and not by steps, or the hours of each night would count as one.
        periods = self._step[members[side == 1]] * self._waves // (self._step.max() + 1)
        if len(np.unique(periods)) < _MOST_OF_THE_TIME * self._waves:
            means = np.bincount(side, values, 3) / np.maximum(np.bincount(side, minlength=3), 1)
            in_time = max(in_time, self._effect(members, values - means[side], np.minimum(side, 1)))
        return max(without_time, in_time * (1 + _WAVE_ALLOWANCE / self._waves))

    def row_folds(self, count: int) -> Ints:
        """Each fold is an unbroken stretch of time."""
        if not self._waves:
            return super().row_folds(count)
        return self._step * count // (self._step.max() + 1)

    def first_half(self, members: Ints, counts: Floats) -> Floats:
        """Stretches of these rows' time go to each half in turn."""
        steps, step_of = np.unique(self._step[members], return_inverse=True)
        if len(steps) < FEWEST_STEPS:
            return super().first_half(members, counts)
        return (step_of * FEWEST_STEPS // len(steps) % 2).astype(float)


def _wanders(step_sums: Floats) -> bool:
    """Whether the sums may be a random walk, as the errors of one long forecast are (after Dickey and Fuller, 1979)."""
    correlation = float(step_sums[1:] @ step_sums[:-1]) / (float(step_sums @ step_sums) or 1)
    return correlation > _STRONG_CORRELATION and len(step_sums) * (1 - correlation) < _WALK_MEMORIES


class UnitsInTimeSampling(TimeSampling, UnitSampling):
    """Units that are followed over time. Whichever of the two gives the wider interval counts."""
