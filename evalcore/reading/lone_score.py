"""What a single score column is the score of."""

import numpy as np

from evalcore.arrays import Bools, Floats, Ints
from evalcore.errors import AmbiguousError
from evalcore.reading.class_columns import ClassNames
from evalcore.reading.vocabulary import words
from evalcore.roles import PREDICTED
from evalcore.table import Column
from evalcore.wording import quoted


def cut_reproduces(score: Floats, flagged: Bools) -> bool:
    """Whether a single threshold separates the flagged rows from the rest, in either direction."""
    if flagged.all() or not flagged.any():
        return False
    inside, outside = score[flagged], score[~flagged]
    return bool(inside.min() >= outside.max() or inside.max() <= outside.min())


def is_upper_half(score: Floats) -> bool:
    low, high = score.min(), score.max()
    return bool(0.5 - 1e-3 <= low <= high <= 1 + 1e-3 or 50 <= low <= high <= 100)


def described_class(column: Column, classes: list[str], predicted: Ints | None) -> str | None:
    """A class or PREDICTED, from the column's name or else the predictions; None where neither tells."""
    if (named := ClassNames(classes).named_by(column)) is not None:
        return named
    if predicted is None:
        return None
    if len(classes) > 2:
        return PREDICTED
    score = column.numbers()
    if not (known := (predicted >= 0) & ~np.isnan(score)).all():
        score, predicted = score[known], predicted[known]
    if not len(score):
        return None
    second = predicted == 1
    says_confidence = bool({"confidence", "conf"} & set(words(column.header))) or column.header == "prediction_score"
    if second.all() or not second.any():
        return _with_one_predicted_class(column, score, classes[int(second[0])], says_confidence)
    if is_upper_half(score) and not cut_reproduces(score, second):
        return PREDICTED
    if is_upper_half(score) and says_confidence:
        raise _two_readings(column, classes[1])
    return classes[int(score[second].mean() >= score[~second].mean())]


def _with_one_predicted_class(column: Column, score: Floats, label: str, says_confidence: bool) -> str | None:
    if not is_upper_half(score):
        return None
    if says_confidence:
        return PREDICTED
    raise _two_readings(column, label)


def _two_readings(column: Column, example: str) -> AmbiguousError:
    return AmbiguousError(
        f"{quoted(column.name)} could be the score of one class, or the model's confidence in whichever label it "
        f"predicted. Say which: --score-of {example} (or the other class), or --score-of {PREDICTED}."
    )


def check_direction(column: Column, is_positive: Bools, counts: Floats | None, positive: str) -> None:
    """When the positive class was picked only for being rarer, a score that runs against it is in doubt."""
    score = column.numbers()
    known = np.flatnonzero(~np.isnan(score))
    position = np.unique(score[known], return_inverse=True)[1]
    mass = np.ones(len(known)) if counts is None else np.nan_to_num(counts[known])
    inside, outside = (np.bincount(position, mass * (is_positive[known] == side)) for side in (True, False))
    if 2 * inside @ (np.cumsum(outside) - outside / 2) < inside.sum() * outside.sum():  # AUC under 0.5
        raise AmbiguousError(
            f"{quoted(column.name)} is lower on the rows of {quoted(positive)}, the rarer class, so it may be the other "
            "class's score. Say whose score it is (--score-of), or which class is positive (--positive)."
        )
