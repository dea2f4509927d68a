"""What the owner calls good enough, and whether the model is."""

import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Any, Literal

from evalcore.analysis.groups.splitting import OTHER, every_value
from evalcore.analysis.model import Analysis
from evalcore.analysis.people import bounds
from evalcore.analysis.thresholds.sweep import outcome
from evalcore.errors import InputError
from evalcore.metrics.catalogue import cost_per_row, find_metric
from evalcore.metrics.metric import Metric
from evalcore.stats.estimate import SIGNIFICANCE, Estimate, Interval
from evalcore.stats.summary import Summary
from evalcore.tables.conditions import ORDERINGS
from evalcore.tasks.binary import Binary
from evalcore.util.arrays import Z95
from evalcore.util.wording import amount, exact, mid_sentence, number, plural, quoted, span
from evalcore.view.view import View

Status = Literal["met", "missed", "too close to call", "unknown"]
_WORST_FIRST: tuple[Status, ...] = ("missed", "unknown", "too close to call", "met")
COST = "cost"
BIASED_LABELS = "the rows that have a truth are not a random part of all the rows"
_WRITTEN = re.compile(
    r"\s*(\w+)(?:\.(value|low|high))?\s*(>=|<=|>|<)\s*([+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?)(%?)"
    r"(?:\s++(?:by|in every)\s++(.+))?\s*"
)
_BOUNDS = {">=": "at least", ">": "above", "<=": "at most", "<": "under"}
_DECIMALS = 12  # values are compared to so many, so that rounding cannot miss a bound that is met exactly


@dataclass(frozen=True)
class Target:
    """`end` is low or high to bound an end of the interval. With `by`, it must hold in each group of that column."""

    key: str
    end: str | None
    sign: str
    bound: float
    by: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Target":
        if not (parts := _WRITTEN.fullmatch(text)):
            raise InputError(
                f"Cannot read the requirement {quoted(text)}. Write it as recall>=0.9, recall.low>=0.9 or "
                "recall>=0.9 by region."
            )
        key, end, sign, bound, is_percent, by = parts.groups()
        return cls(
            key=key,
            end=None if end == "value" else end,
            sign=sign,
            bound=float(bound) / (100 if is_percent else 1),
            by=by and by.strip(),
        )

    def __str__(self) -> str:
        end = f".{self.end}" if self.end else ""
        by = f" by {self.by}" if self.by else ""
        return f"{self.key}{end}{self.sign}{exact(round(self.bound, _DECIMALS))}{by}"

    def allows(self, value: float) -> bool:
        return bool(ORDERINGS[self.sign](round(value, _DECIMALS), round(self.bound, _DECIMALS)))

    def value_of(self, estimate: Estimate) -> float | None:
        value: float | None = getattr(estimate, self.end or "value")
        return value

    def status(self, estimate: Estimate, groups: int = 1) -> Status:
        """It is met if the whole interval meets it, and missed if none of it does.

        Among many `groups` one misses by chance, so a miss is judged on an interval widened by Bonferroni's correction.
        """
        if (value := self.value_of(estimate)) is None:
            return "unknown"
        if self.end or estimate.interval is None:
            return "met" if self.allows(value) else "missed"
        if all(map(self.allows, estimate.interval)):
            return "met"
        stretch = NormalDist().inv_cdf(1 - SIGNIFICANCE / 2 / groups) / Z95
        could_be_met = any(self.allows(value + stretch * (end - value)) for end in estimate.interval)
        return "too close to call" if could_be_met else "missed"


@dataclass(frozen=True)
class Judgement:
    target: Target
    status: Status
    sentence: str


