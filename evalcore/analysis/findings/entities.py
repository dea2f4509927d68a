"""The checks on a tagger's types of entity."""

from collections.abc import Iterator

import numpy as np

from evalcore.analysis.findings.finding import Finding
from evalcore.analysis.model import Analysis
from evalcore.metrics.tasks.tagging import entity_metrics
from evalcore.tasks.tagging import Tagging
from evalcore.util.arrays import Floats, bincount, ratio
from evalcore.util.messages import message
from evalcore.util.wording import percent

_LARGE_GAP = 0.15  # between the high end of a type's interval and the other types' value


def type_counts(rows: Tagging) -> Floats:
    """True types down and predicted ones across, with none last."""
    size = len(rows.types) + 1
    counts = np.zeros(size * size)
    for is_counted, true, predicted in rows.type_cells():
        weights = None if rows.sample_weight is None else rows.sample_weight[is_counted]
        counts += bincount(true[is_counted] * size + predicted[is_counted], weights, size * size)
    return counts.reshape(size, size)


def weak_type(analysis: Analysis[Tagging]) -> Iterator[Finding]:
    """The type with the most excess mistakes, if its precision or recall is clearly far below the others'."""
    counts = type_counts(analysis.rows)
    right = counts.diagonal()[:-1]
    sizes = np.array([counts.sum(axis=0)[:-1], counts.sum(axis=1)[:-1]])  # behind precision, and behind recall
    others = ratio(right.sum() - right, sizes.sum(axis=1, keepdims=True) - sizes)
    is_weak = (right > 0) & (ratio(right, sizes) <= others - _LARGE_GAP)
    excess = others * sizes - right
    for is_recall, code in sorted(np.argwhere(is_weak).tolist(), key=lambda place: -excess[tuple(place)]):
        estimate = entity_metrics(code)[is_recall].estimate(analysis.summary)
        if (estimate.high or 1) > others[is_recall, code] - _LARGE_GAP:
            continue
        values = {
            "type": analysis.rows.words.name(analysis.rows.types[code]),
            "share": percent(estimate.value),
            "others": percent(others[is_recall, code]),
        }
        if is_recall:
            sentence = message(
                "The model finds only {share} of the {type} entities, against {others} of the other types.", **values
            )
        else:
            sentence = message(
                "Only {share} of the entities that the model marks as {type} are right, against {others} for the "
                "other types.",
                **values,
            )
        yield Finding("weak_class", sentence, "matrix")
        return
