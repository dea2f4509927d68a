"""Tries every facet alone and in pairs, and keeps the slices that chance and each other do not explain."""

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

ALPHA = 0.05
_PAIR_WORK = 300_000_000  # rows × pairs
_MOST_PAIRS = 500
_MOST_PAIR_CHOICES = 40_000
_MOST_CANDIDATES = 80
_MOST_IN_A_FAMILY = 12
_BORROWED_TESTS = 10  # for each slice borrowed from another population

Parts = tuple[tuple[Facet, int], ...]


@dataclass(frozen=True, eq=False)
class Candidate:
    """One choice from each of one or two facets. `tests` is the Bonferroni factor that it answers to."""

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


def contains(parts: Parts, codes: dict[Facet, Ints]) -> Bools:
    ends = [(codes[facet], int(facet.runs[0][choice]), int(facet.runs[1][choice])) for facet, choice in parts]
    return np.logical_and.reduce([(band >= first) & (band <= last) for band, first, last in ends])


def _needed(tests: float) -> float:
    return -NormalDist().inv_cdf(ALPHA / max(tests, 1))


def _run_totals(totals: Floats, facet: Facet, axis: int) -> Floats:
    first, last = facet.runs
    if not facet.bands.is_ordered:
        return totals.take(first, axis)
    running = np.cumsum(totals, axis)
    return running.take(last, axis) - running.take(first, axis) + totals.take(first, axis)


