"""What a metric card says."""

import re
from dataclasses import dataclass

from evalcore.analysis.evaluation import Evaluation
from evalcore.metrics.calibration import reliability
from evalcore.metrics.estimate import Estimate
from evalcore.metrics.metric import Metric
from evalcore.wording import amount, percent, quoted

INTERVAL_NOTE = "The range under each value is its 95% interval."
IMBALANCED = 0.75  # the commonest class's share from which accuracy stops leading


@dataclass(frozen=True)
class Card:
    """`plain` puts the value in words, or gives the reason why there is none."""

    label: str
    value: str
    interval: str
    baseline: str
    plain: str
    meaning: str


def interval_text(metric: Metric, estimate: Estimate) -> str:
    return "" if estimate.interval is None else " to ".join(map(metric.text, estimate.interval))


def estimate_text(metric: Metric, estimate: Estimate) -> str:
    span = interval_text(metric, estimate)
    return f"{metric.text(estimate.value)} ({span})" if span else metric.text(estimate.value)


def is_imbalanced(evaluation: Evaluation) -> bool:
    if evaluation.task == "multilabel":
        return True
    return evaluation.task != "regression" and (evaluation.baseline("accuracy") or 0) >= IMBALANCED


def leading_keys(evaluation: Evaluation) -> list[str]:
    if evaluation.task == "regression":
        return ["mae", "mse", "rmse", "r2"]
    keys = ["precision", "recall", "f1", *(["roc_auc"] if evaluation.rows.has_all_scores else [])]
    return [*keys, "accuracy"] if is_imbalanced(evaluation) else ["accuracy", *keys]


def group_key(evaluation: Evaluation) -> str:
    """The metric to compare groups by, unless another is chosen."""
    return "fnr" if "fnr" in evaluation.catalogue else leading_keys(evaluation)[0]


def other_keys(evaluation: Evaluation) -> list[str]:
    leading = leading_keys(evaluation)
    return [key for key in evaluation.catalogue if key not in leading]


def metric_label(evaluation: Evaluation, metric: Metric) -> str:
    is_averaged = metric.per_class and evaluation.task != "binary"
    return f"{metric.label} ({evaluation.view.average})" if is_averaged else metric.label


def card(evaluation: Evaluation, key: str) -> Card:
    metric, estimate = evaluation.catalogue[key], evaluation.metric(key)
    interval, baseline = interval_text(metric, estimate), evaluation.baseline(key)
    if key == "ece" and estimate.value is not None:
        against = f"A calibrated model would score {percent(reliability(evaluation.rows).ece_if_calibrated)}"
    elif key == "precision" and evaluation.task == "binary":  # a guess that flags nothing has no precision
        counts = evaluation.summary.counts
        against = f"Flagging every row: {percent(float(counts.actual[1] / counts.total))}"
    elif baseline is None:
        against = f"{guess_name(evaluation)}: undefined"
    else:
        against = f"{guess_name(evaluation)}: {metric.text(baseline)}"
    plain = f"Undefined: {estimate.reason}." if estimate.value is None else _plain(evaluation, metric)
    return Card(
        metric_label(evaluation, metric),
        metric.text(estimate.value),
        interval,
        against,
        plain,
        metric.meaning,
    )


def commonest_answer(evaluation: Evaluation) -> str:
    if evaluation.task == "regression":
        return "the mean"
    if evaluation.task == "multilabel":
        counts = evaluation.summary.counts
        return "the usual labels" if (counts.actual > counts.total / 2).any() else "no label"
    return quoted(evaluation.rows.classes[int(evaluation.summary.counts.actual.argmax())])


def guess_name(evaluation: Evaluation) -> str:
    return f"Always guessing {commonest_answer(evaluation)}"


def _plain(evaluation: Evaluation, metric: Metric) -> str:
    if metric.key == "accuracy":
        counts = evaluation.summary.counts
        whole = "wholly " if evaluation.task == "multilabel" else ""
        return f"{amount(float(counts.exact))} of {amount(float(counts.total))} rows are {whole}right."
    if evaluation.task == "binary" and metric.key in ("precision", "recall"):
        counts, label = evaluation.summary.counts.of_class(1), quoted(evaluation.rows.classes[1])
        if metric.key == "precision":
            return f"Of {amount(float(counts.flagged))} flagged, {amount(float(counts.tp))} truly were {label}."
        return f"Of {amount(float(counts.actual))} truly {label}, {amount(float(counts.tp))} were found."
    return re.split(r"\. |: 1 is", metric.meaning)[0].removesuffix(".") + "."  # the first sentence, without the scale
