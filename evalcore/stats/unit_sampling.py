"""How much a figure would vary if whole units were drawn, such as patients with all their visits.

Variances come from how far leaving out each unit moves the figure: the jackknife. No interval is narrower than it
would be for independent rows.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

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
_MOST_THRESHOLD_TOTALS = _MOST_TOTALS // 4  # a sweep holds several such tables at once
_FEWEST_POOLS = 500  # so that pooling leaves plenty of degrees of freedom
_FEWEST_THRESHOLDS = 40  # at which a design effect is measured, to be interpolated between them
_LEAST_REST = 0.1  # of the weight, outside any one unit; so one huge unit cannot blow up the jackknife
_UNIT_ALLOWANCE = 8  # a gap's design effect grows by this / units, since few units measure it roughly
_SIDES = 3  # of a gap: neither group, the first, and the second
# What rounding leaves of zero: in a variance, in a share's p(1 − p), and in a total of weights or units.
_ZERO_VARIANCE = 1e-24
_ZERO_SPREAD = 1e-12
_ZERO_TOTAL = 1e-9


class UnitSampling(Sampling):
    @cached_property
    def _unit(self) -> Ints:
        """Each row's unit, numbered without gaps."""
        assert self.rows.units is not None
        is_used = np.bincount(self.rows.units) > 0
        if is_used.all():
            return self.rows.units.astype(np.intp, copy=False)
        return (np.cumsum(is_used) - 1)[self.rows.units]

    def _totals(self, values: Array | None = None) -> Floats:
        """The weighted sum of a value over each unit's rows."""
        return np.bincount(self._unit, _weighted(values, self.rows.sample_weight)).astype(float)

    def pools(self, width: int, most: int = _MOST_TOTALS) -> tuple[Ints, int]:
        """Each row's unit, or pool of units, and how many there are. Pools are as independent as units."""
        most_pools, units = max(most // width, _FEWEST_POOLS), len(self._unit_weights)
        if units <= most_pools:
            return self._unit, units
        return self._unit % most_pools, most_pools

    def _pooled_totals(self, bins: Ints, size: int, *values: Array | None, most: int = _MOST_TOTALS) -> list[Floats]:
        """For each of the values (None for 1), its weighted sums by pool and bin."""
        pool, pools = self.pools(size, most)
        cell = pool * size + bins
        sums = (np.bincount(cell, _weighted(value, self.rows.sample_weight), pools * size) for value in values)
        return [flat.reshape(pools, size).astype(float) for flat in sums]

    @cached_property
    def _unit_weights(self) -> Floats:
        return self._totals()

    @cached_property
    def units(self) -> float:
        return float(_effective_units(self._unit_weights))

    @cached_property
    def _jackknife_factors(self) -> Floats:
        """What turns each unit's total influence into its term of the jackknife variance.

        It is √((G − 1) / G) / (1 − h), for G effective units, where h is the unit's share of the weight.
        """
        rest = 1 - self._unit_weights / self._unit_weights.sum()
        return np.sqrt(max(self.units - 1, 1) / self.units) / np.maximum(rest, _LEAST_REST)

    def design_effects(self, rates: Callable[[], tuple[Array, Ints]], bins: int) -> Floats:
        """Each bin's effective size as independent rows, over its effective size as units, and at least 1."""
        outcome, binned = rates()
        hits, weights = self._pooled_totals(binned, bins, outcome, None)
        bin_weights = weights.sum(0)
        squared = bin_weights if self.rows.weights is None else np.bincount(binned, self.rows.squared_weight, bins)
        row_sizes = self.sizes(bin_weights, squared.astype(float))
        return np.fmax(ratio(row_sizes, _rate_sizes(hits, weights)), 1)

    def threshold_sizes(self, thresholds: Floats, counts: Counts) -> tuple[Floats, Floats] | None:
        """The sizes for independent rows, divided by the design effect at each threshold."""
        row_sizes = super().threshold_sizes(thresholds, counts)
        if row_sizes is None:
            return None
        # A design effect changes slowly, so among many units it is measured at only some of the thresholds.
        measured = spaced(len(thresholds), max(_MOST_THRESHOLD_TOTALS // len(self._unit_weights), _FEWEST_THRESHOLDS))
        first_flagging = np.zeros(len(self.rows), np.min_scalar_type(len(measured)))
        for threshold in thresholds[measured]:
            first_flagging += self.rows.for_threshold().score < threshold
        tables = self._pooled_totals(
            first_flagging, len(measured) + 1, self.rows.truth, None, most=_MOST_THRESHOLD_TOTALS
        )
        true_positives, flagged = (table.cumsum(axis=1) for table in tables)
        positives = true_positives[:, -1:]  # the last column includes the rows that no threshold flags

        def deflated(sizes: Floats, denominators: Floats) -> Floats:
            unit_sizes = _rate_sizes(true_positives[:, :-1], denominators)
            effects = np.fmax(ratio(sizes[measured], unit_sizes), 1)
            return sizes / np.interp(np.arange(len(sizes)), measured, effects)

        precision_sizes, recall_sizes = row_sizes
        return deflated(precision_sizes, flagged[:, :-1]), deflated(recall_sizes, positives)

    def standard_error(self, values: Floats) -> StandardError:
        """The jackknife's error of a mean, on which a unit's influence is Σ w × (value − mean) / all the weight."""
        as_rows = super().standard_error(values)
        if not as_rows.error:
            return as_rows
        influence = (self._totals(values) - self.rows.mean(values) * self._unit_weights) / self.rows.total_weight
        jackknife = _jackknife_error(influence * self._jackknife_factors, self.units)
        return replace(jackknife, error=max(jackknife.error, as_rows.error))

    def gap_design_effect(self, members: Ints, outcomes: Floats | int, sides: Callable[[], Ints], fewest: int) -> float:
        """The larger of two estimates, since a group of few units shows too little of its own variance.

        One is the jackknife's. The other is implied by the correlation within units, which both groups share.
        """
        side, size = sides(), _SIDES * len(self._unit_weights)
        cell = _SIDES * self._unit[members] + side
        weights = None if self.rows.sample_weight is None else self.rows.sample_weight[members]

        def by_unit_and_group(cells: Ints, amounts: Array | None) -> Array:
            return np.bincount(cells, amounts, size).reshape(-1, _SIDES)[:, 1:]

        if isinstance(outcomes, int):  # outcomes of 0 and 1 are their own squares
            sums = squares = by_unit_and_group(cell[:outcomes], None if weights is None else weights[:outcomes])
        else:
            sums = by_unit_and_group(cell, _weighted(outcomes, weights))
            squares = by_unit_and_group(cell, _weighted(outcomes**2, weights))
        unit_weights = by_unit_and_group(cell, weights)
        if np.count_nonzero(unit_weights, axis=0).min() < fewest:
            return math.inf
        if self.rows.weights is not None and self.rows.squared_weight is not None:
            squared_weights = np.bincount(side, self.rows.squared_weight[members], _SIDES)[1:]
        else:
            squared_weights = unit_weights.sum(0)
        gap = _Gap.of(unit_weights, squared_weights, sums, squares)
        allowance = 1 + _UNIT_ALLOWANCE / float(_effective_units(unit_weights.sum(1)))
        return max(1, gap.jackknife_effect(), gap.implied_effect()) * allowance

    def count_interval(self, summary: Summary, of: CountsTo, behind: CountsTo, bounds: Interval) -> Interval | None:
        """Wilson's interval, for the value scaled to a share, at the size that gives it the jackknife's variance."""
        unit_counts, counts_without = _unit_counts(summary, sampling=self)
        value, span = float(of(summary.counts)), bounds[1] - bounds[0]
        share = (value - bounds[0]) / span
        changes = (of(counts_without) - value) / span
        low, high = share_interval(share, float(_share_sizes(share, changes, behind(unit_counts))))
        return bounds[0] + span * low, bounds[0] + span * high

    def paired_count_error(self, pairing: Pairing, before: CountsTo, after: CountsTo) -> StandardError | None:
        """The jackknife's error of the difference. A unit without which a value is undefined moves it by 1."""

        def changes(summary: Summary, of: CountsTo) -> Floats:
            _, counts_without = _unit_counts(summary, sampling=self)
            return of(counts_without) - of(summary.counts)

        in_baseline, in_model = changes(pairing.baseline, before), changes(pairing.model, after)
        return _jackknife_error(np.nan_to_num(in_model - in_baseline, nan=1), self.units)

    def exact_paired_test(self, pairing: Pairing, among: tuple[int, ...] | None) -> None:
        """McNemar's test needs independent rows."""
        return

    def ranking_units(self, ranked: Ranking, codes: list[int]) -> tuple[float, float]:
        return (self.units, self.units) if len(codes) > 1 else self._class_units(codes[0])

    @cached
    def _class_units(self, code: int) -> tuple[float, float]:
        """The effective numbers of units among the rows in the class, and among the others."""
        is_true, weights = self.classified.is_true(code), self.rows.sample_weight
        inside = np.bincount(
            self._unit[is_true], None if weights is None else weights[is_true], len(self._unit_weights)
        )
        return float(_effective_units(inside)), float(_effective_units(self._unit_weights - inside))

    def ranking_variance(self, code: int, positive: Floats, negative: Floats) -> tuple[float, float, float]:
        """The jackknife's variance, times (t / z)² for its degrees of freedom.

        Each class's size shrinks by the design effect, but not below its number of units.
        """
        as_rows, *sizes = super().ranking_variance(code, positive, negative)
        units, sample = self._class_units(code), self.influence_sample()
        if as_rows < NO_VARIANCE:
            return as_rows, *units
        places = sample.places(self.classified, ranking(self.classified, code), code)
        variance, degrees = self.influence_variance(sample, np.concatenate([negative, positive, [0]]).take(places))
        variance = max(as_rows, variance * (student(min(degrees, min(units) - 1)) / Z95) ** 2)
        positives, negatives = (
            max(class_units, size * as_rows / variance) for class_units, size in zip(units, sizes, strict=True)
        )
        return variance, positives, negatives

    def influence_variance(self, sample: RowSample, influence: Floats) -> tuple[float, float]:
        """The jackknife's variance, less the noise that sampling the rows adds to it.

        With d = weight × influence / chance, that noise is Σ d² (1 − chance).
        """
        weights = 1.0 if self.rows.sample_weight is None else self.rows.sample_weight[sample.kept]
        contributions = influence * (weights / sample.chance)
        unit_influence = np.bincount(self._unit[sample.kept], contributions, len(self._unit_weights))
        jackknife = _jackknife_error(unit_influence * self._jackknife_factors, self.units)
        from_sampling_rows = 0.0 if isinstance(sample.chance, float) else float(contributions**2 @ (1 - sample.chance))
        as_rows, _ = super().paired_variance(sample, influence)
        return max(jackknife.error**2 - from_sampling_rows, as_rows), jackknife.degrees

    def paired_variance(self, sample: RowSample, change: Floats) -> tuple[float, float]:
        variance, degrees = self.influence_variance(sample, change)
        return variance, degrees / 2  # differences have heavier tails, and no skewed interval makes up for them

    def row_folds(self, count: int) -> Ints:
        """All of a unit's rows are in the same fold."""
        return (np.random.default_rng(0).permutation(len(self._unit_weights)) % count)[self._unit]

    def first_half(self, members: Ints, counts: Floats) -> Floats:
        """All of a unit's rows are in the same half."""
        units, unit_of = np.unique(self._unit[members], return_inverse=True)
        return (np.random.default_rng(0).permutation(len(units)) % 2)[unit_of].astype(float)

    @cached
    def folds(self, count: int) -> list[Portions]:
        fold = self.row_folds(count)
        negatives, positives = (fold[side.order] for side in sides(self.rows.for_threshold()))
        return [(negatives == number, positives == number) for number in range(count)]


@dataclass(frozen=True)
class _Gap:
    """Two groups of rows whose mean outcomes are compared. Each array's last axis is the group."""

    unit_weights: Array  # Σw, for each unit
    residuals: Floats  # Σ w × (outcome − the group's mean), for each unit
    weights: Array  # Σw
    squared_weights: Array  # Σw²
    variances: Floats  # of a row's outcome

    @classmethod
    def of(cls, unit_weights: Array, squared_weights: Array, sums: Array, squares: Array) -> "_Gap":
        """`sums` and `squares` are each unit's weighted totals of the outcome and of its square."""
        weights = unit_weights.sum(0)
        means = sums.sum(0) / weights
        variances = np.maximum(squares.sum(0) / weights - means**2, 0)
        return cls(unit_weights, sums - means * unit_weights, weights, squared_weights, variances)

    def jackknife_effect(self) -> float:
        """Σ (the change in the gap without a unit)², over the variance for independent rows, Σ σ² Σw² / (Σw)²."""
        if not self.variances.any():
            return 1.0
        changes = np.diff(self.residuals / (self.weights - self.unit_weights), axis=1)
        independent_variance = self.variances @ (self.squared_weights / self.weights**2)
        return float((changes**2).sum() / independent_variance)

    def implied_effect(self) -> float:
        """Kish's 1 + ρ (m − 1), where m is the effect if all rows of a unit had the same residual."""
        share_differences = np.diff(self.unit_weights / self.weights, axis=1)
        full_effect = (share_differences**2).sum() / (self.squared_weights / self.weights**2).sum()
        return float(1 + self._correlation() * (full_effect - 1))

    def _correlation(self) -> float:
        """The intraclass correlation ρ: the mean product of the residuals of two rows of a unit, over the variance."""
        if not self.variances.any():
            return 1.0
        weights, residuals = self.unit_weights.sum(1), self.residuals.sum(1)
        # The square of a sum, less the squares of its terms, leaves the products of all pairs.
        pair_weight = float(weights @ weights - self.squared_weights.sum())
        pair_products = residuals @ residuals - self.variances @ self.squared_weights
        pooled_variance = self.variances @ self.weights / self.weights.sum()
        return float(np.clip(pair_products / pooled_variance / max(pair_weight, _ZERO_TOTAL), 0, 1))


def _weighted(values: Array | None, weights: Floats | None) -> Array | None:
    """values × weights, where None stands for all ones."""
    if values is None:
        return weights
    if weights is None:
        return values
    return values * weights


def _effective_units(weights: Array) -> Floats:
    """Kish's effective number of units, (Σw)² / Σw², along the first axis."""
    return np.nan_to_num(ratio(weights.sum(0) ** 2, np.square(weights, dtype=float).sum(0)))


def _degrees(squares: Floats, units: ArrayLike) -> Floats:
    """The degrees of freedom of a variance Σd², given the squares d²: min(units − 1, 3 (Σd²)² / Σd⁴).

    This is Satterthwaite's form, scaled so that normal terms, whose kurtosis is 3, give about their number. It is lower
    where a few units make most of the variance.
    """
    return np.fmin(np.asarray(units) - 1, ratio(3 * squares.sum(0) ** 2, np.square(squares).sum(0)))


def _jackknife_error(changes: Floats, units: float) -> StandardError:
    """From the change d that leaving out each unit makes: error = √Σd², and skew = Σd³ / (Σd²)^1.5."""
    scale = float(np.abs(changes).max())  # keeps fourth powers in range
    if not scale:
        return StandardError(0, 0, units - 1)
    changes = changes / scale
    squares = np.square(changes)
    sum_squares = float(squares.sum())
    skew = float(squares @ changes) / sum_squares**1.5
    return StandardError(scale * math.sqrt(sum_squares), skew, float(_degrees(squares, units)))


def _share_sizes(share: ArrayLike, changes: Floats, unit_weights: Floats) -> Floats:
    """How many independent rows would give a share p its jackknife variance (Korn and Graubard, 1998).

    That is p(1 − p) / variance × (z / t)². `changes` is how far leaving out each unit moves the share.
    A share of 0 or 1 shows no variance, and is worth only its units.
    """
    units, squares = _effective_units(unit_weights), np.square(changes)
    spread = np.multiply(share, np.subtract(1, share))
    variance = squares.sum(0) * (1 - 1 / np.maximum(units, 2))
    with np.errstate(divide="ignore", invalid="ignore"):
        t = np.vectorize(student)(_degrees(squares, units))
        sizes = spread / np.maximum(variance, _ZERO_VARIANCE) * (Z95 / t) ** 2
    is_measured = np.isfinite(sizes) & (spread > _ZERO_SPREAD) & (units > 1 + _ZERO_TOTAL)
    return np.where(is_measured, sizes, units)


def _rate_sizes(hits: Floats, weights: Floats) -> Floats:
    """`_share_sizes` for the rates Σhits / Σweights, which are summed over the units on the first axis."""
    rate = ratio(hits.sum(0), weights.sum(0))
    changes = ratio(hits - rate * weights, weights.sum(0) - weights)
    return _share_sizes(rate, changes, weights)


@cached
def _unit_counts(summary: Summary, *, sampling: UnitSampling) -> tuple[Counts, Counts]:
    """Each unit's counts, and the counts without it."""
    unit_counts = summary.cells.counts_by(summary.rows, summary.predicted, *sampling.pools(summary.cells.width))
    return unit_counts, unit_counts.leaving_each_out()
