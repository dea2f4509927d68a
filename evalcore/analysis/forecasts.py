"""A forecast's series over time, and how its quantiles came out."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from evalcore.analysis.model import Analysis
from evalcore.stats.estimate import Interval
from evalcore.stats.intervals import share_interval
from evalcore.stats.sampling import sampling
from evalcore.tables.table import HORIZON
from evalcore.tasks.forecast import Forecast
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Floats, Ints
from evalcore.util.cache import cached
from evalcore.util.label_sets import combinations_of

_MOST_SERIES, _MOST_STEPS = 1_000, 1_000


@dataclass(frozen=True)
class Series:
    """`rows` are in the order of their `times`, which count days if they `are_dates`."""

    name: str
    rows: Forecast
    times: Floats
    are_dates: bool


def series_in(analysis: Analysis) -> dict[str, Ints]:
    """Each series' rows, the one with the largest values first. They are single rows, so not every reader gets them."""
    roles = analysis.dataset.roles
    if (
        analysis.rows.steps is None
        or not analysis.shows_rows
        or not {roles.time, *roles.series} <= set(analysis.other_columns)
    ):
        return {}
    return _series_in(analysis.rows, roles.series)


@cached
def _series_in(rows: Predictions, names: tuple[str, ...]) -> dict[str, Ints]:
    columns = [rows.table[name] for name in names]
    if not columns:
        return {"": np.arange(len(rows))}
    code, first = combinations_of([rows.own(c.levels.codes).astype(np.int64) + 1 for c in columns], 2**31)
    members = np.split(np.argsort(code, kind="stable"), np.cumsum(np.bincount(code))[:-1])
    largest_first = np.argsort(-np.bincount(code, np.abs(rows.truth)), kind="stable")[:_MOST_SERIES]
    return {" / ".join(c.text(int(rows.places(first)[n])) for c in columns): members[n] for n in largest_first}


def chosen_series(analysis: Analysis[Forecast]) -> Series | None:
    """Of several forecasts for one time, it has the one made last."""
    if not (each := series_in(analysis)):
        return None
    rows, roles = analysis.rows, analysis.dataset.roles
    assert rows.steps is not None and roles.time is not None
    name = analysis.view.label if analysis.view.label in each else next(iter(each))
    picked = each[name]
    if roles.cutoff is not None:
        picked = picked[np.argsort(-rows.table[roles.cutoff].instants[rows.places(picked)], kind="stable")]
    picked = picked[np.unique(rows.steps[picked], return_index=True)[1]][-_MOST_STEPS:]
    time = rows.table[roles.time]
    return Series(name, rows.take(picked), time.instants[rows.places(picked)], time.kind == "date")


def has_horizons(analysis: Analysis) -> bool:
    return analysis.rows.steps is not None and HORIZON in analysis.other_columns


@cached
def shares_below(rows: Forecast) -> dict[float, tuple[float, Interval]]:
    """For each quantile, the share of true values under it. A tie counts half."""
    found = {}
    for level, values in sorted(rows.quantiles.items()):
        share = rows.mean((rows.truth < values) + (rows.truth == values) / 2)
        found[level] = share, share_interval(share, sampling(rows).share_size(partial(np.less, rows.truth, values)))
    return found
