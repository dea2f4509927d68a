"""Why a metric moved between two runs: the mix of rows, the positive rate, or the model."""

from dataclasses import dataclass, replace
from typing import TypedDict

import numpy as np

from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.groups.bands import category_bands, ordered_bands
from evalcore.analysis.history.group_change import Codes, Lead, leading_group
from evalcore.analysis.slices.screening import reason_to_leave_out
from evalcore.metrics.metric import Metric
from evalcore.stats.sampling import sampling
from evalcore.stats.summary import Summary
from evalcore.tables.conditions import Condition, matching_all, spoken
from evalcore.tables.profile import profile
from evalcore.tables.table import CLUSTER, FILE
from evalcore.tasks.binary import Binary
from evalcore.tasks.single_label import SingleLabel
from evalcore.util.arrays import Bools, Floats, ratio
from evalcore.util.messages import message

# Every group is another test to correct for, so they are few and large.
_MOST_COLUMNS = 30
_MOST_GROUPS = 40  # of a column's values
_RANGES = 5  # of a number
_ALPHA_MIX = 0.01  # the chance of blaming the mix of rows when no column's shares changed

Groups = list[tuple[Condition, ...]]  # the conditions for each of a column's codes


class Mix(TypedDict):
    """The group whose share of the rows moved most."""

    column: str
    group: str
    shares: tuple[float, float]


class Culprit(TypedDict):
    """The group in which the model changed most clearly, with the metric on it in each run."""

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


@dataclass(frozen=True)
class _Runs:
    """Two runs, and the metric that they are compared on."""

    before: Summary
    after: Summary
    metric: Metric
    average: str

    def value(self, run: Summary, factors: Floats | Bools | None = None) -> float | None:
        """The metric on one of them, with each row's weight multiplied by its factor."""
        if factors is not None:
            used = np.flatnonzero(factors)
            weights = (factors * (1.0 if run.rows.weights is None else run.rows.weights))[used]
            if not weights.any():
                return None
            run = Summary(run.rows.take(used).changed(weights=weights), run.predicted[used])
        return self.metric.estimate(run, self.average).value

    def shares(self, codes: Codes) -> tuple[Floats, Floats]:
        """Each code's share of the weight, in the earlier run and in the later one."""
        size = max(_MOST_GROUPS + 2, 1 + max(int(side.max()) for side in codes))  # with blanks and rarer values
        old, new = (
            np.bincount(side, run.rows.sample_weight, size) / run.rows.total_weight
            for run, side in zip((self.before, self.after), codes, strict=True)
        )
        return old, new

    def reweighted(self, codes: Codes, old_shares: Floats, new_shares: Floats) -> float | None:
        """The earlier run's value at the later one's shares: each row is weighted by new share / old share."""
        return self.value(self.before, np.nan_to_num(ratio(new_shares, old_shares))[codes[0]])


@dataclass(frozen=True)
class _Remix:
    """The runs' values with the same mix of one column's groups, whose `codes` these are.

    `before` is reweighted to the later run's shares. `after` leaves out the groups that the earlier run lacks.
    """

    before: float
    after: float
    codes: Codes
    mix: Mix | None = None

    def explained(self, start: float, end: float) -> float:
        """The part of the change from `start` to `end` that is due to the mix, which includes any new groups."""
        return self.before - start + end - self.after


def explain(comparison: ModelComparison, key: str) -> Shift | None:
    """Splits the change in a metric by direct standardisation. None if the metric is undefined in a run.

    The earlier run is reweighted to the later one's groups, which gives the part due to the mix. It is then
    reweighted to the classes within those groups, which gives the part due to the positive rate. The rest is the
    model's.
    """
    before, after = comparison.summaries.values()
    runs = _Runs(before, after, comparison.catalogue[key], comparison.view.average)
    start, end = runs.value(before), runs.value(after)
    if start is None or end is None:
        return None
    groups, codes = _groups(comparison, before, after)
    remix = _largest_remix(runs, start, end, groups, codes)
    at_new_rates, rates = remix.before, None
    if isinstance(after.rows, SingleLabel) and before.rows.classes == after.rows.classes:
        classes = len(before.rows.classes)
        cells = (remix.codes[0] * classes + before.rows.truth, remix.codes[1] * classes + after.rows.truth)
        reweighted = runs.reweighted(cells, *runs.shares(cells))
        if reweighted is not None:
            at_new_rates = reweighted
        if isinstance(after.rows, Binary):
            rates = before.rows.mean(before.rows.truth), after.rows.mean(after.rows.truth)
    loss_direction = 1 if runs.metric.gain(at_new_rates, remix.after) <= 0 else -1
    lead = leading_group((before, after), runs.metric, codes, loss_direction, comparison.is_paired)
    culprit = None if lead is None else _culprit(runs, lead, groups[lead.column], codes[lead.column])
    if culprit is not None:
        old, new = culprit["values"]
        if old is not None and new is not None and runs.metric.gain(old, new) * loss_direction > 0:
            culprit = None  # the rows' losses only stand in for the metric, which moved the other way there
    return Shift(
        by_mix=remix.explained(start, end),
        by_rate=at_new_rates - remix.before,
        by_model=remix.after - at_new_rates,
        mix=remix.mix,
        rates=rates,
        culprit=culprit,
    )


