"""Each model's arrays as its task's `Predictions`, without the rows that lack a value."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import reduce

import numpy as np

from evalcore.data.roles import Roles
from evalcore.errors import InputError, Notice
from evalcore.reading.arrays.outputs import Arrays, ModelArrays, finite_numbers
from evalcore.reading.guessing.target import seeks_one_class
from evalcore.reading.joining import Aligned
from evalcore.reading.labels.label_sets import flags
from evalcore.reading.late_labels import were_selected
from evalcore.tables.column import Column
from evalcore.tables.table import Table
from evalcore.tasks import TASKS
from evalcore.tasks.forecast import Forecast
from evalcore.tasks.multiclass import Multiclass
from evalcore.tasks.predictions import Predictions
from evalcore.tasks.regression import Regression
from evalcore.tasks.row_set import LeftOut
from evalcore.util.arrays import Bools, Floats
from evalcore.util.cache import cached_property
from evalcore.util.messages import message
from evalcore.util.wording import listed


def task_of(arrays: Arrays) -> type[Predictions]:
    task = TASKS[arrays.task]
    return Forecast if task is Regression and any(model.quantiles for model in arrays.models) else task


def own_columns(table: Table, task: type[Predictions]) -> dict[str, Column]:
    """Those that the task needs beside the truth, by the field that each fills."""
    columns = {}
    for field, wanted in task.own_columns().items():
        column = next((column for column in table if column.header.casefold() in wanted.headers), None)
        if column is None:
            raise InputError(
                message(
                    "The task “{task}” needs a column named {columns}.",
                    task=task.task,
                    columns=listed(wanted.headers, last="or"),
                )
            )
        columns[field] = column
    return columns


@dataclass(frozen=True, eq=False)
class SharedRows:
    """What all the models have in common, with a value for each row of the `table`.

    If it `fills_gaps`, a model gets the worst answer on each row that it skipped.
    """

    task: type[Predictions]
    table: Table
    arrays: Arrays
    weights: Floats | None
    counts: Floats | None
    own_columns: Mapping[str, Column]
    notices: tuple[Notice, ...]
    fills_gaps: bool = False

    def predictions(self, name: str, outputs: ModelArrays, file: Aligned, roles: Roles) -> Predictions:
        lacks_output = outputs.gaps if file.places is None else [*outputs.gaps, file.places < 0]
        with_gaps = self._with_gaps(name, outputs)
        rows = _without_gaps(with_gaps, self._lacks_truth, lacks_output, file.strays)
        if self.fills_gaps:
            with_truth = _without_gaps(with_gaps, self._lacks_truth, [], file.strays)
            rows = rows.completed(with_truth).changed(left_out=with_truth.left_out)
        if isinstance(rows, Multiclass) and (seeks_one_class(roles.task) or rows.predicted is None):
            return rows.against_rest(rows.code_of(roles.positive or outputs.score_of or rows.classes[0]))
        return rows

    @cached_property
    def _own_values(self) -> dict[str, Floats]:
        """By field, with NaN for a gap."""
        return {
            field: flags(column) if self._holds_flags(field) else finite_numbers(column)
            for field, column in self.own_columns.items()
        }

    def _holds_flags(self, field: str) -> bool:
        return self.task.own_columns()[field].holds == "flags"

    @cached_property
    def _lacks_truth(self) -> list[Bools]:
        needed = (self.weights, self.counts, *self._own_values.values())
        return [self.arrays.gaps, *(np.isnan(values) for values in needed if values is not None)]

    def _with_gaps(self, name: str, outputs: ModelArrays) -> Predictions:
        """The task takes those of the values for which it has a field."""
        values = {
            **vars(outputs),
            **{field: own == 1 if self._holds_flags(field) else own for field, own in self._own_values.items()},
            "classes": tuple(self.arrays.classes),
            "other_answers": tuple(self.arrays.other_answers),
            "unmeasured": self.arrays.unmeasured,
            "weights": self.weights,
            "counts": self.counts,
            "notices": self.notices,
        }
        declared = {field.name: values[field.name] for field in fields(self.task) if field.name in values}
        return self.task(name, self.table, self.arrays.truth, **declared)


def _without_gaps(rows: Predictions, lacks_truth: list[Bools], lacks_output: list[Bools], strays: int) -> Predictions:
    is_unusable = reduce(np.logical_or, [*lacks_truth, *lacks_output])
    places = np.flatnonzero(is_unusable)
    counts = np.ones(len(places)) if rows.counts is None else np.nan_to_num(rows.counts[places], nan=1)
    has_truth = ~np.logical_or.reduce([gaps[places] for gaps in lacks_truth])
    is_selection = not has_truth.all() and were_selected(
        rows, reduce(np.logical_or, lacks_truth), ~reduce(np.logical_or, lacks_output, np.zeros(len(rows), bool))
    )
    if rows.counts is not None:
        is_unusable = is_unusable | (rows.counts == 0)
    if is_unusable.all() or (rows.sample_weight is not None and not rows.sample_weight[~is_unusable].any()):
        raise InputError(
            message("No row has a truth, the model's output and a weight above zero. Check the choice of columns.")
        )
    if is_unusable.any():
        rows = rows.subset(np.flatnonzero(~is_unusable))
    return replace(rows, left_out=LeftOut(places, counts, has_truth, strays, is_selection))
