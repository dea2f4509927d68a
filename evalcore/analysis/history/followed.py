"""Weak slices, followed from one run to the next."""

from contextlib import suppress
from typing import Literal, TypedDict

import numpy as np

from evalcore.analysis.model import Analysis
from evalcore.analysis.slices.population import LOSS, WEIGHT, Population
from evalcore.errors import InputError
from evalcore.tables.conditions import Condition, matching_all, spoken
from evalcore.tables.table import CLUSTER
from evalcore.util.arrays import Bools

_MOST_FOLLOWED = 8
_STILL_WEAK = 1.645  # standard errors; a slice that is known needs no correction for having been searched


class Followed(TypedDict):
    """`known_rate` is its rate when it was last seen to be weak."""

    description: str
    where: list[str]
    kind: str
    status: Literal["new", "still there", "cured", "too few rows to tell"]
    rate: float | None
    rate_elsewhere: float | None
    known_rate: float


def follow(analysis: Analysis, earlier: list[Followed]) -> list[Followed]:
    rows = analysis.rows
    populations = {kind.name: Population.of(rows, kind) for kind in rows.error_kinds(analysis.summary, analysis.prices)}
    found, marks = [], []
    for known in (one for one in earlier if one["status"] != "cured"):
        with suppress(InputError, KeyError):  # its column may be gone
            inside = _inside(analysis, tuple(Condition.parse(text, rows.table) for text in known["where"]))
            found.append(_again(known, populations[known["kind"]], inside))
            marks += [inside] * (found[-1]["status"] != "cured")
    for weak in analysis.weak_slices().found:
        inside, first = _inside(analysis, weak.conditions), weak.weaknesses[0]
        is_passing = any(name == CLUSTER or rows.table[name].kind == "date" for name in weak.columns)
        if not is_passing and all(2 * (inside & other).sum() < (inside | other).sum() for other in marks):
            where = list(map(str, weak.conditions))
            found.append(
                Followed(
                    description=spoken(weak.conditions),
                    where=where,
                    kind=first.kind,
                    status="new",
                    rate=first.rate,
                    rate_elsewhere=first.rate_elsewhere,
                    known_rate=first.rate,
                )
            )
    return found[:_MOST_FOLLOWED]


def _inside(analysis: Analysis, conditions: tuple[Condition, ...]) -> Bools:
    return analysis.rows.own(matching_all(conditions, analysis.rows.table))


def _again(known: Followed, population: Population, inside: Bools) -> Followed:
    """It is cured only if it is clearly less than halfway from the other rows to its old rate."""
    ours = population.totals(inside[population.members])
    rest = population.whole - ours
    if not population.is_testable(ours, rest):
        return {**known, "status": "too few rows to tell", "rate": None, "rate_elsewhere": None}
    rate, elsewhere = float(ours[LOSS] / ours[WEIGHT]), float(rest[LOSS] / rest[WEIGHT])
    found: Followed = {**known, "rate": rate, "rate_elsewhere": elsewhere}
    halfway = (known["known_rate"] + elsewhere) / 2
    if population.test(inside[population.members]) > (_STILL_WEAK if rate >= halfway else 2 * _STILL_WEAK):
        return {**found, "status": "still there", "known_rate": rate}
    many = np.array([1, 1, 1, halfway]) * 1e9
    is_cured = population.evidence(many[:, None], ours[:, None])[0] > _STILL_WEAK
    return {**found, "status": "cured" if is_cured else "too few rows to tell"}
