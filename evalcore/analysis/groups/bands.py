"""A column's values sorted into a few bands, each of which a filter can name."""

from dataclasses import dataclass

import numpy as np

from evalcore.tables.column import Column
from evalcore.tables.conditions import MISSING, Condition, text_lengths
from evalcore.tables.dates import date_text
from evalcore.tables.texts import has, spoken_as
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import (
    Array,
    Floats,
    Ints,
    bincount,
    blocks,
    distinct,
    largest,
    looked_up,
    round_edges,
    roundest,
    spaced,
)
from evalcore.util.cache import cached_recently
from evalcore.util.messages import message
from evalcore.util.wording import exact

PERIOD_DAYS = {"day": 1, "week": 7, "month": 30.4, "quarter": 91.3, "year": 365.3}
_AGE_EDGES = (-np.inf, 25, 45, 65)
_SAMPLE_ROWS = 20_000  # round edges need only rough quantiles
_LONGEST_GAP = 366  # days; a longer one leads to a stray date
_DAYS_TO_THURSDAY = 3  # from Monday; day 0, 1 January 1970, was a Thursday


@dataclass(frozen=True, eq=False)
class Bands:
    """`codes` gives each row's band. The first `len(values)` are the values' own; then come blanks, then the rest.

    An ordered band runs from its value up to the next; `is_exact` says that it holds that value alone. Texts
    are cut by whether they have what is `wanted`, and those that do are in band 1.
    """

    column: str
    codes: Ints
    values: list[str]
    is_ordered: bool = False
    is_exact: bool = True
    is_length: bool = False
    wanted: str | None = None

    @property
    def blank(self) -> int:
        """The code of the blank cells."""
        return len(self.values)

    @property
    def size(self) -> int:
        return len(self.values) + 2

    def conditions(self, first: int, last: int) -> tuple[Condition, ...]:
        """The filter that selects the bands from `first` to `last`."""

        def that_is(operator: str, value: str) -> Condition:
            return Condition(self.column, operator, value, self.is_length)

        if self.wanted is not None:
            return (that_is("~" if first else "!~", self.wanted),)
        if first == self.blank:
            return (that_is("=", MISSING),)
        if first == last and self.is_exact:
            return (that_is("=", self.values[first]),)
        ends = []
        if first > 0:
            ends.append(that_is(">=", self.values[first]))
        if last + 1 < self.blank:
            ends.append(that_is("<", self.values[last + 1]))
        return tuple(ends) or (that_is("!=", MISSING),)


def _small(codes: Array, size: int) -> Ints:
    """The codes in a small type that holds `size` of them."""
    return codes.astype(np.uint8 if size <= 256 else np.int16)


def category_bands(rows: Predictions, column: Column, most: int) -> Bands:
    """One band for each of the `most` commonest values."""
    codes = rows.own(column.levels.codes)
    levels = len(column.levels.values)
    is_whole_column = rows.positions is None and rows.counts is None
    sizes = column.levels.sizes if is_whole_column else bincount(codes + 1, rows.counts, levels + 1)[1:]
    commonest = largest(sizes, most)
    commonest = commonest[sizes[commonest] > 0]
    blank, rest = len(commonest), len(commonest) + 1
    band_of_level = np.full(levels + 1, rest)
    band_of_level[commonest] = np.arange(len(commonest))
    band_of_level[-1] = blank  # a blank cell has the code −1
    values = column.levels.values.take(commonest).to_pylist()
    return Bands(column.name, looked_up(_small(band_of_level, rest + 1), codes), values)


def text_bands(rows: Predictions, column: Column, wanted: str) -> Bands:
    """By some words, a pattern or a trait."""
    name = spoken_as(wanted)
    values = [message("lacks {wanted}", wanted=name), message("has {wanted}", wanted=name)]
    return Bands(column.name, rows.own(has(column, wanted)).view(np.uint8), values, is_ordered=True, wanted=wanted)


