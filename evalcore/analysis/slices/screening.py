"""Columns that cannot explain an error: ids, and those that restate the truth, the score or the error itself."""

from dataclasses import dataclass

import numpy as np

from evalcore.analysis.thresholds.rule import decision_rule
from evalcore.errors import AmbiguousError
from evalcore.tables.column import Column
from evalcore.tables.profile import profile
from evalcore.tasks.decisions import Decisions
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Array, Floats, Ints, correlation, ranks, spaced
from evalcore.util.cache import cached
from evalcore.view.view import View

_SAMPLE_ROWS = 3_000
_SAME_ORDER = 0.995


@cached
def reason_to_leave_out(rows: Predictions, name: str) -> str | None:
    column = rows.table[name]
    if name not in rows.table.derived and profile(column).is_id:
        return "it is an id"
    role = profile(column).role
    if (role == "prediction" and len(profile(column).rest) <= 1) or (role == "score" and profile(column).is_fraction):
        return "it looks like a model's output"
    if column.kind == "date":
        try:
            column.quantities()
        except AmbiguousError:
            return "its dates read both day-first and month-first"
    what = None if profile(column).is_free_text else _restated(_sample(rows), column)
    return what and f"it restates {what}"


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
        if codes.max() >= len(codes) / 10 or len(cuts) > codes.max():
            return False
        distinct = np.unique(self.rising)
        below = np.searchsorted(distinct, self.rising[cuts])
        gaps = self.rising[cuts + 1] - self.rising[cuts]
        around = distinct.take(below + 11, mode="clip") - distinct.take(below - 10, mode="clip")
        return bool((gaps <= 0.75 * around).all())


@dataclass(frozen=True)
class _Sample:
    """Rows rich in errors: their places in the table, their numbers, and the outcomes that a column might spell."""

    places: Ints
    quantities: list[_Quantity]
    outcomes: dict[str, Ints]


def _restated(sample: _Sample, column: Column) -> str | None:
    values = column.levels.codes[sample.places] if column.kind == "text" else column.quantities(sample.places)
    codes = _codes(values)
    if not codes.any():
        return None
    for what, outcome in sample.outcomes.items():
        if _follows_from(codes, outcome):
            return what
    ordered = ranks(values) if column.kind == "number" and not np.isnan(values).any() else None
    for quantity in sample.quantities:
        is_in_step = ordered is not None and abs(correlation(ordered, quantity.ranks)) > _SAME_ORDER
        if is_in_step or quantity.is_cut_into(codes):
            return quantity.what
    return None


def _codes(values: Array) -> Ints:
    return np.unique(values, return_inverse=True)[1]


def _follows_from(codes: Array, outcome: Array) -> bool:
    """Whether knowing the outcome all but settles the column."""
    pairs, sizes = np.unique(outcome * (codes.max() + 1) + codes, return_counts=True)
    commonest = np.zeros(outcome.max() + 1)
    np.maximum.at(commonest, pairs // (codes.max() + 1), sizes)
    by_chance = len(codes) - np.bincount(codes).max()
    return bool(outcome.max() < len(codes) / 3 and by_chance >= 3 and len(codes) - commonest.sum() <= 0.01 * by_chance)


@cached
def _sample(rows: Predictions) -> _Sample:
    summary = decision_rule(rows, View()).apply(rows)
    halves = [np.flatnonzero(side) for side in (summary.is_wrong, ~summary.is_wrong)]
    picked = np.concatenate([half[spaced(len(half), _SAMPLE_ROWS // 2)] for half in halves])
    picked = np.random.default_rng(0).permutation(picked)  # or ties would keep the file's order
    some = rows.take(picked)
    derived = some.derived_values(Decisions(some, summary.predicted[picked]))
    quantities = [_Quantity.of(what, values) for what, values in derived if values.dtype.kind == "f"]
    outcomes = {what: _codes(values) for what, values in derived if values.dtype.kind != "f"}
    return _Sample(rows.places(picked), quantities, outcomes)
