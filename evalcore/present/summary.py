"""The opening answer to “how good is it?”, in plain words."""

from dataclasses import dataclass

import numpy as np

from evalcore.analysis.confusion import top_confusions
from evalcore.analysis.evaluation import Evaluation
from evalcore.conditions import spoken
from evalcore.metrics.catalogue import f_score
from evalcore.present.cards import commonest_answer, is_imbalanced
from evalcore.wording import amount, exact, listed, number, percent, plural, quoted

FEWEST_TO_JUDGE = 20


@dataclass(frozen=True)
class Opening:
    answer: str
    warnings: list[str]


def opening(evaluation: Evaluation) -> Opening:
    if evaluation.task == "regression":
        return _regression(evaluation)
    answer = {"binary": _binary, "multiclass": _multiclass, "multilabel": _multilabel}[evaluation.task](evaluation)
    warnings = [_against_guessing(evaluation), _backwards(evaluation), _too_few(evaluation)]
    return Opening(answer, list(filter(None, warnings)))


def scope(evaluation: Evaluation) -> str:
    """Which rows and which threshold the numbers are for."""
    rows = evaluation.rows
    parts = [plural(rows.size, "row") + (f" where {spoken(evaluation.conditions)}" if evaluation.conditions else "")]
    parts += [f"{amount(rows.excluded)} left out"] * bool(rows.excluded) + ["weighted"] * (rows.weights is not None)
    if evaluation.positive is not None:
        parts.append(f"positive class {quoted(evaluation.positive)}")
    if evaluation.threshold is not None:
        parts.append(f"threshold {exact(evaluation.threshold)}")
    elif evaluation.thresholds:
        parts.append("a threshold for each label")
    return " · ".join(parts)


def _binary(evaluation: Evaluation) -> str:
    counts, label = evaluation.summary.counts.of_class(1), quoted(evaluation.rows.classes[1])
    caught, actual, flagged = float(counts.tp), float(counts.actual), float(counts.flagged)
    if not actual:
        return f"No row is truly {label}, and the model flags {plural(flagged, 'row')}."
    if not flagged:
        return f"The model never predicts {label}, so it finds none of the {plural(actual, 'row')} of that class."
    recall, precision = (percent(evaluation.metric(key).value) for key in ("recall", "precision"))
    return (
        f"The model finds {amount(caught)} of the {plural(actual, 'row')} of class {label} ({recall}). It flags "
        f"{plural(flagged, 'row')} to do so, and {precision} of those flags are right."
    )


def _weakest(evaluation: Evaluation) -> tuple[str, str]:
    counts = evaluation.summary.counts
    scores = np.where(counts.actual > 0, f_score(1).of(counts), np.inf)
    code = int(scores.argmin())
    return quoted(evaluation.rows.classes[code]), percent(float(scores[code]))


def _multiclass(evaluation: Evaluation) -> str:
    rows = evaluation.rows
    said = (
        f"The model is right on {percent(evaluation.metric('accuracy').value)} of {plural(rows.size, 'row')}, across "
        f"{plural(len(rows.classes), 'class', 'classes')}."
    )
    for truth, predicted, count in top_confusions(evaluation.summary, 1):
        label, score = _weakest(evaluation)
        said += (
            f" It is weakest on {label} (F1 {score}). Its commonest mistake is to take {quoted(rows.classes[truth])} "
            f"for {quoted(rows.classes[predicted])} ({plural(count, 'row')})."
        )
    return said


def _multilabel(evaluation: Evaluation) -> str:
    pooled = evaluation.summary.counts.pooled()
    said = (
        f"The model finds {amount(float(pooled.tp))} of {plural(float(pooled.actual), 'true label')} and adds "
        f"{plural(float(pooled.fp), 'wrong one')}. It gets every label right on "
        f"{percent(evaluation.metric('accuracy').value)} of {plural(evaluation.rows.size, 'row')}."
    )
    return said + (
        " It is weakest on {} (F1 {}).".format(*_weakest(evaluation)) if pooled.actual and pooled.fp + pooled.fn else ""
    )


def _against_guessing(evaluation: Evaluation) -> str | None:
    accuracy, baseline = evaluation.metric("accuracy"), evaluation.baseline("accuracy")
    assert accuracy.value is not None and accuracy.low is not None and baseline is not None
    guess = f"always guessing {commonest_answer(evaluation)}"
    if accuracy.low > baseline:
        if baseline < 0.9 or evaluation.task == "multilabel":
            return None
        return f"Accuracy ({percent(accuracy.value)}) says little here: {guess} already scores {percent(baseline)}."
    verdict = "no better" if accuracy.value <= baseline + 1e-12 else "not clearly better"
    advice = " Judge this model by precision and recall." if is_imbalanced(evaluation) else ""
    return f"Accuracy of {percent(accuracy.value)} is {verdict} than {guess}, which scores {percent(baseline)}.{advice}"


def _backwards(evaluation: Evaluation) -> str | None:
    auc = evaluation.metric("roc_auc").value if "roc_auc" in evaluation.catalogue else None
    if auc is None or auc >= 0.5:
        return None
    return f"ROC AUC is {number(auc)}, below the 0.5 of chance. Check which class the score is for."


def _too_few(evaluation: Evaluation) -> str | None:
    sizes = evaluation.summary.row_counts.actual
    few = np.flatnonzero((sizes > 0) & (sizes < FEWEST_TO_JUDGE))
    if not len(few):
        return None
    names = listed((evaluation.rows.classes[code] for code in few), 4)
    has = f"has only {plural(sizes[few[0]], 'row')}" if len(few) == 1 else f"each have under {FEWEST_TO_JUDGE} rows"
    return f"{names} {has}, too few to judge. Read the intervals, not the single values."


def _regression(evaluation: Evaluation) -> Opening:
    mae, r2, bias = (evaluation.metric(key) for key in ("mae", "r2", "bias"))
    answer = (
        f"Predictions are off by {number(mae.value)} on average, against {number(evaluation.baseline('mae'))} for "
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
    if evaluation.rows.size < FEWEST_TO_JUDGE:
        warnings.append(f"There are only {plural(evaluation.rows.size, 'row')}, too few to judge. Read the intervals.")
    return Opening(answer, warnings)
