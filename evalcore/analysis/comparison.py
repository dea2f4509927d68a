"""Models side by side on the rows that they share."""

from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np

from evalcore.analysis.aim import aim_of, choose
from evalcore.analysis.decision import Thresholds, decide
from evalcore.analysis.disclosure import EVERYTHING, Disclosure
from evalcore.analysis.evaluation import Evaluation
from evalcore.analysis.slices import Slices, worse_slices
from evalcore.analysis.sweep import outcome
from evalcore.analysis.verdict import Contest, Verdict, judge
from evalcore.arrays import Bools
from evalcore.dataset import Dataset
from evalcore.errors import InputError
from evalcore.memo import lazy, remembered
from evalcore.metrics.catalogue import RECALL, find_metric
from evalcore.metrics.estimate import Difference, Estimate
from evalcore.metrics.intervals import holm
from evalcore.metrics.metric import Metric
from evalcore.metrics.summary import Pairing, Summary
from evalcore.predictions import Predictions
from evalcore.view import View

TUNED = "a threshold was chosen on these same rows, which would make chance look like a difference"


@dataclass(frozen=True, eq=False)
class Comparison:
    dataset: Dataset
    view: View
    disclosure: Disclosure = EVERYTHING

    def __post_init__(self) -> None:
        if len(self.dataset.models) < 2:
            raise InputError("Comparing needs two models. Give another file, or name each model's column (--model).")

    def changed(self, **fields: Any) -> "Comparison":
        return replace(self, view=replace(self.view, **fields))

    @lazy
    def evaluations(self) -> dict[str, Evaluation]:
        """Each model on all its own rows, the baseline first."""
        names = dict.fromkeys([self.dataset.model(self.view.baseline).name, *self.dataset.models])
        return {name: Evaluation(self.dataset, replace(self.view, model=name), self.disclosure) for name in names}

    @property
    def baseline(self) -> str:
        return next(iter(self.evaluations))

    @property
    def challengers(self) -> list[str]:
        return list(self.evaluations)[1:]

    @lazy
    def _shared(self) -> dict[str, Predictions]:
        own = [evaluation.rows for evaluation in self.evaluations.values()]
        if len({rows.classes for rows in own}) > 1:
            raise InputError("The models' scores are for different classes. Name the class to compare (--positive).")
        shared = _on_shared_rows(own[0], tuple(own[1:]))
        self.disclosure.check_size(shared[0])
        return dict(zip(self.evaluations, shared, strict=True))

    @property
    def rows(self) -> Predictions:
        return self._shared[self.baseline]

    @property
    def left_out(self) -> int:
        """Rows that only some of the models can be scored on."""
        return _size_of_union([evaluation.rows for evaluation in self.evaluations.values()]) - self.rows.size

    @property
    def can_level(self) -> bool:
        """Whether the models can be put on an equal footing."""
        return self.rows.task == "binary" and all(self._shared[name].scores for name in self.challengers)

    @lazy
    def summaries(self) -> dict[str, Summary]:
        return {name: decide(rows, self._thresholds(name)) for name, rows in self._shared.items()}

    def _thresholds(self, name: str) -> Thresholds:
        footing, rows = self.view.footing, self._shared[name]
        if footing == "own" or (name == self.baseline and footing != "cost"):
            return self.evaluations[name].thresholds
        if not self.can_level or not rows.scores:
            raise InputError(
                "An equal footing needs a binary task, and scores from the models. Keep their own thresholds."
            )
        if footing == "cost" and not self.view.has_costs:
            raise InputError("Comparing at the least cost needs both costs (--cost-fp and --cost-fn).")
        aim = aim_of(self.view) if footing == "cost" else self._matching_the_baseline()
        allowed = (
            None if self.disclosure.rows or self._is_owners_footing else self.evaluations[name].allowed_thresholds()
        )
        return ((1, choose(rows, aim, allowed).threshold),)

    @lazy
    def _is_owners_footing(self) -> bool:
        owners = Comparison(self.dataset, self.disclosure.owner_view)
        if (self.view.footing, self.view.positive) != (owners.view.footing, owners.view.positive):
            return False
        if self.view.footing == "cost":
            return aim_of(self.view) == aim_of(owners.view)
        return self._matching_the_baseline() == owners._matching_the_baseline()

    def _matching_the_baseline(self) -> View:
        baseline = decide(self.rows, self.evaluations[self.baseline].thresholds)
        if self.view.footing == "recall":
            return View(min_recall=RECALL.estimate(baseline).value or 0)
        return View(max_flagged=float(baseline.row_counts.flagged[1]))

    @lazy
    def is_tuned(self) -> bool:
        each = self.evaluations.values()
        return self.view.footing != "own" or any(e.is_at_best_f1 or (self.view.tuned and e.thresholds) for e in each)

    @lazy
    def catalogue(self) -> dict[str, Metric]:
        first, *others = (evaluation.catalogue for evaluation in self.evaluations.values())
        return {key: metric for key, metric in first.items() if all(key in other for other in others)}

    @lazy
    def deciding_metric(self) -> Metric:
        if self.view.verdict_metric is not None:
            return find_metric(self.view.verdict_metric, self.catalogue)
        has_scores = all(rows.has_all_scores for rows in self._shared.values())
        return self.catalogue["mae" if self.rows.task == "regression" else "average_precision" if has_scores else "f1"]

    def pairing(self, name: str) -> Pairing:
        return _pairing(self.summaries[name], self.summaries[self.baseline])

    @remembered(64)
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
        average = self.view.average if metric.per_class and self.rows.task != "binary" else ""
        return Contest(metric, self.differences(key)[name], _gain(metric, before, after), average)

    @lazy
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

    @lazy
    def costs(self) -> dict[str, float]:
        """Each model's total cost on the shared rows, where the view has costs."""
        if not self.view.has_costs or self.rows.task != "binary":
            return {}
        return {name: float(outcome(summary, self.view).cost[0]) for name, summary in self.summaries.items()}

    def worse_slices(self, name: str) -> Slices:
        return worse_slices(self.pairing(name), tuple(self.dataset.other_columns)).disclosed(self.disclosure)

    def to_dict(self) -> dict[str, Any]:
        return {
            "rows": self.rows.size,
            "rows_not_shared": self.left_out,
            "models": {
                name: {
                    "metrics": self.evaluations[name].metrics_dict(summary),
                    "threshold": summary.thresholds.get(1) if self.rows.task == "binary" else None,
                }
                | ({"cost": self.costs[name]} if self.costs else {})
                for name, summary in self.summaries.items()
            },
            "verdict": self.verdict,
            "verdict_metric": self.deciding_metric.key,
            "pairs": [
                {
                    "baseline": self.baseline,
                    "model": name,
                    "outcome": next(verdict.outcome for verdict in self.verdicts if verdict.model == name),
                    "fixed": self.rows.size_of(self.pairing(name).fixed),
                    "broke": self.rows.size_of(self.pairing(name).broke),
                    "differences": {key: self.differences(key)[name].to_dict() for key in self.catalogue},
                }
                for name in self.challengers
            ],
        }

    def __repr__(self) -> str:
        return f"<Comparison: {self.verdict}>"


@remembered(10)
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
    known = _known(pairing, None) if metric.uses_threshold else _known(pairing.model.rows, pairing.baseline.rows)
    if (metric, average) not in known:
        known[metric, average] = metric.difference(pairing, average)
    return known[metric, average]


@remembered(10)
def _known(owner: object, other: object) -> dict[tuple[Metric, str], Difference]:
    return {}


def _covered(rows: Predictions) -> Bools:
    covered = np.zeros(len(rows.table), bool)
    covered[slice(None) if rows.positions is None else rows.positions] = True
    return covered


@remembered(2)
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
