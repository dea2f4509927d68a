"""Each run against the runs since the last change, so that no one lucky run is the yardstick."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from evalcore.analysis.history.record import Figures, Outcome
from evalcore.analysis.history.timeline import Run, Timeline
from evalcore.metrics.metric import Metric
from evalcore.stats.estimate import Difference
from evalcore.stats.tests import one_sided_p
from evalcore.util.arrays import Z95
from evalcore.util.cache import cached
from evalcore.util.messages import message

# A run after n steady ones is tested at max(_FIRST_ALPHA / n², LEAST_ALPHA), which adds up to under 5% in 52 runs.
_FIRST_ALPHA, LEAST_ALPHA = 0.015, 0.0005
_GROUPS_SHARE = 1 / 3  # of that level, for the test of single groups
_MOST_RUNS = 104  # in a reference; more would not steady it


def standard_error(run: Run, key: str) -> float | None:
    """None if the run cannot be set beside others."""
    value, low, high = run.figures(key)
    if value is None or low is None or high is None or run.is_biased:
        return None
    return (high - low) / (2 * Z95)


@dataclass(frozen=True)
class Reference:
    """Some runs, their mean `value` with its standard `error`, and the standard error that one unit would have."""

    runs: Sequence[Run]
    value: float
    error: float
    unit_error: float

    @classmethod
    def of(cls, runs: Sequence[Run], key: str) -> "Reference | None":
        """Of those that can be set beside others."""
        runs = [run for run in runs[-_MOST_RUNS:] if standard_error(run, key) is not None]
        if not runs:
            return None
        sizes = [run.record["units"] for run in runs]
        value = fmean((run.figures(key)[0] or 0 for run in runs), sizes)
        variance = fmean((standard_error(run, key) or 0) ** 2 * size for run, size in zip(runs, sizes, strict=True))
        return cls(runs, value, math.sqrt(variance / sum(sizes)), math.sqrt(variance))

    @property
    def name(self) -> str:
        first, last = self.runs[0].name, self.runs[-1].name
        if len(self.runs) == 1:
            return first
        return message("the {count} runs from {first} to {last}", count=len(self.runs), first=first, last=last)

    def error_of(self, run: Run) -> float:
        """The standard error of a run of that size, if nothing had changed."""
        return self.unit_error / math.sqrt(run.record["units"] or 1)

    def difference(self, run: Run, key: str) -> Difference | None:
        """A z test. A run whose value is low by chance may have a narrow interval too, so the wider error counts."""
        value, own_error = run.figures(key)[0], standard_error(run, key)
        if value is None or own_error is None:
            return None
        change, error = value - self.value, math.hypot(max(own_error, self.error_of(run)), self.error)
        p = 2 * one_sided_p(abs(change) / error) if error else 1.0
        return Difference(change, change - Z95 * error, change + Z95 * error, p, p)


@dataclass(frozen=True)
class Verdict:
    """`figures` are the change from the `reference`, or without one from the run before."""

    outcome: Outcome
    figures: Figures
    reference: Reference | None = None

    @property
    def excludes_zero(self) -> bool:
        _, low, high = self.figures
        return low is not None and high is not None and low * high > 0


@cached
def verdicts(timeline: Timeline, key: str) -> list[Verdict | None]:
    """One for each run that can be judged. Runs on the same rows are paired, which is the sharper test."""
    metric, found = timeline.metric(key), []
    steady: list[Run] = []
    for before, run in zip([None, *timeline.runs], timeline.runs, strict=False):
        verdict = None if before is None or run.is_biased else _verdict(run, before, steady, metric)
        found.append(verdict)
        if not run.is_biased:
            goes_on = verdict is not None and verdict.outcome == "unclear" and not run.record["is_paired"]
            steady = [*steady[-_MOST_RUNS:], run] if goes_on else [run]
    return found


def outcomes(timeline: Timeline, key: str) -> list[Outcome | None]:
    return [None if verdict is None else verdict.outcome for verdict in verdicts(timeline, key)]


def _verdict(run: Run, before: Run, steady: list[Run], metric: Metric) -> Verdict | None:
    if (change := run.record["changes"].get(metric.key)) is None:
        return None
    if run.record["is_paired"] and not before.is_biased:
        return Verdict(change["outcome"], change["figures"])
    reference = Reference.of(steady, metric.key)
    if reference is None or (difference := reference.difference(run, metric.key)) is None:
        return None if before.is_biased else Verdict("unclear", change["figures"])
    assert difference.value is not None and difference.p is not None
    alpha = max(_FIRST_ALPHA / len(reference.runs) ** 2, LEAST_ALPHA)
    is_clear, shift = difference.p < alpha, run.record["shift"]
    if shift and shift["culprit"] and metric.key == run.record["key"] and not before.is_biased:
        is_clear |= shift["culprit"]["p"] < _GROUPS_SHARE * alpha and difference.value * shift["by_model"] > 0
    gain = metric.gain(reference.value, reference.value + difference.value)
    outcome: Outcome = "unclear" if not (is_clear and gain) else "better" if gain > 0 else "worse"
    if len(reference.runs) == 1 and reference.runs[0] is before:
        return Verdict(outcome, change["figures"])
    return Verdict(outcome, [difference.value, difference.low, difference.high], reference)
