"""Several models on shared axes."""

from evalcore.analysis.comparison.models import ModelComparison
from evalcore.present.figures.curves import model_colour, pr_figure, reliability_figure, roc_figure, swept
from evalcore.present.figures.style import Figure
from evalcore.tasks.binary import Binary


def curve_figures(comparison: ModelComparison[Binary]) -> dict[str, Figure]:
    scored = {name: one for name, one in comparison.analyses.items() if one.rows.scores}
    if not scored:
        return {}
    rows = {name: comparison.curve_rows(name) for name in scored}
    curves = [swept(analysis, rows[name], name) for name, analysis in scored.items()]
    found = {"Precision and recall": pr_figure(curves), "ROC": roc_figure(curves)}
    stated = [
        (name, model_colour(e), e.reliability(rows[name])) for name, e in scored.items() if e.rows.are_probabilities
    ]
    return found | ({"Calibration": reliability_figure(stated)} if stated else {})
