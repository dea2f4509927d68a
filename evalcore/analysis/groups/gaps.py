"""One metric across the groups of a column."""

import math
from dataclasses import dataclass

from evalcore.analysis.groups.splitting import Group
from evalcore.metrics.metric import Metric
from evalcore.stats.estimate import Estimate
from evalcore.stats.tests import widest_gap_is_clear
from evalcore.util.arrays import Z95


@dataclass(frozen=True)
class Gap:
    """The groups with the lowest and the highest value. `is_clear` is None if the metric has no interval."""

    low: tuple[Group, Estimate]
    high: tuple[Group, Estimate]
    size: float
    among: int
    is_clear: bool | None


@dataclass(frozen=True)
class WithheldGap:
    """A gap of which a reader gets only the verdict, since one of its groups is pooled."""

    among: int
    is_clear: bool | None


@dataclass(frozen=True)
class GroupEstimates:
    """`smallest` is set if groups were pooled so that none tells about fewer rows than that."""

    column: str
    bins: str
    metric: Metric
    overall: float | None
    estimates: list[tuple[Group, Estimate]]
    smallest: int | None = None

    def _judged(self) -> list[tuple[float, Group, Estimate]]:
        return [(e.value, g, e) for g, e in self.estimates if e.value is not None and not g.is_too_small(e)]

    def widest_gap(self) -> Gap | WithheldGap | None:
        if len(judged := self._judged()) < 2:
            return None
        (low, low_group, lowest), (high, high_group, highest) = (
            pick(judged, key=lambda j: j[0]) for pick in (min, max)
        )
        is_clear = None
        if lowest.high is not None and highest.low is not None:
            is_clear = widest_gap_is_clear(
                high - low, math.hypot(high - highest.low, lowest.high - low) / Z95, len(judged)
            )
        return Gap((low_group, lowest), (high_group, highest), high - low, len(judged), is_clear)

    def weakest(self, most: int) -> list[tuple[Group, Estimate]]:
        known = [pair for pair in self.estimates if pair[1].value is not None]
        return sorted(known, key=lambda pair: (pair[0].is_too_small(pair[1]), self.metric.gain(0, pair[1].value or 0)))[
            :most
        ]


@dataclass(frozen=True)
class SharedEstimates(GroupEstimates):
    """A reader's groups, beside the gap that was found among the owner's."""

    gap: Gap | WithheldGap | None = None

    def widest_gap(self) -> Gap | WithheldGap | None:
        return self.gap
