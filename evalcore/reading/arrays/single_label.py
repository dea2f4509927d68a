"""Binary and multiclass files as class codes and scores."""

from collections import Counter
from collections.abc import Sequence
from functools import reduce

import numpy as np
import pyarrow as pa

from evalcore import settings
from evalcore.data.roles import PREDICTED, Roles
from evalcore.errors import AmbiguousError, InputError
from evalcore.reading.arrays.outputs import (
    Arrays,
    ModelArrays,
    ModelColumns,
    finite_numbers,
    gaps_in,
    look_like_logits,
    only,
)
from evalcore.reading.guessing.lone_score import check_direction, described_class
from evalcore.reading.guessing.target import averages_classes, seeks_one_class
from evalcore.reading.labels.class_columns import ClassNames, Evidence, column_labels, score_classes, sums_to_one
from evalcore.reading.labels.codebook import (
    Codebook,
    check_overlap,
    distinct_labels,
    label_codes,
    looks_like_id,
    too_many_classes,
)
from evalcore.reading.labels.label_sets import flags
from evalcore.tables.column import Column
from evalcore.tables.labels import find_class, in_order, opposite, usual_positive
from evalcore.tables.profile import profile
from evalcore.tables.vocabulary import NON_ANSWERS
from evalcore.tasks.binary import Binary, complement
from evalcore.tasks.classification import ROUNDING
from evalcore.tasks.discrete import NO_ANSWER
from evalcore.tasks.multiclass import Multiclass
from evalcore.util.arrays import Bools, Floats, Ints
from evalcore.util.messages import message
from evalcore.util.wording import amount, counted, listed, quoted

_MOST_OTHER_ANSWERS = 20  # each is a column of the confusion matrix
_MOST_ROWS_ALL_DIFFERENT = 50  # in a longer file, a truth that never repeats is more likely an id
_LARGEST_PROBABILITY = 1.001  # allowing for rounding; a larger confidence is a percentage
_SINGLE_LABEL = message("single-label")


def single_label_arrays(
    truth_columns: Sequence[Column], models: Sequence[ModelColumns], roles: Roles, counts: Floats | None
) -> Arrays:
    truth = truth_columns[0] if len(truth_columns) == 1 else _from_one_hot(truth_columns)
    answers = [only(model.prediction, "prediction", _SINGLE_LABEL) if model.prediction else None for model in models]
    true_labels = distinct_labels(truth)
    book = Codebook.of(true_labels, [text for column in filter(None, answers) for text in column.levels.texts], roles)
    seen = _classes(truth, answers, book, roles)
    notices = list(book.notices)

    def coded(order: list[str]) -> tuple[Ints, list[Ints | None]]:
        predictions = [None if column is None else label_codes(column, book.predicted, order) for column in answers]
        return label_codes(truth, book.truth, order), predictions

    actual, predictions = coded(seen)
    score_labels: list[list[str | None]] = []  # for each model, the class of each of its score columns
    for model, predicted in zip(models, predictions, strict=True):
        if len(model.scores) > 1:
            labels, remarks = score_classes(model.scores, seen, dict(roles.label_map), Evidence(actual, predicted))
            score_labels.append(list(labels))
            notices += remarks
        elif model.scores:
            score_labels.append([_lone_score_class(model, seen, predicted, len(models))])
        else:
            score_labels.append([])

    # A score column may name a class that no row has.
    scored = [label for labels in score_labels if len(labels) > 1 for label in labels if label]
    classes = in_order([*seen, *scored])
    if len(classes) == 1:
        classes = in_order([classes[0], opposite(classes[0])])
    is_binary = len(classes) == 2 and not averages_classes(roles.task)
    positive = find_class(roles.positive, classes) if roles.positive is not None else None
    if is_binary:
        lone = [
            (model.scores[0], labels[0]) for model, labels in zip(models, score_labels, strict=True) if len(labels) == 1
        ]
        positive = positive or _evident_positive(classes, seen, lone) or _rarer(seen, actual, counts, lone)
        classes = [*(label for label in classes if label != positive), positive]
    elif seeks_one_class(roles.task) and positive is None:
        raise AmbiguousError(
            message(
                "A binary task has two classes, and this file has {count}: {classes}. Choose multiclass, or name the "
                "class to set against the rest.",
                count=len(classes),
                classes=listed(classes),
            ),
            positive=(),
        )
    if classes != seen:
        actual, predictions = coded(classes)

    others = _other_answers(list(filter(None, answers)), book, classes, actual, roles)
    if others:
        predictions = [
            None if column is None else _answer_codes(column, book, [*classes, *others]) for column in answers
        ]
    outputs = [
        _model_arrays(model, predicted, [label or positive for label in labels], classes, is_binary, others)
        for model, predicted, labels in zip(models, predictions, score_labels, strict=True)
    ]
    return Arrays(_task_name(roles, is_binary), classes, actual, actual < 0, outputs, notices, others)


def _task_name(roles: Roles, is_binary: bool) -> str:
    if is_binary:
        return roles.task or Binary.task
    return str(roles.task) if averages_classes(roles.task) else Multiclass.task


