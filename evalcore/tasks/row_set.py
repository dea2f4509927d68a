"""Rows of a table with an array for each thing that is known of them, and the ways to select, join and pool them."""

from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from typing import Any, Literal, Self

import numpy as np

from evalcore.data.words import Words
from evalcore.errors import InputError
from evalcore.tables.conditions import Condition, matching_all, spoken
from evalcore.tables.table import Table
from evalcore.tasks.unit_groups import UnitGroups
from evalcore.util.arrays import Array, Bools, Floats, Ints
from evalcore.util.cache import cached, cached_property, cached_recently
from evalcore.util.label_sets import LabelSets
from evalcore.util.messages import message
from evalcore.util.wording import quoted

RowArray = Array | LabelSets | dict[Any, Array]  # a value for each row, or several such arrays by key
Changes = dict[str, Any]  # new values for some fields

OUTPUT = {"is_output": True}  # the metadata of a row array that the model made


@dataclass(frozen=True)
class OwnColumn:
    """A column that a task needs beside the truth. It is found by any of these `headers`, in lower case."""

    headers: tuple[str, ...]
    holds: Literal["flags", "numbers"]


def read_from(*headers: str, holds: Literal["flags", "numbers"]) -> dict[str, OwnColumn]:
    """The metadata of a row array that the reader is to fill from a column."""
    return {"column": OwnColumn(headers, holds)}


@dataclass(frozen=True, eq=False)
class LeftOut:
    """The rows that lacked a value: their `places` in the table, their `counts`, and whether each `has_truth`.

    `strays` counts the predictions for which the table has no row. `were_selected` says that the model's outputs had a
    bearing on which rows have a truth, and `were_strays_selected` on which predictions are strays.
    """

    places: Ints = field(default_factory=lambda: np.empty(0, np.intp))
    counts: Floats = field(default_factory=lambda: np.empty(0))
    has_truth: Bools = field(default_factory=lambda: np.empty(0, bool))
    strays: int = 0
    were_selected: bool = False
    were_strays_selected: bool = False

    @property
    def size(self) -> int:
        return int(self.counts.sum()) + self.strays

    @property
    def skipped(self) -> int:
        """How many have a truth, and lack only the model's output."""
        return round(self.counts[self.has_truth].sum())

    @property
    def biases_the_rest(self) -> bool:
        return self.were_strays_selected or (self.were_selected and not self.has_truth.all())

    def among(self, marked: Bools) -> "LeftOut":
        """Those among the marked rows of the table."""
        is_kept = marked[self.places]
        return replace(
            self, places=self.places[is_kept], counts=self.counts[is_kept], has_truth=self.has_truth[is_kept]
        )


