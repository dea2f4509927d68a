"""Curves over the thresholds."""

from typing import NamedTuple

import numpy as np

from evalcore.analysis.model import Analysis
from evalcore.analysis.thresholds.sweep import sweep
from evalcore.metrics.calibration import Reliability
from evalcore.metrics.tasks.classification import FALSE_ALARM_RATE, PRECISION, RECALL
from evalcore.present.figures.style import (
    MODEL_COLOURS,
    NEUTRAL,
    Figure,
    figure,
    guide,
    line,
    share_axis,
    values,
    whiskers,
)
from evalcore.tasks.binary import Binary
from evalcore.tasks.counts import Counts
from evalcore.util.arrays import Floats, spaced
from evalcore.util.wording import amount, exact

_MOST_POINTS = 400
_HOVER = "%{x:.1%}, %{y:.1%}<br>threshold %{text}<extra></extra>"


class Swept(NamedTuple):
    name: str
    colour: str
    thresholds: Floats
    counts: Counts


def model_colour(analysis: Analysis) -> str:
    return MODEL_COLOURS[list(analysis.dataset.models).index(analysis.original.name) % len(MODEL_COLOURS)]


def swept(analysis: Analysis, rows: Binary, name: str = "") -> Swept:
    grid = analysis.grid(rows)
    grid = grid[spaced(len(grid), _MOST_POINTS)]
    return Swept(name, model_colour(analysis), grid, sweep(rows, grid).counts)


def _curve(one: Swept, x: Floats, y: Floats, **settings: object) -> Figure:
    return line(x, y, one.colour, one.name, text=list(map(exact, one.thresholds)), hovertemplate=_HOVER, **settings)


def roc_figure(models: list[Swept]) -> Figure:
    curves = [_curve(one, FALSE_ALARM_RATE.of(one.counts), RECALL.of(one.counts)) for one in models]
    return figure([guide([0, 1], [0, 1]), *curves], share_axis("False-alarm rate"), share_axis("Recall"))


def pr_figure(models: list[Swept]) -> Figure:
    curves = [_curve(one, RECALL.of(one.counts), PRECISION.of(one.counts)) for one in models]
    chance = float(PRECISION.of(models[0].counts)[-1])
    return figure([guide([0, 1], [chance, chance]), *curves], share_axis("Recall"), share_axis("Precision"))


def gains_figure(one: Swept) -> Figure:
    counts = one.counts
    perfect = float(PRECISION.of(counts)[-1])
    best = line([0, perfect, 1], [0, 1, 1], NEUTRAL, "A perfect model", hoverinfo="skip")
    best["line"]["width"] = 1
    curve = _curve(one._replace(name="This model"), counts.flagged / counts.flagged[-1], RECALL.of(counts))
    traces = [curve, best, guide([0, 1], [0, 1], "Chance")]
    return figure(traces, share_axis("Rows checked, highest score first"), share_axis("Positives found"))


def coverage_figure(one: Swept, chosen: tuple[float, float] | None) -> Figure:
    counts = one.counts
    accuracy = PRECISION.of(counts)
    traces = [_curve(one, counts.flagged / counts.flagged[-1], accuracy)]
    if chosen is not None:
        traces.append(line([chosen[0]], [chosen[1]], one.colour, mode="markers", marker={"size": 12}, hoverinfo="skip"))
    floor = max(0.0, float(np.nanmin(accuracy)) - 0.05)
    return figure(
        traces,
        share_axis("Rows answered, most confident first"),
        share_axis("Accuracy on them") | {"range": [floor, 1.01]},
    )


def reliability_figure(models: list[tuple[str, str, Reliability]]) -> Figure:
    traces = [guide([0, 1], [0, 1])]
    for name, colour, found in models:
        counts = [f"{amount(size)} rows" for size in found.sizes]
        hover = "Stated %{x:.1%}, came true %{y:.1%}<br>%{text}<extra></extra>"
        bars = whiskers(found.observed, found.low, found.high, colour)
        traces.append(
            line(
                found.stated,
                found.observed,
                colour,
                name,
                mode="lines+markers",
                text=counts,
                error_y=bars,
                hovertemplate=hover,
            )
        )
    x, y = share_axis("Stated probability"), share_axis("How often it came true")
    if len(models) > 1:
        return figure(traces, x, y)
    _, colour, found = models[0]
    sizes = {
        "type": "bar",
        "x": values(found.stated),
        "y": values(found.sizes),
        "width": 0.03,
        "yaxis": "y2",
        "text": list(map(amount, found.sizes)),
        "textposition": "outside",
        "constraintext": "none",
        "textfont": {"size": 10},
        "cliponaxis": False,
        "marker": {"color": colour, "opacity": 0.5},
        "hoverinfo": "text",
        "showlegend": False,
    }
    below = {
        "domain": [0, 0.14],
        "title": {"text": "Rows"},
        "showticklabels": False,
        "showgrid": False,
        "fixedrange": True,
    }
    return figure([*traces, sizes], x | {"anchor": "y2"}, y | {"domain": [0.24, 1]}, 420, yaxis2=below)
