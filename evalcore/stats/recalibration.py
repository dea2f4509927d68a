"""What a score means: the mean outcome as a smooth function of it."""

from dataclasses import dataclass

import numpy as np

from evalcore.util.arrays import Array, Floats, ranks, spaced

_CELLS = 400  # the curve is fitted to this many groups of rows with nearly the same score
_MOST_KNOTS = 14
_EVENTS_FOR_A_BEND = 30  # the number of bends is the cube root of the events, once there are this many
_STRAIGHTNESS = 0.3  # the penalty on each bend, which only matters where there are few events
_CLEAR_TURN = 20  # the χ² by which a spline must miss the nearest monotone one. Chance gives about 2
_RIDGE = 1e-3  # keeps the fit finite where the scores separate the classes
_QUANTILE_ROWS = 10_000
_ROUNDS, _SETTLED = 30, 1e-4  # of Newton's method, and the gain in log likelihood at which it stops
_LARGEST_STEP = 3  # in log odds. From a poor start, a full step of Newton's method can overshoot
_LARGEST_LOG_ODDS = 30
_FARTHEST_LOG_ODDS = 14  # of a stated probability; beyond it the differences are rounding


class Family:
    """A value with normal errors. `eta` is the linear predictor, as in a generalised linear model."""

    prior = np.array([1e-6, 1e-6])  # the precision of a correction's level and slope before any row is seen
    largest_step = np.inf

    def mean(self, eta: Floats) -> Floats:
        return eta

    def variance(self, mean: Floats) -> Floats:
        return np.ones(len(mean))

    def log_likelihoods(self, actual: Array, eta: Floats) -> Floats:
        return -0.5 * np.square(actual - eta)


class Binomial(Family):
    """A flag, whose log odds are the linear predictor."""

    prior = np.array([0.05, 0.2])  # standard deviations of 4.5 and 2.2, so that a slice of one class has a finite fit
    largest_step = _LARGEST_STEP

    def mean(self, eta: Floats) -> Floats:
        return 1 / (1 + np.exp(-np.clip(eta, -_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS)))

    def variance(self, mean: Floats) -> Floats:
        return mean * (1 - mean)

    def log_likelihoods(self, actual: Array, eta: Floats) -> Floats:
        return actual * eta - np.maximum(eta, 0) - np.log1p(np.exp(-np.abs(eta)))


NORMAL, BINOMIAL = Family(), Binomial()


def fitted(family: Family, design: Floats, offset: Floats, actual: Array, weights: Floats, penalty: Floats) -> Floats:
    """The b that maximises Σ w × log likelihood(offset + design b) − b′ penalty b / 2, by Newton's method."""
    coefficients = np.zeros(design.shape[1])
    for _ in range(_ROUNDS):
        mean = family.mean(offset + design @ coefficients)
        gradient = (weights * (actual - mean)) @ design - penalty @ coefficients
        information = (design.T * (weights * family.variance(mean))) @ design + penalty
        step = np.linalg.lstsq(information, gradient)[0]
        coefficients += step / max(1, np.abs(design @ step).max(initial=0) / family.largest_step)
        if gradient @ step < _SETTLED:
            break
    return coefficients


def as_log_odds(stated: Floats, *, are_probabilities: bool) -> Floats:
    """A scale on which calibration is nearly straight. Other scores count only by their rank."""
    shares = np.clip(stated, 0, 1) if are_probabilities else ranks(stated) / len(stated)
    with np.errstate(divide="ignore"):
        log_odds = np.log(shares) - np.log1p(-shares)
    inner = log_odds[np.abs(log_odds) < _FARTHEST_LOG_ODDS]
    return np.clip(log_odds, inner.min(initial=0) - 1, inner.max(initial=0) + 1)  # 0 and 1 go just beyond the rest


@dataclass(frozen=True)
class Curve:
    """From a score to the linear predictor: straight between the `knots`, and level beyond them."""

    knots: Floats
    heights: Floats

    def __call__(self, scores: Floats) -> Floats:
        return np.interp(scores, self.knots, self.heights)


