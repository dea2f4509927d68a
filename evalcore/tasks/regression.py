"""A quantity for each row."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from evalcore.data.prices import Prices
from evalcore.errors import InputError
from evalcore.tables.labels import canonical, is_numeric
from evalcore.tasks.costs import row_prices
from evalcore.tasks.decisions import ABSOLUTE, COSTLY, RELATIVE, SHARE_OF_TOTAL, AnswerFilter, Decisions, ErrorKind
from evalcore.tasks.outcomes import Losses, Outcome
from evalcore.tasks.predictions import COST_PER_ROW, BlindGuess, Correction, Predictions, always_guessing
from evalcore.tasks.row_set import Changes
from evalcore.tasks.unit_groups import UnitGroups
from evalcore.util.arrays import Array, Bools, Floats, Ints, largest, spaced
from evalcore.util.cache import cached, cached_property
from evalcore.util.messages import message, message_in
from evalcore.util.wording import quoted
from evalcore.view.needs import Need
from evalcore.view.view import View

TOO_HIGH, TOO_LOW = message("too high"), message("too low")
_MEDIAN = message("the median")
NEAR_ZERO = 1e-70  # a smaller truth counts as zero, so that any error over it stays finite

_ROWS_FOR_A_CONSTANT = 200_000
_SPARSE = 0.25  # the share of zeros

# Whether errors grow with the truth is judged from the medians of the lowest and the highest third.
_ROWS_FOR_GROWTH = 20_000  # more would not move a median
_FEWEST_FOR_GROWTH = 60  # twenty in each third
_LEAST_SPREAD = 1.5  # the high truth over the low one. With less, absolute and relative errors hardly differ
_NOISE_IN_GROWTH = 12  # over √rows: about three standard errors of the ratio of two such medians

# A few rows are heavy if they carry most of the squared error. “Few” is a hundredth of the rows, within these ends.
_FEWEST_FOR_HEAVY = 50
_FEW_HEAVY = (3, 50)
_MOST_OF_THEIRS = 0.9  # only the rows that make up this much of the few's error are named


@dataclass(frozen=True)
class HeavyTail:
    """The few `rows` that carry most of the squared error, the largest first, and their `share` of it."""

    rows: Ints
    share: float
    share_of_absolute_error: float


class Regression(Predictions):
    task = "regression"
    truth_holds = "numbers"

    truth: Floats
    predicted: Floats

    def describe(self) -> str:
        return message("regression")

    def offers(self, view: View) -> set[Need]:
        return super().offers(view) | {Need.SIZED_ERRORS}

    def leading_metrics(self) -> list[str]:
        return ["mae", "mse", "rmse", "r2"]

    def error_metrics(self) -> list[str]:
        return ["bias", "mae"]

    def verdict_metric(self) -> str:
        return "mse" if self.is_sparse else "mae"

    @cached_property
    def predicts_mean(self) -> bool:
        """Unless the prediction is known to be a median, which squared error would judge unfairly."""
        return True

    @cached_property
    def is_sparse(self) -> bool:
        """Whether so many true values are 0, and none below, that MAE rewards a prediction that runs low."""
        if not self.predicts_mean:
            return False
        sample = spaced(len(self), _ROWS_FOR_A_CONSTANT)
        truth, counts = self.truth[sample], None if self.counts is None else self.counts[sample]
        return bool(truth.min() == 0 and np.average(truth == 0, weights=counts) >= _SPARSE and truth.max() > 0)

    @cached
    def baseline(self) -> tuple[str, Predictions]:
        return message("the mean"), self.changed(predicted=np.full(len(self), self.mean(self.truth)))

    def blind_guesses(self, key: str, prices: Prices | None) -> list[BlindGuess]:
        if key not in ("mae", "wape", "mape", "median_ae", COST_PER_ROW):
            return super().blind_guesses(key, prices)
        name, value = self._best_constant(key, prices)
        return [(always_guessing(name), self.changed(predicted=np.broadcast_to(value, len(self))))]

    @property
    def guess_for_mae(self) -> str:
        """What the blind guess by MAE answers."""
        return _MEDIAN

    def _best_constant(self, key: str, prices: Prices | None) -> tuple[str, float]:
        """By a metric of absolute errors. It is chosen on a sample, since the metric is flat near its best."""
        sample = spaced(len(self), _ROWS_FOR_A_CONSTANT)
        sample = sample[np.argsort(self.truth[sample])]
        truth = self.truth[sample]
        weights = np.ones(len(sample)) if self.sample_weight is None else self.sample_weight[sample]
        if key == "median_ae":
            return message("the best single value"), _middle_of_shortest_half(truth, weights)
        name, over, under = _MEDIAN, weights, weights
        if key == "mape":
            name = message("the best single value")
            over = under = weights / np.maximum(np.abs(truth), NEAR_ZERO)
        elif key == COST_PER_ROW and prices is not None:
            name = message("the cheapest single value")
            over, under = (weights * row_prices(self, stated)[sample] for stated in (prices.over, prices.under))
        return name, float(truth[min(np.searchsorted(np.cumsum(over + under), under.sum()), len(truth) - 1)])

    def pooled(self, groups: UnitGroups) -> Changes:
        if groups.how == "vote":
            raise InputError(
                message("Numbers cannot vote. Take each unit's mean, or its highest."), per_unit=["mean", "max"]
            )
        return {"truth": groups.score(self.truth), "predicted": groups.score(self.predicted)}

    def worst_outputs(self, which: Bools, rival: Self) -> Changes:
        """As far off as either model ever is, or as guessing the mean is on that row."""
        worst = max(np.nanmax(rival.absolute_errors()), self.absolute_errors()[~which].max(initial=0))
        errors = np.maximum(worst, np.abs(self.truth - self.mean(self.truth)))
        return {"predicted": np.where(which, self.truth + errors, self.predicted)}

    # The errors and their costs.

    @cached_property
    def residuals(self) -> Floats:
        """Prediction minus truth."""
        return self.predicted - self.truth

    def absolute_errors(self) -> Floats:
        return np.abs(self.residuals)

    def row_errors(self, predicted: Array) -> Floats:
        return self.absolute_errors() if predicted is self.predicted else np.abs(predicted - self.truth)

    def prices(self, view: View) -> Prices | None:
        return None if view.cost_over is None or view.cost_under is None else Prices(view.cost_over, view.cost_under)

    def row_costs(self, predicted: Array, prices: Prices) -> Floats:
        errors = predicted - self.truth
        return np.where(errors > 0, row_prices(self, prices.over), row_prices(self, prices.under)) * np.abs(errors)

    def overall_error(self, decisions: Decisions, prices: Prices | None) -> ErrorKind:
        if prices is not None:
            return ErrorKind.of_sizes(COSTLY, self.row_costs(decisions.predicted, prices), self.residuals)
        errors = self.absolute_errors()
        if not self._errors_grow_with_truth():
            return ErrorKind.of_sizes(ABSOLUTE, errors, self.residuals)
        tested = ErrorKind.of_sizes(RELATIVE, self._relative_errors(), self.residuals)
        if self.truth.min() > NEAR_ZERO:
            return replace(tested, shown=errors / self.truth)
        return replace(tested, name=SHARE_OF_TOTAL, shown=errors, per=self.truth)  # an error over zero has no size

    def outcomes(self) -> list[Outcome]:
        # A few wild rows would leave no correction any share of the squared error.
        loss, power = (message("squared error"), 2) if self.heavy_tail is None else (message("absolute error"), 1)

        def losses(picked: Ints, expected: Floats, correction: Floats) -> Floats:
            return np.abs(expected + correction - self.truth[picked]) ** power

        return [Outcome("value", self.truth, self.predicted, True, loss=loss, losses=losses, costs=self._shifted_costs)]

    def _shifted_costs(self, prices: Prices) -> Losses:
        """The model's own prediction is moved, since under uneven costs it may lean one way on purpose."""
        return lambda picked, _, correction: self.take(picked).row_costs(self.predicted[picked] + correction, prices)

    def _errors_grow_with_truth(self) -> bool:
        """Whether the top third of the predictions is off nearly in proportion to how much larger it is.

        With the truth s times as large there, the error must be min(s^0.8, 2) times as large, at least √s times, and
        more than noise would make it.
        """
        sample = spaced(len(self), _ROWS_FOR_GROWTH)
        if len(sample) < _FEWEST_FOR_GROWTH or self.truth.min() < 0:
            return False
        lowest, _, highest = np.array_split(sample[np.argsort(self.predicted[sample], kind="stable")], 3)
        errors = self.absolute_errors()
        low_truth, high_truth = float(np.median(self.truth[lowest])), float(np.median(self.truth[highest]))
        low_error, high_error = float(np.median(errors[lowest])), float(np.median(errors[highest]))
        if not (high_truth >= _LEAST_SPREAD * low_truth > 0 and low_error > 0):
            return False
        spread, noise = high_truth / low_truth, _NOISE_IN_GROWTH / math.sqrt(len(sample))
        return bool(high_error / low_error >= max(math.sqrt(spread), min(spread**0.8, 2), 1 + noise))

    def _relative_errors(self) -> Floats:
        """A truth near zero would make any error huge, so the search counts none as more than 200%."""
        errors = self.absolute_errors()
        return errors / np.maximum(np.maximum(self.truth, errors / 2), NEAR_ZERO)

    @cached_property
    def heavy_tail(self) -> HeavyTail | None:
        if self.size < _FEWEST_FOR_HEAVY:
            return None
        few = int(np.clip(self.size // 100, *_FEW_HEAVY))
        losses = np.square(self.residuals) * (1 if self.weights is None else self.weights)
        top = largest(losses, few)
        if self.counts is None:
            total, repeats = losses.sum(), np.ones(len(top))
        else:
            total, repeats = losses @ self.counts, np.diff(np.minimum(np.cumsum(self.counts[top]), few), prepend=0)
        shares = np.cumsum(losses[top] * repeats) / (total or 1)
        named = int(np.searchsorted(shares, _MOST_OF_THEIRS * shares[-1])) + 1
        if not shares[-1] > 0.5:
            return None
        top, repeats = top[:named], repeats[:named]
        absolute = np.abs(self.residuals[top]) * (1 if self.weights is None else self.weights[top]) @ repeats
        return HeavyTail(
            top, float(shares[named - 1]), float(absolute / self.mean(self.absolute_errors()) / self.total_weight)
        )

    def derived_values(self, decisions: Decisions) -> list[tuple[str, Array]]:
        relative = self.residuals / np.maximum(np.abs(self.truth), NEAR_ZERO)
        errors = (self.residuals, self.absolute_errors(), relative, np.abs(relative))
        return [
            (message("the truth"), self.truth),
            (message("the prediction"), self.predicted),
            *((message("the error"), e) for e in errors),
        ]

    # The table of rows.

    def answer_columns(self, decisions: Decisions, picked: Ints) -> dict[str, pa.Array]:
        return super().answer_columns(decisions, picked) | {
            message_in("column", "Error"): pa.array(self.residuals[picked])
        }

    def matching(self, decisions: Decisions, wanted: AnswerFilter) -> Bools:
        if wanted.kind is None:
            return super().matching(decisions, wanted)
        return self.residuals > 0 if wanted.kind == TOO_HIGH else self.residuals < 0

    def shown_score(self, label: int | None = None) -> Floats:
        return self.absolute_errors()

    def read_correction(self, typed: str) -> Correction:
        number = canonical(typed)
        if not (is_numeric(number) and math.isfinite(float(number))):
            raise InputError(message("{text} is no number.", text=quoted(typed)))
        return float(number)

    def as_truth(self, correction: Correction, known: Collection[str]) -> float | None:
        return correction if isinstance(correction, int | float) else None


def _middle_of_shortest_half(ordered: Floats, weights: Floats) -> float:
    running = np.cumsum(weights)
    ends = np.searchsorted(running, running - weights + running[-1] / 2, "right")
    starts = np.flatnonzero(ends < len(ordered))
    if not len(starts):
        return float(ordered[0])
    start = starts[(ordered[ends[starts]] - ordered[starts]).argmin()]
    return float(ordered[start] + ordered[ends[start]]) / 2