class Search:
    """The allowed chance of a false finding is halved between singles and pairs, then shared evenly among facets."""

    def __init__(self, population: Population, facets: list[Facet], populations: int) -> None:
        self.population, self.facets = population, facets
        size = len(population.members)
        self.codes = dict(zip(facets, each_of(lambda f: f.bands.codes[population.members], facets, size), strict=True))
        totals = each_of(lambda f: population.totals_by(self.codes[f], f.bands.size), facets, size)
        self.singles = {facet: _run_totals(one, facet, 1) for facet, one in zip(facets, totals, strict=True)}
        self.pairable = [facet for facet in facets if facet.pairable]
        self.shares = populations * (2 if len(self.pairable) > 1 else 1)
        self.tried = 0
        self.paired = len(self.pairable)

    def run(self, start: float, span: float) -> list[Candidate]:
        """`start` and `span` place this search within the progress reported."""
        whole = self.population.whole[:, None]
        evidence = {facet: self.population.evidence(t, whole - t) for facet, t in self.singles.items()}
        found = [c for f in self.facets for c in self._best((f,), self.singles[f], evidence[f], len(self.facets))]
        allowed = min(_MOST_PAIRS, max(15, _PAIR_WORK // len(self.population.rows)))
        self.paired = min(len(self.pairable), int((1 + (1 + 8 * allowed) ** 0.5) / 2))
        leads = np.array([evidence[f].max() - _needed(len(evidence[f]) * f.rivals) for f in self.pairable])
        pairs = list(combinations([self.pairable[place] for place in np.sort(largest(leads, self.paired))], 2))
        pairs = [(a, b) for a, b in pairs if len(a.runs[0]) * len(b.runs[0]) <= _MOST_PAIR_CHOICES]
        for done, table in enumerate(each_of(self._table, pairs, len(self.population.members))):
            progress.report(start + span * done / len(pairs), "Trying pairs of columns")
            found += self._best_pairs(*pairs[done], table)
        found.sort(key=lambda candidate: _needed(candidate.tests) - candidate.z)
        if self.population.rows.units is not None:
            found = self._confirmed(found)
        return self.without_echoes(found[:_MOST_CANDIDATES])

    def _confirmed(self, found: list[Candidate]) -> list[Candidate]:
        """The search took the rows as independent, which finds too much. This keeps what holds for their units."""
        singles, pairs = ([c for c in found if len(c.parts) == size][:_MOST_CANDIDATES] for size in (1, 2))
        again = [self.measured(candidate.parts, candidate.tests) for candidate in (*singles, *pairs)]
        kept = [c for c in again if c.z > _needed(c.tests) and (len(c.parts) == 1 or self._beats_its_parts(c.parts))]
        return sorted(kept, key=lambda candidate: _needed(candidate.tests) - candidate.z)

    def _beats_its_parts(self, parts: Parts) -> bool:
        inside = contains(parts, self.codes)
        return all(
            self.population.test(inside, contains((own,), self.codes)) > self._needed_to_refine(other[0])
            for own, other in (parts, parts[::-1])
        )

    def _needed_to_refine(self, by: Facet) -> float:
        return _needed(len(self.pairable) * len(by.runs[0]) * by.rivals)

    def measured(self, parts: Parts, tests: float) -> Candidate:
        inside = contains(parts, self.codes)
        return Candidate(parts, self.population.test(inside), tests, self.population.totals(inside))

    def _table(self, pair: tuple[Facet, Facet]) -> Floats:
        a, b = pair
        size = a.bands.size * b.bands.size
        codes: Ints = self.codes[a].astype(np.min_scalar_type(size))
        codes = codes * b.bands.size + self.codes[b]
        return self.population.totals_by(codes, size).reshape(-1, a.bands.size, b.bands.size)

    def _best_pairs(self, a: Facet, b: Facet, table: Floats) -> list[Candidate]:
        inside = _run_totals(_run_totals(table, a, 1), b, 2)
        z = self.population.evidence(inside, self.population.whole[:, None, None] - inside)
        # Facets picked for their promise still answer for every pair that might have been picked.
        families = len(self.pairable) * (len(self.pairable) - 1) / 2
        if z.max() > _needed(families):
            for parent, other in ((self.singles[a][:, :, None], b), (self.singles[b][:, None, :], a)):
                z = z * (self.population.evidence(inside, parent - inside) > self._needed_to_refine(other))
        return self._best((a, b), inside.reshape(len(inside), -1), z.ravel(), families)

    def _best(self, facets: tuple[Facet, ...], inside: Floats, z: Floats, families: float) -> list[Candidate]:
        """The strongest choices of one family that do not overlap."""
        testable = int(self.population.is_testable(inside, self.population.whole[:, None] - inside).sum())
        self.tried += testable
        tests = float(self.shares * families * testable * np.prod([facet.rivals for facet in facets]))
        choices = np.unravel_index(np.arange(len(z)), [len(facet.runs[0]) for facet in facets])
        z = z.copy()
        found: list[Candidate] = []
        while z.max() > _needed(tests) and len(found) < _MOST_IN_A_FAMILY:
            best = int(z.argmax())
            parts = tuple((facet, int(choice[best])) for facet, choice in zip(facets, choices, strict=True))
            found.append(Candidate(parts, float(z[best]), tests, inside[:, best].copy()))
            overlaps = [
                ((facet.runs[0] <= facet.runs[1][own]) & (facet.runs[1] >= facet.runs[0][own]))[choice]
                for (facet, own), choice in zip(parts, choices, strict=True)
            ]
            z[np.logical_and.reduce(overlaps)] = 0
        return found

    def _stands_out(self, candidate: Candidate, inside: Bools, among: Bools) -> bool:
        return self.population.test(inside, among) > _needed(candidate.tests)

    def without_echoes(self, candidates: list[Candidate]) -> list[Candidate]:
        """Strongest first, a slice must stand out beside those kept or within one. Sharper ones then claim rows."""
        kept: list[tuple[Candidate, Bools]] = []
        free = np.ones(len(self.population.members), bool)
        for candidate in candidates:
            inside = contains(candidate.parts, self.codes)
            hosts = [rows for host, rows in kept if host.rate < candidate.rate and _mostly_within(inside, rows)]
            is_claimed = any(host.rate >= candidate.rate and _mostly_within(inside, rows) for host, rows in kept)
            if not is_claimed and any(self._stands_out(candidate, inside, among) for among in (free, *hosts[:3])):
                kept.append((candidate, inside))
                free = free & ~inside
        final = []
        free = np.ones(len(self.population.members), bool)
        for candidate, inside in sorted(kept, key=lambda pair: -pair[0].rate):
            if self._stands_out(candidate, inside, free):
                final.append(candidate)
                free &= ~inside
        return final


def reconciled(searches: list[Search], found: list[list[Candidate]]) -> list[list[Candidate]]:
    """Offers each population the others' slices, so that one weak spot gets one description and not two near ones.

    Populations share no rows, so a borrowed slice need not answer for the search that found it.
    """
    pool = list(dict.fromkeys(candidate.parts for own in found for candidate in own))
    offers = []
    for search, own in zip(searches, found, strict=True):
        known = {candidate.parts: candidate for candidate in own}
        offers.append([known.get(parts) or search.measured(parts, _BORROWED_TESTS * len(pool)) for parts in pool])
    strongest_first = sorted(range(len(pool)), key=lambda place: -sum(offer[place].z ** 2 for offer in offers))
    return [
        search.without_echoes([offer[place] for place in strongest_first if offer[place].p_adjusted < ALPHA])
        for search, offer in zip(searches, offers, strict=True)
    ]


def _mostly_within(inside: Bools, other: Bools) -> bool:
    return bool(np.count_nonzero(inside & other) > 0.9 * np.count_nonzero(inside))
