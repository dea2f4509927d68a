"""The metrics of classes and labels."""

from functools import lru_cache

import numpy as np

from evalcore.metrics.calibration import CalibrationMetric
from evalcore.metrics.count_metric import CountMetric
from evalcore.metrics.loss_metric import LossMetric
from evalcore.metrics.metric import Metric
from evalcore.metrics.rank_metric import RankMetric, delong_interval
from evalcore.stats import ranking
from evalcore.tasks.binary import Binary
from evalcore.tasks.classification import Classification
from evalcore.tasks.counts import Counts
from evalcore.tasks.discrete import Discrete
from evalcore.tasks.multilabel import Multilabel
from evalcore.tasks.single_label import EPSILON, SingleLabel
from evalcore.util.arrays import Floats, ratio
from evalcore.util.wording import exact

BINARY = (Binary,)
SINGLE_LABEL = (SingleLabel,)
CLASSIFICATION = (Classification,)


def log_loss(rows: SingleLabel) -> Floats:
    """−log p(true class)."""
    losses = rows.true_probability()
    np.clip(losses, EPSILON, 1 - EPSILON, out=losses)
    return np.negative(np.log(losses, out=losses), out=losses)


def _beyond_chance(c: Counts) -> Floats:
    """Agreement beyond what the margins alone would give, times the total squared: Σ (tp × tn − fp × fn)."""
    return (c.tp * c.tn - c.fp * c.fn).sum(-1)


def _disagreement(rows: Floats, columns: Floats) -> Floats:
    """The disagreement of two independent raters with these margins, times the total squared: Σ r × (total − c)."""
    return (rows * (columns.sum(-1, keepdims=True) - columns)).sum(-1)


@lru_cache(maxsize=64)
def f_score(beta: float) -> CountMetric:
    """F = (1 + β²) tp / ((1 + β²) tp + β² fn + fp)."""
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
    tasks=(Discrete,),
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


LOG_LOSS = LossMetric(
    key="log_loss",
    label="Log loss",
    meaning="How surprised the model is by the truth.",
    reading="Confident mistakes cost most; lower is better.",
    tasks=SINGLE_LABEL,
    loss=log_loss,
    better="lower",
    needs_scores=True,
)

METRICS: tuple[Metric, ...] = (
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
    LOG_LOSS,
    LossMetric(
        key="brier",
        label="Brier score",
        meaning="The mean squared gap between the probabilities and what happened.",
        reading="Lower is better.",
        tasks=SINGLE_LABEL,
        loss=lambda rows: rows.brier_scores(),
        ceiling=lambda rows: rows.largest_brier_score,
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
)
