"""One column, read on demand as distinct texts, numbers or dates."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.errors import AmbiguousError, InputError
from evalcore.options import DATE_ORDERS
from evalcore.tables.dates import DateOrderError, parse_dates, parse_hours, parse_seconds
from evalcore.tables.numbers import NotNumbersError, are_versions, parse_numbers
from evalcore.util.arrays import Bools, Floats, Ints, bincount, blocks, looked_up, spaced
from evalcore.util.cache import cached_property
from evalcore.util.messages import message
from evalcore.util.wording import amount, quoted

Kind = Literal["number", "date", "text"]
_SAMPLE_ROWS = 2_000
_FEW_ROWS_ONE_IN = 20  # for a larger share of a long column, joining its chunks is worth the time
_QUICKLY_JOINED_BYTES = 2**21  # joining this much takes no longer than fetching a sample from chunk after chunk
_CELLS_AS_SLOW_AS_A_CHUNK = 40  # fetching this many cells one by one takes about as long as one call of `take`
_NUMERIC_SHARE = 0.7  # of cells that look like numbers, beyond which the others are taken for faults
_NUMBER_SHAPE = r"^[-+−–－＋(*$€£¥.,．\pZ]{0,3}\pN[\pN\pZ.,．，'’]*([eE][+-]?\d+)?[%％)$€£¥\pZ]*$"


@dataclass(frozen=True)
class Spelling:
    """What settles 1,234 and 01/02/2024 in a file. `unit` was taken off each of the column's cells."""

    decimal: str | None = None
    dates: str | None = None
    unit: str = field(default="", compare=False)


@dataclass(frozen=True, eq=False)
class Levels:
    """A column as codes into its distinct, trimmed values. A blank has code −1."""

    codes: Ints
    values: pa.Array

    @cached_property
    def texts(self) -> list[str]:
        return self.values.to_pylist()

    @cached_property
    def sizes(self) -> Ints:
        return bincount(self.codes + 1, None, len(self.values) + 1)[1:].astype(np.intp)


