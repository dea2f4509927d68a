"""Two runs, or several stacked files, as the models of one dataset."""

import weakref
from dataclasses import replace

import numpy as np

from evalcore.dataset import Dataset
from evalcore.errors import InputError
from evalcore.reading.experiment.stacking import stacked
from evalcore.reading.joining import align
from evalcore.tables.table import FILE, Table
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Ints
from evalcore.util.cache import cached, cached_recently

_MOSTLY_SHARED = 0.8
_CORRECTED_LABELS = 0.05  # of the disagreement that chance gives


def as_rivals(
    after: Dataset, before: Dataset, models: tuple[str | None, str | None], names: tuple[str, str]
) -> Dataset:
    """Runs of the same rows lie on the later one's table. Others have no row in common."""
    return _as_rivals(after, weakref.ref(before), models, names)


@cached_recently
def _as_rivals(
    after: Dataset, earlier: weakref.ref[Dataset], models: tuple[str | None, str | None], names: tuple[str, str]
) -> Dataset:
    """The reference is weak, or each run would keep the one before it in memory, and so the whole project."""
    before = earlier()
    assert before is not None
    old, new = before.model(models[0]), after.model(models[1])
    if not old.is_same_task(new):
        raise InputError(f"One run is read as {old.describe()} and the other as {new.describe()}.")
    if (pairs := _pairs(old, new)) is None:
        table = stacked((after.table, before.table))
        old, new = _moved(old, table, len(after.table)), _moved(new, table, 0)
        after = replace(after, table=table, pictures=None, embedding=None)
    else:
        others = max(old.other_answers, new.other_answers, key=len)
        nothing_left_out = old.left_out_among(np.zeros(len(old.table), bool))
        old = old.take(pairs[0]).changed(table=new.table, positions=pairs[1], **nothing_left_out)
        old, new = (rows.changed(other_answers=others) for rows in (old, new))
    named = {name: rows.changed(name=name) for name, rows in zip(names, (old, new), strict=True)}
    return replace(after, models=named)


def _moved(rows: Predictions, table: Table, start: int) -> Predictions:
    return rows.changed(
        table=table, positions=start + rows.places(np.arange(len(rows))), left_out=start + rows.left_out
    )


def _pairs(old: Predictions, new: Predictions) -> tuple[Ints, Ints] | None:
    """The earlier rows that are also in the later table, and their places there.

    Ids that start anew each week pair rows whose truths differ.
    """
    if old.classes != new.classes or old.counts is not None or new.counts is not None:
        return None
    try:
        file = align(new.table, old.table, (), asks=False)
    except InputError:
        return None
    own = np.full(len(old.table) + 1, -1)
    own[old.places(np.arange(len(old)))] = np.arange(len(old))
    found = own[np.arange(len(new.table)) if file.found is None else file.found]
    if not len(ours := np.flatnonzero(new.own(found) >= 0)):
        return None
    truth, theirs = new.truth[ours], old.truth[new.own(found)[ours]]
    differs = truth != theirs
    by_chance = (truth != theirs[np.random.default_rng(0).permutation(len(ours))]).sum()
    if differs.sum() > _CORRECTED_LABELS * by_chance or not (by_chance or file.keys):
        return None
    # A row that the later run left without a score stays, so that a gate can count it.
    found[new.places(ours[differs])] = found[new.left_out[~new.left_out_has_truth]] = -1
    places = np.flatnonzero(found >= 0)
    return (found[places], places) if len(places) >= _MOSTLY_SHARED * max(len(old), len(new)) else None


@cached
def files_as_models(dataset: Dataset) -> Dataset:
    """Stacked files of one model, unless they are the parts of a split."""
    if not dataset.roles.stacked or len(dataset.models) > 1:
        return dataset
    column = next(column for column in reversed(dataset.table.columns) if column.header == FILE)
    if dataset.roles.tune_on or (dataset.split and dataset.split.column == column.name):
        return dataset
    rows = dataset.model(None)
    codes = rows.own(column.levels.codes)
    models = {
        name: rows.take(np.flatnonzero(codes == code)).changed(name=name)
        for code, name in enumerate(column.levels.texts)
        if (codes == code).any()
    }
    return replace(dataset, models=models)
