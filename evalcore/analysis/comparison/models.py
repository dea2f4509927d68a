"""Models side by side on the rows that they share."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from typing import Any, Generic, Self, TypeVar

import numpy as np

from evalcore.analysis.comparison.footing import BinaryFooting, Footing
from evalcore.analysis.comparison.verdict import Contest, Verdict, judge
from evalcore.analysis.groups.splitting import split_rows
from evalcore.analysis.model import Analysis
from evalcore.analysis.slices import Slices, worse_slices
from evalcore.analysis.targets import total_cost
from evalcore.dataset import Dataset
from evalcore.errors import InputError
from evalcore.metrics.catalogue import find_metric
from evalcore.metrics.metric import Metric
from evalcore.stats.estimate import Difference, Estimate
from evalcore.stats.summary import Pairing, Summary
from evalcore.stats.tests import holm, t_test, unpaired_test, welch_test, widest
from evalcore.tasks.binary import Binary
from evalcore.tasks.decisions import Task_co
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Z95, Bools
from evalcore.util.cache import cached, cached_property, cached_recently
from evalcore.util.messages import message
from evalcore.util.wording import sentences
from evalcore.view.view import View

MOST_COMPARED = 10  # more would not fit side by side
_DEGREES_OF_A_SEARCH = 18  # how much each of two thresholds varies is judged from ten parts of the rows
TUNED = message("a threshold was chosen on these same rows, which would make chance look like a difference")

_Rows = TypeVar("_Rows", bound=Predictions)


@dataclass(frozen=True, eq=False)
class ModelComparison(Generic[Task_co]):
    """`base` gives the view, and who is looking.

    A gate compares every model, on all of the baseline's rows. A row that a model skipped counts against it.
    """

    base: Analysis[Task_co]
    is_gate: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        if len(self.dataset.models) < 2:
            raise InputError(
                message("Comparing needs two models. Give another file, or name each model's column."), model=()
            )

    @property
    def dataset(self) -> Dataset:
        return self.base.dataset

    @property
    def view(self) -> View:
        return self.base.view

    def changed(self, **changes: Any) -> Self:
        return replace(self, base=self.base.changed(**changes))

    @cached_property
    def analyses(self) -> dict[str, Analysis[Task_co]]:
        """Each model on all its own rows, the baseline first."""
        others: Iterable[str] = self.dataset.models
        if self.ranking and not self.is_gate:
            others = self.view.compared or self.ranking
        names = list(dict.fromkeys([self.dataset.model(self.view.baseline).name, *others]))
        if len(names) == 1:  # only the baseline was chosen
            names = list(dict.fromkeys([*names, *self.ranking]))
        if not self.is_gate:
            names = names[:MOST_COMPARED]
        return {name: self.base.changed(model=name) for name in names}

    @cached_property
    def ranking(self) -> dict[str, Analysis[Task_co]]:
        """If there are too many models to compare them all: each on its own rows, the best first."""
        if len(self.dataset.models) <= MOST_COMPARED:
            return {}
        analyses = {name: self.base.changed(model=name) for name in self.dataset.models}
        metric = self.ranking_metric

        def merit(name: str) -> float:
            value = analyses[name].metric(metric.key).value
            return -math.inf if value is None else metric.gain(0, value)

        return {name: analyses[name] for name in sorted(analyses, key=merit, reverse=True)}

    @cached_property
    def ranking_metric(self) -> Metric:
        # The model with the least to show decides what all can be judged by.
        analyses = (self.base.changed(model=name) for name in self.dataset.models)
        plainest = min(analyses, key=lambda analysis: analysis.original.prevalence_free_metric() is not None)
        return find_metric(self.view.verdict_metric or plainest.verdict_metric, plainest.catalogue)

    @property
    def baseline(self) -> str:
        return next(iter(self.analyses))

    @property
    def challengers(self) -> list[str]:
        return list(self.analyses)[1:]

    @cached_property
    def is_paired(self) -> bool:
        """Models that have no row in common are each judged on their own, by a test that is less sensitive."""
        first, *others = (_covered(analysis.original) for analysis in self.analyses.values())
        return any((first & other).any() for other in others)

    @cached_property
    def shared_rows(self) -> dict[str, Task_co]:
        model_rows = [analysis.rows for analysis in self.analyses.values()]
        if not self.is_paired:
            return dict(zip(self.analyses, model_rows, strict=True))
        if len({rows.classes for rows in model_rows}) > 1:
            raise InputError(
                message("The models' scores are for different classes. Name the class to compare."), positive=()
            )
        if self.is_gate:
            model_rows[1:] = [rows.completed(model_rows[0]) for rows in model_rows[1:]]
        return dict(zip(self.analyses, _on_shared_rows(model_rows[0], tuple(model_rows[1:])), strict=True))

    def curve_rows(self, name: str) -> Task_co:
        return self.shared_rows[name]

    @property
    def rows(self) -> Task_co:
        return self.shared_rows[self.baseline]

    @property
    def left_out(self) -> int:
        """Rows that only some of the models can be scored on."""
        if not self.is_paired:
            return 0
        return _size_of_union([analysis.rows for analysis in self.analyses.values()]) - self.rows.size

    @cached_property
    def footing(self) -> Footing[Any]:
        kind = BinaryFooting if isinstance(self.rows, Binary) else Footing[Any]
        return kind(self.view, self.analyses, self.shared_rows, self.is_paired)  # type: ignore[arg-type]

    @property
    def summaries(self) -> dict[str, Summary[Task_co]]:
        return self.footing.summaries

    @property
    def shows_figures(self) -> bool:
        """Otherwise only the verdicts may be told."""
        return True

    def threshold(self, name: str) -> float | None:
        """A binary model's, at the footing chosen."""
        return self.footing.threshold(name)

    @property
    def left_at_default(self) -> list[str]:
        """The models whose threshold nobody chose, if that can decide the verdict against one whose threshold was."""
        if self.footing.kind != "own" or self.footing.searched_alike or not self.deciding_metric.uses_threshold:
            return []
        scored = [name for name in self.analyses if self.threshold(name) is not None]
        at_default = [name for name in scored if not self.analyses[name].is_threshold_chosen]
        some_were_chosen = len(at_default) < len(scored)
        thresholds_differ = len(set(map(self.threshold, scored))) > 1
        return at_default if some_were_chosen and thresholds_differ else []

    @property
    def is_tuned(self) -> bool:
        return any(rule.is_tuned for rule in self.footing.rules.values())

    @property
    def is_cross_fitted(self) -> bool:
        return any(rule.cross_fits for rule in self.footing.rules.values())

    @cached_property
    def catalogue(self) -> dict[str, Metric]:
        first, *others = (analysis.catalogue for analysis in self.analyses.values())
        return {key: metric for key, metric in first.items() if all(key in other for other in others)}

    @cached_property
    def deciding_metric(self) -> Metric:
        return find_metric(self.view.verdict_metric or self.ranking_metric.key, self.catalogue)

    def pairing(self, name: str) -> Pairing:
        return _pairing(self.summaries[name], self.summaries[self.baseline])

    @cached
    def differences(self, key: str) -> dict[str, Difference]:
        """Each challenger minus the baseline, with Holm's correction across the challengers."""
        metric = find_metric(key, self.catalogue)
        unadjusted = {name: self._difference(name, metric) for name in self.challengers}
        p_values = {name: difference.p for name, difference in unadjusted.items() if difference.p is not None}
        # Models that lost their place in the ranking were tried too.
        unseen = [1.0] * (len(self.dataset.models) - len(self.analyses))
        adjusted = dict(zip(p_values, holm([*p_values.values(), *unseen]), strict=False))
        return {name: replace(difference, p_adjusted=adjusted.get(name)) for name, difference in unadjusted.items()}

    def _difference(self, name: str, metric: Metric) -> Difference:
        """One challenger's test, widened for a threshold that was searched and for the spread between seeds.

        A search adds its own variance: error = √(error of the test² + error of the search²).
        """
        if self.is_paired:
            difference = _difference(self.pairing(name), metric, self.view.average)
        else:
            difference = unpaired_test(*(self.estimate(side, metric.key) for side in (self.baseline, name)))
        if metric.uses_threshold and (self.footing.rules[name].is_tuned or self.footing.rules[self.baseline].is_tuned):
            return Difference(difference.value, reason=difference.reason or TUNED)
        if difference.value is None or difference.high is None:
            return difference
        if search_error := self.footing.search_error((self.baseline, name), metric):
            error = math.hypot((difference.high - difference.value) / Z95, search_error)
            difference = widest(difference, t_test(difference.value, error, _DEGREES_OF_A_SEARCH, math.inf))
        if self.rows.copies is not None:  # a difference must also outlast the differences between seeds
            before, after = (self._by_seed(side, metric) for side in (self.baseline, name))
            if min(len(before), len(after)) > 1:
                difference = widest(difference, welch_test(difference.value or 0, before, after))
        return difference

    def _by_seed(self, name: str, metric: Metric) -> list[float]:
        groups = split_rows(self.shared_rows[name], self.dataset.roles.runs[0], "values")
        values = (
            metric.estimate(self.footing.rules[name].apply(group.rows), self.view.average).value for group in groups
        )
        return [value for value in values if value is not None]

    def skipped(self, name: str) -> int:
        """How many of the baseline's rows a model has nothing to score on."""
        if not self.is_paired:
            return 0
        baseline = self.analyses[self.baseline].rows
        return baseline.size_of(~baseline.own(_covered(self.analyses[name].rows)))

    def estimate(self, name: str, key: str) -> Estimate:
        """One model's metric on the shared rows, at the footing chosen."""
        return find_metric(key, self.catalogue).estimate(self.summaries[name], self.view.average)

    def contest(self, name: str, key: str) -> Contest:
        metric = find_metric(key, self.catalogue)
        before, after = (self.estimate(side, key) for side in (self.baseline, name))
        average = self.view.average if metric.is_averaged(self.rows) else ""
        return Contest(metric, self.differences(key)[name], _gain(metric, before, after), average)

    @cached_property
    def verdicts(self) -> list[Verdict]:
        """One for each challenger, the best first."""
        key = self.deciding_metric.key
        verdicts = [
            judge(
                name,
                self.baseline,
                self.rows.words.count(self.rows.size),
                key,
                partial(self.contest, name),
                self.catalogue,
            )
            for name in self.challengers
        ]
        return sorted(
            verdicts, key=lambda verdict: (verdict.outcome != "better", -self.contest(verdict.model, key).gain)
        )

    @property
    def verdict(self) -> str:
        return sentences(*(verdict.sentence for verdict in self.verdicts))

    @cached_property
    def costs(self) -> dict[str, float]:
        """Each model's total cost on the shared rows, where the view has costs."""
        if self.base.prices is None or not self.is_paired:
            return {}
        return {name: total_cost(summary, self.view).value or 0 for name, summary in self.summaries.items()}

    def worse_slices(self, name: str) -> Slices:
        return self.base.disclosed(
            worse_slices(self.pairing(name), self.deciding_metric, self.view.average, self.base.scope)
        )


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
    if metric.uses_threshold:
        return _cached_difference(pairing, None, metric, average, pairing=pairing)
    return _cached_difference(pairing.model.rows, pairing.baseline.rows, metric, average, pairing=pairing)


