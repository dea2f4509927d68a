"""Rows as a table to read or to download."""

import io
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from evalcore.analysis.errors.mistakes import RowFilter, suspicion
from evalcore.analysis.model import Analysis
from evalcore.stats.summary import Summary
from evalcore.util.arrays import Ints

if TYPE_CHECKING:
    import pandas as pd

ROW = "Row"
_FORMULA = r"^\s*[=+@＝＋＠－-]|^[\t\r]"
_NUMBER = r"^[+-]?[\d.,]+([eE][+-]?\d+)?%?$"


def verdict_columns(summary: Summary, picked: Ints, *, suspects: bool = False) -> dict[str, pa.Array]:
    """What the evaluation says of each row, to stand before the file's own columns."""
    found = {ROW: pa.array(summary.rows.places(picked) + 1)} | summary.rows.answer_columns(summary, picked)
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


def as_frame(table: pa.Table) -> "pd.DataFrame":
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


def mistake_table(
    analysis: Analysis, chosen: RowFilter, limit: int | None = None, *, as_written: bool = False
) -> pa.Table:
    selection = analysis.select(chosen)
    picked = selection.page(0, len(selection) if limit is None else limit)
    leading = verdict_columns(analysis.summary, picked, suspects=chosen.suspects)
    return row_table(analysis.summary, picked, analysis.row_columns, leading, as_written=as_written)
