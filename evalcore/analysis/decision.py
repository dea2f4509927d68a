"""What the model answers on each row, under a view's thresholds."""

import numpy as np

from evalcore.analysis.aim import choose
from evalcore.memo import remembered
from evalcore.metrics.means import mean
from evalcore.metrics.summary import Summary
from evalcore.predictions import Predictions
from evalcore.view import View

Thresholds = tuple[tuple[int, float], ...]


def thresholds_for(whole: Predictions, view: View) -> Thresholds:
    """The threshold for each class that has one. Defaults are settled on the unfiltered rows."""
    codes = {"binary": [1] if whole.scores else [], "multilabel": list(whole.scores)}.get(whole.task, [])
    found = [(code, view.threshold(whole.name, whole.classes[code])) for code in codes]
    if whole.predicted is None:
        found = [(code, _default_threshold(whole, code) if value is None else value) for code, value in found]
    return tuple((code, value) for code, value in found if value is not None)


def starts_at_best_f1(whole: Predictions) -> bool:
    return whole.predicted is None and not whole.are_probabilities


@remembered(2**16)
def _default_threshold(whole: Predictions, code: int) -> float:
    return choose(whole.against_rest(code), View()).threshold if starts_at_best_f1(whole) else 0.5


@remembered(4)
def decide(rows: Predictions, thresholds: Thresholds) -> Summary:
    if not thresholds:
        assert rows.predicted is not None
        return Summary(rows, rows.predicted)
    if rows.task == "binary":
        return Summary(rows, (rows.score >= thresholds[0][1]).view(np.int8), dict(thresholds))
    predicted = np.zeros_like(rows.truth) if rows.predicted is None else rows.predicted.copy(order="F")
    for code, threshold in thresholds:
        predicted[:, code] = rows.scores[code] >= threshold
    return Summary(rows, predicted, dict(thresholds))


@remembered(1)
def guessing(rows: Predictions) -> Summary:
    """A model that ignores the row: it always answers the commonest class, or the mean."""
    if rows.task == "regression":
        return decide(rows.changed(predicted=np.full(len(rows), mean(rows, rows.truth))), ())
    cells = Summary(rows, rows.truth).cells
    truth = cells.answers[0]
    shares = cells.counts(cells.mass).actual / cells.mass.sum()
    answer = shares > 0.5 if rows.task == "multilabel" else shares.argmax()
    has_scores = rows.scores or rows.confidence is not None
    scores = {code: np.broadcast_to(share, len(truth)) for code, share in enumerate(shares)} if has_scores else {}
    predicted = np.broadcast_to(answer, truth.shape)
    return decide(
        Predictions("", rows.task, rows.classes, rows.table, truth, predicted, scores, weights=cells.mass), ()
    )


@remembered(1)
def flagging_nothing(rows: Predictions) -> Summary:
    return Summary(rows, np.zeros(len(rows), np.int8))
