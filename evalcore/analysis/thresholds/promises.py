"""How likely a lowest recall or precision is to hold on new rows, and the thresholds at which it surely does."""

import math

import numpy as np

from evalcore.analysis.thresholds.sweep import Sweep
from evalcore.stats.sampling import sampling
from evalcore.tasks.binary import Binary
from evalcore.util.arrays import Floats, ratio
from evalcore.util.cache import cached_recently
from evalcore.view.objective import Objective

USUAL_CONFIDENCE = 0.9
_SURE_Z = 7  # beyond it, the chance is 0 or 1 to all purposes
# Precision need not rise with the threshold, so the surest of many may pass by luck. A part of the risk is kept back
# for that, and the surest must pass at a risk so many times smaller.
_KEPT_BACK, _LUCKY_TRIES = 0.3, 10
_LARGEST_FACTOR = 100


def chance_of_share(right: Floats, wrong: Floats, floor: float) -> Floats:
    """That the true share is at least `floor`: one minus the exact binomial test's p (Clopper and Pearson, 1934)."""
    from scipy.special import betainc  # slow to import

    if floor <= 0:
        return np.ones(len(right))
    size = right + wrong
    z = (right - floor * size) / np.sqrt(size * floor * (1 - floor) + 1)
    chance, is_open = (z > 0).astype(float), (np.abs(z) < _SURE_Z) & (right > 0)
    chance[is_open] = 1 - betainc(right[is_open], wrong[is_open] + 1, floor)
    return chance


@cached_recently
def worth_of_a_row(rows: Binary, threshold: float) -> float:
    """What each row is worth beside an independent one, judged by the flags of the positives at a threshold."""
    if (rows.units is None and rows.weights is None) or not rows.truth.any():
        return 1.0
    positives = rows.take(np.flatnonzero(rows.truth))
    return min(sampling(positives).share_size(lambda: positives.score >= threshold) / positives.size, 1.0)


def _tallies(
    outcomes: Sweep, objective: Objective, positives: float, worth: float
) -> list[tuple[Floats, Floats, float]]:
    """For each minimum, the right and wrong rows at each threshold, and the floor. `outcomes` are the file's own."""
    tallies = []
    if objective.min_recall is not None:
        recall = np.nan_to_num(ratio(outcomes.tp, outcomes.tp + outcomes.fn))
        tallies.append((recall * positives * worth, (1 - recall) * positives * worth, objective.min_recall))
    if objective.min_precision is not None:
        floor, size = objective.min_precision, outcomes.flagged_rows * worth
        if objective.prevalence is not None and floor < 1:  # the precision here that comes to the floor there
            odds = floor / (1 - floor) * (1 - objective.prevalence) / objective.prevalence
            odds *= (outcomes.tp + outcomes.fn)[0] / max((outcomes.fp + outcomes.tn)[0], 1e-300)
            floor = odds / (1 + odds)
        precision = np.nan_to_num(ratio(outcomes.tp, outcomes.tp + outcomes.fp))
        tallies.append((precision * size, (1 - precision) * size, floor))
    return tallies


def chances(outcomes: Sweep, objective: Objective, positives: float, worth: float) -> Floats:
    """At each threshold, that every minimum holds. Their risks are added, which errs on the safe side."""
    risks = sum(1 - chance_of_share(*tally) for tally in _tallies(outcomes, objective, positives, worth))
    return np.maximum(1 - np.asarray(risks), 0)


def lack_of_confidence(outcomes: Sweep, objective: Objective, worth: float) -> Floats:
    """0 at the thresholds whose promise can be made. At the others, it is the lower the nearer they come.

    From the surest threshold, the others are tested in turn until one fails, so the risk is spent only once. This is
    the fixed-sequence test of Learn then Test (Angelopoulos et al., 2021).
    """
    assert objective.confidence is not None
    chance = chances(outcomes, objective, outcomes.caught_rows[-1], worth)
    surest, risk = int(chance.argmax()), 1 - objective.confidence
    lack = 1 - chance + risk
    first, later = (risk, risk) if objective.min_precision is None else (risk / _LUCKY_TRIES, risk * (1 - _KEPT_BACK))
    if 1 - chance[surest] <= first:
        failing = np.flatnonzero(1 - chance > later)
        lack[failing[failing < surest].max(initial=-1) + 1 : failing[failing > surest].min(initial=len(lack))] = 0
    return lack


def times_as_many(outcomes: Sweep, objective: Objective, worth: float) -> float | None:
    """How many times as many rows like these would allow the promise. None if no number would."""
    factor = 1.0
    while factor < _LARGEST_FACTOR:
        factor = math.ceil(11 * factor) / 10
        if not lack_of_confidence(outcomes, objective, worth * factor).min():
            return factor
    return None
