"""Columns that hold a forecast's quantiles or band, as Prophet, Nixtla and quantile regressors write them."""

import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from evalcore.tables.column import Column
from evalcore.tables.profile import profile
from evalcore.tables.table import Table
from evalcore.tables.vocabulary import words

Quantiles = tuple[tuple[float, str], ...]
UNKNOWN_LEVEL = 1.0  # puts a band's ends at 0 and 1
PROPHETS, PROPHETS_LEVEL = "yhat", 0.8  # Prophet's name for its forecast, and its default interval_width
_LEVEL = r"(?P<level>\d\d?(?:\.\d)?|0\.\d+)%?"
_END = re.compile(
    rf"(?i)(?P<stem>.*?)[\W_]*(?<![a-z])(?:(?P<low>lo|low|lower|lwr)|hi|high|upper|upr)(?:[\W_]?(?:bound|ci|pi))?(?:[\W_]?{_LEVEL})?"
)
_QUANTILE = re.compile(
    r"(?i)(?P<stem>.*?)[\W_]*(?:(?<![a-z])(?:p|q|ql|quantile|percentile)[\W_]?|(?<![\d.])(?=0\.\d|[\d.]+%))"
    r"(?P<level>0?\.\d+|\d\d?(?:\.\d)?)(?P<percent>%?)"
)
_MEDIAN = re.compile(r"(?i)(?P<stem>.*?)[\W_]*median")
_LONGEST_HEADER = 100  # the patterns above would be slow on very long ones
_MOST_CROSSINGS = 0.2  # of the rows; quantiles that were fitted apart cross now and then


@dataclass(frozen=True)
class Family:
    """One forecast's quantile columns, from low to high, and the `point` forecast that they lie round.

    `is_model` means that the family itself is evidence enough that `point` is a model's output.
    """

    point: str | None
    quantiles: Quantiles
    is_model: bool

    @property
    def others(self) -> set[str]:
        return {name for _, name in self.quantiles} - {self.point}

    def lies_round(self, table: Table, prediction: tuple[str, ...]) -> bool:
        """Whether a family that has no point of its own belongs to this prediction."""
        if self.point is not None or len(prediction) != 1:
            return False
        lowest, highest = self.quantiles[0][1], self.quantiles[-1][1]
        return _rise([table[lowest], table[prediction[0]], table[highest]])


def band_ends(level: float, lower: str, upper: str) -> Quantiles:
    """A central band's ends are the quantiles (1 − level) / 2 and (1 + level) / 2."""
    return (round((1 - level) / 2, 9), lower), (round((1 + level) / 2, 9), upper)


def families(table: Table, level: float | None = None) -> list[Family]:
    """The table's families, by the stem of their headers. `level` is that of a band whose name gives none."""
    by_stem: dict[str, dict[float, Column]] = defaultdict(dict)
    medians = {}
    # Beside an actual_high, predicted_high is a forecast of its own.
    true_ends = {profile(column).rest for column in table if profile(column).role == "truth"} & {("low",), ("high",)}
    for column in table:
        header = column.header
        if len(header) >= _LONGEST_HEADER:
            continue
        is_price = header.casefold() in ("low", "high") or profile(column).rest in true_ends
        if not is_price and (end := _END.fullmatch(header)):
            by_stem[end["stem"]][_quantile_of_end(end, level)] = column
        elif quantile := _QUANTILE.fullmatch(header):
            stated = float(quantile["level"])
            is_percent = stated >= 1 or quantile["percent"]
            by_stem[quantile["stem"]][round(stated / 100, 9) if is_percent else stated] = column
        elif median := _MEDIAN.fullmatch(header):
            medians[median["stem"]] = column
    candidates = [_family(table, stem, columns, medians.get(stem)) for stem, columns in by_stem.items()]
    return [family for family in candidates if family is not None]


def _quantile_of_end(end: re.Match[str], default_level: float | None) -> float:
    """The quantile that a header such as yhat_lower or hi-95 stands for."""
    stated = float(end["level"] or 0)
    if stated >= 1:
        level = stated / 100
    elif stated:
        level = stated
    elif default_level:
        level = default_level
    elif end["stem"] == PROPHETS:
        level = PROPHETS_LEVEL
    else:
        level = UNKNOWN_LEVEL
    (lower, _), (upper, _) = band_ends(level, "", "")
    return lower if end["low"] else upper


def _family(table: Table, stem: str, columns: dict[float, Column], median: Column | None) -> Family | None:
    """None unless the columns lie on both sides of the median, and their values rise with their levels."""
    if median is not None and min(columns) > 0:
        columns = {0.5: median} | columns
    levels = sorted(columns)
    is_nixtlas = bool(re.search(r"-(lo|ql|q)-?[\d.]", columns[levels[0]].header))  # such names leave no doubt
    if not levels[0] < 0.5 < levels[-1] or not (is_nixtlas or _rise([columns[level] for level in levels])):
        return None
    quantiles = tuple((level, columns[level].name) for level in levels)
    points = [[*words(stem), ending] for ending in ("mean", "fit", "point")]
    named = [c for c in table if c.header == stem] or [c for c in table if profile(c).words in points]
    point = next(iter(named), None) or columns.get(0.5) or median
    if point is None:
        return Family(None, quantiles, is_model=False)
    are_bare_quantiles = not stem and len(columns) > 2
    is_model = are_bare_quantiles or profile(point).role == "prediction" or is_nixtlas
    return Family(point.name if point else None, quantiles, is_model)


def _rise(columns: list[Column]) -> bool:
    """Whether each column is at least the one before it, on most rows."""
    if any(column.sample.kind != "number" for column in columns):
        return False
    crosses = np.diff([column.sample.numbers() for column in columns], axis=0) < 0
    return bool(crosses.mean(axis=1).max() < _MOST_CROSSINGS)
