"""Models side by side on the rows that they share."""

from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, Self

import numpy as np

from evalcore.analysis.comparison.verdict import Contest, Verdict, judge
from evalcore.analysis.model import Analysis
from evalcore.analysis.slices import Slices, worse_slices
from evalcore.analysis.thresholds.objective import objective_of, optimize
from evalcore.analysis.thresholds.rule import DecisionRule
from evalcore.analysis.thresholds.sweep import outcome
from evalcore.data.dataset import Dataset
from evalcore.data.predictions import Predictions
from evalcore.data.view import View
from evalcore.errors import InputError
from evalcore.metrics.catalogue import RECALL, find_metric
from evalcore.metrics.metric import Metric
from evalcore.stats.estimate import Difference, Estimate
from evalcore.stats.summary import Pairing, Summary
from evalcore.stats.tests import holm
from evalcore.util.arrays import Bools
from evalcore.util.cache import cached, cached_property, cached_recently

TUNED = "a threshold was chosen on these same rows, which would make chance look like a difference"


@dataclass(frozen=True, eq=False)
class ModelComparison:
    """`base` gives the view, and who is looking."""

    base: Analysis

    def __post_init__(self) -> None:
        if len(self.dataset.models) < 2:
            raise InputError("Comparing needs two models. Give another file, or name each model's column.", model=())

    @property
    def dataset(self) -> Dataset:
        return self.base.dataset

    @property
    def view(self) -> View:
        return self.base.view

    def changed(self, **changes: Any) -> Self:
        return replace(self, base=self.base.changed(**changes))

    @cached_property
    def analyses(self) -> dict[str, Analysis]:
        """Each model on all its own rows, the baseline first."""
        names = dict.fromkeys([self.dataset.model(self.view.baseline).name, *self.dataset.models])
        return {name: self.base.changed(model=name) for name in names}

    @property
    def baseline(self) -> str:
        return next(iter(self.analyses))

    @property
    def challengers(self) -> list[str]:
        return list(self.analyses)[1:]

    @cached_property
    def shared_rows(self) -> dict[str, Predictions]:
        own = [analysis.rows for analysis in self.analyses.values()]
        if len({rows.classes for rows in own}) > 1:
            raise InputError("The models' scores are for different classes. Name the class to compare.", positive=())
        return dict(zip(self.analyses, _on_shared_rows(own[0], tuple(own[1:])), strict=True))

    def curve_rows(self, name: str) -> Predictions:
        return self.shared_rows[name]

    @property
    def rows(self) -> Predictions:
        return self.shared_rows[self.baseline]

    @property
    def left_out(self) -> int:
        """Rows that only some of the models can be scored on."""
        return _size_of_union([analysis.rows for analysis in self.analyses.values()]) - self.rows.size

    @property
    def can_level(self) -> bool:
        """Whether the models can be put on an equal footing."""
        return self.rows.positive is not None and all(self.shared_rows[name].scores for name in self.challengers)

    @cached_property
    def summaries(self) -> dict[str, Summary]:
        return {name: self._rules[name].apply(rows) for name, rows in self.shared_rows.items()}

    @cached_property
    def _rules(self) -> dict[str, DecisionRule]:
        levelled = {"own": [], "cost": list(self.analyses)}.get(self.view.footing, self.challengers)
        if levelled and not (self.can_level and all(self.shared_rows[name].scores for name in levelled)):
            raise InputError(
                "An equal footing needs a binary task, and scores from the models. Keep their own thresholds."
            )
        return {
            name: DecisionRule(((1, self.levelling_threshold(name)),), is_tuned=True) if name in levelled else one.rule
            for name, one in self.analyses.items()
        }

    @cached_property
    def footing(self) -> View:
        """The objective that puts the models on an equal footing."""
        if self.view.footing == "cost":
            if not self.view.has_costs:
                raise InputError("Comparing at the least cost needs both costs.", cost_fp=(), cost_fn=())
            return objective_of(self.view)
        baseline = self.analyses[self.baseline].rule.apply(self.rows)
        if self.view.footing == "recall":
            return View(min_recall=RECALL.estimate(baseline).value or 0)
        return View(max_flagged=float(baseline.row_counts.flagged[1]))

    def levelling_threshold(self, name: str) -> float:
        return optimize(self.shared_rows[name], self.footing).threshold

    @property
    def is_tuned(self) -> bool:
        return any(rule.is_tuned for rule in self._rules.values())

    @cached_property
    def catalogue(self) -> dict[str, Metric]:
        first, *others = (analysis.catalogue for analysis in self.analyses.values())
        return {key: metric for key, metric in first.items() if all(key in other for other in others)}

    @cached_property
    def deciding_metric(self) -> Metric:
        if self.view.verdict_metric is not None:
            return find_metric(self.view.verdict_metric, self.catalogue)
        # The model with the least to show decides what all can be judged by.
        return self.catalogue[min(self.shared_rows.values(), key=lambda rows: rows.has_all_scores).verdict_metric()]

    def pairing(self, name: str) -> Pairing:
        return _pairing(self.summaries[name], self.summaries[self.baseline])

    @cached
    def differences(self, key: str) -> dict[str, Difference]:
        """Each challenger minus the baseline, with Holm's correction across the challengers."""
        metric = find_metric(key, self.catalogue)
        found = {name: _difference(self.pairing(name), metric, self.view.average) for name in self.challengers}
        if metric.uses_threshold and self.is_tuned:
            return {name: Difference(one.value, reason=one.reason or TUNED) for name, one in found.items()}
        tested = {name: one.p for name, one in found.items() if one.p is not None}
        adjusted = dict(zip(tested, holm(list(tested.values())), strict=True))
        return {name: replace(one, p_adjusted=adjusted.get(name)) for name, one in found.items()}

    def estimate(self, name: str, key: str) -> Estimate:
        """One model's metric on the shared rows, at the footing chosen."""
        return find_metric(key, self.catalogue).estimate(self.summaries[name], self.view.average)

    def contest(self, name: str, key: str) -> Contest:
        metric = find_metric(key, self.catalogue)
        before, after = (self.estimate(side, key) for side in (self.baseline, name))
        average = self.view.average if metric.per_class and self.rows.positive is None else ""
        return Contest(metric, self.differences(key)[name], _gain(metric, before, after), average)

    @cached_property
    def verdicts(self) -> list[Verdict]:
        """One for each challenger, the best first."""
        key = self.deciding_metric.key
        found = [
            judge(name, self.baseline, self.rows.size, key, partial(self.contest, name), self.catalogue)
            for name in self.challengers
        ]
        return sorted(found, key=lambda verdict: (verdict.outcome != "better", -self.contest(verdict.model, key).gain))

    @property
    def verdict(self) -> str:
        return " ".join(verdict.sentence for verdict in self.verdicts)

    @cached_property
    def costs(self) -> dict[str, float]:
        """Each model's total cost on the shared rows, where the view has costs."""
        if not self.view.has_costs or self.rows.positive is None:
            return {}
        return {name: float(outcome(summary, self.view).cost[0]) for name, summary in self.summaries.items()}

    def worse_slices(self, name: str) -> Slices:
        return self.base.disclosed(worse_slices(self.pairing(name), tuple(self.dataset.other_columns)))


