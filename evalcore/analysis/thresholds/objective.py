"""The best threshold for a stated objective."""

import operator
from dataclasses import dataclass, fields, replace
from functools import partial, reduce

import numpy as np

from evalcore.analysis.thresholds.sweep import (
    Sweep,
    neat_threshold,
    sweep,
    turning_points,
    with_row_costs,
)
from evalcore.errors import InputError
from evalcore.metrics.count_metric import CountMetric
from evalcore.metrics.tasks.classification import PRECISION, RECALL, f_score
from evalcore.stats.ranking import sides
from evalcore.stats.sampling import sampling
from evalcore.tasks.binary import Binary
from evalcore.util.arrays import Floats, Ints, spaced
from evalcore.util.cache import cached_property, cached_recently
from evalcore.util.threads import each_of
from evalcore.view.objective import Objective

FOLDS = 5
NEARLY_AS_GOOD = 0.01  # of a metric
NEARLY_AS_CHEAP = 0.05  # of the least cost
_TIE = 1e-12


def target_metric(objective: Objective) -> CountMetric | None:
    """The metric to make as high as possible; None where the objective is the least cost."""
    if objective.has_costs:
        return None
    if objective.min_recall is not None:
        return PRECISION if objective.min_precision is None else f_score(objective.beta)
    return (
        RECALL if objective.min_precision is not None or objective.max_flagged is not None else f_score(objective.beta)
    )


def _merit(found: Sweep, objective: Objective) -> Floats:
    metric = target_metric(objective)
    return -found.cost if metric is None else np.nan_to_num(metric.of(found.counts))


def _shortfall(found: Sweep, objective: Objective) -> Floats:
    """How far each threshold is from the floors. The cap on rows can always be met, so it is never broken."""
    short = np.zeros(len(found.thresholds))
    for metric, floor in ((RECALL, objective.min_recall), (PRECISION, objective.min_precision)):
        if floor is not None:
            short += np.maximum(floor - _TIE - np.nan_to_num(metric.of(found.counts)), 0)
    return (
        short
        if objective.max_flagged is None
        else np.where(found.flagged_rows <= objective.max_flagged + 1e-9, short, np.inf)
    )


def _best(found: Sweep, objective: Objective) -> int:
    """Among equals, the highest threshold, unless a lower one finds more at the same precision."""
    short = _shortfall(found, objective)
    merit = np.where(short <= short.min(), _merit(found, objective), -np.inf)
    best = np.flatnonzero(merit >= merit.max() - _TIE * abs(merit.max()))
    return int(best[found.tp[best].argmax()] if target_metric(objective) is PRECISION else best[0])


@dataclass(frozen=True, eq=False)
class CrossFit:
    """`fold` says which of the `thresholds` decides each row of the table. The last is for rows that chose none."""

    fold: Ints
    thresholds: Floats


