"""A regression's rows as series in time, with the naive forecast and the horizon of each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import prod

import numpy as np
import pyarrow as pa

from evalcore.data.roles import NONE, Roles
from evalcore.dataset import Dataset
from evalcore.errors import AmbiguousError, InputError, Notice
from evalcore.reading.experiment.blanks import check_not_blank
from evalcore.reading.guessing.quantiles import PROPHETS, PROPHETS_LEVEL
from evalcore.reading.labels.codebook import without_missing
from evalcore.stats.time_sampling import FEWEST_STEPS
from evalcore.tables.column import Column, Spelling
from evalcore.tables.opaque import OpaqueColumn
from evalcore.tables.table import HORIZON, Table
from evalcore.tables.vocabulary import CUTOFF_HEADERS
from evalcore.tasks.forecast import Forecast
from evalcore.tasks.predictions import Predictions
from evalcore.tasks.regression import Regression
from evalcore.util.arrays import Floats, Ints, distinct
from evalcore.util.label_sets import combinations_of
from evalcore.util.messages import message, message_in
from evalcore.util.wording import counted, quoted, sentences

_STEP, _DAY = message_in("time step", "step"), message_in("time step", "day")
# A step in days, with its name and its usual season.
_STEPS = {
    1 / 24: (message_in("time step", "hour"), 24),
    1: (_DAY, 7),
    7: (message_in("time step", "week"), 52),
    30.437: (message_in("time step", "month"), 12),
    91.31: (message_in("time step", "quarter"), 4),
    365.25: (message_in("time step", "year"), 1),
}
_MOST_STEPS = 50_000_000
_STEP_QUANTILE = 0.3  # of the gaps between times; a low one, since missing times lengthen some gaps
_GAP_TOLERANCE = 0.12  # months differ in length by about a tenth
_CALENDAR_TOLERANCE = 0.09  # lets 28 days count as a month
_REGULAR_SHARE = 0.7  # of gaps that must be one step; weekends leave four in five
_LONGEST_DAILY_CYCLE_STEP = 0.6  # in days; a shorter step has the day as its season
_DAYS_FROM_MONDAY = 3  # day 0, 1 January 1970, was a Thursday
_MOST_DAYS_WITHOUT_WEEKEND_BY_CHANCE = 10
_UNIQUE_SHARE = 0.999  # not all, since an hour repeats when the clocks go back
_SAMPLE_ROWS = 2_000  # the size of `Column.sample`
# These bound the search for the time and the series in a wide table.
_MOST_COLUMNS_TRIED = 40
_MOST_TIMES_TRIED = 2
_MOST_COLUMNS_PAIRED = 6


@dataclass(frozen=True)
class _Clock:
    """Turns times into whole steps. A calendar without weekends counts working days."""

    start: float
    length: float
    noun: str
    season: int
    is_regular: bool
    skips_weekends: bool = False

    @classmethod
    def of(cls, column: Column) -> "_Clock":
        times = distinct(column.instants)
        times = times[np.isfinite(times)]
        gaps = np.diff(times) if len(times) > 1 else np.ones(1)
        length = float(np.quantile(gaps, _STEP_QUANTILE, method="lower"))
        regular_share = np.mean(np.abs(gaps / length - 1) < _GAP_TOLERANCE)
        is_regular = bool(len(times) >= FEWEST_STEPS and regular_share >= _REGULAR_SHARE)
        noun, season = _STEP, 1
        if column.kind == "date":
            length, noun, season = _calendar_step(length)
        if noun == _DAY and len(times) > _MOST_DAYS_WITHOUT_WEEKEND_BY_CHANCE:
            weekdays = (times + _DAYS_FROM_MONDAY) % 7
            if (weekdays < 5).all():
                return cls(times[0], 1, message_in("time step", "working day"), 5, is_regular, skips_weekends=True)
        return cls(times[0] if len(times) else 0, length, noun, season, is_regular)

    def steps(self, times: Floats) -> Floats:
        if self.skips_weekends:
            return _working_days(times) - _working_days(np.array([self.start]))
        return np.round((times - self.start) / self.length)


def _calendar_step(days: float) -> tuple[float, str, int]:
    """The exact length, the name and the usual season of a step of about this many days."""
    for length, (noun, season) in _STEPS.items():
        if abs(days / length - 1) < _CALENDAR_TOLERANCE:
            return length, noun, season
    return days, _STEP, round(1 / days) if days < _LONGEST_DAILY_CYCLE_STEP else 1


def _working_days(times: Floats) -> Floats:
    """Counted from a Monday. A weekend counts as its Friday."""
    weeks, weekdays = np.divmod(times // 1 + _DAYS_FROM_MONDAY, 7)
    days: Floats = 5 * weeks + np.minimum(weekdays, 4)
    return days


def with_time(dataset: Dataset, *, asks: bool) -> Dataset:
    roles, first = dataset.roles, dataset.model(None)
    if not isinstance(first, Regression):
        if roles.time not in (None, NONE):
            raise InputError(
                message("Only a forecast of numbers has a time. Group the rows by that column instead."), time=[NONE]
            )
        return dataset
    if asks and roles.time != NONE:
        roles = _completed(dataset, roles)
    if roles.time not in (None, NONE):
        dataset = _timed(replace(dataset, roles=roles))
    forecast = dataset.model(None)
    if not isinstance(forecast, Forecast):
        return dataset
    is_prophets = any(name == f"{PROPHETS}_lower" for model in roles.models for _, name in model.quantiles)
    if not is_prophets or forecast.band_level != PROPHETS_LEVEL:
        return dataset
    assumed = Notice(
        message("The band is taken to be for 80%, as Prophet's is by default. If it is not, state its level.")
    )
    models = {name: rows.changed(notices=(*rows.notices, assumed)) for name, rows in dataset.models.items()}
    return replace(dataset, models=models)


def _completed(dataset: Dataset, roles: Roles) -> Roles:
    """The roles with the time, the series and the cut-off filled in.

    Unasked, rows are a forecast only if they come at even steps, with one for each series at each.
    """
    table = dataset.table
    unused = [column for column in table if column.name not in dataset.used and not isinstance(column, OpaqueColumn)]
    unused = unused[:_MOST_COLUMNS_TRIED]
    cutoff = next(filter(_is_cutoff, unused), None)
    if roles.time:
        times = [table[roles.time]]
    else:
        times = [column for column in unused if column is not cutoff and _is_dated(column)][:_MOST_TIMES_TRIED]
    is_asked = bool(roles.time or roles.series or roles.season)
    for time in times:
        try:
            clock = _Clock.of(time)
        except InputError as error:
            if roles.time:
                needed = message("{column} must hold dates or numbers.", column=quoted(time.name))
                raise InputError(sentences(needed, error.question.evidence), time=()) from error
            continue
        if not is_asked and not clock.is_regular:
            continue
        if roles.series:
            choices = [_stated_series(table, roles)]
        else:
            choices = _choices(
                [column for column in unused if column not in (time, cutoff) and _may_name_series(column)]
            )
        made_at = cutoff if cutoff is not None and cutoff.kind == time.kind and cutoff is not time else None
        series = _series(clock.steps(time.instants), made_at, choices)
        if series is not None:
            names = tuple(column.name for column in series)
            return replace(roles, time=time.name, series=names, cutoff=made_at.name if made_at else None)
        if is_asked:
            raise AmbiguousError(
                message(
                    "Several rows have the same {column}. Name the column or columns that tell the series apart.",
                    column=quoted(time.name),
                ),
                series=(),
            )
    if is_asked:
        raise AmbiguousError(message("A series or a season needs a time. Name its column."), time=())
    return roles


def _is_cutoff(column: Column) -> bool:
    return bool(CUTOFF_HEADERS.fullmatch(column.header)) and column.kind != "text"


def _is_dated(column: Column) -> bool:
    if column.header == "ds":  # Prophet's name for the time
        return True
    return (not column.is_typed_number and column.sample.kind == "date") or bool(pa.types.is_temporal(column.type))


def _may_name_series(column: Column) -> bool:
    return column.sample.kind == "text" or (column.kind == "number" and column.is_whole)


def _stated_series(table: Table, roles: Roles) -> list[Column]:
    columns = [table[name] for name in roles.series if name != NONE]
    for column in columns:
        check_not_blank(column, "series")
    return columns


def _choices(columns: list[Column]) -> list[list[Column]]:
    """What may tell the series apart: nothing, one column, or a pair."""
    return [[], *([column] for column in columns), *map(list, combinations(columns[:_MOST_COLUMNS_PAIRED], 2))]


def _codes(columns: Sequence[Column], size: int) -> Ints:
    """A number from 0 up for each row's series."""
    codes = [column.levels.codes.astype(np.int64) + 1 for column in columns]  # a blank is −1
    if len(codes) > 1:
        return combinations_of(codes, 2**31)[0]
    return codes[0] if codes else np.zeros(size, np.int64)


