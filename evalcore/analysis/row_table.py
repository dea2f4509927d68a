"""Rows as a table to read or to download."""

import io
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from evalcore.analysis.mistakes import KINDS, shown_score, suspicion
from evalcore.arrays import Array, Bools, Ints
from evalcore.metrics.summary import Summary

ROW = "Row"
_FORMULA = r"^\s*[=+@＝＋＠－-]|^[\t\r]"
_NUMBER = r"^[+-]?[\d.,]+([eE][+-]?\d+)?%?$"


def label_text(classes: Sequence[str], marks: Bools) -> list[str]:
    return [", ".join(classes[code] for code in np.flatnonzero(row).tolist()) for row in marks]


def answer_column(summary: Summary, values: Array) -> pa.Array:
    rows = summary.rows
    if rows.task == "regression":
        return pa.array(values)
    if rows.task == "multilabel":
        return pa.array(label_text(rows.classes, values), pa.string())
    return pa.array(rows.classes).take(values)


def verdict_columns(summary: Summary, picked: Ints, *, suspects: bool = False) -> dict[str, pa.Array]:
    """What the evaluation says of each row, to stand before the file's own columns."""
    rows = summary.rows
    truth, predicted = rows.truth[picked], summary.predicted[picked]
    found = {
        ROW: pa.array(rows.places(picked) + 1),
        "Truth": answer_column(summary, truth),
        "Predicted": answer_column(summary, predicted),
    }
    if rows.task == "regression":
        return found | {"Error": pa.array(predicted - truth)}
    if rows.task == "multilabel":
        found |= {
            "Missed": answer_column(summary, truth & ~predicted),
            "Extra": answer_column(summary, predicted & ~truth),
        }
    if rows.task == "binary":
        found["Outcome"] = pa.array(["right", *KINDS["binary"]]).take((truth != predicted) * (1 + truth))
    if (score := shown_score(summary)) is not None:
        found["Score"] = pa.array(score[picked])
    return found | ({"Suspicion": pa.array(suspicion(summary)[picked])} if suspects else {})


def row_table(
    summary: Summary, picked: Ints, columns: Sequence[str], leading: dict[str, pa.Array], *, as_written: bool = False
) -> pa.Table:
    """`leading` and then the file's `columns`, which keep their names if the two collide."""
    table, places = summary.rows.table, summary.rows.places(picked)
    own = {name: table[name].pick(places).texts if as_written else table[name].typed(places) for name in columns}
    return pa.table({added_name(name, own): values for name, values in leading.items()} | own)


def added_name(name: str, columns: Collection[str]) -> str:
    return f"{name} (evalcore)" if name in columns else name


def as_frame(table: pa.Table) -> pd.DataFrame:
    frame: pd.DataFrame = table.to_pandas()
    return frame


def as_csv(table: pa.Table) -> bytes:
    """UTF-8 that Excel recognises, in which no text can run as a formula."""
    names = _defused(pa.array(table.column_names)).to_pylist()
    columns = [column if pa.types.is_primitive(column.type) else _defused(column) for column in table.columns]
    file = io.BytesIO()
    file.write("\ufeff".encode())
    pyarrow.csv.write_csv(pa.Table.from_arrays(columns, names), file)
    return file.getvalue()


def _defused(texts: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    is_formula = pc.and_not(pc.match_substring_regex(texts, _FORMULA), pc.match_substring_regex(texts, _NUMBER))
    if not pc.any(is_formula).as_py():
        return texts
    return pc.if_else(is_formula, pc.utf8_replace_slice(texts, 0, 0, "'"), texts)