@dataclass(frozen=True, eq=False)
class Optimum:
    """The threshold is chosen on the `validation` rows if there are any. Its outcome is that on `rows`.

    `allowed` limits the search to these falling thresholds.
    """

    rows: Binary
    objective: Objective
    allowed: tuple[float, ...] | None
    validation: Binary | None

    @cached_property
    def options(self) -> Sweep:
        found = self._restated(_swept(self.validation or self.rows, self.allowed, self.objective.cost_columns))
        if self.validation is None or self.objective.max_flagged is None:
            return found
        capped = self._restated(sweep(self.rows, found.thresholds))  # a cap needs no truth, and is on these rows
        return replace(found, caught_rows=capped.caught_rows, alarm_rows=capped.alarm_rows)

    def _restated(self, found: Sweep) -> Sweep:
        return found.priced(self.objective).at_prevalence(self.objective.prevalence)

    def at(self, *thresholds: float) -> Sweep:
        """The outcomes at some falling thresholds."""
        found = sweep(self.rows, np.array(thresholds))
        return self._restated(with_row_costs(found, self.rows, self.objective.cost_columns))

    @cached_property
    def place(self) -> int:
        return _best(self.options, self.objective)

    @property
    def threshold(self) -> float:
        return float(self.options.thresholds[self.place])

    def neat(self, threshold: float) -> float:
        """A rounder threshold with the same outcome, for people to read and copy."""
        if self.allowed:
            return threshold
        return max(neat_threshold(rows, threshold) for rows in (self.rows, self.validation or self.rows))

    @cached_property
    def outcome(self) -> Sweep:
        return _picked([(self.options, self.place)]) if self.validation is None else self.at(self.threshold)

    @cached_property
    def is_met(self) -> bool:
        """On the rows that chose the threshold."""
        return bool(_shortfall(self.options, self.objective)[self.place] == 0)

    @property
    def holds(self) -> bool:
        """Whether the outcome meets the floors too."""
        return bool(_shortfall(self.outcome, self.objective)[0] == 0)

    @cached_property
    def good_range(self) -> tuple[float, float]:
        """The unbroken run of thresholds round the best that meet the objective nearly as well."""
        merit, short = _merit(self.options, self.objective), _shortfall(self.options, self.objective)
        slack = NEARLY_AS_CHEAP * -merit[self.place] if self.objective.has_costs else NEARLY_AS_GOOD
        worse = np.flatnonzero((merit < merit[self.place] - slack) | (short > short[self.place]))
        first = worse[worse < self.place].max(initial=-1) + 1
        last = worse[worse > self.place].min(initial=len(merit)) - 1
        return float(self.options.thresholds[last]), float(self.options.thresholds[first])

    @cached_property
    def _by_fold(self) -> list[tuple[Sweep, int]]:
        """Each fifth of the rows, with the place of the threshold that the other four would choose."""
        whole = _swept(self.rows, self.allowed, self.objective.cost_columns)
        if self.allowed or min(whole.caught_rows[-1], whole.alarm_rows[-1], self.rows.unit_count) < FOLDS:
            return []
        cap = self.objective.max_flagged
        objective = replace(self.objective, max_flagged=None if cap is None else cap * (FOLDS - 1) / FOLDS)
        folds = _folds(self.rows, self.objective.cost_columns)
        return list(each_of(lambda fold: (fold, _best(self._restated(whole - fold), objective)), folds, len(self.rows)))

    @cached_property
    def on_new_rows(self) -> Sweep | None:
        """The outcome on rows that had no say in the threshold."""
        if self.validation is not None:
            return self.outcome
        return self._restated(_picked(self._by_fold)) if self._by_fold else None

    @cached_property
    def other_choices(self) -> Floats:
        """Falling thresholds that other samples might have chosen: those of random halves, which vary as much."""
        rows, columns = self.validation or self.rows, self.objective.cost_columns
        thresholds = np.unique(self.options.thresholds[spaced(len(self.options.thresholds), 2_000)])[::-1]
        tenths = [with_row_costs(sweep(rows, thresholds, p), rows, columns, p) for p in sampling(rows).folds(10)]
        whole, rng = with_row_costs(sweep(rows, thresholds), rows, columns), np.random.default_rng(0)
        cap = self.objective.max_flagged
        objective = replace(self.objective, max_flagged=None if cap is None else cap * rows.size / self.rows.size / 2)
        halves = (reduce(operator.sub, (tenths[n] for n in rng.permutation(10)[:5]), whole) for _ in range(40))
        return -np.sort(-thresholds[[_best(self._restated(half), objective) for half in halves]])

    @cached_property
    def cross_fit(self) -> CrossFit | None:
        if not self._by_fold:
            return None
        fold = np.full(len(self.rows.table) or len(self.rows), FOLDS, np.int8)
        for side, portions in zip(sides(self.rows), zip(*sampling(self.rows).folds(FOLDS), strict=True), strict=True):
            fold[self.rows.places(side.order)] = np.argmax(portions, axis=0)
        return CrossFit(fold, np.array([*(part.thresholds[place] for part, place in self._by_fold), self.threshold]))


def _picked(parts: list[tuple[Sweep, int]]) -> Sweep:
    """The sum of one outcome from each sweep."""
    totals = {field.name: sum(getattr(part, field.name)[place] for part, place in parts) for field in fields(Sweep)}
    return Sweep(**{name: np.array([total]) for name, total in totals.items()})


@cached_recently
def optimize(
    rows: Binary, objective: Objective, allowed: tuple[float, ...] | None = None, validation: Binary | None = None
) -> Optimum:
    if (objective.cost_fp is None) != (objective.cost_fn is None):
        raise InputError("Give both costs: of a false alarm and of a miss.", cost_fp=(), cost_fn=())
    has_both_classes = validation is not None and all(map(len, sides(validation)))
    return Optimum(rows, objective, allowed, validation if has_both_classes else None)


@cached_recently
def _swept(rows: Binary, allowed: tuple[float, ...] | None, columns: tuple[str | None, str | None]) -> Sweep:
    if any(columns):
        return with_row_costs(_swept(rows, allowed, (None, None)), rows, columns)
    return sweep(rows, turning_points(rows) if allowed is None else np.array(allowed))


@cached_recently
def _folds(rows: Binary, columns: tuple[str | None, str | None]) -> list[Sweep]:
    if any(columns):
        plain = zip(_folds(rows, (None, None)), sampling(rows).folds(FOLDS), strict=True)
        return list(each_of(lambda pair: with_row_costs(pair[0], rows, columns, pair[1]), plain, len(rows)))
    of_fold = partial(sweep, rows, _swept(rows, None, columns).thresholds)
    return list(each_of(of_fold, sampling(rows).folds(FOLDS), len(rows)))
