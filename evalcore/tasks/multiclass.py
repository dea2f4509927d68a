"""One of several classes for each row."""

from collections.abc import Collection
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from evalcore.data.prices import Prices
from evalcore.data.view import View
from evalcore.errors import UndefinedError
from evalcore.tasks.binary import Binary, ManyClasses
from evalcore.tasks.predictions import Decisions, Predictions
from evalcore.util.arrays import Array, Floats, Ints, blocks
from evalcore.util.cache import cached, cached_property, cached_recently
from evalcore.util.wording import number, plural, quoted


class Multiclass(ManyClasses):
    task = "multiclass"
    overview: ClassVar[tuple[str, ...]] = ("multiclass_opening", "cards", "costs", "confusion_matrix")
    truth: Ints
    predicted: Ints | None

    def describe(self) -> str:
        return plural(len(self.classes), "class", "classes")

    @property
    def has_all_scores(self) -> bool:
        return len(self.scores) > 1

    @cached_property
    def predicted_score(self) -> Floats | None:
        if not self.has_all_scores:
            return self.confidence
        found = np.full(len(self), 0.0 if self.are_probabilities else min(s.min() for s in self.scores.values()))
        for code, score in self.scores.items():
            np.copyto(found, score, where=self.predicted == code)
        return found

    @cached
    def answering(self) -> Predictions | None:
        if self.predicted_score is None:
            return None
        right, scores = (self.truth == self.predicted).view(np.int8), {1: self.predicted_score}
        return self.recast(
            Binary,
            classes=("wrong", "right"),
            truth=right,
            predicted=None,
            scores=scores,
            confidence=None,
            other_answers=(),
        )

    def truth_ranks(self) -> Ints | None:
        """As in the prediction, the first column wins a tie."""
        if not self.has_all_scores:
            return None
        ahead = np.where(np.isnan(self.true_score), len(self.classes), 0).astype(np.int16)
        is_later = np.ones(len(self), bool)
        for code, score in self.scores.items():
            is_later &= self.truth != code
            ahead += (score > self.true_score) | (is_later & (score == self.true_score))
        return ahead if self.unscored is None else np.where(self.unscored, len(self.classes), ahead)

    def prices(self, view: View) -> Prices | None:
        return Prices(matrix=view.costs) if view.costs else None

    def row_costs(self, predicted: Array, prices: Prices) -> Floats:
        """An answer that is no class costs as much as the row's worst."""
        costs = prices.between(self.classes)
        return np.column_stack([costs, costs.max(axis=1)])[self.truth, np.minimum(predicted, len(self.classes))]

    @cached_recently
    def at_least_cost(self, prices: Prices) -> Predictions:
        self.scored.true_probability()  # says what is lacking
        assert self.predicted is not None
        costs, predicted = prices.between(self.classes)[list(self.scores)], self.predicted.copy()
        for part in blocks(len(self)):
            predicted[part] = (np.column_stack([score[part] for score in self.scores.values()]) @ costs).argmin(axis=1)
        return self.changed(
            predicted=predicted if self.unscored is None else np.where(self.unscored, self.predicted, predicted)
        )

    def shown_score(self, label: int | None = None) -> Floats | None:
        return self.predicted_score

    def severity(self, decisions: Decisions, picked: Ints) -> Floats:
        return np.zeros(len(picked)) if self.predicted_score is None else self.predicted_score[picked]

    def suspicion(self, decisions: Decisions) -> Floats:
        best = np.full(len(self), -np.inf)
        for code, score in self.scores.items():
            np.maximum(best, score, out=best, where=self.truth != code)
        return best - np.nan_to_num(self.true_score)

    def answer_columns(self, decisions: Decisions, picked: Ints) -> dict[str, pa.Array]:
        score = {} if self.predicted_score is None else self._score_column(self.predicted_score, picked)
        return super().answer_columns(decisions, picked) | score

    def nearness(self, decisions: Decisions, row: int) -> str | None:
        if len(top := self.top_scores(decisions, row, len(self.scores))) < 2:
            return None
        truth, labels = self.names[self.truth[row]], [label for label, _ in top]
        said = f"{quoted(labels[0])} leads {quoted(labels[1])} by {number(top[0][1] - top[1][1])}."
        if truth not in labels[1:]:
            return said
        return f"{said} The given label, {quoted(truth)}, is in place {labels.index(truth) + 1}."

    def as_truth(self, answer: Any, known: Collection[str]) -> Any:
        return self.classes.index(answer) if answer in self.classes else None

    def derived_numbers(self) -> list[tuple[str, Floats]]:
        errors = [("the error", np.nan_to_num(self.true_score))] if self.has_all_scores else []
        return [] if self.predicted_score is None else [("the score", self.predicted_score), *errors]

    def true_probability(self) -> Floats:
        self._require_probabilities()
        if self._sum_to_one:
            return np.nan_to_num(self.true_score)
        raise UndefinedError("the scores do not sum to 1" if self.has_all_scores else "it needs a score for each class")

    def squared_gaps(self) -> Floats:
        total = 1 - 2 * self.true_probability()
        for score in self.scores.values():
            total += np.square(score)
        return np.maximum(total, 0, out=total)

    def claims(self) -> tuple[Floats, Array]:
        self._require_probabilities()
        if self.predicted_score is None:
            raise UndefinedError("it needs a score for the predicted class")
        return self.predicted_score, self.truth == self.predicted
