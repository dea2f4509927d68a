"""Simulated predictions, and a way to read them that also checks what the store relies on."""

import io
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from evalcore.data.roles import Roles
from evalcore.reading.assemble import assemble
from evalcore.reading.formats.files import read_table
from evalcore.reading.formats.source import FileOptions, Source
from evalcore.tables.column import Column
from evalcore.tables.table import Table
from evalcore.tasks.single_label import SingleLabel
from evalcore.workspace.ingest import load

_random = np.random.default_rng(7)
ROWS = 60
IDS = np.arange(101, 101 + ROWS)

Y = (_random.random(ROWS) < 0.35).astype(int)
P = np.round(1 / (1 + np.exp(-_random.normal(1.6 * Y - 0.9, 1.2))), 4)
Q = np.round(1 - P, 4)
GUESS = (P >= 0.5).astype(int)
TOP = np.maximum(P, Q)

ANIMALS = np.array(["cat", "dog", "fox"])
K = _random.integers(0, 3, ROWS)
_odds = np.exp(_random.normal(size=(ROWS, 3)) + 1.5 * np.eye(3)[K])
M = np.round(_odds / _odds.sum(axis=1, keepdims=True), 4)
PICK = M.argmax(axis=1)

AMOUNT = np.round(_random.normal(5000, 2500, ROWS), 2)
ESTIMATE = np.round(AMOUNT + _random.normal(0, 600, ROWS), 2)

MARKS = (_random.random((ROWS, 3)) < 0.4).astype(int)
MARK_SCORES = np.round(1 / (1 + np.exp(-_random.normal(2 * MARKS - 1, 1))), 4)
MARKED = (MARK_SCORES >= 0.5).astype(int)


def words(flags, no, yes):
    return np.where(flags == 1, yes, no)


def texts(values):
    return [str(value) for value in values]


def each(pattern, matrix, names=ANIMALS):
    return {pattern.format(name): matrix[:, place] for place, name in enumerate(names)}


def csv(columns, **options):
    return pd.DataFrame(columns).to_csv(**{"index": False} | options)


def source(content, name="file.csv"):
    if isinstance(content, Source):
        return content
    content = csv(content) if isinstance(content, dict | pd.DataFrame) else content
    return Source.from_bytes(name, content.encode() if isinstance(content, str) else content)


@dataclass
class Reading:
    task: str
    classes: tuple
    truth: list
    predicted: list | None
    scores: dict
    confidence: list | None
    excluded: int
    notices: str


def plain(rows):
    def named(values):
        is_coded = isinstance(rows, SingleLabel)
        return (
            [rows.answers[code] for code in values]
            if is_coded
            else (values.flags() if values.ndim == 2 else values).tolist()
        )

    return Reading(
        rows.reported_task(),
        rows.classes,
        named(rows.truth),
        None if rows.predicted is None else named(rows.predicted),
        {rows.classes[code]: np.round(score, 6).tolist() for code, score in getattr(rows, "scores", {}).items()},
        None if getattr(rows, "confidence", None) is None else rows.confidence.tolist(),
        rows.left_out.size,
        " ".join(map(str, rows.notices)),
    )


def stored(table):
    """The table after its cells have been to Parquet and back."""
    file = io.BytesIO()
    pq.write_table(pa.table({str(place): column.cells for place, column in enumerate(table)}), file)
    pairs = zip(table, pq.read_table(file).columns, strict=True)
    return Table(table.name, tuple(Column(c.name, c.header, cells, c.spelling) for c, cells in pairs), table.notices)


def read_all(*contents, **options):
    """Each model's reading, which must be the same from stored tables and completed roles."""
    sources = [source(content, f"file{number}.csv") for number, content in enumerate(contents)]
    if "truth_file" in options:
        options["truth_file"] = source(options["truth_file"], "key.csv")
    dataset = load(sources, **options).dataset
    readings = {name: plain(rows) for name, rows in dataset.models.items()}

    file_options = FileOptions(**{name: options[name] for name in vars(FileOptions()) if name in options})
    tables = [stored(read_table(one, file_options)) for one in filter(None, [options.get("truth_file"), *sources])]
    tables.sort(key=lambda table: table.name != dataset.table.name)
    again = assemble(tables, Roles.from_dict(dataset.roles.to_dict()))
    assert {name: plain(rows) for name, rows in again.models.items()} == readings
    assert (again.roles, again.reading, again.used) == (dataset.roles, dataset.reading, dataset.used)
    return readings


def read(*contents, **options):
    (reading,) = read_all(*contents, **options).values()
    return reading


def assert_binary(found, no="0", yes="1", *, predicted=True, scored=True):
    assert (found.task, found.classes) == ("binary", (no, yes))
    assert found.truth == texts(words(Y, no, yes))
    assert found.predicted == (texts(words(GUESS, no, yes)) if predicted else None)
    assert bool(found.scores) == scored
    for label, score in found.scores.items():
        assert score == (P if label == yes else Q).tolist()


def assert_animals(found, names=ANIMALS, *, scores="each"):
    names = np.array(names)
    assert (found.task, found.truth, found.predicted) == ("multiclass", texts(names[K]), texts(names[PICK]))
    expected = {label: score.tolist() for label, score in each("{}", M, names).items()}
    assert found.scores == (expected if scores == "each" else {})
    assert found.confidence == (M.max(axis=1).tolist() if scores == "top" else None)


def assert_amounts(found):
    assert (found.task, found.truth, found.predicted) == ("regression", AMOUNT.tolist(), ESTIMATE.tolist())
