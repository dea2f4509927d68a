"""Metrics that are a function of how the scores rank the rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from evalcore.arrays import Z95, Floats, Ints
from evalcore.memo import remembered
from evalcore.metrics.estimate import Difference, Estimate, Interval, UndefinedError
from evalcore.metrics.intervals import auc_score_interval, normal_difference, share_interval
from evalcore.metrics.metric import Metric
from evalcore.metrics.ranking import Ranking, class_score, pooled_ranking, ranking, variance_sample
from evalcore.metrics.summary import Pairing, Summary
from evalcore.predictions import Predictions
from evalcore.wording import quoted


def delong_interval(value: float, variance: float, positives: float, negatives: float) -> Interval:
    """DeLong's variance runs too low near the ends on few rows, where Newcombe's interval stands in."""
    if variance < 1e-30 or (not 0.15 <= value <= 0.85 and min(positives, negatives) < 100):
        return auc_score_interval(value, positives, negatives)
    return value - Z95 * math.sqrt(variance), value + Z95 * math.sqrt(variance)


def share_like_interval(value: float, variance: float, positives: float, negatives: float) -> Interval:
    """Wilson's interval for a share that varies as much as this value does."""
    if variance < 1e-30 or not 0 < value < 1:
        return share_interval(value, positives)
    return share_interval(value, value * (1 - value) / variance)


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
        parts = self._parts(rows, average)
        value = min(1.0, sum(share * self.of(ranked) for _, ranked, share in parts))
        positives = sum(ranked.sizes[0] for _, ranked, _ in parts)

        def interval() -> Interval:
            variance = float(np.sum(variance_sample(rows)[1] * self._row_influence(rows, average) ** 2))
            return share_like_interval(value, variance, positives, 0)

        return Estimate(value, interval)

    def _for_class(self, rows: Predictions, code: int) -> Estimate:
        if rows.task != "binary" and code not in rows.scores:
            raise UndefinedError(f"{quoted(rows.classes[code])} has no score column")
        ranked = ranking(rows, code)
        if not all(ranked.sizes):
            raise UndefinedError(f"{'every' if ranked.sizes[0] else 'no'} row is truly {quoted(rows.classes[code])}")
        value = min(1.0, self.of(ranked))

        def interval() -> Interval:
            positive, negative = self._unbiased_influence(ranked)
            variance = ranked.positive_spread @ positive**2 + ranked.negative_spread @ negative**2
            return self.clipped(self.interval(value, variance, *ranked.sizes))

        return Estimate(value, interval, basis=min(ranked.sizes))

    def _unbiased_influence(self, ranked: Ranking) -> list[Floats]:
        """Scaled so that a sum of squares divides by n − 1 in each class, as DeLong's does."""
        both = self.influence(ranked, self.of(ranked))
        return [side * math.sqrt(n / max(n - 1, 1)) for side, n in zip(both, ranked.sizes, strict=True)]

    def _parts(self, rows: Predictions, average: str) -> list[tuple[list[int], Ranking, float]]:
        """The rankings that make up the average: the classes in each, and its share."""
        if rows.task == "binary":
            return [([1], ranking(rows, 1), 1.0)]
        if average == "micro":
            found = [(list(rows.scores), pooled_ranking(rows))]
        else:
            found = [([code], ranking(rows, code)) for code in rows.scores]
        found = [(codes, ranked) for codes, ranked in found if all(ranked.sizes)]
        if not found:
            raise UndefinedError("no class has both rows that are in it and rows that are not")
        sizes = [float(ranked.positive.sum()) if average == "weighted" else 1.0 for _, ranked in found]
        total = sum(sizes)
        return [(codes, ranked, size / total) for (codes, ranked), size in zip(found, sizes, strict=True)]

    def _row_influence(self, rows: Predictions, average: str) -> Floats:
        sample = variance_sample(rows)[0]
        truth = rows.truth[sample]
        total = np.zeros(len(truth))
        parts = self._parts(rows, average)
        values = [self.of(ranked) for _, ranked, _ in parts]
        overall = sum(share * value for (_, _, share), value in zip(parts, values, strict=True))
        for (codes, ranked, share), value in zip(parts, values, strict=True):
            positive, negative = self._unbiased_influence(ranked)
            if average == "weighted":  # a positive row also adds to its class's share
                positive = positive + (value - overall) / ranked.positive.sum()
            effects = share * np.concatenate([negative, positive])
            for code in codes:
                bins = _binary_bins(rows) if rows.task == "binary" else ranked.bins(rows.scores[code][sample])
                total += effects[bins + len(negative) * (truth[:, code] if truth.ndim == 2 else truth == code)]
        return total

    def _difference(self, pairing: Pairing, average: str, value: float) -> Difference:
        before, after = pairing.baseline.rows, pairing.model.rows
        if before.scores.keys() != after.scores.keys() and after.task != "binary":
            return Difference(value, reason="the models score different classes")
        change = self._row_influence(after, average) - self._row_influence(before, average)
        return normal_difference(value, math.sqrt(np.sum(variance_sample(after)[1] * change**2)))


@remembered(1)
def _binary_bins(rows: Predictions) -> Ints:
    return ranking(rows, 1).bins(class_score(rows, 1))
