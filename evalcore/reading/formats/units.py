"""Numbers that carry more than their digits: a currency or unit, or a spreadsheet's count of days."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.errors import Notice
from evalcore.tables.column import Column
from evalcore.tables.numbers import MISSING_NUMBERS
from evalcore.tables.opaque import OpaqueColumn
from evalcore.tables.profile import profile
from evalcore.util.messages import message
from evalcore.util.wording import quoted

_AMOUNT = re.compile(r"([^\d\s.,+−(-]{0,4}) ?([+−-]?\d[\d.,' ]{0,30}?) ?([^\d\s.,)%]{0,5}\.?)")
_CURRENCY = re.compile(
    r"[A-Z]{0,3}[$€£¥₹₩₽₺฿]|元|円|원|萬|万|kr\.?|zł|Kč|Ft|Fr\.|Rs\.?|Rp|RM|"
    r"EUR|USD|GBP|JPY|CNY|RMB|TWD|NTD|CHF|CAD|AUD|INR|KRW|BRL|MXN|SEK|NOK|DKK|PLN|HKD|SGD"
)
_GROUPED_BY_COMMAS = re.compile(r"(?!R\$)[A-Z]{0,3}[$£¥₹₩]|元|円|원|USD|GBP|JPY|CNY|RMB|TWD|NTD")
_DATE_WORDS = frozenset(
    {"date", "datetime", "timestamp", "day", "time", "datum", "fecha", "data", "created", "日期", "日付"}
)
_SERIAL_DAYS = (20_000, 70_000)  # 1954 to 2091
_WIDEST_SPAN_DAYS = 15_000  # about forty years; numbers that spread further are taken for amounts
_EPOCH_SERIAL = 25_569  # 1 January 1970
_SAMPLE_VALUES = 300


def without_unit(column: Column, notices: list[Notice]) -> Column:
    """The same currency on every cell is dropped. So is any other unit, after numbers that have fractions."""
    unit = _shared_unit(column) if _may_have_unit(column) else None
    if unit is None:
        return column
    notices.append(Notice(message("{column} is in {unit}.", column=quoted(column.name), unit=unit)))
    spelling = replace(column.spelling, unit=unit)
    if _GROUPED_BY_COMMAS.fullmatch(unit) and spelling.decimal in (None, "?"):
        spelling = replace(spelling, decimal=".")
    cells = pc.utf8_trim_whitespace(pc.replace_substring(column.texts, unit, "", max_replacements=1))
    return replace(column, cells=cells, spelling=spelling)


def _may_have_unit(column: Column) -> bool:
    """A quick look at one cell, which rules out nearly every column."""
    if isinstance(column, OpaqueColumn) or not pa.types.is_string(getattr(column.type, "value_type", column.type)):
        return False
    cell = column.text(0) or column.text(len(column) - 1)
    is_bare_number = cell[:1].isdigit() and cell[-1:].isdigit()
    return bool(_AMOUNT.fullmatch(cell)) and not is_bare_number


def _shared_unit(column: Column) -> str | None:
    texts = [text for text in column.sample.levels.texts[:_SAMPLE_VALUES] if text.casefold() not in MISSING_NUMBERS]
    matches = [_AMOUNT.fullmatch(text.removeprefix("-")) for text in texts]
    amounts = [match.groups() for match in matches if match]
    units = {(before, after) for before, _, after in amounts}
    if len(amounts) < len(texts) or len(units) != 1:
        return None
    ((before, after),) = units
    unit = before + after
    has_fractions = not before and any(re.search(r"\d[.,]\d", digits) for _, digits, _ in amounts)
    return unit if unit and (_CURRENCY.fullmatch(unit) or has_fractions) else None


def with_serial_dates(column: Column, notices: list[Notice]) -> Column:
    if _DATE_WORDS.isdisjoint(profile(column).words[-1:]) or profile(column).role or column.kind != "number":
        return column
    days = column.numbers()
    first, last = np.fmin.reduce(days), np.fmax.reduce(days)
    if not _SERIAL_DAYS[0] <= first <= last <= min(_SERIAL_DAYS[1], first + _WIDEST_SPAN_DAYS):
        return column
    notices.append(
        Notice(
            message("{column} counts days as a spreadsheet does, and was read as dates.", column=quoted(column.name))
        )
    )
    seconds = pa.array(np.round((days - _EPOCH_SERIAL) * 86_400), from_pandas=True).cast(pa.int64())
    times = seconds.cast(pa.timestamp("s"))
    return replace(column, cells=pa.chunked_array([times.cast(pa.date32()) if column.is_whole else times]))
