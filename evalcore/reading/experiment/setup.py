"""A dataset with what its other columns say about the test."""

from dataclasses import replace

import numpy as np

from evalcore.data.nouns import PLURALS
from evalcore.data.roles import NONE
from evalcore.data.words import Words
from evalcore.dataset import Dataset
from evalcore.errors import InputError, Notice
from evalcore.reading.experiment.blanks import blank_notices, check_not_blank
from evalcore.reading.experiment.long_form import by_model, same_rows
from evalcore.reading.experiment.model_columns import guess_model_column, guess_runs
from evalcore.reading.experiment.repeats import repeated_cases
from evalcore.reading.experiment.splits import guess_split, split_by
from evalcore.reading.experiment.units import guess_unit, has_repeats, leak_notice, unit_codes, unit_noun
from evalcore.tables.column import Column
from evalcore.tables.opaque import OpaqueColumn
from evalcore.tables.profile import profile
from evalcore.tables.table import TUNING_SPLIT
from evalcore.tables.vocabulary import CUTOFF_HEADERS, FOLD_HEADERS, ROW_NOUNS
from evalcore.tasks.predictions import Predictions
from evalcore.tasks.row_set import shares_of
from evalcore.util.arrays import Bools, Ints, first_seen
from evalcore.util.messages import message, message_in
from evalcore.util.wording import amount, counted, quoted
from evalcore.view.choices import TRAIN

_COLUMNS_TRIED_FOR_A_NOUN = 20  # ids come early, and each try reads a sample


def with_setup(dataset: Dataset, *, asks: bool) -> Dataset:
    """Adds the runs, models, split, units and the rows' noun. Unless it `asks`, no role is guessed."""
    if asks:
        dataset = replace(dataset, roles=replace(dataset.roles, runs=guess_runs(_others(dataset))))
    dataset = _with_models(dataset, asks)
    dataset = _with_split(dataset, asks)
    dataset = _with_units(dataset, asks)
    return _with_noun(dataset)


def _with_noun(dataset: Dataset) -> Dataset:
    """Beside a payment_id that never repeats, the rows are payments."""
    for column in _others(dataset)[:_COLUMNS_TRIED_FOR_A_NOUN]:
        words = profile(column).words
        is_named = len(words) == 2 and words[0] in ROW_NOUNS and words[1] == "id" and column.name != dataset.unit
        if is_named and words[0].isascii() and not has_repeats(column):
            worded = Words(PLURALS.get(words[0]) or Words.plural_of(words[0]))
            return replace(dataset, models={name: replace(rows, words=worded) for name, rows in dataset.models.items()})
    return dataset


def _others(dataset: Dataset) -> list[Column]:
    """The columns that have no role yet."""
    return [
        column for column in dataset.table if column.name not in dataset.used and not isinstance(column, OpaqueColumn)
    ]


def _truth(dataset: Dataset) -> list[Column]:
    return [dataset.table[name] for name in dataset.roles.truth]


def _column(dataset: Dataset, name: str | None, option: str) -> Column | None:
    if name is None or (name == NONE and dataset.table.get(NONE) is None):
        return None
    column = dataset.table[name]
    if column.name in dataset.used:
        raise InputError(
            message("{column} already has another role. Choose another column.", column=quoted(name)), **{option: ()}
        )
    return column


def naming_columns(dataset: Dataset, model_by: str | None) -> list[Column]:
    """Those that name each line's model. `model_by` is one column's name, or several with commas between."""
    is_one = model_by is None or dataset.table.get(model_by) is not None
    names = [model_by] if is_one else list(map(str.strip, str(model_by).split(",")))
    return [column for name in names if (column := _column(dataset, name, "model_by")) is not None]


def _with_models(dataset: Dataset, asks: bool) -> Dataset:
    roles, others = dataset.roles, _others(dataset)
    is_one_model = len(roles.models) == 1 and roles.models[0].file == 0
    if asks and roles.model_by is None and is_one_model:
        roles = replace(roles, model_by=guess_model_column(others, _truth(dataset), roles.runs))
    by = naming_columns(dataset, roles.model_by)
    if not by:
        if roles.only:
            dataset.table[roles.only[0]]  # raises the error for a column that does not exist
        return dataset
    if not is_one_model:
        raise InputError(
            message("A column that names the models needs one file, with the truth and one set of outputs."),
            model_by=[NONE],
        )
    for column in by:
        check_not_blank(column, "model_by")
    notices = blank_notices(by[0], message("Such a row belongs to no model.")) if len(by) == 1 else []
    row = same_rows(by, [dataset.table[name] for name in roles.runs], others, _truth(dataset))
    models, outputs = by_model(dataset.model(None), by, np.arange(len(by[0])) if row is None else row, roles)
    return replace(
        dataset,
        table=next(iter(models.values())).table,
        models=_with_notices(models, notices),
        roles=replace(roles, model_by=",".join(column.name for column in by)),
        used=dataset.used | outputs,
    )


