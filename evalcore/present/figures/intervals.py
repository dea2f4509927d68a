"""Values with their intervals: by group and between models."""

from collections.abc import Callable

from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.groups.bands import PERIOD_DAYS
from evalcore.analysis.groups.gaps import GroupEstimates
from evalcore.metrics.metric import Metric
from evalcore.present.cards import difference_text, estimate_text, p_text
from evalcore.present.figures.curves import model_colour
from evalcore.present.figures.style import (
    NEUTRAL,
    Figure,
    Trace,
    axis,
    figure,
    guide,
    label_axis,
    line,
    literal,
    tint,
    whiskers,
    with_fewer_ticks,
)
from evalcore.stats.estimate import Difference
from evalcore.util.messages import _, worded

MOST_GROUPS_DRAWN = 40
_MOST_DATES = 8  # that fit along the axis


def groups_figure(by_group: GroupEstimates, colour: str) -> Figure:
    """Periods run from left to right, and other groups from top to bottom."""
    metric, estimates = by_group.metric, by_group.estimates
    over_time = by_group.bins in PERIOD_DAYS
    if not over_time and len(estimates) > MOST_GROUPS_DRAWN:
        estimates = by_group.weakest(MOST_GROUPS_DRAWN)
    traces = []
    for is_small, shade, name in ((False, colour, ""), (True, NEUTRAL, _("Too small to judge"))):
        places, middle, lows, highs, hover = [], [], [], [], []
        for place, (group, estimate) in enumerate(estimates):
            if group.is_too_small(estimate) == is_small and estimate.value is not None:
                places.append(place)
                middle.append(estimate.value)
                lows.append(estimate.low)
                highs.append(estimate.high)
                size = group.rows.words.count(group.rows.size)
                hover.append(f"{literal(group.title)}<br>{worded(estimate_text(metric, estimate))}<br>{literal(size)}")
        if not places:
            continue
        bars = whiskers(middle, lows, highs, tint(shade, 0.7))
        marker = {"size": 9, "symbol": "circle-open" if is_small else "circle"}
        style = {"marker": marker, "hovertext": hover, "hoverinfo": "text"}
        if over_time:
            mode = "markers" if is_small else "lines+markers"
            traces.append(line(places, middle, shade, name, mode=mode, error_y=bars, **style))
        else:
            traces.append(line(middle, places, shade, name, mode="markers", error_x=bars, **style))

    labels = [group.title for group, _estimate in estimates]
    value_axis = axis(metric.label, tickformat="~%" if metric.is_share else "")
    across, level = [-0.5, len(labels) - 0.5], [by_group.overall, by_group.overall]
    if over_time:
        dates = with_fewer_ticks(label_axis("", labels), 1 + len(labels) // _MOST_DATES)
        return figure([guide(across, level, _("All rows")), *traces], dates, value_axis)
    names = label_axis("", labels, 28, range=across[::-1])
    return figure([guide(level, across, _("All rows")), *traces], value_axis, names, 120 + 28 * len(labels))


def _symbol(difference: Difference) -> str:
    if difference.p is None:
        return "x"
    return "circle" if difference.is_significant else "circle-open"


def _difference_points(
    comparison: ModelComparison, name: str, keys: list[str], scales: list[float], offset: float
) -> Trace:
    """One challenger's difference in each metric, drawn `offset` below that metric's line."""
    differences = [comparison.differences(key)[name] for key in keys]

    def scaled(numbers: list[float | None]) -> list[float | None]:
        return [None if number is None else number * scale for number, scale in zip(numbers, scales, strict=True)]

    middle = scaled([difference.value for difference in differences])
    lows = scaled([difference.low for difference in differences])
    highs = scaled([difference.high for difference in differences])
    colour = model_colour(comparison.analyses[name])
    hover = []
    for key, difference in zip(keys, differences, strict=True):
        size = worded(difference_text(comparison.catalogue[key], difference))
        hover.append(f"{literal(name)}<br>{size}<br>{literal(p_text(difference))}")
    return line(
        middle,
        [place + offset for place in range(len(keys))],
        colour,
        name,
        mode="markers",
        marker={"size": 10, "symbol": list(map(_symbol, differences))},
        error_x=whiskers(middle, lows, highs, colour),
        hovertext=hover,
        hoverinfo="text",
    )


def differences_figure(comparison: ModelComparison, keys: list[str], has_units: Callable[[Metric], bool]) -> Figure:
    """Shares and 0–1 scores are drawn in points; a metric with units, as a percentage of the baseline's value."""
    metrics = [comparison.catalogue[key] for key in keys]

    baselines = [
        metric.estimate(comparison.summaries[comparison.baseline], comparison.view.average).value for metric in metrics
    ]
    is_relative = list(map(has_units, metrics))
    scales = [
        100 / (abs(value or 1) if relative else 1) for value, relative in zip(baselines, is_relative, strict=True)
    ]
    names = comparison.challengers
    traces = [guide([0, 0], [-0.5, len(keys) - 0.5])]
    for number, name in enumerate(names):
        offset = 0.7 * ((number + 0.5) / len(names) - 0.5)  # the models share 70% of a line's height
        traces.append(_difference_points(comparison, name, keys, scales, offset))
    baseline = literal(comparison.baseline, 20)
    if all(is_relative):
        title = _("Change from {baseline}, in percent", baseline=baseline)
        titles = [metric.label for metric in metrics]
    else:
        title = _("Change from {baseline}, in percentage points", baseline=baseline)
        titles = [_("{metric} (%)", metric=metric.label) if has_units(metric) else metric.label for metric in metrics]
    labels = label_axis("", titles, range=[len(keys) - 0.5, -0.5])
    return figure(traces, axis(title), labels, 110 + len(keys) * (24 + 12 * len(names)))
