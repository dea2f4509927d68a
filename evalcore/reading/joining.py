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
from evalcore.util.messages import message
from evalcore.util.wording import amount, counted, joined, quoted, sentences

_KeyPair = tuple[Column, Column]
_MOST_TRIED = 20  # columns; bounds the search for a key in a wide table
_MOST_KEY_COLUMNS = 4  # enough for keys such as store, item, date and horizon
_NEARLY_UNIQUE = 0.9  # of the rows; an id with a few repeats is still found, so that they can be reported
_FEWEST_KEY_VALUES = 4  # so few distinct values say nothing about a column
_FEWEST_TO_SHOW_ORDER = 3  # distinct values; two flags may have the same counts by chance
_DENSE_RANGE = 4  # times the rows; a lookup table of that size is still small
_KEYS_GLANCED_AT = 20  # to see whether they are file names
_EXAMPLES = 5  # in a message
_FIRST_COMPARED = 1_000  # rows; columns that differ mostly do so at once


class DifferentRowsError(AmbiguousError):
    """Nothing pairs the rows of two files."""


@dataclass(frozen=True)
class Aligned:
    """A file in the first file's row order. `keys` names the join's columns in the first file and in this one.

    `strays` counts this file's rows that match none of the first file's.
    """

    table: Table
    keys: tuple[tuple[str, str], ...] = ()
    strays: int = 0
    notices: tuple[Notice, ...] = ()
    places: Ints | None = None  # where the first file's rows lie in this one, −1 if nowhere


def stem(table: Table) -> str:
    return PurePath(table.name.removesuffix(".gz")).stem or table.name


def without_numbered_headers(tables: Sequence[Table]) -> list[Table]:
    """pandas heads a bare array's columns 0, 1…, which only another file that is one row shorter tells from a row."""
    shortest = min(map(len, tables))

    def trimmed(table: Table) -> Table:
        is_headed = all((c.header, c.text(0)) == (f"column {n + 1}", str(n)) for n, c in enumerate(table))
        if len(table) != shortest + 1 or not is_headed:
            return table
        notice = Notice(
            message("The first line of {file} numbers its columns, and was read as its header.", file=table.name)
        )
        columns = tuple(replace(column, cells=column.cells[1:]) for column in table)
        return replace(table, columns=columns, notices=(*table.notices, notice))

    return list(map(trimmed, tables)) if len(tables) > 1 else list(tables)


def align(base: Table, other: Table, ids: Sequence[str], *, asks: bool = True) -> Aligned:
    """`other` in the row order of `base`: joined on `ids`, or on a key that is guessed, or else paired by position."""
    is_position_stated = tuple(ids) == (NONE,) and base.get(NONE) is None
    if is_position_stated:
        pairs = []
    elif ids:
        pairs = [_named_key(base, other, name) for name in ids]
    else:
        pairs = _guess_keys(base, other) or _keys_by_their_values(base, other, asks=asks)
    if pairs:
        return _joined(base, other, pairs, is_guessed=not ids)
    if len(base) != len(other):
        raise DifferentRowsError(
            counted(
                "{file} has {count} row and {other_file} has {other_count}, and they share no id column. Name the "
                "column to join on, or give both files the same rows.",
                "{file} has {count} rows and {other_file} has {other_count}, and they share no id column. Name the "
                "column to join on, or give both files the same rows.",
                len(base),
                file=base.name,
                other_file=other.name,
                other_count=amount(len(other)),
            ),
            id=(),
        )
    if not is_position_stated:
        _check_unshuffled(base, other)
    return Aligned(other, notices=(Notice(message("The files share no id, so their rows were paired by position.")),))


def _joined(base: Table, other: Table, pairs: list[_KeyPair], *, is_guessed: bool) -> Aligned:
    keys = tuple((left.name, right.name) for left, right in pairs)
    left_name, right_name = keys[0]
    left, right = _matching_keys(pairs)
    if left.equals(right):
        sample = pairs[0][0].sample
        if is_guessed and len(sample.levels.values) < len(sample):  # rows with the same key may be in any order
            _check_unshuffled(base, other)
        return Aligned(other, keys)
    _check_unique(base, left_name, left)
    _check_unique(other, right_name, right)
    matches = _places(left, right)
    if matches.null_count == len(matches):
        raise DifferentRowsError(
            message(
                "No {column} in {file} is in {other_file}: one has {examples} and the other {other_examples}. Name the "
                "column to join on.",
                column=quoted(left_name),
                file=base.name,
                other_file=other.name,
                examples=_examples(left),
                other_examples=_examples(right),
            ),
            id=(),
        )
    places = matches.fill_null(-1).to_numpy()
    is_stray = np.ones(len(other), bool)
    is_stray[places[places >= 0]] = False
    notices = _left_out_notices(left.filter(places < 0), right.filter(is_stray))
    columns = tuple(column.take(matches) for column in other)
    return Aligned(replace(other, columns=columns), keys, int(is_stray.sum()), notices, places)


