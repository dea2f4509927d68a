"""Tries every facet alone and in pairs, and keeps the slices that chance and each other do not explain.

A *family* is all the slices of one facet, or of one pair of facets. docs/methods.md lists the steps.
"""

from dataclasses import dataclass
from itertools import combinations
from statistics import NormalDist

import numpy as np

from evalcore.analysis.slices.facets import Facet
from evalcore.analysis.slices.population import LOSS, WEIGHT, Population
from evalcore.stats.tests import one_sided_p
from evalcore.util import progress
from evalcore.util.arrays import Bools, Floats, Ints, largest
from evalcore.util.threads import each_of

ALPHA = 0.05  # the chance of any false finding in the whole search

# Limits on the time that a search takes.
_PAIR_WORK = 300_000_000  # rows × pairs of facets; each pair is a pass over the rows
_FEWEST_PAIRS, _MOST_PAIRS = 15, 500  # all the pairs of 6 facets, and of 32
_MOST_PAIR_CHOICES = 40_000  # slices in one pair of facets
_MOST_CANDIDATES = 80  # each is tested again on the rows
_MOST_IN_A_FAMILY = 12  # so that one facet or pair cannot crowd out the others
_MOST_HOSTS = 3  # wider slices within which a candidate is tested

_BORROWED_TESTS = 10  # for each slice borrowed from another population, so that these add only a tenth to ALPHA
_MOSTLY = 0.9  # a slice lies within another if this share of its rows do

Parts = tuple[tuple[Facet, int], ...]  # one or two facets, each with its choice of bands


@dataclass(frozen=True, eq=False)
class Candidate:
    """A slice under test. `tests` is its Bonferroni factor, and `inside` holds its four totals."""

    parts: Parts
    z: float
    tests: float
    inside: Floats

    @property
    def rate(self) -> float:
        return float(self.inside[LOSS] / self.inside[WEIGHT])

    @property
    def p_adjusted(self) -> float:
        return min(1.0, one_sided_p(self.z) * self.tests)

    @property
    def margin(self) -> float:
        """How far its z lies above the critical value."""
        return self.z - _critical_z(self.tests)


def contains(parts: Parts, codes: dict[Facet, Ints]) -> Bools:
    """Which rows are in the slice, given each row's band in each facet."""
    ends = [(codes[facet], int(facet.runs[0][choice]), int(facet.runs[1][choice])) for facet, choice in parts]
    return np.logical_and.reduce([(band >= first) & (band <= last) for band, first, last in ends])


def _critical_z(tests: float) -> float:
    """The one-sided critical value with Bonferroni's correction: −Φ⁻¹(ALPHA / tests)."""
    return -NormalDist().inv_cdf(ALPHA / max(tests, 1))


def _run_totals(totals: Floats, facet: Facet, axis: int) -> Floats:
    """Turns totals for each band into totals for each choice, along this axis."""
    first, last = facet.runs
    if not facet.bands.is_ordered:
        return totals.take(first, axis)
    running = np.cumsum(totals, axis)
    return running.take(last, axis) - running.take(first, axis) + totals.take(first, axis)


