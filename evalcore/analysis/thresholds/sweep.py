"""A binary model's counts and costs at any thresholds."""

from dataclasses import dataclass, replace

import numpy as np

from evalcore.metrics.tasks.classification import PRECISION, RECALL, f_score
from evalcore.stats.ranking import sides
from evalcore.stats.row_sampling import Portions
from evalcore.stats.summary import Summary
from evalcore.tasks.binary import Binary
from evalcore.tasks.costs import row_prices
from evalcore.tasks.counts import Counts
from evalcore.util.arrays import Floats, roundest
from evalcore.util.cache import cached, cached_recently
from evalcore.view.objective import Objective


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
        """As if this share of the same number of rows were positive."""
        positives, negatives = float(self.tp[0] + self.fn[0]), float(self.fp[0] + self.tn[0])
        if prevalence is None or not positives or not negatives:
            return self
        total = positives + negatives
        richer = self.scaled(("tp", "fn", "caught_rows", "miss_cost"), prevalence * total / positives)
        return richer.scaled(("fp", "tn", "alarm_rows", "alarm_cost"), (1 - prevalence) * total / negatives)

    def priced(self, objective: Objective) -> "Sweep":
        """With the objective's costs, where those are plain numbers."""
        alarms = self.fp * objective.cost_fp if isinstance(objective.cost_fp, int | float) else self.alarm_cost
        misses = self.fn * objective.cost_fn if isinstance(objective.cost_fn, int | float) else self.miss_cost
        return replace(self, alarm_cost=alarms, miss_cost=misses)

    def to_dict(self, objective: Objective) -> dict[str, float | None]:
        """The headline numbers of a single outcome."""
        found = {
            metric.key: float(metric.of(self.counts)[0]) for metric in (PRECISION, RECALL, f_score(objective.beta))
        }
        found |= {"flagged": float(self.flagged_rows[0])} | (
            {"cost": float(self.cost[0])} if objective.has_costs else {}
        )
        return {key: None if np.isnan(value) else value for key, value in found.items()}

    def __sub__(self, other: "Sweep") -> "Sweep":
        parts = {name: values - getattr(other, name) for name, values in vars(self).items() if name != "thresholds"}
        # What rounding leaves of a total must not count as a row.
        return replace(self, **{name: left * (left > 1e-12 * getattr(self, name)) for name, left in parts.items()})


@cached_recently
def row_costs(rows: Binary, name: str, code: int) -> Floats:
    """A column as the weighted cost of getting each row of one class wrong. It means nothing on other rows."""
    values = row_prices(rows, name, code)
    return values if rows.sample_weight is None else np.where(rows.truth == code, values, 0) * rows.sample_weight


def sweep(rows: Binary, thresholds: Floats, portions: Portions = (None, None)) -> Sweep:
    """`portions` takes only a part of each negative and each positive row, in score order."""
    found = []
    for code in (0, 1):
        above, below = _totals(rows, code, thresholds, rows.sample_weight, portions[code])
        count = above if rows.weights is None else _totals(rows, code, thresholds, rows.counts, portions[code])[0]
        found.append((above, below, count))
    (fp, tn, alarms), (tp, fn, caught) = found
    free = np.zeros(len(thresholds))
    return Sweep(thresholds, tp, fp, fn, tn, caught, alarms, free, free)


def with_row_costs(
    found: Sweep, rows: Binary, columns: tuple[str | None, str | None], portions: Portions = (None, None)
) -> Sweep:
    """`columns` price false alarms, which lie above the threshold, and misses, which lie below."""
    costs = [found.alarm_cost, found.miss_cost]
    for code, name in enumerate(columns):
        if name is not None:
            costs[code] = _totals(rows, code, found.thresholds, row_costs(rows, name, code), portions[code])[code]
    return replace(found, alarm_cost=costs[0], miss_cost=costs[1])


def _totals(
    rows: Binary, code: int, thresholds: Floats, values: Floats | None, portion: Floats | None
) -> tuple[Floats, Floats]:
    """One class's total of `values` at or above each threshold, and below it."""
    side = sides(rows)[code]
    between = side.between(side.edges(thresholds), values, portion)
    return np.cumsum(between[::-1])[:-1], np.cumsum(between)[-2::-1]


@cached_recently
def _decided(summary: Summary[Binary], columns: tuple[str | None, str | None]) -> Sweep:
    rows, sample_weight, count = summary.rows, summary.counts.of_class(1), summary.row_counts.of_class(1)
    costs = (
        0.0
        if name is None
        else row_costs(rows, name, code)[((summary.predicted == 1) != code) & (rows.truth == code)].sum()
        for code, name in enumerate(columns)
    )
    totals = (
        np.nan,
        sample_weight.tp,
        sample_weight.fp,
        sample_weight.fn,
        sample_weight.tn,
        count.tp,
        count.fp,
        *costs,
    )
    return Sweep(*np.array(totals, float)[:, None])


def outcome(summary: Summary[Binary], objective: Objective) -> Sweep:
    """What a binary model's decisions come to, with the objective's costs and positive rate."""
    return _decided(summary, objective.cost_columns).priced(objective).at_prevalence(objective.prevalence)


@cached
def flagging_nothing(rows: Binary) -> Summary[Binary]:
    return Summary(rows, np.zeros(len(rows), np.int8))


def neat_threshold(rows: Binary, threshold: float) -> float:
    """The roundest number that flags the same rows. A threshold merely rounded for print may not."""
    lower = [side.scores[place - 1] for side in sides(rows) if (place := np.searchsorted(side.scores, threshold))]
    return roundest(
        float(np.nextafter(max(lower), np.inf)) if lower else threshold - abs(threshold) / 10, threshold, threshold
    )


def score_range(rows: Binary) -> tuple[float, float]:
    filled = [side.scores for side in sides(rows) if len(side)]
    return float(min(scores[0] for scores in filled)), float(max(scores[-1] for scores in filled))


def above_all(rows: Binary) -> float:
    """A round threshold that flags nothing."""
    low, high = score_range(rows)
    if rows.are_probabilities and high < 1:
        return 1.0
    room = max(high - low, abs(high) * 1e-6) / 10 or 1.0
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
    return float(thresholds[sweep(rows, thresholds).flagged_rows <= most + 1e-9][-1])
