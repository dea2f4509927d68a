"""Conditions on a table's rows, written as people write them: `region=north`, `age>=40`, `note~refund`."""

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.errors import InputError
from evalcore.tables.column import Column
from evalcore.tables.dates import parse_dates
from evalcore.tables.numbers import NotNumbersError, parse_numbers
from evalcore.tables.table import MEASURES, Table, folded
from evalcore.tables.texts import has, spoken_as
from evalcore.util.arrays import Bools, Floats, looked_up
from evalcore.util.cache import cached
from evalcore.util.messages import message, message_in
from evalcore.util.wording import listed, quoted, separated

MISSING = message("(missing)")
ORDERINGS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
SPOKEN = {"=": "=", "!=": "≠", ">=": "≥", "<=": "≤", ">": ">", "<": "<"}
_OPPOSITES = {"=": "!=", "!=": "=", ">=": "<", "<": ">=", "<=": ">", ">": "<=", "~": "!~", "!~": "~"}
_MOST_SPLITS = 100
_BOOLEANS = {"0": "false", "1": "true"}
_OPERATOR = re.compile(r"!=|!~|>=|<=|==|[=<>~]")
_WHOLE_DAY = re.compile(r"\d{4}\D\d\d?\D\d\d?日?")
_LENGTH = re.compile(r"length\((.*)\)", re.DOTALL)


@dataclass(frozen=True)
class Condition:
    """`length` puts the condition on the number of characters in the cell."""

    column: str
    operator: str
    value: str
    length: bool = False

    @classmethod
    def parse(cls, text: str, table: Table) -> "Condition":
        """Names and values may hold operators themselves, so the split goes where it leaves a column's name."""
        for match in islice(_OPERATOR.finditer(text), _MOST_SPLITS):
            name, value = text[: match.start()].strip(), text[match.end() :].strip()
            sign = match.group().replace("==", "=")
            if (column := table.get(name)) is not None:
                return cls(column.name, sign, value)
            inner = _LENGTH.fullmatch(name)
            column = table.get(inner[1]) if inner else None
            if column is not None:
                return cls(column.name, sign, value, length=True)
        raise InputError(
            message(
                "The filter {filter} names no column. Write it as region=north or age>=40, with one of {columns}.",
                filter=quoted(text),
                columns=listed(table.names, 20, "or"),
            )
        )

    @classmethod
    def one_of(cls, column: Column, operator: str, values: Sequence[str]) -> "Condition":
        """The column is, or is not, any of these values, whatever signs they hold."""
        escaped, separator = [value.replace("|", r"\|") for value in values], "|"
        # Spaces go before the bar until the list can be taken neither for one of the values nor for an escaped bar.
        if len(values) > 1 and "\\|" in "|".join(values):
            separator = " |"
        while len(values) > 1 and _holds(column, separator.join(escaped)).any():
            separator = f" {separator}"
        return cls(column.name, operator, separator.join(escaped))

    def negated(self) -> "Condition":
        """A blank cell meets neither an ordering nor its negation."""
        return replace(self, operator=_OPPOSITES[self.operator])

    def __str__(self) -> str:
        left = f"length({self.column})" if self.length else self.column
        return f"{left}{self.operator}{self.value}"

    @property
    def subject(self) -> str:
        return message("length of {column}", column=self.column) if self.length else self.column

    @property
    def spoken(self) -> str:
        if self.value == MISSING and self.operator == "=":
            return message("{column} is blank", column=self.subject)
        if self.value == MISSING and self.operator == "!=":
            return message("{column} is not blank", column=self.subject)
        if self.operator == "~":
            return message("{column} has {wanted}", column=self.subject, wanted=spoken_as(self.value))
        if self.operator == "!~":
            return message("{column} lacks {wanted}", column=self.subject, wanted=spoken_as(self.value))
        sign, value = SPOKEN[self.operator], self.value
        if self.column in MEASURES and self.operator in ORDERINGS:
            measure, if_low, if_high = MEASURES[self.column]
            look = if_high if ">" in self.operator else if_low
            return message("{look} ({measure} {sign} {value})", look=look, measure=measure, sign=sign, value=value)
        if "\\|" in value and self.operator in ("=", "!="):
            value = listed(_alternatives(value), last="or")
        return separated(" ", [self.subject, sign, value])

    def matches(self, table: Table) -> Bools:
        column = table[self.column]
        if self.operator in ("~", "!~"):
            return has(column, self.value) == (self.operator == "~")
        if self.operator in ORDERINGS:
            compare = ORDERINGS[self.operator]
            return self._passing(column, lambda values: compare(values, self._quantity(column, self.value)))
        return self._equals(column) == (self.operator == "=")

    def _equals(self, column: Column) -> Bools:
        if column.kind == "text" and not self.length:
            return _is_among(column, self.value)

        def is_named(values: Floats) -> Bools:
            is_equal = np.zeros(len(values), bool)
            for text in self.value.split("|"):
                is_equal |= np.isnan(values) if text in (MISSING, "") else values == self._quantity(column, text)
            return is_equal

        return self._passing(column, is_named)

    def _passing(self, column: Column, test: Callable[[Floats], Bools]) -> Bools:
        return test(text_lengths(column)) if self.length else column.passing(test)

    def _quantity(self, column: Column, text: str) -> float:
        is_date = column.kind == "date" and not self.length
        try:
            cell = pa.array([text])
            parsed = parse_dates(cell, column.spelling.dates or "day-first") if is_date else parse_numbers(cell, ".")
        except NotNumbersError:
            parsed = None
        if parsed is None or np.isnan(parsed[0]) or (is_date and not _WHOLE_DAY.fullmatch(text)):
            values = {"filter": quoted(str(self)), "sign": self.operator}
            if is_date:
                raise InputError(message("The filter {filter} needs a day such as 2024-03-31 after {sign}.", **values))
            raise InputError(message("The filter {filter} needs a number after {sign}.", **values))
        return float(parsed[0])


