"""One model's answers beside the truth, as checked arrays, and what every kind of prediction must say about them."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pyarrow as pa

from evalcore.data.prices import Prices
from evalcore.data.view import View
from evalcore.data.words import Words
from evalcore.errors import InputError, Notice, UndefinedError
from evalcore.tables.conditions import Condition, matching_all, spoken
from evalcore.tables.table import Table
from evalcore.tasks.unit_groups import UnitGroups
from evalcore.util.arrays import Array, Bools, Floats, Ints, largest
from evalcore.util.cache import cached, cached_property, cached_recently
from evalcore.util.label_sets import LabelSets
from evalcore.util.wording import quoted

NO_ANSWER = "(no answer)"
ABSOLUTE, RELATIVE, COSTLY = "absolute error", "relative error", "cost"  # the kinds of error that have a size
Cuts = Mapping[int, float | Floats]  # for each class, a threshold, or one for each row
ROUNDING = 1e-3  # how far a probability may stray outside 0–1


@dataclass(frozen=True, eq=False)
class Decisions:
    """What a model answers on each row. `thresholds` maps a class's code to its threshold, if it has one."""

    rows: "Predictions"
    predicted: Array
    thresholds: dict[int, float] = field(default_factory=dict)

    @cached_property
    def is_wrong(self) -> Bools:
        return self.rows.truth != self.predicted


@dataclass(frozen=True)
class ErrorKind:
    """A kind of error for the slice search: the rows that could have it, those that do, and its sizes if it has any.

    The test sees no size above the `cap`, so that one wild row cannot make a finding.
    """

    name: str
    among: Bools
    is_error: Bools
    sizes: Floats | None = None
    cap: float = np.inf


