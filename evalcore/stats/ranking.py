"""Scores sorted once. A threshold is then a binary search."""

from dataclasses import dataclass

import numpy as np

from evalcore.stats.intervals import effective_size
from evalcore.tasks.binary import Binary
from evalcore.tasks.classification import Classification
from evalcore.util.arrays import Bools, Floats, Ints, blocks, rising_order
from evalcore.util.cache import cached, cached_property

_AT_LEVELS = slice(1, None, 2)  # the only bins that hold positives
_ABOVE_LEVELS = slice(2, None, 2)  # the bin that follows each level
_REMEMBERED_ARRAYS = 3  # of values in score order; each is as long as the class


class Side:
    """The scores of one class's rows, in rising order."""

    def __init__(self, score: Floats, is_member: Bools) -> None:
        self._score, self._is_member = score, is_member
        self.scores = score[is_member]
        self.scores.sort()
        self._ordered_values: list[tuple[Floats, Floats]] = []
        self._last_edges: tuple[Floats, Ints] | None = None

    def __len__(self) -> int:
        return len(self.scores)

    @cached_property
    def order(self) -> Ints:
        """The row that each sorted score comes from. It costs several sorts, so only weights and costs use it."""
        members = np.flatnonzero(self._is_member)
        return members[rising_order(self._score[members])]

    def within(self, low: float, high: float) -> tuple[slice, Ints]:
        """The sorted scores from `low` up to `high`, and their part of the `order`, without sorting the other rows."""
        members = np.flatnonzero(self._is_member & (self._score >= low) & (self._score < high))
        start = int(np.searchsorted(self.scores, low))
        return slice(start, start + len(members)), members[rising_order(self._score[members])]

    def edges(self, thresholds: Floats) -> Ints:
        """The positions at which falling thresholds cut the scores, in rising order and with both ends.

        The last answer is remembered, since every fold asks for the same thresholds.
        """
        remembered = self._last_edges  # read once, since another thread may replace it
        if remembered is not None and remembered[0] is thresholds:
            return remembered[1]
        edges = np.concatenate([[0], np.searchsorted(self.scores, thresholds[::-1]), [len(self)]])
        self._last_edges = (thresholds, edges)
        return edges

    def between(self, edges: Ints, values: Floats | None, portion: Floats | None = None) -> Floats:
        """Totals of a value for each row (None for 1) from each sorted position in `edges` up to the next.

        `portion`, in sorted order, counts only a part of each row.
        """
        if values is None:
            amounts = portion
        elif portion is None:
            amounts = self._in_order(values)
        else:
            amounts = self._in_order(values) * portion
        sizes = np.diff(edges)
        totals = sizes.astype(float)
        if amounts is None:
            return totals
        filled = np.flatnonzero(sizes)  # reduceat does not give 0 for an empty stretch
        if len(filled):
            totals[filled] = np.add.reduceat(amounts, edges[filled], dtype=np.int32 if amounts.dtype == bool else float)
        return totals

    def _in_order(self, values: Floats) -> Floats:
        """The values in score order. The last few are remembered, since gathering costs more than the sums."""
        for original, ordered in self._ordered_values:
            if original is values:
                return ordered
        ordered = values[self.order]
        self._ordered_values = [*self._ordered_values, (values, ordered)][-_REMEMBERED_ARRAYS:]
        return ordered


@dataclass(frozen=True, eq=False)
class Ranking:
    """The weight of the positives and of the negatives, in rising bins of the score.

    `levels` are the positives' distinct scores. Bin 2i + 1 holds the rows exactly at level i, and the even bins hold
    the rows below, between and above the levels. So the bins lose nothing that a ranking metric needs.
    """

    levels: Floats
    positive: Floats
    negative: Floats
    positive_squared: Floats
    negative_squared: Floats

    @classmethod
    def of(cls, sides: tuple[Side, Side], sample_weight: Floats | None, squared_weight: Floats | None) -> "Ranking":
        negatives, positives = sides
        is_new_score = np.append(True, positives.scores[1:] != positives.scores[:-1])
        starts = np.flatnonzero(is_new_score)[: len(positives)]
        levels = positives.scores[starts]
        positive_edges = _positive_edges(starts, len(positives))
        negative_edges = _negative_edges(negatives.scores, levels)

        def bin_totals(values: Floats | None) -> tuple[Floats, Floats]:
            return positives.between(positive_edges, values), negatives.between(negative_edges, values)

        weights = bin_totals(sample_weight)
        squared_weights = weights if squared_weight is sample_weight else bin_totals(squared_weight)
        return cls(levels, *weights, *squared_weights)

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
        """The bin of each score."""
        bins = np.empty(len(scores), np.int32)
        for part in blocks(len(scores)):
            order = rising_order(scores[part])  # searching in order is several times as fast as at random
            rising = scores[part][order]
            below = np.searchsorted(self.levels, rising)
            bins[part][order] = 2 * below + (self.levels.take(below, mode="clip") == rising)
        return bins


