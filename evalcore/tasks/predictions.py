"""What every kind of prediction must say about a model's answers. Throughout the code, `rows` is one of these."""

from abc import abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeVar

import numpy as np
import pyarrow as pa

from evalcore.data.prices import Prices
from evalcore.errors import InputError, Notice
from evalcore.tasks.decisions import ABSOLUTE, AnswerFilter, Cuts, Decisions, ErrorKind
from evalcore.tasks.outcomes import Outcome
from evalcore.tasks.row_set import RowSet
from evalcore.util.arrays import Array, Bools, Floats, Ints
from evalcore.util.messages import message, message_in
from evalcore.view.needs import Need
from evalcore.view.view import View

if TYPE_CHECKING:
    from evalcore.tasks.binary import Binary

COST_PER_ROW = "cost_per_row"
MOST_LEADING_METRICS = 5

TruthKind = Literal["classes", "label sets", "numbers", "tags", "nothing"]
Correction = str | float | list[str]  # a reviewer's right answer: a class, a number or some labels
Passages = dict[str, list[list[str]]]  # by heading, each row's text in pieces, of which every second is marked
BlindGuess = tuple[str, "Predictions"]
Other = TypeVar("Other", bound="Predictions")

# Headings in the table of rows.
TRUTH, PREDICTED = message_in("column", "Truth"), message_in("column", "Predicted")
OUTCOME = message_in("column", "Outcome")


