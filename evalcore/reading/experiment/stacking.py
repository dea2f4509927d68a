"""Files that have the same columns and different rows, as one table."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.data.roles import Roles
from evalcore.data.split import TEST, VALIDATION
from evalcore.errors import InputError
from evalcore.reading.agreement import disagree
from evalcore.reading.experiment.splits import guess_split, part_in_name, parts_of
from evalcore.reading.formats.archives import concatenated
from evalcore.reading.guessing.guess import Hints, best_reading
from evalcore.reading.joining import Aligned, DifferentRowsError, align, is_counter
from evalcore.tables.column import Column, Spelling
from evalcore.tables.profile import profile
from evalcore.tables.table import FILE, INDEX, TUNING_SPLIT, Table, folded
from evalcore.util.cache import cached_recently

_TELLING_ROWS = 60
_SOME_DISAGREEMENT = 0.2  # of what chance gives; under it, the files are the same rows with faults


def arranged(tables: Sequence[Table], roles: Roles) -> list[Table]:
    """The tables that the roles speak of."""
    if not roles.stacked:
        return list(tables)
    return [_stacked_once(tables[0], tuple(tables[1 : roles.stacked]), roles.tune_on), *tables[roles.stacked :]]


@cached_recently
def _stacked_once(first: Table, others: tuple[Table, ...], tune_on: bool) -> Table:
    """The first table keeps the others in memory from now on, so this is only for files of one evaluation."""
    return stacked((first, *others), tune_on=tune_on)


def stacked(tables: Sequence[Table], *, tune_on: bool = False) -> Table:
    named = {folded(column.name): column for table in reversed(tables) for column in table}
    columns = []
    for key in dict.fromkeys(folded(name) for table in tables for name in table.names):
        model, found = named[key], [next((c for c in table if folded(c.name) == key), None) for table in tables]
        cells = [
            pa.chunked_array([pa.nulls(len(table), model.cells.type)]) if column is None else column.cells
            for table, column in zip(tables, found, strict=True)
        ]
        if len({column.spelling for column in found if column}) > 1 and all(c and c.kind == "number" for c in found):
            cells = [pa.chunked_array([pa.array(c.numbers(), from_pandas=True)]) for c in found if c]
        columns.append(replace(model, cells=concatenated(cells)))
    source = np.repeat(np.arange(len(tables), dtype=np.int32), list(map(len, tables)))
    names = [table.name for table in tables]
    names = names if len(set(names)) == len(names) else [f"{name} ({n + 1})" for n, name in enumerate(names)]
    added = {FILE: pa.DictionaryArray.from_arrays(source, names)}
    if tune_on:
        parts = [*(_own_parts(table) for table in tables[:-1]), pa.repeat(VALIDATION, len(tables[-1]))]
        added[TUNING_SPLIT] = pa.concat_arrays(parts)
    for header, cells in added.items():
        name = header if header not in named else f"{header} (evalcore)"
        columns.append(Column(name, header, pa.chunked_array([cells]), Spelling()))
    notices = tuple(dict.fromkeys(notice for table in tables for notice in table.notices))
    return Table(tables[0].name, tuple(columns), notices, tables[0].options)


def _own_parts(table: Table) -> pa.Array:
    if (name := guess_split([column for column in table if not profile(column).role])) is None:
        return pa.repeat(TEST, len(table))
    parts, levels = parts_of(table[name]), table[name].levels
    return pa.array([*map(parts.get, levels.texts), None], pa.string()).take(levels.codes % (len(levels.texts) + 1))


def hold_different_rows(tables: Sequence[Table], roles: Roles, hints: Hints) -> bool:
    """Whether the files have the same columns, with a truth and a model in each, and no two are the same test set."""
    headers = {frozenset(folded(column.header) for column in table if column.header != INDEX) for table in tables}
    if len(tables) < 2 or len(headers) > 1 or roles.id or roles.truth_apart:
        return False
    try:
        truth = best_reading([Aligned(tables[0])], roles, hints).truth
    except InputError:
        truth = ()
    if len({part_in_name(table.name) for table in tables} - {None}) > 1:
        return True
    return bool(truth) and all(_differ(tables[0], other, truth[0]) for other in tables[1:])


def _differ(base: Table, other: Table, truth: str) -> bool:
    starts = [table[truth].texts[:_TELLING_ROWS] for table in (base, other)]
    try:
        file = align(base, other, ())
    except DifferentRowsError:  # the same start tells of one test set, of which a file lacks some rows
        return not (starts[0].equals(starts[1]) and pc.sum(pc.not_equal(starts[0][1:], starts[0][:-1])).as_py() >= 5)
    except InputError:
        return False
    ours, theirs = base[truth], file.table[truth]
    if any(left != INDEX and not is_counter(base[left]) for left, _ in file.keys):
        return False
    if not file.keys and ours.texts.sort().equals(other[truth].texts.sort()):
        return False  # they may be the same rows, shuffled
    is_shared = np.ones(len(base), bool) if file.found is None else file.found >= 0
    shares = ours.sample.levels.sizes / len(ours.sample)
    by_chance = (1 - shares @ shares) * is_shared.sum()
    return bool(max(_SOME_DISAGREEMENT * by_chance, 5) < disagree(ours, theirs).sum() < 1.5 * by_chance)
