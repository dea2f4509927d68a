"""What the tasks with classes or labels share."""

from typing import Any, ClassVar, Literal

import numpy as np
import pyarrow as pa

from evalcore.errors import InputError, UndefinedError
from evalcore.tasks.predictions import Decisions, Predictions
from evalcore.tasks.unit_groups import UnitGroups
from evalcore.util.arrays import Bools, Floats, Ints, bincount
from evalcore.util.cache import cached, cached_property
from evalcore.util.label_sets import with_rows
from evalcore.util.wording import exact, number

IMBALANCED = 0.75  # the commonest class's share from which accuracy stops leading


class Classification(Predictions):
    """Unless a subclass says otherwise, `truth` and `predicted` hold a class's code for each row."""

    truth_holds: ClassVar[Literal["classes", "label sets", "numbers", "nothing"]] = "classes"

    @cached_property
    def class_weights(self) -> Floats:
        return bincount(self.truth, self.sample_weight, len(self.classes))

    @property
    def is_imbalanced(self) -> bool:
        return bool(self.class_weights.max() / self.class_weights.sum() >= IMBALANCED)

    def leading_metrics(self) -> list[str]:
        keys = ["precision", "recall", "f1", *["roc_auc"] * self.has_all_scores]
        return [*keys, "accuracy"] if self.is_imbalanced else ["accuracy", *keys]

    def verdict_metric(self) -> str:
        return "average_precision" if self.has_all_scores else "f1"

    @cached
    def baseline(self) -> tuple[str, Predictions]:
        truth, commonest = np.flatnonzero(self.class_weights), self.class_weights.argmax()
        shares = self.class_weights / self.class_weights.sum()
        answers = np.full(len(truth), commonest)
        return self.label(int(commonest)), self._constant(truth, self.class_weights[truth], answers, shares)

    def _constant(self, truth: Any, weights: Floats, answers: Any, shares: Floats) -> Predictions:
        """A model that always gives one answer, on a row for each distinct truth."""
        scores = {code: np.broadcast_to(share, len(truth)) for code, share in enumerate(shares) if self.has_scores}
        return type(self)("", self.classes, self.table, truth, answers, scores, weights=weights)

    def pooled(self, pool: UnitGroups) -> dict[str, Any]:
        if pool.varies(self.truth):
            raise InputError("Some unit has rows of several true classes, so it has no one right answer.", per_unit=())
        if pool.how == "vote":
            assert self.predicted is not None
            scores = {code: pool.mean(score) for code, score in self.scores.items()}
            return {"predicted": pool.commonest(self.predicted), "scores": scores, "confidence": None}
        if not self.has_all_scores:
            raise needs_scores(pool)
        scores = {code: pool.score(score) for code, score in self.scores.items()}
        return {"scores": scores, "predicted": np.array(list(scores))[np.argmax(list(scores.values()), axis=0)]}

    def at_its_worst(self, which: Bools, rival: Predictions) -> dict[str, Any]:
        scores = {}
        for code, score in self.scores.items():
            low, high = (0, 1) if self.are_probabilities else (score.min() - 1, score.max() + 1)
            scores[code] = np.where(which, np.where(self._is_worst_answer(code), high, low), score)
        skipped = np.flatnonzero(which)
        predicted = None if self.predicted is None else with_rows(self.predicted, skipped, self._worst_answers(skipped))
        return {"scores": scores, "predicted": predicted}

    def _worst_answers(self, picked: Ints | slice) -> Any:
        return (self.truth[picked] + 1) % max(len(self.classes), 2)

    def _is_worst_answer(self, code: int) -> Bools:
        return self._worst_answers(slice(None)) == code

    def answer_columns(self, decisions: Decisions, picked: Ints) -> dict[str, pa.Array]:
        return {"Truth": self._texts(self.truth[picked]), "Predicted": self._texts(decisions.predicted[picked])}

    def _score_column(self, score: Floats, picked: Ints) -> dict[str, pa.Array]:
        return {"Score": pa.array(score[picked], mask=None if self.unscored is None else self.unscored[picked])}

    def _texts(self, answers: Any) -> pa.Array:
        return pa.array(self.answers).take(answers)

    @cached_property
    def true_score(self) -> Floats:
        """Each row's score for its true class; NaN where that class has no score."""
        found = np.full(len(self), np.nan)
        for code, score in self.scores.items():
            np.copyto(found, score, where=self.truth == code)
        return found

    @cached_property
    def _sum_to_one(self) -> bool:
        """Allows for the rounding of each score to two decimals."""
        slack = min(0.1, 0.011 + 0.005 * len(self.scores))
        return len(self.scores) > 1 and bool((np.abs(sum(self.scores.values()) - 1) <= slack).all())

    def _require_probabilities(self) -> None:
        if not self.are_probabilities:
            raise UndefinedError("the scores are not probabilities")

    def _neutral_score(self, decisions: Decisions, code: int, score: Floats, is_flagged: Bools) -> float:
        """The score at which the model leans neither way."""
        if self.are_probabilities or code in decisions.thresholds:
            return 0.5 if self.are_probabilities else decisions.thresholds[code]
        return float(score[is_flagged].min() if is_flagged.any() else score.max())


def needs_scores(pool: UnitGroups) -> InputError:
    what = "mean" if pool.how == "mean" else "highest"
    return InputError(f"The {what} score of a unit needs a score for each class. Let its rows vote.", per_unit=["vote"])


def distance_text(score: float, threshold: float) -> str:
    gap = f"{number(abs(score - threshold))} {'above' if score >= threshold else 'below'}"
    return f"{number(score)}, {gap} the threshold of {exact(threshold)}"
