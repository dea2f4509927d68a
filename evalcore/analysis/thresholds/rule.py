"""What a model answers on each row under a view's thresholds."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from evalcore.analysis.thresholds.objective import CrossFit, Optimum, optimize
from evalcore.stats.summary import Summary
from evalcore.tasks.classification import Classification
from evalcore.tasks.decisions import Cuts, Task_co
from evalcore.tasks.predictions import Predictions
from evalcore.util.cache import cached, cached_recently
from evalcore.view.objective import Objective
from evalcore.view.view import View

Thresholds = tuple[tuple[int, float], ...]  # for each class that has one


@dataclass(frozen=True)
class DecisionRule:
    """Where a class has one of the `cross_fits`, each row is decided by a threshold that other rows chose.

    `is_tuned` says that a threshold was chosen on the very rows that it decides.
    """

    thresholds: Thresholds = ()
    cross_fits: tuple[tuple[int, CrossFit], ...] = ()
    is_tuned: bool = False
    is_at_best_f1: bool = False
    search: Optimum | None = None  # the last one that gave a threshold

    def apply(self, rows: Task_co) -> Summary[Task_co]:  # type: ignore[misc]
        return _decide(rows, self.thresholds, self.cross_fits)

    def with_searched(self, code: int, optimum: Optimum, threshold: float | None = None) -> "DecisionRule":
        """With one class's threshold from a search, fitted on other rows wherever there are enough."""
        thresholds = dict(self.thresholds) | {code: optimum.threshold if threshold is None else threshold}
        rule = replace(self, thresholds=tuple(sorted(thresholds.items())), search=optimum)
        if optimum.validation is not None:
            return rule
        if optimum.cross_fit is None:
            return replace(rule, is_tuned=True)
        return replace(rule, cross_fits=(*self.cross_fits, (code, optimum.cross_fit)))


def decision_rule(rows: Predictions, view: View, validation: Callable[[], Any] = lambda: None) -> DecisionRule:
    """Defaults are settled on the unfiltered `rows`: 0.5 for probabilities, 0 for logits, and else the best F1.

    `validation` gives the rows to search that on, if there are any.
    """
    if not isinstance(rows, Classification):
        return DecisionRule()
    wanted = {code: view.threshold(rows.name, rows.classes[code]) for code in rows.thresholded()}
    stated = {code: value for code, value in wanted.items() if value is not None}
    lacking = [code for code in wanted if code not in stated and rows.predicted is None]
    is_tuned = view.tuned and bool(stated)
    if rows.are_probabilities or rows.are_logits:
        defaults = dict.fromkeys(lacking, 0.5 if rows.are_probabilities else 0.0)
        return DecisionRule(tuple(sorted((stated | defaults).items())), is_tuned=is_tuned)
    rule = DecisionRule(tuple(sorted(stated.items())), is_tuned=is_tuned, is_at_best_f1=bool(lacking))
    for code in lacking:
        rule = rule.with_searched(code, _best_f1(rows, code, validation()))
    return rule


def search_for_class(
    rows: Classification, code: int, objective: Objective, validation: Classification | None
) -> Optimum:
    tuning = None if validation is None else validation.against_rest(code)
    return optimize(rows.against_rest(code), objective, None, tuning)


@cached
def _best_f1(rows: Classification, code: int, validation: Classification | None) -> Optimum:
    return search_for_class(rows, code, Objective(), validation)


@cached_recently
def _decide(rows: Any, thresholds: Thresholds, cross_fits: tuple[tuple[int, CrossFit], ...]) -> Summary[Any]:
    cuts: Cuts = {**dict(thresholds), **{code: fit.thresholds[rows.own(fit.fold)] for code, fit in cross_fits}}
    return Summary(rows, rows.decide(cuts), dict(thresholds))
