"""Which classes are taken for which."""

from dataclasses import dataclass

import numpy as np

from evalcore.stats.summary import Summary
from evalcore.util.arrays import Floats, largest

MOST_CLASSES = 16  # in a matrix


@dataclass(frozen=True)
class Confusion:
    """Truth on the rows. `members` holds the codes behind each label: one, or many for “other”."""

    labels: list[str]
    members: list[tuple[int, ...]]
    counts: Floats


def most_confused(summaries: list[Summary], most: int) -> list[int]:
    """The classes in the largest confusions, in their own order, leaving room for “other”."""
    size = len(summaries[0].rows.classes)
    if size <= most:
        return list(range(size))
    pairs = [pair for summary in summaries for pair in top_confusions(summary, most)]
    ranked = [code for pair in sorted(pairs, key=lambda pair: -pair[2]) for code in pair[:2]]
    return sorted(list(dict.fromkeys([*ranked, *largest(summaries[0].counts.actual, most).tolist()]))[: most - 1])


def confusion(summary: Summary, shown: list[int]) -> Confusion:
    """The classes left out share one more row and column."""
    classes, cells = summary.rows.classes, summary.cells
    rest = tuple(sorted(set(range(len(classes))) - set(shown)))
    place = np.full(len(classes), len(shown))
    place[shown] = np.arange(len(shown))
    size = len(shown) + bool(rest)
    truth, predicted = cells.answers
    counts = (
        np.bincount(place[truth] * size + place[predicted], cells.sample_weight, size * size)
        .astype(float)
        .reshape(size, size)
    )
    labels = [classes[code] for code in shown] + [f"({len(rest):,} other)"] * bool(rest)
    return Confusion(labels, [(code,) for code in shown] + [rest] * bool(rest), counts)


def label_confusion(summary: Summary, code: int) -> Confusion:
    label, c = summary.rows.classes[code], summary.counts.of_class(code)
    return Confusion([f"not {label}", label], [(0,), (1,)], np.array([[c.tn, c.fp], [c.fn, c.tp]]))


def top_confusions(summary: Summary, most: int) -> list[tuple[int, int, float]]:
    """(true code, predicted code, count), largest first."""
    truth, predicted = summary.cells.answers
    errors = np.where(truth != predicted, summary.cells.sample_weight, 0)
    return [(int(truth[i]), int(predicted[i]), float(errors[i])) for i in largest(errors, most) if errors[i] > 0]
