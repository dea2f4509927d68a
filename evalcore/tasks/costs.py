"""A stated cost as a number for each row."""

import numpy as np

from evalcore.errors import InputError
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Floats
from evalcore.util.cache import cached_recently
from evalcore.util.wording import quoted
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
        where = "" if code is None else f" on every {quoted(rows.classes[code])} row"
        raise InputError(
            f"The cost column {quoted(stated)} is blank or negative in row {row:,}. It needs a cost of 0 or "
            f"more{where}."
        )
    return prices
