"""Who is looking, and so which views and analyses they get."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evalcore.analysis.model import Analysis
from evalcore.analysis.privacy.personal import is_personal
from evalcore.analysis.privacy.shared import RowlessAnalysis, SharedAnalysis, Terms
from evalcore.analysis.slices.population import SMALLEST_GROUP
from evalcore.data.roles import NONE
from evalcore.dataset import Dataset
from evalcore.errors import InputError, WithheldError
from evalcore.tables.conditions import MISSING, ORDERINGS, Condition
from evalcore.tables.profile import profile
from evalcore.tasks.binary import Binary
from evalcore.tasks.discrete import Discrete
from evalcore.tasks.predictions import Predictions
from evalcore.util.cache import cached
from evalcore.util.messages import message
from evalcore.util.wording import listed, quoted
from evalcore.view.objective import Objective
from evalcore.view.setting import Who
from evalcore.view.view import View


def default_columns(dataset: Dataset) -> tuple[str, ...]:
    """Those that describe the cases, and cannot identify a person."""
    return tuple(
        name
        for name in dataset.other_columns
        if name != dataset.unit and not is_personal(dataset.table, name) and not is_answer(dataset, name)
    )


def is_answer(dataset: Dataset, name: str) -> bool:
    """Whether a column without a role once held the truth or a model's output, or is named and filled like one."""
    if name in dataset.roles.former_answers:
        return True
    if name in dataset.table.derived:
        return False
    column, rows = dataset.table[name], dataset.model(None)
    role = profile(column).role
    if role == "score":  # a credit score is an input
        if column.kind != "number":
            return False
        is_outside_0_to_1 = np.abs(column.sample.numbers() - 0.5) > 0.5
        return not is_outside_0_to_1.any()
    if isinstance(rows, Discrete):
        return role in ("truth", "prediction") and set(column.sample.levels.texts) <= set(rows.classes)
    return role == "prediction" and column.kind == "number"


class Audience:
    """The owner, who sees everything. `start` is the view that they open on."""

    shows_rows = True
    start = View()

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset

    def allowed(self, view: View) -> View:
        """The nearest view that this audience may have. Whatever is in an address bar passes through here."""
        return view

    def analysis(self, view: View) -> Analysis:
        return Analysis(self.dataset, view)


class Readers(Audience):
    """Those who get the owner's view with its rows, and some of its other columns."""

    who = Who.READERS_WITH_ROWS

    def __init__(self, dataset: Dataset, view: View, columns: Sequence[str] | None) -> None:
        self.dataset, self.start = dataset, view
        self.terms = Terms(view, default_columns(dataset) if columns is None else tuple(columns))

    def check(self) -> None:
        """Refuses a view that cannot be shared on these terms."""
        stated = (*self.start.objective.cost_columns, self.start.cost_over, self.start.cost_under)
        lacking = {cost for cost in stated if isinstance(cost, str)} - set(self.terms.columns)
        if lacking:
            raise InputError(
                message(
                    "The costs come from {columns}, which readers could work out row by row. Include it among the "
                    "columns, or leave the rows out.",
                    columns=listed(sorted(lacking)),
                ),
                columns=(),
            )

    def allowed(self, view: View) -> View:
        """Every setting stays the owner's unless it says that readers may change it. None may name another column."""
        owners, view = self.start, self.start.as_changed_by(self.who, view)
        added = [
            text for text in view.where if text not in owners.where and self._column_of(text) in self.terms.columns
        ]
        searched = tuple(entry for entry in view.searched if entry in owners.searched or self._may_search(view, entry))
        view = replace(view, where=(*owners.where, *added), searched=searched or owners.searched)
        view = replace(  # an address would name the others
            view,
            ignored=tuple(name for name in view.ignored if name in self.terms.columns),
            included=tuple(name for name in view.included if name in self.terms.columns),
            protected=tuple(name for name in view.protected if name in (*self.terms.columns, NONE)),
            reference=tuple(pair for pair in view.reference if pair[0] in self.terms.columns),
            labels=tuple(pair for pair in view.labels if pair[0] in self._named_columns),
            tables=tuple(name for name in view.tables if name in self.terms.columns),
            slices=tuple(text for text in view.slices if self._column_of(text) in self.terms.columns),
        )
        priced = zip(view.objective.cost_columns, owners.objective.cost_columns, strict=True)
        if any(column not in (None, owners_column, *self._cost_columns) for column, owners_column in priced):
            view = replace(view, cost_fp=owners.cost_fp, cost_fn=owners.cost_fn)
        return view if view.by in self.terms.columns else replace(view, by=None, bins=None)

    @property
    def _named_columns(self) -> set[object]:
        """Those that a reader meets by name."""
        owners = self.start
        costs = (owners.cost_fp, owners.cost_fn, owners.cost_over, owners.cost_under)
        return {*self.terms.columns, *self.dataset.roles.truth, *costs}

    @property
    def _cost_columns(self) -> tuple[str, ...]:
        """Those that a reader may take costs from. Costs from a column add up single rows' values."""
        return self.terms.columns if self.shows_rows else ()

    def _may_search(self, view: View, entry: tuple[str, str, str]) -> bool:
        objective = view.searched_for(*entry[:2]) or Objective()
        return set(objective.cost_columns) <= {None, *self._cost_columns}

    def _column_of(self, text: str) -> str | None:
        try:
            return Condition.parse(text, self.dataset.table).column
        except InputError:
            return None

    def analysis(self, view: View) -> Analysis:
        return SharedAnalysis(self.dataset, self.allowed(view), self.terms)


