"""Checksums of a run's rows, which tell whether another run differs from it in only a few.

Whoever sees the figures of two such runs can subtract them, and so learns about those few rows. Rows are spread over
buckets by who they are, and each bucket keeps a count and a sum of hashes. The buckets that differ give a lower bound
on the rows, or units, that do. So the check errs towards withholding, and needs no row of the earlier run.
"""

import io
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from evalcore.analysis.groups.splitting import AGES, OTHER
from evalcore.analysis.history.row_marks import Marks, Reach, Way, hashed, order_marks, ways_to_match
from evalcore.analysis.model import Analysis
from evalcore.analysis.people.columns import bins_for_people
from evalcore.analysis.slices.population import SMALLEST_GROUP
from evalcore.errors import InputError
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Array, Bools, Ints

# Stored footprints depend on these two numbers.
_BUCKETS = 64  # well over SMALLEST_GROUP, so that a few changed rows seldom share one
_HASH_BITS = 16  # of each sum; a changed bucket goes unseen once in 65,536 times

_COUNT, _HASH = range(2)  # the two sums of a bucket
_FOR_ALL_ROWS, _FOR_GROUPS = range(2)  # the columns of `Footprint.reach`
_BY_AGE = "\0ages"  # after a column's name, for the second way in which ages are cut
_ALL_ROWS = ""  # stands where a column's name would, for the run as a whole and the parts of its split


@dataclass(frozen=True)
class Footprint:
    """Each set of rows has a column, a label and a size. `sums` has the axes set, way, (count, hash) and bucket.

    `reach` holds each way's `for_all_rows` and `for_groups`, and `order` the run's `order_marks`.
    """

    columns: Marks
    labels: Marks
    sizes: Ints
    sums: Array
    reach: Array
    order: Marks

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        np.savez_compressed(file, **vars(self))
        return file.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Footprint":
        with np.load(io.BytesIO(stored)) as arrays:
            return cls(**arrays)


def footprint(analysis: Analysis, columns: Sequence[str]) -> Footprint:
    """The footprint of the rows that the view shows, of the split's other parts, and of the groups in these columns."""
    split, rows = analysis.dataset.split, analysis.rows
    parts = {name: part.rows for name, part in analysis.by_part().items() if name != analysis.part}
    sets, sums, ways = [], [], ways_to_match(analysis.dataset, rows)
    for name, part in parts.items():
        sets.append((_ALL_ROWS, name, part.unit_count))
        sums.append(_sums(part, ways_to_match(analysis.dataset, part), slice(None)))
    sets.append((_ALL_ROWS, "", rows.unit_count))
    sums.append(_sums(rows, ways, slice(None)))
    index_of = np.zeros(len(rows.table), np.intp)
    index_of[rows.places(np.arange(len(rows)))] = np.arange(len(rows))
    for column in columns:
        if split is not None and column == split.column:  # its groups are the parts
            continue
        with suppress(InputError):  # then readers cannot group by it either
            cuts = {column: [group for group, _ in analysis.groups(column)]}
            if bins_for_people(analysis, column) == AGES:
                cuts[column + _BY_AGE] = analysis.split(column, AGES)
            for name, groups in cuts.items():
                sets += [(name, group.label, group.rows.unit_count) for group in groups]
                sums += [_sums(rows, ways, group.rows.own(index_of)) for group in groups]
    names, labels, sizes = zip(*sets, strict=True)
    reach = np.array([(way.for_all_rows, way.for_groups) for way in ways])
    return Footprint(hashed(names), hashed(labels), np.array(sizes), np.array(sums), reach, order_marks(rows))


def _sums(rows: Predictions, ways: list[Way], picked: Ints | slice) -> Array:
    """Each bucket's count and sum of hashes, for each way to match the rows.

    The rows of a unit share a bucket, and are not counted. Sums wrap round, which keeps their differences.
    """
    counts = None if rows.counts is None else rows.counts[picked]
    sums = np.zeros((len(ways), 2, _BUCKETS), np.int64)
    for place, way in enumerate(ways):
        buckets = (way.who[picked] % _BUCKETS).astype(np.intp)
        hashes = (way.content[picked] >> (64 - _HASH_BITS)).astype(float)
        if rows.units is None:
            sums[place, _COUNT] = np.bincount(buckets, counts, _BUCKETS).round()
        repeated = hashes if counts is None else hashes * counts
        sums[place, _HASH] = np.bincount(buckets, repeated, _BUCKETS).round() % 2**_HASH_BITS
    return sums.astype(np.uint16)