def recalibration(family: Family, scores: Floats, actual: Array, weights: Floats) -> Curve:
    """A penalised linear spline, made monotone. It takes out a general bias, or reads a score that is no probability.

    A spline that clearly turns back has met a group with a range of scores to itself, such as a fallback value. It
    would take out that group's fault too, so a straight line is fitted in its place.
    """
    edges, knots = _edges_and_knots(family, scores, actual)
    cells = np.searchsorted(edges, scores)
    cell_weights = np.bincount(cells, weights).astype(float)
    is_filled = cell_weights > 0
    cell_weights = cell_weights[is_filled]
    cell_scores, cell_means = (
        np.bincount(cells, weights * part)[is_filled] / cell_weights for part in (scores, actual)
    )
    start = _start(family, float(cell_means @ cell_weights / cell_weights.sum()))

    def spline(knots: Floats) -> tuple[Floats, Floats]:
        """Its heights at the knots, and about how much information there is on each."""
        design = np.column_stack([np.interp(cell_scores, knots, unit) for unit in np.identity(len(knots))])
        offset = np.full(len(design), start)
        heights = start + fitted(family, design, offset, cell_means, cell_weights, _penalty(family, knots))
        return heights, (cell_weights * family.variance(family.mean(design @ heights))) @ design**2 + _RIDGE

    heights, information = spline(knots)
    both_ways = (sign * _rising(sign * heights, information) for sign in (1, -1))
    monotone = min(both_ways, key=lambda monotone: information @ (monotone - heights) ** 2)
    if turn := information @ (monotone - heights) ** 2:
        dispersion = (
            np.average((actual - np.interp(scores, knots, heights)) ** 2, weights=weights) if family is NORMAL else 1
        )
        if turn > _CLEAR_TURN * dispersion:
            return Curve(knots[[0, -1]], spline(knots[[0, -1]])[0])
    return Curve(knots, monotone)


def _rising(values: Floats, weights: Floats) -> Floats:
    """Isotonic regression by its min–max formula: at i, the max over j ≤ i of the min over k ≥ i of mean(j…k)."""
    size = len(values)

    def mean(first: int, last: int) -> float:
        return float(values[first : last + 1] @ weights[first : last + 1] / weights[first : last + 1].sum())

    if (np.diff(values) >= 0).all():
        return values
    means = np.array([[mean(j, k) if j <= k else np.nan for k in range(size)] for j in range(size)])
    return np.array([means[: i + 1, i:].min(axis=1).max() for i in range(size)])


def _start(family: Family, mean: float) -> float:
    if family is NORMAL:
        return mean
    return float(as_log_odds(np.array([mean]), are_probabilities=True)[0])


def _edges_and_knots(family: Family, scores: Floats, actual: Array) -> tuple[Floats, Floats]:
    """At quantiles of the scores. For a flag, both its sides count equally, so that a rare class gets its share."""
    sides = [scores] if family is NORMAL else [side for side in (scores[actual > 0], scores[actual == 0]) if len(side)]
    events = min(map(len, sides))
    per_side = min(max(map(len, sides)), _QUANTILE_ROWS)
    mixture = np.sort(np.concatenate([side[np.arange(per_side) * len(side) // per_side] for side in sides]))
    bends = min(round(events ** (1 / 3) / 2), _MOST_KNOTS - 2) if events >= _EVENTS_FOR_A_BEND else 0
    inner = mixture[np.arange(1, bends + 1) * len(mixture) // (bends + 1)]
    knots = np.unique([scores.min(), *inner, scores.max()])
    return np.union1d(mixture[spaced(len(mixture), _CELLS)], knots), knots


def _penalty(family: Family, knots: Floats) -> Floats:
    """On the changes of slope between the knots (Eilers and Marx, 1996), and very lightly on the heights."""
    if family is NORMAL:
        return np.zeros((len(knots), len(knots)))
    slopes = np.diff(np.identity(len(knots)), axis=0) / np.maximum(np.diff(knots), _RIDGE)[:, None]
    bends = np.diff(slopes, axis=0)
    return _STRAIGHTNESS * bends.T @ bends + _RIDGE * np.identity(len(knots))
