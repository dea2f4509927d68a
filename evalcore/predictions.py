"""One model's answers beside the truth, as checked arrays."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from evalcore.arrays import Array, Bools, Floats, Ints
from evalcore.conditions import Condition, spoken
from evalcore.errors import InputError, Notice
from evalcore.memo import lazy, remembered
from evalcore.table import Table
from evalcore.wording import quoted

ROUNDING = 1e-3  # how far a probability may stray outside 0–1


@dataclass(frozen=True, eq=False)
class Predictions:
    """`truth` and `predicted` hold class codes, numbers (regression) or a rows × labels table of flags (multilabel).

    A binary task has `classes` (negative, positive). `scores` maps a class's code to its score, for the classes
    that have one; `confidence` is a multiclass model's score for whichever class it predicted. `positions` places
    each row in `table`, and None means all rows in order. `left_out` places the rows that lacked a value, and
    `strays` counts predictions for which the table has no row.
    """

    name: str
    task: str
    classes: tuple[str, ...]
    table: Table
    truth: Array
    predicted: Array | None = None
    scores: dict[int, Floats] = field(default_factory=dict)
    confidence: Floats | None = None
    weights: Floats | None = None
    counts: Floats | None = None
    positions: Ints | None = None
    left_out: Ints = field(default_factory=lambda: np.empty(0, np.intp))
    left_out_counts: Floats = field(default_factory=lambda: np.empty(0))
    strays: int = 0
    notices: tuple[Notice, ...] = ()

    def __len__(self) -> int:
        return len(self.truth)

    @lazy
    def size(self) -> int:
        """How many rows these stand for."""
        return len(self) if self.counts is None else int(self.counts.sum())

    def size_of(self, which: Bools) -> int:
        """How many rows the marked ones stand for."""
        return int(np.count_nonzero(which) if self.counts is None else self.counts[which].sum())

    @property
    def excluded(self) -> int:
        return int(self.left_out_counts.sum()) + self.strays

    @lazy
    def mass(self) -> Floats | None:
        """What each row adds to a total. None means 1."""
        if self.weights is None or self.counts is None:
            return self.counts if self.weights is None else self.weights
        return self.weights * self.counts

    @lazy
    def spread(self) -> Floats | None:
        """What each row adds to a total's variance: a count repeats the row, while a weight only magnifies it."""
        if self.weights is None:
            return self.counts
        return self.weights**2 if self.counts is None else self.weights**2 * self.counts

    def places(self, rows: Ints) -> Ints:
        """Where these rows lie in the table."""
        return rows if self.positions is None else self.positions[rows]

    def own(self, values: Array) -> Array:
        """These rows' share of a value for each row of the table."""
        return values if self.positions is None else values[self.positions]

    def subset(self, rows: Ints) -> "Predictions":
        arrays = ("truth", "predicted", "confidence", "weights", "counts")
        taken: dict[str, Any] = {
            name: _taken(values, rows) for name in arrays if (values := getattr(self, name)) is not None
        }
        scores = {code: score[rows] for code, score in self.scores.items()}
        return replace(self, **taken, scores=scores, positions=self.places(rows))

    def take(self, rows: Ints) -> "Predictions":
        """A subset that looks no more like probabilities than the whole does."""
        subset = self.subset(rows)
        vars(subset).update(are_probabilities=self.are_probabilities)
        return subset

    @remembered(4)
    def where(self, conditions: tuple[Condition, ...]) -> "Predictions":
        if not conditions:
            return self
        matching = np.logical_and.reduce([condition.matches(self.table) for condition in conditions])
        subset = self.take(np.flatnonzero(self.own(matching)))
        if not len(subset) or (subset.mass is not None and not subset.mass.any()):
            raise InputError(f"No usable row matches {quoted(spoken(conditions))}. Loosen or remove the filter.")
        kept = matching[self.left_out]
        return subset.changed(left_out=self.left_out[kept], left_out_counts=self.left_out_counts[kept], strays=0)

    def changed(self, **fields: Any) -> "Predictions":
        copy = replace(self, **fields)
        vars(copy).update(are_probabilities=self.are_probabilities)
        return copy

    @lazy
    def are_probabilities(self) -> bool:
        given = [*self.scores.values(), *([] if self.confidence is None else [self.confidence])]
        return bool(given) and all(score.min() >= -ROUNDING and score.max() <= 1 + ROUNDING for score in given)

    @property
    def has_all_scores(self) -> bool:
        return len(self.scores) > (0 if self.task in ("binary", "multilabel") else 1)

    @lazy
    def score(self) -> Floats:
        """A binary task's score for the positive class, turned round if the file gives the negative's."""
        if 1 in self.scores:
            return self.scores[1]
        return complement(self.scores[0]) if self.are_probabilities else 0.0 - self.scores[0]

    @lazy
    def rank_score(self) -> Floats:
        """`score` for ranking. 1 − p would tie all the probabilities below 1e-16, so these are negated."""
        return -self.scores[0] if 1 not in self.scores and self.are_probabilities else self.score

    def is_true(self, code: int) -> Bools:
        return self.truth[:, code] if self.task == "multilabel" else self.truth == code

    def against_rest(self, code: int) -> "Predictions":
        """One class or label as a binary task."""
        if self.task == "binary" and code == 1:
            return self
        label, predicted = self.classes[code], self.predicted
        if predicted is not None:
            predicted = (predicted[:, code] if self.task == "multilabel" else predicted == code).view(np.int8)
        if self.task == "binary":
            rest, scores = self.classes[1], {1 - other: score for other, score in self.scores.items()}
        else:
            rest, scores = f"not {label}", {1: self.scores[code]} if code in self.scores else {}
        truth = self.is_true(code).view(np.int8)
        return self.changed(
            task="binary", classes=(rest, label), truth=truth, predicted=predicted, scores=scores, confidence=None
        )

    @remembered(4)
    def focused(self, code: int) -> "Predictions":
        return self.against_rest(code)

    @lazy
    def true_score(self) -> Floats:
        """Each row's score for its true class; NaN where that class has no score."""
        found = np.full(len(self), np.nan)
        for code, score in self.scores.items():
            np.copyto(found, score, where=self.truth == code)
        return found

    @lazy
    def predicted_score(self) -> Floats | None:
        """A multiclass model's score for the class that it predicted."""
        if not self.has_all_scores:
            return self.confidence
        found = np.full(len(self), 0.0 if self.are_probabilities else min(s.min() for s in self.scores.values()))
        for code, score in self.scores.items():
            np.copyto(found, score, where=self.predicted == code)
        return found


def complement(probability: Floats) -> Floats:
    """1 − p, rounded so that 1 − 0.9 is the 0.1 that a person would type as a threshold."""
    return np.round(1 - probability, 15)


def _taken(values: Array, rows: Ints) -> Array:
    """Keeps each label's flags side by side in memory, which is how they are read."""
    return values.T.take(rows, axis=-1).T
