"""Tagged words as codes, and the sentences that they lie in."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evalcore import settings
from evalcore.data.roles import Roles
from evalcore.data.words import Words
from evalcore.dataset import Dataset
from evalcore.errors import InputError, Notice
from evalcore.reading.arrays.outputs import Arrays, ModelArrays, ModelColumns, only
from evalcore.reading.experiment.units import unit_noun
from evalcore.reading.labels.codebook import distinct_labels, label_codes, too_many_classes, without_missing
from evalcore.tables.column import Column
from evalcore.tables.labels import in_order
from evalcore.tables.profile import profile
from evalcore.tables.tags import OUTSIDE, PADDING, is_tag
from evalcore.tables.vocabulary import WORD_HEADERS
from evalcore.tasks.discrete import NO_ANSWER
from evalcore.tasks.tagging import Tagging
from evalcore.util.arrays import Bools, Ints
from evalcore.util.messages import message, message_in
from evalcore.util.wording import listed, quoted

_WORDS = Words(message_in("rows", "words"), singular=message_in("rows", "word"))


def tag_arrays(task: str, truth_columns: Sequence[Column], models: Sequence[ModelColumns], roles: Roles) -> Arrays:
    """An answer that is no tag is wrong, and marks no entity."""
    truth = without_missing(only(truth_columns, "truth", task), roles.missing)
    answers = [without_missing(only(model.prediction, "prediction", task), roles.missing) for model in models]
    if others := [label for label in distinct_labels(truth) if not is_tag(label)]:
        raise InputError(
            message(
                "{column} has {values}, where tags such as B-PER, I-PER and O are needed.",
                column=quoted(truth.name),
                values=listed(others),
            ),
            task=(),
        )
    renamed = dict(roles.label_map)
    books: list[dict[str, str | None]] = [
        {text: renamed.get(text, text) for text in distinct_labels(column)} for column in answers
    ]
    given = {tag for book in books for tag in book.values() if tag is not None and is_tag(tag)} - PADDING
    tags = in_order({OUTSIDE, *truth.levels.texts, *given} - PADDING)
    if len(tags) > settings.CLASSES.value:
        raise too_many_classes(truth.name, len(tags))
    actual = label_codes(truth, {text: text for text in truth.levels.texts}, tags)
    outputs = []
    for column, book in zip(answers, books, strict=True):
        codes = label_codes(column, book, [*tags, NO_ANSWER])
        if not (codes >= 0).any():
            raise InputError(
                message("{column} holds no tags such as B-PER, I-PER and O.", column=quoted(column.name)),
                prediction=(),
                map=(),
            )
        gaps = [codes < 0] if roles.unanswered == "skip" else []
        outputs.append(ModelArrays(np.where(codes < 0, len(tags), codes), gaps=gaps))
    padding = sorted(PADDING.intersection(truth.levels.texts))
    notices = (
        [Notice(message("Rows tagged {tags} are no words, and were left out.", tags=listed(padding, last="or")))]
        if padding
        else []
    )
    return Arrays(task, tags, actual, actual < 0, outputs, notices, (NO_ANSWER,))


def with_entities(dataset: Dataset) -> Dataset:
    """An entity ends with its sentence, and with its unit."""
    if not isinstance(dataset.model(None), Tagging):
        return dataset
    others = [column for column in dataset.table if column.name not in dataset.used]
    sentences = [column for column in others if unit_noun(column) == "sentence"]
    word_column = _word_column([column for column in others if column not in sentences])
    models = dict(dataset.models)
    for name, rows in dataset.models.items():
        assert isinstance(rows, Tagging)
        marks = [rows.own(column.levels.codes) for column in sentences]
        starts = _changes([*marks, *([] if rows.units is None else [rows.units])], len(rows))
        notices = (
            []
            if starts[1:].any()
            else [Notice(message("Nothing marks the sentences, so the words are read as one text."))]
        )
        models[name] = replace(rows.in_sentences(starts, word_column), words=_WORDS, notices=(*rows.notices, *notices))
    return replace(dataset, models=models)


def _changes(columns: list[Ints], size: int) -> Bools:
    """Where any of the codes changes. Some files give a sentence's id only beside its first word."""
    changes = np.arange(size) == 0
    for codes in columns:
        filled = np.flatnonzero(codes >= 0)
        changes[filled[1:][np.diff(codes[filled]) != 0]] = True
    return changes


def _word_column(columns: Sequence[Column]) -> str | None:
    """By its name, or else the most varied text."""
    named = [column for column in columns if WORD_HEADERS.fullmatch(column.header)]
    texts = [column for column in columns if not column.looks_numeric and not profile(column).is_bookkeeping]
    varied = max(named or texts, key=lambda column: len(column.sample.levels.values), default=None)
    return None if varied is None else varied.name
