"""Each group's figures, and how far they lie from those of the reference group."""

import math
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from evalcore.analysis.groups.splitting import FEWEST_ROWS, OTHER, Group
from evalcore.analysis.model import Analysis
from evalcore.analysis.people.columns import bins_for_people, protected_columns
from evalcore.errors import InputError
from evalcore.metrics.metric import Metric
from evalcore.metrics.people import Measure, measures_for
from evalcore.stats.estimate import Difference, Estimate
from evalcore.stats.summary import Summary
from evalcore.stats.tests import unpaired_test
from evalcore.tables.conditions import MISSING
from evalcore.tables.people import is_age
from evalcore.util.cache import cached, cached_property
from evalcore.util.messages import message, message_in
from evalcore.util.threads import each_of
from evalcore.util.wording import listed, quoted, separated

_MOST_PAIRED_COLUMNS = 4
_MOST_PAIRED_GROUPS = 40


@dataclass(frozen=True, eq=False)
class Members:
    """One group under the decisions in force. A reader without rows gets means that are not `exact`."""

    group: Group
    summary: Summary
    average: str
    exact: bool

    @cached
    def estimate(self, metric: Metric) -> Estimate:
        estimate = metric.estimate(self.summary, self.average)
        return estimate if self.exact or metric.uses_threshold else estimate.rounded()

    def can_be_judged(self, metric: Metric) -> bool:
        estimate = self.estimate(metric)
        return estimate.value is not None and not self.group.is_too_small(estimate)

    @property
    def is_too_small(self) -> bool:
        return self.group.is_too_small(Estimate(None))

    @property
    def is_named(self) -> bool:
        """Blanks and pooled values describe no one group of people."""
        return self.group.label not in (OTHER, MISSING)


@dataclass(frozen=True, eq=False)
class GroupTable:
    """The groups of one column, or of a pair."""

    columns: tuple[str, ...]
    members: list[Members]
    reference: Members

    @property
    def name(self) -> str:
        return separated(" × ", self.columns)

    @property
    def others(self) -> list[Members]:
        return [one for one in self.members if one is not self.reference]

    def judged(self, metric: Metric) -> list[Members]:
        """The groups that can be held against the reference."""
        if not self.reference.can_be_judged(metric):
            return []
        return [one for one in self.others if one.is_named and one.can_be_judged(metric)]

    def gap(self, one: Members, metric: Metric) -> Difference:
        return unpaired_test(self.reference.estimate(metric), one.estimate(metric))

    def ratio(self, one: Members, metric: Metric) -> Estimate:
        return ratio_of(one.estimate(metric), self.reference.estimate(metric))


def ratio_of(top: Estimate, bottom: Estimate) -> Estimate:
    """Its interval joins those of the two on the scale of logarithms (MOVER; Zou and Donner, 2008)."""
    if top.value is None or bottom.value is None or bottom.value <= 0 or top.value < 0:
        return Estimate(None, reason=top.reason or bottom.reason or message("the reference group's value is 0"))
    if top.interval is None or bottom.interval is None:
        return Estimate(top.value / bottom.value)
    value, (top_low, top_high), (bottom_low, bottom_high) = top.value / bottom.value, top.interval, bottom.interval
    if not top.value:
        return Estimate(0.0, lambda: (0.0, top_high / bottom_low if bottom_low > 0 else math.inf))

    def arm(upper: float, lower: float) -> float:
        return math.log(upper / lower) if lower > 0 else math.inf

    down = math.hypot(arm(top.value, top_low), arm(bottom_high, bottom.value))
    up = math.hypot(arm(top_high, top.value), arm(bottom.value, bottom_low))
    return Estimate(value, lambda: (value * math.exp(-down), value * math.exp(up)))