def estimates_for(analysis: Analysis, target: Target) -> dict[str, Estimate]:
    """By group, or under an empty name for all rows. A row that the model skipped counts as its worst."""
    analysis = replace(analysis, dataset=analysis.dataset.completed)
    if bounds.is_bound(target.key):
        estimates = bounds.by_group(analysis, target.key, target.by, ">" in target.sign)
    elif target.by is not None:
        estimates = _by_group(analysis, analysis.dataset.table[target.by].name, target.key)
    elif target.key == COST:
        estimates = {"": total_cost(analysis.summary, analysis.view)}
    else:
        estimates = {"": analysis.metric(target.key)}
    return {"": Estimate(None, reason=BIASED_LABELS)} if analysis.rows.left_out.biases_the_rest else estimates


def _by_group(analysis: Analysis, column: str, key: str) -> dict[str, Estimate]:
    result = analysis.by_group(column, key)
    if analysis.unrestricted is analysis and not all(group.conditions for group, _ in result.estimates):
        return {  # a pool of rare values could hide one that fails
            group.title: result.metric.estimate(analysis.rule.apply(group.rows), analysis.view.average)
            for group in every_value(analysis.rows_to_group(column), column)
        }
    return {group.title: estimate for group, estimate in result.estimates}


def skipping(analysis: Analysis) -> str:
    """A sentence to add, if `estimates_for` counted skipped rows."""
    rows = analysis.rows
    if analysis.dataset.completed is analysis.dataset or not rows.skipped:
        return ""
    return f" The model left {rows.words.count(rows.skipped)} without an output, which counts against it."


def check_target(analysis: Analysis, target: Target) -> None:
    """Refuses an unknown metric or column, and a bound that the metric can never reach."""
    estimates_for(analysis, target)
    if target.key == COST:
        label, (lowest, highest), text = "The cost", (0.0, math.inf), amount
    else:
        metric = metric_of(analysis, target.key) or find_metric(target.key, analysis.catalogue)
        label, (lowest, highest), text = metric.label, metric.bounds, metric.text
    if target.bound < lowest:
        raise InputError(f"{label} cannot be below {text(lowest)}, so {text(target.bound)} is no target.")
    if target.bound > highest:
        raise InputError(f"{label} cannot be above {text(highest)}, so {text(target.bound)} is no target.")


def metric_of(analysis: Analysis, key: str) -> Metric | None:
    """For a gap or a ratio between groups, one that only gives it its name, range and form."""
    if not bounds.is_bound(key) or key not in bounds.bounded(analysis):
        return analysis.catalogue.get(key)
    measure, way = bounds.bounded(analysis)[key]
    metric = replace(measure.metric, key=key, label=bounds.subject_of(analysis, key), better="lower")
    if way == bounds.GAP:
        return replace(metric, bounds=(0, metric.bounds[1]))
    return replace(metric, bounds=(0, math.inf), is_share=False, better="higher")


def total_cost(summary: Summary[Any], view: View) -> Estimate:
    """The cost of all the mistakes. Its interval is that of the cost per row, scaled to the total."""
    rows = summary.rows
    if (prices := rows.prices(view)) is None:
        raise InputError("A target for the cost needs to know what each mistake costs. State the costs first.")
    mean = cost_per_row(prices).estimate(summary)
    if isinstance(rows, Binary):  # its total can be restated for another positive rate
        total = float(outcome(summary, view.objective).cost[0])
    else:
        total = (mean.value or 0) * rows.total_weight

    def interval() -> Interval:
        if not mean.value or mean.interval is None:
            return total, total
        return total * mean.interval[0] / mean.value, total * mean.interval[1] / mean.value

    return Estimate(total, interval)


def judge_targets(analysis: Analysis, glosses: Mapping[str, str]) -> list[Judgement]:
    """`glosses` explains some metrics, by key, to a reader who does not know their names."""
    return [_judged(analysis, Target.parse(text), glosses) for text in analysis.view.targets]


