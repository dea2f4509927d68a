"""The thresholds that sliders and curves show."""

import numpy as np

from evalcore.analysis.thresholds.sweep import above_all, score_range, sweep
from evalcore.metrics.tasks.classification import FALSE_ALARM_RATE, PRECISION, RECALL
from evalcore.stats.ranking import sides
from evalcore.tasks.binary import Binary
from evalcore.util.arrays import Floats, roundest, spaced
from evalcore.util.cache import cached_recently

GRID_SIZE = 1_000


@cached_recently
def fine_grid(rows: Binary, most: int = GRID_SIZE) -> Floats:
    """Falling thresholds, close together where the curves move, each as round as its neighbours allow."""
    low, high = score_range(rows)
    picks = []
    for side in sides(rows):
        top = len(side) - np.geomspace(1, len(side), 2 * most).astype(np.intp) if len(side) else np.empty(0, np.intp)
        even = np.searchsorted(side.scores, np.linspace(low, high, most)).clip(max=len(side) - 1)[: len(side) and None]
        picks.append(side.scores[np.concatenate([spaced(len(side), 4 * most), top, even])])
    scores = np.unique(np.concatenate(picks))[::-1]
    if len(scores) >= most:
        counts = sweep(rows, scores).counts
        paths = [np.nan_to_num(metric.of(counts)) for metric in (RECALL, FALSE_ALARM_RATE)]
        # Precision jitters, which would draw the steps to its noise; its running best does not.
        paths += [np.maximum.accumulate(np.nan_to_num(PRECISION.of(counts))[::-1])[::-1], scores / (high - low) / 2]
        along = np.append(0, np.cumsum(np.linalg.norm(np.diff(paths), axis=0)))
        scores = scores[
            np.unique(np.searchsorted(along, np.linspace(0, along[-1], most - 1)).clip(max=len(scores) - 1))
        ]
    above_next = np.append(np.nextafter(scores[1:], np.inf), below_all(rows))
    return np.array([above_all(rows), *map(roundest, above_next.tolist(), scores.tolist(), scores.tolist())])


def below_all(rows: Binary) -> float:
    low, high = score_range(rows)
    room = (high - low) / 10 or 1.0
    return 0.0 if rows.are_probabilities and low >= 0 else roundest(low - room, low - room / 100, low - room / 100)


def gains_threshold(rows: Binary) -> float:
    """The step that flags about a twentieth of the rows where positives are rarer than that, and else a fifth."""
    grid = fine_grid(rows)
    counts = sweep(rows, grid).counts
    share = 0.05 if counts.actual[0] < 0.05 * counts.flagged[-1] else 0.2
    return float(grid[1 + np.abs(counts.flagged[1:] / counts.flagged[-1] - share).argmin()])