def _largest_remix(runs: _Runs, start: float, end: float, groups: dict[str, Groups], codes: dict[str, Codes]) -> _Remix:
    """Among the columns whose shares clearly changed, the one that explains most. Otherwise all rows are one group."""
    one_group = np.zeros(len(runs.before.rows), np.intp), np.zeros(len(runs.after.rows), np.intp)
    best = _Remix(start, end, one_group)
    for column, column_codes in codes.items():
        old, new = runs.shares(column_codes)
        if not _differ(old, new, runs.before, runs.after, len(codes)):
            continue
        reweighted = runs.reweighted(column_codes, old, new)
        on_old_groups = runs.value(runs.after, (old > 0)[column_codes[1]])
        if reweighted is None or on_old_groups is None:
            continue
        remix = _Remix(reweighted, on_old_groups, column_codes)
        if abs(remix.explained(start, end)) > abs(best.explained(start, end)):
            grown = int(np.argmax((new - old)[: len(groups[column])]))
            mix = Mix(column=column, group=spoken(groups[column][grown]), shares=(float(old[grown]), float(new[grown])))
            best = replace(remix, mix=mix)
    return best


def _culprit(runs: _Runs, lead: Lead, groups: Groups, codes: Codes) -> Culprit:
    values = runs.value(runs.before, codes[0] == lead.code), runs.value(runs.after, codes[1] == lead.code)
    if lead.code < len(groups):
        name = spoken(groups[lead.code])
    else:
        name = message("{column} has a rarer value", column=lead.column)
    return Culprit(column=lead.column, group=name, values=values, p=lead.p)


def _groups(comparison: ModelComparison, before: Summary, after: Summary) -> tuple[dict[str, Groups], dict[str, Codes]]:
    """Each column's groups, which are the same for both runs. The last code is for all other rows."""
    table, groups, codes = after.rows.table, {}, {}
    names = [name for name in comparison.base.searched_columns if name != CLUSTER and table[name].header != FILE]
    names = [name for name in names if name not in comparison.base.scope.ignored]
    for name in names[:_MOST_COLUMNS]:
        column = table[name]
        if column.kind == "date" or profile(column).is_free_text or reason_to_leave_out(after.rows, name):
            continue
        if column.kind == "text":
            bands = category_bands(after.rows, column, _MOST_GROUPS)
        else:
            bands = ordered_bands(after.rows, column, _RANGES, _MOST_GROUPS)
        groups[name] = [bands.conditions(code, code) for code in range(bands.blank + 1)]
        table_codes = np.full(len(table), len(groups[name]))
        for code, conditions in enumerate(groups[name]):
            table_codes[matching_all(conditions, table)] = code
        run_codes = before.rows.own(table_codes), after.rows.own(table_codes)
        if (run_codes[0] != bands.blank).any() and (run_codes[1] != bands.blank).any():  # both runs have the column
            codes[name] = run_codes
    return groups, codes


def _differ(old: Floats, new: Floats, before: Summary, after: Summary, tried: int) -> bool:
    """Pearson's χ² test that two sets of shares differ, with Bonferroni's correction for the columns `tried`.

    χ² = Σ (old − new)² / pooled / (1 / n + 1 / m), where n and m are the runs' effective numbers of units.
    """
    from scipy.special import chdtrc

    n, m = (sampling(run.rows).units for run in (before, after))
    used = old + new > 0
    pooled = (n * old + m * new) / (n + m)
    statistic = np.sum((old - new)[used] ** 2 / pooled[used]) / (1 / n + 1 / m)
    return bool(chdtrc(max(used.sum() - 1, 1), statistic) < _ALPHA_MIX / tried)
