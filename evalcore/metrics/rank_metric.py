"""Metrics that are a function of how the scores rank the rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from evalcore.arrays import Z95, Floats, blocks
from evalcore.memo import remembered
from evalcore.metrics.estimate import Difference, Estimate, Interval, UndefinedError
from evalcore.metrics.intervals import NO_VARIANCE, auc_score_interval, share_interval, student, t_test
from evalcore.metrics.metric import Metric
from evalcore.metrics.ranking import Ranking, pooled_ranking, ranking
from evalcore.metrics.row_sample import RowSample, row_sample
from evalcore.metrics.summary import Pairing, Summary
from evalcore.predictions import Predictions
from evalcore.wording import quoted

_ENOUGH_FOR_DELONG = 30  # rows in each class; fewer get Student's t in place of the normal


def delong_interval(value: float, variance: float, positives: float, negatives: float) -> Interval:
    """DeLong's variance runs too low near the ends on few rows, where Newcombe's interval stands in."""
    if variance < NO_VARIANCE or (not 0.15 <= value <= 0.85 and min(positives, negatives) < 100):
        return auc_score_interval(value, variance, positives, negatives)
    return value - Z95 * math.sqrt(variance), value + Z95 * math.sqrt(variance)


def share_like_interval(value: float, variance: float, positives: float, negatives: float) -> Interval:
    """Wilson's interval for a share that varies as much as this value does."""
    if variance < NO_VARIANCE or not 0 < value < 1:
        return share_interval(value, positives)
    return share_interval(value, value * (1 - value) / variance)


@dataclass(frozen=True)
class _Part:
    """One of the rankings that make up an average, of these classes' scores."""

    codes: list[int]
    ranked: Ranking
    value: float
    share: float


@remembered(6)
def _parts(rows: Predictions, of: Callable[[Ranking], float], average: str) -> list[_Part]:
    if rows.task == "binary":
        found = [([1], ranking(rows, 1))]
    elif average == "micro":
        found = [(list(rows.scores), pooled_ranking(rows))]
    else:
        found = [([code], ranking(rows, code)) for code in rows.scores]
    found = [(codes, ranked) for codes, ranked in found if all(ranked.sizes)]
    if not found:
        raise UndefinedError("no class has both rows that are in it and rows that are not")
    sizes = np.array([ranked.positive_above[0] if average == "weighted" else 1.0 for _, ranked in found])
    shares = (sizes / sizes.sum()).tolist()
    return [_Part(codes, ranked, of(ranked), share) for (codes, ranked), share in zip(found, shares, strict=True)]


def _fewest_rows(parts: list[_Part]) -> float:
    """How many rows the average rests on, if each ranking rests on its smaller side."""
    return 1 / sum(part.share**2 / min(part.ranked.sizes) for part in parts)


@dataclass(frozen=True, kw_only=True, eq=False)
class RankMetric(Metric):
    """`influence` gives the change in the value from one more positive, and one more negative, in each bin."""

    of: Callable[[Ranking], float]
    influence: Callable[[Ranking, float], tuple[Floats, Floats]]
    interval: Callable[[float, float, float, float], Interval] = share_like_interval
    per_class: bool = True
    needs_scores: bool = True

    def _estimate(self, summary: Summary, average: str, code: int | None) -> Estimate:
        rows = summary.rows
        if not rows.has_all_scores:
            raise UndefinedError("it needs a score for each class")
        if code is not None:
            return self._for_class(rows, code)
        value = min(1.0, sum(part.share * part.value for part in _parts(rows, self.of, average)))
        return Estimate(value, lambda: self._average_interval(rows, average, value))

    def _average_interval(self, rows: Predictions, average: str, value: float) -> Interval:
        sample, size = row_sample(rows), _fewest_rows(_parts(rows, self.of, average))
        squares = self._row_influence(rows, average, sample) ** 2
        variance = float(np.sum(sample.spread * squares))
        # A strong model's variance comes from a few rows, and is itself uncertain (Satterthwaite).
        weights = 1 if rows.weights is None else rows.weights[sample.kept]
        degrees = 2 * variance**2 / (np.sum(sample.spread * (weights * squares) ** 2) or 1)
        centre = max(value - self._weighting_bias(rows), 0) if average == "weighted" else value
        return share_like_interval(centre, variance * (student(degrees) / Z95) ** 2, size, size)

    def _weighting_bias(self, rows: Predictions) -> float:
        """A class that has more rows by chance gets both a larger share and, in average precision, a higher value."""
        return sum(
            float(part.ranked.positive_spread @ self.influence(part.ranked, part.value)[0])
            * (part.share / part.ranked.positive_above[0])
            * (1 - part.share)
            for part in _parts(rows, self.of, "weighted")
        )

    def _for_class(self, rows: Predictions, code: int) -> Estimate:
        if rows.task != "binary" and code not in rows.scores:
            raise UndefinedError(f"{quoted(rows.classes[code])} has no score column")
        ranked = ranking(rows, code)
        if not all(ranked.sizes):
            raise UndefinedError(f"{'every' if ranked.sizes[0] else 'no'} row is truly {quoted(rows.classes[code])}")
        value = min(1.0, self.of(ranked))

        def interval() -> Interval:
            positive, negative = self._unbiased_influence(ranked, value)
            variance = float(ranked.positive_spread @ positive**2 + ranked.negative_spread @ negative**2)
            return self.clipped(self.interval(value, variance, *ranked.sizes))

        return Estimate(value, interval, basis=min(ranked.sizes))

    def _unbiased_influence(self, ranked: Ranking, value: float) -> list[Floats]:
        """Scaled so that a sum of squares divides by n − 1 in each class, as DeLong's does."""
        both = self.influence(ranked, value)
        return [side * math.sqrt(n / max(n - 1, 1)) for side, n in zip(both, ranked.sizes, strict=True)]

    def _row_influence(self, rows: Predictions, average: str, sample: RowSample) -> Floats:
        """The change in the average from one more of each row in the sample."""
        parts = _parts(rows, self.of, average)
        overall = sum(part.share * part.value for part in parts)
        total = np.zeros(sample.size)
        for part in parts:
            positive, negative = self._unbiased_influence(part.ranked, part.value)
            if average == "weighted":  # a positive row also adds to its class's share
                positive = positive + (part.value - overall) / part.ranked.positive_above[0]
            effects = part.share * np.concatenate([negative, positive])
            for code in part.codes:
                places = sample.places(rows, part.ranked, code)
                for block in blocks(sample.size):
                    total[block] += effects.take(places[block])
        return total

    def _difference(self, pairing: Pairing, average: str, value: float) -> Difference:
        before, after = pairing.baseline.rows, pairing.model.rows
        if before.scores.keys() != after.scores.keys() and after.task != "binary":
            return Difference(value, reason="the models score different classes")
        sample, size = row_sample(after, before), _fewest_rows(_parts(after, self.of, average))
        change = self._row_influence(after, average, sample)
        change -= self._row_influence(before, average, sample)
        error = math.sqrt((sample.spread * change) @ change)
        is_plain_delong = self.interval is delong_interval and after.task == "binary" and size >= _ENOUGH_FOR_DELONG
        return t_test(value, error, math.inf if is_plain_delong else size - 1, size)
