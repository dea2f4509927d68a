"""A slice's rate of one kind of error, on all its rows."""

import numpy as np

from evalcore.analysis.slices.results import Slice, Weakness
from evalcore.stats.intervals import effective_size, share_interval
from evalcore.stats.sampling import sampling
from evalcore.tables.conditions import Condition
from evalcore.tasks.decisions import ErrorKind
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Array, Bools, Floats, blocks
from evalcore.util.messages import message

_ONE_SIDED_ERRORS = 3  # errors lean one way if their mean passes a third of their mean size: two parts to one


def slice_of(
    rows: Predictions, conditions: tuple[Condition, ...], inside: Bools, overall: ErrorKind, *weaknesses: Weakness
) -> Slice:
    errors_inside, all_errors = (
        _total(rows, overall.amounts, part) for part in (inside & overall.among, overall.among)
    )
    return Slice(conditions, rows.size_of(inside), errors_inside / all_errors if all_errors else 0.0, weaknesses)


def rates(rows: Predictions, kind: ErrorKind, inside: Bools) -> tuple[float, float]:
    """In the slice, and elsewhere. No size is capped here."""
    here, elsewhere = (
        _total(rows, kind.amounts, side) / (_total(rows, kind.per, side) or np.nan)
        for side in (inside & kind.among, ~inside & kind.among)
    )
    return here, elsewhere


def weakness(rows: Predictions, kind: ErrorKind, inside: Bools, p_adjusted: float) -> Weakness:
    """A rate gets Wilson's interval, and a mean size of error that of a mean."""
    rate, elsewhere = rates(rows, kind, inside)
    here = inside & kind.among
    bias, lean = None, ""
    if kind.sizes is None:
        effect = sampling(rows).design_effects(lambda: (kind.is_error & kind.among, here.astype(np.intp)), 2)[1]
        squared_weight = np.count_nonzero(here) if rows.squared_weight is None else rows.squared_weight[here].sum()
        low, high = share_interval(rate, effective_size(_total(rows, None, here), float(squared_weight)) / effect)
    else:
        slice_rows, terms = rows.take(np.flatnonzero(here)), kind.amounts[here]
        if kind.per is not None:  # the delta method for a ratio of means
            terms = (terms - rate * kind.per[here]) / (slice_rows.mean(kind.per[here]) or 1)
        low, high = sampling(slice_rows).standard_error(terms).around(rate)
        bias, lean = (0.0, "") if kind.signed is None else _bias_and_lean(slice_rows, kind.signed[here])
    excess = (rate - elsewhere) * _total(rows, kind.per, here)
    return Weakness(kind.name, rate, max(low, 0), high, elsewhere, excess, p_adjusted, rows.size_of(here), bias, lean)


def _total(rows: Predictions, amounts: Array | None, part: Bools) -> float:
    """The weighted sum of the amounts (None for 1) over these rows."""
    if rows.sample_weight is not None:
        weights = rows.sample_weight[part]
        return float(weights.sum() if amounts is None else weights @ amounts[part])
    if amounts is None or amounts.dtype == bool:
        return float(np.count_nonzero(part if amounts is None else part & amounts))
    return float(sum(amounts[block][part[block]].sum() for block in blocks(len(part))))


def _bias_and_lean(rows: Predictions, signed_errors: Floats) -> tuple[float, str]:
    bias = rows.mean(signed_errors)
    if abs(bias) > rows.mean(np.abs(signed_errors)) / _ONE_SIDED_ERRORS:
        return bias, message("mostly too high") if bias > 0 else message("mostly too low")
    return bias, ""