def _positive_edges(starts: Ints, positives: int) -> Ints:
    """Where each bin starts among the sorted positives, and where the last ends. `starts` is that of each level."""
    edges = np.zeros(2 * len(starts) + 2, np.intp)
    edges[1:-1:2] = starts
    edges[2:-2:2] = starts[1:]  # the bins between levels are empty
    edges[-2:] = positives
    return edges


def _negative_edges(scores: Floats, levels: Floats) -> Ints:
    """Where each bin starts among the negatives' sorted scores, and where the last ends."""
    edges = np.zeros(2 * len(levels) + 2, np.intp)
    below = np.searchsorted(scores, levels)
    edges[1:-1:2] = edges[2:-1:2] = below
    edges[-1] = len(scores)
    if len(scores):  # only a level that negatives tie with needs a second search, for the end of its bin
        tied = np.flatnonzero(scores.take(below, mode="clip") == levels)
        edges[2 + 2 * tied] = np.searchsorted(scores, levels[tied], "right")
    return edges


def split(score: Floats, is_negative: Bools, is_positive: Bools) -> tuple[Side, Side]:
    return Side(score, is_negative), Side(score, is_positive)


@cached
def sides(rows: Binary) -> tuple[Side, Side]:
    """The negatives and the positives."""
    return split(rows.score, rows.is_false(1), rows.is_true(1))


@cached
def ranking(rows: Classification, code: int) -> Ranking:
    """One class against the rest."""
    score = rows.class_score(code)
    if isinstance(rows, Binary) and score is rows.score:  # thresholds need these sorted too
        sorted_sides = sides(rows)
    else:
        sorted_sides = split(score, rows.is_false(code), rows.is_true(code))
    return Ranking.of(sorted_sides, rows.sample_weight, rows.squared_weight)


@cached
def pooled_ranking(rows: Classification) -> Ranking:
    """Every class's scores in one ranking, for the micro average."""
    sorted_sides = split(
        *(
            np.concatenate(list(map(of_class, rows.scores)))
            for of_class in (rows.class_score, rows.is_false, rows.is_true)
        )
    )
    sample_weight, squared_weight = (
        None if values is None else np.tile(values, len(rows.scores))
        for values in (rows.sample_weight, rows.squared_weight)
    )
    return Ranking.of(sorted_sides, sample_weight, squared_weight)


def roc_auc(ranked: Ranking) -> float:
    """The chance that a positive row outscores a negative one, with a tie counting half.

    AUC = Σ positives at a level × (negatives below it + half of those at it) / (all positives × all negatives).
    """
    beaten = ranked.negative_above[0] - ranked.negative_above[_AT_LEVELS] + ranked.negative[_AT_LEVELS] / 2
    return float(ranked.positive[_AT_LEVELS] @ beaten / ranked.positive_above[0] / ranked.negative_above[0])


def roc_auc_influence(ranked: Ranking, value: float) -> tuple[Floats, Floats]:
    """The change in the AUC from one more positive, and one more negative, in each bin (DeLong et al., 1988).

    A row's placement is the share of the other class that it is ranked rightly against. Its influence is (placement −
    AUC) / the weight of its own class.
    """
    positives, negatives = ranked.positive_above[0], ranked.negative_above[0]
    positive = (1 - value - (ranked.negative_above - ranked.negative / 2) / negatives) / positives
    negative = ((ranked.positive_above - ranked.positive / 2) / positives - value) / negatives
    return positive, negative


def _flagged(ranked: Ranking) -> Floats:
    """The weight at or above each level. It is never 0, so that it can divide."""
    return np.maximum(ranked.positive_above[_AT_LEVELS] + ranked.negative_above[_AT_LEVELS], np.finfo(float).tiny)


def average_precision(ranked: Ranking) -> float:
    """The precision at each positive row's score, averaged over those rows: AP = Σ Δrecall × precision."""
    return float(
        ranked.positive[_AT_LEVELS] @ (ranked.positive_above[_AT_LEVELS] / _flagged(ranked)) / ranked.positive_above[0]
    )


def average_precision_influence(ranked: Ranking, value: float) -> tuple[Floats, Floats]:
    """The change in average precision from one more positive, and one more negative, in each bin.

    A row moves the precision at every level at or below it: a positive by (1 − precision) / flagged, and a negative by
    −precision / flagged. A positive also adds its own term, precision − AP. All are divided by the positives' total.
    """
    flagged, total = _flagged(ranked), ranked.positive_above[0]
    precision, positives_per_flagged = (
        ranked.positive_above[_AT_LEVELS] / flagged,
        ranked.positive[_AT_LEVELS] / flagged,
    )
    positive, negative = np.zeros((2, len(ranked.positive)))
    positive[_AT_LEVELS] = (precision - value + np.cumsum(positives_per_flagged * (1 - precision))) / total
    negative[_AT_LEVELS] = negative[_ABOVE_LEVELS] = -np.cumsum(positives_per_flagged * precision) / total
    return positive, negative
