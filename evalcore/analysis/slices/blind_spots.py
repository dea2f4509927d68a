"""Picks the slices in which the outcomes differ from what the scores predict, each for a reason of its own."""

import heapq
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from evalcore.analysis.slices.facets import Facet
from evalcore.analysis.slices.misfit import Misfit
from evalcore.analysis.slices.pruning import are_alike, merged, mostly_within
from evalcore.analysis.slices.search import MOST_CANDIDATES, Candidate, Search, contains
from evalcore.analysis.slices.trials import Trial, can_be_tested
from evalcore.stats.subsample import Subsample
from evalcore.stats.tests import critical_z
from evalcore.util.arrays import Bools, Floats

_PAIRS_FOR_ALL = 120  # pairs of facets, shared among the outcomes
MOST_SPOTS = 10
_EXPLAINED, _UNEXPLAINED = 2, 3.5  # the z that is left of each of two slices without the rows of the other
_NEARLY_AS_CLEAR = 0.6  # of a slice's z, for another to take its place
_LARGEST_SHARE = 0.8  # of the rows. A fault in more of them is a general bias, and the rest is what differs


@dataclass(frozen=True, eq=False)
class Spot:
    trial: Trial
    candidate: Candidate


class BlindSpotSearch:
    """Of every outcome at once: on the whole of each sample, or on its first half.

    The strongest slice is taken first. Its rows are then set aside and the scores are recalibrated without them, since
    a fault in one place makes all the others look wrong in the opposite way.
    """

    def __init__(self, trials: list[Trial], facets: list[Facet], *, on_first_half: bool) -> None:
        self._samples: dict[Trial, Subsample] = {}
        self._misfits: dict[Trial, Misfit] = {}
        for trial in trials:
            is_halved = on_first_half or trial.is_plentiful
            sample = trial.sample.part(trial.first_half) if is_halved else trial.sample
            if can_be_tested(trial.outcome, sample):
                self._samples[trial] = sample
                self._misfits[trial] = Misfit.of(trial.outcome, sample) if is_halved else trial.misfit
        most_pairs = _PAIRS_FOR_ALL // len(trials)
        self.searches = {
            trial: Search(misfit, facets, len(trials), most_pairs) for trial, misfit in self._misfits.items()
        }

    def run(self, start: float, span: float) -> list[Spot]:
        """`start` and `span` place this search within the progress reported."""
        span /= max(len(self.searches), 1)
        spots = [
            Spot(trial, candidate)
            for done, (trial, search) in enumerate(self.searches.items())
            for candidate in search.run(start + span * done, span)
        ]
        spots.sort(key=lambda spot: -spot.candidate.margin)
        picked = self._picked([spot for spot in spots[:MOST_CANDIDATES] if self._is_to_blame(spot)])
        if not picked:
            return []
        members = picked[0].trial.sample.members
        kept = merged([spot.candidate for spot in picked], [contains(spot.candidate.parts, members) for spot in picked])
        return [spot for spot in picked if spot.candidate in kept]

    def _picked(self, spots: list[Spot]) -> list[Spot]:
        """Lazy greedy selection: a slice is tested again only when its last test puts it at the head of the queue."""
        picked: list[Spot] = []
        order = count()
        queue = [(-spot.candidate.margin, next(order), -1, spot) for spot in spots]  # with how many were picked then
        while queue and len(picked) < MOST_SPOTS:
            _, _, tested_after, spot = heapq.heappop(queue)
            if tested_after == len(picked):
                best = self._in_its_place(spot, [entry[-1] for entry in queue])
                picked.append(best)
                self._set_aside(best)
                if best is not spot:
                    heapq.heappush(queue, (-spot.candidate.margin, next(order), -1, spot))
            elif (retested := self._retested(spot)) is not None:
                heapq.heappush(queue, (-retested.candidate.margin, next(order), len(picked), retested))
        return picked

    def _misfit(self, trial: Trial) -> Misfit | None:
        """On the rows that are left."""
        if trial not in self._misfits and can_be_tested(trial.outcome, self._samples[trial]):
            self._misfits[trial] = Misfit.of(trial.outcome, self._samples[trial])
        return self._misfits.get(trial)

    def _set_aside(self, spot: Spot) -> None:
        parts = spot.candidate.parts
        self._samples = {
            trial: sample.part(~contains(parts, sample.members)) for trial, sample in self._samples.items()
        }
        self._misfits = {}

    def _retested(self, spot: Spot) -> Spot | None:
        """With its evidence on the rows that are left, if that is still enough."""
        if (misfit := self._misfit(spot.trial)) is None:
            return None
        parts, limit = spot.candidate.parts, critical_z(spot.candidate.tests)
        z = misfit.test(contains(parts, misfit.members), enough=limit)
        if z <= limit or not self.searches[spot.trial].beats_its_parts(parts, misfit):
            return None
        return Spot(spot.trial, replace(spot.candidate, z=z))

    def _in_its_place(self, spot: Spot, others: list[Spot]) -> Spot:
        """The strongest other slice that explains this one better, if there is one."""
        misfit = self._misfits[spot.trial]
        inside = contains(spot.candidate.parts, misfit.members)
        for other in sorted(others, key=lambda other: -other.candidate.margin):
            if other.trial is spot.trial and other.candidate.z >= _NEARLY_AS_CLEAR * spot.candidate.z:
                members, limit = contains(other.candidate.parts, misfit.members), critical_z(other.candidate.tests)
                if _explains_better(misfit, members, inside, limit) and (retested := self._retested(other)):
                    return retested
        return spot

    def _is_to_blame(self, spot: Spot) -> bool:
        """The test is the same for a slice and for the rest. Most of the rows are blamed only if they are the side on
        which the scores, as the model states them, are further off.
        """
        outcome, sample = spot.trial.outcome, spot.trial.sample
        inside = contains(spot.candidate.parts, sample.members)
        if outcome.kind == "band" and not falls_short(spot.trial, inside):
            return False
        share = sample.mean(inside)
        if share <= 0.5:
            return True
        if share > _LARGEST_SHARE or not outcome.is_at_face_value:
            return False
        actual, stated = outcome.actual[sample.members], outcome.stated[sample.members]
        here, there = (_miscalibration(actual[side], stated[side], sample.weights[side]) for side in (inside, ~inside))
        return here > there


