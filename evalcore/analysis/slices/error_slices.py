"""The search for slices with more errors of some kinds, whatever the cause."""

from evalcore.analysis.slices.errors import LOSS, Errors
from evalcore.analysis.slices.facets import facets_of
from evalcore.analysis.slices.population import Population
from evalcore.analysis.slices.pruning import reconciled, without_redundant
from evalcore.analysis.slices.rates import slice_of, weakness
from evalcore.analysis.slices.results import CELL, Slice, Slices
from evalcore.analysis.slices.scope import READING_SHARE, Scope, screened
from evalcore.analysis.slices.search import Candidate, Parts, Search, contains
from evalcore.stats.summary import Summary
from evalcore.tasks.decisions import AnswerFilter, ErrorKind
from evalcore.tasks.predictions import Predictions
from evalcore.util.cache import cached_recently

MOST_SAMPLED = 60_000  # rows, where the slices only describe and so need not be the smallest that could be found


class ErrorSearch:
    """`found` has each slice once, with its candidate for each kind of error in which it stands out."""

    def __init__(
        self,
        rows: Predictions,
        kinds: list[ErrorKind],
        columns: tuple[str, ...],
        most_rows: int | None = None,
        start: float = READING_SHARE,
    ) -> None:
        self.rows = rows
        every = {kind: Errors.of(rows, kind, most_rows) for kind in kinds}
        with_errors = {kind: errors for kind, errors in every.items() if len(errors.members) and errors.whole[LOSS] > 0}
        populations: list[Population] = list(with_errors.values())
        facets = facets_of(rows, columns, populations) if populations else []
        self.searches = [Search(population, facets, len(populations)) for population in populations if facets]
        span = (1 - start) / max(len(self.searches), 1)
        candidates = [
            without_redundant(search, search.run(start + span * done, span))
            for done, search in enumerate(self.searches)
        ]
        self.found: dict[Parts, dict[ErrorKind, Candidate]] = {}
        for kind, survivors in zip(with_errors, reconciled(self.searches, candidates), strict=False):
            for candidate in survivors:
                self.found.setdefault(candidate.parts, {})[kind] = candidate

    def as_slice(self, parts: Parts, overall: ErrorKind) -> Slice:
        inside, candidates = contains(parts, slice(None)), self.found[parts]
        weaknesses = (weakness(self.rows, kind, inside, candidate.p_adjusted) for kind, candidate in candidates.items())
        return slice_of(self.rows, next(iter(candidates.values())).conditions, inside, overall, *weaknesses)


def cell_slices(summary: Summary, cell: AnswerFilter, scope: Scope) -> Slices:
    """What sets the rows in one cell of the confusion matrix apart from the other rows of their true class."""
    return _cell_slices(summary, cell, scope.with_measured_pictures(summary.rows.table))


@cached_recently
def _cell_slices(summary: Summary, cell: AnswerFilter, scope: Scope) -> Slices:
    rows = summary.rows
    of_class = rows.matching(summary, AnswerFilter(true=cell.true, label=cell.label))
    kind, columns = ErrorKind(CELL, of_class, rows.matching(summary, cell)), screened([rows], scope)
    search = ErrorSearch(rows, [kind], columns.columns, MOST_SAMPLED)
    clearest_first = sorted(search.found, key=lambda parts: -search.found[parts][kind].margin)
    return columns.with_found([search.as_slice(parts, kind) for parts in clearest_first], search.searches, CELL)
