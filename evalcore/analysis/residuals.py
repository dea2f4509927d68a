"""A regression's errors, counted into bins so that no picture grows with the rows."""

from dataclasses import dataclass

import numpy as np

from evalcore.analysis.disclosure import SMALLEST_GROUP
from evalcore.arrays import Floats, Ints, roundest, spaced
from evalcore.memo import remembered
from evalcore.metrics.losses import residual
from evalcore.predictions import Predictions


@dataclass(frozen=True)
class Density:
    """Counts in cells centred on `x` and `y`. `hidden` is the share of rows off the axes or in withheld cells."""

    x: Floats
    y: Floats
    counts: Floats
    hidden: float


@dataclass(frozen=True)
class Residuals:
    against_actual: Density
    against_predicted: Density
    histogram: Density


def _axis(values: Floats, shows_rows: bool) -> tuple[float, float]:
    some = np.sort(values[spaced(len(values), 50_000)])
    skipped = min(max(len(some) // 1_000, 0 if shows_rows else SMALLEST_GROUP // 2), (len(some) - 1) // 2)
    low, high = float(some[skipped]), float(some[-1 - skipped])
    room = (high - low) / 10 or abs(high) / 10 or 1.0
    return roundest(low - room, low, low - room / 100), roundest(high + room / 100, high, high + room)


def _binned(values: Floats, axis: tuple[float, float], bins: int) -> tuple[Ints, Floats]:
    """Codes from 1 to `bins`, with 0 and `bins + 1` off the ends, and the centres of the bins."""
    width = (axis[1] - axis[0]) / bins
    codes = np.clip((values - axis[0]) / width + 1, 0, bins + 1).astype(np.int32)
    return codes, axis[0] + width * (np.arange(bins) + 0.5)


@remembered(2)
def residual_bins(rows: Predictions, shows_rows: bool) -> Residuals:
    assert rows.predicted is not None
    bins = 60 if shows_rows else int(np.clip((rows.size / 8) ** 0.4, 3, 60))
    (low, high), (other_low, other_high) = _axis(rows.truth, shows_rows), _axis(rows.predicted, shows_rows)
    shared = min(low, other_low), max(high, other_high)
    actual, predicted = _binned(rows.truth, shared, bins), _binned(rows.predicted, shared, bins)
    error_bins = int(np.clip(rows.size**0.5 / (1 if shows_rows else 1.7), 3, 60))
    error = _binned(residual(rows), _axis(residual(rows), shows_rows), error_bins)

    def density(x: tuple[Ints, Floats], y: tuple[Ints, Floats]) -> Density:
        shape = len(y[1]) + 2, len(x[1]) + 2
        cell = y[0] * shape[1] + x[0]
        mass = np.bincount(cell, rows.mass, shape[0] * shape[1]).astype(float)
        total = mass.sum()
        if not shows_rows:
            mass[np.bincount(cell, rows.counts, len(mass)) < SMALLEST_GROUP] = 0
        shown = mass.reshape(shape)[1:-1, 1:-1]
        return Density(x[1], y[1], shown, float(1 - shown.sum() / total))

    return Residuals(
        density(actual, predicted), density(predicted, error), density(error, (np.ones(1, np.int32), np.zeros(1)))
    )


@dataclass(frozen=True)
class Trend:
    """Rows in groups of similar prediction: each one's means, and the standard deviation of its errors.

    They are rounded far enough that two groups which differ by one row say nothing of that row.
    """

    predicted: Floats
    actual: Floats
    scatter: Floats


@remembered(1)
def trend(rows: Predictions, most: int = 20) -> Trend:
    assert rows.predicted is not None
    order = np.argsort(rows.predicted, kind="stable")
    counts = np.ones(len(rows)) if rows.counts is None else rows.counts[order]
    groups = int(np.clip(rows.size // (2 * SMALLEST_GROUP), 1, most))
    group = ((np.cumsum(counts) - counts) * groups // rows.size).astype(np.intp)
    mass = np.ones(len(rows)) if rows.mass is None else rows.mass[order]
    totals = np.bincount(group, mass)
    shown = (np.bincount(group, counts) >= SMALLEST_GROUP) & (totals > 0)
    predicted, actual, squared = (
        np.bincount(group, mass * values[order])[shown] / totals[shown]
        for values in (rows.predicted, rows.truth, residual(rows) ** 2)
    )
    errors = predicted - actual
    scatter = np.sqrt(np.maximum(squared - errors**2, 0))
    predicted, errors = _coarse(predicted, rows.predicted), _coarse(errors, residual(rows))
    return Trend(predicted, predicted - errors, _coarse(scatter, residual(rows)))


def _coarse(means: Floats, values: Floats) -> Floats:
    """To a round step of about a fifteenth of the values' standard deviation."""
    deviation = float(values.std())
    step = roundest(deviation / 20, deviation / 15, deviation / 10)
    return np.round(means / step) * step if step else means