def falls_short(trial: Trial, inside: Bools) -> bool:
    """Whether a band holds fewer of these members than it claims to."""
    part = trial.sample.part(inside)
    return part.mean(trial.outcome.actual[part.members] - trial.outcome.stated[part.members]) < 0


def _explains_better(misfit: Misfit, other: Bools, inside: Bools, limit: float) -> bool:
    """Whether the other slice is this one's larger other side, its worst part, or the cause of what it shows."""
    if mostly_within(other, ~inside):
        return bool(other.sum() > inside.sum()) and mostly_within(~inside, other)
    if mostly_within(inside, other):
        return False
    if mostly_within(other, inside):
        is_worse = not are_alike(other, inside) and _strays(misfit, other) > _strays(misfit, inside)
        return is_worse and misfit.test(other, inside, limit) > limit
    here = misfit.totals(inside & ~other)
    is_explained = misfit.evidence(here, misfit.totals(~other) - here) < _EXPLAINED
    return bool(is_explained) and misfit.test(other, ~inside, _UNEXPLAINED) > _UNEXPLAINED


def _strays(misfit: Misfit, inside: Bools) -> float:
    """The mean square by which a correction would move these members' linear predictors."""
    return float(np.mean(np.square(misfit.design[inside] @ misfit.expectation.correction(inside))))


def _miscalibration(actual: Floats, stated: Floats, weights: Floats) -> float:
    """The mean gap between what is stated and what happens, over the thirds of the rows by their score."""
    thirds = np.array_split(np.argsort(stated, kind="stable"), 3)
    return sum(abs(float((actual - stated)[third] @ weights[third])) for third in thirds) / float(weights.sum())
