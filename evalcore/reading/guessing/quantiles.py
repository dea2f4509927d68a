"""Columns that hold a forecast's quantiles or band, as Prophet, Nixtla and quantile regressors write them."""

import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from evalcore.tables.column import Column
from evalcore.tables.profile import profile
from evalcore.tables.table import Table

Quantiles = tuple[tuple[float, str], ...]
UNKNOWN_LEVEL = 1.0  # puts a band's ends at 0 and 1
PROPHETS, PROPHETS_LEVEL = "yhat", 0.8
_LEVEL = r"(?P<level>\d\d?(?:\.\d)?|0\.\d+)%?"
_END = re.compile(
    rf"(?i)(?P<stem>.*?)[\W_]*(?<![a-z])(?:(?P<low>lo|low|lower|lwr)|hi|high|upper|upr)(?:[\W_]?(?:bound|ci|pi))?(?:[\W_]?{_LEVEL})?"
)
_QUANTILE = re.compile(
    r"(?i)(?P<stem>.*?)[\W_]*(?:(?<![a-z])(?:p|q|ql|quantile|percentile)[\W_]?|(?<![\d.])(?=0\.\d|[\d.]+%))"
    r"(?P<level>0?\.\d+|\d\d?(?:\.\d)?)(?P<percent>%?)"
)
_MEDIAN = re.compile(r"(?i)(?P<stem>.*?)[\W_]*median")


@dataclass(frozen=True)
class Family:
    """`point` is the column that they lie round. A family that `is_model` needs no other sign of being one."""

    point: str | None
    quantiles: Quantiles
    is_model: bool

    @property
    def others(self) -> set[str]:
        return {name for _, name in self.quantiles} - {self.point}

    def lies_round(self, table: Table, prediction: tuple[str, ...]) -> bool:
        """Whether a family that has no point of its own belongs to this prediction."""
        ends = self.quantiles[0][1], self.quantiles[-1][1]
        return (
            self.point is None
            and len(prediction) == 1
            and _rise([table[ends[0]], table[prediction[0]], table[ends[1]]])
        )


def band_ends(level: float, lower: str, upper: str) -> Quantiles:
    return (round((1 - level) / 2, 9), lower), (round((1 + level) / 2, 9), upper)


def families(table: Table, level: float | None = None) -> list[Family]:
    """`level` is that of a band whose name gives none."""
    found: dict[str, dict[float, Column]] = defaultdict(dict)
    medians = {}
    for column in table:
        name = column.header if len(column.header) < 100 else ""
        if name.casefold() not in ("low", "high") and (end := _END.fullmatch(name)):  # those two are prices
            stated = float(end["level"] or 0)
            held = (
                (stated / 100 if stated >= 1 else stated)
                or level
                or (PROPHETS_LEVEL if end["stem"] == PROPHETS else UNKNOWN_LEVEL)
            )
            found[end["stem"]][band_ends(held, "", "")[not end["low"]][0]] = column
        elif quantile := _QUANTILE.fullmatch(name):
            stated = float(quantile["level"])
            found[quantile["stem"]][round(stated / 100, 9) if stated >= 1 or quantile["percent"] else stated] = column
        elif median := _MEDIAN.fullmatch(name):
            medians[median["stem"]] = column
    kept = []
    for stem, columns in found.items():
        if stem in medians and min(columns) > 0:
            columns.setdefault(0.5, medians[stem])
        ordered = sorted(columns.items())
        if not ordered[0][0] < 0.5 < ordered[-1][0] or not _rise([column for _, column in ordered]):
            continue
        named = [c for c in table if c.header == stem or (not stem and c.header in ("mean", "fit"))]
        point = next(iter(named), None) or columns.get(0.5) or medians.get(stem)
        is_model = point is not None and (
            (not stem and len(columns) > 2)
            or profile(point).role == "prediction"
            or bool(re.search("-(lo|ql|q)-?[\\d.]", ordered[0][1].header))
        )
        kept.append(Family(point.name if point else None, tuple((q, column.name) for q, column in ordered), is_model))
    return kept


def _rise(columns: list[Column]) -> bool:
    """Quantiles that were fitted apart cross now and then."""
    if any(column.sample.kind != "number" for column in columns):
        return False
    return bool((np.diff([column.sample.numbers() for column in columns], axis=0) < 0).mean(axis=1).max() < 0.2)
