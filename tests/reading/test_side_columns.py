"""Columns beside the truth and the prediction, which must neither change a reading nor be lost."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest

from evalcore import AmbiguousError, compare, evaluate
from evalcore.workspace.ingest import load

RNG = np.random.default_rng(0)
SIZE = 300
FLAG = RNG.integers(0, 2, SIZE)
AMOUNT = RNG.normal(100, 20, SIZE).round(1)
ESTIMATE = AMOUNT + RNG.normal(0, 5, SIZE)
COUNTS = [50, 7, 3, 9, 40, 11, 2, 8, 70]
CELLS = pd.DataFrame(itertools.product("abc", repeat=2), columns=["actual", "predicted"])


def probability(seed, signal=0.3):
    return signal * FLAG + (1 - signal) * np.random.default_rng(seed).random(SIZE)


def models_of(frame):
    return set(compare(frame).to_dict()["models"])


@pytest.mark.parametrize("name", ["count", "value"])
@pytest.mark.parametrize("extra", [{"cell_index": range(1, 10)}, {"share": np.divide(COUNTS, 200)}, {"run": "first"}])
def test_a_long_matrix_keeps_its_counts_beside_other_columns(name, extra):
    assert evaluate(CELLS.assign(**extra, **{name: COUNTS})).metric("accuracy").value == pytest.approx(0.8)


def test_numbered_matrices_of_several_regions_are_not_taken_for_rows():
    frame = pd.concat([CELLS.assign(region=region, count=COUNTS) for region in ("north", "south")])
    with pytest.raises(AmbiguousError, match="how many rows"):
        evaluate(frame.assign(id=range(18)))


def test_long_lists_of_labels_are_scored_beside_their_exact_match():
    names = ["Data and code", "Models of flow", "Tools for tests", "User interface", "Open process", "Shared storage"]
    true = RNG.random((SIZE, 6)) < 0.6
    truth, given = (
        [str(tuple(name for name, has in zip(names, row, strict=True) if has)) for row in flags]
        for flags in (true, true ^ (RNG.random((SIZE, 6)) < 0.1))
    )
    frame = pd.DataFrame({"Actual Labels": truth, "Predicted Labels": given})
    frame["Exact Match"] = frame["Actual Labels"] == frame["Predicted Labels"]
    assert evaluate(frame).to_dict()["task"] == "multilabel"


def test_lists_that_repeat_their_items_are_not_made_sets():
    codes = [str(tuple(map(str, row))) for row in RNG.integers(0, 3, (SIZE, 5))]
    with pytest.raises(AmbiguousError, match="repeat their items"):
        evaluate(pd.DataFrame({"grades": codes, "pred_grades": codes[:200] + codes[:100]}))


def test_predictions_are_not_the_truth_of_their_own_probabilities():
    scores = {f"{name}_prediction_proba": probability(seed) for seed, name in enumerate(("xgb", "lstm"))}
    answers = {name.removesuffix("_proba"): (score > 0.5) * 1 for name, score in scores.items()}
    assert models_of(pd.DataFrame({"relapsed": FLAG, **answers, **scores})) == set(scores)


def test_a_spread_is_not_the_truth():
    with pytest.raises(AmbiguousError, match="No column is clearly the truth"):
        evaluate(pd.DataFrame({"prediction": ESTIMATE, "uncertainty": AMOUNT}))


def test_a_gate_on_a_score_is_not_the_truth_even_in_few_rows():
    score = probability(0)[:70]
    with pytest.raises(AmbiguousError):
        evaluate(pd.DataFrame({"gate_triggered": score > 0.3, "gate_score": score}))


def test_a_lagged_truth_is_no_rival_for_the_truth():
    frame = pd.DataFrame({"Real_Close": AMOUNT, "Lagged_Real_Close": np.roll(AMOUNT, 1), "Net_Predicted": ESTIMATE})
    assert evaluate(frame).analysis.dataset.roles.truth == ("Real_Close",)


def test_a_days_predicted_low_and_high_are_no_band():
    frame = pd.DataFrame(
        {f"{side}_{part}": values + shift for side, values in (("actual", AMOUNT), ("predicted", ESTIMATE))
         for part, shift in (("low", -30), ("close", 0), ("high", 30))}
    )  # fmt: skip
    assert "coverage" not in evaluate(frame, truth="actual_close").analysis.catalogue


def test_a_weak_model_stays_beside_models_that_are_named_alike():
    scores = {"prob_xgboost": probability(0), "prob_elo": probability(1, signal=0)}
    assert models_of(pd.DataFrame({"actual": FLAG, "prediction": FLAG ^ (AMOUNT > 130), **scores})) >= set(scores)


def test_a_shrunk_probability_is_no_confidence():
    score = 0.499 + probability(0) / 2
    assert len(models_of(pd.DataFrame({"actual": FLAG, "prob_a": score, "prob_b": 0.25 + score / 2}))) == 2


def test_high_scores_of_rows_that_are_all_flagged_are_the_positive_classes():
    frame = pd.DataFrame({"actual": FLAG, "prediction": 1, "probability": 0.5 + probability(0) / 2})
    assert evaluate(frame).metric("roc_auc").value > 0.7


def test_a_pair_of_training_columns_is_read_with_a_warning():
    assert "training rows" in str(evaluate(pd.DataFrame({"Actual_train": AMOUNT, "Predicted_train": ESTIMATE})))


def test_series_in_json_may_head_their_forecasts_with_models_names(tmp_path):
    halves = {"1": slice(150), "2": slice(150, None)}
    series = {key: {"actual": list(AMOUNT[rows]), "lstm": list(ESTIMATE[rows])} for key, rows in halves.items()}
    (path := tmp_path / "series.json").write_text(json.dumps(series))
    assert evaluate(path).metric("mae").value == pytest.approx(np.abs(AMOUNT - ESTIMATE).mean())


def test_a_probability_whose_cut_is_the_prediction_is_its_score_whatever_they_are_called():
    score = probability(0)
    frame = pd.DataFrame({"actual_vacant": FLAG, "predicted_vacant": (score > 0.5) * 1, "vacancy_probability": score})
    assert len(evaluate(frame.assign(distress_score=probability(1, signal=0))).analysis.dataset.models) == 1


def test_numbered_models_are_not_the_truth():
    frame = pd.DataFrame({"potency": AMOUNT, **{f"model 0{n}": ESTIMATE + RNG.normal(0, 2, SIZE) for n in (1, 2, 3)}})
    assert models_of(frame) == {"model 01", "model 02", "model 03"}


def test_written_words_are_right_or_wrong_even_if_each_comes_several_times():
    truth = np.repeat([f"word{n}" for n in range(SIZE)], 3)
    given = np.where(np.arange(len(truth)) % 5 < 2, truth, np.char.add(truth, "x"))
    result = evaluate(pd.DataFrame({"target": truth, "predicted": given}))
    assert (result.to_dict()["task"], result.metric("accuracy").value) == ("correctness", pytest.approx(0.4))


def test_a_few_large_whole_numbers_are_quantities():
    frame = pd.DataFrame({"actual": [5318, 5324, 6361, 6100, 5900], "forecast": [5560, 5378, 5940, 5800, 6200]})
    assert evaluate(frame).to_dict()["task"] == "regression"


def test_two_sources_with_their_labels_in_one_order_are_not_two_models():
    labels = np.tile(RNG.integers(0, 3, SIZE), 2)
    frame = pd.DataFrame({"text": [f"one more review, number {n}" for n in range(2 * SIZE)], "label_raw": labels - 1})
    frame["label"], frame["source"] = np.array(["bad", "fair", "good"])[labels], np.repeat(["films", "shows"], SIZE)
    frame["pred_label"] = frame.label.where(RNG.random(2 * SIZE) < 0.8, "fair")
    assert evaluate(frame).to_dict()["rows"] == 2 * SIZE


@pytest.mark.parametrize(("truth", "prediction"), [("Scores", "Predicted_Score"), ("pH", "pH_pred")])
def test_a_truth_may_be_named_like_a_score(truth, prediction):
    frame = pd.DataFrame({"hours": ESTIMATE / 10, truth: AMOUNT, prediction: ESTIMATE})
    assert evaluate(frame).analysis.dataset.roles.truth == (truth,)


def test_inputs_do_not_replace_a_named_prediction_that_is_on_another_scale():
    frame = pd.DataFrame({"spending": ESTIMATE, "profit": AMOUNT, "predicted_profit": 1000 * ESTIMATE})
    assert list(evaluate(frame).analysis.dataset.models) == ["predicted_profit"]


def test_the_ends_of_one_models_band_are_no_models():
    band = {"arima_mean": ESTIMATE, "arima_lower": ESTIMATE - 8, "arima_upper": ESTIMATE + 8}
    assert models_of(pd.DataFrame({"actual": AMOUNT, "rf": ESTIMATE + 1, **band})) == {"rf", "arima_mean"}


def test_a_logit_models_decision_is_no_second_score():
    score = probability(0)
    frame = pd.DataFrame({"actual": FLAG, "logit_pred": score, "logit_pred_binary": (score > 0.5) * 1})
    assert len(evaluate(frame).analysis.dataset.models) == 1


def test_a_few_checked_rows_do_not_silently_displace_a_label_for_every_row():
    moods = RNG.choice(["negative", "neutral", "positive"], 4_000)
    answers = np.where(RNG.random(len(moods)) < 0.8, moods, "neutral")
    checked = np.where(np.arange(len(moods)) % 100 == 0, moods, None)
    frame = pd.DataFrame({"airline_sentiment": moods, "airline_sentiment_gold": checked, "predicted": answers})
    with pytest.raises(AmbiguousError, match=r"“airline_sentiment_gold” or “airline_sentiment”"):
        evaluate(frame)


def test_a_truth_that_is_mostly_still_to_come_needs_no_question():
    frame = pd.DataFrame({"actual": np.where(np.arange(SIZE) < 100, AMOUNT, np.nan), "predicted": ESTIMATE})
    result = evaluate(frame.assign(last_year=AMOUNT + RNG.normal(0, 9, SIZE)))
    assert result.metric("mae").value == pytest.approx(np.abs(AMOUNT - ESTIMATE)[:100].mean())


def test_predictions_of_other_things_are_no_rivals_to_that_of_the_truth():
    frame = pd.DataFrame({"wealth": AMOUNT, "pred_wealth": ESTIMATE, "pred_assets": ESTIMATE - 16 * probability(1)})
    result = load([frame.assign(tau_hat_wealth=RNG.normal(90, 30, SIZE), pred_xgb=ESTIMATE + RNG.normal(0, 2, SIZE))])
    assert list(result.dataset.models) == ["pred_wealth", "pred_xgb"]
    assert any("“pred_assets”" in notice.text for notice in result.rows.notices)


def test_a_flag_about_the_predictions_is_no_model_but_a_useless_model_is_one():
    good, useless = (probability(1) > 0.5).astype(int), RNG.integers(0, 2, SIZE)
    frame = pd.DataFrame(
        {"label": FLAG, "ours_pred": good, "theirs_pred": useless, "prediction_changed": useless[::-1]}
    )
    assert list(load([frame]).dataset.models) == ["ours_pred", "theirs_pred"]


def test_different_checks_are_not_different_models():
    frame = pd.DataFrame({"Passed": FLAG == 1, "Matches Expected Category": probability(1) > 0.4})
    with pytest.raises(AmbiguousError, match="could say whether each row was right"):
        evaluate(frame)
    assert evaluate(frame.assign(Passed=frame.iloc[:, 1])).metric("accuracy").value == frame.iloc[:, 1].mean()


def test_a_part_of_a_forecast_is_not_its_truth():
    frame = pd.DataFrame({"trend": AMOUNT, "trend_lower": AMOUNT - 1, "trend_upper": AMOUNT + 1, "yhat": ESTIMATE})
    with pytest.raises(AmbiguousError, match="band of its own"):
        evaluate(frame.assign(yhat_lower=ESTIMATE - 9, yhat_upper=ESTIMATE + 9))


def test_two_inputs_are_no_pair_beside_a_column_of_predictions():
    with pytest.raises(AmbiguousError):
        evaluate(pd.DataFrame({"X55": ESTIMATE, "X56": AMOUNT, "preds": FLAG}))


@pytest.mark.parametrize(
    ("runs", "models"),
    [(["adam_small", "adam_large", "sgd_small"], 3), (["seed-1", "seed-2", "seed-3"], 1), (["a9f", "cafe", "7be"], 1)],
)
def test_runs_with_different_names_are_not_pooled_as_seeds(runs, models):
    parts = [
        pd.DataFrame({"run_id": run, "id": range(SIZE), "actual": FLAG, "score": probability(seed)})
        for seed, run in enumerate(runs)
    ]
    assert len(load([pd.concat(parts)]).dataset.models) == models


@pytest.mark.parametrize(
    "headers", [("actual", "predicition"), ("Реальные значения", "Предсказанные значения"), ("price", "prediced_price")]
)
def test_a_misspelt_or_inflected_header_keeps_its_role(headers):
    frame = pd.DataFrame({headers[1]: ESTIMATE.round(1), "predictor": AMOUNT + 1 + FLAG, headers[0]: AMOUNT})
    assert evaluate(frame).analysis.dataset.roles.models[0].prediction == (headers[1],)


def test_a_prediction_goes_with_the_score_that_it_is_cut_from_whatever_that_is_called():
    frame = pd.DataFrame({"y_true": FLAG, "xgb_prob": probability(1), "ensemble_score": probability(2)})
    models = load([frame.assign(predicted_fraud=(probability(2) > 0.45).astype(int))]).dataset.roles.models
    assert [(model.prediction, model.scores) for model in models] == [
        (("predicted_fraud",), ("ensemble_score",)),
        ((), ("xgb_prob",)),
    ]


def test_a_probability_that_is_looked_up_from_an_input_does_not_make_it_the_truth():
    sex, predicted = RNG.choice(["female", "male"], SIZE), probability(1) > 0.5
    frame = pd.DataFrame({"sex": sex, "rich": FLAG == 1, "P(sex|True)": np.where(sex == "male", 0.85, 0.15)})
    verdicts = np.where(predicted == FLAG, "Accurate", "Inaccurate")
    assert load([frame.assign(pred=predicted, accurate=verdicts)]).dataset.roles.truth == ("rich",)


def test_a_score_that_gives_the_prediction_on_all_rows_but_one_is_another_models():
    score = np.random.default_rng(0).random(20_000)
    frame = pd.DataFrame({"y_true": RNG.random(20_000) < score, "xgb_prob": score**1.001, "ensemble_score": score})
    frame.loc[1, "xgb_prob"] = 0.99
    models = load([frame.assign(predicted_fraud=score > 0.45)]).dataset.roles.models
    assert [model.scores for model in models if model.prediction] == [("ensemble_score",)]


@pytest.mark.parametrize("name", ["pred_LogReg", "log_reg_pred"])
def test_logistic_regression_is_no_logarithm(name):
    frame = pd.DataFrame({"actual": FLAG, name: probability(1) > 0.5, "pred_RF": probability(2) > 0.5})
    assert len(load([frame]).dataset.models) == 2


def test_a_raw_reply_beside_the_answer_is_no_score():
    predicted = (probability(1) > 0.5).astype(int)
    replies = [f"{answer} 0 0" if row % 9 == 0 else str(answer) for row, answer in enumerate(predicted)]
    frame = pd.DataFrame({"LLM_Response": replies, "Prediction": predicted, "GroundTruth": FLAG})
    assert evaluate(frame).metric("accuracy").value == pytest.approx((predicted == FLAG).mean())
