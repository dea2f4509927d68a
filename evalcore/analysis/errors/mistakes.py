"""Choosing and ordering the rows to look at."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.analysis.errors.suspects import Rivals, suspects, suspicion
from evalcore.data.prices import Prices
from evalcore.metrics.catalogue import cost_per_row
from evalcore.stats.summary import Summary
from evalcore.tables.column import Column, Spelling
from evalcore.tables.conditions import Condition
from evalcore.tables.opaque import OpaqueColumn
from evalcore.tasks.decisions import AnswerFilter
from evalcore.util.arrays import Bools, Floats, Ints, largest
from evalcore.util.cache import cached, cached_property, cached_recently

_TIE_BREAK = 1e-9  # of the largest cost; severity is scaled to this, so that it orders only equal costs


@dataclass(frozen=True)
class RowFilter(AnswerFilter):
    """Which rows to list, and in what order.

    `search` looks in the columns `searched`, and `also_found` places the rows whose review it matches. `sort` names a
    column of the table of rows; without it the worst rows come first, or they come at random. `places` keeps only
    these rows of the table. With `prices`, the worst rows are the costliest. `rivals` have a say in `suspects`.
    """

    suspects: bool = False
    rivals: Rivals = ()
    lowest: float | None = None
    highest: float | None = None
    where: tuple[Condition, ...] = ()
    search: str = ""
    searched: tuple[str, ...] = ()
    also_found: tuple[int, ...] = ()
    sort: str | None = None
    descending: bool = True
    is_random: bool = False
    places: tuple[int, ...] | None = None
    prices: Prices | None = None


@dataclass(frozen=True, eq=False)
class Selection:
    """Rows of a summary, which are put in order only as far as they are read.

    `sort_column` holds a value for each of them to sort by, where that is not one of the file's columns.
    """

    summary: Summary
    indices: Ints
    filter: RowFilter
    sort_column: pa.Array | None = None

    def __len__(self) -> int:
        return len(self.indices)

    @cached_property
    def _priority(self) -> Floats:
        """A number for each row. The highest comes first."""
        summary, indices, chosen = self.summary, self.indices, self.filter
        if chosen.is_random:  # by the row's place, so that the order outlasts any filter or threshold
            return np.random.default_rng(0).random(len(summary.rows.table))[summary.rows.places(indices)]
        if chosen.sort is None:
            values = (
                suspicion(summary, chosen.rivals)[indices]
                if chosen.suspects
                else summary.rows.severity(summary, indices)
            )
            if chosen.prices is not None and not chosen.suspects:
                costs = cost_per_row(chosen.prices).row_losses(summary)[indices]
                values *= _TIE_BREAK * (costs.max() or 1) / (max(values.max(), -values.min()) or 1)
                values += costs
        elif self.sort_column is not None:
            values = _sort_keys(Column(chosen.sort, chosen.sort, pa.chunked_array([self.sort_column]), Spelling()))
        else:
            values = _sort_keys(summary.rows.table[chosen.sort])[summary.rows.places(indices)]
        return np.fmax(values if chosen.descending else -values, -np.inf)  # blanks go last

    def page(self, start: int, stop: int) -> Ints:
        if not stop or not len(self):
            return self.indices[:0]
        return self.indices[largest(self._priority, min(stop, len(self)))[start:]]


@cached_recently
def select(summary: Summary, chosen: RowFilter) -> Selection:
    if chosen.suspects:
        return narrowed(summary, suspects(summary, chosen.rivals), chosen)
    return narrowed(summary, summary.is_wrong if chosen.wrong_only else None, chosen)


def narrowed(summary: Summary, start: Bools | None, chosen: RowFilter) -> Selection:
    """Those of the rows marked in `start`, or of all rows, that pass the filter."""
    rows = summary.rows
    keep = rows.matching(summary, chosen)
    if start is not None:
        keep &= start
    if (score := rows.shown_score(chosen.label)) is not None:
        if chosen.lowest is not None:
            keep &= score >= chosen.lowest
        if chosen.highest is not None:
            keep &= score <= chosen.highest
    for condition in chosen.where:
        keep &= rows.own(condition.matches(rows.table))
    indices = np.flatnonzero(keep)
    if chosen.places is not None:
        indices = indices[np.isin(rows.places(indices), chosen.places)]
    if text := chosen.search.strip():
        places = rows.places(indices)
        mentions = [_mentions(rows.table[name], text, places) for name in chosen.searched]
        indices = indices[np.logical_or.reduce([np.isin(places, chosen.also_found), *mentions])]
    return Selection(summary, indices, chosen)


@cached
def _sort_keys(column: Column) -> Floats:
    if column.kind != "text":
        return column.quantities()
    ranks = pc.rank(pc.utf8_lower(column.levels.values)).to_numpy().astype(float)
    return np.append(ranks, np.nan)[column.levels.codes]


def _mentions(column: Column, text: str, places: Ints) -> Bools:
    if isinstance(column, OpaqueColumn) or (column.is_typed_number and text.strip("0123456789.+-e")):
        return np.zeros(len(places), bool)
    if pa.types.is_dictionary(column.cells.type):
        level_matches = pc.match_substring(column.levels.values, text, ignore_case=True).to_numpy(zero_copy_only=False)
        return np.append(level_matches, False)[column.levels.codes[places]]
    return pc.match_substring(column.pick(places).texts, text, ignore_case=True).fill_null(False).to_numpy()
