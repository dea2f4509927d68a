"""A dataset with what its other columns say about the test."""

from dataclasses import replace

import numpy as np

from evalcore.data.roles import NONE
from evalcore.data.split import TRAIN
from evalcore.data.words import Words
from evalcore.dataset import Dataset
from evalcore.errors import InputError, Notice
from evalcore.reading.experiment.blanks import blank_notices, check_not_blank
from evalcore.reading.experiment.long_form import by_model, guess_model_column, guess_runs, same_rows
from evalcore.reading.experiment.splits import guess_split, split_by
from evalcore.reading.experiment.units import guess_unit, has_repeats, leak_notice, unit_codes, unit_noun
from evalcore.tables.column import Column
from evalcore.tables.opaque import OpaqueColumn
from evalcore.tables.profile import profile
from evalcore.tables.table import TUNING_SPLIT
from evalcore.tables.vocabulary import ROW_NOUNS
from evalcore.tasks.predictions import Predictions, shares_of
from evalcore.util.arrays import first_seen
from evalcore.util.wording import plural, quoted


def with_setup(dataset: Dataset, *, asks: bool) -> Dataset:
    """Unless it `asks`, nothing is guessed."""
    if asks:
        dataset = replace(dataset, roles=replace(dataset.roles, runs=guess_runs(_others(dataset))))
    return _with_noun(_with_units(_with_split(_with_models(dataset, asks), asks), asks))


def _with_noun(dataset: Dataset) -> Dataset:
    """Beside a payment_id that never repeats, the rows are payments."""
    for column in _others(dataset)[:20]:
        words = profile(column).words
        is_named = len(words) == 2 and words[0] in ROW_NOUNS and words[1] == "id" and column.name != dataset.unit
        if is_named and words[0].isascii() and not has_repeats(column):
            worded = Words(Words.plural_of(words[0]))
            return replace(dataset, models={name: replace(rows, words=worded) for name, rows in dataset.models.items()})
    return dataset


def _others(dataset: Dataset) -> list[Column]:
    return [
        column for column in dataset.table if column.name not in dataset.used and not isinstance(column, OpaqueColumn)
    ]


def _truth(dataset: Dataset) -> list[Column]:
    return [dataset.table[name] for name in dataset.roles.truth]


def _column(dataset: Dataset, name: str | None, option: str) -> Column | None:
    if name is None or (name == NONE and dataset.table.get(NONE) is None):
        return None
    if (column := dataset.table[name]).name in dataset.used:
        raise InputError(f"{quoted(name)} already has another role. Choose another column.", **{option: ()})
    return column


def _with_models(dataset: Dataset, asks: bool) -> Dataset:
    roles, others = dataset.roles, _others(dataset)
    is_one_model = len(roles.models) == 1 and roles.models[0].file == 0
    if asks and roles.model_by is None and is_one_model:
        roles = replace(roles, model_by=guess_model_column(others, _truth(dataset), roles.runs))
    if (column := _column(dataset, roles.model_by, "model_by")) is None:
        if roles.only:
            dataset.table[roles.only[0]]  # says that there is no such column
        return dataset
    if not is_one_model:
        raise InputError(
            "A column that names the models needs one file, with the truth and one set of outputs.", model_by=[NONE]
        )
    check_not_blank(column, "model_by")
    notices = blank_notices(column, "no model")
    row = same_rows([column], [dataset.table[name] for name in roles.runs], others, _truth(dataset))
    models, outputs = by_model(dataset.model(None), column, np.arange(len(column)) if row is None else row, roles)
    return replace(
        dataset,
        table=next(iter(models.values())).table,
        models=_with_notices(models, notices),
        roles=replace(roles, model_by=column.name),
        used=dataset.used | outputs,
        reading=f"{dataset.reading.removesuffix('.')}; {plural(len(models), 'model')} named in {quoted(column.name)}.",
    )


def _with_split(dataset: Dataset, asks: bool) -> Dataset:
    name = dataset.roles.split
    if name is None and dataset.roles.tune_on:
        name = next(column.name for column in reversed(dataset.table.columns) if column.header == TUNING_SPLIT)
    elif name is None and asks:
        name = guess_split(_others(dataset))
    if (column := _column(dataset, name, "split")) is None:
        return dataset
    usable = np.zeros(len(column), bool)
    usable[dataset.model(None).places(np.arange(len(dataset.model(None))))] = True
    runs = tuple(name for name in dataset.roles.runs if name != column.name)  # a split may be headed “fold”
    return replace(
        dataset,
        models=_with_notices(dataset.models, blank_notices(column, "no part of the split")),
        roles=replace(dataset.roles, split=column.name, runs=runs),
        split=split_by(column, usable),
    )


def _with_notices(models: dict[str, Predictions], notices: list[Notice]) -> dict[str, Predictions]:
    if not notices:
        return models
    return {name: replace(rows, notices=(*rows.notices, *notices)) for name, rows in models.items()}


def _with_units(dataset: Dataset, asks: bool) -> Dataset:
    table, roles, split = dataset.table, dataset.roles, dataset.split
    reported = np.ones(len(table), bool) if split is None else split.parts[split.reported].matches(table)
    runs, others = [table[name] for name in roles.runs], _others(dataset)
    is_seed = bool(runs) and roles.unit != NONE
    copies = (
        same_rows(runs[:1], [], [c for c in others if c not in runs and c.name != roles.split], _truth(dataset))
        if is_seed
        else None
    )
    if asks and roles.unit is None:
        once = reported if copies is None else reported & (np.arange(len(table)) == first_seen(copies)[1][copies])
        roles = replace(roles, unit=guess_unit(others, once))
    column = _column(dataset, roles.unit, "unit")
    if asks and column is not None:  # one that was saved must still open
        check_not_blank(column, "unit")
    if column is None and copies is None:
        return dataset
    units, noun = (copies, "row") if column is None else (unit_codes(column), _noun(column))
    assert units is not None
    leak = None
    if (
        column is not None
        and split is not None
        and TRAIN in split.parts
        and split.reported != TRAIN
        and unit_noun(column)
    ):
        leak = leak_notice(units, split.parts[TRAIN].matches(table), reported, noun)

    def in_units(rows: Predictions) -> Predictions:
        rows = replace(rows, units=rows.own(units), notices=(*rows.notices, *filter(None, [leak])))
        if copies is None or rows.counts is not None:
            return rows
        return replace(rows, copies=rows.own(copies), counts=shares_of(rows.own(copies)))

    models = {name: in_units(rows) for name, rows in dataset.models.items()}
    roles = roles if column is None else replace(roles, unit=column.name)
    return replace(dataset, models=models, roles=roles, unit=None if column is None else column.name, unit_noun=noun)


def _noun(column: Column) -> str:
    noun = unit_noun(column)
    return noun if noun and noun.isascii() else f"{quoted(column.name)} value"
