"""Files in which several models, or several seeds, each have their own lines for the same rows."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from evalcore.data.roles import MOST_MODELS, NONE, Roles
from evalcore.errors import AmbiguousError, InputError
from evalcore.reading.arrays.outputs import LARGEST
from evalcore.reading.experiment.splits import parts_of
from evalcore.reading.experiment.units import unit_noun
from evalcore.reading.joining import is_counter
from evalcore.tables.column import Column
from evalcore.tables.profile import profile
from evalcore.tables.table import FILE, INDEX, Table
from evalcore.tables.vocabulary import (
    CORRECT_WORDS,
    CUTOFF_HEADERS,
    ERROR_WORDS,
    FOLD_HEADERS,
    MODEL_HEADERS,
    OUTPUT_ROLES,
    PERSON_NOUNS,
    SEED_HEADERS,
    TARGET_HEADERS,
)
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Ints, correlation, first_seen
from evalcore.util.label_sets import combinations_of
from evalcore.util.wording import listed, quoted

_MOST_RUNS = 200  # a column with more values is unlikely to number seeds or folds
_MOST_SIDE_BY_SIDE = 10  # models; with more, a column for each would swamp the table
_FEWEST_ROWS_TO_A_VALUE = 5  # on average; with fewer, the column is more like an id
_NEARLY_EQUAL = 0.95  # the smallest model's rows, as a share of the largest's; a model may lack a few
_FEWEST_CASES, _FEWEST_CHANGES = 20, 15  # so many never come again in the same order by chance
_OTHER_SCALES = 0.3  # of the variance lies between quantities that have different units
_MOST_SEARCHED_ROWS = 2_000_000
_ROUNDING = 1e-5  # relative, which allows for float32
_MOST_INPUTS = 50  # bounds the work on a wide table
_HASH_MULTIPLIER = 0x9E3779B97F4A7C15  # 2⁶⁴ divided by the golden ratio, as in Fibonacci hashing


def _headed(columns: Iterable[Column], pattern: re.Pattern[str], most: int) -> list[Column]:
    """The columns whose header fits the pattern, and that split the rows into 2 to `most` groups."""
    named = [column for column in columns if pattern.fullmatch(" ".join(profile(column).words))]
    return [
        column for column in named if 1 < len(column.levels.values) <= min(most, len(column) / _FEWEST_ROWS_TO_A_VALUE)
    ]


def guess_runs(columns: Sequence[Column]) -> tuple[str, ...]:
    """The names of the column of seeds and the column of folds, in that order, where the table has them."""
    names = []
    for pattern in (SEED_HEADERS, FOLD_HEADERS):
        if headed := _headed(columns, pattern, _MOST_RUNS):
            names.append(headed[0].name)
    return tuple(names)


def guess_model_column(columns: Sequence[Column], truth: Sequence[Column], runs: Sequence[str]) -> str | None:
    """The column that says which model made each row. Its values have the same rows, unlike a column of car models."""
    seeds = [column for column in columns if column.name in runs]
    for column in _headed(columns, MODEL_HEADERS, MOST_MODELS):
        if same_rows([column], seeds, columns, truth) is not None:
            return column.name
        sizes = column.levels.sizes
        if (
            profile(column).words[0] in ("model", "algorithm", "classifier")
            and sizes.min() >= _NEARLY_EQUAL * sizes.max()
        ):
            raise AmbiguousError(
                f"{quoted(column.name)} may say which model made each row, but its values do not have the same rows. "
                "Confirm it, or say that it only describes the cases.",
                model_by=(column.name, NONE),
            )
    _check_one_target(columns, truth)
    return _column_of_settings(columns, truth, seeds)


def stays_the_same(truth: Column, answers: Column, columns: Sequence[Column]) -> bool:
    """Whether several models or seeds have the same cases with the same `truth`, while their `answers` differ."""
    for by in (*_headed(columns, MODEL_HEADERS, MOST_MODELS), *_headed(columns, SEED_HEADERS, _MOST_RUNS)):
        row = same_rows([by], [], [column for column in columns if column not in (truth, answers)], [truth])
        if row is not None and not _agrees(answers, first_seen(row)[1][row]):
            return is_varied(truth.levels.codes[by.levels.codes == 0])
    return False


def _check_one_target(columns: Sequence[Column], truth: Sequence[Column]) -> None:
    """Errors in degrees and in dollars have no mean."""
    if len(truth) != 1 or truth[0].sample.kind != "number" or truth[0].sample.is_whole:
        return
    for column in _headed(columns, TARGET_HEADERS, MOST_MODELS):
        if column.kind == "text" and _share_explained(truth[0].sample, column.sample) > _OTHER_SCALES:
            raise AmbiguousError(
                f"{quoted(column.name)} seems to name several quantities ({listed(column.levels.texts, 3)}), whose "
                "errors cannot be added up. Score each as a model of its own, or say that they are one quantity.",
                model_by=(column.name, NONE),
            )


def _share_explained(numbers: Column, groups: Column) -> float:
    """The share of the numbers' variance that lies between the groups' means."""
    is_known = np.abs(numbers.numbers()) < LARGEST
    values, codes = numbers.numbers()[is_known], groups.levels.codes[is_known].astype(np.intp) + 1
    means = np.bincount(codes, values) / np.maximum(np.bincount(codes), 1)
    return correlation(values, means[codes]) ** 2


def _column_of_settings(columns: Sequence[Column], truth: Sequence[Column], runs: Sequence[Column]) -> str | None:
    """Whatever it is called: one under each of whose values the same cases come again, as under tuning values.

    A patient's visits, or several draws for one question, are no models. They are left to be read as units.
    """
    if not truth or not _may_repeat(truth[0]):
        return None
    units = {unit_noun(c) for c in columns if unit_noun(c) and len(c.sample.levels.values) >= _FEWEST_CASES}
    if not units.isdisjoint(PERSON_NOUNS):
        return None
    for column in columns[:_MOST_INPUTS]:
        is_unit = unit_noun(column) in {*units, *PERSON_NOUNS}
        if column in runs or profile(column).role == "id" or is_unit or not _splits_evenly(column):
            continue
        is_draw = bool(units) and column.kind == "number" and column.is_whole
        is_time = column.kind == "date" or CUTOFF_HEADERS.fullmatch(column.header) or column.header == FILE
        may_be_setting = not (is_draw or is_time or parts_of(column)) and _has_varied_truth(column, truth[0])
        row = same_rows([column], runs, columns, truth) if may_be_setting else None
        if row is not None and _are_copies(row, [other for other in columns[:_MOST_INPUTS] if other is not column]):
            return column.name
    return None


def _are_copies(row: Ints, columns: Sequence[Column]) -> bool:
    """In a designed experiment, other cases have the same truths in the same order. Their inputs and ids differ."""
    originals = first_seen(row)[1][row]
    inputs = [
        column
        for column in columns
        if profile(column).role not in OUTPUT_ROLES
        and (ERROR_WORDS | CORRECT_WORDS).isdisjoint(profile(column).words)
        and not (column.kind == "number" and is_counter(column))
    ]
    differing = [column for column in inputs if not _agrees(column, originals)]
    return 2 * len(differing) <= len(inputs) and not any(profile(column).is_id for column in differing)


def _may_repeat(truth: Column) -> bool:
    """Whether the table is small enough to search, and the first row's truth comes again."""
    if not _FEWEST_CASES * 2 <= len(truth) <= _MOST_SEARCHED_ROWS:
        return False
    return not truth.is_typed_number or np.isclose(truth.numbers(), truth.numbers()[0], _ROUNDING, 0, True).sum() > 1


