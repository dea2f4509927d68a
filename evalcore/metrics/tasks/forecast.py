"""The metrics of a forecast: against the naive one, and of its quantiles."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from evalcore.metrics.loss_metric import LossMetric, ShareMetric
from evalcore.metrics.metric import Metric
from evalcore.tasks.forecast import Forecast
from evalcore.util.arrays import Floats
from evalcore.util.messages import message


class CoverageMetric(ShareMetric):
    """It aims at the band's own level."""

    def for_rows(self, rows: Forecast) -> Metric:
        return _aiming_at(self, rows.band_level)


@lru_cache(maxsize=64)
def _aiming_at(metric: Metric, level: float | None) -> Metric:
    """Estimates are cached by metric, so the same level must give the same object."""
    return replace(metric, aim=level)


def band_width(rows: Forecast) -> Floats:
    low, high = rows.band
    return np.maximum(high - low, 0)


def pinball_loss(rows: Forecast) -> Floats:
    """max(q e, (q − 1) e), where e is the truth minus the quantile of level q, averaged over the quantiles."""
    total = np.zeros(len(rows))
    for level, quantile in rows.quantiles.items():
        shortfall = rows.truth - quantile
        total += np.maximum(level * shortfall, (level - 1) * shortfall)
    return total / len(rows.quantiles)


def error_beside_naive(rows: Forecast) -> Floats:
    """The model's absolute error, or 0 on a row that has no naive forecast."""
    assert rows.naive is not None
    return np.where(np.isnan(rows.naive), 0, rows.absolute_errors())


def naive_error(rows: Forecast) -> Floats:
    """The naive forecast's absolute error, or 0 on a row that has none."""
    return np.nan_to_num(np.abs(rows.naive - rows.truth))


METRICS: tuple[Metric, ...] = (
    LossMetric(
        key="relative_mae",
        label=message("Relative MAE"),
        meaning=message("MAE over that of the naive forecast, on the rows that have one."),
        reading=message("Under 1, the model beats it."),
        tasks=(Forecast,),
        needs=lambda rows: rows.naive is not None,
        loss=error_beside_naive,
        relative_to=naive_error,
        undefined=message("no row has a naive forecast that errs"),
        better="lower",
    ),
    CoverageMetric(
        key="coverage",
        label=message("Coverage"),
        meaning=message("The share of true values that lie within the widest band."),
        reading=message("It should match the band's level."),
        tasks=(Forecast,),
        needs=lambda rows: rows.has_band,
        loss=lambda rows: rows.is_outside_band().astype(float),
        has_baseline=False,
    ),
    LossMetric(
        key="band_width",
        label=message("Band width"),
        meaning=message("How wide the widest band is on average."),
        reading=message("Narrower is better only at the same coverage."),
        tasks=(Forecast,),
        needs=lambda rows: rows.has_band,
        loss=band_width,
        better="lower",
        has_baseline=False,
    ),
    LossMetric(
        key="pinball",
        label=message("Pinball loss"),
        meaning=message("How far off the quantiles are, each weighed by its level."),
        reading=message("Lower is better."),
        tasks=(Forecast,),
        needs=lambda rows: rows.has_levels,
        loss=pinball_loss,
        better="lower",
        has_baseline=False,
    ),
)
