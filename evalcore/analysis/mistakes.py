"""Choosing and ordering the rows to look at."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.arrays import Bools, Floats, Ints, largest
from evalcore.conditions import Condition
from evalcore.errors import InputError
from evalcore.memo import lazy, remembered
from evalcore.metrics.losses import absolute_error, residual
from evalcore.metrics.summary import Summary
from evalcore.table import Column, Spelling

# The kinds of error in each task: first the one in which the model says too much.
KINDS = {
    "binary": ("false alarm", "miss"),
    "multilabel": ("extra label", "missed label"),
    "regression": ("too high", "too low"),
}


@dataclass(frozen=True)
class RowFilter:
    """`true` and `predicted` hold class codes, or 0 and 1 for a multilabel task's one `label`.

    `search` looks in the columns `searched`, and `also_found` places the rows whose review it matches. `sort` names a
    column of the table of rows; without it the worst rows come first.
    """

    wrong_only: bool = True
    suspects: bool = False
    true: tuple[int, ...] = ()
    predicted: tuple[int, ...] = ()
    label: int | None = None
    kind: str | None = None
    lowest: float | None = None
    highest: float | None = None
    where: tuple[Condition, ...] = ()
    search: str = ""
    searched: tuple[str, ...] = ()
    also_found: tuple[int, ...] = ()
    sort: str | None = None
    descending: bool = True


@dataclass(frozen=True, eq=False)
class Selection:
    """Rows of a summary, which are put in order only as far as they are read.

    `sort_column` holds a value for each of them to sort by, where that is not one of the file's columns.
    """

    summary: Summary
    rows: Ints
    filter: RowFilter
    sort_column: pa.Array | None = None

    def __len__(self) -> int:
        return len(self.rows)

    @lazy
    def _priority(self) -> Floats:
        summary, rows, chosen = self.summary, self.rows, self.filter
        if chosen.sort is None:
            values = suspicion(summary)[rows] if chosen.suspects else severity(summary, rows)
        elif self.sort_column is not None:
            values = _sort_keys(Column(chosen.sort, chosen.sort, pa.chunked_array([self.sort_column]), Spelling()))
        else:
            values = _sort_keys(summary.rows.table[chosen.sort])[summary.rows.places(rows)]
        return np.fmax(values if chosen.descending else -values, -np.inf)  # blanks go last

    def page(self, start: int, stop: int) -> Ints:
        return self.rows[largest(self._priority, min(stop, len(self)))[start:]] if stop and len(self) else self.rows[:0]


@remembered(4)
def select(summary: Summary, chosen: RowFilter) -> Selection:
    return narrowed(
        summary, suspicion(summary) > 0 if chosen.suspects else summary.is_wrong if chosen.wrong_only else None, chosen
    )


def narrowed(summary: Summary, start: Bools | None, chosen: RowFilter) -> Selection:
    rows = summary.rows
    keep = np.ones(len(rows), bool) if start is None else start.copy()
    truth, predicted = rows.truth, summary.predicted
    if chosen.label is not None:
        truth, predicted = truth[:, chosen.label], predicted[:, chosen.label]
        keep &= (truth != predicted) | (not chosen.wrong_only)
    for values, codes in ((truth, chosen.true), (predicted, chosen.predicted)):
        if codes and values.ndim == 2:
            keep &= values[:, codes].any(axis=1)
        elif codes:
            keep &= values == codes[0] if len(codes) == 1 else np.isin(values, codes)
    if chosen.kind is not None:
        is_extra = chosen.kind == KINDS[rows.task][0]
        off = predicted > truth if is_extra else predicted < truth
        # Among labels, the error must be on a label that was named: a true one is missed, a predicted one is extra.
        named = chosen.predicted if is_extra else chosen.true
        keep &= off[:, named or slice(None)].any(axis=1) if off.ndim == 2 else off
    if (score := shown_score(summary, chosen.label)) is not None:
        if chosen.lowest is not None:
            keep &= score >= chosen.lowest
        if chosen.highest is not None:
            keep &= score <= chosen.highest
    for condition in chosen.where:
        keep &= rows.own(condition.matches(rows.table))
    found = np.flatnonzero(keep)
    if text := chosen.search.strip():
        places = rows.places(found)
        mentions = [_mentions(rows.table[name], text, places) for name in chosen.searched]
        found = found[np.logical_or.reduce([np.isin(places, chosen.also_found), *mentions])]
    return Selection(summary, found, chosen)


def shown_score(summary: Summary, label: int | None = None) -> Floats | None:
    """The number that a row's score filter means. In regression it is the size of the error."""
    rows = summary.rows
    if rows.task == "regression":
        return absolute_error(rows)
    if rows.task == "multilabel":
        return None if label is None else rows.scores.get(label)
    return rows.predicted_score if rows.task == "multiclass" else rows.score if rows.scores else None


def severity(summary: Summary, picked: Ints) -> Floats:
    """How sure the model was of its answer; in regression, how far off it was."""
    rows = summary.rows
    if rows.task == "regression":
        return np.abs(residual(rows)[picked])
    if rows.task == "multilabel":
        is_wrong = rows.truth[picked] != summary.predicted[picked]
        return np.maximum(suspicion(summary)[picked], 0) if rows.scores else is_wrong.sum(axis=1).astype(float)
    if (score := shown_score(summary)) is None:
        return np.zeros(len(picked))
    if rows.task == "multiclass":
        return score[picked]
    return (score[picked] - _neutral_score(summary, 1)) * np.where(summary.predicted[picked] == 1, 1, -1)


def _neutral_score(summary: Summary, code: int) -> float:
    rows = summary.rows
    if rows.are_probabilities or code in summary.thresholds:
        return 0.5 if rows.are_probabilities else summary.thresholds[code]
    score, flagged = (
        (rows.score, summary.predicted == 1)
        if rows.task == "binary"
        else (rows.scores[code], summary.predicted[:, code])
    )
    return float(score[flagged].min() if flagged.any() else score.max())


@remembered(1)
def suspicion(summary: Summary) -> Floats:
    """The best other label's score minus the given label's. Above zero, the model prefers another label."""
    rows = summary.rows
    if not rows.has_all_scores:
        raise InputError(
            "Ranking suspect labels needs a score for each class. Add score columns to the file (--score)."
        )
    if rows.task == "binary":
        return 2 * (rows.score - _neutral_score(summary, 1)) * (1 - 2 * rows.truth)
    best = np.full(len(rows), -np.inf)
    for code, score in rows.scores.items():
        if rows.task == "multilabel":
            np.maximum(
                best, 2 * (score - _neutral_score(summary, code)) * np.where(rows.truth[:, code], -1, 1), out=best
            )
        else:
            np.maximum(best, score, out=best, where=rows.truth != code)
    return best if rows.task == "multilabel" else best - np.nan_to_num(rows.true_score)


@remembered(1)
def _sort_keys(column: Column) -> Floats:
    if column.kind != "text":
        return column.quantities()
    ranks = pc.rank(pc.utf8_lower(column.levels.values)).to_numpy().astype(float)
    return np.append(ranks, np.nan)[column.levels.codes]


def _mentions(column: Column, text: str, places: Ints) -> Bools:
    if column.is_typed_number and text.strip("0123456789.+-e"):
        return np.zeros(len(places), bool)
    if pa.types.is_dictionary(column.cells.type):
        found = pc.match_substring(column.levels.values, text, ignore_case=True).to_numpy(zero_copy_only=False)
        return np.append(found, False)[column.levels.codes[places]]
    return pc.match_substring(column.pick(places).texts, text, ignore_case=True).fill_null(False).to_numpy()
