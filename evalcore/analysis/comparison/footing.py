"""The thresholds at which models are compared: their own, or ones that put them on an equal footing."""

import math
from dataclasses import dataclass
from typing import Generic

import numpy as np

from evalcore.analysis.model import Analysis
from evalcore.analysis.thresholds.objective import optimize
from evalcore.analysis.thresholds.rule import DecisionRule
from evalcore.analysis.thresholds.sweep import sweep, threshold_flagging
from evalcore.errors import InputError
from evalcore.metrics.count_metric import CountMetric
from evalcore.metrics.metric import Metric
from evalcore.metrics.tasks.classification import RECALL
from evalcore.stats.summary import Summary
from evalcore.tasks.binary import Binary
from evalcore.tasks.decisions import Task_co
from evalcore.util.cache import cached_property
from evalcore.util.messages import message
from evalcore.view.objective import Objective
from evalcore.view.view import View

_CANNOT_LEVEL = message(
    "An equal footing needs a binary task, and scores from the models on the same rows. Keep their own thresholds."
)


@dataclass(frozen=True, eq=False)
class Footing(Generic[Task_co]):
    """Each model decides by its own rule. `rows` holds those that each is compared on, and the baseline comes first."""

    view: View
    analyses: dict[str, Analysis[Task_co]]
    rows: dict[str, Task_co]
    is_paired: bool

    @cached_property
    def kind(self) -> str:
        """One of `FOOTINGS`."""
        return self.view.footing or "own"

    @property
    def can_level(self) -> bool:
        """Whether the models can be put on an equal footing."""
        return False

    @cached_property
    def searched_alike(self) -> list[str]:
        """The models that get the search by which another's threshold was found."""
        return []

    @cached_property
    def objective(self) -> Objective:
        """The one that puts the models on an equal footing."""
        return Objective()

    @cached_property
    def rules(self) -> dict[str, DecisionRule]:
        if self.kind != "own":
            raise InputError(_CANNOT_LEVEL)
        return {name: analysis.fair_rule for name, analysis in self.analyses.items()}

    @cached_property
    def summaries(self) -> dict[str, Summary[Task_co]]:
        return {name: self.rules[name].apply(rows) for name, rows in self.rows.items()}

    def threshold(self, name: str) -> float | None:
        """A model's one threshold, if it has one."""
        return None

    def search_error(self, names: tuple[str, str], metric: Metric) -> float:
        """How much a difference in the metric would vary, had other rows chosen these two models' thresholds."""
        return 0.0


class BinaryFooting(Footing[Binary]):
    @cached_property
    def kind(self) -> str:
        """With costs, each model gets its least cost, unless a threshold was chosen."""
        are_free = all(rows.scores and not self.analyses[name].is_threshold_chosen for name, rows in self.rows.items())
        return self.view.footing or ("cost" if self.view.has_costs and self.is_paired and are_free else "own")

    @property
    def _challengers(self) -> list[str]:
        return list(self.analyses)[1:]

    @property
    def can_level(self) -> bool:
        return self.is_paired and all(self.rows[name].scores for name in self._challengers)

    @cached_property
    def _objective_searched(self) -> Objective | None:
        """The one that some model's threshold was found for."""
        searches = (self.view.searched_for(name, rows.classes[1]) for name, rows in self.rows.items())
        return next(filter(None, searches), None)

    @cached_property
    def searched_alike(self) -> list[str]:
        """A model at its default threshold would lose to any that was tuned, so it gets the same search."""
        if self.kind != "own" or self._objective_searched is None or not self.is_paired:
            return []
        return [name for name, rows in self.rows.items() if rows.scores and not self.analyses[name].is_threshold_chosen]

    @cached_property
    def objective(self) -> Objective:
        if self.kind == "own":
            return self._objective_searched or Objective()
        if self.kind == "cost":
            if not self.view.has_costs:
                raise InputError(message("Comparing at the least cost needs both costs."), cost_fp=(), cost_fn=())
            return self.view.objective
        name, baseline = next(iter(self.analyses.items()))
        if self.kind == "recall":
            decided = baseline.rule.apply(baseline.validation() or self.rows[name])
            return Objective(min_recall=RECALL.estimate(decided).value or 0)
        return Objective(max_flagged=float(baseline.rule.apply(self.rows[name]).row_counts.flagged[1]))

    @cached_property
    def rules(self) -> dict[str, DecisionRule]:
        if self.kind == "own":
            levelled = self.searched_alike
        else:
            levelled = list(self.analyses) if self.kind == "cost" else self._challengers
            if not (self.can_level and all(self.rows[name].scores for name in levelled)):
                raise InputError(_CANNOT_LEVEL)
        return {
            name: self._levelled(name) if name in levelled else analysis.fair_rule
            for name, analysis in self.analyses.items()
        }

    def _levelled(self, name: str) -> DecisionRule:
        rows = self.rows[name]
        if self.kind == "flagged":
            return DecisionRule(((1, threshold_flagging(rows, self.objective.max_flagged or 0)),))
        best = optimize(rows, self.objective, None, self.analyses[name].validation())
        return DecisionRule().with_searched(1, best, best.neat(best.threshold))

    def threshold(self, name: str) -> float | None:
        return self.summaries[name].thresholds.get(1)

    def search_error(self, names: tuple[str, str], metric: Metric) -> float:
        error = math.hypot(*(self._spread_of_search(name, metric) for name in names))
        return error * math.sqrt(2) if self.kind == "recall" else error  # the recall to match is as uncertain

    def _spread_of_search(self, name: str, metric: Metric) -> float:
        """The standard deviation of the metric over the thresholds that other samples might have chosen."""
        search, summary = self.rules[name].search, self.summaries[name]
        if search is None or not isinstance(metric, CountMetric):
            return 0.0
        values = metric.at_thresholds(sweep(summary.rows, search.other_choices).counts, summary)
        return float(np.nan_to_num(values).std())
