"""How much a figure would vary if whole units were drawn, such as patients with all their visits.

Variances come from how far leaving out each unit moves the figure: the jackknife. No interval is narrower than it
would be for independent rows.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from evalcore.stats.estimate import Interval
from evalcore.stats.intervals import NO_VARIANCE, StandardError, share_interval, student
from evalcore.stats.ranking import Ranking, ranking, sides
from evalcore.stats.row_sample import RowSample
from evalcore.stats.row_sampling import CountsTo, Portions, Sampling
from evalcore.stats.summary import Pairing, Summary
from evalcore.tasks.counts import Counts
from evalcore.util.arrays import Z95, Array, Floats, Ints, ratio, spaced
from evalcore.util.cache import cached, cached_property

_MOST_TOTALS = 2_000_000  # units × what is counted for each; past it, units are pooled at random
_FEWEST_POOLS = 500
_NOTHING = 1e-24  # what rounding leaves of a variance of zero


class UnitSampling(Sampling):
    @cached_property
    def _unit(self) -> Ints:
        """Each row's unit, numbered without gaps."""
        assert self.rows.units is not None
        is_used = np.bincount(self.rows.units) > 0
        return (
            self.rows.units.astype(np.intp, copy=False) if is_used.all() else (np.cumsum(is_used) - 1)[self.rows.units]
        )

    def _totals(self, values: Array | None = None) -> Floats:
        """The weighted sum of a value over each unit's rows."""
        return np.bincount(self._unit, _weighed(values, self.rows.sample_weight)).astype(float)

    def pools(self, width: int, most: int = _MOST_TOTALS) -> tuple[Ints, int]:
        """Each row's unit, or pool of units, and how many there are. Pools are as independent as units."""
        most = max(most // width, _FEWEST_POOLS)
        return (self._unit, len(self._weights)) if len(self._weights) <= most else (self._unit % most, most)

    def _table(self, bins: Ints, size: int, *values: Array | None, most: int = _MOST_TOTALS) -> list[Floats]:
        """For each of the values, its weighted sums by pool and bin."""
        pool, pools = self.pools(size, most)
        cell = pool * size + bins
        sums = (np.bincount(cell, _weighed(one, self.rows.sample_weight), pools * size) for one in values)
        return [one.reshape(pools, size).astype(float) for one in sums]

    @cached_property
    def _weights(self) -> Floats:
        return self._totals()

    @cached_property
    def units(self) -> float:
        return float(_units(self._weights))

    @cached_property
    def _leverage(self) -> Floats:
        """What turns a unit's total influence into the effect of leaving it out."""
        rest = 1 - self._weights / self._weights.sum()
        return np.sqrt(max(self.units - 1, 1) / self.units) / np.maximum(rest, 0.1)

    def design_effects(self, rates: Callable[[], tuple[Array, Ints]], bins: int) -> Floats:
        outcome, binned = rates()
        top, bottom = self._table(binned, bins, outcome, None)
        squared = bottom.sum(0) if self.rows.weights is None else np.bincount(binned, self.rows.squared_weight, bins)
        return np.fmax(ratio(self.sizes(bottom.sum(0), squared.astype(float)), _rate_sizes(top, bottom)), 1)

    def threshold_sizes(self, thresholds: Floats, counts: Counts) -> tuple[Floats, Floats] | None:
        if (as_rows := super().threshold_sizes(thresholds, counts)) is None:
            return None
        # A design effect changes slowly, so among many units it is measured at only some of the thresholds.
        measured = spaced(len(thresholds), max(_MOST_TOTALS // 4 // len(self._weights), 40))
        first_flagging = np.zeros(len(self.rows), np.min_scalar_type(len(measured)))
        for threshold in thresholds[measured]:
            first_flagging += self.rows.for_threshold().score < threshold
        tables = self._table(first_flagging, len(measured) + 1, self.rows.truth, None, most=_MOST_TOTALS // 4)
        found, flagged = (table.cumsum(axis=1) for table in tables)
        sizes = (_rate_sizes(found[:, :-1], bottom) for bottom in (flagged[:, :-1], found[:, -1:]))
        precision, recall = (
            rows / np.interp(np.arange(len(rows)), measured, np.fmax(ratio(rows[measured], units), 1))
            for rows, units in zip(as_rows, sizes, strict=True)
        )
        return precision, recall

    def standard_error(self, values: Floats) -> StandardError:
        as_rows = super().standard_error(values)
        if not as_rows.error:
            return as_rows
        pulls = (self._totals(values) - self.rows.mean(values) * self._weights) / self.rows.total_weight
        found = _standard_error(pulls * self._leverage, self.units)
        return replace(found, error=max(found.error, as_rows.error))

    def gap_design_effect(self, members: Ints, outcomes: Floats | int, sides: Callable[[], Ints], fewest: int) -> float:
        """The larger of what the units show, and what their one correlation implies. A few units show too little."""
        side, size = sides(), 3 * len(self._weights)
        cell = 3 * self._unit[members] + side
        weights = None if self.rows.sample_weight is None else self.rows.sample_weight[members]
        if isinstance(outcomes, int):
            sums = squares = np.bincount(cell[:outcomes], None if weights is None else weights[:outcomes], size)
        else:
            sums, squares = (np.bincount(cell, _weighed(values, weights), size) for values in (outcomes, outcomes**2))
        weight, sums, squares = (x.reshape(-1, 3)[:, 1:] for x in (np.bincount(cell, weights, size), sums, squares))
        if np.count_nonzero(weight, axis=0).min() < fewest:
            return math.inf
        total = weight.sum(0)
        squared = total
        if self.rows.weights is not None and self.rows.squared_weight is not None:
            squared = np.bincount(side, self.rows.squared_weight[members], 3)[1:]
        means = sums.sum(0) / total
        spread, residuals = np.maximum(squares.sum(0) / total - means**2, 0), sums - means * weight
        together = float(weight.sum(1) @ weight.sum(1) - squared.sum())
        correlation, shown = 1.0, 1.0
        if spread.any():
            excess = residuals.sum(1) @ residuals.sum(1) - spread @ squared
            correlation = float(np.clip(excess / (spread @ total / total.sum()) / max(together, 1e-9), 0, 1))
            pulls = np.diff(residuals / (total - weight), axis=1)
            shown = float((pulls**2).sum() / (spread @ (squared / total**2)))
        implied = 1 + correlation * ((np.diff(weight / total, axis=1) ** 2).sum() / (squared / total**2).sum() - 1)
        # The correlation is itself measured on only so many units.
        return max(1, shown, float(implied)) * (1 + 8 / float(_units(weight.sum(1))))

    def count_interval(self, summary: Summary, of: CountsTo, behind: CountsTo, bounds: Interval) -> Interval | None:
        """Wilson's, for a share that varies as much as this value does."""
        each, without = _unit_counts(summary, sampling=self)
        value, span = float(of(summary.counts)), bounds[1] - bounds[0]
        share = (value - bounds[0]) / span
        low, high = share_interval(share, float(_share_sizes(share, (of(without) - value) / span, behind(each))))
        return bounds[0] + span * low, bounds[0] + span * high

    def paired_count_error(self, pairing: Pairing, before: CountsTo, after: CountsTo) -> StandardError | None:
        pulls = [
            of(_unit_counts(side, sampling=self)[1]) - of(side.counts)
            for side, of in ((pairing.baseline, before), (pairing.model, after))
        ]
        return _standard_error(np.nan_to_num(pulls[1] - pulls[0], nan=1), self.units)

    def exact_paired_test(self, pairing: Pairing, among: tuple[int, ...] | None) -> None:
        return None

    def ranking_units(self, ranked: Ranking, codes: list[int]) -> tuple[float, float]:
        return (self.units, self.units) if len(codes) > 1 else self._class_units(codes[0])

    @cached
    def _class_units(self, code: int) -> tuple[float, float]:
        is_true, weights = self.classified.is_true(code), self.rows.sample_weight
        inside = np.bincount(self._unit[is_true], None if weights is None else weights[is_true], len(self._weights))
        return float(_units(inside)), float(_units(self._weights - inside))

    def ranking_variance(self, code: int, positive: Floats, negative: Floats) -> tuple[float, float, float]:
        as_rows, *sizes = super().ranking_variance(code, positive, negative)
        units, sample = self._class_units(code), self.influence_sample()
        if as_rows < NO_VARIANCE:
            return as_rows, *units
        places = sample.places(self.classified, ranking(self.classified, code), code)
        variance, degrees = self.influence_variance(sample, np.concatenate([negative, positive, [0]]).take(places))
        variance = max(as_rows, variance * (student(min(degrees, min(units) - 1)) / Z95) ** 2)
        positives, negatives = (max(m, n * as_rows / variance) for m, n in zip(units, sizes, strict=True))
        return variance, positives, negatives

    def influence_variance(self, sample: RowSample, influence: Floats) -> tuple[float, float]:
        weights = 1.0 if self.rows.sample_weight is None else self.rows.sample_weight[sample.kept]
        pulls = influence * (weights / sample.chance)
        found = _standard_error(
            np.bincount(self._unit[sample.kept], pulls, len(self._weights)) * self._leverage, self.units
        )
        from_sampling_rows = 0.0 if isinstance(sample.chance, float) else float(pulls**2 @ (1 - sample.chance))
        as_rows, _ = super().paired_variance(sample, influence)
        return max(found.error**2 - from_sampling_rows, as_rows), found.degrees

    def paired_variance(self, sample: RowSample, change: Floats) -> tuple[float, float]:
        variance, degrees = self.influence_variance(sample, change)
        return variance, degrees / 2  # differences have heavier tails, and no skewed interval makes up for them

    def row_folds(self, count: int) -> Ints:
        return (np.random.default_rng(0).permutation(len(self._weights)) % count)[self._unit]

    @cached
    def folds(self, count: int) -> list[Portions]:
        fold = self.row_folds(count)
        negatives, positives = (fold[side.order] for side in sides(self.rows.for_threshold()))
        return [(negatives == number, positives == number) for number in range(count)]


def _weighed(values: Array | None, weights: Floats | None) -> Array | None:
    return weights if values is None else values if weights is None else values * weights


def _units(weights: Array) -> Floats:
    """Kish's effective number of units, along the first axis."""
    return np.nan_to_num(ratio(weights.sum(0) ** 2, np.square(weights, dtype=float).sum(0)))


def _degrees(squares: Floats, units: ArrayLike) -> Floats:
    """Fewer where a few units make most of the variance."""
    return np.fmin(np.asarray(units) - 1, ratio(3 * squares.sum(0) ** 2, np.square(squares).sum(0)))


def _standard_error(pulls: Floats, units: float) -> StandardError:
    if not (scale := float(np.abs(pulls).max())):
        return StandardError(0, 0, units - 1)
    squares = np.square(pulls := pulls / scale)
    second = float(squares.sum())
    return StandardError(
        scale * math.sqrt(second), float(squares @ pulls) / second**1.5, float(_degrees(squares, units))
    )


def _share_sizes(share: ArrayLike, pulls: Floats, behind: Floats) -> Floats:
    """How many independent rows would give a share this variance (Korn and Graubard, 1998).

    A share of 0 or 1 shows no variance, and is worth only its units.
    """
    units, squares, spread = _units(behind), np.square(pulls), np.multiply(share, np.subtract(1, share))
    variance = squares.sum(0) * (1 - 1 / np.maximum(units, 2))
    with np.errstate(divide="ignore", invalid="ignore"):
        sizes = spread / np.maximum(variance, _NOTHING) * (Z95 / np.vectorize(student)(_degrees(squares, units))) ** 2
    return np.where(np.isfinite(sizes) & (spread > 1e-12) & (units > 1 + 1e-9), sizes, units)


def _rate_sizes(top: Floats, bottom: Floats) -> Floats:
    share = ratio(top.sum(0), bottom.sum(0))
    return _share_sizes(share, ratio(top - share * bottom, bottom.sum(0) - bottom), bottom)


@cached
def _unit_counts(summary: Summary, *, sampling: UnitSampling) -> tuple[Counts, Counts]:
    """Each unit's counts, and the counts without it."""
    each = summary.cells.counts_by(summary.rows, summary.predicted, *sampling.pools(summary.cells.width))
    return each, each.leaving_each_out()
