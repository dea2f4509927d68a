"""A model's output in columns whose names do not say so."""

import re
from collections.abc import Sequence

import numpy as np

from evalcore.errors import AmbiguousError
from evalcore.reading.guessing.fit import Fit, Level, answer_fit, score_fit
from evalcore.reading.guessing.relations import are_one_thing
from evalcore.reading.guessing.target import TruthColumns, is_close
from evalcore.tables.column import Column
from evalcore.tables.profile import profile
from evalcore.tables.table import INDEX, folded
from evalcore.tables.vocabulary import CORRECT_WORDS, ERROR_WORDS, MODEL_WORDS, SIDE_WORDS
from evalcore.util.arrays import correlation
from evalcore.util.messages import message
from evalcore.util.wording import listed

_FARTHEST_FORECAST = 3  # standard deviations of the truth
_SHARED_ERRORS = 0.6  # a correlation
_UNROUNDED = 8  # characters, as a float32 takes
_MOST_COLUMNS_TRIED = 200  # bounds the work on a wide table


class NoModelError(AmbiguousError):
    """No column is clearly a model's output for this truth."""


def names_a_model(column: Column) -> bool:
    """Whether it is headed with a kind of model, such as “Random forest”."""
    words = profile(column).words
    is_named = any(MODEL_WORDS.fullmatch(gap.join(words)) for gap in (" ", ""))
    return is_named and (ERROR_WORDS | CORRECT_WORDS | {"lower", "upper"}).isdisjoint(words)


def is_sideline(column: Column) -> bool:
    """Whether its name says that it is for other rows, for an earlier time or on another scale."""
    return any(word.rstrip("0123456789") in SIDE_WORDS for word in profile(column).words)


def digits_of(column: Column) -> int:
    """How long its numbers are written. Measurements are mostly rounded, and a model's estimates are not."""
    return int(np.median([len(text) for text in column.sample.levels.texts[:100]] or [0]))


def errs_like(column: Column, model: Column, truth: TruthColumns) -> bool:
    """Whether a column goes wrong where a model does. Two models do, while an input that follows the truth need not."""
    if any(one.sample.kind != "number" for one in (column, model, truth.columns[0])) or model.sample.is_whole:
        return True
    actual = truth.columns[0].sample.numbers()
    errors = column.sample.numbers() - actual
    is_rounded_alike = digits_of(column) >= min(digits_of(model) - 1, _UNROUNDED)
    return is_rounded_alike and correlation(errors, model.sample.numbers() - actual) > _SHARED_ERRORS


def named_as_models(columns: Sequence[Column], truth: TruthColumns, least: Level) -> list[Column]:
    """Those with a model's name that suit the truth at least so well."""
    named = [column for column in columns if not profile(column).role and names_a_model(column)]
    return [] if truth.is_multilabel else [column for column in named if _fit(column, truth).level >= least]


def _fit(column: Column, truth: TruthColumns) -> Fit:
    if truth.is_multilabel or truth.is_answer(column):
        return answer_fit(truth, column)
    return score_fit(truth, [column]) if profile(column).is_fraction else Fit(Level.UNRELATED)


def outputs_by_values(spare: Sequence[Column], truth: TruthColumns, *, may_ask: bool) -> list[Column]:
    """The `spare` columns that are headed like the truth, or that agree with it.

    Inputs agree with a truth too. So numbers and flags pass unasked only if the table has no others.
    """
    truth_headers = {folded(column.header) for column in truth.columns}
    if found := [column for column in spare if folded(column.header) in truth_headers]:
        return found
    tried = [
        column
        for column in spare[:_MOST_COLUMNS_TRIED]
        if (ERROR_WORDS | CORRECT_WORDS).isdisjoint(profile(column).words)
        and not is_sideline(column)
        and (len(spare) == 1 or not are_one_thing(column, truth.columns[0]))
    ]
    fits = {column: _fit(column, truth) for column in tried}
    least = Level.WORDY if len(spare) == 1 or truth.holds_tags else Level.FITS
    fitting = [column for column in tried if fits[column].level >= least or fits[column].level is Level.WORDY]
    if worded := [column for column in fitting if not column.looks_numeric]:
        best = max(fits[column].level for column in worded)
        worded = [column for column in worded if fits[column].level == best]
        if len(worded) == 1 or not profile(worded[0]).holds_flags:
            return worded
    numbers = [column for column in tried if column.looks_numeric and not profile(column).is_id]
    if any(not column.sample.is_whole for column in fitting if column in numbers):  # the rest count or number things
        numbers = [column for column in numbers if column in fitting or not column.sample.is_whole]
    if fitting and all(column in fitting or _is_poor_forecast(truth, column, fits[column]) for column in numbers):
        return numbers or fitting
    estimates = [column for column in tried if fits[column].level >= Level.ALIKE and column in numbers]
    estimates = [column for column in estimates if not column.sample.is_whole]
    if len(estimates) == 1 and estimates[0].header.startswith("column "):  # beside ids, in a file without a header
        return estimates
    if fitting and may_ask:
        raise could_be_outputs(sorted(fitting, key=fits.__getitem__, reverse=True)[:5])
    return []


def could_be_outputs(columns: Sequence[Column]) -> NoModelError:
    names = [column.name for column in columns]
    return NoModelError(
        message(
            "No column is named as the model's output, though {columns} could be. Choose its answers, its scores or "
            "both.",
            columns=listed(names),
        ),
        prediction=names,
        score=(),
    )


def _is_poor_forecast(truth: TruthColumns, column: Column, fit: Fit) -> bool:
    is_number = column.sample.kind == truth.columns[0].sample.kind == "number" and truth.is_answer(column)
    return (
        fit.level is Level.ALIKE
        and is_number
        and not column.sample.is_whole
        and _may_forecast(truth.columns[0], column)
    )


def nixtlas(columns: Sequence[Column], truth: TruthColumns) -> list[Column]:
    """Nixtla heads each forecast with its model's name alone. Prophet's ds and y may stand beside inputs instead."""
    headers = {folded(column.header) for column in columns}
    if [folded(column.header) for column in truth.columns] != ["y"] or "ds" not in headers:
        return []
    numbers = [c for c in columns if c.kind == "number" and c.header not in ("ds", "cutoff", INDEX)]
    fits = _may_forecast if folded("unique_id") in headers else is_close
    return [c for c in numbers if not profile(c).is_bookkeeping and ("cutoff" in headers or fits(truth.columns[0], c))]


def _may_forecast(truth: Column, column: Column) -> bool:
    """A poor forecast need not follow the truth, but it is on its scale, or has a name such as AutoETS."""
    if re.search("[A-Z].*[A-Z]", column.header):
        return True
    actual = truth.sample.numbers()
    errors = np.abs(actual - column.sample.numbers())
    is_known = np.isfinite(errors)
    return bool(is_known.any() and np.median(errors[is_known]) <= _FARTHEST_FORECAST * actual[is_known].std())