@dataclass(frozen=True, eq=False)
class RowSet(ABC):
    """Every field that holds an array, `LabelSets` or a dictionary of arrays is a row array, in any subclass too.

    Attributes:
        weights: How much each row matters.
        counts: How many identical rows each stands for.
        positions: Where each lies in `table`. None means all its rows, in order.
        units: Rows with the same code are not independent.
        copies: Rows with the same code are one row, scored under several seeds, and share its count.
        steps: Each row's time in whole steps, if the rows follow each other.
        origins: Rows with the same code were forecast together, for one series from one cut-off.
    """

    name: str
    table: Table
    truth: Array
    predicted: Array | None = field(default=None, metadata=OUTPUT)
    _: KW_ONLY
    weights: Floats | None = None
    counts: Floats | None = None
    positions: Ints | None = None
    units: Ints | None = None
    copies: Ints | None = None
    steps: Ints | None = None
    origins: Ints | None = None
    left_out: LeftOut = field(default_factory=LeftOut)
    words: Words = field(default_factory=Words)

    def __len__(self) -> int:
        return len(self.truth)

    @cached_property
    def size(self) -> int:
        """How many rows these stand for."""
        return len(self) if self.counts is None else round(self.counts.sum())

    def size_of(self, which: Bools) -> int:
        """How many rows the marked ones stand for."""
        return int(np.count_nonzero(which)) if self.counts is None else round(self.counts[which].sum())

    @cached_property
    def unit_count(self) -> int:
        """How many units there are. Without units, each row is one."""
        return self.size if self.units is None else int(np.count_nonzero(np.bincount(self.units)))

    @cached_property
    def unit_shares(self) -> Floats | None:
        """Each row's share of its unit. Any rows belong to at least as many units as their shares add up to."""
        return self.counts if self.units is None else shares_of(self.units)

    @cached_property
    def sample_weight(self) -> Floats | None:
        """What each row adds to a total. None means 1."""
        if self.weights is None:
            return self.counts
        return self.weights if self.counts is None else self.weights * self.counts

    @cached_property
    def squared_weight(self) -> Floats | None:
        """What each row adds to a total's variance: a count repeats the row, while a weight only magnifies it."""
        if self.weights is None:
            return self.counts
        return self.weights**2 if self.counts is None else self.weights**2 * self.counts

    @property
    def total_weight(self) -> float:
        return float(len(self) if self.sample_weight is None else self.sample_weight.sum())

    def mean(self, values: Array) -> float:
        if self.sample_weight is None and values.dtype == bool and values.size:
            return float(np.count_nonzero(values) / values.size)
        return float(values.mean() if self.sample_weight is None else values @ self.sample_weight / self.total_weight)

    def places(self, indices: Ints) -> Ints:
        """Where these rows lie in the table."""
        return indices if self.positions is None else self.positions[indices]

    def own(self, values: Array) -> Array:
        """These rows' share of a value for each row of the table."""
        return values if self.positions is None else values[self.positions]

    def row_arrays(self) -> dict[str, RowArray]:
        values = {one.name: getattr(self, one.name) for one in fields(self) if one.name != "positions"}
        return {name: value for name, value in values.items() if isinstance(value, np.ndarray | LabelSets | dict)}

    @classmethod
    def output_fields(cls) -> set[str]:
        return {one.name for one in fields(cls) if one.metadata.get("is_output")}

    @classmethod
    def own_columns(cls) -> dict[str, OwnColumn]:
        return {one.name: one.metadata["column"] for one in fields(cls) if "column" in one.metadata}

    def settled(self) -> Changes:
        """What was concluded from all these rows, and must also hold for any part of them."""
        return {}

    def changed(self, **changes: Any) -> Self:
        return replace(self, **changes, **self.settled())

    @cached_recently
    def worded(self, words: Words) -> Self:
        return self if words == self.words else self.changed(words=words)

    def subset(self, indices: Ints) -> Self:
        """`take` for the reader, whose arrays still have gaps, so that nothing can be settled yet."""
        taken: Changes = {name: _rows_of(values, indices) for name, values in self.row_arrays().items()}
        if self.copies is not None:
            taken["counts"] = shares_of(taken["copies"])
        return replace(self, **taken, positions=self.places(indices))

    def take(self, indices: Ints) -> Self:
        return replace(self.subset(indices), **self.settled())

    @cached_recently
    def where(self, conditions: tuple[Condition, ...]) -> Self:
        return self._meeting(conditions) if conditions else self

    @cached
    def part(self, condition: Condition) -> Self:
        """`where` for one of the few parts of a split, which are kept."""
        return self._meeting((condition,))

    def _meeting(self, conditions: tuple[Condition, ...]) -> Self:
        matches = matching_all(conditions, self.table)
        subset = self.take(np.flatnonzero(self.own(matches)))
        if not len(subset) or (subset.sample_weight is not None and not subset.sample_weight.any()):
            raise InputError(
                message(
                    "No usable row matches {filter}. Loosen or remove the filter.", filter=quoted(spoken(conditions))
                )
            )
        return subset.changed(left_out=replace(self.left_out.among(matches), strays=0))

    @cached
    def per_unit(self, how: str, noun: str) -> Self:
        """One row for each unit, which stands where its first row does."""
        assert self.units is not None
        groups = UnitGroups(self.units, self.counts, how)
        weights = None if self.weights is None else groups.mean(self.weights)
        pooled = {"weights": weights, "counts": None, "units": None, "copies": None, "steps": None, "origins": None}
        changes = pooled | self.pooled(groups)
        for name, values in self.row_arrays().items():
            if name not in changes and any(map(groups.varies, arrays_in(values))):
                raise InputError(
                    message(
                        "The rows of a {unit} differ in {column}, so they cannot be one.",
                        unit=noun,
                        column=quoted(name),
                    ),
                    per_unit=(),
                )
        return self.take(groups.first).changed(**changes, words=replace(self.words, nouns=Words.plural_of(noun)))

    @abstractmethod
    def pooled(self, groups: UnitGroups) -> Changes:
        """The row arrays for each unit. One that is left out must be the same on all of a unit's rows."""

    def completed(self, rival: Self) -> Self:
        """This model on all of a rival's rows, with the worst answers on those that it skipped."""
        own_row = np.full(len(self.table), -1)
        own_row[self.places(np.arange(len(self)))] = np.arange(len(self))
        own_row = rival.own(own_row)
        is_skipped = self.lacks_output(own_row)
        if not is_skipped.any():
            return self
        arrays = {"positions", *self.row_arrays(), *rival.row_arrays()}
        facts = (arrays & vars(self).keys() & vars(rival).keys()) - self.output_fields()
        rows = self.take(own_row).changed(**{name: getattr(rival, name) for name in facts})
        return rows.changed(**rows.worst_outputs(is_skipped, rival))

    @cached_property
    def skipped(self) -> int:
        """How many rows have a truth, but lack an output or a part of one."""
        return self.left_out.skipped + self.size_of(self.lacks_output(np.arange(len(self))))

    def lacks_output(self, indices: Ints) -> Bools:
        """Whether the model has nothing to be scored on in each of these rows, where −1 stands for none of its own."""
        return indices < 0

    @abstractmethod
    def worst_outputs(self, which: Bools, rival: Self) -> Changes:
        """The model's outputs, with the worst possible on the marked rows."""


def arrays_in(values: RowArray) -> list[Any]:
    return list(values.values()) if isinstance(values, dict) else [values]


def _rows_of(values: RowArray, indices: Ints) -> RowArray:
    return {key: array[indices] for key, array in values.items()} if isinstance(values, dict) else values[indices]


def shares_of(codes: Ints) -> Floats:
    """1/n for each of the n rows that have a code."""
    return 1 / np.bincount(codes)[codes]
