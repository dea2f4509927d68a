"""A blind spot's figures: what was expected in it, what happened, and what correcting it would gain."""

import numpy as np

from evalcore.analysis.slices.expectation import Expectation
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
_MOST_OVERSTATED, _MOST_UNDERSTATED = 0.25, 0.5  # of a fault, by the figures that the model states
_MUCH_OF_IT = 0.6  # of the likelihood that a part's own correction gains
_HARDLY_ANY = 0.01  # of the other rows
_LEAST_OTHERS = 0.2  # of the rows. If fewer lie outside all blind spots, a slice is held against all its other rows
# What is left of the expected rise from the low scores to the high ones, at the ends of each pattern.
_REVERSED_BELOW, _FLAT_BELOW = -0.3, 0.3
# A blind spot is worth listing if it holds the least of these shares of the loss. It is worth a finding if it holds the
# large one, or the middle one and also some of the slice's own loss, as a gap of six points at 30% does.
_LEAST_SHARE, _MIDDLE_SHARE, _LARGE_SHARE, _LARGE_WITHIN = 0.001, 0.002, 0.01, 0.012


def blind_spot(
    trial: Trial, inside: Bools, sound: Bools, prices: Prices | None = None, *, was_picked_by_half: bool = False
) -> BlindSpot:
    """Of the members of the trial's sample, `inside` marks the slice, and `sound` those in no other blind spot."""
    outcome, sample, second_half = trial.outcome, trial.sample, 1 - trial.first_half
    others = _others(sample, inside, sound)
    expectation = trial.expectation
    as_elsewhere = expectation.corrected(others)
    is_held_out = was_picked_by_half and (sample.counts * second_half)[inside].sum() >= _FEWEST_HELD_OUT
    shown = inside * second_half if is_held_out else inside.astype(float)

    parts, stated = (
        _parts(trial, shown, expectation.on_own_scale(as_elsewhere)),
        outcome.stated[sample.members].astype(float),
    )
    as_stated = _parts(trial, shown, stated) if outcome.is_at_face_value else []
    is_as_stated = bool(as_stated) and _tells_the_same(as_stated, parts, is_alone=_is_alone(stated, inside, others))
    whole, *thirds = as_stated if is_as_stated else parts

    halves = [(trial.first_half, second_half)] if is_held_out else _crossed_halves(sample, inside)
    costs = outcome.costs(prices) if prices is not None and outcome.costs is not None else None
    # No slice gets the credit for a recalibration, whether that is of all the rows or only of the others.
    starts = [stated] if is_as_stated else [expectation.on_own_scale(eta) for eta in (expectation.eta, as_elsewhere)]
    return BlindSpot(
        outcome=outcome.kind,
        code=outcome.code,
        whole=whole,
        thirds=tuple(thirds),
        pattern=_pattern(thirds),
        is_as_stated=is_as_stated,
        gain=min(_gain(trial, expectation, start, inside, halves, costs) for start in starts),
        loss=outcome.loss if costs is None else COSTLY,
        is_held_out=bool(is_held_out),
        size=_size(expectation, as_elsewhere, inside),
    )


def is_fault_of(trial: Trial, inside: Bools, part: Bools, sound: Bools) -> bool:
    """Whether the correction of a whole slice does much of what this part of it needs."""
    if (inside == part).all():
        return True
    expectation = trial.expectation
    usual, of_whole, of_part = (
        (expectation.family.log_likelihoods(expectation.actual, expectation.corrected(members)) * expectation.weights)[
            part
        ].sum()
        for members in (_others(trial.sample, inside, sound), inside, part)
    )
    return bool(of_whole - usual >= _MUCH_OF_IT * (of_part - usual))


def _others(sample: Subsample, inside: Bools, sound: Bools) -> Bools:
    return sound & ~inside if sample.mean(sound & ~inside) >= _LEAST_OTHERS else ~inside


