"""Significance tests, and corrections for making several."""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from evalcore.stats.estimate import SIGNIFICANCE, Difference, Estimate
from evalcore.stats.intervals import NEARLY_NORMAL, student
from evalcore.util.arrays import Z95, Array, Floats
from evalcore.util.messages import message

_NO_DIFFERENCE = 1e-12  # what rounding leaves of zero
_TINY = 1e-150  # keeps a logarithm finite, so that 0 log 0 is 0


def t_test(value: float, error: float, degrees: float, size: float) -> Difference:
    """A difference with its interval, value ± t × error, and Student's two-sided p-value.

    The p-value is never under that of a sign test, 2^−(size − 1): so often, all `size` rows favour the same one of two
    equal models. If even that is not significant, the interval is widened to reach zero.
    """
    from scipy.special import stdtr

    if error > 0:
        t_degrees = max(degrees, 1) if degrees <= NEARLY_NORMAL else math.inf
        p = 2 * float(stdtr(t_degrees, -abs(value) / error))
    else:
        p = 1.0 if abs(value) < _NO_DIFFERENCE else 0.0
    margin = student(degrees) * error
    sign_test_p = min(1.0, 0.5 ** (size - 1))
    if sign_test_p >= SIGNIFICANCE:
        margin = max(margin, abs(value))
    return Difference(value, value - margin, value + margin, max(p, sign_test_p))


def mcnemar(one_way: float, other_way: float) -> float:
    """McNemar's exact test that disagreements fall either way equally often: 2 P(Binomial(n, 1/2) ≤ fewer)."""
    from scipy.special import betainc

    fewer, more = sorted((one_way, other_way))
    return min(1.0, 2 * float(betainc(more, fewer + 1, 0.5))) if more else 1.0


def holm(p_values: list[float]) -> list[float]:
    """Holm's (1979) adjusted p-values: the running maximum of (m − i) × p over the m sorted values, from i = 0."""
    order = np.argsort(np.array(p_values, float))
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()


def widest_gap_is_clear(gap: float, error: float, groups: int) -> bool:
    """A two-sided z test of the widest gap, with Bonferroni's correction for every pair of groups."""
    return gap > -NormalDist().inv_cdf(SIGNIFICANCE / 2 / math.comb(groups, 2)) * error


def binomial_evidence(size: Array, rate: Array, other_size: Array, other_rate: Array) -> Floats:
    """The G test that `rate` exceeds `other_rate`, as the z score √G. It is 0 if it does not exceed it.

    G = 2 Σ size × KL(rate, pooled rate) over the two groups. For continuity, each rate first moves half a row
    towards the pooled one.
    """
    pooled = (size * rate + other_size * other_rate) / (size + other_size)
    rate = np.maximum(rate - 0.5 / size, pooled)
    other_rate = np.minimum(other_rate + 0.5 / other_size, pooled)
    g = 2 * (size * _divergence(rate, pooled) + other_size * _divergence(other_rate, pooled))
    return np.sqrt(np.maximum(g, 0))


def _divergence(p: Array, q: Array) -> Floats:
    """The Kullback–Leibler divergence between two rates: p log(p / q) + (1 − p) log((1 − p) / (1 − q))."""

    def term(x: Array, y: Array) -> Floats:
        return x * np.log(np.maximum(x, _TINY) / np.maximum(y, _TINY))

    return term(p, q) + term(1 - p, 1 - q)


def one_sided_p(z: float) -> float:
    """The chance that a standard normal value exceeds z."""
    return math.erfc(z / math.sqrt(2)) / 2


def differ_clearly(a: Estimate, b: Estimate) -> bool:
    """Whether two estimates from different rows differ (MOVER).

    Their gap must exceed √(a² + b²), where a and b are the arms of their intervals that face each other.
    """
    if a.value is None or b.value is None or a.interval is None or b.interval is None:
        return False
    (low, (_, top)), (high, (bottom, _)) = sorted([(a.value, a.interval), (b.value, b.interval)])
    return high - low > math.hypot(top - low, high - bottom)


def welch_test(value: float, before: Sequence[float], after: Sequence[float]) -> Difference:
    """Welch's (1947) t test of a difference between the means of two sets of runs.

    With v = s² / n for each set, the variance is Σv, and the degrees of freedom are (Σv)² / Σ(v² / (n − 1)).
    """
    parts = [(float(np.var(side, ddof=1)) / len(side), len(side) - 1) for side in (before, after)]
    variance = sum(part for part, _ in parts)
    degrees = variance**2 / sum(part**2 / free for part, free in parts) if variance else math.inf
    return t_test(value, math.sqrt(variance), degrees, math.inf)


def widest(a: Difference, b: Difference) -> Difference:
    """A difference that must pass two tests: it has the union of their intervals, and the larger p-value."""
    assert a.low is not None and a.high is not None and b.low is not None and b.high is not None
    return Difference(a.value, min(a.low, b.low), max(a.high, b.high), max(a.p or 0, b.p or 0))


def unpaired_test(before: Estimate, after: Estimate) -> Difference:
    """The difference between estimates from different rows, from their intervals (MOVER; Zou and Donner, 2008).

    Each arm of its interval is √(a² + b²), where a and b are the arms of theirs that move it that way. The p-value
    takes the arm towards zero as 1.96 standard errors.
    """
    if before.value is None or after.value is None:
        return Difference(None, reason=before.reason or after.reason)
    value = after.value - before.value
    if before.interval is None or after.interval is None or math.inf in map(abs, (*before.interval, *after.interval)):
        return Difference(value, reason=message("it has no whole interval"))
    down = math.hypot(after.value - after.interval[0], before.interval[1] - before.value)
    up = math.hypot(after.interval[1] - after.value, before.value - before.interval[0])
    towards_zero = down if value > 0 else up
    p = 2 * one_sided_p(Z95 * abs(value) / towards_zero) if towards_zero else 1.0
    return Difference(value, value - down, value + up, p)


def z_of_chi_square(chi_square: Floats) -> Floats:
    """The one-sided z with the p-value of this χ² on two degrees of freedom, which is exp(−χ² / 2).

    By the normal tail's first term, z² ≈ χ² − log(2π z²). That is within 0.03 from z = 2.5 up, and lower below.
    """
    chi_square = np.maximum(chi_square, 1)
    rough = np.maximum(chi_square - np.log(2 * np.pi * chi_square), 1)
    return np.sqrt(np.maximum(chi_square - np.log(2 * np.pi * rough), 0))


def critical_z(tests: float) -> float:
    """The one-sided critical value with Bonferroni's correction: −Φ⁻¹(5% / tests)."""
    return -NormalDist().inv_cdf(SIGNIFICANCE / max(tests, 1))
