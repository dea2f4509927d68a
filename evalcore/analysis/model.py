"""One model under one view. Everything is computed when first asked for."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from evalcore.analysis.errors.mistakes import RowFilter, Selection, select
from evalcore.analysis.errors.residuals import Residuals, residual_bins
from evalcore.analysis.groups.gaps import GroupEstimates
from evalcore.analysis.groups.splitting import Group, split_rows, usual_bins
from evalcore.analysis.remarks import remarks
from evalcore.analysis.slices.findings import Slices, weak_slices
from evalcore.analysis.thresholds.grid import GRID_SIZE, fine_grid
from evalcore.analysis.thresholds.objective import Optimum, objective_of, optimize
from evalcore.analysis.thresholds.rule import DecisionRule, decision_rule
from evalcore.data.prices import Prices
from evalcore.data.split import ALL, TEST, TRAIN, VALIDATION
from evalcore.data.view import View
from evalcore.data.words import Words
from evalcore.dataset import Dataset
from evalcore.errors import InputError, Notice, UndefinedError
from evalcore.metrics.calibration import Reliability, reliability
from evalcore.metrics.catalogue import BINARY, COST_PER_ROW, find_metric, metrics_for
from evalcore.metrics.metric import Metric
from evalcore.stats.estimate import Estimate
from evalcore.stats.summary import Summary
from evalcore.tables.conditions import Condition
from evalcore.tables.labels import find_class
from evalcore.tasks.predictions import Predictions
from evalcore.tasks.unit_groups import UnitGroups
from evalcore.util.arrays import Floats
from evalcore.util.cache import cached, cached_property
from evalcore.util.threads import each_of
from evalcore.util.wording import quoted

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
    def unrestricted(self) -> "Analysis":
        """The owner's analysis under this view. Every verdict rests on it, so that readers get the owner's."""
        return self

    @property
    def original(self) -> Predictions:
        return self.dataset.model(self.view.model)

    @cached_property
    def whole(self) -> Predictions:
        """The unfiltered rows, with the view's positive class."""
        nouns = Words.plural_of(self.view.nouns) if self.view.nouns else self.original.words.nouns
        rows = self.original.worded(Words(nouns, self.view.names))
        if self.view.positive is None or not rows.has_classes:
            return self._at_least_cost(rows) if self.view.least_cost else rows
        return rows.against_rest(rows.classes.index(find_class(self.view.positive, rows.classes)))

    def _at_least_cost(self, rows: Predictions) -> Predictions:
        """A model without probabilities keeps its own answers."""
        with suppress(UndefinedError):
            return rows if (prices := rows.prices(self.view)) is None else rows.at_least_cost(prices)
        return rows

    @property
    def prices(self) -> Prices | None:
        return self.whole.prices(self.view)

    @property
    def leading_metrics(self) -> list[str]:
        keys = self.rows.leading_metrics()
        return keys if self.prices is None or self.positive is not None else [COST_PER_ROW, *keys[:4]]

    @property
    def verdict_metric(self) -> str:
        """The cost per row is the file's, so it does not decide where another positive rate is expected."""
        return COST_PER_ROW if self.prices and self.view.prevalence is None else self.rows.verdict_metric()

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        return tuple(Condition.parse(text, self.dataset.table) for text in self.view.where)

    @cached_property
    def _split_filter(self) -> tuple[Condition, ...]:
        return tuple(c for c in self.conditions if self.dataset.split and c.column == self.dataset.split.column)

    @cached_property
    def parts_shown(self) -> list[str]:
        """The parts of the split that the rows come from. A filter on its column has the last word."""
        if (split := self.dataset.split) is None:
            return []
        if self._split_filter:
            kept = self.whole.where(self._split_filter)
            return [part for part, condition in split.parts.items() if kept.own(condition.matches(kept.table)).any()]
        if self.view.part == ALL:
            return list(split.parts)
        return [self.view.part if self.view.part in split.parts else split.reported]

    @property
    def part(self) -> str | None:
        return self.parts_shown[0] if len(self.parts_shown) == 1 else None

    def rows_of(self, part: str | None, conditions: tuple[Condition, ...] | None = None) -> Predictions:
        """One part of the split, or all rows. Unless others are given, the filters on other columns apply."""
        if conditions is None:
            conditions = tuple(c for c in self.conditions if c not in self._split_filter)
        split = self.dataset.split
        rows = (self.whole if split is None or part is None else self.whole.part(split.parts[part])).where(conditions)
        return (
            rows
            if self.view.per_unit is None or rows.units is None
            else rows.per_unit(self.view.per_unit, self.dataset.unit_noun)
        )

    @cached_property
    def rows(self) -> Predictions:
        return self.rows_of(self.part, self.conditions)

    def validation(self, conditions: tuple[Condition, ...] | None = None) -> Predictions | None:
        """The rows to choose a threshold on, while the test rows are shown."""
        with suppress(InputError):  # the filter may leave none
            if self.part == TEST and self.dataset.split and VALIDATION in self.dataset.split.parts:
                return self.rows_of(VALIDATION, conditions)
        return None

    @cached_property
    def rule(self) -> DecisionRule:
        unfiltered = self.rows_of(self.part, ())
        is_searched = unfiltered.predicted is None and not (unfiltered.are_probabilities or unfiltered.are_logits)
        return decision_rule(unfiltered, self.view, self.validation(()) if is_searched else None)

    @cached_property
    def fair_rule(self) -> DecisionRule:
        """`rule`, with any threshold that was searched on these very rows fitted on other rows instead."""
        rule = self.rule
        for code, value in rule.thresholds:
            if (objective := self.view.searched_for(self.whole.name, self.whole.classes[code])) is not None:
                validation = self.validation()
                rows = self.rows.against_rest(code)
                best = optimize(rows, objective_of(objective), None, validation and validation.against_rest(code))
                rule = rule.with_searched(code, best, value) if value == best.neat(best.threshold) else rule
        return rule

    @cached_property
    def summary(self) -> Summary:
        return self.rule.apply(self.rows)

    @property
    def positive(self) -> str | None:
        return None if self.whole.positive is None else self.whole.classes[self.whole.positive]

    @property
    def is_threshold_chosen(self) -> bool:
        """Whether a binary model's threshold was set, and is not the default."""
        return self.positive is not None and self.view.threshold(self.whole.name, self.positive) is not None

    @property
    def threshold(self) -> float | None:
        """The one threshold in force. None if the file's predictions stand, or labels have different ones."""
        values = {value for _, value in self.rule.thresholds}
        is_for_all = self.positive is not None or len(self.rule.thresholds) == len(self.whole.classes)
        return values.pop() if len(values) == 1 and is_for_all else None

    @cached_property
    def catalogue(self) -> dict[str, Metric]:
        return metrics_for(self.rows, self.view.beta, self.prices)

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
        guess = self.rows.baseline()[1]
        if key == COST_PER_ROW and guess.classes:  # a cost may differ from row to row
            guess = self.rows.changed(predicted=np.full(len(self.rows), guess.decide({})[0]))
        summary = DecisionRule().apply(guess)
        value = self.catalogue[key].estimate(summary, self.view.average).value
        scale = self.catalogue["mae"].estimate(summary).value if key == "bias" else 1
        return value if value is None or abs(value) > 1e-12 * (scale or 1) else 0.0  # an exact zero, but for rounding

    @cached_property
    def notices(self) -> list[Notice]:
        return [*self._setup_notices(), *self.original.notices, *remarks(self.summary, self.view.average)]

    def _setup_notices(self) -> Iterator[Notice]:
        if TRAIN in self.parts_shown:
            said = "These are" if self.part else "These rows include"
            yield Notice(
                f"{said} training rows, which flatter the model. Judge it on rows it never saw.", is_warning=True
            )
        if self.view.per_unit and self.whole.classes and self.dataset.unit and _has_mixed_truth(self.whole):
            yield Notice(f"A {self.dataset.unit_noun} counts as being in a class if any of its rows is.")
        if self.view.least_cost and self.whole.predicted is not self.original.predicted and self.positive is None:
            yield Notice("Each row is given the class of least expected cost, and not the model's own answer.")
        if self.rule.is_at_best_f1:
            yield Notice(f"The scores are not probabilities, so the threshold starts where F1 is best{self._chosen_on}")
        elif self.view.searched and self.fair_rule.search and not self.fair_rule.search.validation:
            yield Notice(
                "The threshold was searched on these rows, which flatters them a little. Compare allows for that."
            )

    @property
    def _chosen_on(self) -> str:
        if self.rule.cross_fits:
            return ". Each fifth of the rows is scored at the threshold that the other four choose."
        return " on these rows, which flatters them." if self.rule.is_tuned else " on the validation rows."

    @property
    def other_columns(self) -> tuple[str, ...]:
        return tuple(self.dataset.other_columns)

    @property
    def row_columns(self) -> list[str]:
        """The columns that a row may show."""
        return self.dataset.table.names

    def select(self, chosen: RowFilter) -> Selection:
        return select(self.summary, replace(chosen, searched=tuple(self.row_columns), prices=self.prices))

    def grid(self, rows: Predictions, most: int = GRID_SIZE) -> Floats:
        """The thresholds at which curves and sliders show the outcome on these rows."""
        return fine_grid(rows, most)

    def optimum(self) -> Optimum:
        """The best threshold for the view's objective."""
        self.rows.score  # noqa: B018 (it says what a threshold needs)
        return optimize(self.rows, objective_of(self.view), None, self.validation())

    def reliability(self, rows: Predictions) -> Reliability:
        return reliability(rows)

    def residuals(self) -> Residuals:
        return replace(residual_bins(self.rows), points=self.rows if len(self.rows) <= MOST_POINTS else None)

    def bins(self, column: str) -> str:
        return self.view.bins_of(column) or usual_bins(self.rows, self.dataset.table[column])

    def groups(self, column: str) -> list[tuple[Group, Summary]]:
        if column in self._varying_columns:
            raise InputError(f"{quoted(column)} differs between the rows of a unit, so it cannot group units.", by=())
        return [(group, self.rule.apply(group.rows)) for group in self._split(column)]

    def rows_to_group(self, column: str) -> Predictions:
        """Grouping by the split's column shows all its parts."""
        is_split = self.dataset.split is not None and column == self.dataset.split.column
        return self.rows_of(None, self.conditions) if is_split else self.rows

    def by_part(self) -> dict[str, Summary]:
        found = {}
        for part in self.dataset.split.parts if self.dataset.split else ():
            with suppress(InputError):  # the filter may leave none
                found[part] = self.rule.apply(self.rows_of(part))
        return found

    @property
    def _varying_columns(self) -> tuple[str, ...]:
        """With one decision for each unit, the columns that have no one value for it."""
        if self.view.per_unit is None or self.whole.units is None:
            return ()
        return _varying(self.changed(per_unit=None).rows, tuple(self.dataset.other_columns))

    @property
    def run_columns(self) -> list[str]:
        """The columns of seeds and folds that can be shown."""
        return [name for name in self.dataset.roles.runs if name in self.other_columns and not self.view.per_unit]

    @property
    def searched_columns(self) -> tuple[str, ...]:
        """A single unit or seed is no pattern."""
        skipped = {*self._varying_columns, self.dataset.unit, *self.dataset.roles.runs}
        skipped |= {self.dataset.split.column} if self.dataset.split and self.part else set()
        return tuple(name for name in self.dataset.other_columns if name not in skipped)

    def _split(self, column: str) -> list[Group]:
        return split_rows(self.rows_to_group(column), column, self.bins(column))

    def by_group(self, column: str, key: str) -> GroupEstimates:
        metric = find_metric(key, self.catalogue)
        groups = self.groups(column)
        each = each_of(lambda pair: metric.estimate(pair[1], self.view.average), groups, len(self.rows))
        estimates = [(group, estimate) for (group, _), estimate in zip(groups, each, strict=True)]
        return GroupEstimates(column, self.bins(column), metric, self.metric(key).value, estimates)

    def weak_slices(self) -> Slices:
        """Every column is searched, so that a reader gets the owner's numbers for the slices that they may see."""
        return self.disclosed(weak_slices(self.summary, self.searched_columns, self.prices))

    def disclosed(self, slices: Slices) -> Slices:
        return slices


@cached
def _varying(rows: Predictions, columns: tuple[str, ...]) -> tuple[str, ...]:
    assert rows.units is not None
    pool = UnitGroups(rows.units, None, "max")
    return tuple(name for name in columns if pool.varies(rows.own(rows.table[name].levels.codes)))


@cached
def _has_mixed_truth(rows: Predictions) -> bool:
    return rows.units is not None and UnitGroups(rows.units, None, "max").varies(rows.truth)
