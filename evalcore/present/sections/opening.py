"""The opening answer to “how good is it?”, in plain words and in one picture."""

import numpy as np

from evalcore.analysis.errors.confusion import top_confusions
from evalcore.analysis.errors.residuals import large_error
from evalcore.analysis.findings.checks import is_accuracy_a_trap
from evalcore.analysis.model import Analysis
from evalcore.metrics.catalogue import RECALL
from evalcore.present.blocks import Bar, Picture, Section, Sentence
from evalcore.present.sections.experiment import rows_phrase
from evalcore.present.sections.forecasts import band_sentence
from evalcore.present.sections.thresholds import cost_sentence
from evalcore.tables.conditions import spoken
from evalcore.tasks.predictions import NO_ANSWER
from evalcore.tasks.regression import heavy_rows
from evalcore.util.wording import amount, exact, number, percent, plural


def scope(analysis: Analysis) -> str:
    """Which rows and which threshold the numbers are for."""
    rows = analysis.rows
    parts = [rows_phrase(analysis) + (f" where {spoken(analysis.conditions)}" if analysis.conditions else "")]
    parts += [f"{amount(rows.excluded)} left out"] * bool(rows.excluded) + ["weighted"] * (rows.weights is not None)
    if analysis.positive is not None:
        parts.append(f"positive class {rows.label(1)}")
    if analysis.threshold is not None:
        parts.append(f"threshold {exact(analysis.threshold)}")
    elif analysis.rule.thresholds:
        parts.append("a threshold for each label")
    return " · ".join(parts)


def _split_bar(title: str, right: float, whole: float, words: tuple[str, str]) -> list[Bar]:
    if not whole:
        return []
    good, bad = f"{amount(right)} {words[0]}", f"{amount(whole - right)} {words[1]}"
    return [Bar(title, [(good, right / whole, "right"), (bad, 1 - right / whole, "wrong")])]


def binary_opening(analysis: Analysis) -> Section:
    rows, counts = analysis.rows, analysis.summary.counts.of_class(1)
    label, words = rows.label(1), rows.words
    caught, actual, flagged = float(counts.tp), float(counts.actual), float(counts.flagged)
    if not actual:
        said = f"No {words.noun} is truly {label}, and the model flags {words.count(flagged)}."
    elif not flagged:
        said = f"The model never predicts {label}, so it finds none of the {words.count(actual)} of that class."
    else:
        recall, precision = (percent(analysis.metric(key).value) for key in ("recall", "precision"))
        said = (
            f"The model finds {amount(caught)} of the {words.count(actual)} of class {label} ({recall}). It flags "
            f"{words.count(flagged)} to do so, and {precision} of those flags are right."
        )
    said += f" Each {words.noun} counts as much as its weight." * (rows.weights is not None)
    bars = _split_bar(f"The {words.nouns} that truly are {label}", caught, actual, ("found", "missed"))
    bars += _split_bar(f"The {words.nouns} that it flags", caught, flagged, ("rightly", "wrongly"))
    return [Sentence(f"{said} {cost_sentence(analysis)}".strip(), "answer"), Picture(bars)]


def _weakest(analysis: Analysis) -> int:
    counts = analysis.summary.counts
    return int(np.where(counts.actual > 0, RECALL.of(counts), np.inf).argmin())


def _all_rows_bar(analysis: Analysis) -> list[Bar]:
    counts = analysis.summary.counts
    return _split_bar(
        f"All the {analysis.rows.words.nouns}", float(counts.exact), float(counts.total), ("right", "wrong")
    )


def multiclass_opening(analysis: Analysis) -> Section:
    rows, counts, bars = analysis.rows, analysis.summary.counts, _all_rows_bar(analysis)
    said = (
        f"The model is right on {percent(analysis.metric('accuracy').value)} of {rows.words.count(rows.size)}, across "
        f"{plural(len(rows.classes), 'class', 'classes')}."
    )
    for truth, predicted, count in top_confusions(analysis.summary, 1):
        code, actual = _weakest(analysis), rows.label(truth)
        is_blank = rows.answers[predicted] == NO_ANSWER
        mistake = f"leave {actual} unanswered" if is_blank else f"take {actual} for {rows.label(predicted)}"
        said += (
            f" It is weakest on {rows.label(code)}, of which it finds "
            f"{percent(counts.tp[code] / counts.actual[code])}. "
            f"Its commonest mistake is to {mistake} ({rows.words.count(count)})."
        )
        bars += _split_bar(
            f"The weakest class, {rows.label(code)}", counts.tp[code], counts.actual[code], ("found", "missed")
        )
    return [Sentence(said, "answer"), Picture(bars)]


