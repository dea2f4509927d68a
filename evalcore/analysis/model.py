"""One model under one view. Everything is computed when first asked for."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from evalcore.analysis.errors.mistakes import RowFilter, Selection, select
from evalcore.analysis.errors.residuals import Residuals, residual_bins
from evalcore.analysis.groups.gaps import GroupEstimates
from evalcore.analysis.groups.splitting import Group, split_rows, usual_bins
from evalcore.analysis.remarks import remarks
from evalcore.analysis.slices.findings import Slices, weak_slices
from evalcore.analysis.thresholds.grid import GRID_SIZE, fine_grid, histogram_edges
from evalcore.analysis.thresholds.objective import Optimum, objective_of, optimize
from evalcore.analysis.thresholds.rule import DecisionRule, decision_rule
from evalcore.data.conditions import Condition
from evalcore.data.dataset import Dataset
from evalcore.data.labels import find_class
from evalcore.data.predictions import Predictions
from evalcore.data.view import View
from evalcore.errors import Notice
from evalcore.metrics.calibration import Reliability, reliability
from evalcore.metrics.catalogue import BINARY, find_metric, metrics_for
from evalcore.metrics.metric import Metric
from evalcore.stats.estimate import Estimate
from evalcore.stats.summary import Summary
from evalcore.util.arrays import Floats
from evalcore.util.cache import cached_property

MOST_POINTS = 2_000  # in a scatter plot


@dataclass(frozen=True, eq=False)
class Analysis:
    """What the owner sees. `evalcore.analysis.privacy` has the subclasses for other readers."""

    dataset: Dataset
    view: View
    shows_rows: ClassVar[bool] = True

    def changed(self, **changes: Any) -> Self:
        """This analysis under a view with other settings."""
        return replace(self, view=replace(self.view, **changes))

    @property
    def original(self) -> Predictions:
        return self.dataset.model(self.view.model)

    @cached_property
    def whole(self) -> Predictions:
        """The unfiltered rows, with the view's positive class."""
        rows = self.original
        if self.view.positive is None or not rows.has_classes:
            return rows
        return rows.against_rest(rows.classes.index(find_class(self.view.positive, rows.classes)))

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        return tuple(Condition.parse(text, self.dataset.table) for text in self.view.where)

    @cached_property
    def rows(self) -> Predictions:
        return self.whole.where(self.conditions)

    @cached_property
    def rule(self) -> DecisionRule:
        return decision_rule(self.whole, self.view)

    @cached_property
    def summary(self) -> Summary:
        return self.rule.apply(self.rows)

    @property
    def positive(self) -> str | None:
        return None if self.whole.positive is None else self.whole.classes[self.whole.positive]

    @property
    def threshold(self) -> float | None:
        """The one threshold in force. None if the file's predictions stand, or labels have different ones."""
        values = {value for _, value in self.rule.thresholds}
        is_for_all = self.positive is not None or len(self.rule.thresholds) == len(self.whole.classes)
        return values.pop() if len(values) == 1 and is_for_all else None

    @cached_property
    def catalogue(self) -> dict[str, Metric]:
        return metrics_for(self.rows, self.view.beta)

    @property
    def class_catalogue(self) -> dict[str, Metric]:
        """The metrics of a per-class table. Two classes share one ranking, so it is not repeated for each."""
        has_rankings = self.positive is None and self.rows.has_all_scores
        return {
            key: metric
            for key, metric in self.catalogue.items()
            if metric.per_class and metric.tasks != BINARY and (metric.uses_threshold or has_rankings)
        }

    def metric(self, key: str, label: str | None = None) -> Estimate:
        """One metric, over all classes or for the class `label`."""
        metric = find_metric(key, self.catalogue if label is None else self.class_catalogue)
        code = None if label is None else self.rows.classes.index(find_class(label, self.rows.classes))
        return metric.estimate(self.summary, self.view.average, code)

    def baseline(self, key: str) -> float | None:
        """What the task's baseline, such as always guessing the commonest class, would score."""
        summary = DecisionRule().apply(self.rows.baseline()[1])
        value = self.catalogue[key].estimate(summary, self.view.average).value
        scale = self.catalogue["mae"].estimate(summary).value if key == "bias" else 1
        return value if value is None or abs(value) > 1e-12 * (scale or 1) else 0.0  # an exact zero, but for rounding

    @cached_property
    def notices(self) -> list[Notice]:
        start = Notice("The scores are not probabilities, so the threshold starts where F1 is best on these rows.")
        return [*self.original.notices, *remarks(self.summary, self.view.average), *[start] * self.rule.is_at_best_f1]

    @property
    def other_columns(self) -> tuple[str, ...]:
        return tuple(self.dataset.other_columns)

    @property
    def row_columns(self) -> list[str]:
        """The columns that a row may show."""
        return self.dataset.table.names

    def select(self, chosen: RowFilter) -> Selection:
        return select(self.summary, replace(chosen, searched=tuple(self.row_columns)))

    def grid(self, rows: Predictions, most: int = GRID_SIZE) -> Floats:
        """The thresholds at which curves and sliders show the outcome on these rows."""
        return fine_grid(rows, most)

    def histogram_edges(self, grid: Floats) -> Floats:
        return histogram_edges(self.rows)

    def optimum(self) -> Optimum:
        """The best threshold for the view's objective."""
        self.rows.score  # noqa: B018 (it says what a threshold needs)
        return optimize(self.rows, objective_of(self.view))

    def reliability(self, rows: Predictions) -> Reliability:
        return reliability(rows)

    def residuals(self) -> Residuals:
        return replace(residual_bins(self.rows), points=self.rows if len(self.rows) <= MOST_POINTS else None)

    def bins(self, column: str) -> str:
        return self.view.bins_of(column) or usual_bins(self.rows, self.dataset.table[column])

    def groups(self, column: str) -> list[tuple[Group, Summary]]:
        return [(group, self.rule.apply(group.rows)) for group in self._split(column)]

    def _split(self, column: str) -> list[Group]:
        return split_rows(self.rows, column, self.bins(column))

    def by_group(self, column: str, key: str) -> GroupEstimates:
        metric = find_metric(key, self.catalogue)
        estimates = [(group, metric.estimate(part, self.view.average)) for group, part in self.groups(column)]
        return GroupEstimates(column, self.bins(column), metric, self.metric(key).value, estimates)

    def weak_slices(self) -> Slices:
        """Every column is searched, so that a reader gets the owner's numbers for the slices that they may see."""
        return self.disclosed(weak_slices(self.summary, tuple(self.dataset.other_columns)))

    def disclosed(self, slices: Slices) -> Slices:
        return slices
