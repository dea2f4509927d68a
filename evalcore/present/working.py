"""The working behind a card: its formula, and then the same with this file's own numbers."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from html import escape

from evalcore.analysis import terms
from evalcore.analysis.model import Analysis
from evalcore.metrics.count_metric import CountMetric
from evalcore.metrics.loss_metric import LossMetric, MedianLossMetric, ShareMetric
from evalcore.metrics.metric import Metric
from evalcore.present import formulas
from evalcore.present.blocks import Working
from evalcore.present.figures.heatmap import LIT
from evalcore.present.figures.style import NEUTRAL, tint
from evalcore.tasks.binary import Binary
from evalcore.tasks.classification import Classification
from evalcore.tasks.counts import Counts
from evalcore.util.arrays import significant
from evalcore.util.messages import _, derived, message, worded
from evalcore.util.wording import amount, number, sentences

CELLS = {"TN": (0, 0), "FP": (0, 1), "FN": (1, 0), "TP": (1, 1)}  # the truth and the prediction
SHOW_THE_WORKING = message("Show the working")
MEANINGS = message("TP: found. FP: false alarms. FN: missed. TN: rightly left alone.")
_OTHER_ANSWERS = message("A row with no answer, or with one that is no class, counts as missed in its true class.")
_EACH_AGAINST_THE_REST = message("Each class is set against the rest, and the card shows the average.")
_COUNT = re.compile("|".join(CELLS))
_TERMS_SHOWN = 4
_MOST_LIT = 30  # classes
# How a value follows from a fraction, and the fraction from that value.
_FORMS: dict[str, tuple[str, Callable[[float], float]]] = {
    "rmse": ("√({} / {})", lambda value: value**2),
    "r2": ("1 − {} / {}", lambda value: 1 - value),
    "quadratic_kappa": ("1 − {} / {}", lambda value: 1 - value),
}
_ERROR_OF_A_ROW = {"mae": "|{} − {}|", "mse": "({} − {})²"}


def finished(analysis: Analysis, metric: Metric, worked: Working) -> Working:
    """With the card's own value as the last step."""
    weights = "" if analysis.rows.weights is None else message("Each row counts by its weight.")
    steps = [*worked.steps, metric.text(analysis.metric(metric.key).value)]
    return replace(worked, steps=steps, note=sentences(worked.note, weights))


def in_words(analysis: Analysis, metric: Metric, bottom: float | None = None) -> Working:
    """The formula, and its numerator and denominator if it has them. A task may give the latter."""
    value, steps = analysis.metric(metric.key).value, [formulas.IN_WORDS.get(metric.key, metric.meaning)]
    if value is None:
        return Working(steps)
    if isinstance(metric, CountMetric) and metric.is_share:
        bottom = float(metric.bottom(analysis.summary.counts))
    elif isinstance(metric, LossMetric) and not isinstance(metric, MedianLossMetric):
        bottom = terms.denominator((analysis.summary.scored if metric.needs_scores else analysis.summary).rows, metric)
    return Working(steps if bottom is None else [*steps, *_as_fraction(analysis, metric, value, bottom)])


def of_one_class(analysis: Analysis[Binary], metric: Metric) -> Working:
    counts, formula = analysis.summary.counts, formulas.of_counts(metric.key, analysis.view.beta)
    if metric.key == "roc_auc":
        negatives, positives = analysis.summary.scored.counts.actual[:2].tolist()
        return in_words(analysis, metric, negatives * positives)
    is_two_by_two = not analysis.rows.other_answers and counts.is_ever_true.all()
    if not formula or not isinstance(metric, CountMetric) or not (is_two_by_two or metric.per_class):
        return in_words(analysis, metric)
    four = _four(counts.of_class(1))
    if metric.of_other_class:  # an answer that is no class is then no true negative
        other = _four(counts.of_class(0))
        four |= {"TN": other["TP"], "FP": other["FN"], "FN": other["FP"]}
    if analysis.rows.other_answers:  # the matrix has more than four cells
        return Working([formula, filled(formula, four)], sentences(MEANINGS, _OTHER_ANSWERS))
    return Working([formula, filled(formula, four)], MEANINGS, [CELLS[name] for name in names_in(formula)], four)


def _four(counts: Counts) -> dict[str, str]:
    return {name: amount(float(getattr(counts, name.lower()))) for name in CELLS}


def filled(formula: str, counts: Mapping[str, str]) -> str:
    return derived(_filled, formula, dict(counts))


def _filled(formula: str, counts: Mapping[str, str]) -> str:
    return _COUNT.sub(lambda name: counts[name[0]], formula)


def names_in(formula: str) -> list[str]:
    return list(dict.fromkeys(_COUNT.findall(formula)))


def _arithmetic(form: str, *figures: str) -> str:
    return derived(str.format, form, *figures)


def _sum_of(parts: list[str], *, has_more: bool) -> str:
    return _arithmetic(" + ".join(["{}"] * len(parts) + ["…"] * has_more), *parts)


