"""A binary model's counts and costs at any thresholds."""

from dataclasses import dataclass, replace

import numpy as np

from evalcore.metrics.tasks.classification import PRECISION, RECALL, f_score
from evalcore.stats.ranking import sides
from evalcore.stats.row_sampling import Portions
from evalcore.stats.summary import Summary
from evalcore.tasks.binary import Binary
from evalcore.tasks.costs import prices_at, row_prices
from evalcore.tasks.counts import Counts
from evalcore.util.arrays import Floats, roundest
from evalcore.util.cache import cached, cached_recently
from evalcore.view.objective import Objective

ROW_ROUNDING = 1e-9  # a sum of parts of rows may pass a whole number by rounding alone
_TOTAL_ROUNDING = 1e-12  # of a total; what subtraction leaves of zero must not count as a row
_LEAST_SPAN = 1e-6  # of the highest score, so that a threshold can clear scores that are all but equal


@dataclass(frozen=True)
class Sweep:
    """Outcomes at falling thresholds. The `…_rows` ignore weights; the two costs are totals, or zero if none is set."""

    thresholds: Floats
    tp: Floats
    fp: Floats
    fn: Floats
    tn: Floats
    caught_rows: Floats
    alarm_rows: Floats
    alarm_cost: Floats
    miss_cost: Floats

    @property
    def counts(self) -> Counts:
        return Counts.binary(self.tp, self.fp, self.fn, self.tn)

    @property
    def flagged_rows(self) -> Floats:
        return self.caught_rows + self.alarm_rows

    @property
    def cost(self) -> Floats:
        return self.alarm_cost + self.miss_cost

    def scaled(self, names: tuple[str, ...], factor: float) -> "Sweep":
        return replace(self, **{name: getattr(self, name) * factor for name in names})

    def at_prevalence(self, prevalence: float | None) -> "Sweep":
        """As if this share of the same number of rows were positive. Each class is scaled by new share / old share."""
        positives, negatives = float(self.tp[0] + self.fn[0]), float(self.fp[0] + self.tn[0])
        if prevalence is None or not positives or not negatives:
            return self
        total = positives + negatives
        with_positives_scaled = self.scaled(("tp", "fn", "caught_rows", "miss_cost"), prevalence * total / positives)
        return with_positives_scaled.scaled(
            ("fp", "tn", "alarm_rows", "alarm_cost"), (1 - prevalence) * total / negatives
        )

    def priced(self, objective: Objective) -> "Sweep":
        """With the objective's costs, where those are plain numbers."""
        alarms = self.fp * objective.cost_fp if isinstance(objective.cost_fp, int | float) else self.alarm_cost
        misses = self.fn * objective.cost_fn if isinstance(objective.cost_fn, int | float) else self.miss_cost
        return replace(self, alarm_cost=alarms, miss_cost=misses)

    def to_dict(self, objective: Objective) -> dict[str, float | None]:
        """The headline numbers of a single outcome."""
        metrics = (PRECISION, RECALL, f_score(objective.beta))
        figures = {metric.key: float(metric.of(self.counts)[0]) for metric in metrics}
        figures["flagged"] = float(self.flagged_rows[0])
        if objective.has_costs:
            figures["cost"] = float(self.cost[0])
        return {key: None if np.isnan(value) else value for key, value in figures.items()}

    def __sub__(self, other: "Sweep") -> "Sweep":
        parts = {name: values - getattr(other, name) for name, values in vars(self).items() if name != "thresholds"}
        return replace(
            self, **{name: left * (left > _TOTAL_ROUNDING * getattr(self, name)) for name, left in parts.items()}
        )


@cached_recently
def row_costs(rows: Binary, name: str, code: int) -> Floats:
    """A column as the weighted cost of getting each row of one class wrong. It means nothing on other rows."""
    values = row_prices(rows, name, code)
    return values if rows.sample_weight is None else np.where(rows.truth == code, values, 0) * rows.sample_weight


def sweep(rows: Binary, thresholds: Floats, portions: Portions = (None, None)) -> Sweep:
    """The outcomes at falling thresholds. `portions` takes a part of each negative and positive row, in score order."""
    by_class = []
    for code in (0, 1):
        above, below = _totals(rows, code, thresholds, rows.sample_weight, portions[code])
        count = above if rows.weights is None else _totals(rows, code, thresholds, rows.counts, portions[code])[0]
        by_class.append((above, below, count))
    (fp, tn, alarms), (tp, fn, caught) = by_class
    no_cost = np.zeros(len(thresholds))
    return Sweep(thresholds, tp, fp, fn, tn, caught, alarms, no_cost, no_cost)


