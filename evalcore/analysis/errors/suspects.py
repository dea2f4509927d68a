"""The rows whose label may be the mistake, and how many labels are likely to be wrong."""

import numpy as np

from evalcore.stats.label_noise import noise_rate
from evalcore.stats.subsample import Subsample
from evalcore.stats.summary import Summary
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Bools, Floats
from evalcore.util.cache import cached, cached_recently

_MOST_CELLS, _FEWEST_ROWS = 300_000, 2_000  # rows × classes in the sample that the estimate rests on

Rivals = tuple[Summary, ...]  # the other models' decisions


@cached_recently
def suspicion(summary: Summary, rivals: Rivals = ()) -> Floats:
    """The best other label's score minus the given label's, as the mean over the models that have the row."""
    total, voters = _votes(summary, rivals)
    return (_margins(summary) + total) / (1 + voters)


def suspects(summary: Summary, rivals: Rivals = ()) -> Bools:
    """Without probabilities, no row can be called surprising, and any for which another label scores higher is kept."""
    prefers_another, is_surprising = _margins(summary) > 0, _surprises(summary.rows)
    marks = prefers_another if is_surprising is None else is_surprising
    return marks & (_votes(summary, rivals)[0] >= 0)


@cached
def _surprises(rows: Predictions) -> Bools | None:
    return rows.is_surprising()


def has_surprises(rows: Predictions) -> bool:
    return _surprises(rows) is not None


@cached
def _margins(summary: Summary) -> Floats:
    return summary.rows.suspicion(summary)


@cached_recently
def _votes(summary: Summary, rivals: Rivals) -> tuple[Floats, Floats]:
    """For each row, the sum of the rivals' margins against its label, and how many of them have the row.

    A rival without probabilities gives 1 if it is wrong too, and −1 if it is right.
    """
    if not rivals:
        return np.zeros(1), np.zeros(1)
    total, voters = np.zeros((2, len(summary.rows.table)))
    for rival in rivals:
        places = rival.rows.places(np.arange(len(rival.rows)))
        total[places] += (
            np.clip(_margins(rival), -1, 1) if has_surprises(rival.rows) else np.where(rival.is_wrong, 1, -1)
        )
        voters[places] += 1
    return summary.rows.own(total), summary.rows.own(voters)


@cached
def wrong_labels(rows: Predictions) -> tuple[float, float] | None:
    """Two estimates of their number, the lower first. One takes the model's confidence as it is; one rescales it."""
    scored = [outcome.known for outcome in rows.outcomes() if outcome.known is not None]
    known = scored[0] if scored else np.ones(len(rows), bool)
    sample = Subsample.drawn(rows, [known], max(_MOST_CELLS // max(len(rows.classes), 1), _FEWEST_ROWS))
    if not len(sample) or (probabilities := rows.class_probabilities(sample.members)) is None:
        return None
    labels = rows.truth[sample.members]
    low, high = sorted(
        noise_rate(probabilities, labels, sample.counts, rescales=rescales) for rescales in (False, True)
    )
    return low * rows.size_of(known), high * rows.size_of(known)
