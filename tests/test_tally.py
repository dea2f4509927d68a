import json
import re
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.metrics import roc_auc_score

import evalcore
from evalcore import InputError, tallying
from evalcore.cli import main
from tests.score_shapes import DISTRIBUTIONS, simulated
from tests.tally_cases import (
    DOC,
    THRESHOLDS,
    assert_same_regression,
    assert_same_table,
    awkward_rows,
    doc_block,
    forecasts,
)

ENGINES = {
    "pandas": lambda rows: rows.to_pandas(),
    "pandas on Arrow": lambda rows: rows.to_pandas(types_mapper=pd.ArrowDtype),
    "pandas nullable": lambda rows: rows.to_pandas().convert_dtypes(),
    "pandas categories": lambda rows: rows.to_pandas(strings_to_categorical=True),
    "polars": pl.from_arrow,
    "polars lazy": lambda rows: pl.from_arrow(rows).lazy(),
    "duckdb": duckdb.from_arrow,
}
ROLES = {"truth": "truth", "score": "score"}
ROWS = awkward_rows()
each_engine = pytest.mark.parametrize("engine", ENGINES.values(), ids=ENGINES)


def counted(table, **options):
    return evalcore.evaluate(table, count="count", **options)


@each_engine
def test_round_thresholds_give_the_same_matrix(engine):
    table = evalcore.tally(engine(ROWS), **ROLES)
    truth, score = (ROWS[name].to_numpy() for name in ROLES)
    for threshold in THRESHOLDS:
        for label in (0, 1):
            lines = table[table.truth == label]
            assert lines["count"][lines.score >= threshold].sum() == (score[truth == label] >= threshold).sum()
            assert lines["count"][lines.score <= threshold].sum() == (score[truth == label] <= threshold).sum()


@each_engine
def test_the_sql_in_the_docs_gives_the_same_table(engine):
    database = duckdb.connect()
    database.register("predictions", ROWS)
    assert_same_table(evalcore.tally(engine(ROWS), **ROLES, by=["region"]), database.sql(doc_block("sql")).df())


@each_engine
def test_gaps_are_counted_as_left_out(engine):
    table = evalcore.tally(engine(ROWS), **ROLES, by="region")
    tallied = counted(table, **ROLES, threshold=0.35, by="region").to_dict()
    expected = evalcore.evaluate(ROWS, **ROLES, threshold=0.35, by="region").to_dict()
    assert (
        tallied["rows_excluded"] == expected["rows_excluded"] == ROWS.to_pandas()[list(ROLES)].isna().any(axis=1).sum()
    )
    assert tallied["groups"].keys() == {"north", "south", "(missing)"}
    for name, group in expected["groups"].items():
        assert tallied["groups"][name]["confusion"] == group["confusion"]


