"""Choosing, ordering, exporting and correcting rows."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from evalcore import evaluate
from evalcore.analysis.errors.mistakes import RowFilter
from evalcore.analysis.errors.reviews import Review, corrected, reviewed_table
from evalcore.analysis.errors.row_table import as_csv, mistake_table
from evalcore.metrics.tasks.classification import ACCURACY
from evalcore.tables.conditions import Condition
from tests import simulated
from tests.analyses import analyse

FRAME = simulated.binary()
WRONG = FRAME[FRAME.actual != (FRAME.score_a >= 0.5)]


def ids(evaluation, **filters):
    return mistake_table(evaluation, RowFilter(**filters))["id"].to_pylist()


def test_mistakes_come_most_confident_first_with_all_their_columns():
    found = evaluate(FRAME, model="score_a").mistakes()
    assert found.id.tolist() == (WRONG.score_a - 0.5).abs().sort_values(ascending=False, kind="stable").index.tolist()
    assert set(FRAME.columns) < set(found.columns)


def test_regression_mistakes_come_largest_first():
    frame = simulated.regression()
    found = evaluate(frame, model="pred_a").mistakes(5)
    assert found.id.tolist() == (frame.pred_a - frame.actual).abs().nlargest(5).index.tolist()


def test_multilabel_mistakes_name_the_missed_and_the_extra():
    found = evaluate(truth=[["a", "b"], ["a"], []], prediction=[["a", "c"], ["a"], []]).mistakes()
    assert found[["Missed", "Extra"]].to_numpy().tolist() == [["b", "c"]]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"kind": "miss"}, WRONG.actual == 1),
        ({"true": (0,)}, WRONG.actual == 0),
        ({"predicted": (0,), "lowest": 0.1, "highest": 0.3}, WRONG.score_a.between(0.1, 0.3)),
        ({"search": "SOUT"}, WRONG.region == "south"),
        ({"where": (Condition("amount", ">=", "100"),)}, WRONG.amount >= 100),
    ],
)
def test_filters(filters, expected):
    assert sorted(ids(analyse(FRAME, model="score_a"), **filters)) == WRONG.id[expected].tolist()


@pytest.mark.parametrize("column", ["amount", "region", "day"])
def test_pages_of_a_sorted_selection_join_up(column):
    selection = analyse(FRAME, model="score_a").select(RowFilter(sort=column, descending=False))
    pages = np.concatenate([selection.page(start, start + 50) for start in range(0, len(selection), 50)])
    assert pages.tolist() == WRONG.sort_values(column, kind="stable").id.tolist()


def test_a_planted_wrong_label_is_the_first_suspect():
    frame = simulated.multiclass()
    surest = frame.prob_cat.idxmax()
    frame.loc[surest, ["actual", "prob_cat", "prob_dog", "prob_fox", "prob_owl"]] = ["owl", 1, 0, 0, 0]
    assert evaluate(frame).mistakes(1, suspect_labels=True).id[0] == surest


def test_a_download_runs_no_formula_and_keeps_numbers():
    texts = ["=1+1", "@SUM(A1)", "+cmd", "-2+3", "\t=x", "-3.5", "007"]
    frame = pd.DataFrame({"actual": ["=a", "b"] * 3 + ["b"], "predicted": ["b", "=a"] * 3 + ["=a"], "=note": texts})
    exported = as_csv(mistake_table(analyse(frame), RowFilter(), as_written=True)).decode("utf-8-sig")
    header, *rows = csv.reader(io.StringIO(exported))
    assert (header[-1], rows[0][1]) == ("'=note", "'=a")
    assert [row[-1] for row in rows] == [f"'{text}" for text in texts[:5]] + texts[5:]


@pytest.mark.parametrize("positive", ["1", "0"])
def test_corrections_follow_the_row_through_a_filter_and_leave_the_original(positive):
    evaluation = analyse(FRAME, model="score_a", where="region=south").changed(positive=positive)
    missed = WRONG[(WRONG.actual == 1) & (WRONG.region == "south")].id[:7].tolist()
    reviews = {place: Review("wrong label", None, '"0"') for place in (0, *missed)}
    before = evaluation.metric("accuracy").value
    summary, count = corrected(evaluation, reviews)
    south = FRAME[FRAME.region == "south"]
    expected = metrics.accuracy_score(south.actual.mask(south.id.isin(missed), 0), south.score_a >= 0.5)
    assert (count, ACCURACY.estimate(summary).value) == (7, pytest.approx(expected))
    assert evaluation.metric("accuracy").value == before
    assert reviewed_table(evaluation, reviews)["id"].to_pylist() == list(missed)
