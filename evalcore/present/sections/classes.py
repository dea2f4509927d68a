"""How does the model do on each class, and how did that change?"""

from collections.abc import Sequence

import numpy as np

from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.errors.confusion import Confusion
from evalcore.analysis.model import Analysis
from evalcore.metrics.tasks.classification import f_score
from evalcore.present.blocks import Folded, Section, Sentence, TextTable, chart
from evalcore.present.cards import estimate_text
from evalcore.present.figures.heatmap import difference_heatmap
from evalcore.tasks.classification import Classification
from evalcore.util.arrays import largest
from evalcore.util.wording import amount
from evalcore.view.choices import AVERAGES

_MOST_CLASS_LINES = 100


def class_table(analysis: Analysis[Classification], noun: str) -> Section:
    """`noun` is Class or Label."""
    rows, summary, metrics = analysis.rows, analysis.summary, list(analysis.class_catalogue.values())
    title, size = f"Each {noun.lower()}", len(rows.classes)

    def table(codes: Sequence[int]) -> Section:
        estimates = {metric: [metric.estimate(summary, code=code) for code in codes] for metric in metrics}
        sizes = summary.row_counts.actual[codes].tolist()
        lines = [[noun, "Rows", *(metric.label for metric in metrics)]]
        for line, code in enumerate(codes):
            texts = (estimate_text(metric, estimates[metric][line]) for metric in metrics)
            lines.append([rows.names[code], amount(sizes[line]), *texts])
        return [TextTable(title, lines, estimates, sizes)]

    def averages() -> Section:
        lines = [["Average", *(metric.label for metric in metrics)]]
        for average in AVERAGES:
            lines.append([average.title(), *(estimate_text(m, m.estimate(summary, average)) for m in metrics)])
        note = "Macro counts every class alike, weighted counts each by its rows, and micro pools them."
        return [TextTable("Averages", lines), Sentence(note, "soft")]

    section: Section = [Sentence(title, "heading")]
    if size > _MOST_CLASS_LINES:
        weakest = largest(-np.nan_to_num(f_score(1).of(summary.counts)[:size], nan=1), _MOST_CLASS_LINES).tolist()
        section += [*table(weakest), Sentence(f"These are the {len(weakest)} weakest of {size:,}.", "soft")]
        section.append(Folded("all_classes", f"All {size:,}", lambda: table(range(size)), is_slow=True))
    else:
        section += table(range(size))
    if analysis.obeys("average"):
        section.append(Folded("averages", "Macro, weighted and micro averages", averages, is_slow=True))
    return section


def matrix_change(comparison: ModelComparison, name: str, before: Confusion, after: Confusion) -> Section:
    note = f"{name} minus {comparison.baseline}. Blue is a change for the better, orange for the worse."
    return [chart("Change in the confusion matrix", lambda: difference_heatmap(before, after), note)]
