"""Metrics that are a function of the counts."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from evalcore.errors import UndefinedError
from evalcore.metrics.metric import Metric
from evalcore.stats.estimate import Difference, Estimate, Interval
from evalcore.stats.intervals import share_interval, student
from evalcore.stats.sampling import sampling
from evalcore.stats.summary import Pairing, Summary
from evalcore.stats.tests import t_test
from evalcore.tasks.counts import Counts
from evalcore.tasks.discrete import Discrete
from evalcore.util.arrays import Z95, Floats, ratio
from evalcore.util.messages import message

_INTERVAL_QUANTILES = (0.025, 0.975)  # the middle 95% of the draws
_STEP = 1e-7  # of the rows, by which a count is moved to find a gradient
_MOST_PRICED_CLASSES = 300  # the gradient takes their square; among more, all mistakes count alike


@dataclass(frozen=True, kw_only=True, eq=False)
class CountMetric(Metric):
    """The value is `top / bottom`, and `undefined` says why when the bottom is zero, given the class's name.

    A proportion of rows gets Wilson's interval. `among` names the true classes, in a binary task, whose rows it is a
    share of; two models are then compared by McNemar's test. `over_true_classes` ignores classes that no row is in.
    A binary metric `of_other_class` reads the negative class's counts, in which an answer that is no class is wrong.
    """

    top: Callable[[Counts], Floats]
    bottom: Callable[[Counts], Floats]
    undefined: Callable[[str], str] = lambda name: message("there are no rows")
    is_proportion: bool = False
    among: tuple[int, ...] = ()
    over_true_classes: bool = False
    of_other_class: bool = False

    @property
    def uses_threshold(self) -> bool:
        return True

    def of(self, counts: Counts) -> Floats:
        return ratio(self.top(counts), self.bottom(counts))

    def at_thresholds(self, positive: Counts, observed: Summary[Discrete]) -> Floats:
        """From a binary task's counts of the positive class, at any thresholds."""
        # Each count for the negative class, then for the positive one.
        by_class = [
            (positive.tn, positive.tp),
            (positive.fn, positive.fp),
            (positive.fp, positive.fn),
            (positive.tp, positive.tn),
        ]
        others = [np.zeros_like(positive.tp)] * len(observed.rows.other_answers)
        tp, fp, fn, tn = (np.stack([*pair, *others], axis=-1) for pair in by_class)
        return self._overall(Counts(tp, fp, fn, tn, positive.exact, positive.total), observed, "macro")

    def row_losses(self, summary: Summary[Discrete], average: str, priced_on: Summary[Discrete]) -> Floats:
        """What each row's mistake takes from the metric, by its gradient at the counts of `priced_on`.

        A mistake is a miss of one class, a false alarm of another, and one row fewer that is wholly right.
        """
        counts, size = priced_on.counts, len(priced_on.counts.tp)
        if size > _MOST_PRICED_CLASSES or summary.rows.decisions_per_row > 1:
            return summary.errors.astype(float)
        step = _STEP * float(counts.total)
        steps = step * np.identity(2 * size + 1)
        misses, alarms, wrong = steps[:, :size], steps[:, size:-1], steps[:, -1]
        total = np.full(len(steps), counts.total)
        moved = Counts(
            counts.tp - misses, counts.fp + alarms, counts.fn + misses, counts.tn - alarms, counts.exact - wrong, total
        )
        change = self._overall(moved, priced_on, average) - self._overall(counts, priced_on, average)
        prices = np.nan_to_num(change if self.better == "lower" else -change) / step
        return summary.is_wrong * (prices[summary.rows.truth] + prices[size:][summary.predicted] + prices[-1])

    def _of_class(self, counts: Counts, code: int) -> Counts:
        return counts.of_class(1 - code if self.of_other_class else code)

    def _overall(self, counts: Counts, observed: Summary[Discrete], average: str) -> Floats:
        """One value from counts with a class axis. Which classes count is settled on the observed rows.

        The micro average pools the counts. The others are Σ share × value / Σ share, with equal shares (macro) or each
        class's true rows (weighted). An undefined value counts as 0, unless all are undefined.
        """
        if self.over_true_classes:
            return self.of(counts.of_classes(observed.counts.actual > 0))
        if not self.per_class:
            return self.of(counts)
        if observed.rows.positive is not None:
            return self.of(self._of_class(counts, observed.rows.positive))
        if average == "micro":
            return self.of(counts.pooled())
        is_defined = (self.bottom(observed.counts) > 0) & observed.counts.is_ever_true
        values = np.nan_to_num(self.of(counts)) * is_defined
        shares = counts.actual if average == "weighted" else observed.counts.is_ever_true
        return ratio((values * shares).sum(-1), shares.sum(-1) * is_defined.any())

    def _estimate(self, summary: Summary[Discrete], average: str, code: int | None) -> Estimate:
        """A proportion gets Wilson's interval, and any other value a bootstrap's. Units may widen either."""

        def selected(counts: Counts) -> Counts:
            return counts if code is None else self._of_class(counts, code)

        def value_of(counts: Counts) -> Floats:
            return self._overall(counts, summary, average) if code is None else self.of(selected(counts))

        def weight_behind(counts: Counts) -> Floats:
            return counts.total if code is None else self.bottom(selected(counts))

        value = float(value_of(summary.counts))
        if np.isnan(value):
            whose = message("a class that occurs") if code is None else summary.rows.label(code)
            raise UndefinedError(self.undefined(whose))
        value = float(np.clip(value, *self.bounds))
        size = None
        if self.is_proportion and (code is not None or not self.per_class):
            size = sampling(summary.rows).proportion_size(
                summary, lambda counts: self.top(selected(counts)), lambda counts: self.bottom(selected(counts))
            )

        def interval() -> Interval:
            low, high = self._resampled(summary, average, code) if size is None else share_interval(value, size)
            wider = sampling(summary.rows).count_interval(summary, value_of, weight_behind, self.bounds)
            return (low, high) if wider is None else (min(low, wider[0]), max(high, wider[1]))

        basis = size
        if size is None and code is not None:
            basis = float(summary.row_counts.actual[code])
        return Estimate(value, interval, basis=basis)

    def _resampled(self, summary: Summary[Discrete], average: str, code: int | None) -> Interval:
        """The percentile interval of a Bayesian bootstrap of the counts."""
        if code is not None:
            values = self.of(sampling(summary.rows).resample_class(summary, code))
        else:
            (draws,) = sampling(summary.rows).resample(summary)
            values = self._overall(draws, summary, average)
            if summary.rows.positive is None:
                values = self._corrected(values, draws, summary, average)
        low, high = np.nanquantile(values, _INTERVAL_QUANTILES)
        return self.clipped((low, high))

    def _corrected(self, values: Floats, draws: Counts, summary: Summary[Discrete], average: str) -> Floats:
        """The drawn values, corrected for the bias and the lost variance of small classes.

        An average over many classes keeps both faults. The bias is the mean of the values less the value at the mean
        counts. The draws are centred on that value less the bias, and stretched by `_widening` × t / z.
        """
        at_mean_counts = self._overall(draws.mean(), summary, average)
        mean_value, rows_per_rate = np.nanmean(values), self._rows_per_rate(summary, average)
        bias = mean_value - at_mean_counts
        stretch = _widening(rows_per_rate) * student(_degrees(summary, rows_per_rate)) / Z95
        return at_mean_counts - bias + stretch * (values - mean_value)

    def _rows_per_rate(self, summary: Summary[Discrete], average: str) -> float:
        """How many rows stand behind a typical one of the rates that make up the value."""
        sizes = sampling(summary.rows).class_sizes(summary)
        if summary.rows.positive is not None:
            return float(sizes.min())
        if self.over_true_classes or (self.per_class and average == "macro"):
            return float(1 / np.mean(1 / sizes))  # the harmonic mean, since a rate's variance goes as 1 / size
        if self.per_class and average == "weighted":
            return float(sizes.mean())
        return sampling(summary.rows).size

    def _difference(self, pairing: Pairing[Discrete], average: str, value: float) -> Difference:
        """A t test on the bootstrap's standard error of the difference. McNemar's p-value is used where it applies."""
        sides, rows = (pairing.baseline, pairing.model), pairing.model.rows
        before, after = (
            self._overall(draws, side, average)
            for draws, side in zip(sampling(rows).resample(pairing), sides, strict=True)
        )
        error, size = float(np.nanstd(after - before)), sampling(rows).size
        is_share_of_fixed_rows = self.among and (rows.positive is not None or not self.per_class)
        if is_share_of_fixed_rows:
            p = sampling(rows).exact_paired_test(pairing, self.among if self.per_class else None)
            if p is not None:
                return replace(t_test(value, error, size - 1, size), p=p)
        rows_per_rate = sum(self._rows_per_rate(side, average) for side in sides) / 2
        error, degrees = error * _widening(rows_per_rate), _degrees(pairing.model, rows_per_rate)
        baseline, model = (partial(self._overall, observed=side, average=average) for side in sides)
        if (wider := sampling(rows).paired_count_error(pairing, baseline, model)) is not None:
            error, degrees = max(error, wider.error), min(degrees, wider.degrees)
        return t_test(value, error, degrees, sampling(rows).units)


def _degrees(summary: Summary[Discrete], rows_per_rate: float) -> float:
    """Degrees of freedom: the rows behind all the rates, scaled down for uneven weights, less one."""
    rates = len(sampling(summary.rows).class_sizes(summary)) if summary.rows.positive is None else 1
    return min(rows_per_rate * rates, sampling(summary.rows).size) * sampling(summary.rows).evenness - 1


def _widening(rows: float) -> float:
    """√((n + 1) / (n − 1)). The draws give a rate the variance p(1 − p) / (n + 1), where n − 1 would be unbiased."""
    return math.sqrt((rows + 1) / max(rows - 1, 1))
