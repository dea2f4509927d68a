"""In which group a model has done worse, or better, than in the run before."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evalcore.analysis.groups.splitting import FEWEST_BEHIND_A_RATE
from evalcore.metrics.loss_metric import LossMetric
from evalcore.metrics.metric import Metric
from evalcore.stats.sampling import sampling
from evalcore.stats.summary import Summary
from evalcore.stats.tests import one_sided_p
from evalcore.tasks.binary import Binary
from evalcore.tasks.discrete import Discrete
from evalcore.util.arrays import Floats, Ints, ratio, spaced

Codes = tuple[Ints, Ints]  # each row's group, in the earlier run and in the later one

_ITS_OWN_CHANGE = 2.5  # standard errors; a group must itself have moved, and not only the other rows
_LOSS_CAP = 0.99  # the quantile at which losses are capped, so that one wild row is no finding
_RIVAL_SCORES = 4_000  # a row's place among so many of the other class is exact enough for a loss
_WEIGHT, _SQUARED_WEIGHT, _LOSS, _SQUARED_LOSS = range(4)  # the first axis of the totals


@dataclass(frozen=True)
class Lead:
    """The group with this `code` in this `column`. `p` has Bonferroni's correction for every group that was tried."""

    column: str
    code: int
    p: float


def leading_group(
    runs: tuple[Summary, Summary], metric: Metric, codes: dict[str, Codes], sign: int, is_paired: bool
) -> Lead | None:
    """The group whose loss rose (`sign` 1) or fell most clearly, both in itself and against the other rows.

    The test is of a difference in differences: z = (change in the group − change elsewhere) / √(sum of variances). A
    binary task's classes are tested apart and together, so that a change in the positive rate moves nothing.
    """
    losses = [_losses(run, metric) for run in runs]
    if not isinstance(runs[0].rows, Discrete):  # errors with a size have a long tail
        cap = np.quantile(np.concatenate(losses), _LOSS_CAP) or np.inf
        losses = [np.minimum(loss, cap) for loss in losses]
    if is_paired:  # each row's own change is then compared with zero
        runs = (runs[1], runs[1])
        losses = [np.zeros(len(losses[0])), losses[1] - losses[0]]
        effects = [_design_effect(runs[1], losses[1])] * 2
    else:
        effects = [_design_effect(run, loss) for run, loss in zip(runs, losses, strict=True)]
    best, tried = (0.0, "", 0), 0
    for column, (codes_before, codes_after) in codes.items():
        size = 1 + max(int(codes_before.max()), int(codes_after.max()))
        before = _totals(runs[0], losses[0], codes_after if is_paired else codes_before, size)
        after = _totals(runs[1], losses[1], codes_after, size)
        change, variance = _change(before, after, effects, is_paired)
        elsewhere, variance_elsewhere = _change(_outside(before), _outside(after), effects, is_paired)
        z_in_itself = np.nan_to_num(sign * ratio(change, np.sqrt(variance)))
        z = np.nan_to_num(sign * ratio(change - elsewhere, np.sqrt(variance + variance_elsewhere)))
        z *= z_in_itself > _ITS_OWN_CHANGE
        tried += int(np.count_nonzero(np.isfinite(change - elsewhere)))
        best = max(best, (float(z.max()), column, int(z.max(axis=0).argmax())))
    best_z, column, code = best
    if not best_z:
        return None
    return Lead(column, code, min(1.0, tried * one_sided_p(best_z)))


def _losses(summary: Summary[Any], metric: Metric) -> Floats:
    """A loss for each row, whose mean follows the metric as nearly as one can."""
    rows = summary.rows
    if isinstance(metric, LossMetric) and not (metric.needs_scores and rows.unscored is not None):
        return np.abs(metric.row_losses(summary))
    if isinstance(rows, Binary) and rows.scores and not metric.uses_threshold:
        return _ranking_losses(rows)
    return summary.errors.astype(float)


def _ranking_losses(rows: Binary) -> Floats:
    """The share of the other class that each row is on the wrong side of. A class's mean of it is 1 − AUC."""
    losses = np.empty(len(rows))
    for code in (0, 1):
        is_member, others = rows.truth == code, rows.score[rows.truth != code]
        others = np.sort(others[spaced(len(others), _RIVAL_SCORES)])
        # Searching from both sides counts a tie as a half.
        twice_below = sum(np.searchsorted(others, rows.score[is_member], side) for side in ("left", "right"))
        share_below = twice_below / (2 * len(others) or 1)
        losses[is_member] = 1 - share_below if code else share_below
    return losses


def _design_effect(summary: Summary, losses: Floats) -> float:
    """The variance of the mean loss with the rows' units, over that without them, and at least 1."""
    rows = summary.rows
    if rows.units is None:
        return 1.0
    independent = sampling(rows.changed(units=None)).standard_error(losses).error
    return max(1.0, sampling(rows).standard_error(losses).error / (independent or 1)) ** 2


def _totals(summary: Summary, losses: Floats, codes: Ints, size: int) -> Floats:
    """Weight, squared weight, loss and squared loss, for each class of a binary task and each group."""
    rows = summary.rows
    strata, classes = rows.strata()
    cells = codes + size * strata.astype(np.intp)
    weighted = losses if rows.sample_weight is None else losses * rows.sample_weight
    amounts = (rows.sample_weight, rows.squared_weight, weighted, weighted * losses)
    return np.array([np.bincount(cells, amount, classes * size) for amount in amounts], float).reshape(4, classes, size)


def _outside(totals: Floats) -> Floats:
    """For each group, the totals of all the other groups."""
    return totals.sum(-1, keepdims=True) - totals


def _change(before: Floats, after: Floats, effects: list[float], is_paired: bool) -> tuple[Floats, Floats]:
    """The change in the mean loss of each class and group, and its variance if nothing truly changed.

    On different rows, the variance is the pooled one of a loss × (1 / n + 1 / m), for effective sizes n and m.
    On the same rows, it is the mean square of the rows' changes / n. With two classes, a third line holds their sum.
    """
    size_before, size_after = (
        np.nan_to_num(ratio(totals[_WEIGHT] ** 2, totals[_SQUARED_WEIGHT])) / effect
        for totals, effect in zip((before, after), effects, strict=True)
    )
    if is_paired:
        row_variance = _mean(after, _SQUARED_LOSS)
        inverse_size = ratio(1.0, size_after)
    else:
        pooled = before + after
        row_variance = _mean(pooled, _SQUARED_LOSS) - _mean(pooled, _LOSS) ** 2
        inverse_size = ratio(1.0, size_before) + ratio(1.0, size_after)
    variance = np.maximum(row_variance, 0) * inverse_size
    change = _mean(after, _LOSS) - _mean(before, _LOSS)
    change[np.minimum(size_before, size_after) < FEWEST_BEHIND_A_RATE] = np.nan
    if len(change) == 1:
        return change, variance
    return np.vstack([change, change.sum(0)]), np.vstack([variance, variance.sum(0)])


def _mean(totals: Floats, of: int) -> Floats:
    return ratio(totals[of], totals[_WEIGHT])
