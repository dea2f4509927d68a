"""The rows split by one column."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import MAXYEAR, MINYEAR, date

import numpy as np

from evalcore.analysis.groups.bands import (
    PERIOD_DAYS,
    Bands,
    age_bands,
    category_bands,
    distinct_days,
    fitting_period,
    ordered_bands,
    period_bands,
    period_starts,
    text_bands,
)
from evalcore.errors import InputError
from evalcore.stats.estimate import Estimate
from evalcore.tables.column import Column
from evalcore.tables.conditions import MISSING, Condition, spoken
from evalcore.tables.labels import in_order
from evalcore.tables.profile import profile
from evalcore.tables.vocabulary import CALENDAR_PLACES, CODE_WORDS
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Ints
from evalcore.util.cache import cached_recently
from evalcore.util.messages import message
from evalcore.util.threads import each_of
from evalcore.util.wording import amount, month_name, quoted, separated
from evalcore.view.choices import TEXT_BINS

OTHER = message("(other)")
WITH_OTHERS = message(" (and a few others)")
AGES = "ages"  # the bins by which people are compared
FEWEST_ROWS = 30  # to judge a group
FEWEST_BEHIND_A_RATE = 10  # rows or units; with fewer, one of them moves a rate by over ten points
MOST_GROUPS = 1_000  # each is evaluated by itself; rarer values are pooled
_MOST_CHECKED = 10_000  # groups that a target must hold in
# The usual cut of a column gives few enough groups to read in one chart.
_MOST_PERIODS = 36  # three years of months
_MOST_EXACT = 30  # distinct numbers that each get their own group
_RANGES = 8
_FEW_GROUPS = 20  # up to here, a look at every row for each group is faster than a sort
_CALENDAR_NAME = re.compile(r"(?P<year_before>\d{4})?\W?(?P<name>[^\W\d]+)\W{0,2}(?P<year_after>\d\d|\d{4})?")


@dataclass(frozen=True)
class Group:
    """`conditions` select the group, and are empty for the pooled rest.

    A period's `label` is its first day, and its `title` names it, as in Mar 2024. A range's title has the owner's
    words. A reader's group `has_others` if a few rows from other groups are hidden in it.
    """

    label: str
    title: str
    conditions: tuple[Condition, ...]
    rows: Predictions
    has_others: bool = False

    def is_too_small(self, estimate: Estimate) -> bool:
        is_few = self.rows.size < FEWEST_ROWS or self.rows.unit_count < FEWEST_BEHIND_A_RATE
        return is_few or (estimate.basis is not None and estimate.basis < FEWEST_BEHIND_A_RATE)


def with_others(title: str) -> str:
    """The title of a group that `has_others`."""
    return separated("", [title, WITH_OTHERS])


def bin_choices(rows: Predictions, column: Column) -> list[str]:
    """The ways to cut a column into groups."""
    if column.kind == "date":
        days = distinct_days(rows, column)
        return [period for period in PERIOD_DAYS if period == "year" or len(period_starts(days, period)) <= MOST_GROUPS]
    if _is_single_texts(column):
        return list(TEXT_BINS)
    if profile(column).is_free_text:
        return ["values", *TEXT_BINS]
    return ["values"] if column.kind == "text" else ["values", "ranges"]


def _is_single_texts(column: Column) -> bool:
    """Whether the column is free text of which most rows have their own, so that its values are no groups."""
    return profile(column).is_free_text and len(column.sample.levels.values) > len(column.sample) / 2


def usual_bins(rows: Predictions, column: Column) -> str:
    if column.kind == "date":
        return fitting_period(distinct_days(rows, column), _MOST_PERIODS)
    if _is_single_texts(column):
        return "length"
    is_named_as_code = profile(column).role == "id" or bool(CODE_WORDS & set(profile(column).words[-1:]))
    if column.kind == "text" or (is_named_as_code and profile(column).may_be_code):
        return "values"
    return "values" if ordered_bands(rows, column, _RANGES, _MOST_EXACT).is_exact else "ranges"


def cut_column(rows: Predictions, column: Column, bins: str) -> Bands:
    if bins.startswith("~"):
        return text_bands(rows, column, bins[1:])
    if bins == AGES:
        return age_bands(rows, column)
    choices = bin_choices(rows, column)
    if bins not in choices:
        raise InputError(
            message("{column} cannot be cut into groups by {bins}.", column=quoted(column.name), bins=bins),
            bins=choices,
        )
    if column.kind == "date":
        return period_bands(rows, column, bins)
    if bins == "length":
        return ordered_bands(rows, column, _RANGES, 0)
    if bins in TEXT_BINS:
        return text_bands(rows, column, f"({bins})")
    if column.kind == "number":
        bands = ordered_bands(rows, column, _RANGES, _MOST_EXACT if bins == "values" else 0)
        if bins == "ranges" or bands.is_exact:
            return bands
    return category_bands(rows, column, MOST_GROUPS)


@cached_recently
def split_rows(rows: Predictions, name: str, bins: str) -> list[Group]:
    return groups_of(rows, cut_column(rows, rows.table[name], bins), bins)


@cached_recently
def every_value(rows: Predictions, name: str) -> list[Group]:
    """A group for each value, with none pooled."""
    bands = category_bands(rows, rows.table[name], _MOST_CHECKED)
    if (bands.codes > bands.blank).any():
        raise InputError(
            message(
                "{column} has over {count} values, too many to check one by one.",
                column=quoted(name),
                count=amount(_MOST_CHECKED),
            )
        )
    return groups_of(rows, bands, "values")


def groups_of(rows: Predictions, bands: Bands, bins: str) -> list[Group]:
    code_of = {value: code for code, value in enumerate(bands.values)}
    order = list(range(bands.blank)) if bands.is_ordered else [code_of[value] for value in in_reading_order(code_of)]
    codes, rest = bands.codes, bands.blank + 1
    shown_codes = (*order, bands.blank, rest)
    groups = []
    for code, part in zip(shown_codes, _parts(rows, codes, shown_codes), strict=True):
        if len(part) and (part.sample_weight is None or part.sample_weight.any()):
            label = title = _label(bands, code, bins)
            conditions = () if code == rest else bands.conditions(code, code)
            if bins in PERIOD_DAYS and code < bands.blank:
                title = _period_name(label, bins)
            elif conditions and label == spoken(conditions):
                title = rows.words.conditions(conditions)
            groups.append(Group(label, title, conditions, part))
    return groups


def _parts(rows: Predictions, codes: Ints, wanted: Sequence[int]) -> Iterator[Predictions]:
    if len(wanted) <= _FEW_GROUPS:
        return each_of(lambda code: rows.take(np.flatnonzero(codes == code)), wanted, len(rows))
    members = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes, minlength=len(wanted))))
    return each_of(lambda code: rows.take(members[code]), wanted, len(rows))


def _label(bands: Bands, code: int, bins: str) -> str:
    if code >= bands.blank:
        return MISSING if code == bands.blank else OTHER
    return (
        spoken(bands.conditions(code, code))
        if bins in ("ranges", "length", AGES) and not bands.is_exact
        else bands.values[code]
    )


def _period_name(first_day: str, period: str) -> str:
    year, month, _ = first_day.rsplit("-", 2)
    if period == "week":
        return message("Week of {day}", day=first_day)
    if period == "month" and MINYEAR <= int(year) <= MAXYEAR:
        return month_name(date(int(year), int(month), 1))
    if period == "quarter":
        return message("Q{quarter} {year}", quarter=(int(month) + 2) // 3, year=year)
    return year if period == "year" else first_day


def in_reading_order(values: Iterable[str]) -> list[str]:
    """As `in_order`, except that months and weekdays, with or without a year, follow the calendar."""
    ordered = in_order(values)
    matches = [_CALENDAR_NAME.fullmatch(value.casefold()) for value in ordered]
    for places in CALENDAR_PLACES:
        dated = {
            value: (match["year_before"] or match["year_after"] or "", places[match["name"]])
            for value, match in zip(ordered, matches, strict=True)
            if match and match["name"] in places
        }
        if len(dated) > max(1, len(ordered) / 2):
            return [*sorted(dated, key=dated.__getitem__), *(value for value in ordered if value not in dated)]
    return ordered
