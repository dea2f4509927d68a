"""A stated cost as a number for each row."""

import numpy as np

from evalcore.errors import InputError
from evalcore.tables.column import Column
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Bools, Floats, Ints
from evalcore.util.cache import cached, cached_recently
from evalcore.util.messages import message
from evalcore.util.wording import amount, quoted, sentences
from evalcore.view.view import LARGEST_COST


@cached_recently
def row_prices(rows: Predictions, stated: float | str, code: int | None = None) -> Floats:
    """A number, or a column's value. The column is checked on the rows of this true class, or else on all."""
    if not isinstance(stated, str):
        return np.broadcast_to(stated, len(rows))
    return rows.own(_checked(rows, stated, code))


def prices_at(rows: Predictions, stated: float | str, code: int, indices: Ints) -> Floats | float:
    """`row_prices` of a few rows."""
    return _checked(rows, stated, code)[rows.places(indices)] if isinstance(stated, str) else stated


@cached
def _are_invalid(column: Column) -> Bools | None:
    """None if every cell is a cost."""
    prices = column.numbers()
    is_valid = (prices >= 0) & (prices < LARGEST_COST)
    return None if is_valid.all() else ~is_valid


def _checked(rows: Predictions, stated: str, code: int | None) -> Floats:
    """The whole column."""
    prices, are_invalid = rows.table[stated].numbers(), _are_invalid(rows.table[stated])
    if are_invalid is None:
        return prices
    is_invalid = rows.own(are_invalid)
    if code is not None:
        is_invalid = is_invalid & (rows.truth == code)
    if is_invalid.any():
        row = int(rows.places(np.flatnonzero(is_invalid)[:1])[0]) + 1
        fault = message(
            "The cost column {column} is blank or negative in row {row}.", column=quoted(stated), row=amount(row)
        )
        if code is None:
            cure = message("It needs a cost of 0 or more.")
        else:
            cure = message("It needs a cost of 0 or more on every {name} row.", name=quoted(rows.classes[code]))
        raise InputError(sentences(fault, cure))
    return prices
