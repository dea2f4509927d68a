"""Weights and a regression's numbers, as the sums of each cell and then as two lines that have the same sums."""

from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from evalcore.util.arrays import Floats, ratio

COUNT = "count"
WEIGHT, TRUTH, ERROR = "_tally_weight", "_tally_truth", "_tally_error"
_LARGEST = 1e100  # squares stay finite, and the evaluation refuses such a value by name


def as_number(name: str) -> nw.Expr:
    value = nw.col(name).cast(nw.Float64).fill_nan(None)
    return nw.when(~value.is_null()).then(value.clip(-_LARGEST, _LARGEST))


def step_of(name: str) -> str:
    return f"{name}_step"


def with_step(rows: nw.LazyFrame[Any], name: str, per_decade: int | None) -> nw.LazyFrame[Any]:
    """The step's end nearer to zero, on a logarithmic scale; or just the sign. Zero and blanks stay apart."""
    value = nw.col(name)
    step = (value > 0).cast(nw.Float64) - (value < 0).cast(nw.Float64)
    if per_decade is not None:
        step *= 10.0 ** ((value.abs().clip(1e-290).log(10) * per_decade).floor().cast(nw.Float64) / per_decade)
    return rows.with_columns(nw.when(~value.is_null()).then(step).alias(step_of(name)))


def with_terms(rows: nw.LazyFrame[Any], names: list[str]) -> tuple[nw.LazyFrame[Any], list[nw.Expr]]:
    """What to add up. Numbers are measured from their step, so that a variance keeps its digits."""
    weight, terms = nw.col(WEIGHT) if WEIGHT in names else nw.lit(1.0), {}
    for name in names:
        gap = nw.col(name) - nw.col(step_of(name))
        terms[f"{name}_sum"] = weight if name == WEIGHT else gap * weight
        terms[f"{name}_squares"] = nw.col(name) * weight if name == WEIGHT else gap * gap * weight
    ends = [
        end
        for name in names
        for end in (nw.col(name).min().alias(f"{name}_min"), nw.col(name).max().alias(f"{name}_max"))
    ]
    return rows.with_columns(**terms), [*(nw.col(name).sum() for name in terms), *ends]


def as_lines(cells: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Each cell as one line, or as two if its rows differ. They keep its count, and each number's mean and variance."""

    def column(name: str) -> Floats:
        return cells[name].to_numpy(float, na_value=np.nan)

    def mean_and_deviation(name: str, mass: Floats, start: Floats | float) -> tuple[Floats, Floats]:
        mean, low = np.nan_to_num(ratio(column(f"{name}_sum"), mass)), column(f"{name}_min")
        deviation = np.sqrt(np.fmax(ratio(column(f"{name}_squares"), mass) - mean**2, 0))
        varies = column(f"{name}_max") > low
        return np.where(varies, start + mean, low), np.where(varies, deviation, 0)

    size = column(COUNT)
    weight, deviation = mean_and_deviation(WEIGHT, size, 0) if WEIGHT in names else (np.ones(len(size)), 0 * size)
    # With half the cell's effective size in the heavier line, the lighter one keeps a weight above zero.
    upper = np.fmax(np.floor(size / (1 + ratio(deviation, weight) ** 2) / 2), 1)
    odds = np.where(size > 1, ratio(size - upper, upper), 1)
    sides = {WEIGHT: (weight + deviation * np.sqrt(odds), weight - deviation / np.sqrt(odds))}
    varies = deviation > 0
    odds = np.nan_to_num(odds * ratio(*sides[WEIGHT][::-1]), nan=1).clip(1e-30)  # of the two lines' total weights
    for name in set(names) - {WEIGHT}:
        mean, deviation = mean_and_deviation(name, size * weight, column(step_of(name)))
        # Large errors go with large truths in every other cell, so that neither pairing biases MAPE.
        deviation *= (-1) ** np.arange(len(size)) if name == TRUTH else 1
        sides[name] = mean + deviation * np.sqrt(odds), mean - deviation / np.sqrt(odds)
        varies |= deviation != 0
    counts = np.where(varies, upper, size), np.where(varies, size - upper, 0)
    both = [cells.assign(**{name: sides[name][side] for name in names}, count=counts[side]) for side in (0, 1)]
    lines = pd.concat(both).sort_index(kind="stable")
    return lines[lines[COUNT] > 0].astype({COUNT: "int64"}).reset_index(drop=True)
