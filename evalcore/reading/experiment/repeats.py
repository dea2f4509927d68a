"""The same cases again, where no id says so: rows written twice, or a repeated cross-validation."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import pyarrow.compute as pc

from evalcore.reading.experiment.long_form import is_varied, joint_codes, occurrence
from evalcore.tables.column import Column
from evalcore.util.arrays import Ints, first_seen, spaced

MOST_ROWS = 200_000
_MOST_COLUMNS = 20
_MOST_REPEATS = 25  # more rows with one value are likelier a kind than a case
_FEWEST_CASES = 30  # so many never all come in pairs by chance
_REGULAR = 0.95  # the share of the cases that must come equally often
_MANY_VALUES = 50  # more than a column of folds has
_PROBES = 6
_FEWEST_TRIPLES = 7  # that chance would give, for their absence to tell


def repeated_cases(
    truth: Sequence[Column], outputs: Sequence[Column], others: Sequence[Column], *, is_quantity: bool
) -> Ints | None:
    """A code for each row's case, if the cases repeat too regularly for chance."""
    if not truth or not 2 * _FEWEST_CASES <= len(truth[0]) <= MOST_ROWS or not _recur(truth):
        return None
    answers = _codes(truth)
    keys = _keys(truth, outputs[:_MOST_COLUMNS], others[:_MOST_COLUMNS], answers)
    for key in chain(keys, [answers] if is_quantity else []):
        if (cases := _regular(key)) is not None and (answers == answers[first_seen(cases)[1]][cases]).all():
            return cases
    return _in_the_same_order(answers) if is_varied(answers) else None


def _keys(
    truth: Sequence[Column], outputs: Sequence[Column], others: Sequence[Column], answers: Ints
) -> Iterator[Ints]:
    """What may tell the cases apart. Classes of equal size are no repeats, so a key must be finer than the truth."""
    inputs = [column for column in others if _recur([column])]
    fine_inputs = [column for column in inputs if len(column.sample.levels.values) > _MANY_VALUES]
    for columns in filter(_recur, filter(None, ([*outputs, *truth, *inputs], inputs, fine_inputs))):
        if (key := _codes(columns)).max() >= 2 * answers.max() > 0:
            yield key


def _recur(columns: Sequence[Column]) -> bool:
    """Whether any of a few rows has its like in these columns. It rules most keys out without hashing them."""
    return any(_has_like(int(row), columns) for row in spaced(len(columns[0]), _PROBES))


def _has_like(row: int, columns: Sequence[Column]) -> bool:
    alike = None
    for cells in (column.cells for column in columns if column.cells[row].is_valid):
        is_same = pc.equal(cells, cells[row])
        alike = is_same if alike is None else pc.and_(alike, is_same)
        if pc.sum(alike).as_py() == 1:
            return False
    return True


def _codes(columns: Sequence[Column]) -> Ints:
    return first_seen(joint_codes([column.levels.codes for column in columns]))[0]


def _regular(key: Ints) -> Ints | None:
    """Two cases may share a key by chance, so a key's rows only need to be a multiple of the repeats."""
    sizes = np.bincount(key)
    if len(sizes) < _FEWEST_CASES or np.median(sizes) > 2 * _MOST_REPEATS:
        return None
    for repeats in range(_MOST_REPEATS, 1, -1):
        if np.mean(sizes % repeats == 0) >= _REGULAR:
            return first_seen(joint_codes([key, occurrence(key) // repeats]))[0]
    return key if _is_partly_doubled(sizes) else None


def _is_partly_doubled(sizes: Ints) -> bool:
    """Keys that met by chance would come in threes too: 2/3 × pairs² / singles times or more, by Poisson's law."""
    singles, pairs, more = (int(np.count_nonzero(is_so)) for is_so in (sizes == 1, sizes == 2, sizes > 2))
    expected = min(2 / 3 * pairs**2 / max(singles, 1), pairs)
    return pairs >= _FEWEST_CASES and expected >= max(_FEWEST_TRIPLES, 10 * more)


def _in_the_same_order(answers: Ints) -> Ints | None:
    """The truth starts again from the top, or each of its values is followed by its copies."""
    size = len(answers)
    for repeats in (repeats for repeats in range(_MOST_REPEATS, 1, -1) if size % repeats == 0):
        passes, runs = answers.reshape(repeats, -1), answers.reshape(-1, repeats)
        if (passes == passes[0]).all() and is_varied(passes[0]):
            return np.arange(size) % (size // repeats)
        if (runs == runs[:, :1]).all() and is_varied(runs[:, 0]):
            return np.arange(size) // repeats
    return None
