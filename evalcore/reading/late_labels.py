"""Rows whose truth is yet to come: whether they differ from the others, and when a file has caught up on them."""

import math
from collections.abc import Sequence

import numpy as np

from evalcore.errors import InputError
from evalcore.reading.joining import align
from evalcore.tables.column import Column
from evalcore.tasks.classification import Classification
from evalcore.tasks.predictions import Predictions
from evalcore.tasks.row_set import arrays_in
from evalcore.util.arrays import Bools, Floats, Ints, largest, spaced

_CLEAR = 4  # standard errors between the rows with a truth and those without
_MATTERS = 0.02  # standard deviations between the rows with a truth and all rows
_MOST_ROWS = 200_000
_MOST_SIGNALS = 10


def were_selected(rows: Predictions, lacks_truth: Bools, has_output: Bools) -> bool:
    """Whether a classifier's outputs differ between the rows with a truth and those without. `rows` still has gaps."""
    if not isinstance(rows, Classification) or not lacks_truth.any():
        return False
    sample = spaced(len(rows), _MOST_ROWS)
    sample = sample[has_output[sample]]
    signals = [score[sample] for score in list(rows.scores.values())[:_MOST_SIGNALS]]
    if isinstance(rows.predicted, np.ndarray):
        answers = rows.predicted[sample]
        signals += [(answers == code).astype(float) for code in range(min(len(rows.answers), _MOST_SIGNALS))]
    counts = np.ones(len(sample)) if rows.counts is None else np.nan_to_num(rows.counts[sample])
    return any(_differs(signal, ~lacks_truth[sample], counts) for signal in signals)


def were_strays_selected(outputs: Sequence[Column], places: Ints) -> bool:
    """The same for a file of predictions, of which the truth's own file has only the lines at these `places`."""
    has_truth = np.zeros(len(outputs[0]), bool)
    has_truth[places[places >= 0]] = True
    sample = spaced(len(has_truth), _MOST_ROWS)
    signals: list[Floats] = []
    for column in (column.pick(sample) for column in outputs[:_MOST_SIGNALS]):
        if column.kind == "number":
            signals.append(column.numbers())
        else:
            signals += [(column.levels.codes == code) * 1.0 for code in largest(column.levels.sizes, _MOST_SIGNALS)]
    return any(
        _differs(np.where(np.isfinite(signal), signal, 0), has_truth[sample], np.isfinite(signal) * 1.0)
        for signal in signals
    )


def _differs(signal: Floats, has_truth: Bools, counts: Floats) -> bool:
    size, labelled = counts.sum(), counts[has_truth].sum()
    if not 0 < labelled < size:
        return False
    deviations = signal - signal @ counts / size
    spread = math.sqrt(deviations**2 @ counts / size)
    shift = abs(deviations[has_truth] @ counts[has_truth]) / labelled
    return bool(shift > spread * max(_MATTERS, _CLEAR * math.sqrt(1 / labelled - 1 / size)))


def lines_before(new: Predictions, old: Predictions) -> Ints | None:
    """If the new rows are the old ones with more truths: for each line of the new table, its line in the old, or −1."""
    are_as_many = new.size + new.left_out.size == old.size + old.left_out.size
    if not (are_as_many and new.size > old.size and new.left_out.skipped >= old.left_out.skipped):
        return None
    try:
        places = align(new.table, old.table, (), asks=False).places
    except InputError:
        return None
    lines = np.arange(len(new.table)) if places is None else places
    new_row_at = np.full(len(old.table) + 1, -1)  # the extra entry serves the line −1
    new_row_at[new.own(lines)] = np.arange(len(new))
    same_rows = old.own(new_row_at[:-1])
    return lines if (same_rows >= 0).all() and _have_same_outputs(new.take(same_rows), old) else None


def _have_same_outputs(new: Predictions, old: Predictions) -> bool:
    ours, theirs = (
        [
            array
            for name, values in rows.row_arrays().items()
            if name in rows.output_fields()
            for array in arrays_in(values)
        ]
        for rows in (new, old)
    )
    return len(ours) == len(theirs) and not any((one != other).any() for one, other in zip(ours, theirs, strict=True))
