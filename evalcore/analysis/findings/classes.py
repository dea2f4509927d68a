"""The checks on a model's answers, where those are classes or labels."""

from collections.abc import Iterator

import numpy as np

from evalcore.analysis.findings.finding import Finding
from evalcore.analysis.findings.general import FEWEST_TO_JUDGE, READ_THE_RANGES
from evalcore.analysis.model import Analysis
from evalcore.analysis.remarks import unanswered_notice
from evalcore.metrics.count_metric import CountMetric
from evalcore.metrics.tasks.classification import PRECISION, RECALL
from evalcore.stats.summary import Summary
from evalcore.tasks.binary import Binary
from evalcore.tasks.classification import Classification
from evalcore.tasks.discrete import NO_ANSWER, Discrete
from evalcore.util.arrays import Floats, ratio
from evalcore.util.messages import message
from evalcore.util.wording import amount, listed, number, percent, sentences

_HARDLY_EVER, _SURELY_SELDOM = 0.02, 0.3  # a class's recall, and the high end of its interval
_FEWEST_IN_A_CLASS = 10
_MOST_CLASSES = 10  # to test, of those with the most misses
_CLEAR_SKILL = 0.6  # in balanced accuracy or ROC AUC
_ABOUT_RIGHT = 0.15  # of a class's share, by which its mean probability may differ
_HARDLY_BETTER = 0.1  # the share of the baseline's errors that the model removes
_MANY_UNANSWERED, _FEWEST_UNANSWERED = 0.02, 3  # a share of the rows, and a number of them


def never_found(analysis: Analysis[Classification]) -> Iterator[Finding]:
    rows, summary, counts = analysis.rows, analysis.summary, analysis.summary.counts
    is_lost = (counts.tp <= _HARDLY_EVER * counts.actual) & (summary.row_counts.actual >= _FEWEST_IN_A_CLASS)
    lost = np.flatnonzero(is_lost)
    codes = lost[np.argsort(-counts.actual[lost], kind="stable")].tolist()
    if codes and (RECALL.estimate(summary, code=codes[0]).high or 1) < _SURELY_SELDOM:
        caught, actual = float(counts.tp[codes].sum()), float(counts.actual[codes].sum())
        values = {
            "classes": listed((rows.names[code] for code in codes), 3, "or"),
            "missed": amount(actual - caught),
            "rows": rows.words.count(actual),
        }
        if caught:
            sentence = message("The model hardly ever finds {classes}: it misses {missed} of those {rows}.", **values)
        else:
            sentence = message("The model never finds {classes}: it misses {missed} of those {rows}.", **values)
        yield Finding(
            "never_found",
            sentences(sentence, _what_the_scores_know(analysis, codes[0])),
            "threshold" if rows.thresholded() else "mistakes",
            rows.classes[codes[0]],
        )


def _what_the_scores_know(analysis: Analysis[Classification], code: int) -> str:
    """Even the best model seldom names a class that is rare, or that is never the likeliest."""
    rows, label = analysis.rows, analysis.rows.label(code)
    if code not in rows.ranked_classes or not rows.scores:
        return ""
    auc = analysis.catalogue["roc_auc"].estimate(analysis.summary, code=code)
    if (auc.low or 0) >= _CLEAR_SKILL:
        return message(
            "Its scores do tell {label} apart (ROC AUC {auc}), so a lower threshold would find more.",
            label=label,
            auc=number(auc.value),
        )
    if rows.are_probabilities and code in rows.scores:
        expected, share = rows.mean(rows.scores[code]), rows.mean(rows.is_true(code))
        if abs(expected - share) <= _ABOUT_RIGHT * share:
            return message(
                "It expects about the right number of them, but can hardly tell which {nouns} they are.",
                nouns=rows.words.nouns,
            )
    return ""


def seldom_found(analysis: Analysis[Classification]) -> Iterator[Finding]:
    """A class or label whose recall is clearly under half of the others'."""
    rows, summary, counts = analysis.rows, analysis.summary, analysis.summary.counts
    if (weak := _far_below_the_others(summary, RECALL, counts.actual, _HARDLY_EVER)) is None:
        return
    code, recall, others = weak
    sentence = message(
        "The model finds only {recall} of the {label} {nouns}, against {others} in the other classes.",
        recall=percent(recall),
        label=rows.label(code),
        nouns=rows.words.nouns,
        others=percent(others),
    )
    if rows.decisions_per_row == 1:
        truth, answer = summary.cells.answers
        errors = np.where((truth == code) & (answer != code), summary.cells.sample_weight, 0)
        usual = rows.label(int(answer[errors.argmax()]))
        sentence = sentences(sentence, message("Its usual wrong answer there is {label}.", label=usual))
    yield Finding(
        "weak_class", sentences(sentence, _what_the_scores_know(analysis, code)), "mistakes", rows.classes[code]
    )


