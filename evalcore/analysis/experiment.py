"""What the way the test was set up shows: overfitting, and how much seeds and folds differ."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from evalcore.analysis.model import Analysis
from evalcore.metrics.metric import Metric
from evalcore.stats.tests import differ_clearly
from evalcore.view.choices import TRAIN

# The gap to the training rows that is worth reporting. With many rows, a far smaller one is statistically clear.
_LARGE_GAP = 0.05  # in a metric from 0 to 1
_LARGE_SHARE = 0.15  # of a loss


@dataclass(frozen=True)
class Overfitting:
    """One metric on the training rows and on the held-out `part`."""

    metric: Metric
    part: str
    training: float
    held_out: float
    is_clear: bool

    @property
    def is_large(self) -> bool:
        enough = _LARGE_GAP if self.metric.bounds[1] == 1 else _LARGE_SHARE * abs(self.held_out)
        return self.metric.gain(self.held_out, self.training) >= enough


def headline_metric(analysis: Analysis) -> Metric:
    """A metric that the share of positives does not move, if there is one."""
    return analysis.catalogue[analysis.rows.prevalence_free_metric() or analysis.verdict_metric]


def overfitting(analysis: Analysis) -> Overfitting | None:
    parts, metric = analysis.by_part(), headline_metric(analysis)
    if TRAIN not in parts:
        return None
    part = list(parts)[-1]
    if part == TRAIN:
        return None
    training, held_out = (metric.estimate(parts[name], analysis.view.average) for name in (TRAIN, part))
    if training.value is None or held_out.value is None:
        return None
    return Overfitting(metric, part, training.value, held_out.value, differ_clearly(training, held_out))


def run_values(analysis: Analysis, column: str, key: str) -> list[float]:
    """A metric for each seed or fold in which it is defined."""
    by_run = analysis.changed(by=column, bins="values").by_group(column, key)
    return [estimate.value for _, estimate in by_run.estimates if estimate.value is not None]


def mean_and_spread(values: Sequence[float]) -> tuple[float | None, float | None]:
    """The mean and the sample standard deviation, each None if there are too few values for it."""
    mean = statistics.fmean(values) if values else None
    spread = statistics.stdev(values) if len(values) > 1 else None
    return mean, spread