def _other_answers(answers: list[Column], book: Codebook, classes: list[str], truth: Ints, roles: Roles) -> list[str]:
    """The answers that are no class, commonest first. NO_ANSWER leads, if a blank counts as wrong."""
    sizes = Counter[str]()
    for column in answers:
        for text, size in zip(column.levels.texts, column.levels.sizes.tolist(), strict=True):
            sizes[book.predicted[text] or NO_ANSWER] += size
    others = [label for label, _ in sizes.most_common() if label not in (*classes, NO_ANSWER)]
    if len(others) > _MOST_OTHER_ANSWERS:
        others = [*others[: _MOST_OTHER_ANSWERS - 1], message("(other answers)")]
    if roles.unanswered != "skip" and any((_is_blank(column, book) & (truth >= 0)).any() for column in answers):
        others.insert(0, NO_ANSWER)
    return others


def _is_blank(column: Column, book: Codebook) -> Bools:
    return np.array([*(book.predicted[text] is None for text in column.levels.texts), True])[column.levels.codes]


def _answer_codes(column: Column, book: Codebook, answers: list[str]) -> Ints:
    """The rarest answers share the last code, and a blank is −1 unless NO_ANSWER has a code."""
    code: dict[str | None, int] = {label: place for place, label in enumerate(answers)}
    code[None] = code.get(NO_ANSWER, -1)
    lookup = [code.get(book.predicted[text], len(answers) - 1) for text in column.levels.texts]
    codes: Ints = np.array([*lookup, code[None]], np.min_scalar_type(-len(answers) - 1))
    return codes[column.levels.codes]


def _classes(truth: Column, answers: list[Column | None], book: Codebook, roles: Roles) -> list[str]:
    if not book.true_classes:
        raise InputError(
            message(
                "Column {column} has no values. Choose the column with the right answers.", column=quoted(truth.name)
            )
        )
    if len(book.true_classes) == len(truth) > _MOST_ROWS_ALL_DIFFERENT and roles.task is None:
        raise looks_like_id(truth.name, "multiclass")
    for column in filter(None, answers):
        check_overlap(truth, column, book, may_shift=not averages_classes(roles.task))
    classes = in_order(book.true_classes)
    only_predicted = set(filter(None, book.predicted.values())) - book.true_classes
    if len(classes) == 1:  # then the answers give the other class
        only_predicted = {label for label in only_predicted if label.casefold() not in NON_ANSWERS}
        partners = [
            label for label in only_predicted if len(only_predicted) == 1 or usual_positive([classes[0], label])
        ]
        classes = in_order([*classes, *partners[:1]])
    if len(classes) > settings.CLASSES.value:
        raise too_many_classes(truth.name, len(classes))
    return classes


def _from_one_hot(columns: Sequence[Column]) -> Column:
    marks = np.column_stack([flags(column) for column in columns])
    totals = marks.sum(axis=1)
    bad_rows = np.flatnonzero((totals != 1) & ~np.isnan(totals))
    if len(bad_rows):
        row = bad_rows[0]
        raise InputError(
            counted(
                "Row {row} has {count} true class. Choose multilabel.",
                "Row {row} has {count} true classes. Choose multilabel.",
                totals[row],
                row=amount(row + 1),
            )
        )
    labels = pa.array(column_labels(columns)).take(pa.array(marks.argmax(axis=1), mask=np.isnan(totals)))
    return Column(columns[0].name, columns[0].header, pa.chunked_array([labels]), columns[0].spelling)


def _lone_score_class(model: ModelColumns, classes: list[str], predicted: Ints | None, model_count: int) -> str | None:
    both = classes if len(classes) > 1 else [classes[0], opposite(classes[0])]
    if model.score_of is not None:
        return PREDICTED if model.score_of == PREDICTED else find_class(model.score_of, both)
    described = described_class(model.scores[0], both, predicted)
    # Side by side, score_0 and score_1 number the models.
    is_version = model_count > 1 and predicted is None and model.scores[0].header[-1].isdigit()
    return None if is_version else described


def _evident_positive(classes: list[str], seen: list[str], lone: list[tuple[Column, str | None]]) -> str | None:
    """The positive class by convention, by a lone score's name, or because the truth has only the other one."""
    named = (ClassNames(classes).named_by(score) for score, _ in lone)
    positive = usual_positive(classes) or next(filter(None, named), None)
    if positive:
        return positive
    if len(seen) == 2:
        return None
    unseen = next(label for label in classes if label not in seen)
    return seen[0] if unseen == opposite(seen[0]) else unseen


def _rarer(classes: list[str], truth: Ints, counts: Floats | None, lone: list[tuple[Column, str | None]]) -> str:
    """The rarer of two classes, or in a tie the second. A score that names no class must rise with it."""
    weights = None if counts is None else np.nan_to_num(counts)
    sizes = np.bincount(truth + 1, weights, minlength=3)[1:]  # a blank truth is −1
    rare = int(sizes[1] <= sizes[0])
    for score, described in lone:
        if described is None:
            check_direction(score, truth == rare, counts, classes[rare])
    return classes[rare]


