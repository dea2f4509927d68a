"""Columns that cannot explain an error: ids, and those that restate the truth, the score or the error itself."""

from dataclasses import dataclass

import numpy as np

from evalcore.analysis.thresholds.rule import decision_rule
from evalcore.errors import AmbiguousError
from evalcore.tables.column import Column
from evalcore.tables.profile import profile
from evalcore.tasks.decisions import Decisions
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Array, Floats, Ints, correlation, marked_at, ranks, spaced
from evalcore.util.cache import cached
from evalcore.util.messages import message
from evalcore.view.view import View

_SAMPLE_ROWS = 3_000  # a column that restates something does so on every row, so a sample shows it
_SAME_ORDER = 0.995  # Spearman's correlation; short of 1, to allow for rounded copies
_ROWS_PER_BAND = 10  # with fewer, any column of distinct values would pass for bands
_NEIGHBOURS = 10  # distinct values on each side of a cut, whose range its gap is judged against
_WIDE_GAP = 0.75  # of that range
_ROWS_PER_OUTCOME = 3  # with fewer, the outcome would settle any column by chance
_FEWEST_UNUSUAL = 3  # rows that differ from the column's commonest value; fewer can match by chance
_STRAY_SHARE = 0.01  # of those rows, which the outcome may fail to predict


@cached
def reason_to_leave_out(rows: Predictions, name: str) -> str | None:
    """Why the search must skip this column, or None if it can be searched."""
    column = rows.table[name]
    if name not in rows.table.derived and profile(column).is_id:
        return message("it is an id")
    role = profile(column).role
    looks_like_prediction = role == "prediction" and len(profile(column).rest) <= 1
    looks_like_score = role == "score" and profile(column).is_fraction
    if looks_like_prediction or looks_like_score:
        return message("it looks like a model's output")
    if not is_readable(column):
        return message("its dates read both day-first and month-first")
    if profile(column).is_free_text:
        return None
    restated = _restated(_sample(rows), column)
    return message("it restates {quantity}", quantity=restated) if restated else None


def is_readable(column: Column) -> bool:
    try:
        if column.kind == "date":
            column.quantities()
    except AmbiguousError:
        return False
    return True


def is_banding_of(rows: Predictions, name: str, score: str) -> bool:
    """Whether a column is that column of scores again, cut into ranges or on another scale."""
    places = _sample(rows).places
    if rows.table[score].kind != "number" or profile(rows.table[name]).is_free_text:
        return False
    scores = rows.table[score].quantities(places)
    is_known = np.isfinite(scores)
    if not is_known.any():
        return False
    return (
        _restated(_Sample(places[is_known], [_Quantity.of(score, scores[is_known])], {}), rows.table[name]) is not None
    )


@dataclass(frozen=True)
class _Quantity:
    """A number for each sampled row that a column might restate."""

    what: str
    ranks: Floats
    order: Ints
    rising: Floats

    @classmethod
    def of(cls, what: str, values: Floats) -> "_Quantity":
        order = np.argsort(values, kind="stable")
        return cls(what, ranks(values), order, values[order])

    def is_cut_into(self, codes: Ints) -> bool:
        """Whether the codes are bands of this number. A wide gap between bands marks a real cause, such as a fault."""
        cuts = np.flatnonzero(np.diff(codes[self.order]))
        has_too_many_codes = codes.max() >= len(codes) / _ROWS_PER_BAND
        has_a_code_twice = len(cuts) > codes.max()
        if has_too_many_codes or has_a_code_twice:
            return False
        distinct = np.unique(self.rising)
        below = np.searchsorted(distinct, self.rising[cuts])
        gaps = self.rising[cuts + 1] - self.rising[cuts]
        around = distinct.take(below + 1 + _NEIGHBOURS, mode="clip") - distinct.take(below - _NEIGHBOURS, mode="clip")
        return bool((gaps <= _WIDE_GAP * around).all())


@dataclass(frozen=True)
class _Sample:
    """Up to as many wrong rows as right ones: their places in the table, and what a column might restate of them.

    `quantities` are numbers, such as the score. `outcomes` are codes, such as the truth.
    """

    places: Ints
    quantities: list[_Quantity]
    outcomes: dict[str, Ints]


def _restated(sample: _Sample, column: Column) -> str | None:
    """The name of the outcome or quantity that the column restates, if there is one."""
    values = column.levels.codes[sample.places] if column.kind == "text" else column.quantities(sample.places)
    codes = _codes(values)
    if not codes.any():
        return None
    for what, outcome in sample.outcomes.items():
        if _follows_from(codes, outcome):
            return what
    column_ranks = ranks(values) if column.kind == "number" and not np.isnan(values).any() else None
    for quantity in sample.quantities:
        is_in_step = column_ranks is not None and abs(correlation(column_ranks, quantity.ranks)) > _SAME_ORDER
        if is_in_step or quantity.is_cut_into(codes):
            return quantity.what
    return None


def _codes(values: Array) -> Ints:
    return np.unique(values, return_inverse=True)[1]


def _follows_from(codes: Array, outcome: Array) -> bool:
    """Whether knowing the outcome all but settles the column.

    Guessing the commonest code for each outcome must remove nearly all the errors of guessing the commonest code
    overall. That share is Goodman and Kruskal's lambda.
    """
    pairs, sizes = np.unique(outcome * (codes.max() + 1) + codes, return_counts=True)
    commonest = np.zeros(outcome.max() + 1)
    np.maximum.at(commonest, pairs // (codes.max() + 1), sizes)
    blind_errors = len(codes) - np.bincount(codes).max()
    informed_errors = len(codes) - commonest.sum()
    can_tell = outcome.max() < len(codes) / _ROWS_PER_OUTCOME and blind_errors >= _FEWEST_UNUSUAL
    return bool(can_tell and informed_errors <= _STRAY_SHARE * blind_errors)


@cached
def _sample(rows: Predictions) -> _Sample:
    summary = decision_rule(rows, View()).apply(rows)
    halves = [(half, int(np.count_nonzero(half))) for half in (summary.is_wrong, ~summary.is_wrong)]
    picked = np.concatenate([marked_at(half, spaced(size, _SAMPLE_ROWS // 2)) for half, size in halves])
    picked = np.random.default_rng(0).permutation(picked)  # or ties would keep the file's order
    sampled = rows.take(picked)
    derived = sampled.derived_values(Decisions(sampled, summary.predicted[picked]))
    quantities = [_Quantity.of(what, values) for what, values in derived if values.dtype.kind == "f"]
    outcomes = {what: _codes(values) for what, values in derived if values.dtype.kind != "f"}
    return _Sample(rows.places(picked), quantities, outcomes)