@cached_recently
def _pairing(model: Summary, baseline: Summary) -> Pairing:
    return Pairing(baseline, model)


def _gain(metric: Metric, before: Estimate, after: Estimate) -> float:
    if before.value is None or after.value is None:
        return 0.0
    if metric.better == "zero" and before.value * after.value < 0 and before.interval and after.interval:
        # Running high differs from running low, but is no worse unless the sizes clearly differ too.
        low, high = sorted(-end for end in before.interval)
        if low <= after.interval[1] and after.interval[0] <= high:
            return 0.0
    return metric.gain(before.value, after.value)


def _difference(pairing: Pairing, metric: Metric, average: str) -> Difference:
    # What no threshold moves is kept with the rows, like the estimates themselves.
    owner, other = (pairing, None) if metric.uses_threshold else (pairing.model.rows, pairing.baseline.rows)
    return _kept_difference(owner, other, metric, average, pairing=pairing)


@cached
def _kept_difference(owner: object, other: object, metric: Metric, average: str, *, pairing: Pairing) -> Difference:
    return metric.difference(pairing, average)


def _covered(rows: Predictions) -> Bools:
    covered = np.zeros(len(rows.table), bool)
    covered[slice(None) if rows.positions is None else rows.positions] = True
    return covered


@cached_recently
def _on_shared_rows(first: Predictions, others: tuple[Predictions, ...]) -> list[Predictions]:
    if all(rows.positions is None for rows in (first, *others)):
        return [first, *others]
    shared = reduce(np.logical_and, map(_covered, (first, *others)))
    if not shared.any():
        raise InputError("The models have no row in common. Check that they were run on the same test set.")
    return [
        rows if rows.own(shared).all() else rows.take(np.flatnonzero(rows.own(shared))) for rows in (first, *others)
    ]


def _size_of_union(models: list[Predictions]) -> int:
    if whole := [rows for rows in models if rows.positions is None]:
        return whole[0].size
    counts = np.zeros(len(models[0].table))
    for rows in models:
        counts[slice(None) if rows.positions is None else rows.positions] = 1 if rows.counts is None else rows.counts
    return int(counts.sum())
