"""Two runs, or several stacked files, as the models of one dataset."""

import weakref
from dataclasses import replace

import numpy as np

from evalcore.dataset import Dataset
from evalcore.errors import InputError
from evalcore.reading.experiment.stacking import stacked
from evalcore.reading.joining import align
from evalcore.tables.table import FILE, Table
from evalcore.tasks.discrete import Discrete
from evalcore.tasks.predictions import Predictions
from evalcore.tasks.row_set import LeftOut
from evalcore.util.arrays import Ints
from evalcore.util.cache import cached, cached_recently
from evalcore.util.messages import message

_MOSTLY_SHARED = 0.8  # of the larger run's rows; a paired comparison on fewer would leave out too many
_CORRECTED_LABELS = 0.05  # of the disagreement that chance gives; a few labels may have been put right


def as_rivals(
    after: Dataset, before: Dataset, models: tuple[str | None, str | None], names: tuple[str, str]
) -> Dataset:
    """Two runs as two models. If they share their rows, both use the later run's table; otherwise it is stacked."""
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
        raise InputError(
            message(
                "One run is read as {earlier} and the other as {later}.", earlier=old.describe(), later=new.describe()
            )
        )
    pairs = _pairs(old, new)
    if pairs is None:
        table = stacked((after.table, before.table))
        old, new = _moved(old, table, len(after.table)), _moved(new, table, 0)
        after = replace(after, table=table, pictures=None, embedding=None)
    else:
        nothing_left_out = LeftOut(strays=old.left_out.strays)
        old = old.take(pairs[0]).changed(table=new.table, positions=pairs[1], left_out=nothing_left_out)
        if isinstance(old, Discrete) and isinstance(new, Discrete):
            others = max(old.other_answers, new.other_answers, key=len)
            old, new = old.changed(other_answers=others), new.changed(other_answers=others)
    named = {name: rows.changed(name=name) for name, rows in zip(names, (old, new), strict=True)}
    return replace(after, models=named, refill=None)


def _moved(rows: Predictions, table: Table, start: int) -> Predictions:
    left_out = replace(rows.left_out, places=start + rows.left_out.places)
    return rows.changed(table=table, positions=start + rows.places(np.arange(len(rows))), left_out=left_out)


def _pairs(old: Predictions, new: Predictions) -> tuple[Ints, Ints] | None:
    """The earlier rows that are also in the later table, and their places there. None if the runs have other rows.

    Ids that start anew each week would pair unrelated rows, so the paired truths must agree far better than chance.
    """
    if old.classes != new.classes or old.counts is not None or new.counts is not None:
        return None
    try:
        file = align(new.table, old.table, (), asks=False)
    except InputError:
        return None
    old_row_at = np.full(len(old.table) + 1, -1)  # the extra entry serves the place −1
    old_row_at[old.places(np.arange(len(old)))] = np.arange(len(old))
    # For each line of the later table, its row in the earlier run, or −1.
    partner = old_row_at[np.arange(len(new.table)) if file.places is None else file.places]
    paired = np.flatnonzero(new.own(partner) >= 0)
    if not len(paired):
        return None
    new_truth, old_truth = new.truth[paired], old.truth[new.own(partner)[paired]]
    differs = new_truth != old_truth
    by_chance = (new_truth != old_truth[np.random.default_rng(0).permutation(len(paired))]).sum()
    if differs.sum() > _CORRECTED_LABELS * by_chance or not (by_chance or file.keys):
        return None
    partner[new.places(paired[differs])] = -1
    # A row that the later run left without a score stays, so that a gate can count it.
    partner[new.left_out.places[~new.left_out.has_truth]] = -1
    places = np.flatnonzero(partner >= 0)
    if len(places) < _MOSTLY_SHARED * max(len(old), len(new)):
        return None
    return partner[places], places


@cached
def files_as_models(dataset: Dataset) -> Dataset:
    """Makes each of one model's stacked files a model of its own, unless they are the parts of a split."""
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
    refill = dataset.refill
    return replace(dataset, models=models, refill=refill and (lambda: files_as_models(refill())))
