"""Which classes are taken for which."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evalcore.data.prices import Prices
from evalcore.stats.summary import Summary
from evalcore.tasks.classification import Classification
from evalcore.util.arrays import Floats, bincount, largest
from evalcore.util.messages import message
from evalcore.util.wording import amount

MOST_CLASSES = 16  # in a matrix, whose cells must stay large enough to read
_MOST_OTHERS = 3  # columns for answers that are no class; a model may give thousands of those


@dataclass(frozen=True)
class Confusion:
    """Truth on the rows. `members` holds the codes behind each label: one, or many for “other”.

    The last few labels, `others` of them, are answers that are never true. They have a column but no row.
    `costs` holds what each cell costs in all. `nouns` says what is counted, if that is not the rows.
    """

    labels: list[str]
    members: list[tuple[int, ...]]
    counts: Floats
    others: int = 0
    costs: Floats | None = None
    nouns: str | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.labels) - self.others, len(self.labels)


def most_confused(summaries: Sequence[Summary[Classification]], most: int) -> list[int]:
    """The classes in the largest confusions, in their own order, leaving room for “other”."""
    size = len(summaries[0].rows.classes)
    if size <= most:
        return list(range(size))
    pairs = [pair for summary in summaries for pair in top_confusions(summary, most)]
    confused = [code for pair in sorted(pairs, key=lambda pair: -pair[2]) for code in pair[:2] if code < size]
    commonest = largest(summaries[0].counts.actual[:size], most).tolist()
    candidates = list(dict.fromkeys([*confused, *commonest]))
    return sorted(candidates[: most - 1])


def confusion(summary: Summary[Classification], shown: list[int], prices: Prices | None = None) -> Confusion:
    """The classes left out share one more row and column, and the rarer of the other answers one more column."""
    rows, cells = summary.rows, summary.cells
    rest = tuple(sorted(set(range(len(rows.classes))) - set(shown)))
    others: list[tuple[int, ...]] = [(code,) for code in range(len(rows.classes), len(rows.answers))]
    if len(others) > _MOST_OTHERS:
        others[_MOST_OTHERS - 1 :] = [tuple(range(len(rows.classes) + _MOST_OTHERS - 1, len(rows.answers)))]
    members: list[tuple[int, ...]] = [(code,) for code in shown]
    if rest:
        members.append(rest)
    members += others
    place, size = np.empty(len(rows.answers), np.intp), len(members)
    for number, codes in enumerate(members):
        place[list(codes)] = number
    truth, predicted = cells.answers

    def table(amounts: Floats) -> Floats:
        square = bincount(place[truth] * size + place[predicted], amounts, size * size).reshape(size, size)
        return square[: size - len(others)]

    labels = [
        rows.names[codes[0]] if len(codes) == 1 else message("({count} other)", count=amount(len(codes)))
        for codes in members
    ]
    costs = table(cell_costs(summary, prices)) if prices else None
    return Confusion(labels, members, table(cells.sample_weight), len(others), costs)


def label_confusion(summary: Summary[Classification], code: int) -> Confusion:
    label, counts = summary.rows.names[code], summary.counts.of_class(code)
    return Confusion(
        [message("not {name}", name=label), label],
        [(0,), (1,)],
        np.array([[counts.tn, counts.fp], [counts.fn, counts.tp]]),
    )


def top_confusions(summary: Summary[Classification], most: int) -> list[tuple[int, int, float]]:
    """(true code, predicted code, count), largest first."""
    truth, predicted = summary.cells.answers
    errors = np.where(truth != predicted, summary.cells.sample_weight, 0)
    return [(int(truth[i]), int(predicted[i]), float(errors[i])) for i in largest(errors, most) if errors[i] > 0]


def cell_costs(summary: Summary[Classification], prices: Prices) -> Floats:
    """What each of the summary's cells costs in all, under a matrix of costs."""
    truth, predicted = summary.cells.answers
    return summary.rows.changed(truth=truth).row_costs(predicted, prices) * summary.cells.sample_weight
