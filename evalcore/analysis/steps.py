"""The thresholds that sliders, curves and histograms show."""

from collections.abc import Sequence

import numpy as np

from evalcore.analysis.disclosure import SMALLEST_GROUP
from evalcore.analysis.sweep import above_all, score_range, sweep
from evalcore.arrays import Floats, roundest, spaced
from evalcore.memo import remembered
from evalcore.metrics.catalogue import FALSE_ALARM_RATE, PRECISION, RECALL
from evalcore.metrics.ranking import sides
from evalcore.predictions import Predictions

MOST_STEPS = 1_000
_MOST_COARSE_STEPS = 400


@remembered(2)
def fine_steps(rows: Predictions, most: int = MOST_STEPS) -> Floats:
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
    above_next = np.append(np.nextafter(scores[1:], np.inf), _below_all(rows))
    return np.array([above_all(rows), *map(roundest, above_next.tolist(), scores.tolist(), scores.tolist())])


def _below_all(rows: Predictions) -> float:
    low, high = score_range(rows)
    room = (high - low) / 10 or 1.0
    return 0.0 if rows.are_probabilities and low >= 0 else roundest(low - room, low - room / 100, low - room / 100)


@remembered(2)
def coarse_steps(
    rows: Predictions, owners: tuple[tuple[float, float], ...], cost_columns: tuple[str | None, str | None]
) -> Floats:
    """Round thresholds between which lie enough rows to hide each one.

    They keep as far from the owner's thresholds, at each of which `owners` counts the negatives and positives flagged.
    A cost column adds up the rows of one class, so a step then holds none of that class or enough of it.
    """

    def is_hidden(a: Sequence[float], b: Sequence[float]) -> bool:
        gaps = [abs(x - y) for x, y in zip(a, b, strict=True)]
        priced = [gap for gap, name in zip(gaps, cost_columns, strict=True) if name]
        return sum(gaps) >= SMALLEST_GROUP and not any(0 < gap < SMALLEST_GROUP for gap in priced)

    def far_enough_apart(thresholds: Floats) -> Floats:
        found = sweep(rows, thresholds)
        tallies = list(zip(found.alarm_rows.tolist(), found.caught_rows.tolist(), strict=True))
        kept = [0]
        for place, tally in enumerate(tallies[1:-1], start=1):
            neighbours = [tallies[kept[-1]], tallies[-1], *(owner for owner in owners if owner != tally)]
            if all(is_hidden(tally, other) for other in neighbours):
                kept.append(place)
        return thresholds[[*kept, len(thresholds) - 1]]

    spread = far_enough_apart(np.append(fine_steps(rows, _MOST_COARSE_STEPS), _below_all(rows)))
    halfway = (spread[:-1] + spread[1:]) / 2
    rounded = map(roundest, halfway[1:].tolist(), spread[1:-1].tolist(), halfway[:-1].tolist())
    return far_enough_apart(np.array([spread[0], *rounded, spread[-1]]))


def gains_threshold(rows: Predictions) -> float:
    """The step that flags about a twentieth of the rows where positives are rarer than that, and else a fifth."""
    steps = fine_steps(rows)
    counts = sweep(rows, steps).counts
    share = 0.05 if counts.actual[0] < 0.05 * counts.flagged[-1] else 0.2
    return float(steps[1 + np.abs(counts.flagged[1:] / counts.flagged[-1] - share).argmin()])


def nearest(steps: Floats, values: Floats) -> Floats:
    return steps[np.abs(steps[:, None] - values).argmin(axis=0)]


def histogram_edges(rows: Predictions, bins: int = 40) -> Floats:
    """Falling edges of equal width. Far outliers are left to the end bins."""
    ends = [side.scores[[len(side) // 200, -1 - len(side) // 200]] for side in sides(rows) if len(side)]
    low, high = float(np.min(ends)), float(np.max(ends))
    if rows.are_probabilities and high - low > 0.3:
        low, high = 0, 1
    room = (high - low) / 20 or abs(high) / 20 or 1.0
    bins = bins if len(rows) >= 400 else bins // 2
    if (low, high) == (0, 1):
        return np.arange(bins, -1, -1) / bins
    return np.linspace(
        roundest(high, high, high + room) if high > low else high + room, roundest(low - room, low, low), bins + 1
    )