def ordinal_opening(analysis: Analysis) -> Section:
    rows = analysis.rows
    right, near, kappa = (analysis.metric(key).value for key in ("accuracy", "within_one", "quadratic_kappa"))
    said = (
        f"The model is exactly right on {percent(right)} of {rows.words.count(rows.size)}, and at most one step off "
        f"on {percent(near)}."
    )
    said += "" if kappa is None else f" Its quadratic kappa is {number(kappa)}, where 0 is chance and 1 is perfect."
    shares = right or 0, (near or 0) - (right or 0), 1 - (near or 0)
    parts = zip(("right", "one off", "further"), shares, ("right", "neutral", "wrong"), strict=True)
    bar = Bar(f"All the {rows.words.nouns}", [(f"{percent(share)} {how}", share, tone) for how, share, tone in parts])  # type: ignore[misc]
    return [Sentence(said, "answer"), Picture([bar])]


def multilabel_opening(analysis: Analysis) -> Section:
    rows, counts = analysis.rows, analysis.summary.counts
    found, actual, flagged = (float(part.sum()) for part in (counts.tp, counts.actual, counts.flagged))
    said = (
        f"The model finds {amount(found)} of {plural(actual, 'true label')} and adds "
        f"{plural(flagged - found, 'wrong one')}. It gets every label right on "
        f"{percent(analysis.metric('accuracy').value)} of {rows.words.count(rows.size)}."
    )
    if found < actual:
        code = _weakest(analysis)
        said += (
            f" It is weakest on {rows.label(code)}, of which it finds {percent(counts.tp[code] / counts.actual[code])}."
        )
    bars = _split_bar("The true labels", found, actual, ("found", "missed"))
    bars += _split_bar("The labels that it gives", found, flagged, ("right", "wrong"))
    return [Sentence(said, "answer"), Picture(bars)]


def correctness_opening(analysis: Analysis) -> Section:
    accuracy, size = percent(analysis.metric("accuracy").value), analysis.rows.words.count(analysis.rows.size)
    return [Sentence(f"The model is right on {accuracy} of {size}.", "answer"), Picture(_all_rows_bar(analysis))]


def regression_opening(analysis: Analysis) -> Section:
    mae, r2, bias = (analysis.metric(key) for key in ("mae", "r2", "bias"))
    own, guess = mae.value or 0, analysis.baseline("mae") or 0
    name, rival = analysis.rows.baseline()
    said = f"Predictions are off by {number(own)} on average, against {number(guess)} for always guessing {name}."
    if len(rival) < len(analysis.rows) and (relative := analysis.metric("relative_mae").value) is not None:
        said += f" On the same {analysis.rows.words.nouns}, the model's error is {percent(relative)} of that guess's."
    said += f" {band_sentence(analysis)}".rstrip()
    if r2.value is not None and r2.value > 0 and analysis.rows.naive is None and not heavy_rows(analysis.rows):
        said += f" The model explains {percent(r2.value)} of the variation."
    if bias.value and bias.interval and bias.interval[0] * bias.interval[1] > 0 and abs(bias.value) > own / 10:
        said += f" It runs {'high' if bias.value > 0 else 'low'}, by {number(abs(bias.value))} on average."
    if analysis.rows.unit_count >= 100 and (large := large_error(analysis.rows)):
        said += f" One in ten is off by more than {amount(large)}."
    widest = max(own, guess) or 1
    bars = [
        Bar("How far off the model is", [(f"{number(own)} on average", own / widest, "wrong")]),
        Bar(f"How far off {name} would be", [(f"{number(guess)} on average", guess / widest, "neutral")]),
    ]
    return [Sentence(said, "answer"), Picture(bars)]


def accuracy_caveat(analysis: Analysis) -> str:
    """Beside a rare class, even a good model's accuracy must not pass for success."""
    if not analysis.rows.has_classes or analysis.rows.truth.ndim == 2 or is_accuracy_a_trap(analysis):
        return ""
    if (baseline := analysis.baseline("accuracy") or 0) < 0.9:
        return ""
    accuracy, guess = percent(analysis.metric("accuracy").value), analysis.rows.baseline()[0]
    return f"Accuracy ({accuracy}) says little here: always guessing {guess} already scores {percent(baseline)}."
