"""The opening answer to “how good is it?”, in plain words."""

import numpy as np

from evalcore.analysis.errors.confusion import top_confusions
from evalcore.analysis.model import Analysis
from evalcore.data.conditions import spoken
from evalcore.data.predictions import NO_ANSWER
from evalcore.metrics.catalogue import f_score
from evalcore.present.blocks import Section, Sentence
from evalcore.present.sections.experiment import rows_phrase
from evalcore.present.sections.thresholds import cost_sentence
from evalcore.util.wording import amount, exact, listed, number, percent, plural, quoted

FEWEST_TO_JUDGE = 20


def scope(analysis: Analysis) -> str:
    """Which rows and which threshold the numbers are for."""
    rows = analysis.rows
    parts = [rows_phrase(analysis) + (f" where {spoken(analysis.conditions)}" if analysis.conditions else "")]
    parts += [f"{amount(rows.excluded)} left out"] * bool(rows.excluded) + ["weighted"] * (rows.weights is not None)
    if analysis.positive is not None:
        parts.append(f"positive class {quoted(analysis.positive)}")
    if analysis.threshold is not None:
        parts.append(f"threshold {exact(analysis.threshold)}")
    elif analysis.rule.thresholds:
        parts.append("a threshold for each label")
    return " · ".join(parts)


def binary_opening(analysis: Analysis) -> Section:
    return _with_warnings(analysis, f"{_binary(analysis)} {cost_sentence(analysis)}".strip())


def multiclass_opening(analysis: Analysis) -> Section:
    return _with_warnings(analysis, _multiclass(analysis))


def multilabel_opening(analysis: Analysis) -> Section:
    return _with_warnings(analysis, _multilabel(analysis))


def correctness_opening(analysis: Analysis) -> Section:
    accuracy, size = percent(analysis.metric("accuracy").value), plural(analysis.rows.size, "row")
    return [Sentence(f"The model is right on {accuracy} of {size}.", "answer")]


def _with_warnings(analysis: Analysis, answer: str) -> Section:
    warnings = filter(None, (_against_baseline(analysis), _backwards(analysis), _too_few(analysis)))
    return [Sentence(answer, "answer"), *(Sentence(warning, "warning") for warning in warnings)]


def _binary(analysis: Analysis) -> str:
    counts, label = analysis.summary.counts.of_class(1), quoted(analysis.rows.classes[1])
    caught, actual, flagged = float(counts.tp), float(counts.actual), float(counts.flagged)
    if not actual:
        return f"No row is truly {label}, and the model flags {plural(flagged, 'row')}."
    if not flagged:
        return f"The model never predicts {label}, so it finds none of the {plural(actual, 'row')} of that class."
    recall, precision = (percent(analysis.metric(key).value) for key in ("recall", "precision"))
    return (
        f"The model finds {amount(caught)} of the {plural(actual, 'row')} of class {label} ({recall}). It flags "
        f"{plural(flagged, 'row')} to do so, and {precision} of those flags are right."
    )


def _weakest(analysis: Analysis) -> tuple[str, str]:
    counts = analysis.summary.counts
    scores = np.where(counts.actual > 0, f_score(1).of(counts), np.inf)
    code = int(scores.argmin())
    return quoted(analysis.rows.classes[code]), percent(float(scores[code]))


def _multiclass(analysis: Analysis) -> str:
    rows = analysis.rows
    said = (
        f"The model is right on {percent(analysis.metric('accuracy').value)} of {plural(rows.size, 'row')}, across "
        f"{plural(len(rows.classes), 'class', 'classes')}."
    )
    for truth, predicted, count in top_confusions(analysis.summary, 1):
        label, score = _weakest(analysis)
        actual, answer = quoted(rows.classes[truth]), rows.answers[predicted]
        mistake = f"leave {actual} unanswered" if answer == NO_ANSWER else f"take {actual} for {quoted(answer)}"
        said += (
            f" It is weakest on {label} (F1 {score}). Its commonest mistake is to {mistake} ({plural(count, 'row')})."
        )
    return said


def _multilabel(analysis: Analysis) -> str:
    pooled = analysis.summary.counts.pooled()
    said = (
        f"The model finds {amount(float(pooled.tp))} of {plural(float(pooled.actual), 'true label')} and adds "
        f"{plural(float(pooled.fp), 'wrong one')}. It gets every label right on "
        f"{percent(analysis.metric('accuracy').value)} of {plural(analysis.rows.size, 'row')}."
    )
    return said + (
        " It is weakest on {} (F1 {}).".format(*_weakest(analysis)) if pooled.actual and pooled.fp + pooled.fn else ""
    )


def _against_baseline(analysis: Analysis) -> str | None:
    accuracy, baseline = analysis.metric("accuracy"), analysis.baseline("accuracy")
    assert accuracy.value is not None and accuracy.low is not None and baseline is not None
    guess = f"always guessing {analysis.rows.baseline()[0]}"
    if accuracy.low > baseline:
        if baseline < 0.9 or analysis.rows.truth.ndim == 2:
            return None
        return f"Accuracy ({percent(accuracy.value)}) says little here: {guess} already scores {percent(baseline)}."
    verdict = "no better" if accuracy.value <= baseline + 1e-12 else "not clearly better"
    advice = " Judge this model by precision and recall." if analysis.rows.leading_metrics()[0] != "accuracy" else ""
    return f"Accuracy of {percent(accuracy.value)} is {verdict} than {guess}, which scores {percent(baseline)}.{advice}"


def _backwards(analysis: Analysis) -> str | None:
    auc = analysis.metric("roc_auc").value if "roc_auc" in analysis.catalogue else None
    if auc is None or auc >= 0.5:
        return None
    return f"ROC AUC is {number(auc)}, below the 0.5 of chance. Check which class the score is for."


def _too_few(analysis: Analysis) -> str | None:
    sizes = analysis.summary.row_counts.actual
    few = np.flatnonzero((sizes > 0) & (sizes < FEWEST_TO_JUDGE))
    if not len(few):
        return None
    names = listed((analysis.rows.classes[code] for code in few), 4)
    has = f"has only {plural(sizes[few[0]], 'row')}" if len(few) == 1 else f"each have under {FEWEST_TO_JUDGE} rows"
    return f"{names} {has}, too few to judge. Read the intervals, not the single values."


def regression_opening(analysis: Analysis) -> Section:
    mae, r2, bias = (analysis.metric(key) for key in ("mae", "r2", "bias"))
    answer = (
        f"Predictions are off by {number(mae.value)} on average, against {number(analysis.baseline('mae'))} for "
        "always guessing the mean."
    )
    warnings = []
    if r2.value is not None and r2.value > 0:
        answer += f" The model explains {percent(r2.value)} of the variation."
    elif r2.value is not None:
        warnings.append(
            f"R² is {number(r2.value)}: by squared error, the model is no better than always guessing the mean."
        )
    if (
        bias.value
        and bias.interval
        and mae.value
        and bias.interval[0] * bias.interval[1] > 0
        and abs(bias.value) > mae.value / 10
    ):
        answer += f" It runs {'high' if bias.value > 0 else 'low'}, by {number(abs(bias.value))} on average."
    if analysis.rows.size < FEWEST_TO_JUDGE:
        warnings.append(f"There are only {plural(analysis.rows.size, 'row')}, too few to judge. Read the intervals.")
    return [Sentence(answer, "answer"), *(Sentence(warning, "warning") for warning in warnings)]
