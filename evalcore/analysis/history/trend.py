"""Whether a metric has moved over all the runs, and since when."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from evalcore.analysis.history.reference import Reference, outcomes, standard_error
from evalcore.analysis.history.timeline import Run, Timeline
from evalcore.metrics.metric import Metric
from evalcore.util.arrays import Z95, Floats
from evalcore.util.cache import cached

FEWEST_RUNS = 4
_CLEAR = 3.65  # standard errors; a steady year of weekly looks passes it about 3 times in 100
_MOST_RUNS = 520  # the latest


@dataclass(frozen=True)
class Trend:
    """`reference` holds the runs before the change began, which was at `since`, or all of them if there was none.

    `level` is where the metric stands now. `scatter` is how many times more the runs vary than their rows explain.
    """

    direction: Literal["better", "worse", "steady"]
    reference: Reference
    level: float
    scatter: float
    since: Run | None = None

    def arm(self, run: Run) -> float:
        """How far from the reference 19 in 20 runs of that size would lie, if nothing had changed."""
        return Z95 * self.scatter * self.reference.error_of(run)

    def standing(self, run: Run, metric: Metric) -> str | None:
        if (value := run.figures(metric.key)[0]) is None or run.is_biased:
            return None
        if abs(value - self.reference.value) <= self.arm(run):
            return "in line"
        return "better" if metric.gain(self.reference.value, value) > 0 else "worse"


@cached
def trend_of(timeline: Timeline, key: str) -> Trend | None:
    """The best-fitting step or ramp, from any run on, by weighted least squares. None if there are too few runs."""
    runs = [run for run in timeline.runs[-_MOST_RUNS:] if standard_error(run, key) is not None]
    if len(runs) < FEWEST_RUNS or (whole := Reference.of(runs, key)) is None:
        return None
    values = np.array([run.figures(key)[0] for run in runs], float)
    errors = np.array([whole.error_of(run) for run in runs])
    if not errors.all():
        return Trend("steady", whole, whole.value, 1)
    scatter = _scatter(values, errors)
    z, start, level = _best_change(values, (errors * scatter) ** -2)
    before = Reference.of(runs[:start], key)
    assert before is not None
    latest = _since_last_change(timeline, key, runs[start:])
    is_undone = latest is not None and (latest.value - before.value) / ((level - before.value) or 1) < 0.5
    level = level if latest is None else latest.value
    gain = timeline.metric(key).gain(before.value, level)
    if z < _CLEAR or not gain or is_undone:
        return Trend("steady", whole, whole.value, scatter)
    return Trend("better" if gain > 0 else "worse", before, level, scatter, runs[start])


def _scatter(values: Floats, errors: Floats) -> float:
    """Judged by the steps from run to run without the largest, so that neither a drift nor one jump counts."""
    squares = np.sort(np.diff(values) ** 2 / (errors[1:] ** 2 + errors[:-1] ** 2))[:-1]
    is_clear = squares.mean() > 1 + 2 * math.sqrt(3 / len(squares))  # two standard errors of such a mean
    return math.sqrt(squares.mean()) if is_clear and len(values) >= 2 * FEWEST_RUNS else 1.0


def _best_change(values: Floats, weights: Floats) -> tuple[float, int, float]:
    """Its z, its first run, and the level that it gives the last."""
    starts = np.arange(1, len(values))
    ramps = np.maximum(np.arange(len(values)) - starts[:, None] + 1, 0)
    shapes = np.vstack([ramps > 0, ramps]).astype(float)
    shapes -= (shapes @ weights / weights.sum())[:, None]
    information = shapes**2 @ weights
    slopes = shapes @ (weights * values) / information
    z = np.abs(slopes) * np.sqrt(information)
    best = int(z.argmax())
    level = values @ weights / weights.sum() + slopes[best] * shapes[best, -1]
    return float(z[best]), int(starts[best % len(starts)]), float(np.clip(level, values.min(), values.max()))


def _since_last_change(timeline: Timeline, key: str, runs: list[Run]) -> Reference | None:
    """Those of the runs from the last clear change on, unless that is the first. It may have undone the trend."""
    called = zip(timeline.runs, outcomes(timeline, key), strict=True)
    changed = [run for run, outcome in called if outcome in ("better", "worse")]
    return Reference.of(runs[runs.index(changed[-1]) :], key) if changed and changed[-1] in runs[1:] else None
