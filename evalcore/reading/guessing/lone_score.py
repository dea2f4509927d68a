"""What a single score column is the score of."""

import numpy as np

from evalcore.data.roles import PREDICTED
from evalcore.errors import AmbiguousError
from evalcore.reading.arrays.outputs import finite_numbers
from evalcore.reading.labels.class_columns import ClassNames
from evalcore.tables.column import Column
from evalcore.tables.labels import usual_positive
from evalcore.tables.profile import profile
from evalcore.util.arrays import Bools, Floats, Ints, correlation
from evalcore.util.messages import message
from evalcore.util.wording import listed, quoted

_ROUNDING = 1e-3  # a probability that was written with few digits may lie just outside its range
# Correlations between a score and the predicted class.
_WEAK_FIT = 0.3  # under it, the score shows no direction
_STRONG_FIT = 0.7  # under it, a column that is called a confidence may really be one
_FEWEST_ROWS = 10  # on fewer, a threshold may separate the predictions by chance


def cut_reproduces(score: Floats, flagged: Bools) -> bool:
    """Whether a single threshold separates the flagged rows from the rest, in either direction."""
    if flagged.all() or not flagged.any():
        return False
    inside, outside = score[flagged], score[~flagged]
    return bool(inside.min() >= outside.max() or inside.max() <= outside.min())


def is_upper_half(score: Floats) -> bool:
    """Whether the scores lie in 0.5–1 or 50–100, as the confidence in one of two classes does."""
    low, high = np.fmin.reduce(score, initial=np.inf), np.fmax.reduce(score, initial=-np.inf)
    return bool(0.5 - _ROUNDING <= low <= high <= 1 + _ROUNDING or 50 <= low <= high <= 100)


def described_class(column: Column, classes: list[str], predicted: Ints | None) -> str | None:
    """A class or PREDICTED, from the column's name or else the predictions; None where neither tells."""
    named = ClassNames(classes).named_by(column)
    score = finite_numbers(column)
    says_confidence = bool({"confidence", "conf"} & set(profile(column).words)) or column.header == "prediction_score"
    if predicted is None:
        if named is None and says_confidence and len(classes) == 2 and is_upper_half(score):
            raise _two_readings(column, classes[1])
        return named
    has_both = (predicted >= 0) & ~np.isnan(score)
    if not has_both.all():
        score, predicted = score[has_both], predicted[has_both]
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
    return _one_of_two_classes(column, score, predicted == 1, classes, says_confidence)


def _one_of_two_classes(
    column: Column, score: Floats, predicts_second: Bools, classes: list[str], says_confidence: bool
) -> str | None:
    """The class whose prediction goes with high scores, or PREDICTED if the scores are high for both."""
    if predicts_second.all() or not predicts_second.any():
        only_class = classes[1] if predicts_second[0] else classes[0]
        return _with_one_predicted_class(column, score, only_class, classes, says_confidence)
    is_cut = cut_reproduces(score, predicts_second)
    if is_cut:
        fit = np.sign(score[predicts_second].mean() - score[~predicts_second].mean())
    else:
        fit = correlation(score, predicts_second)
    if is_upper_half(score) and (not is_cut or not fit):
        return PREDICTED
    if says_confidence and (is_upper_half(score) or abs(fit) < _STRONG_FIT):
        raise _two_readings(column, classes[1])
    if fit > _WEAK_FIT:
        return classes[1]
    if fit < -_WEAK_FIT:
        return classes[0]
    return None


def _is_high_for_other_classes(score: Floats, is_predicted: Bools) -> bool:
    is_high = (score[~is_predicted] > 0.5) & (score[~is_predicted] <= 1)
    return bool(is_predicted.any() and 2 * is_high.sum() > len(is_high)) and not cut_reproduces(score, is_predicted)


def _check_not_binary(column: Column, score: Floats, predicted: Ints, classes: list[str]) -> None:
    """A stray word in a two-class truth must not turn the positive class's score into a confidence."""
    predicted_codes = np.flatnonzero(np.bincount(predicted))
    if (
        len(predicted_codes) == 2
        and len(score) >= _FEWEST_ROWS
        and cut_reproduces(score, predicted == predicted_codes[0])
    ):
        others = [label for code, label in enumerate(classes) if code not in predicted_codes]
        raise AmbiguousError(
            message(
                "{column} looks like a two-class model's score, but the truth also has {classes}. Leave those rows out "
                "as missing, or say whose score it is.",
                column=quoted(column.name),
                classes=listed(others),
            ),
            missing=others[:1],
            score_of=(),
        )


def _with_one_predicted_class(
    column: Column, score: Floats, label: str, classes: list[str], says_confidence: bool
) -> str | None:
    """High scores are that class's, or else those of a positive class that never passes a strict threshold."""
    if not is_upper_half(score):
        return None
    if says_confidence:
        return PREDICTED
    if label == usual_positive(classes):
        return label
    raise _two_readings(column, next(other for other in classes if other != label))


def _two_readings(column: Column, example: str) -> AmbiguousError:
    return AmbiguousError(
        message(
            "{column} could be the score of one class, or the model's confidence in whichever label it predicted. Say "
            "whose score it is.",
            column=quoted(column.name),
        ),
        score_of=(example, PREDICTED),
    )


def check_direction(column: Column, is_positive: Bools, counts: Floats | None, positive: str) -> None:
    """When the positive class was picked only for being rarer, a score that runs against it is in doubt.

    It runs against it if AUC < 0.5. AUC = U / (positives × negatives), where the Mann–Whitney U counts the pairs in
    which the positive row scores higher, and half of the ties.
    """
    score = column.numbers()
    scored = np.flatnonzero(~np.isnan(score))
    rank = np.unique(score[scored], return_inverse=True)[1]
    sample_weight = np.ones(len(scored)) if counts is None else np.nan_to_num(counts[scored])
    positives = np.bincount(rank, sample_weight * is_positive[scored])
    negatives = np.bincount(rank, sample_weight * ~is_positive[scored])
    mann_whitney_u = positives @ (np.cumsum(negatives) - negatives / 2)
    if 2 * mann_whitney_u < positives.sum() * negatives.sum():
        raise AmbiguousError(
            message(
                "{column} is lower on the rows of {name}, the rarer class, so it may be the other class's score. Say "
                "whose score it is, or which class is positive.",
                column=quoted(column.name),
                name=quoted(positive),
            ),
            score_of=(),
            positive=(),
        )