def _left_out_notices(unpredicted: pa.Array, strays: pa.Array) -> tuple[Notice, ...]:
    """For the ids that only the first file has, and those that only the other has."""
    notices = []
    if len(unpredicted):
        text = counted(
            "{count} id had an answer but no prediction, and was left out.",
            "{count} ids had an answer but no prediction, and were left out.",
            len(unpredicted),
        )
        notices.append(Notice(text, message("({examples})", examples=_examples(unpredicted))))
    if len(strays):
        text = counted(
            "{count} id had a prediction but no answer, and was left out.",
            "{count} ids had a prediction but no answer, and were left out.",
            len(strays),
        )
        notices.append(Notice(text, message("({examples})", examples=_examples(strays))))
    return tuple(notices)


def _places(left: pa.Array, right: pa.Array) -> pa.Array:
    """Where each left key lies among the right ones. Dense whole numbers are looked up without hashing."""
    if pa.types.is_integer(left.type) and not left.null_count and not right.null_count:
        left_numbers, right_numbers = left.to_numpy(), right.to_numpy()
        low, high = int(min(left_numbers.min(), right_numbers.min())), int(max(left_numbers.max(), right_numbers.max()))
        if high - low < _DENSE_RANGE * len(right_numbers):
            lookup = np.full(high - low + 1, -1)
            lookup[right_numbers - low] = np.arange(len(right_numbers))
            places = lookup[left_numbers - low]
            return pa.array(places, mask=places < 0)
    return pc.index_in(left, right, skip_nulls=True)


def _named_key(base: Table, other: Table, name: str) -> _KeyPair:
    """`a=b` joins the first file's a to the other's b."""
    left = right = name
    if base.get(name) is None:
        left, _, right = name.partition("=")
    try:
        if left == INDEX and None in (base.get(INDEX), other.get(INDEX)):
            return _index_of(base), _index_of(other)
        return base[left], other[right if other.get(right) is not None else left]
    except InputError as error:
        failed = message(
            "Cannot join {file} and {other_file} on {column}.",
            file=base.name,
            other_file=other.name,
            column=quoted(name),
        )
        raise AmbiguousError(sentences(failed, error.question.evidence), id=()) from error


def _guess_keys(base: Table, other: Table) -> list[_KeyPair]:
    """By the columns' names: ids that both files have, else inputs that both have, else ids of different names."""
    shared = _shared_columns(base, other)
    ids = [pair for pair in shared if profile(pair[0]).role == "id" and pair[0].header != INDEX]
    if len(ids) > 1:
        for pair in ids:
            if _identifies([pair]):
                return [pair]
    if ids:
        return ids
    inputs = [pair for pair in shared if profile(pair[0]).role is None and _may_be_key(pair[0])][:_MOST_TRIED]
    inputs = [pair for pair in inputs if _share_values(pair)]
    # A key cannot take all of a file's columns: one of them is the answer.
    spare = min(sum(not profile(column).is_bookkeeping for column in table) for table in (base, other)) - 1
    singly = [[pair] for pair in inputs]
    together = [inputs[:size] for size in range(2, min(len(inputs), _MOST_KEY_COLUMNS) + 1)]
    for key in (*singly, *together):
        if len(key) <= spare and _identifies(key) and _overlap(key):
            return key
    return _keys_of_different_names(base, other)


def _share_values(pair: _KeyPair) -> bool:
    """A column that says “plan” in one file and “measured” in the other is no part of a key."""
    left, right = (column.sample.levels.texts for column in pair)
    return min(len(left), len(right)) > _FEWEST_KEY_VALUES or not set(left).isdisjoint(right) or pair[0].looks_numeric


def _shared_columns(base: Table, other: Table) -> list[_KeyPair]:
    headers = {folded(column.header): column for column in other}
    return [(column, headers[folded(column.header)]) for column in base if folded(column.header) in headers]


