"""The columns that hold one kind of a model's output."""

from collections.abc import Sequence
from dataclasses import dataclass

from evalcore.reading.guessing.target import TruthColumns
from evalcore.tables.column import Column
from evalcore.tables.profile import profile

_COLUMNS_CHECKED = 5  # of a group of scores; the first few stand for all


@dataclass(frozen=True, eq=False)
class Output:
    """One column, or one for each class. `tag` holds the words that tell it from another model's."""

    columns: tuple[Column, ...]
    is_answer: bool
    tag: tuple[str, ...] = ()
    score_of: str | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def is_probability(self) -> bool:
        return all(profile(c).is_fraction for c in self.columns[:_COLUMNS_CHECKED])


def as_output(columns: Sequence[Column], truth: TruthColumns, tag: tuple[str, ...] = ()) -> Output:
    if len(columns) > 1:
        return Output(tuple(columns), truth.is_multilabel and all(profile(c).holds_flags for c in columns), tag)
    return Output(tuple(columns), truth.is_multilabel or truth.is_answer(columns[0]), tag)
