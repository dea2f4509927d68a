"""A regression's predictions and errors: points while they are few and may be shown, else densities."""

import numpy as np

from evalcore.analysis.errors.residuals import Density, Residuals
from evalcore.present.figures.style import Figure, Trace, axis, figure, guide, line, tint, values, whiskers
from evalcore.util.messages import _, message, message_in
from evalcore.util.wording import percent, sentences

_ERROR = message("Error (predicted − actual)")


def _cloud(residuals: Residuals, colour: str, density: Density, *, of_errors: bool) -> tuple[Trace, list[float]]:
    """The trace, and the ends of its x axis."""
    rows = residuals.points
    if rows is not None:
        x, y = (rows.predicted, rows.residuals) if of_errors else (rows.truth, rows.predicted)
        sample_weight = rows.sample_weight
        size = 6 if sample_weight is None else values(3 + 9 * np.sqrt(sample_weight / sample_weight.max()))
        marker = {"color": tint(colour, 0.55), "size": size, "line": {"width": 0}}
        return line(x, y, colour, mode="markers", marker=marker, hoverinfo="x+y"), [x.min(), x.max()]
    counts = np.where(density.counts > 0, density.counts, np.nan)
    hover = _("{size} rows near {x}, {y}", size="%{customdata:,}", x="%{x:.3g}", y="%{y:.3g}")
    trace = {
        "type": "heatmap",
        "x": values(density.x),
        "y": values(density.y),
        "z": [values(row) for row in np.sqrt(counts / (density.counts.max() or 1)).round(2)],
        "customdata": [values(row) for row in counts.round(2)],
        "zmin": 0,
        "zmax": 1,
        "colorscale": [[0, tint(colour, 0.12)], [1, tint(colour, 1)]],
        "showscale": False,
        "hoverongaps": False,
        "hovertemplate": hover + "<extra></extra>",
    }
    return trace, [density.x[0], density.x[-1]]


def regression_figures(residuals: Residuals, colour: str) -> dict[str, Figure]:
    fit, fit_ends = _cloud(residuals, colour, residuals.against_actual, of_errors=False)
    errors, error_ends = _cloud(residuals, colour, residuals.against_predicted, of_errors=True)
    fit_title, errors_title = message("Predicted against actual"), message("Residuals")
    trend = residuals.trend
    if trend is not None:
        fit_title = message("Predicted against actual, in groups of rows")
        errors_title = message("Residuals, in groups of rows")
        gaps = trend.predicted - trend.actual
        spread = whiskers(gaps, gaps - trend.deviation, gaps + trend.deviation, tint(colour, 0.5))
        fit = line(
            trend.actual, trend.predicted, colour, mode="markers", marker={"size": 9}, error_x=spread, hoverinfo="x+y"
        )
        errors = line(
            trend.predicted, gaps, colour, mode="markers", marker={"size": 9}, error_y=spread, hoverinfo="x+y"
        )
        fit_ends = error_ends = [*trend.predicted[:1], *trend.predicted[-1:]]
    bars = {
        "type": "bar",
        "x": values(residuals.histogram.x),
        "y": values(residuals.histogram.counts[0]),
        "marker": {"color": tint(colour, 0.75)},
        "hovertemplate": _("{size} rows near {x}", size="%{y:,}", x="%{x:.3g}") + "<extra></extra>",
    }
    actual, predicted = axis(message_in("number", "Actual")), axis(message_in("number", "Predicted"))
    return {
        fit_title: figure([fit, guide(fit_ends, fit_ends)], actual, predicted),
        errors_title: figure([errors, guide(error_ends, [0, 0])], predicted, axis(_ERROR)),
        message("Spread of the errors"): figure(
            [bars], axis(_ERROR), axis(message_in("how many", "Rows")), bargap=0.05
        ),
    }


def density_note(residuals: Residuals) -> str:
    hidden, smallest = residuals.against_actual.hidden, residuals.against_actual.smallest
    if residuals.points is not None:
        return message("Each point is a row. On the dotted line, a prediction is exactly right.")
    if residuals.trend is not None:
        return message(
            "Each point averages rows with similar predictions, and a bar is one standard deviation of their errors. "
            "Bins of under {size} rows are not shown.",
            size=smallest,
        )
    note = message("Stronger colour means more rows. On the dotted line, a prediction is exactly right.")
    if hidden <= 1e-9:  # a rounding error
        return note
    if not smallest:
        return sentences(note, message("{share} of rows lie off the axes.", share=percent(hidden)))
    unseen = message(
        "{share} of rows lie in cells of under {size} rows, which are not shown.", share=percent(hidden), size=smallest
    )
    return sentences(note, unseen)
