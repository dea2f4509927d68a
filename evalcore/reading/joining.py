"""Several files as one set of rows: the first file's, with each other file's rows matched to them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import PurePath

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.data.roles import NONE, Model
from evalcore.errors import AmbiguousError, InputError, Notice
from evalcore.tables.column import Column, Spelling
from evalcore.tables.profile import profile
from evalcore.tables.table import INDEX, Table, folded
from evalcore.tables.vocabulary import OUTPUT_ROLES
from evalcore.util.arrays import Ints
from evalcore.util.wording import listed, plural, quoted

_KeyPair = tuple[Column, Column]
_MOST_TRIED = 20
_FIRST_COMPARED = 1_000  # rows; columns that differ mostly do so at once


class DifferentRowsError(AmbiguousError):
    """Nothing pairs the rows of two files."""


@dataclass(frozen=True)
class Aligned:
    """A file in the first file's row order. `keys` names the join's columns in the first file and in this one."""

    table: Table
    keys: tuple[tuple[str, str], ...] = ()
    strays: int = 0
    notices: tuple[Notice, ...] = ()
    found: Ints | None = None  # where the first file's rows lie in this one, −1 if nowhere


def stem(table: Table) -> str:
    return PurePath(table.name.removesuffix(".gz")).stem or table.name


def align(base: Table, other: Table, ids: Sequence[str], *, asks: bool = True) -> Aligned:
    by_position = tuple(ids) == (NONE,) and base.get(NONE) is None
    pairs = [] if by_position else [_named_key(base, other, name) for name in ids] or _guess_keys(base, other)
    if not pairs and not by_position:
        pairs = _keys_by_their_values(base, other, asks=asks)
    if not pairs:
        if len(base) != len(other):
            raise DifferentRowsError(
                f"{base.name} has {plural(len(base), 'row')} and {other.name} has {len(other):,}, and they share no "
                "id column. Name the column to join on, or give both files the same rows.",
                id=(),
            )
        if not by_position:
            _check_unshuffled(base, other)
        return Aligned(other, notices=(Notice("The files share no id, so their rows were paired by position."),))
    keys = tuple((left.name, right.name) for left, right in pairs)
    left, right = _matching_keys(pairs)
    if left.equals(right):
        if not ids and len(pairs[0][0].sample.levels.values) < len(pairs[0][0].sample):
            _check_unshuffled(base, other)
        return Aligned(other, keys)
    for table, values, name in ((base, left, keys[0][0]), (other, right, keys[0][1])):
        _check_unique(table, name, values)
    found = _places(left, right)
    places = found.fill_null(-1).to_numpy()
    if found.null_count == len(found):
        raise DifferentRowsError(
            f"No {quoted(keys[0][0])} in {base.name} is in {other.name}: one has {_some(left)} and the other "
            f"{_some(right)}. Name the column to join on.",
            id=(),
        )
    strays = np.ones(len(other) + 1, bool)
    strays[places] = False
    notices = [
        Notice(
            f"{plural(len(values), 'id')} {said}, and {'was' if len(values) == 1 else 'were'} left out.",
            f"({_some(values)})",
        )
        for values, said in (
            (left.filter(places < 0), "had an answer but no prediction"),
            (right.filter(strays[:-1]), "had a prediction but no answer"),
        )
        if len(values)
    ]
    columns = tuple(column.take(found) for column in other)
    return Aligned(replace(other, columns=columns), keys, int(strays[:-1].sum()), tuple(notices), places)


def _places(left: pa.Array, right: pa.Array) -> pa.Array:
    """Where each left key lies among the right ones. Dense whole numbers are looked up without hashing."""
    if pa.types.is_integer(left.type) and not left.null_count and not right.null_count:
        ours, theirs = left.to_numpy(), right.to_numpy()
        low, high = int(min(ours.min(), theirs.min())), int(max(ours.max(), theirs.max()))
        if high - low < 4 * len(theirs):
            lookup = np.full(high - low + 1, -1)
            lookup[theirs - low] = np.arange(len(theirs))
            found = lookup[ours - low]
            return pa.array(found, mask=found < 0)
    return pc.index_in(left, right, skip_nulls=True)


def _named_key(base: Table, other: Table, name: str) -> _KeyPair:
    """`a=b` joins the first file's a to the other's b."""
    left, _, right = (name, "", name) if base.get(name) is not None else name.partition("=")
    try:
        if left == INDEX and None in (base.get(INDEX), other.get(INDEX)):
            return _index_of(base), _index_of(other)
        return base[left], other[right if other.get(right) is not None else left]
    except InputError as error:
        raise AmbiguousError(
            f"Cannot join {base.name} and {other.name} on {quoted(name)}. {error.question.evidence}", id=()
        ) from error


def _guess_keys(base: Table, other: Table) -> list[_KeyPair]:
    shared = _shared_columns(base, other)
    if named := [pair for pair in shared if profile(pair[0]).role == "id" and pair[0].header != INDEX]:
        return next(([pair] for pair in named if len(named) > 1 and _identifies([pair])), named)
    inputs = [pair for pair in shared if profile(pair[0]).role is None and _may_be_key(pair[0])][:_MOST_TRIED]
    # A key cannot take all of a file's columns: one of them is the answer.
    spare = min(sum(not profile(column).is_bookkeeping for column in table) for table in (base, other)) - 1
    singly, together = [[pair] for pair in inputs], [inputs[:size] for size in range(2, min(len(inputs), 4) + 1)]
    for key in (*singly, *together):
        if len(key) <= spare and _identifies(key) and _overlap(key):
            return key
    return _keys_of_different_names(base, other)


def _shared_columns(base: Table, other: Table) -> list[_KeyPair]:
    headers = {folded(column.header): column for column in other}
    return [(column, headers[folded(column.header)]) for column in base if folded(column.header) in headers]


def _keys_of_different_names(base: Table, other: Table) -> list[_KeyPair]:
    ids = [[column for column in table if profile(column).role == "id"] for table in (base, other)]
    if not any(ids):
        return []
    # Where only one file names its id, the other's may have any name.
    sides = [
        found or [c for c in table.columns[:_MOST_TRIED] if not profile(c).role and _is_unique(c)]
        for found, table in zip(ids, (base, other), strict=True)
    ]
    # R counts rows from 1 and pandas from 0, so two bare counters say nothing.
    telling = [pair for pair in product(*sides) if not (len(base) == len(other) and all(map(is_counter, pair)))]
    overlapping = [(left, right) for left, right in telling if _overlap([(left, right)])]
    if len(overlapping) > 1:
        raise AmbiguousError(f"Several columns could join {base.name} and {other.name}. Name one.", id=())
    return overlapping


def _keys_by_their_values(base: Table, other: Table, *, asks: bool) -> list[_KeyPair]:
    """Columns of any name that all but identify the rows of both files, with mostly the same values."""

    def candidates(table: Table) -> list[Column]:
        named = [
            c for c in table.columns[:_MOST_TRIED] if profile(c).role not in ("truth", *OUTPUT_ROLES) and _may_be_key(c)
        ]
        return [c for c in named if len(table.columns) > 1 and len(c.sample.levels.values) >= 0.9 * len(c.sample) > 4]

    pairs = [pair for pair in product(candidates(base), candidates(other)) if not all(map(is_counter, pair))]
    # Whole numbers in the same order tell nothing, and may be each file's answers.
    found = [
        pair for pair in pairs if _overlap([pair]) and (pair[0].kind != "number" or profile(pair[0]).role != "label")
    ]
    found.sort(key=lambda pair: (pair[0].kind == "number", folded(pair[0].header) != folded(pair[1].header)))
    if found and (asks or _identifies([found[0]])):
        return found[:1]
    for table in (base, other) if asks and len(base) == len(other) else ():
        index = table.get(INDEX)
        if (
            index is not None
            and index.kind == "number"
            and not is_counter(index)
            and np.array_equal(np.sort(index.numbers()), np.arange(len(table)))
        ):
            raise AmbiguousError(
                f"The index of {table.name} is shuffled, and the other file has none. Say whether that index numbers "
                "the other file's rows, or the rows pair by position.",
                id=(INDEX, NONE),
            )
    return []


def _index_of(table: Table) -> Column:
    return table.get(INDEX) or Column(INDEX, INDEX, pa.chunked_array([np.arange(len(table))]), Spelling())


def _check_unshuffled(base: Table, other: Table) -> None:
    """An input that both files hold, in another order, shows that position means nothing."""
    if min(len(base.columns), len(other.columns)) < 2:
        return
    for pair in _shared_columns(base, other)[:_MOST_TRIED]:
        if profile(pair[0]).role or pair[0].cells.equals(pair[1].cells) or len(pair[0].sample.levels.values) < 3:
            continue
        left, right = _keys([pair])
        if not left.equals(right) and left.sort().equals(right.sort()):
            raise AmbiguousError(
                f"{base.name} and {other.name} hold {quoted(pair[0].name)} in different orders. Name the column or "
                "columns to join on.",
                id=(),
            )


def _may_be_key(column: Column) -> bool:
    is_measured = column.looks_numeric and not column.is_whole and column.kind == "number"
    return not is_measured and not profile(column).holds_flags


def _identifies(key: list[_KeyPair]) -> bool:
    if len(key) == 1:
        return all(map(_is_unique, key[0]))
    return all(len(values.unique()) == len(values) for values in _keys(key))


def _is_unique(column: Column) -> bool:
    return len(column.sample.levels.values) == len(column.sample) and len(column.cells.unique()) == len(column)


def is_counter(column: Column) -> bool:
    return column.kind == "number" and bool((np.diff(column.numbers()) == 1).all()) and column.numbers()[0] in (0, 1)


def _overlap(key: list[_KeyPair]) -> bool:
    return _mostly_shared(*_matching_keys(key))


def _mostly_shared(left: pa.Array, right: pa.Array) -> bool:
    return bool(2 * pc.sum(pc.is_in(left, right, skip_nulls=True)).as_py() >= min(len(left), len(right)))


def _matching_keys(pairs: list[_KeyPair]) -> tuple[pa.Array, pa.Array]:
    """File names match without their folders and extensions, where they do not match with them."""
    left, right = _keys(pairs)
    if pa.types.is_integer(left.type) or not any(map(_holds_file_names, (left, right))) or _mostly_shared(left, right):
        return left, right
    bare = [pc.replace_substring_regex(side, r"^.*[/\\]|\.[A-Za-z]\w{1,3}$", "") for side in (left, right)]
    return (bare[0], bare[1]) if _mostly_shared(*bare) else (left, right)


def _holds_file_names(keys: pa.Array) -> bool:
    return bool(pc.any(pc.match_substring_regex(keys[:20], r"[/\\]|\.[A-Za-z]\w{1,3}$")).as_py())


def _keys(pairs: list[_KeyPair]) -> tuple[pa.Array, pa.Array]:
    if len(pairs) == 1 and all(pa.types.is_integer(column.cells.type) for column in pairs[0]):
        left, right = (column.cells.cast(pa.int64(), safe=False).combine_chunks() for column in pairs[0])
        return left, right
    separator = pa.scalar(" / ", pa.large_string())
    left, right = (pc.binary_join_element_wise(*map(_key_text, side), separator) for side in zip(*pairs, strict=True))
    return left.combine_chunks(), right.combine_chunks()


def _key_text(column: Column) -> pa.ChunkedArray:
    texts = pc.replace_substring_regex(pc.utf8_trim_whitespace(column.texts), r"^(-?\d+)\.0+$", r"\1")
    return pc.if_else(pc.equal(texts, ""), None, texts)


def _check_unique(table: Table, name: str, keys: pa.Array) -> None:
    if pa.types.is_integer(keys.type) and np.diff(np.sort(keys.drop_null().to_numpy())).all():
        return  # sorting numbers is ten times as fast as counting them
    frequencies = keys.drop_null().value_counts()
    repeated = frequencies.field("values").filter(pc.greater(frequencies.field("counts"), 1))
    if len(repeated):
        raise AmbiguousError(
            f"Column {quoted(name)} of {table.name} repeats {plural(len(repeated), 'id')}: {_some(repeated)}. "
            "Remove the repeats, or name the columns that together identify a row.",
            id=(),
        )


def _some(keys: pa.Array) -> str:
    shown = listed(str(key or "") if key != 0 else "0" for key in keys[:5].to_pylist())
    return shown.replace("” and “", "”, “") + f" and {len(keys) - 5:,} more" if len(keys) > 5 else shown


def side_by_side(files: Sequence[Aligned], models: Sequence[Model]) -> tuple[Table, list[dict[str, str]]]:
    """One table with every file's columns, and what each file's columns are called in it.

    A column that repeats another file's is kept once, unless it is a model's output.
    """
    columns = {column.name: column for column in files[0].table}
    renamed, aliases = [{name: name for name in columns}], {}
    for number, file in enumerate(files[1:], start=2):
        names = {right: left for left, right in file.keys}
        outputs = {name for model in models if model.file == number - 1 for name in (*model.prediction, *model.scores)}
        for column in file.table:
            name = column.name
            if name in names or (name == INDEX and column.kind == "number"):
                continue
            choices = (name, f"{name} ({stem(file.table)})", f"{name} (file {number})")
            own_name = next((choice for choice in choices if choice not in columns), choices[-1])
            if name in columns and name not in outputs and _repeats(columns[name], column, file.found):
                aliases[own_name] = name
            else:
                name = own_name
                columns[name] = column if name == column.name else replace(column, name=name, header=name)
            names[column.name] = name
        renamed.append(names)
    return Table(files[0].table.name, tuple(columns.values()), aliases=aliases), renamed


def _repeats(known: Column, column: Column, places: Ints | None) -> bool:
    """Whether a column has the known one's values, however they are stored, on the rows that its file has."""
    if known.cells.equals(column.cells):
        return True
    shared = np.arange(len(known)) if places is None else np.flatnonzero(places >= 0)
    for rows in (shared[:_FIRST_COMPARED], shared):
        ours, theirs = known.pick(rows), column.pick(rows)
        if known.kind == column.kind == "number":
            is_same = np.array_equal(ours.numbers(), theirs.numbers(), equal_nan=True)
        else:
            is_same = ours.texts.equals(theirs.texts)
        if not is_same:
            return False
    return True
