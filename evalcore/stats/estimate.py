"""A number with its uncertainty, or the reason why there is none."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from evalcore.util.arrays import significant
from evalcore.util.cache import cached_property

Interval = tuple[float, float]

SIGNIFICANCE = 0.05  # the level of a test, which matches the 95% intervals
_ROUNDS_TO_ONE = 0.9995  # at three digits


class Estimate:
    """`low` and `high` are a 95% interval, worked out when first asked for. An end that cannot be trusted is None.

    `basis` is how many rows the value rests on, where that is fewer than all of them.
    """

    def __init__(
        self,
        value: float | None,
        interval: Callable[[], Interval] | None = None,
        *,
        reason: str | None = None,
        basis: float | None = None,
    ) -> None:
        self.value, self._find_interval, self.reason, self.basis = value, interval, reason, basis

    @cached_property
    def interval(self) -> Interval | None:
        if self.value is None or self._find_interval is None:
            return None
        low, high = self._find_interval()
        return min(float(low), self.value), max(float(high), self.value)

    @property
    def low(self) -> float | None:
        return self.interval[0] if self.interval and math.isfinite(self.interval[0]) else None

    @property
    def high(self) -> float | None:
        return self.interval[1] if self.interval and math.isfinite(self.interval[1]) else None

    def rounded(self) -> "Estimate":
        """Rounded to three digits, unless that would make it look like a perfect 1."""
        if self.value is None or _ROUNDS_TO_ONE <= self.value < 1:
            return self
        ends = self.interval
        interval = None if ends is None else lambda: (significant(ends[0]), significant(ends[1]))
        return Estimate(significant(self.value), interval, basis=self.basis)

    def to_dict(self) -> dict[str, Any]:
        if self.value is None:
            return {"value": None, "reason": self.reason}
        if self.interval is None:
            return {"value": self.value}
        return {"value": self.value, "low": self.low, "high": self.high}

    def __repr__(self) -> str:
        return f"Estimate({', '.join(f'{name}={value!r}' for name, value in self.to_dict().items())})"


@dataclass(frozen=True)
class Difference:
    """One model's metric minus another's, on the same rows. `reason` says why a part is missing."""

    value: float | None
    low: float | None = None
    high: float | None = None
    p: float | None = None
    p_adjusted: float | None = None
    reason: str | None = None

    @property
    def is_significant(self) -> bool:
        return self.p_adjusted is not None and self.p_adjusted < SIGNIFICANCE

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "reason" or value is not None}
