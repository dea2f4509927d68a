"""How does the forecast follow the series, can its band be believed, and how fast does it fade?"""

from functools import partial

from evalcore.analysis.forecasts import chosen_series, has_horizons
from evalcore.analysis.model import Analysis
from evalcore.present.blocks import Folded, Section, Sentence, SeriesChart, chart
from evalcore.present.figures.curves import model_colour
from evalcore.present.figures.forecasts import quantile_figure, series_figure
from evalcore.present.sections.slices import groups_section
from evalcore.tables.table import HORIZON
from evalcore.tasks.forecast import band_level, has_band, has_levels
from evalcore.util.wording import number, percent, quoted


def band_sentence(analysis: Analysis) -> str:
    if not has_band(analysis.rows):
        return ""
    name = "band" if (level := band_level(analysis.rows)) is None else f"{100 * level:g}% band"
    return f"The {name} holds {percent(analysis.metric('coverage').value)} of the true values."


def forecast_plots(analysis: Analysis) -> Section:
    rows, colour = analysis.rows, model_colour(analysis)
    found: Section = []
    if (series := chosen_series(analysis)) is not None:
        note = f"This is the series {quoted(series.name)}." * bool(series.name)
        found.append(Sentence("Over time", "heading"))
        found.append(SeriesChart(lambda: {"Actual against forecast": series_figure(series, colour)}, lambda: note))
    if has_band(rows):
        width = f"It is {number(analysis.metric('band_width').value)} wide on average."
        found += [Sentence("The band", "heading", "band"), Sentence(f"{band_sentence(analysis)} {width}")]
    if has_levels(rows):
        note_below = "A quantile that can be believed lies on the dotted line."
        found.append(chart("Calibration of the quantiles", partial(quantile_figure, rows, colour), note_below))
    if has_horizons(analysis):
        keys: list[str] = [key for key in ("mae", "wape", "coverage") if key in analysis.catalogue]
        found.append(Folded("horizons", "Errors by horizon", partial(groups_section, analysis, HORIZON, keys)))
    return found + [Sentence("The errors", "heading")] * bool(found)