def _model_arrays(
    model: ModelColumns,
    predicted: Ints | None,
    labels: list[str | None],
    classes: list[str],
    is_binary: bool,
    others: list[str],
) -> ModelArrays:
    """`labels` has the class of each score column. `others` are the answers that are no class."""
    values = [finite_numbers(column) for column in model.scores]
    arrays = ModelArrays(predicted, gaps=[] if predicted is None else [predicted < 0])
    names_no_class = predicted >= len(classes) if predicted is not None and others else None
    score_gaps = gaps_in(values)
    if score_gaps and names_no_class is not None:
        # Without a class, a row is wrong whatever its score would have been.
        arrays.unscored = np.logical_or.reduce(score_gaps) & names_no_class
        score_gaps = [gaps & ~arrays.unscored for gaps in score_gaps]
    arrays.gaps += score_gaps
    arrays.score_of = labels[0] if len(labels) == 1 else None
    if labels == [None] or (labels == [PREDICTED] and predicted is None):
        raise AmbiguousError(
            message(
                "The one score, {column}, does not say which of {classes} the model chose. Choose the prediction "
                "column, a score for each class, or the class that the score is for.",
                column=quoted(model.scores[0].name),
                classes=listed(classes),
            ),
            prediction=(),
            score=(),
            score_of=(),
        )
    if labels != [PREDICTED]:
        code = {label: place for place, label in enumerate(classes)}
        arrays.scores = {code[label]: score for label, score in zip(labels, values, strict=True) if label is not None}
        _interpret_scores(arrays, model.scores, values, is_binary)
    elif is_binary:
        arrays.scores = {1: _positive_probability(model.scores[0], values[0], predicted)}
        if names_no_class is not None:  # its confidence in no class says nothing of either
            arrays.unscored = names_no_class
    else:
        arrays.confidence = _as_share(values[0])
    return _with_lowest_scores(arrays)


def _as_share(confidence: Floats) -> Floats:
    is_percentage = _LARGEST_PROBABILITY < np.fmax.reduce(confidence, initial=0) <= 100
    return confidence / 100 if is_percentage else confidence


def _positive_probability(column: Column, values: Floats, predicted: Ints | None) -> Floats:
    """From the confidence c in the predicted label: c where that is the positive class, and 1 − c elsewhere."""
    confidence = _as_share(values)
    if np.fmax.reduce(values, initial=0) > 100 or np.fmin.reduce(confidence, initial=0) < 0:
        raise InputError(
            message("{column} is no probability, so it cannot be a label's confidence.", column=quoted(column.name))
        )
    return np.where(predicted == 1, confidence, complement(confidence))


def _interpret_scores(arrays: ModelArrays, columns: Sequence[Column], values: list[Floats], is_binary: bool) -> None:
    """Takes the answers from the scores where none are given, and makes logits comparable between rows.

    A row's logits can all be shifted, so only their differences rank rows. Two become the margin z₁ − z₀, and more
    become the log-softmax zₖ − log Σ exp(zⱼ).
    """
    are_logits = _are_logits(columns, values)
    if arrays.predicted is None and len(values) > 1 and (are_logits or not is_binary):
        arrays.predicted = _highest(arrays)
    arrays.are_logits = is_binary and (are_logits or look_like_logits(columns))
    if are_logits and is_binary:
        arrays.scores = {1: arrays.scores[1] - arrays.scores[0]}
    elif are_logits:
        total = reduce(np.logaddexp, map(np.nan_to_num, values))
        arrays.scores = {code: score - total for code, score in arrays.scores.items()}


def _are_logits(columns: Sequence[Column], values: list[Floats]) -> bool:
    if len(values) < 2 or sums_to_one(columns):
        return False
    is_named = any(word.startswith("logit") for word in profile(columns[0]).words)
    return is_named or any(np.fmin.reduce(score, initial=0) < -ROUNDING for score in values)


def _with_lowest_scores(arrays: ModelArrays) -> ModelArrays:
    """A row that has no real score gets the lowest, so that curves count it as not found."""
    unscored = arrays.unscored
    if unscored is None:
        return arrays

    def filled(score: Floats) -> Floats:
        return np.where(unscored, np.nan_to_num(np.fmin.reduce(score[~unscored], initial=np.nan)), score)

    arrays.scores = {code: filled(score) for code, score in arrays.scores.items()}
    arrays.confidence = None if arrays.confidence is None else filled(arrays.confidence)
    if len(arrays.scores) == 1 and 0 in arrays.scores:  # the negative class's score runs the other way
        arrays.scores[0] = np.where(unscored, arrays.scores[0].max(), arrays.scores[0])
    return arrays


def _highest(arrays: ModelArrays) -> Ints:
    """The class with the top score; the first column wins a tie."""
    size = len(next(iter(arrays.scores.values())))
    best, codes = np.full(size, -np.inf), np.zeros(size, np.int32)
    for code, score in arrays.scores.items():
        codes[score > best] = code
        np.fmax(best, score, out=best)
    return codes
