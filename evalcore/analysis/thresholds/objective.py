"""The best threshold for a stated objective."""

from dataclasses import dataclass, fields, replace
from functools import partial

import numpy as np

from evalcore.analysis.thresholds.promises import chances, lack_of_confidence, times_as_many, worth_of_a_row
from evalcore.analysis.thresholds.sweep import (
    ROW_ROUNDING,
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
from evalcore.util.arrays import Floats, Ints, significant, spaced
from evalcore.util.cache import cached_property, cached_recently
from evalcore.util.messages import message
from evalcore.util.threads import each_of
from evalcore.view.objective import Objective

FOLDS = 5  # for cross-fitting; each threshold is still chosen on most of the rows
NEARLY_AS_GOOD = 0.01  # of a metric
NEARLY_AS_CHEAP = 0.05  # of the least cost
_TIE = 1e-12  # values that differ by less do so by rounding alone
# How much a search varies is measured on random halves, which are put together from a few parts of the rows.
_HALVES = 40
_PARTS = 10
_MOST_THRESHOLDS_OF_A_FOLD = 20_000  # far closer together than folds' choices are to each other
_MOST_THRESHOLDS_OF_A_HALF = 2_000  # the spread of the choices needs no exact search


def target_metric(objective: Objective) -> CountMetric | None:
    """The metric to make as high as possible; None where the objective is the least cost."""
    if objective.has_costs:
        return None
    if objective.min_recall is not None:
        return PRECISION if objective.min_precision is None else f_score(objective.beta)
    if objective.min_precision is not None or objective.max_flagged is not None:
        return RECALL
    return f_score(objective.beta)


def _merit(outcomes: Sweep, objective: Objective) -> Floats:
    """How good each threshold is: the target metric, or minus the cost."""
    metric = target_metric(objective)
    return -outcomes.cost if metric is None else np.nan_to_num(metric.of(outcomes.counts))


def _shortfall(outcomes: Sweep, objective: Objective) -> Floats:
    """How far each threshold is from the floors. The cap on rows can always be met, so it is never broken."""
    shortfall = np.zeros(len(outcomes.thresholds))
    for metric, floor in ((RECALL, objective.min_recall), (PRECISION, objective.min_precision)):
        if floor is not None:
            shortfall += np.maximum(floor - _TIE - np.nan_to_num(metric.of(outcomes.counts)), 0)
    if objective.max_flagged is None:
        return shortfall
    return np.where(outcomes.flagged_rows <= objective.max_flagged + ROW_ROUNDING, shortfall, np.inf)


def _best(outcomes: Sweep, objective: Objective, lack: Floats | float = 0) -> int:
    """The place of the best threshold, among those nearest to the floors.

    `lack` is how far each is from the confidence that is asked for. Among equals it is the highest,
    unless a lower one finds more positives at the same precision.
    """
    shortfall = _shortfall(outcomes, objective) + lack
    merit = np.where(shortfall <= shortfall.min(), _merit(outcomes, objective), -np.inf)
    best = np.flatnonzero(merit >= merit.max() - _TIE * abs(merit.max()))
    if target_metric(objective) is PRECISION:
        return int(best[outcomes.tp[best].argmax()])
    return int(best[0])


@dataclass(frozen=True, eq=False)
class CrossFit:
    """`fold` says which of the `thresholds` decides each row of the table.

    The last is for rows that chose none, and for those that all the thresholds decide alike.
    """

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
        """The outcome at every threshold that the search may choose."""
        outcomes = self._restated(_swept(self.validation or self.rows, self.allowed, self.objective.cost_columns))
        if self.validation is None or self.objective.max_flagged is None:
            return outcomes
        capped = self._restated(sweep(self.rows, outcomes.thresholds))  # a cap needs no truth, and is on these rows
        return replace(outcomes, caught_rows=capped.caught_rows, alarm_rows=capped.alarm_rows)

    def _restated(self, outcomes: Sweep) -> Sweep:
        """With the objective's costs and positive rate."""
        return outcomes.priced(self.objective).at_prevalence(self.objective.prevalence)

    def at(self, *thresholds: float) -> Sweep:
        """The outcomes at some falling thresholds."""
        outcomes = sweep(self.rows, np.array(thresholds))
        return self._restated(with_row_costs(outcomes, self.rows, self.objective.cost_columns))

    @cached_property
    def place(self) -> int:
        """The place of the best threshold among the `options`."""
        return _best(self.options, self.objective, self._lack)

    @property
    def _choosing_rows(self) -> Binary:
        return self.validation or self.rows

    @cached_property
    def _worth(self) -> float:
        plain = self.options.thresholds[_best(self.options, self.objective)]
        return worth_of_a_row(self._choosing_rows, float(plain))

    def _lack_on(self, outcomes: Sweep) -> Floats | float:
        """`outcomes` are the rows' own, before any other positive rate."""
        if self.objective.confidence is None or not self.objective.has_minimum:
            return 0
        return lack_of_confidence(outcomes, self.objective, self._worth)

    @cached_property
    def _lack(self) -> Floats | float:
        return self._lack_on(_swept(self._choosing_rows, self.allowed, (None, None)))

    @cached_property
    def chance(self) -> float | None:
        """That the lowest recall and precision hold on new rows in the long run, by all the rows at hand."""
        if not self.objective.has_minimum:
            return None
        at, parts = np.array([self.neat(self.threshold)]), list(filter(None, (self.rows, self.validation)))
        positives = sum(rows.size_of(rows.truth == 1) for rows in parts)
        return float(
            chances(_picked([(sweep(rows, at), 0) for rows in parts]), self.objective, positives, self._worth)[0]
        )

    def with_confidence(self, confidence: float | None) -> "Optimum":
        return optimize(self.rows, replace(self.objective, confidence=confidence), self.allowed, self.validation)

    @cached_property
    def rows_needed(self) -> int | None:
        """About how many rows like those that chose the threshold would give the confidence. None if none would."""
        factor = times_as_many(_swept(self._choosing_rows, self.allowed, (None, None)), self.objective, self._worth)
        return None if factor is None else round(significant(factor * self._choosing_rows.size, 2))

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
        return bool((_shortfall(self.options, self.objective) + self._lack)[self.place] == 0)

    @property
    def holds(self) -> bool:
        """Whether the outcome meets the floors too."""
        return bool(_shortfall(self.outcome, self.objective)[0] == 0)

    @cached_property
    def good_range(self) -> tuple[float, float]:
        """The unbroken run of thresholds round the best that meet the objective nearly as well."""
        merit, shortfall = _merit(self.options, self.objective), _shortfall(self.options, self.objective) + self._lack
        slack = NEARLY_AS_CHEAP * -merit[self.place] if self.objective.has_costs else NEARLY_AS_GOOD
        worse = np.flatnonzero((merit < merit[self.place] - slack) | (shortfall > shortfall[self.place]))
        first = worse[worse < self.place].max(initial=-1) + 1
        last = worse[worse > self.place].min(initial=len(merit)) - 1
        return float(self.options.thresholds[last]), float(self.options.thresholds[first])

    @cached_property
    def _by_fold(self) -> list[tuple[Sweep, int]]:
        """Each fifth of the rows, with the place of the threshold that the other four would choose."""
        if self.allowed:
            return []
        whole = _thinned(self.rows, self.objective.cost_columns)
        if min(whole.caught_rows[-1], whole.alarm_rows[-1], self.rows.unit_count) < FOLDS:
            return []
        cap = self.objective.max_flagged
        objective = replace(self.objective, max_flagged=None if cap is None else cap * (FOLDS - 1) / FOLDS)
        folds = _folds(self.rows, self.objective.cost_columns)

        def with_choice(fold: Sweep) -> tuple[Sweep, int]:
            others = whole - fold
            return fold, _best(self._restated(others), objective, self._lack_on(others))

        return list(each_of(with_choice, folds, len(self.rows)))

    @cached_property
    def on_new_rows(self) -> Sweep | None:
        """The outcome on rows that had no say in the threshold."""
        if self.validation is not None:
            return self.outcome
        return self._restated(_picked(self._by_fold)) if self._by_fold else None

    @cached_property
    def other_choices(self) -> Floats:
        """Falling thresholds that other samples might have chosen.

        They are those of random halves of the rows. Halves drawn without replacement vary around the whole about as
        much as the whole would between samples.
        """
        rows, columns = self.validation or self.rows, self.objective.cost_columns
        tried = spaced(len(self.options.thresholds), _MOST_THRESHOLDS_OF_A_HALF)
        thresholds = np.unique(self.options.thresholds[tried])[::-1]
        parts = [
            with_row_costs(sweep(rows, thresholds, portions), rows, columns, portions)
            for portions in sampling(rows).folds(_PARTS)
        ]
        whole = with_row_costs(sweep(rows, thresholds), rows, columns)
        cap = self.objective.max_flagged
        objective = replace(self.objective, max_flagged=None if cap is None else cap * rows.size / self.rows.size / 2)
        rng, choices = np.random.default_rng(0), []
        for _ in range(_HALVES):
            half = whole
            for left_out in rng.permutation(_PARTS)[: _PARTS // 2]:
                half = half - parts[left_out]
            choices.append(_best(self._restated(half), objective))
        return -np.sort(-thresholds[choices])

    @cached_property
    def cross_fit(self) -> CrossFit | None:
        if not self._by_fold:
            return None
        thresholds = np.array([*(part.thresholds[place] for part, place in self._by_fold), self.threshold])
        fold = np.full(len(self.rows.table) or len(self.rows), FOLDS, np.int8)
        for side, portions in zip(sides(self.rows), zip(*sampling(self.rows).folds(FOLDS), strict=True), strict=True):
            stretch, members = side.within(thresholds.min(), thresholds.max())
            fold[self.rows.places(members)] = np.argmax([portion[stretch] for portion in portions], axis=0)
        return CrossFit(fold, thresholds)


def _picked(parts: list[tuple[Sweep, int]]) -> Sweep:
    """The sum of one outcome from each sweep."""
    totals = {field.name: sum(getattr(part, field.name)[place] for part, place in parts) for field in fields(Sweep)}
    return Sweep(**{name: np.array([total]) for name, total in totals.items()})


@cached_recently
def optimize(
    rows: Binary, objective: Objective, allowed: tuple[float, ...] | None = None, validation: Binary | None = None
) -> Optimum:
    if (objective.cost_fp is None) != (objective.cost_fn is None):
        raise InputError(message("Give both costs: of a false alarm and of a miss."), cost_fp=(), cost_fn=())
    has_both_classes = validation is not None and all(map(len, sides(validation)))
    return Optimum(rows, objective, allowed, validation if has_both_classes else None)


@cached_recently
def _swept(rows: Binary, allowed: tuple[float, ...] | None, columns: tuple[str | None, str | None]) -> Sweep:
    if any(columns):
        return with_row_costs(_swept(rows, allowed, (None, None)), rows, columns)
    return sweep(rows, turning_points(rows) if allowed is None else np.array(allowed))


@cached_recently
def _thinned(rows: Binary, columns: tuple[str | None, str | None]) -> Sweep:
    """The outcomes that folds choose among. They lie closest at the ends, where a cap or a high floor is decided."""
    whole = _swept(rows, None, columns)
    size = len(whole.thresholds)
    if size <= _MOST_THRESHOLDS_OF_A_FOLD:
        return whole
    steps = np.geomspace(1, size, _MOST_THRESHOLDS_OF_A_FOLD // 2).round().astype(int)
    kept = np.union1d(steps - 1, size - steps)
    return Sweep(**{name: values[kept] for name, values in vars(whole).items()})


@cached_recently
def _folds(rows: Binary, columns: tuple[str | None, str | None]) -> list[Sweep]:
    if any(columns):
        plain = zip(_folds(rows, (None, None)), sampling(rows).folds(FOLDS), strict=True)
        return list(each_of(lambda pair: with_row_costs(pair[0], rows, columns, pair[1]), plain, len(rows)))
    of_fold = partial(sweep, rows, _thinned(rows, columns).thresholds)
    return list(each_of(of_fold, sampling(rows).folds(FOLDS), len(rows)))