def _series(steps: Floats, cutoff: Column | None, choices: list[list[Column]]) -> list[Column] | None:
    """The first columns within whose values no time repeats, and most of the times in between occur."""
    import pandas as pd

    # A complex number holds a time and its cut-off as one value.
    moments = pd.factorize(steps if cutoff is None else steps + 1j * cutoff.instants, use_na_sentinel=False)[0]
    has_time = ~np.isnan(steps)
    most_at_once = np.bincount(moments[has_time], minlength=1).max()
    for columns in choices:
        if len(choices) > 1 and not _has_plausible_size(columns, most_at_once, len(steps)):
            continue
        keys = (_codes(columns, len(steps)) * (moments.max() + 1) + moments)[has_time]
        if len(pd.unique(keys)) >= _UNIQUE_SHARE * len(keys):
            return columns
    return None


def _has_plausible_size(columns: list[Column], most_at_once: int, rows: int) -> bool:
    """Whether the columns' values make enough series for the rows at one time, and not far more, as an id would."""
    # The sample's values are cheap to count. Scaled up to all the rows, they rule most columns out.
    in_sample = prod(len(column.sample.levels.values) + 1 for column in columns)
    if most_at_once > in_sample * max(1, rows / _SAMPLE_ROWS):
        return False
    in_all = prod(len(column.levels.values) + 1 for column in columns)
    return not columns or most_at_once <= in_all <= 3 * most_at_once + 6


