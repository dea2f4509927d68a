"""The confusion matrix, and the difference between two."""

from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from evalcore.analysis.errors.confusion import Confusion
from evalcore.data.words import ROWS
from evalcore.present.figures.style import NEUTRAL, RIGHT, WRONG, Figure, figure, label_axis, literal, tint
from evalcore.util.arrays import Floats, ratio
from evalcore.util.messages import _, message, message_in, worded
from evalcore.util.wording import amount, percent, told_apart

COUNTS, COST = message("Counts"), message("Cost")
SHARES = {
    COUNTS: None,
    message("Share of true class"): 1,
    message("Share of predicted class"): 0,
    message("Share of all rows"): (0, 1),
}
PLAIN_NAMES = (
    (message("rightly left alone"), message("false alarms")),
    (message_in("cell", "missed"), message_in("cell", "found")),
)
BINARY_NAMES = (("TN", message("FP (type 1 error)")), (message("FN (type 2 error)"), "TP"))
MATRIX_HEADING = message_in("heading", "Confusion matrix")
LIT = "#9257dd"  # frames the cells that a formula uses
MOST_CLASSES_WITH_ZEROS = 4  # in a larger matrix, zeros are left blank so that the errors stand out
_ROUNDING = 1e-9  # weighted counts that differ by less are the same


@dataclass(frozen=True)
class HeatmapOptions:
    share: str = COUNTS
    truth_on_columns: bool = False
    reverse: bool = False
    hide_diagonal: bool = False

    def cell_at(self, across: float, down: float, shape: tuple[int, int]) -> tuple[int, int]:
        """The (true, predicted) cell that is drawn at these shares of the width and the height."""
        truth, predicted = (across, down) if self.truth_on_columns else (down, across)
        return self._class_at(truth, shape[0]), self._class_at(predicted, shape[1])

    def position(self, truth: int, predicted: int, shape: tuple[int, int]) -> tuple[int, int]:
        """Where that cell is drawn, across and down."""
        if self.reverse:
            truth, predicted = shape[0] - 1 - truth, shape[1] - 1 - predicted
        return (truth, predicted) if self.truth_on_columns else (predicted, truth)

    def _class_at(self, share: float, classes: int) -> int:
        if self.reverse:
            share = 1 - share
        return min(max(int(classes * share), 0), classes - 1)


def confusion_heatmap(
    confusion: Confusion, options: HeatmapOptions, *, is_binary: bool, chosen: tuple[int, int] | None = None
) -> Figure:
    total_axis = SHARES.get(options.share)
    amounts = confusion.costs if options.share == COST and confusion.costs is not None else confusion.counts
    shown = (
        amounts if total_axis is None else ratio(confusion.counts, confusion.counts.sum(axis=total_axis, keepdims=True))
    )
    text = amount if total_axis is None else percent
    size, is_right = len(confusion.labels), np.identity(len(confusion.labels), bool)[: confusion.shape[0]]
    is_hidden = is_right & options.hide_diagonal
    # The cell that the other classes share mixes right and wrong rows, so it takes neither hue.
    is_mixed = is_right & (np.array(list(map(len, confusion.members))) > 1)
    cells = []
    for truth, predicted in np.ndindex(*confusion.shape):
        value, count = float(shown[truth, predicted]), float(confusion.counts[truth, predicted])
        is_blank = is_hidden[truth, predicted] or (size > MOST_CLASSES_WITH_ZEROS and not count)
        label = "" if is_blank else text(value)
        size_text = _("{count} {nouns}", count=amount(count), nouns=confusion.nouns or ROWS)
        hover = f"{_cell_name(confusion, truth, predicted)}<br>{size_text}"
        if shown is not confusion.counts:
            hover += f" ({text(value)})"
        if is_binary and label and predicted < 2:
            label = f"<b>{label}</b><br>{worded(BINARY_NAMES[truth][predicted])}"
        cells.append((label, hover))
    shade = shades(np.nan_to_num(shown) * ~is_hidden * ~is_mixed, is_right)
    return _grid(confusion.labels, shade, cells, options, chosen)


