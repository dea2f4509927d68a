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
from evalcore.util.messages import message, message_in
from evalcore.util.wording import (
    amount,
    capitalized,
    counted,
    exact,
    mid_sentence,
    number,
    quoted,
    sentences,
    span,
)
from evalcore.view.view import View

Status = Literal["met", "missed", "too close to call", "unknown"]
_WORST_FIRST: tuple[Status, ...] = ("missed", "unknown", "too close to call", "met")
COST = "cost"
BIASED_LABELS = message("the rows that have a truth are not a random part of all the rows")
_WRITTEN = re.compile(
    r"\s*(\w+)(?:\.(value|low|high))?\s*(>=|<=|>|<)\s*([+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?)(%?)"
    r"(?:\s++(?:by|in every)\s++(.+))?\s*"
)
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
                message(
                    "Cannot read the requirement {text}. Write it as recall>=0.9, recall.low>=0.9 or recall>=0.9 by "
                    "region.",
                    text=quoted(text),
                )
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
    """What to add to a failed requirement, with the space before it."""
    sentence = _skipped(analysis)
    return sentence and f" {sentence}"


def _skipped(analysis: Analysis) -> str:
    """A sentence to add, if `estimates_for` counted skipped rows."""
    rows = analysis.rows
    if analysis.dataset.completed is analysis.dataset or not rows.skipped:
        return ""
    return message(
        "The model left {rows} without an output, which counts against it.", rows=rows.words.count(rows.skipped)
    )


def check_target(analysis: Analysis, target: Target) -> None:
    """Refuses an unknown metric or column, and a bound that the metric can never reach."""
    estimates_for(analysis, target)
    if target.key == COST:
        label, (lowest, highest), text = message("The cost"), (0.0, math.inf), amount
    else:
        metric = metric_of(analysis, target.key) or find_metric(target.key, analysis.catalogue)
        label, (lowest, highest), text = metric.label, metric.bounds, metric.text
    if target.bound < lowest:
        raise InputError(
            message(
                "{metric} cannot be below {lowest}, so {bound} is no target.",
                metric=label,
                lowest=text(lowest),
                bound=text(target.bound),
            )
        )
    if target.bound > highest:
        raise InputError(
            message(
                "{metric} cannot be above {highest}, so {bound} is no target.",
                metric=label,
                highest=text(highest),
                bound=text(target.bound),
            )
        )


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
        raise InputError(message("A target for the cost needs to know what each mistake costs. State the costs first."))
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


def in_words(analysis: Analysis, text: str) -> str:
    target = Target.parse(text)
    return _wanted(analysis, target, metric_of(analysis, target.key), {})


def _judged(analysis: Analysis, target: Target, glosses: Mapping[str, str]) -> Judgement:
    metric, words = metric_of(analysis, target.key), analysis.rows.words
    text: Callable[[float], str] = metric.text if metric else lambda cost: words.cost(cost)
    wanted = message("{target}.", target=_wanted(analysis, target, metric, glosses))
    if metric and metric.is_share and bounds.is_bound(target.key):
        text = _points
    try:
        estimates = estimates_for(analysis.unrestricted, target)
    except InputError as error:
        return Judgement(target, "unknown", sentences(wanted, error.question.evidence))
    statuses = {name: target.status(estimate, len(estimates)) for name, estimate in estimates.items()}
    status = min(statuses.values(), key=_WORST_FIRST.index)
    with_that_status = [name for name in estimates if statuses[name] == status]
    weakest_of = min if ">" in target.sign else max
    worst = weakest_of(with_that_status, key=lambda name: target.value_of(estimates[name]) or 0)
    estimate = _as_shown(analysis, target, worst) if worst else estimates[worst]
    if estimate is None:
        withheld = message("The weakest group is not shown here, to protect its rows.")
        return Judgement(target, status, sentences(wanted, withheld, _unjudged(analysis, target)))
    if (value := target.value_of(estimate)) is None:
        return Judgement(target, "unknown", sentences(wanted, _undefined(estimate, worst)))
    result = _result(text, value, estimate, status, worst)
    return Judgement(
        target, status, sentences(wanted, result, _unjudged(analysis, target), _skipped(analysis.unrestricted))
    )


