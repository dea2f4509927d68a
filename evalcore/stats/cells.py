"""Rows pooled by their truth and answers. Resampling these few cells stands in for resampling the rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalcore.stats.counts import Counts
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Array, Floats, Ints, bincount
from evalcore.util.label_sets import LabelSets, combinations_of


@dataclass(frozen=True, eq=False)
class Cells:
    """`answers` holds the truth and then each model's prediction, as a class code or a set of labels for each cell.

    `classes` counts every answer that has a code. `unmeasured` marks the labels that a cell has no truth for.
    """

    classes: int
    answers: list[Any]
    sample_weight: Floats
    squared_weight: Floats
    repeats: Floats
    unmeasured: LabelSets | None = None

    @classmethod
    def of(cls, rows: Predictions, predictions: Sequence[Array]) -> "Cells":
        answers, size = [rows.truth, *predictions], len(rows.answers)
        combinations = size ** len(answers)
        is_listable = rows.truth.ndim == 1 and combinations <= 2**20
        if is_listable:
            cell = np.zeros(len(rows), np.min_scalar_type(combinations))
            for answer in answers:
                cell *= size
                np.add(cell, answer, out=cell, casting="unsafe")
        else:
            cell, members = combinations_of(answers if rows.unmeasured is None else [*answers, rows.unmeasured], size)
            combinations = len(members)
        count = bincount(cell, rows.counts, combinations)
        sample_weight, squared_weight = (
            (count, count)
            if rows.weights is None
            else (bincount(cell, x, combinations) for x in (rows.sample_weight, rows.squared_weight))
        )
        used = np.flatnonzero(count)
        examples = (
            np.unravel_index(used, (size,) * len(answers)) if is_listable else [a[members[used]] for a in answers]
        )
        unmeasured = None if rows.unmeasured is None else rows.unmeasured[members[used]]
        return cls(size, list(examples), sample_weight[used], squared_weight[used], count[used], unmeasured)

    def counts(self, amounts: Floats, model: int = 1) -> Counts:
        cell, slot = self.slots(model)
        return self.as_counts(bincount(slot, amounts[cell], self.width))

    @property
    def width(self) -> int:
        return (3 if self.unmeasured is None else 4) * self.classes + 2

    def slots(self, model: int) -> tuple[Ints, Ints]:
        """Which totals each cell adds to: a class's tp, fp, fn or unmeasured, then the exact rows, then all rows."""
        truth, predicted, size = self.answers[0], self.answers[model], self.classes
        if truth.ndim == 2:
            sets = [truth & predicted, predicted - truth, truth - predicted]
            parts = [(one.rows, one.labels) for one in (*sets, self.unmeasured) if one is not None]
            right = np.flatnonzero(truth == predicted)
        else:
            right, wrong = np.flatnonzero(truth == predicted), np.flatnonzero(truth != predicted)
            parts = [(right, truth[right]), (wrong, predicted[wrong]), (wrong, truth[wrong])]
        cells = [*(part[0] for part in parts), right, np.arange(len(truth))]
        slots = [part[1].astype(np.intp) + place * size for place, part in enumerate(parts)]
        slots += [np.full(len(right), self.width - 2), np.full(len(truth), self.width - 1)]
        return np.concatenate(cells), np.concatenate(slots)

    def as_counts(self, totals: Floats) -> Counts:
        tp, fp, fn, *unmeasured, rest = np.split(
            totals, self.classes * np.arange(1, 4 if self.unmeasured is None else 5), axis=-1
        )
        tn = rest[..., 1:] - tp - fp - fn - sum(unmeasured)
        return Counts(tp, fp, fn, np.where(tn > 1e-13 * rest[..., 1:], tn, 0), rest[..., 0], rest[..., 1])
