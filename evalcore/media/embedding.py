"""A vector for each row: its clusters, found without looking at any answer, and its nearest neighbours."""

import warnings
from collections.abc import Callable

import numpy as np
import pyarrow as pa

from evalcore.tables.column import Column, Spelling
from evalcore.tables.table import CLUSTER
from evalcore.util import progress
from evalcore.util.arrays import Array, Ints, largest, spaced
from evalcore.util.cache import cached, cached_property

_DIMENSIONS = 48
_SAMPLE_ROWS = 10_000


class Embedding:
    """`vectors` gives a row of numbers for each row of the table, with NaN where it has none."""

    def __init__(self, vectors: Callable[[], Array]) -> None:
        self._vectors = vectors

    @cached_property
    def points(self) -> Array:
        """On their main components. Long vectors are first scaled to length 1, since their direction is what counts."""
        vectors = self._vectors().astype(np.float32)
        vectors[~np.isfinite(vectors).all(axis=1)] = np.nan
        if vectors.shape[1] <= _DIMENSIONS:
            return vectors
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)
        some = self._sample(vectors)
        axes = (
            np.linalg.eigh(np.cov(some, rowvar=False))[1][:, -_DIMENSIONS:]
            if len(some) > 1
            else np.eye(vectors.shape[1], 2)
        )
        return vectors @ axes.astype(np.float32)

    @staticmethod
    def _sample(vectors: Array) -> Array:
        known = np.flatnonzero(~np.isnan(vectors[:, 0]))
        return vectors[known[spaced(len(known), _SAMPLE_ROWS)]]

    @cached_property
    def _clusters(self) -> tuple[Ints, Array]:
        """Each row's cluster or −1, and its distance from that cluster's centre."""
        from scipy.cluster.vq import kmeans2, vq  # slow to import

        progress.report(0, "Clustering the embedding")
        some, is_known = np.unique(self._sample(self.points), axis=0), ~np.isnan(self.points[:, 0])
        cluster, distance = np.full(len(is_known), -1), np.full(len(is_known), np.inf)
        if len(some):
            size = min(int(np.clip(is_known.sum() ** 0.5 / 2.5, 2, 52)), len(some))
            with warnings.catch_warnings(action="ignore"):  # a cluster may end up empty
                centres, _ = kmeans2(some.astype(float), size, 20, minit="++", rng=0)
            cluster[is_known], distance[is_known] = vq(self.points[is_known], centres.astype(np.float32))
        return cluster, distance

    @cached
    def column(self) -> Column:
        cluster = self._clusters[0]
        names = [chr(ord("A") + code % 26) * (1 + code // 26) for code in range(cluster.max() + 1)]
        cells = pa.array(names, pa.string()).take(pa.array(cluster, mask=cluster < 0))
        return Column(CLUSTER, CLUSTER, pa.chunked_array([cells]), Spelling())

    def typicality(self, places: Ints) -> Array:
        return -self._clusters[1][places]

    def nearest(self, place: int, among: Ints, count: int) -> Ints:
        """Positions in `among`, nearest first."""
        distance = np.square(self.points - self.points[place]).sum(axis=1)[among]
        distance[among == place] = np.nan
        found = largest(np.nan_to_num(-distance, nan=-np.inf), count)
        return found[~np.isnan(distance[found])]
