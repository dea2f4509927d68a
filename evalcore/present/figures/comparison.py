"""Several models on shared axes."""

from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.errors.confusion import MOST_CLASSES, confusion, label_confusion, most_confused
from evalcore.present.figures.curves import model_colour, pr_figure, reliability_figure, roc_figure, swept
from evalcore.present.figures.heatmap import difference_heatmap
from evalcore.present.figures.style import Figure


def curve_figures(comparison: ModelComparison) -> dict[str, Figure]:
    """For a binary task."""
    scored = {name: one for name, one in comparison.analyses.items() if one.positive is not None and one.rows.scores}
    if not scored:
        return {}
    rows = {name: comparison.curve_rows(name) for name in scored}
    curves = [swept(analysis, rows[name], name) for name, analysis in scored.items()]
    found = {"Precision and recall": pr_figure(curves), "ROC": roc_figure(curves)}
    stated = [
        (name, model_colour(e), e.reliability(rows[name])) for name, e in scored.items() if e.rows.are_probabilities
    ]
    return found | ({"Calibration": reliability_figure(stated)} if stated else {})


def confusion_change(comparison: ModelComparison, name: str, label: int = 0) -> Figure:
    """`label` picks the 2×2 table of a multilabel task."""
    both = [comparison.summaries[side] for side in (comparison.baseline, name)]
    if comparison.rows.truth.ndim == 2:
        return difference_heatmap(*(label_confusion(summary, label) for summary in both))
    shown = most_confused(both, MOST_CLASSES)
    return difference_heatmap(*(confusion(summary, shown) for summary in both))
