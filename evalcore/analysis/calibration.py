"""What the scores are worth beyond one threshold: calibration, top-k accuracy and abstaining."""

from typing import Literal

import numpy as np

from evalcore.analysis.thresholds.rule import DecisionRule
from evalcore.analysis.thresholds.sweep import sweep
from evalcore.metrics.calibration import reliability
from evalcore.stats.estimate import Estimate
from evalcore.stats.intervals import share_interval
from evalcore.stats.sampling import sampling
from evalcore.stats.summary import Summary
from evalcore.tasks.binary import Binary
from evalcore.tasks.multiclass import Multiclass
from evalcore.tasks.single_label import SingleLabel
from evalcore.util.arrays import Floats
from evalcore.util.cache import cached

Fault = Literal["too high", "too low", "over-confident", "under-confident", "mixed"]


def calibration_fault(rows: SingleLabel) -> Fault | None:
    """None unless the calibration error is clearly more than chance would give."""
    found = reliability(rows)
    if found.ece <= 2 * found.ece_if_calibrated:
        return None
    gap = found.share * (found.stated - found.observed)
    towards_certainty = (gap * rows.leanings(found.stated)).sum()
    if rows.positive is not None and abs(gap.sum()) > max(0.7 * found.ece, abs(towards_certainty) - 1e-12):
        return "too high" if gap.sum() > 0 else "too low"
    if abs(towards_certainty) > 0.4 * found.ece:
        return "over-confident" if towards_certainty > 0 else "under-confident"
    return "mixed"


@cached
def top_k_accuracy(rows: Multiclass) -> dict[int, Estimate]:
    """How often the truth is among the k highest scores."""
    if (ahead := rows.truth_ranks()) is None:
        return {}

    def estimate(k: int) -> Estimate:
        share = rows.mean((ahead < k).astype(float))
        return Estimate(share, lambda: share_interval(share, sampling(rows).share_size(lambda: ahead < k)))

    return {k: estimate(k) for k in (1, 2, 3, 5, 10) if k < len(rows.classes)}


def cut_at_share(rows: Binary, grid: Floats, share: float) -> Summary:
    """The decisions at the threshold of the grid that flags about this share of the rows."""
    flagged = sweep(rows, grid).counts.flagged
    return DecisionRule(((1, float(grid[1 + np.abs(flagged[1:] / flagged[-1] - share).argmin()])),)).apply(rows)
