"""The analyses as a reader gets them. Whatever is withheld is gone before anything is presented."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NoReturn

import numpy as np

from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.errors.residuals import Residuals, residual_bins, trend
from evalcore.analysis.groups.gaps import Gap, GroupEstimates, SharedEstimates, WithheldGap
from evalcore.analysis.groups.splitting import AGES, OTHER, Group
from evalcore.analysis.model import Analysis
from evalcore.analysis.people.columns import bins_for_people, protected_columns
from evalcore.analysis.privacy.coarse_grid import coarse_grid, in_units, nearest
from evalcore.analysis.privacy.pooling import gives_truth_away, pooled_groups
from evalcore.analysis.slices import Part, Slice, Slices, Weakness
from evalcore.analysis.slices.population import SMALLEST_GROUP
from evalcore.analysis.thresholds.grid import GRID_SIZE, gains_threshold
from evalcore.analysis.thresholds.objective import Optimum, optimize
from evalcore.analysis.thresholds.rule import DecisionRule
from evalcore.analysis.thresholds.sweep import sweep
from evalcore.dataset import Dataset
from evalcore.errors import InputError, Notice, WithheldError
from evalcore.metrics.calibration import TENTHS, Reliability, reliability
from evalcore.metrics.count_metric import CountMetric
from evalcore.stats.summary import Summary
from evalcore.tables.conditions import matching_all
from evalcore.tasks.binary import Binary
from evalcore.tasks.decisions import Task_co
from evalcore.tasks.regression import Regression
from evalcore.tasks.single_label import SingleLabel
from evalcore.util.arrays import Bools, Floats, significant
from evalcore.util.cache import cached_property, cached_recently
from evalcore.util.messages import message
from evalcore.util.wording import quoted, sentences
from evalcore.view.choices import FOOTINGS
from evalcore.view.view import View

NAMING_COLUMNS = ("ignored", "included", "slices", "protected", "reference")  # a reader's view has only a part of these
_FEWEST_FOR_DENSITY = 20_000  # fewer rows would leave a few coarse cells


@dataclass(frozen=True)
class Terms:
    """The owner's view, and the other columns on offer."""

    view: View
    columns: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class SharedAnalysis(Analysis[Task_co]):
    """With rows, but only some of the columns."""

    terms: Terms

    @cached_property
    def unrestricted(self) -> Analysis[Task_co]:
        owners = self.terms.view
        view = replace(self.view, **{name: getattr(owners, name) for name in NAMING_COLUMNS})
        if view.by == owners.by:
            return Analysis(self.dataset, view)
        return Analysis(self.dataset, replace(view, by=owners.by, bins=owners.bins))  # it cuts a target's groups

    def disclosed_notice(self, notice: Notice) -> Notice:
        return replace(notice, examples="")  # they may come from any column

    @property
    def other_columns(self) -> tuple[str, ...]:
        return tuple(name for name in self.dataset.other_columns if name in self.terms.columns)

    @property
    def row_columns(self) -> list[str]:
        return [name for name in self.other_columns if name not in self.dataset.table.derived]

    def groups(self, column: str) -> list[tuple[Group, Summary]]:
        if column not in self.terms.columns:
            raise InputError(
                message("The column {column} is not shared. Its owner can share it.", column=quoted(column)),
                columns=[column],
            )
        return super().groups(column)

    def disclosed(self, slices: Slices) -> Slices:
        shown = replace(
            slices,
            found=list(filter(self._may_describe, slices.found)),
            own=list(filter(self._may_describe, slices.own)),
            left_out={name: reason for name, reason in slices.left_out.items() if name in self.terms.columns},
            leaks=[leak for leak in slices.leaks if leak.column in self.terms.columns],
        )
        return super().disclosed(replace(shown, withheld=len(slices.found) - len(shown.found)))

    def _may_describe(self, weak: Slice) -> bool:
        return set(weak.columns) <= set(self.terms.columns)


