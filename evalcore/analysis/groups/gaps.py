"""One metric across the groups of a column."""

import math
from dataclasses import dataclass
from operator import itemgetter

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
        """The groups that have a value and are large enough to judge."""
        return [
            (estimate.value, group, estimate)
            for group, estimate in self.estimates
            if estimate.value is not None and not group.is_too_small(estimate)
        ]

    def widest_gap(self) -> Gap | WithheldGap | None:
        """The gap between the highest and the lowest group, if two can be judged.

        Its standard error is √(a² + b²) / 1.96, where a and b are the arms of their intervals that face each other.
        """
        judged = self._judged()
        if len(judged) < 2:
            return None
        low, low_group, lowest = min(judged, key=itemgetter(0))
        high, high_group, highest = max(judged, key=itemgetter(0))
        is_clear = None
        if lowest.high is not None and highest.low is not None:
            error = math.hypot(high - highest.low, lowest.high - low) / Z95
            is_clear = widest_gap_is_clear(high - low, error, len(judged))
        return Gap((low_group, lowest), (high_group, highest), high - low, len(judged), is_clear)

    def weakest(self, most: int) -> list[tuple[Group, Estimate]]:
        """The worst groups first. Those too small to judge come after all the others."""

        def rank(pair: tuple[Group, Estimate]) -> tuple[bool, float]:
            group, estimate = pair
            return group.is_too_small(estimate), self.metric.gain(0, estimate.value or 0)

        defined = [(group, estimate) for group, estimate in self.estimates if estimate.value is not None]
        return sorted(defined, key=rank)[:most]


@dataclass(frozen=True)
class SharedEstimates(GroupEstimates):
    """A reader's groups, beside the gap that was found among the owner's."""

    gap: Gap | WithheldGap | None = None

    def widest_gap(self) -> Gap | WithheldGap | None:
        return self.gap
