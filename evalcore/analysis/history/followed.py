"""Blind spots, followed from one run to the next. Without scores, slices with more errors are followed instead."""

from typing import Literal, NotRequired, TypedDict

import numpy as np

from evalcore.analysis.model import Analysis
from evalcore.analysis.slices import BlindSpot, Slice
from evalcore.analysis.slices.correction import blind_spot
from evalcore.analysis.slices.errors import Errors
from evalcore.analysis.slices.pruning import are_alike
from evalcore.analysis.slices.rates import rates
from evalcore.analysis.slices.trials import Trial, trials_of_scores
from evalcore.errors import InputError
from evalcore.tables.conditions import Condition, matching_all, spoken
from evalcore.tables.table import CLUSTER
from evalcore.tasks.decisions import ErrorKind
from evalcore.tasks.outcomes import OutcomeKind
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Bools
from evalcore.util.messages import message

BLIND_SPOT = message("blind spot")
_MOST_FOLLOWED = 8  # each is stored with every run, and listed on its page
_STILL_WEAK = 1.645  # a one-sided z at 5%; a slice that is known needs no correction for having been searched
_COUNTLESS_ROWS = 1e9  # a group so large that its rate counts as exact

Status = Literal["new", "still there", "cured", "too few rows to tell"]


class Fault(TypedDict):
    """A blind spot's outcome and class, and the level and slope by which it differed when it was last seen."""

    outcome: OutcomeKind
    label: str | None
    difference: list[float]


class Followed(TypedDict):
    """`known_rate` is its rate when it was last seen to be weak.

    For a blind spot, `rate` is what was observed and `rate_elsewhere` what was expected, where the two differ most.
    """

    description: str
    where: list[str]
    kind: str
    status: Status
    rate: float | None
    rate_elsewhere: float | None
    known_rate: float
    fault: NotRequired[Fault]


def follow(analysis: Analysis, earlier: list[Followed]) -> list[Followed]:
    """The earlier run's slices measured again, and then the new ones that do not repeat any of them."""
    rows, followed, uncured_rows = analysis.rows, [], []
    for previous in (previous for previous in earlier if previous["status"] != "cured"):
        try:
            inside = _inside(rows, tuple(Condition.parse(text, rows.table) for text in previous["where"]))
        except InputError:  # this run lacks its column, and a later one may have it again
            inside = np.zeros(len(rows), bool)
        if current := _measured_again(analysis, previous, inside):
            followed.append(current)
            if current["status"] != "cured":
                uncured_rows.append(inside)
    for weak in analysis.weak_slices().found:
        # Another run has other clusters and other dates.
        is_of_this_run = any(name == CLUSTER or rows.table[name].kind == "date" for name in weak.columns)
        is_fault = weak.blind_spot.size == "large" if weak.blind_spot else weak.diagnosis == "unknown"
        if is_fault and not is_of_this_run:
            inside = _inside(rows, weak.conditions)
            if not any(are_alike(inside, other) for other in uncured_rows):
                followed.append(_new(rows, weak, inside))
    return followed[:_MOST_FOLLOWED]


def _inside(rows: Predictions, conditions: tuple[Condition, ...]) -> Bools:
    return rows.own(matching_all(conditions, rows.table))


def _new(rows: Predictions, weak: Slice, inside: Bools) -> Followed:
    weakness, spot = weak.weaknesses[0], weak.blind_spot
    new = Followed(
        description=spoken(weak.conditions),
        where=list(map(str, weak.conditions)),
        kind=weakness.kind,
        status="new",
        rate=weakness.rate,
        rate_elsewhere=weakness.rate_elsewhere,
        known_rate=weakness.rate,
    )
    if spot is None:
        return new
    trial = next(
        trial
        for trial in trials_of_scores(rows)
        if (trial.outcome.kind, trial.outcome.code) == (spot.outcome, spot.code)
    )
    difference, _ = trial.misfit.contrast(inside[trial.misfit.members])
    fault = Fault(outcome=spot.outcome, label=_label(trial), difference=difference.tolist())
    return _with_figures({**new, "kind": BLIND_SPOT, "fault": fault}, spot)