class RowlessAnalysis(SharedAnalysis[Task_co]):
    """Nothing describes fewer than SMALLEST_GROUP rows or units, except what the owner's own view gives."""

    shows_rows = False

    @cached_property
    def rows(self) -> Task_co:
        return _enough(super().rows)

    def by_part(self) -> dict[str, Summary[Task_co]]:
        return {
            part: summary for part, summary in super().by_part().items() if summary.rows.unit_count >= SMALLEST_GROUP
        }

    @cached_property
    def _owners_rule(self) -> DecisionRule:
        return self.changed(thresholds=self.terms.view.thresholds).rule

    @property
    def row_columns(self) -> NoReturn:
        raise WithheldError(message("This link does not include single rows. Ask its owner for one that does."))

    def grid(self, rows: Binary, most: int = GRID_SIZE) -> Floats:
        if rows is not self.rows:
            return coarse_grid(rows, (), (None, None))
        counts = Summary(in_units(rows), self._owners_rule.apply(rows).predicted).row_counts.of_class(1)
        shown_thresholds = sorted({*self._owners_thresholds, gains_threshold(rows)}, reverse=True)
        seen = sweep(in_units(rows), np.array(shown_thresholds))
        flagged = [(float(counts.fp), float(counts.tp)), *zip(seen.alarm_rows, seen.caught_rows, strict=True)]
        return coarse_grid(rows, tuple(flagged), self.terms.view.objective.cost_columns)

    @cached_property
    def _owners_thresholds(self: "RowlessAnalysis[Binary]") -> set[float]:
        """The thresholds whose outcome the owner's view shows: the one in force, the best, and an equal footing's."""
        best = optimize(self.rows, self.terms.view.objective, None, self.validation())
        levelled = (value for name, value in _levelled(self.dataset, self.terms.view) if name == self.whole.name)
        return {
            *dict(self._owners_rule.thresholds).values(),
            best.neat(best.threshold),
            *levelled,
        }

    def allowed_thresholds(self) -> tuple[float, ...]:
        return tuple(sorted({*self.grid(self.rows.for_threshold()).tolist(), *self._owners_thresholds}, reverse=True))

    def optimum(self) -> Optimum:
        exact = super().optimum()
        if exact.objective == self.terms.view.objective:
            return exact
        return optimize(exact.rows, exact.objective, self.allowed_thresholds(), exact.validation)

    def reliability(self, rows: SingleLabel) -> Reliability:
        rows.calibration_pairs()  # fails where there is nothing to draw
        grid = self.grid(rows.as_stated())
        edges = set(nearest(grid, np.array(TENTHS)).tolist()) - {grid[0], grid[-1]}
        return reliability(rows, tuple(sorted(edges)))

    def residuals(self: "RowlessAnalysis[Regression]") -> Residuals:
        is_small = self.rows.unit_count < _FEWEST_FOR_DENSITY
        return replace(
            residual_bins(self.rows, SMALLEST_GROUP), trend=trend(self.rows, SMALLEST_GROUP) if is_small else None
        )

    def split(self, column: str, bins: str) -> list[Group]:
        """Groups are pooled against every other way in which this reader can cut the rows."""
        cuts = [(name, self.terms.view.bins_of(name)) for name in self.other_columns]
        cuts += [(name, AGES) for name in protected_columns(self) if bins_for_people(self, name) == AGES]
        others = tuple(cut for cut in cuts if cut[0] != column or (cut[1] == AGES) != (bins == AGES))
        rows, all_classes = self.rows_to_group(column), self.changed(positive=None).rows_to_group(column)
        return pooled_groups(rows, column, bins, others, all_classes if len(all_classes) == len(rows) else rows)

    def by_group(self, column: str, key: str) -> GroupEstimates:
        exact = super().by_group(column, key)
        is_pooled = any(group.label == OTHER or group.has_others for group, _ in exact.estimates)
        unpooled = Analysis(self.dataset, self.view).by_group(column, key) if is_pooled else exact
        gap = unpooled.widest_gap()
        estimates = exact.estimates
        if not isinstance(exact.metric, CountMetric):
            estimates = [(group, estimate.rounded()) for group, estimate in estimates]
        if isinstance(gap, Gap):
            shown = {group.label: (group, estimate) for group, estimate in estimates if group.label != OTHER}
            low, high = (shown.get(group.label) for group, _ in (gap.low, gap.high))
            if low and high and (low[0].has_others or high[0].has_others):  # the owner's gap would give those away
                gap = replace(gap, size=abs((high[1].value or 0) - (low[1].value or 0)))
            gap = replace(gap, low=low, high=high) if low and high else WithheldGap(gap.among, gap.is_clear)
        smallest = SMALLEST_GROUP if is_pooled else None
        return SharedEstimates(column, exact.bins, exact.metric, exact.overall, estimates, smallest, gap)

    def _may_describe(self, weak: Slice) -> bool:
        if not super()._may_describe(weak):
            return False
        inside = self.rows.own(matching_all(weak.conditions, self.rows.table))
        if min(self._units_in(inside), self._units_in(~inside)) < SMALLEST_GROUP:
            return False
        return not gives_truth_away(self.rows, np.flatnonzero(inside))

    def _units_in(self, marked: Bools) -> int:
        return self.rows.size_of(marked) if self.rows.units is None else len(np.unique(self.rows.units[marked]))

    def disclosed(self, slices: Slices) -> Slices:
        slices = super().disclosed(slices)
        return replace(slices, found=list(map(_rounded_slice, slices.found)), own=list(map(_rounded_slice, slices.own)))


