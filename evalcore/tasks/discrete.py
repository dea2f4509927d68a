"""What the tasks share whose answers are either right or wrong."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pyarrow as pa

from evalcore.data.prices import Prices
from evalcore.errors import InputError
from evalcore.tasks.cells import Cells
from evalcore.tasks.decisions import CAPPED_ABOVE, COSTLY, AnswerFilter, Decisions, ErrorKind
from evalcore.tasks.outcomes import Outcome
from evalcore.tasks.predictions import PREDICTED, TRUTH, Predictions, TruthKind
from evalcore.tasks.row_set import Changes
from evalcore.tasks.unit_groups import UnitGroups
from evalcore.util.arrays import Array, Bools, Floats, Ints
from evalcore.util.cache import cached_property
from evalcore.util.label_sets import with_rows
from evalcore.util.messages import Message, message, message_in
from evalcore.util.wording import quoted
from evalcore.view.needs import Need
from evalcore.view.view import View

NO_ANSWER = message("(no answer)")
RIGHT, WRONG = message_in("outcome", "right"), message_in("outcome", "wrong")
ERRORS = message_in("kind of error", "errors")


@dataclass(frozen=True, eq=False, kw_only=True)
class Discrete(Predictions):
    """Unless a subclass says otherwise, `truth` and `predicted` hold a class's code for each row.

    `other_answers` are never true, and so are no classes. Their codes follow the classes'.
    """

    truth_holds: ClassVar[TruthKind] = "classes"
    positive: ClassVar[int | None] = None  # the one class that metrics are about, unless they average over all

    classes: tuple[str, ...] = ()  # type: ignore[misc]
    other_answers: tuple[str, ...] = ()

    @property
    def answers(self) -> tuple[str, ...]:
        return (*self.classes, *self.other_answers)

    @cached_property
    def names(self) -> list[str]:
        """`answers` in the owner's words."""
        return list(map(self.words.name, self.answers))

    def label(self, code: int) -> str:
        """A class as it stands in a sentence."""
        return quoted(self.names[code])

    @cached_property
    def is_unanswered(self) -> Bools:
        if NO_ANSWER not in self.other_answers or self.predicted is None:
            return np.zeros(len(self), bool)
        return self.predicted == self.answers.index(NO_ANSWER)

    def offers(self, view: View) -> set[Need]:
        offered = super().offers(view)
        return offered if self.predicted is None else offered | {Need.PREDICTED_CLASS}

    def cells(self, predictions: Sequence[Array]) -> Cells:
        """The rows counted by their truth and each of these models' answers."""
        return Cells.of(self, predictions)

    def pooled(self, groups: UnitGroups) -> Changes:
        if groups.varies(self.truth):
            raise InputError(
                message("Some unit has rows of several true classes, so it has no one right answer."), per_unit=()
            )
        return self._pooled_outputs(groups)

    def _pooled_outputs(self, groups: UnitGroups) -> Changes:
        if groups.how != "vote":
            raise needs_scores(groups)
        return {"predicted": groups.commonest(self.decide({}))}

    def worst_outputs(self, which: Bools, rival: Self) -> Changes:
        if self.predicted is None:
            return {}
        skipped = np.flatnonzero(which)
        return {"predicted": with_rows(self.predicted, skipped, self._wrong_answers(skipped))}

    def _wrong_answers(self, picked: Ints | slice) -> Any:
        return (self.truth[picked] + 1) % max(len(self.classes), 2)

    def row_errors(self, predicted: Array) -> Bools:
        return self.truth != predicted

    def overall_error(self, decisions: Decisions, prices: Prices | None) -> ErrorKind:
        if prices is None:
            return ErrorKind(ERRORS, np.ones(len(self), bool), decisions.is_wrong)
        by_cost = ErrorKind.of_sizes(COSTLY, self.row_costs(decisions.predicted, prices))
        if prices.matrix or prices.are_plain_numbers:  # only a column can hold a wild cost
            return replace(by_cost, cap=np.inf)
        costs = by_cost.amounts[by_cost.amounts > 0]
        return replace(by_cost, cap=float(np.quantile(costs, CAPPED_ABOVE)) if len(costs) else np.inf)

    def outcomes_of_answers(self) -> list[Outcome]:
        if self.predicted is None:
            return []
        return [Outcome("right", ~self.row_errors(self.predicted), np.broadcast_to(0, len(self)), False)]

    def derived_values(self, decisions: Decisions) -> list[tuple[str, Array]]:
        truth, predicted = self._as_categories(self.truth), self._as_categories(decisions.predicted)
        return [
            (message("the truth"), truth),
            (message("the prediction"), predicted),
            (message_in("right or wrong", "the error"), decisions.is_wrong),
            (message("the outcome"), truth * (predicted.max() + 1) + predicted),
        ]

    def _as_categories(self, answers: Any) -> Ints:
        return np.unique(answers, return_inverse=True)[1]

    def own_cells(self) -> dict[str, tuple[str, ...]]:
        own = tuple(answer for answer in self.answers if isinstance(answer, Message))
        return {TRUTH: own, PREDICTED: own}

    def answer_columns(self, decisions: Decisions, picked: Ints) -> dict[str, pa.Array]:
        return {TRUTH: self._texts(self.truth[picked]), PREDICTED: self._texts(decisions.predicted[picked])}

    def _texts(self, answers: Any) -> pa.Array:
        return pa.array(self.answers).take(answers)

    def matching(self, decisions: Decisions, wanted: AnswerFilter) -> Bools:
        return with_codes(self.truth, decisions.predicted, wanted)

    def severity(self, decisions: Decisions, picked: Ints) -> Floats:
        return np.zeros(len(picked))


def with_codes(truth: Array, predicted: Array, wanted: AnswerFilter) -> Bools:
    """Whether each row has one of the true codes and one of the predicted codes that are wanted."""
    is_kept = np.ones(len(truth), bool)
    for answers, codes in ((truth, wanted.true), (predicted, wanted.predicted)):
        if len(codes) == 1:  # much faster than `isin`
            is_kept &= answers == codes[0]
        elif codes:
            is_kept &= np.isin(answers, codes)
    return is_kept


def needs_scores(groups: UnitGroups) -> InputError:
    if groups.how == "mean":
        evidence = message("The mean score of a unit needs a score for each class. Let its rows vote.")
    else:
        evidence = message("The highest score of a unit needs a score for each class. Let its rows vote.")
    return InputError(evidence, per_unit=["vote"])