def _timed(dataset: Dataset) -> Dataset:
    import pandas as pd

    roles, table = dataset.roles, dataset.table
    time = table[str(roles.time)]
    clock = _Clock.of(time)
    steps = clock.steps(time.instants)
    has_time = ~np.isnan(steps)
    if not has_time.any() or np.nanmax(steps) > _MOST_STEPS:
        raise InputError(
            message("The times in {column} are blank, or come at no even steps.", column=quoted(time.name)), time=[NONE]
        )
    whole_steps = np.nan_to_num(steps).astype(np.int64)
    truth = without_missing(table[roles.truth[0]], roles.missing).numbers()
    # Series lie so far apart in the keys that going back a season never reaches another one.
    series = _codes([table[name] for name in roles.series], len(table))
    keys = series * (2 * _MOST_STEPS + 1) + whole_steps
    truth_by_key = pd.Series(truth, keys)[has_time & ~np.isnan(truth)]
    truth_by_key = truth_by_key[~truth_by_key.index.duplicated()]

    ahead = None if roles.cutoff is None else steps - clock.steps(table[roles.cutoff].instants)
    reach = np.ones(len(steps)) if ahead is None else np.clip(np.nan_to_num(ahead, nan=1), 1, _MOST_STEPS)

    def naive(season: int) -> Floats:
        """The seasonal naive forecast: the series' value whole seasons earlier, the latest known at the cut-off."""
        back = season * np.ceil(reach / season).astype(np.int64)
        return np.where(has_time & (whole_steps >= back), truth_by_key.reindex(keys - back).to_numpy(), np.nan)

    def mean_error(season: int) -> float:
        return float(pd.Series(np.abs(naive(season) - truth)).mean(skipna=True))

    season = roles.season
    if not season:  # it is then the one that is harder to beat
        spans_two_seasons = 2 * clock.season <= whole_steps.max() + 1
        season = clock.season if spans_two_seasons and not mean_error(1) < mean_error(clock.season) else 1
    origins = None
    if ahead is not None:
        origins = combinations_of([series, _codes([table[str(roles.cutoff)]], len(table))], 2**31)[0]
        if table.get(HORIZON) is None:
            horizon = Column(HORIZON, HORIZON, pa.chunked_array([pa.array(ahead, from_pandas=True)]), Spelling())
            table = replace(table, derived={**table.derived, HORIZON: lambda: horizon})
    earlier = naive(min(season, _MOST_STEPS))
    name = _naive_name(season, clock.noun, looks_past_a_season=bool(reach.max() > season))

    def in_time(rows: Predictions) -> Predictions:
        return rows.recast(
            Forecast,
            table=table,
            steps=rows.own(whole_steps),
            origins=None if origins is None else rows.own(origins),
            naive=None if np.isnan(earlier).all() else rows.own(earlier),
            naive_name=name,
        )

    models = {name: in_time(rows) for name, rows in dataset.models.items()}
    return replace(dataset, table=table, models=models, roles=replace(roles, season=season))


def _naive_name(season: int, step: str, *, looks_past_a_season: bool) -> str:
    if not looks_past_a_season:
        return counted("the value {count} {step} earlier", "the value {count} {step}s earlier", season, step=step)
    if season > 1:
        return message("the last known value at that point of the {count}-{step} season", count=season, step=step)
    return message("the last known value")