def _is_alone(scores: Floats, inside: Bools, others: Bools) -> bool:
    """Whether the slice has a range of scores almost to itself, so that no other rows can speak for those."""
    low, high = np.quantile(scores[others], [_HARDLY_ANY, 1 - _HARDLY_ANY])
    return bool(np.mean((scores[inside] < low) | (scores[inside] > high)) > 0.5)


def _tells_the_same(as_stated: list[Part], as_elsewhere: list[Part], *, is_alone: bool) -> bool:
    """Whether the model's own figures, which anyone can check, show the fault fairly. They may understate it more."""
    gap, stated_gap = _gap(as_elsewhere), _gap(as_stated)
    if stated_gap < gap:
        return _gap(as_elsewhere, as_stated) <= _MOST_UNDERSTATED * gap
    return is_alone or _gap(as_elsewhere, as_stated) <= _MOST_OVERSTATED * gap


def _crossed_halves(sample: Subsample, inside: Bools) -> list[tuple[Floats, Floats]]:
    """Each half of the slice is fitted for the other. Halves of all the rows might leave a stretch of time in one."""
    first = np.zeros(len(sample))
    first[inside] = sample.part(inside).first_half()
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


def _gain(
    trial: Trial,
    expectation: Expectation,
    expected: Floats,
    inside: Bools,
    halves: list[tuple[Floats, Floats]],
    costs: Losses | None,
) -> float:
    """The mean saving on the slice's scored portions, times its share of the rows, over the mean loss on all rows."""
    sample, outcome = trial.sample, trial.outcome
    losses = costs or outcome.row_losses
    before = losses(sample.members, expected, np.zeros(len(sample)))
    saved = scored_weight = 0.0
    for fitted, scored in halves:
        eta = expectation.corrected(inside, fitted)[inside]
        after = losses(sample.members[inside], expected[inside], expectation.on_own_scale(eta) - expected[inside])
        weights = (sample.weights * scored)[inside]
        saved, scored_weight = saved + float((before[inside] - after) @ weights), scored_weight + weights.sum()
    whole = sample.mean(before)
    if costs is None and outcome.is_at_face_value:
        whole = max(whole, _stated_loss(trial))
    return max(float(saved / scored_weight * sample.mean(inside) / whole), 0.0) if whole else 0.0


def _stated_loss(trial: Trial) -> float:
    """The model's own mean loss, before any recalibration."""
    outcome, sample = trial.outcome, trial.sample
    if outcome.whole_loss is not None:
        return outcome.whole_loss()
    return sample.mean(outcome.row_losses(sample.members, outcome.stated[sample.members], np.zeros(len(sample))))


def _size(expectation: Expectation, as_elsewhere: Floats, inside: Bools) -> Size:
    """By the likelihood, which no wild row dominates, and on all the rows, so that no half is a matter of luck."""
    family, actual, weights = expectation.family, expectation.actual, expectation.weights
    losses = -family.log_likelihoods(actual, as_elsewhere) * weights
    corrected = expectation.corrected(inside)[inside]
    whole, within = losses.sum(), losses[inside].sum()
    saved = within + family.log_likelihoods(actual[inside], corrected) @ weights[inside]
    if saved >= min(_LARGE_SHARE * whole, max(_MIDDLE_SHARE * whole, _LARGE_WITHIN * within)):
        return "large"
    return "small" if saved >= _LEAST_SHARE * whole else "negligible"


def _pattern(thirds: list[Part]) -> Pattern:
    """A slope is named only if the outcomes are above what is expected at one end and below it at the other."""
    if not thirds:
        return "shifted"
    low, high = thirds[0], thirds[-1]
    if (low.observed > low.expected) == (high.observed > high.expected) or high.expected == low.expected:
        return "shifted"
    left = (high.observed - low.observed) / (high.expected - low.expected)
    if left < _REVERSED_BELOW:
        return "reversed"
    if left < _FLAT_BELOW:
        return "flat"
    return "weaker" if left < 1 else "stronger"
