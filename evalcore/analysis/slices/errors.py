"""The rows among which one kind of error is sought, and the test of whether a part of them has more."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from evalcore.analysis.slices.population import ROWS, SMALLEST_GROUP, Population, side_codes
from evalcore.stats.sampling import sampling
from evalcore.stats.tests import binomial_evidence
from evalcore.tasks.decisions import ErrorKind
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Z95, Bools, Floats, Ints, blocks, drawn_from, spaced
from evalcore.util.cache import cached_property

WEIGHT, SQUARED_WEIGHT, LOSS = 1, 2, 3  # the totals after ROWS
_ROUNDING = 1e-12  # what rounding leaves of zero, in a ratio
_LARGEST_RATIO = 100  # of the pooled mean error to that outside a slice, which may be 0 and has its logarithm taken


@dataclass(frozen=True, eq=False)
class Errors(Population):
    """The rows that could have one kind of error, such as the positives for misses.

    `members` lists them, starting with the `errors` that do have it. Where errors have a size, as in regression,
    `sizes` holds each member's, capped so that one wild row makes no slice.
    """

    kind: str
    rows: Predictions
    members: Ints
    errors: int
    sizes: Floats | None = None

    @classmethod
    def of(cls, rows: Predictions, kind: ErrorKind, most: int | None = None) -> "Errors":
        """With `most`, a case-control sample: it keeps the ratio of odds between a slice and the rest."""
        marks = [kind.among & side for side in (kind.is_error, ~kind.is_error)]
        sides: list[Ints]
        if most is None or len(rows) <= most:
            sides = [np.flatnonzero(marked) for marked in marks]
        else:
            rng = np.random.default_rng(0)
            sides = [drawn_from(marked, most // 2, rng) for marked in marks]
        members = np.concatenate(sides)
        sizes = None if kind.sizes is None else np.minimum(kind.sizes[members], kind.cap)
        return cls(kind.name, rows, members, len(sides[0]), sizes)

    @cached_property
    def _amounts(self) -> list[Floats | None]:
        """What each member adds to each of the four totals, or None where it adds 1."""
        count, sample_weight, squared_weight = (
            None if values is None else values[self.members]
            for values in (self.rows.counts, self.rows.sample_weight, self.rows.squared_weight)
        )
        if self.sizes is not None:
            loss = self.sizes if sample_weight is None else self.sizes * sample_weight
            return [count, sample_weight, squared_weight, loss]
        error_weight = None if sample_weight is None else sample_weight[: self.errors]
        return [count, sample_weight, squared_weight, error_weight]

    def _lengths(self) -> list[int]:
        """How many members add to each total. Errors come first, so their tally needs only the start."""
        members = len(self.members)
        return [members, members, members, self.errors if self.sizes is None else members]

    def totals_by(self, codes: Ints, size: int) -> Floats:
        totals = np.zeros((4, size))
        for part in blocks(len(codes)):
            block = codes[part].astype(np.intp)
            # Without weights, several of the totals are this same count.
            row_counts = np.bincount(block, minlength=size) if self.rows.counts is None else None
            for total, amounts, length in zip(totals, self._amounts, self._lengths(), strict=True):
                counted = block[: max(length - part.start, 0)]
                if row_counts is not None and amounts is None and len(counted) == len(block):
                    total += row_counts
                else:
                    total += np.bincount(counted, None if amounts is None else amounts[part], size)
        return totals

    def totals(self, inside: Bools) -> Floats:
        return np.array(
            [
                np.count_nonzero(inside[:length]) if amounts is None else amounts[inside[:length]].sum()
                for amounts, length in zip(self._amounts, self._lengths(), strict=True)
            ],
            float,
        )

    @cached_property
    def _dispersion(self) -> float:
        """The gamma distribution's dispersion, estimated as the sizes' squared coefficient of variation."""
        assert self.sizes is not None
        sample_weight = self._amounts[WEIGHT]
        mean = np.average(self.sizes, weights=sample_weight)
        return float(np.average((self.sizes / mean - 1) ** 2, weights=sample_weight)) if mean else 0.0

    def is_testable(self, inside: Floats, outside: Floats) -> Bools:
        """Whether both sides have some weight and enough rows. Sizes of error are skewed, so they need twice as
        many.
        """
        fewest = SMALLEST_GROUP if self.sizes is None else 2 * SMALLEST_GROUP
        return (
            (inside[ROWS] >= fewest)
            & (outside[ROWS] >= fewest)
            & (inside[SQUARED_WEIGHT] > 0)
            & (outside[SQUARED_WEIGHT] > _ROUNDING * inside[SQUARED_WEIGHT])
        )

    def rate(self, inside: Bools) -> float:
        totals = self.totals(inside)
        return float(totals[LOSS] / totals[WEIGHT])

    def signals(self, most: int) -> tuple[Ints, Floats]:
        wrong, right = (side[spaced(len(side), most // 2)] for side in np.split(self.members, [self.errors]))
        return np.concatenate([wrong, right]), np.repeat([[1.0, 0.0]], [len(wrong), len(right)], axis=1)

    def test(self, inside: Bools, among: Bools | None = None, enough: float = Z95) -> float:
        if among is not None:
            inside = inside & among
        inside_totals = self.totals(inside)[:, None]
        rest_totals = (self.whole if among is None else self.totals(among))[:, None] - inside_totals
        z = float(self.evidence(inside_totals, rest_totals)[0])
        if z < enough:
            return z
        outcomes, sides = self.errors if self.sizes is None else self.sizes, partial(side_codes, inside, among)
        effect = sampling(self.rows).gap_design_effect(self.members, outcomes, sides, SMALLEST_GROUP)
        if effect == 1:
            return z
        if math.isinf(effect):
            return 0.0
        return float(self.evidence(inside_totals, rest_totals, effect)[0])

    def evidence(self, inside: Floats, outside: Floats, design_effect: float = 1) -> Floats:
        """How many standard errors worse the inside is (the root of a likelihood ratio), or 0 if it is not worse.

        The likelihood is binomial for errors that are yes or no, and gamma for those that have a size.
        """
        inside, outside = np.broadcast_arrays(inside, outside)
        z = np.zeros(inside.shape[1:])
        is_worse = self.is_testable(inside, outside)
        is_worse &= inside[LOSS] * outside[WEIGHT] > outside[LOSS] * inside[WEIGHT]

        def size_and_mean(totals: Floats) -> tuple[Floats, Floats]:
            size = sampling(self.rows).sizes(totals[WEIGHT], totals[SQUARED_WEIGHT]) / design_effect
            return size, totals[LOSS] / totals[WEIGHT]

        size, mean = size_and_mean(inside[:, is_worse])
        other_size, other_mean = size_and_mean(outside[:, is_worse])
        if self.sizes is None:
            z[is_worse] = binomial_evidence(size, mean, other_size, other_mean)
        elif self._dispersion > _ROUNDING:
            z[is_worse] = np.sqrt(_gamma_deviance(size, mean, other_size, other_mean) / self._dispersion)
        return z


def _gamma_deviance(size: Floats, mean: Floats, other_size: Floats, other_mean: Floats) -> Floats:
    """What two means gain over one pooled mean: 2 Σ size × log(pooled / mean) (McCullagh and Nelder, 1989).

    The gamma likelihood allows for the long tail of absolute errors.
    """
    pooled = (size * mean + other_size * other_mean) / (size + other_size)
    other_mean = np.maximum(other_mean, pooled / _LARGEST_RATIO)
    deviance = 2 * (size * np.log(pooled / mean) + other_size * np.log(pooled / other_mean))
    return np.maximum(deviance, 0)
