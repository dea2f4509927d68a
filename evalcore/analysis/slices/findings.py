"""What the search found, as slices with their rates."""

from dataclasses import dataclass, replace

import numpy as np

from evalcore.analysis.slices.facets import Facet, code_facets, fixed_facet, word_facets
from evalcore.analysis.slices.measures import with_measured_pictures
from evalcore.analysis.slices.population import LOSS, ROWS, SQUARED_WEIGHT, WEIGHT, Population
from evalcore.analysis.slices.screening import reason_to_leave_out
from evalcore.analysis.slices.search import ALPHA, Candidate, Search, contains, reconciled
from evalcore.data.prices import Prices
from evalcore.metrics.catalogue import cost_per_row
from evalcore.stats.intervals import share_interval
from evalcore.stats.sampling import sampling
from evalcore.stats.summary import Pairing, Summary
from evalcore.stats.tests import one_sided_p
from evalcore.tables.conditions import Condition, matching_all, spoken
from evalcore.tables.profile import profile
from evalcore.tasks.decisions import ABSOLUTE, COSTLY, ErrorKind
from evalcore.tasks.predictions import Predictions
from evalcore.util import progress
from evalcore.util.arrays import Z95, Bools, Floats, Ints
from evalcore.util.cache import cached_recently
from evalcore.util.threads import each_of
from evalcore.util.wording import number, percent

_READING_SHARE, _SEARCHING_SHARE = 0.4, 0.6  # of the progress bar
_ONE_SIDED_ERRORS = 3  # errors lean one way if their mean passes a third of their mean size: two parts to one


@dataclass(frozen=True)
class Weakness:
    """One kind of error in a slice.

    `excess` is how many more there are than at the rate elsewhere, and `among` is how many of the slice's rows could
    have had it. Where errors have a size, the rates are its means, and `bias` is the slice's mean of prediction −
    truth, or 0. `lean` words their direction, if most of them share one.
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
    lean: str = ""

    def text(self, rate: float) -> str:
        return rate_text(self.kind, rate)


def rate_text(kind: str, rate: float | None) -> str:
    return number(rate) if kind in (ABSOLUTE, COSTLY) else percent(rate)


@dataclass(frozen=True)
class Slice:
    conditions: tuple[Condition, ...]
    size: int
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

    `withheld` counts the slices found in columns that the reader does not get. `kind` is the first that was sought.
    `notice` tells of pictures that the search could not use.
    """

    found: list[Slice]
    searched: list[str]
    left_out: dict[str, str]
    tried: int
    paired: int | None
    withheld: int = 0
    kind: str = ""
    notice: str = ""


def weak_slices(summary: Summary, columns: tuple[str, ...], prices: Prices | None = None) -> Slices:
    usable, notice = with_measured_pictures(summary.rows.table, columns)
    return replace(_weak_slices(summary, usable, prices), notice=notice)


@cached_recently
def _weak_slices(summary: Summary, columns: tuple[str, ...], prices: Prices | None) -> Slices:
    rows, kinds = summary.rows, summary.rows.error_kinds(summary, prices)
    errors = summary.errors if kinds[0].sizes is None else kinds[0].sizes
    slices = _find([rows], [Population.of(rows, kind) for kind in kinds], columns, errors)
    if prices is None or kinds[0].name == COSTLY:  # then they are in the order of their cost already
        return slices
    costs = cost_per_row(prices).row_losses(summary)

    def excess_cost(weak: Slice) -> float:
        """Each kind's excess errors, times the mean cost of such an error in the slice."""
        inside = rows.own(matching_all(weak.conditions, rows.table))
        marks = {kind.name: inside & kind.among & kind.is_error for kind in kinds}
        return sum(weakness.excess * float(costs[marks[weakness.kind]].mean()) for weakness in weak.weaknesses)

    return replace(slices, found=sorted(slices.found, key=excess_cost, reverse=True))


def worse_slices(pairing: Pairing, columns: tuple[str, ...]) -> Slices:
    """Where the model loses to the baseline: among the rows on which they differ, it breaks clearly more than half."""
    usable, notice = with_measured_pictures(pairing.model.rows.table, columns)
    return replace(_worse_slices(pairing, usable), notice=notice)


@cached_recently
def _worse_slices(pairing: Pairing, columns: tuple[str, ...]) -> Slices:
    rows = pairing.model.rows
    population = Population.of(rows, ErrorKind("broken", pairing.fixed | pairing.broke, pairing.broke))
    slices = _find([rows, pairing.baseline.rows], [population], columns, pairing.broke)
    return replace(slices, found=[weak for weak in slices.found if _is_over_half(weak, len(slices.found))])


def _is_over_half(weak: Slice, tests: int) -> bool:
    """A z test that the rate is over 1/2, with the error read from its interval, and Bonferroni's correction."""
    weakness = weak.weaknesses[0]
    error = (weakness.rate - weakness.low) / Z95
    return one_sided_p((weakness.rate - 0.5) / error) < ALPHA / 2 / tests


