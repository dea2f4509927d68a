"""A regression's errors, counted into bins so that no picture grows with the rows."""

from dataclasses import dataclass

import numpy as np

from evalcore.tasks.regression import Regression
from evalcore.util.arrays import Floats, Ints, roundest, significant, spaced
from evalcore.util.cache import cached, cached_recently

_FEWEST_BINS, _MOST_BINS = 3, 60  # along an axis
_AXIS_ROWS = 50_000  # an axis needs only rough quantiles
_ROWS_PER_OUTLIER = 1_000  # one row in so many may lie off each end of an axis, so that outliers do not squash it
_QUANTILE_ROWS = 200_000  # enough for a quantile that is given to two digits
_LARGE_ERROR_LEVEL = 0.9
_TINY = 1e-300  # keeps the sampled weights from all being zero


@dataclass(frozen=True)
class Density:
    """Counts in cells centred on `x` and `y`. `hidden` is the share of rows off the axes or in too small cells."""

    x: Floats
    y: Floats
    counts: Floats
    hidden: float
    smallest: int


@dataclass(frozen=True)
class Residuals:
    """What the plots of errors may draw: the `points` if they are given, else the `trend`, else the densities."""

    against_actual: Density
    against_predicted: Density
    histogram: Density
    points: Regression | None = None  # the rows themselves, while they are few
    trend: "Trend | None" = None


def _axis(values: Floats, smallest: int) -> tuple[float, float]:
    """Round ends that hold nearly all the values. With `smallest`, neither end is set by a single extreme row."""
    sample = np.sort(values[spaced(len(values), _AXIS_ROWS)])
    skipped = min(max(len(sample) // _ROWS_PER_OUTLIER, smallest // 2), (len(sample) - 1) // 2)
    low, high = float(sample[skipped]), float(sample[-1 - skipped])
    room = (high - low) / 10 or abs(high) / 10 or 1.0
    return roundest(low - room, low, low - room / 100), roundest(high + room / 100, high, high + room)


def _binned(values: Floats, axis: tuple[float, float], bins: int) -> tuple[Ints, Floats]:
    """Codes from 1 to `bins`, with 0 and `bins + 1` off the ends, and the centres of the bins."""
    width = (axis[1] - axis[0]) / bins
    codes = np.clip((values - axis[0]) / width + 1, 0, bins + 1).astype(np.int32)
    return codes, axis[0] + width * (np.arange(bins) + 0.5)


def _bin_counts(rows: Regression, smallest: int) -> tuple[int, int]:
    """The bins along an axis of values, and along that of the errors, which follows the square-root rule.

    Where small cells are hidden, both are rules of thumb that grow slowly enough for most cells to be shown.
    """
    if smallest:
        value_bins, error_bins = (rows.unit_count / 8) ** 0.4, rows.unit_count**0.5 / 1.7
    else:
        value_bins, error_bins = _MOST_BINS, rows.size**0.5
    return int(np.clip(value_bins, _FEWEST_BINS, _MOST_BINS)), int(np.clip(error_bins, _FEWEST_BINS, _MOST_BINS))


@cached_recently
def residual_bins(rows: Regression, smallest: int = 0) -> Residuals:
    """No cell holds fewer than `smallest` rows, so the bins are then wider."""
    bins, error_bins = _bin_counts(rows, smallest)
    (low, high), (other_low, other_high) = _axis(rows.truth, smallest), _axis(rows.predicted, smallest)
    shared = min(low, other_low), max(high, other_high)
    actual, predicted = _binned(rows.truth, shared, bins), _binned(rows.predicted, shared, bins)
    error = _binned(rows.residuals, _axis(rows.residuals, smallest), error_bins)

    def density(x: tuple[Ints, Floats], y: tuple[Ints, Floats]) -> Density:
        (x_codes, x_centres), (y_codes, y_centres) = x, y
        shape = len(y_centres) + 2, len(x_centres) + 2
        cell = y_codes * shape[1] + x_codes
        sample_weight = np.bincount(cell, rows.sample_weight, shape[0] * shape[1]).astype(float)
        total = sample_weight.sum()
        if smallest:
            sample_weight[np.bincount(cell, rows.unit_shares, len(sample_weight)) < smallest] = 0
        shown = sample_weight.reshape(shape)[1:-1, 1:-1]
        return Density(x_centres, y_centres, shown, float(1 - shown.sum() / total), smallest)

    one_bin = np.ones(1, np.int32), np.zeros(1)
    return Residuals(density(actual, predicted), density(predicted, error), density(error, one_bin))


@dataclass(frozen=True)
class Trend:
    """Rows in groups of similar prediction: each one's means, and the standard deviation of its errors.

    They are rounded far enough that two groups which differ by one row say nothing of that row.
    """

    predicted: Floats
    actual: Floats
    deviation: Floats


@cached
def trend(rows: Regression, smallest: int, most: int = 20) -> Trend:
    """Up to `most` groups of equal size, each of about twice `smallest` rows or more. deviation = √(mean e² − ē²)."""
    order = np.argsort(rows.predicted, kind="stable")
    counts = np.ones(len(rows)) if rows.unit_shares is None else rows.unit_shares[order]
    groups = int(np.clip(rows.unit_count // (2 * smallest), 1, most))
    group = ((np.cumsum(counts) - counts) * groups // rows.unit_count).astype(np.intp)
    sample_weight = np.ones(len(rows)) if rows.sample_weight is None else rows.sample_weight[order]
    totals = np.bincount(group, sample_weight)
    shown = (np.bincount(group, counts) >= smallest) & (totals > 0)
    predicted, actual, squared = (
        np.bincount(group, sample_weight * values[order])[shown] / totals[shown]
        for values in (rows.predicted, rows.truth, rows.residuals**2)
    )
    errors = predicted - actual
    deviation = np.sqrt(np.maximum(squared - errors**2, 0))
    predicted, errors = _coarse(predicted, rows.predicted), _coarse(errors, rows.residuals)
    return Trend(predicted, predicted - errors, _coarse(deviation, rows.residuals))


def _coarse(means: Floats, values: Floats) -> Floats:
    """To a round step of about a fifteenth of the values' standard deviation."""
    deviation = float(values.std())
    step = roundest(deviation / 20, deviation / 15, deviation / 10)
    return np.round(means / step) * step if step else means


@cached
def large_error(rows: Regression) -> float:
    """The size that a tenth of the errors pass, to three digits."""
    sample = spaced(len(rows), _QUANTILE_ROWS)
    weights = None if rows.sample_weight is None else rows.sample_weight[sample] + _TINY
    size = np.quantile(np.abs(rows.residuals[sample]), _LARGE_ERROR_LEVEL, method="inverted_cdf", weights=weights)
    return significant(float(size))
