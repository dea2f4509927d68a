"""A metric across runs."""

import base64
from collections.abc import Sequence
from itertools import groupby
from statistics import median

from evalcore.analysis.history.reference import outcomes
from evalcore.analysis.history.timeline import Timeline
from evalcore.analysis.history.trend import trend_of
from evalcore.metrics.metric import Metric
from evalcore.present.figures.style import (
    NEUTRAL,
    RIGHT,
    WRONG,
    Figure,
    Trace,
    axis,
    figure,
    guide,
    label_axis,
    line,
    literal,
    tint,
    with_fewer_ticks,
)
from evalcore.util.messages import _, message, message_in

_MARKS = {"better": (message("Better"), RIGHT, "triangle-up"), "worse": (message("Worse"), WRONG, "triangle-down")}
_CROWDED_RUNS = 60  # from here on, a marker for each run would hide the line
_MOST_NAMES = 13  # that fit along the axis


def history_figure(timeline: Timeline, metric: Metric) -> Figure:
    runs, places = timeline.runs, range(len(timeline.runs))
    is_crowded = len(runs) >= _CROWDED_RUNS
    values, lows, highs = zip(*(run.figures(metric.key) for run in runs), strict=True)
    texts = [
        _(
            "{value} ({interval})",
            value=metric.text(value),
            interval=message("{low} to {high}", low=metric.text(low), high=metric.text(high)),
        )
        for value, low, high in zip(values, lows, highs, strict=True)
    ]
    hover = [f"{literal(run.name)}<br>{text}" for run, text in zip(runs, texts, strict=True)]
    traces = [
        *_reference_band(timeline, metric),
        *_band(lows, highs),
        line(
            places, values, NEUTRAL, mode="lines" if is_crowded else "lines+markers", hovertext=hover, hoverinfo="text"
        ),
        *(guide([-0.5, len(runs) - 0.5], [target.bound] * 2, _("Target")) for target in timeline.targets(metric.key)),
    ]
    changes = outcomes(timeline, metric.key)
    for outcome, (name, colour, symbol) in _MARKS.items():
        if marked := [place for place in places if changes[place] == outcome]:
            marker = {"size": 8 if is_crowded else 14, "symbol": symbol, "color": colour}
            heights = [values[place] for place in marked]
            traces.append(line(marked, heights, colour, name, mode="markers", marker=marker, hoverinfo="skip"))
    names = with_fewer_ticks(label_axis("", [run.name for run in runs], 14), 1 + len(runs) // _MOST_NAMES)
    return figure(traces, names, axis(metric.label, tickformat="~%" if metric.is_share else ""))


def _reference_band(timeline: Timeline, metric: Metric) -> list[Trace]:
    """Where a run of the usual size would lie if nothing had changed."""
    if (trend := trend_of(timeline, metric.key)) is None:
        return []
    reference, end = trend.reference, len(timeline.runs) - 0.5
    arm = median(map(trend.arm, reference.runs))
    low, high = metric.clipped((reference.value - arm, reference.value + arm))
    shape = line(
        [-0.5, end, end, -0.5], [high, high, low, low], RIGHT, message_in("runs", "Reference"), hoverinfo="skip"
    )
    return [shape | {"line": {"width": 0}, "fill": "toself", "fillcolor": tint(RIGHT, 0.14)}]


def _band(low: Sequence[float | None], high: Sequence[float | None]) -> list[Trace]:
    """A closed shape for each stretch of runs that have an interval. One shape across a gap would twist."""
    traces: list[Trace] = []
    for has_interval, stretch in groupby(range(len(low)), lambda place: None not in (low[place], high[place])):
        if not has_interval:
            continue
        places = list(stretch)
        ends = [*(high[place] for place in places), *(low[place] for place in reversed(places))]
        shape = line([*places, *reversed(places)], ends, NEUTRAL, "" if traces else _("95% interval"), hoverinfo="skip")
        if len(places) > 1:  # a lone run keeps its upright line
            shape |= {"line": {"width": 0}, "fill": "toself", "fillcolor": tint(NEUTRAL, 0.22)}
        traces.append(shape | {"legendgroup": "interval"})
    return traces


def trend_picture(timeline: Timeline, key: str, last: int, height: int = 40) -> str:
    """The `last` runs as a line with its band, in a data URI: light enough for a list, or for a phone."""
    points, spans = [], []
    for run, outcome in zip(timeline.runs[-last:], outcomes(timeline, key)[-last:], strict=True):
        value, low, high = run.figures(key)
        if value is not None:
            points.append((value, outcome))
            spans.append((value, value) if low is None or high is None else (low, high))
    if len(points) < 2:
        return ""
    lows, highs = zip(*spans, strict=True)
    bottom, top, width = min(lows), max(highs), 4 * height

    def at(place: int, value: float) -> tuple[str, str]:
        x, y = place / (len(points) - 1), (top - value) / ((top - bottom) or 1)
        return f"{5 + x * (width - 10):.1f}", f"{5 + y * (height - 10):.1f}"

    path = " ".join(",".join(at(place, value)) for place, (value, _outcome) in enumerate(points))
    upper = [",".join(at(place, high)) for place, high in enumerate(highs)]
    lower = [",".join(at(place, low)) for place, low in enumerate(lows)]
    dots = []
    for place, (value, outcome) in enumerate(points):
        if outcome in _MARKS:
            x, y = at(place, value)
            colour = _MARKS[outcome][1]
            dots.append(f'<circle cx="{x}" cy="{y}" r="3.5" fill="{colour}"/>')
    picture = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}">'
        f'<polygon points="{" ".join(upper + lower[::-1])}" fill="{NEUTRAL}" opacity="0.22"/>'
        f'<polyline points="{path}" fill="none" stroke="{NEUTRAL}" stroke-width="1.8"/>{"".join(dots)}</svg>'
    )
    return f"data:image/svg+xml;base64,{base64.b64encode(picture.encode()).decode()}"
