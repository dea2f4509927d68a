"""What each step of a rule gains on rows that did not fit it."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from evalcore.analysis.rules.fitting import RuleFit
from evalcore.metrics.metric import Metric
from evalcore.stats.estimate import Interval
from evalcore.stats.sampling import sampling
from evalcore.stats.summary import Pairing, Summary
from evalcore.tasks.predictions import Predictions

StepName = Literal["calibration", "corrections", "decision"]


@dataclass(frozen=True)
class Gain:
    """`change` is the interval of `after` − `before`. A step that the rule does not take has no figures.

    Without a `metric`, the `measure` is a mean loss.
    """

    step: StepName
    measure: str
    before: float | None = None
    after: float | None = None
    change: Interval | None = None
    metric: Metric | None = None

    @property
    def is_clear(self) -> bool:
        return self.change is not None and (self.change[0] > 0 or self.change[1] < 0)

    @property
    def is_loss(self) -> bool:
        return self.metric is not None and self.metric.gain(self.before or 0, self.after or 0) < 0


def at_prevalence(summary: Summary, prevalence: float | None) -> Summary:
    """With the classes of a binary task reweighted to that positive rate."""
    rows = summary.rows
    if prevalence is None or not 0 < (rate := rows.mean(rows.truth == 1)) < 1:
        return summary
    factors = np.where(rows.truth == 1, prevalence / rate, (1 - prevalence) / (1 - rate))
    return replace(summary, rows=rows.changed(weights=factors if rows.weights is None else factors * rows.weights))


def loss_gains(fit: RuleFit) -> list[Gain]:
    """Of the calibration, and of the corrections if they were asked for."""
    measure, gains, before = fit.fitter.loss_name(fit.rows), [], fit.rows
    if any(head.calibration.method != "none" for head in fit.stages.calibrated.heads):
        gains.append(_loss_gain(fit, "calibration", before, before := fit.held_out("calibrated")))
    else:
        gains.append(Gain("calibration", measure))
    if fit.rule.corrections:
        gains.append(_loss_gain(fit, "corrections", before, fit.held_out()))
    elif fit.view.correct_slices:
        gains.append(Gain("corrections", measure))
    return gains


def _loss_gain(fit: RuleFit, step: StepName, before: Predictions, after: Predictions) -> Gain:
    old, new = map(fit.fitter.losses_as_given, (before, after))
    assert new is not None
    measure = fit.fitter.loss_name(fit.rows)
    if old is None:
        return Gain(step, measure, None, after.mean(new))
    change = sampling(after).standard_error(new - old).around(after.mean(new - old))
    return Gain(step, measure, after.mean(old), after.mean(new), change)


def decision_gain(metric: Metric, before: Summary, after: Summary, average: str) -> Gain:
    old, new = (metric.estimate(summary, average).value for summary in (before, after))
    difference = metric.difference(Pairing(before, after), average)
    change = None if difference.low is None or difference.high is None else (difference.low, difference.high)
    return Gain("decision", metric.label, old, new, change, metric)
