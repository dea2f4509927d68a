"""The functions that programs call."""

import doctest
import inspect
import json

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import polars as pl
import pyarrow as pa
import pytest
from sklearn import metrics

import evalcore
from evalcore import api
from evalcore.analysis.comparison.models import ModelComparison
from evalcore.cli import main
from evalcore.options import OPTIONS
from evalcore.results import Evaluation
from tests import simulated

random = np.random.default_rng(3)
ROWS = 200
Y = (random.random(ROWS) < 0.3).astype(int)
P = 1 / (1 + np.exp(-random.normal(2 * Y - 1)))
W = random.integers(1, 5, ROWS)
NAMES = np.array(["cat", "dog", "fox"])
K = random.integers(0, 3, ROWS)
LOGITS = random.normal(size=(ROWS, 3)) + 1.5 * np.eye(3)[K]
M = np.exp(LOGITS) / np.exp(LOGITS).sum(axis=1, keepdims=True)
AUC = metrics.roc_auc_score(Y, P)
FRAME = pd.DataFrame({"y": Y, "p": P, "w": W, "kind": NAMES[K]})


def value(key, *data, **options):
    return evalcore.evaluate(*data, **options).metric(key).value


@pytest.mark.parametrize(
    "data",
    [
        FRAME,
        FRAME.convert_dtypes(),
        FRAME.convert_dtypes(dtype_backend="pyarrow"),
        FRAME.astype({"y": bool, "kind": "category"}),
        FRAME.astype({"y": "category"}).sample(frac=1, random_state=0),
        FRAME.astype(object).set_index(["kind", "w"]),
        FRAME.assign(when=pd.Timestamp("2024-01-01", tz="Asia/Tokyo"), took=pd.Timedelta(1), band=pd.cut(P, 3)),
        pl.from_pandas(FRAME),
        pl.from_pandas(FRAME).with_columns(pl.col("y").cast(pl.String).cast(pl.Categorical), none=None),
        pa.table(FRAME),
        pa.record_batch(FRAME),
        FRAME.to_dict("list"),
    ],
)
def test_tables(data):
    assert value("roc_auc", data) == pytest.approx(AUC)
    assert value("roc_auc", data, truth="y", score="p") == pytest.approx(AUC)


@pytest.mark.parametrize(
    "form",
    [
        np.asarray,
        list,
        tuple,
        pd.Series,
        pl.Series,
        pa.array,
        pd.DataFrame,
        lambda a: a[:, None],
        lambda a: a[:, None].tolist(),
    ],
)
def test_arrays(form):
    assert value("roc_auc", truth=Y, score=form(P)) == pytest.approx(AUC)
    assert value("roc_auc", truth=Y, prediction=form(P)) == pytest.approx(AUC)
    assert value("f1", truth=form(Y), prediction=form(P > 0.5)) == pytest.approx(metrics.f1_score(Y, P > 0.5))


@pytest.mark.parametrize(
    "truth", [Y > 0, Y * 1.0, Y.astype(np.uint8), Y.astype(str), 2 * Y - 1, np.where(Y, "yes", "no")]
)
def test_two_class_truths(truth):
    assert value("roc_auc", truth=truth, score=P) == pytest.approx(AUC)
    assert value("roc_auc", truth=truth, score=np.column_stack([1 - P, P])) == pytest.approx(AUC)


@pytest.mark.parametrize("truth", [K, K + 1, NAMES[K]])
@pytest.mark.parametrize("score", [M, M.tolist(), list(M), np.asfortranarray(M), pd.DataFrame(M)])
def test_a_matrix_of_scores(truth, score):
    assert value("roc_auc", truth=truth, score=score) == pytest.approx(metrics.roc_auc_score(K, M, multi_class="ovr"))


def test_a_frame_of_scores_meets_the_classes_by_name():
    score = pd.DataFrame(M[:, ::-1], columns=NAMES[::-1])
    assert value("log_loss", truth=NAMES[K], score=score) == pytest.approx(metrics.log_loss(K, M))


def test_logits_passed_as_the_prediction():
    assert value("accuracy", truth=K, prediction=LOGITS) == pytest.approx((M.argmax(axis=1) == K).mean())


def test_matrices_of_labels():
    truth, predicted = LOGITS > 0.5, M > 0.3
    expected = metrics.f1_score(truth, predicted, average="macro")
    assert value("f1", truth=truth, prediction=predicted) == pytest.approx(expected)
    assert value("f1", truth=truth * 1, score=M, threshold=0.3) == pytest.approx(expected)
    sets = [[set(NAMES[row]) for row in marks] for marks in (truth, predicted)]
    assert value("f1", truth=sets[0], prediction=sets[1]) == pytest.approx(expected)


def test_weights_and_counts():
    expected = metrics.roc_auc_score(Y, P, sample_weight=W)
    assert value("roc_auc", truth=Y, score=P, weight=W) == pytest.approx(expected)
    counted = evalcore.evaluate(FRAME, count="w").to_dict()
    assert (counted["rows"], counted["metrics"]["roc_auc"]["value"]) == (W.sum(), pytest.approx(expected))


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA])
def test_gaps_are_left_out_and_counted(gap):
    found = evalcore.evaluate(truth=[gap, *Y[1:].tolist()], score=[*P[:-1].tolist(), gap]).to_dict()
    assert (found["rows"], found["rows_excluded"], found["classes"]) == (ROWS - 2, 2, ["0", "1"])


def test_the_arrays_are_not_changed():
    truth, score = Y.copy(), P.copy()
    evalcore.evaluate(truth=truth, score=score, positive=0).to_dict()
    assert (truth == Y).all() and (score == P).all()