class Search:
    """The search of one population.

    ALPHA is shared evenly among the populations, halved between single facets and pairs, and then shared evenly among
    the families and among each one's slices.
    """

    def __init__(self, population: Population, facets: list[Facet], populations: int) -> None:
        self.population, self.facets = population, facets
        size = len(population.members)
        codes = each_of(lambda facet: facet.bands.codes[population.members], facets, size)
        self.codes = dict(zip(facets, codes, strict=True))
        band_totals = each_of(lambda facet: population.totals_by(self.codes[facet], facet.bands.size), facets, size)
        self.singles = {facet: _run_totals(totals, facet, 1) for facet, totals in zip(facets, band_totals, strict=True)}
        self.pairable = [facet for facet in facets if facet.pairable]
        self.alpha_shares = populations * (2 if len(self.pairable) > 1 else 1)
        self.tried = 0
        self.paired = len(self.pairable)

    def run(self, start: float, span: float) -> list[Candidate]:
        """`start` and `span` place this search within the progress reported."""
        whole = self.population.whole[:, None]
        evidence = {facet: self.population.evidence(totals, whole - totals) for facet, totals in self.singles.items()}
        candidates = []
        for facet in self.facets:
            candidates += self._best((facet,), self.singles[facet], evidence[facet], len(self.facets))
        self.paired = self._facets_to_pair()
        pairs = self._promising_pairs(evidence)
        for done, table in enumerate(each_of(self._pair_totals, pairs, len(self.population.members))):
            progress.report(start + span * done / len(pairs), "Trying pairs of columns")
            candidates += self._best_pairs(*pairs[done], table)
        candidates.sort(key=lambda candidate: -candidate.margin)
        if self.population.rows.units is not None:
            candidates = self._confirmed(candidates)
        return self.without_redundant(candidates[:_MOST_CANDIDATES])

    def _facets_to_pair(self) -> int:
        """The largest k whose k (k − 1) / 2 pairs can be afforded."""
        affordable = min(_MOST_PAIRS, max(_FEWEST_PAIRS, _PAIR_WORK // len(self.population.rows)))
        return min(len(self.pairable), int((1 + (1 + 8 * affordable) ** 0.5) / 2))

    def _promising_pairs(self, evidence: dict[Facet, Floats]) -> list[tuple[Facet, Facet]]:
        """The pairs of those facets that look worst alone."""
        margins = [
            evidence[facet].max() - _critical_z(len(evidence[facet]) * facet.picked_from) for facet in self.pairable
        ]
        promising = [self.pairable[place] for place in np.sort(largest(np.array(margins), self.paired))]
        return [(a, b) for a, b in combinations(promising, 2) if len(a.runs[0]) * len(b.runs[0]) <= _MOST_PAIR_CHOICES]

    def _confirmed(self, candidates: list[Candidate]) -> list[Candidate]:
        """The search took the rows as independent, which finds too much. This keeps what holds for their units."""
        singles = [candidate for candidate in candidates if len(candidate.parts) == 1]
        pairs = [candidate for candidate in candidates if len(candidate.parts) == 2]
        confirmed = []
        for candidate in (*singles[:_MOST_CANDIDATES], *pairs[:_MOST_CANDIDATES]):
            retested = self.measured(candidate.parts, candidate.tests)
            if retested.margin > 0 and (len(retested.parts) == 1 or self._beats_its_parts(retested.parts)):
                confirmed.append(retested)
        return sorted(confirmed, key=lambda candidate: -candidate.margin)

    def _beats_its_parts(self, parts: Parts) -> bool:
        """Whether a pair is worse than the rest of each of its two parts."""
        inside = contains(parts, self.codes)
        return all(
            self.population.test(inside, contains((parent,), self.codes)) > self._critical_z_to_refine(refining_facet)
            for parent, (refining_facet, _) in (parts, parts[::-1])
        )

    def _critical_z_to_refine(self, by: Facet) -> float:
        """For narrowing a slice by this facet. It corrects for every facet and choice that might have narrowed it."""
        return _critical_z(len(self.pairable) * len(by.runs[0]) * by.picked_from)

    def measured(self, parts: Parts, tests: float) -> Candidate:
        """The slice tested on the rows themselves, which allows for their units or their order in time."""
        inside = contains(parts, self.codes)
        return Candidate(parts, self.population.test(inside), tests, self.population.totals(inside))

    def _pair_totals(self, pair: tuple[Facet, Facet]) -> Floats:
        """The four totals for each band of the one facet and each band of the other."""
        a, b = pair
        size = a.bands.size * b.bands.size
        codes: Ints = self.codes[a].astype(np.min_scalar_type(size))
        codes = codes * b.bands.size + self.codes[b]
        return self.population.totals_by(codes, size).reshape(-1, a.bands.size, b.bands.size)

    def _best_pairs(self, a: Facet, b: Facet, table: Floats) -> list[Candidate]:
        """The strongest slices of a pair of facets. Each must also be worse than the rest of both its parts."""
        inside = _run_totals(_run_totals(table, a, 1), b, 2)
        z = self.population.evidence(inside, self.population.whole[:, None, None] - inside)
        # Facets picked for their promise still correct for every pair that might have been picked.
        families = len(self.pairable) * (len(self.pairable) - 1) / 2
        if z.max() > _critical_z(families):
            for parent, other in ((self.singles[a][:, :, None], b), (self.singles[b][:, None, :], a)):
                z = z * (self.population.evidence(inside, parent - inside) > self._critical_z_to_refine(other))
        return self._best((a, b), inside.reshape(len(inside), -1), z.ravel(), families)

    def _best(self, facets: tuple[Facet, ...], inside: Floats, z: Floats, families: float) -> list[Candidate]:
        """The strongest choices of one family that do not overlap."""
        testable = int(self.population.is_testable(inside, self.population.whole[:, None] - inside).sum())
        self.tried += testable
        tests = float(self.alpha_shares * families * testable * np.prod([facet.picked_from for facet in facets]))
        choices = np.unravel_index(np.arange(len(z)), [len(facet.runs[0]) for facet in facets])
        z = z.copy()
        candidates: list[Candidate] = []
        while z.max() > _critical_z(tests) and len(candidates) < _MOST_IN_A_FAMILY:
            best = int(z.argmax())
            parts = tuple((facet, int(choice[best])) for facet, choice in zip(facets, choices, strict=True))
            candidates.append(Candidate(parts, float(z[best]), tests, inside[:, best].copy()))
            overlaps = [
                ((facet.runs[0] <= facet.runs[1][chosen]) & (facet.runs[1] >= facet.runs[0][chosen]))[choice]
                for (facet, chosen), choice in zip(parts, choices, strict=True)
            ]
            z[np.logical_and.reduce(overlaps)] = 0
        return candidates

    def _stands_out(self, candidate: Candidate, inside: Bools, among: Bools) -> bool:
        return self.population.test(inside, among) > _critical_z(candidate.tests)

    def without_redundant(self, candidates: list[Candidate]) -> list[Candidate]:
        """Drops each slice whose errors the others explain."""
        return self._sharpest(self._distinct(candidates))

    def _distinct(self, candidates: list[Candidate]) -> list[tuple[Candidate, Bools]]:
        """In the order given, keeps each slice that stands out beside those already kept, or within a milder one."""
        distinct: list[tuple[Candidate, Bools]] = []
        uncovered = np.ones(len(self.population.members), bool)
        for candidate in candidates:
            inside = contains(candidate.parts, self.codes)
            if any(host.rate >= candidate.rate and _mostly_within(inside, rows) for host, rows in distinct):
                continue
            hosts = [rows for host, rows in distinct if host.rate < candidate.rate and _mostly_within(inside, rows)]
            if any(self._stands_out(candidate, inside, among) for among in (uncovered, *hosts[:_MOST_HOSTS])):
                distinct.append((candidate, inside))
                uncovered = uncovered & ~inside
        return distinct

    def _sharpest(self, slices: list[tuple[Candidate, Bools]]) -> list[Candidate]:
        """From the highest rate down, keeps each slice that stands out without the rows of those already kept."""
        sharpest = []
        uncovered = np.ones(len(self.population.members), bool)
        for candidate, inside in sorted(slices, key=lambda pair: -pair[0].rate):
            if self._stands_out(candidate, inside, uncovered):
                sharpest.append(candidate)
                uncovered &= ~inside
        return sharpest


def reconciled(searches: list[Search], candidates_by_search: list[list[Candidate]]) -> list[list[Candidate]]:
    """Offers each population the others' slices, so that one weak spot gets one description and not two near ones.

    Populations share no rows, so a borrowed slice need not correct for the search that found it.
    """
    all_parts = list(dict.fromkeys(candidate.parts for candidates in candidates_by_search for candidate in candidates))
    offers = []
    for search, candidates in zip(searches, candidates_by_search, strict=True):
        by_parts = {candidate.parts: candidate for candidate in candidates}
        offers.append(
            [by_parts.get(parts) or search.measured(parts, _BORROWED_TESTS * len(all_parts)) for parts in all_parts]
        )
    strongest_first = sorted(range(len(all_parts)), key=lambda place: -sum(offer[place].z ** 2 for offer in offers))
    return [
        search.without_redundant([offer[place] for place in strongest_first if offer[place].p_adjusted < ALPHA])
        for search, offer in zip(searches, offers, strict=True)
    ]


def _mostly_within(inside: Bools, other: Bools) -> bool:
    return bool(np.count_nonzero(inside & other) > _MOSTLY * np.count_nonzero(inside))
