"""A model's decisions on a set of rows, tallied once for every metric."""

from dataclasses import dataclass, replace

import numpy as np

from evalcore.stats.cells import Cells
from evalcore.stats.counts import Counts
from evalcore.tasks.predictions import Decisions
from evalcore.util.arrays import Array, Bools
from evalcore.util.cache import cached_property


@dataclass(frozen=True, eq=False)
class Summary(Decisions):
    @cached_property
    def cells(self) -> Cells:
        return Cells.of(self.rows, [self.predicted])

    @cached_property
    def counts(self) -> Counts:
        return self.cells.counts(self.cells.sample_weight)

    @cached_property
    def squared_counts(self) -> Counts:
        return self.counts if self.rows.weights is None else self.cells.counts(self.cells.squared_weight)

    @cached_property
    def scored(self) -> "Summary":
        rows = self.rows.scored
        if rows is self.rows or self.rows.unscored is None:
            return self
        return Summary(rows, self.predicted[~self.rows.unscored], self.thresholds)

    @property
    def errors(self) -> Array:
        return self.rows.row_errors(self)

    @cached_property
    def row_counts(self) -> Counts:
        """The counts without weights."""
        return self.counts if self.rows.weights is None else self.cells.counts(self.cells.repeats)


@dataclass(frozen=True, eq=False)
class Pairing:
    """Two models on the same rows."""

    baseline: Summary
    model: Summary

    @cached_property
    def cells(self) -> Cells:
        return Cells.of(self.model.rows, [self.baseline.predicted, self.model.predicted])

    @cached_property
    def scored(self) -> "Pairing":
        """On the rows that both models have real scores for."""
        sides = (self.baseline, self.model)
        lacking = [side.rows.unscored for side in sides if side.rows.unscored is not None]
        if not lacking:
            return self
        return Pairing(
            *(replace(side, rows=side.rows.changed(unscored=np.logical_or.reduce(lacking))).scored for side in sides)
        )

    @cached_property
    def fixed(self) -> Bools:
        """The rows that only the model gets right; in regression, those on which it is closer."""
        return self.model.errors < self.baseline.errors

    @cached_property
    def broke(self) -> Bools:
        return self.baseline.errors < self.model.errors
