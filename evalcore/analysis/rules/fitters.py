"""How each kind of prediction gets its rule, and what the rule makes of its rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, singledispatch
from typing import Any, ClassVar, Generic

import numpy as np

from evalcore.analysis.rules.choosing import FEWEST_ROWS, Trial
from evalcore.analysis.rules.sources import Sources
from evalcore.errors import InputError
from evalcore.rules.program import SUREST, program_of
from evalcore.rules.rule import MOST_CLASSES, Calibration, Correction, Head, Rule
from evalcore.tasks.decisions import Task_co
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Array, Floats
from evalcore.util.messages import message, message_in
from evalcore.util.wording import amount
from evalcore.view.view import View

_CLEAR_CORRECTION = 2.0  # standard errors; the slice was itself picked for standing out on these rows
_TASK_NAMES = {
    "binary": message_in("rule", "binary"),
    "multiclass": message_in("rule", "multiclass"),
    "multilabel": message_in("rule", "multilabel"),
    "regression": message_in("rule", "regression"),
}

Outputs = dict[str, Array]  # what a rule gives on each row, by the names of its program


@dataclass(frozen=True)
class Shape:
    """A correction's numbers."""

    shifts: tuple[float, ...]
    slope: float = 1.0


@dataclass(frozen=True, eq=False)
class Fitter(ABC, Generic[Task_co]):
    """One task's part in fitting and applying rules. `view` has the objective."""

    view: View
    task: ClassVar[str]  # that of its rules

    def loss_name(self, rows: Any) -> str:
        return message("Log loss")

    def heads_rows(self, rows: Task_co) -> Sequence[Any]:  # type: ignore[misc]
        """The rows that each head is fitted on."""
        return [rows]

    @abstractmethod
    def bare(self, rows: Any, sources: Sources) -> Rule:
        """The rule that changes nothing."""

    @abstractmethod
    def scores(self, rule: Rule, rows: Any) -> list[Floats]:
        """The outputs that the rule's program starts from. An error says why these rows have none."""

    @abstractmethod
    def calibrators(self, trial: Trial[Any], head: Head) -> dict[str, Callable[[Floats], Calibration]]:
        """By method, the simplest first."""

    @abstractmethod
    def correctors(self, trial: Trial[Any], head: Head) -> list[Callable[[Floats], Shape]]:
        """For a slice's rows, after the head's calibration. The simplest comes first."""

    @abstractmethod
    def losses(self, rows: Any, head: Head, shape: Shape | None = None) -> Floats:
        """On each row, after the head's calibration and this correction."""

    @abstractmethod
    def with_outputs(self, rule: Rule, rows: Any, outputs: Mapping[str, Array]) -> Task_co: ...

    @abstractmethod
    def losses_as_given(self, rows: Any) -> Floats | None:
        """The loss on each row of the outputs as they stand. None if they are no probabilities."""

    def with_decision(self, rule: Rule, rows: Any, size_in_use: float) -> Rule:
        """`rows` fitted the other steps. A cap on flagged rows is for `size_in_use` rows."""
        return rule

    def decision_metrics(self, rows: Any) -> list[str]:
        """Those by which its decisions are judged, if the view has no costs."""
        return []

    def outputs(self, rule: Rule, rows: Predictions) -> Outputs:
        if rule.task != self.task:
            raise InputError(
                message(
                    "The rule is for a {its_task} task, and this one is {this_task}.",
                    its_task=_TASK_NAMES[rule.task],
                    this_task=_TASK_NAMES[self.task],
                ),
                rule=(),
            )
        program = program_of(rule)
        results = program.run(self.scores(rule, rows), rows.table, rows.places(np.arange(len(rows))))
        names = (*program.probabilities, *program.decisions)
        outputs = {name: np.array(np.broadcast_to(results[name], len(rows))) for name in names}
        return outputs | ({"widening": np.full(len(rows), rule.widening)} if rule.band else {})

    def applied(self, rule: Rule, rows: Predictions) -> Task_co:
        return self.with_outputs(rule, rows, self.outputs(rule, rows))

    def calibration(self, rows: Any, head: Head, method: str | None = None) -> Calibration:
        """The best by held-out loss, unless the `method` is given."""
        trial = Trial.of(rows, len(head.scores))
        calibrators = self.calibrators(trial, head)
        if rows.size < FEWEST_ROWS or method is not None:
            return calibrators.get(method or "", next(iter(calibrators.values())))(trial.weights)
        return trial.best(
            list(calibrators.values()), lambda fit: self.losses(trial.rows, replace(head, calibration=fit))
        )

    def correction(self, rows: Any, head: Head, draft: Correction) -> Correction | None:
        """For the rows of one blind spot. None unless it gains on held-out rows."""
        trial = Trial.of(rows, len(head.scores))
        losses, correctors = partial(self.losses, trial.rows, head), self.correctors(trial, head)
        as_it_is = trial.held_out_losses(lambda weights: None, losses)
        by_row = [as_it_is - trial.held_out_losses(corrector, losses) for corrector in correctors]
        gains = list(map(trial.rows.mean, by_row))
        if not any(trial.is_clear(each, _CLEAR_CORRECTION) for each in by_row):
            return None
        *simple, full = range(len(correctors))
        rivals = [correctors[max(simple, key=gains.__getitem__)], correctors[full]]
        shape = trial.best(rivals, losses) if max(gains[:-1]) > 0 else correctors[full](trial.weights)
        return replace(draft, shifts=shape.shifts, slope=shape.slope)


@singledispatch
def fitter_of(rows: Predictions, view: View) -> Fitter[Any]:
    raise InputError(message("A rule needs scores, or predicted numbers. These predictions have neither."), score=())


def check_size(classes: Sequence[str]) -> None:
    if len(classes) > MOST_CLASSES:
        raise InputError(
            message(
                "A rule can have at most {most} classes or labels, and there are {count}.",
                most=MOST_CLASSES,
                count=amount(len(classes)),
            )
        )


def unchanged(weights: Floats) -> Calibration:
    return Calibration()


def logarithms(probabilities: Floats) -> Floats:
    return np.log(np.clip(probabilities, SUREST, 1))
