"""How a file writes the numbers that a rule reads, so that exported code can read them too."""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from evalcore.errors import InputError
from evalcore.tables.column import Column
from evalcore.util.messages import message
from evalcore.util.wording import quoted

PLAIN = "0123456789.eE+-"  # a cell with any other sign counts as missing
Replacements = Sequence[tuple[str, str]]


def replacements_for(column: Column) -> Replacements:
    """Those that turn its cells into plain numbers. None of them changes a number that is plain already."""
    sample = column.sample
    cells = zip(sample.texts.to_pylist(), sample.numbers().tolist(), strict=True)
    values = {text.strip(): value for text, value in cells if text and np.isfinite(value)}
    special = {"%": "e-2", "−": "-", column.spelling.decimal: "."}
    replacements = [(sign, special.get(sign, "")) for sign in sorted(set("".join(values)) - set(PLAIN))]
    for text, value in values.items():
        if not _reads_as(reduce(lambda plain, pair: plain.replace(*pair), replacements, text), value):
            raise InputError(
                message(
                    "Exported code cannot read {text} in {column}. Save that column as plain numbers, such as 1234.5.",
                    text=quoted(text),
                    column=quoted(column.name),
                )
            )
    unit = column.spelling.unit
    return list(dict.fromkeys([(unit, ""), (" ", ""), *replacements])) if unit else replacements


def _reads_as(text: str, value: float) -> bool:
    try:
        return math.isclose(float(text), value, rel_tol=1e-6)
    except ValueError:
        return False
