"""The rows on which to measure how several rankings vary together."""

from dataclasses import dataclass

import numpy as np

from evalcore.stats.ranking import Ranking, ranking
from evalcore.tasks.classification import Classification
from evalcore.util.arrays import Bools, Floats, Ints, blocks
from evalcore.util.cache import cached, cached_recently

_LOOKUPS = 600_000  # rows × classes; each is a binary search
_FEWEST_ROWS = 10_000  # however many classes there are, so that a variance stays steady
_MOST_ROWS_OF_ONE_RANKING = 2_000_000  # a single ranking needs only one search for each row


@dataclass(frozen=True, eq=False)
class RowSample:
    """The rows `kept`, each of which had this `chance` of being sampled.

    `squared_weight` is divided by that chance, so that a sum over the sample estimates the sum over all rows (Horvitz
    and Thompson, 1952).
    """

    kept: Ints | slice
    size: int
    squared_weight: Floats | float
    chance: Floats | float = 1.0

    @cached
    def places(self, rows: Classification, ranked: Ranking, code: int) -> Ints:
        """Each sampled row's index into the negatives' bins followed by the positives'. It is −1 if unmeasured."""
        is_positive = rows.is_true(code)[self.kept]
        places = ranked.bins(rows.class_score(code)[self.kept]) + is_positive * np.int32(len(ranked.negative))
        is_unmeasured = rows.is_unmeasured(code)
        return places if is_unmeasured is None else np.where(is_unmeasured[self.kept], -1, places)


@cached_recently
def row_sample(rows: Classification, *rivals: Classification) -> RowSample:
    """All rows, unless looking up each in every class's ranking would cost more than all the metrics.

    A class's variance comes mostly from its own rows and from those that outscore them, so these are favoured.
    """
    wanted = max(_FEWEST_ROWS, _LOOKUPS // len(rows.scores))
    most_unsampled = wanted if len(rows.ranked_classes) > 1 else _MOST_ROWS_OF_ONE_RANKING
    if len(rows) <= most_unsampled:
        if rivals:
            return row_sample(rows)  # the same object, so that its cached places are shared
        return RowSample(slice(None), len(rows), 1.0 if rows.squared_weight is None else rows.squared_weight)
    # A third of the number wanted is spread over all rows.
    chance = np.full(len(rows), wanted / 3 / len(rows), np.float32)
    for code in rows.ranked_classes:
        is_influential = _is_influential(rows, rivals, code)
        class_chance = min(1, wanted / len(rows.scores) / max(int(np.count_nonzero(is_influential)), 1))
        for part in blocks(len(rows)):
            np.maximum(chance[part], is_influential[part] * np.float32(class_chance), out=chance[part])
    rng = np.random.default_rng(0)
    draws = (rng.random(len(chance[part])) < chance[part] for part in blocks(len(rows)))
    sampled = np.flatnonzero(np.concatenate(list(draws)))
    own_chance = chance[sampled].astype(float)
    own_squared_weight = 1.0 if rows.squared_weight is None else rows.squared_weight[sampled]
    return RowSample(sampled, len(sampled), own_squared_weight / own_chance, own_chance)


def _is_influential(rows: Classification, rivals: tuple[Classification, ...], code: int) -> Bools:
    """The class's own rows, and those to which any model gives at least the lower quartile of their scores."""
    is_influential = rows.is_true(code)
    for model in (rows, *rivals):
        levels = ranking(model, code).levels
        if len(levels):
            is_influential = is_influential | (model.class_score(code) >= levels[len(levels) // 4])
    return is_influential
