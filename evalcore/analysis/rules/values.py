"""Rules for a predicted number, and for its band."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from evalcore.analysis.rules import calibrations as fits
from evalcore.analysis.rules.choosing import Trial
from evalcore.analysis.rules.fitters import Fitter, Shape, fitter_of, unchanged
from evalcore.analysis.rules.sources import Sources
from evalcore.rules.program import program_of
from evalcore.rules.rule import Calibration, Head, Rule
from evalcore.stats.intervals import share_interval
from evalcore.stats.sampling import sampling
from evalcore.tasks.costs import row_prices
from evalcore.tasks.forecast import Forecast
from evalcore.tasks.regression import Regression
from evalcore.util.arrays import Array, Floats, significant
from evalcore.util.messages import message


class _Values(Fitter[Regression]):
    """Every fit is for the loss that the model is judged by: its costs, or else MAE, or MSE among many zeros."""

    task = "regression"

    def loss_name(self, rows: Regression) -> str:
        if rows.prices(self.view):
            return message("Cost per row")
        return message("MSE") if rows.is_sparse else message("MAE")

    def bare(self, rows: Regression, sources: Sources) -> Rule:
        head = Head((sources.score(rows, rows.predicted),), are_probabilities=False)
        return Rule("regression", rows.name, sources.truth, (), (head,))

    def scores(self, rule: Rule, rows: Regression) -> list[Floats]:
        return [rows.predicted]

    def _line(self, rows: Regression, x: Floats, slope: float | None, weights: Floats) -> Shape:
        slope = fits.least_squares_slope(x, rows.truth, weights) if slope is None else slope
        shortfalls, prices = rows.truth - slope * x, rows.prices(self.view)
        if prices is None and rows.is_sparse:
            shift = float(np.average(shortfalls, weights=weights))
        else:
            over, under = (1, 1) if prices is None else (prices.over, prices.under)
            shift = fits.cheapest_shift(shortfalls, row_prices(rows, over), row_prices(rows, under), weights)
        return Shape((significant(shift, fits.DIGITS),), slope)

    def calibrators(self, trial: Trial[Regression], head: Head) -> dict[str, Callable[[Floats], Calibration]]:
        def fit(slope: float | None, weights: Floats) -> Calibration:
            line = self._line(trial.rows, trial.rows.predicted, slope, weights)
            return Calibration("shift" if slope else "shift and slope", line.shifts[0], line.slope)

        return {"none": unchanged, "shift": partial(fit, 1), "shift and slope": partial(fit, None)}

    def correctors(self, trial: Trial[Regression], head: Head) -> list[Callable[[Floats], Shape]]:
        x = fits.calibrated(head.calibration, trial.rows.predicted)
        return [partial(self._line, trial.rows, x, slope) for slope in (1, 0, None)]

    def losses(self, rows: Regression, head: Head, shape: Shape | None = None) -> Floats:
        x = fits.calibrated(head.calibration, rows.predicted)
        return self._losses(rows, x if shape is None else shape.shifts[0] + shape.slope * x)

    def losses_as_given(self, rows: Regression) -> Floats:
        return self._losses(rows, rows.predicted)

    def _losses(self, rows: Regression, predicted: Floats) -> Floats:
        if prices := rows.prices(self.view):
            return rows.row_costs(predicted, prices)
        return np.square(predicted - rows.truth) if rows.is_sparse else np.abs(predicted - rows.truth)

    def outputs(self, rule: Rule, rows: Regression) -> dict[str, Array]:  # type: ignore[override]
        outputs = super().outputs(rule, rows)
        return {"value": outputs.pop(program_of(rule).decisions[0]), **outputs}

    def with_outputs(self, rule: Rule, rows: Regression, outputs: Mapping[str, Array]) -> Regression:
        return rows.changed(predicted=outputs["value"])


class _Forecasts(_Values):
    def bare(self, rows: Forecast, sources: Sources) -> Rule:  # type: ignore[override]
        rule, columns = super().bare(rows, sources), dict(sources.model.quantiles)
        return rule if rows.band_level is None else replace(rule, band=(columns[min(columns)], columns[max(columns)]))

    def with_decision(self, rule: Rule, rows: Forecast, size_in_use: float) -> Rule:
        """Conformalised quantile regression (Romano et al., 2019), for a band that clearly holds too few."""
        if (level := rows.band_level) is None:
            return rule
        low, high = rows.band
        beyond = np.maximum(low - rows.truth, rows.truth - high)
        size = sampling(rows).share_size(lambda: beyond > 0)
        if share_interval(rows.mean(beyond <= 0), size)[1] >= level:
            return rule
        share = min(math.ceil((len(rows) + 1) * level) / len(rows), 1)
        widening = np.quantile(beyond, share, weights=rows.sample_weight, method="inverted_cdf")
        return replace(rule, widening=significant(float(widening), 4))

    def with_outputs(self, rule: Rule, rows: Forecast, outputs: Mapping[str, Array]) -> Forecast:  # type: ignore[override]
        quantiles = dict(rows.quantiles)
        if rule.band and rows.has_band:
            quantiles[min(quantiles)] = rows.band[0] - outputs["widening"]
            quantiles[max(quantiles)] = rows.band[1] + outputs["widening"]
        if not rows.predicts_mean:
            quantiles[0.5] = outputs["value"]
        return rows.changed(predicted=outputs["value"], quantiles=quantiles)

    def decision_metrics(self, rows: Forecast) -> list[str]:
        return [] if rows.band_level is None else ["coverage"]


fitter_of.register(Regression, lambda rows, view: _Values(view))
fitter_of.register(Forecast, lambda rows, view: _Forecasts(view))
