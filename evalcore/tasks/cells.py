"""Rows pooled by their truth and answers. Resampling these few cells stands in for resampling the rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from evalcore.tasks.counts import Counts
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Array, Floats, Ints, bincount, ratio
from evalcore.util.label_sets import LabelSets, combinations_of

_MOST_LISTED = 2**20  # combinations of answers. Up to here, counting them all is faster than finding those that occur
_FEW_ANSWERS = 4  # up to here, counting a unit's pairs of answers is much faster than its rows' slots
_ROUNDING = 1e-13  # of the total: what subtraction may leave of no true negatives at all


@dataclass(frozen=True, eq=False)
class Cells:
    """`answers` holds the truth and then each model's prediction, with a class code for each cell.

    `classes` counts every answer that has a code, and `repeats` the rows in each cell.
    """

    classes: int
    answers: list[Any]
    sample_weight: Floats
    squared_weight: Floats
    repeats: Floats

    @classmethod
    def of(cls, rows: Predictions, predictions: Sequence[Array]) -> "Cells":
        answers, size = [rows.truth, *predictions], len(rows.answers)
        combinations = size ** len(answers)
        if combinations > _MOST_LISTED:
            cell, members = combinations_of(answers, size)
            used, totals = _totals(rows, cell, len(members))
            return cls(size, [answer[members[used]] for answer in answers], *totals)
        cell = np.zeros(len(rows), np.min_scalar_type(combinations))
        for answer in answers:
            cell *= size
            np.add(cell, answer, out=cell, casting="unsafe")
        used, totals = _totals(rows, cell, combinations)
        return cls(size, list(np.unravel_index(used, (size,) * len(answers))), *totals)

    def counts(self, amounts: Floats, model: int = 1) -> Counts:
        cell, slot = self.slots(model)
        return self.as_counts(bincount(slot, amounts[cell], self.width))

    @property
    def width(self) -> int:
        """The number of slots."""
        return 3 * self.classes + 2

    def slots(self, model: int) -> tuple[Ints, Ints]:
        """Pairs of a cell and a total that it adds to: a class's tp, fp or fn, then the exact rows, then all rows."""
        truth, predicted = self.answers[0], self.answers[model]
        right = np.flatnonzero(truth == predicted)
        outcomes = self._outcomes(truth, predicted)
        cells = [*(cells for cells, _ in outcomes), right, np.arange(len(truth))]
        slots = [codes.astype(np.intp) + place * self.classes for place, (_, codes) in enumerate(outcomes)]
        slots += [np.full(len(right), self.width - 2), np.full(len(truth), self.width - 1)]
        return np.concatenate(cells), np.concatenate(slots)

    def _outcomes(self, truth: Any, predicted: Any) -> list[tuple[Ints, Ints]]:
        """The cells and the classes of the true positives, the false positives and the false negatives."""
        right, wrong = np.flatnonzero(truth == predicted), np.flatnonzero(truth != predicted)
        return [(right, truth[right]), (wrong, predicted[wrong]), (wrong, truth[wrong])]

    def as_counts(self, totals: Floats) -> Counts:
        """`totals` has the slots along its last axis."""
        ends = np.arange(self.classes, self.width - 1, self.classes)
        tp, fp, fn, *unmeasured, rest = np.split(totals, ends, axis=-1)
        tn = rest[..., 1:] - tp - fp - fn - sum(unmeasured)
        return Counts(tp, fp, fn, np.where(tn > _ROUNDING * rest[..., 1:], tn, 0), rest[..., 0], rest[..., 1])

    def counts_by(self, rows: Predictions, predicted: Array, group: Ints, groups: int) -> Counts:
        """The counts in each group of the rows that these cells were made from."""
        size, width = self.classes, self.width
        if size > _FEW_ANSWERS:
            return replace(self, answers=[rows.truth, predicted])._row_counts_by(rows, group, groups)
        pairs = np.bincount((group * size + rows.truth) * size + predicted, rows.sample_weight, groups * size**2)
        pair, slot = replace(self, answers=list(np.divmod(np.arange(size**2), size))).slots(1)
        slots_of_pairs = bincount(pair * width + slot, None, size**2 * width).reshape(-1, width)
        return self.as_counts(pairs.reshape(groups, -1) @ slots_of_pairs)

    def _row_counts_by(self, rows: Predictions, group: Ints, groups: int) -> Counts:
        """For cells that are the rows themselves."""
        row, slot = self.slots(1)
        weights = None if rows.sample_weight is None else rows.sample_weight[row]
        totals = bincount(group[row] * self.width + slot, weights, groups * self.width)
        return self.as_counts(totals.reshape(groups, self.width))

    def with_prior(self) -> Self:
        """With one right row, and one wrong row for each model, shared among the classes.

        A perfect sample then still varies. For two classes and one model this is Jeffreys' prior.
        """
        right, wrong = self._right_and_wrong()
        models = range(1, len(self.answers))
        answers = [
            self._joined([answer, right, *(wrong if erring == side else right for erring in models)])
            for side, answer in enumerate(self.answers)
        ]
        added = np.full(len(right) * len(self.answers), 1 / len(right))
        # A pretended row weighs as little as the lightest kind of real one, so that it cannot outweigh a class.
        weight = np.nanmin(ratio(self.squared_weight, self.sample_weight))
        return replace(
            self,
            answers=answers,
            sample_weight=np.append(self.sample_weight, added * weight),
            squared_weight=np.append(self.squared_weight, added * weight**2),
            repeats=np.append(self.repeats, added),
        )

    def _right_and_wrong(self) -> tuple[Any, Any]:
        """Some truths, and a wrong answer for each."""
        right = np.unique(self.answers[0])
        if len(right) == 1:
            right = np.union1d(right, (right + 1) % self.classes)
        return right, np.roll(right, 1)

    @staticmethod
    def _joined(parts: list[Any]) -> Any:
        return np.concatenate(parts)


