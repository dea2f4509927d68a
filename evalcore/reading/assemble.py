"""Tables and roles into a checked dataset."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from evalcore.data.roles import NONE, Model, Roles
from evalcore.dataset import Dataset
from evalcore.errors import AmbiguousError, InputError, Notice
from evalcore.media.album import Album
from evalcore.options import UNANSWERED
from evalcore.reading.agreement import check_same_truth
from evalcore.reading.arrays.multilabel import multilabel_arrays
from evalcore.reading.arrays.outputs import (
    Arrays,
    ModelColumns,
    correctness_arrays,
    finite_numbers,
    regression_arrays,
)
from evalcore.reading.arrays.single_label import single_label_arrays
from evalcore.reading.arrays.tags import tag_arrays, with_entities
from evalcore.reading.describe import describe
from evalcore.reading.doubts import check_answered, check_blanks, check_truth, check_weights, check_wordings, counts_in
from evalcore.reading.experiment.setup import naming_columns, with_setup
from evalcore.reading.experiment.stacking import arranged
from evalcore.reading.experiment.time_series import with_time
from evalcore.reading.guessing.guess import best_reading
from evalcore.reading.guessing.proposals import Hints
from evalcore.reading.guessing.target import TruthColumns
from evalcore.reading.joining import Aligned, align, side_by_side, without_numbered_headers
from evalcore.reading.labels.codebook import without_missing
from evalcore.reading.labels.extraction import BY_CLASS, extracted
from evalcore.reading.labels.label_sets import flags
from evalcore.reading.labels.order import with_order
from evalcore.reading.late_labels import were_strays_selected
from evalcore.reading.media import with_media
from evalcore.reading.shared_rows import SharedRows, own_columns, task_of
from evalcore.reading.unused import unused_notices
from evalcore.tables.column import Column
from evalcore.tables.table import Table
from evalcore.tasks import TASKS
from evalcore.tasks.binary import Binary
from evalcore.tasks.classification import Classification
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Floats
from evalcore.util.messages import message
from evalcore.util.wording import amount, listed, quoted, sentences

_LARGEST_AMOUNT = 1e15  # whole numbers are still exact in a float
# Intervals need powers of the weights, which must not round to zero.
_SMALLEST_TOP_WEIGHT = 1e-15
_SMALLEST_WEIGHT_RATIO = 1e-30


def line_up(tables: Sequence[Table], ids: Sequence[str], *, asks: bool = True) -> list[Aligned]:
    tables = without_numbered_headers(tables)
    return [Aligned(tables[0]), *(align(tables[0], other, ids, asks=asks) for other in tables[1:])]


def assemble(
    tables: Sequence[Table],
    roles: Roles,
    hints: Hints | None = None,
    *,
    album: Album | None = None,
    asks: bool = True,
    fills_gaps: bool = False,
) -> Dataset:
    """Unless it `asks`, the roles are taken as settled, as those of a saved evaluation are.

    If it `fills_gaps`, a model gets the worst answer on each row that it skipped.
    """
    hints = hints or Hints()
    if asks and tables[0].roles:
        roles, hints = _as_tallied(tables[0], roles, hints)
    _check_choice("The task", roles.task, TASKS)
    _check_choice("unanswered", roles.unanswered, UNANSWERED)
    if roles.task is not None and TASKS[roles.task].variant_of is not None:
        return _as_variant(TASKS[roles.task], tables, roles, hints, album)
    file_tables, tables = tuple(tables), arranged(tables, roles)
    files = line_up(tables, roles.id, asks=asks)
    base = files[0].table
    roles = best_reading(files, roles, hints)
    truth = [base[name] for name in roles.truth]
    columns = [_columns(model, files[model.file].table, truth) for model in roles.models]
    if asks:
        roles = _without_doubts(base, truth, columns, roles)
    copies = [check_same_truth(files, number, roles) for number in range(1, len(files))]
    weight, count = _column_or_none(base, roles.weight), _column_or_none(base, roles.count)
    weights, weight_notices = _in_range(_amounts(base, weight, whole=False))
    counts = _amounts(base, count, whole=True)
    arrays = _arrays(truth, _with_labels_extracted(columns, truth, roles), roles, counts)
    table, renamed = side_by_side(files, roles.models)
    notices = [notice for file in files for notice in (*file.table.notices, *file.notices)]
    notices += [*weight_notices, *arrays.notices, *_unused(base, truth, columns, roles)]
    task = task_of(arrays)
    shared = SharedRows(
        task, table, arrays, weights, counts, own_columns(base, task), tuple(dict.fromkeys(notices)), fills_gaps
    )
    outputs = list(zip(roles.models, arrays.models, strict=True))
    models = {model.name: shared.predictions(model.name, output, files[model.file], roles) for model, output in outputs}
    for model in roles.models:
        models[model.name] = _with_strays_judged(models[model.name], model, tables[model.file], files[model.file])

    first = next(iter(models.values()))
    roles = replace(
        roles,
        task=first.reported_task(),
        positive=first.classes[1] if isinstance(first, Binary) else None,
        models=tuple(replace(model, score_of=output.score_of) for model, output in outputs),
    )

    used = {*roles.truth, *(base[name].name for name in (weight, count) if name is not None)}
    used |= {column.name for column in shared.own_columns.values()}
    used |= {renamed[number][name] for number, names in enumerate(copies, start=1) for name in names}
    for model, model_columns in zip(roles.models, columns, strict=True):
        used |= {
            renamed[model.file].get(column.name, "") for column in (*model_columns.prediction, *model_columns.scores)
        }
        used |= {renamed[model.file].get(name, "") for _, name in model.quantiles}

    bare = Dataset(table, models, roles, frozenset(used), reading="", files=file_tables)
    dataset = with_entities(with_order(with_time(with_setup(bare, asks=asks), asks=asks), asks=asks))
    model_by = naming_columns(bare, dataset.roles.model_by)
    dataset = replace(dataset, reading=describe(replace(roles, weight=weight, count=count), files, dataset, model_by))
    if asks and roles.unanswered is None:
        split = dataset.split
        for rows in dataset.models.values():
            check_answered(rows if split is None else rows.part(split.parts[split.reported]))
    dataset = with_media(dataset, album, asks=asks)
    if fills_gaps or roles.unanswered == "skip":
        return dataset
    return replace(
        dataset, refill=partial(assemble, file_tables, dataset.roles, album=album, asks=False, fills_gaps=True)
    )


def _unused(table: Table, truth: list[Column], models: list[ModelColumns], roles: Roles) -> list[Notice]:
    answers = [column for model in models for column in model.prediction]
    used = {column.name for column in (*truth, *answers, *(score for model in models for score in model.scores))}
    return unused_notices(table, used, TruthColumns(truth, roles.task, roles.missing), answers) if truth else []


def _with_strays_judged(rows: Predictions, model: Model, table: Table, file: Aligned) -> Predictions:
    if not file.strays or file.places is None or not isinstance(rows, Classification):
        return rows
    outputs = [table[name] for name in (*model.scores, *model.prediction)]
    return replace(
        rows, left_out=replace(rows.left_out, were_strays_selected=were_strays_selected(outputs, file.places))
    )


def _check_choice(subject: str, value: str | None, choices: Collection[str]) -> None:
    if value not in (None, *choices):
        raise InputError(f"{subject} must be {listed(choices, last='or')}, not {quoted(str(value))}.")


def _column_or_none(table: Table, name: str | None) -> str | None:
    """NONE means no column, unless the table has one of that name."""
    return None if name == NONE and table.get(NONE) is None else name


def _as_variant(
    task: type[Predictions], tables: Sequence[Table], roles: Roles, hints: Hints, album: Album | None
) -> Dataset:
    """It is read as its parent, which becomes the variant once it has what that needs."""
    dataset = assemble(tables, replace(roles, task=task.variant_of), hints, album=album)
    if not isinstance(dataset.model(None), task):
        raise InputError(message("The task “{task}” needs {needs}.", task=task.task, needs=task.variant_needs))
    return dataset


def _as_tallied(table: Table, roles: Roles, hints: Hints) -> tuple[Roles, Hints]:
    """What a tally says of its columns holds wherever the user says nothing. Its lines are no steps in time."""
    tallied = {role: name for role, name in table.roles.items() if role == "task" or name in table.names}

    def columns(role: str) -> tuple[str, ...]:
        return (tallied[role],) if role in tallied else ()

    completed: dict[str, Any] = {
        role: getattr(roles, role) or tallied.get(role) for role in ("count", "weight", "split", "task")
    }
    if not (roles.models or hints.prediction or hints.scores or hints.models):
        hints = replace(hints, prediction=columns("prediction"), scores=columns("score"))
    return replace(roles, **completed, truth=roles.truth or columns("truth"), time=roles.time or NONE), hints


def _without_doubts(table: Table, truth: list[Column], models: list[ModelColumns], roles: Roles) -> Roles:
    """Raises a question for whatever is in doubt, and settles the column of counts."""
    check_truth(truth, roles)
    outputs = [column for model in models for column in (*model.prediction, *model.scores) if column in table.columns]
    used = [column.name for column in (*truth, *outputs)] + [name for name in (roles.weight, roles.count) if name]
    if roles.weight is None:
        check_weights(table, used)
    if roles.count is None and roles.weight in (None, NONE) and outputs:
        roles = replace(roles, count=counts_in(table, [name for name in used if name != NONE], roles))
    if (
        roles.extract is None
        and len(truth) == 1
        and not roles.label_map
        and TruthColumns(truth, roles.task).has_plain_classes
    ):
        for model in models:
            if model.prediction:
                check_wordings(model.prediction[0], truth[0])
                if roles.task is None:
                    check_blanks(truth[0], model.prediction[0])
    return roles


def _with_labels_extracted(models: list[ModelColumns], truth: list[Column], roles: Roles) -> list[ModelColumns]:
    rule = roles.extract
    if rule is None or rule == NONE:
        return models
    target = TruthColumns(truth, roles.task, roles.missing)
    if (
        not truth
        or not any(model.prediction for model in models)
        or (rule == BY_CLASS and not target.has_plain_classes)
    ):
        raise InputError(
            message("Taking a label out of each answer needs a prediction column, and one true class a row."),
            extract=(),
        )
    classes = target.classes if rule == BY_CLASS else []
    corrections = dict(roles.label_map)
    return [
        replace(model, prediction=[extracted(column, rule, classes, corrections) for column in model.prediction])
        for model in models
    ]


def _columns(model: Model, table: Table, truth: list[Column]) -> ModelColumns:
    prediction, scores = ([table[name] for name in names] for names in (model.prediction, model.scores))
    if not prediction and not scores:
        raise AmbiguousError(message("A model needs its answers, its scores or both."), prediction=(), score=())
    if twice := [column.name for column in (*prediction, *scores) if column in truth]:
        raise AmbiguousError(
            message(
                "{column} cannot be both the truth and the model's output. Choose another.", column=quoted(twice[0])
            )
        )
    return ModelColumns(prediction, scores, model.score_of, [(level, table[name]) for level, name in model.quantiles])


def _amounts(table: Table, name: str | None, *, whole: bool) -> Floats | None:
    """A column of weights, or of counts if they must be `whole`."""
    if name is None:
        return None
    values = finite_numbers(table[name])
    is_bad = (values < 0) | (values > _LARGEST_AMOUNT)
    if whole:
        is_bad |= values % 1 > 0
    if is_bad.any():
        row = int(is_bad.argmax())
        fault = message(
            "Column {column} has {value} in row {row}.",
            column=quoted(name),
            value=quoted(table[name].text(row)),
            row=amount(row + 1),
        )
        if whole:
            raise InputError(sentences(fault, message("A count is a whole number from 0 to 1e15.")))
        raise InputError(sentences(fault, message("A weight is a number from 0 to 1e15.")))
    return values


def _in_range(weights: Floats | None) -> tuple[Floats | None, list[Notice]]:
    """Scales tiny weights up, and sets negligible ones to 0."""
    if weights is None:
        return None, []
    heaviest = np.fmax.reduce(weights, initial=0)
    notices = []
    if 0 < heaviest < _SMALLEST_TOP_WEIGHT:
        weights, heaviest = weights / heaviest, 1
        notices.append(
            Notice(message("The weights are tiny, so each was divided by the largest. That changes no metric."))
        )
    is_tiny = (weights > 0) & (weights < _SMALLEST_WEIGHT_RATIO * heaviest)
    if is_tiny.any():
        weights = np.where(is_tiny, 0, weights)
        notices.append(Notice(message("Weights under 1e-30 of the largest count as 0.")))
    return weights, notices


def _arrays(truth: list[Column], models: list[ModelColumns], roles: Roles, counts: Floats | None) -> Arrays:
    first = models[0]
    answers = without_missing(first.prediction[0], roles.missing) if first.prediction else None
    target = TruthColumns(truth, roles.task, roles.missing)
    task = target.settle(answers, bool(first.scores), counts)
    holds = "classes" if task is None else TASKS[task].truth_holds
    if holds == "classes":
        return single_label_arrays(truth, models, roles, counts)
    if holds == "tags":
        return tag_arrays(str(task), truth, models, roles)
    if holds == "nothing":
        return correctness_arrays(str(task), truth, models, roles)
    if holds == "numbers":
        return regression_arrays(str(task), truth, models, roles.missing)
    if roles.task is None and len(truth) > 1 and _look_one_hot(target.columns):
        raise AmbiguousError(
            message("Every row has exactly one true label, so these could be classes or labels. Choose the task."),
            task=("multiclass", "multilabel"),
        )
    return multilabel_arrays(str(task), truth, models, roles)


def _look_one_hot(columns: Sequence[Column]) -> bool:
    labels_in_each_row = np.sum([flags(column.sample) for column in columns], axis=0)
    return bool((labels_in_each_row == 1).all())
