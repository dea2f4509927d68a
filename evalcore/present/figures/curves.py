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
from evalcore.util.messages import _, message_in
from evalcore.util.wording import amount, counted, exact

_MOST_POINTS = 400  # a curve with more looks no smoother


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
    threshold = _("threshold {threshold}", threshold="%{text}")
    hover = "%{x:.1%}, %{y:.1%}<br>" + threshold + "<extra></extra>"
    return line(
        x, y, model.colour, model.name, text=list(map(exact, model.thresholds)), hovertemplate=hover, **settings
    )


def roc_figure(models: list[Swept]) -> Figure:
    curves = [_curve(model, FALSE_ALARM_RATE.of(model.counts), RECALL.of(model.counts)) for model in models]
    return figure([guide([0, 1], [0, 1]), *curves], share_axis(_("False-alarm rate")), share_axis(_("Recall")))


def pr_figure(models: list[Swept]) -> Figure:
    curves = [_curve(model, RECALL.of(model.counts), PRECISION.of(model.counts)) for model in models]
    chance = float(PRECISION.of(models[0].counts)[-1])
    return figure([guide([0, 1], [chance, chance]), *curves], share_axis(_("Recall")), share_axis(_("Precision")))


def gains_figure(model: Swept) -> Figure:
    counts = model.counts
    prevalence = float(PRECISION.of(counts)[-1])
    perfect = line([0, prevalence, 1], [0, 1, 1], NEUTRAL, _("A perfect model"), hoverinfo="skip")
    perfect["line"]["width"] = 1
    curve = _curve(model._replace(name=_("This model")), counts.flagged / counts.flagged[-1], RECALL.of(counts))
    traces = [curve, perfect, guide([0, 1], [0, 1], message_in("curve", "Chance"))]
    return figure(traces, share_axis(_("Rows checked, highest score first")), share_axis(_("Positives found")))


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
        share_axis(_("Rows answered, most confident first")),
        share_axis(_("Accuracy on them")) | {"range": [floor, 1.01]},
    )


def reliability_figure(models: list[tuple[str, str, Reliability]]) -> Figure:
    """Each model has a name and a colour. A lone one also gets the sizes of its bins, in a strip below."""
    traces = [guide([0, 1], [0, 1]), *(_reliability_curve(*model) for model in models)]
    x, y = share_axis(_("Stated probability")), share_axis(_("How often it came true"))
    if len(models) > 1:
        return figure(traces, x, y)
    colour, bins = models[0][1:]
    strip = {
        "domain": [0, 0.14],
        "title": {"text": message_in("how many", "Rows")},
        "showticklabels": False,
        "showgrid": False,
        "fixedrange": True,
    }
    return figure(
        [*traces, _bin_sizes(bins, colour)], x | {"anchor": "y2"}, y | {"domain": [0.24, 1]}, 420, yaxis2=strip
    )


def _reliability_curve(name: str, colour: str, bins: Reliability) -> Trace:
    shares = _("Stated {stated}, came true {observed}", stated="%{x:.1%}", observed="%{y:.1%}")
    return line(
        bins.stated,
        bins.observed,
        colour,
        name,
        mode="lines+markers",
        text=[counted("{count} row", "{count} rows", size) for size in bins.sizes],
        error_y=whiskers(bins.observed, bins.low, bins.high, colour),
        hovertemplate=shares + "<br>%{text}<extra></extra>",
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
