"""Single cases: their texts, a weak slice's typical ones, and a case's neighbours."""

from itertools import islice

import numpy as np

from evalcore.analysis.groups.keywords import is_prose
from evalcore.analysis.model import Analysis
from evalcore.analysis.slices import Slice
from evalcore.data.roles import NONE
from evalcore.stats.summary import Summary
from evalcore.tables.conditions import matching_all
from evalcore.tables.table import CLUSTER
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Bools, Ints, largest, spaced

_MOST_TEXTS = 3  # columns shown whole for one case
_COLUMNS_TRIED = 200  # for prose; a wider file holds mostly numbers
SHOWN_EXAMPLES = 6


def text_columns(analysis: Analysis) -> list[str]:
    """Those that are worth reading whole: the texts that the model was given, and its raw answers."""
    table, dataset = analysis.dataset.table, analysis.dataset
    model_roles = [model for model in dataset.roles.models if model.name == analysis.original.name]
    is_extracted = dataset.roles.extract not in (None, NONE)
    answers = [
        name for model in model_roles for name in model.prediction if is_extracted and name in analysis.row_columns
    ]
    inputs = (
        name for name in analysis.row_columns[:_COLUMNS_TRIED] if name not in dataset.used and name not in table.derived
    )
    return [*islice((name for name in inputs if is_prose(table[name])), _MOST_TEXTS), *answers]


def _inside(rows: Predictions, weak: Slice) -> Bools:
    return rows.own(matching_all(weak.conditions, rows.table))


def typical_rows(analysis: Analysis, weak: Slice) -> Ints:
    """A few of a slice's wrong rows: the most central if it is a cluster, and otherwise any."""
    rows, embedding = analysis.rows, analysis.dataset.embedding
    picked = np.flatnonzero(_inside(rows, weak) & analysis.summary.is_wrong)
    if embedding is not None and CLUSTER in weak.columns:
        return picked[largest(embedding.typicality(rows.places(picked)), SHOWN_EXAMPLES)]
    return picked[spaced(len(picked), SHOWN_EXAMPLES)]


def neighbours(analysis: Analysis, summary: Summary, row: int) -> Ints:
    """The rows in view that lie nearest in the embedding."""
    if (embedding := analysis.dataset.embedding) is None:
        return np.empty(0, np.intp)
    places = summary.rows.places(np.arange(len(summary.rows)))
    return embedding.nearest(int(places[row]), places, SHOWN_EXAMPLES)
