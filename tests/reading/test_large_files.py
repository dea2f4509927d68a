"""Large files are read by shortcuts, which must give what the long way does."""

import io
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import evalcore
from evalcore.errors import InputError
from evalcore.reading.formats import csv_parser, parquet
from evalcore.reading.formats.files import read_table
from evalcore.reading.formats.source import FileOptions, Source
from evalcore.tables.unread import Unread

SIZE = 60_000


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 2, SIZE)
    return pd.DataFrame(
        {
            "age": rng.integers(18, 90, SIZE),
            "truth": truth,
            "town": rng.choice(["Zürich", "Oslo", None], SIZE),
            "score": (0.3 * truth + 0.7 * rng.random(SIZE)).round(5),
            "patient": rng.integers(0, 9_000, SIZE),
            "amount": rng.lognormal(4, 1, SIZE).round(2),
            "part": rng.choice(["train", "test"], SIZE),
        }
    )


def outcome(text):
    try:
        table = read_table(Source.from_bytes("rows.csv", text.encode()), FileOptions())
    except InputError as error:
        return str(error)
    return {column.name: column.texts.to_pylist() for column in table}, table.notices


SPELLINGS = {
    "plain": lambda lines: "\n".join(lines),
    "Windows": lambda lines: "\ufeff" + "\r\n".join(lines) + "\r\n",
    "old Mac": lambda lines: "\r".join(lines),
    "a title": lambda lines: "\n".join(["Results", "", *lines]),
    "a long empty end": lambda lines: "\n".join(lines) + "\n" * 2_500_000,
    "a remark": lambda lines: "\n".join([*lines[:50_000], "# second half", *lines[50_000:]]),
    "a mark on every line": lambda lines: "\n\ufeff".join(lines),
    "a ragged line": lambda lines: "\n".join([*lines[:55_000], lines[1] + ",9", *lines[55_000:]]),
    "a late word": lambda lines: "\n".join([*lines, "40,1,Oslo,high,7,2.5,test"]),
    "one column with gaps": lambda lines: "\n".join(line * 3 if line[0] != "4" else "" for line in lines).replace(
        ",", ""
    ),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_text_reads_the_same_in_pieces_as_whole(frame, spelling, monkeypatch):
    text = SPELLINGS[spelling](frame.to_csv(index=False).splitlines())
    whole, calls, in_pieces = outcome(text), [], csv_parser.parse_in_pieces

    def in_small_pieces(file, _, *rest):
        calls.append(1)
        return in_pieces(file, 100_000, *rest)

    monkeypatch.setattr(csv_parser, "BLOCK_BYTES", 1_000)
    monkeypatch.setattr(csv_parser, "parse_in_pieces", in_small_pieces)
    assert outcome(text) == whole and calls


def rounded(result):
    """Units that are read as text are summed in another order."""
    return json.loads(json.dumps(result.to_dict()), parse_float=lambda text: round(float(text), 12))


def on_disk(folder, content, monkeypatch):
    monkeypatch.setattr(csv_parser, "BLOCK_BYTES", 1_000)
    (path := folder / "rows.csv").write_bytes(content)
    return Source.from_path(path)


@pytest.mark.parametrize("spelling", [*SPELLINGS, "a blank line", "a total"])
def test_skimmed_columns_give_the_same_rows(frame, spelling, tmp_path, monkeypatch):
    others = {
        "a blank line": lambda lines: "\n".join([*lines[:30_000], "", *lines[30_000:]]),
        "a total": lambda lines: "\n".join([*lines, "Total,,,,,5400000,"]),
    }
    source = on_disk(
        tmp_path, (SPELLINGS | others)[spelling](frame.to_csv(index=False).splitlines()).encode(), monkeypatch
    )

    def seen(source):
        try:
            table = read_table(source, FileOptions())
        except InputError as error:
            return str(error)
        return [
            (c.name, len(c), c.sample.levels.texts, c.text(len(c) - 1)) for c in table if c.name in ("town", "part")
        ]

    assert seen(replace(source, wanted=frozenset())) == seen(source)


def test_a_skimmed_column_is_read_only_if_it_is_needed(frame, tmp_path, monkeypatch):
    def read_as_metrics(frame):
        source = on_disk(tmp_path, frame.to_csv(index=False).encode(), monkeypatch)
        result = evalcore.evaluate(replace(source, wanted=frozenset()))
        assert rounded(result) == rounded(evalcore.evaluate(source))
        return result

    table = read_as_metrics(frame.drop(columns=["patient", "part"])).analysis.dataset.table
    assert all(isinstance(table[name]._held, Unread) for name in ("age", "town", "amount"))
    assert table["amount"].numbers().tolist() == frame["amount"].tolist()
    found = read_as_metrics(frame).to_dict()
    assert found["units"] and found["split"]["column"] == "part"


def test_a_square_table_of_long_cells_can_be_skimmed(tmp_path, monkeypatch):
    notes = {f"note {number}": ["x" * 4_000] * 40 for number in range(38)}
    table = pd.DataFrame({"truth": [0, 1] * 20, "prediction": [0, 1, 1, 1] * 10, **notes})
    source = on_disk(tmp_path, table.to_csv(index=False).encode(), monkeypatch)
    assert evalcore.evaluate(replace(source, wanted=frozenset())).metric("accuracy").value == 0.75


def test_a_skimmed_column_must_still_be_text(frame, tmp_path, monkeypatch):
    source = on_disk(tmp_path, frame.to_csv(index=False).encode() + b"40,1,Z\xfcrich,0.5,7,2.5,test\n", monkeypatch)
    with pytest.raises(InputError, match="not all utf-8"):
        read_table(replace(source, wanted=frozenset()), FileOptions())


def as_parquet(frame, wanted=None):
    frame.to_parquet(file := io.BytesIO(), row_group_size=25_000)
    return replace(Source.from_bytes("rows.parquet", file.getvalue()), wanted=wanted)


@pytest.mark.parametrize("options", [{}, {"by": "age"}, {"by": "town"}, {"cost_fp": 1.0, "cost_fn": "amount"}])
def test_unread_and_coded_columns_give_the_same_result(frame, options):
    found = evalcore.evaluate(as_parquet(frame, frozenset()), **options).to_dict()
    assert found["units"] and found["split"]["column"] == "part"
    assert found == evalcore.evaluate(frame, **options).to_dict()


def test_only_the_numbers_that_are_needed_are_read(frame, monkeypatch):
    places, read = [], parquet._column
    monkeypatch.setattr(parquet, "_column", lambda *given: places.append(given[-1]) or read(*given))
    table = evalcore.evaluate(as_parquet(frame, frozenset())).analysis.dataset.table
    assert table.names == list(frame) and [frame.columns[place] for place in places] == ["patient"]
    assert pa.types.is_dictionary(table["town"].cells.type)
    assert table["amount"].numbers().tolist() == frame["amount"].tolist()
