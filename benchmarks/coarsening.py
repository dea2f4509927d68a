"""What the tally's coarser scores do to the metrics, on simulated scores of several kinds."""

import evalcore
from benchmarks.markdown import table
from tests.score_shapes import DISTRIBUTIONS, simulated

METRICS = {"roc_auc": "ROC AUC", "average_precision": "Average precision", "log_loss": "Log loss", "brier": "Brier"}


def coarsening_table(rows: int) -> str:
    lines = []
    for name in DISTRIBUTIONS:
        frame = simulated(name, rows)
        tally = evalcore.tally(frame, truth="truth", score="score")
        full = evalcore.evaluate(frame, truth="truth", score="score")
        coarse = evalcore.evaluate(tally, truth="truth", score="score", count="count")
        changes = (_change(full.metric(key).value, coarse.metric(key).value) for key in METRICS)
        lines.append([name, f"{len(tally):,}", *changes])
    return table(["Scores", "Lines", *METRICS.values()], lines)


def _change(before: float | None, after: float | None) -> str:
    return "–" if before is None or after is None else f"{abs(after - before):.0e}"