def _find(
    models: list[Predictions], populations: list[Population], columns: tuple[str, ...], errors: Floats | Bools
) -> Slices:
    """Searches each population. A slice that is weak in several of them is listed once, with all its weaknesses."""
    populations = [population for population in populations if len(population.members) and population.whole[LOSS] > 0]
    facets, left_out = _facets(models, populations, columns)
    searches = [Search(population, facets, len(populations)) for population in populations if facets]
    span = _SEARCHING_SHARE / max(len(searches), 1)
    candidates = [search.run(_READING_SHARE + span * done, span) for done, search in enumerate(searches)]
    slices: dict[tuple[Condition, ...], Slice] = {}
    for search, survivors in zip(searches, reconciled(searches, candidates), strict=True):
        for candidate in survivors:
            weak = _as_slice(candidate, search.population, errors)
            earlier = slices[weak.conditions].weaknesses if weak.conditions in slices else ()
            slices[weak.conditions] = replace(weak, weaknesses=(*earlier, *weak.weaknesses))
    return Slices(
        found=sorted(slices.values(), key=lambda weak: -weak.excess),
        searched=[name for name in columns if name not in left_out],
        left_out=left_out,
        tried=sum(search.tried for search in searches),
        paired=next((search.paired for search in searches if search.paired < len(search.pairable)), None),
        kind=populations[0].kind if populations else "",
    )


def _facets(
    models: list[Predictions], populations: list[Population], columns: tuple[str, ...]
) -> tuple[list[Facet], dict[str, str]]:
    """The facets of the columns that can be searched, and the reason for leaving out each of the others."""
    rows = models[0]

    def reason_or_facets(name: str) -> str | list[Facet]:
        for model in models:
            if reason := reason_to_leave_out(model, name):
                return reason
        if not populations:
            return []
        words = word_facets(rows.table[name], populations) if profile(rows.table[name]).is_free_text else []
        return [fixed_facet(rows, name), *code_facets(rows, name), *words]

    facets: list[Facet] = []
    left_out = {}
    for done, screened in enumerate(each_of(reason_or_facets, columns, len(rows))):
        progress.report(_READING_SHARE * done / len(columns), "Reading the columns")
        if isinstance(screened, str):
            left_out[columns[done]] = screened
        else:
            facets += screened
    return facets, left_out


def _errors_by_side(population: Population, inside: Bools) -> tuple[Bools, Ints]:
    """Whether each row is in error, and whether it is a member inside the slice."""
    is_error, is_member = np.zeros((2, len(inside)), bool)
    is_error[population.members[: population.errors]] = is_member[population.members] = True
    return is_error, (inside & is_member).astype(np.intp)


def _as_slice(candidate: Candidate, population: Population, errors: Floats | Bools) -> Slice:
    """A rate gets Wilson's interval, and a mean size of error that of a mean. The sizes are no longer capped here."""
    rows = population.rows
    inside = contains(candidate.parts, {facet: facet.bands.codes for facet, _ in candidate.parts})
    weighted_errors = errors if rows.sample_weight is None else errors * rows.sample_weight
    errors_inside, all_errors = float(weighted_errors[inside].sum()), float(weighted_errors.sum())
    totals, outside = candidate.inside, population.whole - candidate.inside
    bias, lean = None, ""
    if population.sizes is None:
        rate, elsewhere = candidate.rate, float(outside[LOSS] / outside[WEIGHT])
        effect = sampling(rows).design_effects(lambda: _errors_by_side(population, inside), 2)[1]
        size = sampling(rows).sizes(totals[WEIGHT], totals[SQUARED_WEIGHT]) / effect
        low, high = share_interval(rate, float(size))
    else:
        slice_rows = rows.take(np.flatnonzero(inside))
        rate, elsewhere = errors_inside / totals[WEIGHT], (all_errors - errors_inside) / outside[WEIGHT]
        bias = 0.0
        if population.signed is not None:
            bias, lean = _bias_and_lean(slice_rows, population.signed[inside])
        low, high = sampling(slice_rows).standard_error(np.asarray(errors[inside], float)).around(rate)
    weakness = Weakness(
        kind=population.kind,
        rate=float(rate),
        low=max(low, 0),
        high=high,
        rate_elsewhere=float(elsewhere),
        excess=float((rate - elsewhere) * totals[WEIGHT]),
        p_adjusted=candidate.p_adjusted,
        among=int(totals[ROWS]),
        bias=bias,
        lean=lean,
    )
    conditions = tuple(condition for facet, choice in candidate.parts for condition in facet.conditions(choice))
    return Slice(conditions, rows.size_of(inside), errors_inside / all_errors, (weakness,))


def _bias_and_lean(rows: Predictions, signed_errors: Floats) -> tuple[float, str]:
    bias = rows.mean(signed_errors)
    if abs(bias) > rows.mean(np.abs(signed_errors)) / _ONE_SIDED_ERRORS:
        return bias, "mostly too high" if bias > 0 else "mostly too low"
    return bias, ""
