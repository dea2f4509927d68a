"""Metrics made of a loss on each row."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from evalcore.arrays import Z95, Floats
from evalcore.metrics.estimate import Difference, Estimate, Interval, UndefinedError
from evalcore.metrics.intervals import effective_rows, normal_difference, share_interval, skewed_interval, student
from evalcore.metrics.metric import Metric
from evalcore.metrics.summary import Pairing, Summary
from evalcore.predictions import Predictions


def total_mass(rows: Predictions) -> float:
    return float(len(rows) if rows.mass is None else rows.mass.sum())


def mean(rows: Predictions, values: Floats) -> float:
    return float(values.mean() if rows.mass is None else values @ rows.mass / rows.mass.sum())


def effective_size(rows: Predictions) -> float:
    return len(rows) if rows.spread is None else effective_rows(total_mass(rows), rows.spread.sum())


def error_and_skew(rows: Predictions, deviations: Floats) -> tuple[float, float]:
    """The standard error and the skewness of a weighted mean, from each row's distance to it."""
    squares = deviations * deviations
    if rows.spread is not None:
        squares *= rows.spread
    size, second = effective_size(rows), float(squares.sum())
    third = float(squares @ (deviations if rows.weights is None else deviations * rows.weights))
    error = math.sqrt(second * size / max(size - 1, 1)) / total_mass(rows)
    return error, third / second / math.sqrt(second) if second > 0 else 0.0


@dataclass(frozen=True, kw_only=True, eq=False)
class LossMetric(Metric):
    """The mean of `loss`, passed through `finish`, which must rise or fall throughout.

    With `relative_to`, the mean is first divided by the mean of that second loss. `ceiling` is the largest value
    possible, where that depends on the task.
    """

    loss: Callable[[Predictions], Floats]
    relative_to: Callable[[Predictions], Floats] | None = None
    finish: Callable[[float], float] = float
    ceiling: Callable[[Predictions], float] = lambda rows: math.inf
    bounds: Interval = (0, math.inf)

    def _centre(self, rows: Predictions) -> tuple[float, Floats]:
        """The value before `finish`, and how far each row pulls it."""
        losses = self.loss(rows)
        value = mean(rows, losses)
        if self.relative_to is None:
            return value, losses - value
        scale = mean(rows, others := self.relative_to(rows))
        if scale == 0:
            raise UndefinedError("the true values are too close together")
        return value / scale, (losses - value / scale * others) / scale

    def _estimate(self, summary: Summary, average: str, code: int | None) -> Estimate:
        rows = summary.rows
        value = self._centre(rows)[0]
        if not abs(value) < 1e150:
            raise UndefinedError("it is too large to compute")

        def interval() -> Interval:
            ends = self._ends(rows, value) if self._varies(rows, value) else self._ends_without_variation(rows, value)
            low, high = sorted(self.finish(end if self.better == "zero" else max(end, 0)) for end in ends)
            return self.clipped((low, min(high, self.ceiling(rows))))

        return Estimate(self.finish(value), interval)

    def _varies(self, rows: Predictions, value: float) -> bool:
        losses = self.loss(rows)
        return bool(np.ptp(losses) > 1e-12 * np.abs(losses[0])) or (self.relative_to is not None and value > 0)

    def _ends(self, rows: Predictions, value: float) -> Interval:
        error, skew = error_and_skew(rows, self._centre(rows)[1])
        if self.relative_to is None or value == 0:
            return skewed_interval(value, error, skew, effective_size(rows))
        low, high = skewed_interval(0, error / value, skew, effective_size(rows))  # a ratio is steadier in logs
        return value * math.exp(low), value * math.exp(min(high, 50))

    def _ends_without_variation(self, rows: Predictions, value: float) -> Interval:
        """All rows have the same loss, so allow for the share of rows unseen being right, or as bad as a guess."""
        unseen = share_interval(0, effective_size(rows))[1]
        guess = 1.0
        if rows.task == "regression":
            guessing = replace(rows, predicted=np.full(len(rows), mean(rows, rows.truth)))
            guess = (float(np.std(rows.truth)) if self.better == "zero" else self._centre(guessing)[0]) or 1.0
        reach = unseen * max(guess, abs(value))
        return value - (reach if self.better == "zero" else unseen * value), value + reach

    def _difference(self, pairing: Pairing, average: str, value: float) -> Difference:
        rows = pairing.model.rows
        (before, was_pulled), (after, is_pulled) = (
            self._centre(side.rows) for side in (pairing.baseline, pairing.model)
        )
        # The test is on the losses themselves; this slope carries its interval through `finish`.
        slope = abs(value / (after - before)) if after != before else 1.0
        error = error_and_skew(rows, is_pulled - was_pulled)[0]
        return normal_difference(value, slope * error, student(effective_size(rows)))


@dataclass(frozen=True, kw_only=True, eq=False)
class MedianLossMetric(LossMetric):
    """The median of `loss`, between the order statistics that a binomial count allows."""

    def _quantiles(self, rows: Predictions) -> tuple[Floats, float, list[float]]:
        losses, reach = self.loss(rows), min(0.5, Z95 / 2 / math.sqrt(effective_size(rows)))
        shares = np.array([0.5 - reach, 0.5 - 1e-12, 0.5 + 1e-12, 0.5 + reach])
        low, below, above, high = np.quantile(losses, shares, weights=rows.mass, method="inverted_cdf")
        return losses, reach, [float(low), float(below + above) / 2, float(high)]

    def _centre(self, rows: Predictions) -> tuple[float, Floats]:
        losses, reach, (low, median, high) = self._quantiles(rows)
        return median, np.sign(losses - median) * (high - low) / (4 * reach)

    def _varies(self, rows: Predictions, value: float) -> bool:
        return bool(np.ptp(self.loss(rows)) > 1e-12 * value)

    def _ends(self, rows: Predictions, value: float) -> Interval:
        low, _, high = self._quantiles(rows)[2]
        return low, high
