"""Calls as people write them after scikit-learn."""

from pathlib import Path

import nbclient
import nbformat
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.datasets import make_classification, make_multilabel_classification, make_regression
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import evalcore
from evalcore import InputError

NOTEBOOK = Path(__file__).parents[1] / "docs" / "example.ipynb"


def split(classes=("kept", "lost")):
    """As train_test_split leaves them: with a shuffled index."""
    inputs, codes = make_classification(1_000, 6, n_informative=4, n_classes=len(classes), flip_y=0.1, random_state=0)
    frame = pd.DataFrame(inputs, columns=["age", "score", "label", "prediction", "y", "weight"])
    return train_test_split(frame, pd.Series(np.array(classes)[codes]), test_size=0.5, random_state=0)


X_train, X, y_train, y = split((0, 1))
PROBA = LogisticRegression().fit(X_train, y_train).predict_proba(X)
OTHER = RandomForestClassifier(20, random_state=0).fit(X_train, y_train).predict_proba(X)[:, 1]


def value(result, key):
    return result.to_dict()["metrics"][key]["value"]


@pytest.mark.parametrize("score", [PROBA, PROBA[:, 1], list(PROBA[:, 1]), pd.Series(PROBA[:, 1], X.index)[::-1]])
@pytest.mark.parametrize("inputs", [X, X.set_axis(list("abcdef"), axis=1)])
def test_arrays_go_beside_a_table_whatever_its_columns_are_called(inputs, score):
    result = evalcore.evaluate(inputs, truth=y, score=score)
    assert value(result, "roc_auc") == pytest.approx(metrics.roc_auc_score(y, PROBA[:, 1]))
    assert value(result, "accuracy") == pytest.approx(metrics.accuracy_score(y, PROBA.argmax(axis=1)))
    assert set(result.analysis.other_columns) >= set(inputs)


@pytest.mark.parametrize("output", [PROBA, PROBA[:, 1], PROBA.argmax(axis=1)])
def test_the_truth_and_the_output_need_no_keywords(output):
    result = evalcore.evaluate(y, output)
    assert value(result, "f1") == pytest.approx(metrics.f1_score(y, PROBA.argmax(axis=1)))


@pytest.mark.parametrize("as_inputs", [pd.DataFrame, np.asarray])
@pytest.mark.parametrize(
    "classes", [(0, 1), (-1, 1), (2, 1), (False, True), ("spam", "ham"), ("b", "c", "a"), (5, 3, 9)]
)
@pytest.mark.parametrize("estimator", [LogisticRegression, LinearSVC])
def test_a_fitted_pipeline_is_read_by_its_own_classes(estimator, classes, as_inputs):
    train, test, train_truth, truth = split(classes)
    model = make_pipeline(StandardScaler(), estimator()).fit(as_inputs(train), train_truth)
    result = evalcore.evaluate(model, as_inputs(test), truth)
    assert value(result, "accuracy") == pytest.approx(model.score(as_inputs(test), truth))
    assert value(result, "roc_auc") > 0.6
    if estimator is LogisticRegression:
        assert value(result, "log_loss") == pytest.approx(metrics.log_loss(truth, model.predict_proba(as_inputs(test))))


def test_other_kinds_of_estimator():
    inputs, amounts = make_regression(200, 3, noise=9, random_state=0)
    model = LinearRegression().fit(inputs, amounts)
    assert value(evalcore.evaluate(model, inputs, amounts), "r2") == pytest.approx(model.score(inputs, amounts))

    inputs, flags = make_multilabel_classification(200, random_state=0)
    model = RandomForestClassifier(5, max_depth=3, random_state=0).fit(inputs, flags)
    expected = metrics.f1_score(flags, model.predict(inputs), average="micro")
    assert value(evalcore.evaluate(model, inputs, flags, average="micro"), "f1") == pytest.approx(expected)

    texts, moods = ["so good", "so bad", "good", "bad", "not good"] * 9, ["up", "down", "up", "down", "down"] * 9
    model = make_pipeline(CountVectorizer(), LogisticRegression()).fit(texts, moods)
    assert value(evalcore.evaluate(model, texts, moods), "accuracy") == pytest.approx(model.score(texts, moods))


def test_models_are_compared_from_a_mapping_or_from_results():
    table = pd.DataFrame({"actual": y, "lr": PROBA[:, 1], "rf": OTHER})
    expected = evalcore.compare(table, model=["lr", "rf"]).to_dict()
    mapped = evalcore.compare(truth=y, score={"lr": PROBA, "rf": OTHER}).to_dict()
    results = evalcore.compare(evalcore.evaluate(y, PROBA), evalcore.evaluate(X, truth=y, score=OTHER)).to_dict()
    assert list(mapped["models"]) == ["lr", "rf"]
    for other in (mapped, results):
        assert [model["metrics"] for model in other["models"].values()] == [
            model["metrics"] for model in expected["models"].values()
        ]


def test_results_for_other_rows_are_not_compared():
    with pytest.raises(InputError, match="same rows"):
        evalcore.compare(evalcore.evaluate(y, OTHER), evalcore.evaluate(y[::-1].to_numpy(), OTHER))


def test_groups_come_from_a_series():
    side = pd.Series(np.where(X.age > 0, "old", "young"), X.index, name="side")
    groups = evalcore.evaluate(X, truth=y, score=PROBA, by=side[::-1]).to_dict()["groups"]
    expected = evalcore.evaluate(X.assign(side=side), truth=y, score=PROBA, by="side").to_dict()["groups"]
    assert groups == expected
    assert evalcore.evaluate(y, PROBA, by=side).to_dict()["groups"] == expected


def test_arrays_of_another_length_are_refused():
    with pytest.raises(InputError, match="500 rows, and score has 499"):
        evalcore.evaluate(X, truth=y, score=OTHER[1:])


def test_the_example_notebook_runs_in_a_real_kernel(tmp_path):
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    nbclient.NotebookClient(notebook, timeout=120, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [output for cell in notebook.cells for output in cell.get("outputs", []) if "data" in output]
    assert len([output for output in shown if "text/html" in output.data]) >= 4
    assert "decide(row)" in (tmp_path / "rule.py").read_text()


@pytest.mark.parametrize("name", ["prediction", "predicted_churn"])
def test_no_input_is_taken_for_the_models_answer(name):
    result = evalcore.evaluate(pd.DataFrame({name: 1 - y, "bill": X.age}), truth=y, score=PROBA[:, 1])
    assert value(result, "accuracy") == pytest.approx(metrics.accuracy_score(y, PROBA.argmax(axis=1)))


def test_results_that_were_evaluated_differently_are_not_compared():
    with pytest.raises(InputError, match="differ in “positive”"):
        evalcore.compare(evalcore.evaluate(y, OTHER), evalcore.evaluate(y, PROBA, positive=0))
