"""Conditions that a CI job can fail on."""

import math
import re
from dataclasses import replace

from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.model import Analysis
from evalcore.analysis.targets import COST, Target, estimates_for, total_cost
from evalcore.errors import InputError
from evalcore.metrics.metric import Metric
from evalcore.stats.estimate import Estimate
from evalcore.util.arrays import significant
from evalcore.util.wording import plural, quoted

MARGIN = 0.02
_FOUR_IN_FIVE = 1.43  # how much narrower than the margin an interval must be to pass four times in five
_NOT_WORSE = re.compile(r"(not-worse|better)(?::(\w+))?")


def unmet(analysis: Analysis, condition: str) -> str | None:
    """Why `recall>=0.9` or `recall.low>=0.9` fails, or None if it holds. An undefined value fails."""
    target = Target.parse(condition)
    return _unmet(estimates_for(analysis, target), target, condition)


def _unmet(estimates: dict[str, Estimate], target: Target, condition: str) -> str | None:
    for group, estimate in estimates.items():
        if (value := target.value_of(estimate)) is None:
            return f"{condition} fails: {estimate.reason or 'it has no interval'}."
        if not target.allows(value):
            return f"{condition} fails: it is {value:.6g}{f' for {quoted(group)}' * bool(group)}."
    return None


def is_relative(condition: str) -> bool:
    """Whether it needs a baseline."""
    return bool(_NOT_WORSE.fullmatch(condition.strip()))


def _estimates(gate: ModelComparison, name: str, target: Target) -> dict[str, Estimate]:
    if target.by is not None:
        return estimates_for(gate.analyses[name], target)
    return {"": total_cost(gate.summaries[name], gate.view) if target.key == COST else gate.estimate(name, target.key)}


def unmet_by_challengers(comparison: ModelComparison, condition: str, margin: str | None = None) -> list[str]:
    """`not-worse` and `better`, each with an optional `:metric`, or a bound that every challenger must meet."""
    gate = replace(comparison, is_gate=True)
    if not (parts := _NOT_WORSE.fullmatch(condition.strip())):
        target = Target.parse(condition)
        found = {name: _unmet(_estimates(gate, name, target), target, condition) for name in gate.challengers}
        return [f"{name}: {reason}{_skipping(gate, name)}" for name, reason in found.items() if reason]
    gate = gate if parts[2] is None else gate.changed(verdict_metric=parts[2])
    failures = []
    for verdict in gate.verdicts:
        if verdict.outcome == "untested" or parts[1] == "better":
            reason = None if verdict.outcome == "better" else verdict.sentence
        else:
            reason = _inferiority(gate, verdict.model, margin)
        failures += [f"{condition} fails. {reason}{_skipping(gate, verdict.model)}"] * bool(reason)
    return failures


def _skipping(gate: ModelComparison, name: str) -> str:
    skipped = gate.skipped(name)
    return f" It skipped {plural(skipped, 'row')} that {gate.baseline} scored, which count against it." * bool(skipped)


def _inferiority(gate: ModelComparison, name: str, stated: str | None) -> str | None:
    """Why the interval does not rule out a loss beyond the margin, or None if it does."""
    contest = gate.contest(name, gate.deciding_metric.key)
    metric, found, before = contest.metric, contest.difference, gate.estimate(gate.baseline, contest.metric.key).value
    assert before is not None and found.value is not None and found.low is not None and found.high is not None
    margin = _margin(gate, metric, before, stated)
    loss, *ends = (-metric.gain(before, before + change) for change in (found.value, found.low, found.high))
    if max(ends) <= margin:
        return None
    limit = metric.change_text(margin).lstrip("+")
    if min(ends) > margin or contest.sign < 0 < loss - margin:
        return f"{name} is worse than {gate.baseline} by more than the margin of {limit}: {contest}."
    said = (
        f"These {plural(gate.rows.size, 'row')} cannot rule out that {name} is worse than {gate.baseline} by more than "
        f"the margin of {limit}: {contest}."
    )
    room, if_so = (margin - loss, "At this difference") if loss < margin else (margin, "If the models were equal")
    if room <= 0:
        return said
    needed = significant(gate.rows.size * (_FOUR_IN_FIVE * (max(ends) - loss) / room) ** 2, 2)
    return f"{said} {if_so}, about {plural(math.ceil(needed), 'row')} would do."


def _margin(gate: ModelComparison, metric: Metric, baseline: float, stated: str | None) -> float:
    """In the metric's own units. A percentage is a share of the baseline's value."""
    scale = abs(gate.estimate(gate.baseline, "mae").value or 0) if metric.better == "zero" else abs(baseline)
    if stated is None:
        return MARGIN if metric.bounds[1] == 1 else MARGIN * scale
    if not (parts := re.fullmatch(r"\s*(\d{1,20}(?:\.\d*)?|\.\d+)(e-?\d\d?)?\s*(%?)\s*", stated)):
        raise InputError(
            f"Cannot read the margin {quoted(stated)}. Write it as 0.02, or as 2% of the baseline's value."
        )
    value = float(parts[1] + (parts[2] or ""))
    return value / 100 * scale if parts[3] else value
