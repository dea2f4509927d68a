"""What a reader must know about how the numbers came out. Each task's presenter lists the remarks that suit it."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

import numpy as np

from evalcore.analysis.model import Analysis
from evalcore.errors import Notice, UndefinedError
from evalcore.metrics.tasks.classification import PRECISION, f_score
from evalcore.stats.summary import Summary
from evalcore.tables.labels import is_numeric
from evalcore.tables.vocabulary import meaning
from evalcore.tasks.classification import Classification
from evalcore.tasks.discrete import NO_ANSWER, Discrete
from evalcore.tasks.forecast import Forecast
from evalcore.tasks.matching import MOST_MATCHED, best_match
from evalcore.tasks.multiclass import Multiclass
from evalcore.tasks.predictions import Predictions
from evalcore.tasks.regression import Regression
from evalcore.tasks.single_label import SingleLabel
from evalcore.tasks.unit_groups import UnitGroups
from evalcore.util.arrays import bincount, correlation, ratio, significant, spaced
from evalcore.util.cache import cached
from evalcore.util.messages import message
from evalcore.util.wording import amount, counted, exact, joined, listed, percent, quoted, sentences
from evalcore.view.choices import TRAIN

_MOST_NAMED_ROWS = 5
_MOST_NAMED_PAIRS = 4
_STEPS_OF_A_SCALE = range(3, 13)
_FEWEST_TO_TELL = 10  # rows or mistakes
_MORE_NEAR_MISSES = 0.2  # than the share of 2 / classes that random mistakes give
_GAIN_BY_RENAMING = 0.3  # in accuracy
_MAKES_THE_MAE = 0.3  # the share of it that a few rows carry
_OFTEN_CROSSED = 0.05  # of the rows
_CLOSE_FIT = 0.7  # a correlation
_SAME_SCALE = (0.5, 1.5)  # the truth's standard deviation over the predictions'


def training_rows_notice(analysis: Analysis) -> Notice | None:
    is_named_so = [meaning(name).rest for name in analysis.dataset.roles.truth] == [(TRAIN,)]  # such as y_train
    if TRAIN not in analysis.parts_shown and not is_named_so:
        return None
    if analysis.part or is_named_so:
        text = message("These are training rows, which flatter the model. Judge it on rows it never saw.")
    else:
        text = message("These rows include training rows, which flatter the model. Judge it on rows it never saw.")
    return Notice(text, is_warning=True)


def left_out_notices(rows: Predictions) -> Iterator[Notice]:
    left_out = rows.left_out
    if len(left_out.places):
        yield Notice(
            counted(
                "Left out {count} row without a truth, prediction or score.",
                "Left out {count} rows without a truth, prediction or score.",
                left_out.counts.sum(),
            )
        )
    if skipped := left_out.skipped:
        text = message(
            "The model gave nothing to score on {rows} that have a truth, so they are left out.",
            rows=rows.words.count(skipped),
        )
        yield Notice(text, is_warning=True)
    if left_out.biases_the_rest:
        yield Notice(
            message(
                "The {nouns} that have a truth are not a random part: the model's outputs differ on those that lack "
                "one, as when flagged rows are labelled first. These figures may be far from those of all the rows.",
                nouns=rows.words.nouns,
            ),
            is_warning=True,
        )


def mixed_units_notice(analysis: Analysis[Discrete]) -> Notice | None:
    if not (analysis.view.per_unit and analysis.dataset.unit and _has_mixed_truth(analysis.whole)):
        return None
    return Notice(
        message("A {unit} counts as being in a class if any of its rows is.", unit=analysis.dataset.unit_words.noun)
    )


@cached
def _has_mixed_truth(rows: Predictions) -> bool:
    return rows.units is not None and UnitGroups(rows.units, None, "max").varies(rows.truth)


def searched_threshold_notice(analysis: Analysis[Classification]) -> Notice | None:
    rule = analysis.rule
    if rule.is_at_best_f1:
        if rule.cross_fits:
            text = message(
                "The scores are not probabilities, so the threshold starts where F1 is best. Each fifth of the rows "
                "is scored at the threshold that the other four choose."
            )
        elif rule.is_tuned:
            text = message(
                "The scores are not probabilities, so the threshold starts where F1 is best on these rows, which "
                "flatters them."
            )
        else:
            text = message(
                "The scores are not probabilities, so the threshold starts where F1 is best on the validation rows."
            )
        return Notice(text)
    if analysis.view.searched and analysis.fair_rule.search and not analysis.fair_rule.search.validation:
        return Notice(
            message("The threshold was searched on these rows, which flatters them a little. Compare allows for that.")
        )
    return None


def unanswered_notice(summary: Summary[Discrete]) -> Notice | None:
    rows = summary.rows
    if NO_ANSWER not in rows.other_answers:
        return None
    counts, code = summary.counts, rows.answers.index(NO_ANSWER)
    if not (weight := counts.flagged[code]):
        return None
    size, without = amount(summary.row_counts.flagged[code]), percent(float(ratio(counts.exact, counts.total - weight)))
    return Notice(
        message(
            "The model gave no answer on {count} of {rows} ({share}), which count as wrong. On the others its "
            "accuracy is {accuracy}.",
            count=size,
            rows=rows.words.count(rows.size),
            share=percent(weight / counts.total),
            accuracy=without,
        )
    )


def never_true_notice(summary: Summary[Classification], average: str, first_code: int = 0) -> Notice | None:
    """Answers with a code below `first_code` count as classes even if no row is in them."""
    rows, counts = summary.rows, summary.counts
    codes = np.flatnonzero(~counts.is_ever_true & (counts.flagged > 0))
    codes = codes[codes >= first_code]
    named = [code for code in codes if rows.answers[code] != NO_ANSWER]
    if not named:
        return None
    size = summary.row_counts.flagged[named].sum()
    text = counted(
        "Answers that are never the truth, given {count} time, count as wrong and join no average.",
        "Answers that are never the truth, given {count} times, count as wrong and join no average.",
        size,
    )
    if average == "macro":
        f1 = np.nan_to_num(f_score(1).of(counts)).sum() / (counts.is_ever_true.sum() + len(codes))
        difference = message(
            "By default scikit-learn takes each for a class, and would give a macro F1 of {f1}.", f1=percent(f1)
        )
        text = sentences(text, difference)
    return Notice(text, message("They are {answers}.", answers=listed([rows.answers[code] for code in named])))


def never_predicted_notice(summary: Summary[Classification], average: str) -> Notice | None:
    codes = np.flatnonzero(summary.counts.is_ever_true & np.isnan(PRECISION.of(summary.counts)))
    if average == "micro" or not len(codes):
        return None
    return Notice(
        counted(
            "{classes} is never predicted, which counts as precision 0 in the average.",
            "{classes} are never predicted, which counts as precision 0 in the average.",
            len(codes),
            classes=listed(summary.rows.names[code] for code in codes),
        )
    )


@cached
def other_names_notice(summary: Summary[SingleLabel]) -> Notice | None:
    """A model that is wrong in a regular way may only name the classes differently."""
    rows, accuracy = summary.rows, float(summary.counts.exact / summary.counts.total)
    if summary.thresholds or len(rows.classes) > MOST_MATCHED or accuracy >= 0.5:
        return None
    size, (truth, predicted) = len(rows.answers), summary.cells.answers
    table = bincount(predicted * size + truth, summary.cells.sample_weight, size * size).reshape(size, size)
    match = best_match(table[: len(rows.classes), : len(rows.classes)], rows.size)
    if match is None:
        return None
    renamed_accuracy = sum(table[pair] for pair in match) / table.sum()
    if renamed_accuracy < accuracy + _GAIN_BY_RENAMING:
        return None
    pairs = [
        message("{predicted} meant {truth}", predicted=quoted(rows.classes[old]), truth=quoted(rows.classes[new]))
        for old, new in match
        if old != new
    ]
    values = {"pairs": joined(pairs[:_MOST_NAMED_PAIRS]), "accuracy": percent(renamed_accuracy)}
    if len(pairs) > _MOST_NAMED_PAIRS:
        effect = message("If the predicted {pairs} (and so on), accuracy would be {accuracy}.", **values)
    else:
        effect = message("If the predicted {pairs}, accuracy would be {accuracy}.", **values)
    advice = message("Check that truth and prediction name the classes alike.")
    return Notice(sentences(advice, effect), is_warning=True)


def order_notice(summary: Summary[Multiclass]) -> Notice | None:
    """Classes that are numbers may be ratings, and then mistakes gather next to the truth."""
    classes = summary.rows.classes
    if len(classes) not in _STEPS_OF_A_SCALE or not all(map(is_numeric, classes)):
        return None
    truth, predicted = summary.cells.answers
    steps, counts = np.abs(truth.astype(int) - predicted), summary.cells.repeats
    wrong, near = counts[steps > 0].sum(), counts[steps == 1].sum()
    if wrong < _FEWEST_TO_TELL or near / wrong < 2 / len(classes) + _MORE_NEAR_MISSES:
        return None
    return Notice(
        message(
            "The classes are numbers, and most mistakes are near misses. If they have an order, state it to judge by "
            "distance."
        )
    )


def clipped_notice(rows: SingleLabel) -> Notice | None:
    with suppress(UndefinedError):
        if rows.scores and (clipped := rows.scored.rows_given_no_chance()):
            return Notice(
                counted(
                    "The true class has probability 0 in {count} row; log loss clips that to 2.2e-16.",
                    "The true class has probability 0 in {count} rows; log loss clips that to 2.2e-16.",
                    clipped,
                )
            )
    return None


def _roughly(share: float) -> str:
    return f"{round(100 * share, -1):.0f}%"


def heavy_tail_notice(rows: Regression) -> Notice | None:
    if (heavy := rows.heavy_tail) is None:
        return None
    size = rows.words.count(len(heavy.rows) if rows.counts is None else rows.counts[heavy.rows].sum())
    cause = message(
        "About {share} of the squared error comes from {rows}, so MSE, RMSE and R² could be far worse on new ones.",
        share=_roughly(heavy.share),
        rows=size,
    )
    if heavy.share_of_absolute_error >= _MAKES_THE_MAE:
        advice = message(
            "So could MAE, which owes about {share} to the same cause. The median error is steadier.",
            share=_roughly(heavy.share_of_absolute_error),
        )
    elif rows.is_sparse:
        advice = message("MAE is no way out, since it favours guessing 0.")
    else:
        advice = message("Go by MAE.")
    numbers = joined([amount(place + 1) for place in rows.places(heavy.rows[:_MOST_NAMED_ROWS]).tolist()])
    if len(heavy.rows) > _MOST_NAMED_ROWS:
        examples = message("See rows {numbers} first.", numbers=numbers)
    else:
        examples = counted("See row {numbers}.", "See rows {numbers}.", len(heavy.rows), numbers=numbers)
    return Notice(sentences(cause, advice), examples)


@cached
def crossed_quantiles_notice(rows: Forecast) -> Notice | None:
    ordered = [rows.quantiles[level] for level in sorted(rows.quantiles)]
    is_crossed = np.zeros(len(rows), bool)
    for lower, higher in pairwise(ordered):
        is_crossed |= lower > higher
    if not is_crossed.any():
        return None
    return Notice(
        message(
            "The quantiles cross on {rows}: a lower one lies above a higher one. They are scored as they stand. "
            "Sorting each row's quantiles would lower the pinball loss.",
            rows=rows.words.count(rows.size_of(is_crossed)),
        ),
        is_warning=rows.mean(is_crossed) >= _OFTEN_CROSSED,
    )


@cached
def other_scale_notice(rows: Regression) -> Notice | None:
    """Predictions that follow the truth closely but lie far from it may be in other units."""
    sample = spaced(len(rows), 5_000)
    truth, predicted = rows.truth[sample], rows.predicted[sample]
    if len(rows) < _FEWEST_TO_TELL or np.abs(predicted - truth).mean() <= np.abs(truth - truth.mean()).mean():
        return None
    logged = np.log(np.where(truth > 0, truth, np.nan))
    if correlation(logged, predicted) > _CLOSE_FIT and np.nanmean(np.abs(logged - predicted)) < np.nanstd(logged):
        return Notice(
            message("The predictions are close to the logarithm of the truth. Check their scale."), is_warning=True
        )
    if correlation(truth, predicted) < _CLOSE_FIT:
        return None
    factor = significant(truth.std() / predicted.std(), 2)
    if _SAME_SCALE[0] < factor < _SAME_SCALE[1]:
        return None
    text = message(
        "The predictions follow the truth, but it varies about {factor} times as much. Check their units.",
        factor=exact(factor),
    )
    return Notice(text, is_warning=True)
