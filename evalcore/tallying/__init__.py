"""Shrinks predictions to a counted table, inside the engine that holds them."""

import warnings
from collections.abc import Sequence
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from evalcore.errors import InputError
from evalcore.tables.table import ROLES_ATTRIBUTE
from evalcore.tallying.moments import COUNT, ERROR, TRUTH, WEIGHT, as_lines, as_number, step_of, with_step, with_terms
from evalcore.tallying.scores import SCORE_RANGE, auc_error_at_most, with_coarse_score
from evalcore.util.wording import listed, number, quoted

MOST_ROWS = 5_000_000
_MOST_DIGITS = 9
_REGRESSION = "regression"
_WORRYING_AUC_ERROR = 0.001  # the last digit that is shown
_TRUTH_STEPS = 10  # to a decade
_PEEKED_ROWS = 10_000  # to tell quantities from classes
_MOST_CLASSES = 100  # more distinct fractions among the predictions are quantities


def tally(
    frame: Any,
    *,
    truth: str,
    score: str | None = None,
    prediction: str | None = None,
    by: str | Sequence[str] = (),
    weight: str | None = None,
    split: str | None = None,
    task: str | None = None,
    digits: int = 4,
) -> pd.DataFrame:
    """A model's rows, counted by one group-by in Spark, DuckDB, Polars or pandas.

    The result remembers its columns' roles, so `evaluate` and `push` need no more options.

    Args:
        by, weight, split: Columns to keep for groups; the sample weights; the column that marks the test rows.
        task: "regression" coarsens the truth and the prediction. Predictions with many fractions are taken for one.
        digits: Scores keep so many significant digits of their distance from 0 or 1, whichever is nearer.
            `attrs["auc_error_at_most"]` bounds what that does to the ROC AUC.

    Example:
        >>> tally(pd.DataFrame({"y": [1, 1, 0], "p": [0.9, 0.9, 0.2]}), truth="y", score="p")["count"].tolist()
        [1, 2]
    """
    _check_options(score, prediction, digits)
    rows = _lazy(frame)
    groups = [by] if isinstance(by, str) else by
    named = (truth, prediction, score, *groups, split, weight)
    names = list(dict.fromkeys(name for name in named if name is not None))
    numbers = [score, weight]
    if task == _REGRESSION:
        numbers += [truth, prediction]
    _check_columns(rows.collect_schema(), names, list(filter(None, numbers)))
    # Spark and DuckDB would take a dot in a name for a field of a table.
    plain = {name: f"_tally_{place}" for place, name in enumerate(names)}
    rows = rows.rename(plain).select(list(plain.values()))
    if task is None and score is None and _are_quantities(rows, plain[truth], plain[str(prediction)]):
        task = _REGRESSION

    # Rows are grouped by the `keys`, and by the step of each number that is `summed`.
    keys, summed = dict(plain), list[str]()
    if weight is not None:
        rows = with_step(rows.with_columns(as_number(keys.pop(weight)).alias(WEIGHT)), WEIGHT, None)
        summed.append(WEIGHT)
    if task == _REGRESSION:
        if score is not None or digits < 3 or prediction in (truth, weight) or truth == weight:
            raise InputError("A regression's tally needs a truth and a prediction, no score, and 3 digits or more.")
        rows = _with_errors(rows, keys.pop(truth), keys.pop(str(prediction)), digits)
        summed += [TRUTH, ERROR]
    elif score is not None:
        rows = with_coarse_score(rows, plain[score], digits)
    table = _counted(rows, keys, summed, () if score is None else SCORE_RANGE)

    if weight is not None:
        table[weight] = table[WEIGHT]
    if task == _REGRESSION:
        table[truth], table[prediction] = table[TRUTH], table[TRUTH] + table[ERROR]
    elif score is not None:
        _note_auc_error(table, truth, prediction, score, weight, digits)
    roles = {"truth": truth, "prediction": prediction, "score": score, "weight": weight, "split": split, "task": task}
    table.attrs[ROLES_ATTRIBUTE] = {role: name for role, name in roles.items() if name is not None} | {"count": COUNT}
    return table[[*names, COUNT]]


