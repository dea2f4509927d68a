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
_ITS_OWN_CHANGE = 2.5  # standard errors


@dataclass(frozen=True)
class Lead:
    """`p` allows for every group that was tried."""

    column: str
    code: int
    p: float


def leading_group(
    runs: tuple[Summary, Summary], metric: Metric, codes: dict[str, Codes], sign: int, is_paired: bool
) -> Lead | None:
    """The group whose loss rose (`sign` 1) or fell most clearly, both in itself and against the other rows.

    A binary task's classes are tested apart and together, so that a change in the positive rate moves nothing.
    """
    losses = [_losses(run, metric) for run in runs]
    if not isinstance(runs[0].rows, Discrete):  # errors with a size have a long tail, and one wild row is no finding
        cap = np.quantile(np.concatenate(losses), 0.99) or np.inf
        losses = [np.minimum(loss, cap) for loss in losses]
    effects = [_design_effect(run, loss) for run, loss in zip(runs, losses, strict=True)]
    if is_paired:
        runs, effects = (runs[1], runs[1]), [_design_effect(runs[1], losses[1] - losses[0])] * 2
        losses = [np.zeros(len(losses[0])), losses[1] - losses[0]]
    best, tried = (0.0, "", 0), 0
    for column, both in codes.items():
        size = 1 + max(int(side.max()) for side in both)
        totals = [
            _totals(*parts, size) for parts in zip(runs, losses, (both[1],) * 2 if is_paired else both, strict=True)
        ]
        (change, variance), (elsewhere, other_variance) = (
            _change(sides[0], sides[1], effects, is_paired)
            for sides in (totals, [t.sum(-1, keepdims=True) - t for t in totals])
        )
        own = np.nan_to_num(sign * ratio(change, np.sqrt(variance)))
        z = np.nan_to_num(sign * ratio(change - elsewhere, np.sqrt(variance + other_variance))) * (
            own > _ITS_OWN_CHANGE
        )
        tried += int(np.count_nonzero(np.isfinite(change - elsewhere)))
        best = max(best, (float(z.max()), column, int(z.max(axis=0).argmax())))
    return Lead(best[1], best[2], min(1.0, tried * one_sided_p(best[0]))) if best[0] else None


def _losses(summary: Summary[Any], metric: Metric) -> Floats:
    rows = summary.rows
    if isinstance(metric, LossMetric) and not (metric.needs_scores and rows.unscored is not None):
        return np.abs(metric.row_losses(summary))
    if isinstance(rows, Binary) and rows.scores and not metric.uses_threshold:
        return _ranking_losses(rows)
    return summary.errors.astype(float)


def _ranking_losses(rows: Binary) -> Floats:
    """The share of the other class that each row is on the wrong side of."""
    losses = np.empty(len(rows))
    for code in (0, 1):
        own, others = rows.truth == code, rows.score[rows.truth != code]
        others = np.sort(others[spaced(len(others), 4_000)])
        below = sum(np.searchsorted(others, rows.score[own], side) for side in ("left", "right")) / (
            2 * len(others) or 1
        )
        losses[own] = 1 - below if code else below
    return losses


def _design_effect(summary: Summary, losses: Floats) -> float:
    rows = summary.rows
    if rows.units is None:
        return 1.0
    alone = sampling(rows.changed(units=None)).standard_error(losses).error
    return max(1.0, sampling(rows).standard_error(losses).error / (alone or 1)) ** 2


def _totals(summary: Summary, losses: Floats, codes: Ints, size: int) -> Floats:
    """Weight, squared weight, loss and squared loss, for each class of a binary task and each group."""
    rows = summary.rows
    strata, classes = rows.strata()
    cells = codes + size * strata.astype(np.intp)
    weighed = losses if rows.sample_weight is None else losses * rows.sample_weight
    amounts = (rows.sample_weight, rows.squared_weight, weighed, weighed * losses)
    return np.array([np.bincount(cells, one, classes * size) for one in amounts], float).reshape(4, classes, size)


def _change(before: Floats, after: Floats, effects: list[float], is_paired: bool) -> tuple[Floats, Floats]:
    """Of the mean loss, with its variance. With two classes, a third line holds their sum."""
    sizes = [np.nan_to_num(ratio(t[0] ** 2, t[1])) / effect for t, effect in zip((before, after), effects, strict=True)]
    pooled = after if is_paired else before + after
    spread = ratio(pooled[3], pooled[0]) - (0 if is_paired else ratio(pooled[2], pooled[0]) ** 2)
    variance = np.maximum(spread, 0) * sum(ratio(np.ones_like(n), n) for n in sizes[is_paired:])
    change = ratio(after[2], after[0]) - ratio(before[2], before[0])
    change[np.minimum(*sizes) < FEWEST_BEHIND_A_RATE] = np.nan
    if len(change) == 1:
        return change, variance
    return np.vstack([change, change.sum(0)]), np.vstack([variance, variance.sum(0)])