def differs_in_a_few_rows(old: Footprint, new: Footprint) -> bool:
    """Whether the runs as a whole, or a part of their split, differ in some rows but in too few to hide them."""
    ways = _ways_that_hold(old, new)[:, _FOR_ALL_ROWS]
    before, after = _pairs(old, new, _ALL_ROWS)
    return bool(_is_few(_changed(old.sums[before], new.sums[after]))[:, ways].any())


def columns_that_expose(old: Footprint, new: Footprint, columns: Iterable[str]) -> set[str]:
    """The columns that have a group which differs in only a few rows."""
    ways = _ways_that_hold(old, new)[:, _FOR_GROUPS]
    return {column for column in columns for cut in (column, column + _BY_AGE) if _exposes(old, new, cut)[ways].any()}


def _exposes(old: Footprint, new: Footprint, column: str) -> Bools:
    """For each way to match rows, whether a group of this column differs in only a few.

    Small groups, and those that only one run has, are taken together, as readers get them.
    """
    before, after = _pairs(old, new, column)
    changed = _changed(old.sums[before], new.sums[after])
    (old_rest, old_size), (new_rest, new_size) = _rest(old, column, before), _rest(new, column, after)
    # A small rest is pooled with another group, which hides it unless that group is unchanged.
    is_seen = (changed == 0).any(axis=0) | (min(old_size, new_size) >= SMALLEST_GROUP)
    exposes: Bools = _is_few(changed).any(axis=0) | (is_seen & _is_few(_changed(old_rest, new_rest)))
    return exposes


def _ways_that_hold(old: Footprint, new: Footprint) -> Bools:
    """For each way, whether its matches can be trusted for all rows, and for groups.

    Rows that nothing tells apart resemble each other by chance, so their order must show that they are the same.
    """
    reach = np.minimum(old.reach, new.reach)
    if len(old.order) and len(new.order):
        may_be_the_same = bool(np.isin(old.order, new.order).any())
    else:
        may_be_the_same = not (reach[:, _FOR_GROUPS] == Reach.ALWAYS).any()  # nothing speaks against it
    return reach >= (Reach.IN_ONE_ORDER if may_be_the_same else Reach.ALWAYS)


def _pairs(old: Footprint, new: Footprint, column: str) -> tuple[Ints, Ints]:
    """The places of the column's sets that are large enough to be shown in both runs."""
    name, other = hashed([column, OTHER])
    before, after = (
        np.flatnonzero((run.columns == name) & (run.labels != other) & (run.sizes >= SMALLEST_GROUP))
        for run in (old, new)
    )
    _, in_old, in_new = np.intersect1d(old.labels[before], new.labels[after], return_indices=True)
    return before[in_old], after[in_new]


def _rest(run: Footprint, column: str, paired: Ints) -> tuple[Array, int]:
    """The sums and the size of all the column's sets that are not `paired`."""
    places = np.setdiff1d(np.flatnonzero(run.columns == hashed([column])[0]), paired)
    return run.sums[places].sum(axis=0, dtype=np.uint16), int(run.sizes[places].sum())


def _changed(old: Array, new: Array) -> Ints:
    """At least this many rows, or units, were added, removed or changed."""
    difference = (new - old).astype(np.int16).astype(np.int64)  # unsigned sums wrap round, so this restores the sign
    count_change = difference[..., _COUNT, :]
    added = np.maximum(count_change, 0).sum(axis=-1)
    removed = np.maximum(-count_change, 0).sum(axis=-1)
    differing_buckets = difference.any(axis=-2).sum(axis=-1)
    changed: Ints = np.maximum.reduce([added, removed, differing_buckets])
    return changed


def _is_few(changed: Ints) -> Bools:
    return (changed > 0) & (changed < SMALLEST_GROUP)
