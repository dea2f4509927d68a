"""What a metric card says."""

from html import escape

from evalcore.analysis.model import Analysis
from evalcore.analysis.targets import Judgement
from evalcore.metrics.metric import Metric
from evalcore.present.blocks import Card, Gauge
from evalcore.present.figures.style import NEUTRAL, RIGHT, WRONG, tint
from evalcore.present.tasks import presenter_of
from evalcore.present.working import finished
from evalcore.stats.estimate import Difference, Estimate
from evalcore.util.messages import derived, message, message_in, worded
from evalcore.util.wording import NOTHING, span

_GAUGE_HEADROOM = 1.05  # an open-ended scale runs a little past its last mark
TARGET_HEADINGS = {
    "met": message("Target met."),
    "missed": message("Target missed."),
    "too close to call": message("Target too close to call."),
    "unknown": message("Target unknown."),
}
AVERAGE_NAMES = {"macro": message("macro"), "weighted": message_in("average", "weighted"), "micro": message("micro")}
_TARGET_COLOURS = {"met": RIGHT, "missed": WRONG}


def interval_text(metric: Metric, estimate: Estimate) -> str:
    return span(metric.text, estimate.low, estimate.high)


def estimate_text(metric: Metric, estimate: Estimate) -> str:
    ends = interval_text(metric, estimate)
    return _with_brackets(metric.text(estimate.value), ends)


def _with_brackets(text: str, detail: str) -> str:
    return message("{text} ({detail})", text=text, detail=detail) if detail else text


def metric_label(analysis: Analysis, metric: Metric) -> str:
    return _with_brackets(
        metric.label, AVERAGE_NAMES[analysis.view.average] if metric.is_averaged(analysis.whole) else ""
    )


def term_in_english(label: str) -> str:
    """What stands beside a card's label in another language, since learners must know the English term too."""
    return "" if worded(label) == label else str(label)


def with_english(label: str) -> str:
    return derived(_side_by_side, label, str(label))


def _side_by_side(label: str, english: str) -> str:
    return label if label == english else f"{label} {english}"


def card(analysis: Analysis, key: str) -> Card:
    metric, estimate = analysis.catalogue[key], analysis.metric(key)
    if estimate.value is None:
        plain = message("Undefined: {reason}.", reason=estimate.reason)
    else:
        plain = presenter_of(analysis).plain_words(metric)
    value, interval = metric.text(estimate.value), interval_text(metric, estimate)
    baseline_text, baseline = _baseline(analysis, metric)
    return Card(
        metric_label(analysis, metric),
        value,
        interval,
        baseline_text,
        plain,
        metric.help,
        _gauge(metric, estimate, baseline),
        lambda: finished(analysis, metric, presenter_of(analysis).working(metric)),
    )


def _gauge(metric: Metric, estimate: Estimate, baseline: float | None) -> Gauge | None:
    if estimate.value is None or estimate.interval is None or None in (estimate.low, estimate.high):
        return None
    low, high = estimate.interval
    marks = [low, high, estimate.value]
    if baseline is not None:
        marks.append(baseline)
    start = min(0, *marks)
    end = 1 if metric.bounds[1] == 1 else _GAUGE_HEADROOM * max(0, *marks)

    def place(mark: float) -> float:
        return round((mark - start) / ((end - start) or 1), 4)

    return Gauge(place(low), place(high), place(estimate.value), None if baseline is None else place(baseline))


def gauge_html(card: Card) -> str:
    """The interval as a band on the metric's scale, with a dot for the value and a tick for the baseline."""
    if card.gauge is None:
        return ""
    low, high, value, baseline = card.gauge

    def mark(at: float, width: str, height: int, colour: str, shift: int = 0) -> str:
        place = f"left:calc({at:.2%} - {shift}px);width:{width};top:{7 - height // 2}px;height:{height}px"
        return f'<span style="position:absolute;{place};border-radius:5px;background:{colour}"></span>'

    marks = [mark(0, "100%", 2, tint(NEUTRAL, 0.35)), mark(low, f"{high - low:.2%}", 10, tint(RIGHT, 0.35))]
    if baseline is not None:
        marks.append(mark(baseline, "2px", 14, NEUTRAL, 1))
    dot = mark(value, "8px", 8, RIGHT, 4)
    return f'<div aria-hidden="true" style="position:relative;height:14px;margin:4px 2px">{"".join(marks)}{dot}</div>'


def _baseline(analysis: Analysis, metric: Metric) -> tuple[str, float | None]:
    if metric.aim is not None:
        return message("It should be {share}", share=f"{100 * metric.aim:g}%"), metric.aim
    return presenter_of(analysis).card_baseline(metric) if metric.has_baseline else ("", None)


def difference_text(metric: Metric, difference: Difference) -> str:
    if difference.value is None:
        return NOTHING
    ends = [metric.change_text(end, unit=False) for end in (difference.low, difference.high) if end is not None]
    interval = message("{low} to {high}", low=ends[0], high=ends[1]) if len(ends) == 2 else "".join(ends)
    return _with_brackets(metric.change_text(difference.value), interval)


def p_text(difference: Difference) -> str:
    if difference.p_adjusted is None:
        return message("not tested")
    return "p < 0.001" if difference.p_adjusted < 0.001 else f"p = {difference.p_adjusted:.2g}"


def targets_html(judgements: list[Judgement]) -> str:
    return "".join(map(_target_html, judgements))


def _target_html(judgement: Judgement) -> str:
    colour = _TARGET_COLOURS.get(judgement.status, NEUTRAL)
    return (
        '<p style="margin:0 0 0.35rem;padding:0.45rem 0.8rem;border-radius:0.4rem;overflow-wrap:anywhere;'
        f'border-left:4px solid {colour};background:{tint(colour, 0.14)}">'
        f"<b>{escape(worded(TARGET_HEADINGS[judgement.status]))}</b> {escape(worded(judgement.sentence))}</p>"
    )
