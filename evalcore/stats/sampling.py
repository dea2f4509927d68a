"""How the rows were drawn, and so how much a figure would vary. Every variance, resample and fold comes from here."""

from evalcore.stats.row_sampling import Sampling
from evalcore.stats.time_sampling import TimeSampling, UnitsInTimeSampling
from evalcore.stats.unit_sampling import UnitSampling
from evalcore.tasks.predictions import Predictions
from evalcore.util.cache import cached


@cached
def sampling(rows: Predictions) -> Sampling:
    if rows.steps is not None and rows.units is not None:
        return UnitsInTimeSampling(rows)
    if rows.steps is not None:
        return TimeSampling(rows)
    if rows.units is not None:
        return UnitSampling(rows)
    return Sampling(rows)
