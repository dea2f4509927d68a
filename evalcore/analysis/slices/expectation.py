"""What a model's scores lead one to expect of each row, once they are recalibrated over all the rows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evalcore.stats.recalibration import BINOMIAL, NORMAL, Family, as_log_odds, fitted, recalibration
from evalcore.stats.subsample import Subsample
from evalcore.tasks.outcomes import Outcome
from evalcore.util.arrays import Bools, Floats, ranks
from evalcore.util.cache import cached_property

_TAIL = 0.005  # the share of the rows at either end that must not steer a fit
_WILD = 3  # a residual is cut back to this many times the size at which that tail starts
_ROWS_FOR_A_VARIANCE, _MOST_VARIANCES = 100, 10  # the variance is measured in so many ranges of the prediction
_NO_SPREAD = 1e-6  # of the raw residuals. What recalibration leaves below this is rounding
_LEAST_VARIANCE = 0.05  # of the mean one, so that no range of exact predictions gets all the weight


@dataclass(frozen=True, eq=False)
class Expectation:
    """For each member of a sample.

    Attributes:
        actual: What happened. A value is given in `unit`s from `origin`, so that the residuals are of size 1.
        scores: What the model said, on the scale of the linear predictor.
        eta: The recalibrated linear predictor.
        row_weights: The weight of one row. Their mean is 1, and a value's falls with the variance at its prediction.
    """

    sample: Subsample
    family: Family
    actual: Floats
    scores: Floats
    eta: Floats
    row_weights: Floats
    origin: float = 0
    unit: float = 1

    @classmethod
    def of(cls, outcome: Outcome, sample: Subsample) -> Self:
        actual, stated = (values[sample.members].astype(float) for values in (outcome.actual, outcome.stated))
        if outcome.is_share:
            return cls.of_flags(sample, actual, as_log_odds(stated, are_probabilities=outcome.is_at_face_value))
        return cls._of_values(sample, actual, stated)

    @classmethod
    def of_flags(cls, sample: Subsample, actual: Floats, scores: Floats) -> Self:
        row_weights = _with_mean_one(sample.row_weights, sample)
        eta = recalibration(BINOMIAL, scores, actual, row_weights * sample.counts)(scores)
        return cls(sample, BINOMIAL, actual, scores, eta, row_weights)

    @classmethod
    def _of_values(cls, sample: Subsample, actual: Floats, stated: Floats) -> Self:
        residuals = actual - stated
        centre = np.median(residuals)
        reach = _WILD * float(np.quantile(np.abs(residuals - centre), 1 - _TAIL, method="lower"))
        origin, unit = float(np.median(stated)), reach or 1.0
        scores = (stated - origin) / unit
        actual = scores + np.clip(residuals, centre - reach, centre + reach) / unit
        eta = recalibration(NORMAL, scores, actual, _with_mean_one(sample.weights, sample))(scores)
        squares = np.square(actual - eta)
        spread = max(float(np.sqrt(sample.mean(squares))), _NO_SPREAD)
        precision = 1 / np.maximum(_local_means(squares / spread**2, scores), _LEAST_VARIANCE)
        row_weights = _with_mean_one(sample.row_weights * precision, sample)
        return cls(sample, NORMAL, actual / spread, scores / spread, eta / spread, row_weights, origin, unit * spread)

    def evenly_weighted(self) -> Self:
        """With no regard to variances, as a loss weighs the rows."""
        return replace(self, row_weights=_with_mean_one(self.sample.row_weights, self.sample))

    @cached_property
    def weights(self) -> Floats:
        return self.row_weights * self.sample.counts

    @cached_property
    def mean(self) -> Floats:
        return self.family.mean(self.eta)

    @cached_property
    def design(self) -> Floats:
        """A correction moves `eta` by a level, and by a slope times this second column: the score, centred."""
        scores = self.scores
        if self.family is NORMAL:
            scores = np.clip(scores, *np.quantile(scores, [_TAIL, 1 - _TAIL]))
        centre = np.average(scores, weights=self.weights * self.family.variance(self.mean))
        return np.column_stack([np.ones(len(scores)), scores - centre])

    def correction(self, part: Bools, portions: Floats | float = 1.0) -> Floats:
        """The level and the slope that fit these members best, each taken with this portion of its count."""
        weights, prior = (self.weights * portions)[part], np.diag(self.family.prior)
        return fitted(self.family, self.design[part], self.eta[part], self.actual[part], weights, prior)

    def corrected(self, part: Bools, portions: Floats | float = 1.0) -> Floats:
        """Every member's linear predictor under that correction."""
        return self.eta + self.design @ self.correction(part, portions)

    def on_own_scale(self, eta: Floats) -> Floats:
        """The expected outcome: a probability, or a value in the file's units."""
        return self.origin + self.unit * self.family.mean(eta)


def _with_mean_one(weights: Floats, sample: Subsample) -> Floats:
    return weights / np.average(weights, weights=sample.counts)


def _local_means(values: Floats, scores: Floats) -> Floats:
    """The mean value near each score: those of a few equal ranges, interpolated."""
    ranges = int(np.clip(len(scores) // _ROWS_FOR_A_VARIANCE, 1, _MOST_VARIANCES))
    places = ranks(scores) / len(scores)
    codes = np.unique((places * ranges).astype(np.intp), return_inverse=True)[1]
    sizes = np.bincount(codes)
    return np.interp(places, np.bincount(codes, places) / sizes, np.bincount(codes, values) / sizes)
