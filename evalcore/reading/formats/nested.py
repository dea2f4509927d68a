"""Cells that hold more than one value, such as a score for each class, as plain columns."""

import ast
import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.errors import InputError
from evalcore.media.album import PICTURE_SIGNATURES
from evalcore.reading.formats.source import check_nested, check_unpacked, check_width
from evalcore.tables.column import Column, Spelling
from evalcore.tables.numbers import MISSING_NUMBERS
from evalcore.tables.opaque import FEWEST_DIMENSIONS, OpaqueColumn
from evalcore.tables.profile import profile
from evalcore.tables.vocabulary import EMBEDDING_HEADERS, OUTPUT_ROLES, meaning
from evalcore.util.arrays import distinct
from evalcore.util.messages import message
from evalcore.util.wording import amount, quoted

ARROW_ERRORS = (pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError, OverflowError)
_LITERAL_ERRORS = (SyntaxError, ValueError, TypeError, RecursionError, MemoryError)
_NUMBER = r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?"
_VECTOR = re.compile(r"(?:DenseVector\(|array\(|tensor\()?\[([-+\w.,\s]*)\]\)?")
_WRAPPED = re.compile(rf"(?:tensor|np\.[a-z]+\d*)\(({_NUMBER})(?:, [^()]*)?\)")  # as PyTorch and NumPy print a number
_SCORED_LABELS = re.compile(r"\[?\s*\{(?>.*?:\s*[-\d]).*\}\s*\]?", re.DOTALL)
_SAMPLE_ROWS = 200
_USUAL_SHARE = 0.9  # of cells with a score for each class, beyond which the others are reported as faults
_MOST_OBJECTS = 4  # in a list, for their fields to become columns

_Named = Iterator[tuple[str, pa.ChunkedArray]]


def as_texts(values: Iterable[object]) -> pa.ChunkedArray:
    import pandas as pd

    texts = [None if value is pd.NA else _as_text(value) for value in values]
    return pa.chunked_array([pa.array(texts, pa.large_string())])


def _spelled_out(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    pa.array([0]).to_pandas()  # Arrow needs pandas for nanoseconds, and the command line starts without it
    return as_texts(cells.to_pylist())


def _as_text(value: object) -> str | None:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    if isinstance(value, list | tuple | set | frozenset | np.ndarray):
        items = [item.item() if isinstance(item, np.generic) else item for item in value]
        items = [str(item) if isinstance(item, dict) else item for item in items]  # each record may be one label
        value = json.dumps(items, default=str, ensure_ascii=False)
    return str(value).encode(errors="replace").decode()  # JSON can spell half of a surrogate pair


def flattened(name: str, cells: pa.ChunkedArray) -> _Named:
    """Plain columns for a typed one: a column for each field, or for each place in a vector."""
    kind = cells.type
    if pa.types.is_struct(kind):
        yield from _fields(name, cells)
    elif pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        yield from _items(name, cells)
    elif pa.types.is_dictionary(kind) and kind.value_type in (pa.string(), pa.large_string(), pa.string_view()):
        yield name, cells if _has_usable_codes(cells) else cells.cast(pa.dictionary(pa.int32(), pa.string()))
    elif pa.types.is_dictionary(kind):
        values = [chunk.dictionary_decode() for chunk in cells.chunks]
        yield from flattened(name, pa.chunked_array(values, kind.value_type))
    elif pa.types.is_boolean(kind):
        codes = cells.cast(pa.int32()).combine_chunks()
        yield name, pa.chunked_array([pa.DictionaryArray.from_arrays(codes, ["false", "true"], safe=False)])
    elif pa.types.is_timestamp(kind) and kind.tz:
        yield name, pc.local_timestamp(cells)
    elif kind in (pa.binary(), pa.large_binary(), pa.binary_view()) and _holds_pictures(cells):
        yield name, cells.cast(pa.large_binary())
    elif pa.types.is_float16(kind):
        yield name, cells.cast(pa.float64())
    elif _is_number(kind) or pa.types.is_date(kind) or pa.types.is_timestamp(kind):
        yield name, cells
    else:
        try:
            yield name, cells.cast(pa.large_string())
        except ARROW_ERRORS:
            yield name, _spelled_out(cells)


def _has_usable_codes(cells: pa.ChunkedArray) -> bool:
    """Chunks with values of their own may need wider codes once they are joined."""
    kind = cells.type
    if kind.value_type != pa.string() or not pa.types.is_signed_integer(kind.index_type) or kind.ordered:
        return False
    return all(chunk.dictionary.equals(cells.chunk(0).dictionary) for chunk in cells.chunks)


def _holds_pictures(cells: pa.ChunkedArray) -> bool:
    return any(cell and cell.startswith(PICTURE_SIGNATURES) for cell in cells[:20].to_pylist())


def _is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind))


