"""The thresholds that sliders and curves show."""

import numpy as np

from evalcore.analysis.thresholds.sweep import above_all, score_range, sweep
from evalcore.metrics.tasks.classification import FALSE_ALARM_RATE, PRECISION, RECALL
from evalcore.stats.ranking import Side, sides
from evalcore.tasks.binary import Binary
from evalcore.util.arrays import Floats, roundest, spaced
from evalcore.util.cache import cached_recently

GRID_SIZE = 1_000  # about one step for each pixel of a curve
_FEW_FLAGGED, _MANY_FLAGGED = 0.05, 0.2  # the shares of the rows at which gains are quoted


@cached_recently
def fine_grid(rows: Binary, most: int = GRID_SIZE) -> Floats:
    """Falling thresholds, close together where the curves move, each as round as its neighbours allow."""
    low, high = score_range(rows)
    scores = np.unique(np.concatenate([_candidates(side, low, high, most) for side in sides(rows)]))[::-1]
    if len(scores) >= most:
        scores = _evenly_along_curves(rows, scores, high - low, most)
    above_next = np.append(np.nextafter(scores[1:], np.inf), below_all(rows))
    return np.array([above_all(rows), *map(roundest, above_next.tolist(), scores.tolist(), scores.tolist())])


def _candidates(side: Side, low: float, high: float, most: int) -> Floats:
    """More of a class's scores than the grid needs: some even in rank, some dense at the top, some even in value."""
    if not len(side):
        return side.scores
    by_rank = spaced(len(side), 4 * most)
    at_the_top = len(side) - np.geomspace(1, len(side), 2 * most).astype(np.intp)
    by_value = np.searchsorted(side.scores, np.linspace(low, high, most)).clip(max=len(side) - 1)
    return side.scores[np.concatenate([by_rank, at_the_top, by_value])]


def _evenly_along_curves(rows: Binary, scores: Floats, score_span: float, most: int) -> Floats:
    """The falling scores at equal distances along the path of recall, false-alarm rate, precision and score."""
    counts = sweep(rows, scores).counts
    recall, alarm_rate, precision = (
        np.nan_to_num(metric.of(counts)) for metric in (RECALL, FALSE_ALARM_RATE, PRECISION)
    )
    # Precision jitters, which would draw the steps to its noise; its running best does not.
    best_precision = np.maximum.accumulate(precision[::-1])[::-1]
    path = [recall, alarm_rate, best_precision, scores / score_span / 2]
    distance = np.append(0, np.cumsum(np.linalg.norm(np.diff(path), axis=0)))
    steps = np.searchsorted(distance, np.linspace(0, distance[-1], most - 1)).clip(max=len(scores) - 1)
    return scores[np.unique(steps)]


def below_all(rows: Binary) -> float:
    """A round threshold that flags every row."""
    low, high = score_range(rows)
    if rows.are_probabilities and low >= 0:
        return 0.0
    room = (high - low) / 10 or 1.0
    just_below = low - room / 100
    return roundest(low - room, just_below, just_below)


def gains_threshold(rows: Binary) -> float:
    """The step that flags about a twentieth of the rows where positives are rarer than that, and else a fifth."""
    grid = fine_grid(rows)
    counts = sweep(rows, grid).counts
    are_rare = counts.actual[0] < _FEW_FLAGGED * counts.flagged[-1]
    return threshold_near_share(grid, counts.flagged, _FEW_FLAGGED if are_rare else _MANY_FLAGGED)


def threshold_near_share(grid: Floats, flagged: Floats, share: float) -> float:
    """The step that flags nearest to this share of the rows. The first step flags none, so it is passed over."""
    return float(grid[1 + np.abs(flagged[1:] / flagged[-1] - share).argmin()])
