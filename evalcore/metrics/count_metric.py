"""Metrics that are a function of the counts."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from evalcore.arrays import Floats, ratio
from evalcore.metrics.counts import Counts
from evalcore.metrics.estimate import Difference, Estimate, Interval, UndefinedError
from evalcore.metrics.intervals import effective_rows, mcnemar, normal_difference, share_interval
from evalcore.metrics.metric import Metric
from evalcore.metrics.summary import Pairing, Summary
from evalcore.wording import quoted


@dataclass(frozen=True, kw_only=True, eq=False)
class CountMetric(Metric):
    """The value is `top / bottom`, and `undefined` says why when the bottom is zero.

    A proportion of rows gets Wilson's interval. `among` names the true classes, in a binary task, whose rows it is a
    share of; two models are then compared by McNemar's test.
    """

    top: Callable[[Counts], Floats]
    bottom: Callable[[Counts], Floats]
    undefined: str = "there are no rows"
    is_proportion: bool = False
    among: tuple[int, ...] = ()

    @property
    def uses_threshold(self) -> bool:
        return True

    def of(self, counts: Counts) -> Floats:
        return ratio(self.top(counts), self.bottom(counts))

    def _overall(self, counts: Counts, observed: Summary, average: str) -> Floats:
        """One value from counts with a class axis. Which classes count is settled on the observed rows."""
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
        if code is not None:
            values = self.of(summary.class_draws(code))
        else:
            values = self._overall(summary.draws, summary, average)
            if summary.rows.task != "binary":
                # A curved function is biased on small classes, and an average over many keeps all of that bias.
                values = values - np.nanmean(values) + self._overall(summary.draws.mean(), summary, average)
        low, high = np.quantile(values[~np.isnan(values)], [0.025, 0.975])
        return self.clipped((low, high))

    def _difference(self, pairing: Pairing, average: str, value: float) -> Difference:
        before, after = (
            self._overall(draws, side, average)
            for draws, side in zip(pairing.draws, (pairing.baseline, pairing.model), strict=True)
        )
        found = normal_difference(value, float(np.nanstd(after - before)))
        rows = pairing.model.rows
        if not self.among or rows.weights is not None or (self.per_class and rows.task != "binary"):
            return found
        truth, *answers = pairing.cells.answers
        was_right, is_right = ((answer == truth).reshape(len(truth), -1).all(axis=1) for answer in answers)
        mass = pairing.cells.mass * (np.isin(truth, self.among) if self.per_class else 1)
        return replace(found, p=mcnemar(mass[was_right & ~is_right].sum(), mass[is_right & ~was_right].sum()))
