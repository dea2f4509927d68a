"""Thresholds far enough apart that no step between them tells about a few rows."""

from collections.abc import Sequence

import numpy as np

from evalcore.analysis.slices.population import SMALLEST_GROUP
from evalcore.analysis.thresholds.grid import below_all, fine_grid
from evalcore.analysis.thresholds.sweep import sweep
from evalcore.tasks.binary import Binary
from evalcore.util.arrays import Floats, roundest
from evalcore.util.cache import cached, cached_recently

_COARSE_GRID_SIZE = 400  # thresholds to choose from; they are checked one by one
_ROUNDING = 1e-6  # the rows of a unit add up to 1 only roughly


@cached
def in_units(rows: Binary) -> Binary:
    """The rows, counted so that each unit adds up to one."""
    return rows if rows.units is None else rows.changed(counts=rows.unit_shares, weights=None, units=None, copies=None)


@cached_recently
def coarse_grid(
    rows: Binary, owners: tuple[tuple[float, float], ...], cost_columns: tuple[str | None, str | None]
) -> Floats:
    """Round thresholds between which lie enough rows to hide each one.

    They keep as far from the owner's thresholds, at each of which `owners` counts the negatives and positives flagged.
    A cost column adds up the rows of one class, so a step then holds none of that class or enough of it.
    """

    def is_hidden(a: Sequence[float], b: Sequence[float]) -> bool:
        """Whether two counts of flagged negatives and positives differ by enough rows to hide each one."""
        gaps = [abs(x - y) for x, y in zip(a, b, strict=True)]
        priced = [gap for gap, name in zip(gaps, cost_columns, strict=True) if name]
        return sum(gaps) >= SMALLEST_GROUP - _ROUNDING and not any(0 < gap < SMALLEST_GROUP for gap in priced)

    def far_enough_apart(thresholds: Floats) -> Floats:
        outcomes = sweep(in_units(rows), thresholds)
        flagged_counts = list(zip(outcomes.alarm_rows.tolist(), outcomes.caught_rows.tolist(), strict=True))
        chosen = [0]
        for place, flagged in enumerate(flagged_counts[1:-1], start=1):
            neighbours = [
                flagged_counts[chosen[-1]],
                flagged_counts[-1],
                *(owner for owner in owners if owner != flagged),
            ]
            if all(is_hidden(flagged, other) for other in neighbours):
                chosen.append(place)
        return thresholds[[*chosen, len(thresholds) - 1]]

    apart = far_enough_apart(np.append(fine_grid(rows, _COARSE_GRID_SIZE), below_all(rows)))
    halfway = (apart[:-1] + apart[1:]) / 2
    rounded = map(roundest, halfway[1:].tolist(), apart[1:-1].tolist(), halfway[:-1].tolist())
    return far_enough_apart(np.array([apart[0], *rounded, apart[-1]]))


def nearest(grid: Floats, values: Floats) -> Floats:
    """The step of the grid that is nearest to each value."""
    return grid[np.abs(grid[:, None] - values).argmin(axis=0)]
