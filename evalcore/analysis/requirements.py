"""Conditions that a CI job can fail on."""

import math
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.comparison.verdict import Contest
from evalcore.analysis.model import Analysis
from evalcore.analysis.targets import BIASED_LABELS, COST, Target, estimates_for, skipping, total_cost
from evalcore.data.words import Words
from evalcore.errors import InputError
from evalcore.metrics.metric import Metric
from evalcore.stats.estimate import Estimate
from evalcore.util.arrays import significant
from evalcore.util.wording import quoted

MARGIN = 0.02  # the loss that `not-worse` allows by default: in a metric up to 1, or else as a share of the baseline's
# How much narrower than the margin an interval must be to pass four times in five: (1.96 + 0.84) / 1.96.
_FOUR_IN_FIVE = 1.43
_RELATIVE = re.compile(r"(not-worse|better|no-drop)(?::(\w+))?")
_WRITTEN_MARGIN = re.compile(r"\s*(\d{1,20}(?:\.\d*)?|\.\d+)(e-?\d\d?)?\s*(%?)\s*")


def unmet(analysis: Analysis, condition: str) -> str | None:
    """Why `recall>=0.9` or `recall.low>=0.9` fails, or None if it holds. An undefined value fails."""
    target = Target.parse(condition)
    reason = _unmet(estimates_for(analysis, target), target, condition)
    return reason and reason + skipping(analysis)


def _unmet(estimates: dict[str, Estimate], target: Target, condition: str) -> str | None:
    for group in sorted(estimates, key=lambda group: target.value_of(estimates[group]) is None):
        estimate, where = estimates[group], f" for {quoted(group)}" if group else ""
        if (value := target.value_of(estimate)) is None:
            return f"{condition} fails{where}: {estimate.reason or 'it has no interval'}."
        if not target.allows(value):
            return f"{condition} fails: it is {value:.6g}{where}."
    return None


def relative_demand(condition: str) -> tuple[str, str | None] | None:
    """If the condition needs a baseline: what it demands, and any metric that it names."""
    parts = _RELATIVE.fullmatch(condition.strip())
    return (parts[1], parts[2]) if parts else None


def _estimates(gate: ModelComparison, name: str, target: Target) -> dict[str, Estimate]:
    if target.by is not None or gate.analyses[name].rows.left_out.biases_the_rest:
        return estimates_for(gate.analyses[name], target)
    if target.key == COST:
        return {"": total_cost(gate.summaries[name], gate.view)}
    return {"": gate.estimate(name, target.key)}


def unmet_by_challengers(comparison: ModelComparison, condition: str, margin: str | None = None) -> list[str]:
    """`not-worse` and `better`, each with an optional `:metric`, or a bound that every challenger must meet."""
    gate = replace(comparison, is_gate=True)
    if (relative := relative_demand(condition)) is None:
        target, whole = Target.parse(condition), replace(gate, base=replace(gate.base, dataset=gate.dataset.completed))
        reasons = {name: _unmet(_estimates(whole, name, target), target, condition) for name in gate.challengers}
        return [f"{name}: {reason}{skipped_by(gate, name)}" for name, reason in reasons.items() if reason]
    demand, key = relative
    if demand == "no-drop":
        raise InputError("no-drop watches a project's runs, so it belongs to push. To compare models, use not-worse.")
    if any(analysis.rows.left_out.biases_the_rest for analysis in gate.analyses.values()):
        return [f"{condition} cannot be tested: {BIASED_LABELS}."]
    if key is not None:
        gate = gate.changed(verdict_metric=key)
    failures = []
    for verdict in gate.verdicts:
        if verdict.outcome == "untested" or demand == "better":
            reason = None if verdict.outcome == "better" else verdict.sentence
        else:
            contest = gate.contest(verdict.model, gate.deciding_metric.key)
            before = gate.estimate(gate.baseline, contest.metric.key).value or 0
            allowed = margin_for(contest.metric, before, partial(gate.estimate, gate.baseline), margin)
            reason = inferiority(contest, before, allowed, (verdict.model, gate.baseline), gate.rows.size)
        if reason:
            failures.append(f"{condition} fails. {reason}{skipped_by(gate, verdict.model)}")
    return failures


def skipped_by(gate: ModelComparison, name: str) -> str:
    skipped = gate.skipped(name)
    if not skipped:
        return ""
    return f" It skipped {Words().count(skipped)} that {gate.baseline} scored, which count against it."


def inferiority(contest: Contest, before: float, margin: float, names: tuple[str, str], size: int) -> str | None:
    """A non-inferiority test: why the interval does not rule out a loss beyond the margin, or None if it does.

    An interval narrows as 1 / √rows, so the rows needed are rows × (1.43 × its arm / the room left in the margin)².
    """
    (name, baseline), metric, difference = names, contest.metric, contest.difference
    assert difference.value is not None and difference.low is not None and difference.high is not None
    loss, *ends = (
        -metric.gain(before, before + change) for change in (difference.value, difference.low, difference.high)
    )
    if max(ends) <= margin:
        return None
    limit = metric.change_text(margin).lstrip("+")
    is_clearly_worse = contest.sign < 0
    if min(ends) > margin or (is_clearly_worse and loss > margin):
        return f"{name} is worse than {baseline} by more than the margin of {limit}: {contest}."
    sentence = (
        f"These {Words().count(size)} cannot rule out that {name} is worse than {baseline} by more than "
        f"the margin of {limit}: {contest}."
    )
    if loss < margin:
        room, assumption = margin - loss, "At this difference"
    else:
        room, assumption = margin, "If the models were equal"
    if room <= 0:
        return sentence
    needed = significant(size * (_FOUR_IN_FIVE * (max(ends) - loss) / room) ** 2, 2)
    return f"{sentence} {assumption}, about {Words().count(math.ceil(needed))} would do."


def margin_for(metric: Metric, baseline: float, estimate: Callable[[str], Estimate], stated: str | None) -> float:
    """In the metric's own units. A percentage is a share of the baseline's value, or for a bias of the MAE."""
    scale = abs(estimate("mae").value or 0) if metric.better == "zero" else abs(baseline)
    if stated is None:
        return MARGIN if metric.bounds[1] == 1 else MARGIN * scale
    written = _WRITTEN_MARGIN.fullmatch(stated)
    if not written:
        raise InputError(
            f"Cannot read the margin {quoted(stated)}. Write it as 0.02, or as 2% of the baseline's value."
        )
    digits, exponent, is_percent = written.groups()
    value = float(digits + (exponent or ""))
    return value / 100 * scale if is_percent else value
