"""What the tasks share that tell classes or labels apart, perhaps by scores."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pyarrow as pa

from evalcore.errors import UndefinedError
from evalcore.tables.labels import find_class
from evalcore.tasks.decisions import Decisions
from evalcore.tasks.discrete import Discrete
from evalcore.tasks.outcomes import Outcome
from evalcore.tasks.predictions import Correction, Predictions
from evalcore.tasks.row_set import OUTPUT, Changes, RowSet
from evalcore.tasks.unit_groups import UnitGroups
from evalcore.util.arrays import Array, Bools, Floats, Ints, bincount
from evalcore.util.cache import cached, cached_property
from evalcore.util.messages import message, message_in
from evalcore.util.wording import listed
from evalcore.view.needs import Need
from evalcore.view.view import View

if TYPE_CHECKING:
    from evalcore.tasks.binary import Binary

IMBALANCED = 0.75  # the commonest class's share from which accuracy stops leading
_SURPRISING_MARGIN, _SURPRISING_ODDS = 0.8, 9  # both amount to 90% against 10%
ROUNDING = 1e-3  # how far a probability may stray outside 0–1


@dataclass(frozen=True, eq=False, kw_only=True)
class Classification(Discrete):
    """A model of classes or labels.

    Attributes:
        scores: The score of each class that has one, by its code.
        confidence: The score of whichever class was predicted.
        unscored: Marks the rows that have neither an answer nor a real score.
        known_probabilities: A part of the rows looks no more like probabilities than the whole did.
    """

    scores: dict[int, Floats] = field(default_factory=dict, metadata=OUTPUT)
    confidence: Floats | None = field(default=None, metadata=OUTPUT)
    unscored: Bools | None = field(default=None, metadata=OUTPUT)
    are_logits: bool = False
    known_probabilities: bool | None = None

    def code_of(self, label: str) -> int:
        """Of a class as a user types it."""
        return self.classes.index(find_class(label, self.classes))

    def is_true(self, code: int) -> Bools:
        return self.truth == code

    def is_false(self, code: int) -> Bools:
        return ~self.is_true(code)

    def is_unmeasured(self, code: int) -> Bools | None:
        """The rows that are neither, if there can be such."""
        return None

    @cached_property
    def class_weights(self) -> Floats:
        return bincount(self.truth, self.sample_weight, len(self.classes))

    @property
    def is_imbalanced(self) -> bool:
        return bool(self.class_weights.max() / self.class_weights.sum() >= IMBALANCED)

    @abstractmethod
    def against_rest(self, code: int) -> "Binary":
        """One class or label as a binary task."""

    def under(self, view: View) -> Predictions:
        return self if view.positive is None else self.against_rest(self.code_of(view.positive))

    def offers(self, view: View) -> set[Need]:
        offered = super().offers(view) | {Need.CLASSES}
        if self.scores:
            offered.add(Need.SCORES)
        if self.scores or view.has_costs:
            offered.add(Need.SCORES_OR_COSTS)
        return offered

    def misfit(self, project: Predictions, view: View) -> str | None:
        if not (self.is_same_task(project) and isinstance(project, Classification)):
            return super().misfit(project, view)
        if set(self.classes).isdisjoint(project.classes):
            return message(
                "Its classes are {classes}, and the project's are {project_classes}.",
                classes=listed(self.classes),
                project_classes=listed(project.classes),
            )
        if self.has_scores and project.has_scores and self._scale != project._scale:
            return message(
                "Its scores are on another scale: they are {scale}, and the project's are {project_scale}. "
                "Rescale them, or start another project.",
                scale=self._scale,
                project_scale=project._scale,
            )
        if view.thresholds and project.has_scores and not self.has_scores:
            return message("It has no scores, so the project's threshold means nothing.")
        return None

    # The scores.

    @property
    def has_scores(self) -> bool:
        return bool(self.scores) or self.confidence is not None

    @property
    def has_all_scores(self) -> bool:
        return bool(self.scores)

    @cached_property
    def are_probabilities(self) -> bool:
        if self.known_probabilities is not None:
            return self.known_probabilities
        scores = [score for score in (*self.scores.values(), self.confidence) if score is not None]
        return bool(scores) and all(score.min() >= -ROUNDING and score.max() <= 1 + ROUNDING for score in scores)

    def settled(self) -> Changes:
        return {"known_probabilities": self.are_probabilities}

    @property
    def _scale(self) -> str:
        if self.are_probabilities:
            return message_in("scale", "between 0 and 1")
        return message_in("scale", "logits") if self.are_logits else message_in("scale", "not all between 0 and 1")

    @cached_property
    def scored(self) -> Self:
        """The rows that have real scores."""
        if self.unscored is None or not self.unscored.any():
            return self
        if self.unscored.all():
            raise UndefinedError(message("no row has a score"))
        return self.take(np.flatnonzero(~self.unscored))

    @property
    def ranked_classes(self) -> list[int]:
        """Those whose rankings make up ROC AUC and average precision."""
        return list(self.scores)

    def class_score(self, code: int) -> Floats:
        """What ranks the rows for one class."""
        return self.scores[code]

    def thresholded(self) -> list[int]:
        """The classes that a threshold decides."""
        return []

    def _neutral_score(self, decisions: Decisions, code: int, score: Floats, is_flagged: Bools) -> float:
        """The score at which the model leans neither way."""
        if self.are_probabilities:
            return 0.5
        if code in decisions.thresholds:
            return decisions.thresholds[code]
        return float(score[is_flagged].min() if is_flagged.any() else score.max())

    def suspicion(self, decisions: Decisions) -> Floats:
        return self._margins_of_other_labels(decisions) if self.has_all_scores else super().suspicion(decisions)

    @abstractmethod
    def _margins_of_other_labels(self, decisions: Decisions) -> Floats: ...

    def _class_outcome(self, code: int, score: Array, **details: Any) -> Outcome:
        lacking = [marks for marks in (self.unscored, self.is_unmeasured(code)) if marks is not None]
        known = ~np.logical_or.reduce(lacking) if lacking else None
        return Outcome("class", self.is_true(code), score, self.are_probabilities, code, known, **details)

    # The metrics.

    def leading_metrics(self) -> list[str]:
        keys = ["precision", "recall", "f1"]
        if self.has_all_scores:
            keys.append("roc_auc")
        return [*keys, "accuracy"] if self.is_imbalanced else ["accuracy", *keys]

    def verdict_metric(self) -> str:
        return "average_precision" if self.has_all_scores else "f1"

    def prevalence_free_metric(self) -> str | None:
        return "roc_auc" if self.has_all_scores else None

    @cached
    def baseline(self) -> tuple[str, Predictions]:
        commonest = int(self.class_weights.argmax())
        return self.label(commonest), self._always(commonest)

    @cached
    def _always(self, code: int) -> Self:
        truth, shares = np.flatnonzero(self.class_weights), self.class_weights / self.class_weights.sum()
        return self._constant(truth, self.class_weights[truth], np.full(len(truth), code), shares)

    def _constant(self, truth: Any, weights: Floats, answers: Any, shares: Floats, **facts: Any) -> Self:
        """A model that always gives one answer, on a row for each distinct truth. `facts` are further row arrays."""
        size = len(self) if self.own_columns() else len(truth)
        scores = {code: np.broadcast_to(share, size) for code, share in enumerate(shares) if self.has_scores}
        if self.own_columns():  # a metric may read them, so every row stays
            outputs: Changes = {"predicted": answers[np.zeros(size, np.intp)], "confidence": None, "unscored": None}
            return replace(self, **outputs, scores=scores, known_probabilities=None)
        return type(self)("", self.table, truth, answers, weights=weights, classes=self.classes, scores=scores, **facts)

    # Pooling and joining.

    def per_unit(self, how: str, noun: str) -> Self:
        """A row without a real score has no say in its unit."""
        return RowSet.per_unit(self.scored, how, noun)

    def _pooled_outputs(self, groups: UnitGroups) -> Changes:
        if groups.how == "vote" or not self.has_all_scores:
            scores = {code: groups.mean(score) for code, score in self.scores.items()}
            return super()._pooled_outputs(groups) | {"scores": scores, "confidence": None}
        scores = {code: groups.score(score) for code, score in self.scores.items()}
        return {"scores": scores, "predicted": np.array(list(scores))[np.argmax(list(scores.values()), axis=0)]}

    def lacks_output(self, indices: Ints) -> Bools:
        is_absent = super().lacks_output(indices)
        return is_absent if self.unscored is None else is_absent | self.unscored[indices]

    def worst_outputs(self, which: Bools, rival: Self) -> Changes:
        scores = {}
        for code, score in self.scores.items():
            low, high = (0, 1) if self.are_probabilities else (score.min() - 1, score.max() + 1)
            scores[code] = np.where(which, np.where(self._is_wrong_answer(code), high, low), score)
        return super().worst_outputs(which, rival) | {"scores": scores, "unscored": None}

    def _is_wrong_answer(self, code: int) -> Bools:
        return self._wrong_answers(slice(None)) == code

    # The table of rows.

    def _score_column(self, score: Floats, picked: Ints) -> dict[str, pa.Array]:
        return {
            message_in("column", "Score"): pa.array(
                score[picked], mask=None if self.unscored is None else self.unscored[picked]
            )
        }

    def read_correction(self, typed: str) -> Correction:
        return find_class(typed, self.classes)


def all_but_rules_out(given: Floats, other: Floats, given_share: Floats | float, other_share: Floats | float) -> Bools:
    """Whether another label is far likelier than the given one, and not just because it is commoner."""
    return (other - given >= _SURPRISING_MARGIN) & (other * given_share >= _SURPRISING_ODDS * given * other_share)
