"""A rule fitted on some rows, and what it makes of rows that had no say in it."""

import hashlib
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlencode

import numpy as np

from evalcore.analysis.rules.choosing import FEWEST_ROWS, FOLDS, folds_of, may_teach
from evalcore.analysis.rules.fitters import Fitter, Outputs, fitter_of
from evalcore.analysis.rules.sources import Sources, may_be_used, tests_of
from evalcore.analysis.slices import Scope
from evalcore.analysis.slices.describing import blind_spots_of
from evalcore.analysis.slices.scope import screened
from evalcore.analysis.slices.trials import trials_of_scores
from evalcore.errors import InputError
from evalcore.rules.expressions import evaluated
from evalcore.rules.program import holds
from evalcore.rules.rule import Correction, Head, Rule
from evalcore.tables.conditions import spoken
from evalcore.tasks.predictions import Predictions
from evalcore.util import progress
from evalcore.util.arrays import Bools, Ints
from evalcore.util.cache import cached, cached_property
from evalcore.util.messages import message
from evalcore.view.view import View

_MOST_CORRECTIONS = 6  # for each score, so that the list can be read


@dataclass(frozen=True)
class Stages:
    """The rule after its first step alone, and whole."""

    calibrated: Rule
    whole: Rule


@dataclass(frozen=True, eq=False)
class RuleFit:
    """It is fitted on the `validation` rows if there are any, and is scored on `rows`.

    Otherwise it is fitted on `rows`, and each fifth of them is scored by a rule that the other four fitted.
    """

    rows: Predictions
    validation: Predictions | None
    view: View
    sources: Sources
    scope: Scope

    @property
    def fitting_rows(self) -> Predictions:
        return self.validation or self.rows

    @cached_property
    def fitter(self) -> Fitter[Any]:
        return fitter_of(self.rows, self.view)

    @cached_property
    def stages(self) -> Stages:
        rows = self.fitting_rows
        bare = self.fitter.bare(rows, self.sources)
        if rows.size < FEWEST_ROWS or rows.unit_count < FOLDS:
            raise InputError(
                message(
                    "A rule needs at least {rows} rows, of {units} or more units, to be fitted on.",
                    rows=FEWEST_ROWS,
                    units=FOLDS,
                )
            )
        bare = replace(bare, settings=urlencode(self.view.to_query()), fitted_on=fingerprint(rows))
        return self._fitted(bare, rows, None)

    @property
    def rule(self) -> Rule:
        return self.stages.whole

    def _fitted(self, bare: Rule, rows: Predictions, like: Stages | None) -> Stages:
        """A fold takes the steps that all the rows took, `like`, and fits each anew. That includes the search."""
        alone, heads = [], []
        for number, (head, part) in enumerate(zip(bare.heads, self.fitter.heads_rows(rows), strict=True)):
            first, final = (None, None) if like is None else (rule.heads[number] for rule in vars(like).values())
            alone.append(replace(head, calibration=self.fitter.calibration(part, head, _method(first))))
            is_corrected = self.view.correct_slices if final is None else bool(final.corrections)
            heads.append((is_corrected and self._corrected(part, head, _method(final))) or alone[-1])
        whole = self.fitter.with_decision(replace(bare, heads=tuple(heads)), rows, self.rows.size)
        return Stages(replace(bare, heads=tuple(alone)), whole)

    def _corrected(self, rows: Predictions, head: Head, method: str | None) -> Head | None:
        """The calibration is fitted outside the blind spots, which would otherwise bend it."""
        spots, is_left = self._blind_spots(rows)
        if not spots or not is_left.any():
            return None
        head = replace(head, calibration=self.fitter.calibration(rows.take(np.flatnonzero(is_left)), head, method))
        fitted = (self.fitter.correction(rows.take(members), head, draft) for draft, members in spots)
        corrections = tuple(filter(None, fitted))
        return replace(head, corrections=corrections) if corrections else None

    def _blind_spots(self, rows: Predictions) -> tuple[list[tuple[Correction, Ints]], Bools]:
        """Each with the rows that no earlier one has, and then the rows that are left."""
        spots: list[tuple[Correction, Ints]] = []
        is_left = np.ones(len(rows), bool)
        found = blind_spots_of(rows, self._columns, None).found if trials_of_scores(rows) else []
        for spot in found[:_MOST_CORRECTIONS]:
            if spot.figures.outcome != "band" and (tests := tests_of(spot.conditions, rows.table)):
                draft = Correction(spoken(spot.conditions), tests, ())
                inside = is_left & evaluated(holds(draft), {}, rows.table, rows.places(np.arange(len(rows))))
                if rows.size_of(inside) >= FEWEST_ROWS:
                    spots.append((draft, np.flatnonzero(inside)))
                    is_left &= ~inside
        return spots, is_left

    @cached_property
    def _columns(self) -> tuple[str, ...]:
        """Never one that describes a group of people, nor a likely leak, even if the user has that searched."""
        table = self.rows.table
        names = [name for name in self.scope.columns if may_be_used(table, name) and name not in self.view.protected]
        return screened([self.fitting_rows], replace(self.scope, columns=tuple(names), included=())).columns

    @cached_property
    def _folds(self) -> list[tuple[Ints, Stages]]:
        """The members of each fold of the fitting rows, with the rule that the others give."""
        rows, bare = self.fitting_rows, self.fitter.bare(self.fitting_rows, self.sources)
        fold = folds_of(rows)
        folds: list[tuple[Ints, Stages]] = []
        for number in np.unique(fold):
            progress.report(number / FOLDS, message("Trying the rule on other rows"))
            with progress.muted():
                others = np.flatnonzero(may_teach(rows, fold, number))
                stages = self._fitted(bare, rows.take(others), self.stages) if len(others) else Stages(bare, bare)
            folds.append((np.flatnonzero(fold == number), stages))
        return folds

    @cached
    def cross_fitted(self, stage: str) -> Outputs:
        """On the fitting rows."""
        rows = self.fitting_rows
        outputs = self.fitter.outputs(getattr(self.stages, stage), rows)
        for members, stages in self._folds:
            for name, values in self.fitter.outputs(getattr(stages, stage), rows.take(members)).items():
                outputs[name][members] = values
        return outputs

    @cached
    def held_out(self, stage: str = "whole") -> Predictions:
        """`rows` under one of the `Stages`."""
        rule = getattr(self.stages, stage)
        outputs = self.cross_fitted(stage) if self.validation is None else self.fitter.outputs(rule, self.rows)
        rows: Predictions = self.fitter.with_outputs(rule, self.rows, outputs)
        return rows


def _method(head: Head | None) -> str | None:
    return None if head is None else head.calibration.method


def fingerprint(rows: Predictions) -> str:
    """Of the model's outputs, in any order. It tells nothing of any row."""
    outputs = list(getattr(rows, "scores", {}).values()) or [rows.predicted]
    sums = sorted(int(np.asarray(output, np.float32).view(np.uint32).sum(dtype=np.uint64)) for output in outputs)
    return hashlib.sha256(repr((len(rows), sums)).encode()).hexdigest()[:16]