@pytest.mark.parametrize("kind", ["float32", "float64"])
@pytest.mark.parametrize("positive", [0, 1])
@each_engine
def test_either_class_can_be_positive(engine, positive, kind):
    rng = np.random.default_rng(0)
    score = np.r_[rng.uniform(0.3499, 0.3501, 50), rng.uniform(0.6499, 0.6501, 50), [0.35, 0.65] * 9, rng.random(5_000)]
    rows = pa.table({"truth": rng.integers(0, 2, len(score)), "score": score.astype(kind)})
    options = ROLES | {"score_of": 1, "positive": positive, "threshold": 0.35}
    tallied = counted(evalcore.tally(engine(rows), **ROLES), **options)
    assert tallied.to_dict()["confusion"] == evalcore.evaluate(rows, **options).to_dict()["confusion"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_auc_moves_by_less_than_a_ten_thousandth(name):
    rows = simulated(name, 100_000)
    table = evalcore.tally(rows, **ROLES)
    error = abs(counted(table, **ROLES).metric("roc_auc").value - roc_auc_score(rows.truth, rows.score))
    assert error < 1e-4
    assert error <= table.attrs["auc_error_at_most"] + 1e-12


def test_coarsening_keeps_the_order_of_scores():
    rows = ROWS.to_pandas().dropna().assign(raw=lambda rows: rows.score)
    assert evalcore.tally(rows, **ROLES, by="raw").sort_values("raw").score.is_monotonic_increasing


def test_crowded_scores_warn_until_they_get_more_digits(recwarn):
    rows = simulated("log-odds", 20_000).assign(score=lambda rows: 1000 + rows.score / 10)
    with pytest.warns(UserWarning, match="digits=6"):
        evalcore.tally(rows, **ROLES)
    table = evalcore.tally(rows, **ROLES, digits=8)
    assert not recwarn
    assert counted(table, **ROLES).metric("roc_auc").value == pytest.approx(
        roc_auc_score(rows.truth, rows.score), abs=1e-4
    )


@pytest.mark.filterwarnings("ignore:The scores")
@pytest.mark.parametrize(("scores", "bound"), [([1 / 3, 1 / 3, 0.1, 0.9], 0), ([0.33331, 0.33332, 0.1, 0.9], 1 / 8)])
def test_only_new_ties_count_toward_the_bound(scores, bound):
    table = evalcore.tally(pd.DataFrame({"truth": [0, 1, 0, 1], "score": scores}), **ROLES)
    assert table.attrs["auc_error_at_most"] == bound


@pytest.fixture
def animals():
    rng = np.random.default_rng(1)
    names, truth = np.array(["cat", "dog", "fox"]), rng.integers(0, 3, 3_000)
    odds = np.exp(rng.normal(size=(len(truth), 3)) + 1.5 * np.eye(3)[truth])
    chances = odds / odds.sum(axis=1, keepdims=True)
    columns = {"truth": names[truth], "old": names[chances.argmax(axis=1)], "new": names[chances[:, :2].argmax(axis=1)]}
    return pa.table(columns | {"confidence": chances.max(axis=1), "p_cat": chances[:, 0]})


@each_engine
def test_labels_alone_lose_nothing(engine, animals):
    roles = {"truth": "truth", "prediction": "old"}
    table = evalcore.tally(engine(animals), **roles)
    assert len(table) == 9
    assert counted(table, **roles).to_dict() == evalcore.evaluate(animals.select([0, 1]), **roles).to_dict()


@pytest.mark.parametrize(
    ("roles", "options", "key"),
    [
        ({"prediction": "old", "score": "confidence"}, {"score_of": "predicted"}, "ece"),
        ({"score": "p_cat"}, {"positive": "cat"}, "roc_auc"),
    ],
)
def test_several_classes(animals, roles, options, key):
    table = evalcore.tally(pl.from_arrow(animals), truth="truth", **roles)
    tallied = counted(table, truth="truth", **roles, **options)
    expected = evalcore.evaluate(animals.select(["truth", *roles.values()]), truth="truth", **roles, **options)
    assert tallied.to_dict()["confusion"] == expected.to_dict()["confusion"]
    assert tallied.metric(key).value == pytest.approx(expected.metric(key).value, abs=1e-4)


def test_two_models_stay_paired(animals):
    table = evalcore.tally(pl.from_arrow(animals), truth="truth", prediction="old", by=["new"])
    tallied, expected = (
        evalcore.compare(data, truth="truth", model=["old", "new"], count=count).to_dict()["pairs"][0]
        for data, count in ((table, "count"), (animals, None))
    )
    assert (tallied["fixed"], tallied["broke"]) == (expected["fixed"], expected["broke"])
    assert tallied["differences"]["accuracy"]["p"] == expected["differences"]["accuracy"]["p"]


def test_long_whole_numbers_beside_a_blank_stay_apart():
    rows = pl.DataFrame({"truth": [1, 1, 1], "guess": [1, 1, 1], "shop": [2**60, 2**60 + 1, None]})
    assert evalcore.tally(rows, truth="truth", prediction="guess", by="shop").shop.tolist() == [2**60, 2**60 + 1, None]


@each_engine
def test_an_infinite_score_is_refused_as_in_a_file(engine):
    table = evalcore.tally(engine(pa.table({"truth": [0, 1, 1], "score": [0.25, 0.5, np.inf]})), **ROLES)
    with pytest.raises(InputError, match="inf"):
        counted(table, **ROLES)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "prediction=.*score="),
        ({"score": ["score", "other"]}, "one score column"),
        ({"score": "p"}, "no column “p”"),
        ({"score": "region"}, "Cast them to numbers"),
        ({"score": "score", "by": ["Count"]}, "Rename “Count”"),
        ({"score": "score", "digits": 0}, "from 1 to 9"),
    ],
)
def test_bad_options_name_the_cure(options, message):
    with pytest.raises(InputError, match=message):
        evalcore.tally(ROWS.to_pandas().assign(Count=1), truth="truth", **options)


def test_a_path_is_refused_with_a_way_to_open_it():
    with pytest.raises(InputError, match="read_parquet"):
        evalcore.tally("predictions.parquet", **ROLES)


def test_a_tally_that_is_not_small_is_refused(monkeypatch):
    monkeypatch.setattr(tallying, "MOST_ROWS", 100)
    with pytest.raises(InputError, match="more than 100 rows"):
        evalcore.tally(duckdb.from_arrow(ROWS), **ROLES)


def test_the_table_of_scores_in_the_docs():
    lines = re.findall(r"^\| (-?[\d.]+) \| [\d.]+ \| (-?[\d.]+) \|$", DOC, re.MULTILINE)
    given, expected = np.array(sorted(tuple(map(float, line)) for line in lines)).T
    assert evalcore.tally(pd.DataFrame({"truth": 1, "score": given}), **ROLES).score.tolist() == expected.tolist()