def _holds(column: Column, value: str) -> Bools:
    return pc.equal(column.levels.values, value).to_numpy(zero_copy_only=False)


def _alternatives(value: str) -> list[str]:
    return [part.strip().replace("\\|", "|") for part in re.split(r"(?<!\\)\|", value)]


def _is_among(column: Column, value: str) -> Bools:
    """`a|b` means either, unless the column holds that very text. Case matters only where it tells values apart."""
    levels = column.levels
    wanted = [value] if _holds(column, value).any() else _alternatives(value)
    is_wanted = pc.is_in(levels.values, pa.array(wanted, levels.values.type)).to_numpy(zero_copy_only=False)
    if not is_wanted.any():
        loosely = {folded(text) for text in wanted} | {_BOOLEANS[text] for text in wanted if text in _BOOLEANS}
        is_wanted = np.array([folded(text) in loosely for text in levels.texts], bool)
    return looked_up(np.append(is_wanted, MISSING in wanted or "" in wanted), levels.codes)


@cached
def text_lengths(column: Column) -> Floats:
    return pc.utf8_length(pc.utf8_trim_whitespace(column.texts)).fill_null(0).to_numpy().astype(float)


def matching_all(conditions: Sequence[Condition], table: Table) -> Bools:
    return reduce(np.logical_and, (condition.matches(table) for condition in conditions))


def spoken(conditions: tuple[Condition, ...]) -> str:
    """Conditions in words, with two ends of a range read as one: `40 ≤ age < 60`."""
    parts: list[str] = []
    for before, this in zip((None, *conditions), conditions, strict=False):
        if before and (before.subject, before.operator, this.operator) == (this.subject, ">=", "<"):
            parts[-1] = separated(" ", [before.value, "≤", this.subject, "<", this.value])
        else:
            parts.append(this.spoken)
    return separated(message_in("conditions", " and "), parts)
