"""A model's weak slices, each as a blind spot, as hard cases, or as one of the two if there are no scores."""

import operator
from dataclasses import replace

import numpy as np

from evalcore.analysis.slices.blind_spots import MOST_SPOTS, falls_short
from evalcore.analysis.slices.correction import blind_spot
from evalcore.analysis.slices.describing import BLIND_SPOT_SHARE, Conditions, Described, blind_spots_of
from evalcore.analysis.slices.error_slices import MOST_SAMPLED, ErrorSearch
from evalcore.analysis.slices.errors import Errors
from evalcore.analysis.slices.misfit import Misfit
from evalcore.analysis.slices.pruning import mostly_within
from evalcore.analysis.slices.rates import rates, slice_of, weakness
from evalcore.analysis.slices.results import BlindSpot, Slice, Slices, Weakness
from evalcore.analysis.slices.scope import READING_SHARE, Scope, Screened, screened
from evalcore.analysis.slices.search import contains
from evalcore.analysis.slices.trials import Trial, can_be_tested, trials_of_scores
from evalcore.data.prices import Prices
from evalcore.stats.summary import Summary
from evalcore.stats.tests import critical_z, one_sided_p
from evalcore.tables.conditions import Condition, matching_all
from evalcore.tasks.decisions import COSTLY, ErrorKind
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Bools
from evalcore.util.cache import cached_recently

_MOST_HARD = 5
_LEAST_LEFT = 0.25  # of all errors. With fewer outside the blind spots, those would drown any other slice's rate
_LARGEST_HARD = 2 / 3  # of the rows. More are the usual case, and the others are easy
# A slice that was picked for its errors is a blind spot if it passes as one of this many tests. Those errors are partly
# luck, which the test of the scores would take for a fault.
_TESTS_OF_A_PICKED_SLICE = 200
_TESTS_OF_A_PICKED_GROUP = 5
_DOUBT = critical_z(10)  # a z from which the scores cannot be said to foresee a slice's errors


def weak_slices(
    summary: Summary, scope: Scope, prices: Prices | None = None, own: tuple[Condition, ...] = ()
) -> Slices:
    """Blind spots come first, by their gain. `own` are slices to be examined whether or not they stand out."""
    slices = _weak_slices(summary, scope.with_measured_pictures(summary.rows.table), prices)
    if not own:
        return slices
    blind_spots = tuple(weak.conditions for weak in slices.found if weak.blind_spot)
    return replace(slices, own=_own_slices(summary, own, blind_spots, prices))


@cached_recently
def _weak_slices(summary: Summary, scope: Scope, prices: Prices | None) -> Slices:
    columns, overall = screened([summary.rows], scope), summary.rows.overall_error(summary, prices)
    if trials_of_scores(summary.rows):
        return _diagnosed(summary, columns, overall, prices)
    return _undiagnosed(summary, columns, overall)


def _undiagnosed(summary: Summary, columns: Screened, overall: ErrorKind) -> Slices:
    """More errors of one kind may come with fewer of another, so a slice must also have more in all."""
    rows = summary.rows
    kinds = rows.error_kinds_apart(summary) or [overall]
    search = ErrorSearch(rows, kinds, columns.columns)
    excess = {}
    for parts in search.found:
        inside = contains(parts, slice(None))
        here, elsewhere = rates(rows, overall, inside)
        if here > elsewhere:
            excess[parts] = (here - elsewhere) * rows.mean(inside)
    found = [search.as_slice(parts, overall) for parts in sorted(excess, key=excess.__getitem__, reverse=True)]
    kind = COSTLY if overall.name == COSTLY else kinds[0].name
    return columns.with_found([replace(weak, diagnosis="unknown") for weak in found], search.searches, kind)


def _diagnosed(summary: Summary, columns: Screened, overall: ErrorKind, prices: Prices | None) -> Slices:
    """Hard cases are sought among the rows outside the blind spots."""
    rows = summary.rows
    blind_spots = blind_spots_of(rows, columns.columns, prices)
    blind, is_left = [], np.ones(len(rows), bool)
    for spot in blind_spots.found:
        inside = rows.own(matching_all(spot.conditions, rows.table))
        weaknesses = _errors_in_blind_spot(summary, overall, inside, spot)
        weak = slice_of(rows, spot.conditions, inside, overall, *weaknesses)
        blind.append(replace(weak, diagnosis="blind_spot", blind_spot=spot.figures))
        is_left &= ~inside

    if rows.mean(overall.amounts * is_left) < rows.mean(overall.amounts) * _LEAST_LEFT:
        return columns.with_found(_by_gain(blind), blind_spots.searches, overall.name)
    start = READING_SHARE + BLIND_SPOT_SHARE
    search = ErrorSearch(rows, [replace(overall, among=is_left)], columns.columns, MOST_SAMPLED, start)
    misfits = _misfits(rows, is_left) if search.found else {}
    hard, described = [], {weak.conditions for weak in blind}
    for parts, candidates in search.found.items():
        inside, (candidate,) = contains(parts, slice(None)), candidates.values()
        share = rows.mean(inside)
        if share > _LARGEST_HARD or rows.mean(inside & is_left) < share / 2 or candidate.conditions in described:
            continue
        errors = weakness(rows, overall, inside, candidate.p_adjusted)
        weak = slice_of(rows, candidate.conditions, inside, overall, errors)
        weak = _with_diagnosis(weak, inside, is_left, misfits, _TESTS_OF_A_PICKED_SLICE * len(search.found), prices)
        if weak.blind_spot is not None:
            blind.append(weak)
        elif errors.low > errors.rate_elsewhere:
            hard.append((weak, search.searches[0].holds(parts)))
    return columns.with_found(
        [*_by_gain(blind), *_hardest(hard)], blind_spots.searches or search.searches, overall.name
    )


