"""Any number of labels for each row."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from evalcore.data.pool import Pool
from evalcore.data.predictions import Cuts, Decisions, Predictions
from evalcore.tasks.binary import ManyClasses
from evalcore.tasks.classification import distance_text, needs_scores
from evalcore.util.arrays import Array, Bools, Floats, Ints, bincount, combinations_of, ratio
from evalcore.util.cache import cached, cached_recently
from evalcore.util.wording import plural


class Multilabel(ManyClasses):
    """`truth` and `predicted` are tables of flags, rows × labels."""

    task = "multilabel"
    truth_holds = "label sets"
    overview = ("multilabel_opening", "cards", "label_matrices")
    directions = ("extra label", "missed label")
    class_noun = "Label"
    is_imbalanced = True
    truth: Bools
    predicted: Bools | None

    def describe(self) -> str:
        return f"multilabel, with {plural(len(self.classes), 'label')}"

    @property
    def listed_classes(self) -> list[str]:
        return [label for code, label in enumerate(self.classes) if code in self.scores or self.truth[:, code].any()]

    def _marks(self, answers: Array, code: int) -> Bools:
        return answers[:, code]

    @cached
    def baseline(self) -> tuple[str, Predictions]:
        sets, examples = combinations_of([self.truth, *([] if self.unmeasured is None else [self.unmeasured])], 2)
        truth, weights = self.truth[examples], bincount(sets, self.sample_weight, len(examples))
        unmeasured = None if self.unmeasured is None else self.unmeasured[examples]
        shares = np.nan_to_num(ratio(weights @ truth, weights.sum() if unmeasured is None else weights @ ~unmeasured))
        name = "the usual labels" if (shares > 0.5).any() else "no label"
        return name, replace(self._constant(truth, weights, shares > 0.5, shares), unmeasured=unmeasured)

    def thresholded(self) -> list[int]:
        return list(self.scores)

    def decide(self, thresholds: Cuts) -> Array:
        if not thresholds and self.unmeasured is None:
            return super().decide(thresholds)
        predicted = np.zeros_like(self.truth) if self.predicted is None else self.predicted.copy(order="F")
        for code, threshold in thresholds.items():
            predicted[:, code] = self.scores[code] >= threshold
        return predicted if self.unmeasured is None else predicted & ~self.unmeasured

    def pooled(self, pool: Pool) -> dict[str, Any]:
        """A unit has every label that any of its rows has."""
        if not self.scores and pool.how == "mean":
            raise needs_scores(pool)
        has_answers = self.predicted is not None and pool.how != "mean"
        return {
            "truth": pool.highest(self.truth),
            "unmeasured": None if self.unmeasured is None else ~pool.highest(~self.unmeasured),
            "predicted": np.array(list(map(pool.flag, self.decide({}).T))).T if has_answers else None,
            "scores": {code: pool.score(score) for code, score in self.scores.items()},
        }

    def shown_score(self, label: int | None = None) -> Floats | None:
        return None if label is None else self.scores.get(label)

    def severity(self, decisions: Decisions, picked: Ints) -> Floats:
        if self.scores:
            return np.maximum(self.suspicion(decisions)[picked], 0)
        return (self.truth[picked] != decisions.predicted[picked]).sum(axis=1).astype(float)

    @cached_recently
    def suspicion(self, decisions: Decisions) -> Floats:
        best = np.full(len(self), -np.inf)
        for code, score in self.scores.items():
            lean = score - self._neutral_score(decisions, code, score, decisions.predicted[:, code])
            is_known = True if self.unmeasured is None else ~self.unmeasured[:, code]
            np.maximum(best, 2 * lean * np.where(self.truth[:, code], -1, 1), out=best, where=is_known)
        return best

    def answer_columns(self, decisions: Decisions, picked: Ints) -> dict[str, pa.Array]:
        truth, predicted = self.truth[picked], decisions.predicted[picked]
        errors = {"Missed": self._texts(truth & ~predicted), "Extra": self._texts(predicted & ~truth)}
        return super().answer_columns(decisions, picked) | errors

    def _texts(self, answers: Array) -> pa.Array:
        return pa.array([", ".join(self.classes[code] for code in np.flatnonzero(row)) for row in answers], pa.string())

    def nearness(self, decisions: Decisions, row: int) -> str | None:
        calls = [
            f"{self.label(code)} scores {distance_text(float(self.scores[code][row]), threshold)}."
            for code, threshold in decisions.thresholds.items()
            if self.truth[row, code] != decisions.predicted[row, code]
        ]
        return " ".join(calls[:3]) or None

    def as_truth(self, answer: Any, known: Collection[str]) -> Any:
        labels = answer if isinstance(answer, list) else [answer]
        return [label in labels for label in self.classes] if set(labels) <= set(known) else None