def test_regression():
    assert value("mae", truth=P * 9, prediction=M[:, 0]) == pytest.approx(np.abs(P * 9 - M[:, 0]).mean())


def test_column_names_may_come_from_a_frame():
    frame = pd.DataFrame(M, columns=NAMES).assign(kind=NAMES[K])
    assert value("log_loss", frame, truth="kind", score=frame.columns[:3]) == pytest.approx(metrics.log_loss(K, M))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"truth": Y, "score": P[1:]}, "199 values"),
        ({"truth": [], "score": []}, "no rows"),
        ({"truth": Y}, "--prediction"),
        ({"truth": 1, "score": 0.5}, "one value for each row"),
        ({"truth": Y, "score": np.ones((ROWS, 2, 2))}, "one value for each row"),
        ({"score": P}, "arrays for truth"),
        ({"data": FRAME, "truth": "nothing"}, "no column “nothing”"),
        ({"data": FRAME, "truth": "y", "score": P[1:]}, "The table has 200 rows, and score has 199"),
        ({"data": FRAME, "task": "ranking"}, "task must be"),
        ({"data": FRAME, "dates": "sideways"}, "day-first"),
        ({"data": FRAME, "positive": "maybe"}, "no class “maybe”"),
        ({"data": 7}, "Cannot read"),
        ({"data": "no-such-file.csv"}, "Cannot open"),
    ],
)
def test_bad_input_is_explained(options, message):
    with pytest.raises(evalcore.InputError, match=message):
        evalcore.evaluate(**options)


def test_several_models_are_compared_and_not_evaluated():
    frame = pd.DataFrame({"actual": Y, "score_old": M[:, 0], "score_new": P})
    with pytest.raises(evalcore.AmbiguousError, match="compare"):
        evalcore.evaluate(frame)
    assert value("roc_auc", frame, model="score_new") == pytest.approx(AUC)
    models = evalcore.compare(frame).to_dict()["models"]
    assert models["score_new"]["metrics"]["roc_auc"]["value"] == pytest.approx(AUC)


def test_the_command_line_gives_the_same_object(tmp_path, capsys):
    FRAME.to_parquet(path := tmp_path / "predictions.parquet")
    assert main(["evaluate", str(path), "--where", "w>1", "--by", "kind", "--threshold", "0.4", "--json"]) == 0
    assert (
        json.loads(capsys.readouterr().out) == evalcore.evaluate(FRAME, where="w>1", by="kind", threshold=0.4).to_dict()
    )


def test_the_keywords_are_the_options_and_each_is_typed():
    parameters = inspect.signature(evalcore.evaluate).parameters | inspect.signature(evalcore.compare).parameters
    parameters |= inspect.signature(Evaluation.rule).parameters | inspect.signature(evalcore.report).parameters
    assert (
        parameters.keys() - {"data", "arrays", "self", "subject", "output", "with_rows", "title", "columns", "language"}
        == OPTIONS.keys()
    )
    assert all(one.annotation is not one.empty for one in parameters.values() if one.name != "self")


def test_a_mistyped_keyword_gets_the_nearest_one():
    with pytest.raises(TypeError, match=r"no keyword 'treshold'\. Did you mean 'threshold'"):
        evalcore.evaluate(FRAME, treshold=0.3)


def test_the_docstrings_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testmod(api)
    assert (failed, attempted) == (0, 5)


def test_every_result_has_its_json_a_frame_and_figures():
    frame = simulated.binary()
    one = evalcore.evaluate(frame, model="score_a")
    for result, title in (
        (one, "Confusion matrix"),
        (one.best_threshold(cost_fp=1, cost_fn=4), "ROC"),
        (one.weak_slices(), "region = south"),
        (one.groups("region"), "The metric in each group"),
        (evalcore.compare(frame), "Paired differences"),
        (evalcore.evaluate(simulated.regression(), model="pred_a"), "Residuals"),
    ):
        assert json.dumps(result.to_dict(), allow_nan=False)
        assert len(result.to_frame())
        assert isinstance(result.figures()[title], go.Figure)
    assert one.to_frame().value["recall"] == one.metric("recall").value
    assert json.loads(json.dumps(best := one.best_threshold()))["threshold"] == best.threshold


def test_the_version_is_printed(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"evalcore {evalcore.__version__}\n"


def test_a_class_can_be_named_by_its_number():
    scores = np.random.default_rng(0).dirichlet([1, 1, 1], 60)
    result = evalcore.evaluate(truth=np.arange(60) % 3, score=scores)
    assert result.metric("recall", 2).value == result.metric("recall", "2").value
    assert result.best_threshold(positive=2) == result.best_threshold(positive="2")


def test_a_split_that_is_headed_fold_is_not_averaged_over():
    rng = np.random.default_rng(0)
    table = {"truth": rng.normal(size=200), "prediction": rng.normal(size=200), "fold": ["train", "test"] * 100}
    for options in ({}, {"split": "fold"}):
        found = evalcore.evaluate(table, **options).to_dict()
        assert found["rows"] == 100 and "runs" not in found


def test_a_model_at_its_default_gets_the_search_that_its_rival_had():
    base = evalcore.compare(simulated.binary(4_000), cost_fp=1, cost_fn=50).analysis
    best = base.optimum()
    tuned = base.view.with_threshold("score_a", "1", best.neat(best.threshold), best.objective)
    comparison = ModelComparison(base.changed(thresholds=tuned.thresholds, searched=tuned.searched))
    assert comparison.footing.searched_alike == ["score_b"]
    assert comparison.costs == ModelComparison(base.changed(footing="cost")).costs
    assert comparison.verdicts[0].outcome == "better"
