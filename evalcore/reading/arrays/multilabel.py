"""Multilabel files as a set of labels for each row."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evalcore import settings
from evalcore.data.roles import Roles
from evalcore.errors import AmbiguousError, Notice
from evalcore.reading.arrays.outputs import Arrays, ModelArrays, ModelColumns, finite_numbers, gaps_in, look_like_logits
from evalcore.reading.labels.class_columns import Pattern, by_name, column_labels
from evalcore.reading.labels.codebook import Codebook, too_many_classes, without_missing
from evalcore.reading.labels.label_sets import flags, label_lists
from evalcore.tables.column import Column
from evalcore.tables.labels import canonical, in_order
from evalcore.util.label_sets import LabelSets
from evalcore.util.messages import message
from evalcore.util.wording import counted, listed


def multilabel_arrays(task: str, truth: Sequence[Column], models: Sequence[ModelColumns], roles: Roles) -> Arrays:
    """The truth and each prediction are one column of lists, or a column of flags for each label."""
    list_columns = [model.prediction[0] for model in models if len(model.prediction) == 1]
    true_labels = _labels_in(truth[0]) if len(truth) == 1 else column_labels(truth)
    book = Codebook.of(true_labels, [label for column in list_columns for label in _labels_in(column)], roles)
    classes = _classes(truth, true_labels, book)

    group_labels: dict[tuple[Column, ...], list[str]] = {}  # for each group of columns, the label of each
    for model in models:
        if len(model.prediction) > 1:
            group_labels[tuple(model.prediction)] = _labels_of(model.prediction, classes, roles)
        if model.scores:
            group_labels[tuple(model.scores)] = _labels_of(model.scores, classes, roles)
    classes += in_order({label for labels in group_labels.values() for label in labels} - set(classes))
    if not classes:
        raise AmbiguousError(
            message("The truth holds no label at all. Choose the column with the right answers."), truth=()
        )
    code = {label: place for place, label in enumerate(classes)}

    outputs = []
    for model in models:
        scored = zip(group_labels.get(tuple(model.scores), []), model.scores, strict=True)
        output = ModelArrays(scores={code[label]: finite_numbers(column) for label, column in scored})
        output.are_logits = look_like_logits(model.scores)
        output.gaps = gaps_in(output.scores.values())
        if model.prediction:
            labels = group_labels.get(tuple(model.prediction), [])
            output.predicted, blanks = _label_sets(model.prediction, labels, book.predicted, code, roles)
            output.gaps.append(blanks.sizes > 0)
        outputs.append(output)

    marks, blanks = _label_sets(truth, classes[: len(truth)], book.truth, code, roles)
    arrays = Arrays(task, classes, marks, blanks.sizes == len(truth), outputs, book.notices)
    if len(truth) == 1 or not len(blanks.keys):
        return arrays
    notice = Notice(
        counted(
            "The truth is missing for {count} label of a row. The row's other labels count.",
            "The truth is missing for {count} labels of a row. The row's other labels count.",
            len(blanks.keys),
        )
    )
    return replace(arrays, notices=[*book.notices, notice], unmeasured=blanks)


def _classes(truth: Sequence[Column], true_labels: list[str], book: Codebook) -> list[str]:
    """The true labels, and then those that are only predicted."""
    predicted = set(filter(None, book.predicted.values()))
    if book.true_classes and predicted and not book.true_classes & predicted:
        raise AmbiguousError(
            message(
                "The truth has the labels {labels}, but the prediction has {predicted}. Say which predicted label "
                "means which true one.",
                labels=listed(in_order(book.true_classes)),
                predicted=listed(in_order(predicted)),
            ),
            map=(),
        )
    classes = in_order(book.true_classes) if len(truth) == 1 else [str(book.truth[label]) for label in true_labels]
    classes += in_order(predicted - book.true_classes)
    if len(classes) > settings.CLASSES.value:
        raise too_many_classes(truth[0].name, len(classes))
    return classes


def _label_sets(
    columns: Sequence[Column], labels: list[str], spellings: dict[str, str | None], code: dict[str, int], roles: Roles
) -> tuple[LabelSets, LabelSets]:
    """The labels that each row has, and those for which it is blank. A missing list counts as one blank label."""
    if len(columns) == 1:
        return _from_lists(columns[0], {text: code[label] for text, label in spellings.items() if label}, len(code))
    marks, gaps = {}, {}
    for column, label in zip(columns, labels, strict=True):
        values = flags(without_missing(column, roles.missing))
        marks[code[label]], gaps[code[label]] = values == 1, np.isnan(values)
    size = len(columns[0])
    return LabelSets.of_columns(size, len(code), marks.items()), LabelSets.of_columns(size, len(code), gaps.items())


def _labels_in(column: Column) -> list[str]:
    return list(dict.fromkeys(label for labels in label_lists(column) for label in labels or ()))


def _labels_of(columns: Sequence[Column], classes: list[str], roles: Roles) -> list[str]:
    labels = by_name(columns, classes, dict(roles.label_map))
    if lacking := [label for label in classes if label not in labels]:
        raise AmbiguousError(
            message(
                "None of the columns {columns} is named after {labels}. Give each label a column, or say which label a "
                "column is for.",
                columns=listed(column.name for column in columns),
                labels=listed(lacking),
            ),
            map=[f"{columns[0].name}={lacking[0]}"],
        )
    shared = Pattern.shared_by([column.header for column in columns])
    return [
        label or canonical(shared.middle(column.header) or column.header)
        for label, column in zip(labels, columns, strict=True)
    ]


def _from_lists(column: Column, code: dict[str, int], width: int) -> tuple[LabelSets, LabelSets]:
    lists = [*label_lists(column), []]  # a blank cell, coded −1, is the empty set
    pairs = [(place, code[label]) for place, labels in enumerate(lists) for label in labels or () if label in code]
    marks = LabelSets.of(len(lists), width, *np.array(pairs, np.int64).reshape(-1, 2).T)
    gaps = LabelSets.of_columns(len(lists), width, [(0, np.array([labels is None for labels in lists]))])
    return marks[column.levels.codes.astype(np.intp)], gaps[column.levels.codes.astype(np.intp)]
