"""A regression that has quantiles or a band, or whose rows follow each other in time."""

from dataclasses import dataclass, field
from functools import partial
from typing import Self

import numpy as np
import pyarrow as pa

from evalcore.data.prices import Prices
from evalcore.tasks.decisions import Decisions
from evalcore.tasks.outcomes import Outcome
from evalcore.tasks.predictions import MOST_LEADING_METRICS, BlindGuess, Predictions
from evalcore.tasks.regression import Regression
from evalcore.tasks.row_set import OUTPUT, Changes
from evalcore.tasks.unit_groups import UnitGroups
from evalcore.util.arrays import Bools, Floats, Ints
from evalcore.util.cache import cached, cached_property
from evalcore.util.messages import message
from evalcore.view.needs import Need
from evalcore.view.view import View

_MANY_TIES = 0.02
_PLAUSIBLE_COVERAGE = (0.05, 0.999)  # beyond these, a band would be stretched without end


@dataclass(frozen=True, eq=False, kw_only=True)
class Forecast(Regression):
    """`quantiles` go by their level. `naive` holds the naive forecast, or NaN where there is none."""

    task = "forecast"
    variant_of = Regression.task
    variant_needs = message("a time (--time), or quantiles (--quantile)")

    quantiles: dict[float, Floats] = field(default_factory=dict, metadata=OUTPUT)
    naive: Floats | None = None
    naive_name: str = ""

    def describe(self) -> str:
        return message("a forecast") if self.steps is not None else message("regression with quantiles")

    def offers(self, view: View) -> set[Need]:
        offered = super().offers(view)
        if self.quantiles:
            offered.add(Need.BAND)
        if self.steps is not None:
            offered.add(Need.TIME)
        return offered

    def leading_metrics(self) -> list[str]:
        applies = {
            "rmse": self.is_sparse,
            "mae": True,
            "relative_mae": self.naive is not None and not self.is_sparse,
            "wape": not self.is_sparse,
            "coverage": self.has_band,
            "pinball": self.has_levels,
            "mse": True,
        }
        return [key for key in applies if applies[key]][:MOST_LEADING_METRICS]

    @cached
    def baseline(self) -> tuple[str, Predictions]:
        if self.naive is None or not self.has_naive:
            return super().baseline()
        rows = self.take(np.flatnonzero(~np.isnan(self.naive)))
        return self.naive_name, rows.changed(predicted=rows.naive)

    def blind_guesses(self, key: str, prices: Prices | None) -> list[BlindGuess]:
        """A constant that fits the whole period was not known beforehand, but the naive forecast was."""
        if self.has_naive:
            return Predictions.blind_guesses(self, key, prices)
        return super().blind_guesses(key, prices)

    @property
    def guess_for_mae(self) -> str:
        return self.naive_name if self.has_naive else super().guess_for_mae

    @cached_property
    def has_naive(self) -> bool:
        return self.naive is not None and not np.isnan(self.naive).all()

    @property
    def was_baseline_known(self) -> bool:
        return self.steps is None or (self.origins is not None and self.has_naive)

    @cached_property
    def predicts_mean(self) -> bool:
        return 0.5 not in self.quantiles or bool((self.quantiles[0.5] != self.predicted).any())

    def pooled(self, groups: UnitGroups) -> Changes:
        """A mean of quantiles is no quantile of the mean."""
        return super().pooled(groups) | {"quantiles": {}, "naive": None}

    def worst_outputs(self, which: Bools, rival: Self) -> Changes:
        worst = super().worst_outputs(which, rival)
        quantiles = {level: np.where(which, worst["predicted"], values) for level, values in self.quantiles.items()}
        return worst | {"quantiles": quantiles}

    def outcomes(self) -> list[Outcome]:
        if not self.has_band or self.has_ties:
            return super().outcomes()
        is_inside = ~self.is_outside_band()
        level = self.band_level or self.mean(is_inside)
        losses = partial(self._interval_scores, level)
        stated = np.broadcast_to(level, len(self))
        band = Outcome(
            "band", is_inside, stated, self.band_level is not None, loss=message("interval score"), losses=losses
        )
        return [*super().outcomes(), band]

    def _interval_scores(self, level: float, picked: Ints, expected: Floats, correction: Floats) -> Floats:
        """Of the band, stretched so that normal errors would give it its level.

        The score is the width, plus 2 / (1 − level) times the distance of a truth outside (Gneiting and Raftery, 2007).
        """
        from scipy.special import ndtri  # slow to import

        aim, coverage = (np.clip(share, *_PLAUSIBLE_COVERAGE) for share in (level, expected + correction))
        low, high = (end[picked] for end in self.band)
        half_width = np.abs(high - low) / 2 * ndtri((1 + aim) / 2) / ndtri((1 + coverage) / 2)
        outside = np.maximum(np.abs(self.truth[picked] - (low + high) / 2) - half_width, 0)
        return 2 * half_width + 2 / (1 - aim) * outside

    def answer_columns(self, decisions: Decisions, picked: Ints) -> dict[str, pa.Array]:
        columns = super().answer_columns(decisions, picked)
        if self.has_band:
            columns[message("In the band")] = pa.array(~self.is_outside_band()[picked])
        return columns

    @property
    def has_band(self) -> bool:
        return len(self.quantiles) > 1

    @property
    def has_levels(self) -> bool:
        """The ends of a band whose level is not known stand at 0 and 1."""
        return bool(self.quantiles) and min(self.quantiles) > 0

    @property
    def band(self) -> tuple[Floats, Floats]:
        """The widest."""
        return self.quantiles[min(self.quantiles)], self.quantiles[max(self.quantiles)]

    @property
    def band_level(self) -> float | None:
        """The share of true values that the widest band should hold."""
        return round(max(self.quantiles) - min(self.quantiles), 9) if self.has_band and self.has_levels else None

    def is_outside_band(self) -> Bools:
        low, high = self.band
        return (self.truth < low) | (self.truth > high)

    @cached_property
    def share_on_band_ends(self) -> float:
        """Of the true values. With counts, even exact quantiles hold more than their level, if these are counted in."""
        low, high = self.band
        return self.mean(((self.truth == low) | (self.truth == high)) & (low <= high))

    @property
    def has_ties(self) -> bool:
        return self.share_on_band_ends >= _MANY_TIES
