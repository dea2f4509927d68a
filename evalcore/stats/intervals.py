"""Formulas for 95% intervals. They know no particular metric."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from evalcore.stats.estimate import Interval
from evalcore.util.arrays import Z95, Floats

NO_VARIANCE = 1e-30  # what rounding leaves of zero
NEARLY_NORMAL = 1_000  # degrees of freedom past which Student's t is taken as the normal
_SERIES_DEGREES = 25  # from here, Fisher's series is right to seven digits
_NO_SKEW = 1e-9  # Hall's formula divides by the skew
_LEAST_VARIANCE_SCALE = 0.8  # a small sample's own variance may be low by chance
_BISECTIONS = 45  # which narrow [0, 1] to 3e-14
# The terms of Fisher's series for t, in powers of 1 / degrees (Abramowitz and Stegun, 26.7.5).
_T_SERIES = (
    (Z95**3 + Z95) / 4,
    (5 * Z95**5 + 16 * Z95**3 + 3 * Z95) / 96,
    (3 * Z95**7 + 19 * Z95**5 + 17 * Z95**3 - 15 * Z95) / 384,
    (79 * Z95**9 + 776 * Z95**7 + 1482 * Z95**5 - 1920 * Z95**3 - 945 * Z95) / 92160,
)


def effective_size(sample_weight: float, squared_weight: float) -> float:
    """Kish's effective sample size, (Σw)² / Σw²: how many unweighted rows would tell as much."""
    return sample_weight * sample_weight / squared_weight if squared_weight else 0.0


def wilson(share: ArrayLike, size: ArrayLike) -> tuple[Floats, Floats]:
    """Wilson's (1927) score interval: (np + z²/2 ± z √(np(1 − p) + z²/4)) / (n + z²)."""
    p, n = np.clip(share, 0, 1), np.asarray(size, float)
    centre = n * p + Z95**2 / 2
    margin = Z95 * np.sqrt(n * p * (1 - p) + Z95**2 / 4)
    return np.where(p > 0, (centre - margin) / (n + Z95**2), 0), np.where(p < 1, (centre + margin) / (n + Z95**2), 1)


def share_interval(share: float, size: float) -> Interval:
    """Wilson's interval for a single share."""
    low, high = wilson(share, size)
    return float(low), float(high)


def student(degrees: float) -> float:
    """The 97.5% point of Student's t."""
    if degrees > NEARLY_NORMAL:
        return Z95
    if degrees >= _SERIES_DEGREES:
        return Z95 + sum(term / degrees**power for power, term in enumerate(_T_SERIES, start=1))
    from scipy.special import stdtrit  # slow to import, and large files do not need it

    return float(stdtrit(max(degrees, 1), 0.975))


def skewed_interval(value: float, error: float, skew: float, degrees: float) -> Interval:
    """Hall's (1992) cubic transformation of the t interval. `skew` is that of the estimate, not of the rows.

    Each end is value − error × (3 / skew) × (∛(1 + skew × (t − skew / 6)) − 1).
    """

    def end(t: float) -> float:
        if abs(skew) < _NO_SKEW:
            return value - error * t
        return value - error * 3 / skew * (math.cbrt(1 + skew * (t - skew / 6)) - 1)

    return end(student(degrees)), end(-student(degrees))


def with_one_more_at_chance(auc: float, variance: float, size: float) -> tuple[float, float]:
    """An AUC and its variance, if the class of this size had one more row that the model ranks at random.

    That row's placement among the other class is uniform on [0, 1], with mean 1/2 and variance 1/12.
    """
    return (size * auc + 0.5) / (size + 1), (variance * size**2 + (auc - 0.5) ** 2 + 1 / 12) / (size + 1) ** 2


def auc_score_interval(auc: float, variance: float, positives: float, negatives: float) -> Interval:
    """The true values t with (auc − t)² ≤ z² V(t): Newcombe's (2006) score interval.

    For m positives and n negatives, V(t) = t(1 − t) (1 + ((m + n) / 2 − 1) ((1 − t) / (2 − t) + t / (1 + t))) / mn.
    That assumes a shape for the scores, so it is scaled to the `variance` observed, but never far down.
    """
    mean_size_less_one = (positives + negatives) / 2 - 1

    def assumed_variance(true: float) -> float:
        shape = (1 - true) / (2 - true) + true / (1 + true)
        return true * (1 - true) * (1 + mean_size_less_one * shape) / (positives * negatives)

    scale = 1.0
    if variance > NO_VARIANCE and 0 < auc < 1:
        scale = max(_LEAST_VARIANCE_SCALE, variance / assumed_variance(auc))

    def end_towards(outside: float) -> float:
        inside = auc
        for _ in range(_BISECTIONS):
            middle = (inside + outside) / 2
            if (auc - middle) ** 2 <= Z95**2 * scale * assumed_variance(middle):
                inside = middle
            else:
                outside = middle
        return inside

    return end_towards(0.0), end_towards(1.0)


@dataclass(frozen=True)
class StandardError:
    """A mean's standard error and skewness. `error` is 0 if all rows agree.

    `degrees` of freedom are few where a few rows make most of the variance. They are twice Satterthwaite's, because
    the correction for skew already covers part of that.
    """

    error: float
    skew: float
    degrees: float

    def around(self, value: float) -> Interval:
        return skewed_interval(value, self.error, self.skew, self.degrees)
