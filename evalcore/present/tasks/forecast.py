"""How does the forecast follow the series, can its band be believed, and how fast does it fade?"""

from collections.abc import Iterator
from functools import partial

from evalcore.analysis import remarks
from evalcore.analysis.findings import quantities
from evalcore.analysis.findings.finding import Finding
from evalcore.analysis.forecasts import chosen_series, has_horizons, series_in, shares_below
from evalcore.errors import Notice
from evalcore.present.as_json import groups_json
from evalcore.present.blocks import Folded, Section, Sentence, SeriesChart, chart
from evalcore.present.figures.curves import model_colour
from evalcore.present.figures.forecasts import quantile_figure, series_figure
from evalcore.present.sections.groups import groups_section
from evalcore.present.tasks.presenter import Json
from evalcore.present.tasks.regression import RegressionPresenter
from evalcore.tables.table import HORIZON
from evalcore.tasks.forecast import Forecast
from evalcore.util.messages import message
from evalcore.util.wording import amount, exact, number, percent, quoted, sentences


class ForecastPresenter(RegressionPresenter[Forecast]):
    presents = Forecast

    def skill_sentences(self) -> list[str]:
        rows, parts = self.rows, []
        lacks_naive_rows = len(rows.baseline()[1]) < len(rows)
        if lacks_naive_rows and (relative := self.analysis.metric("relative_mae").value) is not None:
            parts.append(
                message(
                    "On the same {nouns}, the model's error is {share} of that guess's.",
                    nouns=rows.words.nouns,
                    share=percent(relative),
                )
            )
        if rows.has_naive and rows.origins is None:
            parts.append(
                message("The file has no cut-off, so that guess may use values that the model could not yet know.")
            )
        if rows.steps is not None and not rows.has_naive:
            parts.append(message("That guess is made in hindsight, so even the best forecast may lose to it."))
        if rows.steps is None or rows.is_sparse:  # in a series, even the naive forecast explains most of the variation
            parts += super().skill_sentences()
        if rows.has_band and (rows.has_ties or not any(quantities.wrong_band(self.analysis))):  # or a finding says it
            parts.append(self._band_sentence())
        return parts

    def _band_sentence(self) -> str:
        level, coverage = self.rows.band_level, self.analysis.metric("coverage").value or 0
        band = message("band") if level is None else message("{level}% band", level=f"{100 * level:g}")
        if not self.rows.has_ties:
            return message("The {band} holds {share} of the true values.", band=band, share=percent(coverage))
        return message(
            "The {band} holds {share} of the true values, or {inside} without those on its ends.",
            band=band,
            share=percent(coverage),
            inside=percent(max(coverage - self.rows.share_on_band_ends, 0)),
        )

    def remarks_on_answers(self) -> list[Notice | None]:
        return [*super().remarks_on_answers(), remarks.crossed_quantiles_notice(self.rows)]

    def details(self) -> Section:
        plots = [*self._over_time(), *self._quantiles(), *self._horizons()]
        if plots:
            plots.append(Sentence(message("The errors"), "heading"))
        return [*self.costs(), *plots, *self.error_plots()]

    def _over_time(self) -> Section:
        if (series := chosen_series(self.analysis)) is None:
            return []
        colour = model_colour(self.analysis)
        note = message("This is the series {name}.", name=quoted(series.name)) if series.name else ""
        if len(series.rows) < series.steps:
            shown, total = amount(len(series.rows)), amount(series.steps)
            note = sentences(
                note, message("The chart shows the last {shown} of {total} times.", shown=shown, total=total)
            )
        figures = SeriesChart(
            lambda: {message("Actual against forecast"): series_figure(series, colour)},
            lambda: note,
            names=list(series_in(self.analysis)),
        )
        return [Sentence(message("Over time"), "heading"), figures]

    def _quantiles(self) -> Section:
        section: Section = []
        if self.rows.has_band:
            width = number(self.analysis.metric("band_width").value)
            section.append(Sentence(message("The band"), "heading", "band"))
            section.append(Sentence(message("The band is {width} wide on average.", width=width)))
        if self.rows.has_levels:
            figure = partial(quantile_figure, self.rows, model_colour(self.analysis))
            note = message("A quantile that can be believed lies on the dotted line.")
            section.append(chart(message("Calibration of the quantiles"), figure, note))
        return section

    def _horizons(self) -> Section:
        if not has_horizons(self.analysis):
            return []
        keys = ["mae", "wape", "coverage"] if self.rows.has_band else ["mae", "wape"]
        return [Folded("horizons", message("Errors by horizon"), partial(groups_section, self.analysis, HORIZON, keys))]

    def quick_findings(self) -> Iterator[Finding]:
        yield from super().quick_findings()
        yield from quantities.wrong_band(self.analysis)

    def no_skill(self) -> Iterator[Finding]:
        return quantities.no_better_than_naive(self.analysis)

    def json(self) -> Json:
        result = super().json()
        if self.rows.has_levels:
            result["quantiles"] = {exact(level): share for level, (share, _) in shares_below(self.rows).items()}
        if self.rows.naive is not None:
            result["season"] = self.analysis.dataset.roles.season
        if has_horizons(self.analysis):
            result["horizons"] = groups_json(self.analysis, HORIZON)
        return result
