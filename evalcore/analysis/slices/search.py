"""Tries every facet alone and in pairs, and keeps the slices that chance does not explain.

A *family* is all the slices of one facet, or of one pair of facets. docs/methods.md lists the steps.
"""

from dataclasses import dataclass
from functools import reduce
from itertools import combinations, islice

import numpy as np

from evalcore.analysis.slices.facets import Facet
from evalcore.analysis.slices.population import Population
from evalcore.stats.tests import critical_z, one_sided_p
from evalcore.tables.conditions import Condition
from evalcore.util import progress
from evalcore.util.arrays import Bools, Floats, Ints, largest, spaced
from evalcore.util.messages import message
from evalcore.util.threads import each_of

# Limits on the time that a search takes.
_PAIR_WORK = 300_000_000  # rows × pairs of facets; each pair is a pass over the rows
_FEWEST_PAIRS, MOST_PAIRS = 15, 500  # all the pairs of 6 facets, and of 32
_MOST_PAIR_CHOICES = 40_000  # slices in one pair of facets
MOST_CANDIDATES = 80  # each is tested again on the rows
_MOST_IN_A_FAMILY = 12  # so that one facet or pair cannot crowd out the others
_NEARLY_ALL, _ROWS_FOR_SHARES = 0.75, 10_000  # a share of a slice's rows, and the sample on which it is measured
# A range gets a second end only if that adds this much to its z, and this share of it.
_END_COST, _END_SHARE = 0.3, 0.03

Parts = tuple[tuple[Facet, int], ...]  # one or two facets, each with its choice of bands


@dataclass(frozen=True, eq=False)
class Candidate:
    """A slice under test. `tests` is its Bonferroni factor."""

    parts: Parts
    z: float
    tests: float

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return tuple(condition for facet, choice in self.parts for condition in facet.conditions(choice))

    @property
    def p_adjusted(self) -> float:
        return min(1.0, one_sided_p(self.z) * self.tests)

    @property
    def margin(self) -> float:
        """How far its z lies above the critical value."""
        return self.z - critical_z(self.tests)


def contains(parts: Parts, members: Ints | slice) -> Bools:
    """Which of these rows are in the slice."""
    return reduce(np.logical_and, (facet.holds(choice, facet.bands.codes[members]) for facet, choice in parts))


def _run_totals(totals: Floats, facet: Facet, axis: int) -> Floats:
    """Turns totals for each band into totals for each choice, along this axis."""
    first, last = facet.runs
    if not facet.bands.is_ordered:
        return totals.take(first, axis)
    running = np.cumsum(totals, axis)
    return running.take(last, axis) - running.take(first, axis) + totals.take(first, axis)


