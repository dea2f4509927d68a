"""The ways of cutting the rows that one column offers."""

from dataclasses import dataclass

import numpy as np

from evalcore.analysis.groups.bands import Bands, category_bands, distinct_days, ordered_bands, period_bands, text_bands
from evalcore.analysis.slices.population import SMALLEST_GROUP, Population
from evalcore.tables.column import Column
from evalcore.tables.conditions import Condition
from evalcore.tables.profile import profile, words_of
from evalcore.tables.table import MEASURES, SHARPNESS
from evalcore.tables.texts import TRAITS
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Bools, Floats, Ints, largest
from evalcore.util.cache import cached, cached_property
from evalcore.util.threads import each_of

# Each further band is another test to correct for, and ranges are tried in every run, so the bands are few.
_MOST_VALUES = 1_000  # of a text column
_MOST_CODES = 5_000  # of whole numbers; they are never paired, so there can be more
_RANGES = 12
_DATE_RANGES = 18  # finer, to place the date on which something changed
_MOST_DAYS = 1_500  # of which each may be the one on which something changed
_MEASURE_RANGES = 24  # finer, since bad pictures lie at one extreme of a measure
_HOURS = 24  # each hour of the day keeps its own band

# Words are picked from a sample, since splitting texts is slow.
_FEWEST_WORD_ROWS, _MOST_WORD_ROWS = 1_000, 16_000
_WORD_CHARACTERS = 4_000_000  # in all the sampled texts together
_FEWEST_USES = 5  # a word in fewer sampled rows cannot show a link to errors
_EMPTY_WORDS = frozenset("a an the and of to in on at for with is are was be it s t".split())  # noqa: SIM905
_PROMISING_WORD_Z = 3  # weaker words would not pass the full test
_MOST_WORDS = 6  # each takes a pass over the whole column


@dataclass(frozen=True, eq=False)
class Facet:
    """One way to cut the rows into `bands`.

    A *choice* is a run of adjacent bands that may form a slice. `picked_from` counts the facets that this one was
    selected from, all of which its test must correct for. A facet that is not `pairable` is tried only alone.
    If it `is_open_ended`, every run reaches the first band or the last.
    """

    bands: Bands
    picked_from: int = 1
    pairable: bool = True
    is_open_ended: bool = False

    @cached_property
    def runs(self) -> tuple[Ints, Ints]:
        """The first and the last band of each choice."""
        if self.bands.wanted is not None:
            return np.array([1]), np.array([1])
        single_bands = np.arange(self.bands.blank + 1)
        if not self.bands.is_ordered:
            return single_bands, single_bands
        if self.is_open_ended:
            cuts = np.arange(1, self.bands.blank)
            return np.append(cuts, np.zeros_like(cuts)), np.append(np.full_like(cuts, self.bands.blank - 1), cuts - 1)
        first, last = np.triu_indices(self.bands.blank)
        if self.bands.column == SHARPNESS:  # it is blank for dark pictures, and their brightness says so better
            return first, last
        blank = single_bands[-1]  # it has no place in the order, so it stands alone
        return np.append(first, blank), np.append(last, blank)

    @cached_property
    def has_two_ends(self) -> Bools:
        """Whether each choice is a range that takes two conditions."""
        first, last = self.runs
        is_one_value = (first == last) & self.bands.is_exact
        return (first > 0) & (last + 1 < self.bands.blank) & ~is_one_value

    def holds(self, choice: int, codes: Ints) -> Bools:
        """Whether each of these bands belongs to the choice."""
        return (codes >= int(self.runs[0][choice])) & (codes <= int(self.runs[1][choice]))

    def conditions(self, choice: int) -> tuple[Condition, ...]:
        return self.bands.conditions(int(self.runs[0][choice]), int(self.runs[1][choice]))


