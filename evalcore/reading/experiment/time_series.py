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
from evalcore.tables.table import HORIZON
from evalcore.tables.vocabulary import CUTOFF_HEADERS
from evalcore.tasks.forecast import Forecast
from evalcore.tasks.predictions import Predictions
from evalcore.tasks.regression import Regression
from evalcore.util.arrays import Floats, Ints, distinct
from evalcore.util.label_sets import combinations_of
from evalcore.util.wording import listed, plural, quoted

# A step in days, with its name and its usual season.
_STEPS = {
    1 / 24: ("hour", 24),
    1: ("day", 7),
    7: ("week", 52),
    30.437: ("month", 12),
    91.31: ("quarter", 4),
    365.25: ("year", 1),
}
_MOST_STEPS = 50_000_000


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
        length, noun, season = float(np.quantile(gaps, 0.3, method="lower")), "step", 1
        is_regular = len(times) >= FEWEST_STEPS and np.mean(np.abs(gaps / length - 1) < 0.12) >= 0.7
        if column.kind == "date":
            season = round(1 / length) if length < 0.6 else 1
            length, (noun, season) = next(
                ((n, x) for n, x in _STEPS.items() if abs(length / n - 1) < 0.09), (length, (noun, season))
            )
        if noun == "day" and len(times) > 10 and ((times + 3) % 7 < 5).all():
            return cls(times[0], 1, "working day", 5, bool(is_regular), True)
        return cls(times[0] if len(times) else 0, length, noun, season, bool(is_regular))

    def steps(self, times: Floats) -> Floats:
        if not self.skips_weekends:
            return np.round((times - self.start) / self.length)
        weeks, days = np.divmod(np.array([times, np.full(len(times), self.start)]) // 1 + 3, 7)
        return np.subtract(*(5 * weeks + np.minimum(days, 4)))


def with_time(dataset: Dataset, *, asks: bool) -> Dataset:
    roles, first = dataset.roles, dataset.model(None)
    if not isinstance(first, Regression):
        if roles.time not in (None, NONE):
            raise InputError(
                "Only a forecast of numbers has a time. Group the rows by that column instead.", time=[NONE]
            )
        return dataset
    free = [c for c in dataset.table if c.name not in dataset.used and not isinstance(c, OpaqueColumn)][:40]
    if asks and roles.time != NONE:
        roles = _completed(dataset, free, roles)
    if roles.time not in (None, NONE):
        dataset = _timed(replace(dataset, roles=roles))
    forecast = dataset.model(None)
    if not isinstance(forecast, Forecast):
        return dataset
    dataset = replace(dataset, reading=dataset.reading.replace(first.describe(), forecast.describe(), 1))
    is_prophets = any(name == f"{PROPHETS}_lower" for model in roles.models for _, name in model.quantiles)
    if not is_prophets or forecast.band_level != PROPHETS_LEVEL:
        return dataset
    assumed = Notice("The band is taken to be for 80%, as Prophet's is by default. If it is not, state its level.")
    models = {name: rows.changed(notices=(*rows.notices, assumed)) for name, rows in dataset.models.items()}
    return replace(dataset, models=models)


def _completed(dataset: Dataset, free: list[Column], roles: Roles) -> Roles:
    """Unasked, rows are a forecast only if they come at even steps, with one for each series at each."""
    table = dataset.table
    cutoff = next((c for c in free if CUTOFF_HEADERS.fullmatch(c.header) and c.kind != "text"), None)
    dated = (
        c
        for c in free
        if c is not cutoff
        and (c.header == "ds" or (not c.is_typed_number and c.sample.kind == "date") or pa.types.is_temporal(c.type))
    )
    is_asked = bool(roles.time or roles.series or roles.season)
    for time in [table[roles.time]] if roles.time else list(dated)[:2]:
        try:
            clock = _Clock.of(time)
        except InputError as error:
            if roles.time:
                raise InputError(
                    f"{quoted(time.name)} must hold dates or numbers. {error.question.evidence}", time=()
                ) from error
            continue
        made = cutoff if cutoff is not None and cutoff.kind == time.kind and cutoff is not time else None
        if is_asked or clock.is_regular:
            others = [
                c
                for c in free
                if c not in (time, cutoff) and (c.sample.kind == "text" or (c.kind == "number" and c.is_whole))
            ]
            stated = [table[name] for name in roles.series if name != NONE]
            for column in stated:
                check_not_blank(column, "series")
            series = _series(clock.steps(time.instants), made, [stated] if roles.series else _choices(others))
            if series is not None:
                return replace(
                    roles, time=time.name, series=tuple(c.name for c in series), cutoff=made.name if made else None
                )
            if is_asked:
                raise AmbiguousError(
                    f"Several rows have the same {quoted(time.name)}. Name the column or columns that tell the "
                    f"series apart.",
                    series=(),
                )
    if is_asked:
        raise AmbiguousError("A series or a season needs a time. Name its column.", time=())
    return roles


def _choices(columns: list[Column]) -> list[list[Column]]:
    return [[], *([column] for column in columns), *map(list, combinations(columns[:6], 2))]


def _codes(columns: Sequence[Column], size: int) -> Ints:
    if len(columns) > 1:
        return combinations_of([column.levels.codes.astype(np.int64) + 1 for column in columns], 2**31)[0]
    return columns[0].levels.codes.astype(np.int64) + 1 if columns else np.zeros(size, np.int64)


def _series(steps: Floats, cutoff: Column | None, choices: list[list[Column]]) -> list[Column] | None:
    """The first columns within whose values no time repeats, and most of the times in between occur."""
    import pandas as pd

    when = pd.factorize(steps if cutoff is None else steps + 1j * cutoff.instants, use_na_sentinel=False)[0]
    at_once = np.bincount(when[~np.isnan(steps)], minlength=1).max()
    for columns in choices:
        if len(choices) > 1 and not at_once <= prod(len(c.sample.levels.values) + 1 for c in columns) * max(
            1, len(steps) / 2_000
        ):
            continue
        if (
            len(choices) > 1
            and columns
            and not at_once <= prod(len(c.levels.values) + 1 for c in columns) <= 3 * at_once + 6
        ):
            continue
        keys = (_codes(columns, len(steps)) * (when.max() + 1) + when)[~np.isnan(steps)]
        if len(pd.unique(keys)) >= 0.999 * len(keys):  # the hour repeats when the clocks go back
            return columns
    return None


def _timed(dataset: Dataset) -> Dataset:
    import pandas as pd

    roles, table = dataset.roles, dataset.table
    clock = _Clock.of(time := table[str(roles.time)])
    steps = clock.steps(time.instants)
    if not (is_known := ~np.isnan(steps)).any() or np.nanmax(steps) > _MOST_STEPS:
        raise InputError(f"The times in {quoted(time.name)} are blank, or come at no even steps.", time=[NONE])
    whole = np.nan_to_num(steps).astype(np.int64)
    truth = without_missing(table[roles.truth[0]], roles.missing).numbers()
    keys = _codes([table[name] for name in roles.series], len(table)) * (2 * _MOST_STEPS + 1) + whole
    known = pd.Series(truth, keys)[is_known & ~np.isnan(truth)]
    known = known[~known.index.duplicated()]

    def naive(season: int) -> Floats:
        return np.where(is_known & (whole >= season), known.reindex(keys - season).to_numpy(), np.nan)

    def error(season: int) -> float:
        return float(pd.Series(np.abs(naive(season) - truth)).mean(skipna=True))

    # Unless it is stated, the season is the one that is harder to beat. The last step is unknown at a cut-off.
    usual = [clock.season] if 2 * clock.season <= whole.max() + 1 else []
    season = roles.season or (usual[0] if usual and (roles.cutoff or error(usual[0]) <= error(1)) else 1)
    if roles.cutoff is not None and table.get(HORIZON) is None:
        ahead = pa.chunked_array([pa.array(steps - clock.steps(table[roles.cutoff].instants), from_pandas=True)])
        horizon = Column(HORIZON, HORIZON, ahead, Spelling())
        table = replace(table, derived={**table.derived, HORIZON: lambda: horizon})
    earlier, name = naive(min(season, _MOST_STEPS)), f"the value {plural(season, clock.noun)} earlier"

    def in_time(rows: Predictions) -> Predictions:
        return rows.recast(Forecast, table=table, steps=rows.own(whole), naive=rows.own(earlier), naive_name=name)

    said = f"; time in {quoted(time.name)}" + (f"; series in {listed(roles.series)}" if roles.series else "")
    models = {name: in_time(rows) for name, rows in dataset.models.items()}
    return replace(
        dataset,
        table=table,
        models=models,
        roles=replace(roles, season=season),
        reading=f"{dataset.reading.removesuffix('.')}{said}.",
    )
