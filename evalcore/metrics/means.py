"""Weighted means of a value for each row, and how far they may be off."""

import math
from dataclasses import dataclass

import numpy as np

from evalcore.arrays import Floats, blocks
from evalcore.memo import remembered
from evalcore.metrics.estimate import Interval
from evalcore.metrics.intervals import effective_rows, skewed_interval
from evalcore.predictions import Predictions


def total_mass(rows: Predictions) -> float:
    return float(len(rows) if rows.mass is None else rows.mass.sum())


def mean(rows: Predictions, values: Floats) -> float:
    return float(values.mean() if rows.mass is None else values @ rows.mass / rows.mass.sum())


def effective_size(rows: Predictions) -> float:
    return len(rows) if rows.spread is None else effective_rows(total_mass(rows), rows.spread.sum())


@remembered(1)
def evenness(rows: Predictions) -> float:
    """The share of the effective rows that counts towards a variance, in which heavy rows dominate even more."""
    if rows.weights is None:
        return 1.0
    squares = (rows.weights / rows.weights.max()) ** 2
    repeated = squares if rows.counts is None else squares * rows.counts
    return effective_rows(float(repeated.sum()), float(repeated @ squares)) / effective_size(rows)


@dataclass(frozen=True)
class Scatter:
    """A mean's standard error and skewness. `error` is 0 if all rows agree.

    `degrees` of freedom are few where a few rows make most of the variance. They are twice Satterthwaite's, because
    the correction for skew already covers part of that.
    """

    error: float
    skew: float
    degrees: float

    @classmethod
    def of(cls, rows: Predictions, values: Floats) -> "Scatter":
        centre, size, mass = mean(rows, values), effective_size(rows), total_mass(rows)
        scale = float(max(values.max(), -values.min())) or 1.0  # keeps fourth powers in range
        sums = np.zeros(3)
        for part in blocks(len(values)):
            pulls = (values[part] - centre) / scale
            if rows.weights is not None:
                pulls *= rows.weights[part] * (rows.size / mass)
            squares = np.square(pulls)
            repeated = squares if rows.counts is None else squares * rows.counts[part]
            sums += repeated.sum(), repeated @ pulls, repeated @ squares
        second, third, fourth = sums.tolist()
        if second <= 1e-26 * rows.size:  # rounding alone
            return cls(0, 0, size - 1)
        error = math.sqrt(second * size / max(size - 1, 1)) * scale / rows.size
        return cls(error, third / second**1.5, min(size - 1, 4 * second**2 / fourth))

    def around(self, value: float) -> Interval:
        return skewed_interval(value, self.error, self.skew, self.degrees)
