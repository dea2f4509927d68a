"""A Bayesian bootstrap of the counts, drawn from their few cells and not from the rows."""

import numpy as np

from evalcore.tasks.cells import Cells
from evalcore.tasks.counts import Counts
from evalcore.util.arrays import Floats, bincount, ratio
from evalcore.util.cache import cached

DRAWS = 2_000
_MOST_CELLS = 1_024  # that get draws of their own; time and memory grow with draws × cells
_SHARED_COLUMNS = _MOST_CELLS // 2  # of normal draws, which the cells of a larger table share
_FEW_CELLS = 64  # up to here, all the draws are cheap
_MANY_COUNTS = 1_000  # for each draw; from here, the drawn counts themselves take much memory


def gamma_draws(rng: np.random.Generator, sample_weight: Floats, squared_weight: Floats, draws: int) -> Floats:
    """Gamma totals with mean `sample_weight` and variance `squared_weight`.

    scale = variance / mean, and shape = mean / scale. Without weights, a cell of n rows is drawn as Gamma(n, 1).
    """
    scale = np.nan_to_num(ratio(squared_weight, sample_weight))
    shape = np.nan_to_num(ratio(sample_weight, scale)).round(9)  # NumPy draws differently on each side of 1
    return rng.standard_gamma(shape, (draws, len(sample_weight))) * scale


@cached
def resampled(observed: Cells, draws: int = DRAWS) -> list[Counts]:
    """Each model's counts over seeded draws of the cells: the Bayesian bootstrap (Rubin, 1981).

    It gives each row an exponential weight. Their sum over a cell is gamma, so it can be drawn directly.
    """
    cells, rng = observed.with_prior(), np.random.default_rng(0)
    size, width = len(cells.sample_weight), observed.width
    if size > _FEW_CELLS:
        draws //= 2 if width < _MANY_COUNTS else 4
    if size <= _MOST_CELLS:
        draw_column, scale = np.arange(size), np.ones(size)
        amounts = gamma_draws(rng, cells.sample_weight, cells.squared_weight, draws)
    else:
        # Cells share normal draws, each with a random sign, which on average keeps every variance and covariance.
        draw_column = np.argsort(np.argsort(-cells.squared_weight, kind="stable")) % _SHARED_COLUMNS
        scale = np.sqrt(cells.squared_weight) * rng.choice([-1, 1], size)
        amounts = rng.standard_normal((draws, _SHARED_COLUMNS))
    counts_by_model = []
    for model in range(1, len(observed.answers)):
        cell, slot = cells.slots(model)
        effects = np.bincount(draw_column[cell] * width + slot, scale[cell], amounts.shape[1] * width)
        totals = amounts @ effects.reshape(-1, width)
        del effects  # with thousands of labels, it is as large as the totals
        if size > _MOST_CELLS:
            means = bincount(slot, cells.sample_weight[cell], width)
            variances = bincount(slot, cells.squared_weight[cell], width)
            _make_gamma(totals, means, variances)
        counts_by_model.append(observed.as_counts(totals))
    return counts_by_model


def _make_gamma(noise: Floats, means: Floats, variances: Floats) -> None:
    """Turns normal noise into gamma totals, in place (Wilson and Hilferty, 1931).

    total = mean × (1 − variance / (9 mean²) + noise / (3 mean))³. Simply adding the noise and cutting it off at zero
    would raise small counts.
    """
    spread = np.nan_to_num(ratio(variances, 9 * means**2))
    noise *= np.nan_to_num(ratio(1, 3 * means))
    noise += 1 - spread
    np.maximum(noise, 0, out=noise)
    noise *= noise * noise
    noise *= means