def facets_of(rows: Predictions, columns: tuple[str, ...], populations: list[Population]) -> list[Facet]:
    """Every way to cut these columns. The words of free text are picked for their promise in the populations."""

    def of_column(name: str) -> list[Facet]:
        facets = [fixed_facet(rows, name), *_code_facets(rows, name), *_day_facets(rows, name)]
        if profile(rows.table[name]).is_free_text:
            facets += [*_trait_facets(rows, name), *_word_facets(rows.table[name], populations)]
        return facets

    return [facet for facets in each_of(of_column, columns, len(rows)) for facet in facets]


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
def _code_facets(rows: Predictions, name: str) -> list[Facet]:
    """Whole numbers may be codes, such as a store's, and then a range of them hides the one that fails."""
    column = rows.table[name]
    if not profile(column).may_be_code or fixed_facet(rows, name).bands.is_exact:
        return []
    return [Facet(category_bands(rows, column, _MOST_CODES), pairable=False)]


@cached
def _day_facets(rows: Predictions, name: str) -> list[Facet]:
    """Something may change on any day, such as the first of a holiday, and calendar periods would blur that."""
    column = rows.table[name]
    if (
        column.kind != "date"
        or not fixed_facet(rows, name).bands.blank < len(distinct_days(rows, column)) <= _MOST_DAYS
    ):
        return []
    return [Facet(period_bands(rows, column, "day"), pairable=False, is_open_ended=True)]


@cached
def _trait_facets(rows: Predictions, name: str) -> list[Facet]:
    facets = [Facet(text_bands(rows, rows.table[name], trait)) for trait in TRAITS]
    return [facet for facet in facets if rows.size_of(facet.bands.codes == 1) >= SMALLEST_GROUP]


def _word_facets(column: Column, populations: list[Population]) -> list[Facet]:
    """The most promising words in a sample. The full test corrects for every word that might have been picked."""
    rows = populations[0].rows
    mean_length = max(1.0, float(np.mean([len(text) for text in column.sample.levels.texts])))
    sample_size = int(np.clip(_WORD_CHARACTERS / len(populations) / mean_length, _FEWEST_WORD_ROWS, _MOST_WORD_ROWS))
    evidence: dict[str, float] = {}
    uses: dict[bytes, _Uses] = {}  # a task's populations often have the same members
    for population in populations:
        picked, signals = population.signals(sample_size)
        if picked.tobytes() not in uses:
            uses[picked.tobytes()] = _Uses(column, rows.places(picked))
        for word, z in uses[picked.tobytes()].evidence(signals, population.is_two_sided).items():
            evidence[word] = max(z, evidence.get(word, 0))
    words = sorted(evidence)
    best = [words[place] for place in largest(np.array([evidence[word] for word in words]), _MOST_WORDS)]
    return [
        Facet(text_bands(rows, column, word), picked_from=len(words))
        for word in best
        if evidence[word] > _PROMISING_WORD_Z
    ]


class _Uses:
    """Each use of a word in some texts: which text it is in, and which word it is."""

    def __init__(self, column: Column, places: Ints) -> None:
        word_sets = [words_of(text or "") for text in column.pick(places).texts.to_pylist()]
        self.code_of: dict[str, int] = {}
        codes = [self.code_of.setdefault(word, len(self.code_of)) for words in word_sets for word in words]
        self.codes = np.array(codes, np.intp)
        self.texts = np.repeat(np.arange(len(word_sets)), list(map(len, word_sets)))

    def evidence(self, signals: Floats, is_two_sided: bool) -> dict[str, float]:
        """For each common word, the largest z of the difference in a signal between the texts with it and without."""
        sizes, z = np.bincount(self.codes), np.zeros(len(self.code_of))
        for values in signals:
            sums = np.bincount(self.codes, (values - values.mean())[self.texts])
            variances = values.var() * sizes * (1 - sizes / len(values))
            gaps = np.divide(sums, np.sqrt(variances), out=np.zeros(len(sums)), where=variances > 0)
            z = np.maximum(z, np.abs(gaps) if is_two_sided else gaps)
        common = (word for word, code in self.code_of.items() if sizes[code] >= _FEWEST_USES)
        return {word: float(z[self.code_of[word]]) for word in common if word not in _EMPTY_WORDS}