@cached
def _cached_difference(owner: object, other: object, metric: Metric, average: str, *, pairing: Pairing) -> Difference:
    """The result is cached on `owner`, and `other` is a part of its key."""
    return metric.difference(pairing, average)


def _covered(rows: Predictions) -> Bools:
    """Which rows of the table these are."""
    covered = np.zeros(len(rows.table), bool)
    covered[slice(None) if rows.positions is None else rows.positions] = True
    return covered


@cached_recently
def _on_shared_rows(first: _Rows, others: tuple[_Rows, ...]) -> list[_Rows]:
    if all(rows.positions is None for rows in (first, *others)):
        return [first, *others]
    shared = reduce(np.logical_and, map(_covered, (first, *others)))
    if not shared.any():
        raise InputError(message("The models have no row in common. Check that they were run on the same test set."))
    return [
        rows if rows.own(shared).all() else rows.take(np.flatnonzero(rows.own(shared))) for rows in (first, *others)
    ]


def _size_of_union(models: list[Predictions]) -> int:
    if whole := [rows for rows in models if rows.positions is None]:
        return whole[0].size
    counts = np.zeros(len(models[0].table))
    for rows in models:
        counts[slice(None) if rows.positions is None else rows.positions] = 1 if rows.counts is None else rows.counts
    return round(counts.sum())
