"""The truth and the models' columns as arrays, for each kind of task. Gaps are still in them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from evalcore.data.roles import Roles
from evalcore.errors import InputError, Notice
from evalcore.reading.labels.codebook import without_missing
from evalcore.reading.labels.label_sets import flags
from evalcore.tables.column import Column
from evalcore.tables.profile import profile
from evalcore.tasks.discrete import NO_ANSWER
from evalcore.util.arrays import Bools, Floats
from evalcore.util.label_sets import LabelSets
from evalcore.util.wording import quoted

LARGEST = 1e70  # fourth powers, which the intervals need, must stay finite


@dataclass(frozen=True)
class ModelColumns:
    prediction: Sequence[Column]
    scores: Sequence[Column]
    score_of: str | None
    quantiles: Sequence[tuple[float, Column]] = ()


@dataclass
class ModelArrays:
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
            f"Column {quoted(column.name)} has {quoted(column.text(row))} in row {row + 1:,}, which is too large to "
            "compute with. Correct that cell, or leave it blank."
        )
    return values


def look_like_logits(columns: Sequence[Column]) -> bool:
    """Whether 0 is where these scores lean neither way: by their name, or by lying well to both sides of it."""
    if not columns:
        return False
    name = "".join(profile(columns[0]).words)
    values = np.concatenate([column.sample.numbers() for column in columns[:20]])
    is_two_sided = (values < 0).mean() >= 0.1 and (values > 0).any() and (np.abs(values) > 1).any()
    return bool(is_two_sided or re.search("logit|logodds|decisionfunction|margin$", name))


def only(columns: Sequence[Column], role: str, task: str) -> Column:
    if len(columns) != 1:
        raise InputError(f"A {task} task takes one {role} column, not {len(columns)}. Check the task and the columns.")
    return columns[0]


def regression_arrays(
    task: str, truth: Sequence[Column], models: Sequence[ModelColumns], missing: Sequence[str]
) -> Arrays:
    actual = finite_numbers(without_missing(only(truth, "truth", "regression"), missing))
    guesses = [
        finite_numbers(without_missing(only(model.prediction or model.scores, "prediction", "regression"), missing))
        for model in models
    ]
    found = []
    for model, guess in zip(models, guesses, strict=True):
        quantiles = {level: finite_numbers(without_missing(column, missing)) for level, column in model.quantiles}
        if len(quantiles) > 1 and (quantiles[min(quantiles)] > quantiles[max(quantiles)]).mean() > 0.5:
            raise InputError("The band's lower end mostly lies above its upper end. Swap the columns.")
        found.append(ModelArrays(guess, gaps=list(map(np.isnan, (guess, *quantiles.values()))), quantiles=quantiles))
    return Arrays(task, [], actual, np.isnan(actual), found)


def correctness_arrays(task: str, size: int, models: Sequence[ModelColumns], roles: Roles) -> Arrays:
    marks = [flags(without_missing(only(model.prediction, "right-or-wrong", task), roles.missing)) for model in models]
    found = [
        ModelArrays(
            np.nan_to_num(1 - right, nan=2).astype(np.int8), gaps=[np.isnan(right)] * (roles.unanswered == "skip")
        )
        for right in marks
    ]
    return Arrays(task, ["right"], np.zeros(size, np.int8), np.zeros(size, bool), found, [], ("wrong", NO_ANSWER))
