"""The blind spots that the search picked, each with the description and the figures that are its own."""

from dataclasses import dataclass, replace

import numpy as np

from evalcore.analysis.slices.blind_spots import BlindSpotSearch, Spot
from evalcore.analysis.slices.correction import blind_spot, is_fault_of
from evalcore.analysis.slices.facets import facets_of
from evalcore.analysis.slices.results import BlindSpot
from evalcore.analysis.slices.scope import READING_SHARE
from evalcore.analysis.slices.search import Search, contains
from evalcore.analysis.slices.trials import trials_of_scores
from evalcore.data.prices import Prices
from evalcore.tables.conditions import Condition, matching_all
from evalcore.tasks.predictions import Predictions
from evalcore.util.cache import cached_recently

BLIND_SPOT_SHARE, _FIRST_SEARCH_SHARE = 0.4, 0.3  # of the progress bar
_GROSS = 0.05  # a gain from which a slice is broken as a whole, whichever part of it is the worst

Conditions = tuple[Condition, ...]


@dataclass(frozen=True)
class Described:
    conditions: Conditions
    p_adjusted: float
    figures: BlindSpot


@dataclass(frozen=True)
class BlindSpots:
    found: list[Described]
    searches: list[Search]


@cached_recently
def blind_spots_of(rows: Predictions, columns: tuple[str, ...], prices: Prices | None) -> BlindSpots:
    """They do not depend on the threshold."""
    trials = trials_of_scores(rows)
    facets = facets_of(rows, columns, [trial.misfit for trial in trials])
    if not facets:
        return BlindSpots([], [])
    search = BlindSpotSearch(trials, facets, on_first_half=False)
    spots = by_half = search.run(READING_SHARE, _FIRST_SEARCH_SHARE)
    if not all(spot.trial.is_plentiful for spot in spots):
        second_search = BlindSpotSearch(trials, facets, on_first_half=True)
        by_half = second_search.run(READING_SHARE + _FIRST_SEARCH_SHARE, BLIND_SPOT_SHARE - _FIRST_SEARCH_SHARE)
    found = _Describer(spots, by_half, prices).all()
    return BlindSpots([one for one in found if one.figures.size != "negligible"], list(search.searches.values()))


@dataclass(frozen=True)
class _Describer:
    """`spots` are in the order in which they were picked. The first half of the rows alone picked those `by_half`."""

    spots: list[Spot]
    by_half: list[Spot]
    prices: Prices | None

    def all(self) -> list[Described]:
        """A slice that stands out beside a part of itself is given as the rest, since it may err the other way."""
        found: dict[Spot, Described] = {}
        for spot in self.spots:
            conditions = spot.candidate.conditions
            parts = [other for other in found if set(conditions) < set(other.candidate.conditions)]
            extras = (set(part.candidate.conditions) - set(conditions) for part in parts)
            rest = (*conditions, *sorted((extra.pop().negated() for extra in extras if len(extra) == 1), key=str))
            described = self._described(spot, rest, list(found))
            if described and parts and _are_one_fault([described, *(found[part] for part in parts)]):
                found = {other: found[other] for other in found if other not in parts}
                described = self._described(spot, conditions, list(found))
            if described:
                found[spot] = described
        return list(found.values())

    def _described(self, spot: Spot, conditions: Conditions, earlier: list[Spot]) -> Described | None:
        """With the figures of the whole slice, unless earlier ones that overlap it would speak in its name."""
        rows, members = spot.trial.sample.rows, spot.trial.sample.members
        inside = rows.own(matching_all(conditions, rows.table))[members]
        apart = np.logical_and.reduce([inside, *(~contains(other.candidate.parts, members) for other in earlier)])
        if not apart.any():
            return None
        sound = np.logical_and.reduce([~contains(other.candidate.parts, members) for other in self.spots])
        by_half = any(
            (other.trial, other.candidate.parts) == (spot.trial, spot.candidate.parts) for other in self.by_half
        )
        is_apart = not is_fault_of(spot.trial, inside, apart, sound)
        figures = blind_spot(spot.trial, apart if is_apart else inside, sound, self.prices, was_picked_by_half=by_half)
        figures = replace(figures, is_apart=is_apart)
        return Described(conditions, spot.candidate.p_adjusted, figures)


def _are_one_fault(pieces: list[Described]) -> bool:
    directions = {piece.figures.whole.observed > piece.figures.whole.expected for piece in pieces}
    return len(directions) == 1 and min(piece.figures.gain for piece in pieces) >= _GROSS
