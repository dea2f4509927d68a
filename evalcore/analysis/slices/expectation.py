"""What a model's scores lead one to expect of each row, once they are recalibrated over all the rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evalcore.stats.recalibration import BINOMIAL, NORMAL, Family, as_log_odds, fitted, recalibrated
from evalcore.stats.subsample import Subsample
from evalcore.tasks.outcomes import Outcome
from evalcore.util.arrays import Bools, Floats, ranks
from evalcore.util.cache import cached_property

_TAIL = 0.005  # the share of the rows at either end that must not steer a fit
_WILD = 3  # a residual is cut back to this many times the size at which that tail starts
_ROWS_FOR_A_VARIANCE, _MOST_VARIANCES = 100, 10  # the variance is measured in so many ranges of the prediction
_LEAST_VARIANCE = 0.05  # of the mean one, so that no range of exact predictions gets all the weight


@dataclass(frozen=True, eq=False)
class Expectation:
    """For each member of a sample.

    Attributes:
        actual: What happened. A value is given in `unit`s from `origin`, so that the residuals are of size 1.
        eta: The recalibrated linear predictor.
        row_weights: The weight of one row. Their mean is 1, and a value's falls with the variance at its prediction.
    """

    sample: Subsample
    family: Family
    actual: Floats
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
        eta = recalibrated(BINOMIAL, scores, actual, row_weights * sample.counts)
        return cls(sample, BINOMIAL, actual, eta, row_weights)

    @classmethod
    def _of_values(cls, sample: Subsample, actual: Floats, stated: Floats) -> Self:
        residuals = actual - stated
        centre = np.median(residuals)
        reach = _WILD * float(np.quantile(np.abs(residuals - centre), 1 - _TAIL, method="lower"))
        residuals = np.clip(residuals, centre - reach, centre + reach)
        origin, unit = float(np.median(stated)), reach or 1.0
        scores = (stated - origin) / unit
        bias = recalibrated(NORMAL, scores, residuals / unit, _with_mean_one(sample.weights, sample))
        squares = np.square(residuals / unit - bias)
        spread = np.sqrt(sample.mean(squares)) or 1.0
        precision = 1 / np.maximum(_local_means(squares / spread**2, scores), _LEAST_VARIANCE)
        row_weights = _with_mean_one(sample.row_weights * precision, sample)
        actual, eta = (scores + residuals / unit) / spread, (scores + bias) / spread
        return cls(sample, NORMAL, actual, eta, row_weights, origin, unit * float(spread))

    @cached_property
    def weights(self) -> Floats:
        return self.row_weights * self.sample.counts

    @cached_property
    def mean(self) -> Floats:
        return self.family.mean(self.eta)

    @cached_property
    def design(self) -> Floats:
        """A correction moves `eta` by a level, and by a slope times this second column: `eta`, centred."""
        eta = np.clip(self.eta, *np.quantile(self.eta, [_TAIL, 1 - _TAIL])) if self.family is NORMAL else self.eta
        centre = np.average(eta, weights=self.weights * self.family.variance(self.mean))
        return np.column_stack([np.ones(len(eta)), eta - centre])

    def correction(self, part: Bools, portions: Floats | float = 1.0, design: Floats | None = None) -> Floats:
        """The level and the slope that fit these members best, each taken with this portion of its count."""
        design = self.design if design is None else design
        weights = (self.weights * portions)[part]
        return fitted(self.family, design[part], self.eta[part], self.actual[part], weights, np.diag(self.family.prior))

    def corrected(self, correction: Floats) -> Floats:
        """Each member's expected outcome, on the outcome's own scale."""
        return self.origin + self.unit * self.family.mean(self.eta + self.design @ correction)


def _with_mean_one(weights: Floats, sample: Subsample) -> Floats:
    return weights / np.average(weights, weights=sample.counts)


def _local_means(values: Floats, scores: Floats) -> Floats:
    """The mean value near each score: those of a few equal ranges, interpolated."""
    ranges = int(np.clip(len(scores) // _ROWS_FOR_A_VARIANCE, 1, _MOST_VARIANCES))
    places = ranks(scores) / len(scores)
    codes = np.unique((places * ranges).astype(np.intp), return_inverse=True)[1]
    sizes = np.bincount(codes)
    return np.interp(places, np.bincount(codes, places) / sizes, np.bincount(codes, values) / sizes)
