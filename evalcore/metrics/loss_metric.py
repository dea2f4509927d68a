"""Metrics made of a loss on each row."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evalcore.data.words import Words
from evalcore.errors import UndefinedError
from evalcore.metrics.metric import Metric
from evalcore.stats.estimate import Difference, Estimate, Interval
from evalcore.stats.intervals import share_interval
from evalcore.stats.sampling import sampling
from evalcore.stats.summary import Pairing, Summary
from evalcore.stats.tests import t_test
from evalcore.tasks.discrete import Discrete
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Z95, Bools, Floats, rising_order, spaced
from evalcore.util.cache import cached, cached_recently
from evalcore.util.messages import message

Loss = Callable[[Any], Floats]  # of the rows of the metric's task

_LARGEST_MEAN = 1e150  # a variance squares it, which must not overflow
_LARGEST_LOG_RATIO = 50  # keeps exp() finite
_MEAN_ROUNDING = 1e-14  # a standard error this small beside its mean is rounding alone
_MEDIAN_ROUNDING = 1e-12  # likewise for the width of a median's interval
_TAIL_STRETCH = 8  # found by simulation, for lognormal errors and Student's t
_NUDGE = 1e-12  # moves a quantile's level off a tie between two rows, and off 0 and 1
_ROUGH_MEDIAN_ROWS = 50_000  # the design effect needs only a rough median


@dataclass(frozen=True, kw_only=True, eq=False)
class LossMetric(Metric):
    """The mean of `loss`, passed through `finish`, which must rise or fall throughout.

    With `relative_to`, the mean is first divided by the mean of that second loss. `ceiling` is the largest value
    possible, where that depends on the task. Where the loss `is_wild` (has a heavy tail), the interval has no upper
    end. Short of that, the upper end is stretched by the `tail_excess`, since a sample may have missed the tail.
    """

    loss: Loss
    relative_to: Loss | None = None
    finish: Callable[[float], float] = float
    ceiling: Callable[[Any], float] = lambda rows: math.inf
    bounds: Interval = (0, math.inf)
    undefined: str = message("the true values are too close together")
    is_wild: Callable[[Any], bool] = lambda rows: False
    tail_excess: Callable[[Any], float] = lambda rows: 0.0

    @property
    def is_mean_of_losses(self) -> bool:
        """Whether a row's `loss` is the worse the larger it is, as it is not for bias or for a share that is hit."""
        return self.aim is None and self.better == ("lower" if self.finish(1) > self.finish(0) else "higher")

    def row_losses(self, summary: Summary) -> Floats:
        return self.loss(summary.rows)

    def _raw_value(self, rows: Predictions) -> float:
        """The value before `finish`."""
        if self.relative_to is None:
            return _mean_loss(rows, self.loss)
        if (scale := _mean_loss(rows, self.relative_to)) == 0:
            raise UndefinedError(self.undefined)
        return _mean_loss(rows, self.loss) / scale

    def _linearised(self, rows: Predictions) -> Floats:
        """A term for each row, whose mean varies as the raw value does (the delta method).

        For a ratio R = mean(x) / mean(y), the term is (x − R y) / mean(y).
        """
        if self.relative_to is None:
            return self.loss(rows)
        return (self.loss(rows) - self._raw_value(rows) * self.relative_to(rows)) / _mean_loss(rows, self.relative_to)

    def _estimate(self, summary: Summary, average: str, code: int | None) -> Estimate:
        rows = summary.rows
        raw_value = self._raw_value(rows)
        if not abs(raw_value) < _LARGEST_MEAN:
            raise UndefinedError(message("it is too large to compute"))

        def interval() -> Interval:
            ends = self._ends(rows, raw_value) or self._ends_without_variation(rows, raw_value)
            if self.is_wild(rows):
                ends = (ends[0], math.inf)
            elif raw_value > 0 and (excess := self.tail_excess(rows)):
                arm = ends[1] - raw_value
                ends = (ends[0], ends[1] + _TAIL_STRETCH * excess * arm * arm / raw_value)
            if self.better != "zero":  # only a signed loss can be negative
                ends = (max(ends[0], 0), max(ends[1], 0))
            low, high = sorted(map(self.finish, ends))
            return self.clipped((low, min(high, self.ceiling(rows))))

        return Estimate(float(np.clip(self.finish(raw_value), *self.bounds)), interval)

    def _ends(self, rows: Predictions, raw_value: float) -> Interval | None:
        """The raw value's interval: Student's t with Hall's correction for skew. None if the rows do not vary."""
        standard_error = sampling(rows).standard_error(self._linearised(rows))
        if standard_error.error <= _MEAN_ROUNDING * abs(raw_value):
            return None
        if self.relative_to is None or not raw_value:
            return standard_error.around(raw_value)
        # A ratio is steadier in logs, and the error of log R is that of R over R.
        low, high = replace(standard_error, error=standard_error.error / raw_value).around(0)
        return raw_value * math.exp(low), raw_value * math.exp(min(high, _LARGEST_LOG_RATIO))

    def _ends_without_variation(self, rows: Predictions, raw_value: float) -> Interval:
        """The interval when all rows have the same loss.

        Wilson's upper limit for 0 of n is the share of other rows that the sample may have missed. At best those have
        no loss, and at worst that of a blind guess.
        """
        unseen = share_interval(0, sampling(rows).units)[1]
        above = unseen * max(self._baseline_loss(rows) or 1.0, abs(raw_value))
        below = above if self.better == "zero" else unseen * raw_value
        return raw_value - below, raw_value + above

    def _baseline_loss(self, rows: Predictions) -> float:
        """The size of a blind guess's mean loss, or 1 where that is not known."""
        guess = None if isinstance(rows, Discrete) else rows.baseline()
        if guess is None:
            return 1.0
        _, baseline = guess
        return rows.mean(np.abs(self.loss(baseline))) if self.better == "zero" else self._raw_value(baseline)

    def _difference(self, pairing: Pairing, average: str, value: float) -> Difference:
        """A paired t test of the rows' losses."""
        before, after = pairing.baseline.rows, pairing.model.rows
        size = sampling(after).units
        return t_test(value, self._paired_error(before, after, value), sampling(after).degrees, size)

    def _paired_error(self, before: Predictions, after: Predictions, value: float) -> float:
        # The test is on the losses themselves; this slope carries its interval through `finish`.
        change = self._raw_value(after) - self._raw_value(before)
        slope = abs(value / change) if change else 1.0
        return slope * sampling(after).standard_error(self._linearised(after) - self._linearised(before)).error


