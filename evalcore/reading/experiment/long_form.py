"""Files in which several models, or several seeds, each have their own lines for the same rows."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from evalcore.data.roles import NONE, Roles
from evalcore.errors import AmbiguousError, InputError
from evalcore.reading.experiment.units import unit_noun
from evalcore.reading.guessing.guess import MOST_MODELS
from evalcore.tables.column import Column
from evalcore.tables.profile import profile
from evalcore.tables.table import INDEX, Table
from evalcore.tables.vocabulary import FOLD_HEADERS, MODEL_HEADERS, SEED_HEADERS
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Ints, first_seen
from evalcore.util.label_sets import combinations_of
from evalcore.util.wording import listed, quoted

_MOST_RUNS = 200  # a column with more values is unlikely to number seeds or folds
_MOST_SIDE_BY_SIDE = 10  # models; with more, a column for each would swamp the table
_FEWEST_ROWS_TO_A_VALUE = 5  # on average; with fewer, the column is more like an id
_NEARLY_EQUAL = 0.95  # the smallest model's rows, as a share of the largest's; a model may lack a few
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
    return None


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
    answers = joint_codes([column.levels.codes for column in truth] or [np.zeros(len(group), np.intp)])
    # One model's seeds may be numbered on from another's.
    run_ranks = [_rank_within(group, column.levels.codes) for column in within]
    if not ids and len(set(group_sizes)) != 1:
        return None  # only ids can show which rows a group lacks
    possible_copies = len(group) - group_sizes.max()
    for key in _keys_to_try(ids, inputs):
        parts = [*run_ranks, *(column.levels.codes for column in key)]
        repeat = occurrence(joint_codes([group, *parts]))
        row, first = first_seen(joint_codes([repeat, *parts]))
        copies = (np.arange(len(row)) != first[row]).sum()
        are_mostly_copies = possible_copies > 0 and 2 * copies >= possible_copies
        if are_mostly_copies and (answers == answers[first][row]).all():
            return row
    return None


def _keys_to_try(ids: list[Column], inputs: list[Column]) -> list[list[Column]]:
    """The sets of columns that may identify a row, the surest first. The empty set leaves it to the rows' order."""
    if ids:
        return [ids, inputs]
    if inputs:
        return [inputs, []]
    return [[]]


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
    table, renamed = _one_line_a_row(rows.table, column, row, lines, outputs, roles.runs)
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
    long: Table, by: Column, row: Ints, lines: Mapping[str, Ints], outputs: set[str], runs: Sequence[str]
) -> tuple[Table, set[str]]:
    """The table in wide form, and the new names of the outputs.

    A column that differs between the models becomes one for each, if they are few.
    """
    first = first_seen(row)[1]
    columns, renamed = [], set()
    for column in long:
        if column is by:
            continue
        is_shared = column.name not in outputs and column.cells.equals(column.cells.take(first[row]))
        if is_shared or column.name in runs or len(first) == len(row):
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
