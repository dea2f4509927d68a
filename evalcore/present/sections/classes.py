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
from evalcore.util.messages import message, message_in
from evalcore.util.wording import amount
from evalcore.view.choices import AVERAGES

_MOST_CLASS_LINES = 100
_AVERAGE_NAMES = {
    "macro": message_in("average", "Macro"),
    "weighted": message_in("average", "Weighted"),
    "micro": message_in("average", "Micro"),
}


def class_table(analysis: Analysis[Classification], noun: str) -> Section:
    """`noun` is Class or Label."""
    rows, summary, metrics = analysis.rows, analysis.summary, list(analysis.class_catalogue.values())
    title, size = message("Each label") if noun == "Label" else message("Each class"), len(rows.classes)

    def table(codes: Sequence[int]) -> Section:
        estimates = {metric: [metric.estimate(summary, code=code) for code in codes] for metric in metrics}
        sizes = summary.row_counts.actual[codes].tolist()
        lines = [[noun, message_in("how many", "Rows"), *(metric.label for metric in metrics)]]
        for line, code in enumerate(codes):
            texts = (estimate_text(metric, estimates[metric][line]) for metric in metrics)
            lines.append([rows.names[code], amount(sizes[line]), *texts])
        return [TextTable(title, lines, estimates, sizes)]

    def averages() -> Section:
        lines = [[message_in("kind of", "Average"), *(metric.label for metric in metrics)]]
        for average in AVERAGES:
            lines.append([_AVERAGE_NAMES[average], *(estimate_text(m, m.estimate(summary, average)) for m in metrics)])
        note = message("Macro counts every class alike, weighted counts each by its rows, and micro pools them.")
        return [TextTable(message("Averages"), lines), Sentence(note, "soft")]

    section: Section = [Sentence(title, "heading")]
    if size > _MOST_CLASS_LINES:
        weakest = largest(-np.nan_to_num(f_score(1).of(summary.counts)[:size], nan=1), _MOST_CLASS_LINES).tolist()
        note = message("These are the {shown} weakest of {total}.", shown=len(weakest), total=amount(size))
        section += [*table(weakest), Sentence(note, "soft")]
        everything = message_in("classes", "All {total}", total=amount(size))
        section.append(Folded("all_classes", everything, lambda: table(range(size)), is_slow=True))
    else:
        section += table(range(size))
    if analysis.obeys("average"):
        section.append(Folded("averages", message("Macro, weighted and micro averages"), averages, is_slow=True))
    return section


def matrix_change(comparison: ModelComparison, name: str, before: Confusion, after: Confusion) -> Section:
    note = message(
        "{model} minus {baseline}. Blue is a change for the better, orange for the worse.",
        model=name,
        baseline=comparison.baseline,
    )
    return [chart(message("Change in the confusion matrix"), lambda: difference_heatmap(before, after), note)]
