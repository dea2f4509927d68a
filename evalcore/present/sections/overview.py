"""How good is this model? Each task names the sections that answer it."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from evalcore.analysis.errors.confusion import MOST_CLASSES, confusion, label_confusion, most_confused, top_confusions
from evalcore.analysis.findings import findings, quick_findings
from evalcore.analysis.model import Analysis
from evalcore.analysis.targets import judge_targets
from evalcore.metrics.catalogue import f_score
from evalcore.options import AVERAGES
from evalcore.present.blocks import Cards, Charts, Findings, Folded, Matrix, Section, Sentence, Targets, TextTable
from evalcore.present.cards import card, estimate_text, top_k_cards
from evalcore.present.figures.curves import model_colour
from evalcore.present.figures.regression import density_note, regression_figures
from evalcore.present.sections.costs import costs
from evalcore.present.sections.experiment import parts, runs
from evalcore.present.sections.forecasts import forecast_plots
from evalcore.present.sections.opening import (
    accuracy_caveat,
    binary_opening,
    correctness_opening,
    multiclass_opening,
    multilabel_opening,
    ordinal_opening,
    regression_opening,
)
from evalcore.util.arrays import largest
from evalcore.util.threads import each_of
from evalcore.util.wording import amount, exact, percent, told_apart

_MOST_CONFUSIONS = 200
_MOST_CLASS_LINES = 100


def overview(analysis: Analysis) -> Section:
    return [*summary_section(analysis), *class_table(analysis), *parts(analysis), *runs(analysis)]


def summary_section(analysis: Analysis) -> Section:
    """The verdict against the targets, the answer and its picture, the findings, and then the task's main numbers."""
    opening, *rest = (SECTIONS[name](analysis) for name in analysis.rows.overview)
    return [*targets(analysis), *opening, findings_block(analysis), *(block for section in rest for block in section)]


def targets(analysis: Analysis) -> Section:
    return [Targets(judge_targets(analysis))] if analysis.view.targets else []


def findings_block(analysis: Analysis) -> Findings:
    return Findings(partial(findings, analysis), partial(quick_findings, analysis))


def cards(analysis: Analysis) -> Section:
    leading = analysis.leading_metrics
    first = list(each_of(partial(card, analysis), leading, len(analysis.rows)))

    def others() -> Section:
        rest = [card(analysis, key) for key in analysis.catalogue if key not in leading]
        return [Cards([*rest, *top_k_cards(analysis.rows)])]

    legend = "The band is the 95% interval: the range that the true value is likely to lie in."
    legend += " The grey tick is a blind guess." * analysis.rows.has_baseline
    notes = [
        accuracy_caveat(analysis),
        legend,
        *(str(notice) for notice in analysis.notices if not notice.is_warning),
    ]
    return [
        Cards(first),
        Sentence("\n".join(filter(None, notes)), "soft", legend=legend),
        *[Folded("more_metrics", "More metrics", others)] * (len(analysis.catalogue) > len(leading)),
    ]


def confusion_matrix(analysis: Analysis) -> Section:
    summary = analysis.summary
    names, actual = told_apart(summary.rows.names, 24), summary.counts.actual
    lines = [["True class", "Taken for", "Rows", "Of the class"]] + [
        [names[truth], names[predicted], amount(count), percent(count / actual[truth])]
        for truth, predicted, count in top_confusions(summary, _MOST_CONFUSIONS)
    ]
    beside = TextTable("Commonest confusions", lines) if len(lines) > 1 and analysis.positive is None else None
    prices = analysis.prices if analysis.positive is None else None
    return [
        Matrix(
            confusion(summary, most_confused([summary], MOST_CLASSES), prices), analysis.positive is not None, beside
        )
    ]


def label_matrices(analysis: Analysis) -> Section:
    classes, c, thresholds = analysis.rows.classes, analysis.summary.counts, analysis.summary.thresholds
    lines = [["Label", "Found (TP)", "Missed (FN)", "Extra (FP)", "Absent (TN)", *["Threshold"] * bool(thresholds)]]
    for code in range(len(classes)):
        threshold = [exact(thresholds[code]) if code in thresholds else "as in the file"] * bool(thresholds)
        lines.append(
            [analysis.rows.names[code], *(amount(cell[code]) for cell in (c.tp, c.fn, c.fp, c.tn)), *threshold]
        )
    shown = classes.index(analysis.view.label) if analysis.view.label in classes else 0
    return [Matrix(label_confusion(analysis.summary, shown), True, TextTable("Each label's counts", lines), shown)]


def class_table(analysis: Analysis) -> Section:
    if not analysis.rows.has_classes:
        return []
    rows, summary, metrics = analysis.rows, analysis.summary, list(analysis.class_catalogue.values())
    title, size = f"Each {rows.class_noun.lower()}", len(rows.classes)

    def table(codes: Sequence[int]) -> Section:
        estimates = {metric: [metric.estimate(summary, code=code) for code in codes] for metric in metrics}
        sizes = summary.row_counts.actual[codes].tolist()
        lines = [[rows.class_noun, "Rows", *(metric.label for metric in metrics)]] + [
            [rows.names[code], amount(sizes[line]), *(estimate_text(m, estimates[m][line]) for m in metrics)]
            for line, code in enumerate(codes)
        ]
        return [TextTable(title, lines, estimates, sizes)]

    def averages() -> Section:
        body = [[name.title(), *(estimate_text(m, m.estimate(summary, name)) for m in metrics)] for name in AVERAGES]
        return [
            TextTable("Averages", [["Average", *(metric.label for metric in metrics)], *body]),
            Sentence("Macro counts every class alike, weighted counts each by its rows, and micro pools them.", "soft"),
        ]

    found: Section = [Sentence(title, "heading")]
    if size > _MOST_CLASS_LINES:
        weakest = largest(-np.nan_to_num(f_score(1).of(summary.counts)[:size], nan=1), _MOST_CLASS_LINES).tolist()
        found += [*table(weakest), Sentence(f"These are the {len(weakest)} weakest of {size:,}.", "soft")]
        found.append(Folded("all_classes", f"All {size:,}", lambda: table(range(size)), is_slow=True))
    else:
        found += table(range(size))
    return found + [Folded("averages", "Macro, weighted and micro averages", averages, True)] * (
        analysis.positive is None
    )


def error_plots(analysis: Analysis) -> Section:
    colour = model_colour(analysis)
    return [
        Charts(lambda: regression_figures(analysis.residuals(), colour), lambda: density_note(analysis.residuals()))
    ]


SECTIONS = {
    section.__name__: section
    for section in (
        *(binary_opening, multiclass_opening, multilabel_opening, regression_opening, correctness_opening),
        *(ordinal_opening, costs, forecast_plots),
        *(cards, confusion_matrix, label_matrices, error_plots),
    )
}
