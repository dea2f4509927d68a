"""Drops the slices whose errors other slices explain."""

import numpy as np

from evalcore.analysis.slices.search import Candidate, Search
from evalcore.stats.tests import critical_z
from evalcore.util.arrays import Bools

_MOST_HOSTS = 3  # wider slices within which a candidate is tested
_BORROWED_TESTS = 10  # for each slice borrowed from another population, so that these add only a tenth to the 5%
_MOSTLY = 0.9  # a slice lies within another if this share of its rows do
_ALIKE = 0.5  # the Jaccard index from which two slices count as one


def mostly_within(inside: Bools, other: Bools) -> bool:
    return bool(np.count_nonzero(inside & other) > _MOSTLY * np.count_nonzero(inside))


def are_alike(inside: Bools, other: Bools) -> bool:
    return bool(np.count_nonzero(inside & other) >= _ALIKE * np.count_nonzero(inside | other))


def merged(candidates: list[Candidate], members: list[Bools]) -> list[Candidate]:
    """Of slices that mostly overlap, the one with the shortest description, or else the first. The order stays."""
    kept: list[int] = []
    for place in sorted(range(len(candidates)), key=lambda place: len(candidates[place].parts)):
        if not any(are_alike(members[place], members[other]) for other in kept):
            kept.append(place)
    return [candidates[place] for place in sorted(kept)]


def without_redundant(search: Search, candidates: list[Candidate]) -> list[Candidate]:
    sharpest = _sharpest(search, _distinct(search, candidates))
    return merged(sharpest, [search.holds(candidate.parts) for candidate in sharpest])


def _stands_out(search: Search, candidate: Candidate, inside: Bools, among: Bools) -> bool:
    limit = critical_z(candidate.tests)
    return search.population.test(inside, among, limit) > limit


def _distinct(search: Search, candidates: list[Candidate]) -> list[tuple[Candidate, Bools, float]]:
    """In the order given, keeps each slice that stands out beside those already kept, or within a milder one.

    Each comes with its members and its rate.
    """
    distinct: list[tuple[Candidate, Bools, float]] = []
    uncovered = np.ones(len(search.population.members), bool)
    for candidate in candidates:
        inside = search.holds(candidate.parts)
        rate = search.population.rate(inside)
        hosts = [(members, host_rate) for _, members, host_rate in distinct if mostly_within(inside, members)]
        if any(host_rate >= rate for _, host_rate in hosts):
            continue
        surroundings = [uncovered, *(members for members, _ in hosts[:_MOST_HOSTS])]
        if any(_stands_out(search, candidate, inside, among) for among in surroundings):
            distinct.append((candidate, inside, rate))
            uncovered = uncovered & ~inside
    return distinct


def _sharpest(search: Search, slices: list[tuple[Candidate, Bools, float]]) -> list[Candidate]:
    """From the highest rate down, keeps each slice that stands out without the rows of those already kept."""
    sharpest = []
    uncovered = np.ones(len(search.population.members), bool)
    for candidate, inside, _ in sorted(slices, key=lambda entry: -entry[2]):
        if _stands_out(search, candidate, inside, uncovered):
            sharpest.append(candidate)
            uncovered &= ~inside
    return sharpest


def reconciled(searches: list[Search], candidates_by_search: list[list[Candidate]]) -> list[list[Candidate]]:
    """Offers each population the others' slices, so that one weak spot gets one description and not two near ones.

    Populations share no rows, so a borrowed slice need not correct for the search that found it.
    """
    if len(searches) == 1:
        return candidates_by_search
    all_parts = list(dict.fromkeys(candidate.parts for candidates in candidates_by_search for candidate in candidates))
    offers = []
    for search, candidates in zip(searches, candidates_by_search, strict=True):
        by_parts = {candidate.parts: candidate for candidate in candidates}
        offers.append(
            [by_parts.get(parts) or search.measured(parts, _BORROWED_TESTS * len(all_parts)) for parts in all_parts]
        )
    strongest_first = sorted(range(len(all_parts)), key=lambda place: -sum(offer[place].z ** 2 for offer in offers))
    return [
        without_redundant(search, [offer[place] for place in strongest_first if offer[place].margin > 0])
        for search, offer in zip(searches, offers, strict=True)
    ]
