"""Several models on shared axes."""

from evalcore.analysis.comparison.models import ModelComparison
from evalcore.present.figures.curves import model_colour, pr_figure, reliability_figure, roc_figure, swept
from evalcore.present.figures.style import Figure
from evalcore.tasks.binary import Binary
from evalcore.util.messages import message


def curve_figures(comparison: ModelComparison[Binary]) -> dict[str, Figure]:
    scored = {name: model for name, model in comparison.analyses.items() if model.rows.scores}
    if not scored:
        return {}
    rows = {name: comparison.curve_rows(name) for name in scored}
    curves = [swept(analysis, rows[name], name) for name, analysis in scored.items()]
    figures = {message("Precision and recall"): pr_figure(curves), message("ROC"): roc_figure(curves)}
    reliabilities = [
        (name, model_colour(model), model.reliability(rows[name]))
        for name, model in scored.items()
        if model.rows.are_probabilities
    ]
    if reliabilities:
        figures[message("Calibration")] = reliability_figure(reliabilities)
    return figures
