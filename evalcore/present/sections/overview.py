"""How good is this model? Each task names the sections that answer it."""

from collections.abc import Sequence

import numpy as np

from evalcore.analysis.errors.confusion import MOST_CLASSES, confusion, label_confusion, most_confused, top_confusions
from evalcore.analysis.model import Analysis
from evalcore.metrics.catalogue import f_score
from evalcore.options import AVERAGES
from evalcore.present.blocks import Cards, Charts, Folded, Matrix, Section, Sentence, TextTable
from evalcore.present.cards import card, estimate_text, top_k_cards
from evalcore.present.figures.curves import model_colour
from evalcore.present.figures.regression import density_note, regression_figures
from evalcore.present.sections.experiment import parts, runs
from evalcore.present.sections.opening import (
    binary_opening,
    correctness_opening,
    multiclass_opening,
    multilabel_opening,
    regression_opening,
)
from evalcore.util.arrays import largest
from evalcore.util.wording import amount, exact, percent, told_apart

_MOST_CONFUSIONS = 200
_MOST_CLASS_LINES = 100


def overview(analysis: Analysis) -> Section:
    own = [block for name in analysis.rows.overview for block in SECTIONS[name](analysis)]
    return [*own, *parts(analysis), *runs(analysis)]


def cards(analysis: Analysis) -> Section:
    leading = analysis.rows.leading_metrics()

    def others() -> Section:
        rest = [card(analysis, key) for key in analysis.catalogue if key not in leading]
        return [Cards([*rest, *top_k_cards(analysis.rows)])]

    notes = [
        "The range beside each value is its 95% interval.",
        *(str(notice) for notice in analysis.notices if not notice.is_warning),
    ]
    return [
        *(Sentence(str(notice), "warning") for notice in analysis.notices if notice.is_warning),
        Cards([card(analysis, key) for key in leading]),
        Sentence("\n".join(notes), "soft"),
        *[Folded("more_metrics", "More metrics", others)] * (len(analysis.catalogue) > len(leading)),
    ]


def confusion_matrix(analysis: Analysis) -> Section:
    summary = analysis.summary
    names, actual = told_apart(summary.rows.answers, 24), summary.counts.actual
    lines = [["True class", "Taken for", "Rows", "Share of the true class"]] + [
        [names[truth], names[predicted], amount(count), percent(count / actual[truth])]
        for truth, predicted, count in top_confusions(summary, _MOST_CONFUSIONS)
    ]
    beside = TextTable("Commonest confusions", lines) if len(lines) > 1 else None
    return [Matrix(confusion(summary, most_confused([summary], MOST_CLASSES)), analysis.positive is not None, beside)]


def label_matrices(analysis: Analysis) -> Section:
    classes, c, thresholds = analysis.rows.classes, analysis.summary.counts, analysis.summary.thresholds
    lines = [["Label", "Found (TP)", "Missed (FN)", "Extra (FP)", "Absent (TN)", *["Threshold"] * bool(thresholds)]]
    for code, label in enumerate(classes):
        threshold = [exact(thresholds[code]) if code in thresholds else "as in the file"] * bool(thresholds)
        lines.append([label, *(amount(cell[code]) for cell in (c.tp, c.fn, c.fp, c.tn)), *threshold])
    shown = classes.index(analysis.view.label) if analysis.view.label in classes else 0
    return [Matrix(label_confusion(analysis.summary, shown), True, TextTable("Each label's counts", lines), shown)]


def class_table(analysis: Analysis) -> Section:
    rows, summary, metrics = analysis.rows, analysis.summary, list(analysis.class_catalogue.values())
    title, size = f"Each {rows.class_noun.lower()}", len(rows.classes)

    def table(codes: Sequence[int]) -> Section:
        estimates = {metric: [metric.estimate(summary, code=code) for code in codes] for metric in metrics}
        sizes = summary.row_counts.actual[codes].tolist()
        lines = [[rows.class_noun, "Rows", *(metric.label for metric in metrics)]] + [
            [rows.classes[code], amount(sizes[line]), *(estimate_text(m, estimates[m][line]) for m in metrics)]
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
        *(cards, confusion_matrix, label_matrices, class_table, error_plots),
    )
}
