"""The rows split by one column."""

import calendar
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from evalcore.analysis.bands import (
    PERIOD_DAYS,
    Bands,
    category_bands,
    distinct_days,
    fitting_period,
    may_be_code,
    ordered_bands,
    period_bands,
    period_starts,
)
from evalcore.analysis.disclosure import SMALLEST_GROUP
from evalcore.arrays import Floats, Ints, tally
from evalcore.conditions import MISSING, Condition, spoken
from evalcore.errors import AmbiguousError, InputError
from evalcore.memo import remembered
from evalcore.metrics.estimate import Estimate
from evalcore.predictions import Predictions
from evalcore.reading.labels import in_order
from evalcore.reading.vocabulary import CALENDAR_PLACES, CODE_WORDS, meaning, words
from evalcore.table import Column
from evalcore.wording import listed, quoted

OTHER = "(other)"
FEWEST_ROWS = 30  # to judge a group
FEWEST_BEHIND_A_RATE = 10
MOST_GROUPS = 1_000
_MOST_PERIODS = 36
_MOST_EXACT = 30
_RANGES = 8


@dataclass(frozen=True)
class Group:
    """`conditions` select the group, and are empty for the pooled rest.

    A period's `label` is its first day, and its `title` names it, as in Mar 2024.
    """

    label: str
    title: str
    conditions: tuple[Condition, ...]
    rows: Predictions

    def is_too_small(self, estimate: Estimate) -> bool:
        return self.rows.size < FEWEST_ROWS or (estimate.basis is not None and estimate.basis < FEWEST_BEHIND_A_RATE)


def bin_choices(rows: Predictions, column: Column) -> list[str]:
    """The ways to cut a column into groups."""
    if column.kind == "date":
        days = distinct_days(rows, column)
        return [period for period in PERIOD_DAYS if period == "year" or len(period_starts(days, period)) <= MOST_GROUPS]
    return ["values"] if column.kind == "text" else ["values", "ranges"]


def usual_bins(rows: Predictions, column: Column) -> str:
    if column.kind == "date":
        return fitting_period(distinct_days(rows, column), _MOST_PERIODS)
    is_named_as_code = meaning(column.header).role == "id" or bool(CODE_WORDS & set(words(column.header)[-1:]))
    if column.kind == "text" or (is_named_as_code and may_be_code(column)):
        return "values"
    return "values" if ordered_bands(rows, column, _RANGES, _MOST_EXACT).is_exact else "ranges"


def _bands(rows: Predictions, column: Column, bins: str) -> Bands:
    if bins not in (choices := bin_choices(rows, column)):
        raise InputError(f"The bins (--bins) for {quoted(column.name)} can be {listed(choices, last='or')}.")
    if column.kind == "date":
        return period_bands(rows, column, bins)
    if column.kind == "number":
        bands = ordered_bands(rows, column, _RANGES, _MOST_EXACT if bins == "values" else 0)
        if bins == "ranges" or bands.is_exact:
            return bands
    return category_bands(rows, column, MOST_GROUPS)


@remembered(2)
def split_rows(
    rows: Predictions, name: str, bins: str | None, others: tuple[tuple[str, str | None], ...] | None
) -> list[Group]:
    """Where rows are withheld, `others` lists the other columns that the reader can group by, each with its bins."""
    column = rows.table[name]
    bins = bins or usual_bins(rows, column)
    bands = _bands(rows, column, bins)
    if others is not None:
        bands = _pooled(rows, bands, _crossings(rows, bands, others))
    place = {value: code for code, value in enumerate(bands.values)}
    order = list(range(bands.blank)) if bands.is_ordered else [place[value] for value in in_reading_order(place)]
    codes, rest = bands.codes, bands.blank + 1
    members = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes, minlength=bands.size)))
    groups = []
    for code in (*order, bands.blank, rest):
        part = rows.take(members[code])
        if len(part) and (part.mass is None or part.mass.any()):
            label = _label(bands, code, bins)
            title = _period_name(label, bins) if bins in PERIOD_DAYS and code < bands.blank else label
            groups.append(Group(label, title, () if code == rest else bands.conditions(code, code), part))
    return groups


def _crossings(rows: Predictions, bands: Bands, others: Iterable[tuple[str, str | None]]) -> list[Floats]:
    """For each other column, how many rows each of our bands shares with each of its groups."""
    tables = []
    for name, bins in others:
        with suppress(AmbiguousError):  # nobody can group by dates that read both ways
            column = rows.table[name]
            theirs = _pooled(rows, _bands(rows, column, bins or usual_bins(rows, column)), [])
            cells = bands.codes.astype(np.int32) * theirs.size + theirs.codes
            tables.append(tally(cells, rows.counts, bands.size * theirs.size).reshape(bands.size, -1))
    return tables


def _pooled(rows: Predictions, bands: Bands, crossings: list[Floats]) -> Bands:
    """Sends to the last band each one that is small, or that subtraction would narrow down to a few rows."""
    sizes = tally(bands.codes, rows.counts, bands.size)
    tables = [(table, table.sum(axis=0)) for table in (sizes[:, None], *crossings)]

    def is_exposed(codes: Ints | list[int]) -> bool:
        """Whether these bands together differ by a few rows from some set of another column's groups."""
        inside = ((table[codes].sum(axis=0), totals) for table, totals in tables)
        return any(0 < np.minimum(shared, totals - shared).sum() < SMALLEST_GROUP for shared, totals in inside)

    rest = bands.size - 1
    smallest_first = np.argsort(sizes[:rest], kind="stable").tolist()
    pool = [rest, *(code for code in smallest_first if is_exposed([code]))]
    for code in smallest_first:
        if code not in pool and is_exposed(pool):
            pool.append(code)
    band = np.arange(bands.size, dtype=bands.codes.dtype)
    band[pool] = rest
    return replace(bands, codes=band[bands.codes])


def _label(bands: Bands, code: int, bins: str) -> str:
    if code >= bands.blank:
        return MISSING if code == bands.blank else OTHER
    return spoken(bands.conditions(code, code)) if bins == "ranges" and not bands.is_exact else bands.values[code]


def _period_name(first_day: str, period: str) -> str:
    year, month, _ = first_day.rsplit("-", 2)
    names = {"month": f"{calendar.month_abbr[int(month)]} {year}", "quarter": f"Q{(int(month) + 2) // 3} {year}"}
    return (names | {"year": year, "week": f"Week of {first_day}"}).get(period, first_day)


def in_reading_order(values: Iterable[str]) -> list[str]:
    """As `in_order`, except that months and weekdays, with or without a year, follow the calendar."""
    ordered = in_order(values)
    parts = [re.fullmatch(r"(\d{4})?\W?([^\W\d]+)\W{0,2}(\d\d|\d{4})?", value.casefold()) for value in ordered]
    for places in CALENDAR_PLACES:
        dated = {
            value: (found[1] or found[3] or "", places[found[2]])
            for value, found in zip(ordered, parts, strict=True)
            if found and found[2] in places
        }
        if len(dated) > max(1, len(ordered) / 2):
            return [*sorted(dated, key=dated.__getitem__), *(value for value in ordered if value not in dated)]
    return ordered
