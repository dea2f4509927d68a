"""Each row's loss, for regression and for probabilities."""

from functools import reduce

import numpy as np

from evalcore.errors import UndefinedError
from evalcore.tasks.predictions import Predictions
from evalcore.tasks.regression import residual
from evalcore.util.arrays import Floats
from evalcore.util.cache import cached
from evalcore.util.wording import plural

EPSILON = float(np.finfo(np.float64).eps)


def squared_error(rows: Predictions) -> Floats:
    return np.square(residual(rows))


def relative_error(rows: Predictions) -> Floats:
    if zeros := rows.size_of(np.abs(rows.truth) < 1e-70):
        raise UndefinedError(f"the truth is zero in {plural(zeros, 'row')}")
    return np.abs(residual(rows) / rows.truth)


def squared_distance_from_mean(rows: Predictions) -> Floats:
    if np.ptp(rows.truth if rows.sample_weight is None else rows.truth[rows.sample_weight > 0]) == 0:
        raise UndefinedError("the truth is the same in every row")
    return np.square(rows.truth - rows.mean(rows.truth))


def log_loss(rows: Predictions) -> Floats:
    values = rows.true_probability()
    np.clip(values, EPSILON, 1 - EPSILON, out=values)
    return np.negative(np.log(values, out=values), out=values)


@cached
def clipped_rows(rows: Predictions) -> int:
    """How many rows give their true class no chance at all."""
    if rows.positive is not None:  # only a score at either end can do that
        is_extreme = reduce(np.logical_or, ((score < EPSILON) | (score > 1 - 1e-9) for score in rows.scores.values()))
        rows = rows.take(np.flatnonzero(is_extreme))
    return rows.size_of(rows.true_probability() < EPSILON)
