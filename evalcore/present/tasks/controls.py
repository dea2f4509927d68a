"""What a task wants the pages to offer, as plain data."""

from collections.abc import Callable
from dataclasses import dataclass

from evalcore.present.blocks import Section
from evalcore.util.messages import message, message_in


@dataclass(frozen=True)
class RowControls:
    """The filters above the table of rows. One with nothing to choose from is not shown.

    `labels` are those that the table can be about alone, and `directions` the kinds of error.
    """

    true: tuple[str, ...] = ()
    predicted: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    directions: tuple[str, ...] = ()
    score_noun: str = message_in("column", "Score")
    has_suspects: bool = False


@dataclass(frozen=True)
class NumberBox:
    """A reviewer types the right value."""

    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class OneClass:
    choices: tuple[str, ...]


@dataclass(frozen=True)
class SomeLabels:
    choices: tuple[str, ...]


CorrectionControl = NumberBox | OneClass | SomeLabels


@dataclass(frozen=True)
class UnitCosts:
    """What each unit too high, and each unit too low, costs."""


@dataclass(frozen=True)
class ClassCosts:
    """What each answer costs for each true class. With `has_least_cost`, the cheapest answer can be chosen."""

    classes: tuple[str, ...]
    has_least_cost: bool


CostControl = UnitCosts | ClassCosts


@dataclass(frozen=True)
class ThresholdControls:
    """The Threshold page.

    Attributes:
        problem: Why there is no threshold to set, if there is none.
        may_have_scores: Whether a score column could exist, now or once it is pointed out.
        labels: The classes to choose one from, under the heading `question`.
        shows_against_rest: A threshold holds only by showing its class against the rest.
        is_for_each_label: Every label has a threshold of its own.
    """

    problem: str = ""
    may_have_scores: bool = True
    labels: tuple[str, ...] = ()
    question: str = message("Class to set against the rest")
    shows_against_rest: bool = False
    is_for_each_label: bool = False


@dataclass(frozen=True)
class Abstention:
    """Answering only when confident. `at_share` gives the outcome of answering that share of the rows."""

    opening: Section
    at_share: Callable[[float], Section]


@dataclass(frozen=True)
class CompareControls:
    """The detail on the Compare page. `classes` get a table each, and `matrix_labels` a confusion matrix each."""

    classes: tuple[str, ...] = ()
    has_class_curves: bool = False
    has_matrix: bool = False
    matrix_labels: tuple[str, ...] = ()
