"""What the tasks share in which each row has one true class, whose probabilities can therefore be judged."""

from abc import abstractmethod
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from evalcore.errors import UndefinedError
from evalcore.tasks.classification import Classification, all_but_rules_out
from evalcore.util.arrays import Array, Bools, Floats, blocks
from evalcore.util.cache import cached, cached_property
from evalcore.util.messages import message

if TYPE_CHECKING:
    from evalcore.tasks.binary import Binary

EPSILON = float(np.finfo(np.float64).eps)  # log loss clips probabilities to this, as scikit-learn does
_CELLS_AT_ONCE = 2**20  # rows × classes

# Scores that were each rounded to two decimals may miss a sum of 1 by half a point for each, and a point more.
_SLACK, _SLACK_PER_CLASS, _MOST_SLACK = 0.011, 0.005, 0.1


class SingleLabel(Classification):
    largest_brier_score: ClassVar[float]

    @cached_property
    def true_score(self) -> Floats:
        """Each row's score for its true class; NaN where that class has no score."""
        true_score = np.full(len(self), np.nan)
        for code, score in self.scores.items():
            np.copyto(true_score, score, where=self.truth == code)
        return true_score

    @cached_property
    def _sum_to_one(self) -> bool:
        slack = min(_MOST_SLACK, _SLACK + _SLACK_PER_CLASS * len(self.scores))
        return len(self.scores) > 1 and bool((np.abs(sum(self.scores.values()) - 1) <= slack).all())

    def _require_probabilities(self) -> None:
        if not self.are_probabilities:
            raise UndefinedError(message("the scores are not probabilities"))

    @abstractmethod
    def true_probability(self) -> Floats:
        """Each row's probability for its true class, as a new array."""

    @cached
    def rows_given_no_chance(self) -> int:
        """How many rows give their true class a probability of 0."""
        return self.size_of(self.true_probability() < EPSILON)

    def is_surprising(self) -> Bools | None:
        if self.class_probabilities(np.empty(0, np.intp)) is None:
            return None
        marks, shares = np.zeros(len(self), bool), self.class_weights / self.class_weights.sum()
        for part in blocks(len(self), _CELLS_AT_ONCE // len(self.classes)):
            picked, truth = np.arange(*part.indices(len(self))), self.truth[part]
            probabilities, places = self.class_probabilities(picked), np.arange(len(picked))
            assert probabilities is not None
            other = probabilities.argmax(axis=1)
            given, best = probabilities[places, truth], probabilities[places, other]
            marks[part] = all_but_rules_out(given, best, shares[truth], shares[other])
        return marks if self.unscored is None else marks & ~self.unscored

    @abstractmethod
    def brier_scores(self) -> Floats:
        """Each row's squared gap between the probabilities and what happened."""

    @abstractmethod
    def calibration_pairs(self) -> tuple[Floats, Array]:
        """Each row's stated probability, and whether it came true."""

    @abstractmethod
    def as_stated(self) -> "Binary":
        """Those pairs as a binary task, whose score is the stated probability."""

    @abstractmethod
    def leanings(self, stated: Floats) -> Floats:
        """For stated probabilities, 1 where a higher one would be more confident, and −1 where a lower one would."""

    @abstractmethod
    def is_sure(self, stated: Floats, level: float) -> Bools:
        """Whether each stated probability gives the model's own answer at least this chance."""
