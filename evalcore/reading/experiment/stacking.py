"""Files that have the same columns and different rows, as one table."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.data.roles import Roles
from evalcore.errors import InputError
from evalcore.reading.agreement import disagree
from evalcore.reading.experiment.splits import guess_split, part_in_name, parts_of
from evalcore.reading.formats.cells import concatenated
from evalcore.reading.guessing.guess import best_reading
from evalcore.reading.guessing.proposals import Hints
from evalcore.reading.joining import Aligned, DifferentRowsError, align, is_counter
from evalcore.tables.column import Column, Spelling
from evalcore.tables.profile import profile
from evalcore.tables.table import FILE, INDEX, TUNING_SPLIT, Table, folded
from evalcore.util.cache import cached_recently
from evalcore.view.choices import TEST, VALIDATION

_TELLING_ROWS = 60  # two test sets are unlikely to start with this many equal truths
_FEWEST_CHANGES = 5  # among those rows; files that are sorted by their truth start alike anyway
_FEWEST_DISAGREEMENTS = 5  # rows; up to this many may be faults, however small the files
_SYSTEMATIC_DISAGREEMENT = 1.5  # times what chance gives; over it, the files are the same rows, labelled another way
_SOME_DISAGREEMENT = 0.2  # of what chance gives; under it, the files are the same rows with faults


def arranged(tables: Sequence[Table], roles: Roles) -> list[Table]:
    """The tables as the roles number them: files that are stacked count as one, the first."""
    if not roles.stacked:
        return list(tables)
    return [_stacked_once(tables[0], tuple(tables[1 : roles.stacked]), roles.tune_on), *tables[roles.stacked :]]


@cached_recently
def _stacked_once(first: Table, others: tuple[Table, ...], tune_on: bool) -> Table:
    """The first table keeps the others in memory from now on, so this is only for files of one evaluation."""
    return stacked((first, *others), tune_on=tune_on)


def stacked(tables: Sequence[Table], *, tune_on: bool = False) -> Table:
    """All the tables' rows, with a column that names each row's file. With `tune_on`, the last is for validation."""
    first_by_name = {folded(column.name): column for table in reversed(tables) for column in table}
    keys = dict.fromkeys(folded(name) for table in tables for name in table.names)
    columns = [_stacked_column(tables, first_by_name[key]) for key in keys]
    file_of_row = np.repeat(np.arange(len(tables), dtype=np.int32), list(map(len, tables)))
    file_names = [table.name for table in tables]
    if len(set(file_names)) < len(file_names):
        file_names = [f"{name} ({number})" for number, name in enumerate(file_names, 1)]
    added = {FILE: pa.DictionaryArray.from_arrays(file_of_row, file_names)}
    if tune_on:
        parts = [*(_own_parts(table) for table in tables[:-1]), pa.repeat(VALIDATION, len(tables[-1]))]
        added[TUNING_SPLIT] = pa.concat_arrays(parts)
    for header, cells in added.items():
        name = f"{header} (evalcore)" if header in first_by_name else header
        columns.append(Column(name, header, pa.chunked_array([cells]), Spelling()))
    notices = tuple(dict.fromkeys(notice for table in tables for notice in table.notices))
    return Table(tables[0].name, tuple(columns), notices, tables[0].options)


def _stacked_column(tables: Sequence[Table], first: Column) -> Column:
    """The column of this name through all the tables. It is blank where a table lacks it."""
    key = folded(first.name)
    pieces = [next((column for column in table if folded(column.name) == key), None) for table in tables]
    present = [piece for piece in pieces if piece]
    are_all_numbers = len(present) == len(pieces) and all(piece.kind == "number" for piece in present)
    if are_all_numbers and len({piece.spelling for piece in present}) > 1:  # 1,5 in one file and 1.5 in another
        cells = [pa.chunked_array([pa.array(piece.numbers(), from_pandas=True)]) for piece in present]
    else:
        cells = [
            pa.chunked_array([pa.nulls(len(table), first.cells.type)]) if piece is None else piece.cells
            for table, piece in zip(tables, pieces, strict=True)
        ]
    return replace(first, cells=concatenated(cells))


def _own_parts(table: Table) -> pa.Array:
    """Each row's part by the table's own split. Without one, all are test rows."""
    name = guess_split([column for column in table if not profile(column).role])
    if name is None:
        return pa.repeat(TEST, len(table))
    parts, levels = parts_of(table[name]), table[name].levels
    part_of_code = pa.array([*map(parts.get, levels.texts), None], pa.string())
    return part_of_code.take(levels.codes % len(part_of_code))  # a blank's −1 becomes the last entry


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
    """Whether two files are different test sets: paired up, their truths disagree about as often as by chance.

    By chance, two rows disagree with probability 1 − Σ pᵢ², where pᵢ are the shares of the classes.
    """
    base_start, other_start = (table[truth].texts[:_TELLING_ROWS] for table in (base, other))
    try:
        file = align(base, other, ())
    except DifferentRowsError:  # the same start tells of one test set, of which a file lacks some rows
        return not (base_start.equals(other_start) and _changes_in(base_start) >= _FEWEST_CHANGES)
    except InputError:
        return False
    base_truth, other_truth = base[truth], file.table[truth]
    if any(left != INDEX and not is_counter(base[left]) for left, _ in file.keys):
        return False  # they share real ids
    if not file.keys and base_truth.texts.sort().equals(other[truth].texts.sort()):
        return False  # they may be the same rows, shuffled
    shared_rows = len(base) if file.places is None else (file.places >= 0).sum()
    shares = base_truth.sample.levels.sizes / len(base_truth.sample)
    by_chance = (1 - shares @ shares) * shared_rows
    fewest = max(_SOME_DISAGREEMENT * by_chance, _FEWEST_DISAGREEMENTS)
    return bool(fewest < disagree(base_truth, other_truth).sum() < _SYSTEMATIC_DISAGREEMENT * by_chance)


def _changes_in(texts: pa.ChunkedArray) -> int:
    """How many rows differ from the row before."""
    return pc.sum(pc.not_equal(texts[1:], texts[:-1])).as_py()
