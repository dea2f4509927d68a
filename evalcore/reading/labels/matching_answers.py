"""Answers that are simply right or wrong, such as the results of sums or free text."""

import numpy as np

from evalcore.tables.column import Column
from evalcore.tables.labels import canonical
from evalcore.util.arrays import Floats


def are_equal(truth: Column, answers: Column) -> Floats:
    """1 or 0 for each row, and NaN where either is blank. Letter case does not count, and 18.0 is 18."""
    code_of: dict[str, int] = {}

    def codes(column: Column) -> Floats:
        spellings = (canonical(text).casefold() for text in column.levels.texts)
        return np.array([*(code_of.setdefault(text, len(code_of)) for text in spellings), np.nan])[column.levels.codes]

    return 1 - np.abs(np.sign(codes(truth) - codes(answers)))
