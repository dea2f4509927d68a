"""Each row's loss, for regression and for probabilities."""

import numpy as np

from evalcore.arrays import Floats
from evalcore.memo import remembered
from evalcore.metrics.estimate import UndefinedError
from evalcore.metrics.means import mean
from evalcore.predictions import Predictions
from evalcore.wording import plural

EPSILON = float(np.finfo(np.float64).eps)


@remembered(1)
def residual(rows: Predictions) -> Floats:
    return rows.predicted - rows.truth


def absolute_error(rows: Predictions) -> Floats:
    return np.abs(residual(rows))


def squared_error(rows: Predictions) -> Floats:
    return np.square(residual(rows))


def relative_error(rows: Predictions) -> Floats:
    if zeros := rows.size_of(np.abs(rows.truth) < 1e-70):
        raise UndefinedError(f"the truth is zero in {plural(zeros, 'row')}")
    return np.abs(residual(rows) / rows.truth)


def squared_distance_from_mean(rows: Predictions) -> Floats:
    if np.ptp(rows.truth if rows.mass is None else rows.truth[rows.mass > 0]) == 0:
        raise UndefinedError("the truth is the same in every row")
    return np.square(rows.truth - mean(rows, rows.truth))


def require_probabilities(rows: Predictions) -> None:
    if not rows.are_probabilities:
        raise UndefinedError("the scores are not probabilities")


@remembered(1)
def _sum_to_one(rows: Predictions) -> bool:
    """Allows for the rounding of each score to two decimals."""
    slack = min(0.1, 0.011 + 0.005 * len(rows.scores))
    return len(rows.scores) > 1 and bool((np.abs(sum(rows.scores.values()) - 1) <= slack).all())


def true_probability(rows: Predictions) -> Floats:
    """A new array, which the caller may overwrite."""
    require_probabilities(rows)
    if _sum_to_one(rows):
        return np.nan_to_num(rows.true_score)
    if rows.task != "binary":
        raise UndefinedError("the scores do not sum to 1" if rows.has_all_scores else "it needs a score for each class")
    code = max(rows.scores)
    gap = (rows.truth != code) - rows.scores[code]
    return np.abs(gap, out=gap)


def log_loss(rows: Predictions) -> Floats:
    values = true_probability(rows)
    np.clip(values, EPSILON, 1 - EPSILON, out=values)
    return np.negative(np.log(values, out=values), out=values)


def brier(rows: Predictions) -> Floats:
    if rows.task == "binary":
        require_probabilities(rows)
        return (rows.score - rows.truth) ** 2
    total = 1 - 2 * true_probability(rows)
    for score in rows.scores.values():
        total += np.square(score)
    return np.maximum(total, 0, out=total)


@remembered(1)
def clipped_rows(rows: Predictions) -> int:
    """How many rows give their true class no chance at all."""
    return rows.size_of(true_probability(rows) < EPSILON)
