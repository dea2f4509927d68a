"""Small files that unpack to a great deal, and cells far longer than usual. Each is read in a process of its own."""

import io
import json
import resource
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from evalcore import InputError, compare, evaluate
from evalcore.tables.conditions import Condition
from tests import simulated

GIB = 2**30
LONG = 400_000


@pytest.fixture
def run(tmp_path):
    def run(content, *options):
        (path := tmp_path / "file").write_bytes(content.encode() if isinstance(content, str) else content)
        return subprocess.run(
            [sys.executable, "-m", "evalcore", "evaluate", path, "--json", *options],
            capture_output=True,
            text=True,
            timeout=120,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2 * GIB, 2 * GIB)),
        )

    return run


def lines(extra, rows=3):
    return "".join(f'{{"actual": {n % 2}, "score": 0.{n % 9}{extra(n)}}}\n' for n in range(rows))


def parquet(column, **options):
    rows = len(column)
    table = pa.table({"actual": np.arange(rows) % 2, "score": np.linspace(0, 1, rows), "note": column})
    pq.write_table(table, file := io.BytesIO(), compression="zstd", store_schema=False, **options)
    return file.getvalue()


def repeated(text, rows):
    return pa.DictionaryArray.from_arrays(np.zeros(rows, np.int32), [text])


def workbook_repeating_a_text():
    book = openpyxl.Workbook()
    book.active.append(["x" * 32_000])
    book.save(plain := io.BytesIO())
    rows = '<row><c t="s"><v>0</v></c></row>' * 200_000
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as new:
        for name in set(old.namelist()) - {"xl/worksheets/sheet1.xml", "xl/sharedStrings.xml"}:
            new.writestr(name, old.read(name))
        new.writestr("xl/sharedStrings.xml", f"<sst><si><t>{'x' * 32_000}</t></si></sst>")
        new.writestr("xl/worksheets/sheet1.xml", f"<worksheet><sheetData>{rows}</sheetData></worksheet>")
    return file.getvalue()


def workbook_past_the_readers_limit():
    book = openpyxl.Workbook()
    book.active.append(["actual", "score"])
    book.active["CX1000000"] = 1
    book.save(file := io.BytesIO())
    return file.getvalue()


