"""A set of labels for each row, in memory that grows with the labels present."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from evalcore.util.arrays import Array, Bools, Ints
from evalcore.util.cache import cached_property

_HASH_MULTIPLIER = 0x9E3779B97F4A7C15  # 2⁶⁴ over the golden ratio, as in Fibonacci hashing


@dataclass(frozen=True, eq=False)
class LabelSets:
    """The true cells of a table of flags, `size` rows by `width` labels. `keys` are row × width + label, rising.

    It stands in for an array with one answer a row: it is indexed by rows, and == and != compare whole rows.
    """

    size: int
    width: int
    keys: Ints

    ndim = 2

    @classmethod
    def of(cls, size: int, width: int, rows: Ints, labels: Ints) -> "LabelSets":
        """From pairs of a row and a label, in any order, which may repeat."""
        keys = np.sort(rows.astype(np.int64) * width + labels)
        return cls(size, width, keys[np.diff(keys, prepend=-1) > 0])

    @classmethod
    def of_columns(cls, size: int, width: int, flags: Iterable[tuple[int, Bools]]) -> "LabelSets":
        keys = [np.flatnonzero(marked) * width + label for label, marked in flags]
        return cls(size, width, np.sort(np.concatenate([np.empty(0, np.int64), *keys])))

    @classmethod
    def of_flags(cls, flags: Bools) -> "LabelSets":
        return cls(len(flags), flags.shape[1], np.flatnonzero(flags))

    @classmethod
    def stacked(cls, parts: Sequence["LabelSets"]) -> "LabelSets":
        width, starts = parts[0].width, np.cumsum([0, *map(len, parts)])
        keys = [part.keys + start * width for part, start in zip(parts, starts, strict=False)]
        return cls(int(starts[-1]), width, np.concatenate(keys))

    def __len__(self) -> int:
        return self.size

    @property
    def rows(self) -> Ints:
        return self.keys // self.width

    @property
    def labels(self) -> Ints:
        return self.keys % self.width

    @cached_property
    def starts(self) -> Ints:
        """Where each row's keys begin, and then where the last ends."""
        return np.append(0, np.cumsum(np.bincount(self.rows, minlength=self.size)))

    @property
    def sizes(self) -> Ints:
        return np.diff(self.starts)

    def __getitem__(self, rows: Ints | Bools) -> "LabelSets":
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows % max(self.size, 1)
        first = self.starts[rows]
        sizes = self.starts[rows + 1] - first
        new_rows = np.repeat(np.arange(len(rows)), sizes)
        places = np.arange(len(new_rows)) + (first - np.cumsum(sizes) + sizes)[new_rows]
        return LabelSets(len(rows), self.width, new_rows * self.width + self.keys[places] % self.width)

    @cached_property
    def _by_label(self) -> list[Ints]:
        labels = self.labels.astype(np.min_scalar_type(self.width))  # narrow integers sort in one pass
        return np.split(
            self.rows[np.argsort(labels, kind="stable")], np.cumsum(np.bincount(labels, minlength=self.width))
        )

    def has(self, *labels: int) -> Bools:
        """Whether each row has any of these labels."""
        has_any = np.zeros(self.size, bool)
        for label in labels:
            has_any[self._by_label[label]] = True
        return has_any

    def _filtered(self, other: "LabelSets", *, shared: bool) -> "LabelSets":
        is_shared = np.append(other.keys, -1)[np.searchsorted(other.keys, self.keys)] == self.keys
        return LabelSets(self.size, self.width, self.keys[is_shared == shared])

    def __and__(self, other: "LabelSets") -> "LabelSets":
        return self._filtered(other, shared=True)

    def __sub__(self, other: "LabelSets") -> "LabelSets":
        return self._filtered(other, shared=False)

    def __or__(self, other: "LabelSets") -> "LabelSets":
        return LabelSets(self.size, self.width, np.sort(np.append(self.keys, (other - self).keys)))

    def differences(self, other: "LabelSets") -> Ints:
        """How many labels each row has on one side only."""
        return self.sizes + other.sizes - 2 * (self & other).sizes

    def __eq__(self, other: "LabelSets") -> Bools:  # type: ignore[override]
        return self.differences(other) == 0

    def __ne__(self, other: "LabelSets") -> Bools:  # type: ignore[override]
        return self.differences(other) > 0

    def fingerprints(self) -> NDArray[np.uint64]:
        """A number for each row, which two different sets share with a chance of one in 2⁶⁴."""
        marks = np.random.default_rng(0).integers(2**64, size=self.width, dtype=np.uint64)
        return np.diff(np.append(np.uint64(0), np.cumsum(marks[self.labels]))[self.starts])

    def flags(self) -> Bools:
        flags = np.zeros(self.size * self.width, bool)
        flags[self.keys] = True
        return flags.reshape(self.size, self.width)


def with_rows(answers: Any, rows: Ints, values: Any) -> Any:
    """A copy of an array of answers, or of sets, in which these rows have other values."""
    if not isinstance(answers, LabelSets):
        answers = answers.copy()
        answers[rows] = values
        return answers
    if not isinstance(values, LabelSets):
        values = LabelSets.of_flags(np.array(values, bool).reshape(len(rows), answers.width))
    order = np.arange(len(answers))
    order[rows] = len(answers) + np.arange(len(rows))
    return LabelSets.stacked([answers, values])[order]


def combinations_of(answers: Sequence[Array | LabelSets], classes: int) -> tuple[Ints, Ints]:
    """A code for each row's combination of answers, and a row that has it."""
    key = np.zeros(len(answers[0]), np.uint64)
    for answer in answers:
        # Past 64 bits the key wraps round and serves as a hash.
        if isinstance(answer, LabelSets):
            key *= np.uint64(_HASH_MULTIPLIER)
            key += answer.fingerprints()
        else:
            key *= np.uint64(classes)
            key += answer.astype(np.uint64)
    coded = pc.dictionary_encode(key)
    cell = np.argsort(np.argsort(coded.dictionary.to_numpy()))[coded.indices.to_numpy()]
    first = np.empty(len(coded.dictionary), np.intp)
    first[cell] = np.arange(len(cell))
    return cell, first