def of_many_classes(analysis: Analysis[Classification], metric: Metric) -> Working:
    diagonal = [(code, code) for code in range(min(len(analysis.rows.classes), _MOST_LIT))]
    formula = formulas.of_counts(metric.key, analysis.view.beta)
    if not formula or not isinstance(metric, CountMetric) or not metric.per_class:
        note = _EACH_AGAINST_THE_REST if metric.is_averaged(analysis.whole) else ""
        return replace(in_words(analysis, metric), note=note, cells=diagonal if metric.key == "accuracy" else [])
    note = message("For each class, TP are its rows that are found, FN those missed, and FP others taken for it.")
    if analysis.view.average == "micro":
        four = _four(analysis.summary.counts.pooled())
        first = message("{formula}, with the counts of all classes added up", formula=formula)
        return Working([first, filled(formula, four)], note, diagonal)
    fractions = terms.class_fractions(analysis, metric)
    shown = fractions[:_TERMS_SHOWN]
    parts = [_arithmetic("{} / {}", amount(one.first), amount(one.second)) if one.second else "0" for one in shown]
    if analysis.view.average == "macro":
        first, size = message("the mean of each class's {formula}", formula=formula), float(len(fractions))
    else:
        first = message("the mean of each class's {formula}, weighted by its true rows", formula=formula)
        parts = [_arithmetic("{} × {}", amount(one.weight), part) for one, part in zip(shown, parts, strict=True)]
        size = sum(one.weight for one in fractions)
    total = _sum_of(parts, has_more=len(fractions) > len(shown))
    return Working([first, _arithmetic("({}) / {}", total, amount(size))], note, diagonal)


def _as_fraction(analysis: Analysis, metric: Metric, value: float, bottom: float) -> list[str]:
    """A reader without rows gets no sum more exactly than a mean, or two sums would give away one row."""
    form, fraction_of = _FORMS.get(metric.key, ("{} / {}", float))
    top = fraction_of(value) * bottom
    if not (analysis.shows_rows or isinstance(metric, CountMetric | ShareMetric)):
        counts_rows = isinstance(metric, LossMetric) and metric.relative_to is None
        top, bottom = significant(top), bottom if counts_rows else significant(bottom)
    steps = [_arithmetic(form, amount(top), amount(bottom))]
    if metric.key in _ERROR_OF_A_ROW and (first := terms.first_rows(analysis)):
        parts = [_error_of(metric, row) for row in first]
        total = _sum_of(parts, has_more=len(analysis.rows) > len(parts))
        steps.insert(0, _arithmetic("({}) / {}", total, amount(bottom)))
    return steps


def _error_of(metric: Metric, row: terms.Term) -> str:
    predicted, truth = (_to_digits_of(row.first - row.second, value) for value in (row.first, row.second))
    error = _arithmetic(_ERROR_OF_A_ROW[metric.key], predicted, truth if row.second >= 0 else f"({truth})")
    return error if row.weight == 1 else _arithmetic("{} × {}", number(row.weight), error)


def _to_digits_of(difference: float, value: float) -> str:
    """With the decimals that show three digits of the difference, so that 35.91 − 35.88 does not read as nothing."""
    if not difference:
        return amount(value)
    decimals = max(0, 2 - math.floor(math.log10(abs(difference))))
    return f"{round(value, decimals):,.15g}"


def working_html(worked: Working) -> str:
    """A fold that needs no script. Its `data-lit` names the cells of the matrix to light while it is open."""
    lit = " ".join(f"{truth}-{predicted}" for truth, predicted in worked.cells)
    steps = "".join(f'<div style="margin:0.15rem 0">= {escape(worded(step))}</div>' for step in worked.steps)
    return (
        f'<details class="working" data-lit="{lit}" style="font-size:0.8rem;line-height:1.35;border:0">'
        '<summary style="cursor:pointer;padding:0.3rem 0;font-weight:400;opacity:0.78">'
        f"{escape(worded(SHOW_THE_WORKING))}</summary>{steps}{_small_matrix(worked)}"
        f'<div style="opacity:0.78">{escape(worded(worked.note))}</div></details>'
    )


def _small_matrix(worked: Working) -> str:
    """On a phone, the page's own matrix is out of sight."""
    if not worked.counts:
        return ""

    def cell(name: str) -> str:
        look = f"outline:2px solid {LIT};font-weight:600" if CELLS[name] in worked.cells else "opacity:0.78"
        style = f"padding:0.15rem;border-radius:0.2rem;background:{tint(NEUTRAL, 0.14)};{look}"
        return f'<div style="{style}">{name}<br>{escape(worded(worked.counts[name]))}</div>'

    grid = "display:grid;grid-template-columns:1fr 1fr;gap:5px;margin:0.4rem 2px;max-width:12rem;text-align:center"
    description = escape(_("Confusion matrix"))
    return f'<div role="group" aria-label="{description}" style="{grid}">{"".join(map(cell, CELLS))}</div>'
