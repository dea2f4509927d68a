"""Significance tests, and corrections for making several."""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from evalcore.stats.estimate import Difference, Estimate
from evalcore.stats.intervals import NEARLY_NORMAL, student
from evalcore.util.arrays import Z95, Array, Floats


def t_test(value: float, error: float, degrees: float, size: float) -> Difference:
    """A difference with its interval and two-sided p-value.

    However small the error looks, `size` rows all favour one of two equal models once in 2 ** (rows − 1) times.
    """
    from scipy.special import stdtr

    if error > 0:
        p = 2 * float(stdtr(max(degrees, 1) if degrees <= NEARLY_NORMAL else math.inf, -abs(value) / error))
    else:
        p = float(abs(value) < 1e-12)
    reach = student(degrees) * error
    if (least_p := min(1.0, 0.5 ** (size - 1))) >= 0.05:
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


def widest_gap_is_clear(gap: float, error: float, groups: int) -> bool:
    """The widest of many gaps is wide by chance, so it answers for every pair of groups (Bonferroni)."""
    return gap > -NormalDist().inv_cdf(0.025 / math.comb(groups, 2)) * error


def binomial_evidence(n: Array, a: Array, m: Array, b: Array) -> Floats:
    """The G test that rate `a` of `n` rows exceeds rate `b` of `m`, with half a row's continuity correction."""
    both = (n * a + m * b) / (n + m)
    a, b = np.maximum(a - 0.5 / n, both), np.minimum(b + 0.5 / m, both)

    return np.sqrt(np.maximum(2 * (n * _divergence(a, both) + m * _divergence(b, both)), 0))


_TINY = 1e-150


def _divergence(p: Array, q: Array) -> Floats:
    """Kullback and Leibler's, between two rates."""

    def term(x: Array, y: Array) -> Floats:
        return x * np.log(np.maximum(x, _TINY) / np.maximum(y, _TINY))

    return term(p, q) + term(1 - p, 1 - q)


def one_sided_p(z: float) -> float:
    return math.erfc(z / math.sqrt(2)) / 2


def differ_clearly(a: Estimate, b: Estimate) -> bool:
    """Whether two estimates from different rows differ, judging by the ends of their intervals that face each other."""
    if a.value is None or b.value is None or a.interval is None or b.interval is None:
        return False
    (low, (_, top)), (high, (bottom, _)) = sorted([(a.value, a.interval), (b.value, b.interval)])
    return high - low > math.hypot(top - low, high - bottom)


def welch_test(value: float, before: Sequence[float], after: Sequence[float]) -> Difference:
    """A difference between the means of two sets of runs."""
    parts = [(float(np.var(side, ddof=1)) / len(side), len(side) - 1) for side in (before, after)]
    variance = sum(part for part, _ in parts)
    degrees = variance**2 / sum(part**2 / free for part, free in parts) if variance else math.inf
    return t_test(value, math.sqrt(variance), degrees, math.inf)


def widest(a: Difference, b: Difference) -> Difference:
    """A difference that must pass two tests."""
    assert a.low is not None and a.high is not None and b.low is not None and b.high is not None
    return Difference(a.value, min(a.low, b.low), max(a.high, b.high), max(a.p or 0, b.p or 0))


def unpaired_test(before: Estimate, after: Estimate) -> Difference:
    """For estimates from different rows. Their intervals give the difference's (Zou and Donner's MOVER)."""
    if before.value is None or after.value is None:
        return Difference(None, reason=before.reason or after.reason)
    value = after.value - before.value
    if before.interval is None or after.interval is None or math.inf in map(abs, (*before.interval, *after.interval)):
        return Difference(value, reason="it has no whole interval")
    down = math.hypot(after.value - after.interval[0], before.interval[1] - before.value)
    up = math.hypot(after.interval[1] - after.value, before.value - before.interval[0])
    reach = down if value > 0 else up
    return Difference(value, value - down, value + up, 2 * one_sided_p(Z95 * abs(value) / reach) if reach else 1.0)
