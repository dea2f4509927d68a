"""Metrics made of a loss on each row."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evalcore.errors import UndefinedError
from evalcore.metrics.metric import Metric
from evalcore.stats.estimate import Difference, Estimate, Interval
from evalcore.stats.intervals import share_interval
from evalcore.stats.sampling import sampling
from evalcore.stats.summary import Pairing, Summary
from evalcore.stats.tests import t_test
from evalcore.tasks.discrete import Discrete
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Z95, Floats, rising_order, spaced
from evalcore.util.cache import cached, cached_recently

Loss = Callable[[Any], Floats]  # of the rows of the metric's task


@dataclass(frozen=True, kw_only=True, eq=False)
class LossMetric(Metric):
    """The mean of `loss`, passed through `finish`, which must rise or fall throughout.

    With `relative_to`, the mean is first divided by the mean of that second loss. `ceiling` is the largest value
    possible, where that depends on the task. Where the loss `is_wild`, its mean has no upper end.
    """

    loss: Loss
    relative_to: Loss | None = None
    finish: Callable[[float], float] = float
    ceiling: Callable[[Any], float] = lambda rows: math.inf
    bounds: Interval = (0, math.inf)
    undefined: str = "the true values are too close together"
    is_wild: Callable[[Any], bool] = lambda rows: False

    def row_losses(self, summary: Summary) -> Floats:
        return self.loss(summary.rows)

    def _centre(self, rows: Predictions) -> float:
        """The value before `finish`."""
        if self.relative_to is None:
            return _mean_loss(rows, self.loss)
        if (scale := _mean_loss(rows, self.relative_to)) == 0:
            raise UndefinedError(self.undefined)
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
            ends = (ends[0], math.inf) if self.is_wild(rows) else ends
            low, high = sorted(self.finish(end if self.better == "zero" else max(end, 0)) for end in ends)
            return self.clipped((low, min(high, self.ceiling(rows))))

        return Estimate(float(np.clip(self.finish(centre), *self.bounds)), interval)

    def _ends(self, rows: Predictions, centre: float) -> Interval | None:
        """None if the rows do not vary."""
        standard_error = sampling(rows).standard_error(self._terms(rows))
        if standard_error.error <= 1e-14 * abs(centre):  # rounding alone
            return None
        if self.relative_to is None or not centre:
            return standard_error.around(centre)
        low, high = replace(standard_error, error=standard_error.error / centre).around(
            0
        )  # a ratio is steadier in logs
        return centre * math.exp(low), centre * math.exp(min(high, 50))

    def _ends_without_variation(self, rows: Predictions, centre: float) -> Interval:
        """All rows have the same loss, so allow for the share of rows unseen being right, or as bad as a guess."""
        unseen = share_interval(0, sampling(rows).units)[1]
        reach = unseen * max(self._size_of_a_guess(rows) or 1.0, abs(centre))
        return centre - (reach if self.better == "zero" else unseen * centre), centre + reach

    def _size_of_a_guess(self, rows: Predictions) -> float:
        if isinstance(rows, Discrete) or (guess := rows.baseline()) is None:
            return 1.0
        _, baseline = guess
        return rows.mean(np.abs(self.loss(baseline))) if self.better == "zero" else self._centre(baseline)

    def _difference(self, pairing: Pairing, average: str, value: float) -> Difference:
        before, after = pairing.baseline.rows, pairing.model.rows
        size = sampling(after).units
        return t_test(value, self._paired_error(before, after, value), sampling(after).degrees, size)

    def _paired_error(self, before: Predictions, after: Predictions, value: float) -> float:
        # The test is on the losses themselves; this slope carries its interval through `finish`.
        change = self._centre(after) - self._centre(before)
        slope = abs(value / change) if change else 1.0
        return slope * sampling(after).standard_error(self._terms(after) - self._terms(before)).error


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
        size, midpoint = _median_size(after, self.loss), self._centre(before) + value / 2
        changes = (self.loss(after) > midpoint).astype(float) - (self.loss(before) > midpoint)
        width = float(np.mean([np.ptp(_median(rows, self.loss)) for rows in (before, after)]))
        # Among tied losses, such as ratings, a few rows can tip a median over a whole step.
        steepest = abs(value) / max(abs(after.mean(changes)), 1 / size)
        return max(width * math.sqrt(size) / Z95, steepest) * sampling(after).standard_error(changes).error


@dataclass(frozen=True, kw_only=True, eq=False)
class ShareMetric(LossMetric):
    """The share of rows whose `loss` is 0 and not 1, with Wilson's interval."""

    finish: Callable[[float], float] = lambda share: 1 - share
    bounds: Interval = (0, 1)
    is_share: bool = True

    def _ends(self, rows: Predictions, centre: float) -> Interval:
        return share_interval(centre, sampling(rows).share_size(lambda: self.loss(rows) > 0))


@dataclass(frozen=True, kw_only=True, eq=False)
class CostMetric(LossMetric):
    """Its `loss` reads the decisions in force, which a threshold may have made."""

    @property
    def uses_threshold(self) -> bool:
        return True

    def row_losses(self, summary: Summary) -> Floats:
        return self.loss(_decided(summary).rows)

    def _estimate(self, summary: Summary, average: str, code: int | None) -> Estimate:
        return super()._estimate(_decided(summary), average, code)

    def _difference(self, pairing: Pairing, average: str, value: float) -> Difference:
        return super()._difference(Pairing(_decided(pairing.baseline), _decided(pairing.model)), average, value)


@cached
def _decided(summary: Summary) -> Summary:
    is_as_given = summary.predicted is summary.rows.predicted
    return summary if is_as_given else Summary(summary.rows.changed(predicted=summary.predicted), summary.predicted)


@cached
def _mean_loss(rows: Predictions, loss: Loss) -> float:
    return rows.mean(loss(rows))


@cached_recently
def _median_size(rows: Predictions, loss: Loss) -> float:
    return sampling(rows).share_size(lambda: (losses := loss(rows)) > np.median(losses[spaced(len(rows), 50_000)]))


@cached_recently
def _median(rows: Predictions, loss: Loss) -> tuple[float, float, float]:
    """The low end of its interval, the median, and the high end."""
    losses, size = loss(rows), _median_size(rows, loss)
    reach = min(0.5 - 1e-12, Z95 / 2 / math.sqrt(size) + 0.5 / size)
    shares = np.array([0.5 - reach, 0.5 - 1e-12, 0.5 + 1e-12, 0.5 + reach])
    if rows.sample_weight is None:
        found = np.quantile(losses, shares, method="inverted_cdf")
    else:
        order = rising_order(losses)
        running = np.cumsum(rows.sample_weight[order])
        found = losses[order[np.searchsorted(running, shares * running[-1])]]
    low, below, above, high = found.tolist()
    return low, (below + above) / 2, high
