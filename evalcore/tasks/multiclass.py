"""One of several classes for each row."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np
import pyarrow as pa

from evalcore.data.prices import Prices
from evalcore.errors import UndefinedError
from evalcore.tasks.binary import Binary
from evalcore.tasks.decisions import Decisions
from evalcore.tasks.discrete import RIGHT, WRONG
from evalcore.tasks.many_classes import ManyClasses
from evalcore.tasks.outcomes import Losses, Outcome, log_losses
from evalcore.tasks.predictions import COST_PER_ROW, BlindGuess, Correction, Predictions, always_guessing
from evalcore.tasks.single_label import EPSILON, SingleLabel
from evalcore.util.arrays import Array, Bools, Floats, Ints, blocks, largest
from evalcore.util.cache import cached, cached_property, cached_recently
from evalcore.util.messages import message, message_in
from evalcore.util.wording import counted
from evalcore.view.needs import Need
from evalcore.view.view import View

_MOST_OUTCOMES = 10  # classes in whose scores blind spots are sought, since each takes a search


class Multiclass(ManyClasses, SingleLabel):
    task = "multiclass"
    largest_brier_score = 2

    truth: Ints
    predicted: Ints | None

    def describe(self) -> str:
        return counted("{count} class", "{count} classes", len(self.classes))

    def error_metrics(self) -> list[str]:
        return ["accuracy"]

    def offers(self, view: View) -> set[Need]:
        offered = super().offers(view) | {Need.COST_MATRIX}
        if view.costs and self._has_class_probabilities:
            offered.add(Need.EXPECTED_COSTS)
        return offered

    def under(self, view: View) -> Predictions:
        """A model without probabilities keeps its own answers, even at the least cost."""
        prices = self.prices(view)
        if view.positive is None and view.least_cost and prices is not None and self._has_class_probabilities:
            return self.at_least_cost(prices)
        return super().under(view)

    def blind_guesses(self, key: str, prices: Prices | None) -> list[BlindGuess]:
        codes = self._codes_worth_guessing()
        if key == COST_PER_ROW and prices is not None:
            codes = [int((self.class_weights @ prices.between(self.classes)).argmin())]
        return [(always_guessing(self.label(code)), self._always(code)) for code in codes]

    def _codes_worth_guessing(self) -> list[int]:
        return [int(self.class_weights.argmax())]

    def _answers_against_rest(self, code: int) -> Array:
        predicted, size = self.decide({}), len(self.classes)
        if not self.other_answers:
            return (predicted == code).view(np.int8)
        return np.where(predicted < size, predicted == code, predicted - size + 2)  # those that are no class stay wrong

    # The scores.

    @property
    def has_all_scores(self) -> bool:
        return len(self.scores) > 1

    @cached_property
    def predicted_score(self) -> Floats | None:
        """Each row's score for the class that it was given. A class without one gets the lowest."""
        if not self.has_all_scores:
            return self.confidence
        lowest = 0.0 if self.are_probabilities else min(score.min() for score in self.scores.values())
        predicted_score = np.full(len(self), lowest)
        for code, score in self.scores.items():
            np.copyto(predicted_score, score, where=self.predicted == code)
        return predicted_score

    @cached
    def as_stated(self) -> Binary:
        """This is also the choice to answer or abstain, whose precision is the accuracy on the rows answered."""
        assert self.predicted_score is not None
        return self.recast(
            Binary,
            classes=(WRONG, RIGHT),
            truth=(self.truth == self.predicted).view(np.int8),
            predicted=None,
            scores={1: self.predicted_score},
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

    # The probabilities.

    def true_probability(self) -> Floats:
        self._require_probabilities()
        if self._sum_to_one:
            return np.nan_to_num(self.true_score)
        raise UndefinedError(
            message("the scores do not sum to 1") if self.has_all_scores else message("it needs a score for each class")
        )

    @property
    def _has_class_probabilities(self) -> bool:
        with suppress(UndefinedError):
            return self.scored.are_probabilities and self.scored._sum_to_one
        return False

    def brier_scores(self) -> Floats:
        """Σ (p − y)² over the classes, which is 1 − 2 p(true class) + Σ p²."""
        total = 1 - 2 * self.true_probability()
        for score in self.scores.values():
            total += np.square(score)
        return np.maximum(total, 0, out=total)

    def calibration_pairs(self) -> tuple[Floats, Array]:
        self._require_probabilities()
        if self.predicted_score is None:
            raise UndefinedError(message("it needs a score for the predicted class"))
        return self.predicted_score, self.truth == self.predicted

    def leanings(self, stated: Floats) -> Floats:
        return np.ones(len(stated))

    def is_sure(self, stated: Floats, level: float) -> Bools:
        return stated >= level

    # The errors and their costs.

    def prices(self, view: View) -> Prices | None:
        return Prices(matrix=view.costs) if view.costs else None

    def row_costs(self, predicted: Array, prices: Prices) -> Floats:
        """An answer that is no class costs as much as the row's worst."""
        costs = prices.between(self.classes)
        return np.column_stack([costs, costs.max(axis=1)])[self.truth, np.minimum(predicted, len(self.classes))]

    @cached_recently
    def at_least_cost(self, prices: Prices) -> Self:
        """With the answer of least expected cost on each row."""
        if not self._has_class_probabilities:
            raise UndefinedError(message("it needs a probability for each class"))
        given = self.decide({})
        costs, cheapest = prices.between(self.classes)[list(self.scores)], given.copy()
        for part in blocks(len(self)):
            cheapest[part] = (np.column_stack([score[part] for score in self.scores.values()]) @ costs).argmin(axis=1)
        return self.changed(predicted=cheapest if self.unscored is None else np.where(self.unscored, given, cheapest))

    def outcomes(self) -> list[Outcome]:
        """Whether the answer is right, and each of the commonest classes.

        Log loss splits into that of any one such event and a remainder, so correcting one saves just as much of the
        whole.
        """
        if self.predicted_score is None:
            return []
        predicted, known = self.decide({}), None if self.unscored is None else ~self.unscored
        is_right = Outcome("right", self.truth == predicted, self.predicted_score, self.are_probabilities, known=known)
        if not self.has_all_scores:
            return [is_right]
        commonest = sorted(self.scores, key=lambda code: -self.class_weights[code])[:_MOST_OUTCOMES]
        outcomes = [is_right, *(self._class_outcome(code, self.scores[code]) for code in commonest)]
        if not self._has_class_probabilities:
            return outcomes
        return [
            replace(outcome, whole_loss=self._log_loss, costs=partial(self._least_costs, outcome.code))
            for outcome in outcomes
        ]

    def outcomes_of_answers(self) -> list[Outcome]:
        commonest = largest(self.class_weights, _MOST_OUTCOMES).tolist()
        given = [self._class_outcome(code, self.decide({}) == code) for code in commonest]
        return [*given, *super().outcomes_of_answers()]

    @cached
    def _log_loss(self) -> float:
        return self.scored.mean(log_losses(np.array(True), self.scored.true_probability()))

    def _least_costs(self, code: int | None, prices: Prices) -> Losses:
        """One class, or else each row's answer, gets a new probability. The others share the rest as they did."""

        def costs(picked: Ints, expected: Floats, correction: Floats) -> Floats:
            rows, chance = self.take(picked), expected + correction
            changed = rows.decide({}) if code is None else code
            others = {other: np.where(changed == other, 0, score + EPSILON) for other, score in rows.scores.items()}
            factor = (1 - chance) / sum(others.values())
            scores = {other: np.where(changed == other, chance, score * factor) for other, score in others.items()}
            matrix = prices.between(self.classes)[list(scores)]
            return rows.row_costs((np.column_stack(list(scores.values())) @ matrix).argmin(axis=1), prices)

        return costs

    def derived_values(self, decisions: Decisions) -> list[tuple[str, Array]]:
        derived = super().derived_values(decisions)
        if self.predicted_score is not None:
            derived.append((message("the score"), self.predicted_score))
        if self.has_all_scores:
            derived.append((message_in("right or wrong", "the error"), np.nan_to_num(self.true_score)))
        return derived

    # The table of rows.

    def shown_score(self, label: int | None = None) -> Floats | None:
        return self.predicted_score

    def severity(self, decisions: Decisions, picked: Ints) -> Floats:
        return super().severity(decisions, picked) if self.predicted_score is None else self.predicted_score[picked]

    def class_probabilities(self, picked: Ints) -> Floats | None:
        if not self._has_class_probabilities:
            return None
        probabilities = np.zeros((len(picked), len(self.classes)))
        for code, score in self.scores.items():
            probabilities[:, code] = score[picked]
        return probabilities

    def _margins_of_other_labels(self, decisions: Decisions) -> Floats:
        best = np.full(len(self), -np.inf)
        for code, score in self.scores.items():
            np.maximum(best, score, out=best, where=self.truth != code)
        return best - np.nan_to_num(self.true_score)

    def answer_columns(self, decisions: Decisions, picked: Ints) -> dict[str, pa.Array]:
        columns = super().answer_columns(decisions, picked)
        return columns if self.predicted_score is None else columns | self._score_column(self.predicted_score, picked)

    def as_truth(self, correction: Correction, known: Collection[str]) -> int | None:
        return self.classes.index(correction) if correction in self.classes else None
