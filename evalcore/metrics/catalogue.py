"""Every metric, defined once. Cards, tables, intervals, groups, comparison, the CLI and the report all read this."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from evalcore.data.prices import Prices
from evalcore.errors import InputError
from evalcore.metrics import losses
from evalcore.metrics.calibration import CalibrationMetric
from evalcore.metrics.count_metric import CountMetric
from evalcore.metrics.loss_metric import CostMetric, LossMetric, MedianLossMetric, ShareMetric
from evalcore.metrics.metric import Metric
from evalcore.metrics.rank_metric import RankMetric, delong_interval
from evalcore.stats import ranking
from evalcore.stats.counts import Counts
from evalcore.tasks import forecast, ordinal
from evalcore.tasks.binary import Binary, ManyClasses
from evalcore.tasks.classification import Classification
from evalcore.tasks.multiclass import Multiclass
from evalcore.tasks.multilabel import Multilabel
from evalcore.tasks.predictions import Predictions
from evalcore.tasks.regression import Regression, absolute_error, heavy_rows, residual
from evalcore.util.arrays import Floats, ratio
from evalcore.util.cache import cached_recently
from evalcore.util.wording import exact, listed, quoted

BINARY = (Binary,)
SINGLE_LABEL = (Binary, Multiclass)
CLASSIFICATION = (Binary, ManyClasses)
REGRESSION = (Regression,)


def _beyond_chance(c: Counts) -> Floats:
    """Agreement beyond what the margins alone would give, times the total squared."""
    return (c.tp * c.tn - c.fp * c.fn).sum(-1)


def _disagreement(rows: Floats, columns: Floats) -> Floats:
    """Disagreement that two independent raters with these margins would have, times the total squared."""
    return (rows * (columns.sum(-1, keepdims=True) - columns)).sum(-1)


@lru_cache(maxsize=64)
def f_score(beta: float) -> CountMetric:
    emphasis = "equally" if beta == 1 else f"with recall mattering {exact(beta)} times as much"
    return CountMetric(
        key="f1" if beta == 1 else "f_beta",
        label=f"F{exact(beta)}",
        meaning=f"Precision and recall in one number, {emphasis}.",
        reading="It is high only when both are.",
        tasks=CLASSIFICATION,
        top=lambda c: (1 + beta**2) * c.tp,
        bottom=lambda c: (1 + beta**2) * c.tp + beta**2 * c.fn + c.fp,
        undefined="no row is truly or predicted {class}",
        per_class=True,
        is_share=True,
    )


ACCURACY = CountMetric(
    key="accuracy",
    label="Accuracy",
    meaning="The share of rows that are wholly right.",
    reading="It flatters a model when one class is much commoner.",
    tasks=(Classification,),
    top=lambda c: c.exact,
    bottom=lambda c: c.total,
    is_proportion=True,
    among=(0, 1),
    is_share=True,
)
PRECISION = CountMetric(
    key="precision",
    label="Precision",
    meaning="Of the rows predicted to be in a class, the share that truly are.",
    tasks=CLASSIFICATION,
    top=lambda c: c.tp,
    bottom=lambda c: c.flagged,
    undefined="no row was predicted {class}",
    is_proportion=True,
    per_class=True,
    is_share=True,
)
RECALL = CountMetric(
    key="recall",
    label="Recall",
    meaning="Of the rows truly in a class, the share that the model finds.",
    tasks=CLASSIFICATION,
    top=lambda c: c.tp,
    bottom=lambda c: c.actual,
    undefined="no row is truly {class}",
    is_proportion=True,
    among=(1,),
    per_class=True,
    is_share=True,
)
FALSE_ALARM_RATE = CountMetric(
    key="fpr",
    label="False-alarm rate",
    meaning="Of the negative rows, the share that is wrongly flagged.",
    tasks=BINARY,
    top=lambda c: c.fp,
    bottom=lambda c: c.fp + c.tn,
    undefined="every row is truly {class}",
    better="lower",
    is_proportion=True,
    among=(0,),
    per_class=True,
    is_share=True,
)

COST_PER_ROW = "cost_per_row"
COVERAGE = ShareMetric(
    key="coverage",
    label="Coverage",
    meaning="The share of true values that lie within the widest band.",
    reading="It should match the band's level.",
    tasks=(forecast.Forecast,),
    needs=forecast.has_band,
    loss=lambda rows: forecast.is_outside(rows).astype(float),
    has_baseline=False,
)

CATALOGUE: tuple[Metric, ...] = (
    ACCURACY,
    CountMetric(
        key="balanced_accuracy",
        label="Balanced accuracy",
        meaning="Recall averaged over the true classes, so that a rare class counts as much as a common one.",
        tasks=SINGLE_LABEL,
        top=lambda c: np.nansum(ratio(c.tp, c.actual), axis=-1),
        bottom=lambda c: (c.actual > 0).sum(-1).astype(float),
        over_true_classes=True,
        is_share=True,
    ),
    PRECISION,
    RECALL,
    f_score(1),
    CountMetric(
        key="mcc",
        label="Matthews correlation",
        meaning="The correlation between truth and prediction.",
        reading="1 is perfect, 0 is chance.",
        tasks=SINGLE_LABEL,
        top=_beyond_chance,
        bottom=lambda c: np.sqrt(_disagreement(c.actual, c.actual)) * np.sqrt(_disagreement(c.flagged, c.flagged)),
        undefined="the truth or the prediction has only one class",
        bounds=(-1, 1),
    ),
    CountMetric(
        key="kappa",
        label="Cohen's kappa",
        meaning="Agreement with the truth beyond what chance would give.",
        reading="1 is perfect, 0 is chance.",
        tasks=SINGLE_LABEL,
        top=_beyond_chance,
        bottom=lambda c: _disagreement(c.actual, c.flagged),
        undefined="truth and prediction are all one class",
        bounds=(-1, 1),
    ),
    CountMetric(
        key="specificity",
        label="Specificity",
        meaning="Of the negative rows, the share that is rightly left alone.",
        tasks=BINARY,
        of_other_class=True,
        top=lambda c: c.tp,
        bottom=lambda c: c.actual,
        undefined="every row is truly {class}",
        is_proportion=True,
        among=(0,),
        per_class=True,
        is_share=True,
    ),
    CountMetric(
        key="npv",
        label="Negative predictive value",
        meaning="Of the rows left unflagged, the share that is truly negative.",
        tasks=BINARY,
        of_other_class=True,
        top=lambda c: c.tp,
        bottom=lambda c: c.flagged,
        undefined="every row was predicted {class}",
        is_proportion=True,
        per_class=True,
        is_share=True,
    ),
    FALSE_ALARM_RATE,
    CountMetric(
        key="fnr",
        label="Miss rate",
        meaning="Of the positive rows, the share that is missed.",
        tasks=BINARY,
        top=lambda c: c.fn,
        bottom=lambda c: c.actual,
        undefined="no row is truly {class}",
        better="lower",
        is_proportion=True,
        among=(1,),
        per_class=True,
        is_share=True,
    ),
    CountMetric(
        key="hamming_loss",
        label="Hamming loss",
        meaning="The share of all yes-or-no decisions, one for each row and label, that are wrong.",
        tasks=(Multilabel,),
        top=lambda c: (c.fp + c.fn).sum(-1),
        bottom=lambda c: (c.tp + c.fp + c.fn + c.tn).sum(-1),
        better="lower",
        is_share=True,
    ),
    RankMetric(
        key="roc_auc",
        label="ROC AUC",
        meaning="How often a row in a class outscores a row that is not.",
        reading="1 is perfect, 0.5 is chance.",
        tasks=CLASSIFICATION,
        of=ranking.roc_auc,
        influence=ranking.roc_auc_influence,
        interval=delong_interval,
    ),
    RankMetric(
        key="average_precision",
        label="Average precision",
        meaning="Precision averaged over every level of recall.",
        reading="Chance scores the class's share of the rows.",
        tasks=CLASSIFICATION,
        of=ranking.average_precision,
        influence=ranking.average_precision_influence,
    ),
    LossMetric(
        key="log_loss",
        label="Log loss",
        meaning="How surprised the model is by the truth.",
        reading="Confident mistakes cost most; lower is better.",
        tasks=SINGLE_LABEL,
        loss=losses.log_loss,
        better="lower",
        needs_scores=True,
    ),
    LossMetric(
        key="brier",
        label="Brier score",
        meaning="The mean squared gap between the probabilities and what happened.",
        reading="Lower is better.",
        tasks=SINGLE_LABEL,
        loss=lambda rows: rows.squared_gaps(),
        ceiling=lambda rows: 2 if rows.positive is None else 1,
        better="lower",
        needs_scores=True,
    ),
    CalibrationMetric(
        key="ece",
        label="Calibration error",
        meaning="The mean gap between a stated probability and how often it comes true (ECE).",
        reading="Lower is better.",
        tasks=SINGLE_LABEL,
        better="lower",
        is_share=True,
        needs_scores=True,
    ),
    LossMetric(
        key="mae",
        label="MAE",
        meaning="Mean absolute error: how far off a prediction is on average, in the target's own units.",
        tasks=REGRESSION,
        loss=absolute_error,
        better="lower",
    ),
    LossMetric(
        key="mse",
        label="MSE",
        meaning="Mean squared error.",
        reading="Squaring makes a few large errors count for a lot.",
        tasks=REGRESSION,
        loss=losses.squared_error,
        is_wild=heavy_rows,
        better="lower",
    ),
    LossMetric(
        key="rmse",
        label="RMSE",
        meaning="The square root of the mean squared error, back in the target's own units.",
        tasks=REGRESSION,
        loss=losses.squared_error,
        is_wild=heavy_rows,
        finish=math.sqrt,
        better="lower",
    ),
    LossMetric(
        key="r2",
        label="R²",
        meaning="The share of the variation that the model explains.",
        reading="1 is perfect, 0 is always guessing the mean.",
        tasks=REGRESSION,
        loss=losses.squared_error,
        is_wild=heavy_rows,
        relative_to=losses.squared_distance_from_mean,
        finish=lambda unexplained: 1 - unexplained,
        bounds=(-math.inf, 1),
    ),
    LossMetric(
        key="mape",
        label="MAPE",
        meaning="Mean absolute percentage error: each error as a share of the true value.",
        tasks=REGRESSION,
        loss=losses.relative_error,
        better="lower",
        is_share=True,
    ),
    MedianLossMetric(
        key="median_ae",
        label="Median error",
        meaning="Half of the predictions are closer than this.",
        reading="Outliers do not move it.",
        tasks=REGRESSION,
        loss=absolute_error,
        better="lower",
    ),
    LossMetric(
        key="bias",
        label="Bias",
        meaning="The mean of prediction minus truth.",
        reading="Above zero, the model runs high.",
        tasks=REGRESSION,
        loss=residual,
        better="zero",
        bounds=(-math.inf, math.inf),
    ),
    LossMetric(
        key="wape",
        label="WAPE",
        meaning="All the errors together, as a share of all the true values together.",
        tasks=REGRESSION,
        loss=absolute_error,
        relative_to=lambda rows: np.abs(rows.truth),
        undefined="the truth is zero in every row",
        better="lower",
        is_share=True,
    ),
    LossMetric(
        key="relative_mae",
        label="Relative MAE",
        meaning="MAE over that of the naive forecast, on the rows that have one.",
        reading="Under 1, the model beats it.",
        tasks=(forecast.Forecast,),
        needs=forecast.has_naive,
        loss=forecast.error_beside_naive,
        relative_to=forecast.naive_error,
        undefined="no row has a naive forecast that errs",
        better="lower",
    ),
    COVERAGE,
    LossMetric(
        key="band_width",
        label="Band width",
        meaning="How wide the widest band is on average.",
        reading="Narrower is better only at the same coverage.",
        tasks=(forecast.Forecast,),
        needs=forecast.has_band,
        loss=forecast.band_width,
        better="lower",
        has_baseline=False,
    ),
    LossMetric(
        key="pinball",
        label="Pinball loss",
        meaning="How far off the quantiles are, each weighed by its level.",
        reading="Lower is better.",
        tasks=(forecast.Forecast,),
        needs=forecast.has_levels,
        loss=forecast.pinball_loss,
        better="lower",
        has_baseline=False,
    ),
    LossMetric(
        key="quadratic_kappa",
        label="Quadratic kappa",
        meaning="Agreement beyond chance, in which a miss counts by its distance squared.",
        reading="1 is perfect, 0 is chance.",
        tasks=(ordinal.Ordinal,),
        loss=lambda rows: ordinal.steps_off(rows) ** 2,
        relative_to=ordinal.squared_steps_by_chance,
        finish=lambda disagreement: 1 - disagreement,
        undefined="truth and prediction are all one class",
        bounds=(-1, 1),
    ),
    ShareMetric(
        key="within_one",
        label="Within one step",
        meaning="The share of rows that are right, or only one step off.",
        tasks=(ordinal.Ordinal,),
        loss=lambda rows: (ordinal.steps_off(rows) > 1).astype(float),
    ),
    LossMetric(
        key="steps_off",
        label="Steps off",
        meaning="How many steps lie between the answer and the truth, on average.",
        tasks=(ordinal.Ordinal,),
        loss=ordinal.steps_off,
        better="lower",
    ),
)


@cached_recently
def _costs(rows: Predictions, prices: Prices) -> Floats:
    return rows.row_costs(rows.decide({}), prices)


@lru_cache(maxsize=64)
def cost_per_row(prices: Prices) -> CostMetric:
    return CostMetric(
        key=COST_PER_ROW,
        label="Cost per row",
        meaning="What the mistakes cost, spread over all the rows.",
        tasks=(Predictions,),
        loss=lambda rows: _costs(rows, prices),
        better="lower",
    )


@lru_cache(maxsize=64)
def _coverage_of(level: float | None) -> Metric:
    return replace(COVERAGE, aim=level)


def metrics_for(rows: Predictions, beta: float = 1, prices: Prices | None = None) -> dict[str, Metric]:
    stated = (f_score(beta), _coverage_of(forecast.band_level(rows)), *([cost_per_row(prices)] if prices else []))
    return {metric.key: metric for metric in (*CATALOGUE, *stated) if metric.applies(rows)}


def find_metric(key: str, available: dict[str, Metric]) -> Metric:
    if key not in available:
        raise InputError(f"These predictions have no metric {quoted(key)}. They have {listed(available, 30)}.")
    return available[key]