class RowlessReaders(Readers):
    who = Who.ALL_READERS
    shows_rows = False

    def __init__(self, dataset: Dataset, view: View, columns: Sequence[str] | None) -> None:
        super().__init__(dataset, view, columns)
        if column := self._singling_out():
            raise WithheldError(
                message(
                    "This view's filter picks out a few values of {column}, which may identify a person, so it cannot "
                    "be shown without rows. Its owner can remove the filter, or share that column.",
                    column=quoted(column),
                ),
                columns=[column],
            )

    def _singling_out(self) -> str | None:
        """A personal column that is left out, of which the filter names a value or keeps only a few."""
        if not self.start.where:
            return None
        owners, table = Analysis(self.dataset, self.start), self.dataset.table
        named = {c.column for c in owners.conditions if c.operator not in ORDERINGS and c.value != MISSING}
        for name in self.dataset.other_columns:
            is_withheld = name not in self.terms.columns and is_personal(table, name)
            if is_withheld and (name in named or _has_few_values(owners.rows, name)):
                return name
        return None

    def check(self) -> None:
        self.analysis(self.start).rows  # noqa: B018

    def allowed(self, view: View) -> View:
        view, owners = super().allowed(view), self.start
        # A second way to cut a column, or a binary score turned round, would be finer together with the first.
        if view.by != owners.by:
            view = replace(view, bins=None)
        if isinstance(self.dataset.model(None), Binary):
            view = replace(view, positive=owners.positive)
        thresholds = {(model, label): value for model, label, value in owners.thresholds}
        for model, label, value in view.thresholds:
            if (model, label, value) not in owners.thresholds:
                snapped = self._snapped(view, model, label, value)
                if snapped is not None:
                    thresholds[model, label] = snapped
        return replace(view, thresholds=tuple((*key, value) for key, value in sorted(thresholds.items())))

    def _snapped(self, view: View, model: str, label: str, value: float) -> float | None:
        """The nearest threshold that a reader may set. None if that model and label have no threshold."""
        if model not in self.dataset.models:
            return None
        rows = self.dataset.model(model)
        if label not in rows.classes:
            return None
        positive = view.positive if isinstance(rows, Binary) else label
        analysis = RowlessAnalysis(self.dataset, replace(view, model=model, positive=positive), self.terms)
        try:
            binary = analysis.whole.for_threshold()
        except InputError:
            return None
        if binary.classes[1] != label:
            return None
        return min(analysis.allowed_thresholds(), key=lambda allowed: abs(allowed - value))

    def analysis(self, view: View) -> RowlessAnalysis:
        return RowlessAnalysis(self.dataset, self.allowed(view), self.terms)


@cached
def _has_few_values(rows: Predictions, name: str) -> bool:
    """Whether a filter has left these rows with only a few of the column's values."""
    levels = rows.table[name].levels
    values_left = len(np.flatnonzero(np.bincount(rows.own(levels.codes) + 1)[1:]))
    return rows.size >= SMALLEST_GROUP and 0 < values_left < min(SMALLEST_GROUP, len(levels.values) / 2)


def readers(dataset: Dataset, view: View, *, with_rows: bool, columns: Sequence[str] | None = None) -> Readers:
    """Without `columns`, readers get those that cannot identify a person."""
    audience = Readers if with_rows else RowlessReaders
    return audience(dataset, view, columns)
