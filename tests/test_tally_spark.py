import pyarrow.parquet as pq
import pytest

import evalcore
from tests.tally_cases import THRESHOLDS, assert_same_regression, assert_same_table, awkward_rows, doc_block, forecasts

sql = pytest.importorskip("pyspark.sql")
ROLES = {"truth": "truth", "score": "score"}
ROWS = awkward_rows()


@pytest.fixture(scope="module")
def spark():
    settings = {"spark.ui.enabled": False, "spark.sql.shuffle.partitions": 2, "spark.driver.host": "127.0.0.1"}
    session = sql.SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    yield session
    session.stop()


@pytest.fixture(scope="module")
def predictions(spark, tmp_path_factory):
    path = tmp_path_factory.mktemp("spark") / "predictions.parquet"
    pq.write_table(ROWS, path)
    return spark.read.parquet(str(path))


@pytest.fixture(scope="module")
def table(predictions):
    return evalcore.tally(predictions, **ROLES, by=["region"])


def test_spark_gives_the_table_that_pandas_does(table):
    assert_same_table(table, evalcore.tally(ROWS.to_pandas(), **ROLES, by=["region"]))


def test_round_thresholds_flag_the_same_rows(table):
    score = ROWS["score"].to_numpy()
    assert [table["count"][table.score >= cut].sum() for cut in THRESHOLDS] == [(score >= t).sum() for t in THRESHOLDS]


def test_the_sql_in_the_docs_gives_the_same_table(spark, predictions, table):
    predictions.createOrReplaceTempView("predictions")
    assert_same_table(table, spark.sql(doc_block("sql")).toArrow().to_pandas())


def test_the_table_evaluates_as_the_rows_do(table):
    tallied = evalcore.evaluate(table, **ROLES, count="count", threshold=0.35).to_dict()
    expected = evalcore.evaluate(ROWS, **ROLES, threshold=0.35).to_dict()
    assert (tallied["confusion"], tallied["rows_excluded"]) == (expected["confusion"], expected["rows_excluded"])
    assert tallied["metrics"]["roc_auc"]["value"] == pytest.approx(expected["metrics"]["roc_auc"]["value"], abs=1e-4)


def test_labels_alone(spark):
    rows = spark.range(1_000).selectExpr("id % 2 = 0 AS truth", "id % 4 = 0 AS flagged")
    assert evalcore.tally(rows, truth="truth", prediction="flagged").to_numpy().tolist() == [
        [False, False, 500],
        [True, False, 250],
        [True, True, 250],
    ]


def test_a_weighted_regression(spark):
    rows, roles = forecasts(), {"truth": "sales", "prediction": "guess", "weight": "w", "split": "part"}
    tallied = evalcore.evaluate(evalcore.tally(spark.createDataFrame(rows), **roles, by="region"))
    assert_same_regression(tallied.to_dict(), evalcore.evaluate(rows, **roles).to_dict())