def _fields(name: str, cells: pa.ChunkedArray) -> _Named:
    parts = dict(zip(cells.type.names, cells.flatten(), strict=True))
    if not {"type", "values"} <= parts.keys():
        for field, part in parts.items():
            yield from flattened(f"{name}.{field}", part)
    elif all(kind in (1, None) for kind in parts["type"].to_pylist()):  # Spark's dense vector
        yield from flattened(name, parts["values"])
    else:
        yield name, _spelled_out(cells)


def _items(name: str, cells: pa.ChunkedArray) -> _Named:
    item = cells.type.value_type
    sizes = pc.list_value_length(cells).drop_null().unique().to_pylist()
    is_numeric = _is_number(item) or pa.types.is_boolean(item)
    fields = _label_and_score(item)
    if is_numeric and len(sizes) == 1 and _is_vector(name, cells.drop_null()[:_SAMPLE_ROWS].to_pylist()):
        for place, part in enumerate(_place_names(name, sizes[0])):
            yield from flattened(part, pc.list_element(cells, place))
    elif pa.types.is_floating(item) and len(sizes) == 1 and sizes[0] >= FEWEST_DIMENSIONS:
        yield name, cells.cast(pa.large_list(pa.float32()))
    elif meaning(name).role in OUTPUT_ROLES and len(sizes) == 1 and sizes[0] and fields:
        yield from _scored_labels(name, cells, *fields)
    elif pa.types.is_struct(item) and 0 < max(sizes, default=0) <= _MOST_OBJECTS:
        padded = pc.list_slice(cells, 0, max(sizes), return_fixed_size_list=True)
        for place in range(max(sizes)):
            yield from flattened(f"{name}[{place}]", pc.list_element(padded, place))
    else:
        yield name, _spelled_out(cells)


def _is_vector(header: str, lists: Sequence[Sequence[float | None]]) -> bool:
    """Whether lists of numbers hold a score or a flag for each class, and not a set of labels."""
    role = None if EMBEDDING_HEADERS.search(header) else meaning(header).role
    values = {value for row in lists for value in row if value is not None}
    if not values or len({len(row) for row in lists}) > 1 or role in (None, "id"):
        return False
    are_flags = values <= {0, 1} and any(list(row) != [0, 1] for row in lists)
    return role == "score" or are_flags or any(value % 1 for value in values)


def _place_names(name: str, size: int) -> list[str]:
    """A vector of one, such as a sigmoid's output, is no score for class 0."""
    check_width(size)
    return [name] if size == 1 else [f"{name}[{place}]" for place in range(size)]


def _label_and_score(item: pa.DataType) -> tuple[str, str] | None:
    if not pa.types.is_struct(item) or item.num_fields != 2:
        return None
    label, score = sorted(item, key=lambda field: pa.types.is_floating(field.type))
    return (label.name, score.name) if pa.types.is_floating(score.type) else None


def _scored_labels(name: str, cells: pa.ChunkedArray, label: str, score: str) -> _Named:
    """Lists of {label, score}: a column a class where each row has every class, else the best of each row."""
    items = pc.list_flatten(cells)
    has_score = pc.struct_field(items, score).is_valid()
    items = items.filter(has_score)
    row = pc.list_parent_indices(cells).filter(has_score).to_numpy()
    coded = pc.struct_field(items, label).combine_chunks().dictionary_encode(null_encoding="encode")
    classes, code = list(map(str, coded.dictionary.to_pylist())), coded.indices.to_numpy()
    scores = pc.struct_field(items, score).cast(pa.float64()).to_numpy()
    sizes = np.bincount(row, minlength=len(cells))
    has_each_once = len(distinct(row * len(classes) + code)) == len(row) and np.isin(sizes, (0, len(classes))).all()
    if len(classes) > 1 and has_each_once:
        check_width(len(classes))
        table = np.zeros((len(classes), len(cells)))
        table[code, row] = scores
        for key, values in sorted(zip(classes, table, strict=True), key=lambda pair: pair[0]):
            yield f"{name}.{key}", pa.chunked_array([pa.array(values, mask=sizes == 0)])
    else:
        best_first = np.append(np.lexsort((-scores, row)), 0)  # the 0 is for empty rows at the end
        row_starts = np.cumsum(sizes) - sizes
        best = pa.array(best_first[row_starts], mask=sizes == 0)
        yield f"{name}.label", pa.chunked_array([pa.array(classes, pa.large_string()).take(pa.array(code).take(best))])
        yield f"{name}.score", pa.chunked_array([pa.array(scores).take(best)])


