"""Hashes by which a row of one run can be recognised in another. Stored footprints rest on them."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from evalcore.dataset import Dataset
from evalcore.tables.profile import profile
from evalcore.tasks.predictions import Predictions
from evalcore.tasks.row_set import arrays_in
from evalcore.util.arrays import Array
from evalcore.util.label_sets import LabelSets

Marks = NDArray[np.uint64]

_MOSTLY_DISTINCT = 0.8  # with so many distinct marks for each row, a mark all but names its row
_MANY_VALUES = 20  # fresh rows with this many never agree with earlier ones in nearly all
_MOST_COLUMNS = 30  # plenty to tell rows apart, and each costs a pass over them
_TURNS = 16  # changes of the truth from one row to the next; enough not to agree by chance
_VARIED_TURNS = 5  # with fewer kinds of stretch, the order is a pattern that other rows could share
_PASSAGES = 64  # at each end, so that some outlast a few rows added or removed there


class Reach(IntEnum):
    """When rows that match are to be taken for the same rows."""

    NEVER = 0
    IN_ONE_ORDER = 1
    ALWAYS = 2


@dataclass(frozen=True)
class Way:
    """One way to match rows. `who` hashes what identifies each row, and `content` what may have changed in it.

    `for_all_rows` and `for_groups` say when a match can be trusted for the whole run, and for one group.
    """

    who: Marks
    content: Marks
    for_all_rows: Reach
    for_groups: Reach


def ways_to_match(dataset: Dataset, rows: Predictions) -> list[Way]:
    """Every way to match the rows with another run's. Stored footprints depend on the order of this list.

    No one way is enough: ids may be made anew, a column of timings changes on every row, and so do a new model's
    scores. Changed answers count only in the whole run, since any new model changes just a few in some group.
    """
    table, size = dataset.table, len(rows)
    other_columns = sorted(name for name in dataset.other_columns if name in table.names)
    id_columns = [
        name
        for name in (*dataset.roles.id, *other_columns)
        if name in table.names and profile(table[name]).role == "id"
    ]
    features = [name for name in other_columns if name not in id_columns][:_MOST_COLUMNS]
    ids, cells = _cell_marks(rows, id_columns), _cell_marks(rows, features)
    truth = _answer_marks(rows.truth, rows.answers)
    row_arrays = rows.row_arrays()
    outputs = [array for name in sorted(rows.output_fields()) for array in arrays_in(row_arrays.get(name, {}))]
    has_numbers = any(isinstance(array, np.ndarray) and array.dtype.kind == "f" for array in outputs)
    answers = _joined(size, (_answer_marks(array, rows.answers) for array in outputs))
    cells_and_truth = _joined(size, [cells, truth])
    unit = None if rows.units is None or dataset.unit is None else _cell_marks(rows, [dataset.unit])

    def way(who: Marks, content: list[Marks], reach: tuple[Reach, Reach]) -> Way:
        return Way(who if unit is None else unit, _joined(size, [who, *content]), *reach)

    by_id, by_cells = _reach(ids, Reach.NEVER), _reach(cells, Reach.NEVER)
    by_scores = _reach(answers, Reach.NEVER) if has_numbers else (Reach.NEVER, Reach.NEVER)
    positions = _mixed(np.arange(size, dtype=np.uint64))
    return [
        # These find rows that were added or removed, or whose truth changed.
        way(ids, [truth], by_id),
        way(cells, [truth], by_cells),
        way(cells_and_truth, [], (_reach(cells_and_truth, Reach.NEVER)[0], Reach.NEVER)),
        way(answers, [truth], by_scores),
        way(truth, [], _reach(truth, Reach.IN_ONE_ORDER)),
        # These also find changed answers.
        way(ids, [truth, answers], (by_id[0], Reach.NEVER)),
        way(cells, [truth, answers], (by_cells[0], Reach.NEVER)),
        way(positions, [truth, answers], (Reach.IN_ONE_ORDER, Reach.NEVER)),
    ]


def order_marks(rows: Predictions) -> Marks:
    """Hashes of passages of the truth near the start and the end of the rows.

    A *stretch* is a run of rows with one truth, and a *passage* is several stretches in a row. The result is empty
    where passages say little, as in sorted rows.
    """
    truth = _answer_marks(rows.truth, rows.answers)
    turns = np.flatnonzero(truth[1:] != truth[:-1]) + 1
    stretches = _joined(max(len(turns) - 1, 0), [truth[turns[:-1]], np.diff(turns).astype(np.uint64)])
    if len(stretches) < _TURNS or len(np.unique(stretches)) < _VARIED_TURNS:
        return np.empty(0, np.uint64)
    passages = sliding_window_view(stretches, _TURNS)
    return hashed(passage.tobytes().hex() for passage in (*passages[:_PASSAGES], *passages[-_PASSAGES:]))


def hashed(texts: Iterable[str]) -> Marks:
    digests = (hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), "<u8")


def _reach(who: Marks, otherwise: Reach) -> tuple[Reach, Reach]:
    """How far these marks can be trusted for all rows, and for groups, in which fewer values leave more to chance."""
    distinct = len(np.unique(who))
    if distinct >= _MOSTLY_DISTINCT * len(who):
        return Reach.ALWAYS, Reach.ALWAYS
    if distinct >= _MANY_VALUES:
        return Reach.ALWAYS, otherwise
    return otherwise, otherwise


def _cell_marks(rows: Predictions, names: Sequence[str]) -> Marks:
    return _joined(len(rows), (_column_marks(rows, name) for name in names))


def _column_marks(rows: Predictions, name: str) -> Marks:
    column = rows.table[name]
    if column.kind == "number":  # 7 and 7.0 are one value
        return _mixed(np.nan_to_num(rows.own(column.numbers()), nan=np.inf).view(np.uint64))
    return hashed([*column.levels.texts, ""])[rows.own(column.levels.codes)]


def _answer_marks(values: Array | LabelSets, names: Sequence[str]) -> Marks:
    """Classes are hashed by their names, since one more class would shift their codes."""
    if isinstance(values, LabelSets):
        marks = np.zeros(len(values), np.uint64)
        np.add.at(marks, values.rows, hashed(names)[values.labels])
        return _mixed(marks)
    if values.dtype.kind == "f" or not names:
        return _mixed(values.astype(float).view(np.uint64))
    return hashed(names)[values.astype(np.intp)]


def _joined(size: int, parts: Iterable[Marks]) -> Marks:
    """One hash for each row, of all these parts in their order."""
    marks = np.zeros(size, np.uint64)
    for part in parts:
        marks = _mixed(marks + part)
    return marks


def _mixed(values: Marks) -> Marks:
    """The output step of SplitMix64."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    values = (values ^ (values >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> 27)) * np.uint64(0x94D049BB133111EB)
    mixed: Marks = values ^ (values >> np.uint64(31))
    return mixed
