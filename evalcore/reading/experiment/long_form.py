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

_MOST_RUNS = 200
_MOST_SIDE_BY_SIDE = 10


def _headed(columns: Iterable[Column], pattern: re.Pattern[str], most: int) -> list[Column]:
    named = [column for column in columns if pattern.fullmatch(" ".join(profile(column).words))]
    return [column for column in named if 1 < len(column.levels.values) <= min(most, len(column) / 5)]


def guess_runs(columns: Sequence[Column]) -> tuple[str, ...]:
    """Seeds come before folds."""
    return tuple(c.name for pattern in (SEED_HEADERS, FOLD_HEADERS) for c in _headed(columns, pattern, _MOST_RUNS)[:1])


def guess_model_column(columns: Sequence[Column], truth: Sequence[Column], runs: Sequence[str]) -> str | None:
    """A column of cars' models is no such column: its values have different rows."""
    seeds = [column for column in columns if column.name in runs]
    for column in _headed(columns, MODEL_HEADERS, MOST_MODELS):
        if same_rows([column], seeds, columns, truth) is not None:
            return column.name
        sizes = column.levels.sizes
        if profile(column).words[0] in ("model", "algorithm", "classifier") and sizes.min() >= 0.95 * sizes.max():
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
    group = _codes([column.levels.codes for column in by])
    inputs = [c for c in columns[:50] if c not in (*by, *within) and c.header != INDEX]
    inputs = [c for c in inputs if len(c.levels.values) < len(c) and not profile(c).holds_flags]
    ids = [column for column in inputs if profile(column).role == "id" or unit_noun(column)]
    answers = _codes([column.levels.codes for column in truth] or [np.zeros(len(group), np.intp)])
    # One model's seeds may be numbered on from another's.
    fixed = [_rank_within(group, column.levels.codes) for column in within]
    for known_by in [ids] * bool(ids) + [inputs] * bool(inputs) + [[]] * (not ids):
        parts = [*fixed, *(column.levels.codes for column in known_by)]
        repeat = _occurrence(_codes([group, *parts]))
        row, first = first_seen(_codes([repeat, *parts]))
        is_copy = np.arange(len(row)) != first[row]
        is_borne_out = (answers == answers[first][row]).all() and (bool(ids) or len(set(np.bincount(group))) == 1)
        if is_borne_out and is_copy.sum() >= 0.5 * (len(row) - np.bincount(group).max()) > 0:
            return row
    return None


def _codes(columns: Sequence[Ints]) -> Ints:
    return combinations_of([codes.astype(np.int64) + 1 for codes in columns], 0x9E3779B97F4A7C15)[0]


def _occurrence(codes: Ints) -> Ints:
    import pandas as pd

    found: Ints = pd.Series(codes).groupby(codes).cumcount().to_numpy()
    return found


def _rank_within(group: Ints, codes: Ints) -> Ints:
    import pandas as pd

    found: Ints = pd.Series(codes).groupby(group).rank(method="dense").to_numpy(np.intp)
    return found


def by_model(rows: Predictions, column: Column, row: Ints, roles: Roles) -> tuple[dict[str, Predictions], set[str]]:
    """Each model on a table with every `row` once, and the names that the outputs have in it.

    `rows` holds all the models' lines as if they were one model's.
    """
    codes, names = column.levels.codes, column.levels.texts
    if unknown := [name for name in roles.only if name not in names]:
        raise InputError(f"There is no model {quoted(unknown[0])}. The models are {listed(names, 10)}.", model=())
    if len(names := list(roles.only or names)) > MOST_MODELS:
        raise InputError(f"There are {len(names):,} models, and at most {MOST_MODELS} fit. Name some.", model=())
    lines = {name: np.flatnonzero(codes == column.levels.texts.index(name)) for name in names}
    outputs = {
        name for model in roles.models for name in (*model.prediction, *model.scores, *dict(model.quantiles).values())
    }
    table, renamed = _one_line_a_row(rows.table, column, row, lines, outputs, roles.runs)
    places, models = rows.places(np.arange(len(rows))), {}
    for code, name in ((column.levels.texts.index(name), name) for name in names):
        own = np.flatnonzero(codes[places] == code)
        if not len(own):
            raise InputError(f"The model {quoted(name)} has no row with both a truth and an output.", model=())
        own, gone = own[np.argsort(row[places[own]], kind="stable")], rows.left_out_among(codes == code)
        models[name] = replace(
            rows.subset(own),
            name=name,
            table=table,
            positions=None if len(own) == len(table) else row[places[own]],
            **gone | {"left_out": row[gone["left_out"]]},
        )
    return models, renamed


def _one_line_a_row(
    long: Table, by: Column, row: Ints, lines: Mapping[str, Ints], outputs: set[str], runs: Sequence[str]
) -> tuple[Table, set[str]]:
    """A column that differs between the models becomes one for each, if they are few."""
    first = first_seen(row)[1]
    columns, renamed = [], set()
    for column in long:
        if column is by:
            continue
        is_shared = column.name not in outputs and column.cells.equals(column.cells.take(first[row]))
        if is_shared or column.name in runs or len(first) == len(row):
            columns.append(column.take(first))
        elif column.header != INDEX and len(lines) <= _MOST_SIDE_BY_SIDE:
            for model, own in lines.items():
                found, name = np.full(len(first), -1), f"{column.name} ({model})"
                found[row[own]] = own
                columns.append(replace(column.take(pa.array(found, mask=found < 0)), name=name, header=name))
                renamed |= {name} if column.name in outputs else set()
    return replace(long, columns=tuple(columns)), renamed