@dataclass(frozen=True, eq=False)
class RowlessComparison(ModelComparison[Task_co]):
    base: RowlessAnalysis[Task_co]

    @cached_property
    def shared_rows(self) -> dict[str, Task_co]:
        return {name: _enough(rows) for name, rows in super().shared_rows.items()}

    def curve_rows(self, name: str) -> Task_co:
        return self.analyses[name].rows  # only these have a grid that keeps clear of the owner's thresholds

    @cached_property
    def shows_figures(self) -> bool:
        """A search for a reader's own objective ends on any threshold, and two such may lie one row apart."""
        if self.footing.kind == "own" and not self.footing.searched_alike:
            return True
        with suppress(InputError):  # the owner may have stated no costs
            owners_view = replace(self.base.terms.view, footing=self.footing.kind)
            owners = ModelComparison(Analysis(self.dataset, owners_view))
            return (self.view.positive, self.footing.objective) == (owners.view.positive, owners.footing.objective)
        return False


@cached_recently
def _levelled(dataset: Dataset, view: View) -> list[tuple[str, float]]:
    """Each model's threshold on every equal footing that the owner's view allows."""
    thresholds = []
    for footing in FOOTINGS:
        with suppress(InputError):  # only that comparison then fails, and it says why
            comparison = ModelComparison(Analysis(dataset, replace(view, footing=footing)))
            at_footing = {name: comparison.threshold(name) for name in comparison.summaries}
            thresholds += [(name, value) for name, value in at_footing.items() if value is not None]
    return thresholds


def _enough(rows: Task_co) -> Task_co:  # type: ignore[misc]
    """Refuses rows that are too few to hide each one."""
    if rows.unit_count >= SMALLEST_GROUP:
        return rows
    if rows.units is None:
        cause = message(
            "This view has under {count} rows, so its numbers would give single ones away.", count=SMALLEST_GROUP
        )
    else:
        cause = message(
            "This view has under {count} units, so its numbers would give single ones away.", count=SMALLEST_GROUP
        )
    cure = message("Its owner can remove a filter, or include the rows.")
    raise WithheldError(sentences(cause, cure), with_rows=())


def _rounded_slice(weak: Slice) -> Slice:
    spot, lag = weak.blind_spot, weak.lag
    if spot is not None:
        whole, *thirds = map(_rounded_part, (spot.whole, *spot.thirds))
        spot = replace(spot, whole=whole, thirds=tuple(thirds), gain=significant(spot.gain, 2))
    if lag is not None:
        lag = replace(lag, model=significant(lag.model), baseline=significant(lag.baseline))
    return replace(weak, weaknesses=tuple(map(_rounded, weak.weaknesses)), blind_spot=spot, lag=lag)


def _rounded_part(part: Part) -> Part:
    return Part(part.rows, *map(significant, (part.expected, part.observed, part.low, part.high)))


def _rounded(weakness: Weakness) -> Weakness:
    """Means no more exact than they are drawn."""
    if weakness.bias is None:  # rates of yes or no are ratios of counts, and stay exact
        return weakness
    return replace(
        weakness,
        rate=significant(weakness.rate),
        low=significant(weakness.low),
        high=significant(weakness.high),
        rate_elsewhere=significant(weakness.rate_elsewhere),
        excess=significant(weakness.excess),
        bias=significant(weakness.bias),
    )


def comparison_of(analysis: Analysis[Task_co]) -> ModelComparison[Task_co]:
    """The comparison that whoever has this analysis may see."""
    return RowlessComparison(analysis) if isinstance(analysis, RowlessAnalysis) else ModelComparison(analysis)
