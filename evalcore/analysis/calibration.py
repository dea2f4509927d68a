"""What the scores are worth beyond one threshold: calibration, top-k accuracy and abstaining."""

from typing import Literal

from evalcore.analysis.thresholds.grid import threshold_near_share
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

_BEYOND_CHANCE = 2  # times the calibration error that a calibrated model would show
# The share of the calibration error that one pattern must explain to be named.
_MOSTLY_A_SHIFT = 0.7
_MOSTLY_CONFIDENCE = 0.4
_TIE = 1e-12  # where both patterns explain as much, the shift is the simpler
_TOP_KS = (1, 2, 3, 5, 10)


def calibration_fault(rows: SingleLabel) -> Fault | None:
    """How the scores are miscalibrated. None unless the calibration error is clearly more than chance would give.

    Each bin's gap is share × (stated − observed). Their sum is the overall shift. Their sum with the sign of each bin's
    leaning is the over-confidence.
    """
    bins = reliability(rows)
    if bins.ece <= _BEYOND_CHANCE * bins.ece_if_calibrated:
        return None
    gaps = bins.share * (bins.stated - bins.observed)
    shift, overconfidence = gaps.sum(), (gaps * rows.leanings(bins.stated)).sum()
    if rows.positive is not None and abs(shift) > max(_MOSTLY_A_SHIFT * bins.ece, abs(overconfidence) - _TIE):
        return "too high" if shift > 0 else "too low"
    if abs(overconfidence) > _MOSTLY_CONFIDENCE * bins.ece:
        return "over-confident" if overconfidence > 0 else "under-confident"
    return "mixed"


@cached
def top_k_accuracy(rows: Multiclass) -> dict[int, Estimate]:
    """How often the truth is among the k highest scores, with Wilson's interval."""
    if (ahead := rows.truth_ranks()) is None:
        return {}

    def estimate(k: int) -> Estimate:
        share = rows.mean((ahead < k).astype(float))
        return Estimate(share, lambda: share_interval(share, sampling(rows).share_size(lambda: ahead < k)))

    return {k: estimate(k) for k in _TOP_KS if k < len(rows.classes)}


def cut_at_share(rows: Binary, grid: Floats, share: float) -> Summary:
    """The decisions at the threshold of the grid that flags about this share of the rows."""
    threshold = threshold_near_share(grid, sweep(rows, grid).counts.flagged, share)
    return DecisionRule(((1, threshold),)).apply(rows)
