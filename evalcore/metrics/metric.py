"""What every metric offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

from evalcore.errors import UndefinedError
from evalcore.stats.estimate import Difference, Estimate, Interval
from evalcore.stats.summary import Pairing, Summary
from evalcore.tasks.predictions import Predictions
from evalcore.util import wording
from evalcore.util.cache import cached
from evalcore.util.messages import message

Better = Literal["higher", "lower", "zero"]


@dataclass(frozen=True, kw_only=True, eq=False)
class Metric(ABC):
    """`meaning` says in one sentence what the value is, and `reading` how to judge it.

    `is_share` shows the value as a percentage. `per_class` says that each class has a value of its own. `needs` tests
    whether the rows have what it takes besides their task. With an `aim`, the nearer value is the better one.

    Its functions are given only rows of one of its `tasks`.
    """

    key: str
    label: str
    meaning: str
    reading: str = ""
    tasks: tuple[type[Predictions], ...]
    better: Better = "higher"
    bounds: Interval = (0, 1)
    is_share: bool = False
    per_class: bool = False
    needs_scores: bool = False
    needs: Callable[[Any], bool] = lambda rows: True
    has_baseline: bool = True
    aim: float | None = None

    @property
    def uses_threshold(self) -> bool:
        return False

    @property
    def help(self) -> str:
        return wording.sentences(self.meaning, self.reading)

    def applies(self, rows: Any) -> bool:
        is_my_task = isinstance(rows, self.tasks)
        return is_my_task and (not self.needs_scores or rows.has_scores) and self.needs(rows)

    def for_rows(self, rows: Any) -> "Metric":
        """This metric with whatever the rows settle, such as its `aim`."""
        return self

    def is_averaged(self, rows: Any) -> bool:
        """Whether its value on these rows is an average over classes."""
        return self.per_class and rows.positive is None

    def estimate(self, summary: Summary[Any], average: str = "macro", code: int | None = None) -> Estimate:
        """Over all classes, or for the one with this code."""
        if self.per_class and code is None:
            code = summary.rows.positive
        if not self.per_class or code is not None:
            average = "macro"  # it has no effect, so all averages share one result
        # What no threshold moves is kept with the rows, and so outlives the summary.
        owner = summary if self.uses_threshold else summary.rows
        return _estimate(owner, self, average, code, summary=summary)

    def difference(self, pairing: Pairing[Any], average: str) -> Difference:
        """The model's value minus the baseline's, with a paired test."""
        if self.needs_scores:
            try:
                pairing = pairing.scored
            except UndefinedError as undefined:
                return Difference(None, reason=undefined.args[0])
        before, after = (self.estimate(side, average) for side in (pairing.baseline, pairing.model))
        if before.value is None or after.value is None:
            return Difference(None, reason=before.reason or after.reason)
        difference = self._difference(pairing, average, after.value - before.value)
        if difference.low is None or difference.high is None:
            return difference
        span = self.bounds[1] - self.bounds[0]
        return replace(difference, low=max(difference.low, -span), high=min(difference.high, span))

    def clipped(self, interval: Interval) -> Interval:
        return max(interval[0], self.bounds[0]), min(interval[1], self.bounds[1])

    def text(self, value: float | None) -> str:
        if self.is_share:
            return wording.percent(value)
        return wording.near_one(value) if self.bounds[1] == 1 else wording.number(value)

    def size_text(self, change: float, *, unit: bool = True) -> str:
        """How large a change is, without its sign."""
        size = wording.number(abs(change) * (100 if self.is_share else 1))
        return message("{size} points", size=size) if self.is_share and unit else size

    def change_text(self, change: float, *, unit: bool = True) -> str:
        size = self.size_text(change, unit=unit)
        if change < 0:
            return wording.separated("", ["−", size])
        return wording.separated("", ["+", size]) if change > 0 else size

    def gain(self, before: float, after: float) -> float:
        """How much better the second value is."""
        if self.aim is not None:
            return abs(before - self.aim) - abs(after - self.aim)
        return {"higher": after - before, "lower": before - after, "zero": abs(before) - abs(after)}[self.better]

    @abstractmethod
    def _estimate(self, summary: Summary[Any], average: str, code: int | None) -> Estimate: ...

    @abstractmethod
    def _difference(self, pairing: Pairing[Any], average: str, value: float) -> Difference: ...


@cached
def _estimate(owner: object, metric: Metric, average: str, code: int | None, *, summary: Summary[Any]) -> Estimate:
    """The result is cached on `owner`."""
    try:
        return metric._estimate(summary.scored if metric.needs_scores else summary, average, code)
    except UndefinedError as undefined:
        return Estimate(None, reason=undefined.args[0])
