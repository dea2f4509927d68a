"""A push as the fields and files of a web form. Nothing in a field is ever taken for a path."""

import io
import json
from argparse import ArgumentTypeError
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from evalcore.errors import InputError
from evalcore.options import FILE_OPTIONS, PUSH_OPTIONS
from evalcore.reading.cost_matrix import read_costs
from evalcore.reading.formats.files import read_table
from evalcore.reading.formats.source import FileOptions, Source
from evalcore.reading.rule_file import rule_document
from evalcore.tables.table import ROLES_ATTRIBUTE, Table
from evalcore.util.wording import listed, quoted
from evalcore.view.kinds import CostRows, several
from evalcore.workspace import isolated
from evalcore.workspace.ingest import given_options

FRAME = "data frame"  # the name of a file that was made from one
_LIST = ".json"  # ends the name of a field that holds a JSON list, for labels with the usual separator in them
_PAIRS = ("map", "name")
Fields = list[tuple[str, str]]
Files = list[tuple[str, Source]]


def as_source(data: Any, name: str = FRAME) -> Source:
    if isinstance(data, str | Path):
        return Source.from_path(Path(data).expanduser())
    table: Table = read_table(data, FileOptions())
    metadata = {"pandas": json.dumps({"attributes": {ROLES_ATTRIBUTE: table.roles}})} if table.roles else None
    cells = pa.table({column.name: column.cells for column in table}, metadata=metadata)
    file = io.BytesIO()
    pyarrow.parquet.write_table(cells, file)
    return Source.from_bytes(f"{name}.parquet", file.getvalue())


def as_form(data: Sequence[Any], options: Mapping[str, Any]) -> tuple[Fields, Files]:
    fields, files = [], [("file", as_source(table)) for table in data]
    for name, value in given_options(options).items():
        if name == "costs":
            files.append((name, _cost_file(read_costs(value))))
        elif name == "rule":
            files.append((name, Source.from_bytes("rule.json", json.dumps(rule_document(value)).encode())))
        elif name == "order" and not isinstance(value, str):
            classes = several(value)
            has_comma = any("," in label for label in classes)
            fields.append((name + _LIST, json.dumps(classes)) if has_comma else (name, ",".join(classes)))
        elif name in FILE_OPTIONS:
            files.append((name, as_source(value)))
        elif isinstance(value, Mapping) or (isinstance(value, list) and all(isinstance(pair, tuple) for pair in value)):
            fields += [_pair_field(name, str(key), str(item)) for key, item in dict(value).items()]
        else:
            fields += [(name, text) for text in several(value)]
    return fields, files


def _cost_file(costs: CostRows) -> Source:
    import pandas as pd

    matrix = dict(costs)
    text = pd.DataFrame(matrix.values(), list(matrix), list(matrix)).to_csv(index_label="true class")
    return Source.from_bytes("costs.csv", text.encode())


def _pair_field(name: str, key: str, item: str) -> tuple[str, str]:
    if name in _PAIRS and ("=" in key or key.endswith(("<", ">"))):
        return name + _LIST, json.dumps([key, item])
    return name, f"{key}={item}"


def _listed_value(name: str, text: str) -> tuple[str, ...]:
    try:
        items = json.loads(text)
    except RecursionError:
        items = None
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise ValueError("it must be a JSON list of texts")
    if name != "order" and not (name in _PAIRS and len(items) == 2):
        raise ValueError("it takes no such list")
    return tuple(items)


def _read_field(written: str, text: str) -> tuple[str, object]:
    """The name of the option that a field stands for, and its value."""
    name = written.removesuffix(_LIST).replace("-", "_")
    if name not in PUSH_OPTIONS:
        similar = get_close_matches(name[:50], PUSH_OPTIONS, 1)
        hint = f"Did you mean {quoted(similar[0])}?" if similar else "It takes those of evalcore push."
        raise InputError(f"A push has no option {quoted(written)}. {hint}")
    if name in FILE_OPTIONS:
        raise InputError(f"A push takes no text for {quoted(written)}. Send the file itself.")
    option = PUSH_OPTIONS[name]
    try:
        if written.endswith(_LIST):
            return name, _listed_value(name, text)
        if option.metavar or option.choices:
            return name, option.read(text)
    except (ValueError, ArgumentTypeError) as error:
        raise InputError(f"Cannot read {quoted(text)} for {name}: {error}.") from error
    return name, text.casefold() not in ("false", "0")


def from_form(fields: Fields, files: Files) -> tuple[list[Source], dict[str, Any]]:
    """The sources in the order that a draft wants, and the options."""
    options: dict[str, Any] = {}
    for written, text in fields:
        name, value = _read_field(written, text)
        if PUSH_OPTIONS[name].repeats:
            options.setdefault(name, []).append(value)
        else:
            options[name] = value
    options |= {name: isolated.run(read_costs, source) for name, source in files if name == "costs"}
    options |= {name: isolated.run(rule_document, source) for name, source in files if name == "rule"}
    files = [(name, source) for name, source in files if name not in ("costs", "rule")]
    order = ("truth_file", "file", "tune_on", "images")
    if unknown := [name for name, _ in files if name not in order]:
        raise InputError(f"A push takes no file for {quoted(unknown[0])}. It takes {listed(order)}.")
    if not any(name == "file" for name, _ in files):
        raise InputError("A push needs its table, as a file in the field “file”.")
    options |= {name: True for name, _ in files if name != "file"}
    return [source for wanted in order for name, source in files if name == wanted], options
