"""What a metric card says."""

from evalcore.analysis.calibration import top_k_accuracy
from evalcore.analysis.model import Analysis
from evalcore.analysis.slices.findings import Weakness
from evalcore.data.predictions import Predictions
from evalcore.metrics.calibration import reliability
from evalcore.metrics.catalogue import ACCURACY, PRECISION, RECALL
from evalcore.metrics.metric import Metric
from evalcore.present.blocks import Card
from evalcore.stats.estimate import Difference, Estimate
from evalcore.util.wording import NOTHING, amount, number, percent, quoted


def interval_text(metric: Metric, estimate: Estimate) -> str:
    return "" if estimate.interval is None else " to ".join(map(metric.text, estimate.interval))


def estimate_text(metric: Metric, estimate: Estimate) -> str:
    span = interval_text(metric, estimate)
    return f"{metric.text(estimate.value)} ({span})" if span else metric.text(estimate.value)


def metric_label(analysis: Analysis, metric: Metric) -> str:
    return (
        f"{metric.label} ({analysis.view.average})" if metric.per_class and analysis.positive is None else metric.label
    )


def group_key(analysis: Analysis) -> str:
    """The metric to compare groups by, unless another is chosen."""
    return "fnr" if "fnr" in analysis.catalogue else analysis.rows.leading_metrics()[0]


def card(analysis: Analysis, key: str) -> Card:
    metric, estimate = analysis.catalogue[key], analysis.metric(key)
    plain = f"Undefined: {estimate.reason}." if estimate.value is None else _plain(analysis, metric)
    value, interval = metric.text(estimate.value), interval_text(metric, estimate)
    return Card(metric_label(analysis, metric), value, interval, _baseline(analysis, metric), plain, metric.help)


def top_k_cards(rows: Predictions) -> list[Card]:
    meaning = "How often the true class is among the highest scores."
    return [
        Card(f"Top-{k} accuracy", ACCURACY.text(estimate.value), interval_text(ACCURACY, estimate), help=meaning)
        for k, estimate in top_k_accuracy(rows).items()
    ]


def _baseline(analysis: Analysis, metric: Metric) -> str:
    if not analysis.rows.has_baseline:
        return ""
    if metric.key == "ece" and analysis.metric("ece").value is not None:
        return f"A calibrated model would score {percent(reliability(analysis.rows).ece_if_calibrated)}"
    if metric is PRECISION and analysis.positive is not None:  # a guess that flags nothing has no precision
        counts = analysis.summary.counts
        return f"Flagging every row: {percent(float(counts.actual[1] / counts.total))}"
    value = analysis.baseline(metric.key)
    return f"Always guessing {analysis.rows.baseline()[0]}: {'undefined' if value is None else metric.text(value)}"


def _plain(analysis: Analysis, metric: Metric) -> str:
    if metric is ACCURACY:
        right, total = amount(float(analysis.summary.counts.exact)), amount(float(analysis.summary.counts.total))
        return f"{right} of {total} rows are {'wholly right' if analysis.rows.truth.ndim == 2 else 'right'}."
    if analysis.positive is None or metric not in (PRECISION, RECALL):
        return metric.meaning
    counts, label = analysis.summary.counts.of_class(1), quoted(analysis.positive)
    if metric is PRECISION:
        return f"Of {amount(float(counts.flagged))} flagged, {amount(float(counts.tp))} truly were {label}."
    return f"Of {amount(float(counts.actual))} truly {label}, {amount(float(counts.tp))} were found."


def difference_text(metric: Metric, found: Difference) -> str:
    if found.value is None:
        return NOTHING
    ends = [metric.change_text(end, unit=False) for end in (found.low, found.high) if end is not None]
    return metric.change_text(found.value) + (f" ({' to '.join(ends)})" if ends else "")


def p_text(found: Difference) -> str:
    if found.p_adjusted is None:
        return "not tested"
    return "p < 0.001" if found.p_adjusted < 0.001 else f"p = {found.p_adjusted:.2g}"


def rate_text(weakness: Weakness, value: float) -> str:
    return number(value) if weakness.kind == "absolute error" else percent(value)
