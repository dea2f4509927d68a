"""The words that set each cluster's texts apart, by which a cluster is named."""

from collections import Counter

import numpy as np

from evalcore.stats.tests import binomial_evidence
from evalcore.tables.column import Column
from evalcore.tables.opaque import OpaqueColumn
from evalcore.tables.profile import profile, words_of
from evalcore.tables.table import CLUSTER
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import largest, spaced
from evalcore.util.cache import cached

_LONG_TEXT = 60  # characters, which no longer fit a table's cell
_TEXTS_TRIED = 200  # of a column, to tell whether it is prose
_SAMPLE_ROWS, _CHARACTERS_READ = 12_000, 1_000  # since splitting texts is slow
_FEWEST_USES = 10  # so that no word gives a single text away
_MOST_WORDS = 3
_DISTINCTIVE_Z = 4  # high, because every word of the cluster is tested


@cached
def is_prose(column: Column) -> bool:
    if column.is_typed_number or isinstance(column, OpaqueColumn):
        return False
    texts = column.sample.levels.texts[:_TEXTS_TRIED]
    sentences = sum(len(text) > _LONG_TEXT and " " in text for text in texts)
    return profile(column).is_free_text or sentences > len(texts) / 2


@cached
def cluster_keywords(rows: Predictions, text_column: str) -> dict[str, tuple[str, ...]]:
    """For each cluster, the words that the G test finds commoner in it than in the others."""
    places = rows.places(spaced(len(rows), _SAMPLE_ROWS))
    clusters, texts = (rows.table[name].pick(places).texts.to_pylist() for name in (CLUSTER, text_column))
    sizes = Counter(clusters)
    uses: dict[str, Counter[str]] = {cluster: Counter() for cluster in sizes}
    for cluster, text in zip(clusters, texts, strict=True):
        uses[cluster].update(words_of((text or "")[:_CHARACTERS_READ]))
    in_all = sum(uses.values(), Counter[str]())
    keywords = {}
    for cluster, size in sizes.items():
        words = sorted(word for word, count in uses[cluster].items() if count >= _FEWEST_USES)
        inside, total = (np.array([counts[word] for word in words]) for counts in (uses[cluster], in_all))
        others = max(len(places) - size, 1)
        z = binomial_evidence(np.array(size), inside / size, np.array(others), (total - inside) / others)
        keywords[cluster] = tuple(words[place] for place in largest(z, _MOST_WORDS) if z[place] > _DISTINCTIVE_Z)
    return keywords
