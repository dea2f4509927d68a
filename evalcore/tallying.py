"""Shrinks predictions to a counted table, inside the engine that holds them."""

import warnings
from collections.abc import Sequence
from typing import Any

import narwhals as nw
import pandas as pd

from evalcore.errors import InputError
from evalcore.util.wording import listed, number, quoted

COUNT = "count"
MOST_ROWS = 5_000_000
_MOST_DIGITS = 9
_WORRYING_AUC_ERROR = 0.001
_RAW, _FINITE, _DECIMALS, _UP, _DOWN, _NEAREST, _LOWEST, _HIGHEST = (
    f"_tally_{name}" for name in ("raw", "finite", "decimals", "up", "down", "nearest", "lowest", "highest")
)


def tally(
    frame: Any,
    *,
    truth: str,
    score: str | None = None,
    prediction: str | None = None,
    by: str | Sequence[str] = (),
    digits: int = 4,
) -> pd.DataFrame:
    """A classifier's rows, counted by one group-by in Spark, DuckDB, Polars or pandas.

    Evaluate the result with `count="count"`. Scores keep `digits` significant digits of their distance from 0 or 1,
    whichever is nearer; `attrs["auc_error_at_most"]` bounds what that does to the ROC AUC.
    """
    _check_options(score, prediction, digits)
    wrapped = nw.from_native(frame, pass_through=True)
    if not isinstance(wrapped, nw.DataFrame | nw.LazyFrame):
        raise InputError(
            f"Cannot tally a {type(frame).__name__}. Pass a Spark, DuckDB, Polars or pandas table, "
            "such as duckdb.read_parquet(path)."
        )
    rows = wrapped.lazy()
    named = (truth, prediction, score, *([by] if isinstance(by, str) else by))
    keys = list(dict.fromkeys(name for name in named if name is not None))
    _check_columns(rows.collect_schema(), keys, score)
    # Spark and DuckDB would take a dot in a name for a field of a table.
    plain = {name: f"_tally_{place}" for place, name in enumerate(keys)}
    rows = rows.rename(plain).select(list(plain.values()))
    totals = [nw.len().alias(COUNT)]
    if score is not None:
        rows = _with_coarse_score(rows, plain[score], digits)
        totals += [nw.col(_RAW).min().alias(_LOWEST), nw.col(_RAW).max().alias(_HIGHEST)]
    counted = rows.group_by(*plain.values()).agg(totals).sort(*plain.values(), nulls_last=True)
    table = _fetched(counted).rename(columns=dict(zip(plain.values(), keys, strict=True)))
    if score is not None:
        usable = table.dropna(subset=[name for name in (truth, prediction, score) if name is not None])
        table.attrs["auc_error_at_most"] = error = _auc_error_at_most(usable, truth, score)
        if error > _WORRYING_AUC_ERROR:
            warnings.warn(
                f"The scores in {quoted(score)} lie so close together that {digits} digits could move the ROC AUC by "
                f"up to {number(error)}. Tally again with more, such as digits={digits + 2}.",
                stacklevel=2,
            )
    return table[[*keys, COUNT]]


def _check_options(score: object, prediction: object, digits: int) -> None:
    if score is None and prediction is None:
        raise InputError("A tally needs the model's answers (prediction=), its scores (score=) or both.")
    if not isinstance(score, str | None):
        raise InputError(
            "A tally takes the name of one score column: with a score for each class, hardly two rows are alike. "
            "Tally the prediction for the confusion matrix, and each class's score on its own for its curves."
        )
    if digits not in range(1, _MOST_DIGITS + 1):
        raise InputError(f"digits must be a whole number from 1 to {_MOST_DIGITS}.")


def _check_columns(schema: nw.Schema, keys: list[str], score: str | None) -> None:
    for name in keys:
        if not isinstance(name, str) or name not in schema:
            raise InputError(f"There is no column {quoted(str(name))}. Choose from {listed(map(str, schema), 20)}.")
        if name.casefold() == COUNT:
            raise InputError(f"The tally adds a column {quoted(COUNT)} of its own. Rename {quoted(name)} first.")
    if score is not None and not schema[score].is_numeric():
        raise InputError(f"The scores in {quoted(score)} are of type {schema[score]}. Cast them to numbers first.")


def _with_coarse_score(rows: nw.LazyFrame[Any], score: str, digits: int) -> nw.LazyFrame[Any]:
    """A score on a decimal step stays. One between two steps goes to their middle, so that none crosses a step."""
    raw, value, decimals, up, down, nearest = map(nw.col, (_RAW, _FINITE, _DECIMALS, _UP, _DOWN, _NEAREST))
    # The lower limits keep the scale finite beside 0, and within float64's 15 decimals beside 1.
    distance = nw.min_horizontal(value.abs().clip(1e-290), (1 - value).abs().clip(2 * 10.0 ** (digits - 16)))
    # Whole numbers over an exact power of ten give the very float that the typed threshold is.
    step = nearest * down / up
    side = (value > step).cast(nw.Float64) - (value < step).cast(nw.Float64)
    middle = (nearest + side / 2) * down / up
    written = nw.col(score).cast(nw.Float64).fill_nan(None)
    if rows.collect_schema()[score] == nw.Float32:  # as in a file, a float32 0.7 is 0.7
        short = nw.when(written.abs() < 8).then(written.round(6)).otherwise(written.round(3))
        written = nw.when(short.cast(nw.Float32) == nw.col(score)).then(short).otherwise(written)
    return (
        rows.with_columns(written.alias(_RAW))
        .with_columns(nw.when(raw.is_finite()).then(raw).otherwise(0.0).alias(_FINITE))
        # The nudge gives the finer step wherever an inexact logarithm leaves the decade in doubt.
        .with_columns((digits - 1 - (distance.log(10) - 1e-9).floor()).cast(nw.Float64).alias(_DECIMALS))
        .with_columns((10.0 ** decimals.clip(0)).alias(_UP), (10.0 ** (0 - decimals).clip(0)).alias(_DOWN))
        .with_columns((value * up / down + 0.5).floor().cast(nw.Float64).alias(_NEAREST))
        .with_columns(nw.when(raw.is_finite()).then(middle).otherwise(raw).alias(score))
    )


def _fetched(counted: nw.LazyFrame[Any]) -> pd.DataFrame:
    table = counted.head(MOST_ROWS + 1).collect(backend="pyarrow").to_native()
    if len(table) > MOST_ROWS:
        raise InputError(
            f"The tally has more than {MOST_ROWS:,} rows. The truth, the prediction and the columns in by= should each "
            "have few values: put numbers into bands, name fewer columns, or keep fewer digits."
        )
    # As floats, whole numbers beside a blank would lose digits.
    return table.to_pandas(integer_object_nulls=True, ignore_metadata=True).astype({COUNT: "int64"})


def _auc_error_at_most(table: pd.DataFrame, truth: str, score: str) -> float:
    """Each pair of rows that coarsening tied moves the AUC by half a pair. The worst class against the rest counts."""
    cells = table.groupby(score)
    is_merged = cells[_LOWEST].transform("min") < cells[_HIGHEST].transform("max")
    counts = table[COUNT].astype(float)
    others = cells[COUNT].transform("sum") - table.groupby([score, truth])[COUNT].transform("sum")
    tied = (counts * others * is_merged).groupby(table[truth]).sum()
    sizes = counts.groupby(table[truth]).sum()
    return float(max((tied / (2 * sizes * (sizes.sum() - sizes))).dropna(), default=0))
