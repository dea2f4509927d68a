"""The gaps between groups of people that are clear and large, and those that a new model widens."""

import math
from dataclasses import dataclass

import numpy as np

from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.people.tables import GroupTable, Members, People, people_of
from evalcore.analysis.slices.diagnosis import scores_fail_in
from evalcore.analysis.slices.trials import trials_of_scores
from evalcore.metrics.people import Measure
from evalcore.stats.estimate import SIGNIFICANCE, Difference, Estimate
from evalcore.stats.summary import Pairing, Summary
from evalcore.stats.tests import unpaired_test
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Bools
from evalcore.util.cache import cached

_RISK_OF_PAIRS = 0.2  # of the whole risk of a false finding; the single columns have the rest
_LARGE_POINTS, _FEWEST_POINTS, _LARGE_FACTOR = 0.05, 0.01, 2  # a rare error can double in under five points
_LARGE_AUC_GAP = 0.1
_FOUR_FIFTHS = 0.8
_MOST_TRIED = 8  # groups, whose scores are tested
_LARGE_SHARE_OF_ERROR = 0.25  # for a figure in the truth's units


@dataclass(frozen=True)
class Disparity:
    """One group against the reference, by one measure."""

    table: GroupTable
    members: Members
    measure: Measure

    @property
    def gap(self) -> Difference:
        return self.table.gap(self.members, self.measure.metric)

    @property
    def values(self) -> tuple[float, float]:
        """The group's, and the reference's."""
        own, usual = (one.estimate(self.measure.metric).value or 0 for one in (self.members, self.table.reference))
        return own, usual


def disparities(tables: list[GroupTable], measures: list[Measure]) -> list[Disparity]:
    return [Disparity(table, one, each) for table in tables for each in measures for one in table.judged(each.metric)]


def clear(candidates: list[Disparity], risk: float = SIGNIFICANCE) -> list[Disparity]:
    """With Bonferroni's correction, and the surest first."""
    tested = [(p, one) for one in candidates if (p := one.gap.p) is not None and p < risk / len(candidates)]
    return [one for _, one in sorted(tested, key=lambda pair: (pair[0], -abs(pair[1].gap.value or 0)))]


def _is_large(people: People, measure: Measure, own: float, usual: float) -> bool:
    if measure.metric.bounds[1] != 1:
        return abs(own - usual) >= _LARGE_SHARE_OF_ERROR * (people.analysis.metric("mae").value or 0)
    low, high = sorted((own, usual) if measure.metric.better == "lower" else (1 - own, 1 - usual))
    return high - low >= _LARGE_POINTS or (high - low >= _FEWEST_POINTS and high >= _LARGE_FACTOR * low)


@cached
def unequal_errors(people: People) -> list[Disparity]:
    """Pairs of columns are searched only if no single column has such a gap."""
    errors = [measure for measure in people.measures.values() if measure.is_error]

    def found(tables: list[GroupTable], share: float) -> list[Disparity]:
        sure = clear(disparities(tables, errors), SIGNIFICANCE * share)
        return [one for one in sure if _is_large(people, one.measure, *one.values)]

    return found(people.tables, 1 - _RISK_OF_PAIRS) or found(people.pairs, _RISK_OF_PAIRS)


def avoidable(people: People, found: list[Disparity]) -> list[Disparity] | None:
    """The gaps that the best possible model would not have as they are. None if there are no scores to tell by.

    Where one group's cases are riskier or harder, even perfect probabilities give other error rates there.
    """
    rows = people.analysis.rows
    if not trials_of_scores(rows):
        return None
    groups = list(dict.fromkeys(side for one in found for side in (one.members, one.table.reference)))[:_MOST_TRIED]
    failing = {one for one in groups if scores_fail_in(rows, _among(rows, one), len(groups))}
    return [one for one in found if one.measure.key == "bias" or failing & {one.members, one.table.reference}]


def weaker_ranking(people: People, disparity: Disparity) -> Disparity | None:
    """The same two groups by ROC AUC, if the scores tell the classes apart clearly and far less well in one."""
    if "observed" not in people.measures or (auc := people.analysis.catalogue.get("roc_auc")) is None:
        return None
    ranking = clear([Disparity(disparity.table, disparity.members, Measure(auc, auc.key))])
    return next((one for one in ranking if abs(one.gap.value or 0) >= _LARGE_AUC_GAP), None)


def _among(rows: Predictions, members: Members) -> Bools:
    is_member = np.zeros(len(members.group.rows.table), bool)
    is_member[members.group.rows.places(np.arange(len(members.group.rows)))] = True
    return rows.own(is_member)


def unequal_outcomes(people: People) -> list[Disparity]:
    """The clear gaps in the share that gets the outcome: the surest beyond four fifths first, and then the widest."""
    sure = clear(disparities(people.tables, [people.outcome])) if people.outcome else []
    return sorted(sure, key=lambda one: max(min(one.values) / max(one.values), _FOUR_FIFTHS))


def true_rates(people: People, disparity: Disparity) -> Disparity | None:
    """The same two groups by their share of positives, if that clearly differs."""
    if "observed" not in people.measures:
        return None
    return next(iter(clear([Disparity(disparity.table, disparity.members, people.measures["observed"])])), None)


@dataclass(frozen=True)
class Widening:
    """The size of a gap under the baseline, and under the `model`."""

    model: str
    disparity: Disparity
    before: float
    after: float


def widenings(comparison: ModelComparison) -> list[Widening]:
    """A gap's change is the difference of two groups' paired changes, which are independent of each other."""
    people = people_of(comparison.analyses[comparison.baseline].unrestricted)
    watched = [measure for measure in people.measures.values() if measure.is_error or measure is people.outcome]
    candidates, found = disparities(people.tables, watched), []
    for name in comparison.challengers if comparison.is_paired and candidates else ():
        pairing = comparison.pairing(name)
        parts = {one: _part(pairing, one) for table in people.tables for one in table.members}
        for one in candidates:
            own, usual = (
                _change(parts[side], one.measure, side.average) for side in (one.members, one.table.reference)
            )
            if own is None or usual is None:
                continue
            change, before = unpaired_test(usual[1], own[1]), own[0] - usual[0]
            if change.p is not None and change.p < SIGNIFICANCE / len(candidates) / len(comparison.challengers):
                after = before + (change.value or 0)
                scale = 1 if one.measure.metric.bounds[1] == 1 else people.analysis.metric("mae").value or math.inf
                if abs(after) - abs(before) >= _FEWEST_POINTS * scale:
                    found.append((change.p, Widening(name, one, abs(before), abs(after))))
    return [widening for _, widening in sorted(found, key=lambda pair: pair[0])]


def _part(pairing: Pairing, members: Members) -> Pairing | None:
    """The shared rows that lie in a group."""
    if not len(inside := np.flatnonzero(_among(pairing.baseline.rows, members))):
        return None
    sides = (pairing.baseline, pairing.model)
    return Pairing(*(Summary(side.rows.take(inside), side.predicted[inside], side.thresholds) for side in sides))


def _change(pairing: Pairing | None, measure: Measure, average: str) -> tuple[float, Estimate] | None:
    """The baseline's value, and the model's change from it."""
    if pairing is None:
        return None
    before, change = (
        measure.metric.estimate(pairing.baseline, average).value,
        measure.metric.difference(pairing, average),
    )
    if before is None or change.low is None or change.high is None:
        return None
    ends = change.low, change.high
    return before, Estimate(change.value, lambda: ends)
