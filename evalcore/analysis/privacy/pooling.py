"""Groups pooled so that none of them, and no difference between them, tells about a few rows."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from evalcore.analysis.groups.bands import Bands
from evalcore.analysis.groups.splitting import AGES, Group, cut_column, groups_of, usual_bins, with_others
from evalcore.analysis.slices.population import SMALLEST_GROUP
from evalcore.errors import AmbiguousError
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Bools, Floats, Ints, bincount
from evalcore.util.cache import cached_recently

_USUAL_SHARE = 0.9  # a truth that so many of all rows have reveals nothing about one of them
_NEARLY_ALL = 0.9
_DECIMALS = 6  # the rows of a unit add up to 1 only roughly


@cached_recently
def pooled_groups(
    rows: Predictions, name: str, bins: str, others: tuple[tuple[str, str | None], ...], all_classes: Predictions
) -> list[Group]:
    """`others` lists the other columns that the reader can group by, each with its bins.

    `all_classes` are the same rows with no class set against the rest, so that such a view pools the same groups.
    """
    bands = cut_column(rows, rows.table[name], bins)
    members = np.split(
        np.argsort(bands.codes, kind="stable"), np.cumsum(bincount(bands.codes, None, bands.size), dtype=int)
    )

    def shares_a_truth(codes: list[int]) -> bool:
        return gives_truth_away(all_classes, np.concatenate([members[code] for code in codes]))

    overlaps = _crossings(rows, bands, [cut for cut in others if cut == (name, AGES)])
    pooled, host = _pooled(rows, bands, _crossings(rows, bands, others), shares_a_truth, *overlaps)
    if host is None:
        return groups_of(rows, pooled, bins)
    hosted = replace(pooled, codes=np.where(pooled.codes == bands.size - 1, host, pooled.codes))
    conditions = bands.conditions(host, host)
    return [
        replace(group, title=with_others(group.title), has_others=True) if group.conditions == conditions else group
        for group in groups_of(rows, hosted, bins)
    ]


def gives_truth_away(rows: Predictions, members: Ints) -> bool:
    """Whether these rows all have one true answer, which knowing that someone is among them would then reveal."""
    share = rows.rarest_common_truth(members) if len(members) else None
    return share is not None and share < _USUAL_SHARE


def _crossings(rows: Predictions, bands: Bands, others: Iterable[tuple[str, str | None]]) -> list[Floats]:
    """For each other column, how many rows each of these bands shares with each of its groups."""
    tables = []
    for name, bins in others:
        with suppress(AmbiguousError):  # nobody can group by dates that read both ways
            column = rows.table[name]
            other_bands, _ = _pooled(rows, cut_column(rows, column, bins or usual_bins(rows, column)), [])
            cells = bands.codes.astype(np.int32) * other_bands.size + other_bands.codes
            tables.append(bincount(cells, rows.unit_shares, bands.size * other_bands.size).reshape(bands.size, -1))
    return tables


def _pooled(
    rows: Predictions,
    bands: Bands,
    crossings: list[Floats],
    shares_a_truth: Callable[[list[int]], bool] = lambda codes: False,
    overlaps: Floats | None = None,
) -> tuple[Bands, int | None]:
    """Sends to the last band each one that is small or all alike, or that subtraction would narrow to a few rows.

    Also gives any band that went there only to hide the others, and that makes up nearly all of the pool.
    `overlaps` is the crossing with a second cut of the same column. Running totals give each of its cells away.
    """
    sizes = bincount(bands.codes, rows.unit_shares, bands.size)
    tables = [(table, table.sum(axis=0)) for table in (sizes[:, None], *crossings)]

    def slivers(codes: list[int]) -> Bools:
        cells = np.zeros(0) if overlaps is None else overlaps[codes].sum(axis=0).round(_DECIMALS)
        return (cells > 0) & (cells < SMALLEST_GROUP)

    def is_exposed(codes: list[int]) -> bool:
        """Whether these bands together differ by a few rows from some set of another column's groups."""
        inside = ((table[codes].sum(axis=0), totals) for table, totals in tables)
        gaps = (np.minimum(shared, totals - shared).sum().round(_DECIMALS) for shared, totals in inside)
        return any(0 < gap < SMALLEST_GROUP for gap in gaps) or any(slivers(codes)) or shares_a_truth(codes)

    rest = bands.size - 1
    smallest_first = np.argsort(sizes[:rest], kind="stable").tolist()
    pool = [rest, *(code for code in smallest_first if is_exposed([code]))]
    exposed = len(pool)
    left = [code for code in smallest_first if code not in pool]
    while left and is_exposed(pool):
        covering = (code for code in left if overlaps is not None and overlaps[code, slivers(pool)].any())
        pool.append(next(covering, left[0]))
        left.remove(pool[-1])
    band = np.arange(bands.size, dtype=bands.codes.dtype)
    band[pool] = rest
    is_host = len(pool) > exposed and sizes[pool[-1]] >= _NEARLY_ALL * sizes[pool].sum()
    return replace(bands, codes=band[bands.codes]), pool[-1] if is_host else None