def with_row_costs(
    outcomes: Sweep, rows: Binary, columns: tuple[str | None, str | None], portions: Portions = (None, None)
) -> Sweep:
    """`columns` price false alarms, which lie above the threshold, and misses, which lie below."""
    alarm_column, miss_column = columns
    alarm_cost, miss_cost = outcomes.alarm_cost, outcomes.miss_cost
    if alarm_column is not None:
        alarm_cost, _ = _totals(rows, 0, outcomes.thresholds, row_costs(rows, alarm_column, 0), portions[0])
    if miss_column is not None:
        _, miss_cost = _totals(rows, 1, outcomes.thresholds, row_costs(rows, miss_column, 1), portions[1])
    return replace(outcomes, alarm_cost=alarm_cost, miss_cost=miss_cost)


def _totals(
    rows: Binary, code: int, thresholds: Floats, values: Floats | None, portion: Floats | None
) -> tuple[Floats, Floats]:
    """One class's total of `values` at or above each threshold, and below it."""
    side = sides(rows)[code]
    between = side.between(side.edges(thresholds), values, portion)
    return np.cumsum(between[::-1])[:-1], np.cumsum(between)[-2::-1]


@cached_recently
def _decided(summary: Summary[Binary], columns: tuple[str | None, str | None]) -> Sweep:
    """The summary's decisions as a single outcome, which has no threshold."""
    rows, weighted, unweighted = summary.rows, summary.counts.of_class(1), summary.row_counts.of_class(1)

    def cost_of_errors(code: int) -> float:
        column = columns[code]
        if column is None:
            return 0.0
        is_error = ((summary.predicted == 1) != code) & (rows.truth == code)
        wrong = np.flatnonzero(is_error)
        weights = 1 if rows.sample_weight is None else rows.sample_weight[wrong]
        return float(np.sum(prices_at(rows, column, code, wrong) * weights))

    counts = (weighted.tp, weighted.fp, weighted.fn, weighted.tn, unweighted.tp, unweighted.fp)
    return Sweep(*np.array((np.nan, *counts, cost_of_errors(0), cost_of_errors(1)), float)[:, None])


def outcome(summary: Summary[Binary], objective: Objective) -> Sweep:
    """What a binary model's decisions come to, with the objective's costs and positive rate."""
    return _decided(summary, objective.cost_columns).priced(objective).at_prevalence(objective.prevalence)


@cached
def flagging_nothing(rows: Binary) -> Summary[Binary]:
    return Summary(rows, np.zeros(len(rows), np.int8))


def neat_threshold(rows: Binary, threshold: float) -> float:
    """The roundest number that flags the same rows. A threshold merely rounded for print may not."""
    next_scores = []  # each class's highest below the threshold
    for side in sides(rows):
        below = np.searchsorted(side.scores, threshold)
        if below:
            next_scores.append(side.scores[below - 1])
    lowest = float(np.nextafter(max(next_scores), np.inf)) if next_scores else threshold - abs(threshold) / 10
    return roundest(lowest, threshold, threshold)


def score_range(rows: Binary) -> tuple[float, float]:
    filled = [side.scores for side in sides(rows) if len(side)]
    return float(min(scores[0] for scores in filled)), float(max(scores[-1] for scores in filled))


def above_all(rows: Binary) -> float:
    """A round threshold that flags nothing."""
    low, high = score_range(rows)
    if rows.are_probabilities and high < 1:
        return 1.0
    room = max(high - low, abs(high) * _LEAST_SPAN) / 10 or 1.0
    return roundest(high + room / 100, high + room / 100, high + room)


@cached
def turning_points(rows: Binary) -> Floats:
    """The thresholds at which any objective is best or worst: each positive's score, and the last negative before it.

    Lowering a threshold past negatives alone never helps, so a search over these is exact.
    """
    negatives, positives = sides(rows)
    next_above = np.append(np.searchsorted(negatives.scores, positives.scores, "right"), 0)
    last_negatives = negatives.scores[next_above[next_above < len(negatives)]]
    return np.unique(np.concatenate([positives.scores, last_negatives, [above_all(rows)]]))[::-1]


@cached_recently
def threshold_flagging(rows: Binary, most: float) -> float:
    """The lowest threshold that flags at most so many rows. The truth has no say in it."""
    # Only the highest scores can be it, unless a row counts for less than one.
    top = 0 if rows.copies is not None else -(int(most) + 1)
    scores = np.concatenate([side.scores[top:] for side in sides(rows)])
    thresholds = np.append(above_all(rows), np.unique(scores)[::-1])
    return float(thresholds[sweep(rows, thresholds).flagged_rows <= most + ROW_ROUNDING][-1])
