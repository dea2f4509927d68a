"""One model under one view. Everything is computed when first asked for."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Generic, Self, cast

import numpy as np

from evalcore.analysis.baselines import Baseline, best_baseline
from evalcore.analysis.errors.mistakes import RowFilter, Selection, select
from evalcore.analysis.errors.residuals import Residuals, residual_bins
from evalcore.analysis.groups.gaps import GroupEstimates
from evalcore.analysis.groups.keywords import cluster_keywords, is_prose
from evalcore.analysis.groups.splitting import Group, split_rows, usual_bins
from evalcore.analysis.rules.fitters import fitter_of
from evalcore.analysis.rules.fitting import RuleFit, fingerprint
from evalcore.analysis.rules.sources import Sources
from evalcore.analysis.slices import Scope, Slice, Slices, cell_slices, weak_slices
from evalcore.analysis.thresholds.grid import GRID_SIZE, fine_grid
from evalcore.analysis.thresholds.objective import Optimum, optimize
from evalcore.analysis.thresholds.rule import DecisionRule, decision_rule, search_for_class
from evalcore.data.prices import Prices
from evalcore.data.words import Words
from evalcore.dataset import Dataset
from evalcore.errors import InputError, Notice
from evalcore.metrics.calibration import Reliability, reliability
from evalcore.metrics.catalogue import find_metric, metrics_for
from evalcore.metrics.metric import Metric
from evalcore.metrics.tasks.classification import BINARY
from evalcore.rules.rule import Rule
from evalcore.stats.estimate import Estimate
from evalcore.stats.summary import Summary
from evalcore.tables.conditions import Condition
from evalcore.tables.labels import find_class
from evalcore.tables.table import CLUSTER
from evalcore.tasks.binary import Binary
from evalcore.tasks.classification import Classification
from evalcore.tasks.decisions import AnswerFilter, Task_co
from evalcore.tasks.many_classes import ManyClasses
from evalcore.tasks.predictions import COST_PER_ROW, Predictions
from evalcore.tasks.regression import Regression
from evalcore.tasks.single_label import SingleLabel
from evalcore.tasks.unit_groups import UnitGroups
from evalcore.util.arrays import Floats
from evalcore.util.cache import cached, cached_property, cached_recently
from evalcore.util.messages import message
from evalcore.util.threads import each_of
from evalcore.util.wording import COMMA, listed, quoted, separated
from evalcore.view.choices import ALL, TEST, VALIDATION
from evalcore.view.needs import Need
from evalcore.view.view import SETTINGS, View

MOST_POINTS = 2_000  # in a scatter plot
_MOST_RIVALS = 9  # other models that have a say in which labels are suspect


@dataclass(frozen=True, eq=False)
class Analysis(Generic[Task_co]):
    """What the owner sees. `evalcore.analysis.privacy` has the subclasses for other readers."""

    dataset: Dataset
    view: View
    shows_rows: ClassVar[bool] = True

    def changed(self, **changes: Any) -> Self:
        """This analysis under a view with other settings."""
        return replace(self, view=replace(self.view, **changes))

    @property
    def unrestricted(self) -> "Analysis[Task_co]":
        """The owner's analysis under this view. Every verdict rests on it, so that readers get the owner's."""
        return self

    @property
    def original(self) -> Predictions:
        return self.dataset.model(self.view.model)

    @cached_property
    def whole(self) -> Task_co:
        """The unfiltered rows, with the view's words and positive class."""
        rows, view = self.original, self.view
        words = Words.of(view.nouns) if view.nouns else rows.words
        words = replace(words, names=view.names, labels=view.labels, currency=view.currency or "")
        if self.view.rule is not None and self.applied_rule is not None:
            rows = _under_rule(self.dataset, rows.name, self.view.rule)
        return cast("Task_co", rows.worded(words).under(self.view))

    @cached_property
    def applied_rule(self) -> Rule | None:
        """The view's rule, if it is this model's. The only model takes it under any name, as each week's run must."""
        if self.view.rule is None:
            return None
        rule, models = Rule.from_text(self.view.rule), self.dataset.models
        name = self.dataset.model_names.get(rule.model)
        if name is None and len(models) > 1:
            raise InputError(
                message(
                    "The rule is for {model}, and the models are {models}.",
                    model=quoted(rule.model),
                    models=listed(models),
                ),
                rule=(),
            )
        return rule if name in (None, self.original.name) else None

    @property
    def rule_fit(self) -> RuleFit:
        """The rule that this view's objective asks for, fitted afresh."""
        return _rule_fit(self.dataset, self.original.name, self.view.for_fitting(self.original.name))

    @cached_property
    def as_rule_was_fitted(self) -> "Analysis | None":
        """The analysis whose `rule_fit` gives the applied rule. None if that came from other rows."""
        if self.applied_rule is None:
            return None
        view = replace(
            View.from_text(self.applied_rule.settings),
            model=self.original.name,
            nouns=self.view.nouns,
            names=self.view.names,
            labels=self.view.labels,
            currency=self.view.currency,
        )
        with suppress(InputError):
            fitting = Analysis[Predictions](self.dataset, view)
            if fitting.rule_fit.rule == self.applied_rule:
                return fitting
        return None

    def against_rest(self, label: str) -> "Analysis[Binary]":
        return cast("Analysis[Binary]", self.changed(positive=label))

    def for_threshold(self) -> "Analysis[Binary]":
        """This analysis as one of a binary task with scores. An error says what is lacking."""
        self.whole.for_threshold()
        return cast("Analysis[Binary]", self)

    @cached_property
    def offers(self) -> set[Need]:
        """The needs of options that the task, the files and the other settings meet."""
        view = self.view
        is_met = {
            Need.BOTH_FLAG_COSTS: view.has_costs,
            Need.BOTH_UNIT_COSTS: None not in (view.cost_over, view.cost_under),
            Need.SEVERAL_MODELS: len(self.dataset.models) > 1,
            Need.GIVEN_THRESHOLD: bool(view.thresholds),
            Need.MINIMUM: view.objective.has_minimum,
            Need.GROUPS: view.by is not None,
        }
        return self.whole.offers(view) | {need for need in is_met if is_met[need]}

    def obeys(self, setting: str) -> bool:
        """Whether that setting of the view has an effect here."""
        return self.offers.issuperset(SETTINGS[setting].needs)

    @property
    def prices(self) -> Prices | None:
        return self.whole.prices(self.view)

    def check_prices(self) -> None:
        """Refuses a class or a row that has no cost."""
        if self.prices is not None and not self.prices.are_plain_numbers:
            self.rows.row_costs(self.summary.predicted, self.prices)

    @property
    def leading_metrics(self) -> list[str]:
        return self.rows.leading_metrics() if self.prices is None else self.rows.leading_metrics_with_costs()

    @property
    def verdict_metric(self) -> str:
        """The cost per row is the file's, so it does not decide where another positive rate is expected."""
        return COST_PER_ROW if self.prices and self.view.prevalence is None else self.rows.verdict_metric()

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        return tuple(Condition.parse(text, self.dataset.table) for text in self.view.where)

    @cached_property
    def _split_filter(self) -> tuple[Condition, ...]:
        """The filters on the split's own column."""
        split = self.dataset.split
        return tuple(condition for condition in self.conditions if split and condition.column == split.column)

    @cached_property
    def parts_shown(self) -> list[str]:
        """The parts of the split that the rows come from. A filter on its column has the last word."""
        split = self.dataset.split
        if split is None:
            return []
        if self._split_filter:
            filtered = self.whole.where(self._split_filter)
            return [
                part for part, condition in split.parts.items() if filtered.own(condition.matches(filtered.table)).any()
            ]
        if self.view.part == ALL:
            return list(split.parts)
        return [self.view.part if self.view.part in split.parts else split.reported]

    @property
    def part(self) -> str | None:
        return self.parts_shown[0] if len(self.parts_shown) == 1 else None

    def rows_of(self, part: str | None, conditions: tuple[Condition, ...] | None = None) -> Task_co:
        """One part of the split, or all rows. Unless others are given, the filters on other columns apply."""
        if conditions is None:
            conditions = tuple(c for c in self.conditions if c not in self._split_filter)
        split = self.dataset.split
        rows = self.whole
        if split is not None and part is not None:
            rows = rows.part(split.parts[part])
        rows = rows.where(conditions)
        if self.view.per_unit is None or rows.units is None:
            return rows
        return rows.per_unit(self.view.per_unit, self.dataset.unit_words.noun)

    @cached_property
    def rows(self) -> Task_co:
        return self.rows_of(self.part, self.conditions)

    def validation(self, conditions: tuple[Condition, ...] | None = None) -> Task_co | None:
        """The rows to choose a threshold on, while the test rows are shown."""
        with suppress(InputError):  # the filter may leave none
            if self.part == TEST and self.dataset.split and VALIDATION in self.dataset.split.parts:
                return self.rows_of(VALIDATION, conditions)
        return None

    @cached_property
    def rule(self) -> DecisionRule:
        return decision_rule(self.rows_of(self.part, ()), self.view, lambda: self.validation(()))

    @cached_property
    def fair_rule(self: "Analysis[Classification]") -> DecisionRule:
        """`rule`, with any threshold that was searched on these very rows fitted on other rows instead."""
        rule = self.rule
        for code, value in rule.thresholds:
            objective = self.view.searched_for(self.whole.name, self.whole.classes[code])
            if objective is not None:
                best = search_for_class(self.rows, code, objective, self.validation())
                if value == best.neat(best.threshold):
                    rule = rule.with_searched(code, best, value)
        return rule

    @cached_property
    def summary(self) -> Summary[Task_co]:
        return self.rule.apply(self.rows)

    @property
    def is_threshold_chosen(self) -> bool:
        """Whether a binary model's threshold was set, by hand or by a rule, and is not the default."""
        rows = self.whole
        return isinstance(rows, Binary) and (
            self.view.threshold(rows.name, rows.classes[1]) is not None or self.applied_rule is not None
        )

    @property
    def threshold(self) -> float | None:
        """The one threshold in force. None if the file's predictions stand, or labels have different ones."""
        values = {value for _, value in self.rule.thresholds}
        is_for_all = len(self.rule.thresholds) == self.whole.decisions_per_row
        return values.pop() if len(values) == 1 and is_for_all else None

    @cached_property
    def catalogue(self) -> dict[str, Metric]:
        return metrics_for(self.rows, self.view.beta, self.prices)

    @property
    def class_catalogue(self) -> dict[str, Metric]:
        """The metrics of a per-class table. Two classes share one ranking, so it is not repeated for each."""
        has_rankings = isinstance(self.rows, ManyClasses) and self.rows.has_all_scores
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

    def blind_guess(self, key: str) -> Baseline | None:
        """The best by this metric of the answers that ignore the row, if the task has any."""
        prices = self.prices if key == COST_PER_ROW else None
        return best_baseline(self.rows, self.catalogue[key], self.view.average, prices)

    def baseline(self, key: str) -> float | None:
        guess = self.blind_guess(key)
        return None if guess is None else guess.value

    def disclosed_notice(self, notice: Notice) -> Notice:
        return notice

    @property
    def other_columns(self) -> tuple[str, ...]:
        return tuple(self.dataset.other_columns)

    @property
    def row_columns(self) -> list[str]:
        """The columns that a row may show."""
        return self.dataset.table.names

    def select(self, chosen: RowFilter) -> Selection:
        rivals = self._rivals if chosen.suspects else ()
        return select(
            self.summary, replace(chosen, searched=tuple(self.row_columns), prices=self.prices, rivals=rivals)
        )

    @cached_property
    def _rivals(self) -> tuple[Summary, ...]:
        summaries = []
        for name in [name for name in self.dataset.models if name != self.original.name][:_MOST_RIVALS]:
            with suppress(InputError):  # the filter may leave it no row
                summaries.append(self.changed(model=name).summary)
        return tuple(summaries)

    def grid(self, rows: Binary, most: int = GRID_SIZE) -> Floats:
        """The thresholds at which curves and sliders show the outcome on these rows."""
        return fine_grid(rows, most)

    def optimum(self) -> Optimum:
        """The best threshold for the view's objective."""
        binary = self.for_threshold()
        return optimize(binary.rows, self.view.objective, None, binary.validation())

    def reliability(self, rows: SingleLabel) -> Reliability:
        return reliability(rows)

    def residuals(self: "Analysis[Regression]") -> Residuals:
        return replace(residual_bins(self.rows), points=self.rows if len(self.rows) <= MOST_POINTS else None)

    def bins(self, column: str) -> str:
        return self.view.bins_of(column) or usual_bins(self.rows, self.dataset.table[column])

    def groups(self, column: str) -> list[tuple[Group, Summary]]:
        if column in self._varying_columns:
            raise InputError(
                message(
                    "{column} differs between the rows of a unit, so it cannot group units.", column=quoted(column)
                ),
                by=(),
            )
        groups = self.split(column, self.bins(column))
        if column == CLUSTER:
            groups = [replace(group, title=self._cluster_title(group.label)) for group in groups]
        return [(group, self.rule.apply(group.rows)) for group in groups]

    def _cluster_title(self, cluster: str) -> str:
        keywords = self._cluster_keywords.get(cluster)
        if not keywords:
            return cluster
        return message("{cluster}: {keywords}", cluster=cluster, keywords=separated(COMMA, keywords))

    @cached_property
    def _cluster_keywords(self) -> dict[str, tuple[str, ...]]:
        """From the first column of prose that this reader may see."""
        table = self.dataset.table
        name = next((name for name in self.other_columns if name not in table.derived and is_prose(table[name])), None)
        return {} if name is None else cluster_keywords(self.rows, name)

    def rows_to_group(self, column: str) -> Task_co:
        """Grouping by the split's column shows all its parts."""
        is_split = self.dataset.split is not None and column == self.dataset.split.column
        return self.rows_of(None, self.conditions) if is_split else self.rows

    def by_part(self) -> dict[str, Summary[Task_co]]:
        summaries = {}
        for part in self.dataset.split.parts if self.dataset.split else ():
            with suppress(InputError):  # the filter may leave none
                summaries[part] = self.rule.apply(self.rows_of(part))
        return summaries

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
        """The columns in which to seek weak slices. A single unit or seed is no pattern, so theirs are skipped."""
        skipped = {*self._varying_columns, self.dataset.unit, *self.dataset.roles.runs}
        if self.dataset.split and self.part:
            skipped.add(self.dataset.split.column)
        return tuple(name for name in self.dataset.other_columns if name not in skipped)

    def split(self, column: str, bins: str) -> list[Group]:
        return split_rows(self.rows_to_group(column), column, bins)

    def by_group(self, column: str, key: str) -> GroupEstimates:
        metric = find_metric(key, self.catalogue)
        groups = self.groups(column)
        group_estimates = each_of(lambda pair: metric.estimate(pair[1], self.view.average), groups, len(self.rows))
        estimates = [(group, estimate) for (group, _), estimate in zip(groups, group_estimates, strict=True)]
        return GroupEstimates(column, self.bins(column), metric, self.metric(key).value, estimates)

    @property
    def scope(self) -> Scope:
        """Every column is searched, so that a reader gets the owner's numbers for the slices that they may see."""
        view, table = self.unrestricted.view, self.dataset.table
        ignored = (*view.ignored, *(f"hour({name})" for name in view.ignored))
        rivals = (model for model in self.dataset.roles.models if model.name != self.original.name)
        scores = (name for model in rivals for name in (*model.scores, *model.prediction) if name in table.names)
        return Scope(self.searched_columns, ignored, view.included, () if self.dataset.is_long else tuple(scores))

    @cached_property
    def own_slices(self) -> tuple[Condition, ...]:
        """Without those whose column these files lack, as a later run of a project may."""
        conditions = []
        for text in self.unrestricted.view.slices:
            with suppress(InputError):
                conditions.append(Condition.parse(text, self.dataset.table))
        return tuple(condition for condition in conditions if condition.column in self.dataset.other_columns)

    def check_own_slices(self) -> None:
        """Refuses a pattern or a value that cannot be read."""
        for condition in self.own_slices:
            condition.matches(self.dataset.table)

    def weak_slices(self) -> Slices:
        return self.disclosed(weak_slices(self.summary, self.scope, self.prices, self.own_slices))

    def cell_slices(self, cell: AnswerFilter) -> Slices:
        """What sets the rows in one cell of the confusion matrix apart from the rest of their true class."""
        return self.disclosed(cell_slices(self.summary, cell, self.scope))

    def disclosed(self, slices: Slices) -> Slices:
        """The slices as this reader may see them. The owner sees all."""
        return replace(slices, found=list(map(self._worded, slices.found)), own=list(map(self._worded, slices.own)))

    def _worded(self, weak: Slice) -> Slice:
        cluster = next((condition.value for condition in weak.conditions if condition.column == CLUSTER), None)
        keywords = () if cluster is None else self._cluster_keywords.get(cluster, ())
        return replace(weak, keywords=keywords, words=Words(labels=self.view.labels))