def _undefined(estimate: Estimate, group: str) -> str:
    reason = estimate.reason or message("it has no interval")
    if group:
        return message("It is undefined for {group}: {reason}.", group=quoted(group), reason=reason)
    return message("It is undefined: {reason}.", reason=reason)


def _result(text: Callable[[float], str], value: float, estimate: Estimate, status: Status, group: str) -> str:
    """What was measured, in the weakest `group` if the target is for each."""
    values = {"value": text(value), "group": quoted(group)}
    if status == "too close to call" and estimate.interval:
        values["range"] = span(text, estimate.low, estimate.high)
        if estimate.low is not None and estimate.high is not None:
            values["range"] = message_in(
                "target", "from {low} to {high}", low=text(estimate.low), high=text(estimate.high)
            )
        if group:
            return message("It is {value} for {group}, and could be {range}.", **values)
        return message("It is {value}, and could be {range}.", **values)
    if not group:
        return message_in("target", "It is {value}.", **values)
    if status == "met":
        return message("It is {value} for {group}, the weakest.", **values)
    return message("It is {value} for {group}.", **values)


def _unjudged(analysis: Analysis, target: Target) -> str:
    """A sentence to add, if a bound on a gap or a ratio left groups out."""
    is_bound = target.by and bounds.is_bound(target.key)
    count = bounds.unjudged(analysis.unrestricted, target.key, str(target.by)) if is_bound else 0
    if not count:
        return ""
    return counted(
        "That leaves out {count} group with too few rows to judge.",
        "That leaves out {count} groups with too few rows to judge.",
        count,
    )


def _points(gap: float) -> str:
    return message("{size} points", size=number(100 * gap))


def _wanted(analysis: Analysis, target: Target, metric: Metric | None, glosses: Mapping[str, str]) -> str:
    """The target in words, such as “Recall at least 90% in every region”."""
    words = analysis.rows.words
    bound = f"{100 * target.bound:g}%" if metric and metric.is_share else f"{target.bound:,g}"
    if metric and target.by and bounds.is_bound(target.key):
        size = message("{size} points", size=f"{100 * target.bound:g}") if metric.is_share else bound
        return _wanted_between_groups(analysis, target, target.by, size)
    subject = metric.label if metric else capitalized(target.key)
    if target.key == COST:
        subject, bound = message("Cost"), words.cost(target.bound)
    if target.key in glosses:
        subject = message("{metric} ({gloss})", metric=subject, gloss=glosses[target.key])
    if target.end == "low":
        subject = message("The low end of {metric}", metric=mid_sentence(subject))
    elif target.end == "high":
        subject = message("The high end of {metric}", metric=mid_sentence(subject))
    values = {"metric": subject, "limit": _limit(target.sign, bound)}
    if target.by:
        return message("{metric} {limit} in every {column}", column=words.column(target.by), **values)
    return message_in("target", "{metric} {limit}", **values)


def _wanted_between_groups(analysis: Analysis, target: Target, column: str, size: str) -> str:
    """Such as “Recall by sex: every group at most 5 points from the lowest”."""
    names = {"metric": bounds.measure_label(analysis, target.key), "column": analysis.rows.words.column(column)}
    if target.end == "low":
        subject = message("{metric} by {column}, at the low end of its interval", **names)
    elif target.end == "high":
        subject = message("{metric} by {column}, at the high end of its interval", **names)
    else:
        subject = message_in("target", "{metric} by {column}", **names)
    other = bounds.against(analysis, column, ">" in target.sign)
    values = {"subject": subject, "limit": _limit(target.sign, size), "other": other}
    if target.key.endswith(bounds.GAP):
        return message("{subject}: every group {limit} from {other}", **values)
    return message("{subject}: every group {limit} times {other}", **values)


def _limit(sign: str, bound: str) -> str:
    return {
        ">=": message_in("target", "at least {bound}", bound=bound),
        ">": message_in("target", "above {bound}", bound=bound),
        "<=": message_in("target", "at most {bound}", bound=bound),
        "<": message_in("target", "under {bound}", bound=bound),
    }[sign]


def _as_shown(analysis: Analysis, target: Target, group: str) -> Estimate | None:
    """One group's estimate as this reader gets it. None if they do not get that group by itself."""
    if analysis.unrestricted is not analysis and group == OTHER:
        return None
    with suppress(InputError):  # the column may not be shared
        return estimates_for(analysis, target).get(group)
    return None
