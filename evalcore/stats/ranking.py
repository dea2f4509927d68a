"""Scores sorted once. A threshold is then a binary search."""

from dataclasses import dataclass

import numpy as np

from evalcore.stats.intervals import effective_size
from evalcore.tasks.binary import Binary
from evalcore.tasks.classification import Classification
from evalcore.util.arrays import Bools, Floats, Ints, blocks, rising_order
from evalcore.util.cache import cached, cached_property

_AT_LEVELS = slice(1, None, 2)  # the only bins that hold positives


class Side:
    """The scores of one class's rows, in rising order."""

    def __init__(self, score: Floats, is_member: Bools) -> None:
        self._score, self._is_member = score, is_member
        self.scores = score[is_member]
        self.scores.sort()
        self._ordered: list[tuple[Floats, Floats]] = []
        self._cut: tuple[Floats, Ints] | None = None

    def __len__(self) -> int:
        return len(self.scores)

    @cached_property
    def order(self) -> Ints:
        """Which row each sorted score is from. Several times the cost of the sort, so only weights and costs ask."""
        members = np.flatnonzero(self._is_member)
        return members[rising_order(self._score[members])]

    def edges(self, thresholds: Floats) -> Ints:
        """Where falling thresholds cut the scores, in rising order and with both ends. Folds ask for the same ones."""
        if (cut := self._cut) is None or cut[0] is not thresholds:
            cut = self._cut = (
                thresholds,
                np.concatenate([[0], np.searchsorted(self.scores, thresholds[::-1]), [len(self)]]),
            )
        return cut[1]

    def between(self, edges: Ints, values: Floats | None, portion: Floats | None = None) -> Floats:
        """Totals of a value for each row (None for 1) from each sorted position in `edges` up to the next.

        `portion`, in sorted order, counts only a part of each row.
        """
        sizes = np.diff(edges)
        if values is not None:
            portion = self._in_order(values) if portion is None else self._in_order(values) * portion
        totals = sizes.astype(float)
        if portion is not None and len(filled := np.flatnonzero(sizes)):
            totals[filled] = np.add.reduceat(portion, edges[filled], dtype=np.int32 if portion.dtype == bool else float)
        return totals

    def _in_order(self, values: Floats) -> Floats:
        """Kept for the last few arrays, since gathering in score order costs more than the sums."""
        found = next((ordered for given, ordered in self._ordered if given is values), None)
        if found is None:
            found = values[self.order]
            self._ordered = [*self._ordered[-2:], (values, found)]
        return found


@dataclass(frozen=True, eq=False)
class Ranking:
    """Positive and negative mass in rising bins: below the first of `levels`, at it, up to the next, and so on.

    `levels` are the positives' distinct scores, so the bins lose nothing that a ranking metric needs.
    """

    levels: Floats
    positive: Floats
    negative: Floats
    positive_squared: Floats
    negative_squared: Floats

    @classmethod
    def of(cls, sides: tuple[Side, Side], sample_weight: Floats | None, squared_weight: Floats | None) -> "Ranking":
        negatives, positives = sides
        starts = np.flatnonzero(np.append(True, positives.scores[1:] != positives.scores[:-1]))[: len(positives)]
        levels = positives.scores[starts]
        ours, theirs = np.zeros((2, 2 * len(levels) + 2), np.intp)
        ours[1:-1:2], ours[2:-2:2], ours[-2:] = starts, starts[1:], len(positives)
        theirs[1:-1:2] = theirs[2:-1:2] = below = np.searchsorted(negatives.scores, levels)
        theirs[-1] = len(negatives)
        if len(negatives):
            tied = np.flatnonzero(negatives.scores.take(below, mode="clip") == levels)
            theirs[2 + 2 * tied] = np.searchsorted(negatives.scores, levels[tied], "right")
        weights = positives.between(ours, sample_weight), negatives.between(theirs, sample_weight)
        squared_counts = (
            weights
            if squared_weight is sample_weight
            else (positives.between(ours, squared_weight), negatives.between(theirs, squared_weight))
        )
        return cls(levels, *weights, *squared_counts)

    @cached_property
    def sizes(self) -> tuple[float, float]:
        """The effective numbers of positive and negative rows."""
        return (
            effective_size(self.positive.sum(), self.positive_squared.sum()),
            effective_size(self.negative.sum(), self.negative_squared.sum()),
        )

    @cached_property
    def positive_above(self) -> Floats:
        """The positive mass in each bin and those above it."""
        return np.cumsum(self.positive[::-1])[::-1]

    @cached_property
    def negative_above(self) -> Floats:
        return np.cumsum(self.negative[::-1])[::-1]

    def bins(self, scores: Floats) -> Ints:
        found = np.empty(len(scores), np.int32)
        for part in blocks(len(scores)):
            order = rising_order(scores[part])  # searching in order is several times as fast as at random
            rising = scores[part][order]
            below = np.searchsorted(self.levels, rising)
            found[part][order] = 2 * below + (self.levels.take(below, mode="clip") == rising)
        return found


