"""The truth and the models' columns as arrays, for each kind of task. Gaps are still in them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from evalcore.data.roles import Roles
from evalcore.errors import InputError, Notice
from evalcore.reading.labels.codebook import without_missing
from evalcore.reading.labels.label_sets import flags
from evalcore.reading.labels.matching_answers import are_equal
from evalcore.tables.column import Column
from evalcore.tables.profile import profile
from evalcore.tasks.discrete import NO_ANSWER
from evalcore.util.arrays import Bools, Floats
from evalcore.util.label_sets import LabelSets
from evalcore.util.messages import message
from evalcore.util.wording import amount, quoted

LARGEST = 1e70  # fourth powers, which the intervals need, must stay finite
_NEGATIVE_SHARE_OF_LOGITS = 0.1  # a few negative scores may be mere strays
_MOST_COLUMNS_SAMPLED = 20
_UNANSWERED_CODE = 2  # in a correctness task, after 0 for right and 1 for wrong
_COLUMN_OF_ROLE = {
    "truth": message("truth column"),
    "prediction": message("prediction column"),
    "right-or-wrong": message("right-or-wrong column"),
}


@dataclass(frozen=True)
class ModelColumns:
    prediction: Sequence[Column]
    scores: Sequence[Column]
    score_of: str | None
    quantiles: Sequence[tuple[float, Column]] = ()


@dataclass
class ModelArrays:
    """One model's output. `predicted` is an array or `LabelSets`, and `scores` are by the class's code.

    Each of `gaps` marks rows that lack something. `unscored` marks rows that need no score, since they name no class.
    """

    predicted: Any = None
    scores: dict[int, Floats] = field(default_factory=dict)
    confidence: Floats | None = None
    score_of: str | None = None
    gaps: list[Bools] = field(default_factory=list)
    unscored: Bools | None = None
    are_logits: bool = False
    quantiles: dict[float, Floats] = field(default_factory=dict)


@dataclass
class Arrays:
    """The truth and the answers are arrays, or `LabelSets`."""

    task: str
    classes: list[str]
    truth: Any
    gaps: Bools
    models: list[ModelArrays]
    notices: list[Notice] = field(default_factory=list)
    other_answers: Sequence[str] = ()
    unmeasured: LabelSets | None = None


def finite_numbers(column: Column) -> Floats:
    values = column.numbers()
    if max(np.fmax.reduce(values, initial=0), -np.fmin.reduce(values, initial=0)) > LARGEST:
        row = int(np.argmax(np.abs(values) > LARGEST))
        raise InputError(
            message(
                "Column {column} has {value} in row {row}, which is too large to compute with. Correct that cell, or "
                "leave it blank.",
                column=quoted(column.name),
                value=quoted(column.text(row)),
                row=amount(row + 1),
            )
        )
    return values


def look_like_logits(columns: Sequence[Column]) -> bool:
    """Whether these scores are neutral at 0. Their name may say so, or they lie well to both sides of it."""
    if not columns:
        return False
    name = "".join(profile(columns[0]).words)
    values = np.concatenate([column.sample.numbers() for column in columns[:_MOST_COLUMNS_SAMPLED]])
    is_two_sided = (
        (values < 0).mean() >= _NEGATIVE_SHARE_OF_LOGITS and (values > 0).any() and (np.abs(values) > 1).any()
    )
    return bool(is_two_sided or re.search("logit|logodds|decisionfunction|margin$", name))


def gaps_in(scores: Iterable[Floats]) -> list[Bools]:
    """The blank rows of each score that has any."""
    return [gaps for gaps in map(np.isnan, scores) if gaps.any()]


def only(columns: Sequence[Column], role: Literal["truth", "prediction", "right-or-wrong"], task: str) -> Column:
    if len(columns) != 1:
        raise InputError(
            message(
                "A {task} task takes one {column}, not {count}. Check the task and the columns.",
                task=task,
                column=_COLUMN_OF_ROLE[role],
                count=len(columns),
            )
        )
    return columns[0]


def regression_arrays(
    task: str, truth: Sequence[Column], models: Sequence[ModelColumns], missing: Sequence[str]
) -> Arrays:
    def numbers(column: Column) -> Floats:
        return finite_numbers(without_missing(column, missing))

    actual = numbers(only(truth, "truth", "regression"))
    predictions = [numbers(only(model.prediction or model.scores, "prediction", "regression")) for model in models]
    outputs = []
    for model, predicted in zip(models, predictions, strict=True):
        quantiles = {level: numbers(column) for level, column in model.quantiles}
        if len(quantiles) > 1 and (quantiles[min(quantiles)] > quantiles[max(quantiles)]).mean() > 0.5:
            raise InputError(message("The band's lower end mostly lies above its upper end. Swap the columns."))
        gaps = [np.isnan(values) for values in (predicted, *quantiles.values())]
        outputs.append(ModelArrays(predicted, gaps=gaps, quantiles=quantiles))
    return Arrays(task, [], actual, np.isnan(actual), outputs)


def correctness_arrays(task: str, truth: Sequence[Column], models: Sequence[ModelColumns], roles: Roles) -> Arrays:
    """Every row's truth is the one class, “right”, and the answer is that, “wrong” or none.

    With a `truth`, an answer is right if it equals it. Otherwise each model's column says which rows are.
    """
    columns = [without_missing(only(model.prediction, "right-or-wrong", task), roles.missing) for model in models]
    gaps, notices = np.zeros(len(columns[0]), bool), []
    if truth:
        expected = without_missing(only(truth, "truth", task), roles.missing)
        verdicts, gaps = [are_equal(expected, column) for column in columns], expected.levels.codes < 0
        notices.append(
            Notice(message("An answer counts as right only if it equals the truth, apart from letter case."))
        )
    else:
        verdicts = list(map(flags, columns))
    outputs = []
    for is_right in verdicts:
        codes = np.nan_to_num(1 - is_right, nan=_UNANSWERED_CODE).astype(np.int8)
        outputs.append(ModelArrays(codes, gaps=[np.isnan(is_right)] if roles.unanswered == "skip" else []))
    return Arrays(task, ["right"], np.zeros(len(gaps), np.int8), gaps, outputs, notices, ("wrong", NO_ANSWER))
