"""A Bayesian bootstrap of the counts, drawn from their few cells and not from the rows."""

import numpy as np

from evalcore.tasks.cells import Cells
from evalcore.tasks.counts import Counts
from evalcore.util.arrays import Floats, bincount, ratio
from evalcore.util.cache import cached

DRAWS = 2_000
_MOST_CELLS = 1_024


def gamma_draws(rng: np.random.Generator, sample_weight: Floats, squared_weight: Floats, draws: int) -> Floats:
    """Totals with mean `sample_weight` and variance `squared_weight`."""
    scale = np.nan_to_num(ratio(squared_weight, sample_weight))
    shape = np.nan_to_num(ratio(sample_weight, scale)).round(9)  # NumPy draws differently on each side of 1
    return rng.standard_gamma(shape, (draws, len(sample_weight))) * scale


@cached
def resampled(observed: Cells, draws: int = DRAWS) -> list[Counts]:
    """Each model's counts over seeded draws of the cells: a Bayesian bootstrap."""
    cells, rng = observed.with_prior(), np.random.default_rng(0)
    size, width = len(cells.sample_weight), observed.width
    draws = draws if size <= 64 else draws // 2 if width < 1_000 else draws // 4
    if size <= _MOST_CELLS:
        group, scale = np.arange(size), np.ones(size)
        amounts = gamma_draws(rng, cells.sample_weight, cells.squared_weight, draws)
    else:
        # Cells share normal draws, each with a random sign, which on average keeps every variance and covariance.
        group = np.argsort(np.argsort(-cells.squared_weight, kind="stable")) % (_MOST_CELLS // 2)
        scale = np.sqrt(cells.squared_weight) * rng.choice([-1, 1], size)
        amounts = rng.standard_normal((draws, _MOST_CELLS // 2))
    found = []
    for model in range(1, len(observed.answers)):
        cell, slot = cells.slots(model)
        effects = np.bincount(group[cell] * width + slot, scale[cell], amounts.shape[1] * width)
        totals = amounts @ effects.reshape(-1, width)
        del effects  # with thousands of labels, it is as large as the totals
        if size > _MOST_CELLS:
            _make_gamma(totals, *(bincount(slot, x[cell], width) for x in (cells.sample_weight, cells.squared_weight)))
        found.append(observed.as_counts(totals))
    return found


def _make_gamma(noise: Floats, means: Floats, variances: Floats) -> None:
    """Normal noise into gamma totals, in place (Wilson and Hilferty). Cut off at zero, it would raise small counts."""
    spread = np.nan_to_num(ratio(variances, 9 * means**2))
    noise *= np.nan_to_num(ratio(1, 3 * means))
    noise += 1 - spread
    np.maximum(noise, 0, out=noise)
    noise *= noise * noise
    noise *= means