@dataclass(frozen=True, eq=False)
class LabelCells(Cells):
    """Each of the `answers` is a set of labels for each cell. `unmeasured` marks those that a cell has no truth for."""

    unmeasured: LabelSets | None = None

    @classmethod
    def of_sets(cls, rows: Predictions, predictions: Sequence[Array], unmeasured: LabelSets | None) -> "LabelCells":
        answers, size = [rows.truth, *predictions], len(rows.answers)
        cell, members = combinations_of(answers if unmeasured is None else [*answers, unmeasured], size)
        used, totals = _totals(rows, cell, len(members))
        examples = members[used]
        return cls(size, [sets[examples] for sets in answers], *totals, unmeasured and unmeasured[examples])

    @property
    def width(self) -> int:
        return super().width if self.unmeasured is None else super().width + self.classes

    def _outcomes(self, truth: LabelSets, predicted: LabelSets) -> list[tuple[Ints, Ints]]:
        outcomes = (truth & predicted, predicted - truth, truth - predicted, self.unmeasured)
        return [(sets.rows, sets.labels) for sets in outcomes if sets is not None]

    def counts_by(self, rows: Any, predicted: Array, group: Ints, groups: int) -> Counts:
        as_rows = replace(self, answers=[rows.truth, predicted], unmeasured=rows.unmeasured)
        return as_rows._row_counts_by(rows, group, groups)

    def with_prior(self) -> Self:
        cells = super().with_prior()
        if self.unmeasured is None:
            return cells
        return replace(cells, unmeasured=replace(self.unmeasured, size=len(cells.repeats)))

    def _right_and_wrong(self) -> tuple[LabelSets, LabelSets]:
        """Each label in use is missed once, and is extra once."""
        used = np.unique(np.concatenate([sets.labels for sets in self.answers]))
        if not len(used):
            used = np.arange(self.classes)
        first_half = np.arange(len(used))
        right = LabelSets.of(2 * len(used), self.classes, first_half, used)
        return right, LabelSets.of(2 * len(used), self.classes, first_half + len(used), used)

    @staticmethod
    def _joined(parts: list[LabelSets]) -> LabelSets:
        return LabelSets.stacked(parts)


def _totals(rows: Predictions, cell: Ints, size: int) -> tuple[Ints, tuple[Floats, Floats, Floats]]:
    """The cells that hold rows, with their weight, their squared weight and their number of rows."""
    repeats = bincount(cell, rows.counts, size)
    used = np.flatnonzero(repeats)
    if rows.weights is None:
        return used, (repeats[used], repeats[used], repeats[used])
    weight, squared = (bincount(cell, amounts, size) for amounts in (rows.sample_weight, rows.squared_weight))
    return used, (weight[used], squared[used], repeats[used])