@dataclass(frozen=True, eq=False)
class Predictions(ABC):
    """Each task in `evalcore.tasks` is a subclass. Throughout the code, `rows` is one of these.

    `scores` maps a class's code to its score, for the classes that have one; `confidence` is the score of whichever
    class was predicted. `positions` places each row in `table`, and None means all rows in order. `left_out` places
    the rows that lacked a value, and `strays` counts predictions for which the table has no row.

    `other_answers` are never true, and so are no classes; their codes follow the classes'. `unscored` marks rows that
    have neither an answer nor a real score, and `unmeasured` the labels whose truth is not known for a row.
    Rows with the same code in `units` are not independent. Those with the same code in `copies` are one row, scored
    under several seeds, and share its count.

    A forecast has `quantiles` by their level, each row's time in whole `steps`, and the `naive` forecast or NaN.
    """

    task: ClassVar[str]
    truth_holds: ClassVar[Literal["classes", "label sets", "numbers", "nothing"]]
    overview: ClassVar[tuple[str, ...]]  # the names of its sections
    positive: ClassVar[int | None] = None  # the one class that metrics are about, unless they average over all
    directions: ClassVar[tuple[str, ...]] = ()  # the error of saying too much, and of saying too little
    has_baseline: ClassVar[bool] = True
    class_noun: ClassVar[str] = "Class"
    score_noun: ClassVar[str] = "Score"
    worst_first: ClassVar[str] = ""  # how its rows are ordered, unless that is by confidence

    name: str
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
    left_out_has_truth: Bools = field(default_factory=lambda: np.empty(0, bool))
    strays: int = 0
    notices: tuple[Notice, ...] = ()
    other_answers: tuple[str, ...] = ()
    unscored: Bools | None = None
    unmeasured: LabelSets | None = None
    units: Ints | None = None
    copies: Ints | None = None
    quantiles: dict[float, Floats] = field(default_factory=dict)
    steps: Ints | None = None
    naive: Floats | None = None
    naive_name: str = ""
    are_logits: bool = False
    words: Words = field(default_factory=Words)
    known_probabilities: bool | None = None  # a part of the rows looks no more like probabilities than the whole

    def __len__(self) -> int:
        return len(self.truth)

    @cached_property
    def size(self) -> int:
        """How many rows these stand for."""
        return len(self) if self.counts is None else round(self.counts.sum())

    def size_of(self, which: Bools) -> int:
        """How many rows the marked ones stand for."""
        return int(np.count_nonzero(which)) if self.counts is None else round(self.counts[which].sum())

    @cached_property
    def unit_count(self) -> int:
        """How many units there are. Without units, each row is one."""
        return self.size if self.units is None else int(np.count_nonzero(np.bincount(self.units)))

    @cached_property
    def unit_shares(self) -> Floats | None:
        """Each row's share of its unit. Any rows belong to at least as many units as their shares add up to."""
        return self.counts if self.units is None else shares_of(self.units)

    @property
    def answers(self) -> tuple[str, ...]:
        return (*self.classes, *self.other_answers)

    @cached_property
    def names(self) -> list[str]:
        """`answers` in the owner's words."""
        return list(map(self.words.name, self.answers))

    def label(self, code: int) -> str:
        """A class as it stands in a sentence."""
        return quoted(self.names[code])

    @cached_recently
    def worded(self, words: Words) -> Self:
        return self if words == self.words else self.changed(words=words)

    @cached_property
    def is_unanswered(self) -> Bools:
        if NO_ANSWER not in self.other_answers or self.predicted is None:
            return np.zeros(len(self), bool)
        return self.predicted == self.answers.index(NO_ANSWER)

    @cached_property
    def scored(self) -> Self:
        """The rows that have real scores."""
        if self.unscored is None or not self.unscored.any():
            return self
        if self.unscored.all():
            raise UndefinedError("no row has a score")
        return self.take(np.flatnonzero(~self.unscored))

    def is_same_task(self, other: "Predictions") -> bool:
        """With the same positive class, if there is one."""
        return self.task == other.task and (self.positive is None or self.classes[1] == other.classes[1])

    @property
    def listed_classes(self) -> list[str]:
        return list(self.classes)

    @property
    def has_classes(self) -> bool:
        """Whether there are classes to tell apart."""
        return len(self.classes) > 1 or self.truth.ndim == 2

    @property
    def excluded(self) -> int:
        return int(self.left_out_counts.sum()) + self.strays

    @cached_property
    def sample_weight(self) -> Floats | None:
        """What each row adds to a total. None means 1."""
        if self.weights is None or self.counts is None:
            return self.counts if self.weights is None else self.weights
        return self.weights * self.counts

    @cached_property
    def squared_weight(self) -> Floats | None:
        """What each row adds to a total's variance: a count repeats the row, while a weight only magnifies it."""
        if self.weights is None:
            return self.counts
        return self.weights**2 if self.counts is None else self.weights**2 * self.counts

    @property
    def total_weight(self) -> float:
        return float(len(self) if self.sample_weight is None else self.sample_weight.sum())

    def mean(self, values: Array) -> float:
        return float(values.mean() if self.sample_weight is None else values @ self.sample_weight / self.total_weight)

    def places(self, indices: Ints) -> Ints:
        """Where these rows lie in the table."""
        return indices if self.positions is None else self.positions[indices]

    def own(self, values: Array) -> Array:
        """These rows' share of a value for each row of the table."""
        return values if self.positions is None else values[self.positions]

    def subset(self, indices: Ints) -> Self:
        arrays = (
            "truth",
            "predicted",
            "confidence",
            "weights",
            "counts",
            "unscored",
            "unmeasured",
            "units",
            "copies",
            "steps",
            "naive",
        )
        taken: dict[str, Any] = {
            name: values[indices] for name in arrays if (values := getattr(self, name)) is not None
        }
        if self.copies is not None:
            taken["counts"] = shares_of(taken["copies"])
        scores = {code: score[indices] for code, score in self.scores.items()}
        taken["quantiles"] = {level: values[indices] for level, values in self.quantiles.items()}
        return replace(self, **taken, scores=scores, positions=self.places(indices))

    def take(self, indices: Ints) -> Self:
        return replace(self.subset(indices), known_probabilities=self.are_probabilities)

    @cached_recently
    def where(self, conditions: tuple[Condition, ...]) -> "Predictions":
        return self._matching(conditions) if conditions else self

    @cached
    def part(self, condition: Condition) -> "Predictions":
        """`where` for one of the few parts of a split, which are kept."""
        return self._matching((condition,))

    def _matching(self, conditions: tuple[Condition, ...]) -> "Predictions":
        matching = matching_all(conditions, self.table)
        subset = self.take(np.flatnonzero(self.own(matching)))
        if not len(subset) or (subset.sample_weight is not None and not subset.sample_weight.any()):
            raise InputError(f"No usable row matches {quoted(spoken(conditions))}. Loosen or remove the filter.")
        return subset.changed(**self.left_out_among(matching), strays=0)

    def left_out_among(self, marked: Bools) -> dict[str, Any]:
        """The fields on what was left out, for the marked rows of the table."""
        kept = marked[self.left_out]
        return {name: getattr(self, name)[kept] for name in ("left_out", "left_out_counts", "left_out_has_truth")}

    @cached
    def per_unit(self, how: str, noun: str) -> "Predictions":
        """One row for each unit, which stands where its first row does."""
        rows = self.scored
        assert rows.units is not None
        pool = UnitGroups(rows.units, rows.counts, how)
        weights = None if rows.weights is None else pool.mean(rows.weights)
        one_each = {"weights": weights, "counts": None, "units": None, "copies": None, "steps": None}
        return rows.take(pool.first).changed(
            **one_each, **rows.pooled(pool), words=replace(self.words, nouns=Words.plural_of(noun))
        )

    @abstractmethod
    def pooled(self, pool: UnitGroups) -> dict[str, Any]:
        """The truth and the model's outputs for each unit."""

    def completed(self, rival: "Predictions") -> "Predictions":
        """This model on all of a rival's rows, at its worst on those that it skipped."""
        found = np.full(len(self.table), -1)
        found[self.places(np.arange(len(self)))] = np.arange(len(self))
        found = rival.own(found)
        is_skipped = found < 0 if self.unscored is None else (found < 0) | self.unscored[found]
        if not is_skipped.any():
            return self
        shared = ("truth", "positions", "weights", "counts", "unmeasured", "units", "copies", "steps", "naive")
        rows = self.take(found).changed(**{name: getattr(rival, name) for name in shared}, unscored=None)
        return rows.changed(**rows.at_its_worst(is_skipped, rival))

    @abstractmethod
    def at_its_worst(self, which: Bools, rival: "Predictions") -> dict[str, Any]:
        """The model's outputs, with the worst possible on the marked rows."""

    def changed(self, **changes: Any) -> Self:
        return replace(self, **changes, known_probabilities=self.are_probabilities)

    def recast(self, task: type["Predictions"], **changes: Any) -> "Predictions":
        """The same rows as another task."""
        kept: dict[str, Any] = {one.name: getattr(self, one.name) for one in fields(Predictions)}
        kept.update(changes, known_probabilities=self.are_probabilities)
        return task(**kept)

    @cached_property
    def are_probabilities(self) -> bool:
        if self.known_probabilities is not None:
            return self.known_probabilities
        given = [*self.scores.values(), *([] if self.confidence is None else [self.confidence])]
        return bool(given) and all(score.min() >= -ROUNDING and score.max() <= 1 + ROUNDING for score in given)

    @property
    def has_scores(self) -> bool:
        return bool(self.scores) or self.confidence is not None

    @property
    def has_all_scores(self) -> bool:
        return bool(self.scores)

    @property
    def score(self) -> Floats:
        """The one score that a threshold cuts."""
        raise InputError("A threshold needs a score for the positive class. Add a score column.", score=())

    def is_true(self, code: int) -> Bools:
        return self.truth == code

    def is_false(self, code: int) -> Bools:
        return ~self.is_true(code) if self.unmeasured is None else ~(self.is_true(code) | self.unmeasured.has(code))

    def class_score(self, code: int) -> Floats:
        """What ranks the rows for one class."""
        return self.scores[code]

    def against_rest(self, code: int) -> "Predictions":
        """One class or label as a binary task."""
        raise InputError("These predictions have no classes.")

    def answering(self) -> "Predictions | None":
        """The choice to answer or abstain as a binary task, whose precision is the accuracy on the rows answered."""
        return None

    def truth_ranks(self) -> Ints | None:
        """For each row, how many classes score above the true one."""
        return None

    @abstractmethod
    def describe(self) -> str:
        """The task, as in “Read as 10 classes”."""

    @abstractmethod
    def leading_metrics(self) -> list[str]: ...

    @abstractmethod
    def verdict_metric(self) -> str:
        """The metric by which two models are judged, unless another is chosen."""

    @abstractmethod
    def baseline(self) -> tuple[str, "Predictions"]:
        """A model that ignores the row, and what it always answers."""

    def thresholded(self) -> list[int]:
        """The classes that a threshold decides."""
        return []

    def decide(self, thresholds: Cuts) -> Array:
        assert self.predicted is not None
        return self.predicted

    def errs_towards(self, direction: str, truth: Array, predicted: Array) -> Bools:
        return predicted > truth if direction == self.directions[0] else predicted < truth

    def row_errors(self, decisions: Decisions) -> Array:
        """How wrong each row is."""
        return decisions.is_wrong

    def prices(self, view: View) -> Prices | None:
        """The view's costs that are for this task, if it has them all."""
        return None

    def row_costs(self, predicted: Array, prices: Prices) -> Floats:
        """What each row's answer costs."""
        raise NotImplementedError

    @cached_recently
    def price(self, stated: float | str, code: int | None = None) -> Floats:
        """A number, or a column's value, for each row. It is checked on the rows of this true class, or else on all."""
        if not isinstance(stated, str):
            return np.broadcast_to(stated, len(self))
        values = self.own(self.table[stated].numbers())
        if len(odd := np.flatnonzero(~((values >= 0) & (values < 1e100)) & (code is None or self.is_true(code)))):
            row = int(self.places(odd[:1])[0]) + 1
            where = "" if code is None else f" on every {quoted(self.classes[code])} row"
            raise InputError(
                f"The cost column {quoted(stated)} is blank or negative in row {row:,}. It needs a cost of 0 or "
                f"more{where}."
            )
        return values

    def at_least_cost(self, prices: Prices) -> "Predictions":
        """With the answer of least expected cost on each row."""
        raise UndefinedError("it needs several classes, with a probability for each")

    def error_kinds(self, decisions: Decisions) -> list[ErrorKind]:
        return [ErrorKind("errors", np.ones(len(self), bool), decisions.is_wrong)]

    @abstractmethod
    def shown_score(self, label: int | None = None) -> Floats | None:
        """The number that a table of rows is filtered by."""

    @abstractmethod
    def severity(self, decisions: Decisions, picked: Ints) -> Floats:
        """What puts the worst rows first."""

    def suspicion(self, decisions: Decisions) -> Floats:
        """The best other label's score minus the given label's. It needs a score for each class."""
        raise NotImplementedError

    @abstractmethod
    def answer_columns(self, decisions: Decisions, picked: Ints) -> dict[str, pa.Array]:
        """The truth, the prediction and the error of some rows, for a table."""

    @abstractmethod
    def nearness(self, decisions: Decisions, row: int) -> str | None:
        """A sentence on how near the call on one row was."""

    def top_scores(self, decisions: Decisions, row: int, most: int = 5) -> list[tuple[str, float]]:
        codes, scores = list(self.scores), np.array([score[row] for score in self.scores.values()])
        return [(self.names[codes[place]], float(scores[place])) for place in largest(scores, most)]

    @abstractmethod
    def as_truth(self, answer: Any, known: Collection[str]) -> Any:
        """A reviewer's answer as a value of `truth`; None if it is none. `known` holds the file's own classes."""

    def derived_numbers(self) -> list[tuple[str, Floats]]:
        """Numbers that follow from the truth and the prediction. A column that restates one explains nothing."""
        return []

    def true_probability(self) -> Floats:
        """Each row's probability for its true class, as a new array."""
        raise UndefinedError("it needs one true class a row")

    def squared_gaps(self) -> Floats:
        """Each row's Brier score."""
        raise UndefinedError("it needs one true class a row")

    def claims(self) -> tuple[Floats, Array]:
        """Each row's stated probability, and whether it came true."""
        raise UndefinedError("it needs one true class a row")


def complement(probability: Floats) -> Floats:
    """1 − p, rounded so that 1 − 0.9 is the 0.1 that a person would type as a threshold."""
    return np.round(1 - probability, 15)


def shares_of(codes: Ints) -> Floats:
    """1/n for each of the n rows that have a code."""
    return 1 / np.bincount(codes)[codes]