def difference_heatmap(before: Confusion, after: Confusion) -> Figure:
    change = after.counts - before.counts
    is_right = np.identity(len(after.labels), bool)[: after.shape[0]]
    cells = []
    for truth, predicted in np.ndindex(*change.shape):
        value, now = float(change[truth, predicted]), float(after.counts[truth, predicted])
        sign = "+" if value > 0 else "−"
        label = sign + amount(abs(value)) if abs(value) > _ROUNDING else ""
        hover = _cell_name(after, truth, predicted)
        cells.append((label, f"{hover}<br>{amount(now - value)} → {amount(now)}"))
    shade = np.sign(change) * np.where(is_right, 1, -1) * np.sqrt(np.abs(change) / (np.abs(change).max() or 1))
    return _grid(after.labels, shade, cells, HeatmapOptions(), None)


def _cell_name(confusion: Confusion, truth: int, predicted: int) -> str:
    true_label, answer = (literal(worded(confusion.labels[place])) for place in (truth, predicted))
    return _("True {truth}, predicted {answer}", truth=true_label, answer=answer)


def frames(confusion: Confusion, options: HeatmapOptions) -> dict[str, dict[str, object]]:
    """The shape that lights each cell, by the codes of its truth and its prediction."""
    single = [place for place, codes in enumerate(confusion.members) if len(codes) == 1]
    cells = [(place, place) for place in single] if len(single) > 2 else list(product(single, repeat=2))
    return {
        f"{confusion.members[truth][0]}-{confusion.members[predicted][0]}": _frame(
            options.position(truth, predicted, confusion.shape), LIT
        )
        for truth, predicted in cells
        if truth < confusion.shape[0]
    }


def _frame(position: tuple[int, int], colour: str) -> dict[str, object]:
    across, down = position
    corners = {"x0": across - 0.5, "x1": across + 0.5, "y0": down - 0.5, "y1": down + 0.5}
    return {"type": "rect", "line": {"color": colour, "width": 4}, **corners}


def shades(sizes: Floats, is_right: np.ndarray) -> Floats:
    """Right cells run from 0 to 1 and wrong ones from 0 to −1, on separate scales, so neither washes out."""
    right, wrong = sizes * is_right, sizes * ~is_right
    return np.sqrt(right / (right.max() or 1)) - np.sqrt(wrong / (wrong.max() or 1))


def _font_size(classes: int) -> int:
    if classes <= 5:
        return 15
    return 12 if classes <= 12 else 10


def _grid(
    labels: list[str],
    shade: Floats,
    cells: list[tuple[str, str]],
    options: HeatmapOptions,
    chosen: tuple[int, int] | None,
) -> Figure:
    step = -1 if options.reverse else 1
    rows, columns = (list(range(count))[::step] for count in shade.shape)
    size = len(columns)

    position = partial(options.position, shape=(len(rows), len(columns)))
    x, y = map(list, zip(*(position(*place) for place in np.ndindex(*shade.shape)), strict=True))
    arranged = shade[np.ix_(rows, columns)]
    colours = [
        [0, tint(WRONG, 0.6)],
        [0.499, tint(WRONG, 0.08)],
        [0.5, tint(NEUTRAL, 0.07)],
        [0.501, tint(RIGHT, 0.08)],
        [1, tint(RIGHT, 0.55)],
    ]
    heat = {
        "type": "heatmap",
        "z": (arranged.T if options.truth_on_columns else arranged).round(3).tolist(),
        "colorscale": colours,
        "zmin": -1,
        "zmax": 1,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
        "hoverinfo": "skip",
    }
    # An unseen marker on each cell carries its text.
    markers = {
        "type": "scatter",
        "mode": "markers+text",
        "x": x,
        "y": y,
        "text": [cell[0] for cell in cells],
        "textfont": {"size": _font_size(size), "weight": 600},
        "hovertext": [cell[1] for cell in cells],
        "hoverinfo": "text",
        "marker": {"opacity": 0, "color": NEUTRAL},
        "showlegend": False,
    }
    names = told_apart(list(map(worded, labels)), 20)
    true_side = _("True class"), [names[place] for place in rows]
    predicted_side = _("Predicted class"), [names[place] for place in columns]
    top, left = (true_side, predicted_side) if options.truth_on_columns else (predicted_side, true_side)
    return figure(
        [heat, markers],
        label_axis(*top, 30, side="top"),
        label_axis(*left, 30, range=[len(left[1]) - 0.5, -0.5]),
        min(620, 250 + 26 * size),
        hoverdistance=-1,
        shapes=[] if chosen is None else [_frame(position(*chosen), NEUTRAL)],
    )
