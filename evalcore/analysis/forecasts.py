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

_MOST_SERIES = 1_000  # in the list to choose from
_MOST_STEPS = 5_000  # in a plot, which shows the latest


@dataclass(frozen=True)
class Series:
    """`rows` are in the order of their `times`, which count days if they `are_dates`. `steps` counts all its times."""

    name: str
    rows: Forecast
    times: Floats
    are_dates: bool
    steps: int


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
    column_codes = [rows.own(column.levels.codes).astype(np.int64) + 1 for column in columns]  # a blank is −1
    series, first_rows = combinations_of(column_codes, 2**31)
    members = np.split(np.argsort(series, kind="stable"), np.cumsum(np.bincount(series))[:-1])
    largest_first = np.argsort(-np.bincount(series, np.abs(rows.truth)), kind="stable")[:_MOST_SERIES]
    first_places = rows.places(first_rows)
    return {
        " / ".join(column.text(int(first_places[code])) for column in columns): members[code] for code in largest_first
    }


def chosen_series(analysis: Analysis[Forecast]) -> Series | None:
    """The series that the view names, or else the largest. Of several forecasts for a time, it has the last made."""
    all_series = series_in(analysis)
    if not all_series:
        return None
    rows, roles = analysis.rows, analysis.dataset.roles
    assert rows.steps is not None and roles.time is not None
    name = analysis.view.label if analysis.view.label in all_series else next(iter(all_series))
    picked = all_series[name]
    if roles.cutoff is not None:
        picked = picked[np.argsort(-rows.table[roles.cutoff].instants[rows.places(picked)], kind="stable")]
    picked = picked[np.unique(rows.steps[picked], return_index=True)[1]]
    time, shown = rows.table[roles.time], picked[-_MOST_STEPS:]
    return Series(name, rows.take(shown), time.instants[rows.places(shown)], time.kind == "date", len(picked))


def has_horizons(analysis: Analysis) -> bool:
    return analysis.rows.steps is not None and HORIZON in analysis.other_columns


@cached
def shares_below(rows: Forecast) -> dict[float, tuple[float, Interval]]:
    """For each quantile, the share of true values under it. Ties count on whichever side is nearer its level."""
    shares = {}
    for level, values in sorted(rows.quantiles.items()):
        share = min(max(level, rows.mean(rows.truth < values)), rows.mean(rows.truth <= values))
        shares[level] = share, share_interval(share, sampling(rows).share_size(partial(np.less, rows.truth, values)))
    return shares
