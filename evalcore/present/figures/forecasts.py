"""A series against its forecast, and the quantiles against their levels."""

import numpy as np

from evalcore.analysis.forecasts import Series, shares_below
from evalcore.present.figures.style import NEUTRAL, Figure, axis, figure, guide, line, share_axis, tint, whiskers
from evalcore.tasks.forecast import Forecast
from evalcore.util.messages import _, message_in


def series_figure(series: Series, colour: str) -> Figure:
    rows, times = series.rows, series.times
    if series.are_dates:  # from days to plotly's milliseconds, in whole seconds
        times = (times * 86_400).round() * 1_000
    traces = []
    if rows.has_band:
        low, high = rows.band
        level = rows.band_level
        edge = {"line": {"width": 0}, "hoverinfo": "skip"}
        name = message_in("forecast", "Band") if level is None else _("{level} band", level=f"{100 * level:g}%")
        traces += [
            line([], low, colour) | edge,
            line([], high, colour, name, fill="tonexty", fillcolor=tint(colour, 0.2)) | edge,
        ]
    traces.append(
        line([], rows.decide({}), colour, message_in("line", "Forecast")) | {"line": {"color": colour, "width": 2}}
    )
    traces.append(
        line([], rows.truth, NEUTRAL, message_in("number", "Actual"), mode="lines+markers", marker={"size": 4})
        | {"line": {"color": NEUTRAL, "width": 1}}
    )
    across = axis("", type="date" if series.are_dates else "linear")
    return figure([trace | {"x": times.tolist()} for trace in traces], across, axis(""), hovermode="x unified")


def quantile_figure(rows: Forecast, colour: str) -> Figure:
    by_level = shares_below(rows)
    shares = [share for share, _ in by_level.values()]
    lows, highs = np.array([interval for _, interval in by_level.values()]).T
    points = line(by_level, shares, colour, mode="lines+markers", error_y=whiskers(shares, lows, highs, colour))
    return figure(
        [guide([0, 1], [0, 1], _("As stated")), points],
        share_axis(_("Quantile")),
        share_axis(_("True values below it")),
    )