def _keys_of_different_names(base: Table, other: Table) -> list[_KeyPair]:
    ids = [[column for column in table if profile(column).role == "id"] for table in (base, other)]
    if not any(ids):
        return []
    # Where only one file names its id, the other's may have any name.
    sides = [
        named or [c for c in table.columns[:_MOST_TRIED] if not profile(c).role and _is_unique(c)]
        for named, table in zip(ids, (base, other), strict=True)
    ]
    # R counts rows from 1 and pandas from 0, so two bare counters say nothing.
    telling = [pair for pair in product(*sides) if not (len(base) == len(other) and all(map(is_counter, pair)))]
    overlapping = [(left, right) for left, right in telling if _overlap([(left, right)])]
    if len(overlapping) > 1:
        raise AmbiguousError(
            message(
                "Several columns could join {file} and {other_file}. Name one.", file=base.name, other_file=other.name
            ),
            id=(),
        )
    return overlapping


def _keys_by_their_values(base: Table, other: Table, *, asks: bool) -> list[_KeyPair]:
    """Columns of any name that all but identify the rows of both files, with mostly the same values."""
    pairs = product(_nearly_unique_columns(base), _nearly_unique_columns(other))
    # Whole numbers in the same order tell nothing, and may be each file's answers.
    matching = [
        (left, right)
        for left, right in pairs
        if not (is_counter(left) and is_counter(right))
        and _overlap([(left, right)])
        and (left.kind != "number" or profile(left).role != "label")
    ]
    # Text is better evidence than numbers, and the same header better than another.
    matching.sort(key=lambda pair: (pair[0].kind == "number", folded(pair[0].header) != folded(pair[1].header)))
    if matching and (asks or _identifies(matching[:1])):
        return matching[:1]
    if asks and len(base) == len(other):
        _check_index_unshuffled(base)
        _check_index_unshuffled(other)
    return []


def _nearly_unique_columns(table: Table) -> list[Column]:
    if len(table.columns) <= 1:
        return []
    return [
        column
        for column in table.columns[:_MOST_TRIED]
        if profile(column).role not in ("truth", *OUTPUT_ROLES)
        and _may_be_key(column)
        and len(column.sample.levels.values) >= _NEARLY_UNIQUE * len(column.sample) > _FEWEST_KEY_VALUES
    ]


def _check_index_unshuffled(table: Table) -> None:
    index = table.get(INDEX)
    if index is None or index.kind != "number" or is_counter(index):
        return
    if np.array_equal(np.sort(index.numbers()), np.arange(len(table))):
        raise AmbiguousError(
            message(
                "The index of {file} is shuffled, and the other file has none. Say whether that index numbers the "
                "other file's rows, or the rows pair by position.",
                file=table.name,
            ),
            id=(INDEX, NONE),
        )


def _index_of(table: Table) -> Column:
    return table.get(INDEX) or Column(INDEX, INDEX, pa.chunked_array([np.arange(len(table))]), Spelling())


def _check_unshuffled(base: Table, other: Table) -> None:
    """An input that both files hold, in another order, shows that position means nothing."""
    if min(len(base.columns), len(other.columns)) < 2:
        return
    for pair in _shared_columns(base, other)[:_MOST_TRIED]:
        if (
            profile(pair[0]).role
            or pair[0].cells.equals(pair[1].cells)
            or len(pair[0].sample.levels.values) < _FEWEST_TO_SHOW_ORDER
        ):
            continue
        left, right = _keys([pair])
        if not left.equals(right) and left.sort().equals(right.sort()):
            raise AmbiguousError(
                message(
                    "{file} and {other_file} hold {column} in different orders. Name the column or columns to join on.",
                    file=base.name,
                    other_file=other.name,
                    column=quoted(pair[0].name),
                ),
                id=(),
            )


def _may_be_key(column: Column) -> bool:
    is_measured = column.looks_numeric and not column.is_whole and column.kind == "number"
    return not is_measured and not profile(column).holds_flags


def _identifies(key: list[_KeyPair]) -> bool:
    """Whether the key is unique in both files."""
    if len(key) == 1:
        return all(map(_is_unique, key[0]))
    return all(len(values.unique()) == len(values) for values in _keys(key))


def _is_unique(column: Column) -> bool:
    return len(column.sample.levels.values) == len(column.sample) and len(column.cells.unique()) == len(column)


def is_counter(column: Column) -> bool:
    """Whether the column just numbers the rows, from 0 or 1."""
    return column.kind == "number" and any(
        np.array_equal(column.numbers(), np.arange(start, start + len(column))) for start in (0, 1)
    )


