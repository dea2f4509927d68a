"""A blind spot's figures: what was expected in it, what happened, and what correcting it would gain."""

from functools import partial

import numpy as np

from evalcore.analysis.slices.population import SMALLEST_GROUP
from evalcore.analysis.slices.results import BlindSpot, Part, Pattern, Size
from evalcore.analysis.slices.trials import Trial
from evalcore.data.prices import Prices
from evalcore.stats.intervals import share_interval
from evalcore.stats.sampling import sampling
from evalcore.stats.subsample import Subsample
from evalcore.tasks.decisions import COSTLY
from evalcore.tasks.outcomes import Losses
from evalcore.util.arrays import Bools, Floats

_FEWEST_HELD_OUT = 100  # rows of the slice; with fewer, its figures are better taken from all its rows
_NEARLY_AS_STATED = 0.25  # of the gap to be explained. Within it, recalibration changes too little to be mentioned
# What is left of the scores' slope in the slice, at the ends of each pattern.
_REVERSED_BELOW, _FLAT_BELOW = -0.3, 0.3
# A blind spot is worth listing if it holds the least of these shares of the loss. It is worth a finding if it holds the
# large one, or the middle one and also some of the slice's own loss, as a gap of six points at 30% does.
_LEAST_SHARE, _MIDDLE_SHARE, _LARGE_SHARE, _LARGE_WITHIN = 0.001, 0.002, 0.01, 0.012


def blind_spot(trial: Trial, inside: Bools, prices: Prices | None, *, was_picked_by_half: bool) -> BlindSpot:
    """`inside` marks the members of the trial's sample that lie in the slice."""
    outcome, expectation, sample = trial.outcome, trial.expectation, trial.sample
    second_half = 1 - trial.first_half
    is_held_out = was_picked_by_half and (sample.counts * second_half)[inside].sum() >= _FEWEST_HELD_OUT
    shown = inside * second_half if is_held_out else inside.astype(float)

    as_elsewhere = expectation.corrected(expectation.correction(~inside))
    parts = _parts(trial, shown, as_elsewhere)
    stated = _parts(trial, shown, outcome.stated[sample.members]) if outcome.is_at_face_value else []
    is_as_stated = bool(stated) and _gap(parts, stated) <= _NEARLY_AS_STATED * _gap(parts)
    whole, *thirds = stated if is_as_stated else parts

    losses: Losses = outcome.row_losses
    loss = outcome.loss
    if prices is not None and outcome.costs is not None:
        losses, loss = outcome.costs(prices), COSTLY
    halves = [(trial.first_half, second_half)] if is_held_out else _crossed_halves(sample, inside)
    saved, usual = np.sum([_saving(trial, losses, inside, *half) for half in halves], axis=0)
    if loss != COSTLY and outcome.is_at_face_value:
        usual = max(usual, _stated_loss(trial) * sum(sample.weights @ scored for _, scored in halves))
    return BlindSpot(
        outcome=outcome.kind,
        code=outcome.code,
        whole=whole,
        thirds=tuple(thirds),
        pattern="shifted" if _err_one_way(thirds) else _pattern(trial, inside),
        is_as_stated=is_as_stated,
        gain=max(float(saved / usual), 0.0) if usual else 0.0,
        loss=loss,
        is_held_out=bool(is_held_out),
        size=_size(trial, inside),
    )


def _stated_loss(trial: Trial) -> float:
    """The model's own mean loss, before any recalibration."""
    outcome, sample = trial.outcome, trial.sample
    if outcome.whole_loss is not None:
        return outcome.whole_loss()
    return sample.mean(outcome.row_losses(sample.members, outcome.stated[sample.members], np.zeros(len(sample))))


def _crossed_halves(sample: Subsample, inside: Bools) -> list[tuple[Floats, Floats]]:
    """Each half is fitted for the other. Both sides are halved apart, or a stretch of time might lie in only one."""
    first = np.zeros(len(sample))
    for side in (inside, ~inside):
        first[side] = sample.part(side).first_half()
    return [(first, 1 - first), (1 - first, first)]


