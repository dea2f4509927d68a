"""A model's decisions on a set of rows, tallied once for every metric."""

from dataclasses import dataclass, replace
from typing import Generic

import numpy as np

from evalcore.tasks.cells import Cells
from evalcore.tasks.classification import Classification
from evalcore.tasks.counts import Counts
from evalcore.tasks.decisions import Decisions, Task_co
from evalcore.tasks.discrete import Discrete
from evalcore.util.arrays import Bools
from evalcore.util.cache import cached_property


@dataclass(frozen=True, eq=False)
class Summary(Decisions[Task_co]):
    """A model's decisions with their tallies. The counts exist only for tasks whose answers are right or wrong."""

    @cached_property
    def cells(self: "Summary[Discrete]") -> Cells:
        return self.rows.cells([self.predicted])

    @cached_property
    def counts(self) -> Counts:
        return self.cells.counts(self.cells.sample_weight)

    @cached_property
    def squared_counts(self) -> Counts:
        """The counts with each weight squared, from which effective sample sizes come."""
        return self.counts if self.rows.weights is None else self.cells.counts(self.cells.squared_weight)

    @cached_property
    def row_counts(self) -> Counts:
        """The counts without weights."""
        return self.counts if self.rows.weights is None else self.cells.counts(self.cells.repeats)

    @cached_property
    def scored(self: "Summary[Classification]") -> "Summary[Classification]":
        """On the rows that have real scores."""
        rows = self.rows.scored
        if rows is self.rows or self.rows.unscored is None:
            return self
        return Summary(rows, self.predicted[~self.rows.unscored], self.thresholds)


@dataclass(frozen=True, eq=False)
class Pairing(Generic[Task_co]):
    """Two models on the same rows."""

    baseline: Summary[Task_co]
    model: Summary[Task_co]

    @cached_property
    def cells(self: "Pairing[Discrete]") -> Cells:
        return self.model.rows.cells([self.baseline.predicted, self.model.predicted])

    @cached_property
    def scored(self: "Pairing[Classification]") -> "Pairing[Classification]":
        """On the rows that both models have real scores for."""
        sides = (self.baseline, self.model)
        lacking = [side.rows.unscored for side in sides if side.rows.unscored is not None]
        if not lacking:
            return self
        unscored = np.logical_or.reduce(lacking)
        return Pairing(*(replace(side, rows=side.rows.changed(unscored=unscored)).scored for side in sides))

    @cached_property
    def fixed(self) -> Bools:
        """The rows that only the model gets right; in regression, those on which it is closer."""
        return self.model.errors < self.baseline.errors

    @cached_property
    def broke(self) -> Bools:
        """The rows that only the baseline gets right; in regression, those on which it is closer."""
        return self.baseline.errors < self.model.errors
