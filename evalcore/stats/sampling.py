"""How the rows were drawn, and so how much a figure would vary. Every variance, resample and fold comes from here."""

from evalcore.data.predictions import Predictions
from evalcore.stats.row_sampling import Sampling
from evalcore.stats.unit_sampling import UnitSampling
from evalcore.util.cache import cached


@cached
def sampling(rows: Predictions) -> Sampling:
    return Sampling(rows) if rows.units is None else UnitSampling(rows)
