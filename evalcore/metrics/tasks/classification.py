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
from evalcore.util.messages import message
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
    if beta == 1:
        meaning = message("Precision and recall in one number, equally.")
    else:
        meaning = message(
            "Precision and recall in one number, with recall mattering {beta} times as much.", beta=exact(beta)
        )
    return CountMetric(
        key="f1" if beta == 1 else "f_beta",
        label=message("F{beta}", beta=exact(beta)),
        meaning=meaning,
        reading=message("It is high only when both are."),
        tasks=CLASSIFICATION,
        top=lambda c: (1 + beta**2) * c.tp,
        bottom=lambda c: (1 + beta**2) * c.tp + beta**2 * c.fn + c.fp,
        undefined=lambda name: message("no row is truly or predicted {name}", name=name),
        per_class=True,
        is_share=True,
    )


ACCURACY = CountMetric(
    key="accuracy",
    label=message("Accuracy"),
    meaning=message("The share of rows that are wholly right."),
    reading=message("It flatters a model when one class is much commoner."),
    tasks=(Discrete,),
    top=lambda c: c.exact,
    bottom=lambda c: c.total,
    is_proportion=True,
    among=(0, 1),
    is_share=True,
)
PRECISION = CountMetric(
    key="precision",
    label=message("Precision"),
    meaning=message("Of the rows predicted to be in a class, the share that truly are."),
    tasks=CLASSIFICATION,
    top=lambda c: c.tp,
    bottom=lambda c: c.flagged,
    undefined=lambda name: message("no row was predicted {name}", name=name),
    is_proportion=True,
    per_class=True,
    is_share=True,
)
RECALL = CountMetric(
    key="recall",
    label=message("Recall"),
    meaning=message("Of the rows truly in a class, the share that the model finds."),
    tasks=CLASSIFICATION,
    top=lambda c: c.tp,
    bottom=lambda c: c.actual,
    undefined=lambda name: message("no row is truly {name}", name=name),
    is_proportion=True,
    among=(1,),
    per_class=True,
    is_share=True,
)
FALSE_ALARM_RATE = CountMetric(
    key="fpr",
    label=message("False-alarm rate"),
    meaning=message("Of the negative rows, the share that is wrongly flagged."),
    tasks=BINARY,
    top=lambda c: c.fp,
    bottom=lambda c: c.fp + c.tn,
    undefined=lambda name: message("every row is truly {name}", name=name),
    better="lower",
    is_proportion=True,
    among=(0,),
    per_class=True,
    is_share=True,
)


LOG_LOSS = LossMetric(
    key="log_loss",
    label=message("Log loss"),
    meaning=message("How surprised the model is by the truth."),
    reading=message("Confident mistakes cost most; lower is better."),
    tasks=SINGLE_LABEL,
    loss=log_loss,
    better="lower",
    needs_scores=True,
)

METRICS: tuple[Metric, ...] = (
    ACCURACY,
    CountMetric(
        key="balanced_accuracy",
        label=message("Balanced accuracy"),
        meaning=message("Recall averaged over the true classes, so that a rare class counts as much as a common one."),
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
        label=message("Matthews correlation"),
        meaning=message("The correlation between truth and prediction."),
        reading=message("1 is perfect, 0 is chance."),
        tasks=SINGLE_LABEL,
        top=_beyond_chance,
        bottom=lambda c: np.sqrt(_disagreement(c.actual, c.actual)) * np.sqrt(_disagreement(c.flagged, c.flagged)),
        undefined=lambda name: message("the truth or the prediction has only one class"),
        bounds=(-1, 1),
    ),
    CountMetric(
        key="kappa",
        label=message("Cohen's kappa"),
        meaning=message("Agreement with the truth beyond what chance would give."),
        reading=message("1 is perfect, 0 is chance."),
        tasks=SINGLE_LABEL,
        top=_beyond_chance,
        bottom=lambda c: _disagreement(c.actual, c.flagged),
        undefined=lambda name: message("truth and prediction are all one class"),
        bounds=(-1, 1),
    ),
    CountMetric(
        key="specificity",
        label=message("Specificity"),
        meaning=message("Of the negative rows, the share that is rightly left alone."),
        tasks=BINARY,
        of_other_class=True,
        top=lambda c: c.tp,
        bottom=lambda c: c.actual,
        undefined=lambda name: message("every row is truly {name}", name=name),
        is_proportion=True,
        among=(0,),
        per_class=True,
        is_share=True,
    ),
    CountMetric(
        key="npv",
        label=message("Negative predictive value"),
        meaning=message("Of the rows left unflagged, the share that is truly negative."),
        tasks=BINARY,
        of_other_class=True,
        top=lambda c: c.tp,
        bottom=lambda c: c.flagged,
        undefined=lambda name: message("every row was predicted {name}", name=name),
        is_proportion=True,
        per_class=True,
        is_share=True,
    ),
    FALSE_ALARM_RATE,
    CountMetric(
        key="fnr",
        label=message("Miss rate"),
        meaning=message("Of the positive rows, the share that is missed."),
        tasks=BINARY,
        top=lambda c: c.fn,
        bottom=lambda c: c.actual,
        undefined=lambda name: message("no row is truly {name}", name=name),
        better="lower",
        is_proportion=True,
        among=(1,),
        per_class=True,
        is_share=True,
    ),
    CountMetric(
        key="hamming_loss",
        label=message("Hamming loss"),
        meaning=message("The share of all yes-or-no decisions, one for each row and label, that are wrong."),
        tasks=(Multilabel,),
        top=lambda c: (c.fp + c.fn).sum(-1),
        bottom=lambda c: (c.tp + c.fp + c.fn + c.tn).sum(-1),
        better="lower",
        is_share=True,
    ),
    RankMetric(
        key="roc_auc",
        label=message("ROC AUC"),
        meaning=message("How often a row in a class outscores a row that is not."),
        reading=message("1 is perfect, 0.5 is chance."),
        tasks=CLASSIFICATION,
        of=ranking.roc_auc,
        influence=ranking.roc_auc_influence,
        interval=delong_interval,
    ),
    RankMetric(
        key="average_precision",
        label=message("Average precision"),
        meaning=message("Precision averaged over every level of recall."),
        reading=message("Chance scores the class's share of the rows."),
        tasks=CLASSIFICATION,
        of=ranking.average_precision,
        influence=ranking.average_precision_influence,
    ),
    LOG_LOSS,
    LossMetric(
        key="brier",
        label=message("Brier score"),
        meaning=message("The mean squared gap between the probabilities and what happened."),
        reading=message("Lower is better."),
        tasks=SINGLE_LABEL,
        loss=lambda rows: rows.brier_scores(),
        ceiling=lambda rows: rows.largest_brier_score,
        better="lower",
        needs_scores=True,
    ),
    CalibrationMetric(
        key="ece",
        label=message("Calibration error"),
        meaning=message("The mean gap between a stated probability and how often it comes true (ECE)."),
        reading=message("Lower is better."),
        tasks=SINGLE_LABEL,
        better="lower",
        is_share=True,
        needs_scores=True,
    ),
)
