"""What a single score column is the score of."""

import numpy as np

from evalcore.data.roles import PREDICTED
from evalcore.errors import AmbiguousError
from evalcore.reading.arrays.outputs import finite_numbers
from evalcore.reading.labels.class_columns import ClassNames
from evalcore.tables.column import Column
from evalcore.tables.profile import profile
from evalcore.util.arrays import Bools, Floats, Ints, correlation
from evalcore.util.wording import listed, quoted


def cut_reproduces(score: Floats, flagged: Bools) -> bool:
    """Whether a single threshold separates the flagged rows from the rest, in either direction."""
    if flagged.all() or not flagged.any():
        return False
    inside, outside = score[flagged], score[~flagged]
    return bool(inside.min() >= outside.max() or inside.max() <= outside.min())


def is_upper_half(score: Floats) -> bool:
    low, high = np.fmin.reduce(score, initial=np.inf), np.fmax.reduce(score, initial=-np.inf)
    return bool(0.5 - 1e-3 <= low <= high <= 1 + 1e-3 or 50 <= low <= high <= 100)


def described_class(column: Column, classes: list[str], predicted: Ints | None) -> str | None:
    """A class or PREDICTED, from the column's name or else the predictions; None where neither tells."""
    named = ClassNames(classes).named_by(column)
    score = finite_numbers(column)
    says_confidence = bool({"confidence", "conf"} & set(profile(column).words)) or column.header == "prediction_score"
    if predicted is None:
        if named is None and says_confidence and len(classes) == 2 and is_upper_half(score):
            raise _two_readings(column, classes[1])
        return named
    if not (known := (predicted >= 0) & ~np.isnan(score)).all():
        score, predicted = score[known], predicted[known]
    if named is not None:
        # prob_1 may also be the score of the first guess.
        if profile(column).place in (0, 1) and _is_high_for_other_classes(score, predicted == classes.index(named)):
            raise _two_readings(column, named)
        return named
    if len(classes) > 2:
        _check_not_binary(column, score, predicted, classes)
        return PREDICTED
    if not len(score):
        return None
    second = predicted == 1
    if second.all() or not second.any():
        return _with_one_predicted_class(column, score, classes[int(second[0])], says_confidence)
    is_cut = cut_reproduces(score, second)
    fit = np.sign(score[second].mean() - score[~second].mean()) if is_cut else correlation(score, second)
    if is_upper_half(score) and not is_cut:
        return PREDICTED
    if says_confidence and (is_upper_half(score) or abs(fit) < 0.7):
        raise _two_readings(column, classes[1])
    return classes[int(fit >= 0)] if abs(fit) > 0.3 else None


def _is_high_for_other_classes(score: Floats, is_predicted: Bools) -> bool:
    is_high = (score[~is_predicted] > 0.5) & (score[~is_predicted] <= 1)
    return bool(is_predicted.any() and 2 * is_high.sum() > len(is_high)) and not cut_reproduces(score, is_predicted)


def _check_not_binary(column: Column, score: Floats, predicted: Ints, classes: list[str]) -> None:
    """A stray word in a two-class truth must not turn the positive class's score into a confidence."""
    said = np.flatnonzero(np.bincount(predicted))
    if len(said) == 2 and len(score) >= 10 and cut_reproduces(score, predicted == said[0]):
        others = [label for code, label in enumerate(classes) if code not in said]
        raise AmbiguousError(
            f"{quoted(column.name)} looks like a two-class model's score, but the truth also has {listed(others)}. "
            "Leave those rows out as missing, or say whose score it is.",
            missing=others[:1],
            score_of=(),
        )


def _with_one_predicted_class(column: Column, score: Floats, label: str, says_confidence: bool) -> str | None:
    if not is_upper_half(score):
        return None
    if says_confidence:
        return PREDICTED
    raise _two_readings(column, label)


def _two_readings(column: Column, example: str) -> AmbiguousError:
    return AmbiguousError(
        f"{quoted(column.name)} could be the score of one class, or the model's confidence in whichever label it "
        "predicted. Say whose score it is.",
        score_of=(example, PREDICTED),
    )


def check_direction(column: Column, is_positive: Bools, counts: Floats | None, positive: str) -> None:
    """When the positive class was picked only for being rarer, a score that runs against it is in doubt."""
    score = column.numbers()
    known = np.flatnonzero(~np.isnan(score))
    position = np.unique(score[known], return_inverse=True)[1]
    sample_weight = np.ones(len(known)) if counts is None else np.nan_to_num(counts[known])
    inside, outside = (np.bincount(position, sample_weight * (is_positive[known] == side)) for side in (True, False))
    if 2 * inside @ (np.cumsum(outside) - outside / 2) < inside.sum() * outside.sum():  # AUC under 0.5
        raise AmbiguousError(
            f"{quoted(column.name)} is lower on the rows of {quoted(positive)}, the rarer class, so it may be the "
            "other class's score. Say whose score it is, or which class is positive.",
            score_of=(),
            positive=(),
        )
