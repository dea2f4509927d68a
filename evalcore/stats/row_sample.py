"""The rows on which to measure how several rankings vary together."""

from dataclasses import dataclass

import numpy as np

from evalcore.stats.ranking import Ranking, ranking
from evalcore.tasks.classification import Classification
from evalcore.util.arrays import Floats, Ints
from evalcore.util.cache import cached, cached_recently

_LOOKUPS = 600_000  # rows × classes
_FEWEST_ROWS = 10_000
_MOST_ROWS_OF_ONE_RANKING = 2_000_000


@dataclass(frozen=True, eq=False)
class RowSample:
    """`squared_weight` is each kept row's share of a variance, allowing for the rows that it stands in for."""

    kept: Ints | slice
    size: int
    squared_weight: Floats | float
    chance: Floats | float = 1.0  # that each had of being kept

    @cached
    def places(self, rows: Classification, ranked: Ranking, code: int) -> Ints:
        """Where each kept row lies among the negatives' bins, then the positives', and then one for the unmeasured."""
        is_positive = rows.is_true(code)[self.kept]
        places = ranked.bins(rows.class_score(code)[self.kept]) + is_positive * np.int32(len(ranked.negative))
        is_unmeasured = rows.is_unmeasured(code)
        return places if is_unmeasured is None else np.where(is_unmeasured[self.kept], -1, places)


@cached_recently
def row_sample(rows: Classification, *rivals: Classification) -> RowSample:
    """All rows, unless looking up each in every class's ranking would cost more than all the metrics.

    A class's variance comes mostly from its own rows and from those that outscore them, so these are favoured.
    """
    squared_weight = 1.0 if rows.squared_weight is None else rows.squared_weight
    wanted = max(_FEWEST_ROWS, _LOOKUPS // len(rows.scores))
    if len(rows) <= (wanted if len(rows.ranked_classes) > 1 else _MOST_ROWS_OF_ONE_RANKING):
        return row_sample(rows) if rivals else RowSample(slice(None), len(rows), squared_weight)
    chance = np.full(len(rows), wanted / 3 / len(rows))
    for code in rows.ranked_classes:
        is_telling = rows.is_true(code)
        for model in (rows, *rivals):
            if len(levels := ranking(model, code).levels):
                is_telling = is_telling | (model.class_score(code) >= levels[len(levels) // 4])
        telling = np.flatnonzero(is_telling)
        chance[telling] = np.maximum(chance[telling], min(1, wanted / len(rows.scores) / max(len(telling), 1)))
    kept = np.flatnonzero(np.random.default_rng(0).random(len(rows)) < chance)
    return RowSample(kept, len(kept), (squared_weight / chance)[kept], chance[kept])
