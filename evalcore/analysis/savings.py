"""What other answers would save: the class of least expected cost, or all predictions shifted."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from evalcore.analysis.model import Analysis
from evalcore.data.prices import Prices
from evalcore.errors import UndefinedError
from evalcore.metrics.catalogue import cost_per_row
from evalcore.stats.sampling import sampling
from evalcore.stats.summary import Pairing, Summary
from evalcore.tasks.predictions import Predictions
from evalcore.tasks.regression import residual
from evalcore.util.arrays import Floats, rising_order, significant
from evalcore.util.cache import cached_recently
from evalcore.util.wording import amount, number

_FOLDS, _FEWEST_ROWS = 5, 30


@dataclass(frozen=True)
class Saving:
    """`before` and `after` are costs per row. `shift` is what to add to each prediction of a regression."""

    before: float
    after: float
    is_clear: bool
    shift: float | None = None


def saving(analysis: Analysis) -> Saving | None:
    if (prices := analysis.prices) is None or analysis.positive is not None:
        return None
    return _saving(analysis.changed(least_cost=False).rows, prices, analysis.validation())


@cached_recently
def _saving(rows: Predictions, prices: Prices, validation: Predictions | None) -> Saving | None:
    if rows.classes:
        with suppress(UndefinedError):
            return _tested(rows, rows.at_least_cost(prices), prices)
        return None
    if len(rows) < _FEWEST_ROWS:
        return None
    if validation is not None:
        shifts = shift = _best_shifts(validation, prices, [np.ones(len(validation))])[0]
    else:  # each fold gets the shift that the others choose
        fold = sampling(rows).row_folds(_FOLDS)
        shift, *others = _best_shifts(rows, prices, [(fold != number) * 1.0 for number in range(-1, _FOLDS)])
        shifts = np.array(others)[fold]  # type: ignore[assignment]
    return _tested(rows, rows.changed(predicted=rows.predicted + shifts), prices, shift)  # type: ignore[operator]


def _best_shifts(rows: Predictions, prices: Prices, portions: list[Floats]) -> list[float]:
    """Where the rows that would then be too high weigh as much, by their cost, as those still too low."""
    order = rising_order(lacking := -residual(rows))
    over, under = (rows.price(stated) for stated in (prices.over, prices.under))
    found = []
    for portion in portions:
        weights = portion if rows.sample_weight is None else portion * rows.sample_weight
        place = np.searchsorted(np.cumsum((weights * (over + under))[order]), (weights * under).sum())
        found.append(significant(float(lacking[order[min(place, len(rows) - 1)]]), 2))
    return found


def _tested(before: Predictions, after: Predictions, prices: Prices, shift: float | None = None) -> Saving:
    metric, sides = cost_per_row(prices), [Summary(rows, rows.decide({})) for rows in (before, after)]
    old, new = (metric.estimate(side).value or 0 for side in sides)
    return Saving(old, new, new < old and (metric.difference(Pairing(*sides), "macro").p or 0) < 0.05, shift)


def saving_sentence(found: Saving) -> str:
    how = "Choosing the class of least expected cost for each row"
    if found.shift is not None:
        how = f"{'Raising' if found.shift >= 0 else 'Lowering'} every prediction by {amount(abs(found.shift))}"
    if not found.is_clear and found.shift is not None:
        return "No shift of the predictions would clearly cost less."
    said = f"{how} would take the cost per row from {number(found.before)} to {number(found.after)}"
    if not found.is_clear:
        return f"{said}, which is no clear saving."
    return said + (", on rows that did not choose that shift." if found.shift is not None else ".")
