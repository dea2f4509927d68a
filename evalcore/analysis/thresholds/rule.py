"""What a model answers on each row under a view's thresholds."""

from dataclasses import dataclass, replace

from evalcore.analysis.thresholds.objective import CrossFit, Optimum, optimize
from evalcore.data.view import View
from evalcore.stats.summary import Summary
from evalcore.tasks.predictions import Cuts, Predictions
from evalcore.util.cache import cached, cached_recently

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

    def apply(self, rows: Predictions) -> Summary:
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


def decision_rule(rows: Predictions, view: View, validation: Predictions | None = None) -> DecisionRule:
    """Defaults are settled on the unfiltered `rows`: 0.5 for probabilities, 0 for logits, and else the best F1."""
    given = {code: view.threshold(rows.name, rows.classes[code]) for code in rows.thresholded()}
    thresholds = {code: value for code, value in given.items() if value is not None}
    lacking = [code for code in given if code not in thresholds and rows.predicted is None]
    is_tuned, is_searched = view.tuned and bool(thresholds), not (rows.are_probabilities or rows.are_logits)
    if not is_searched:
        thresholds |= dict.fromkeys(lacking, 0.5 if rows.are_probabilities else 0.0)
    rule = DecisionRule(tuple(sorted(thresholds.items())), (), is_tuned, is_searched and bool(lacking))
    for code in lacking if is_searched else ():
        rule = rule.with_searched(code, _best_f1(rows, code, validation))
    return rule


@cached
def _best_f1(rows: Predictions, code: int, validation: Predictions | None) -> Optimum:
    return optimize(rows.against_rest(code), View(), None, validation and validation.against_rest(code))


@cached_recently
def _decide(rows: Predictions, thresholds: Thresholds, cross_fits: tuple[tuple[int, CrossFit], ...]) -> Summary:
    cuts: Cuts = {**dict(thresholds), **{code: fit.thresholds[rows.own(fit.fold)] for code, fit in cross_fits}}
    return Summary(rows, rows.decide(cuts), dict(thresholds))
