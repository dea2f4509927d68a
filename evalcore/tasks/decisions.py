"""A model's answers on its rows, and the questions that can be put about its errors."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Generic

import numpy as np
from typing_extensions import TypeVar

from evalcore.util.arrays import Array, Bools, Floats
from evalcore.util.cache import cached_property
from evalcore.util.messages import message

if TYPE_CHECKING:
    from evalcore.tasks.predictions import Predictions

Task_co = TypeVar("Task_co", bound="Predictions", covariant=True, default="Predictions")
Cuts = Mapping[int, float | Floats]  # for each class, a threshold, or one for each row

# The kinds of error that have a size.
ABSOLUTE, RELATIVE = message("absolute error"), message("relative error")
SHARE_OF_TOTAL, COSTLY = message("share of the total"), message("cost")
CAPPED_ABOVE = 0.99  # the quantile beyond which sizes of error count as wild


@dataclass(frozen=True, eq=False)
class Decisions(Generic[Task_co]):
    """What a model answers on each row. `thresholds` maps a class's code to its threshold, if it has one."""

    rows: Task_co
    predicted: Array
    thresholds: dict[int, float] = field(default_factory=dict)

    @property
    def errors(self) -> Array:
        return self.rows.row_errors(self.predicted)

    @cached_property
    def is_wrong(self) -> Bools:
        return self.errors.astype(bool, copy=False)


@dataclass(frozen=True)
class AnswerFilter:
    """Which rows to list, by their truth and their answer.

    `true` and `predicted` hold class codes, or 0 and 1 for a multilabel task's one `label`. `kind` is one of the
    task's `directions`.
    """

    wrong_only: bool = True
    true: tuple[int, ...] = ()
    predicted: tuple[int, ...] = ()
    label: int | None = None
    kind: str | None = None


@dataclass(frozen=True, eq=False)
class ErrorKind:
    """A kind of error for the slice search: the rows that could have it, those that do, and its sizes if it has any.

    The test sees no size above the `cap`, so that one wild row cannot make a finding. `signed` holds each prediction
    minus its truth, if errors have a direction. A slice's rate is the mean of the sizes, or of those to be `shown` if
    they differ, over the mean of `per` if there is one.
    """

    name: str
    among: Bools
    is_error: Bools
    sizes: Floats | None = None
    cap: float = np.inf
    signed: Floats | None = None
    shown: Floats | None = None
    per: Floats | None = None

    @property
    def amounts(self) -> Array:
        """What each row adds to a rate."""
        return next(amounts for amounts in (self.shown, self.sizes, self.is_error) if amounts is not None)

    @classmethod
    def of_sizes(cls, name: str, sizes: Floats, signed: Floats | None = None) -> "ErrorKind":
        """The largest quarter count as errors, and the largest hundredth are capped."""
        large, cap = np.quantile(sizes, [0.75, CAPPED_ABOVE])
        return cls(name, np.ones(len(sizes), bool), sizes > large, sizes, cap or np.inf, signed)
