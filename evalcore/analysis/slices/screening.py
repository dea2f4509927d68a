"""Columns that cannot explain an error: ids, and those that restate the truth, the score or the error itself."""

from dataclasses import dataclass

import numpy as np

from evalcore.analysis.decision import decide, thresholds_for
from evalcore.analysis.slices.facets import is_free_text
from evalcore.arrays import Array, Floats, Ints, correlation, ranks, spaced
from evalcore.errors import AmbiguousError
from evalcore.memo import remembered
from evalcore.metrics.losses import residual
from evalcore.predictions import Predictions
from evalcore.reading.target import is_fraction
from evalcore.reading.vocabulary import meaning
from evalcore.table import Column
from evalcore.view import View

_SAMPLE_ROWS = 3_000
_SAME_ORDER = 0.995


@remembered(2**14)
def reason_to_leave_out(rows: Predictions, name: str) -> str | None:
    column = rows.table[name]
    if is_id(column):
        return "it is an id"
    role = meaning(column.header).role
    if (role == "prediction" and len(meaning(column.header).rest) <= 1) or (role == "score" and is_fraction(column)):
        return "it looks like a model's output"
    if column.kind == "date":
        try:
            column.quantities()
        except AmbiguousError:
            return "its dates read both day-first and month-first"
    what = None if is_free_text(column) else _restated(_sample(rows), column)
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
    return np.unique(values, axis=0 if values.ndim == 2 else None, return_inverse=True)[1].ravel()


@remembered(1)
def is_id(column: Column) -> bool:
    if column.kind == "date" or is_free_text(column):
        return False
    levels = column.sample.levels
    is_unique = len(levels.values) > max(0.98 * levels.sizes.sum(), 5)
    if column.kind == "text":
        return bool(is_unique and len(column.levels.values) > len(column) / 5)
    if not is_unique or not column.is_whole:
        return False
    return meaning(column.header).role == "id" or bool((np.diff(column.sample.numbers()) > 0).all())


def _follows_from(codes: Array, outcome: Array) -> bool:
    """Whether knowing the outcome all but settles the column."""
    pairs, sizes = np.unique(outcome * (codes.max() + 1) + codes, return_counts=True)
    commonest = np.zeros(outcome.max() + 1)
    np.maximum.at(commonest, pairs // (codes.max() + 1), sizes)
    by_chance = len(codes) - np.bincount(codes).max()
    return bool(outcome.max() < len(codes) / 3 and by_chance >= 3 and len(codes) - commonest.sum() <= 0.01 * by_chance)


@remembered(1)
def _sample(rows: Predictions) -> _Sample:
    summary = decide(rows, thresholds_for(rows, View()))
    halves = [np.flatnonzero(side) for side in (summary.is_wrong, ~summary.is_wrong)]
    picked = np.concatenate([half[spaced(len(half), _SAMPLE_ROWS // 2)] for half in halves])
    picked = np.random.default_rng(0).permutation(picked)  # or ties would keep the file's order
    some, outcomes = rows.take(picked), {}
    if rows.task != "regression":
        truth, said, wrong = (
            _codes(values) for values in (some.truth, summary.predicted[picked], summary.is_wrong[picked])
        )
        both = _codes(truth * (said.max() + 1) + said)
        outcomes = {"the truth": truth, "the prediction": said, "the error": wrong, "the outcome": both}
    return _Sample(rows.places(picked), [_Quantity.of(*named) for named in _numbers(some)], outcomes)


def _numbers(rows: Predictions) -> list[tuple[str, Floats]]:
    if rows.task == "regression":
        error = residual(rows)
        relative = error / np.maximum(np.abs(rows.truth), 1e-70)
        errors = [("the error", values) for values in (error, np.abs(error), relative, np.abs(relative))]
        return [("the truth", rows.truth), ("the prediction", rows.truth + error), *errors]
    if rows.task == "binary" and rows.scores:
        centred = rows.score - (0.5 if rows.are_probabilities else 0)
        return [
            ("the score", rows.score),
            ("the score", np.abs(centred)),
            ("the error", centred * (1 - 2 * rows.truth)),
        ]
    if rows.task == "multiclass" and rows.predicted_score is not None:
        errors = [("the error", np.nan_to_num(rows.true_score))] if rows.has_all_scores else []
        return [("the score", rows.predicted_score), *errors]
    return []
