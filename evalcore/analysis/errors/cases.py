"""Single cases: their texts, what a weak slice's cases share, and a case's neighbours."""

from itertools import islice

import numpy as np

from evalcore.analysis.model import Analysis
from evalcore.analysis.slices.facets import word_counts
from evalcore.analysis.slices.findings import Slice
from evalcore.analysis.slices.population import SMALLEST_GROUP
from evalcore.data.roles import NONE
from evalcore.stats.summary import Summary
from evalcore.stats.tests import binomial_evidence
from evalcore.tables.column import Column
from evalcore.tables.conditions import matching_all
from evalcore.tables.opaque import OpaqueColumn
from evalcore.tables.profile import profile
from evalcore.tables.table import CLUSTER
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Bools, Ints, largest, spaced
from evalcore.util.cache import cached, cached_recently

_MOST_TEXTS = 3
_LONG_TEXT = 60
_WORD_ROWS = 4_000
SHOWN_EXAMPLES = 6


def text_columns(analysis: Analysis) -> list[str]:
    """Those that are worth reading whole: the texts that the model was given, and its raw answers."""
    table, dataset = analysis.dataset.table, analysis.dataset
    own = [model for model in dataset.roles.models if model.name == analysis.original.name]
    is_extracted = dataset.roles.extract not in (None, NONE)
    answers = [name for model in own for name in model.prediction if is_extracted and name in analysis.row_columns]
    inputs = (name for name in analysis.row_columns[:200] if name not in dataset.used and name not in table.derived)
    return [*islice((name for name in inputs if _is_prose(table[name])), _MOST_TEXTS), *answers]


@cached
def _is_prose(column: Column) -> bool:
    if column.is_typed_number or isinstance(column, OpaqueColumn):
        return False
    texts = column.sample.levels.texts[:200]
    return profile(column).is_free_text or 2 * sum(len(text) > _LONG_TEXT and " " in text for text in texts) > len(
        texts
    )


def _inside(rows: Predictions, found: Slice) -> Bools:
    return rows.own(matching_all(found.conditions, rows.table))


def typical_rows(analysis: Analysis, found: Slice) -> Ints:
    """A few of a slice's wrong rows: the most central if it is a cluster, and otherwise any."""
    rows, embedding = analysis.rows, analysis.dataset.embedding
    picked = np.flatnonzero(_inside(rows, found) & analysis.summary.is_wrong)
    if embedding is not None and CLUSTER in found.columns:
        return picked[largest(embedding.typicality(rows.places(picked)), SHOWN_EXAMPLES)]
    return picked[spaced(len(picked), SHOWN_EXAMPLES)]


def distinctive_words(analysis: Analysis, found: Slice, most: int = 5) -> list[str]:
    """For a cluster, the words that set its texts apart. Each stands in enough rows to tell about none."""
    table = analysis.dataset.table
    if CLUSTER not in found.columns:
        return []
    name = next((n for n in analysis.other_columns if n not in table.derived and _is_prose(table[n])), None)
    return (
        []
        if name is None
        else _distinctive(analysis.rows, found.conditions, name, inside=_inside(analysis.rows, found))[:most]
    )


@cached_recently
def _distinctive(rows: Predictions, conditions: object, name: str, *, inside: Bools) -> list[str]:
    parts = [part[spaced(len(part), _WORD_ROWS)] for part in (np.flatnonzero(inside), np.flatnonzero(~inside))]
    ours, theirs = (word_counts(rows.table[name], rows.places(part)) for part in parts)
    words = sorted(word for word, count in ours.items() if count >= SMALLEST_GROUP)
    n, m = (np.array(max(len(part), 1)) for part in parts)
    z = binomial_evidence(n, np.array([ours[w] for w in words]) / n, m, np.array([theirs[w] for w in words]) / m)
    return [words[place] for place in largest(z, 10) if z[place] > 4]


def neighbours(analysis: Analysis, summary: Summary, row: int) -> Ints:
    """The rows in view that lie nearest in the embedding."""
    if (embedding := analysis.dataset.embedding) is None:
        return np.empty(0, np.intp)
    places = summary.rows.places(np.arange(len(summary.rows)))
    return embedding.nearest(int(places[row]), places, SHOWN_EXAMPLES)