def _errors_in_blind_spot(summary: Summary, overall: ErrorKind, inside: Bools, spot: Described) -> list[Weakness]:
    """All its errors, and then any kind that its fault clearly adds to, such as misses of a rare class."""
    rows, whole = summary.rows, spot.figures.whole
    spared = "false alarms" if whole.observed > whole.expected else "misses"
    kinds = [
        kind for kind in rows.error_kinds_apart(summary) if kind.name != spared or spot.figures.pattern != "shifted"
    ]
    raised = (
        weakness(rows, kind, inside, spot.p_adjusted) for kind in kinds if operator.gt(*rates(rows, kind, inside))
    )
    return [weakness(rows, overall, inside, spot.p_adjusted), *(one for one in raised if one.low > one.rate_elsewhere)]


def _by_gain(slices: list[Slice]) -> list[Slice]:
    return sorted(slices, key=lambda weak: -(weak.blind_spot.gain if weak.blind_spot else 0))[:MOST_SPOTS]


def _hardest(slices: list[tuple[Slice, Bools]]) -> list[Slice]:
    """Those with the most excess errors, without any whose members lie within an earlier one."""
    kept: list[tuple[Slice, Bools]] = []
    for weak, members in sorted(slices, key=lambda entry: -entry[0].excess):
        if not any(mostly_within(members, earlier) for _, earlier in kept):
            kept.append((weak, members))
    return [weak for weak, _ in kept[:_MOST_HARD]]


def _misfits(rows: Predictions, among: Bools) -> dict[Trial, Misfit]:
    if among.all():
        return {trial: trial.misfit for trial in trials_of_scores(rows)}
    samples = {trial: trial.sample.part(among[trial.sample.members]) for trial in trials_of_scores(rows)}
    return {
        trial: Misfit.of(trial.outcome, sample)
        for trial, sample in samples.items()
        if can_be_tested(trial.outcome, sample)
    }


def _with_diagnosis(
    weak: Slice, inside: Bools, sound: Bools, misfits: dict[Trial, Misfit], tests: float, prices: Prices | None
) -> Slice:
    """As a blind spot if the scores fail in it, as one of so many tests, and otherwise as hard cases."""
    figures, foreseen = _fault(inside, sound, misfits, tests, prices)
    if figures is None:
        return replace(weak, diagnosis="hard", foreseen=foreseen)
    return replace(weak, diagnosis="blind_spot", blind_spot=figures)


def _fault(
    inside: Bools, sound: Bools, misfits: dict[Trial, Misfit], tests: float, prices: Prices | None
) -> tuple[BlindSpot | None, bool]:
    """The blind spot, if there is one that matters, and whether the scores foresee the errors beyond doubt."""
    limit, evidence = critical_z(tests * len(misfits)), {}
    for trial, misfit in misfits.items():
        z = misfit.test(inside[misfit.members], enough=_DOUBT)
        if z > _DOUBT and (trial.outcome.kind != "band" or falls_short(trial, inside[trial.sample.members])):
            evidence[trial] = z if z <= limit else misfit.test(inside[misfit.members], enough=limit)
    if max(evidence.values(), default=0) <= limit:
        return None, not evidence
    trial = max(evidence, key=evidence.__getitem__)
    figures = blind_spot(trial, inside[trial.sample.members], sound[trial.sample.members], prices)
    return None if figures.size == "negligible" else figures, False


def scores_fail_in(rows: Predictions, inside: Bools, groups: int) -> bool:
    """Whether these rows are a blind spot, as one of so many groups that were picked for their errors."""
    every = np.ones(len(rows), bool)
    return _fault(inside, every, _misfits(rows, every), _TESTS_OF_A_PICKED_GROUP * groups, None)[0] is not None


@cached_recently
def _own_slices(
    summary: Summary, own: Conditions, blind_spots: tuple[Conditions, ...], prices: Prices | None
) -> list[Slice]:
    """Each is held against the rows outside the blind spots. One that holds no row, or every row, gets no rate."""
    rows, slices, overall = summary.rows, [], summary.rows.overall_error(summary, prices)
    errors, sound = Errors.of(rows, overall), np.ones(len(rows), bool)
    for conditions in blind_spots:
        sound &= ~rows.own(matching_all(conditions, rows.table))
    for condition in own:
        inside = rows.own(matching_all([condition], rows.table))
        if np.isnan(rates(rows, overall, inside)).any():
            slices.append(slice_of(rows, (condition,), inside, overall))
            continue
        z = errors.test(inside[errors.members])
        measured = weakness(rows, overall, inside, min(1.0, one_sided_p(z) * len(own)))
        weak = replace(slice_of(rows, (condition,), inside, overall, measured), diagnosis="unknown")
        if misfits := _misfits(rows, sound | inside):
            weak = _with_diagnosis(weak, inside, sound, misfits, len(own), prices)
        has_more_errors = z > critical_z(len(own)) and measured.rate > measured.rate_elsewhere
        slices.append(weak if weak.blind_spot or has_more_errors else replace(weak, diagnosis=None))
    return slices
