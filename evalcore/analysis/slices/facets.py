"""The ways of cutting the rows that one column offers."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from evalcore.analysis.groups.bands import Bands, category_bands, ordered_bands
from evalcore.analysis.slices.population import Population
from evalcore.stats.tests import binomial_evidence
from evalcore.tables.column import Column
from evalcore.tables.conditions import Condition, has_word
from evalcore.tables.profile import profile, words_of
from evalcore.tables.table import MEASURES
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Ints, largest, spaced
from evalcore.util.cache import cached, cached_property

_MOST_VALUES = 1_000
_MOST_CODES = 5_000
_RANGES = 12
_HOURS = 24
_WORD_ROWS = 8_000
_WORD_CHARACTERS = 4_000_000
_MOST_WORDS = 6


@dataclass(frozen=True, eq=False)
class Facet:
    """Bands, and the runs of them that may form a slice. `rivals` counts the facets that this one was picked from.

    A facet that is not `pairable` is tried only alone.
    """

    bands: Bands
    word: str | None = None
    rivals: int = 1
    pairable: bool = True

    @cached_property
    def runs(self) -> tuple[Ints, Ints]:
        """The first and the last band of each choice."""
        if self.word is not None:
            return np.array([1]), np.array([1])
        each = np.arange(self.bands.blank + 1)
        if not self.bands.is_ordered:
            return each, each
        first, last = np.triu_indices(self.bands.blank)
        return np.append(first, each[-1]), np.append(last, each[-1])

    def conditions(self, choice: int) -> tuple[Condition, ...]:
        if self.word is not None:
            return (Condition(self.bands.column, "~", self.word),)
        return self.bands.conditions(int(self.runs[0][choice]), int(self.runs[1][choice]))


@cached
def fixed_facet(rows: Predictions, name: str) -> Facet:
    column = rows.table[name]
    if column.kind == "text" and not profile(column).is_free_text:
        return Facet(category_bands(rows, column, _MOST_VALUES))
    is_hour = name.startswith("hour(")
    ranges = 2 * _RANGES if name in MEASURES else _RANGES + 6 * (column.kind == "date")
    return Facet(ordered_bands(rows, column, ranges, _HOURS if is_hour else _RANGES))


@cached
def code_facets(rows: Predictions, name: str) -> list[Facet]:
    """Whole numbers may be codes, such as a store's, and then a range of them hides the one that fails."""
    column = rows.table[name]
    if not profile(column).may_be_code or fixed_facet(rows, name).bands.is_exact:
        return []
    return [Facet(category_bands(rows, column, _MOST_CODES), pairable=False)]


def word_facets(column: Column, populations: list[Population]) -> list[Facet]:
    """The words most tied to errors in a sample. The full test answers for every word that might have been picked."""
    rows = populations[0].rows
    length = max(1.0, float(np.mean([len(text) for text in column.sample.levels.texts])))
    most = int(np.clip(_WORD_CHARACTERS / 2 / len(populations) / length, 500, _WORD_ROWS))
    evidence: dict[str, float] = {}
    for population in populations:
        parts = [part[spaced(len(part), most)] for part in np.split(population.members, [population.errors])]
        wrong, right = (word_counts(column, rows.places(part)) for part in parts)
        common = [word for word, count in (wrong + right).items() if count >= 5]
        if not common or not all(map(len, parts)):
            continue
        hits, having = np.array([(wrong[word], wrong[word] + right[word]) for word in common], float).T
        others = np.maximum(len(parts[0]) + len(parts[1]) - having, 1)
        found = binomial_evidence(having, hits / having, others, (len(parts[0]) - hits) / others)
        for word, z in zip(common, found.tolist(), strict=True):
            evidence[word] = max(z, evidence.get(word, 0))
    words = sorted(evidence)
    picked = [words[place] for place in largest(np.array([evidence[word] for word in words]), _MOST_WORDS)]
    return [
        Facet(Bands(column.name, rows.own(has_word(column, word)).view(np.uint8), []), word, len(words))
        for word in picked
        if evidence[word] > 3
    ]


def word_counts(column: Column, places: Ints) -> Counter[str]:
    return Counter(word for text in column.pick(places).texts.to_pylist() if text for word in words_of(text))
