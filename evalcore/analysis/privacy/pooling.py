"""Groups pooled so that none of them, and no difference between them, tells about a few rows."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from evalcore.analysis.groups.bands import Bands
from evalcore.analysis.groups.splitting import Group, cut_column, groups_of, usual_bins
from evalcore.analysis.slices.population import SMALLEST_GROUP
from evalcore.data.predictions import Predictions
from evalcore.errors import AmbiguousError
from evalcore.util.arrays import Floats, Ints, bincount
from evalcore.util.cache import cached_recently


@cached_recently
def pooled_groups(rows: Predictions, name: str, bins: str, others: tuple[tuple[str, str | None], ...]) -> list[Group]:
    """`others` lists the other columns that the reader can group by, each with its bins."""
    bands = cut_column(rows, rows.table[name], bins)
    return groups_of(rows, _pooled(rows, bands, _crossings(rows, bands, others)), bins)


def _crossings(rows: Predictions, bands: Bands, others: Iterable[tuple[str, str | None]]) -> list[Floats]:
    """For each other column, how many rows each of our bands shares with each of its groups."""
    tables = []
    for name, bins in others:
        with suppress(AmbiguousError):  # nobody can group by dates that read both ways
            column = rows.table[name]
            theirs = _pooled(rows, cut_column(rows, column, bins or usual_bins(rows, column)), [])
            cells = bands.codes.astype(np.int32) * theirs.size + theirs.codes
            tables.append(bincount(cells, rows.unit_shares, bands.size * theirs.size).reshape(bands.size, -1))
    return tables


def _pooled(rows: Predictions, bands: Bands, crossings: list[Floats]) -> Bands:
    """Sends to the last band each one that is small, or that subtraction would narrow down to a few rows."""
    sizes = bincount(bands.codes, rows.unit_shares, bands.size)
    tables = [(table, table.sum(axis=0)) for table in (sizes[:, None], *crossings)]

    def is_exposed(codes: Ints | list[int]) -> bool:
        """Whether these bands together differ by a few rows from some set of another column's groups."""
        inside = ((table[codes].sum(axis=0), totals) for table, totals in tables)
        return any(0 < np.minimum(shared, totals - shared).sum().round(6) < SMALLEST_GROUP for shared, totals in inside)

    rest = bands.size - 1
    smallest_first = np.argsort(sizes[:rest], kind="stable").tolist()
    pool = [rest, *(code for code in smallest_first if is_exposed([code]))]
    for code in smallest_first:
        if code not in pool and is_exposed(pool):
            pool.append(code)
    band = np.arange(bands.size, dtype=bands.codes.dtype)
    band[pool] = rest
    return replace(bands, codes=band[bands.codes])
