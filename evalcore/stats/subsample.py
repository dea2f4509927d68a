"""A bounded number of rows that stand for many, so that a search takes as long on ten million as on a few."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evalcore.stats.sampling import sampling
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Array, Bools, Floats, Ints, drawn_from
from evalcore.util.cache import cached_property


@dataclass(frozen=True, eq=False)
class Subsample:
    """The `members` of some rows. Each is `counts` identical rows, and was drawn with a chance of 1 / `scale`."""

    rows: Predictions
    members: Ints
    counts: Floats
    scale: Floats

    @classmethod
    def drawn(cls, rows: Predictions, strata: list[Bools], most: int) -> Self:
        """Up to `most` rows in all. A stratum that is small, such as a rare class, is taken whole."""
        rng, parts, scales = np.random.default_rng(0), [], []
        for done, stratum in enumerate(sorted(strata, key=np.count_nonzero)):
            drawn = drawn_from(stratum, most // (len(strata) - done), rng)
            parts.append(drawn)
            scales.append(np.full(len(drawn), np.count_nonzero(stratum) / max(len(drawn), 1)))
            most -= len(drawn)
        members = np.concatenate(parts)
        order = np.argsort(members)  # gathering is quicker in the rows' own order
        members = members[order]
        counts = np.ones(len(members)) if rows.counts is None else rows.counts[members]
        return cls(rows, members, counts, np.concatenate(scales)[order]).part(counts > 0)

    def __len__(self) -> int:
        return len(self.members)

    @cached_property
    def row_weights(self) -> Floats:
        """The weight of one of each member's identical rows."""
        return self.scale if self.rows.weights is None else self.scale * self.rows.weights[self.members]

    @cached_property
    def weights(self) -> Floats:
        return self.counts * self.row_weights

    @property
    def size(self) -> float:
        return float(self.counts.sum())

    def mean(self, values: Array) -> float:
        return float(values @ self.weights / self.weights.sum())

    def part(self, portions: Array) -> Self:
        """With this portion of each member's count. Members that are left with no weight are dropped."""
        is_kept = (portions > 0) & (self.row_weights > 0)
        counts = (self.counts * portions)[is_kept]
        return replace(self, members=self.members[is_kept], counts=counts, scale=self.scale[is_kept])

    def unscaled(self) -> Self:
        """As a case-control sample. In a logistic model that changes only the intercept (Prentice and Pyke, 1979)."""
        return replace(self, scale=np.ones(len(self)))

    def as_rows(self) -> Predictions:
        """The members as predictions, whose weights make up for the rows that were not drawn."""
        is_weighted = self.rows.weights is not None or np.ptp(self.scale) > 0
        counts = None if self.rows.counts is None else self.counts
        return self.rows.take(self.members).changed(weights=self.row_weights if is_weighted else None, counts=counts)

    def first_half(self) -> Floats:
        """Each member's portion in the first of two halves that are as independent as the rows allow."""
        return sampling(self.rows).first_half(self.members, self.counts)
