"""The metrics of quantities."""

import math

import numpy as np

from evalcore.errors import UndefinedError
from evalcore.metrics.loss_metric import LossMetric, MedianLossMetric
from evalcore.metrics.metric import Metric
from evalcore.tasks.regression import NEAR_ZERO, Regression
from evalcore.util.arrays import Floats
from evalcore.util.cache import cached
from evalcore.util.messages import message
from evalcore.util.wording import counted

REGRESSION = (Regression,)
_NEARLY_NORMAL = 0.05


def squared_error(rows: Regression) -> Floats:
    return np.square(rows.residuals)


def relative_error(rows: Regression) -> Floats:
    """|prediction − truth| / |truth|."""
    if zeros := rows.size_of(np.abs(rows.truth) < NEAR_ZERO):
        raise UndefinedError(counted("the truth is zero in {count} row", "the truth is zero in {count} rows", zeros))
    return np.abs(rows.residuals / rows.truth)


def squared_distance_from_mean(rows: Regression) -> Floats:
    """(truth − mean truth)². Its mean is the denominator of R²."""
    if np.ptp(rows.truth if rows.sample_weight is None else rows.truth[rows.sample_weight > 0]) == 0:
        raise UndefinedError(message("the truth is the same in every row"))
    return np.square(rows.truth - rows.mean(rows.truth))


def has_heavy_tail(rows: Regression) -> bool:
    return rows.heavy_tail is not None


@cached
def tail_excess(rows: Regression) -> float:
    """By what share MSE / MAE² exceeds the π / 2 of normal errors."""
    mae = rows.mean(rows.absolute_errors())
    excess = rows.mean(squared_error(rows)) / mae / mae / (math.pi / 2) - 1 if mae else 0.0
    return excess if excess > _NEARLY_NORMAL else 0.0


METRICS: tuple[Metric, ...] = (
    LossMetric(
        key="mae",
        label=message("MAE"),
        meaning=message("Mean absolute error: how far off a prediction is on average, in the target's own units."),
        tasks=REGRESSION,
        loss=Regression.absolute_errors,
        better="lower",
    ),
    LossMetric(
        key="mse",
        label=message("MSE"),
        meaning=message("Mean squared error."),
        reading=message("Squaring makes a few large errors count for a lot."),
        tasks=REGRESSION,
        loss=squared_error,
        is_wild=has_heavy_tail,
        tail_excess=tail_excess,
        better="lower",
    ),
    LossMetric(
        key="rmse",
        label=message("RMSE"),
        meaning=message("The square root of the mean squared error, back in the target's own units."),
        tasks=REGRESSION,
        loss=squared_error,
        is_wild=has_heavy_tail,
        tail_excess=tail_excess,
        finish=math.sqrt,
        better="lower",
    ),
    LossMetric(
        key="r2",
        label=message("R²"),
        meaning=message("The share of the variation that the model explains."),
        reading=message("1 is perfect, 0 is always guessing the mean."),
        tasks=REGRESSION,
        loss=squared_error,
        is_wild=has_heavy_tail,
        tail_excess=tail_excess,
        relative_to=squared_distance_from_mean,
        finish=lambda unexplained: 1 - unexplained,
        bounds=(-math.inf, 1),
    ),
    LossMetric(
        key="mape",
        label=message("MAPE"),
        meaning=message("Mean absolute percentage error: each error as a share of the true value."),
        tasks=REGRESSION,
        loss=relative_error,
        better="lower",
        is_share=True,
    ),
    MedianLossMetric(
        key="median_ae",
        label=message("Median error"),
        meaning=message("Half of the predictions are closer than this."),
        reading=message("Outliers do not move it."),
        tasks=REGRESSION,
        loss=Regression.absolute_errors,
        better="lower",
    ),
    LossMetric(
        key="bias",
        label=message("Bias"),
        meaning=message("The mean of prediction minus truth."),
        reading=message("Above zero, the model runs high."),
        tasks=REGRESSION,
        loss=lambda rows: rows.residuals,
        better="zero",
        bounds=(-math.inf, math.inf),
    ),
    LossMetric(
        key="wape",
        label=message("WAPE"),
        meaning=message("All the errors together, as a share of all the true values together."),
        tasks=REGRESSION,
        loss=Regression.absolute_errors,
        relative_to=lambda rows: np.abs(rows.truth),
        undefined=message("the truth is zero in every row"),
        better="lower",
        is_share=True,
    ),
)
