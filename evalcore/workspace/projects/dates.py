"""A run's date, as it was given or as its file's name has it, and the order of files that have none."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time

from evalcore.errors import InputError
from evalcore.tables.vocabulary import CALENDAR_PLACES
from evalcore.util.messages import message
from evalcore.util.wording import listed, quoted

_LATEST = datetime(9999, 1, 1, tzinfo=UTC).timestamp()
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH_NUMBERS = {spelling: number for number, name in enumerate(_MONTHS, 1) for spelling in (name[:3], name)}
_MONTH_NUMBERS["sept"] = 9

_YEAR, _GAP = r"(?P<year>20\d\d)", r"[-_., ]{0,2}"
_MONTH_NAME = rf"(?<![a-z])(?P<month>{'|'.join(_MONTH_NUMBERS)})(?![a-z])"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_NOT_A_VERSION = r"(?<![a-z])"  # the 2 of v2_march_2026 is no day
_SPELLINGS = (  # the most exact first
    rf"{_YEAR}(?P<gap>[-_. ])(?P<month>\d\d?)(?P=gap)(?P<day>\d\d?)",
    rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)(?:\d{{4}}|\d{{6}})?",
    rf"{_YEAR}年(?P<month>\d\d?)月(?:(?P<day>\d\d?)日)?",
    rf"{_YEAR}{_GAP}{_MONTH_NAME}{_GAP}{_DAY}",
    rf"{_MONTH_NAME}{_GAP}{_DAY}[-_., ]{{1,2}}{_YEAR}",
    rf"{_NOT_A_VERSION}{_DAY}{_GAP}{_MONTH_NAME}{_GAP}{_YEAR}",
    rf"{_MONTH_NAME}{_GAP}{_YEAR}",
    rf"{_YEAR}{_GAP}{_MONTH_NAME}",
    rf"{_YEAR}{_GAP}(?:w|week){_GAP}(?P<week>\d\d?)",
    rf"{_YEAR}{_GAP}q(?P<quarter>[1-4])",
    rf"(?<![a-z])q(?P<quarter>[1-4]){_GAP}{_YEAR}",
    rf"{_YEAR}-(?P<month>\d\d)(?![-_.]\d)",
)
_YEAR_LAST = rf"{_NOT_A_VERSION}(?P<first>\d\d?)(?P<gap>[-_.])(?P<second>\d\d?)(?P=gap){_YEAR}"
_LIKE_A_DATE = rf"{_MONTH_NAME}|20\d\d|\d\d[-_.]\d\d|\d{{6}}"


def moment_of(text: str) -> float:
    try:
        moment = datetime.fromisoformat(text)
        moment = moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError) as error:
        raise InputError(f"Cannot read the date {quoted(text)}. Write it as 2026-03-09.") from error
    return checked_moment(moment.timestamp())


def checked_moment(moment: float) -> float:
    if moment > _LATEST:
        raise InputError(message("A run cannot be dated after 9999-01-01."))
    return moment


def moment_in(name: str) -> float | None:
    """The start of the day, week, month or quarter that a name gives, if it can mean only one."""
    day = next(_days_in(name.casefold()), None)
    return None if day is None else datetime.combine(day, time(), UTC).timestamp()


def _matches(spelling: str, name: str) -> Iterator[dict[str, str]]:
    return (match.groupdict() for match in re.finditer(rf"(?<!\d)(?:{spelling})(?!\d)", name))


def _days_in(name: str) -> Iterator[date]:
    for spelling in _SPELLINGS:
        for parts in _matches(spelling, name):
            with suppress(ValueError):
                yield _day_of(parts)
    for parts in _matches(_YEAR_LAST, name):
        month, day = sorted((int(parts["first"]), int(parts["second"])))
        if day > 12 or day == month:  # otherwise 03-04 could be March or April
            with suppress(ValueError):
                yield date(int(parts["year"]), month, day)


def _day_of(parts: dict[str, str]) -> date:
    year = int(parts["year"])
    if "week" in parts:
        return date.fromisocalendar(year, int(parts["week"]), 1)
    if "quarter" in parts:
        return date(year, 3 * int(parts["quarter"]) - 2, 1)
    month = _MONTH_NUMBERS.get(parts["month"]) or int(parts["month"])
    return date(year, month, int(parts.get("day") or 1))


def hints_at_a_date(name: str) -> bool:
    """Whether someone might expect a date to be read from it, as from March or 03-04-2026."""
    return re.search(_LIKE_A_DATE, name.casefold()) is not None


def in_run_order(names: Sequence[str]) -> tuple[list[int], str]:
    """The places of the names, earliest first, and a sentence on the order of those that give no date."""
    by_name = sorted(range(len(names)), key=lambda place: _natural(names[place]))
    moments = {place: moment_in(names[place]) for place in by_name}
    dated = {place: moment for place, moment in moments.items() if moment is not None}
    undated = [place for place in by_name if place not in dated]
    months_named = {place: _month_in(names[place]) for place in undated}
    months = {place: month for place, month in months_named.items() if month is not None}
    is_by_month = len(months) > 1
    if is_by_month:
        undated.sort(key=lambda place: months.get(place, len(_MONTHS)))
    order = [*sorted(dated, key=dated.__getitem__), *undated]
    if not undated:
        return order, ""
    which = listed((names[place] for place in undated), 12)
    if len(undated) == 1:
        remark = message(
            "No certain date is in the name {name}, so its run is dated today, after all earlier runs.", name=which
        )
    elif is_by_month:
        remark = message(
            "No certain date is in these names, so their runs are dated today and ordered by the calendar, "
            "as months of one year: {names}.",
            names=which,
        )
    else:
        remark = message(
            "No certain date is in these names, so their runs are dated today and ordered by name: {names}.",
            names=which,
        )
    return order, remark


def _natural(name: str) -> str:
    """A sort key under which week9 comes before week10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold())


def _month_in(name: str) -> int | None:
    places = CALENDAR_PLACES[0]
    return next((places[word] for word in re.findall(r"[^\W\d_]+", name.casefold()) if word in places), None)