def period_bands(rows: Predictions, column: Column, period: str) -> Bands:
    """One band for each calendar period that holds a row."""
    edges = period_starts(distinct_days(rows, column), period)
    days = rows.own(column.quantities())
    codes = np.where(np.isnan(days), len(edges), np.searchsorted(edges, days, "right") - 1)
    return Bands(
        column.name, _small(codes, len(edges) + 2), list(map(date_text, edges)), is_ordered=True, is_exact=False
    )


def ordered_bands(rows: Predictions, column: Column, bands: int, most_exact: int) -> Bands:
    """Ranges with round edges: of a number, a date, or a text's length. A few distinct numbers each get their own."""
    if column.kind == "date":
        days = distinct_days(rows, column)
        edges = period_starts(days, fitting_period(days, bands))
        edges = edges[:: 1 + len(edges) // (2 * bands)]  # even years may be too many
        return _banded(rows, column, edges, list(map(date_text, edges)), is_exact=False)
    sample = _values(column, rows.places(spaced(len(rows), _SAMPLE_ROWS)))
    sample = sample[np.isfinite(sample)]
    if len(np.unique(sample)) <= most_exact:
        edges = np.unique(rows.own(_values(column, slice(None))))
        edges = edges[~np.isnan(edges)]
        if len(edges) <= most_exact:
            return _banded(rows, column, edges, list(map(exact, edges)), is_exact=True)
    edges = np.union1d([-np.inf, *_edge_above_floor(sample)], round_edges(sample, bands))
    return _banded(rows, column, edges, list(map(exact, edges)), is_exact=False)


def age_bands(rows: Predictions, column: Column) -> Bands:
    return _banded(rows, column, np.array(_AGE_EDGES), list(map(exact, _AGE_EDGES)), is_exact=False)


def _edge_above_floor(values: Floats) -> list[float]:
    """An amount that is mostly zero has no quantile between none and some, so that cut is added."""
    others = values[values > values.min(initial=np.inf)]
    if not 0 < len(others) < len(values) / 2:
        return []
    floor, least = float(values.min()), float(others.min())
    return [roundest(floor + (least - floor) / 10, least, least)]


def _values(column: Column, places: Ints | slice) -> Floats:
    return text_lengths(column)[places] if column.kind == "text" else column.quantities(places)


def _banded(rows: Predictions, column: Column, edges: Floats, texts: list[str], *, is_exact: bool) -> Bands:
    codes = rows.own(_range_codes(column, tuple(edges)))
    return Bands(column.name, codes, texts, is_ordered=True, is_exact=is_exact, is_length=column.kind == "text")


@cached_recently
def _range_codes(column: Column, edges: tuple[float, ...]) -> Ints:
    """Kept, since another model or filter mostly gives the same round edges."""
    codes = np.zeros(len(column), np.uint8)
    for part in blocks(len(column)):
        values, block = _values(column, part), codes[part]
        for edge in edges[1:]:  # for a few edges, several times as fast as a binary search
            block += values >= edge
        block[np.isnan(values)] = len(edges)
    return codes


@cached_recently
def distinct_days(rows: Predictions, column: Column) -> Floats:
    days = distinct(rows.own(column.quantities()))
    return days[~np.isnan(days)]


def fitting_period(days: Floats, most: int) -> str:
    """The shortest period that gives at most about `most` bands. The gap to a stray date, such as 1970, is skipped."""
    gaps = np.diff(days)
    span = gaps[gaps <= _LONGEST_GAP].sum() + 1
    fitting = (period for period, length in PERIOD_DAYS.items() if span / length <= most)
    return next((period for period in fitting if len(period_starts(days, period)) <= most + 2), "year")


def period_starts(days: Floats, period: str) -> Floats:
    """The first days of the periods that these days lie in. A week starts on Monday."""
    if period == "day":
        return days
    if period == "week":
        return np.unique(days - (days + _DAYS_TO_THURSDAY) % 7)
    months = days.astype("datetime64[D]").astype("datetime64[M]").astype(int)
    firsts = np.unique(months - months % {"month": 1, "quarter": 3, "year": 12}[period])
    return firsts.astype("datetime64[M]").astype("datetime64[D]").astype(float)