@dataclass(frozen=True, kw_only=True, eq=False)
class MedianLossMetric(LossMetric):
    """The median of `loss`, between the order statistics that a binomial count allows."""

    def _raw_value(self, rows: Predictions) -> float:
        return _median(rows, self.loss)[1]

    def _ends(self, rows: Predictions, raw_value: float) -> Interval | None:
        low, _, high = _median(rows, self.loss)
        return (low, high) if high - low > _MEDIAN_ROUNDING * raw_value else None

    def _paired_error(self, before: Predictions, after: Predictions, value: float) -> float:
        """The paired error of the share of losses above the medians, times how far a median moves with that share.

        A median's interval spans z / √n of the rows, so that slope is its width × √n / z (after Woodruff, 1952).
        """
        size, midpoint = _median_size(after, self.loss), self._raw_value(before) + value / 2
        changes = (self.loss(after) > midpoint).astype(float) - (self.loss(before) > midpoint)
        width = float(np.mean([np.ptp(_median(rows, self.loss)) for rows in (before, after)]))
        # Among tied losses, such as ratings, a few rows can tip a median over a whole step.
        steepest = abs(value) / max(abs(after.mean(changes)), 1 / size)
        slope = max(width * math.sqrt(size) / Z95, steepest)
        return slope * sampling(after).standard_error(changes).error


@dataclass(frozen=True, kw_only=True, eq=False)
class ShareMetric(LossMetric):
    """The share of rows whose `loss` is 0 and not 1, with Wilson's interval."""

    finish: Callable[[float], float] = lambda share: 1 - share
    bounds: Interval = (0, 1)
    is_share: bool = True

    def _ends(self, rows: Predictions, raw_value: float) -> Interval:
        return share_interval(raw_value, sampling(rows).share_size(lambda: self.loss(rows) > 0))


@dataclass(frozen=True, kw_only=True, eq=False)
class CostMetric(LossMetric):
    """Its `loss` reads the decisions in force, which a threshold may have made. `words` hold the currency."""

    words: Words

    @property
    def uses_threshold(self) -> bool:
        return True

    def text(self, value: float | None) -> str:
        return super().text(value) if value is None else self.words.money(super().text(value))

    def size_text(self, change: float, *, unit: bool = True) -> str:
        size = super().size_text(change, unit=unit)
        return self.words.money(size) if unit else size

    def row_losses(self, summary: Summary) -> Floats:
        return self.loss(_decided(summary).rows)

    def _estimate(self, summary: Summary, average: str, code: int | None) -> Estimate:
        return super()._estimate(_decided(summary), average, code)

    def _difference(self, pairing: Pairing, average: str, value: float) -> Difference:
        return super()._difference(Pairing(_decided(pairing.baseline), _decided(pairing.model)), average, value)


@cached
def _decided(summary: Summary) -> Summary:
    """The summary, with rows that hold its decisions as their own predictions."""
    is_as_given = summary.predicted is summary.rows.predicted
    return summary if is_as_given else Summary(summary.rows.changed(predicted=summary.predicted), summary.predicted)


@cached
def _mean_loss(rows: Predictions, loss: Loss) -> float:
    return rows.mean(loss(rows))


@cached_recently
def _median_size(rows: Predictions, loss: Loss) -> float:
    """The effective sample size for the share of the losses that lie above their median."""

    def is_above_median() -> Bools:
        losses = loss(rows)
        return losses > np.median(losses[spaced(len(rows), _ROUGH_MEDIAN_ROWS)])

    return sampling(rows).share_size(is_above_median)


@cached_recently
def _median(rows: Predictions, loss: Loss) -> tuple[float, float, float]:
    """The low end of the interval, the median, and the high end.

    The ends are the quantiles at 1/2 ± (z / (2√n) + 1 / (2n)): the normal approximation to the binomial count of rows
    under the median, with a continuity correction.
    """
    losses, size = loss(rows), _median_size(rows, loss)
    margin = min(0.5 - _NUDGE, Z95 / 2 / math.sqrt(size) + 0.5 / size)
    levels = np.array([0.5 - margin, 0.5 - _NUDGE, 0.5 + _NUDGE, 0.5 + margin])
    if rows.sample_weight is None:
        quantiles = np.quantile(losses, levels, method="inverted_cdf")
    else:
        order = rising_order(losses)
        running = np.cumsum(rows.sample_weight[order])
        quantiles = losses[order[np.searchsorted(running, levels * running[-1])]]
    low, below, above, high = quantiles.tolist()
    return low, (below + above) / 2, high