@dataclass(frozen=True, eq=False)
class People:
    """All that is known about the groups of people in one analysis."""

    analysis: Analysis

    @cached_property
    def measures(self) -> dict[str, Measure]:
        return measures_for(self.analysis.rows, self.analysis.catalogue)

    @cached_property
    def tables(self) -> list[GroupTable]:
        tables = (self.table(name) for name in protected_columns(self.analysis))
        return [table for table in tables if table.others]

    @cached
    def table(self, name: str) -> GroupTable:
        analysis = self.analysis
        members = self._members(analysis.split(name, bins_for_people(analysis, name)))
        wanted = dict(analysis.unrestricted.view.reference).get(name)
        chosen = next((one for one in members if one.group.label == wanted and not one.is_too_small), None)
        return GroupTable((name,), members, chosen or _largest(members))

    @cached_property
    def pairs(self) -> list[GroupTable]:
        """None for a reader without rows, who could subtract them from the single columns' groups."""
        if not self.analysis.shows_rows:
            return []
        pairs = (self._pair(*two) for two in combinations(self.tables[:_MOST_PAIRED_COLUMNS], 2))
        return list(filter(None, pairs))

    def _pair(self, first: GroupTable, second: GroupTable) -> GroupTable | None:
        if all(is_age(self.analysis.dataset.table[table.name]) for table in (first, second)):
            return None
        if len(first.members) * len(second.members) > _MOST_PAIRED_GROUPS:
            return None
        codes = np.zeros(len(self.analysis.rows.table), np.uint8)
        for code, one in enumerate(second.members):
            codes[one.group.rows.places(np.arange(len(one.group.rows)))] = code
        groups = []
        for one in filter(lambda one: one.is_named, first.members):
            own = one.group.rows.own(codes)
            for code, other in enumerate(second.members):
                if other.is_named and one.group.rows.size_of(own == code) >= FEWEST_ROWS:
                    label = _both(one, other)
                    rows = one.group.rows.take(np.flatnonzero(own == code))
                    groups.append(Group(label, label, one.group.conditions + other.group.conditions, rows))
        if len(groups) <= max(len(first.members), len(second.members)) + 1:  # one column nearly gives the other
            return None
        members = self._members(groups)
        wanted = _both(first.reference, second.reference)
        chosen = next((one for one in members if one.group.label == wanted), None)
        return GroupTable(first.columns + second.columns, members, chosen or _largest(members))

    def _members(self, groups: list[Group]) -> list[Members]:
        analysis = self.analysis
        summaries = each_of(lambda group: analysis.rule.apply(group.rows), groups, len(analysis.rows))
        return [
            Members(group, summary, analysis.view.average, analysis.shows_rows)
            for group, summary in zip(groups, summaries, strict=True)
        ]

    @property
    def favourable(self) -> str | None:
        """None if the owner has not said, or named a class that these rows lack."""
        return next((label for label in self.analysis.rows.classes if label == self.analysis.view.favourable), None)

    @cached_property
    def outcome(self) -> Measure | None:
        """The share whose ratio is given: of those who get the favourable outcome, or else of those flagged."""
        is_other = self.analysis.view.favourable in self.analysis.rows.classes[:1]
        return self.measures.get("not_flagged" if is_other else "selection")

    def shown(self, table: GroupTable, one: Members) -> tuple[GroupTable, Members] | None:
        """The owner's table and group as this reader gets them. None if that group or the reference is withheld."""
        for own in self.tables if len(table.columns) == 1 else self.pairs:
            by_label = {member.group.label: member for member in own.members}
            if own.columns == table.columns and {one.group.label, table.reference.group.label} <= by_label.keys():
                return replace(own, reference=by_label[table.reference.group.label]), by_label[one.group.label]
        return None

    def named_reference(self, name: str) -> str | None:
        """The owner's choice, unless a filter has left it too small to serve."""
        label = dict(self.analysis.unrestricted.view.reference).get(name)
        owners = people_of(self.analysis.unrestricted)
        return label if label and owners.table(name).reference.group.label == label else None

    def check(self) -> None:
        """Refuses a reference group that is not there, or is too small."""
        for name, label in self.analysis.view.reference:
            if name not in protected_columns(self.analysis):
                raise InputError(
                    message("{column} is no column of people. Name it first.", column=quoted(name)), protected=[name]
                )
            if label not in (labels := [one.group.label for one in self.table(name).members]):
                raise InputError(
                    message(
                        "{column} has no group {group}. Its groups are {groups}.",
                        column=quoted(name),
                        group=quoted(label),
                        groups=listed(labels, 12),
                    )
                )
            if self.named_reference(name) is None:
                raise InputError(
                    message(
                        "{group} has too few rows to hold other groups against. Name a larger group.",
                        group=quoted(label),
                    )
                )


def _both(one: Members, other: Members) -> str:
    return message_in("groups", "{first} and {second}", first=one.group.title, second=other.group.title)


def _largest(members: list[Members]) -> Members:
    return max(members, key=lambda one: (one.is_named, one.group.rows.size))


@cached
def people_of(analysis: Analysis) -> People:
    return People(analysis)
