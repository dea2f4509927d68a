"""Conditions that a CI job can fail on."""

import re
from collections.abc import Callable
from functools import partial

from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.model import Analysis
from evalcore.data.conditions import ORDERINGS
from evalcore.errors import InputError
from evalcore.stats.estimate import Estimate
from evalcore.util.wording import quoted

_CONDITION = re.compile(
    r"\s*(\w+)(?:\.(value|low|high))?\s*(>=|<=|>|<)\s*([+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?)(%?)\s*"
)
_NOT_WORSE = re.compile(r"(not-worse|better)(?::(\w+))?")


def unmet(analysis: Analysis, condition: str) -> str | None:
    """Why `recall>=0.9` or `recall.low>=0.9` fails, or None if it holds. An undefined value fails."""
    return _unmet(analysis.metric, condition)


def _unmet(metric: Callable[[str], Estimate], condition: str) -> str | None:
    if not (parts := _CONDITION.fullmatch(condition)):
        raise InputError(
            f"Cannot read the requirement {quoted(condition)}. Write it as recall>=0.9 or recall.low>=0.9."
        )
    key, end, sign, bound, is_percent = parts.groups()
    estimate = metric(key)
    value = getattr(estimate, end or "value")
    if value is None:
        return f"{condition} fails: {estimate.reason or 'it has no interval'}."
    is_met = ORDERINGS[sign](round(value, 12), round(float(bound) / (100 if is_percent else 1), 12))
    return None if is_met else f"{condition} fails: it is {value:.6g}."


def unmet_by_challengers(comparison: ModelComparison, condition: str) -> list[str]:
    """`not-worse` and `better`, each with an optional `:metric`, or a bound that every challenger must meet."""
    if not (parts := _NOT_WORSE.fullmatch(condition.strip())):
        found = {name: _unmet(partial(comparison.estimate, name), condition) for name in comparison.challengers}
        return [f"{name}: {reason}" for name, reason in found.items() if reason]
    judged = comparison if parts[2] is None else comparison.changed(verdict_metric=parts[2])
    failures = []
    for verdict in judged.verdicts:
        is_worse = judged.contest(verdict.model, judged.deciding_metric.key).sign < 0
        if verdict.outcome == "untested" or (verdict.outcome != "better" if parts[1] == "better" else is_worse):
            failures.append(f"{condition} fails. {verdict.sentence}")
    return failures
