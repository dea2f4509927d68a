"""Metrics that are a function of how the scores rank the rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from evalcore.errors import UndefinedError
from evalcore.metrics.metric import Metric
from evalcore.stats.estimate import Difference, Estimate, Interval
from evalcore.stats.intervals import NO_VARIANCE, auc_score_interval, share_interval, student, with_one_more_at_chance
from evalcore.stats.ranking import Ranking, pooled_ranking, ranking
from evalcore.stats.row_sample import RowSample
from evalcore.stats.sampling import sampling
from evalcore.stats.summary import Pairing, Summary
from evalcore.stats.tests import t_test
from evalcore.tasks.classification import Classification
from evalcore.util.arrays import Z95, Floats, blocks
from evalcore.util.cache import cached_recently
from evalcore.util.messages import message

_ENOUGH_FOR_DELONG = 30  # rows in each class; fewer get Student's t in place of the normal
# DeLong's interval holds for an AUC in this range, and for any AUC if the smaller class has so many units.
_MIDDLE_AUC = (0.15, 0.85)
_ENOUGH_AT_THE_ENDS = 100
_ENOUGH_POSITIVES, _LUCKY_HIT = 40, 1 / 3  # for average precision; both were found by simulation


def delong_interval(value: float, variance: float, positives: float, negatives: float, units: float) -> Interval:
    """AUC ± z √variance (DeLong et al., 1988).

    That variance runs too low near 0 and 1 on few rows or units, so Newcombe's interval is used there.
    """
    is_in_the_middle = _MIDDLE_AUC[0] <= value <= _MIDDLE_AUC[1]
    if variance < NO_VARIANCE or (not is_in_the_middle and units < _ENOUGH_AT_THE_ENDS):
        low, high = auc_score_interval(value, variance, positives, negatives)
        if value > 0.5:  # the few rows that a strong model is blind to may all be missing from a small sample
            centre, wider_variance = with_one_more_at_chance(value, variance, min(positives, negatives))
            low = min(low, centre - Z95 * math.sqrt(wider_variance))
        return low, high
    return value - Z95 * math.sqrt(variance), value + Z95 * math.sqrt(variance)


def _share_like_size(value: float, variance: float, positives: float) -> float:
    """n = p(1 − p) / variance, the size at which a share p would vary as much as this value."""
    return positives if variance < NO_VARIANCE or not 0 < value < 1 else value * (1 - value) / variance


def precision_interval(value: float, variance: float, positives: float, *_: float) -> Interval:
    """Wilson's interval, widened for a handful of positives, whose variance is itself a rough guess.

    The low end also starts from a lower value, since one positive may have come first by luck.
    """
    scarcity = max(1 / positives - 1 / _ENOUGH_POSITIVES, 0)
    size = 1 / (1 / _share_like_size(value, variance, positives) + scarcity**2)
    return share_interval(max(value - _LUCKY_HIT * scarcity, 0), size)[0], share_interval(value, size)[1]


@dataclass(frozen=True)
class _Part:
    """One ranking of an average: the classes whose scores it holds, its value, and its share of the average."""

    codes: list[int]
    ranked: Ranking
    value: float
    share: float


@cached_recently
def _parts(rows: Classification, of: Callable[[Ranking], float], average: str) -> list[_Part]:
    """The rankings that make up the average. One without positives or without negatives is left out."""
    codes = rows.ranked_classes
    if average == "micro" and len(codes) > 1:
        rankings = [(codes, pooled_ranking(rows))]
    else:
        rankings = [([code], ranking(rows, code)) for code in codes]
    rankings = [(codes, ranked) for codes, ranked in rankings if all(ranked.sizes)]
    if not rankings:
        raise UndefinedError(message("no class has both rows that are in it and rows that are not"))
    sizes = np.array([ranked.positive_above[0] if average == "weighted" else 1.0 for _, ranked in rankings])
    shares = (sizes / sizes.sum()).tolist()
    return [_Part(codes, ranked, of(ranked), share) for (codes, ranked), share in zip(rankings, shares, strict=True)]


def _fewest_units(rows: Classification, parts: list[_Part]) -> float:
    """How many units the average rests on: 1 / Σ(share² / n), where n is the size of a ranking's smaller side."""
    size = 1 / sum(part.share**2 / min(sampling(rows).ranking_units(part.ranked, part.codes)) for part in parts)
    return size if rows.units is None else min(size, sampling(rows).units)