@dataclass(frozen=True, eq=False)
class Column:
    """`header` is the heading as the file has it; `name` is unique in the table."""

    name: str
    header: str
    cells: pa.ChunkedArray
    spelling: Spelling

    def __len__(self) -> int:
        return len(self.cells)

    def __reduce__(self) -> tuple[object, ...]:
        """Pickles the column without its cached results."""
        return type(self), (self.name, self.header, self.cells, self.spelling)

    @property
    def type(self) -> pa.DataType:
        return self.cells.type

    def take(self, indices: Ints | pa.Array) -> "Column":
        return replace(self, cells=self.cells.take(indices))

    @cached_property
    def sample(self) -> "Column":
        """Rows from all over the column, for questions that do not need every one."""
        return self if len(self) <= _SAMPLE_ROWS else self.pick(spaced(len(self), _SAMPLE_ROWS))

    def pick(self, indices: Ints) -> "Column":
        """`take` for a few rows. Arrow's own would first join all the chunks of a text column."""
        if not len(indices) or self._is_quicker_to_join(len(indices)):
            return self.take(indices)
        if self.type == pa.string() and len(indices) < _CELLS_AS_SLOW_AS_A_CHUNK * self.cells.num_chunks:
            texts = [self.cells[row].as_py() for row in indices.tolist()]
            return replace(self, cells=pa.chunked_array([texts], pa.string()))
        starts = np.cumsum([0, *map(len, self.cells.chunks)])
        order = np.argsort(indices, kind="stable")
        parts = np.split(indices[order], np.searchsorted(indices[order], starts[1:-1]))
        picked = [
            _decoded(chunk.take(part - start))
            for chunk, part, start in zip(self.cells.chunks, parts, starts, strict=False)
            if len(part)
        ]
        return replace(self, cells=pa.chunked_array([pa.concat_arrays(picked).take(np.argsort(order))]))

    def _is_quicker_to_join(self, picked: int) -> bool:
        if self.cells.num_chunks < 2 or _FEW_ROWS_ONE_IN * picked > len(self) > _FEW_ROWS_ONE_IN * _SAMPLE_ROWS:
            return True
        is_short_text = self.type == pa.string() and self.cells.get_total_buffer_size() < _QUICKLY_JOINED_BYTES
        return bool(is_short_text and picked > self.cells.num_chunks)

    @property
    def is_typed_number(self) -> bool:
        return bool(pa.types.is_integer(self.type) or pa.types.is_floating(self.type))

    @cached_property
    def texts(self) -> pa.ChunkedArray:
        return self.cells.cast(pa.large_string())

    @cached_property
    def levels(self) -> Levels:
        flags = self._as_flags()
        if flags is not None:
            return flags
        is_coded = pa.types.is_dictionary(self.type)
        coded = (self.cells.unify_dictionaries() if is_coded else self.cells.dictionary_encode()).combine_chunks()
        codes = coded.indices.cast(_narrowest(coded.dictionary), safe=False)
        codes = (codes.fill_null(-1) if codes.null_count else codes).to_numpy()
        texts = coded.dictionary.cast(pa.large_string())
        trimmed = pc.utf8_trim_whitespace(texts)
        # Blanks, NaN and values that no row has are no levels.
        is_level = pc.fill_null(pc.not_equal(trimmed, ""), False).to_numpy(zero_copy_only=False)
        if pa.types.is_floating(coded.dictionary.type):
            is_level = is_level & ~np.isnan(coded.dictionary.to_numpy(zero_copy_only=False))
        if is_coded:
            is_used = np.zeros(len(texts) + 1, bool)
            is_used[codes] = True
            is_level = is_level & is_used[:-1]
        if is_level.all() and trimmed.equals(texts):
            return Levels(codes, texts)
        merged = pc.if_else(is_level, trimmed, None).dictionary_encode()
        new_codes = np.append(merged.indices.fill_null(-1).to_numpy(), [-1]).astype(codes.dtype)
        return Levels(looked_up(new_codes, codes), merged.dictionary)

    def _as_flags(self) -> Levels | None:
        """Typed labels that are all 0 or 1, or false or true, need no hashing."""
        if self.cells.null_count or not len(self):
            return None
        if self.is_typed_number:
            if not np.isin(self.cells[:_SAMPLE_ROWS].to_numpy(), (0, 1)).all():
                return None
            values, texts = self.cells.to_numpy(), pa.array(["0", "1"], pa.large_string())
        elif pa.types.is_dictionary(self.type) and self.cells.num_chunks == 1:
            values, texts = self.cells.chunk(0).indices.to_numpy(), self.cells.chunk(0).dictionary
            if len(texts) != 2 or texts.to_pylist() != ["false", "true"]:
                return None
        else:
            return None
        ones = values == 1
        count = np.count_nonzero(ones)
        is_mixed = 0 < count < len(values) and count == np.count_nonzero(values != 0)
        return Levels(ones.view(np.int8), texts.cast(pa.large_string())) if is_mixed else None

    @property
    def _numbers(self) -> Floats | NotNumbersError:
        """Not kept: unless the cells had to be parsed one by one, a second copy is not worth its memory."""
        if self.is_typed_number:
            if pa.types.is_float64(self.type) and self.cells.num_chunks > 1:
                # In one piece, the cells and their numbers share their memory.
                object.__setattr__(self, "cells", pa.chunked_array([self.cells.combine_chunks()]))
            values = self.cells.cast(pa.float64(), safe=False).to_numpy()
            return _as_written(values) if pa.types.is_float32(self.type) else values
        parsed = self._parsed
        if pa.types.is_dictionary(self.type) and not isinstance(parsed, NotNumbersError):
            return looked_up(parsed, self.levels.codes)
        return parsed

    @cached_property
    def _parsed(self) -> Floats | NotNumbersError:
        """A number for each cell; in a coded column, for each distinct value and then for a blank."""
        try:
            if not pa.types.is_dictionary(self.type):
                return parse_numbers(self.texts.combine_chunks(), self.spelling.decimal)
            return np.append(parse_numbers(self.levels.values, self.spelling.decimal), np.nan)
        except NotNumbersError as fault:
            if pa.types.is_dictionary(self.type):
                fault.position = int(np.argmax(self.levels.codes == fault.position))
            return fault.with_traceback(None)

    def numbers(self) -> Floats:
        """NaN marks a gap. Raises an error that names the first cell that is no number."""
        outcome = self._numbers
        if not isinstance(outcome, NotNumbersError):
            return outcome
        row = outcome.position
        cell = {"column": quoted(self.name), "value": quoted(self.text(row)), "row": amount(row + 1)}
        if outcome.ambiguous:
            raise AmbiguousError(
                message(
                    "Column {column} has {value} in row {row}, which could be thousands or decimals. Name the decimal "
                    "mark.",
                    **cell,
                ),
                decimal=(),
            )
        raise InputError(
            message(
                "Column {column} has {value} in row {row}, where a number is needed. Correct that cell, or leave it "
                "blank.",
                **cell,
            )
        )

    @cached_property
    def looks_numeric(self) -> bool:
        """Mostly numbers. A stray word should be reported, and not turn the column into text."""
        if self.is_typed_number:
            return True
        levels = self.sample.levels
        if pc.all(pc.match_substring_regex(levels.values, r"^-?\d+(\.\d+)?$")).as_py():
            return True  # the full pattern takes a millisecond to compile, which wide tables would feel
        shaped = pc.match_substring_regex(levels.values, _NUMBER_SHAPE)
        is_number = shaped.to_numpy(zero_copy_only=False)
        if not is_number.any():
            return False
        return levels.sizes[is_number].sum() > _NUMERIC_SHARE * levels.sizes.sum() or self._sample_has_only_numbers

    @property
    def _sample_has_only_numbers(self) -> bool:
        outcome = self.sample._numbers
        return not isinstance(outcome, NotNumbersError) or outcome.ambiguous

    @cached_property
    def _days(self) -> Floats | DateOrderError | None:
        if pa.types.is_date(self.type) or pa.types.is_timestamp(self.type):
            return self.cells.cast(pa.date32(), safe=False).cast(pa.int32()).cast(pa.float64()).to_numpy()
        if self.is_typed_number or (self.sample is not self and self.sample._days is None):
            return None
        try:
            days = parse_dates(self.levels.values, self.spelling.dates)
        except DateOrderError as doubt:
            return doubt.with_traceback(None)
        return None if days is None else looked_up(np.append(days, np.nan), self.levels.codes)

    @cached_property
    def kind(self) -> Kind:
        if self.is_typed_number:
            return "text" if pa.types.is_integer(self.type) and self._is_code else "number"
        if self.looks_numeric and self._sample_has_only_numbers and not isinstance(self._parsed, NotNumbersError):
            return "text" if self._is_code else "number"
        return "text" if self._days is None else "date"

    @property
    def _is_code(self) -> bool:
        """Digits that a number would not keep: a postcode's leading zero, the end of a long id, or the 0 of 3.10."""
        levels = self.sample.levels
        is_long = pc.any(pc.match_substring_regex(levels.values, r"^(0\d+|\d{16,})$")).as_py()
        return bool(is_long) or (len(levels.values) <= len(self.sample) / 2 and are_versions(levels.texts))

    def quantities(self, indices: Ints | slice | None = None) -> Floats:
        """Numbers, or days since 1970 for dates. Asking for some rows spares converting the rest."""
        if indices is None:
            return self._checked_days() if self.kind == "date" else self.numbers()
        if self.is_typed_number:
            part = replace(self, cells=self.cells[indices]) if isinstance(indices, slice) else self.pick(indices)
            return part.numbers()
        if self.kind == "number" and pa.types.is_dictionary(self.type):
            return looked_up(np.asarray(self._parsed), self.levels.codes[indices])
        return self.quantities()[indices]

    def passing(self, test: Callable[[Floats], Bools]) -> Bools:
        """`test` on the `quantities`. A coded column tests each distinct number once."""
        if self.kind == "number" and pa.types.is_dictionary(self.type):
            return looked_up(test(np.asarray(self._parsed)), self.levels.codes)
        if self.is_typed_number and len(self):  # in blocks, or whole numbers would first be copied as floats
            return np.concatenate([test(self.quantities(part)) for part in blocks(len(self))])
        return test(self.quantities())

    def _checked_days(self) -> Floats:
        if not isinstance(self._days, np.ndarray):
            raise AmbiguousError(
                message(
                    "The dates in {column} read both day-first and month-first. Say which.", column=quoted(self.name)
                ),
                dates=DATE_ORDERS,
            )
        return self._days

    @cached_property
    def has_hours(self) -> bool:
        """Whether these are dates with a time of day that varies."""
        if self.is_typed_number or not pc.any(pc.match_substring_regex(self.sample.texts, r"\d:\d\d")).as_py():
            return False
        return self.sample.kind == "date" and len(parse_hours(self.sample.texts).drop_null().unique()) > 1

    @cached_property
    def hours(self) -> "Column":
        """The hour of each time, on the clock that it was written by."""
        name, is_typed = f"hour({self.name})", pa.types.is_timestamp(self.type)
        return Column(name, name, pc.hour(self.cells) if is_typed else parse_hours(self.texts), Spelling())

    @cached_property
    def instants(self) -> Floats:
        """`quantities`, with the time of day as a part of a day."""
        if not self.has_hours:
            return self.quantities()
        seconds = pc.add(pc.multiply(self.hours.cells, 3_600), parse_seconds(self.texts)).fill_null(0).to_numpy()
        return self.quantities() + seconds / 86_400

    def text(self, row: int) -> str:
        return str(self.cells.slice(row, 1).cast(pa.large_string())[0].as_py() or "").strip()

    def typed(self, indices: Ints) -> pa.ChunkedArray | pa.Array:
        """These rows for a data frame: numbers as numbers, the rest as written."""
        if self.is_typed_number or self.kind != "number":
            return _decoded(self.pick(indices).cells)
        values = pa.array(self.quantities(indices), from_pandas=True)
        return values.cast(pa.int64()) if self.is_whole and not values.null_count else values

    @cached_property
    def is_whole(self) -> bool:
        if pa.types.is_integer(self.type):
            return True
        if self.sample is not self and self._sample_has_only_numbers and not self.sample.is_whole:
            return False
        values = self._numbers if self.is_typed_number else self._parsed
        if isinstance(values, NotNumbersError):
            return False
        return not (np.abs(values) > 2**53).any() and bool(np.array_equal(values, np.floor(values), equal_nan=True))


def compacted(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Codes in one piece, with one list of values, and no wider than they need be."""
    if not pa.types.is_dictionary(cells.type) or cells.num_chunks < 2:
        return cells
    coded = cells.unify_dictionaries()
    values = coded.chunk(0).dictionary
    codes = pa.chunked_array([chunk.indices for chunk in coded.chunks]).cast(_narrowest(values))
    return pa.chunked_array([pa.DictionaryArray.from_arrays(codes.combine_chunks(), values, safe=False)])


def _narrowest(values: pa.Array) -> pa.DataType:
    """The type of a code into these values."""
    if len(values) < 2**7 - 1:
        return pa.int8()
    return pa.int16() if len(values) < 2**15 - 1 else pa.int32()


def _as_written(values: Floats) -> Floats:
    """A float32 0.7 is 0.69999999, which a threshold of 0.7 would not flag."""
    with np.errstate(over="ignore", invalid="ignore"):
        # From 8 on, the gap between two float32 numbers reaches the sixth decimal.
        short = np.where(np.abs(values) < 8, values.round(6), values.round(3))
        return np.where(short.astype(np.float32) == values, short, values)


def _decoded(cells: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    return cells.cast(cells.type.value_type) if pa.types.is_dictionary(cells.type) else cells
