"""The checks on a model's answers, where those are classes or labels."""

from collections.abc import Iterator

import numpy as np

from evalcore.analysis.findings.finding import Finding
from evalcore.analysis.findings.general import FEWEST_TO_JUDGE, TOO_FEW
from evalcore.analysis.model import Analysis
from evalcore.analysis.remarks import unanswered_notice
from evalcore.metrics.tasks.classification import RECALL
from evalcore.tasks.binary import Binary
from evalcore.tasks.classification import Classification
from evalcore.tasks.discrete import NO_ANSWER, Discrete
from evalcore.tasks.multiclass import Multiclass
from evalcore.util.arrays import ratio
from evalcore.util.wording import amount, listed, percent

_HARDLY_EVER, _SURELY_SELDOM = 0.02, 0.3  # a class's recall, and the high end of its interval
_FEWEST_IN_A_CLASS = 10
_MOST_CLASSES = 10  # to test, of those with the most misses
_CLEAR_SKILL = 0.6  # in balanced accuracy
_HARDLY_BETTER = 0.1  # the share of the baseline's errors that the model removes
_MANY_UNANSWERED, _FEWEST_UNANSWERED = 0.02, 3  # a share of the rows, and a number of them


def never_found(analysis: Analysis[Classification]) -> Iterator[Finding]:
    rows, summary, counts = analysis.rows, analysis.summary, analysis.summary.counts
    is_lost = (counts.tp <= _HARDLY_EVER * counts.actual) & (summary.row_counts.actual >= _FEWEST_IN_A_CLASS)
    lost = np.flatnonzero(is_lost)
    codes = lost[np.argsort(-counts.actual[lost], kind="stable")].tolist()
    if codes and (RECALL.estimate(summary, code=codes[0]).high or 1) < _SURELY_SELDOM:
        caught, actual = float(counts.tp[codes].sum()), float(counts.actual[codes].sum())
        names = listed((rows.names[code] for code in codes), 3, "or")
        yield Finding(
            "never_found",
            f"The model {'hardly ever' if caught else 'never'} finds {names}: "
            f"it misses {amount(actual - caught)} of those {rows.words.count(actual)}.",
            "threshold" if rows.thresholded() else "mistakes",
            rows.classes[codes[0]],
        )


def weak_class(analysis: Analysis[Multiclass]) -> Iterator[Finding]:
    """A class whose recall is clearly under half of the others'."""
    rows, summary, counts = analysis.rows, analysis.summary, analysis.summary.counts
    recall = RECALL.of(counts)
    others = ratio(counts.tp.sum() - counts.tp, counts.actual.sum() - counts.actual)
    weak = np.flatnonzero((recall > _HARDLY_EVER) & (recall < others / 2))
    for code in weak[np.argsort((counts.tp - counts.actual)[weak], kind="stable")][:_MOST_CLASSES].tolist():
        if (RECALL.estimate(summary, code=code).high or 1) < others[code] / 2:
            truth, answer = summary.cells.answers
            errors = np.where((truth == code) & (answer != code), summary.cells.sample_weight, 0)
            sentence = (
                f"The model finds only {percent(recall[code])} of the {rows.label(code)} {rows.words.nouns}, against "
                f"{percent(others[code])} in the other classes. Its usual wrong answer there is "
                f"{rows.label(int(answer[errors.argmax()]))}."
            )
            yield Finding("weak_class", sentence, "mistakes", rows.classes[code])
            return


def is_accuracy_a_trap(analysis: Analysis[Classification]) -> bool:
    """Whether accuracy is not clearly above the baseline's, and removes under a tenth of its errors.

    Whoever sets a threshold may give up accuracy on purpose, which is no fault while the model tells the classes apart.
    """
    if analysis.is_threshold_chosen and (analysis.metric("balanced_accuracy").low or 0) >= _CLEAR_SKILL:
        return False
    accuracy, baseline = analysis.metric("accuracy"), analysis.baseline("accuracy") or 0
    return (accuracy.value or 0) - baseline <= _HARDLY_BETTER * (1 - baseline) and (accuracy.low or 0) <= baseline


def accuracy_trap(analysis: Analysis[Classification]) -> Iterator[Finding]:
    if not is_accuracy_a_trap(analysis):
        return
    accuracy, baseline = analysis.metric("accuracy").value or 0, analysis.baseline("accuracy") or 0
    verdict = "no better" if accuracy <= baseline + 1e-12 else "hardly better"
    yield Finding(
        "accuracy_trap",
        f"Accuracy of {percent(accuracy)} is {verdict} than always guessing {analysis.rows.baseline()[0]}, which is "
        f"right on {percent(baseline)}.",
        "threshold" if analysis.rows.thresholded() else "matrix",
    )


def too_few_of_one_class(analysis: Analysis[Binary]) -> Iterator[Finding]:
    """In a test that is large enough as a whole."""
    rows, sizes = analysis.rows, analysis.summary.row_counts.actual[:2]
    if sizes.min() < FEWEST_TO_JUDGE <= rows.unit_count:
        size = f"only {rows.words.count(sizes.min())}" if sizes.min() else f"no {rows.words.nouns}"
        yield Finding("too_few", f"The test has {size} of class {rows.label(int(sizes.argmin()))}, {TOO_FEW}", "matrix")


def too_few_of_most_classes(analysis: Analysis[Classification]) -> Iterator[Finding]:
    """In a test that is large enough as a whole."""
    rows = analysis.rows
    sizes = analysis.summary.row_counts.actual[: len(rows.classes)]
    if rows.unit_count >= FEWEST_TO_JUDGE and sizes.any() and np.median(sizes[sizes > 0]) < _FEWEST_IN_A_CLASS:
        yield Finding(
            "too_few", f"Most classes have under {_FEWEST_IN_A_CLASS} {rows.words.nouns}, {TOO_FEW}", "matrix"
        )


def unanswered(analysis: Analysis[Discrete]) -> Iterator[Finding]:
    rows = analysis.rows
    are_many = rows.size_of(rows.is_unanswered) >= max(_FEWEST_UNANSWERED, _MANY_UNANSWERED * rows.size)
    if are_many and (notice := unanswered_notice(analysis.summary)):
        yield Finding("unanswered", notice.text, "mistakes", NO_ANSWER)
