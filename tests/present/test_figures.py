import numpy as np
import plotly.graph_objects as go
import pytest
from sklearn import metrics

from evalcore.analysis.errors.confusion import MOST_CLASSES, confusion, most_confused
from evalcore.present.figures.heatmap import HeatmapOptions, confusion_heatmap
from evalcore.present.figures.regression import regression_figures
from evalcore.present.slider import slider_data
from evalcore.util.wording import amount, percent
from tests import simulated
from tests.analyses import analyse


def heatmap(evaluation, **options):
    found = confusion(evaluation.summary, most_confused([evaluation.summary], MOST_CLASSES))
    figure = confusion_heatmap(found, HeatmapOptions(**options), is_binary=len(evaluation.rows.classes) == 2)
    go.Figure(figure)
    return found, figure


@pytest.mark.parametrize("swap", [False, True])
@pytest.mark.parametrize("reverse", [False, True])
def test_each_cell_lies_under_its_own_labels_and_has_its_own_hue(swap, reverse):
    evaluation = analyse(truth=[0] * 9 + [1] * 5, prediction=[0] * 8 + [1] + [0] * 2 + [1] * 3)
    _, figure = heatmap(evaluation, truth_on_columns=swap, reverse=reverse)
    heat, cells = figure["data"]
    axes = [figure["layout"][axis] for axis in ("xaxis", "yaxis")]
    read = {}
    for x, y, text in zip(cells["x"], cells["y"], cells["text"], strict=True):
        labels = {axis["title"]["text"]: axis["ticktext"][place] for axis, place in zip(axes, (x, y), strict=True)}
        read[labels["True class"], labels["Predicted class"]] = text, heat["z"][y][x]
    assert read["1", "0"] == ("<b>2</b><br>FN (type 2 error)", -1)
    assert read["0", "1"] == ("<b>1</b><br>FP (type 1 error)", -0.707)
    assert read["0", "0"] == ("<b>8</b><br>TN", 1)


@pytest.mark.parametrize(("share", "over"), [("true class", "true"), ("predicted class", "pred"), ("all rows", "all")])
def test_shares_match_scikit_learn(share, over):
    evaluation = analyse(simulated.multiclass())
    expected = metrics.confusion_matrix(evaluation.rows.truth, evaluation.summary.predicted, normalize=over)
    assert heatmap(evaluation, share=f"Share of {share}")[1]["data"][1]["text"] == list(map(percent, expected.ravel()))


def test_a_thousand_classes_show_the_most_confused_and_lose_no_row():
    truth = np.repeat([f"c{k}" for k in range(1_000)], 20)
    predicted = np.where(truth == "c700", "c900", truth)
    found, _ = heatmap(analyse(truth=truth, prediction=predicted))
    assert (len(found.labels), found.labels[-1], found.counts.sum()) == (MOST_CLASSES, "(985 other)", 20_000)
    assert found.counts[found.labels.index("c700"), found.labels.index("c900")] == 20


@pytest.mark.parametrize(("size", "kind"), [(500, "scatter"), (30_000, "heatmap")])
def test_many_regression_rows_become_a_density(size, kind):
    figures = regression_figures(analyse(simulated.regression(size), model="pred_a").residuals(), "#000000")
    assert go.Figure(figures["Predicted against actual"]).data[0].type == kind


@pytest.mark.parametrize("weight", [None, "amount"])
@pytest.mark.parametrize("scale", [1, 900])
def test_every_slider_step_is_exact(weight, scale):
    frame = simulated.binary(5_000).iloc[1:]
    frame["score_a"] *= scale
    steps = slider_data(analyse(frame, model="score_a", weight=weight, cost_fp=2, cost_fn="amount"))["grid"]
    assert 300 < len(steps["value"]) <= 1_001
    assert steps["value"] == sorted(set(steps["value"]))
    assert (steps["recall"][0], steps["flagged"][-1]) == ("100%", "0")
    sample_weight = frame[weight] if weight else np.ones(len(frame))
    for step in range(0, len(steps["value"]) - 1, 37):
        flagged = frame.score_a >= steps["value"][step]
        cost = (
            sample_weight * (2 * (flagged & (frame.actual == 0)) + frame.amount * (~flagged & (frame.actual == 1)))
        ).sum()
        assert steps["precision"][step] == percent(
            metrics.precision_score(frame.actual, flagged, sample_weight=sample_weight)
        )
        assert steps["cost"][step] == amount(cost)
