"""How much a figure would vary if the rows were drawn one by one."""

import math
from collections.abc import Callable
from typing import cast

import numpy as np

from evalcore.stats.bootstrap import DRAWS, gamma_draws, resampled
from evalcore.stats.estimate import Interval
from evalcore.stats.intervals import StandardError, effective_size
from evalcore.stats.ranking import Ranking, ranking, sides
from evalcore.stats.row_sample import RowSample, row_sample
from evalcore.stats.summary import Pairing, Summary
from evalcore.stats.tests import mcnemar
from evalcore.tasks.classification import Classification
from evalcore.tasks.counts import Counts
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Array, Bools, Floats, Ints, blocks, ratio
from evalcore.util.cache import cached, cached_property

Portions = tuple[Floats | None, Floats | None]  # a part of each negative and each positive row, in score order
CountsTo = Callable[[Counts], Floats]

_ROUNDING_NOISE = 1e-26  # a mean square of scaled deviations that rounding alone can leave
_MANY_CLASSES = 100  # each class has its own draws, so past this each gets fewer


class Sampling:
    """Rows that were drawn one by one. Rows drawn in another way need a subclass, and no change to any metric."""

    def __init__(self, rows: Predictions) -> None:
        self.rows = rows

    @property
    def classified(self) -> Classification:
        """The rows, for the methods that only the metrics of rankings call."""
        return cast("Classification", self.rows)

    @cached_property
    def size(self) -> float:
        """How many unweighted, independent rows would tell as much: Kish's effective sample size."""
        rows = self.rows
        if rows.squared_weight is None:
            return len(rows)
        return effective_size(rows.total_weight, rows.squared_weight.sum())

    @property
    def units(self) -> float:
        """How many equal, independent draws the rows come from. It gives a test its degrees of freedom."""
        return self.size

    @property
    def degrees(self) -> float:
        """The degrees of freedom of a paired test of means."""
        return self.units - 1

    def design_effects(self, rates: Callable[[], tuple[Array, Ints]], bins: int) -> Floats:
        """For each bin's rate, its variance over that which independent rows would give (Kish, 1965).

        `rates` gives each row's outcome and its bin. It is a function because independent rows need neither.
        """
        return np.ones(bins)

    def share_size(self, marks: Callable[[], Bools]) -> float:
        """`size` for the share of the rows that is marked."""

        def in_one_bin() -> tuple[Bools, Ints]:
            return marks(), np.zeros(len(self.rows), np.intp)

        return self.size / float(self.design_effects(in_one_bin, 1)[0])

    def threshold_sizes(self, thresholds: Floats, counts: Counts) -> tuple[Floats, Floats] | None:
        """`size` for precision and for recall at these falling thresholds. None for weighted rows."""
        return (counts.flagged, counts.actual) if self.rows.weights is None else None

    def gap_design_effect(self, members: Ints, outcomes: Floats | int, sides: Callable[[], Ints], fewest: int) -> float:
        """The design effect on the difference between the mean outcomes of two groups of rows.

        `members` lists the rows, and `sides` puts each in group 1, in group 2, or in neither (0). An integer for
        `outcomes` means that the first so many members have outcome 1, and the rest 0. The effect is infinite if a
        group has under `fewest` units.
        """
        return 1.0

    def count_interval(self, summary: Summary, of: CountsTo, behind: CountsTo, bounds: Interval) -> Interval | None:
        """A further interval that the one for independent rows must be widened to cover, if there is one.

        `of` computes the metric from counts, and `behind` the weight of the rows that it rests on.
        """
        return None

    def paired_count_error(self, pairing: Pairing, before: CountsTo, after: CountsTo) -> StandardError | None:
        """A further standard error for the difference between two models' values. The larger one counts."""
        return None

    def sizes(self, weight: Floats, squared_weight: Floats) -> Floats:
        """`size` for parts of the rows that have these totals: (Σw)² / Σw²."""
        return ratio(weight**2, squared_weight)

    @cached_property
    def evenness(self) -> float:
        """The share of `size` that counts towards a variance's degrees of freedom: ((Σw²)² / Σw⁴) / size.

        A variance sums squared weights, so heavy rows dominate it even more than they do a mean.
        """
        rows = self.rows
        if rows.weights is None:
            return 1.0
        squares = (rows.weights / rows.weights.max()) ** 2
        repeated = squares if rows.counts is None else squares * rows.counts
        return effective_size(float(repeated.sum()), float(repeated @ squares)) / self.size

    def standard_error(self, values: Floats) -> StandardError:
        """The standard error of the weighted mean of a value for each row.

        Let d be a row's deviation from the mean times its share of the weight, and n the effective size. Then error² =
        Σd² × n / (n − 1), skew = Σd³ / (Σd²)^1.5, and degrees = min(n − 1, 4 (Σd²)² / Σd⁴).
        """
        rows, size = self.rows, self.size
        centre, total = rows.mean(values), rows.total_weight
        scale = float(max(values.max(), -values.min())) or 1.0  # keeps fourth powers in range
        sums = np.zeros(3)
        for part in blocks(len(values)):
            deviations = (values[part] - centre) / scale
            if rows.weights is not None:
                deviations *= rows.weights[part] * (rows.size / total)
            squares = np.square(deviations)
            repeated = squares if rows.counts is None else squares * rows.counts[part]
            sums += repeated.sum(), repeated @ deviations, repeated @ squares
        sum_squares, sum_cubes, sum_fourths = sums.tolist()
        if sum_squares <= _ROUNDING_NOISE * rows.size:
            return StandardError(0, 0, size - 1)
        error = math.sqrt(sum_squares * size / max(size - 1, 1)) * scale / rows.size
        skew = sum_cubes / sum_squares**1.5
        degrees = min(size - 1, 4 * sum_squares**2 / sum_fourths)
        return StandardError(error, skew, degrees)

    def proportion_size(self, summary: Summary, top: CountsTo, bottom: CountsTo) -> float:
        """`size` for the rows that a proportion of the counts rests on."""
        return effective_size(float(bottom(summary.counts)), float(bottom(summary.squared_counts)))

    def class_sizes(self, summary: Summary) -> Floats:
        """For each class that occurs, the `size` behind the less certain of its recall and its precision."""
        counts, squared = summary.counts, summary.squared_counts
        sizes = np.fmin(self.sizes(counts.actual, squared.actual), self.sizes(counts.flagged, squared.flagged))
        return sizes[counts.is_ever_true]

    def resample(self, decided: Summary | Pairing) -> list[Counts]:
        """Each model's counts in other samples."""
        return resampled(decided.cells)

    def resample_class(self, summary: Summary, code: int) -> Counts:
        """One class's 2×2 table in other samples, under Jeffreys' prior: half a light row is added to each cell."""
        tables = (summary.counts.of_class(code), summary.squared_counts.of_class(code))
        weight, squared = (np.array([c.tp, c.fp, c.fn, c.tn]) for c in tables)
        lightest = (squared[weight > 0] / weight[weight > 0]).min()
        draws = DRAWS if len(self.rows.classes) <= _MANY_CLASSES else DRAWS // 4
        rng = np.random.default_rng(0)
        return Counts.binary(*gamma_draws(rng, weight + lightest / 2, squared + lightest**2 / 2, draws).T)

    def exact_paired_test(self, pairing: Pairing, among: tuple[int, ...] | None) -> float | None:
        """McNemar's p-value that two models are right equally often on rows of these classes. None with weights."""
        if self.rows.weights is not None:
            return None
        truth, *answers = pairing.cells.answers
        was_right, is_right = (answer == truth for answer in answers)
        counts = pairing.cells.sample_weight * (1 if among is None else np.isin(truth, among))
        return mcnemar(counts[was_right & ~is_right].sum(), counts[is_right & ~was_right].sum())

    def ranking_units(self, ranked: Ranking, codes: list[int]) -> tuple[float, float]:
        """`units` for the positives and the negatives of a ranking of these classes' scores."""
        return ranked.sizes

    def ranking_variance(self, code: int, positive: Floats, negative: Floats) -> tuple[float, float, float]:
        """The variance of a ranking metric, then the `size` of the positives and of the negatives.

        `positive` and `negative` are the influence of one more such row in each bin. The variance is Σ w² × influence²,
        which for the AUC is DeLong's.
        """
        ranked = ranking(self.classified, code)
        variance = ranked.positive_squared @ positive**2 + ranked.negative_squared @ negative**2
        return float(variance), *ranked.sizes

    def influence_sample(self, *rivals: Classification) -> RowSample:
        """The rows on which to measure influence, for this model and the `rivals` that it is compared with."""
        return row_sample(self.classified, *rivals)

    def influence_variance(self, sample: RowSample, influence: Floats) -> tuple[float, float]:
        """A figure's variance from each row's influence on it, and Satterthwaite's degrees of freedom.

        With d = weight × influence, the variance is Σd², and the degrees are 2 (Σd²)² / Σd⁴.
        """
        squares = influence**2
        variance = float(np.sum(sample.squared_weight * squares))
        weights = 1 if self.rows.weights is None else self.rows.weights[sample.kept]
        sum_fourths = np.sum(sample.squared_weight * (weights * squares) ** 2)
        return variance, 2 * variance**2 / (sum_fourths or 1)

    def paired_variance(self, sample: RowSample, change: Floats) -> tuple[float, float]:
        """The variance of a difference between two models, Σ w² × change², and a cap on its degrees of freedom.

        `change` is each row's influence on the one model's figure minus that on the other's.
        """
        return float((sample.squared_weight * change) @ change), math.inf

    def row_folds(self, count: int) -> Ints:
        """Each row's fold."""
        return np.random.default_rng(0).permutation(len(self.rows)) % count

    def first_half(self, members: Ints, counts: Floats) -> Floats:
        """The portion of each of these rows in the first of two halves. A counted row is shared out between them."""
        return np.random.default_rng(0).binomial(np.ceil(counts).astype(np.int64), 0.5) / np.ceil(counts)

    @cached
    def folds(self, count: int) -> list[Portions]:
        """A binary task's rows in folds. A counted row is shared out among them."""
        rows, rng = self.rows.for_threshold(), np.random.default_rng(0)
        if rows.counts is None:
            folds = [rng.integers(count, size=len(side), dtype=np.int8) for side in sides(rows)]
            portions = [[fold == number for number in range(count)] for fold in folds]
        else:
            repeats = [rows.counts[side.order] for side in sides(rows)]
            portions = [list(rng.multinomial(n.astype(np.int64), [1 / count] * count).T / n) for n in repeats]
        return list(zip(*portions, strict=True))
