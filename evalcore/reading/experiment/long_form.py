"""Files in which several models, or several seeds, each have their own lines for the same rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from evalcore.data.roles import MOST_MODELS, Roles
from evalcore.errors import InputError
from evalcore.reading.experiment.units import unit_noun
from evalcore.tables.column import Column, Spelling
from evalcore.tables.profile import profile
from evalcore.tables.table import INDEX, Table
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Ints, first_seen
from evalcore.util.label_sets import combinations_of
from evalcore.util.messages import message
from evalcore.util.wording import amount, listed, quoted

_MOST_SIDE_BY_SIDE = 10  # models; with more, a column for each would swamp the table
FEWEST_CASES, _FEWEST_CHANGES = 20, 15  # so many never come again in the same order by chance
ROUNDING = 1e-5  # relative, which allows for float32
MOST_INPUTS = 50  # bounds the work on a wide table
_HASH_MULTIPLIER = 0x9E3779B97F4A7C15  # 2⁶⁴ divided by the golden ratio, as in Fibonacci hashing


def same_rows(
    by: Sequence[Column], within: Sequence[Column], columns: Sequence[Column], truth: Sequence[Column]
) -> Ints | None:
    """A code that each row shares with its copies under the other values of `by`. None if they have other rows.

    Rows are known by their ids, else by all their inputs, else by their order. The truth must bear that out.
    """
    group = joint_codes([column.levels.codes for column in by])
    group_sizes = np.bincount(group)
    inputs = [c for c in columns[:MOST_INPUTS] if c not in (*by, *within) and c.header != INDEX]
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
        is_key = is_even or 2 * np.count_nonzero(repeat) <= len(repeat)  # or else rows may match by chance
        if are_mostly_copies and is_key and all(agrees(column, first[row]) for column in truth):
            return row
    return None


def agrees(column: Column, originals: Ints) -> bool:
    """Whether each row has its original's value. One model may have saved a number with other last digits."""
    if column.kind == "number" and not column.is_whole:
        return bool(np.isclose(column.numbers(), column.numbers()[originals], ROUNDING, 0, equal_nan=True).all())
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
    if kinds > FEWEST_CASES:  # such as a quantity
        return 2 * kinds > len(answers) or len(np.unique(np.diff(answers))) > FEWEST_CASES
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


def _model_names(by: Sequence[Column]) -> Column:
    """Such as “gbm, depth=3”, where several columns name a model together."""
    if len(by) == 1:
        return by[0]
    codes, firsts = first_seen(joint_codes([column.levels.codes for column in by]))
    if len(firsts) > MOST_MODELS:
        raise InputError(
            message(
                "These columns name {count} models, and at most {most} fit.",
                count=amount(len(firsts)),
                most=MOST_MODELS,
            ),
            model_by=(),
        )
    starts = {column: f"{column.name}=" if column.looks_numeric else "" for column in by}
    names = pa.array([", ".join(starts[one] + one.text(row) for one in by) for row in firsts.tolist()], pa.string())
    name = ",".join(column.name for column in by)
    return Column(name, name, pa.chunked_array([names.take(codes)]), Spelling())


def by_model(
    rows: Predictions, by: Sequence[Column], row: Ints, roles: Roles
) -> tuple[dict[str, Predictions], set[str]]:
    """Each model on a table with every `row` once, and the names that the outputs have in it.

    `rows` holds all the models' lines as if they were one model's, and the columns `by` name each line's model.
    """
    column = _model_names(by)
    codes, all_names = column.levels.codes, column.levels.texts
    if unknown := [name for name in roles.only if name not in all_names]:
        raise InputError(
            message(
                "There is no model {name}. The models are {models}.",
                name=quoted(unknown[0]),
                models=listed(all_names, 10),
            ),
            model=(),
        )
    names = roles.only or all_names
    if len(names) > MOST_MODELS:
        raise InputError(
            message(
                "There are {count} models, and at most {most} fit. Name some.",
                count=amount(len(names)),
                most=MOST_MODELS,
            ),
            model=(),
        )
    code_of = {name: all_names.index(name) for name in names}
    lines = {name: np.flatnonzero(codes == code) for name, code in code_of.items()}
    outputs = {
        name for model in roles.models for name in (*model.prediction, *model.scores, *dict(model.quantiles).values())
    }
    table, renamed = _one_line_a_row(rows.table, by, row, lines, outputs, (*roles.runs, *roles.truth))
    places, models = rows.places(np.arange(len(rows))), {}
    for name, code in code_of.items():
        model_rows = np.flatnonzero(codes[places] == code)
        if not len(model_rows):
            raise InputError(
                message("The model {name} has no row with both a truth and an output.", name=quoted(name)), model=()
            )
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
    long: Table, by: Sequence[Column], row: Ints, lines: Mapping[str, Ints], outputs: set[str], kept: Sequence[str]
) -> tuple[Table, set[str]]:
    """The table in wide form, and the new names of the outputs.

    A column that differs between the models becomes one for each, if they are few and it is not to be `kept` as one.
    """
    first = first_seen(row)[1]
    columns, renamed = [], set()
    for column in long:
        if column in by:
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
