"""Sets of labels, as lists in a cell or as a column for each label."""

import json

import numpy as np
import pandas as pd
import pytest
from reader_kit import ANIMALS, IDS, MARK_SCORES, MARKED, MARKS, each, read, read_all, source

from evalcore import AmbiguousError


def lists(marks, spell, names=ANIMALS):
    return [spell(np.array(names)[row == 1].tolist()) for row in marks]


def assert_marks(found, names=ANIMALS, *, predicted=True, scored=False):
    assert (found.task, found.classes, found.truth) == ("multilabel", tuple(map(str, names)), MARKS.tolist())
    assert found.predicted == (MARKED.tolist() if predicted else None)
    assert found.scores == ({k: v.tolist() for k, v in each("{}", MARK_SCORES, names).items()} if scored else {})


SPELLINGS = {
    "python": str,
    "json": json.dumps,
    "numpy": lambda labels: str(np.array(labels)),
    "tuple": lambda labels: str(tuple(labels)),
    "set": lambda labels: str(set(labels)),
    **{mark: lambda labels, mark=mark: mark.join(map(str, labels)) for mark in ("|", ";", ",", ", ")},
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize(
    "names", [ANIMALS, [1, 2, 10], ["big cat", "hot dog", "red fox"]], ids=["words", "numbers", "spaced"]
)
def test_lists(spelling, names):
    truth, predicted = (lists(marks, SPELLINGS[spelling], names) for marks in (MARKS, MARKED))
    assert_marks(read({"id": IDS, "actual": truth, "predicted": predicted}), names)


def test_space_separated_lists_are_asked_about():
    columns = {"id": IDS, "actual": lists(MARKS, " ".join), "predicted": lists(MARKED, " ".join)}
    with pytest.raises(AmbiguousError, match="--task"):
        read(columns)
    assert_marks(read(columns, task="multilabel"))


def test_a_row_of_two_empty_sets_is_a_row():
    assert_marks(read({"actual": lists(MARKS, "|".join), "predicted": lists(MARKED, "|".join)}))


def test_typed_lists():
    frame = pd.DataFrame({"labels": lists(MARKS, list), "predictions": lists(MARKED, list)})
    assert_marks(read(frame.to_parquet()))
    assert_marks(read(frame.to_json(orient="records", lines=True)))


def test_vectors():
    assert_marks(read({"y_true": map(str, MARKS > 0), "y_pred": map(str, (MARKED > 0).tolist())}), "012")
    assert_marks(read({"y_true": map(str, MARKS.tolist()), "y_pred": map(str, MARKED.tolist())}), "012")
    found = read({"y_true": map(str, MARKS.tolist()), "y_score": map(str, MARK_SCORES.tolist())})
    assert_marks(found, "012", predicted=False, scored=True)


@pytest.mark.parametrize(
    ("truth", "predicted", "score"),
    [
        ("true_{}", "pred_{}", "prob_{}"),
        ("{}", "{}_pred", "{}_score"),
        ("{}_true", "{}_pred", "{}_prob"),
        ("y_{}", "yhat_{}", "p_{}"),
        ("label_{}", "pred_{}", "score_{}"),
    ],
)
def test_a_column_for_each_label(truth, predicted, score):
    actual = {"id": IDS} | each(truth, MARKS)
    assert_marks(read(actual | each(predicted, MARKED)))
    assert_marks(read(actual | each(score, MARK_SCORES)), predicted=False, scored=True)
    assert_marks(read(actual | each(predicted, MARK_SCORES)), predicted=False, scored=True)
    assert_marks(read(actual | each(predicted, MARKED) | each(score, MARK_SCORES)), scored=True)


def test_lists_beside_score_columns():
    found = read({"id": IDS, "tags": lists(MARKS, "|".join), **each("score_{}", MARK_SCORES)})
    assert_marks(found, predicted=False, scored=True)


def test_two_files_match_labels_by_name():
    answers = each("{}", MARKS)
    assert_marks(read(each("{}", MARKED[:, ::-1], ANIMALS[::-1]), truth_file=answers))
    assert_marks(read(each("{}", MARK_SCORES), truth_file=answers), predicted=False, scored=True)
    found = read_all(each("{}", MARKED), source(answers, "gold.csv"), each("{}", MARK_SCORES))
    assert_marks(found["file0"])
    assert_marks(found["file2"], predicted=False, scored=True)


def test_classes_that_hold_a_comma_are_not_lists():
    names = ["Paris, France", "Rome, Italy", "Nice, France"]
    assert read({"actual": names * 3, "predicted": sorted(names * 3)}).task == "multiclass"
