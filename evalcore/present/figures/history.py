"""A metric across runs."""

import base64
from collections.abc import Sequence
from itertools import groupby

from evalcore.analysis.history.timeline import Run, Timeline
from evalcore.metrics.metric import Metric
from evalcore.present.figures.style import (
    NEUTRAL,
    RIGHT,
    WRONG,
    Figure,
    axis,
    figure,
    guide,
    label_axis,
    line,
    literal,
    tint,
)

_MARKS = {"better": ("Better", RIGHT, "triangle-up"), "worse": ("Worse", WRONG, "triangle-down")}


def history_figure(timeline: Timeline, metric: Metric) -> Figure:
    runs, places = timeline.runs, range(len(timeline.runs))
    middle, low, high = zip(*(run.figures(metric.key) for run in runs), strict=True)
    hover = [
        f"{literal(run.name)}<br>{metric.text(m)} ({metric.text(a)} to {metric.text(b)})"
        for run, m, a, b in zip(runs, middle, low, high, strict=True)
    ]
    traces = [
        *_band(low, high),
        line(
            places,
            middle,
            NEUTRAL,
            mode="lines+markers" if len(runs) < 60 else "lines",
            hovertext=hover,
            hoverinfo="text",
        ),
        *(guide([-0.5, len(runs) - 0.5], [target.bound] * 2, "Target") for target in timeline.targets(metric.key)),
    ]
    for outcome, (name, colour, symbol) in _MARKS.items():
        if picked := [place for place in places if runs[place].outcome(metric.key) == outcome]:
            marker = {"size": 14 if len(runs) < 60 else 8, "symbol": symbol, "color": colour}
            traces.append(
                line(picked, [middle[p] for p in picked], colour, name, mode="markers", marker=marker, hoverinfo="skip")
            )
    names = label_axis("", [run.name for run in runs], 14)
    names |= {part: names[part][:: -(1 + len(runs) // 13)][::-1] for part in ("tickvals", "ticktext")}
    return figure(traces, names, axis(metric.label, tickformat="~%" if metric.is_share else ""))


def _band(low: Sequence[float | None], high: Sequence[float | None]) -> list[Figure]:
    """A closed shape for each stretch of runs that have an interval. One shape across a gap would twist."""
    traces: list[Figure] = []
    for has_interval, stretch in groupby(range(len(low)), lambda place: None not in (low[place], high[place])):
        if not has_interval:
            continue
        places = list(stretch)
        ends = [*(high[place] for place in places), *(low[place] for place in reversed(places))]
        shape = line([*places, *reversed(places)], ends, NEUTRAL, "" if traces else "95% interval", hoverinfo="skip")
        if len(places) > 1:  # a lone run keeps its upright line
            shape |= {"line": {"width": 0}, "fill": "toself", "fillcolor": tint(NEUTRAL, 0.22)}
        traces.append(shape | {"legendgroup": "interval"})
    return traces


def trend_picture(runs: Sequence[Run], key: str, height: int = 40) -> str:
    """A line with its band, as a data URI: light enough for a list, or for a phone."""
    points = [(run, value, low, high) for run in runs for value, low, high in [run.figures(key)] if value is not None]
    if len(points) < 2:
        return ""
    spans = [(value, value) if low is None or high is None else (low, high) for _, value, low, high in points]
    bottom, top, width = min(low for low, _ in spans), max(high for _, high in spans), 4 * height

    def at(place: int, value: float) -> tuple[str, str]:
        x, y = place / (len(points) - 1), (top - value) / ((top - bottom) or 1)
        return f"{5 + x * (width - 10):.1f}", f"{5 + y * (height - 10):.1f}"

    path = " ".join(",".join(at(place, point[1])) for place, point in enumerate(points))
    upper, lower = ([",".join(at(place, span[end])) for place, span in enumerate(spans)] for end in (1, 0))
    dots = [
        '<circle cx="{}" cy="{}" r="3.5" fill="{}"/>'.format(*at(place, value), _MARKS[outcome][1])
        for place, (run, value, _, _) in enumerate(points)
        if (outcome := run.outcome(key)) in _MARKS
    ]
    picture = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}">'
        f'<polygon points="{" ".join(upper + lower[::-1])}" fill="{NEUTRAL}" opacity="0.22"/>'
        f'<polyline points="{path}" fill="none" stroke="{NEUTRAL}" stroke-width="1.8"/>{"".join(dots)}</svg>'
    )
    return f"data:image/svg+xml;base64,{base64.b64encode(picture.encode()).decode()}"
