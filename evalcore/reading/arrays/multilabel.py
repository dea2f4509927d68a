"""Multilabel files as a set of labels for each row."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evalcore import settings
from evalcore.data.roles import Roles
from evalcore.errors import AmbiguousError, Notice
from evalcore.reading.arrays.outputs import Arrays, ModelArrays, ModelColumns, finite_numbers, look_like_logits
from evalcore.reading.labels.class_columns import Pattern, by_name, column_labels
from evalcore.reading.labels.codebook import Codebook, too_many_classes, without_missing
from evalcore.reading.labels.label_sets import flags, label_lists
from evalcore.tables.column import Column
from evalcore.tables.labels import canonical, in_order
from evalcore.util.label_sets import LabelSets
from evalcore.util.wording import listed, plural


def multilabel_arrays(task: str, truth: Sequence[Column], models: Sequence[ModelColumns], roles: Roles) -> Arrays:
    listing = [model.prediction[0] for model in models if len(model.prediction) == 1]
    true_labels = _labels_in(truth[0]) if len(truth) == 1 else column_labels(truth)
    book = Codebook.of(true_labels, [label for column in listing for label in _labels_in(column)], roles)
    predicted = set(filter(None, book.predicted.values()))
    if book.true_classes and predicted and not book.true_classes & predicted:
        raise AmbiguousError(
            f"The truth has the labels {listed(in_order(book.true_classes))}, but the prediction has "
            f"{listed(in_order(predicted))}. Say which predicted label means which true one.",
            map=(),
        )
    classes = in_order(book.true_classes) if len(truth) == 1 else [str(book.truth[label]) for label in true_labels]
    classes += in_order(predicted - book.true_classes)
    if len(classes) > settings.CLASSES.value:
        raise too_many_classes(truth[0].name, len(classes))
    groups = [
        group
        for model in models
        for group in (model.prediction, model.scores)
        if len(group) > 1 or group is model.scores
    ]
    labels = {tuple(group): _labels_of(group, classes, roles) for group in groups if group}
    classes += in_order({label for found in labels.values() for label in found} - set(classes))
    if not classes:
        raise AmbiguousError("The truth holds no label at all. Choose the column with the right answers.", truth=())
    code = {label: place for place, label in enumerate(classes)}

    def table(
        columns: Sequence[Column], names: list[str], spellings: dict[str, str | None]
    ) -> tuple[LabelSets, LabelSets]:
        """The labels that each row has, and those on which it is blank. A list is blank on one that stands for all."""
        if len(columns) == 1:
            return _from_lists(columns[0], {text: code[label] for text, label in spellings.items() if label}, len(code))
        marks, gaps = {}, {}
        for column, label in zip(columns, names, strict=True):
            values = flags(without_missing(column, roles.missing))
            marks[code[label]], gaps[code[label]] = values == 1, np.isnan(values)
        size = len(columns[0])
        return LabelSets.of_columns(size, len(code), marks.items()), LabelSets.of_columns(size, len(code), gaps.items())

    arrays = []
    for model in models:
        scored = zip(labels.get(tuple(model.scores), []), model.scores, strict=True)
        found = ModelArrays(scores={code[label]: finite_numbers(column) for label, column in scored})
        found.are_logits = look_like_logits(model.scores)
        found.gaps = [gaps for score in found.scores.values() if (gaps := np.isnan(score)).any()]
        if model.prediction:
            found.predicted, blanks = table(model.prediction, labels.get(tuple(model.prediction), []), book.predicted)
            found.gaps.append(blanks.sizes > 0)
        arrays.append(found)
    marks, blanks = table(truth, classes[: len(truth)], book.truth)
    whole = Arrays(task, classes, marks, blanks.sizes == len(truth), arrays, book.notices)
    if len(truth) == 1 or not len(blanks.keys):
        return whole
    said = Notice(
        f"The truth is missing for {plural(len(blanks.keys), 'label')} of a row. The row's other labels count."
    )
    return replace(whole, notices=[*book.notices, said], unmeasured=blanks)


def _labels_in(column: Column) -> list[str]:
    return list(dict.fromkeys(label for labels in label_lists(column) for label in labels or ()))


def _labels_of(columns: Sequence[Column], classes: list[str], roles: Roles) -> list[str]:
    labels = by_name(columns, classes, dict(roles.label_map))
    if lacking := [label for label in classes if label not in labels]:
        raise AmbiguousError(
            f"None of the columns {listed(column.name for column in columns)} is named after {listed(lacking)}. "
            "Give each label a column, or say which label a column is for.",
            map=[f"{columns[0].name}={lacking[0]}"],
        )
    shared = Pattern.shared_by([column.header for column in columns])
    return [label or canonical(shared.middle(c.header) or c.header) for label, c in zip(labels, columns, strict=True)]


def _from_lists(column: Column, code: dict[str, int], width: int) -> tuple[LabelSets, LabelSets]:
    lists = [*label_lists(column), []]  # a blank cell, coded −1, is the empty set
    pairs = [(place, code[label]) for place, labels in enumerate(lists) for label in labels or () if label in code]
    marks = LabelSets.of(len(lists), width, *np.array(pairs, np.int64).reshape(-1, 2).T)
    gaps = LabelSets.of_columns(len(lists), width, [(0, np.array([labels is None for labels in lists]))])
    return marks[column.levels.codes.astype(np.intp)], gaps[column.levels.codes.astype(np.intp)]
