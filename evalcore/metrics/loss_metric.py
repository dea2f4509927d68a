"""Metrics made of a loss on each row."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from evalcore.arrays import Z95, Floats, rising_order
from evalcore.memo import remembered
from evalcore.metrics.estimate import Difference, Estimate, Interval, UndefinedError
from evalcore.metrics.intervals import share_interval, t_test
from evalcore.metrics.means import Scatter, effective_size, mean
from evalcore.metrics.metric import Metric
from evalcore.metrics.summary import Pairing, Summary
from evalcore.predictions import Predictions

Loss = Callable[[Predictions], Floats]


@dataclass(frozen=True, kw_only=True, eq=False)
class LossMetric(Metric):
    """The mean of `loss`, passed through `finish`, which must rise or fall throughout.

    With `relative_to`, the mean is first divided by the mean of that second loss. `ceiling` is the largest value
    possible, where that depends on the task.
    """

    loss: Loss
    relative_to: Loss | None = None
    finish: Callable[[float], float] = float
    ceiling: Callable[[Predictions], float] = lambda rows: math.inf
    bounds: Interval = (0, math.inf)

    def _centre(self, rows: Predictions) -> float:
        """The value before `finish`."""
        if self.relative_to is None:
            return _mean_loss(rows, self.loss)
        if (scale := _mean_loss(rows, self.relative_to)) == 0:
            raise UndefinedError("the true values are too close together")
        return _mean_loss(rows, self.loss) / scale

    def _terms(self, rows: Predictions) -> Floats:
        """A number for each row, whose mean varies as the centre does."""
        if self.relative_to is None:
            return self.loss(rows)
        return (self.loss(rows) - self._centre(rows) * self.relative_to(rows)) / _mean_loss(rows, self.relative_to)

    def _estimate(self, summary: Summary, average: str, code: int | None) -> Estimate:
        rows = summary.rows
        centre = self._centre(rows)
        if not abs(centre) < 1e150:
            raise UndefinedError("it is too large to compute")

        def interval() -> Interval:
            ends = self._ends(rows, centre) or self._ends_without_variation(rows, centre)
            low, high = sorted(self.finish(end if self.better == "zero" else max(end, 0)) for end in ends)
            return self.clipped((low, min(high, self.ceiling(rows))))

        return Estimate(self.finish(centre), interval)

    def _ends(self, rows: Predictions, centre: float) -> Interval | None:
        """None if the rows do not vary."""
        scatter = Scatter.of(rows, self._terms(rows))
        if not scatter.error:
            return None
        if self.relative_to is None:
            return scatter.around(centre)
        low, high = replace(scatter, error=scatter.error / centre).around(0)  # a ratio is steadier in logs
        return centre * math.exp(low), centre * math.exp(min(high, 50))

    def _ends_without_variation(self, rows: Predictions, centre: float) -> Interval:
        """All rows have the same loss, so allow for the share of rows unseen being right, or as bad as a guess."""
        unseen = share_interval(0, effective_size(rows))[1]
        reach = unseen * max(self._size_of_a_guess(rows) or 1.0, abs(centre))
        return centre - (reach if self.better == "zero" else unseen * centre), centre + reach

    def _size_of_a_guess(self, rows: Predictions) -> float:
        if rows.task != "regression":
            return 1.0
        guessing = replace(rows, predicted=np.full(len(rows), mean(rows, rows.truth)))
        return mean(rows, np.abs(self.loss(guessing))) if self.better == "zero" else self._centre(guessing)

    def _difference(self, pairing: Pairing, average: str, value: float) -> Difference:
        before, after = pairing.baseline.rows, pairing.model.rows
        size = effective_size(after)
        return t_test(value, self._paired_error(before, after, value), size - 1, size)

    def _paired_error(self, before: Predictions, after: Predictions, value: float) -> float:
        # The test is on the losses themselves; this slope carries its interval through `finish`.
        change = self._centre(after) - self._centre(before)
        slope = abs(value / change) if change else 1.0
        return slope * Scatter.of(after, self._terms(after) - self._terms(before)).error


@dataclass(frozen=True, kw_only=True, eq=False)
class MedianLossMetric(LossMetric):
    """The median of `loss`, between the order statistics that a binomial count allows."""

    def _centre(self, rows: Predictions) -> float:
        return _median(rows, self.loss)[1]

    def _ends(self, rows: Predictions, centre: float) -> Interval | None:
        low, _, high = _median(rows, self.loss)
        return (low, high) if high - low > 1e-12 * centre else None

    def _paired_error(self, before: Predictions, after: Predictions, value: float) -> float:
        """The paired error of the share of losses above the medians, times how far a median moves with that share."""
        size, midpoint = effective_size(after), self._centre(before) + value / 2
        changes = (self.loss(after) > midpoint).astype(float) - (self.loss(before) > midpoint)
        width = float(np.mean([np.ptp(_median(rows, self.loss)) for rows in (before, after)]))
        # Among tied losses, such as ratings, a few rows can tip a median over a whole step.
        steepest = abs(value) / max(abs(mean(after, changes)), 1 / size)
        return max(width * math.sqrt(size) / Z95, steepest) * Scatter.of(after, changes).error


@remembered(16)
def _mean_loss(rows: Predictions, loss: Loss) -> float:
    return mean(rows, loss(rows))


@remembered(2)
def _median(rows: Predictions, loss: Loss) -> tuple[float, float, float]:
    """The low end of its interval, the median, and the high end."""
    losses, size = loss(rows), effective_size(rows)
    reach = min(0.5 - 1e-12, Z95 / 2 / math.sqrt(size) + 0.5 / size)
    shares = np.array([0.5 - reach, 0.5 - 1e-12, 0.5 + 1e-12, 0.5 + reach])
    if rows.mass is None:
        found = np.quantile(losses, shares, method="inverted_cdf")
    else:
        order = rising_order(losses)
        running = np.cumsum(rows.mass[order])
        found = losses[order[np.searchsorted(running, shares * running[-1])]]
    low, below, above, high = found.tolist()
    return low, (below + above) / 2, high