def _overlap(key: list[_KeyPair]) -> bool:
    return _mostly_shared(*_matching_keys(key))


def _mostly_shared(left: pa.Array, right: pa.Array) -> bool:
    """Whether the keys that match come to at least half of the shorter side."""
    return bool(2 * pc.sum(pc.is_in(left, right, skip_nulls=True)).as_py() >= min(len(left), len(right)))


def _matching_keys(pairs: list[_KeyPair]) -> tuple[pa.Array, pa.Array]:
    """File names match without their folders and extensions, where they do not match with them."""
    left, right = _keys(pairs)
    if pa.types.is_integer(left.type) or not any(map(_holds_file_names, (left, right))) or _mostly_shared(left, right):
        return left, right
    bare = [pc.replace_substring_regex(side, r"^.*[/\\]|\.[A-Za-z]\w{1,3}$", "") for side in (left, right)]
    return (bare[0], bare[1]) if _mostly_shared(*bare) else (left, right)


def _holds_file_names(keys: pa.Array) -> bool:
    return bool(pc.any(pc.match_substring_regex(keys[:_KEYS_GLANCED_AT], r"[/\\]|\.[A-Za-z]\w{1,3}$")).as_py())


def _keys(pairs: list[_KeyPair]) -> tuple[pa.Array, pa.Array]:
    if len(pairs) == 1 and all(pa.types.is_integer(column.cells.type) for column in pairs[0]):
        left, right = (column.cells.cast(pa.int64(), safe=False).combine_chunks() for column in pairs[0])
        return left, right
    separator = pa.scalar(" / ", pa.large_string())
    left, right = (pc.binary_join_element_wise(*map(_key_text, side), separator) for side in zip(*pairs, strict=True))
    return left.combine_chunks(), right.combine_chunks()


def _key_text(column: Column) -> pa.ChunkedArray:
    """Trimmed, with 7.0 written as 7. A blank matches nothing."""
    texts = pc.replace_substring_regex(pc.utf8_trim_whitespace(column.texts), r"^(-?\d+)\.0+$", r"\1")
    return pc.if_else(pc.equal(texts, ""), None, texts)


def _check_unique(table: Table, name: str, keys: pa.Array) -> None:
    if pa.types.is_integer(keys.type) and np.diff(np.sort(keys.drop_null().to_numpy())).all():
        return  # sorting numbers is ten times as fast as counting them
    frequencies = keys.drop_null().value_counts()
    repeated = frequencies.field("values").filter(pc.greater(frequencies.field("counts"), 1))
    if len(repeated):
        raise AmbiguousError(
            counted(
                "Column {column} of {file} repeats {count} id: {examples}. Remove the repeats, or name the columns "
                "that together identify a row.",
                "Column {column} of {file} repeats {count} ids: {examples}. Remove the repeats, or name the columns "
                "that together identify a row.",
                len(repeated),
                column=quoted(name),
                file=table.name,
                examples=_examples(repeated),
            ),
            id=(),
        )


def _examples(keys: pa.Array) -> str:
    shown = [quoted("0" if key == 0 else str(key or "")) for key in keys[:_EXAMPLES].to_pylist()]
    if len(keys) > _EXAMPLES:
        shown.append(message("{count} more", count=amount(len(keys) - _EXAMPLES)))
    return joined(shown)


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
            free_name = next((choice for choice in choices if choice not in columns), choices[-1])
            if name in columns and name not in outputs and _repeats(columns[name], column, file.places):
                aliases[free_name] = name
            else:
                name = free_name
                columns[name] = column if name == column.name else replace(column, name=name, header=name)
            names[column.name] = name
        renamed.append(names)
    return Table(files[0].table.name, tuple(columns.values()), aliases=aliases), renamed


def _repeats(earlier: Column, column: Column, places: Ints | None) -> bool:
    """Whether a column has an earlier one's values, however they are stored, on the rows that its file has."""
    if earlier.cells.equals(column.cells):
        return True
    shared = np.arange(len(earlier)) if places is None else np.flatnonzero(places >= 0)
    for rows in (shared[:_FIRST_COMPARED], shared):
        earlier_rows, later_rows = earlier.pick(rows), column.pick(rows)
        if earlier.kind == column.kind == "number":
            is_same = np.array_equal(earlier_rows.numbers(), later_rows.numbers(), equal_nan=True)
        else:
            is_same = earlier_rows.texts.equals(later_rows.texts)
        if not is_same:
            return False
    return True