def test_the_example_in_the_docs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    pq.write_table(ROWS, Path("predictions.parquet"))
    names = {}
    exec(doc_block("python"), names)
    capsys.readouterr()
    assert main(["evaluate", "tally.parquet", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["metrics"] == names["result"].to_dict()["metrics"]


@each_engine
def test_a_column_may_have_a_dot_in_its_name(engine):
    rows = pa.table({"y.true": [1, 0, 1, 1], ".pred_1": [0.9, 0.2, 0.9, 0.4], "a.b": list("xxxy")})
    table = evalcore.tally(engine(rows), truth="y.true", score=".pred_1", by="a.b")
    assert list(table) == ["y.true", ".pred_1", "a.b", "count"]
    assert table["count"].tolist() == [1, 1, 2]


@pytest.mark.parametrize("offset", [0, 1e6])
@pytest.mark.parametrize("weight", [None, "w"])
@pytest.mark.parametrize("engine", ENGINES)
def test_a_regression_keeps_its_metrics_in_every_group(engine, weight, offset):
    rows, roles = forecasts(offset=offset), {"truth": "sales", "prediction": "guess", "weight": weight, "split": "part"}
    tallied = evalcore.evaluate(evalcore.tally(ENGINES[engine](rows), **roles, by="region"), by="region").to_dict()
    expected = evalcore.evaluate(rows, **roles, by="region").to_dict()
    assert (tallied["task"], tallied["rows_excluded"]) == ("regression", expected["rows_excluded"])
    assert_same_regression(tallied, expected)
    for region, group in expected["groups"].items():
        assert_same_regression(tallied["groups"][region], group)


def test_a_regression_shrinks_and_whole_numbers_stay_exact():
    rng = np.random.default_rng(0)
    truth = rng.poisson(30, 200_000)
    rows = pd.DataFrame({"y": truth, "p": truth + rng.integers(-9, 12, len(truth))})
    table = evalcore.tally(rows, truth="y", prediction="p", task="regression")
    assert len(table) < 500
    assert evalcore.evaluate(table).metric("median_ae").value == pytest.approx((rows.p - rows.y).abs().median())


@pytest.mark.parametrize("engine", ENGINES)
def test_classes_that_are_floats_are_no_regression(engine):
    rows = pa.table({"y": [0.5, 1.0, 4.5, 5.0] * 50, "p": [0.5, 4.5, 4.5, 5.0] * 50})
    assert evalcore.tally(ENGINES[engine](rows), truth="y", prediction="p")["y"].tolist() == [0.5, 1, 4.5, 5]


@pytest.mark.parametrize(("column", "value", "message"), [("sales", np.inf, "too large"), ("w", -1.0, "A weight is")])
@pytest.mark.parametrize("engine", ENGINES)
def test_a_bad_number_is_refused_as_in_a_file(engine, column, value, message):
    rows = forecasts(2_000).to_pandas().dropna()
    rows.loc[rows.index[0], column] = value
    with pytest.raises(InputError, match=message):
        evalcore.evaluate(
            evalcore.tally(ENGINES[engine](pa.table(rows)), truth="sales", prediction="guess", weight="w")
        )


def weighted_scores(seed=0, skill=2.0):
    rng, size = np.random.default_rng(seed), 30_000
    truth = (rng.random(size) < 0.2) * 1
    score = 1 / (1 + np.exp(2 - rng.normal(skill * truth)))
    parts = rng.choice(["train", "validation", "test"], size)
    return pa.table({"y": truth, "p": score.round(2), "w": rng.lognormal(truth, 1.2), "part": parts})


@pytest.mark.parametrize("engine", ENGINES)
def test_weights_and_a_split_reach_the_metrics_the_intervals_and_the_threshold(engine):
    rows, roles = weighted_scores(), {"truth": "y", "score": "p", "weight": "w", "split": "part"}
    table = evalcore.tally(ENGINES[engine](rows), **roles)
    tallied, expected = evalcore.evaluate(table), evalcore.evaluate(rows, **roles)
    assert len(table) < 1_200 and tallied.to_dict()["rows"] == expected.to_dict()["rows"]
    for key in ("precision", "recall", "f1", "roc_auc", "brier"):
        assert tallied.metric(key).value == pytest.approx(expected.metric(key).value)
        assert tallied.metric(key).interval == pytest.approx(expected.metric(key).interval, abs=1e-3)
    best = tallied.best_threshold()
    assert (best.threshold, best["chosen_on"]) == (expected.best_threshold().threshold, "validation")


def test_a_tally_is_pushed_and_compared_with_no_more_options(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("EVALCORE_DATA", str(tmp_path / "data"))
    old, new = (evalcore.tally(weighted_scores(n, n), truth="y", score="p", weight="w", split="part") for n in (2, 1))
    evalcore.push(old, project="counted")
    new.to_parquet(path := tmp_path / "new.parquet")
    assert main(["push", str(path), "--project", "counted", "--require", "not-worse"]) == 1
    runs = evalcore.history("counted").to_dict()["runs"]
    assert [run["change"] for run in runs] == [None, "worse"]
    assert runs[0]["rows"] == old[old.part == "test"]["count"].sum()
    compared = evalcore.compare(old, new).to_dict()
    assert (compared["paired"], compared["pairs"][0]["outcome"]) == (False, "worse")
