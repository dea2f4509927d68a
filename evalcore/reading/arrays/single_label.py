"""Binary and multiclass files as class codes and scores."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from evalcore import settings
from evalcore.data.column import Column
from evalcore.data.labels import find_class, in_order, opposite, usual_positive
from evalcore.data.predictions import complement
from evalcore.data.roles import PREDICTED, Roles
from evalcore.errors import AmbiguousError, InputError
from evalcore.reading.arrays.outputs import Arrays, ModelArrays, ModelColumns, finite_numbers, only
from evalcore.reading.guessing.lone_score import check_direction, described_class
from evalcore.reading.guessing.target import averages_classes, seeks_one_class
from evalcore.reading.labels.class_columns import ClassNames, Evidence, column_labels, score_classes
from evalcore.reading.labels.codebook import Codebook, check_overlap, distinct_labels, looks_like_id, too_many_classes
from evalcore.reading.labels.label_sets import flags
from evalcore.tasks.binary import Binary
from evalcore.tasks.multiclass import Multiclass
from evalcore.util.arrays import Floats, Ints
from evalcore.util.wording import listed, plural, quoted


def single_label_arrays(
    truth_columns: Sequence[Column], models: Sequence[ModelColumns], roles: Roles, counts: Floats | None
) -> Arrays:
    truth = truth_columns[0] if len(truth_columns) == 1 else _from_one_hot(truth_columns)
    answers = [only(model.prediction, "prediction", "single-label") if model.prediction else None for model in models]
    book = Codebook.of(distinct_labels(truth), [t for c in filter(None, answers) for t in distinct_labels(c)], roles)
    classes = _classes(truth, answers, book, roles)
    notices = list(book.notices)

    def coded(order: list[str]) -> tuple[Ints, list[Ints | None]]:
        guesses = [None if column is None else _codes(column, book.predicted, order) for column in answers]
        return _codes(truth, book.truth, order), guesses

    actual, guesses = coded(classes)
    described: list[list[str | None]] = []
    for model, guess in zip(models, guesses, strict=True):
        if len(model.scores) > 1:
            labels, said = score_classes(model.scores, classes, dict(roles.label_map), Evidence(actual, guess))
            described.append(list(labels))
            notices += said
        else:
            described.append([_lone_score_class(model, classes, guess, len(models)) for _ in model.scores])
    seen = classes
    classes = in_order([*seen, *(label for labels in described if len(labels) > 1 for label in filter(None, labels))])
    if len(classes) == 1:
        classes = in_order([classes[0], opposite(classes[0])])
    is_binary = len(classes) == 2 and not averages_classes(roles.task)
    positive = find_class(roles.positive, classes) if roles.positive is not None else None
    if is_binary:
        lone = [
            (model.scores[0], labels[0]) for model, labels in zip(models, described, strict=True) if len(labels) == 1
        ]
        positive = positive or _evident_positive(classes, seen, lone) or _rarer(seen, actual, counts, lone)
        classes = [*(label for label in classes if label != positive), positive]
    elif seeks_one_class(roles.task) and positive is None:
        raise AmbiguousError(
            f"A binary task has two classes, and this file has {len(classes)}: {listed(classes)}. "
            "Choose multiclass, or name the class to set against the rest.",
            positive=(),
        )
    if classes != seen:
        actual, guesses = coded(classes)
    arrays = [
        _model_arrays(model, guess, [label or positive for label in labels], classes, is_binary)
        for model, guess, labels in zip(models, guesses, described, strict=True)
    ]
    task = Binary.task if is_binary else str(roles.task) if averages_classes(roles.task) else Multiclass.task
    return Arrays(task, classes, actual, actual < 0, arrays, notices)


def _classes(truth: Column, answers: list[Column | None], book: Codebook, roles: Roles) -> list[str]:
    if not book.true_classes:
        raise InputError(f"Column {quoted(truth.name)} has no values. Choose the column with the right answers.")
    if len(book.true_classes) == len(truth) > 50 and roles.task is None:
        raise looks_like_id(truth.name, "multiclass")
    for column in filter(None, answers):
        check_overlap(
            book.true_classes,
            set(filter(None, map(book.predicted.get, column.levels.texts))),
            may_shift=not averages_classes(roles.task),
        )
    classes = in_order([*book.true_classes, *filter(None, book.predicted.values())])
    if len(classes) > settings.CLASSES.value:
        widest = max([truth, *filter(None, answers)], key=lambda column: len(column.levels.values))
        raise too_many_classes(widest.name, len(classes))
    return classes


def _from_one_hot(columns: Sequence[Column]) -> Column:
    marks = np.column_stack([flags(column) for column in columns])
    totals = marks.sum(axis=1)
    if len(odd := np.flatnonzero((totals != 1) & ~np.isnan(totals))):
        raise InputError(
            f"Row {odd[0] + 1:,} has {plural(totals[odd[0]], 'true class', 'true classes')}. Choose multilabel."
        )
    labels = pa.array(column_labels(columns)).take(pa.array(marks.argmax(axis=1), mask=np.isnan(totals)))
    return Column(columns[0].name, columns[0].header, pa.chunked_array([labels]), columns[0].spelling)


def _codes(column: Column, book: dict[str, str | None], classes: list[str]) -> Ints:
    code: dict[str | None, int] = {label: place for place, label in enumerate(classes)}
    lookup = [code.get(book[text], -1) for text in column.levels.texts]
    kind: type[np.signedinteger[Any]] = np.int8 if len(classes) < 128 else np.int32
    if lookup == list(range(len(lookup))):
        return column.levels.codes.astype(kind, copy=False)
    return np.array([*lookup, -1], kind)[column.levels.codes]


def _lone_score_class(model: ModelColumns, classes: list[str], guess: Ints | None, models: int) -> str | None:
    both = classes if len(classes) > 1 else [classes[0], opposite(classes[0])]
    if model.score_of is not None:
        return PREDICTED if model.score_of == PREDICTED else find_class(model.score_of, both)
    found = described_class(model.scores[0], both, guess)
    # Side by side, score_0 and score_1 number the models.
    is_version = models > 1 and guess is None and model.scores[0].header[-1].isdigit()
    return None if is_version else found


def _evident_positive(classes: list[str], seen: list[str], lone: list[tuple[Column, str | None]]) -> str | None:
    named = (ClassNames(classes).named_by(score) for score, _ in lone)
    if found := usual_positive(classes) or next(filter(None, named), None):
        return found
    if len(seen) == 2:
        return None
    unseen = next(label for label in classes if label not in seen)
    return seen[0] if unseen == opposite(seen[0]) else unseen


def _rarer(classes: list[str], truth: Ints, counts: Floats | None, lone: list[tuple[Column, str | None]]) -> str:
    sizes = np.bincount(truth + 1, counts if counts is None else np.nan_to_num(counts), minlength=3)[1:]
    rare = int(sizes[1] <= sizes[0])
    for score, described in lone:
        if described is None:
            check_direction(score, truth == rare, counts, classes[rare])
    return classes[rare]


def _model_arrays(
    model: ModelColumns, guess: Ints | None, labels: list[str | None], classes: list[str], is_binary: bool
) -> ModelArrays:
    values = [finite_numbers(column) for column in model.scores]
    arrays = ModelArrays(guess, gaps=[*([] if guess is None else [guess < 0])])
    arrays.gaps += [gaps for score in values if (gaps := np.isnan(score)).any()]
    arrays.score_of = labels[0] if len(labels) == 1 else None
    if labels == [None] or (labels == [PREDICTED] and guess is None):
        raise AmbiguousError(
            f"The one score, {quoted(model.scores[0].name)}, does not say which of {listed(classes)} the model chose. "
            "Choose the prediction column, a score for each class, or the class that the score is for.",
            prediction=(),
            score=(),
            score_of=(),
        )
    if labels == [PREDICTED]:
        top = np.fmax.reduce(values[0], initial=0)
        confidence = values[0] / 100 if 1.001 < top <= 100 else values[0]
        if not is_binary:
            arrays.confidence = confidence
        elif top > 100 or np.fmin.reduce(confidence, initial=0) < 0:
            raise InputError(f"{quoted(model.scores[0].name)} is no probability, so it cannot be a label's confidence.")
        else:
            arrays.scores = {1: np.where(guess == 1, confidence, complement(confidence))}
        return arrays
    code = {label: place for place, label in enumerate(classes)}
    arrays.scores = {code[label]: score for label, score in zip(labels, values, strict=True) if label is not None}
    if guess is None and not is_binary and len(values) > 1:
        arrays.predicted = _highest(arrays)
    return arrays


def _highest(arrays: ModelArrays) -> Ints:
    """The class with the top score; the first column wins a tie."""
    size = len(next(iter(arrays.scores.values())))
    best, codes = np.full(size, -np.inf), np.zeros(size, np.int32)
    for code, score in arrays.scores.items():
        codes[score > best] = code
        np.fmax(best, score, out=best)
    return codes
