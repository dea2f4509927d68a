"""Values with their intervals: by slice, by group and between models."""

from collections.abc import Callable

from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.groups.bands import PERIOD_DAYS
from evalcore.analysis.groups.gaps import GroupEstimates
from evalcore.analysis.slices import Weakness
from evalcore.metrics.metric import Metric
from evalcore.present.cards import difference_text, estimate_text, p_text
from evalcore.present.figures.curves import model_colour
from evalcore.present.figures.style import (
    NEUTRAL,
    WRONG,
    Figure,
    axis,
    figure,
    guide,
    label_axis,
    line,
    literal,
    tint,
    values,
    whiskers,
)
from evalcore.stats.estimate import Difference

MOST_GROUPS_DRAWN = 40
_KINDS = {
    "misses": "Misses",
    "false alarms": "False alarms",
    "errors": "Errors",
    "no class": "No class",
    "broken": "Lost",
    "cost": "Cost",
}


def weakness_figure(weaknesses: tuple[Weakness, ...]) -> Figure:
    labels, rates, lows, highs, texts = [], [], [], [], []
    for one in weaknesses:
        labels += [f"{_KINDS.get(one.kind, 'Error')} here", "elsewhere"]
        rates += [one.rate, one.rate_elsewhere]
        lows += [one.low, None]
        highs += [one.high, None]
        texts += [one.text(one.rate), one.text(one.rate_elsewhere)]
    places = list(range(len(labels)))
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": values(rates),
        "y": places,
        "marker": {"color": [tint(WRONG, 0.75), tint(NEUTRAL, 0.5)] * len(weaknesses)},
        "error_x": whiskers(rates, lows, highs, NEUTRAL),
        "hoverinfo": "skip",
        "showlegend": False,
    }
    ends = [high or rate for high, rate in zip(highs, rates, strict=True)]
    shown = [f" {text}" for text in texts]
    tags = line(ends, places, NEUTRAL, mode="text", text=shown, textposition="middle right", hoverinfo="skip")
    x = axis("", visible=False, range=[0, 1.35 * max(ends)])
    return figure(
        [bars, tags], x, label_axis("", labels, range=[len(labels) - 0.5, -0.5]), 24 + 28 * len(labels), bargap=0.25
    )


def groups_figure(found: GroupEstimates, colour: str) -> Figure:
    metric, estimates, overall, over_time = found.metric, found.estimates, found.overall, found.bins in PERIOD_DAYS
    if not over_time and len(estimates) > MOST_GROUPS_DRAWN:
        estimates = found.weakest(MOST_GROUPS_DRAWN)
    labels = [group.title for group, _ in estimates]
    value_axis = axis(metric.label, tickformat="~%" if metric.is_share else "")
    traces = []
    for is_small, shade, name in ((False, colour, ""), (True, NEUTRAL, "Too small to judge")):
        picked = [
            (place, g, e)
            for place, (g, e) in enumerate(estimates)
            if g.is_too_small(e) == is_small and e.value is not None
        ]
        if not picked:
            continue
        places, middle = [place for place, _, _ in picked], [e.value for _, _, e in picked]
        bars = whiskers(middle, [e.low for _, _, e in picked], [e.high for _, _, e in picked], tint(shade, 0.7))
        hover = [
            f"{literal(g.title)}<br>{estimate_text(metric, e)}<br>{literal(g.rows.words.count(g.rows.size))}"
            for _, g, e in picked
        ]
        style = {
            "marker": {"size": 9, "symbol": "circle-open" if is_small else "circle"},
            "hovertext": hover,
            "hoverinfo": "text",
        }
        if over_time:
            traces.append(
                line(
                    places, middle, shade, name, mode="markers" if is_small else "lines+markers", error_y=bars, **style
                )
            )
        else:
            traces.append(line(middle, places, shade, name, mode="markers", error_x=bars, **style))
    across, level = [-0.5, len(labels) - 0.5], [overall, overall]
    if over_time:
        dates = label_axis("", labels)
        every = 1 + len(labels) // 8
        dates |= {name: dates[name][::-every][::-1] for name in ("tickvals", "ticktext")}
        return figure([guide(across, level, "All rows"), *traces], dates, value_axis)
    names = label_axis("", labels, 28, range=across[::-1])
    return figure([guide(level, across, "All rows"), *traces], value_axis, names, 120 + 28 * len(labels))


def _symbol(found: Difference) -> str:
    return "x" if found.p is None else "circle" if found.is_significant else "circle-open"


def differences_figure(comparison: ModelComparison, keys: list[str], has_units: Callable[[Metric], bool]) -> Figure:
    """Shares and 0–1 scores are drawn in points; a metric with units, as a percentage of the baseline's value."""
    metrics = [comparison.catalogue[key] for key in keys]

    baselines = [m.estimate(comparison.summaries[comparison.baseline], comparison.view.average).value for m in metrics]
    is_relative = list(map(has_units, metrics))
    scales = [
        100 / (abs(value or 1) if relative else 1) for value, relative in zip(baselines, is_relative, strict=True)
    ]
    names = comparison.challengers
    traces = [guide([0, 0], [-0.5, len(keys) - 0.5])]
    for number, name in enumerate(names):
        found = [comparison.differences(key)[name] for key in keys]
        middle, low, high = (
            [
                None if (value := getattr(one, part)) is None else value * scale
                for one, scale in zip(found, scales, strict=True)
            ]
            for part in ("value", "low", "high")
        )
        colour = model_colour(comparison.analyses[name])
        places = [place + 0.7 * ((number + 0.5) / len(names) - 0.5) for place in range(len(keys))]
        hover = [
            f"{literal(name)}<br>{difference_text(m, one)}<br>{literal(p_text(one))}"
            for m, one in zip(metrics, found, strict=True)
        ]
        marker = {"size": 10, "symbol": list(map(_symbol, found))}
        bars = whiskers(middle, low, high, colour)
        traces.append(
            line(
                middle,
                places,
                colour,
                name,
                mode="markers",
                marker=marker,
                error_x=bars,
                hovertext=hover,
                hoverinfo="text",
            )
        )
    if all(is_relative):
        unit, titles = "percent", [metric.label for metric in metrics]
    else:
        unit = "percentage points"
        titles = [f"{metric.label} (%)" if has_units(metric) else metric.label for metric in metrics]
    title = f"Change from {literal(comparison.baseline, 20)}, in {unit}"
    labels = label_axis("", titles, range=[len(keys) - 0.5, -0.5])
    return figure(traces, axis(title), labels, 110 + len(keys) * (24 + 12 * len(names)))
