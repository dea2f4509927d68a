"""Rows as a table to read or to download."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from evalcore.analysis.errors.mistakes import RowFilter
from evalcore.analysis.errors.suspects import suspicion
from evalcore.analysis.model import Analysis
from evalcore.stats.summary import Summary
from evalcore.util.arrays import Ints, blocks
from evalcore.util.messages import message, message_in
from evalcore.util.threads import each_of

if TYPE_CHECKING:
    import pandas as pd

ROW = message_in("heading", "Row")
_FORMULA = r"^\s*[=+@＝＋＠－-]|^[\t\r]"
_NUMBER = r"^[+-]?[\d.,]+([eE][+-]?\d+)?%?$"
# A CSV file is written in blocks, on several threads.
_BLOCK_CELLS = 2**20
_FEWEST_BLOCK_ROWS = 5_000  # since each block has a cost for every column


def verdict_columns(summary: Summary, picked: Ints, chosen: RowFilter | None = None) -> dict[str, pa.Array]:
    """What the evaluation says of each row, to stand before the file's own columns."""
    columns = {ROW: pa.array(summary.rows.places(picked) + 1)} | summary.rows.answer_columns(summary, picked)
    if chosen is not None and chosen.suspects:
        columns[message("Suspicion")] = pa.array(suspicion(summary, chosen.rivals)[picked])
    return columns


def row_table(
    summary: Summary, picked: Ints, columns: Sequence[str], leading: dict[str, pa.Array], *, as_written: bool = False
) -> pa.Table:
    """`leading` and then the file's `columns`, which keep their names if the two collide."""
    table, places = summary.rows.table, summary.rows.places(picked)

    def cells(name: str) -> pa.Array | pa.ChunkedArray:
        column = table[name]
        return column.pick(places).texts if as_written and not column.is_typed_number else column.typed(places)

    for heading, texts in summary.rows.passages(picked, columns).items():
        leading = leading | {heading: pa.array(map(_bracketed, texts), pa.string())}
    file_columns = dict(zip(columns, each_of(cells, columns, len(places) * len(columns)), strict=True))
    return pa.table({added_name(name, file_columns): values for name, values in leading.items()} | file_columns)


def _bracketed(pieces: list[str]) -> str:
    return "".join(f"[{piece}]" if place % 2 else piece for place, piece in enumerate(pieces))


def added_name(name: str, columns: Collection[str]) -> str:
    return message("{heading} (evalcore)", heading=name) if name in columns else name


def as_frame(table: pa.Table) -> "pd.DataFrame":
    frame: pd.DataFrame = table.to_pandas()
    return frame


def as_csv(table: pa.Table) -> bytes:
    """UTF-8 that Excel recognises, in which no text can run as a formula."""
    names = _defused(pa.array(table.column_names)).to_pylist()
    size = len(table) * len(names)

    def lines(part: slice) -> bytes:
        columns = [cells if pa.types.is_primitive(cells.type) else _defused(cells) for cells in table[part].columns]
        options = pyarrow.csv.WriteOptions(include_header=not part.start)
        file = pa.BufferOutputStream()
        pyarrow.csv.write_csv(pa.Table.from_arrays(columns, names), file, options)
        return bytes(file.getvalue())

    parts = blocks(max(len(table), 1), max(_BLOCK_CELLS // len(names), _FEWEST_BLOCK_ROWS))
    return b"".join(["\ufeff".encode(), *each_of(lines, parts, size)])


def _defused(texts: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """With an apostrophe before each text that a spreadsheet would run as a formula."""
    starts = pc.binary_slice(texts.cast(pa.large_binary()), 0, 1).unique().drop_null().to_pylist()
    if all(start.isalnum() or not start for start in starts):  # far faster than the patterns
        return texts
    is_formula = pc.and_not(pc.match_substring_regex(texts, _FORMULA), pc.match_substring_regex(texts, _NUMBER))
    return pc.if_else(is_formula, pc.utf8_replace_slice(texts, 0, 0, "'"), texts)


def mistake_table(
    analysis: Analysis, chosen: RowFilter, limit: int | None = None, *, as_written: bool = False
) -> pa.Table:
    selection = analysis.select(chosen)
    picked = selection.page(0, len(selection) if limit is None else limit)
    leading = verdict_columns(analysis.summary, picked, selection.filter)
    return row_table(analysis.summary, picked, analysis.row_columns, leading, as_written=as_written)