@dataclass(frozen=True, kw_only=True, eq=False)
class RankMetric(Metric):
    """`influence` gives the change in the value from one more positive, and one more negative, in each bin."""

    of: Callable[[Ranking], float]
    influence: Callable[[Ranking, float], tuple[Floats, Floats]]
    interval: Callable[[float, float, float, float, float], Interval] = precision_interval
    per_class: bool = True
    needs_scores: bool = True

    def _estimate(self, summary: Summary[Classification], average: str, code: int | None) -> Estimate:
        rows = summary.rows
        if not rows.has_all_scores:
            raise UndefinedError(message("it needs a score for each class"))
        if code is not None:
            return self._for_class(rows, code)
        value = min(1.0, sum(part.share * part.value for part in _parts(rows, self.of, average)))
        return Estimate(value, lambda: self._average_interval(rows, average, value))

    def _average_interval(self, rows: Classification, average: str, value: float) -> Interval:
        """Wilson's form, with the variance from each row's influence, times (t / z)² for its degrees of freedom."""
        sample, size = sampling(rows).influence_sample(), _fewest_units(rows, _parts(rows, self.of, average))
        # A strong model's variance comes from a few rows, and is itself uncertain.
        variance, degrees = sampling(rows).influence_variance(sample, self._row_influence(rows, average, sample))
        centre = max(value - self._weighting_bias(rows), 0) if average == "weighted" else value
        variance *= (student(degrees) / Z95) ** 2
        return self.clipped(share_interval(centre, _share_like_size(centre, variance, size)))

    def _weighting_bias(self, rows: Classification) -> float:
        """The bias of a weighted average: the sum over the classes of the covariance of share and value.

        A class that has more rows by chance gets both a larger share and, in average precision, a higher value.
        """

        def covariance(part: _Part) -> float:
            on_value, _ = self.influence(part.ranked, part.value)
            share_per_row = part.share / part.ranked.positive_above[0]
            return float(part.ranked.positive_squared @ on_value) * share_per_row * (1 - part.share)

        return sum(map(covariance, _parts(rows, self.of, "weighted")))

    def _for_class(self, rows: Classification, code: int) -> Estimate:
        if code not in rows.ranked_classes:
            raise UndefinedError(message("{name} has no score column", name=rows.label(code)))
        ranked = ranking(rows, code)
        if not all(ranked.sizes):
            if ranked.sizes[0]:
                raise UndefinedError(message("every row is truly {name}", name=rows.label(code)))
            raise UndefinedError(message("no row is truly {name}", name=rows.label(code)))
        value = min(1.0, self.of(ranked))

        def interval() -> Interval:
            influence = self._unbiased_influence(rows, _Part([code], ranked, value, 1))
            units = min(sampling(rows).ranking_units(ranked, [code]))
            return self.clipped(self.interval(value, *sampling(rows).ranking_variance(code, *influence), units))

        return Estimate(value, interval, basis=min(ranked.sizes))

    def _unbiased_influence(self, rows: Classification, part: _Part) -> list[Floats]:
        """The influence times √(n / (n − 1)) in each class, so that its sum of squares is unbiased, as DeLong's is."""
        influences, units = (
            self.influence(part.ranked, part.value),
            sampling(rows).ranking_units(part.ranked, part.codes),
        )
        return [side * math.sqrt(n / max(n - 1, 1)) for side, n in zip(influences, units, strict=True)]

    def _row_influence(self, rows: Classification, average: str, sample: RowSample) -> Floats:
        """The change in the average from one more of each row in the sample."""
        parts = _parts(rows, self.of, average)
        overall = sum(part.share * part.value for part in parts)
        total = np.zeros(sample.size)
        for part in parts:
            positive, negative = self._unbiased_influence(rows, part)
            if average == "weighted":  # a positive row also adds to its class's share
                positive = positive + (part.value - overall) / part.ranked.positive_above[0]
            effects = part.share * np.concatenate([negative, positive, [0]])
            for code in part.codes:
                places = sample.places(rows, part.ranked, code)
                for block in blocks(sample.size):
                    total[block] += effects.take(places[block])
        return total

    def _difference(self, pairing: Pairing[Classification], average: str, value: float) -> Difference:
        """A t test on each row's influence on the difference. For a binary AUC, this is DeLong's test."""
        before, after = pairing.baseline.rows, pairing.model.rows
        if set(before.ranked_classes) != set(after.ranked_classes):
            return Difference(value, reason=message("the models score different classes"))
        sample, size = sampling(after).influence_sample(before), _fewest_units(after, _parts(after, self.of, average))
        change = self._row_influence(after, average, sample)
        change -= self._row_influence(before, average, sample)
        variance, degrees = sampling(after).paired_variance(sample, change)
        is_plain_delong = self.interval is delong_interval and after.positive is not None and size >= _ENOUGH_FOR_DELONG
        if not is_plain_delong:
            degrees = min(degrees, size - 1)
        return t_test(value, math.sqrt(variance), degrees, size)