def split(score: Floats, is_negative: Bools, is_positive: Bools) -> tuple[Side, Side]:
    return Side(score, is_negative), Side(score, is_positive)


@cached
def sides(rows: Binary) -> tuple[Side, Side]:
    """The negatives and the positives."""
    return split(rows.score, rows.is_false(1), rows.is_true(1))


@cached
def ranking(rows: Classification, code: int) -> Ranking:
    score = rows.class_score(code)
    if isinstance(rows, Binary) and score is rows.score:  # thresholds need these sorted too
        both = sides(rows)
    else:
        both = split(score, rows.is_false(code), rows.is_true(code))
    return Ranking.of(both, rows.sample_weight, rows.squared_weight)


@cached
def pooled_ranking(rows: Classification) -> Ranking:
    """Every class's scores in one ranking, for the micro average."""
    both = split(
        *(np.concatenate(list(map(part, rows.scores))) for part in (rows.class_score, rows.is_false, rows.is_true))
    )
    sample_weight, squared_weight = (
        None if values is None else np.tile(values, len(rows.scores))
        for values in (rows.sample_weight, rows.squared_weight)
    )
    return Ranking.of(both, sample_weight, squared_weight)


def roc_auc(r: Ranking) -> float:
    """The chance that a positive row outscores a negative one, with a tie counting half."""
    beaten = r.negative_above[0] - r.negative_above[_AT_LEVELS] + r.negative[_AT_LEVELS] / 2
    return float(r.positive[_AT_LEVELS] @ beaten / r.positive_above[0] / r.negative_above[0])


def roc_auc_influence(r: Ranking, value: float) -> tuple[Floats, Floats]:
    """DeLong's placements, as the change from one more positive or negative row in each bin."""
    positives, negatives = r.positive_above[0], r.negative_above[0]
    positive = (1 - value - (r.negative_above - r.negative / 2) / negatives) / positives
    negative = ((r.positive_above - r.positive / 2) / positives - value) / negatives
    return positive, negative


def _flagged(r: Ranking) -> Floats:
    return np.maximum(r.positive_above[_AT_LEVELS] + r.negative_above[_AT_LEVELS], np.finfo(float).tiny)


def average_precision(r: Ranking) -> float:
    """The precision at each positive row's score, averaged over those rows."""
    return float(r.positive[_AT_LEVELS] @ (r.positive_above[_AT_LEVELS] / _flagged(r)) / r.positive_above[0])


def average_precision_influence(r: Ranking, value: float) -> tuple[Floats, Floats]:
    """The derivative of average precision. A row also moves the precision of every positive at or below it."""
    flagged, total = _flagged(r), r.positive_above[0]
    precision, lever = r.positive_above[_AT_LEVELS] / flagged, r.positive[_AT_LEVELS] / flagged
    positive, negative = np.zeros((2, len(r.positive)))
    positive[_AT_LEVELS] = (precision - value + np.cumsum(lever * (1 - precision))) / total
    negative[_AT_LEVELS] = negative[2::2] = -np.cumsum(lever * precision) / total
    return positive, negative
