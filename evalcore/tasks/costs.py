"""A stated cost as a number for each row."""

import numpy as np

from evalcore.errors import InputError
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Floats
from evalcore.util.cache import cached_recently
from evalcore.util.messages import message
from evalcore.util.wording import amount, quoted, sentences
from evalcore.view.view import LARGEST_COST


@cached_recently
def row_prices(rows: Predictions, stated: float | str, code: int | None = None) -> Floats:
    """A number, or a column's value. The column is checked on the rows of this true class, or else on all."""
    if not isinstance(stated, str):
        return np.broadcast_to(stated, len(rows))
    prices = rows.own(rows.table[stated].numbers())
    is_invalid = ~((prices >= 0) & (prices < LARGEST_COST))
    if code is not None:
        is_invalid &= rows.truth == code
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
