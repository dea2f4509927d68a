"""What a model answers on each row under a view's thresholds."""

from dataclasses import dataclass

from evalcore.analysis.thresholds.objective import optimize
from evalcore.data.predictions import Predictions
from evalcore.data.view import ANY, View
from evalcore.stats.summary import Summary
from evalcore.util.cache import cached, cached_recently

Thresholds = tuple[tuple[int, float], ...]  # for each class that has one


@dataclass(frozen=True)
class DecisionRule:
    """`is_tuned` says that a threshold was chosen on the rows that it is scored on, by the user or else by us."""

    thresholds: Thresholds = ()
    is_tuned: bool = False
    is_at_best_f1: bool = False

    def apply(self, rows: Predictions) -> Summary:
        return _decide(rows, self.thresholds)


def decision_rule(whole: Predictions, view: View) -> DecisionRule:
    """Defaults are settled on the unfiltered rows. Scores that are no probabilities start where F1 is best."""
    given = {code: view.threshold(whole.name, whole.classes[code]) for code in whole.thresholded()}
    is_at_best_f1 = whole.predicted is None and not whole.are_probabilities and None in given.values()
    if whole.predicted is None:
        given = {code: _default(whole, code) if value is None else value for code, value in given.items()}
    thresholds = tuple((code, value) for code, value in given.items() if value is not None)
    is_tuned = bool(thresholds) and not {ANY, whole.name}.isdisjoint(view.tuned)
    return DecisionRule(thresholds, is_tuned or is_at_best_f1, is_at_best_f1)


@cached
def _default(whole: Predictions, code: int) -> float:
    return 0.5 if whole.are_probabilities else optimize(whole.against_rest(code), View()).threshold


@cached_recently
def _decide(rows: Predictions, thresholds: Thresholds) -> Summary:
    return Summary(rows, rows.decide(dict(thresholds)), dict(thresholds))
