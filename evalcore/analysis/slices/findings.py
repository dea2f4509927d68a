"""What the search found, as slices with their rates."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evalcore import progress
from evalcore.analysis.disclosure import Disclosure
from evalcore.analysis.slices.facets import Facet, code_facets, fixed_facet, is_free_text, word_facets
from evalcore.analysis.slices.population import (
    LOSS,
    MASS,
    ROWS,
    SPREAD,
    Population,
    error_populations,
    one_sided_p,
)
from evalcore.analysis.slices.screening import reason_to_leave_out
from evalcore.analysis.slices.search import ALPHA, Candidate, Search, contains, reconciled
from evalcore.arrays import Z95, Bools, Floats, significant
from evalcore.conditions import Condition, spoken
from evalcore.memo import remembered
from evalcore.metrics.intervals import effective_rows, share_interval
from evalcore.metrics.losses import absolute_error, residual
from evalcore.metrics.means import Scatter, mean
from evalcore.metrics.summary import Pairing, Summary
from evalcore.predictions import Predictions


@dataclass(frozen=True)
class Weakness:
    """One kind of error in a slice. `excess` is how many more there are than at the rate elsewhere, and `among` is how
    many of its rows could have had it.

    For regression the rates are mean absolute errors, and `bias` is the slice's mean of prediction − truth.
    """

    kind: str
    rate: float
    low: float
    high: float
    rate_elsewhere: float
    excess: float
    p_adjusted: float
    among: int
    bias: float | None = None

    def rounded(self) -> "Weakness":
        """Means no more exact than they are drawn."""
        if self.bias is None:
            return self
        names = ("rate", "low", "high", "rate_elsewhere", "excess", "bias")
        rounded: dict[str, Any] = {name: significant(getattr(self, name)) for name in names}
        return replace(self, **rounded)


@dataclass(frozen=True)
class Slice:
    conditions: tuple[Condition, ...]
    rows: int
    share_of_errors: float
    weaknesses: tuple[Weakness, ...]

    @property
    def description(self) -> str:
        return spoken(self.conditions)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(condition.column for condition in self.conditions))

    @property
    def kind_of_error(self) -> str | None:
        """The one kind of error that makes the slice weak, if it is not all kinds."""
        kinds = {"misses": "miss", "false alarms": "false alarm"}
        return kinds.get(self.weaknesses[0].kind) if len(self.weaknesses) == 1 else None

    @property
    def excess(self) -> float:
        return sum(weakness.excess for weakness in self.weaknesses)


@dataclass(frozen=True)
class Slices:
    """`left_out` gives the reason for each column not searched. `paired` is set if only so many were paired.

    `withheld` counts the slices found in columns that the reader does not get.
    """

    found: list[Slice]
    searched: list[str]
    left_out: dict[str, str]
    tried: int
    paired: int | None
    withheld: int = 0

    def disclosed(self, disclosure: Disclosure) -> "Slices":
        found = [one for one in self.found if all(map(disclosure.offers, one.columns))]
        if not disclosure.rows:
            found = [replace(one, weaknesses=tuple(w.rounded() for w in one.weaknesses)) for one in found]
        left_out = {name: reason for name, reason in self.left_out.items() if disclosure.offers(name)}
        return replace(self, found=found, left_out=left_out, withheld=len(self.found) - len(found))


@remembered(2)
def weak_slices(summary: Summary, columns: tuple[str, ...]) -> Slices:
    rows = summary.rows
    errors = absolute_error(rows) if rows.task == "regression" else summary.is_wrong
    return _find([rows], error_populations(summary), columns, errors)


@remembered(2)
def worse_slices(pairing: Pairing, columns: tuple[str, ...]) -> Slices:
    """Where the model loses to the baseline: among the rows on which they differ, it breaks clearly more than half."""
    rows = pairing.model.rows
    population = Population.among("broken", rows, pairing.fixed | pairing.broke, pairing.broke)
    slices = _find([rows, pairing.baseline.rows], [population], columns, pairing.broke)
    return replace(slices, found=[found for found in slices.found if _is_over_half(found, len(slices.found))])


def _is_over_half(found: Slice, tests: int) -> bool:
    weakness = found.weaknesses[0]
    error = (weakness.rate - weakness.low) / Z95
    return one_sided_p((weakness.rate - 0.5) / error) < ALPHA / 2 / tests


def _find(
    models: list[Predictions], populations: list[Population], columns: tuple[str, ...], errors: Floats | Bools
) -> Slices:
    rows = models[0]
    populations = [population for population in populations if len(population.members) and population.whole[LOSS] > 0]
    facets: list[Facet] = []
    left_out = {}
    for done, name in enumerate(columns):
        progress.report(0.4 * done / len(columns), "Reading the columns")
        if reason := next(filter(None, (reason_to_leave_out(model, name) for model in models)), None):
            left_out[name] = reason
        elif populations:
            facets += [fixed_facet(rows, name), *code_facets(rows, name)]
            facets += word_facets(rows.table[name], populations) if is_free_text(rows.table[name]) else []
    searches = [Search(population, facets, len(populations)) for population in populations if facets]
    span = 0.6 / max(len(searches), 1)
    candidates = [search.run(0.4 + span * done, span) for done, search in enumerate(searches)]
    found: dict[tuple[Condition, ...], Slice] = {}
    for search, kept in zip(searches, reconciled(searches, candidates), strict=True):
        for new in (_as_slice(candidate, search.population, errors) for candidate in kept):
            earlier = found[new.conditions].weaknesses if new.conditions in found else ()
            found[new.conditions] = replace(new, weaknesses=(*earlier, *new.weaknesses))
    return Slices(
        found=sorted(found.values(), key=lambda one: -one.excess),
        searched=[name for name in columns if name not in left_out],
        left_out=left_out,
        tried=sum(search.tried for search in searches),
        paired=next((search.paired for search in searches if search.paired < len(search.pairable)), None),
    )


def _as_slice(candidate: Candidate, population: Population, errors: Floats | Bools) -> Slice:
    rows = population.rows
    inside = contains(candidate.parts, {facet: facet.bands.codes for facet, _ in candidate.parts})
    weighed = errors if rows.mass is None else errors * rows.mass
    own, everything = float(weighed[inside].sum()), float(weighed.sum())
    totals, outside = candidate.inside, population.whole - candidate.inside
    if population.sizes is None:
        rate, elsewhere, bias = candidate.rate, float(outside[LOSS] / outside[MASS]), None
        low, high = share_interval(rate, effective_rows(totals[MASS], totals[SPREAD]))
    else:
        part = rows.take(np.flatnonzero(inside))
        rate, elsewhere, bias = own / totals[MASS], (everything - own) / outside[MASS], mean(part, residual(part))
        low, high = Scatter.of(part, absolute_error(part)).around(rate)
    excess = float((rate - elsewhere) * totals[MASS])
    weakness = Weakness(
        population.kind,
        float(rate),
        max(low, 0),
        high,
        float(elsewhere),
        excess,
        candidate.p_adjusted,
        int(totals[ROWS]),
        bias,
    )
    conditions = tuple(condition for facet, choice in candidate.parts for condition in facet.conditions(choice))
    return Slice(conditions, rows.size_of(inside), own / everything, (weakness,))