def _parts(trial: Trial, portions: Floats, expected: Floats) -> list[Part]:
    """For these portions of the members, and then for each third of them by score, if they can be cut so."""
    sample, is_shown = trial.sample, portions > 0
    scores = trial.outcome.stated[sample.members]
    edges = np.quantile(scores[is_shown], [1 / 3, 2 / 3], weights=sample.weights[is_shown], method="inverted_cdf")
    third = np.searchsorted(edges, scores)
    pieces = [portions * (third == code) for code in np.unique(third[is_shown])]
    if len(pieces) == 1 or min(sample.counts @ piece for piece in pieces) < SMALLEST_GROUP:
        pieces = []
    return [_part(trial, sample.part(piece), expected[piece > 0]) for piece in (portions, *pieces)]


def _part(trial: Trial, part: Subsample, expected: Floats) -> Part:
    actual, rows = trial.outcome.actual[part.members], part.as_rows()
    observed = part.mean(actual)
    if trial.outcome.is_share:
        low, high = share_interval(observed, sampling(rows).share_size(lambda: actual))
    else:
        low, high = sampling(rows).standard_error(actual).around(observed)
    return Part(round(part.size), part.mean(expected), observed, low, high)


def _gap(parts: list[Part], others: list[Part] | None = None) -> float:
    """How far the expected values lie from the observed ones, or from these other expected ones."""
    aims = [part.observed for part in parts] if others is None else [part.expected for part in others]
    return sum(abs(part.expected - aim) for part, aim in zip(parts, aims, strict=True))


def _row_savings(trial: Trial, losses: Losses, inside: Bools, portions: Floats | float) -> tuple[Floats, Floats]:
    """What each member saves if both sides get a correction, fitted on these portions; and its loss without one."""
    expectation = trial.expectation
    usual = expectation.corrected(np.zeros(2))
    here, there = (expectation.corrected(expectation.correction(side, portions)) for side in (inside, ~inside))
    on_members = partial(losses, trial.sample.members, usual)
    before = on_members(np.zeros(len(usual)))
    return before - on_members(np.where(inside, here, there) - usual), before


def _saving(trial: Trial, losses: Losses, inside: Bools, fitted: Floats, scored: Floats) -> tuple[float, float]:
    """The loss that is saved on the `scored` portions, and the whole loss on them."""
    saved, before = _row_savings(trial, losses, inside, fitted)
    weights = trial.sample.weights * scored
    return float(saved @ weights), float(before @ weights)


def _size(trial: Trial, inside: Bools) -> Size:
    """On all the rows, since half of a small slice would make this a matter of luck."""
    savings, losses = _row_savings(trial, trial.outcome.row_losses, inside, 1.0)
    saved, weights = savings @ trial.sample.weights, trial.sample.weights
    whole, within = losses @ weights, losses[inside] @ weights[inside]
    if saved >= min(_LARGE_SHARE * whole, max(_MIDDLE_SHARE * whole, _LARGE_WITHIN * within)):
        return "large"
    return "small" if saved >= _LEAST_SHARE * whole else "negligible"


def _err_one_way(parts: list[Part]) -> bool:
    return len({part.observed > part.expected for part in parts}) < 2


def _pattern(trial: Trial, inside: Bools) -> Pattern:
    """A slope is named only if it moves the slice's rows further than its level does."""
    expectation = trial.expectation
    here, there = expectation.correction(inside), expectation.correction(~inside)
    moves = expectation.design[inside] @ (here - there)
    weights = (expectation.weights * expectation.family.variance(expectation.mean))[inside]
    level = np.average(moves, weights=weights)
    if level**2 >= np.average((moves - level) ** 2, weights=weights):
        return "shifted"
    left = (1 + here[1]) / (1 + there[1])
    if left < _REVERSED_BELOW:
        return "reversed"
    if left < _FLAT_BELOW:
        return "flat"
    return "weaker" if left < 1 else "stronger"