def _with_split(dataset: Dataset, asks: bool) -> Dataset:
    name = dataset.roles.split
    if name is None and dataset.roles.tune_on:
        name = next(column.name for column in reversed(dataset.table.columns) if column.header == TUNING_SPLIT)
    elif name is None and asks:
        name = guess_split(_others(dataset))
    column = _column(dataset, name, "split")
    if column is None:
        return dataset
    usable = np.zeros(len(column), bool)
    usable[dataset.model(None).places(np.arange(len(dataset.model(None))))] = True
    runs = tuple(name for name in dataset.roles.runs if name != column.name)  # a split may be headed “fold”
    notices = blank_notices(column, message("Such a row belongs to no part of the split."))
    return replace(
        dataset,
        models=_with_notices(dataset.models, notices),
        roles=replace(dataset.roles, split=column.name, runs=runs),
        split=split_by(column, usable),
    )


def _with_notices(models: dict[str, Predictions], notices: list[Notice]) -> dict[str, Predictions]:
    if not notices:
        return models
    return {name: replace(rows, notices=(*rows.notices, *notices)) for name, rows in models.items()}


def _with_units(dataset: Dataset, asks: bool) -> Dataset:
    """Marks the rows that are not independent: those of one unit, or else the copies of one row or case."""
    table, roles, split = dataset.table, dataset.roles, dataset.split
    reported = np.ones(len(table), bool) if split is None else split.parts[split.reported].matches(table)
    copies = _copies_across_runs(dataset)
    if asks and roles.unit is None:
        among = reported
        if copies is not None:
            is_first_copy = np.arange(len(table)) == first_seen(copies)[1][copies]
            among = reported & is_first_copy
        roles = replace(roles, unit=guess_unit(_others(dataset), among))
    column = _column(dataset, roles.unit, "unit")
    if column is not None:
        if asks:  # one that was saved must still open
            check_not_blank(column, "unit")
        units, noun = unit_codes(column), _noun(column)
        leaks = _leak_notices(dataset, column, units, reported)
        roles = replace(roles, unit=column.name)
    elif copies is not None:
        units, noun, leaks = copies, message_in("unit", "row"), []
    elif (cases := _repeated_cases(dataset)) is not None:
        units, noun, leaks = cases, message_in("unit", "case"), [_repeats_notice(cases)]
    else:
        return dataset

    def in_units(rows: Predictions) -> Predictions:
        rows = replace(rows, units=rows.own(units), notices=(*rows.notices, *leaks))
        if copies is None or rows.counts is not None or _are_backtests(dataset, copies):
            return rows
        return replace(rows, copies=rows.own(copies), counts=shares_of(rows.own(copies)))

    models = {name: in_units(rows) for name, rows in dataset.models.items()}
    return replace(dataset, models=models, roles=roles, unit=None if column is None else column.name, unit_noun=noun)


def _copies_across_runs(dataset: Dataset) -> Ints | None:
    """A code that each row shares with its copies under other seeds. None if the rows do not repeat."""
    roles = dataset.roles
    runs = [dataset.table[name] for name in roles.runs]
    if not runs or roles.unit == NONE:
        return None
    inputs = [column for column in _others(dataset) if column not in runs and column.name != roles.split]
    return same_rows(runs[:1], [], inputs, _truth(dataset))


def _are_backtests(dataset: Dataset, copies: Ints) -> bool:
    """Folds whose dates overlap in part are forecasts from different origins, and each of them counts in full."""
    sizes = np.bincount(copies)
    is_fold = FOLD_HEADERS.fullmatch(" ".join(profile(dataset.table[dataset.roles.runs[0]]).words))
    return bool(is_fold) and sizes.min() < sizes.max() and any(one.kind == "date" for one in _others(dataset))


def _repeated_cases(dataset: Dataset) -> Ints | None:
    roles, others = dataset.roles, _others(dataset)
    is_forecast = any(CUTOFF_HEADERS.fullmatch(column.header) for column in others)  # its times come again by design
    if roles.unit == NONE or roles.count not in (None, NONE) or is_forecast:
        return None
    outputs = [column for column in dataset.table if column.name in dataset.used and column.name not in roles.truth]
    inputs = [column for column in others if column.name not in (*roles.runs, roles.split)]
    return repeated_cases(_truth(dataset), outputs, inputs, is_quantity=dataset.model(None).truth_holds == "numbers")


def _repeats_notice(cases: Ints) -> Notice:
    size = int(cases.max()) + 1
    return Notice(
        counted(
            "The file's {rows} rows seem to form {count} group of repeated or related cases, so the intervals count "
            "each group once. If the rows have nothing to do with each other, set the unit to none.",
            "The file's {rows} rows seem to form {count} groups of repeated or related cases, so the intervals count "
            "each group once. If the rows have nothing to do with each other, set the unit to none.",
            size,
            rows=amount(len(cases)),
        )
    )


def _leak_notices(dataset: Dataset, column: Column, units: Ints, reported: Bools) -> list[Notice]:
    split = dataset.split
    if split is None or TRAIN not in split.parts or split.reported == TRAIN or not unit_noun(column):
        return []
    notice = leak_notice(units, split.parts[TRAIN].matches(dataset.table), reported, _noun(column))
    return [notice] if notice else []


def _noun(column: Column) -> str:
    noun = unit_noun(column)
    return noun if noun and noun.isascii() else message("{column} value", column=quoted(column.name))
