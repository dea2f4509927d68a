"""Choosing among fits by their loss on rows that they did not see."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from evalcore.stats.sampling import sampling
from evalcore.tasks.decisions import Task_co
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Bools, Floats, Ints, spaced
from evalcore.util.cache import cached_property

Fit = TypeVar("Fit")
FOLDS = 5
FEWEST_ROWS = 30  # to fit anything on
_MOST_CELLS = 200_000  # rows × scores; a few parameters need no more
_CLEAR_GAIN = 1.0  # standard errors by which a fit must beat a simpler one


def folds_of(rows: Predictions) -> Ints:
    """Rows in time are cut into stretches, from the earliest to the latest."""
    if rows.steps is None:
        return sampling(rows).row_folds(FOLDS)
    return np.searchsorted(np.quantile(rows.steps, np.arange(1, FOLDS) / FOLDS), rows.steps)


def may_teach(rows: Predictions, folds: Ints, fold: int) -> Bools:
    """The rows on which a rule for this fold may be fitted: the others, or in time only the earlier ones."""
    return folds != fold if rows.steps is None else folds < fold


@dataclass(frozen=True, eq=False)
class Trial(Generic[Task_co]):
    """Rows to fit on. Their `weights` are on the scale of counts, since the fits have priors."""

    rows: Task_co

    @classmethod
    def of(cls, rows: Task_co, scores: int = 1) -> "Trial[Task_co]":  # type: ignore[misc]
        """Of many rows a sample, which keeps all those of a rare class."""
        if len(rows) * scores <= _MOST_CELLS:
            return cls(rows)
        strata, size = rows.strata()
        members = [np.flatnonzero(strata == stratum) for stratum in range(size)]
        kept = [one[spaced(len(one), max(_MOST_CELLS // scores // size, FEWEST_ROWS))] for one in members]
        factors = np.array([len(one) / max(len(part), 1) for one, part in zip(members, kept, strict=True)])
        picked = np.sort(np.concatenate(kept))
        sample = rows.take(picked)
        return cls(sample.changed(weights=factors[strata[picked]] * (1 if sample.weights is None else sample.weights)))

    @cached_property
    def weights(self) -> Floats:
        weights = self.rows.sample_weight
        return np.ones(len(self.rows)) if weights is None else weights * self.rows.size / weights.sum()

    @cached_property
    def folds(self) -> Ints:
        return folds_of(self.rows)

    def best(self, fitters: Sequence[Callable[[Floats], Fit]], losses: Callable[[Fit], Floats]) -> Fit:
        """The simplest comes first. Each fitter takes the rows' weights, and `losses` gives a fit's loss on each."""
        leader, least = fitters[0], self.held_out_losses(fitters[0], losses) if len(fitters) > 1 else np.empty(0)
        for fitter in fitters[1:]:
            gains = least - (own := self.held_out_losses(fitter, losses))
            if self.is_clear(gains, _CLEAR_GAIN):
                leader, least = fitter, own
        return leader(self.weights)

    def is_clear(self, gains: Floats, standard_errors: float) -> bool:
        if self.rows.steps is not None and gains[self.folds == self.folds.max()].sum() <= 0:
            return False  # the fault has ended
        return self.rows.mean(gains) > standard_errors * sampling(self.rows).standard_error(gains).error

    def held_out_losses(self, fitter: Callable[[Floats], Fit], losses: Callable[[Fit], Floats]) -> Floats:
        held_out = np.zeros(len(self.rows))
        for fold in np.unique(self.folds):
            is_held = self.folds == fold
            if (weights := self.weights * may_teach(self.rows, self.folds, fold)).any():
                held_out[is_held] = losses(fitter(weights))[is_held]
        return held_out
