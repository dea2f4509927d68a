"""What every metric offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Literal

from evalcore import wording
from evalcore.memo import remembered
from evalcore.metrics.estimate import Difference, Estimate, Interval, UndefinedError
from evalcore.metrics.summary import Pairing, Summary
from evalcore.predictions import Predictions

Better = Literal["higher", "lower", "zero"]


@dataclass(frozen=True, kw_only=True, eq=False)
class Metric(ABC):
    """`is_share` shows the value as a percentage. `per_class` says that each class has a value of its own."""

    key: str
    label: str
    meaning: str
    tasks: tuple[str, ...]
    better: Better = "higher"
    bounds: Interval = (0, 1)
    is_share: bool = False
    per_class: bool = False
    needs_scores: bool = False

    @property
    def uses_threshold(self) -> bool:
        return False

    def applies(self, rows: Predictions) -> bool:
        has_scores = bool(rows.scores) or rows.confidence is not None
        return rows.task in self.tasks and (has_scores or not self.needs_scores)

    def estimate(self, summary: Summary, average: str = "macro", code: int | None = None) -> Estimate:
        """Over all classes, or for the one with this code."""
        if summary.rows.task == "binary" and self.per_class and code is None:
            code = 1
        # What no threshold moves is kept with the rows, and so outlives the summary.
        known = _estimates(summary if self.uses_threshold else summary.rows)
        key = (self, average if self.per_class and code is None else None, code)
        if key not in known:
            try:
                known[key] = self._estimate(summary, average, code)
            except UndefinedError as undefined:
                known[key] = Estimate(None, reason=str(undefined))
        return known[key]

    def difference(self, pairing: Pairing, average: str) -> Difference:
        before, after = (self.estimate(side, average) for side in (pairing.baseline, pairing.model))
        if before.value is None or after.value is None:
            return Difference(None, reason=before.reason or after.reason)
        found = self._difference(pairing, average, after.value - before.value)
        if found.low is None or found.high is None:
            return found
        span = self.bounds[1] - self.bounds[0]
        return replace(found, low=max(found.low, -span), high=min(found.high, span))

    def clipped(self, interval: Interval) -> Interval:
        return max(interval[0], self.bounds[0]), min(interval[1], self.bounds[1])

    def text(self, value: float | None) -> str:
        if self.is_share:
            return wording.percent(value)
        return wording.near_one(value) if self.bounds[1] == 1 else wording.number(value)

    def change_text(self, change: float, *, unit: bool = True) -> str:
        size = wording.number(abs(change) * (100 if self.is_share else 1))
        return f"{'−' if change < 0 else '+' if change > 0 else ''}{size}{' points' if self.is_share and unit else ''}"

    def gain(self, before: float, after: float) -> float:
        """How much better the second value is."""
        return {"higher": after - before, "lower": before - after, "zero": abs(before) - abs(after)}[self.better]

    @abstractmethod
    def _estimate(self, summary: Summary, average: str, code: int | None) -> Estimate: ...

    @abstractmethod
    def _difference(self, pairing: Pairing, average: str, value: float) -> Difference: ...


@remembered(1)
def _estimates(owner: object) -> dict[tuple[Metric, str | None, int | None], Estimate]:
    return {}
