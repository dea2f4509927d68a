"""What a reader must know about how the numbers came out."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from evalcore.errors import Notice, UndefinedError
from evalcore.metrics.catalogue import PRECISION, f_score
from evalcore.metrics.losses import clipped_rows
from evalcore.stats.summary import Summary
from evalcore.tables.labels import is_numeric
from evalcore.tasks.matching import MOST_MATCHED, best_match
from evalcore.tasks.predictions import NO_ANSWER, Predictions
from evalcore.tasks.regression import heavy_rows
from evalcore.util.arrays import bincount, correlation, ratio, significant, spaced
from evalcore.util.cache import cached
from evalcore.util.wording import amount, exact, joined, listed, percent, plural, quoted


@cached
def remarks(summary: Summary, average: str) -> list[Notice]:
    rows = summary.rows
    found = [
        *left_out_notices(rows),
        unanswered_notice(summary),
        _never_true(summary, average),
        _other_names(summary),
        _other_scale(rows),
        None if rows.classes else heavy_tail_notice(rows),
        order_notice(summary),
    ]
    if rows.has_classes and rows.positive is None and average != "micro":
        codes = np.flatnonzero(summary.counts.is_ever_true & np.isnan(PRECISION.of(summary.counts)))
        names, verb = listed(rows.names[code] for code in codes), "is" if len(codes) == 1 else "are"
        found += [Notice(f"{names} {verb} never predicted, which counts as precision 0 in the average.")] * bool(
            len(codes)
        )
    with suppress(UndefinedError):
        if rows.scores and (clipped := clipped_rows(rows.scored)):
            found.append(
                Notice(f"The true class has probability 0 in {plural(clipped, 'row')}; log loss clips that to 2.2e-16.")
            )
    return list(filter(None, found))


def heavy_tail_notice(rows: Predictions) -> Notice | None:
    if (heavy := heavy_rows(rows)) is None:
        return None
    size = rows.words.count(len(heavy[0]) if rows.counts is None else rows.counts[heavy[0]].sum())
    numbers = [f"{place + 1:,}" for place in rows.places(heavy[0][:5]).tolist()]
    return Notice(
        f"About {round(100 * heavy[1], -1):.0f}% of the squared error comes from {size}, so MSE, RMSE and R² could be "
        "far worse on new ones. Go by MAE.",
        f"See {'rows' if len(numbers) > 1 else 'row'} {joined(numbers)}{' first' * (len(heavy[0]) > 5)}.",
    )


def order_notice(summary: Summary) -> Notice | None:
    """Classes that are numbers may be ratings, and then mistakes gather next to the truth."""
    rows = summary.rows
    size = len(rows.classes)
    if rows.verdict_metric() == "quadratic_kappa" or rows.positive or rows.truth.ndim > 1 or not 3 <= size <= 12:
        return None
    truth, said = summary.cells.answers
    steps, counts = np.abs(truth.astype(int) - said), summary.cells.repeats
    wrong, near = counts[steps > 0].sum(), counts[steps == 1].sum()
    if not all(map(is_numeric, rows.classes)) or wrong < 10 or near / wrong < 2 / size + 0.2:
        return None
    return Notice(
        "The classes are numbers, and most mistakes are near misses. If they have an order, state it to judge by "
        "distance."
    )


def left_out_notices(rows: Predictions) -> Iterator[Notice]:
    if len(rows.left_out):
        yield Notice(f"Left out {plural(rows.left_out_counts.sum(), 'row')} without a truth, prediction or score.")
    if skipped := rows.left_out_counts[rows.left_out_has_truth].sum():
        said = (
            f"The model gave nothing to score on {rows.words.count(skipped)} that have a truth, so they are left out."
        )
        yield Notice(said, is_warning=True)


def unanswered_notice(summary: Summary) -> Notice | None:
    if NO_ANSWER not in (rows := summary.rows).other_answers:
        return None
    counts, code = summary.counts, rows.answers.index(NO_ANSWER)
    if not (weight := counts.flagged[code]):
        return None
    size, without = amount(summary.row_counts.flagged[code]), percent(float(ratio(counts.exact, counts.total - weight)))
    return Notice(
        f"The model gave no answer on {size} of {rows.words.count(rows.size)} "
        f"({percent(weight / counts.total)}), which "
        f"count as wrong. On the others its accuracy is {without}."
    )


def _never_true(summary: Summary, average: str) -> Notice | None:
    rows = summary.rows
    if not rows.has_classes:
        return None
    counts = summary.counts
    codes = np.flatnonzero(~counts.is_ever_true & (counts.flagged > 0))
    codes = codes if rows.positive is None else codes[codes > 1]
    named = [rows.answers[code] for code in codes if rows.answers[code] != NO_ANSWER]
    if not named:
        return None
    size = sum(summary.row_counts.flagged[rows.answers.index(name)] for name in named)
    said = f"Answers that are never the truth, given {plural(size, 'time')}, count as wrong and join no average."
    if average == "macro":
        f1 = np.nan_to_num(f_score(1).of(counts)).sum() / (counts.is_ever_true.sum() + len(codes))
        said += f" By default scikit-learn takes each for a class, and would give a macro F1 of {percent(f1)}."
    return Notice(said, f"They are {listed(named)}.")


def _other_names(summary: Summary) -> Notice | None:
    """A model that is wrong in a regular way may only name the classes differently."""
    rows = summary.rows
    if not rows.has_classes or rows.truth.ndim == 2 or summary.thresholds or len(rows.classes) > MOST_MATCHED:
        return None
    if (accuracy := float(summary.counts.exact / summary.counts.total)) >= 0.5:
        return None
    size, (truth, predicted) = len(rows.answers), summary.cells.answers
    table = bincount(predicted * size + truth, summary.cells.sample_weight, size * size).reshape(size, size)
    match = best_match(table[: len(rows.classes), : len(rows.classes)], rows.size)
    if match is None or (better := sum(table[pair] for pair in match) / table.sum()) < accuracy + 0.3:
        return None
    pairs = [f"{quoted(rows.classes[old])} meant {quoted(rows.classes[new])}" for old, new in match if old != new]
    return Notice(
        f"Check that truth and prediction name the classes alike. If the predicted {joined(pairs[:4])}"
        f"{' (and so on)' * (len(pairs) > 4)}, accuracy would be {percent(better)}.",
        is_warning=True,
    )


def _other_scale(rows: Predictions) -> Notice | None:
    """Predictions that follow the truth closely but lie far from it may be in other units."""
    if rows.classes or rows.predicted is None or len(rows) < 10:
        return None
    some = spaced(len(rows), 5_000)
    truth, predicted = rows.truth[some], rows.predicted[some]
    if np.abs(predicted - truth).mean() <= np.abs(truth - truth.mean()).mean():
        return None
    fit, logged = correlation(truth, predicted), np.log(np.where(truth > 0, truth, np.nan))
    if correlation(logged, predicted) > 0.7 and np.nanmean(np.abs(logged - predicted)) < np.nanstd(logged):
        return Notice("The predictions are close to the logarithm of the truth. Check their scale.", is_warning=True)
    if fit < 0.7 or 0.5 < (factor := significant(truth.std() / predicted.std(), 2)) < 1.5:
        return None
    said = f"The predictions follow the truth, but it varies about {exact(factor)} times as much. Check their units."
    return Notice(said, is_warning=True)