def _splits_evenly(column: Column) -> bool:
    if not 1 < len(column.sample.levels.values) <= MOST_MODELS:
        return False
    sizes = column.levels.sizes
    return bool(sizes.min() == sizes.max() >= _FEWEST_CASES and sizes.sum() == len(column))


def _has_varied_truth(column: Column, truth: Column) -> bool:
    """Sorted or alternating classes would come in the same order under any even split."""
    return is_varied(truth.levels.codes[column.levels.codes == 0])


def same_rows(
    by: Sequence[Column], within: Sequence[Column], columns: Sequence[Column], truth: Sequence[Column]
) -> Ints | None:
    """A code that each row shares with its copies under the other values of `by`. None if they have other rows.

    Rows are known by their ids, else by all their inputs, else by their order. The truth must bear that out.
    """
    group = joint_codes([column.levels.codes for column in by])
    group_sizes = np.bincount(group)
    inputs = [c for c in columns[:_MOST_INPUTS] if c not in (*by, *within) and c.header != INDEX]
    inputs = [c for c in inputs if len(c.levels.values) < len(c) and not profile(c).holds_flags]
    ids = [column for column in inputs if profile(column).role == "id" or unit_noun(column)]
    # One model's seeds may be numbered on from another's.
    run_ranks = [_rank_within(group, column.levels.codes) for column in within]
    is_even = len(set(group_sizes)) == 1
    if not ids and not is_even and not any(column.kind == "date" for column in inputs):
        return None  # only ids or dates can show which rows a group lacks
    possible_copies = len(group) - group_sizes.max()
    for key in (key for key in _keys_to_try(ids, inputs) if key or is_even):
        parts = [*run_ranks, *(column.levels.codes for column in key)]
        repeat = occurrence(joint_codes([group, *parts]))
        row, first = first_seen(joint_codes([repeat, *parts]))
        copies = (np.arange(len(row)) != first[row]).sum()
        are_mostly_copies = possible_copies > 0 and 2 * copies >= possible_copies
        if are_mostly_copies and all(_agrees(column, first[row]) for column in truth):
            return row
    return None


