"""The rows of each unit, combined into one value."""

import numpy as np

from evalcore.util.arrays import Array, Bools, Floats, Ints, first_seen
from evalcore.util.label_sets import LabelSets


class UnitGroups:
    """`how` is mean, max or vote. Units come in the order of their `first` rows."""

    def __init__(self, units: Ints, counts: Floats | None, how: str) -> None:
        self.how, self._counts = how, counts
        self._unit, self.first = first_seen(units)

    def _totals(self, values: Array) -> Floats:
        return np.bincount(
            self._unit, values if self._counts is None else values * self._counts, len(self.first)
        ).astype(float)

    def mean(self, values: Array) -> Floats:
        return self._totals(values) / self._totals(np.ones(len(values)))

    def highest(self, values: Array) -> Array:
        highest = values[self.first]
        np.maximum.at(highest, self._unit, values)
        return highest

    def varies(self, values: Array) -> bool:
        return bool((values != values[self.first][self._unit]).any())

    def score(self, values: Floats) -> Floats:
        """For a vote it is the median, which passes a threshold just when half of the rows do."""
        if self.how != "vote":
            return self.mean(values) if self.how == "mean" else self.highest(values)
        order, sizes = np.lexsort((-values, self._unit)), self._totals(np.ones(len(values)))
        running = np.cumsum(np.ones(len(values)) if self._counts is None else self._counts[order])
        return values[order[np.searchsorted(running, np.cumsum(sizes) - sizes / 2 - 1e-6)]]

    def flag(self, flags: Array) -> Bools:
        return self.score(flags.astype(float)) >= 0.5

    def labels(self, sets: LabelSets, share: float) -> LabelSets:
        """The labels that some of a unit's rows have, and at least this share of them."""
        keys, pair = np.unique(self._unit[sets.rows] * sets.width + sets.labels, return_inverse=True)
        having = np.bincount(pair, None if self._counts is None else self._counts[sets.rows])
        is_kept = having >= share * self._totals(np.ones(len(sets)))[keys // sets.width] - 1e-6
        return LabelSets(len(self.first), sets.width, keys[is_kept])

    def commonest(self, codes: Ints) -> Ints:
        """Among equals, the highest code."""
        size = int(codes.max()) + 1
        pairs, pair = np.unique(self._unit * size + codes, return_inverse=True)
        ranked = pairs[np.lexsort((np.bincount(pair, self._counts), pairs // size))]
        return ranked[np.append(np.diff(ranked // size) > 0, True)] % size