@dataclass(frozen=True, eq=False, kw_only=True)
class Predictions(RowSet):
    """One model's answers beside the truth. A task gives the abstract methods, and overrides what else differs."""

    task: ClassVar[str]
    variant_of: ClassVar[str | None] = None  # the task that it is read, stored and reported as, if that is another
    variant_needs: ClassVar[str]  # what that task needs in order to become this one
    truth_holds: ClassVar[TruthKind]  # how the reader takes the truth and the answers
    classes: ClassVar[tuple[str, ...]] = ()  # a field in the tasks that have any

    notices: tuple[Notice, ...] = ()

    @classmethod
    def reported_task(cls) -> str:
        return cls.variant_of or cls.task

    @property
    def answers(self) -> tuple[str, ...]:
        """The names of the codes in `truth` and `predicted`, if those hold codes."""
        return self.classes

    def recast(self, task: type[Other], **changes: Any) -> Other:
        """The same rows as another task, with the fields that both have."""
        shared = {one.name for one in fields(self)} & {one.name for one in fields(task)}
        return task(**{name: getattr(self, name) for name in shared} | self.settled() | changes)

    @abstractmethod
    def describe(self) -> str:
        """The task, as in “Read as 10 classes”."""

    def is_same_task(self, other: "Predictions") -> bool:
        return self.reported_task() == other.reported_task()

    def misfit(self, project: "Predictions", view: View) -> str | None:
        """Why these rows cannot be a run of the project whose last run and view are given."""
        if not self.is_same_task(project):
            return message(
                "It reads as {task}, and the project as {project_task}.",
                task=self.describe(),
                project_task=project.describe(),
            )
        return None

    # The options that apply.

    def offers(self, view: View) -> set[Need]:
        """What it has of the things that options need."""
        return set() if self.units is None else {Need.UNITS}

    def why_not(self, need: Need) -> str:
        """The reason to give for a need that it does not meet."""
        if need in (Need.CLASSES, Need.AVERAGE, Need.POSITIVE_CLASS):
            return message("{task} has no classes, false alarms or misses", task=self.reported_task())
        return need.value

    def under(self, view: View) -> "Predictions":
        """These rows, changed by any setting that alters the answers or what is asked of them."""
        return self

    # The metrics.

    @abstractmethod
    def leading_metrics(self) -> list[str]:
        """The keys of the metrics on the first cards."""

    def error_metrics(self) -> list[str]:
        """The keys of those whose gaps between groups of people count."""
        return self.leading_metrics()[:1]

    def leading_metrics_with_costs(self) -> list[str]:
        return [COST_PER_ROW, *self.leading_metrics()][:MOST_LEADING_METRICS]

    def verdict_metric(self) -> str:
        """The metric by which two models are judged, unless another is chosen."""
        return self.leading_metrics()[0]

    def prevalence_free_metric(self) -> str | None:
        """One that the classes' shares do not move, by which to compare the parts of a split."""
        return None

    def baseline(self) -> tuple[str, "Predictions"] | None:
        """What the usual model that ignores the row always answers, and that model."""
        return None

    @property
    def was_baseline_known(self) -> bool:
        """Whether the model could have given the blind guess when it answered. Only then is losing to it a fault."""
        return True

    def blind_guesses(self, key: str, prices: Prices | None) -> list[BlindGuess]:
        """The answers that ignore the row and may be best by this metric, each worded as in “always guessing 0”."""
        baseline = self.baseline()
        return [] if baseline is None else [(always_guessing(baseline[0]), baseline[1])]

    # The decisions and their costs.

    @property
    def decisions_per_row(self) -> int:
        return 1

    def decide(self, thresholds: Cuts) -> Array:
        assert self.predicted is not None
        return self.predicted

    def for_threshold(self) -> "Binary":
        """These rows as the binary task whose score a threshold cuts. An error says what is lacking."""
        raise InputError(message("A threshold needs a score for the positive class. Add a score column."), score=())

    def prices(self, view: View) -> Prices | None:
        """The view's costs that are for this task, if it has them all."""
        return None

    def row_costs(self, predicted: Array, prices: Prices) -> Floats:
        """What each row's answer costs. Only a task that has `prices` is asked."""
        raise NotImplementedError

    # The errors.

    @abstractmethod
    def row_errors(self, predicted: Array) -> Array:
        """How far off each answer is. A right answer has 0. A `Discrete` task gives flags instead."""

    def error_kinds_apart(self, decisions: Decisions) -> list[ErrorKind]:
        """Any kinds of error that only some rows can have, and that are therefore better counted apart."""
        return []

    def overall_error(self, decisions: Decisions, prices: Prices | None) -> ErrorKind:
        """The one kind that every row can have. A slice is weak only if it has more of this than the other rows."""
        return ErrorKind.of_sizes(ABSOLUTE, decisions.errors)

    def outcomes(self) -> list[Outcome]:
        """What the scores claim, in which blind spots are sought. Without any, a fault looks like hard cases."""
        return []

    def outcomes_of_answers(self) -> list[Outcome]:
        """For a model without scores: its answers as such claims. They serve only to find leaks."""
        return []

    def strata(self) -> tuple[Ints, int]:
        """A code for each kind of row whose errors must be counted apart, and the number of kinds."""
        return np.zeros(len(self), np.int8), 1

    def derived_values(self, decisions: Decisions) -> list[tuple[str, Array]]:
        """What follows from the truth and the prediction. A column that restates one of these explains nothing.

        Floats are taken as quantities, and other arrays as categories.
        """
        return [
            (message("the truth"), self.truth),
            (message("the prediction"), decisions.predicted),
            (message("the error"), decisions.errors),
        ]

    def rarest_common_truth(self, members: Ints) -> float | None:
        """If these rows share a true answer: the share of all rows that have it."""
        truth = self.truth[members]
        return self.mean(self.truth == truth[0]) if (truth == truth[0]).all() else None

    # The table of rows.

    def own_cells(self) -> dict[str, tuple[str, ...]]:
        """By heading, the messages that `answer_columns` may hold. Its arrays keep only their English."""
        return {}

    def answer_columns(self, decisions: Decisions, picked: Ints) -> dict[str, pa.Array]:
        """The truth, the prediction and the error of some rows."""
        return {TRUTH: pa.array(self.truth[picked]), PREDICTED: pa.array(decisions.predicted[picked])}

    def passages(self, picked: Ints, shown: Collection[str]) -> Passages:
        """Text round these rows that the task puts together from the `shown` columns."""
        return {}

    def matching(self, decisions: Decisions, wanted: AnswerFilter) -> Bools:
        return np.ones(len(self), bool)

    def shown_score(self, label: int | None = None) -> Floats | None:
        """The number that the table can be filtered by."""
        return None

    def severity(self, decisions: Decisions, picked: Ints) -> Floats:
        """What puts the worst rows first."""
        return decisions.errors[picked].astype(float)

    def suspicion(self, decisions: Decisions) -> Floats:
        """The best other label's score minus the given label's. Above zero, the model prefers another label."""
        raise InputError(
            message("Ranking suspect labels needs a score for each class. Add score columns to the file."), score=()
        )

    def is_surprising(self) -> Bools | None:
        """The rows whose label the model's probabilities all but rule out. None if it gives no probabilities."""
        return None

    def class_probabilities(self, picked: Ints) -> Floats | None:
        """A column for each class, if one of them is true on each row and the model gives all their probabilities."""
        return None

    def read_correction(self, typed: str) -> Correction:
        raise InputError(message("These rows have no truth that can be corrected."))

    def as_truth(self, correction: Correction, known: Collection[str]) -> Any:
        """A correction as a value of `truth`; None if it is none. `known` holds the file's own classes."""
        return None


def always_guessing(answer: str) -> str:
    return message("always guessing {answer}", answer=answer)
