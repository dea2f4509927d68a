"""Array types, and the few NumPy idioms that every layer needs."""

from collections.abc import Iterator
from statistics import NormalDist
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Array = NDArray[Any]

Z95 = NormalDist().inv_cdf(0.975)
_BLOCK = 2**16  # rows: half a megabyte of floats
_EDGE_LEEWAY = 0.4  # of a bin; under a half, so that neighbouring edges keep their order


def ratio(top: ArrayLike, bottom: ArrayLike) -> Floats:
    """`top / bottom`, and NaN where `bottom` is zero."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(np.asarray(bottom) != 0, np.asarray(top) / np.asarray(bottom), np.nan)


def blocks(size: int, length: int = _BLOCK) -> Iterator[slice]:
    """Consecutive pieces of `size` rows. Their temporaries stay in the processor's cache."""
    for start in range(0, size, length):
        yield slice(start, start + length)


def bincount(codes: Array, amounts: Array | None, size: int) -> Floats:
    """The total of `amounts` (None for 1) for each code. `np.bincount` alone would first widen every code."""
    if amounts is None and size <= 4:  # a binary task at each new threshold: ten times as fast
        return np.array([np.count_nonzero(codes == code) for code in range(size)], float)
    totals = np.zeros(size)
    for part in blocks(len(codes), max(_BLOCK, 4 * size)):
        totals += np.bincount(codes[part], None if amounts is None else amounts[part], size)
    return totals


def looked_up(table: Array, codes: Ints) -> Array:
    """`table[codes]`, which would first widen every code."""
    values = np.empty(len(codes), table.dtype)
    for part in blocks(len(codes)):
        values[part] = table.take(codes[part])
    return values


def marked_at(is_marked: Bools, ordinals: Ints) -> Ints:
    """`np.flatnonzero(is_marked)[ordinals]` for rising ordinals, without a list of all the marked positions."""
    picked, passed = [np.empty(0, np.intp)], 0
    for part in blocks(len(is_marked)):
        marked = np.flatnonzero(is_marked[part])
        first, last = np.searchsorted(ordinals, [passed, passed + len(marked)])
        picked.append(part.start + marked[ordinals[first:last] - passed])
        passed += len(marked)
    return np.concatenate(picked)


def drawn_from(is_marked: Bools, most: int, rng: np.random.Generator) -> Ints:
    """Up to `most` of the marked positions, at random and in rising order."""
    available = int(np.count_nonzero(is_marked))
    if available <= most:
        return np.flatnonzero(is_marked)
    return marked_at(is_marked, np.sort(rng.choice(available, most, replace=False, shuffle=False)))


def rising_order(values: Floats) -> Ints:
    """`np.argsort` for finite numbers, in half the time: positions ride through a plain sort in the lowest bits."""
    low_bits = (1 << len(values).bit_length()) - 1
    order = values.view(np.int64) & ~low_bits
    order |= np.arange(len(values))
    order.view(np.float64).sort()
    order &= low_bits
    nearly_sorted = values[order]
    is_sorted = (nearly_sorted[:-1] <= nearly_sorted[1:]).all()
    return order if is_sorted else order[np.argsort(nearly_sorted, kind="stable")]


def distinct(values: Array) -> Array:
    """`np.unique` by hashing, which is faster where values repeat."""
    return np.sort(pc.unique(values).to_numpy())


def spaced(size: int, most: int) -> Ints:
    """Up to `most` positions spread evenly over `size`."""
    return np.arange(size) if size <= most else np.linspace(0, size - 1, most).astype(np.intp)


def largest(values: Array, count: int) -> Ints:
    """Positions of the `count` largest values, largest first and ties in order, without sorting the rest."""
    if count >= len(values):
        return np.argsort(-values, kind="stable")
    edge = np.partition(values, -count)[-count]
    top = np.concatenate([np.flatnonzero(values > edge), np.flatnonzero(values == edge)[:count]])
    return top[np.argsort(-values[top], kind="stable")][:count]


def correlation(a: Array, b: Array) -> float:
    """Pearson's cov(a, b) / (sd(a) · sd(b)) over the rows that have both values; 0 where it is undefined."""
    both = np.isfinite(a) & np.isfinite(b)
    a, b = a[both].astype(float), b[both].astype(float)
    if len(a) < 2 or a.min() == a.max() or b.min() == b.max():
        return 0.0
    return float(np.corrcoef(a / np.abs(a).max(), b / np.abs(b).max())[0, 1])


def rank_correlation(a: Array, b: Array) -> float:
    """Spearman's correlation, which is Pearson's on the ranks, over the rows that have both values."""
    both = np.isfinite(a) & np.isfinite(b)
    return correlation(ranks(a[both]), ranks(b[both]))


def ranks(values: Array) -> Floats:
    """Mid-ranks less a half: the number of smaller values plus half the number of equal ones."""
    _, position, ties = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(ties) - ties / 2)[position]


def round_edges(values: Floats, bins: int) -> Floats:
    """Cut points near the quantiles of `values`, each moved to the roundest number close by."""
    if not len(values):
        return values
    around = np.clip(np.arange(1, bins)[:, None] + np.array([-_EDGE_LEEWAY, 0, _EDGE_LEEWAY]), 0, bins) / bins
    edges = np.unique([roundest(*three) for three in np.quantile(values, around, method="inverted_cdf")])
    return edges[edges > values.min()]


def significant(value: float, digits: int = 3) -> float:
    return float(f"{value:.{digits}g}")


def roundest(low: float, target: float, high: float) -> float:
    """The number with the fewest digits in [low, high], nearest to `target`."""
    if low <= 0 <= high:
        return 0.0
    for digits in range(17):
        for near in (target, (low + high) / 2):
            rounded = float(f"{near:.{digits}e}")
            if low <= rounded <= high:
                return rounded
    return target


def first_seen(codes: Ints) -> tuple[Ints, Ints]:
    """The codes renumbered in order of appearance, and where each first appears."""
    coded = pc.dictionary_encode(codes)
    numbered, first = coded.indices.to_numpy().astype(np.intp), np.empty(len(coded.dictionary), np.intp)
    first[numbered[::-1]] = np.arange(len(codes))[::-1]
    return numbered, first
