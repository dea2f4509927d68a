"""A quantity for each row."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pyarrow as pa

from evalcore.data.pool import Pool
from evalcore.data.predictions import Decisions, ErrorKind, Predictions
from evalcore.errors import InputError
from evalcore.util.arrays import Bools, Floats, Ints
from evalcore.util.cache import cached
from evalcore.util.wording import number, percent


class Regression(Predictions):
    task = "regression"
    truth_holds = "numbers"
    overview = ("regression_opening", "cards", "error_plots")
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

    def pooled(self, pool: Pool) -> dict[str, Any]:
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
        sizes = absolute_error(self)
        large, cap = np.quantile(sizes, [0.75, 0.99])
        # Capped, so that one wild row cannot make a finding.
        return [ErrorKind("absolute error", np.ones(len(self), bool), sizes > large, np.minimum(sizes, cap or np.inf))]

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
