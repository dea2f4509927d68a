"""A cost for each pair of classes, with the truth on the rows."""

from collections.abc import Mapping

import numpy as np

from evalcore.errors import InputError
from evalcore.reading.formats.files import read_cells
from evalcore.reading.formats.source import FileOptions
from evalcore.reading.formats.tidy import tidy
from evalcore.tables.labels import canonical, find_class
from evalcore.util.messages import message
from evalcore.util.wording import listed, sentences
from evalcore.view.kinds import CostRows

_LAYOUT = message("The costs need the true classes down the first column, and the same classes across the top.")


def read_costs(data: object) -> CostRows:
    """`data` is a file, a data frame with the true classes as its index, or a mapping of mappings."""
    if isinstance(data, tuple):
        return data
    import pandas as pd

    if isinstance(data, Mapping):
        data = pd.DataFrame.from_dict(dict(data), "index")
    if isinstance(data, pd.DataFrame) and data.shape[0] == data.shape[1]:
        data = data.rename(index=str, columns=str).rename_axis("true class").reset_index()
    first, *others = tidy("costs", read_cells(data), FileOptions())
    down = [canonical(first.text(row)) for row in range(len(first))]
    try:
        across = {find_class(column.header, down): column for column in others}
    except InputError as error:
        raise InputError(sentences(_LAYOUT, error.question.evidence), costs=()) from error
    if not len(down) == len(set(down)) == len(across) == len(others):
        found = message(
            "Down it has {down}, and across {across}.", down=listed(down), across=listed(c.header for c in others)
        )
        raise InputError(sentences(_LAYOUT, found), costs=())
    costs = np.column_stack([across[label].numbers() for label in down])
    np.fill_diagonal(costs, np.nan_to_num(costs.diagonal()))  # a right answer may be left blank
    return tuple(zip(down, map(tuple, costs.tolist()), strict=True))
