"""The rows among which one kind of error is sought, and the test of whether a part of them has more."""

import math
from dataclasses import dataclass

import numpy as np

from evalcore.analysis.disclosure import SMALLEST_GROUP
from evalcore.arrays import Array, Bools, Floats, Ints, blocks
from evalcore.memo import lazy
from evalcore.metrics.losses import absolute_error
from evalcore.metrics.summary import Summary
from evalcore.predictions import Predictions

ROWS, MASS, SPREAD, LOSS = range(4)  # the first axis of every array of totals
_TINY = 1e-150


@dataclass(frozen=True, eq=False)
class Population:
    """`members` lists the rows, those in error first. Regression has `sizes` of error in place of yes or no."""

    kind: str
    rows: Predictions
    members: Ints
    errors: int
    sizes: Floats | None = None

    @classmethod
    def among(cls, kind: str, rows: Predictions, is_member: Bools, is_error: Bools) -> "Population":
        errors = np.flatnonzero(is_member & is_error)
        return cls(kind, rows, np.concatenate([errors, np.flatnonzero(is_member & ~is_error)]), len(errors))

    @lazy
    def _amounts(self) -> list[Floats | None]:
        count, mass, spread = (
            None if values is None else values[self.members]
            for values in (self.rows.counts, self.rows.mass, self.rows.spread)
        )
        if self.sizes is not None:
            return [count, mass, spread, self.sizes if mass is None else self.sizes * mass]
        return [count, mass, spread, None if mass is None else mass[: self.errors]]

    def _lengths(self) -> list[int]:
        """How many members add to each total. Errors come first, so their tally needs only the start."""
        return [len(self.members)] * 3 + [self.errors if self.sizes is None else len(self.members)]

    def tally(self, codes: Ints, size: int) -> Floats:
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

    @lazy
    def whole(self) -> Floats:
        return self.totals(np.ones(len(self.members), bool))

    @lazy
    def _dispersion(self) -> float:
        assert self.sizes is not None
        mass = self._amounts[MASS]
        mean = np.average(self.sizes, weights=mass)
        return float(np.average((self.sizes / mean - 1) ** 2, weights=mass)) if mean else 0.0

    def is_testable(self, inside: Floats, outside: Floats) -> Bools:
        fewest = SMALLEST_GROUP if self.sizes is None else 2 * SMALLEST_GROUP
        return (
            (inside[ROWS] >= fewest)
            & (outside[ROWS] >= fewest)
            & (inside[SPREAD] > 0)
            & (outside[SPREAD] > 1e-12 * inside[SPREAD])
        )

    def evidence(self, inside: Floats, outside: Floats) -> Floats:
        """How many standard errors worse the inside is: the signed root of a likelihood ratio; 0 if it is not worse."""
        inside, outside = np.broadcast_arrays(inside, outside)
        z = np.zeros(inside.shape[1:])
        open_to_test = self.is_testable(inside, outside)
        open_to_test &= inside[LOSS] * outside[MASS] > outside[LOSS] * inside[MASS]
        (n, a), (m, b) = (
            (t[MASS] ** 2 / t[SPREAD], t[LOSS] / t[MASS]) for t in (inside[:, open_to_test], outside[:, open_to_test])
        )
        if self.sizes is None:
            z[open_to_test] = binomial_evidence(n, a, m, b)
        elif self._dispersion > 1e-12:
            # The gamma likelihood allows for the long tail of absolute errors.
            both = (n * a + m * b) / (n + m)
            deviance = 2 * (n * np.log(both / a) + m * np.log(both / np.maximum(b, both / 100)))
            z[open_to_test] = np.sqrt(np.maximum(deviance, 0) / self._dispersion)
        return z


def binomial_evidence(n: Array, a: Array, m: Array, b: Array) -> Floats:
    """The G test that rate `a` of `n` rows exceeds rate `b` of `m`, with half a row's continuity correction."""
    both = (n * a + m * b) / (n + m)
    a, b = np.maximum(a - 0.5 / n, both), np.minimum(b + 0.5 / m, both)

    return np.sqrt(np.maximum(2 * (n * _divergence(a, both) + m * _divergence(b, both)), 0))


def _divergence(p: Array, q: Array) -> Floats:
    """Kullback and Leibler's, between two rates."""

    def term(x: Array, y: Array) -> Floats:
        return x * np.log(np.maximum(x, _TINY) / np.maximum(y, _TINY))

    return term(p, q) + term(1 - p, 1 - q)


def one_sided_p(z: float) -> float:
    return math.erfc(z / math.sqrt(2)) / 2


def error_populations(summary: Summary) -> list[Population]:
    """A binary model's misses and false alarms are sought apart, so that having more positives is no fault."""
    rows = summary.rows
    if rows.task == "binary":
        kinds = (("misses", 1), ("false alarms", 0))
        return [Population.among(kind, rows, rows.truth == code, summary.is_wrong) for kind, code in kinds]
    if rows.task != "regression":
        return [Population.among("errors", rows, np.ones(len(rows), bool), summary.is_wrong)]
    sizes = absolute_error(rows)
    large, cap = np.quantile(sizes, [0.75, 0.99])
    found = Population.among("absolute error", rows, np.ones(len(rows), bool), sizes > large)
    # Capped, so that one wild row cannot make a finding.
    return [Population(found.kind, rows, found.members, found.errors, np.minimum(sizes, cap or np.inf)[found.members])]
