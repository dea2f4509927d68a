"""A model's decisions on a set of rows, tallied once for every metric."""

from dataclasses import dataclass, field

import numpy as np

from evalcore.arrays import Array, Bools, Floats, ratio
from evalcore.memo import lazy, remembered
from evalcore.metrics.cells import DRAWS, Cells, gamma_draws
from evalcore.metrics.counts import Counts
from evalcore.predictions import Predictions


@dataclass(frozen=True, eq=False)
class Summary:
    """`thresholds` maps a class's code to the threshold that gave `predicted`, where one did."""

    rows: Predictions
    predicted: Array
    thresholds: dict[int, float] = field(default_factory=dict)

    @lazy
    def cells(self) -> Cells:
        return Cells.of(self.rows, [self.predicted])

    @lazy
    def counts(self) -> Counts:
        return self.cells.counts(self.cells.mass)

    @lazy
    def spreads(self) -> Counts:
        return self.counts if self.rows.weights is None else self.cells.counts(self.cells.spread)

    @lazy
    def row_counts(self) -> Counts:
        """The counts without weights."""
        return self.counts if self.rows.weights is None else self.cells.counts(self.cells.rows)

    @lazy
    def class_sizes(self) -> Floats:
        """For each class that occurs, the effective rows behind the less certain of its recall and its precision."""
        counts, spreads = self.counts, self.spreads
        sizes = np.fmin(ratio(counts.actual**2, spreads.actual), ratio(counts.flagged**2, spreads.flagged))
        return sizes[counts.is_present]

    @lazy
    def draws(self) -> Counts:
        return self.cells.resampled()[0]

    @remembered(1)
    def class_draws(self, code: int) -> Counts:
        """One class's 2×2 table resampled, under Jeffreys' prior."""
        mass, spread = (
            np.array([c.tp, c.fp, c.fn, c.tn]) for c in (self.counts.of_class(code), self.spreads.of_class(code))
        )
        weight = (spread[mass > 0] / mass[mass > 0]).min()
        draws = DRAWS if len(self.rows.classes) <= 100 else DRAWS // 4
        return Counts.binary(*gamma_draws(np.random.default_rng(0), mass + weight / 2, spread + weight**2 / 2, draws).T)

    @lazy
    def is_wrong(self) -> Bools:
        differs = self.rows.truth != self.predicted
        return differs.any(axis=1) if differs.ndim == 2 else differs


@dataclass(frozen=True, eq=False)
class Pairing:
    """Two models on the same rows."""

    baseline: Summary
    model: Summary

    @lazy
    def cells(self) -> Cells:
        return Cells.of(self.model.rows, [self.baseline.predicted, self.model.predicted])

    @lazy
    def draws(self) -> list[Counts]:
        return self.cells.resampled()

    @lazy
    def fixed(self) -> Bools:
        """The rows that only the model gets right; in regression, those on which it is closer."""
        return _beats(self.model, self.baseline)

    @lazy
    def broke(self) -> Bools:
        return _beats(self.baseline, self.model)


def _beats(one: Summary, other: Summary) -> Bools:
    if one.rows.task == "regression":
        return np.abs(one.predicted - one.rows.truth) < np.abs(other.predicted - one.rows.truth)
    return other.is_wrong & ~one.is_wrong
