"""Binary and multiclass files as class codes and scores."""

from collections import Counter
from collections.abc import Sequence
from functools import reduce

import numpy as np
import pyarrow as pa

from evalcore import settings
from evalcore.data.roles import PREDICTED, Roles
from evalcore.errors import AmbiguousError, InputError
from evalcore.reading.arrays.outputs import Arrays, ModelArrays, ModelColumns, finite_numbers, look_like_logits, only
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
from evalcore.tasks.binary import Binary, complement
from evalcore.tasks.classification import ROUNDING
from evalcore.tasks.discrete import NO_ANSWER
from evalcore.tasks.multiclass import Multiclass
from evalcore.util.arrays import Bools, Floats, Ints
from evalcore.util.wording import listed, plural, quoted

_MOST_OTHER_ANSWERS = 20


def single_label_arrays(
    truth_columns: Sequence[Column], models: Sequence[ModelColumns], roles: Roles, counts: Floats | None
) -> Arrays:
    truth = truth_columns[0] if len(truth_columns) == 1 else _from_one_hot(truth_columns)
    answers = [only(model.prediction, "prediction", "single-label") if model.prediction else None for model in models]
    book = Codebook.of(distinct_labels(truth), [t for c in filter(None, answers) for t in c.levels.texts], roles)
    classes = _classes(truth, answers, book, roles)
    notices = list(book.notices)
    strangers = Counter[str]()
    for column in filter(None, answers):
        for text, size in zip(column.levels.texts, column.levels.sizes.tolist(), strict=True):
            strangers[book.predicted[text] or NO_ANSWER] += size

    def coded(order: list[str]) -> tuple[Ints, list[Ints | None]]:
        guesses = [None if column is None else label_codes(column, book.predicted, order) for column in answers]
        return label_codes(truth, book.truth, order), guesses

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
    others = [label for label, _ in strangers.most_common() if label not in (*classes, NO_ANSWER)]
    others = others if len(others) <= _MOST_OTHER_ANSWERS else [*others[: _MOST_OTHER_ANSWERS - 1], "(other answers)"]
    blanks = [None if column is None else _is_blank(column, book) for column in answers]
    if roles.unanswered != "skip" and any(blank is not None and (blank & (actual >= 0)).any() for blank in blanks):
        others.insert(0, NO_ANSWER)
    if others:
        guesses = [None if c is None else _answer_codes(c, book, [*classes, *others]) for c in answers]
    arrays = [
        _model_arrays(model, guess, [label or positive for label in labels], classes, is_binary, others)
        for model, guess, labels in zip(models, guesses, described, strict=True)
    ]
    task = Binary.task if is_binary else str(roles.task) if averages_classes(roles.task) else Multiclass.task
    return Arrays(task, classes, actual, actual < 0, arrays, notices, others)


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
        raise InputError(f"Column {quoted(truth.name)} has no values. Choose the column with the right answers.")
    if len(book.true_classes) == len(truth) > 50 and roles.task is None:
        raise looks_like_id(truth.name, "multiclass")
    for column in filter(None, answers):
        check_overlap(truth, column, book, may_shift=not averages_classes(roles.task))
    classes = in_order(book.true_classes)
    said = set(filter(None, book.predicted.values())) - book.true_classes
    if len(classes) == 1:  # then the answers give the other class
        pairs = [label for label in said if len(said) == 1 or usual_positive([classes[0], label])]
        classes = in_order([*classes, *pairs[:1]])
    if len(classes) > settings.CLASSES.value:
        raise too_many_classes(truth.name, len(classes))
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
    model: ModelColumns,
    guess: Ints | None,
    labels: list[str | None],
    classes: list[str],
    is_binary: bool,
    others: list[str],
) -> ModelArrays:
    values = [finite_numbers(column) for column in model.scores]
    arrays = ModelArrays(guess, gaps=[*([] if guess is None else [guess < 0])])
    lacking = [gaps for score in values if (gaps := np.isnan(score)).any()]
    if lacking and guess is not None and others:
        # Without a class, a row is wrong whatever its score would have been.
        arrays.unscored = np.logical_or.reduce(lacking) & (guess >= len(classes))
        lacking = [gaps & ~arrays.unscored for gaps in lacking]
    arrays.gaps += lacking
    are_logits = _are_logits(model.scores, values)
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
            if guess is not None and others:  # its confidence in no class says nothing of either
                arrays.unscored = guess >= len(classes)
        return _with_lowest_scores(arrays)
    code = {label: place for place, label in enumerate(classes)}
    arrays.scores = {code[label]: score for label, score in zip(labels, values, strict=True) if label is not None}
    if guess is None and len(values) > 1 and (are_logits or not is_binary):
        arrays.predicted = _highest(arrays)
    arrays.are_logits = is_binary and (are_logits or look_like_logits(model.scores))
    if are_logits:
        total = reduce(np.logaddexp, map(np.nan_to_num, values))
        # A row's logits can all be shifted, so only their differences rank rows.
        margin = {1: arrays.scores[1] - arrays.scores[0]} if is_binary else {}
        arrays.scores = margin or {code: score - total for code, score in arrays.scores.items()}
    return _with_lowest_scores(arrays)


def _are_logits(columns: Sequence[Column], values: list[Floats]) -> bool:
    if len(values) < 2 or sums_to_one(columns):
        return False
    is_named = any(word.startswith("logit") for word in profile(columns[0]).words)
    return is_named or any(np.fmin.reduce(score, initial=0) < -ROUNDING for score in values)


def _with_lowest_scores(arrays: ModelArrays) -> ModelArrays:
    """A row that has no real score gets the lowest, so that curves count it as not found."""
    if (unscored := arrays.unscored) is None:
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
