"""The rows split by one column."""

from dataclasses import dataclass

import numpy as np

from evalcore.analysis.bands import Bands, category_bands, ordered_bands
from evalcore.analysis.disclosure import SMALLEST_GROUP
from evalcore.arrays import Floats, Ints, tally
from evalcore.conditions import MISSING, Condition, spoken
from evalcore.memo import remembered
from evalcore.metrics.estimate import Estimate
from evalcore.predictions import Predictions
from evalcore.reading.labels import in_order

OTHER = "(other)"
FEWEST_ROWS = 30  # to judge a group
FEWEST_BEHIND_A_RATE = 10


@dataclass(frozen=True)
class Group:
    """`conditions` select the group, and are empty for the pooled rest."""

    label: str
    conditions: tuple[Condition, ...]
    rows: Predictions

    def is_too_small(self, estimate: Estimate) -> bool:
        return self.rows.size < FEWEST_ROWS or (estimate.basis is not None and estimate.basis < FEWEST_BEHIND_A_RATE)


@remembered(2)
def split_rows(rows: Predictions, name: str, most: int, shows_rows: bool) -> list[Group]:
    """At most `most` values get a group. Where rows are withheld, the small groups are pooled."""
    column = rows.table[name]
    if column.kind == "text":
        bands = category_bands(rows, column, most)
        place = {value: code for code, value in enumerate(bands.values)}
        order = [place[value] for value in in_order(place)]
    else:
        bands = ordered_bands(rows, column, *((36, 0) if column.kind == "date" else (8, 30)))
        order = list(range(bands.blank))
    codes, rest = bands.codes, bands.blank + 1
    if not shows_rows:
        codes = _pooling(tally(codes, rows.counts, bands.size)).astype(codes.dtype)[codes]
    members = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes, minlength=bands.size)))
    groups = []
    for code in (*order, bands.blank, rest):
        part = rows.take(members[code])
        if len(part) and (part.mass is None or part.mass.any()):
            conditions = () if code == rest else bands.conditions(code, code)
            groups.append(Group(_label(bands, code, column.kind == "date"), conditions, part))
    return groups


def _pooling(sizes: Floats) -> Ints:
    """Sends small bands to the last. That too must be large enough, or subtraction would reveal it."""
    band = np.arange(len(sizes))
    pooled = sizes[-1]
    for code in np.argsort(sizes[:-1], kind="stable"):
        if sizes[code] < SMALLEST_GROUP or 0 < pooled < SMALLEST_GROUP:
            band[code], pooled = band[-1], pooled + sizes[code]
    return band


def _label(bands: Bands, code: int, is_date: bool) -> str:
    if code >= bands.blank:
        return MISSING if code == bands.blank else OTHER
    return bands.values[code] if bands.is_exact or is_date else spoken(bands.conditions(code, code))