class Search:
    """The search of one population.

    A 5% chance of any false finding is shared evenly among the populations, halved between single facets and pairs,
    and then shared evenly among the families and among each one's slices.
    """

    def __init__(
        self, population: Population, facets: list[Facet], populations: int, most_pairs: int = MOST_PAIRS
    ) -> None:
        self.population, self.facets, self.most_pairs = population, facets, most_pairs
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
        """The strongest first. `start` and `span` place this search within the progress reported."""
        whole = self.population.whole[:, None]
        evidence = {facet: self.population.evidence(totals, whole - totals) for facet, totals in self.singles.items()}
        candidates = []
        for facet in self.facets:
            candidates += self._best((facet,), self.singles[facet], evidence[facet], len(self.facets))
        self.paired = self._facets_to_pair()
        pairs = self._promising_pairs(evidence)
        for done, table in enumerate(each_of(self._pair_totals, pairs, len(self.population.members))):
            progress.report(start + span * done / len(pairs), message("Trying pairs of columns"))
            candidates += self._best_pairs(*pairs[done], table)
        candidates.sort(key=lambda candidate: -candidate.margin)
        if self.population.rows.units is not None:
            candidates = self._confirmed(candidates)
        return list(islice(filter(self._is_concise, candidates), MOST_CANDIDATES))

    def _is_concise(self, candidate: Candidate) -> bool:
        """A pair is not, if it holds nearly all the rows of one of its parts. That part then says it in fewer words."""
        if len(candidate.parts) == 1:
            return True
        sample = spaced(len(self.population.rows), _ROWS_FOR_SHARES)
        first, second = (contains((part,), sample) for part in candidate.parts)
        return bool((first & second).sum() <= _NEARLY_ALL * min(first.sum(), second.sum()))

    def best_single(self) -> float:
        """The evidence for the strongest slice of one facet, with no correction for having sought it."""
        whole = self.population.whole[:, None]
        evidence = {facet: self.population.evidence(totals, whole - totals) for facet, totals in self.singles.items()}
        facet = max(evidence, key=lambda facet: evidence[facet].max())
        return self.population.test(self.holds(((facet, int(evidence[facet].argmax())),)))

    def holds(self, parts: Parts) -> Bools:
        """Which members are in the slice."""
        return np.logical_and.reduce([facet.holds(choice, self.codes[facet]) for facet, choice in parts])

    def _facets_to_pair(self) -> int:
        """The largest k whose k (k − 1) / 2 pairs can be afforded."""
        affordable = max(_FEWEST_PAIRS, min(self.most_pairs, _PAIR_WORK // len(self.population.members)))
        return min(len(self.pairable), int((1 + (1 + 8 * affordable) ** 0.5) / 2))

    def _promising_pairs(self, evidence: dict[Facet, Floats]) -> list[tuple[Facet, Facet]]:
        """The pairs of those facets that look worst alone."""
        margins = [
            evidence[facet].max() - critical_z(len(evidence[facet]) * facet.picked_from) for facet in self.pairable
        ]
        promising = [self.pairable[place] for place in np.sort(largest(np.array(margins), self.paired))]
        return [(a, b) for a, b in combinations(promising, 2) if len(a.runs[0]) * len(b.runs[0]) <= _MOST_PAIR_CHOICES]

    def _confirmed(self, candidates: list[Candidate]) -> list[Candidate]:
        """The search took the rows as independent, which finds too much. This keeps what holds for their units."""
        singles = [candidate for candidate in candidates if len(candidate.parts) == 1]
        pairs = [candidate for candidate in candidates if len(candidate.parts) == 2]
        confirmed = []
        for candidate in (*singles[:MOST_CANDIDATES], *pairs[:MOST_CANDIDATES]):
            retested = self.measured(candidate.parts, candidate.tests)
            if retested.margin > 0 and self.beats_its_parts(retested.parts, self.population):
                confirmed.append(retested)
        return sorted(confirmed, key=lambda candidate: -candidate.margin)

    def beats_its_parts(self, parts: Parts, population: Population) -> bool:
        """Whether a pair stands out from the rest of each of its two parts, in these members or in fewer of them."""
        if len(parts) == 1:
            return True
        first, second = (contains((part,), population.members) for part in parts)
        limits = [self._critical_z_to_refine(facet) for facet, _ in parts]
        return all(
            population.test(inside, among, limit) > limit
            for inside, among, limit in ((first, second, limits[0]), (second, first, limits[1]))
        )

    def _critical_z_to_refine(self, by: Facet) -> float:
        """For narrowing a slice by this facet. It corrects for every facet and choice that might have narrowed it."""
        return critical_z(len(self.pairable) * len(by.runs[0]) * by.picked_from)

    def measured(self, parts: Parts, tests: float) -> Candidate:
        """The slice tested on the rows themselves, which allows for their units or their order in time."""
        return Candidate(parts, self.population.test(self.holds(parts), enough=critical_z(tests)), tests)

    def _pair_totals(self, pair: tuple[Facet, Facet]) -> Floats:
        """The totals for each band of the one facet and each band of the other."""
        a, b = pair
        size = a.bands.size * b.bands.size
        codes: Ints = self.codes[a].astype(np.min_scalar_type(size))
        codes = codes * b.bands.size + self.codes[b]
        return self.population.totals_by(codes, size).reshape(-1, a.bands.size, b.bands.size)

    def _best_pairs(self, a: Facet, b: Facet, table: Floats) -> list[Candidate]:
        """The strongest slices of a pair of facets. Each must also stand out from the rest of both its parts."""
        inside = _run_totals(_run_totals(table, a, 1), b, 2)
        z = self.population.evidence(inside, self.population.whole[:, None, None] - inside)
        # Facets picked for their promise still correct for every pair that might have been picked.
        families = len(self.pairable) * (len(self.pairable) - 1) / 2
        if z.max() > critical_z(families):
            for parent, other in ((self.singles[a][:, :, None], b), (self.singles[b][:, None, :], a)):
                z = z * (self.population.evidence(inside, parent - inside) > self._critical_z_to_refine(other))
        return self._best((a, b), inside.reshape(len(inside), -1), z.ravel(), families)

    def _best(self, facets: tuple[Facet, ...], inside: Floats, z: Floats, families: float) -> list[Candidate]:
        """The strongest choices of one family that do not overlap."""
        testable = int(self.population.is_testable(inside, self.population.whole[:, None] - inside).sum())
        self.tried += testable
        tests = float(self.alpha_shares * families * testable * np.prod([facet.picked_from for facet in facets]))
        choices = np.unravel_index(np.arange(len(z)), [len(facet.runs[0]) for facet in facets])
        extra_ends = sum(facet.has_two_ends[choice] for facet, choice in zip(facets, choices, strict=True))
        merit = np.where(z > critical_z(tests), z - extra_ends * np.maximum(_END_COST, _END_SHARE * z), 0)
        candidates: list[Candidate] = []
        while merit.max() > 0 and len(candidates) < _MOST_IN_A_FAMILY:
            best = int(merit.argmax())
            parts = tuple((facet, int(choice[best])) for facet, choice in zip(facets, choices, strict=True))
            candidates.append(Candidate(parts, float(z[best]), tests))
            overlaps = [
                ((facet.runs[0] <= facet.runs[1][chosen]) & (facet.runs[1] >= facet.runs[0][chosen]))[choice]
                for (facet, chosen), choice in zip(parts, choices, strict=True)
            ]
            merit[np.logical_and.reduce(overlaps)] = 0
        return candidates
