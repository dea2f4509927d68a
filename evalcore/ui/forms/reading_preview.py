"""A few rows as the form's choices would read them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from evalcore.analysis.errors.row_table import verdict_columns
from evalcore.analysis.model import Analysis
from evalcore.data.roles import Roles
from evalcore.errors import InputError
from evalcore.present.exports import text_lines, with_messages
from evalcore.reading.assemble import assemble
from evalcore.tables.table import Table
from evalcore.ui.components import text, widgets
from evalcore.util.messages import _, message
from evalcore.view.view import View

_SHOWN_ROWS = 5
_MOST_ROWS = 20_000  # the form is drawn again at every click, so only the first rows of a longer file are read


def show(tables: Sequence[Table], roles: Roles) -> None:
    if len(tables) > 1 and max(map(len, tables)) > _MOST_ROWS:  # the first rows of two files need not meet
        return
    try:
        dataset = assemble([_first_rows(table) for table in tables], roles, asks=False)
        summary = Analysis(dataset, View()).summary
    except InputError:  # the button says what is wrong
        return
    text.strong(_("As they would be read"))
    columns = verdict_columns(summary, np.arange(min(len(summary.rows), _SHOWN_ROWS)))
    lines = with_messages(text_lines(pa.table(columns)), columns, summary.rows.own_cells())
    widgets.table(lines, message("The first rows, as they would be read"))
    if len(tables[0]) <= _MOST_ROWS:
        text.soft(dataset.reading)


def _first_rows(table: Table) -> Table:
    if len(table) <= _MOST_ROWS:
        return table
    return replace(table, columns=tuple(replace(column, cells=column.cells[:_MOST_ROWS]) for column in table))
