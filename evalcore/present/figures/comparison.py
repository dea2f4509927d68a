"""Several models on shared axes."""

from evalcore.analysis.comparison import Comparison
from evalcore.analysis.confusion import confusion, label_confusion, most_confused
from evalcore.present.figures.curves import model_colour, pr_figure, reliability_figure, roc_figure, swept
from evalcore.present.figures.heatmap import MOST_CLASSES, difference_heatmap
from evalcore.present.figures.style import Figure
from evalcore.present.threshold_text import shown_reliability


def curve_figures(comparison: Comparison) -> dict[str, Figure]:
    """For a binary task. Where rows are withheld each model is drawn on its own rows, whose thresholds are screened."""
    scored = {name: e for name, e in comparison.evaluations.items() if e.task == "binary" and e.rows.scores}
    if not scored:
        return {}
    rows = {
        name: comparison.summaries[name].rows if comparison.disclosure.rows else e.rows for name, e in scored.items()
    }
    curves = [swept(evaluation, rows[name], name) for name, evaluation in scored.items()]
    found = {"Precision and recall": pr_figure(curves), "ROC": roc_figure(curves)}
    stated = [
        (name, model_colour(e), shown_reliability(e, rows[name]))
        for name, e in scored.items()
        if e.rows.are_probabilities
    ]
    return found | ({"Calibration": reliability_figure(stated)} if stated else {})


def confusion_change(comparison: Comparison, name: str, label: int = 0) -> Figure:
    """`label` picks the 2×2 table of a multilabel task."""
    both = [comparison.summaries[side] for side in (comparison.baseline, name)]
    if comparison.rows.task == "multilabel":
        return difference_heatmap(*(label_confusion(summary, label) for summary in both))
    shown = most_confused(both, MOST_CLASSES)
    return difference_heatmap(*(confusion(summary, shown) for summary in both))
