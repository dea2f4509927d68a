"""A regression that has quantiles or a band, or whose rows follow each other in time."""

from typing import Any

import numpy as np
import pyarrow as pa

from evalcore.tasks.predictions import Decisions, Predictions
from evalcore.tasks.regression import Regression, absolute_error
from evalcore.tasks.unit_groups import UnitGroups
from evalcore.util.arrays import Bools, Floats, Ints
from evalcore.util.cache import cached


class Forecast(Regression):
    overview = ("regression_opening", "cards", "costs", "forecast_plots", "error_plots")

    def describe(self) -> str:
        return "a forecast" if self.steps is not None else "regression with quantiles"

    def leading_metrics(self) -> list[str]:
        keys = ["mae", *["relative_mae"] * has_naive(self), "wape", *["coverage"] * has_band(self)]
        return [*keys, *["pinball"] * has_levels(self), "mse"][:5]

    @cached
    def baseline(self) -> tuple[str, Predictions]:
        if self.naive is None or np.isnan(self.naive).all():
            return super().baseline()
        rows = self.take(np.flatnonzero(~np.isnan(self.naive)))
        return self.naive_name, rows.changed(predicted=rows.naive)

    def pooled(self, pool: UnitGroups) -> dict[str, Any]:
        """A mean of quantiles is no quantile of the mean."""
        return super().pooled(pool) | {"quantiles": {}, "naive": None}

    def at_its_worst(self, which: Bools, rival: Predictions) -> dict[str, Any]:
        worst = super().at_its_worst(which, rival)
        return worst | {"quantiles": {q: np.where(which, worst["predicted"], x) for q, x in self.quantiles.items()}}

    def answer_columns(self, decisions: Decisions, picked: Ints) -> dict[str, pa.Array]:
        inside = {"In the band": pa.array(~is_outside(self)[picked])} if has_band(self) else {}
        return super().answer_columns(decisions, picked) | inside


def has_naive(rows: Predictions) -> bool:
    return rows.naive is not None


def has_band(rows: Predictions) -> bool:
    return len(rows.quantiles) > 1


def has_levels(rows: Predictions) -> bool:
    return bool(rows.quantiles) and min(rows.quantiles) > 0


def band_level(rows: Predictions) -> float | None:
    """What the widest band should hold."""
    return round(max(rows.quantiles) - min(rows.quantiles), 9) if has_band(rows) and has_levels(rows) else None


def band(rows: Predictions) -> tuple[Floats, Floats]:
    return rows.quantiles[min(rows.quantiles)], rows.quantiles[max(rows.quantiles)]


def is_outside(rows: Predictions) -> Bools:
    low, high = band(rows)
    return (rows.truth < low) | (rows.truth > high)


def band_width(rows: Predictions) -> Floats:
    low, high = band(rows)
    return np.maximum(high - low, 0)


def pinball_loss(rows: Predictions) -> Floats:
    losses = (np.maximum(q * (rows.truth - x), (q - 1) * (rows.truth - x)) for q, x in rows.quantiles.items())
    return sum(losses, np.zeros(len(rows))) / len(rows.quantiles)


def error_beside_naive(rows: Predictions) -> Floats:
    assert rows.naive is not None
    return absolute_error(rows) * ~np.isnan(rows.naive)


def naive_error(rows: Predictions) -> Floats:
    return np.nan_to_num(np.abs(rows.naive - rows.truth))
