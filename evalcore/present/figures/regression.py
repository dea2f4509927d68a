"""A regression's predictions and errors: points while they are few and may be shown, else densities."""

import numpy as np

from evalcore.analysis.evaluation import Evaluation
from evalcore.analysis.residuals import Density, residual_bins, trend
from evalcore.arrays import Array
from evalcore.metrics.losses import residual
from evalcore.present.figures.curves import model_colour
from evalcore.present.figures.style import Figure, axis, figure, guide, line, tint, values, whiskers
from evalcore.wording import percent

MOST_POINTS = 2_000
_FEWEST_FOR_DENSITY = 20_000
_ERROR = "Error (predicted − actual)"


def _shows_points(evaluation: Evaluation) -> bool:
    return evaluation.disclosure.rows and len(evaluation.rows) <= MOST_POINTS


def _shows_averages(evaluation: Evaluation) -> bool:
    """Without rows, a small file would leave a density of a few coarse cells."""
    return not evaluation.disclosure.rows and evaluation.rows.size < _FEWEST_FOR_DENSITY


def _cloud(evaluation: Evaluation, x: Array, y: Array, density: Density) -> tuple[Figure, list[float]]:
    """The trace, and the ends of its x axis."""
    colour, mass = model_colour(evaluation), evaluation.rows.mass
    if _shows_points(evaluation):
        size = 6 if mass is None else values(3 + 9 * np.sqrt(mass / mass.max()))
        marker = {"color": tint(colour, 0.55), "size": size, "line": {"width": 0}}
        return line(x, y, colour, mode="markers", marker=marker, hoverinfo="x+y"), [x.min(), x.max()]
    counts = np.where(density.counts > 0, density.counts, np.nan)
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
        "hovertemplate": "%{customdata:,} rows near %{x:.3g}, %{y:.3g}<extra></extra>",
    }
    return trace, [density.x[0], density.x[-1]]


def regression_figures(evaluation: Evaluation) -> dict[str, Figure]:
    rows = evaluation.rows
    assert rows.predicted is not None
    bins = residual_bins(rows, evaluation.disclosure.rows)
    fit, fit_ends = _cloud(evaluation, rows.truth, rows.predicted, bins.against_actual)
    errors, error_ends = _cloud(evaluation, rows.predicted, residual(rows), bins.against_predicted)
    averaged = ", in groups of rows" * _shows_averages(evaluation)
    if averaged:
        found, colour = trend(rows), model_colour(evaluation)
        gaps = found.predicted - found.actual
        spread = whiskers(gaps, gaps - found.scatter, gaps + found.scatter, tint(colour, 0.5))
        fit = line(
            found.actual, found.predicted, colour, mode="markers", marker={"size": 9}, error_x=spread, hoverinfo="x+y"
        )
        errors = line(
            found.predicted, gaps, colour, mode="markers", marker={"size": 9}, error_y=spread, hoverinfo="x+y"
        )
        fit_ends = error_ends = [*found.predicted[:1], *found.predicted[-1:]]
    bars = {
        "type": "bar",
        "x": values(bins.histogram.x),
        "y": values(bins.histogram.counts[0]),
        "marker": {"color": tint(model_colour(evaluation), 0.75)},
        "hovertemplate": "%{y:,} rows near %{x:.3g}<extra></extra>",
    }
    return {
        f"Predicted against actual{averaged}": figure(
            [fit, guide(fit_ends, fit_ends)], axis("Actual"), axis("Predicted")
        ),
        f"Residuals{averaged}": figure([errors, guide(error_ends, [0, 0])], axis("Predicted"), axis(_ERROR)),
        "Spread of the errors": figure([bars], axis(_ERROR), axis("Rows"), bargap=0.05),
    }


def density_note(evaluation: Evaluation) -> str:
    if _shows_points(evaluation):
        return "Each point is a row. On the dotted line, a prediction is exactly right."
    if _shows_averages(evaluation):
        return (
            "Each point averages rows with similar predictions, and a bar is one standard deviation of their errors. "
            "Bins of under 10 rows are not shown."
        )
    hidden = residual_bins(evaluation.rows, evaluation.disclosure.rows).against_actual.hidden
    why = "off the axes" if evaluation.disclosure.rows else "in cells of under 10 rows, which are not shown"
    said = "Stronger colour means more rows. On the dotted line, a prediction is exactly right."
    return said + (f" {percent(hidden)} of rows lie {why}." if hidden > 1e-9 else "")
