"""The usual spellings of a date. The time of day is read apart."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.options import DATE_ORDERS
from evalcore.tables.numbers import MISSING_NUMBERS
from evalcore.util.arrays import Floats

_RESPELLINGS = (
    (r"[t ,]+(at )?\d{1,2}:\d\d.*$", ""),
    (r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", ""),
    (r"(\d)(st|nd|rd|th)\b", r"\1"),
    (r"日$", ""),
    (r"[年月/., -]+", "-"),
)
_SHAPES = (
    (r"^\d{4}-\d\d?-\d\d?$", ("%Y-%m-%d",)),
    (r"^\d{4}-\d\d?-?$", ("%Y-%m",)),
    (r"^\d\d?-\d\d?-\d{4}$", ("%d-%m-%Y", "%m-%d-%Y")),
    (r"^\d\d?-\d\d?-\d\d$", ("%d-%m-%y", "%m-%d-%y")),
    (r"^\d\d?-[a-z]+-\d{4}$", ("%d-%b-%Y",)),
    (r"^\d\d?-[a-z]+-\d\d$", ("%d-%b-%y",)),
    (r"^[a-z]+-\d\d?-\d{4}$", ("%b-%d-%Y",)),
)


class DateOrderError(Exception):
    """Every date reads both day-first and month-first."""


def parse_dates(texts: pa.Array, order: str | None) -> Floats | None:
    """Days since 1970 with NaN for gaps, or None unless every text is a date."""
    texts = pc.utf8_lower(texts)
    texts = pc.if_else(pc.is_in(texts, pa.array(sorted(MISSING_NUMBERS | {"nat"}), texts.type)), None, texts)
    for pattern, replacement in _RESPELLINGS:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    encoded = texts.dictionary_encode()
    distinct = encoded.dictionary
    days = np.full(len(distinct), np.nan)
    for shape, formats in _SHAPES:
        shaped = np.flatnonzero(pc.match_substring_regex(distinct, shape).to_numpy(zero_copy_only=False))
        if not len(shaped):
            continue
        forms = [formats[DATE_ORDERS.index(order)]] if order and len(formats) == 2 else formats
        candidates = pc.utf8_rtrim(distinct.take(shaped), "-")
        readings = [pc.strptime(candidates, form, "s", error_is_null=True) for form in forms]
        readings = [reading for reading in readings if not reading.null_count]
        if not readings:
            return None
        if not readings[0].equals(readings[-1]):
            raise DateOrderError
        days[shaped] = readings[0].cast(pa.int64()).to_numpy() // 86_400
    if not len(days) or np.isnan(days).any():
        return None
    return np.append(days, np.nan)[encoded.indices.fill_null(-1).to_numpy()]


def date_text(day: float) -> str:
    return str(np.datetime64(int(day), "D"))


def parse_hours(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    parts = pc.extract_regex(texts, r"(?i)[T ,](?P<hour>\d\d?):\d\d[\d:.]* ?(?P<half>[ap]\.?m)?")
    hours, half = pc.struct_field(parts, "hour").cast(pa.int64()), pc.utf8_lower(pc.struct_field(parts, "half"))
    morning = pc.if_else(pc.equal(hours, 12), 0, hours)
    from_twelve_hours = pc.if_else(pc.starts_with(half, "p"), pc.add(morning, 12), morning)
    return pc.if_else(pc.equal(half, ""), hours, from_twelve_hours)


def parse_seconds(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    """The seconds past the hour."""
    parts = pc.extract_regex(texts, r"\d:(?P<minutes>\d\d):?(?P<seconds>\d{0,2})")
    minutes, seconds = (pc.utf8_lpad(pc.struct_field(parts, part), 1, "0").cast(pa.int64()) for part in (0, 1))
    return pc.add(pc.multiply(minutes, 60), seconds)
