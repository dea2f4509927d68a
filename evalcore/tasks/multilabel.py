"""Any number of labels for each row."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.tasks.binary import ManyClasses
from evalcore.tasks.classification import distance_text, needs_scores
from evalcore.tasks.predictions import Cuts, Decisions, Predictions
from evalcore.tasks.unit_groups import UnitGroups
from evalcore.util.arrays import Bools, Floats, Ints, bincount, ratio
from evalcore.util.cache import cached, cached_recently
from evalcore.util.label_sets import LabelSets, combinations_of
from evalcore.util.wording import plural


class Multilabel(ManyClasses):
    task = "multilabel"
    truth_holds = "label sets"
    overview = ("multilabel_opening", "cards", "label_matrices")
    directions = ("extra label", "missed label")
    class_noun = "Label"
    is_imbalanced = True
    truth: LabelSets  # type: ignore[assignment]
    predicted: LabelSets | None  # type: ignore[assignment]

    def describe(self) -> str:
        return f"multilabel, with {plural(len(self.classes), 'label')}"

    @property
    def listed_classes(self) -> list[str]:
        known = {*self.scores, *np.unique(self.truth.labels).tolist()}
        return [label for code, label in enumerate(self.classes) if code in known]

    def _marks(self, answers: Any, code: int) -> Bools:
        return answers.has(code)

    def _worst_answers(self, picked: Ints | slice) -> LabelSets:
        return LabelSets.of_flags(~self.truth[np.arange(len(self))[picked]].flags())

    def _is_worst_answer(self, code: int) -> Bools:
        return self.is_false(code)

    def errs_towards(self, direction: str, truth: Any, predicted: Any) -> Any:
        """The labels that are in error, where those of all rows are given."""
        if not isinstance(truth, LabelSets):
            return super().errs_towards(direction, truth, predicted)
        return predicted - truth if direction == self.directions[0] else truth - predicted

    @cached
    def baseline(self) -> tuple[str, Predictions]:
        sets, examples = combinations_of([self.truth, *([] if self.unmeasured is None else [self.unmeasured])], 2)
        truth, weights = self.truth[examples], bincount(sets, self.sample_weight, len(examples))
        unmeasured = None if self.unmeasured is None else self.unmeasured[examples]

        def totals(sets: LabelSets | None) -> Floats | float:
            return 0.0 if sets is None else bincount(sets.labels, weights[sets.rows], sets.width)

        shares = np.nan_to_num(ratio(totals(truth), weights.sum() - totals(unmeasured)))
        usual = LabelSets.of_flags((shares > 0.5)[None])[np.zeros(len(truth), np.intp)]
        name = "the usual labels" if (shares > 0.5).any() else "no label"
        return name, replace(self._constant(truth, weights, usual, shares), unmeasured=unmeasured)

    def thresholded(self) -> list[int]:
        return list(self.scores)

    def decide(self, thresholds: Cuts) -> Any:
        if not thresholds and self.unmeasured is None:
            return super().decide(thresholds)
        predicted = self._sets((code, self.scores[code] >= cut) for code, cut in thresholds.items())
        if (given := self.predicted) is not None:
            predicted |= replace(given, keys=given.keys[~np.isin(given.labels, list(thresholds))])
        return predicted if self.unmeasured is None else predicted - self.unmeasured

    def _sets(self, flags: Iterable[tuple[int, Bools]]) -> LabelSets:
        return LabelSets.of_columns(len(self), len(self.classes), flags)

    def pooled(self, pool: UnitGroups) -> dict[str, Any]:
        """A unit has every label that any of its rows has."""
        if not self.scores and pool.how == "mean":
            raise needs_scores(pool)
        has_answers = self.predicted is not None and pool.how != "mean"
        return {
            "truth": pool.labels(self.truth, 0),
            "unmeasured": None if self.unmeasured is None else pool.labels(self.unmeasured, 1),
            "predicted": pool.labels(self.decide({}), 0 if pool.how == "max" else 0.5) if has_answers else None,
            "scores": {code: pool.score(score) for code, score in self.scores.items()},
        }

    def shown_score(self, label: int | None = None) -> Floats | None:
        return None if label is None else self.scores.get(label)

    def severity(self, decisions: Decisions, picked: Ints) -> Floats:
        if self.scores:
            return np.maximum(self.suspicion(decisions)[picked], 0)
        return self.truth[picked].differences(_said(decisions)[picked]).astype(float)

    @cached_recently
    def suspicion(self, decisions: Decisions) -> Floats:
        best = np.full(len(self), -np.inf)
        for code, score in self.scores.items():
            lean = score - self._neutral_score(decisions, code, score, _said(decisions).has(code))
            is_known = True if self.unmeasured is None else ~self.unmeasured.has(code)
            np.maximum(best, 2 * lean * np.where(self.truth.has(code), -1, 1), out=best, where=is_known)
        return best

    def answer_columns(self, decisions: Decisions, picked: Ints) -> dict[str, pa.Array]:
        truth, predicted = self.truth[picked], _said(decisions)[picked]
        errors = {"Missed": self._texts(truth - predicted), "Extra": self._texts(predicted - truth)}
        return super().answer_columns(decisions, picked) | errors

    def _texts(self, answers: LabelSets) -> pa.Array:
        lists = pa.LargeListArray.from_arrays(answers.starts, pa.array(self.classes).take(answers.labels))
        return pc.binary_join(lists, ", ")

    def nearness(self, decisions: Decisions, row: int) -> str | None:
        truth, predicted = (sets[np.array([row])].flags()[0] for sets in (self.truth, _said(decisions)))
        calls = [
            f"{self.label(code)} scores {distance_text(float(self.scores[code][row]), threshold)}."
            for code, threshold in decisions.thresholds.items()
            if truth[code] != predicted[code]
        ]
        return " ".join(calls[:3]) or None

    def as_truth(self, answer: Any, known: Collection[str]) -> Any:
        labels = answer if isinstance(answer, list) else [answer]
        return [label in labels for label in self.classes] if set(labels) <= set(known) else None


def _said(decisions: Decisions) -> LabelSets:
    return cast("LabelSets", decisions.predicted)