def _lazy(frame: Any) -> nw.LazyFrame[Any]:
    wrapped = nw.from_native(frame, pass_through=True)
    if not isinstance(wrapped, nw.DataFrame | nw.LazyFrame):
        raise InputError(
            f"Cannot tally a {type(frame).__name__}. Pass a Spark, DuckDB, Polars or pandas table, "
            "such as duckdb.read_parquet(path)."
        )
    return wrapped.lazy()


def _with_errors(rows: nw.LazyFrame[Any], truth: str, prediction: str, digits: int) -> nw.LazyFrame[Any]:
    actual = as_number(truth)
    rows = rows.with_columns(actual.alias(TRUTH), (as_number(prediction) - actual).alias(ERROR))
    return with_step(with_step(rows, TRUTH, _TRUTH_STEPS), ERROR, 10 ** (digits - 2))


def _counted(
    rows: nw.LazyFrame[Any], keys: dict[str, str], summed: list[str], totals: Sequence[nw.Expr]
) -> pd.DataFrame:
    """`keys` maps each column's own name to the one that it has in `rows`."""
    rows, sums = with_terms(rows, summed) if summed else (rows, [])
    cells = [*keys.values(), *map(step_of, summed)]
    counted = rows.group_by(*cells).agg(nw.len().alias(COUNT), *totals, *sums).sort(*cells, nulls_last=True)
    table = as_lines(_fetched(counted, lines_each=2), summed) if summed else _fetched(counted, lines_each=1)
    return table.rename(columns={new: old for old, new in keys.items()})


def _are_quantities(rows: nw.LazyFrame[Any], truth: str, prediction: str) -> bool:
    schema = rows.collect_schema()
    if not schema[truth].is_numeric() or not schema[prediction].is_numeric() or schema[prediction].is_integer():
        return False
    first_rows = rows.select(as_number(truth).alias(TRUTH), as_number(prediction).alias(ERROR)).head(_PEEKED_ROWS)
    columns = first_rows.collect(backend="pyarrow").to_native().columns[:2]
    actual, predicted = (np.unique(cells.drop_null().to_numpy()) for cells in columns)
    return len(actual) > 2 and int(np.count_nonzero(predicted % 1)) > _MOST_CLASSES


def _note_auc_error(
    table: pd.DataFrame, truth: str, prediction: str | None, score: str, weight: str | None, digits: int
) -> None:
    usable = table.dropna(subset=list(filter(None, (truth, prediction, score, weight))))
    amounts = usable[COUNT] * (1.0 if weight is None else usable[weight])
    table.attrs["auc_error_at_most"] = error = auc_error_at_most(usable, truth, score, amounts)
    if error > _WORRYING_AUC_ERROR:
        warnings.warn(
            f"The scores in {quoted(score)} lie so close together that {digits} digits could move the ROC AUC by "
            f"up to {number(error)}. Tally again with more, such as digits={digits + 2}.",
            stacklevel=3,
        )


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


def _check_columns(schema: nw.Schema, keys: list[str], numbers: list[str]) -> None:
    for name in keys:
        if not isinstance(name, str) or name not in schema:
            raise InputError(f"There is no column {quoted(str(name))}. Choose from {listed(map(str, schema), 20)}.")
        if name.casefold() == COUNT:
            raise InputError(f"The tally adds a column {quoted(COUNT)} of its own. Rename {quoted(name)} first.")
    for name in numbers:
        if not schema[name].is_numeric():
            raise InputError(f"The values in {quoted(name)} are of type {schema[name]}. Cast them to numbers first.")


def _fetched(counted: nw.LazyFrame[Any], lines_each: int) -> pd.DataFrame:
    table = counted.head(MOST_ROWS // lines_each + 1).collect(backend="pyarrow").to_native()
    if len(table) > MOST_ROWS // lines_each:
        raise InputError(
            f"The tally has more than {MOST_ROWS:,} rows. The truth, the prediction and the columns in by= should each "
            "have few values: put numbers into bands, name fewer columns, or keep fewer digits. For a quantity, "
            'pass task="regression".'
        )
    # As floats, whole numbers beside a blank would lose digits.
    return table.to_pandas(integer_object_nulls=True, ignore_metadata=True).astype({COUNT: "int64"})
