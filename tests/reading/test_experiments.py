"""Splits, stacked files, repeated people, and models and seeds in long form."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import evalcore
from evalcore import AmbiguousError, InputError
from evalcore.analysis.privacy.audience import readers
from evalcore.analysis.thresholds.sweep import sweep
from evalcore.present.slider import slider_data
from evalcore.view.view import View
from tests.reading.reader_kit import read_all, source


def scored(size, gap=1.5, seed=0, **columns):
    rng = np.random.default_rng(seed)
    y = (rng.random(size) < 0.4) * 1
    return pd.DataFrame({**columns, "actual": y, "score": (1 / (1 + np.exp(0.8 - rng.normal(gap * y)))).round(4)})


def auc(frame):
    return pytest.approx(roc_auc_score(frame.actual, frame.score))


TRAIN, VALIDATION, TEST = scored(400, 5, 1), scored(150, seed=2), scored(200, seed=3)


def split(name, train, validation, test):
    parts = zip((TRAIN, VALIDATION, TEST), (train, validation, test), strict=True)
    return pd.concat([part.assign(**{name: value}) for part, value in parts if value is not None], ignore_index=True)


def visits(people=60, seed=0):
    rng = np.random.default_rng(seed)
    person = np.repeat(np.arange(people), rng.integers(2, 12, people))
    y = (rng.random(people) < 0.4)[person] * 1
    score = 1 / (1 + np.exp(0.7 - 1.5 * y - rng.normal(size=people)[person] - 0.4 * rng.normal(size=len(y))))
    return pd.DataFrame({"patient_id": person, "actual": y, "score": score.round(4)})


@pytest.mark.parametrize(
    ("spelling", "reported"),
    [
        (("split", "train", "val", "test"), TEST),
        (("grp", "Training", "Validation", "Hold-out"), TEST),
        (("Teil", "train_set", "dev_set", "test_set"), TEST),
        (("資料集", "訓練", "驗證", "測試"), TEST),
        (("set", "in-sample", None, "out-of-sample"), TEST),
        (("partition", "train", "valid", None), VALIDATION),
        (("is_train", 1, None, 0), TEST),
        (("is_test", False, None, True), TEST),
        (("is_valid", False, True, None), VALIDATION),
    ],
)
def test_held_out_rows_are_reported_on(spelling, reported):
    read_all(split(*spelling))
    result = evalcore.evaluate(source(split(*spelling)))
    assert result.metric("roc_auc").value == auc(reported)
    assert result.to_dict()["split"]["overfitted"]
    assert "has overfitted" in str(result)


@pytest.mark.parametrize(
    "spelling", [("transport", "train", "bus", "car"), ("arm", "control", None, "test"), ("env", "dev", None, "test")]
)
def test_other_columns_with_such_words_are_no_split(spelling):
    assert evalcore.evaluate(frame := split(*spelling)).to_dict()["rows"] == len(frame)


def test_a_flag_that_may_describe_the_case_is_asked_about():
    with pytest.raises(AmbiguousError, match="--split test or --split none"):
        evalcore.evaluate(split("test", 0, None, 1))


def test_the_user_has_the_last_word_on_a_split():
    frame = split("split", "train", "val", "test")
    assert evalcore.evaluate(frame, split="none").metric("roc_auc").value == auc(frame)
    trained = evalcore.evaluate(frame, where="split=train")
    assert trained.metric("roc_auc").value == auc(TRAIN)
    assert "training rows, which flatter" in str(trained)
    groups = evalcore.evaluate(frame, by="split").to_dict()["groups"]
    assert {name: group["rows"] for name, group in groups.items()} == {"train": 400, "val": 150, "test": 200}


def test_test_rows_without_a_truth_give_way_to_validation_rows():
    frame = split("split", "train", "val", "test")
    found = evalcore.evaluate(frame.assign(actual=frame.actual.mask(frame.split == "test"))).to_dict()
    assert (found["rows"], found["rows_excluded"]) == (150, 0)


def test_a_threshold_is_chosen_on_validation_rows_however_they_come():
    expected = evalcore.evaluate(VALIDATION).best_threshold(min_recall=0.8).threshold
    for result in (
        evalcore.evaluate(split("split", "train", "val", "test")),
        evalcore.evaluate(split("split", "train", "val", "test"), where="split=test"),
        evalcore.evaluate(TEST, tune_on=VALIDATION),
        evalcore.evaluate(split("split", "train", None, "test"), tune_on=VALIDATION),
        evalcore.evaluate([source(TEST, "test.csv"), source(VALIDATION, "preds_val.csv")]),
    ):
        best = result.best_threshold(min_recall=0.8)
        assert best.threshold == expected
        assert best["metrics"]["recall"]["value"] == pytest.approx((TEST.score >= expected)[TEST.actual == 1].mean())
        assert result.best_threshold(max_flagged=30)["on_new_rows"]["flagged"] <= 30


@pytest.mark.parametrize("size", [150, 200])
@pytest.mark.parametrize("index", [False, True])
def test_files_with_different_rows_are_stacked(size, index):
    parts = [TEST, scored(size, seed=5)]
    files = [source(part.to_csv(index=index), name) for part, name in zip(parts, ("jan.csv", "feb.csv"), strict=True)]
    result = evalcore.evaluate(files, by="file")
    assert result.metric("roc_auc").value == auc(pd.concat(parts))
    assert set(result.to_dict()["groups"]) == {"jan.csv", "feb.csv"}


def test_a_model_that_lacks_some_rows_is_not_stacked_on_another():
    with pytest.raises(AmbiguousError, match="--id"):
        evalcore.evaluate([TEST, TEST[:-9].assign(score=TEST.score / 2)])


@pytest.mark.parametrize("name", ["patient_id", "UserID", "subject", "device_id", "question_id", "pid", "id", "email"])
def test_a_repeated_id_is_a_unit(name):
    frame = visits().rename(columns={"patient_id": name})
    found, plain = (evalcore.evaluate(frame, unit=unit).to_dict() for unit in (None, "none"))
    assert (found["units"], plain["units"]) == (60, None)
    wide, narrow = (one["metrics"]["roc_auc"]["high"] - one["metrics"]["roc_auc"]["low"] for one in (found, plain))
    assert wide > 1.8 * narrow


@pytest.mark.parametrize(("name", "values"), [("device", 3), ("store_id", 60), ("age", 60), ("user_id", 10_000)])
def test_other_repeats_are_no_units(name, values):
    assert evalcore.evaluate(scored(300, **{name: np.arange(300) % values})).to_dict()["units"] is None


def test_crossed_units_are_asked_about_and_nested_ones_are_not():
    frame = visits()
    with pytest.raises(AmbiguousError, match="--unit patient_id or --unit device_id"):
        evalcore.evaluate(frame.assign(device_id=frame.index % 25))
    nested = frame.assign(session_id=2 * frame.patient_id + frame.index % 2)
    assert "of 60 patients" in str(evalcore.evaluate(nested[nested.columns[::-1]]))


def test_people_in_both_training_and_test_are_pointed_out():
    frame = visits()
    assert "also have training rows" in str(
        evalcore.evaluate(frame.assign(split=np.where(frame.index % 2, "train", "test")))
    )


@pytest.mark.parametrize("how", ["mean", "max", "vote"])
def test_one_decision_for_each_unit(how):
    frame = visits()
    people = frame.groupby("patient_id")
    flagged = people.score.agg({"vote": lambda s: 0.5 * ((s >= 0.5).mean() >= 0.5)}.get(how, how)) >= 0.5
    found = evalcore.evaluate(frame, per_unit=how).to_dict()
    assert found["rows"] == 60
    assert found["metrics"]["accuracy"]["value"] == pytest.approx((flagged == people.actual.first()).mean())


def test_units_vote_among_classes_and_average_numbers():
    votes = {"user": [1, 1, 1, 2, 2, 2], "actual": list("aaabbb"), "predicted": list("aabccb")}
    assert evalcore.evaluate(votes, unit="user", per_unit="vote", task="multiclass").metric("accuracy").value == 0.5
    with pytest.raises(InputError, match="--per-unit vote"):
        evalcore.evaluate(votes, unit="user", per_unit="mean", task="multiclass").to_dict()
    numbers = {"user": [1, 1, 2, 2], "actual": [1.5, 2.5, 4.5, 4.5], "predicted": [2.0, 4.0, 4.0, 5.0]}
    assert evalcore.evaluate(numbers, unit="user", per_unit="mean").metric("mae").value == 0.5


def test_the_slider_has_the_cards_intervals():
    data = slider_data(evalcore.evaluate(visits(), threshold=(at := visits().score[5])).analysis)
    assert data["grid"]["value"][data["start"]] == pytest.approx(at, abs=0.005)
    for field in ("precision_note", "recall_note"):
        assert data["grid"][field][data["start"]] == data["now"][field][0]


def test_a_link_hides_fewer_than_ten_units():
    frame = visits()
    frame["ward"] = np.select([frame.patient_id < 7, frame.patient_id < 25, frame.patient_id < 40], list("abc"), "d")
    dataset = evalcore.evaluate(frame).analysis.dataset
    analysis = readers(dataset, View(), with_rows=False).analysis(View())
    assert min(group.rows.unit_count for group, _ in analysis.groups("ward")) >= 10
    grid = analysis.grid(analysis.rows)
    assert len(grid) > 2 and sweep(analysis.rows, grid).flagged_rows[-1] == len(frame)
    for high, low in pairwise(grid):
        assert frame.patient_id[(frame.score >= low) & (frame.score < high)].nunique() >= 10
    with pytest.raises(InputError, match="under 10 units"):
        readers(dataset, View(where=("ward=a",)), with_rows=False, columns=["patient_id"]).check()


def long(seeds=1, ids=True, noise=0.05):
    rng, parts = np.random.default_rng(0), []
    for model, lift in (("linear", 0), ("forest", 0.2)):
        for seed in range(seeds):
            score = (TEST.score + lift * (TEST.actual - 0.5) + rng.normal(0, noise, 200)).clip(0, 1).round(4)
            parts.append(TEST.assign(score=score, model=model, seed=seed, id=np.arange(200), region=np.arange(200) % 3))
    return pd.concat(parts, ignore_index=True).drop(columns=["seed"] * (seeds == 1) + ["id"] * (not ids))


@pytest.mark.parametrize("frame", [long(), long(ids=False), long().sample(frac=1, random_state=0), long()[:-30]])
def test_a_model_column_means_several_models(frame):
    found = evalcore.compare(source(frame), baseline="linear").to_dict()
    assert found["rows"] == len(frame) - 200
    assert found["models"]["forest"]["metrics"]["roc_auc"]["value"] == auc(frame[frame.model == "forest"])
    assert found["pairs"][0]["outcome"] == "better"


@pytest.mark.parametrize("options", [{"model": "forest"}, {"where": "model=forest"}])
def test_one_model_of_a_long_file_can_be_named(options):
    assert evalcore.evaluate(long(), **options).metric("roc_auc").value == auc(long()[200:])


def test_the_models_of_cars_are_no_models():
    frame = TEST.assign(model=np.random.default_rng(0).choice(["Golf", "Polo", "Up"], 200, p=[0.5, 0.3, 0.2]))
    assert evalcore.evaluate(frame).to_dict()["rows"] == 200


@pytest.mark.parametrize("ids", [False, True])
def test_a_row_counts_once_however_many_seeds_scored_it(ids):
    frame = long(5, ids)
    frame = frame[frame.model == "linear"].drop(columns="model")
    found, one = (evalcore.evaluate(frame, where=where).to_dict() for where in (None, "seed=0"))
    assert (found["rows"], one["rows"]) == (200, 200)
    wide, single = (x["metrics"]["accuracy"]["high"] - x["metrics"]["accuracy"]["low"] for x in (found, one))
    assert wide == pytest.approx(single, rel=0.1)
    each = [roc_auc_score(run.actual, run.score) for _, run in frame.groupby("seed")]
    spread = found["runs"]["seed"]["roc_auc"]
    assert (spread["mean"], spread["sd"]) == pytest.approx((np.mean(each), np.std(each, ddof=1)))


def test_a_difference_must_outlast_the_luck_of_the_seeds():
    assert evalcore.compare(long(4)).to_dict()["pairs"][0]["outcome"] == "better"
    lucky = long(3)
    is_dull = (lucky.model == "forest") & (lucky.seed > 0)
    lucky.loc[is_dull, "score"] = lucky.score[(lucky.model == "linear") & (lucky.seed > 0)].to_numpy()
    assert evalcore.compare(lucky).to_dict()["pairs"][0]["outcome"] == "unclear"


def test_folds_are_pooled_and_each_is_shown():
    found = evalcore.evaluate(TEST.assign(fold=np.arange(200) % 5)).to_dict()
    assert (found["rows"], found["units"], len(found["runs"]["fold"]["f1"]["values"])) == (200, None, 5)
