"""How the gaps between groups of people move with the threshold."""

from typing import cast

import numpy as np

from evalcore.analysis.people.tables import GroupTable, People
from evalcore.analysis.thresholds.sweep import sweep
from evalcore.metrics.count_metric import CountMetric
from evalcore.present.figures.style import MODEL_COLOURS, Figure, axis, figure, guide, line
from evalcore.tasks.binary import Binary
from evalcore.util.arrays import Floats, spaced
from evalcore.util.messages import _, message
from evalcore.util.wording import mid_sentence

_STEPS = 100
_DASHES = ("solid", "dash", "dot", "dashdot")


def gaps_figures(people: People) -> dict[str, Figure]:
    """A colour for each column, and a kind of line for each measure."""
    analysis, words = people.analysis.for_threshold(), people.analysis.rows.words
    thresholds = analysis.grid(analysis.rows)
    thresholds = thresholds[np.isfinite(thresholds)]
    thresholds = thresholds[spaced(len(thresholds), _STEPS)]
    metrics = [cast("CountMetric", people.measures[name].metric) for name in ("selection", "fpr", "fnr")]
    traces, top = [], 0.0
    for table, colour in zip(people.tables, MODEL_COLOURS, strict=False):
        for metric, dash in zip(metrics, _DASHES, strict=False):
            if table.judged(metric):
                gaps = 100 * widest_gaps(table, metric, thresholds)
                name = _("{column}: {metric}", column=words.column(table.name), metric=mid_sentence(metric.label))
                traces.append(line(thresholds, gaps, colour, name, line={"color": colour, "width": 2, "dash": dash}))
                top = max(top, gaps.max())
    if analysis.threshold is not None:
        traces.append(guide([analysis.threshold] * 2, [0, top]))
    legend = {"orientation": "h", "x": 0, "y": -0.22, "yanchor": "top"}
    x, y = axis(_("Threshold")), axis(_("Widest gap, in points"))
    return {message("Gaps by threshold"): figure(traces, x, y, 460, legend=legend)}


def widest_gaps(table: GroupTable, metric: CountMetric, thresholds: Floats) -> Floats:
    sides = (table.reference, *table.judged(metric))
    usual, *others = (metric.of(sweep(cast("Binary", one.group.rows), thresholds).counts) for one in sides)
    return np.abs(np.array(others) - usual).max(axis=0)
