"""Why a metric moved between two runs: the mix of rows, the positive rate, or the model."""

from typing import TypedDict

import numpy as np

from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.groups.bands import category_bands, ordered_bands
from evalcore.analysis.history.group_change import Codes, leading_group
from evalcore.analysis.slices.screening import reason_to_leave_out
from evalcore.stats.sampling import sampling
from evalcore.stats.summary import Summary
from evalcore.tables.conditions import Condition, matching_all, spoken
from evalcore.tables.profile import profile
from evalcore.tables.table import CLUSTER, FILE
from evalcore.tasks.binary import Binary
from evalcore.tasks.single_label import SingleLabel
from evalcore.util.arrays import Bools, Floats, ratio

_MOST_COLUMNS = 30
_MOST_GROUPS = 40
_RANGES = 5


class Mix(TypedDict):
    """The group whose share of the rows moved most."""

    column: str
    group: str
    shares: tuple[float, float]


class Culprit(TypedDict):
    column: str
    group: str
    values: tuple[float | None, float | None]
    p: float


class Shift(TypedDict):
    """`by_mix`, `by_rate` and `by_model` add up to the change in the metric."""

    by_mix: float
    by_rate: float
    by_model: float
    mix: Mix | None
    rates: tuple[float, float] | None
    culprit: Culprit | None


def explain(comparison: ModelComparison, key: str) -> Shift | None:
    """The earlier run is reweighted, first to the later one's groups and then to its classes within them."""
    metric, (before, after) = comparison.catalogue[key], comparison.summaries.values()

    def value(run: Summary, factors: Floats | Bools | None = None) -> float | None:
        if factors is not None:
            kept = np.flatnonzero(factors)
            weights = (factors * (1.0 if run.rows.weights is None else run.rows.weights))[kept]
            if not weights.any():
                return None
            run = Summary(run.rows.take(kept).changed(weights=weights), run.predicted[kept])
        return metric.estimate(run, comparison.view.average).value

    if (start := value(before)) is None or (end := value(after)) is None:
        return None
    groups, codes = _groups(comparison, before, after)
    mix, mixed, familiar = None, start, end
    cells: Codes = np.zeros(len(before.rows), np.intp), np.zeros(len(after.rows), np.intp)
    for column, both in codes.items():
        old, new = _shares(before, after, both)
        if not _differ(old, new, before, after, len(codes)):
            continue
        # What a group that is new does to the metric is also a matter of the mix.
        found, known = value(before, np.nan_to_num(ratio(new, old))[both[0]]), value(after, (old > 0)[both[1]])
        if (
            found is not None
            and known is not None
            and abs(found - start + end - known) > abs(mixed - start + end - familiar)
        ):
            most = int(np.argmax((new - old)[: len(groups[column])]))
            mix = Mix(column=column, group=spoken(groups[column][most]), shares=(float(old[most]), float(new[most])))
            mixed, familiar, cells = found, known, both
    rated, rates = mixed, None
    if isinstance(after.rows, SingleLabel) and before.rows.classes == after.rows.classes:
        size = len(before.rows.classes)
        both = (cells[0] * size + before.rows.truth, cells[1] * size + after.rows.truth)
        old, new = _shares(before, after, both)
        rated = mixed if (found := value(before, np.nan_to_num(ratio(new, old))[both[0]])) is None else found
        if isinstance(after.rows, Binary):
            rates = before.rows.mean(before.rows.truth), after.rows.mean(after.rows.truth)
    sign = 1 if metric.gain(rated, familiar) <= 0 else -1
    culprit = None
    if lead := leading_group((before, after), metric, codes, sign, comparison.is_paired):
        values = value(before, codes[lead.column][0] == lead.code), value(after, codes[lead.column][1] == lead.code)
        named = groups[lead.column]
        name = spoken(named[lead.code]) if lead.code < len(named) else f"{lead.column} has a rarer value"
        culprit = Culprit(column=lead.column, group=name, values=values, p=lead.p)
    by_mix = mixed - start + end - familiar
    return Shift(by_mix=by_mix, by_rate=rated - mixed, by_model=familiar - rated, mix=mix, rates=rates, culprit=culprit)


def _groups(
    comparison: ModelComparison, before: Summary, after: Summary
) -> tuple[dict[str, list[tuple[Condition, ...]]], dict[str, Codes]]:
    """Each column's groups, which are the same for both runs. The last code is for all other rows."""
    table, groups, codes = after.rows.table, {}, {}
    names = [name for name in comparison.base.searched_columns if name != CLUSTER and table[name].header != FILE]
    for name in names[:_MOST_COLUMNS]:
        if (
            (column := table[name]).kind == "date"
            or profile(column).is_free_text
            or reason_to_leave_out(after.rows, name)
        ):
            continue
        bands = (
            category_bands(after.rows, column, _MOST_GROUPS)
            if column.kind == "text"
            else ordered_bands(after.rows, column, _RANGES, _MOST_GROUPS)
        )
        groups[name] = [bands.conditions(code, code) for code in range(bands.blank + 1)]
        found = np.full(len(table), len(groups[name]))
        for code, conditions in enumerate(groups[name]):
            found[matching_all(conditions, table)] = code
        both = before.rows.own(found), after.rows.own(found)
        if (both[0] != bands.blank).any() and (both[1] != bands.blank).any():  # both runs have the column
            codes[name] = both
    return groups, codes


def _shares(before: Summary, after: Summary, codes: Codes) -> tuple[Floats, Floats]:
    size = max(_MOST_GROUPS + 2, 1 + max(int(side.max()) for side in codes))
    old, new = (
        np.bincount(side, run.rows.sample_weight, size) / run.rows.total_weight
        for run, side in zip((before, after), codes, strict=True)
    )
    return old, new


def _differ(old: Floats, new: Floats, before: Summary, after: Summary, tried: int) -> bool:
    """Pearson's test of two sets of shares."""
    from scipy.special import chdtrc

    n, m = (sampling(run.rows).units for run in (before, after))
    used = old + new > 0
    statistic = np.sum((old - new)[used] ** 2 / ((n * old + m * new) / (n + m))[used]) / (1 / n + 1 / m)
    return bool(chdtrc(max(used.sum() - 1, 1), statistic) < 0.01 / tried)
