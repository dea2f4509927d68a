"""Formulas for 95% intervals. They know no particular metric."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from evalcore.stats.estimate import Interval
from evalcore.util.arrays import Z95, Floats

NO_VARIANCE = 1e-30  # what rounding leaves of zero
NEARLY_NORMAL = 1_000  # degrees of freedom
_T_SERIES = (
    (Z95**3 + Z95) / 4,
    (5 * Z95**5 + 16 * Z95**3 + 3 * Z95) / 96,
    (3 * Z95**7 + 19 * Z95**5 + 17 * Z95**3 - 15 * Z95) / 384,
    (79 * Z95**9 + 776 * Z95**7 + 1482 * Z95**5 - 1920 * Z95**3 - 945 * Z95) / 92160,
)


def effective_size(sample_weight: float, squared_weight: float) -> float:
    """Kish's effective sample size: how many unweighted rows would tell as much."""
    return sample_weight * sample_weight / squared_weight if squared_weight else 0.0


def wilson(share: ArrayLike, size: ArrayLike) -> tuple[Floats, Floats]:
    p, n = np.clip(share, 0, 1), np.asarray(size, float)
    centre = n * p + Z95**2 / 2
    reach = Z95 * np.sqrt(n * p * (1 - p) + Z95**2 / 4)
    return np.where(p > 0, (centre - reach) / (n + Z95**2), 0), np.where(p < 1, (centre + reach) / (n + Z95**2), 1)


def share_interval(share: float, size: float) -> Interval:
    low, high = wilson(share, size)
    return float(low), float(high)


def student(degrees: float) -> float:
    """The 97.5% point of Student's t."""
    if degrees > NEARLY_NORMAL:
        return Z95
    if degrees >= 25:  # Fisher's series is then right to seven digits
        return Z95 + sum(term / degrees**power for power, term in enumerate(_T_SERIES, start=1))
    from scipy.special import stdtrit  # slow to import, and large files do not need it

    return float(stdtrit(max(degrees, 1), 0.975))


def skewed_interval(value: float, error: float, skew: float, degrees: float) -> Interval:
    """Hall's (1992) cubic transformation of the t interval. `skew` is that of the estimate, not of the rows."""

    def end(t: float) -> float:
        if abs(skew) < 1e-9:
            return value - error * t
        return value - error * 3 / skew * (math.cbrt(1 + skew * (t - skew / 6)) - 1)

    return end(student(degrees)), end(-student(degrees))


def with_one_more_at_chance(auc: float, variance: float, size: float) -> tuple[float, float]:
    """An AUC and its variance, had the class of this size one more row that the model is blind to."""
    return (size * auc + 0.5) / (size + 1), (variance * size**2 + (auc - 0.5) ** 2 + 1 / 12) / (size + 1) ** 2


def auc_score_interval(auc: float, variance: float, positives: float, negatives: float) -> Interval:
    """The true values that this AUC lies within 1.96 of their own standard errors of (Newcombe 2006).

    His variance assumes a shape for the scores, so it is scaled to the `variance` observed, but never far down.
    """
    both = (positives + negatives) / 2 - 1

    def assumed(true: float) -> float:
        return true * (1 - true) * (1 + both * ((1 - true) / (2 - true) + true / (1 + true))) / (positives * negatives)

    scale = max(0.8, variance / assumed(auc)) if variance > NO_VARIANCE and 0 < auc < 1 else 1

    def is_near(true: float) -> bool:
        return (auc - true) ** 2 <= Z95**2 * scale * assumed(true)

    def edge(far: float) -> float:
        near = auc
        for _ in range(45):
            middle = (near + far) / 2
            near, far = (middle, far) if is_near(middle) else (near, middle)
        return near

    return edge(0.0), edge(1.0)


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
