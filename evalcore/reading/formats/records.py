"""JSON and JSON Lines, in the shapes that pandas and most loggers write."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from evalcore.errors import InputError, Notice
from evalcore.reading.formats.cells import Cells
from evalcore.reading.formats.frames import column_of, from_arrow
from evalcore.reading.formats.named_arrays import from_arrays, stacked
from evalcore.reading.formats.nested import ARROW_ERRORS
from evalcore.reading.formats.source import BLOCK_BYTES, LONGEST_LINE, Source, check_nested, check_unpacked, check_width
from evalcore.reading.formats.text import Text
from evalcore.tables.vocabulary import MODEL_WORDS, meaning, words
from evalcore.util.messages import message
from evalcore.util.wording import amount, listed, sentences

_VISIBLE = re.compile(r"\S")
_PART = "part"  # the column that says which of a file's tables a row came from
_MOST_TABLES = 19  # more objects than this are rows, under their ids
_FEWEST_IN_A_BATCH = 20
_FEWEST_IN_A_COLUMN = 10  # a shorter list is more likely one row's value


def looks_like_json(head: str) -> bool:
    start = "".join(head[:200].split())
    return start.startswith(('{"', "[{", "[[", "{}")) or start == "[]"


def read_json(text: Text) -> Cells:
    return replace(_cells(text), options=("encoding",))


def _cells(text: Text) -> Cells:
    first, _, rest = text.head().lstrip().replace("\r", "\n").partition("\n")
    is_lines = first.rstrip().endswith("}") and rest.lstrip().startswith("{")
    if is_lines and text.encoding == "utf-8":
        # On mixed types in a column, or a fault, Python's parser reads on or says where it is.
        with suppress(*ARROW_ERRORS, json.JSONDecodeError):
            return from_arrow(_read_lines(text.source))
    with text.open() as file:
        content = file.read().lstrip("\ufeff")
    try:
        documents = list(_documents(content))
    except json.JSONDecodeError as error:
        fault = message("Line {line} is not valid JSON: {reason}.", line=amount(error.lineno), reason=error.msg)
        cut = message("The file looks cut short.") if content.rstrip()[-1] not in "]}" else ""
        raise InputError(sentences(fault, cut, message("Export it again."))) from error
    except ValueError as error:
        raise InputError(message("The file holds a number with thousands of digits. Put quotes round it.")) from error
    return _from_document(documents if len(documents) > 1 else documents[0])


def _documents(content: str) -> Iterator[Any]:
    """One after another, whether each takes one line or many."""
    decoder, end = json.JSONDecoder(), 0
    while start := _VISIBLE.search(content, end):
        document, end = decoder.raw_decode(content, start.start())
        yield document


def _read_lines(source: Source) -> pa.Table:
    """Arrow crashes on deep nesting and has no limit on fields, so it gets only shapes that have been checked."""
    parts: list[pa.Table] = []
    schema, rows = pa.schema([]), 0
    with source.open() as file:
        while block := file.read(8 * BLOCK_BYTES if parts else BLOCK_BYTES // 4):
            block += file.readline(LONGEST_LINE)
            rows += block.count(b"\n")
            check_unpacked(8 * rows * _width(schema))
            try:
                part = _parsed(block, explicit_schema=schema, unexpected_field_behavior="error")
            except pa.ArrowInvalid:
                check_nested([json.loads(line, parse_int=len) for line in block.splitlines() if line.strip()])
                part = _parsed(block)
                as_written = pa.schema(map(_without_times, part.schema))
                if as_written != part.schema:
                    part = _parsed(block, explicit_schema=as_written)
                schema = pa.unify_schemas([schema, part.schema], promote_options="permissive")
                check_width(_width(schema))
                check_unpacked(8 * rows * _width(schema))
            if any(map(_is_beyond_int64, part.columns)):
                raise OverflowError  # Arrow has rounded a long id
            parts.append(part)
    return pa.concat_tables(parts, promote_options="permissive")


def _is_beyond_int64(cells: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_floating(cells.type) and (pc.max(cells).as_py() or 0) >= 2**63)


def _parsed(block: bytes, **options: object) -> pa.Table:
    table = pyarrow.json.read_json(pa.BufferReader(block), parse_options=pyarrow.json.ParseOptions(**options))
    table.validate(full=True)  # Arrow miscounts lists that hold only nulls
    return table


def _without_times(field: pa.Field) -> pa.Field:
    """Arrow would move a time with an offset to UTC, and so to another hour or day."""
    if pa.types.is_struct(field.type):
        return field.with_type(pa.struct(map(_without_times, field.type)))
    return field.with_type(pa.string()) if pa.types.is_timestamp(field.type) else field


def _width(fields: Iterable[pa.Field]) -> int:
    return sum(_width(map(field.type.field, range(field.type.num_fields))) or 1 for field in fields)


def _from_document(document: Any) -> Cells:
    if isinstance(document, list):
        return _from_rows(document)
    parts = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return _from_rows([document["columns"], *document["data"]])
    is_row_by_key = len(parts) > _MOST_TABLES and all(isinstance(part, dict) for part in parts)
    every_table = {} if is_row_by_key else dict(_tables_in(document))
    if tables := _tables_with_outputs(every_table):
        read = {name: _from_document(table) for name, table in tables.items()}
        cells = stacked(read, _PART) if len(read) > 1 else next(iter(read.values()))
        others = [name for name in every_table if name not in tables]
        notices = [Notice(message("Left out the other lists, {names}.", names=listed(others)))] if others else []
        return replace(cells, notices=[*cells.notices, *notices])
    if parts and all(isinstance(part, dict) for part in parts):
        if all(key.isdecimal() for key in document) or len(parts) > len(parts[0]):
            return _from_rows([{"(index)": key, **row} for key, row in document.items()])
        keys = list(dict.fromkeys(key for part in parts for key in part))
        check_width(len(parts))
        check_unpacked(8 * len(keys) * len(parts))
        return _from_columns({"(index)": keys} | {name: list(map(part.get, keys)) for name, part in document.items()})
    lists = {name: part for name, part in document.items() if isinstance(part, list)}
    for name, part in document.items():  # such as the predictions of each model
        if isinstance(part, dict) and meaning(name).role:
            lists |= {f"{name}.{key}": values for key, values in part.items() if isinstance(values, list)}
    return from_arrays(lists) if len(lists) > 1 or len(lists) == len(parts) else _from_rows([document])


def _tables_in(document: dict[str, Any], path: str = "") -> Iterator[tuple[str, Any]]:
    """The lists of objects, or objects of lists, that lie nearest the top. Each comes with the keys that lead to it."""
    for name, part in document.items():
        are_rows = isinstance(part, list) and part and isinstance(part[0], dict)
        if are_rows or (isinstance(part, dict) and _are_columns(part)):
            yield f"{path}{name}", part
        elif isinstance(part, dict):
            yield from _tables_in(part, f"{path}{name}.")


def _are_columns(part: dict[str, Any], fewest: int = _FEWEST_IN_A_COLUMN) -> bool:
    lists = [name for name, values in part.items() if isinstance(values, list) and len(values) >= fewest]
    roles = {meaning(name).role for name in lists} - {None, "id"}
    return len(roles) > 1 or ("truth" in roles and any(MODEL_WORDS.fullmatch(" ".join(words(name))) for name in lists))


def _lines_of(record: dict[str, Any]) -> list[dict[str, Any]]:
    """A model's or a fold's record, whose lists hold a value for each row."""
    size = max(
        (len(value) for name, value in record.items() if isinstance(value, list) and meaning(name).role), default=1
    )
    check_unpacked(8 * size * len(record))
    lists = {name: value for name, value in record.items() if isinstance(value, list) and len(value) == size}
    shared = {name: value for name, value in record.items() if not isinstance(value, list | dict)}
    return [shared | {name: values[line] for name, values in lists.items()} for line in range(size)]


def _tables_with_outputs(tables: dict[str, Any]) -> dict[str, Any]:
    """Beside the predictions, a log may list settings, classes or results."""
    if len(tables) < 2:
        return tables
    fields = {name: set(table[0] if isinstance(table, list) else table) for name, table in tables.items()}
    roles = {name: len({meaning(field).role for field in fields[name]} - {None, "id"}) for name in tables}
    best = max(tables, key=lambda name: (min(roles[name], 2), len(tables[name])))
    return {name: table for name, table in tables.items() if fields[name] == fields[best]}


def _from_columns(columns: dict[str, list[Any]]) -> Cells:
    return from_arrow(pa.table({name: column_of(values) for name, values in columns.items()}))


def _from_rows(rows: list[Any]) -> Cells:
    if rows and all(isinstance(row, list) and len(row) == len(rows[0]) for row in rows):
        rows = [dict(zip(map(str, rows[0]), row, strict=True)) for row in rows[1:]]
    if not all(isinstance(row, dict) for row in rows):
        raise InputError(
            message(
                "The JSON file holds no table. Write a list of objects, such as {example}.",
                example='[{"actual": 1, "score": 0.9}]',
            )
        )
    if rows and all(_are_columns(row, max(2 * len(rows), _FEWEST_IN_A_BATCH)) for row in rows):
        rows = [line for row in rows for line in _lines_of(row)]
    names = dict.fromkeys(name for row in rows for name in row)
    check_width(len(names))
    check_unpacked(8 * len(names) * len(rows))
    return _from_columns({name: [row.get(name) for row in rows] for name in names})
