"""Each row's loss, for regression and for probabilities."""

import numpy as np

from evalcore.arrays import Floats
from evalcore.memo import remembered
from evalcore.metrics.estimate import UndefinedError
from evalcore.metrics.loss_metric import mean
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
    if zeros := np.count_nonzero(np.abs(rows.truth) < 1e-70):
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
    require_probabilities(rows)
    if _sum_to_one(rows):
        return np.nan_to_num(rows.true_score)
    if rows.task != "binary":
        raise UndefinedError("the scores do not sum to 1" if rows.has_all_scores else "it needs a score for each class")
    code = max(rows.scores)
    return np.abs((rows.truth != code) - rows.scores[code])


def log_loss(rows: Predictions) -> Floats:
    return -np.log(np.clip(true_probability(rows), EPSILON, 1 - EPSILON))


def brier(rows: Predictions) -> Floats:
    if rows.task == "binary":
        require_probabilities(rows)
        return np.square(rows.score - rows.truth)
    return np.maximum(1 - 2 * true_probability(rows) + sum(np.square(score) for score in rows.scores.values()), 0)


@remembered(1)
def clipped_rows(rows: Predictions) -> float:
    """How many rows give their true class no chance at all."""
    is_clipped = true_probability(rows) < EPSILON
    return float(np.count_nonzero(is_clipped) if rows.counts is None else rows.counts[is_clipped].sum())
