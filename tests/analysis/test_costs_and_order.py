"""Costs beyond the binary task, and classes that have an order."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from evalcore import InputError, compare, evaluate, history, push, report
from evalcore.analysis.privacy.audience import readers
from evalcore.view.view import View
from tests import simulated
from tests.analyses import analyse

CLASSES = ["cat", "dog", "fox", "owl"]
COSTS = pd.DataFrame(1 - np.identity(4), CLASSES, CLASSES).mul([1, 1, 1, 30], axis=0)


def kinds(result):
    return [finding["kind"] for finding in result.findings().to_dict()["findings"]]


def ratings(size=2_000):
    rng = np.random.default_rng(0)
    truth = rng.integers(1, 6, size)
    near = np.clip(truth + rng.choice([-1, 0, 1], size, p=[0.3, 0.4, 0.3]), 1, 5)
    wild = np.where(rng.random(size) < 0.65, truth, rng.integers(1, 6, size))
    return pd.DataFrame({"actual": truth, "pred_wild": wild, "pred_near": near})


def test_a_matrix_is_matched_by_name_in_any_form(tmp_path):
    frame = simulated.multiclass()
    said = frame.filter(like="prob_").idxmax(axis=1).str[5:]
    expected = np.mean([COSTS.loc[pair] for pair in zip(frame.actual, said, strict=True)])
    COSTS.iloc[::-1, [2, 0, 3, 1]].rename(columns=str.upper).to_csv(tmp_path / "costs.csv", sep=";")
    for costs in (COSTS, COSTS.to_dict("index"), tmp_path / "costs.csv"):
        assert evaluate(frame, costs=costs).metric("cost_per_row").value == pytest.approx(expected)
    view = evaluate(frame, costs=COSTS).analysis.view
    assert View.from_query(view.to_query()) == view


@pytest.mark.parametrize(
    ("costs", "said"),
    [
        (COSTS.iloc[:3, :3], "no row for the class “owl”"),
        (-COSTS, "0 or more"),
        (COSTS.rename(columns={"owl": "bat"}), "same classes across"),
    ],
)
def test_unusable_costs_are_refused(costs, said):
    with pytest.raises(InputError, match=said):
        evaluate(simulated.multiclass(), costs=costs)


def test_two_classes_take_a_matrix_too():
    frame = simulated.labels_only()
    by_matrix = evaluate(frame, costs={0: {0: 0, 1: 2}, 1: {0: 7, 1: 0}}).to_dict()
    assert by_matrix == evaluate(frame, cost_fp=2, cost_fn=7).to_dict()
    assert by_matrix["metrics"]["cost_per_row"]["value"] * len(frame) == pytest.approx(by_matrix["cost"]["value"])


def test_the_class_of_least_expected_cost_is_offered_and_can_be_applied():
    frame = simulated.multiclass()
    cheapest = np.array(CLASSES)[(frame.filter(like="prob_").to_numpy() @ COSTS.to_numpy()).argmin(axis=1)]
    expected = np.mean([COSTS.loc[pair] for pair in zip(frame.actual, cheapest, strict=True)])
    result = evaluate(frame, costs=COSTS)
    assert result.to_dict()["saving"]["after"] == pytest.approx(expected)
    assert "cheaper_answers" in kinds(result)
    assert evaluate(frame, costs=COSTS, least_cost=True).metric("cost_per_row").value == pytest.approx(expected)
    assert set(result.mistakes(10).actual) == {"owl"}


def test_slices_go_by_cost():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"actual": rng.choice(CLASSES, 8_000), "site": rng.choice(list("abcd"), 8_000)})
    rates = (
        0.05
        + 0.3 * ((frame.site == "a") & (frame.actual != "owl"))
        + 0.25 * ((frame.site == "b") & (frame.actual == "owl"))
    )
    frame["predicted"] = frame.actual.where(
        rng.random(8_000) > rates, frame.actual.map(dict(zip(CLASSES, CLASSES[::-1], strict=True)))
    )
    assert [evaluate(frame, costs=costs).slices().description[0] for costs in (None, COSTS)] == ["site = a", "site = b"]


def test_the_verdict_goes_by_cost_and_the_best_shift_is_the_quantile():
    rng = np.random.default_rng(0)
    point = rng.normal(500, 100, 3_000)
    frame = pd.DataFrame({"actual": point + rng.normal(0, 20, 3_000), "p50": point, "p90": point + 25.6, "price": 9.0})
    outcomes = [
        compare(frame, model=["p50", "p90"], **costs).to_dict()["pairs"][0]["outcome"]
        for costs in ({}, {"cost_over": 1, "cost_under": 9})
    ]
    assert outcomes == ["worse", "better"]
    result = evaluate(frame, prediction="p50", cost_over=1, cost_under="price")
    found, lacking = result.to_dict()["saving"], frame.actual - frame.p50
    assert found["shift"] == pytest.approx(lacking.quantile(0.9), abs=0.6)
    least = np.maximum(9 * (lacking - lacking.quantile(0.9)), lacking.quantile(0.9) - lacking).mean()
    assert least < found["after"] < 1.02 * least
    with pytest.raises(InputError, match="could work out row by row"):
        readers(result.analysis.dataset, result.analysis.view, with_rows=True, columns=[]).check()


def test_costs_reach_groups_the_report_and_history(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALCORE_DATA", str(tmp_path))
    monkeypatch.delenv("EVALCORE_SERVER", raising=False)
    result = evaluate(simulated.multiclass(), costs=COSTS, by="region", target="cost<10")
    assert "cost_per_row" in result.to_dict()["groups"]["south"]["metrics"]
    assert result.to_dict()["targets"][0]["status"] == "missed"
    report(result, tmp_path / "report.html")
    assert "Of all the cost" in (tmp_path / "report.html").read_text()
    push(simulated.multiclass(), project="pets", costs=COSTS)
    push(simulated.multiclass(seed=1), project="pets")
    found = history("pets").to_dict()
    assert (found["metric"], found["runs"][1]["change"]) == ("cost_per_row", "unclear")


def test_ratings_are_offered_an_order_and_then_judged_by_kappa():
    frame = ratings()
    assert "If they have an order" in str(evaluate(frame, prediction="pred_near"))
    outcomes = [compare(frame, order=order).to_dict()["pairs"][0]["outcome"] for order in (None, "1,2,3,4,5")]
    assert outcomes == ["worse", "better"]
    worst = evaluate(frame, prediction="pred_wild", order=[1, 2, 3, 4, 5]).mistakes(20)
    assert set(worst["Steps off"]) == {4}


def test_usual_words_are_ordered_and_a_step_that_is_never_true_still_counts():
    words = dict(enumerate(["Very low", "LOW", "medium", "high", "critical"], start=1))
    frame = ratings().query("actual < 5")
    found = evaluate({"actual": frame.actual.map(words), "predicted": frame.pred_near.map(words)}).to_dict()
    assert found["classes"] == list(words.values())
    assert found["metrics"]["quadratic_kappa"]["value"] == pytest.approx(
        cohen_kappa_score(frame.actual, frame.pred_near, weights="quadratic")
    )
    assert (
        "quadratic_kappa"
        not in evaluate(
            {"actual": frame.actual.map(words), "predicted": frame.pred_near.map(words)}, order="none"
        ).to_dict()["metrics"]
    )
    with pytest.raises(InputError, match="The order lacks “4”"):
        evaluate(frame, prediction="pred_near", order="1,2,3")


def test_an_unanswered_row_counts_as_the_farthest_miss():
    found = evaluate(
        {"actual": ["low", "medium", "high", "high"] * 5, "predicted": ["low", "medium", "high", None] * 5}
    )
    assert (found.metric("steps_off").value, found.metric("within_one").value) == (0.5, 0.75)


def test_a_gate_takes_a_skipped_row_for_the_farthest_miss():
    grades = ["low", "medium", "high", "high"] * 3
    rows = analyse(truth=grades, prediction=grades).rows
    without_first_four = rows.take(np.arange(4, 12))
    assert without_first_four.completed(rows).steps_off().tolist() == [2, 1, 2, 2] + [0] * 8
