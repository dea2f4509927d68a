"""Classes in their order, where they have one."""

import re
from dataclasses import replace
from typing import cast

import numpy as np

from evalcore.data.roles import NONE
from evalcore.dataset import Dataset
from evalcore.errors import InputError
from evalcore.tables.labels import canonical, find_class
from evalcore.tables.vocabulary import SCALES
from evalcore.tasks.multiclass import Multiclass
from evalcore.tasks.ordinal import Ordinal
from evalcore.tasks.predictions import Predictions
from evalcore.util.messages import message
from evalcore.util.wording import listed

_MOST_ANSWERS = 50  # more than any scale has steps
_FEWEST_STEPS = 3  # the order of two classes changes nothing


def with_order(dataset: Dataset, *, asks: bool) -> Dataset:
    first, stated = dataset.model(None), dataset.roles.order
    if stated == (NONE,) or not (stated or asks):
        return dataset
    if not isinstance(first, Multiclass):
        if stated:
            raise InputError(message("An order needs one of several classes for each row."), order=[NONE])
        return dataset
    order = _spelled(stated, first) if stated else _usual_order(first)
    if not order:
        return dataset
    models = {name: _in_order(cast("Multiclass", rows), order) for name, rows in dataset.models.items()}
    return replace(dataset, models=models, roles=replace(dataset.roles, order=order))


def _usual_order(rows: Predictions) -> tuple[str, ...]:
    """The order of a known scale, such as low, medium, high, on which each class is a step of its own."""
    words = {label: re.sub(r"[\s_-]+", " ", label.casefold()) for label in rows.answers[:_MOST_ANSWERS]}
    for scale in SCALES:
        steps = {label: scale[word] for label, word in words.items() if word in scale}
        if steps.keys() >= set(rows.classes) and len(set(steps.values())) == len(steps) >= _FEWEST_STEPS:
            return tuple(sorted(steps, key=steps.__getitem__))
    return ()


def _spelled(stated: tuple[str, ...], rows: Predictions) -> tuple[str, ...]:
    """The stated order, in the file's spelling of each class. A step that no row has still counts."""

    def as_in_file(label: str) -> str:
        try:
            return find_class(label, rows.answers)
        except InputError:
            return canonical(label)

    order = tuple(map(as_in_file, stated))
    if lacking := [label for label in rows.classes if label not in order]:
        raise InputError(
            message("The order lacks {classes}. List every class, from low to high.", classes=listed(lacking)), order=()
        )
    if len(set(order)) < len(order):
        raise InputError(message("The order names a class twice."), order=())
    return order


def _in_order(rows: Multiclass, order: tuple[str, ...]) -> Predictions:
    others = tuple(label for label in rows.other_answers if label not in order)
    answers = {label: code for code, label in enumerate((*order, *others))}
    new = np.array([answers[label] for label in rows.answers], np.min_scalar_type(-len(answers)))
    scores = {int(new[code]): score for code, score in rows.scores.items()}
    predicted = None if rows.predicted is None else new[rows.predicted]
    return rows.recast(
        Ordinal, classes=order, other_answers=others, truth=new[rows.truth], predicted=predicted, scores=scores
    )
