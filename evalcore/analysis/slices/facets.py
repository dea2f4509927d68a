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

# Each further band is another test to correct for, and ranges are tried in every run, so the bands are few.
_MOST_VALUES = 1_000  # of a text column
_MOST_CODES = 5_000  # of whole numbers; they are never paired, so there can be more
_RANGES = 12
_DATE_RANGES = 18  # finer, to place the date on which something changed
_MEASURE_RANGES = 24  # finer, since bad pictures lie at one extreme of a measure
_HOURS = 24  # each hour of the day keeps its own band

# Words are picked from a sample, since splitting texts is slow.
_FEWEST_WORD_ROWS, _MOST_WORD_ROWS = 500, 8_000  # of the wrong rows, and of the right ones
_WORD_CHARACTERS = 4_000_000  # in all the sampled texts together
_FEWEST_USES = 5  # a word in fewer sampled rows cannot show a link to errors
_PROMISING_WORD_Z = 3  # weaker words would not pass the full test
_MOST_WORDS = 6  # each takes a pass over the whole column


@dataclass(frozen=True, eq=False)
class Facet:
    """One way to cut the rows: into `bands`, or by whether a text has a `word`.

    A *choice* is a run of adjacent bands that may form a slice. `picked_from` counts the facets that this one was
    selected from, all of which its test must correct for. A facet that is not `pairable` is tried only alone.
    """

    bands: Bands
    word: str | None = None
    picked_from: int = 1
    pairable: bool = True

    @cached_property
    def runs(self) -> tuple[Ints, Ints]:
        """The first and the last band of each choice."""
        if self.word is not None:
            return np.array([1]), np.array([1])  # band 1 holds the rows that have it
        single_bands = np.arange(self.bands.blank + 1)
        if not self.bands.is_ordered:
            return single_bands, single_bands
        first, last = np.triu_indices(self.bands.blank)
        blank = single_bands[-1]  # it has no place in the order, so it stands alone
        return np.append(first, blank), np.append(last, blank)

    def conditions(self, choice: int) -> tuple[Condition, ...]:
        if self.word is not None:
            return (Condition(self.bands.column, "~", self.word),)
        return self.bands.conditions(int(self.runs[0][choice]), int(self.runs[1][choice]))


@cached
def fixed_facet(rows: Predictions, name: str) -> Facet:
    """A column's categories or ranges, which do not depend on the errors."""
    column = rows.table[name]
    if column.kind == "text" and not profile(column).is_free_text:
        return Facet(category_bands(rows, column, _MOST_VALUES))
    if name in MEASURES:
        ranges = _MEASURE_RANGES
    elif column.kind == "date":
        ranges = _DATE_RANGES
    else:
        ranges = _RANGES
    most_exact = _HOURS if name.startswith("hour(") else _RANGES
    return Facet(ordered_bands(rows, column, ranges, most_exact))


@cached
def code_facets(rows: Predictions, name: str) -> list[Facet]:
    """Whole numbers may be codes, such as a store's, and then a range of them hides the one that fails."""
    column = rows.table[name]
    if not profile(column).may_be_code or fixed_facet(rows, name).bands.is_exact:
        return []
    return [Facet(category_bands(rows, column, _MOST_CODES), pairable=False)]


def word_facets(column: Column, populations: list[Population]) -> list[Facet]:
    """The words most tied to errors in a sample. The full test corrects for every word that might have been picked."""
    rows = populations[0].rows
    mean_length = max(1.0, float(np.mean([len(text) for text in column.sample.levels.texts])))
    affordable_rows = _WORD_CHARACTERS / 2 / len(populations) / mean_length
    sample_size = int(np.clip(affordable_rows, _FEWEST_WORD_ROWS, _MOST_WORD_ROWS))
    evidence: dict[str, float] = {}
    for population in populations:
        for word, z in _word_evidence(column, population, sample_size).items():
            evidence[word] = max(z, evidence.get(word, 0))
    words = sorted(evidence)
    picked = [words[place] for place in largest(np.array([evidence[word] for word in words]), _MOST_WORDS)]
    return [
        Facet(Bands(column.name, rows.own(has_word(column, word)).view(np.uint8), []), word, picked_from=len(words))
        for word in picked
        if evidence[word] > _PROMISING_WORD_Z
    ]


def _word_evidence(column: Column, population: Population, sample_size: int) -> dict[str, float]:
    """For each common word, the G test's z that the sampled rows with it are wrong more often than those without."""
    wrong_rows, right_rows = (
        part[spaced(len(part), sample_size)] for part in np.split(population.members, [population.errors])
    )
    wrong, right = (word_counts(column, population.rows.places(part)) for part in (wrong_rows, right_rows))
    common = [word for word, count in (wrong + right).items() if count >= _FEWEST_USES]
    if not common or not len(wrong_rows) or not len(right_rows):
        return {}
    wrong_with, rows_with = np.array([(wrong[word], wrong[word] + right[word]) for word in common], float).T
    rows_without = np.maximum(len(wrong_rows) + len(right_rows) - rows_with, 1)
    wrong_without = len(wrong_rows) - wrong_with
    z = binomial_evidence(rows_with, wrong_with / rows_with, rows_without, wrong_without / rows_without)
    return dict(zip(common, z.tolist(), strict=True))


def word_counts(column: Column, places: Ints) -> Counter[str]:
    return Counter(word for text in column.pick(places).texts.to_pylist() if text for word in words_of(text))
