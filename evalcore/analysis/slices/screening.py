"""Columns that cannot explain an error: ids, and those that restate the truth, the score or the error itself."""

import numpy as np

from evalcore.analysis.decision import decide, thresholds_for
from evalcore.analysis.slices.facets import is_free_text
from evalcore.arrays import Array, Floats, correlation, ranks, spaced
from evalcore.errors import AmbiguousError
from evalcore.memo import remembered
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
    if _is_id(column):
        return "it is an id"
    role = meaning(column.header).role
    if (role == "prediction" and len(meaning(column.header).rest) <= 1) or (role == "score" and is_fraction(column)):
        return "it looks like a model's output"
    if column.kind == "date":
        try:
            column.quantities()
        except AmbiguousError:
            return "its dates read both day-first and month-first"
    if is_free_text(column):
        return None
    sample, quantities, outcomes = _references(rows)
    if column.kind == "text":
        values = column.levels.codes[sample].astype(float)
    else:
        values = column.quantities()[sample]
    codes = np.unique(values, return_inverse=True)[1]
    if not codes.any():
        return None
    for what, outcome in outcomes.items():
        if _follows_from(codes, outcome):
            return f"it restates {what}"
    ordered = ranks(values) if column.kind == "number" and not np.isnan(values).any() else None
    for what, quantity, order in quantities:
        is_in_step = ordered is not None and abs(correlation(ordered, quantity)) > _SAME_ORDER
        is_banding = codes.max() < len(codes) / 10 and np.count_nonzero(np.diff(codes[order])) <= codes.max()
        if is_in_step or is_banding:
            return f"it restates {what}"
    return None


def _is_id(column: Column) -> bool:
    if column.kind == "date" or is_free_text(column):
        return False
    levels = column.sample.levels
    is_unique = len(levels.values) > max(0.98 * levels.sizes.sum(), 5)
    if column.kind == "text":
        return is_unique and len(column.levels.values) > len(column) / 5
    if not is_unique or not column.is_whole:
        return False
    return meaning(column.header).role == "id" or bool((np.diff(column.sample.numbers()) > 0).all())


def _follows_from(codes: Array, outcome: Array) -> bool:
    """Whether knowing the outcome all but settles the column."""
    pairs, sizes = np.unique(outcome * (codes.max() + 1) + codes, return_counts=True)
    commonest = np.zeros(outcome.max() + 1)
    np.maximum.at(commonest, pairs // (codes.max() + 1), sizes)
    by_chance = len(codes) - np.bincount(codes).max()
    return outcome.max() < len(codes) / 3 and by_chance >= 3 and len(codes) - commonest.sum() <= 0.01 * by_chance


@remembered(1)
def _references(rows: Predictions) -> tuple[Array, list[tuple[str, Floats, Array]], dict[str, Array]]:
    """A sample rich in errors, the ranks of what a column might restate, and the outcomes that it might spell."""
    summary = decide(rows, thresholds_for(rows, View()))
    halves = [np.flatnonzero(side) for side in (summary.is_wrong, ~summary.is_wrong)]
    picked = np.random.default_rng(0).permutation(
        np.concatenate([half[spaced(len(half), _SAMPLE_ROWS // 2)] for half in halves])
    )
    some, predicted = rows.take(picked), summary.predicted[picked]
    found: list[tuple[str, Array]] = []
    outcomes = {}
    if rows.task == "regression":
        error = predicted - some.truth
        relative = error / np.maximum(np.abs(some.truth), 1e-70)
        found = [("the truth", some.truth), ("the prediction", predicted)]
        found += [("the error", values) for values in (error, np.abs(error), relative, np.abs(relative))]
    else:
        truth, said = (np.unique(values, axis=0, return_inverse=True)[1].ravel() for values in (some.truth, predicted))
        both = np.unique(truth * (said.max() + 1) + said, return_inverse=True)[1]
        wrong = summary.is_wrong[picked] * 1
        outcomes = {"the truth": truth, "the prediction": said, "the error": wrong, "the outcome": both}
    if rows.task == "binary" and rows.scores:
        centred = some.score - (0.5 if rows.are_probabilities else 0)
        found = [
            ("the score", some.score),
            ("the score", np.abs(centred)),
            ("the error", centred * (1 - 2 * some.truth)),
        ]
    elif rows.task == "multiclass" and some.predicted_score is not None:
        found = [("the score", some.predicted_score)]
        found += [("the error", np.nan_to_num(some.true_score))] if rows.has_all_scores else []
    quantities = [(what, ranks(values), np.argsort(values, kind="stable")) for what, values in found]
    return rows.places(picked), quantities, outcomes