def _judged(analysis: Analysis, target: Target, glosses: Mapping[str, str]) -> Judgement:
    metric, words = metric_of(analysis, target.key), analysis.rows.words
    text: Callable[[float], str] = metric.text if metric else lambda cost: words.cost(cost)
    wanted = _wanted(analysis, target, metric, glosses)
    if metric and metric.is_share and bounds.is_bound(target.key):
        text = _points
    try:
        estimates = estimates_for(analysis.unrestricted, target)
    except InputError as error:
        return Judgement(target, "unknown", f"{wanted}. {error.question.evidence}")
    statuses = {name: target.status(estimate, len(estimates)) for name, estimate in estimates.items()}
    status = min(statuses.values(), key=_WORST_FIRST.index)
    with_that_status = [name for name in estimates if statuses[name] == status]
    weakest_of = min if ">" in target.sign else max
    worst = weakest_of(with_that_status, key=lambda name: target.value_of(estimates[name]) or 0)
    estimate = _as_shown(analysis, target, worst) if worst else estimates[worst]
    if estimate is None:
        sentence = f"{wanted}. The weakest group is not shown here, to protect its rows.{_unjudged(analysis, target)}"
        return Judgement(target, status, sentence)
    if (value := target.value_of(estimate)) is None:
        where, why = f" for {quoted(worst)}" if worst else "", estimate.reason or "it has no interval"
        return Judgement(target, "unknown", f"{wanted}. It is undefined{where}: {why}.")
    sentence = f"{wanted}. It is {text(value)}"
    if worst:
        sentence += f" for {quoted(worst)}, the weakest" if status == "met" else f" for {quoted(worst)}"
    if status == "too close to call" and estimate.interval:
        is_closed = None not in (estimate.low, estimate.high)
        sentence += f", and could be {'from ' if is_closed else ''}{span(text, estimate.low, estimate.high)}"
    return Judgement(target, status, f"{sentence}.{_unjudged(analysis, target)}{skipping(analysis.unrestricted)}")


def _unjudged(analysis: Analysis, target: Target) -> str:
    """A sentence to add, if a bound on a gap or a ratio left groups out."""
    is_bound = target.by and bounds.is_bound(target.key)
    count = bounds.unjudged(analysis.unrestricted, target.key, str(target.by)) if is_bound else 0
    return f" That leaves out {plural(count, 'group')} with too few rows to judge." if count else ""


def _points(gap: float) -> str:
    return f"{number(100 * gap)} points"


def _wanted(analysis: Analysis, target: Target, metric: Metric | None, glosses: Mapping[str, str]) -> str:
    """The target in words, such as “Recall at least 90% in every region”."""
    words = analysis.rows.words
    subject = metric.label if metric else target.key.capitalize()
    if target.key in glosses:
        subject += f" ({glosses[target.key]})"
    if target.end:
        subject = f"The {target.end} end of {mid_sentence(subject)}"
    bound = f"{100 * target.bound:g}%" if metric and metric.is_share else f"{target.bound:,g}"
    scope = f" in every {words.column(target.by)}" if target.by else ""
    if metric and target.by and bounds.is_bound(target.key):
        whose = f"{bounds.measure_label(analysis, target.key)} by {words.column(target.by)}"
        whose += f", at the {target.end} end of its interval" if target.end else ""
        size = f"{100 * target.bound:g} points" if metric.is_share else bound
        relation = "from" if target.key.endswith(bounds.GAP) else "times"
        other = bounds.against(analysis, target.by, ">" in target.sign)
        return f"{whose}: every group {_BOUNDS[target.sign]} {size} {relation} {other}"
    if target.key == COST:
        bound = words.cost(target.bound)
    return f"{subject} {_BOUNDS[target.sign]} {bound}{scope}"


def _as_shown(analysis: Analysis, target: Target, group: str) -> Estimate | None:
    """One group's estimate as this reader gets it. None if they do not get that group by itself."""
    if analysis.unrestricted is not analysis and group == OTHER:
        return None
    with suppress(InputError):  # the column may not be shared
        return estimates_for(analysis, target).get(group)
    return None
