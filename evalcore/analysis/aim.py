"""The best threshold for a stated aim."""

from dataclasses import dataclass, fields, replace

import numpy as np

from evalcore.analysis.sweep import Portions, Sweep, cost_columns, neat_threshold, sweep, turning_points, with_row_costs
from evalcore.arrays import Floats
from evalcore.errors import InputError
from evalcore.memo import lazy, remembered
from evalcore.metrics.catalogue import PRECISION, RECALL, f_score
from evalcore.metrics.count_metric import CountMetric
from evalcore.metrics.ranking import sides
from evalcore.predictions import Predictions
from evalcore.view import View

FOLDS = 5
NEARLY_AS_GOOD = 0.01  # of a metric
NEARLY_AS_CHEAP = 0.05  # of the least cost
_TIE = 1e-12


def aim_of(view: View) -> View:
    """Only the parts of a view that state an aim."""
    if (view.cost_fp is None) != (view.cost_fn is None):
        raise InputError("Give both costs: of a false alarm (--cost-fp) and of a miss (--cost-fn).")
    names = ("beta", "cost_fp", "cost_fn", "min_recall", "min_precision", "max_flagged", "prevalence")
    return View(**{name: getattr(view, name) for name in names})


def goal(aim: View) -> CountMetric | None:
    """The metric to make as high as possible; None where the aim is the least cost."""
    if aim.has_costs:
        return None
    if aim.min_recall is not None:
        return PRECISION if aim.min_precision is None else f_score(aim.beta)
    return RECALL if aim.min_precision is not None or aim.max_flagged is not None else f_score(aim.beta)


def _merit(found: Sweep, aim: View) -> Floats:
    metric = goal(aim)
    return -found.cost if metric is None else np.nan_to_num(metric.of(found.counts))


def _shortfall(found: Sweep, aim: View) -> Floats:
    """How far each threshold is from the floors. The cap on rows can always be met, so it is never broken."""
    short = np.zeros(len(found.thresholds))
    for metric, floor in ((RECALL, aim.min_recall), (PRECISION, aim.min_precision)):
        if floor is not None:
            short += np.maximum(floor - _TIE - np.nan_to_num(metric.of(found.counts)), 0)
    return short if aim.max_flagged is None else np.where(found.flagged_rows <= aim.max_flagged + 1e-9, short, np.inf)


def _best(found: Sweep, aim: View) -> int:
    """Among equals, the highest threshold, unless a lower one finds more at the same precision."""
    short = _shortfall(found, aim)
    merit = np.where(short <= short.min(), _merit(found, aim), -np.inf)
    best = np.flatnonzero(merit >= merit.max() - _TIE * abs(merit.max()))
    return int(best[found.tp[best].argmax()] if goal(aim) is PRECISION else best[0])


@dataclass(frozen=True, eq=False)
class Choice:
    """`allowed` limits the search to these falling thresholds."""

    rows: Predictions
    aim: View
    allowed: tuple[float, ...] | None

    @lazy
    def options(self) -> Sweep:
        return self._restated(_swept(self.rows, self.allowed, cost_columns(self.aim)))

    def _restated(self, found: Sweep) -> Sweep:
        return found.priced(self.aim).at_prevalence(self.aim.prevalence)

    @lazy
    def place(self) -> int:
        return _best(self.options, self.aim)

    @property
    def threshold(self) -> float:
        return float(self.options.thresholds[self.place])

    def neat(self, threshold: float) -> float:
        """A rounder threshold with the same outcome, for people to read and copy."""
        return threshold if self.allowed else neat_threshold(self.rows, threshold)

    @property
    def outcome(self) -> Sweep:
        return _picked([(self.options, self.place)])

    @lazy
    def is_met(self) -> bool:
        return bool(_shortfall(self.outcome, self.aim)[0] == 0)

    @lazy
    def good_range(self) -> tuple[float, float]:
        """The unbroken run of thresholds round the best that meet the aim nearly as well."""
        merit, short = _merit(self.options, self.aim), _shortfall(self.options, self.aim)
        slack = NEARLY_AS_CHEAP * -merit[self.place] if self.aim.has_costs else NEARLY_AS_GOOD
        worse = np.flatnonzero((merit < merit[self.place] - slack) | (short > short[self.place]))
        first = worse[worse < self.place].max(initial=-1) + 1
        last = worse[worse > self.place].min(initial=len(merit)) - 1
        return float(self.options.thresholds[last]), float(self.options.thresholds[first])

    @lazy
    def on_new_rows(self) -> Sweep | None:
        """Cross-fitted: each fifth of the rows is scored at the threshold that the other four would choose."""
        whole = _swept(self.rows, self.allowed, cost_columns(self.aim))
        if min(whole.caught_rows[-1], whole.alarm_rows[-1]) < FOLDS:
            return None
        cap = self.aim.max_flagged
        aim = replace(self.aim, max_flagged=None if cap is None else cap * (FOLDS - 1) / FOLDS)
        folds = _folds(self.rows, self.allowed, cost_columns(self.aim))
        return self._restated(_picked([(fold, _best(self._restated(whole - fold), aim)) for fold in folds]))


def _picked(parts: list[tuple[Sweep, int]]) -> Sweep:
    """The sum of one outcome from each sweep."""
    totals = {field.name: sum(getattr(part, field.name)[place] for part, place in parts) for field in fields(Sweep)}
    return Sweep(**{name: np.array([total]) for name, total in totals.items()})


@remembered(8)
def choose(rows: Predictions, aim: View, allowed: tuple[float, ...] | None = None) -> Choice:
    return Choice(rows, aim, allowed)


@remembered(4)
def _swept(rows: Predictions, allowed: tuple[float, ...] | None, columns: tuple[str | None, str | None]) -> Sweep:
    if any(columns):
        return with_row_costs(_swept(rows, allowed, (None, None)), rows, columns)
    return sweep(rows, turning_points(rows) if allowed is None else np.array(allowed))


@remembered(3)
def _folds(rows: Predictions, allowed: tuple[float, ...] | None, columns: tuple[str | None, str | None]) -> list[Sweep]:
    if any(columns):
        plain = zip(_folds(rows, allowed, (None, None)), _portions(rows), strict=True)
        return [with_row_costs(fold, rows, columns, portions) for fold, portions in plain]
    return [sweep(rows, _swept(rows, allowed, columns).thresholds, portions) for portions in _portions(rows)]


@remembered(1)
def _portions(rows: Predictions) -> list[Portions]:
    """Each fold's part of the negatives and the positives. A counted row is shared out among the folds."""
    rng = np.random.default_rng(0)
    if rows.counts is None:
        folds = [rng.integers(FOLDS, size=len(side), dtype=np.int8) for side in sides(rows)]
        portions = [[fold == number for number in range(FOLDS)] for fold in folds]
    else:
        counts = [rows.counts[side.order] for side in sides(rows)]
        portions = [list(rng.multinomial(count.astype(np.int64), [1 / FOLDS] * FOLDS).T / count) for count in counts]
    return list(zip(*portions, strict=True))
