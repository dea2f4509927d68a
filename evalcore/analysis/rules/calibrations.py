"""The fits of a flag's probability, of several classes' and of a value. Each takes the rows' weights last."""

import numpy as np

from evalcore.rules.program import SUREST
from evalcore.rules.rule import Calibration
from evalcore.stats.recalibration import BINOMIAL, fitted
from evalcore.util.arrays import Array, Floats, Ints, rising_order, significant, spaced

DIGITS = 6
_PRIOR = 0.05  # a precision, which keeps a fit finite where the scores separate the classes
_MOST_BINS, _ROWS_TO_A_BIN = 60, 30  # so that no knot tells of a single row
_END_SLOPE = 0.02  # for each standard deviation beyond the knots. The order of the scores is kept


def log_odds(probabilities: Floats) -> Floats:
    within = np.clip(probabilities, SUREST, 1 - SUREST)
    return np.log(within / (1 - within))


def calibrated(calibration: Calibration, x: Floats) -> Floats:
    if calibration.method == "isotonic":
        return np.interp(x, calibration.knots, calibration.heights)
    return calibration.shift + calibration.slope * x


def flag_losses(actual: Array, eta: Floats) -> Floats:
    return -BINOMIAL.log_likelihoods(actual, eta)


def logistic(x: Floats, actual: Array, weights: Floats) -> Calibration:
    """Platt's scaling (1999)."""
    centre, spread = x.mean(), x.std() or 1.0
    design = np.column_stack([np.ones(len(x)), (x - centre) / spread])
    level, slope = fitted(BINOMIAL, design, np.zeros(len(x)), actual, weights, _PRIOR * np.identity(2))
    shift, slope = _rounded(level - slope * centre / spread, slope / spread)
    return Calibration("logistic", shift, slope)


def shifted(x: Floats, actual: Array, slope: float, weights: Floats) -> Calibration:
    """With the slope fixed."""
    (shift,) = fitted(BINOMIAL, np.ones((len(x), 1)), slope * x, actual, weights, _PRIOR * np.identity(1))
    return Calibration("logistic", significant(shift, DIGITS), slope)


def isotonic(x: Floats, actual: Array, weights: Floats) -> Calibration:
    """Centred isotonic regression (Oron and Flournoy, 2017): the line through the middle of each level step."""
    from scipy.optimize import isotonic_regression  # slow to import

    is_used = weights > 0
    x, actual, weights = x[is_used], actual[is_used], weights[is_used]
    bins = np.searchsorted(_edges(x, actual), x)
    sizes, events, sums = (np.bincount(bins, weights * part) for part in (1, actual, x))
    sizes, events, sums = sizes[sizes > 0], events[sizes > 0], sums[sizes > 0]
    starts = isotonic_regression(events / sizes, weights=sizes).blocks[:-1]
    sizes, events, sums = (np.add.reduceat(part, starts) for part in (sizes, events, sums))
    rates = (events + 0.5) / (sizes + 1)  # Jeffreys' prior, so that no step is certain
    knots, first = np.unique(_rounded(*sums / sizes, digits=4), return_index=True)
    heights = np.maximum.accumulate(log_odds(rates)[first])
    reach = significant(10 * (x.std() or 1) + abs(knots).max(), 2)
    rise = _END_SLOPE * reach / (x.std() or 1)
    return Calibration(
        "isotonic",
        knots=_rounded(knots[0] - reach, *knots, knots[-1] + reach),
        heights=_rounded(heights[0] - rise, *heights, heights[-1] + rise, digits=4),
    )


def _edges(x: Floats, actual: Array) -> Floats:
    """Each class gives half of them, so that a rare one gets its share."""
    sides = [np.sort(side) for side in (x[actual > 0], x[actual == 0]) if len(side)]
    counts = (min(len(side) // _ROWS_TO_A_BIN, _MOST_BINS // 2) + 2 for side in sides)
    return np.unique(np.concatenate([side[spaced(len(side), n)][1:-1] for side, n in zip(sides, counts, strict=True)]))


def class_losses(logits: Floats, actual: Ints) -> Floats:
    return np.logaddexp.reduce(logits, axis=1) - logits[np.arange(len(actual)), actual]


def rescaled(
    logits: Floats, actual: Ints, slope: float | None, has_shifts: bool, weights: Floats
) -> tuple[tuple[float, ...], float]:
    """The shifts b and the slope a of softmax(a × logits + b). A `slope` that is given stays.

    Without shifts, this is temperature scaling (Guo et al., 2017).
    """
    from scipy.optimize import minimize  # slow to import

    size, rows = logits.shape[1], np.arange(len(actual))
    logits = logits - logits.max(axis=1, keepdims=True)
    start = np.array([1.0 if slope is None else slope, *np.zeros(size)])
    is_free = np.array([slope is None, *[has_shifts] * size])

    def loss_and_gradient(point: Floats) -> tuple[float, Floats]:
        scaled = point[0] * logits + point[1:]
        odds = np.exp(scaled - (top := scaled.max(axis=1, keepdims=True)))
        totals = odds.sum(axis=1, keepdims=True)
        loss = weights @ ((np.log(totals) + top)[:, 0] - scaled[rows, actual])
        excess = odds / totals
        excess[rows, actual] -= 1
        gradient = np.array([weights @ (excess * logits).sum(axis=1), *weights @ excess]) + _PRIOR * (point - start)
        return loss + _PRIOR * np.square(point - start).sum() / 2, gradient * is_free

    point = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B").x
    return _rounded(*point[1:]), significant(point[0], DIGITS)


def least_squares_slope(x: Floats, actual: Floats, weights: Floats) -> float:
    centred = x - np.average(x, weights=weights)
    spread = float(weights @ centred**2)
    return significant(float(weights @ (centred * actual)) / spread, DIGITS) if spread else 1.0


def cheapest_shift(shortfalls: Floats, over: Floats, under: Floats, weights: Floats) -> float:
    """The under / (over + under) quantile of truth − prediction: the newsvendor's rule.

    There the rows that would be too high weigh as much, by their cost, as those still too low.
    """
    order = rising_order(shortfalls)
    place = np.searchsorted(np.cumsum((weights * (over + under))[order]), (weights * under).sum())
    return float(shortfalls[order[min(place, len(order) - 1)]])


def _rounded(*values: float, digits: int = DIGITS) -> tuple[float, ...]:
    return tuple(significant(float(value), digits) for value in values)
