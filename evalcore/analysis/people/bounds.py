"""Targets on a gap or a ratio, such as `selection_ratio>=0.8 by sex`."""

from dataclasses import replace

from evalcore.analysis.model import Analysis
from evalcore.analysis.people.tables import people_of
from evalcore.errors import InputError
from evalcore.metrics.people import Measure
from evalcore.stats.estimate import Difference, Estimate
from evalcore.util.messages import message, message_in
from evalcore.util.wording import listed, mid_sentence, quoted

GAP, RATIO = "gap", "ratio"
TOO_FEW = message("fewer than two groups are large enough to judge")


def is_bound(key: str) -> bool:
    return key.endswith((f"_{GAP}", f"_{RATIO}"))


def bounded(analysis: Analysis) -> dict[str, tuple[Measure, str]]:
    """By a target's key, the measure and the way in which it is compared."""
    people = people_of(analysis)
    measures = {name: measure for name, measure in people.measures.items() if measure.can_be_bounded}
    if people.outcome is not None:
        measures["selection"] = people.outcome
    return {
        f"{name}_{way}": (measure, way)
        for name, measure in measures.items()
        for way in (RATIO, GAP)
        if way == GAP or measure.metric.bounds[0] >= 0
    }


def measure_label(analysis: Analysis, key: str) -> str:
    is_favourable = key.startswith("selection") and analysis.view.favourable
    return message("Share with the favourable outcome") if is_favourable else bounded(analysis)[key][0].metric.label


def subject_of(analysis: Analysis, key: str) -> str:
    label = mid_sentence(measure_label(analysis, key))
    return (
        message("Gap in the {metric}", metric=label)
        if key.endswith(GAP)
        else message("Ratio of the {metric}", metric=label)
    )


def against(analysis: Analysis, column: str, is_floor: bool) -> str:
    """The group that the others are held against, in words."""
    name = analysis.dataset.table[column].name
    if (label := people_of(analysis).named_reference(name)) is None:
        return message_in("group", "the highest") if is_floor else message_in("group", "the lowest")
    is_shown = name in analysis.other_columns and people_of(analysis).table(name).reference.group.label == label
    return (
        message("that of {group}", group=quoted(label))
        if is_shown
        else message("that of a group which the owner chose")
    )


def unjudged(analysis: Analysis, key: str, column: str) -> int:
    """How many groups are too small to count."""
    table, (measure, _) = people_of(analysis).table(analysis.dataset.table[column].name), bounded(analysis)[key]
    return sum(one.is_named and not one.can_be_judged(measure.metric) for one in table.members)


def by_group(analysis: Analysis, key: str, column: str | None, is_floor: bool) -> dict[str, Estimate]:
    """For each group that is large enough to judge, against the highest for a floor, or else against the lowest.

    The largest group may be the one that fares worst, so it is the reference only if the owner says so.
    """
    keys = bounded(analysis)
    if key not in keys:
        raise InputError(
            message("There is no {key} here. Choose {choices}.", key=quoted(key), choices=listed(keys, 12, "or"))
        )
    if column is None:
        raise InputError(message("Say which groups to compare, as in “{key}… by sex”.", key=key))
    if key == f"selection_{RATIO}" and analysis.view.favourable is None:
        raise InputError(
            message("This ratio depends on which outcome is the favourable one."), favourable=analysis.rows.classes
        )
    if (name := analysis.dataset.table[column].name) not in analysis.other_columns:
        raise InputError(message("{column} cannot be used to group the rows here.", column=quoted(name)))
    (measure, way), table = keys[key], people_of(analysis).table(name)
    judged = [one for one in table.members if one.is_named and one.can_be_judged(measure.metric)]
    if judged and people_of(analysis).named_reference(name) is None:
        extreme = (max if is_floor else min)(judged, key=lambda one: one.estimate(measure.metric).value or 0)
        table = replace(table, reference=extreme)
    estimates = {
        one.group.title: table.ratio(one, measure.metric) if way == RATIO else _size(table.gap(one, measure.metric))
        for one in table.judged(measure.metric)
    }
    return estimates or {"": Estimate(None, reason=TOO_FEW)}


def _size(gap: Difference) -> Estimate:
    if gap.value is None or gap.low is None or gap.high is None:
        return Estimate(gap.value and abs(gap.value), reason=gap.reason)
    ends = max(gap.low, -gap.high, 0), max(-gap.low, gap.high)
    return Estimate(abs(gap.value), lambda: ends)
