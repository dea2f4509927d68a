"""What a search needs of the rows that it cuts into slices."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Z95, Bools, Floats, Ints
from evalcore.util.cache import cached_property

SMALLEST_GROUP = 10  # rows, to test a slice or to show a group to a reader
ROWS = 0  # every array of totals has them along its first axis, and starts with the number of rows


class Population(ABC):
    """The `members` of some rows, with a test of any part of them that needs only a few sums over it."""

    rows: Predictions
    members: Ints
    is_two_sided: ClassVar[bool] = False  # whether a slice can stand out in either direction

    @abstractmethod
    def totals_by(self, codes: Ints, size: int) -> Floats:
        """Totals for each code, given one for each member."""

    @abstractmethod
    def totals(self, inside: Bools) -> Floats:
        """The totals over the members that are marked."""

    @cached_property
    def whole(self) -> Floats:
        return self.totals(np.ones(len(self.members), bool))

    @abstractmethod
    def is_testable(self, inside: Floats, outside: Floats) -> Bools:
        """Whether both sides have enough rows."""

    @abstractmethod
    def evidence(self, inside: Floats, outside: Floats) -> Floats:
        """From the totals alone: by how many standard errors the inside stands out, or 0 if it does not."""

    @abstractmethod
    def test(self, inside: Bools, among: Bools | None = None, enough: float = Z95) -> float:
        """`evidence` for the members `inside` against the rest of those `among`, allowing for dependent rows.

        That allowance is slow to measure and can only lower the evidence, so it is not made for less than `enough`.
        """

    @abstractmethod
    def rate(self, inside: Bools) -> float:
        """The mean, over these members, of what is tested."""

    @abstractmethod
    def signals(self, most: int) -> tuple[Ints, Floats]:
        """Up to `most` telling rows, and one or more lines of values whose means would differ in a slice."""


class SummedPopulation(Population):
    """`amounts` has a line for each total, with what each member adds to it."""

    amounts: Floats

    def totals_by(self, codes: Ints, size: int) -> Floats:
        codes = codes.astype(np.intp)
        return np.array([np.bincount(codes, line, size) for line in self.amounts])

    def totals(self, inside: Bools) -> Floats:
        return np.einsum("ij,j->i", self.amounts, inside.astype(float))


def side_codes(inside: Bools, among: Bools | None) -> Ints:
    """1 for inside, 2 for the rest, and 0 for a member that is not compared."""
    return (2 - inside.view(np.int8)) * (1 if among is None else among)
