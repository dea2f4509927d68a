"""Large files are read by shortcuts, which must give what the long way does."""

import csv
import io
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import evalcore
from evalcore.cli import main, needed_columns
from evalcore.errors import InputError
from evalcore.reading.formats import csv_parser, parquet
from evalcore.reading.formats.files import read_table
from evalcore.reading.formats.source import FileOptions, Source
from evalcore.tables.unread import UnreadError, with_columns_read

SIZE = 60_000


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 2, SIZE)
    return pd.DataFrame(
        {
            "stay": rng.integers(18, 90, SIZE),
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
def test_text_reads_the_same_in_several_blocks_as_in_one(frame, spelling, monkeypatch):
    text = SPELLINGS[spelling](frame.to_csv(index=False).splitlines())
    in_blocks = outcome(text)
    monkeypatch.setattr(csv_parser, "BLOCK_BYTES", 2 * len(text))
    assert outcome(text) == in_blocks


def test_quotes_round_the_header_and_text_change_nothing(frame):
    assert outcome(frame.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC)) == outcome(frame.to_csv(index=False))


def rounded(result):
    """Units that are read as text are summed in another order."""
    return json.loads(json.dumps(result.to_dict()), parse_float=lambda text: round(float(text), 12))


def test_columns_left_as_text_still_give_the_units_and_the_split(frame):
    source = Source.from_bytes("rows.csv", frame.to_csv(index=False).encode())
    result = rounded(evalcore.evaluate(replace(source, wanted=frozenset())))
    assert result == rounded(evalcore.evaluate(source))
    assert result["units"] and result["split"]["column"] == "part"


def test_an_unwanted_column_must_still_be_text(frame):
    source = Source.from_bytes("rows.csv", frame.to_csv(index=False).encode() + b"40,1,Z\xfcrich,0.5,7,2.5,test\n")
    with pytest.raises(InputError, match="not all utf-8"):
        read_table(replace(source, wanted=frozenset()), FileOptions())


@pytest.fixture
def run_on_parquet(tmp_path, capsys, monkeypatch):
    """Gives a command's status, output and remarks, and the columns that it read afterwards.

    It checks that the first three are the same when the whole file is read at once.
    """

    def run(frame, command, *flags):
        path, places, read = tmp_path / "rows.parquet", [], parquet._column
        frame.to_parquet(path, row_group_size=25_000)
        with monkeypatch.context() as patch:
            patch.setattr(parquet, "_column", lambda *arguments: places.append(arguments[-1]) or read(*arguments))
            printed = main([command, str(path), "--json", *flags]), *capsys.readouterr()
        with monkeypatch.context() as patch:
            patch.setattr(needed_columns, "needs_few_columns", lambda *arguments: False)
            assert (main([command, str(path), "--json", *flags]), *capsys.readouterr()) == printed
        return *printed, [frame.columns[place] for place in places]

    return run


@pytest.mark.parametrize("options", [{}, {"by": "stay"}, {"by": "town"}, {"cost_fp": 1.0, "cost_fn": "amount"}])
def test_unread_and_coded_columns_give_the_same_result(frame, options, run_on_parquet):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    _, output, _, read_later = run_on_parquet(frame, "evaluate", *flags)
    result = json.loads(output)
    assert result["units"] and result["split"]["column"] == "part"
    assert read_later == ["patient"]
    assert result == evalcore.evaluate(frame, **options).to_dict()


def test_a_command_that_needs_many_columns_gets_them_all(frame, run_on_parquet):
    numbered = {f"x{number}": frame["amount"] + number for number in range(5)}
    status, _, _, read_later = run_on_parquet(frame.assign(**numbered), "threshold")
    assert status == 0 and sorted(read_later) == ["amount", "patient", "stay", *numbered]


def test_a_column_that_is_needed_late_repeats_no_remark(frame, run_on_parquet):
    status, _, remarks, read_later = run_on_parquet(frame, "evaluate", "--require", "recall>=0.99 by stay")
    assert (status, remarks.count("Read as"), read_later) == (1, 1, ["patient", "stay"])


def test_columns_without_a_name_of_their_own_are_read_at_once(frame, run_on_parquet):
    odd = frame.assign(**{"Unnamed: 7": 1, "stay ": 2, "column 8": 3})
    status, _, _, read_later = run_on_parquet(odd, "evaluate")
    assert status == 0 and "amount" not in read_later


def test_an_unread_column_is_never_read_unasked(frame):
    frame.to_parquet(file := io.BytesIO())
    table = read_table(replace(Source.from_bytes("rows.parquet", file.getvalue()), wanted=frozenset()), FileOptions())
    assert table.names == list(frame) and pa.types.is_dictionary(table["town"].type)
    assert (len(table["amount"]), table["amount"].type) == (SIZE, pa.float64())
    with pytest.raises(UnreadError):
        table["amount"].numbers()
    assert with_columns_read(table, ["amount"])["amount"].numbers().tolist() == frame["amount"].tolist()
