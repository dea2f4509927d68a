"""Scores on decimal steps, and the most that this can do to the ROC AUC."""

from typing import Any

import narwhals as nw
import pandas as pd

from evalcore.tallying.moments import SMALLEST

_RAW, _FINITE, _DECIMALS, _UP, _DOWN, _NEAREST, _LOWEST, _HIGHEST = (
    f"_tally_{name}" for name in ("raw", "finite", "decimals", "up", "down", "nearest", "lowest", "highest")
)
SCORE_RANGE = (nw.col(_RAW).min().alias(_LOWEST), nw.col(_RAW).max().alias(_HIGHEST))


def with_coarse_score(rows: nw.LazyFrame[Any], score: str, digits: int) -> nw.LazyFrame[Any]:
    """A score on a decimal step stays. One between two steps goes to their middle, so that none crosses a step."""
    raw, value, decimals, up, down, nearest = map(nw.col, (_RAW, _FINITE, _DECIMALS, _UP, _DOWN, _NEAREST))
    # The lower limits keep the scale finite beside 0, and within float64's 15 decimals beside 1.
    distance = nw.min_horizontal(value.abs().clip(SMALLEST), (1 - value).abs().clip(2 * 10.0 ** (digits - 16)))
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


def auc_error_at_most(table: pd.DataFrame, truth: str, score: str, counts: "pd.Series[float]") -> float:
    """Each pair of rows that coarsening tied moves the AUC by half a pair. The worst class against the rest counts.

    For a class with n of the N rows, the bound is (tied pairs of one of its rows and another row) / (2 n (N − n)).
    """
    cells = table.groupby(score)
    is_merged = cells[_LOWEST].transform("min") < cells[_HIGHEST].transform("max")
    at_score = counts.groupby(table[score]).transform("sum")
    of_same_class = counts.groupby([table[score], table[truth]]).transform("sum")
    tied = (counts * (at_score - of_same_class) * is_merged).groupby(table[truth]).sum()
    sizes = counts.groupby(table[truth]).sum()
    return float(max((tied / (2 * sizes * (sizes.sum() - sizes))).dropna(), default=0))
