"""A measurement beside its yardstick, and the goal for their ratio."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from benchmarks.markdown import duration, table, verdict
from evalcore.util.wording import number


@dataclass(frozen=True)
class Ratio:
    yardstick: str
    theirs: float
    ours: float


@dataclass(frozen=True)
class Contest:
    """`goals` maps a number of rows to how many times faster we must be or, with `is_ceiling`, how much we may take."""

    title: str
    measure: Callable[[int, int], Iterable[Ratio]]
    goals: Mapping[int, float]
    is_ceiling: bool = False
    unit: Callable[[float], str] = duration

    def __call__(self, sizes: list[int] | None, repeats: int) -> str:
        lines = [self._line(rows, ratio) for rows in sizes or self.goals for ratio in self.measure(rows, repeats)]
        header = ["Rows", "Against", "That", "evalcore", "evalcore takes" if self.is_ceiling else "Times faster"]
        return f"## {self.title}\n\n{table([*header, 'Goal', 'Met'], lines)}"

    def _line(self, rows: int, ratio: Ratio) -> list[str]:
        times = ratio.ours / ratio.theirs if self.is_ceiling else ratio.theirs / ratio.ours
        cells = [f"{rows:,}", ratio.yardstick, self.unit(ratio.theirs), self.unit(ratio.ours), f"{number(times)}x"]
        if (goal := self.goals.get(rows)) is None:
            return [*cells, "–", "–"]
        sign, is_met = ("≤", times <= goal) if self.is_ceiling else ("≥", times >= goal)
        return [*cells, f"{sign} {goal:g}x", verdict(is_met)]


def check_agreement(peer: str, theirs: Mapping[str, float], ours: Mapping[str, float], within: float = 1e-9) -> None:
    """A time means nothing if the two sides computed different things."""
    for key, value in theirs.items():
        if not abs(value - ours[key]) <= within:
            raise SystemExit(f"{peer} gives {key} = {value}, and evalcore {ours[key]}.")
