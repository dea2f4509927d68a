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
from evalcore.util.messages import message

_DIMENSIONS = 48  # longer vectors are projected, which keeps distances cheap
_SAMPLE_ROWS = 10_000  # on which the components and the centres are fitted
_MOST_CLUSTERS = 52  # named A to Z, and AA to ZZ
_CLUSTER_DIVISOR = 2.5  # √rows / 2.5 clusters: both their number and their size grow with the rows
_K_MEANS_ROUNDS = 20


class Embedding:
    """`vectors` gives a row of numbers for each row of the table, with NaN where it has none."""

    def __init__(self, vectors: Callable[[], Array]) -> None:
        self._vectors = vectors

    @cached_property
    def points(self) -> Array:
        """Long vectors are scaled to length 1, since their direction is what counts, and then reduced by PCA."""
        vectors = self._vectors().astype(np.float32)
        vectors[~np.isfinite(vectors).all(axis=1)] = np.nan
        if vectors.shape[1] <= _DIMENSIONS:
            return vectors
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)
        sample = self._sample(vectors)
        if len(sample) > 1:
            _, eigenvectors = np.linalg.eigh(np.cov(sample, rowvar=False))  # by rising eigenvalue
            axes = eigenvectors[:, -_DIMENSIONS:]
        else:
            axes = np.eye(vectors.shape[1], 2)
        return vectors @ axes.astype(np.float32)

    @staticmethod
    def _sample(vectors: Array) -> Array:
        with_vector = np.flatnonzero(~np.isnan(vectors[:, 0]))
        return vectors[with_vector[spaced(len(with_vector), _SAMPLE_ROWS)]]

    @cached_property
    def _clusters(self) -> tuple[Ints, Array]:
        """Each row's k-means cluster or −1, and its Euclidean distance from that cluster's centre."""
        from scipy.cluster.vq import kmeans2, vq  # slow to import

        progress.report(0, message("Clustering the embedding"))
        sample, has_vector = np.unique(self._sample(self.points), axis=0), ~np.isnan(self.points[:, 0])
        cluster, distance = np.full(len(has_vector), -1), np.full(len(has_vector), np.inf)
        if len(sample):
            clusters = min(int(np.clip(has_vector.sum() ** 0.5 / _CLUSTER_DIVISOR, 2, _MOST_CLUSTERS)), len(sample))
            with warnings.catch_warnings(action="ignore"):  # a cluster may end up empty
                centres, _ = kmeans2(sample.astype(float), clusters, _K_MEANS_ROUNDS, minit="++", rng=0)
            cluster[has_vector], distance[has_vector] = vq(self.points[has_vector], centres.astype(np.float32))
        return cluster, distance

    @cached
    def column(self) -> Column:
        cluster = self._clusters[0]
        names = [chr(ord("A") + code % 26) * (1 + code // 26) for code in range(cluster.max() + 1)]
        cells = pa.array(names, pa.string()).take(pa.array(cluster, mask=cluster < 0))
        return Column(CLUSTER, CLUSTER, pa.chunked_array([cells]), Spelling())

    def typicality(self, places: Ints) -> Array:
        """Minus the distance of each of these rows from its cluster's centre."""
        return -self._clusters[1][places]

    def nearest(self, place: int, among: Ints, count: int) -> Ints:
        """Positions in `among`, nearest first."""
        distance = np.square(self.points - self.points[place]).sum(axis=1)[among]
        distance[among == place] = np.nan
        closest = largest(np.nan_to_num(-distance, nan=-np.inf), count)
        return closest[~np.isnan(distance[closest])]
