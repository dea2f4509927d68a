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

from evalcore.errors import InputError
from evalcore.reading.formats.frames import column_of, from_arrow
from evalcore.reading.formats.nested import ARROW_ERRORS
from evalcore.reading.formats.source import BLOCK_BYTES, LONGEST_LINE, Source, check_nested, check_unpacked, check_width
from evalcore.reading.formats.text import Text
from evalcore.reading.formats.tidy import Cells


def looks_like_json(head: str) -> bool:
    start = "".join(head[:200].split())
    return start.startswith(('{"', "[{", "[[", "{}")) or start == "[]"


def read_json(text: Text) -> Cells:
    return replace(from_arrow(_table(text)), options=("encoding",))


def _table(text: Text) -> pa.Table:
    first, _, rest = text.head().lstrip().replace("\r", "\n").partition("\n")
    is_lines = first.rstrip().endswith("}") and rest.lstrip().startswith("{")
    if is_lines and text.encoding == "utf-8":
        # On mixed types in a column, or a fault, Python's parser reads on or says where it is.
        with suppress(*ARROW_ERRORS, json.JSONDecodeError):
            return _read_lines(text.source)
    with text.open() as file:
        content = file.read().lstrip("\ufeff")
    documents = []
    for offset, document in enumerate(re.split(r"\r\n?|\n", content) if is_lines else [content]):
        try:
            if document.strip():
                documents.append(json.loads(document))
        except json.JSONDecodeError as error:
            cut = " The file looks cut short." if content.rstrip()[-1] not in "]}" else ""
            raise InputError(
                f"Line {offset + error.lineno:,} is not valid JSON: {error.msg}.{cut} Export it again."
            ) from error
        except ValueError as error:
            raise InputError("The file holds a number with thousands of digits. Put quotes round it.") from error
    columns = _columns(documents if is_lines else documents[0])
    return pa.table({name: column_of(values) for name, values in columns.items()})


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


def _columns(document: Any) -> dict[str, list[object]]:
    if isinstance(document, list):
        return _from_rows(document)
    parts = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return _from_rows([document["columns"], *document["data"]])
    tables = list(_tables_in(document))
    if len(tables) == 1:
        return _from_rows(tables[0])
    if parts and all(isinstance(part, dict) for part in parts):
        if all(key.isdecimal() for key in document) or len(parts) > len(parts[0]):
            return _from_rows([{"(index)": key, **row} for key, row in document.items()])
        keys = list(dict.fromkeys(key for part in parts for key in part))
        check_width(len(parts))
        check_unpacked(8 * len(keys) * len(parts))
        return {"(index)": keys} | {name: [part.get(key) for key in keys] for name, part in document.items()}
    lists = {name: part for name, part in document.items() if isinstance(part, list)}
    if len(lists) > 1:
        if len({len(part) for part in lists.values()}) > 1:
            raise InputError("The lists in the JSON file differ in length. Give each one a value for every row.")
        return lists
    return lists if len(lists) == len(parts) else _from_rows([document])


def _tables_in(document: dict[str, object]) -> Iterator[list[object]]:
    """The lists of objects that lie nearest the top."""
    tables = [part for part in document.values() if isinstance(part, list) and part and isinstance(part[0], dict)]
    if tables:
        yield from tables
        return
    for part in document.values():
        if isinstance(part, dict):
            yield from _tables_in(part)


def _from_rows(rows: list[Any]) -> dict[str, list[object]]:
    if rows and all(isinstance(row, list) and len(row) == len(rows[0]) for row in rows):
        rows = [dict(zip(map(str, rows[0]), row, strict=True)) for row in rows[1:]]
    if not all(isinstance(row, dict) for row in rows):
        raise InputError(
            'The JSON file holds no table. Write a list of objects, such as [{"actual": 1, "score": 0.9}].'
        )
    names = dict.fromkeys(name for row in rows for name in row)
    check_width(len(names))
    check_unpacked(8 * len(names) * len(rows))
    return {name: [row.get(name) for row in rows] for name in names}
