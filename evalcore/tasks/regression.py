"""A quantity for each row."""

from collections.abc import Collection
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from evalcore.data.prices import Prices
from evalcore.data.view import View
from evalcore.errors import InputError
from evalcore.tasks.predictions import ABSOLUTE, RELATIVE, Decisions, ErrorKind, Predictions
from evalcore.tasks.unit_groups import UnitGroups
from evalcore.util.arrays import Array, Bools, Floats, Ints, largest, spaced
from evalcore.util.cache import cached
from evalcore.util.wording import number, percent


class Regression(Predictions):
    task = "regression"
    truth_holds = "numbers"
    overview: ClassVar[tuple[str, ...]] = ("regression_opening", "cards", "costs", "error_plots")
    worst_first = "The largest errors come first."
    directions = ("too high", "too low")
    score_noun = "Size of error"
    truth: Floats
    predicted: Floats

    def describe(self) -> str:
        return "regression"

    def leading_metrics(self) -> list[str]:
        return ["mae", "mse", "rmse", "r2"]

    def verdict_metric(self) -> str:
        return "mae"

    @cached
    def baseline(self) -> tuple[str, Predictions]:
        return "the mean", self.changed(predicted=np.full(len(self), self.mean(self.truth)))

    def pooled(self, pool: UnitGroups) -> dict[str, Any]:
        if pool.how == "vote":
            raise InputError("Numbers cannot vote. Take each unit's mean, or its highest.", per_unit=["mean", "max"])
        return {"truth": pool.score(self.truth), "predicted": pool.score(self.predicted)}

    def at_its_worst(self, which: Bools, rival: Predictions) -> dict[str, Any]:
        """As far off as either model ever is."""
        worst = max(absolute_error(rival).max(), absolute_error(self)[~which].max(initial=0))
        return {"predicted": np.where(which, self.truth + worst, self.predicted)}

    def row_errors(self, decisions: Decisions) -> Floats:
        return absolute_error(self)

    def error_kinds(self, decisions: Decisions) -> list[ErrorKind]:
        return [
            sized_errors(*((RELATIVE, _relative(self)) if _grow_with_truth(self) else (ABSOLUTE, absolute_error(self))))
        ]

    def prices(self, view: View) -> Prices | None:
        return None if view.cost_over is None or view.cost_under is None else Prices(view.cost_over, view.cost_under)

    def row_costs(self, predicted: Array, prices: Prices) -> Floats:
        error = predicted - self.truth
        return np.where(error > 0, self.price(prices.over), self.price(prices.under)) * np.abs(error)

    def shown_score(self, label: int | None = None) -> Floats:
        return absolute_error(self)

    def severity(self, decisions: Decisions, picked: Ints) -> Floats:
        return np.abs(residual(self)[picked])

    def answer_columns(self, decisions: Decisions, picked: Ints) -> dict[str, pa.Array]:
        columns = {"Truth": self.truth, "Predicted": self.predicted, "Error": residual(self)}
        return {name: pa.array(values[picked]) for name, values in columns.items()}

    def nearness(self, decisions: Decisions, row: int) -> str:
        errors = absolute_error(self)
        return (
            f"It is off by {number(errors[row])}, more than on {percent(np.mean(errors < errors[row]))} of "
            f"{self.words.nouns}."
        )

    def as_truth(self, answer: Any, known: Collection[str]) -> Any:
        return answer if isinstance(answer, int | float) else None

    def derived_numbers(self) -> list[tuple[str, Floats]]:
        error = residual(self)
        relative = error / np.maximum(np.abs(self.truth), 1e-70)
        errors = [("the error", values) for values in (error, np.abs(error), relative, np.abs(relative))]
        return [("the truth", self.truth), ("the prediction", self.truth + error), *errors]


@cached
def residual(rows: Predictions) -> Floats:
    return rows.predicted - rows.truth


def absolute_error(rows: Predictions) -> Floats:
    return np.abs(residual(rows))


def sized_errors(name: str, sizes: Floats) -> ErrorKind:
    large, cap = np.quantile(sizes, [0.75, 0.99])
    return ErrorKind(name, np.ones(len(sizes), bool), sizes > large, sizes, cap or np.inf)


def _grow_with_truth(rows: Regression) -> bool:
    """Whether the top third of the predictions is off nearly in proportion to how much larger it is."""
    some = spaced(len(rows), 20_000)
    if len(some) < 60 or rows.truth.min() < 0:
        return False
    small, _, large = np.array_split(some[np.argsort(rows.predicted[some], kind="stable")], 3)
    (low, high), (near, far) = (
        [float(np.median(x[part])) for part in (small, large)] for x in (rows.truth, absolute_error(rows))
    )
    if not (high >= 1.5 * low > 0 and near > 0):
        return False
    return bool(far / near >= max((high / low) ** 0.5, min((high / low) ** 0.8, 2), 1 + 12 / len(some) ** 0.5))


def _relative(rows: Regression) -> Floats:
    """A truth near zero would make any error huge, so none counts as more than 200%."""
    errors = absolute_error(rows)
    return errors / np.maximum(np.maximum(rows.truth, errors / 2), 1e-70)


@cached
def heavy_rows(rows: Predictions) -> tuple[Ints, float] | None:
    """The few rows that carry most of the squared error, if there are such, and their share of it."""
    if rows.size < 50:
        return None
    few, losses = (
        int(np.clip(rows.size // 100, 3, 50)),
        np.square(residual(rows)) * (1 if rows.weights is None else rows.weights),
    )
    top, total = largest(losses, few), losses.sum() if rows.counts is None else losses @ rows.counts
    repeats = (
        np.ones(len(top)) if rows.counts is None else np.diff(np.minimum(np.cumsum(rows.counts[top]), few), prepend=0)
    )
    shares = np.cumsum(losses[top] * repeats) / (total or 1)
    enough = int(np.searchsorted(shares, 0.9 * shares[-1])) + 1
    return (top[:enough], float(shares[enough - 1])) if shares[-1] > 0.5 else None
