"""Formulas for 95% intervals and tests. They know no particular metric."""

import math

import numpy as np
from numpy.typing import ArrayLike

from evalcore.arrays import Z95, Floats
from evalcore.metrics.estimate import Difference, Interval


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


def student(rows: float) -> float:
    """The 97.5% point of Student's t for a mean of this many rows."""
    if rows > 1_000:
        return Z95
    from scipy.special import stdtrit  # slow to import, and large files do not need it

    return float(stdtrit(max(rows - 1, 1), 0.975))


def skewed_interval(value: float, error: float, skew: float, rows: float) -> Interval:
    """Hall's (1992) cubic transformation of the t interval. `skew` is that of the estimate, not of the rows."""

    def end(t: float) -> float:
        if abs(skew) < 1e-9:
            return value - error * t
        return value - error * 3 / skew * (math.cbrt(1 + skew * (t - skew / 6)) - 1)

    return end(student(rows)), end(-student(rows))


def auc_score_interval(auc: float, positives: float, negatives: float) -> Interval:
    """Newcombe's (2006) interval: the true values that this AUC lies within 1.96 of their own standard errors of."""
    both = (positives + negatives) / 2 - 1

    def is_near(true: float) -> bool:
        variance = true * (1 - true) * (1 + both * ((1 - true) / (2 - true) + true / (1 + true)))
        return (auc - true) ** 2 <= Z95**2 * variance / (positives * negatives)

    def edge(far: float) -> float:
        near = auc
        for _ in range(45):
            middle = (near + far) / 2
            near, far = (middle, far) if is_near(middle) else (near, middle)
        return near

    return edge(0.0), edge(1.0)


def normal_difference(value: float, error: float, point: float = Z95) -> Difference:
    """`point` widens the interval for few rows, and the p-value follows it."""
    p = math.erfc(abs(value) / error * Z95 / point / math.sqrt(2)) if error > 0 else float(abs(value) < 1e-12)
    return Difference(value, value - point * error, value + point * error, p)


def mcnemar(one_way: float, other_way: float) -> float:
    """The exact two-sided test that disagreements fall either way equally often."""
    from scipy.special import betainc

    fewer, more = sorted((one_way, other_way))
    return min(1.0, 2 * float(betainc(more, fewer + 1, 0.5))) if more else 1.0


def holm(p_values: list[float]) -> list[float]:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()
