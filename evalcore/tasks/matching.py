"""Which predicted label goes with which class, judging by the rows."""

import math

import numpy as np

from evalcore.util.arrays import Floats, ratio

MOST_MATCHED = 1_000


def best_match(table: Floats, size: float) -> list[tuple[int, int]] | None:
    """`table` counts each predicted label (rows) with each class. None unless the best pairs clearly beat chance."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and seldom needed

    recalls = np.nan_to_num(ratio(table, table.sum(axis=0)))
    labels, classes = linear_sum_assignment(recalls, maximize=True)
    chance, totals = 1 / table.shape[1], table.sum(axis=0) * size / (table.sum() or 1)
    error = math.sqrt(chance * np.mean(1 / np.maximum(totals, 1)) / table.shape[1])
    is_clear = recalls[labels, classes].mean() - chance > min(max(0.1, 2 * error), 0.6 * (1 - chance))
    return list(zip(labels.tolist(), classes.tolist(), strict=True)) if is_clear else None