def seldom_right(analysis: Analysis[Classification]) -> Iterator[Finding]:
    """A class or label whose precision is clearly under half of the others'."""
    rows, counts = analysis.rows, analysis.summary.counts
    if (weak := _far_below_the_others(analysis.summary, PRECISION, counts.flagged * counts.is_ever_true, -1)) is None:
        return
    code, precision, others = weak
    sentence = message(
        "When the model says {label}, it is right on only {precision} of the {nouns}, against {others} when it says "
        "anything else.",
        label=rows.label(code),
        precision=percent(precision),
        nouns=rows.words.nouns,
        others=percent(others),
    )
    yield Finding("weak_class", sentence, "threshold" if rows.thresholded() else "matrix", rows.classes[code])


def _far_below_the_others(
    summary: Summary[Classification], metric: CountMetric, sizes: Floats, above: float
) -> tuple[int, float, float] | None:
    """The code of such a class with the most errors, its share of `sizes` that is right, and that of the others."""
    right = summary.counts.tp
    shares, others = ratio(right, sizes), ratio(right.sum() - right, sizes.sum() - sizes)
    weak = np.flatnonzero((shares > above) & (shares < others / 2))
    for code in weak[np.argsort((right - sizes)[weak], kind="stable")][:_MOST_CLASSES].tolist():
        if (metric.estimate(summary, code=code).high or 1) < others[code] / 2:
            return code, float(shares[code]), float(others[code])
    return None


def is_accuracy_a_trap(analysis: Analysis[Classification]) -> bool:
    """Whether accuracy is not clearly above the baseline's, and removes under a tenth of its errors.

    Whoever sets a threshold may give up accuracy on purpose, which is no fault while the model tells the classes apart.
    With costs, it is the cost that is held against a blind guess.
    """
    if analysis.prices is not None:
        return False
    if analysis.is_threshold_chosen and (analysis.metric("balanced_accuracy").low or 0) >= _CLEAR_SKILL:
        return False
    accuracy, baseline = analysis.metric("accuracy"), analysis.baseline("accuracy") or 0
    return (accuracy.value or 0) - baseline <= _HARDLY_BETTER * (1 - baseline) and (accuracy.low or 0) <= baseline


def accuracy_trap(analysis: Analysis[Classification]) -> Iterator[Finding]:
    if not is_accuracy_a_trap(analysis):
        return
    accuracy, baseline = analysis.metric("accuracy").value or 0, analysis.baseline("accuracy") or 0
    values = {"accuracy": percent(accuracy), "guess": analysis.rows.baseline()[0], "baseline": percent(baseline)}
    if accuracy <= baseline + 1e-12:
        sentence = message(
            "Accuracy of {accuracy} is no better than always guessing {guess}, which is right on {baseline}.", **values
        )
    else:
        sentence = message(
            "Accuracy of {accuracy} is hardly better than always guessing {guess}, which is right on {baseline}.",
            **values,
        )
    yield Finding("accuracy_trap", sentence, "threshold" if analysis.rows.thresholded() else "matrix")


def too_few_of_one_class(analysis: Analysis[Binary]) -> Iterator[Finding]:
    """In a test that is large enough as a whole."""
    rows, sizes = analysis.rows, analysis.summary.row_counts.actual[:2]
    if sizes.min() < FEWEST_TO_JUDGE <= rows.unit_count:
        label = rows.label(int(sizes.argmin()))
        if sizes.min():
            sentence = message(
                "The test has only {rows} of class {label}, too few to judge the model.",
                rows=rows.words.count(sizes.min()),
                label=label,
            )
        else:
            sentence = message(
                "The test has no {nouns} of class {label}, too few to judge the model.",
                nouns=rows.words.nouns,
                label=label,
            )
        yield Finding("too_few", sentences(sentence, READ_THE_RANGES), "matrix")


def too_few_of_most_classes(analysis: Analysis[Classification]) -> Iterator[Finding]:
    """In a test that is large enough as a whole."""
    rows = analysis.rows
    sizes = analysis.summary.row_counts.actual[: len(rows.classes)]
    if rows.unit_count >= FEWEST_TO_JUDGE and sizes.any() and np.median(sizes[sizes > 0]) < _FEWEST_IN_A_CLASS:
        sentence = message(
            "Most classes have under {count} {nouns}, too few to judge the model.",
            count=_FEWEST_IN_A_CLASS,
            nouns=rows.words.nouns,
        )
        yield Finding("too_few", sentences(sentence, READ_THE_RANGES), "matrix")


def unanswered(analysis: Analysis[Discrete]) -> Iterator[Finding]:
    rows = analysis.rows
    are_many = rows.size_of(rows.is_unanswered) >= max(_FEWEST_UNANSWERED, _MANY_UNANSWERED * rows.size)
    if are_many and (notice := unanswered_notice(analysis.summary)):
        yield Finding("unanswered", notice.text, "mistakes", NO_ANSWER)