@cached_recently
def _rule_fit(dataset: Dataset, model: str, view: View) -> RuleFit:
    analysis = Analysis(dataset, replace(view, model=model))
    if view.per_unit is not None:
        raise InputError(
            message("A rule decides each row, so it cannot be fitted on one decision for each unit."), per_unit=()
        )
    if not analysis.original.is_same_task(analysis.whole) and len(analysis.original.classes) > 2:
        raise InputError(
            message("A rule is for all the classes. For one against the rest, choose the task binary."), task=["binary"]
        )
    return RuleFit(analysis.rows, analysis.validation(), view, Sources(dataset, model), analysis.scope)


@cached_recently
def _under_rule(dataset: Dataset, model: str, text: str) -> Predictions:
    """Any rows that fitted the rule are decided by rules that were fitted without them."""
    rule, rows = Rule.from_text(text), dataset.model(model)
    if lacking := [name for name in rule.inputs if dataset.table.get(name) is None]:
        raise InputError(
            message("The rule needs the column {columns}, which the file lacks.", columns=listed(lacking)), rule=()
        )
    fitter = fitter_of(rows, View())
    outputs, fit = fitter.outputs(rule, rows), None
    with suppress(InputError):  # another file need not have that filter's column
        fit = _rule_fit(dataset, model, View.from_text(rule.settings))
    if fit is not None and fingerprint(fit.fitting_rows) == rule.fitted_on:
        if replace(fit.rule, model=rule.model, truth=rule.truth) == rule:
            places = fit.fitting_rows.places(np.arange(len(fit.fitting_rows)))
            members = np.searchsorted(rows.places(np.arange(len(rows))), places)
            for name, values in fit.cross_fitted("whole").items():
                outputs[name][members] = values
            if fit.validation is None:
                text = message(
                    "These rows fitted the rule, so each is decided by a like rule that was fitted without it."
                )
                rows = rows.changed(notices=(*rows.notices, Notice(text)))
        else:
            text = message("The rule was fitted on some of these rows and then changed, so the figures may flatter it.")
            rows = rows.changed(notices=(*rows.notices, Notice(text, is_warning=True)))
    ruled: Predictions = fitter.with_outputs(rule, rows, outputs)
    return ruled


@cached
def _varying(rows: Predictions, columns: tuple[str, ...]) -> tuple[str, ...]:
    assert rows.units is not None
    units = UnitGroups(rows.units, None, "max")
    return tuple(name for name in columns if units.varies(rows.own(rows.table[name].levels.codes)))