def unpacked(column: Column) -> list[Column]:
    """Plain columns for text that spells several values: Spark's [0.1,0.9], NumPy's [0.1 0.9] or {"cat": 0.1}."""
    role = profile(column).role
    if column.is_typed_number or role in (None, "id") or isinstance(column, OpaqueColumn):
        return [column]
    texts = column.sample.levels.texts[:_SAMPLE_ROWS]
    if texts and all(map(_WRAPPED.fullmatch, texts)):
        return [replace(column, cells=pc.replace_substring_regex(column.texts, f"^{_WRAPPED.pattern}$", r"\1"))]
    vectors = [_vector(text) for text in texts]
    if all(vectors) and _is_vector(column.header, vectors):
        parts = _vector_places(column, len(vectors[0]))
    elif role == "score" and sum(map(bool, map(_SCORED_LABELS.fullmatch, texts))) > _USUAL_SHARE * len(texts):
        parts = _literals(column, are_needed=True)
    elif texts and all((role in OUTPUT_ROLES and _SCORED_LABELS.fullmatch(t)) or t.startswith('{"') for t in texts):
        parts = _literals(column)
    else:
        return [column]
    return [Column(name, name, cells, Spelling(".")) for name, cells in parts]


def _vector(text: str) -> list[float]:
    match = _VECTOR.fullmatch(text)
    if match is None:
        return []
    cells = match[1].lower().replace("true", "1").replace("false", "0").replace(",", " ").split()
    return list(map(float, cells)) if all(re.fullmatch(_NUMBER, cell) for cell in cells) else []


def _vector_places(column: Column, size: int) -> _Named:
    inside = pc.utf8_trim_whitespace(pc.replace_substring_regex(column.texts, r"^[^\[]*\[|\].*$|,", " "))
    parts = pc.utf8_split_whitespace(pc.if_else(pc.equal(inside, ""), None, inside))
    odd_row = pc.index(pc.not_equal(pc.list_value_length(parts), size), True).as_py()
    if odd_row >= 0:
        raise InputError(
            message(
                "Column {column} holds lists of {count} numbers, but not in row {row}. Give every row a number for "
                "each class.",
                column=quoted(column.name),
                count=size,
                row=amount(odd_row + 1),
            )
        )
    for place, name in enumerate(_place_names(column.header, size)):
        yield name, pc.list_element(parts, place)


def _literals(column: Column, *, are_needed: bool = False) -> _Named:
    """A column that cannot be taken apart stays text, unless its values `are_needed`."""
    try:
        values = _parsed(column.levels.values[:_SAMPLE_ROWS], len(column))
        if len(column.levels.values) > _SAMPLE_ROWS:
            values = _parsed_alike(column.levels.values, values.type) or _parsed(column.levels.values, len(column))
    except InputError:
        raise
    except (*_LITERAL_ERRORS, *ARROW_ERRORS):
        if are_needed:
            _check_literals(column)
        yield column.header, column.cells
    else:
        codes = column.levels.codes
        yield from flattened(column.header, pa.chunked_array([values.take(pa.array(codes, mask=codes < 0))]))


def _check_literals(column: Column) -> None:
    for code, text in enumerate(column.levels.texts):
        try:
            is_sound = isinstance(_literal(text), dict | list | None)
        except _LITERAL_ERRORS:
            is_sound = False
        if not is_sound:
            raise InputError(
                message(
                    "Column {column} holds a score for each class, but has {value} in row {row}. Correct that cell, or "
                    "leave it blank.",
                    column=quoted(column.name),
                    value=quoted(text),
                    row=amount(int(np.argmax(column.levels.codes == code)) + 1),
                )
            )


def _parsed(texts: pa.Array, rows: int) -> pa.Array:
    literals = list(map(_literal, texts.to_pylist()))
    check_unpacked(8 * check_nested(literals) * rows)
    return pa.array(literals)


def _parsed_alike(texts: pa.Array, kind: pa.DataType) -> pa.Array | None:
    """By Arrow, which is many times as fast, if every text is JSON of this shape once it has JSON's quotes."""
    import pyarrow.json

    if not pc.any(pc.match_substring(texts, '"')).as_py():
        if pc.any(pc.match_substring(texts, "'")).as_py():
            texts = pc.replace_substring(texts, "'", '"')
        else:  # keys that are numbers
            texts = pc.replace_substring_regex(texts, r"(\d+):", r'"\1":')
    start, end, nothing = (pa.scalar(text, texts.type) for text in ('{"cell":', "}\n", ""))
    lines = pc.binary_join_element_wise(start, texts, end, nothing)
    content = lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()]
    options = pyarrow.json.ParseOptions(pa.schema({"cell": kind}), unexpected_field_behavior="error")
    try:
        table = pyarrow.json.read_json(pa.BufferReader(content), parse_options=options)
        table.validate(full=True)
    except ARROW_ERRORS:
        return None
    return table["cell"].combine_chunks() if len(table) == len(texts) else None


def _literal(text: str) -> object:
    if text.casefold() in MISSING_NUMBERS:
        return None
    value = json.loads(text) if text.startswith(('{"', '[{"')) else ast.literal_eval(text)
    return {str(key): item for key, item in value.items()} if isinstance(value, dict) else value
