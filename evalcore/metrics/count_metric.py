"""Metrics that are a function of the counts."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from evalcore.arrays import Z95, Floats, ratio
from evalcore.metrics.counts import Counts
from evalcore.metrics.estimate import Difference, Estimate, Interval, UndefinedError
from evalcore.metrics.intervals import effective_rows, mcnemar, share_interval, student, t_test
from evalcore.metrics.means import effective_size, evenness
from evalcore.metrics.metric import Metric
from evalcore.metrics.summary import Pairing, Summary
from evalcore.wording import quoted


@dataclass(frozen=True, kw_only=True, eq=False)
class CountMetric(Metric):
    """The value is `top / bottom`, and `undefined` says why when the bottom is zero.

    A proportion of rows gets Wilson's interval. `among` names the true classes, in a binary task, whose rows it is a
    share of; two models are then compared by McNemar's test. `over_true_classes` ignores classes that no row is in.
    """

    top: Callable[[Counts], Floats]
    bottom: Callable[[Counts], Floats]
    undefined: str = "there are no rows"
    is_proportion: bool = False
    among: tuple[int, ...] = ()
    over_true_classes: bool = False

    @property
    def uses_threshold(self) -> bool:
        return True

    def of(self, counts: Counts) -> Floats:
        return ratio(self.top(counts), self.bottom(counts))

    def _overall(self, counts: Counts, observed: Summary, average: str) -> Floats:
        """One value from counts with a class axis. Which classes count is settled on the observed rows."""
        if self.over_true_classes:
            return self.of(counts.of_classes(observed.counts.actual > 0))
        if not self.per_class:
            return self.of(counts)
        if observed.rows.task == "binary":
            return self.of(counts.of_class(1))
        if average == "micro":
            return self.of(counts.pooled())
        is_defined = self.bottom(observed.counts) > 0
        values = np.nan_to_num(self.of(counts)) * is_defined
        shares = counts.actual if average == "weighted" else observed.counts.is_present
        return ratio((values * shares).sum(-1), shares.sum(-1) * is_defined.any())

    def _estimate(self, summary: Summary, average: str, code: int | None) -> Estimate:
        def own(counts: Counts) -> Counts:
            return counts if code is None else counts.of_class(code)

        value = float(self._overall(summary.counts, summary, average) if code is None else self.of(own(summary.counts)))
        if np.isnan(value):
            whose = "any label" if code is None else quoted(summary.rows.classes[code])
            raise UndefinedError(self.undefined.replace("{class}", whose))
        value = float(np.clip(value, *self.bounds))
        if self.is_proportion and (code is not None or not self.per_class):
            rows = effective_rows(float(self.bottom(own(summary.counts))), float(self.bottom(own(summary.spreads))))
            return Estimate(value, lambda: share_interval(value, rows), basis=rows)
        basis = None if code is None else float(summary.row_counts.actual[code])
        return Estimate(value, lambda: self._resampled(summary, average, code), basis=basis)

    def _resampled(self, summary: Summary, average: str, code: int | None) -> Interval:
        values = self._overall(summary.draws, summary, average) if code is None else self.of(summary.class_draws(code))
        if code is None and summary.rows.task != "binary":
            values = self._corrected(values, summary, average)
        low, high = np.nanquantile(values, [0.025, 0.975])
        return self.clipped((low, high))

    def _corrected(self, values: Floats, summary: Summary, average: str) -> Floats:
        """Small classes bias a rate and hide some of its variance, and an average over many keeps both faults."""
        centre = self._overall(summary.draws.mean(), summary, average)
        drawn, behind = np.nanmean(values), self._rows_per_rate(summary, average)
        stretch = _widening(behind) * student(_degrees(summary, behind)) / Z95
        return centre - (drawn - centre) + stretch * (values - drawn)

    def _rows_per_rate(self, summary: Summary, average: str) -> float:
        """How many rows stand behind a typical one of the rates that make up the value."""
        sizes = summary.class_sizes
        if summary.rows.task == "binary":
            return float(sizes.min())
        if self.over_true_classes or (self.per_class and average == "macro"):
            return float(1 / np.mean(1 / sizes))
        return float(sizes.mean()) if self.per_class and average == "weighted" else effective_size(summary.rows)

    def _difference(self, pairing: Pairing, average: str, value: float) -> Difference:
        sides, rows = (pairing.baseline, pairing.model), pairing.model.rows
        before, after = (self._overall(draws, side, average) for draws, side in zip(pairing.draws, sides, strict=True))
        error, size = float(np.nanstd(after - before)), effective_size(rows)
        if self.among and rows.weights is None and (rows.task == "binary" or not self.per_class):
            return replace(t_test(value, error, size - 1, size), p=self._mcnemar(pairing))
        behind = sum(self._rows_per_rate(side, average) for side in sides) / 2
        return t_test(value, error * _widening(behind), _degrees(pairing.model, behind), size)

    def _mcnemar(self, pairing: Pairing) -> float:
        truth, *answers = pairing.cells.answers
        was_right, is_right = ((answer == truth).reshape(len(truth), -1).all(axis=1) for answer in answers)
        mass = pairing.cells.mass * (np.isin(truth, self.among) if self.per_class else 1)
        return mcnemar(mass[was_right & ~is_right].sum(), mass[is_right & ~was_right].sum())


def _degrees(summary: Summary, rows_per_rate: float) -> float:
    rates = 1 if summary.rows.task == "binary" else len(summary.class_sizes)
    return min(rows_per_rate * rates, effective_size(summary.rows)) * evenness(summary.rows) - 1


def _widening(rows: float) -> float:
    """The draws give a rate the variance p(1 − p) / (n + 1), where n − 1 would be unbiased."""
    return math.sqrt((rows + 1) / max(rows - 1, 1))
