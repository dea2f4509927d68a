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
    Trace,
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

_MOST_POINTS = 400  # a curve with more looks no smoother
_HOVER = "%{x:.1%}, %{y:.1%}<br>threshold %{text}<extra></extra>"


class Swept(NamedTuple):
    """One model's counts at each threshold, from the highest down."""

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


def _curve(model: Swept, x: Floats, y: Floats, **settings: object) -> Trace:
    return line(
        x, y, model.colour, model.name, text=list(map(exact, model.thresholds)), hovertemplate=_HOVER, **settings
    )


def roc_figure(models: list[Swept]) -> Figure:
    curves = [_curve(model, FALSE_ALARM_RATE.of(model.counts), RECALL.of(model.counts)) for model in models]
    return figure([guide([0, 1], [0, 1]), *curves], share_axis("False-alarm rate"), share_axis("Recall"))


def pr_figure(models: list[Swept]) -> Figure:
    curves = [_curve(model, RECALL.of(model.counts), PRECISION.of(model.counts)) for model in models]
    chance = float(PRECISION.of(models[0].counts)[-1])
    return figure([guide([0, 1], [chance, chance]), *curves], share_axis("Recall"), share_axis("Precision"))


def gains_figure(model: Swept) -> Figure:
    counts = model.counts
    prevalence = float(PRECISION.of(counts)[-1])
    perfect = line([0, prevalence, 1], [0, 1, 1], NEUTRAL, "A perfect model", hoverinfo="skip")
    perfect["line"]["width"] = 1
    curve = _curve(model._replace(name="This model"), counts.flagged / counts.flagged[-1], RECALL.of(counts))
    traces = [curve, perfect, guide([0, 1], [0, 1], "Chance")]
    return figure(traces, share_axis("Rows checked, highest score first"), share_axis("Positives found"))


def coverage_figure(model: Swept, chosen: tuple[float, float] | None) -> Figure:
    counts = model.counts
    accuracy = PRECISION.of(counts)
    traces = [_curve(model, counts.flagged / counts.flagged[-1], accuracy)]
    if chosen is not None:
        traces.append(
            line([chosen[0]], [chosen[1]], model.colour, mode="markers", marker={"size": 12}, hoverinfo="skip")
        )
    floor = max(0.0, float(np.nanmin(accuracy)) - 0.05)
    return figure(
        traces,
        share_axis("Rows answered, most confident first"),
        share_axis("Accuracy on them") | {"range": [floor, 1.01]},
    )


def reliability_figure(models: list[tuple[str, str, Reliability]]) -> Figure:
    """Each model has a name and a colour. A lone one also gets the sizes of its bins, in a strip below."""
    traces = [guide([0, 1], [0, 1]), *(_reliability_curve(*model) for model in models)]
    x, y = share_axis("Stated probability"), share_axis("How often it came true")
    if len(models) > 1:
        return figure(traces, x, y)
    _, colour, bins = models[0]
    strip = {
        "domain": [0, 0.14],
        "title": {"text": "Rows"},
        "showticklabels": False,
        "showgrid": False,
        "fixedrange": True,
    }
    return figure(
        [*traces, _bin_sizes(bins, colour)], x | {"anchor": "y2"}, y | {"domain": [0.24, 1]}, 420, yaxis2=strip
    )


def _reliability_curve(name: str, colour: str, bins: Reliability) -> Trace:
    return line(
        bins.stated,
        bins.observed,
        colour,
        name,
        mode="lines+markers",
        text=[f"{amount(size)} rows" for size in bins.sizes],
        error_y=whiskers(bins.observed, bins.low, bins.high, colour),
        hovertemplate="Stated %{x:.1%}, came true %{y:.1%}<br>%{text}<extra></extra>",
    )


def _bin_sizes(bins: Reliability, colour: str) -> Trace:
    return {
        "type": "bar",
        "x": values(bins.stated),
        "y": values(bins.sizes),
        "width": 0.03,
        "yaxis": "y2",
        "text": list(map(amount, bins.sizes)),
        "textposition": "outside",
        "constraintext": "none",
        "textfont": {"size": 10},
        "cliponaxis": False,
        "marker": {"color": colour, "opacity": 0.5},
        "hoverinfo": "text",
        "showlegend": False,
    }
