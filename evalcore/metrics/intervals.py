"""Formulas for 95% intervals and tests. They know no particular metric."""

import math

import numpy as np
from numpy.typing import ArrayLike

from evalcore.arrays import Z95, Floats
from evalcore.metrics.estimate import Difference, Interval

NO_VARIANCE = 1e-30  # what rounding leaves of zero
_NEARLY_NORMAL = 1_000  # degrees of freedom


def effective_rows(mass: float, spread: float) -> float:
    """Kish's effective sample size: how many unweighted rows would tell as much."""
    return mass * mass / spread if spread else 0.0


def wilson(share: ArrayLike, rows: ArrayLike) -> tuple[Floats, Floats]:
    p, n = np.clip(share, 0, 1), np.asarray(rows, float)
    centre = n * p + Z95**2 / 2
    reach = Z95 * np.sqrt(n * p * (1 - p) + Z95**2 / 4)
    return np.where(p > 0, (centre - reach) / (n + Z95**2), 0), np.where(p < 1, (centre + reach) / (n + Z95**2), 1)


def share_interval(share: float, rows: float) -> Interval:
    low, high = wilson(share, rows)
    return float(low), float(high)


def student(degrees: float) -> float:
    """The 97.5% point of Student's t."""
    if degrees > _NEARLY_NORMAL:
        return Z95
    from scipy.special import stdtrit  # slow to import, and large files do not need it

    return float(stdtrit(max(degrees, 1), 0.975))


def skewed_interval(value: float, error: float, skew: float, degrees: float) -> Interval:
    """Hall's (1992) cubic transformation of the t interval. `skew` is that of the estimate, not of the rows."""

    def end(t: float) -> float:
        if abs(skew) < 1e-9:
            return value - error * t
        return value - error * 3 / skew * (math.cbrt(1 + skew * (t - skew / 6)) - 1)

    return end(student(degrees)), end(-student(degrees))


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


def t_test(value: float, error: float, degrees: float, rows: float) -> Difference:
    """A difference with its interval and two-sided p-value.

    However small the error looks, `rows` rows all favour one of two equal models once in 2 ** (rows − 1) times.
    """
    from scipy.special import stdtr

    if error > 0:
        p = 2 * float(stdtr(max(degrees, 1) if degrees <= _NEARLY_NORMAL else math.inf, -abs(value) / error))
    else:
        p = float(abs(value) < 1e-12)
    reach = student(degrees) * error
    if (least_p := min(1.0, 0.5 ** (rows - 1))) >= 0.05:
        reach = max(reach, abs(value))
    return Difference(value, value - reach, value + reach, max(p, least_p))


def mcnemar(one_way: float, other_way: float) -> float:
    """The exact two-sided test that disagreements fall either way equally often."""
    from scipy.special import betainc

    fewer, more = sorted((one_way, other_way))
    return min(1.0, 2 * float(betainc(more, fewer + 1, 0.5))) if more else 1.0


def holm(p_values: list[float]) -> list[float]:
    order = np.argsort(np.array(p_values, float))
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()
