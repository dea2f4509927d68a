"""The test of whether the outcomes in a slice differ from what the model's own scores predict there.

The slice and the other rows each get a level and a slope of their own, in a generalised linear model whose offset is
the recalibrated score. The test is whether the two pairs differ, and has two degrees of freedom.
"""

import math
from functools import partial

import numpy as np

from evalcore.analysis.slices.expectation import Expectation
from evalcore.analysis.slices.population import ROWS, SMALLEST_GROUP, SummedPopulation, side_codes
from evalcore.stats.recalibration import as_log_odds
from evalcore.stats.sampling import sampling
from evalcore.stats.subsample import Subsample
from evalcore.stats.tests import z_of_chi_square
from evalcore.tasks.outcomes import Outcome
from evalcore.util.arrays import Z95, Bools, Floats, Ints, spaced
from evalcore.util.cache import cached_property

# The totals after ROWS. With w a row's weight, u its residual, v its variance and x its centred score, they are the
# sums of w u and w u x; of w v, w v x and w v x²; of the third cumulant; and of (w u)² and what that is held against.
LEVEL, SLOPE, INFORMATION, CROSS, SLOPE_INFORMATION, SKEW, SQUARES, USUAL_SQUARES = range(1, 9)
_LEAST_STRETCH = 0.7  # by which skew may shrink a variance; the correction is only a first-order one
_MEDIAN_TOO = 3.2  # the z by which a value must also miss its median. Signs give four fifths of a mean's evidence
_BEYOND_SKEW = 0.3  # of a slice's squared error. A bias that holds more is no gap between a mean and a median
_TINY = 1e-12


