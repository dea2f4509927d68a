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

_MOST_TEXTS = 3  # columns shown whole for one case
_LONG_TEXT = 60  # characters, which no longer fit a table's cell
_COLUMNS_TRIED = 200  # for prose; a wider file holds mostly numbers
_TEXTS_TRIED = 200  # of a column, to tell whether it is prose
_WORD_ROWS = 4_000  # sampled inside a cluster and outside it, since splitting texts is slow
_MOST_WORDS = 10
_DISTINCTIVE_Z = 4  # high, because every word of the cluster is tested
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
    return [*islice((name for name in inputs if _is_prose(table[name])), _MOST_TEXTS), *answers]


@cached
def _is_prose(column: Column) -> bool:
    if column.is_typed_number or isinstance(column, OpaqueColumn):
        return False
    texts = column.sample.levels.texts[:_TEXTS_TRIED]
    sentences = sum(len(text) > _LONG_TEXT and " " in text for text in texts)
    return profile(column).is_free_text or sentences > len(texts) / 2


def _inside(rows: Predictions, weak: Slice) -> Bools:
    return rows.own(matching_all(weak.conditions, rows.table))


def typical_rows(analysis: Analysis, weak: Slice) -> Ints:
    """A few of a slice's wrong rows: the most central if it is a cluster, and otherwise any."""
    rows, embedding = analysis.rows, analysis.dataset.embedding
    picked = np.flatnonzero(_inside(rows, weak) & analysis.summary.is_wrong)
    if embedding is not None and CLUSTER in weak.columns:
        return picked[largest(embedding.typicality(rows.places(picked)), SHOWN_EXAMPLES)]
    return picked[spaced(len(picked), SHOWN_EXAMPLES)]


def distinctive_words(analysis: Analysis, weak: Slice, most: int = 5) -> list[str]:
    """For a cluster, the words that set its texts apart. Each is in enough rows not to give a single one away."""
    table = analysis.dataset.table
    if CLUSTER not in weak.columns:
        return []
    name = next((n for n in analysis.other_columns if n not in table.derived and _is_prose(table[n])), None)
    if name is None:
        return []
    return _distinctive(analysis.rows, weak.conditions, name, inside=_inside(analysis.rows, weak))[:most]


@cached_recently
def _distinctive(rows: Predictions, conditions: object, name: str, *, inside: Bools) -> list[str]:
    """The words that the G test finds commoner inside than outside. `conditions` stands for `inside` in the cache."""
    samples = [part[spaced(len(part), _WORD_ROWS)] for part in (np.flatnonzero(inside), np.flatnonzero(~inside))]
    uses_inside, uses_outside = (word_counts(rows.table[name], rows.places(sample)) for sample in samples)
    words = sorted(word for word, count in uses_inside.items() if count >= SMALLEST_GROUP)
    size_inside, size_outside = (np.array(max(len(sample), 1)) for sample in samples)
    rate_inside = np.array([uses_inside[word] for word in words]) / size_inside
    rate_outside = np.array([uses_outside[word] for word in words]) / size_outside
    z = binomial_evidence(size_inside, rate_inside, size_outside, rate_outside)
    return [words[place] for place in largest(z, _MOST_WORDS) if z[place] > _DISTINCTIVE_Z]


def neighbours(analysis: Analysis, summary: Summary, row: int) -> Ints:
    """The rows in view that lie nearest in the embedding."""
    if (embedding := analysis.dataset.embedding) is None:
        return np.empty(0, np.intp)
    places = summary.rows.places(np.arange(len(summary.rows)))
    return embedding.nearest(int(places[row]), places, SHOWN_EXAMPLES)
