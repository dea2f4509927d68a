"""What a reader must know about how the numbers came out."""

import numpy as np

from evalcore.errors import Notice, UndefinedError
from evalcore.metrics.catalogue import PRECISION, RECALL
from evalcore.metrics.losses import clipped_rows
from evalcore.stats.summary import Summary
from evalcore.util.wording import listed, plural


def remarks(summary: Summary, average: str) -> list[Notice]:
    rows = summary.rows
    found = []
    if rows.classes and rows.positive is None and average != "micro":
        for metric, fault in ((PRECISION, "never predicted"), (RECALL, "never the truth")):
            codes = np.flatnonzero(summary.counts.is_present & np.isnan(metric.of(summary.counts)))
            if len(codes):
                names = listed(rows.classes[code] for code in codes)
                verb = "is" if len(codes) == 1 else "are"
                found.append(
                    Notice(f"{names} {verb} {fault}, which counts as {metric.label.lower()} 0 in the average.")
                )
    if rows.scores:
        try:
            if clipped := clipped_rows(rows):
                said = f"The true class has probability 0 in {plural(clipped, 'row')}; log loss clips that to 2.2e-16."
                found.append(Notice(said))
        except UndefinedError:
            pass
    return found