def _agrees(column: Column, originals: Ints) -> bool:
    """Whether each row has its original's value. One model may have saved a number with other last digits."""
    if column.kind == "number" and not column.is_whole:
        return bool(np.isclose(column.numbers(), column.numbers()[originals], _ROUNDING, 0, equal_nan=True).all())
    return bool((column.levels.codes == column.levels.codes[originals]).all())


def _keys_to_try(ids: list[Column], inputs: list[Column]) -> list[list[Column]]:
    """The sets of columns that may identify a row, the surest first. The empty set leaves it to the rows' order."""
    if ids:
        return [ids, inputs]
    if inputs:  # an output's error, or its run time, differs between the models
        return [inputs, [column for column in inputs if column.kind != "number" or column.is_whole], []]
    return [[]]


def is_varied(answers: Ints) -> bool:
    """Whether the order is too irregular to be the classes sorted, or taking turns."""
    kinds, changes = len(np.unique(answers)), np.flatnonzero(np.diff(answers))
    if kinds > _FEWEST_CASES:  # such as a quantity
        return 2 * kinds > len(answers) or len(np.unique(np.diff(answers))) > _FEWEST_CASES
    return len(changes) >= max(_FEWEST_CHANGES, 2 * kinds) and len(np.unique(np.diff(changes))) > 2


def joint_codes(columns: Sequence[Ints]) -> Ints:
    """A code for each row's combination of values."""
    return combinations_of([codes.astype(np.int64) + 1 for codes in columns], _HASH_MULTIPLIER)[0]


def occurrence(codes: Ints) -> Ints:
    """How many earlier rows have each row's code."""
    import pandas as pd

    return pd.Series(codes).groupby(codes).cumcount().to_numpy()


def _rank_within(group: Ints, codes: Ints) -> Ints:
    """The dense rank of each row's code among those of its group."""
    import pandas as pd

    return pd.Series(codes).groupby(group).rank(method="dense").to_numpy(np.intp)


def by_model(rows: Predictions, column: Column, row: Ints, roles: Roles) -> tuple[dict[str, Predictions], set[str]]:
    """Each model on a table with every `row` once, and the names that the outputs have in it.

    `rows` holds all the models' lines as if they were one model's, and `column` names each line's model.
    """
    codes, all_names = column.levels.codes, column.levels.texts
    if unknown := [name for name in roles.only if name not in all_names]:
        raise InputError(f"There is no model {quoted(unknown[0])}. The models are {listed(all_names, 10)}.", model=())
    names = roles.only or all_names
    if len(names) > MOST_MODELS:
        raise InputError(f"There are {len(names):,} models, and at most {MOST_MODELS} fit. Name some.", model=())
    code_of = {name: all_names.index(name) for name in names}
    lines = {name: np.flatnonzero(codes == code) for name, code in code_of.items()}
    outputs = {
        name for model in roles.models for name in (*model.prediction, *model.scores, *dict(model.quantiles).values())
    }
    table, renamed = _one_line_a_row(rows.table, column, row, lines, outputs, (*roles.runs, *roles.truth))
    places, models = rows.places(np.arange(len(rows))), {}
    for name, code in code_of.items():
        model_rows = np.flatnonzero(codes[places] == code)
        if not len(model_rows):
            raise InputError(f"The model {quoted(name)} has no row with both a truth and an output.", model=())
        model_rows = model_rows[np.argsort(row[places[model_rows]], kind="stable")]
        left_out = rows.left_out.among(codes == code)
        models[name] = replace(
            rows.subset(model_rows),
            name=name,
            table=table,
            positions=None if len(model_rows) == len(table) else row[places[model_rows]],
            left_out=replace(left_out, places=row[left_out.places]),
        )
    return models, renamed


def _one_line_a_row(
    long: Table, by: Column, row: Ints, lines: Mapping[str, Ints], outputs: set[str], kept: Sequence[str]
) -> tuple[Table, set[str]]:
    """The table in wide form, and the new names of the outputs.

    A column that differs between the models becomes one for each, if they are few and it is not to be `kept` as one.
    """
    first = first_seen(row)[1]
    columns, renamed = [], set()
    for column in long:
        if column is by:
            continue
        is_shared = column.name not in outputs and column.cells.equals(column.cells.take(first[row]))
        if is_shared or column.name in kept or len(first) == len(row):
            columns.append(column.take(first))
        elif column.header != INDEX and len(lines) <= _MOST_SIDE_BY_SIDE:
            for model, model_lines in lines.items():
                line_of_row = np.full(len(first), -1)
                line_of_row[row[model_lines]] = model_lines
                name = f"{column.name} ({model})"
                columns.append(
                    replace(column.take(pa.array(line_of_row, mask=line_of_row < 0)), name=name, header=name)
                )
                if column.name in outputs:
                    renamed.add(name)
    return replace(long, columns=tuple(columns)), renamed
