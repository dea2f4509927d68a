"""How a multiclass model's scores order its guesses."""

import numpy as np

from evalcore.memo import remembered
from evalcore.metrics.estimate import Estimate
from evalcore.metrics.intervals import share_interval
from evalcore.metrics.means import effective_size, mean
from evalcore.predictions import Predictions


@remembered(1)
def top_k_accuracy(rows: Predictions) -> dict[int, Estimate]:
    """How often the truth is among the k highest scores. As in the prediction, the first column wins a tie."""
    if rows.task != "multiclass" or not rows.has_all_scores:
        return {}
    ahead = np.where(np.isnan(rows.true_score), len(rows.classes), 0).astype(np.int16)
    is_later = np.ones(len(rows), bool)
    for code, score in rows.scores.items():
        is_later &= rows.truth != code
        ahead += (score > rows.true_score) | (is_later & (score == rows.true_score))

    def estimate(k: int) -> Estimate:
        share = mean(rows, (ahead < k).astype(float))
        return Estimate(share, lambda: share_interval(share, effective_size(rows)))

    return {k: estimate(k) for k in (1, 2, 3, 5, 10) if k < len(rows.classes)}


@remembered(1)
def answering(rows: Predictions) -> Predictions | None:
    """The choice to answer or abstain as a binary task: its precision is the accuracy on the rows answered."""
    if rows.task != "multiclass" or rows.predicted_score is None:
        return None
    right = (rows.truth == rows.predicted).view(np.int8)
    scores = {1: rows.predicted_score}
    return rows.changed(
        task="binary", classes=("wrong", "right"), truth=right, predicted=None, scores=scores, confidence=None
    )
