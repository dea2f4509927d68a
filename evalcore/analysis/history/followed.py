"""Weak slices, followed from one run to the next."""

from contextlib import suppress
from typing import Literal, TypedDict

import numpy as np

from evalcore.analysis.model import Analysis
from evalcore.analysis.slices.findings import Slice
from evalcore.analysis.slices.population import LOSS, WEIGHT, Population
from evalcore.errors import InputError
from evalcore.tables.conditions import Condition, matching_all, spoken
from evalcore.tables.table import CLUSTER
from evalcore.util.arrays import Bools

_MOST_FOLLOWED = 8  # each is stored with every run, and listed on its page
_STILL_WEAK = 1.645  # a one-sided z at 5%; a slice that is known needs no correction for having been searched
_COUNTLESS_ROWS = 1e9  # a group so large that its rate counts as exact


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
    """The earlier run's slices measured again, and then the new ones that do not repeat any of them."""
    rows = analysis.rows
    populations = {kind.name: Population.of(rows, kind) for kind in rows.error_kinds(analysis.summary, analysis.prices)}
    followed, uncured_rows = [], []
    for previous in earlier:
        if previous["status"] == "cured":
            continue
        with suppress(InputError, KeyError):  # its column may be gone
            inside = _inside(analysis, tuple(Condition.parse(text, rows.table) for text in previous["where"]))
            current = _remeasured(previous, populations[previous["kind"]], inside)
            followed.append(current)
            if current["status"] != "cured":
                uncured_rows.append(inside)
    for weak in analysis.weak_slices().found:
        # Another run has other clusters and other dates.
        is_of_this_run = any(name == CLUSTER or rows.table[name].kind == "date" for name in weak.columns)
        inside = _inside(analysis, weak.conditions)
        if not is_of_this_run and not any(_are_alike(inside, other) for other in uncured_rows):
            followed.append(_new(weak))
    return followed[:_MOST_FOLLOWED]


def _are_alike(rows: Bools, other_rows: Bools) -> bool:
    """Whether their Jaccard index is at least a half."""
    return bool(2 * (rows & other_rows).sum() >= (rows | other_rows).sum())


def _new(weak: Slice) -> Followed:
    weakness = weak.weaknesses[0]
    return Followed(
        description=spoken(weak.conditions),
        where=list(map(str, weak.conditions)),
        kind=weakness.kind,
        status="new",
        rate=weakness.rate,
        rate_elsewhere=weakness.rate_elsewhere,
        known_rate=weakness.rate,
    )


def _inside(analysis: Analysis, conditions: tuple[Condition, ...]) -> Bools:
    return analysis.rows.own(matching_all(conditions, analysis.rows.table))


def _remeasured(previous: Followed, population: Population, inside: Bools) -> Followed:
    """A slice is cured only if its rate is clearly less than halfway from that of the other rows to its old one.

    Once its rate is under halfway, it takes twice the evidence to call it still weak.
    """
    totals = population.totals(inside[population.members])
    rest = population.whole - totals
    if not population.is_testable(totals, rest):
        return {**previous, "status": "too few rows to tell", "rate": None, "rate_elsewhere": None}
    rate, elsewhere = float(totals[LOSS] / totals[WEIGHT]), float(rest[LOSS] / rest[WEIGHT])
    current: Followed = {**previous, "rate": rate, "rate_elsewhere": elsewhere}
    halfway = (previous["known_rate"] + elsewhere) / 2
    critical_z = _STILL_WEAK if rate >= halfway else 2 * _STILL_WEAK
    if population.test(inside[population.members]) > critical_z:
        return {**current, "status": "still there", "known_rate": rate}
    totals_at_halfway = np.array([1, 1, 1, halfway]) * _COUNTLESS_ROWS
    is_cured = population.evidence(totals_at_halfway[:, None], totals[:, None])[0] > _STILL_WEAK
    return {**current, "status": "cured" if is_cured else "too few rows to tell"}
