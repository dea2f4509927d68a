"""A new run against a project's earlier ones, from their records alone."""

from collections.abc import Collection
from dataclasses import replace
from itertools import takewhile

from evalcore.analysis.comparison.verdict import Contest
from evalcore.analysis.history.reference import Reference, outcomes
from evalcore.analysis.history.timeline import Run, Timeline
from evalcore.analysis.history.trend import trend_of
from evalcore.metrics.metric import Metric
from evalcore.util.wording import mid_sentence

_DROP_ALPHA = 0.001  # on both sides, so that a steady year fails 2 or 3 times in 100
_CLEAR_LEAD = 1.5  # arms of a paired interval; with less, the luckiest of many equal models would be the anchor


def anchor(earlier: Timeline, metric: Metric, failed: Collection[str]) -> Run | None:
    """Of the last runs that share their rows, the first that failed no gate, or a later one that clearly beats it.

    A run that only passed does not take its place, so losses cannot add up.
    """
    stretch = 1 + len(list(takewhile(lambda run: run.record["is_paired"], reversed(earlier.runs))))
    best, best_value = None, 0.0
    for run in earlier.runs[-stretch:]:
        if run.id in failed or (value := run.figures(metric.key)[0]) is None:
            continue
        change = run.record["changes"].get(metric.key)
        _, low, high = change["figures"] if change else [None] * 3
        arm = 0.0 if low is None or high is None else (high - low) / 2
        if best is None or metric.gain(best_value, value) > _CLEAR_LEAD * arm:
            best, best_value = run, value
    return best


def reference_for(earlier: Timeline, metric: Metric) -> Reference | None:
    """The runs from before any decline, and since the last lasting gain.

    Whether a run failed its gate has no say, since leaving out the unlucky ones would raise the bar.
    """
    runs, trend = earlier.runs, trend_of(earlier, metric.key)
    if trend is not None and trend.direction == "worse":
        return trend.reference
    kept: list[Run] = []
    is_down = False
    for run, outcome in zip(runs, outcomes(earlier, metric.key), strict=True):
        is_down = outcome == "worse" or (is_down and outcome != "better")
        if not is_down or _is_back(run, kept, metric):
            kept.append(run)
    if trend is not None and trend.since in kept:
        kept = kept[kept.index(trend.since) :]
    return Reference.of(kept, metric.key)


def _is_back(run: Run, kept: list[Run], metric: Metric) -> bool:
    """Whether a run after a drop is within chance of those before it."""
    reference = Reference.of(kept, metric.key)
    contest = None if reference is None else contest_with(reference, run, metric)
    return contest is None or contest.sign >= 0


def contest_with(reference: Reference, run: Run, metric: Metric) -> Contest | None:
    if (difference := reference.difference(run, metric.key)) is None:
        return None
    return Contest(metric, difference, metric.gain(reference.value, reference.value + (difference.value or 0)))


def is_clear_drop(contest: Contest) -> bool:
    return contest.gain < 0 and contest.difference.p is not None and contest.difference.p < _DROP_ALPHA


def drop(earlier: Timeline, reference: Reference, run: Run, metric: Metric, *, follows_trend: bool) -> str | None:
    """Why the run is clearly worse than the reference, by itself or as part of a decline. None if it is not."""
    if (contest := contest_with(reference, run, metric)) is None:
        return f"{metric.label} has no whole interval in {run.name}, so it cannot be tested. Name another metric."
    if is_clear_drop(contest):
        return f"{run.name} is worse than {reference.name}: {contest}."
    trend = trend_of(replace(earlier, runs=[*earlier.runs, run]), metric.key) if follows_trend else None
    if trend is None or trend.since is None or trend.direction != "worse":
        return None
    value = run.figures(metric.key)[0] or 0
    if abs(value - trend.level) > abs(value - trend.reference.value) and metric.gain(trend.level, value) > 0:
        return None  # this run is nearer to the old level
    return (
        f"The {mid_sentence(metric.label)} has been getting worse since {trend.since.name}, from "
        f"{metric.text(trend.reference.value)} to about {metric.text(trend.level)}."
    )
