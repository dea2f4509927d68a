"""Whether a new run meets what its push requires."""

import math
import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.history.gates import anchor, contest_with, drop, is_clear_drop, reference_for
from evalcore.analysis.history.record import record_of
from evalcore.analysis.history.reference import Reference
from evalcore.analysis.history.timeline import Run, Timeline
from evalcore.analysis.model import Analysis
from evalcore.analysis.requirements import (
    inferiority,
    margin_for,
    relative_demand,
    skipped_by,
    unmet,
    unmet_by_challengers,
)
from evalcore.analysis.targets import BIASED_LABELS, skipping
from evalcore.errors import InputError
from evalcore.metrics.catalogue import find_metric
from evalcore.metrics.metric import Metric
from evalcore.util.cache import cached_property
from evalcore.util.wording import quoted
from evalcore.view.view import View
from evalcore.workspace.access import Access
from evalcore.workspace.projects.history import analysis_of, rivals, timeline
from evalcore.workspace.projects.registry import NewRun, Project, Projects
from evalcore.workspace.store import Store

_USE_NO_DROP = " These are other rows than before. To watch a model on fresh rows, require no-drop."
_USE_NOT_WORSE = (
    "These are the same rows as before. To release a model on a fixed test set, not-worse is the sharper gate."
)


@dataclass(frozen=True, eq=False)
class Gate:
    """`opened` holds the new run, which is not yet saved."""

    store: Store
    project: Project | None
    opened: Access
    view: View
    new: NewRun
    options: Mapping[str, Any]

    def check(self) -> tuple[list[str], list[str]]:
        """The requirements that fail, and remarks."""
        failures: list[str] = []
        remarks: list[str] = []
        for condition in self.options.get("require", ()):
            if (relative := relative_demand(condition)) is None:
                failures += filter(None, [unmet(self._analysis, condition)])
                continue
            demand, key = relative
            metric = find_metric(key or self._run.record["key"], self._analysis.catalogue)
            if self._run.is_biased:
                failures.append(f"{condition} cannot be tested: {BIASED_LABELS}. Push the run again with more labels.")
            elif self._chosen is None and not self._earlier.runs:
                remarks.append(f"There is no earlier run, so {condition} was not tested.")
            elif demand == "no-drop":
                comparison = self._against(self._chosen or self._baseline(metric)[0])
                failures += self._dropped(condition, metric) or _dropped_on_same_rows(comparison, condition, metric)
                remarks += [_USE_NOT_WORSE] if comparison.is_paired else []
            else:
                failures += self._not_released(condition, demand, metric)
        return failures, remarks

    @cached_property
    def _analysis(self) -> Analysis:
        return analysis_of(self.opened, self.view)

    @cached_property
    def _run(self) -> Run:
        """With the worst answer on any row that the model skipped."""
        completed = replace(self._analysis, dataset=self.opened.dataset.completed)
        return Run("", self.opened.title, self.new.moment or math.inf, {}, record_of(completed, None))

    @cached_property
    def _rows(self) -> list[sqlite3.Row]:
        return Projects(self.store).runs(self.project) if self.project else []

    @cached_property
    def _history(self) -> Timeline:
        if self.project is None:
            return Timeline("", self.view, [])
        return timeline(self.store, replace(self.project, view=self.view))

    def _is_this_run(self, row: sqlite3.Row) -> bool:
        return bool(row["fingerprint"] == self.new.fingerprint or row["id"] == self.new.replaces)

    @cached_property
    def _earlier(self) -> Timeline:
        """Without the runs whose labels are a biased part."""
        before = takewhile(lambda row: not self._is_this_run(row) and row["moment"] <= self._run.moment, self._rows)
        ids = {row["id"] for row in before}
        return replace(self._history, runs=[run for run in self._history.runs if run.id in ids and not run.is_biased])

    @cached_property
    def _chosen(self) -> Run | None:
        """The run that the options name, or else the one that the owner pinned."""
        if "baseline" in self.options:
            named = [run for run in self._history.runs if run.name == self.options["baseline"]]
            if not named:
                raise InputError(f"The project has no run {quoted(self.options['baseline'])}.", baseline=())
            return named[-1]
        pinned = self.project.baseline if self.project else None
        if any(row["id"] == pinned and self._is_this_run(row) for row in self._rows):
            return None
        return next((run for run in self._history.runs if run.id == pinned), None)

    def _against(self, run: Run) -> ModelComparison:
        assert self.project is not None
        return ModelComparison(rivals(self.store.open(self.project.keeper, run.id), self.opened, self.view))

    def _reference(self, metric: Metric) -> Reference | None:
        if self._chosen is not None:
            return Reference.of([self._chosen], metric.key)
        return reference_for(self._earlier, metric) if metric.key in self._earlier.catalogue else None

    def _dropped(self, condition: str, metric: Metric) -> list[str]:
        if (reference := self._reference(metric)) is None:
            return [f"{condition} cannot be tested: {metric.label} has no whole interval in the earlier runs."]
        reason = drop(self._earlier, reference, self._run, metric, follows_trend=self._chosen is None)
        return [f"{condition} fails. {reason}{skipping(self._analysis)}"] if reason else []

    def _not_released(self, condition: str, demand: str, metric: Metric) -> list[str]:
        baseline, why = (self._chosen, "") if self._chosen else self._baseline(metric)
        comparison, margin = self._against(baseline), self.options.get("margin")
        if comparison.is_paired:
            return [failure + why for failure in unmet_by_challengers(comparison, condition, margin)]
        reference = self._reference(metric)
        contest = None if reference is None else contest_with(reference, self._run, metric)
        if reference is None or contest is None or len(reference.runs) == 1:
            comparison = comparison if reference is None else self._against(reference.runs[0])
            return [failure + _USE_NO_DROP for failure in unmet_by_challengers(comparison, condition, margin)]
        if demand == "better":
            reason = (
                None
                if contest.sign > 0
                else f"{self._run.name} is not clearly better than {reference.name}: {contest}."
            )
        else:
            allowed = margin_for(metric, reference.value, self._analysis.metric, margin)
            names, size = (self._run.name, reference.name), self._run.record["rows"]
            reason = inferiority(contest, reference.value, allowed, names, size)
        return [f"{condition} fails. {reason}{skipping(self._analysis)}{_USE_NO_DROP}"] if reason else []

    def _baseline(self, metric: Metric) -> tuple[Run, str]:
        """The run to compare with, and a sentence to add to a failure if that choice needs explaining."""
        runs, failed = self._earlier.runs, {row["id"] for row in self._rows if row["failed_gate"]}
        best = anchor(self._earlier, metric, failed) or ([run for run in runs if run.id not in failed] or runs)[-1]
        if best is runs[-1]:
            return best, ""
        have_all_failed = all(run.id in failed for run in runs[runs.index(best) + 1 :])
        why = "the runs after it failed their gates" if have_all_failed else "no later run is clearly better"
        return best, f" The baseline is {best.name}, since {why}."


def _dropped_on_same_rows(comparison: ModelComparison, condition: str, metric: Metric) -> list[str]:
    """Pairing shows a loss that the runs' own intervals would hide."""
    gate = replace(comparison, is_gate=True)
    if not gate.is_paired or metric.key not in gate.catalogue:
        return []
    (name,) = gate.challengers
    contest = gate.contest(name, metric.key)
    if not is_clear_drop(contest):
        return []
    return [f"{condition} fails. {name} is worse than {gate.baseline}: {contest}.{skipped_by(gate, name)}"]