DEEP = ', "x": ' + "[" * 10_000 + "]" * 10_000
REFUSED = {
    "deep lists": (lambda: lines(lambda n: DEEP * (n == 2)), "nested"),
    "deep lists far down": (lambda: lines(lambda n: DEEP * (n == 59_999), 60_000), "nested"),
    "deep objects": (lambda: lines(lambda n: ', "x": ' + '{"a":' * 500 * n + "1" + "}" * 500 * n), "nested"),
    "a nested key a row": (lambda: lines(lambda n: f', "x": {{"k{n}": 1}}', 50_000), "EVALCORE_MAX_COLUMNS"),
    "a key a row": (lambda: lines(lambda n: f', "k{n}": 1', 50_000), "EVALCORE_MAX_COLUMNS"),
    "a key a row, in a list": (lambda: lines(lambda n: f', "x": [{{"k{n}": 1}}]', 50_000), "EVALCORE_MAX_COLUMNS"),
    "a key a row, in one document": (
        lambda: json.dumps([{"actual": n % 2, "score": 0.5, "x": {f"k{n}": 1}} for n in range(50_000)]),
        "EVALCORE_MAX_COLUMNS",
    ),
    "a key a row, in a cell": (
        lambda: "actual,score\n" + "".join(f"{n % 2},{{'k{n}': 0.5}}\n" for n in range(50_000)),
        "EVALCORE_MAX_COLUMNS",
    ),
    "a long number": (lambda: json.dumps([{"actual": 1, "score": 0.5}]).replace("1", "1" * 9_000), "digits"),
    "a repeated text": (lambda: parquet(repeated("x" * 100_000, 65_536)), "EVALCORE_MAX_UNPACKED_MB"),
    "a repeated text in lists": (
        lambda: parquet(pa.ListArray.from_arrays([0, 30_000, 65_536], repeated("x" * 100_000, 65_536))),
        "EVALCORE_MAX_UNPACKED_MB",
    ),
    "a repeated text in a workbook": (workbook_repeating_a_text, "EVALCORE_MAX_UNPACKED_MB"),
    "a sheet too large": (workbook_past_the_readers_limit, "102,000,000 cells, over the Excel reader's limit"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_file_that_would_not_fit_is_refused_before_it_is_unpacked(run, name):
    make, cause = REFUSED[name]
    result = run(make())
    assert result.returncode == 2
    assert cause in result.stderr


def test_json_lines_may_gain_fields_and_fractions_far_down(run):
    head = '{"actual": 0, "score": 0, "note": null}\n' * 40_000
    result = run(head + '{"actual": 1, "score": 0.75, "note": "late", "more": {"a": 1}}\n', "--by", "more.a")
    assert {name: group["rows"] for name, group in json.loads(result.stdout)["groups"].items()} == {
        "1": 1,
        "(missing)": 40_000,
    }


CELLS = {
    "digits": "1" * LONG + "x",
    "grouped digits": "1 " * LONG + "x",
    "vector": "[" + "1" * LONG + "x]",
    "object": "{" + ":1" * LONG,
    "escaped quotes": "['" + "\\'" * LONG + "]",
    "spaces": "a" + " " * LONG + "b",
}


@pytest.mark.parametrize("column", ["actual", "score", "note"])
@pytest.mark.parametrize("cell", CELLS)
def test_no_pattern_takes_the_square_of_a_cells_length(tmp_path, cell, column):
    """Any of these would take hours."""
    frame = pd.DataFrame({"actual": ["['a']", "['b']"] * 2, "score": "['a']", "note": "n"})
    frame = frame if cell == "escaped quotes" else frame.assign(actual=[0, 1, 0, 1], score=[0.1, 0.9, 0.2, 0.7])
    frame = frame.astype(str)
    frame.loc[3, column] = CELLS[cell]
    path = simulated.written(frame.rename(columns={"score": "prediction"}), tmp_path)
    try:
        assert evaluate(path, truth="actual").to_dict()["rows"] == 4
    except InputError as error:
        assert column != "note", error


@pytest.mark.parametrize("cell", ["x" * 10_000_000, 'a "b",\n' * 1_500_000], ids=["plain", "quoted"])
def test_a_very_long_cell_is_read(tmp_path, cell):
    frame = simulated.binary(20_000).drop(columns="score_b").assign(note="n")
    expected = evaluate(frame).metric("recall").value
    frame.loc[15_000, "note"] = cell
    assert evaluate(simulated.written(frame, tmp_path)).metric("recall").value == expected


@pytest.mark.parametrize("scale", [1e-14, 1e-100, 1e-200, 1e-310])
@pytest.mark.parametrize("task", simulated.TABLES)
def test_the_scale_of_the_weights_changes_no_metric(task, scale):
    frame = simulated.TABLES[task]().drop(columns=["score_b", "pred_b"], errors="ignore")
    weights = np.random.default_rng(0).uniform(0.5, 2, len(frame))
    usual, tiny = (evaluate(frame.assign(w=weights * k), weight="w").to_dict()["metrics"] for k in (1, scale))
    for key, estimate in usual.items():
        assert tiny[key] == pytest.approx(estimate, rel=1e-3, abs=1e-6)


@pytest.mark.parametrize("scale", [1e-29, 1e-200])
def test_a_class_or_group_may_weigh_next_to_nothing(scale):
    frame = simulated.binary()
    frame["w"] = np.where((frame.region == "south") | (frame.actual == 1), scale, 1) * 1e-14
    evaluation = evaluate(frame, model="score_a", weight="w", by="region")
    assert evaluation.to_dict()["metrics"]["accuracy"]["value"] > 0.9
    assert len(evaluation.slices()) < 5
    assert compare(frame, weight="w").verdict


@pytest.mark.parametrize("picked", [["a|b", "c"], ["a", "b"], ["a|b"], ["d\\", "a"], ["e\\|f", "b"]])
def test_a_filter_can_name_any_values(picked):
    values = ["a", "b", "a|b", "a |b", "c", "d\\", "e\\|f"]
    table = evaluate({"actual": [0, 1] * 7, "predicted": [1] * 14, "kind": values * 2}).analysis.dataset.table
    written = str(Condition.one_of(table["kind"], "=", picked))
    assert Condition.parse(written, table).matches(table).tolist() == [value in picked for value in values * 2]
