"""Weights and a regression's numbers, as the sums of each cell and then as two lines that have the same sums."""

from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from evalcore.util.arrays import Floats, ratio

COUNT = "count"
WEIGHT, TRUTH, ERROR = "_tally_weight", "_tally_truth", "_tally_error"
SMALLEST = 1e-290  # stands in for zero in a logarithm, and its powers of ten stay finite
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
        step *= 10.0 ** ((value.abs().clip(SMALLEST).log(10) * per_decade).floor().cast(nw.Float64) / per_decade)
    return rows.with_columns(nw.when(~value.is_null()).then(step).alias(step_of(name)))


def with_terms(rows: nw.LazyFrame[Any], names: list[str]) -> tuple[nw.LazyFrame[Any], list[nw.Expr]]:
    """The rows with the terms to add up, and the aggregates of a cell.

    Numbers are measured from their step, so that a variance keeps its digits.
    """
    weight = nw.col(WEIGHT) if WEIGHT in names else nw.lit(1.0)
    terms, extremes = {}, []
    for name in names:
        if name == WEIGHT:
            terms[f"{name}_sum"], terms[f"{name}_squares"] = weight, weight * weight
        else:
            offset = nw.col(name) - nw.col(step_of(name))
            terms[f"{name}_sum"], terms[f"{name}_squares"] = offset * weight, offset * offset * weight
        extremes += [nw.col(name).min().alias(f"{name}_min"), nw.col(name).max().alias(f"{name}_max")]
    return rows.with_columns(**terms), [*(nw.col(name).sum() for name in terms), *extremes]


def as_lines(cells: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Each cell as one line, or as two if its rows differ. They keep its count, and each number's mean and variance.

    Two values with masses in the ratio 1 : r have mean m and standard deviation s if they lie at m + s√r and m − s/√r.
    """
    size = _floats(cells, COUNT)
    if WEIGHT in names:
        weight, deviation = _mean_and_deviation(cells, WEIGHT, size, 0)
    else:
        weight, deviation = np.ones(len(size)), np.zeros(len(size))
    # Kish's effective size is n / (1 + CV²). With half of it in the first line, the second keeps a weight above zero.
    first_size = np.fmax(np.floor(size / (1 + ratio(deviation, weight) ** 2) / 2), 1)
    size_ratio = np.where(size > 1, ratio(size - first_size, first_size), 1)
    first_weight, second_weight = _two_points(weight, deviation, size_ratio)
    mass_ratio = np.nan_to_num(size_ratio * ratio(second_weight, first_weight), nan=1).clip(1e-30)
    values = {WEIGHT: (first_weight, second_weight)}
    varies = deviation > 0
    for name in set(names) - {WEIGHT}:
        mean, deviation = _mean_and_deviation(cells, name, size * weight, _floats(cells, step_of(name)))
        if name == TRUTH:  # large errors go with large truths in every other cell, so that neither pairing biases MAPE
            deviation[1::2] *= -1
        values[name] = _two_points(mean, deviation, mass_ratio)
        varies |= deviation != 0
    counts = np.where(varies, first_size, size), np.where(varies, size - first_size, 0)
    both = [cells.assign(**{name: values[name][line] for name in names}, count=counts[line]) for line in (0, 1)]
    lines = pd.concat(both).sort_index(kind="stable")
    return lines[lines[COUNT] > 0].astype({COUNT: "int64"}).reset_index(drop=True)


def _floats(cells: pd.DataFrame, name: str) -> Floats:
    return cells[name].to_numpy(float, na_value=np.nan)


def _mean_and_deviation(cells: pd.DataFrame, name: str, mass: Floats, origin: Floats | float) -> tuple[Floats, Floats]:
    """From sums of x − origin, by Var x = E x² − (E x)². A cell whose rows are all alike keeps its exact value."""
    mean = np.nan_to_num(ratio(_floats(cells, f"{name}_sum"), mass))
    deviation = np.sqrt(np.fmax(ratio(_floats(cells, f"{name}_squares"), mass) - mean**2, 0))
    lowest = _floats(cells, f"{name}_min")
    varies = _floats(cells, f"{name}_max") > lowest
    return np.where(varies, origin + mean, lowest), np.where(varies, deviation, 0)


def _two_points(mean: Floats, deviation: Floats, mass_ratio: Floats) -> tuple[Floats, Floats]:
    return mean + deviation * np.sqrt(mass_ratio), mean - deviation / np.sqrt(mass_ratio)
