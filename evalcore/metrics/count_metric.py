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


@dataclass(frozen=True, kw_only=True, eq=False)
class CountMetric(Metric):
    """The value is `top / bottom`, and `undefined` says why when the bottom is zero.

    A proportion of rows gets Wilson's interval. `among` names the true classes, in a binary task, whose rows it is a
    share of; two models are then compared by McNemar's test. `over_true_classes` ignores classes that no row is in.
    A binary metric `of_other_class` reads the negative class's counts, in which an answer that is no class is wrong.
    """

    top: Callable[[Counts], Floats]
    bottom: Callable[[Counts], Floats]
    undefined: str = "there are no rows"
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
        both = [
            (positive.tn, positive.tp),
            (positive.fn, positive.fp),
            (positive.fp, positive.fn),
            (positive.tp, positive.tn),
        ]
        others = [np.zeros_like(positive.tp)] * len(observed.rows.other_answers)
        tp, fp, fn, tn = (np.stack([*pair, *others], axis=-1) for pair in both)
        return self._overall(Counts(tp, fp, fn, tn, positive.exact, positive.total), observed, "macro")

    def _of_class(self, counts: Counts, code: int) -> Counts:
        return counts.of_class(1 - code if self.of_other_class else code)

    def _overall(self, counts: Counts, observed: Summary[Discrete], average: str) -> Floats:
        """One value from counts with a class axis. Which classes count is settled on the observed rows."""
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
        def own(counts: Counts) -> Counts:
            return counts if code is None else self._of_class(counts, code)

        value = float(self._overall(summary.counts, summary, average) if code is None else self.of(own(summary.counts)))
        if np.isnan(value):
            whose = "a class that occurs" if code is None else summary.rows.label(code)
            raise UndefinedError(self.undefined.replace("{class}", whose))
        value = float(np.clip(value, *self.bounds))
        size = None
        if self.is_proportion and (code is not None or not self.per_class):
            size = sampling(summary.rows).proportion_size(
                summary, lambda c: self.top(own(c)), lambda c: self.bottom(own(c))
            )

        def interval() -> Interval:
            low, high = self._resampled(summary, average, code) if size is None else share_interval(value, size)
            wider = sampling(summary.rows).count_interval(
                summary,
                lambda c: self._overall(c, summary, average) if code is None else self.of(own(c)),
                lambda c: c.total if code is None else self.bottom(own(c)),
                self.bounds,
            )
            return (low, high) if wider is None else (min(low, wider[0]), max(high, wider[1]))

        basis = size if size is not None or code is None else float(summary.row_counts.actual[code])
        return Estimate(value, interval, basis=basis)

    def _resampled(self, summary: Summary[Discrete], average: str, code: int | None) -> Interval:
        if code is not None:
            values = self.of(sampling(summary.rows).resample_class(summary, code))
        else:
            (draws,) = sampling(summary.rows).resample(summary)
            values = self._overall(draws, summary, average)
            if summary.rows.positive is None:
                values = self._corrected(values, draws, summary, average)
        low, high = np.nanquantile(values, [0.025, 0.975])
        return self.clipped((low, high))

    def _corrected(self, values: Floats, draws: Counts, summary: Summary[Discrete], average: str) -> Floats:
        """Small classes bias a rate and hide some of its variance, and an average over many keeps both faults."""
        centre = self._overall(draws.mean(), summary, average)
        drawn, behind = np.nanmean(values), self._rows_per_rate(summary, average)
        stretch = _widening(behind) * student(_degrees(summary, behind)) / Z95
        return centre - (drawn - centre) + stretch * (values - drawn)

    def _rows_per_rate(self, summary: Summary[Discrete], average: str) -> float:
        """How many rows stand behind a typical one of the rates that make up the value."""
        sizes = sampling(summary.rows).class_sizes(summary)
        if summary.rows.positive is not None:
            return float(sizes.min())
        if self.over_true_classes or (self.per_class and average == "macro"):
            return float(1 / np.mean(1 / sizes))
        return float(sizes.mean()) if self.per_class and average == "weighted" else sampling(summary.rows).size

    def _difference(self, pairing: Pairing[Discrete], average: str, value: float) -> Difference:
        sides, rows = (pairing.baseline, pairing.model), pairing.model.rows
        before, after = (
            self._overall(draws, side, average)
            for draws, side in zip(sampling(rows).resample(pairing), sides, strict=True)
        )
        error, size = float(np.nanstd(after - before)), sampling(rows).size
        is_of_rows = self.among and (rows.positive is not None or not self.per_class)
        p = sampling(rows).exact_paired_test(pairing, self.among if self.per_class else None) if is_of_rows else None
        if p is not None:
            return replace(t_test(value, error, size - 1, size), p=p)
        behind = sum(self._rows_per_rate(side, average) for side in sides) / 2
        error, degrees = error * _widening(behind), _degrees(pairing.model, behind)
        baseline, model = (partial(self._overall, observed=side, average=average) for side in sides)
        if (wider := sampling(rows).paired_count_error(pairing, baseline, model)) is not None:
            error, degrees = max(error, wider.error), min(degrees, wider.degrees)
        return t_test(value, error, degrees, sampling(rows).units)


def _degrees(summary: Summary[Discrete], rows_per_rate: float) -> float:
    rates = len(sampling(summary.rows).class_sizes(summary)) if summary.rows.positive is None else 1
    return min(rows_per_rate * rates, sampling(summary.rows).size) * sampling(summary.rows).evenness - 1


def _widening(rows: float) -> float:
    """The draws give a rate the variance p(1 − p) / (n + 1), where n − 1 would be unbiased."""
    return math.sqrt((rows + 1) / max(rows - 1, 1))