def _label(trial: Trial) -> str | None:
    return None if trial.outcome.code is None else trial.sample.rows.classes[trial.outcome.code]


def _with_figures(followed: Followed, spot: BlindSpot) -> Followed:
    parts = (spot.whole,) if spot.pattern == "shifted" else spot.thirds
    part = max(parts, key=lambda part: abs(part.observed - part.expected))
    return {**followed, "rate": part.observed, "rate_elsewhere": part.expected}


def _measured_again(analysis: Analysis, previous: Followed, inside: Bools) -> Followed | None:
    """None if this run has no such outcome or kind of error. One with scores is judged by those alone."""
    rows, trials = analysis.rows, trials_of_scores(analysis.rows)
    if fault := previous.get("fault"):
        same = (trial for trial in trials if (trial.outcome.kind, _label(trial)) == (fault["outcome"], fault["label"]))
        return next((_blind_spot_again(previous, fault, trial, inside) for trial in same), None)
    if trials:
        return None
    kinds = rows.error_kinds_apart(analysis.summary) or [rows.overall_error(analysis.summary, analysis.prices)]
    return next((_errors_again(previous, rows, kind, inside) for kind in kinds if kind.name == previous["kind"]), None)


def _blind_spot_again(previous: Followed, fault: Fault, trial: Trial, inside: Bools) -> Followed:
    """How much of the known difference is left, by generalised least squares. It is judged as a rate of errors is."""
    misfit, members = trial.misfit, inside[trial.misfit.members]
    totals = misfit.totals(members)
    if not misfit.is_testable(totals, misfit.whole - totals):
        return {**previous, "status": "too few rows to tell", "rate": None, "rate_elsewhere": None}
    current = _with_figures(previous, blind_spot(trial, members, ~members))
    (difference, precision), known = misfit.contrast(members), np.array(fault["difference"])
    if (information := float(known @ precision @ known)) <= 0:
        return {**current, "status": "too few rows to tell"}
    left, error = float(known @ precision @ difference) / information, information**-0.5
    is_wrong_in_another_way = misfit.test(members) > 2 * _STILL_WEAK
    if is_wrong_in_another_way or left / error > (_STILL_WEAK if left >= 0.5 else 2 * _STILL_WEAK):
        return {**current, "status": "still there", "fault": {**fault, "difference": difference.tolist()}}
    return {**current, "status": "cured" if (0.5 - left) / error > _STILL_WEAK else "too few rows to tell"}


def _errors_again(previous: Followed, rows: Predictions, kind: ErrorKind, inside: Bools) -> Followed:
    """A slice is cured only if its rate is clearly less than halfway from that of the other rows to its old one.

    Once its rate is under halfway, it takes twice the evidence to call it still weak.
    """
    population = Errors.of(rows, kind)
    totals = population.totals(inside[population.members])
    rest = population.whole - totals
    if not population.is_testable(totals, rest):
        return {**previous, "status": "too few rows to tell", "rate": None, "rate_elsewhere": None}
    rate, elsewhere = rates(rows, kind, inside)
    current: Followed = {**previous, "rate": rate, "rate_elsewhere": elsewhere}
    halfway = (previous["known_rate"] + elsewhere) / 2
    critical_z = _STILL_WEAK if rate >= halfway else 2 * _STILL_WEAK
    if population.test(inside[population.members]) > critical_z:
        return {**current, "status": "still there", "known_rate": rate}
    totals_at_halfway = np.array([1, 1, 1, halfway]) * _COUNTLESS_ROWS
    is_cured = population.evidence(totals_at_halfway[:, None], totals[:, None])[0] > _STILL_WEAK
    return {**current, "status": "cured" if is_cured else "too few rows to tell"}
