"""The rows among which one kind of error is sought, and the test of whether a part of them has more."""

import math
from dataclasses import dataclass

import numpy as np

from evalcore.stats.sampling import sampling
from evalcore.stats.tests import binomial_evidence
from evalcore.tasks.decisions import ErrorKind
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Z95, Bools, Floats, Ints, blocks
from evalcore.util.cache import cached_property

SMALLEST_GROUP = 10  # rows, to test a slice or to show a group to a reader
ROWS, WEIGHT, SQUARED_WEIGHT, LOSS = range(4)  # the first axis of every array of totals


@dataclass(frozen=True, eq=False)
class Population:
    """`members` lists the rows, those in error first. Regression has `sizes` of error in place of yes or no."""

    kind: str
    rows: Predictions
    members: Ints
    errors: int
    sizes: Floats | None = None
    signed: Floats | None = None  # for every row, as in `ErrorKind`

    @classmethod
    def of(cls, rows: Predictions, kind: ErrorKind) -> "Population":
        errors = np.flatnonzero(kind.among & kind.is_error)
        members = np.concatenate([errors, np.flatnonzero(kind.among & ~kind.is_error)])
        sizes = None if kind.sizes is None else np.minimum(kind.sizes[members], kind.cap)
        return cls(kind.name, rows, members, len(errors), sizes, kind.signed)

    @cached_property
    def _amounts(self) -> list[Floats | None]:
        count, sample_weight, squared_weight = (
            None if values is None else values[self.members]
            for values in (self.rows.counts, self.rows.sample_weight, self.rows.squared_weight)
        )
        if self.sizes is not None:
            return [
                count,
                sample_weight,
                squared_weight,
                self.sizes if sample_weight is None else self.sizes * sample_weight,
            ]
        return [count, sample_weight, squared_weight, None if sample_weight is None else sample_weight[: self.errors]]

    def _lengths(self) -> list[int]:
        """How many members add to each total. Errors come first, so their tally needs only the start."""
        return [len(self.members)] * 3 + [self.errors if self.sizes is None else len(self.members)]

    def totals_by(self, codes: Ints, size: int) -> Floats:
        """Totals for each code, given one for each member."""
        totals = np.zeros((4, size))
        for part in blocks(len(codes)):
            block = codes[part].astype(np.intp)
            plain = np.bincount(block, minlength=size) if self.rows.counts is None else None
            for total, amounts, length in zip(totals, self._amounts, self._lengths(), strict=True):
                counted = block[: max(length - part.start, 0)]
                if plain is not None and amounts is None and len(counted) == len(block):
                    total += plain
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
    def whole(self) -> Floats:
        return self.totals(np.ones(len(self.members), bool))

    @cached_property
    def _dispersion(self) -> float:
        assert self.sizes is not None
        sample_weight = self._amounts[WEIGHT]
        mean = np.average(self.sizes, weights=sample_weight)
        return float(np.average((self.sizes / mean - 1) ** 2, weights=sample_weight)) if mean else 0.0

    def is_testable(self, inside: Floats, outside: Floats) -> Bools:
        fewest = SMALLEST_GROUP if self.sizes is None else 2 * SMALLEST_GROUP
        return (
            (inside[ROWS] >= fewest)
            & (outside[ROWS] >= fewest)
            & (inside[SQUARED_WEIGHT] > 0)
            & (outside[SQUARED_WEIGHT] > 1e-12 * inside[SQUARED_WEIGHT])
        )

    def test(self, inside: Bools, among: Bools | None = None) -> float:
        """`evidence` for some of the members against the rest, allowing for rows that are not independent."""
        inside = inside if among is None else inside & among
        ours = self.totals(inside)[:, None]
        rest = (self.whole if among is None else self.totals(among))[:, None] - ours
        if (z := float(self.evidence(ours, rest)[0])) < Z95:
            return z
        effect = sampling(self.rows).gap_design_effect(
            self.members,
            self.errors if self.sizes is None else self.sizes,
            lambda: (2 - inside.view(np.int8)) * (1 if among is None else among),
            SMALLEST_GROUP,
        )
        return z if effect == 1 else 0.0 if math.isinf(effect) else float(self.evidence(ours, rest, effect)[0])

    def evidence(self, inside: Floats, outside: Floats, design_effect: float = 1) -> Floats:
        """How many standard errors worse the inside is: the signed root of a likelihood ratio; 0 if it is not worse."""
        inside, outside = np.broadcast_arrays(inside, outside)
        z = np.zeros(inside.shape[1:])
        open_to_test = self.is_testable(inside, outside)
        open_to_test &= inside[LOSS] * outside[WEIGHT] > outside[LOSS] * inside[WEIGHT]
        (n, a), (m, b) = (
            (sampling(self.rows).sizes(t[WEIGHT], t[SQUARED_WEIGHT]) / design_effect, t[LOSS] / t[WEIGHT])
            for t in (inside[:, open_to_test], outside[:, open_to_test])
        )
        if self.sizes is None:
            z[open_to_test] = binomial_evidence(n, a, m, b)
        elif self._dispersion > 1e-12:
            # The gamma likelihood allows for the long tail of absolute errors.
            both = (n * a + m * b) / (n + m)
            deviance = 2 * (n * np.log(both / a) + m * np.log(both / np.maximum(b, both / 100)))
            z[open_to_test] = np.sqrt(np.maximum(deviance, 0) / self._dispersion)
        return z
