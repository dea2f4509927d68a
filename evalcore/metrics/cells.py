"""Rows pooled by their truth and answers. Resampling these few cells stands in for resampling the rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evalcore.arrays import Array, Floats, Ints, ratio, tally
from evalcore.metrics.counts import Counts
from evalcore.predictions import Predictions

DRAWS = 2_000
_MOST_CELLS = 1_024


@dataclass(frozen=True)
class Cells:
    """`answers` holds the truth and then each model's prediction, as a class code or a row of flags for each cell."""

    classes: int
    answers: list[Array]
    mass: Floats
    spread: Floats
    rows: Floats

    @classmethod
    def of(cls, rows: Predictions, predictions: Sequence[Array]) -> "Cells":
        answers, size = [rows.truth, *predictions], len(rows.classes)
        combinations = size ** len(answers)
        is_listable = rows.task != "multilabel" and combinations <= 2**20
        if is_listable:
            cell = np.zeros(len(rows), np.min_scalar_type(combinations))
            for answer in answers:
                cell *= size
                np.add(cell, answer, out=cell, casting="unsafe")
        else:
            cell, members = _distinct(answers, size)
            combinations = len(members)
        count = tally(cell, rows.counts, combinations)
        mass, spread = (
            (count, count) if rows.weights is None else (tally(cell, x, combinations) for x in (rows.mass, rows.spread))
        )
        used = np.flatnonzero(count)
        examples = (
            np.unravel_index(used, (size,) * len(answers)) if is_listable else [a[members[used]] for a in answers]
        )
        return cls(size, list(examples), mass[used], spread[used], count[used])

    def counts(self, amounts: Floats, model: int = 1) -> Counts:
        cell, slot = self._slots(model)
        return self._as_counts(tally(slot, amounts[cell], self._width))

    def resampled(self, draws: int = DRAWS) -> list[Counts]:
        """Each model's counts over seeded draws of the cells: a Bayesian bootstrap."""
        cells, rng = self._with_prior(), np.random.default_rng(0)
        size, width = len(cells.mass), self._width
        draws = draws if size <= 64 else draws // 2 if width < 1_000 else draws // 4
        if size <= _MOST_CELLS:
            group, scale = np.arange(size), np.ones(size)
            amounts = gamma_draws(rng, cells.mass, cells.spread, draws)
        else:
            # Cells share normal draws, each with a random sign, which on average keeps every variance and covariance.
            group = np.argsort(np.argsort(-cells.spread, kind="stable")) % (_MOST_CELLS // 2)
            scale = np.sqrt(cells.spread) * rng.choice([-1, 1], size)
            amounts = rng.standard_normal((draws, _MOST_CELLS // 2))
        found = []
        for model in range(1, len(self.answers)):
            cell, slot = cells._slots(model)
            effects = np.bincount(group[cell] * width + slot, scale[cell], amounts.shape[1] * width)
            totals = amounts @ effects.reshape(-1, width)
            if size > _MOST_CELLS:
                totals = np.maximum(totals + np.bincount(slot, cells.mass[cell], width), 0)
            found.append(self._as_counts(totals))
        return found

    @property
    def _width(self) -> int:
        return 3 * self.classes + 2

    def _slots(self, model: int) -> tuple[Ints, Ints]:
        """Which totals each cell adds to: a class's tp, fp or fn, then the exact rows, then all rows."""
        truth, predicted, size = self.answers[0], self.answers[model], self.classes
        if truth.ndim == 2:
            parts = [np.nonzero(marks) for marks in (truth & predicted, predicted & ~truth, truth & ~predicted)]
            right = np.flatnonzero((truth == predicted).all(axis=1))
        else:
            right, wrong = np.flatnonzero(truth == predicted), np.flatnonzero(truth != predicted)
            parts = [(right, truth[right]), (wrong, predicted[wrong]), (wrong, truth[wrong])]
        cells = [*(part[0] for part in parts), right, np.arange(len(truth))]
        slots = [part[1].astype(np.intp) + place * size for place, part in enumerate(parts)]
        slots += [np.full(len(right), 3 * size), np.full(len(truth), 3 * size + 1)]
        return np.concatenate(cells), np.concatenate(slots)

    def _as_counts(self, totals: Floats) -> Counts:
        tp, fp, fn, rest = np.split(totals, np.arange(1, 4) * self.classes, axis=-1)
        tn = rest[..., 1:] - tp - fp - fn
        return Counts(tp, fp, fn, np.where(tn > 1e-13 * rest[..., 1:], tn, 0), rest[..., 0])

    def _with_prior(self) -> "Cells":
        """One right row and one wrong row for each model, shared among the classes.

        A perfect sample then still varies. For two classes and one model this is Jeffreys' prior.
        """
        if self.answers[0].ndim == 2:
            marks = np.eye(self.classes, dtype=bool)[np.logical_or.reduce([a.any(axis=0) for a in self.answers])]
            marks = marks if len(marks) else np.eye(self.classes, dtype=bool)
            right, wrong = np.vstack([marks, marks & False]), np.vstack([marks & False, marks])
        else:
            right = np.unique(np.concatenate(self.answers))
            right = right if len(right) > 1 else np.union1d(right, (right + 1) % self.classes)
            wrong = np.roll(right, 1)
        models = range(1, len(self.answers))
        answers = [
            np.concatenate([answer, right, *(wrong if erring == side else right for erring in models)])
            for side, answer in enumerate(self.answers)
        ]
        added = np.full(len(right) * len(self.answers), 1 / len(right))
        # A pretended row weighs as little as the lightest kind of real one, so that it cannot outweigh a class.
        weight = np.nanmin(ratio(self.spread, self.mass))
        mass, spread = np.append(self.mass, added * weight), np.append(self.spread, added * weight**2)
        return Cells(self.classes, answers, mass, spread, np.append(self.rows, added))


def gamma_draws(rng: np.random.Generator, mass: Floats, spread: Floats, draws: int) -> Floats:
    """Totals with mean `mass` and variance `spread`."""
    scale = np.nan_to_num(ratio(spread, mass))
    shape = np.nan_to_num(ratio(mass, scale)).round(9)  # NumPy draws differently on each side of 1
    return rng.standard_gamma(shape, (draws, len(mass))) * scale


def _distinct(answers: list[Array], classes: int) -> tuple[Ints, Ints]:
    """A code for each row's combination of answers, and a row that has it."""
    key = np.zeros(len(answers[0]), np.uint64)
    for answer in answers:
        is_flags = answer.ndim == 2
        # Past 64 bits the key wraps round and serves as a hash.
        for part in np.packbits(answer.T, axis=0) if is_flags else [answer]:
            key *= np.uint64(0x9E3779B97F4A7C15 if is_flags else classes)
            key += part.astype(np.uint64)
    cell, distinct = pd.factorize(key, sort=True)
    first = np.empty(len(distinct), np.intp)
    first[cell] = np.arange(len(cell))
    return cell, first