class Misfit(SummedPopulation):
    """One outcome on the members of a sample."""

    is_two_sided = True

    def __init__(self, outcome: Outcome, expectation: Expectation) -> None:
        self.outcome, self.expectation = outcome, expectation
        self.rows, self.members = expectation.sample.rows, expectation.sample.members
        self.design = expectation.design
        self.residuals = expectation.actual - expectation.mean
        family, weights, scores = expectation.family, expectation.weights, self.design[:, 1]
        score, information = weights * self.residuals, weights * family.variance(expectation.mean)
        # A flag's variance follows from its mean, so only weights can inflate it. A value's has to be measured.
        usual_squares = score * self.residuals if outcome.is_share else information
        self.amounts = np.array(
            [
                expectation.sample.counts,
                score,
                score * scores,
                information,
                information * scores,
                information * scores**2,
                information * (1 - 2 * expectation.mean) * outcome.is_share,
                score * self.residuals * expectation.row_weights,
                usual_squares,
            ]
        )

    @classmethod
    def of(cls, outcome: Outcome, sample: Subsample) -> "Misfit":
        return cls(outcome, Expectation.of(outcome, sample.unscaled()))

    def is_testable(self, inside: Floats, outside: Floats) -> Bools:
        fewest = SMALLEST_GROUP if self.outcome.is_share else 2 * SMALLEST_GROUP
        return (inside[ROWS] >= fewest) & (outside[ROWS] >= fewest)

    def evidence(self, inside: Floats, outside: Floats) -> Floats:
        """Rao's score test, which needs no fit."""
        inside, outside = np.broadcast_arrays(inside, outside)
        gains = self._gain(inside) + self._gain(outside) - self._gain(inside + outside)
        is_open = self.is_testable(inside, outside)
        if self.outcome.kind == "band":  # one that holds too much harms nobody
            is_open &= inside[LEVEL] * outside[INFORMATION] < outside[LEVEL] * inside[INFORMATION]
        return z_of_chi_square(gains / self._dispersion(inside, outside)) * is_open

    def test(self, inside: Bools, among: Bools | None = None, enough: float = Z95) -> float:
        """The likelihood ratio test. A model may aim at the mean or at the median, so a value must miss both."""
        if among is None:
            among = np.ones(len(inside), bool)
        inside, outside = inside & among, ~inside & among
        here, there = self.totals(inside), self.totals(outside)
        z = float(self.evidence(here, there))
        if z < enough:
            return z
        # On the larger side, the score test is exact enough.
        marks, small, large = (
            (inside, here, there) if here[INFORMATION] < there[INFORMATION] else (outside, there, here)
        )
        gains = self._exact_gain(marks) + self._gain(large) - self._gain(here + there)
        chi_square = gains / self._dispersion(here, there)
        z = float(z_of_chi_square(chi_square / self._design_effect(inside, among)))
        if z < enough or self.outcome.is_share or chi_square > _BEYOND_SKEW * small[ROWS]:
            return z
        return z if self._signs.test(inside, among) > min(_MEDIAN_TOO, enough) else 0.0

    def contrast(self, inside: Bools) -> tuple[Floats, Floats]:
        """The slice's level and slope less those of the other rows, and the inverse of that difference's covariance."""
        here = self.totals(inside)
        there = self.whole - here
        covariance = sum(np.linalg.inv(self._information(side)) for side in (here, there))
        scale = float(self._dispersion(here, there)) * self._design_effect(inside, None)
        difference = self.expectation.correction(inside) - self.expectation.correction(~inside)
        return difference, np.linalg.inv(covariance) / scale

    def rate(self, inside: Bools) -> float:
        return float(np.average(self.residuals[inside], weights=self.expectation.weights[inside]))

    def signals(self, most: int) -> tuple[Ints, Floats]:
        picked = spaced(len(self.members), most)
        return self.members[picked], self.amounts[[LEVEL, SLOPE]][:, picked]

    def _information(self, totals: Floats) -> Floats:
        cross = totals[CROSS]
        matrix = np.array([[totals[INFORMATION], cross], [cross, totals[SLOPE_INFORMATION]]])
        return matrix + np.diag(self.expectation.family.prior)

    def _gain(self, totals: Floats) -> Floats:
        """U′ I⁻¹ U: about twice the log likelihood that a level and a slope of their own would gain these rows.

        The level's variance is stretched for skew, as in Bernstein's inequality, so that a few rare events do not
        pass for a large effect.
        """
        level_prior, slope_prior = self.expectation.family.prior
        information = np.maximum(totals[INFORMATION], 0) + level_prior
        centre = totals[CROSS] / information
        slope_information = np.maximum(totals[SLOPE_INFORMATION] - centre * totals[CROSS], 0) + slope_prior
        stretch = np.maximum(1 + totals[LEVEL] * totals[SKEW] / (3 * information**2), _LEAST_STRETCH)
        of_level = totals[LEVEL] ** 2 / information / stretch
        return of_level + (totals[SLOPE] - centre * totals[LEVEL]) ** 2 / slope_information

    def _exact_gain(self, part: Bools) -> float:
        expectation, family = self.expectation, self.expectation.family
        correction = expectation.correction(part)
        actual, eta = expectation.actual[part], expectation.eta[part]
        after, before = (family.log_likelihoods(actual, at) for at in (eta + self.design[part] @ correction, eta))
        return float(2 * expectation.weights[part] @ (after - before) - family.prior @ correction**2)

    def _dispersion(self, inside: Floats, outside: Floats) -> Floats:
        """How much more the smaller side's residuals vary than the model assumes, and no less than on both sides.

        This is the sandwich estimate. Through it, neither a wider spread nor heavy weights pass for a bias.
        """
        is_smaller = inside[INFORMATION] < outside[INFORMATION]
        squares, usual = (np.where(is_smaller, inside[at], outside[at]) for at in (SQUARES, USUAL_SQUARES))
        on_both = (inside[SQUARES] + outside[SQUARES]) / (inside[USUAL_SQUARES] + outside[USUAL_SQUARES] + _TINY)
        return np.maximum(squares / np.maximum(usual, _TINY), on_both + _TINY)

    def _design_effect(self, inside: Bools, among: Bools | None) -> float:
        """The larger of those on the level and on the slope."""
        sides, effect = partial(side_codes, inside, among), 1.0
        for values in (self.residuals, self.residuals * self.design[:, 1]):
            if values.any() and not math.isinf(effect):
                effect = max(effect, sampling(self.rows).gap_design_effect(self.members, values, sides, SMALLEST_GROUP))
        return effect

    @cached_property
    def _signs(self) -> "Misfit":
        """For a value: whether it lies above its prediction."""
        actual, stated = self.outcome.actual[self.members], self.outcome.stated[self.members]
        is_above, scores = np.sign(actual - stated) / 2 + 0.5, as_log_odds(stated, are_probabilities=False)
        as_flags = Outcome("class", self.outcome.actual, self.outcome.stated, is_at_face_value=False)
        return Misfit(as_flags, Expectation.of_flags(self.expectation.sample, is_above, scores))
