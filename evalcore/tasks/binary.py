"""Two classes, of which one is sought."""

from collections.abc import Collection
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from evalcore.data.prices import Prices
from evalcore.data.view import View
from evalcore.errors import InputError
from evalcore.tasks.classification import Classification, distance_text, needs_scores
from evalcore.tasks.predictions import Cuts, Decisions, ErrorKind, Predictions, complement
from evalcore.tasks.unit_groups import UnitGroups
from evalcore.util.arrays import Array, Bools, Floats, Ints
from evalcore.util.cache import cached, cached_property, cached_recently
from evalcore.util.wording import number, quoted


class Binary(Classification):
    """`classes` are the negative and then the positive."""

    task = "binary"
    overview = ("binary_opening", "cards", "confusion_matrix")
    positive: ClassVar[int] = 1
    directions = ("false alarm", "miss")
    truth: Ints
    predicted: Ints | None

    def describe(self) -> str:
        return f"binary, with {quoted(self.classes[1])} as positive"

    @cached_property
    def score(self) -> Floats:
        """The positive class's score, turned round if the file gives the negative's."""
        if 0 not in self.scores or 1 in self.scores:
            return self.scores[1] if self.scores else super().score
        return complement(self.scores[0]) if self.are_probabilities else 0.0 - self.scores[0]

    @cached
    def class_score(self, code: int) -> Floats:
        # 1 − p would tie all the probabilities below 1e-16, so these are negated.
        return -self.scores[0] if 1 not in self.scores and self.are_probabilities else self.score

    @cached
    def against_rest(self, code: int) -> Predictions:
        if code == 1:
            return self
        predicted = None if self.predicted is None else np.where(self.predicted < 2, 1 - self.predicted, self.predicted)
        scores = {1 - other: score for other, score in self.scores.items()}
        return self.changed(
            classes=self.classes[::-1], truth=self.is_true(0).view(np.int8), predicted=predicted, scores=scores
        )

    def thresholded(self) -> list[int]:
        return [1] if self.scores else []

    def decide(self, thresholds: Cuts) -> Array:
        if not thresholds:
            return super().decide(thresholds)
        flagged = (self.score >= thresholds[1]).view(np.int8)
        return (
            flagged
            if self.unscored is None or self.predicted is None
            else np.where(self.unscored, self.predicted, flagged)
        )

    def pooled(self, pool: UnitGroups) -> dict[str, Any]:
        """A unit is positive if any of its rows is."""
        if not self.scores and pool.how == "mean":
            raise needs_scores(pool)
        predicted = None
        if self.predicted is not None and (pool.how != "mean" or not self.scores):
            predicted = pool.flag(self.predicted == 1).view(np.int8)
            if self.other_answers:  # a unit with no class on any row has none either
                predicted = np.where(pool.highest(self.predicted < 2), predicted, self.predicted[pool.first])
        scores = {1: pool.score(self.score)} if self.scores else {}
        return {"truth": pool.highest(self.truth), "predicted": predicted, "scores": scores}

    def errs_towards(self, direction: str, truth: Array, predicted: Array) -> Bools:
        return (truth == 0) & (predicted == 1) if direction == self.directions[0] else (truth == 1) & (predicted != 1)

    def prices(self, view: View) -> Prices | None:
        return Prices(view.cost_fp or 0, view.cost_fn or 0) if view.has_costs else None

    def row_costs(self, predicted: Array, prices: Prices) -> Floats:
        costs, is_wrong = np.zeros(len(self)), (predicted == 1) != self.truth
        for code, stated in enumerate((prices.over, prices.under)):
            np.copyto(costs, self.price(stated, code), where=is_wrong & (self.truth == code))
        return costs

    def error_kinds(self, decisions: Decisions) -> list[ErrorKind]:
        """Misses and false alarms are sought apart, so that having more positives is no fault."""
        kinds = [ErrorKind("misses", self.truth == 1, decisions.is_wrong)]
        kinds.append(ErrorKind("false alarms", self.truth == 0, decisions.predicted == 1))
        if self.other_answers:
            kinds.append(ErrorKind("no class", np.ones(len(self), bool), decisions.predicted > 1))
        return kinds

    def shown_score(self, label: int | None = None) -> Floats | None:
        return self.score if self.scores else None

    def _lean(self, decisions: Decisions, picked: Ints | slice) -> Floats:
        return self.score[picked] - self._neutral_score(decisions, 1, self.score, decisions.predicted == 1)

    def severity(self, decisions: Decisions, picked: Ints) -> Floats:
        if not self.scores:
            return np.zeros(len(picked))
        lean = self._lean(decisions, picked)
        return np.negative(lean, out=lean, where=decisions.predicted[picked] != 1)

    def suspicion(self, decisions: Decisions) -> Floats:
        return 2 * self._lean(decisions, slice(None)) * (1 - 2 * self.truth)

    def answer_columns(self, decisions: Decisions, picked: Ints) -> dict[str, pa.Array]:
        truth, predicted = self.truth[picked], decisions.predicted[picked]
        kinds = np.where((truth == 0) & (predicted > 1), 3, (truth != predicted) * (1 + truth))
        outcome = pa.array(["right", *self.directions, "no class"]).take(kinds)
        score = self._score_column(self.score, picked) if self.scores else {}
        return super().answer_columns(decisions, picked) | {"Outcome": outcome} | score

    def nearness(self, decisions: Decisions, row: int) -> str | None:
        if not self.scores or (self.unscored is not None and self.unscored[row]):
            return None
        score, others = float(self.score[row]), decisions.predicted != decisions.predicted[row]
        if decisions.thresholds:
            return f"Its score is {distance_text(score, decisions.thresholds[1])}."
        if not others.any():
            return f"Its score is {number(score)}."
        gap = float(np.abs(self.score[others] - score).min())
        return f"Its score is {number(score)}, {number(gap)} from the nearest row predicted otherwise."

    def top_scores(self, decisions: Decisions, row: int, most: int = 5) -> list[tuple[str, float]]:
        return []

    def as_truth(self, answer: Any, known: Collection[str]) -> Any:
        labels = answer if isinstance(answer, list) else [answer]
        return self.classes[1] in labels if set(labels) <= set(known) else None

    def derived_numbers(self) -> list[tuple[str, Floats]]:
        if not self.scores:
            return []
        centred = self.score - (0.5 if self.are_probabilities else 0)
        return [
            ("the score", self.score),
            ("the score", np.abs(centred)),
            ("the error", centred * (1 - 2 * self.truth)),
        ]

    def true_probability(self) -> Floats:
        self._require_probabilities()
        if self._sum_to_one:
            return np.nan_to_num(self.true_score)
        gap = (self.truth != max(self.scores)) - self.scores[max(self.scores)]
        return np.abs(gap, out=gap)

    def squared_gaps(self) -> Floats:
        self._require_probabilities()
        gap = self.score - self.truth
        return np.square(gap, out=gap)

    def claims(self) -> tuple[Floats, Array]:
        self._require_probabilities()
        return self.score, self.truth


class ManyClasses(Classification):
    """A task in which each class can be set against the rest."""

    @property
    def score(self) -> Floats:
        if not self.scores:
            return super().score
        raise InputError("A threshold is for one class against the rest. Name it.", positive=self.classes[:1])

    def _marks(self, answers: Array, code: int) -> Bools:
        return answers == code

    def is_true(self, code: int) -> Bools:
        return self._marks(self.truth, code)

    @cached_recently
    def against_rest(self, code: int) -> Predictions:
        predicted = None if self.predicted is None else self._marks(self.predicted, code).view(np.int8)
        if self.other_answers and self.predicted is not None:  # they stay wrong
            predicted = np.where(
                self.predicted < len(self.classes), self.predicted == code, self.predicted - len(self.classes) + 2
            )
        binary = self.recast(
            Binary,
            classes=(f"not {self.classes[code]}", self.classes[code]),
            truth=self.is_true(code).view(np.int8),
            predicted=predicted,
            scores={1: self.scores[code]} if code in self.scores else {},
            confidence=None,
            unmeasured=None,
        )
        return binary if self.unmeasured is None else binary.take(np.flatnonzero(~self.unmeasured.has(code)))
