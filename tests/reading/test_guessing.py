"""What tools export is read with no column named, and two readings lead to a question."""

import json

import numpy as np
import pandas as pd
import pytest
from reader_kit import (
    AMOUNT,
    ANIMALS,
    ESTIMATE,
    GUESS,
    IDS,
    PICK,
    ROWS,
    TOP,
    K,
    M,
    P,
    Q,
    Y,
    assert_amounts,
    assert_animals,
    assert_binary,
    csv,
    each,
    read,
    read_all,
    texts,
    words,
)

from evalcore import AmbiguousError

CHURN, SAID = words(Y, "no", "yes"), words(GUESS, "no", "yes")
FRAUD, FLAGGED = words(Y, "legit", "fraud"), words(GUESS, "legit", "fraud")
TRUE, PICKED = ANIMALS[K], ANIMALS[PICK]
LOGIT = np.round(np.log(P / Q), 5)
INPUTS = {"age": 20 + IDS * 7 % 50, "region": np.resize(["north", "south", "east", "west"], ROWS)}
SHARE = np.round(IDS * 37 % 100 / 100, 2)
ORDER = np.argsort(-M, axis=1)
RANKED = np.take_along_axis(M, ORDER, axis=1)


def headers(columns):
    return ",".join(columns)


@pytest.mark.parametrize(
    "header",
    [
        "y_true,y_pred,y_score",
        "actual,predicted,probability",
        "obs,pred,prob",
        "target,prediction,score",
        "groundtruth,prediction,confidence",
        "Ground Truth,Predicted Label,Predicted Probability",
        "TRUE_LABEL,PRED_LABEL,PRED_PROB",
        "trueLabel,predictedLabel,score",
        "y,yhat,p",
        "y_test,y_hat,y_proba",
        "label,prediction,probability",
        "class,predicted_class,p_hat",
        "gold,output,score",
        "labels,preds,probs",
        "答案,預測,機率",
        "實際,預測,分數",
        "实际,预测,概率",
        "真實,預測,score",
        "真实标签,预测标签,预测概率",
        "實際值,預測值,預測機率",
        "is_fraud,predicted_fraud,fraud_probability",
        "churn,churn_pred,churn_prob",
        "Survived,Predicted,Probability",
        "actual_class,model_prediction,model_score",
        "true,pred,pred_proba",
        "actual,label,score",
        "target,pred_target,prob_target",
        "y_true,y_pred,y_pred_proba",
        "Label,PredictedLabel,Score",
        "expected,actual_prediction,score",
        "ytrue,ypred,yprob",
        "GT,PRED,CONF",
        "outcome,predicted_outcome,risk_score",
    ],
)
def test_usual_names(header):
    columns = dict(zip(header.split(","), (Y, GUESS, P), strict=True))
    assert_binary(read({"id": IDS} | columns))
    assert_binary(read(dict(reversed(columns.items()))))


def vectors(*columns):
    return [f"[{','.join(map(str, row))}]" for row in zip(*columns, strict=True)]


@pytest.mark.parametrize(
    ("columns", "labels"),
    [
        ({**INPUTS, "actual": Y, "predict": GUESS, "p0": Q, "p1": P}, "01"),
        ({"predict": SAID, "no": Q, "yes": P, "actual": CHURN}, ("no", "yes")),
        ({"predict": GUESS, "p0": Q, "p1": P, "response": Y}, "01"),
        ({"actual": CHURN, "predict": SAID, "p0": Q, "p1": P}, ("no", "yes")),
        ({"actual": FRAUD, "predict": FLAGGED, "p0": P, "p1": Q}, ("legit", "fraud")),
        ({**INPUTS, "Label": Y, "Scored Labels": GUESS, "Scored Probabilities": P}, "01"),
        ({**INPUTS, "income": FRAUD, "Scored Labels": FLAGGED, "Scored Probabilities": P}, ("legit", "fraud")),
        ({**INPUTS, "Churn": CHURN, "P (Churn=no)": Q, "P (Churn=yes)": P, "Prediction (Churn)": SAID}, ("no", "yes")),
        ({"row ID": IDS, "Churn": Y, "P (Churn=1)": P, "P (Churn=0)": Q, "Prediction (Churn)": GUESS}, "01"),
        ({"Churn": CHURN, "Prediction (Churn)": SAID, "Prediction (Churn) (Confidence)": TOP}, ("no", "yes")),
        (
            {**INPUTS, "Churn": CHURN, "confidence(no)": Q, "confidence(yes)": P, "prediction(Churn)": SAID},
            ("no", "yes"),
        ),
        ({"class": FRAUD, ".pred_class": FLAGGED, ".pred_fraud": P, ".pred_legit": Q, ".row": IDS}, ("legit", "fraud")),
        ({".pred_class": SAID, ".pred_no": Q, ".pred_yes": P, "churn": CHURN, ".config": "Model1"}, ("no", "yes")),
        (
            {
                "label": Y * 1.0,
                "rawPrediction": vectors(-LOGIT, LOGIT),
                "probability": vectors(Q, P),
                "prediction": GUESS * 1.0,
            },
            "01",
        ),
        ({"features": vectors(AMOUNT, P), "label": Y, "probability": vectors(Q, P), "prediction": GUESS * 1.0}, "01"),
        ({**INPUTS, "target": Y, "prediction_label": GUESS, "prediction_score": TOP}, "01"),
        ({"target": Y, "prediction_label": GUESS, "prediction_score_0": Q, "prediction_score_1": P}, "01"),
        ({**INPUTS, "target": Y, "Label": GUESS, "Score": TOP}, "01"),
        (
            {
                "text": texts(IDS),
                "true_label": words(Y, "NEGATIVE", "POSITIVE"),
                "label": words(GUESS, "NEGATIVE", "POSITIVE"),
                "score": TOP,
            },
            ("NEGATIVE", "POSITIVE"),
        ),
        ({"actual": Y, "predicted": GUESS, "confidence": np.round(TOP * 100, 2)}, "01"),
        ({"actual": Y, "predicted": GUESS, "prob_0": Q}, "01"),
        ({"actual": Y, "predicted": GUESS, "score": Q}, "01"),
        ({"actual": Y, "predicted": GUESS, "logit": LOGIT, "probability": P}, "01"),
        ({"actual": Y, "predicted": GUESS, "score": P, "credit_score": 300 + IDS * 31 % 500}, "01"),
        ({"actual": Y, "predicted": GUESS, "score": P, "target_region": INPUTS["region"]}, "01"),
        ({"actual": Y, "predicted": GUESS, "score": P, "prediction_date": "2024-03-01", "prediction_id": IDS}, "01"),
        ({"actual": Y, "predicted": GUESS, "score": P, "prediction_time_ms": np.round(AMOUNT / 100, 1)}, "01"),
        ({"actual": Y, "predicted": GUESS, "score": P, "prediction_correct": Y == GUESS}, "01"),
        ({"actual": Y, "predicted": GUESS, "score": P, "estimated_salary": AMOUNT, "true_positive": Y * GUESS}, "01"),
        ({"actual": Y, "predicted": GUESS, "score": P, "score_threshold": 0.5}, "01"),
        ({"actual": Y, "predicted": GUESS, "probability": P, "score_decile": (P * 10).astype(int)}, "01"),
        ({"truth": FRAUD, "response": FLAGGED, "prob.fraud": P, "prob.legit": Q, "row_ids": IDS}, ("legit", "fraud")),
        ({"actual": Y == 1, "predicted": GUESS == 1, "prob_True": P, "prob_False": Q}, ("False", "True")),
    ],
    ids=lambda value: headers(value),
)
def test_two_class_exports(columns, labels):
    assert_binary(read(columns), *labels)


@pytest.mark.parametrize(
    ("columns", "labels"),
    [
        ({"target": Y, "prediction": P}, "01"),
        ({"label": Y, "score": P, **INPUTS}, "01"),
        ({"is_fraud": Y, "fraud_score": P, **INPUTS}, "01"),
        ({"actual": FRAUD, "fraud": P}, ("legit", "fraud")),
        ({"actual": FRAUD, "score": P}, ("legit", "fraud")),
        ({"actual": Y, "0": Q, "1": P}, "01"),
        ({"actual": Y, "prob_negative": Q}, "01"),
        ({"actual": Y, "prob_class_0": Q}, "01"),
        ({"actual": Y, "P(y=0)": Q}, "01"),
        ({"actual": Y, "prob_not_fraud": Q, "prob_fraud": P}, "01"),
        ({"actual": CHURN, "p_no": Q}, ("no", "yes")),
        ({"actual": 2 * Y - 1, "score": P}, ("-1", "1")),
        ({"a": Y, "b": P}, "01"),
        ({"category": TRUE, "y": AMOUNT, "label": Y, "score": P}, "01"),
        ({"label": words(Y, "real", "fake"), "real_prob": Q, "fake_prob": P}, ("real", "fake")),
        ({"label": Y == 1, "True": P, "False": Q}, ("False", "True")),
        ({"actual": Y, "score": [f"[{score}]" for score in P]}, "01"),
    ],
    ids=lambda value: headers(value),
)
def test_scores_alone(columns, labels):
    assert_binary(read(columns), *labels, predicted=False)


@pytest.mark.parametrize(
    ("columns", "scores"),
    [
        ({"actual": TRUE, "predict": PICKED, **each("{}", M)}, "each"),
        ({"actual": TRUE, **each("prob_{}", M[:, ::-1], ANIMALS[::-1])}, "each"),
        ({"actual": TRUE, **each("{}_score", M), "confidence": M.max(axis=1)}, "each"),
        ({"species": TRUE, **each('Scored Probabilities for Class "{}"', M), "Scored Labels": PICKED}, "each"),
        ({"species": TRUE, **each("Scored Probabilities_{}", M), "Scored Labels": PICKED}, "each"),
        ({"kind": TRUE, **each("P (kind={})", M), "Prediction (kind)": PICKED, **INPUTS}, "each"),
        ({"kind": TRUE, **each("confidence({})", M), "prediction(kind)": PICKED}, "each"),
        ({"kind": TRUE, ".pred_class": PICKED, **each(".pred_{}", M), **INPUTS}, "each"),
        ({"species": TRUE, **each("p_{}", M), **INPUTS}, "each"),
        ({"target": TRUE, "label": PICKED, **each("prediction_{}", M)}, "each"),
        ({"actual": TRUE, "predicted": PICKED, "probabilities": vectors(*M.T)}, "each"),
        ({"actual": TRUE, "scores": [json.dumps(dict(zip(ANIMALS, row, strict=True))) for row in M]}, "each"),
        ({"actual": TRUE, "prediction_label": PICKED, "prediction_score": M.max(axis=1)}, "top"),
        ({"gold": TRUE, "label": PICKED, "score": M.max(axis=1)}, "top"),
        ({"actual": TRUE, **each("pred_{}", ANIMALS[ORDER], "123"), **each("prob_{}", RANKED, "123")}, "top"),
        ({"actual": TRUE, **each("top{}", ANIMALS[ORDER], "123"), **each("top{}_prob", RANKED, "123")}, "top"),
        ({"actual": TRUE, **each("top_{}_label", ANIMALS[ORDER], "12"), **each("top_{}_score", RANKED, "12")}, "top"),
        ({"actual": TRUE, **each("pred{}", ANIMALS[ORDER], "12"), **each("score{}", RANKED, "12")}, "top"),
        ({"label": TRUE, **each("label_{}", ANIMALS[ORDER], "123"), **each("score_{}", RANKED, "123")}, "top"),
        ({"label": TRUE, **each("pred_{}", ANIMALS[ORDER], "123"), **each("prob_{}", RANKED, "123")}, "top"),
        ({"actual": TRUE, "predicted": PICKED, **each("prob_{}", RANKED, "123")}, "top"),
        ({"actual": TRUE, "predicted": PICKED, "second_prediction": ANIMALS[ORDER[:, 1]]}, None),
        ({"actual": TRUE, "predicted": PICKED, "category": INPUTS["region"]}, None),
        ({"sentence": texts(IDS), "label": TRUE, "prediction": PICKED}, None),
    ],
    ids=lambda value: headers(value) if isinstance(value, dict) else "",
)
def test_three_class_exports(columns, scores):
    assert_animals(read(columns), scores=scores)


@pytest.mark.parametrize(
    ("columns", "names", "scores"),
    [
        ({"label": K * 1.0, "probability": vectors(*M.T), "prediction": PICK * 1.0}, "012", "each"),
        ({"label": K, "probs": [str(row) for row in M]}, "012", "each"),
        ({"actual": K, "predict": PICK, **each("p{}", M, "012")}, "012", "each"),
        ({"actual": K + 1, **each("prob_{}", M, "123")}, "123", "each"),
        ({"actual": K + 1, **each("Class_{}", M, "123")}, "123", "each"),
        ({"actual": K, **each("prob_{}", M)}, "012", "each"),
        ({"actual": K, **each("prob_{}", M, "123")}, "012", "each"),
        ({"actual": K, **each("pred_{}", ORDER, "012"), **each("prob_{}", RANKED, "012")}, "012", "top"),
        ({"actual": K + 1, **each("pred_{}", ORDER + 1, "123"), **each("prob_{}", RANKED, "123")}, "123", "top"),
    ],
    ids=lambda value: headers(value) if isinstance(value, dict) else "",
)
def test_numbered_classes(columns, names, scores):
    assert_animals(read(columns), list(names), scores=scores)


@pytest.mark.parametrize(
    "columns",
    [
        {"actual": AMOUNT, "predicted": ESTIMATE, "residual": AMOUNT - ESTIMATE},
        {"price": AMOUNT, "predicted_price": ESTIMATE, **INPUTS},
        {"price": AMOUNT, "Prediction (price)": ESTIMATE, **INPUTS},
        {"price": AMOUNT, ".pred": ESTIMATE, ".row": IDS},
        {"Label": AMOUNT, "Score": ESTIMATE},
        {"target": AMOUNT, "prediction_label": ESTIMATE, "credit_score": 300 + IDS},
        {"y": AMOUNT, "yhat": ESTIMATE, "yhat_lower": ESTIMATE - 900, "yhat_upper": ESTIMATE + 900},
        {"actual": AMOUNT, "forecast": ESTIMATE, "forecast_error": AMOUNT - ESTIMATE, "pred_std": SHARE},
        {"actual_sales": AMOUNT, "predicted_sales": ESTIMATE, "category": INPUTS["region"]},
    ],
    ids=headers,
)
def test_regression_exports(columns):
    assert_amounts(read(columns))


def weka(header, cells):
    names = np.array(["1:no", "2:yes"])
    rows = zip(IDS, names[Y], names[GUESS], words(Y != GUESS, "", "+"), cells, strict=True)
    return f"=== Predictions on test data ===\n\ninst#,actual,predicted,error,{header}\n" + "".join(
        ",".join(map(str, row)) + "\n" for row in rows
    )


@pytest.mark.parametrize(
    "content",
    [
        weka("prediction", TOP),
        weka("distribution", [f"{q},*{p}" if p >= 0.5 else f"*{q},{p}" for p, q in zip(P, Q, strict=True)]),
        weka("distribution,", [f"{q},*{p}" if p >= 0.5 else f"*{q},{p}" for p, q in zip(P, Q, strict=True)]),
    ],
    ids=["confidence", "distribution", "padded"],
)
def test_weka(content):
    assert_binary(read(content), "1:no", "2:yes")


def test_spark_vectors_in_json_and_parquet(tmp_path):
    frame = pd.DataFrame(
        {
            "label": Y * 1.0,
            "rawPrediction": [{"type": 1, "values": [-x, x]} for x in LOGIT],
            "probability": [{"type": 1, "values": [q, p]} for p, q in zip(P, Q, strict=True)],
            "prediction": GUESS * 1.0,
        }
    )
    assert_binary(read(frame.to_json(orient="records", lines=True)))
    frame["probability"] = [cell | {"size": None, "indices": None} for cell in frame["probability"]]
    assert_binary(read(frame.to_parquet()))


def test_hugging_face_pipeline_output():
    top = [
        {"gold": t, "prediction": {"label": p, "score": s}} for t, p, s in zip(TRUE, PICKED, M.max(axis=1), strict=True)
    ]
    assert_animals(read(json.dumps(top)), scores="top")
    every = [
        {"gold": truth, "scores": [{"label": ANIMALS[code], "score": row[code]} for code in order]}
        for truth, row, order in zip(TRUE, M, ORDER, strict=True)
    ]
    assert_animals(read(json.dumps(every)))


def test_numbered_labels_also_tell_what_a_confidence_means():
    columns = {"actual": Y, "label": words(GUESS, "LABEL_0", "LABEL_1"), "score": TOP}
    assert_binary(read(columns))
    assert_binary(read(columns, map={"LABEL_0": 0, "LABEL_1": 1}))


@pytest.mark.parametrize(
    ("columns", "option"),
    [
        ({"label": GUESS, "score": P}, "--truth"),
        ({"a": Y, "b": GUESS, "c": 1 - Y}, "--truth"),
        ({"actual": Y, "observed": GUESS ^ (IDS % 3 == 0), "score": P}, "--truth"),
        ({"actual": 2 * Y + 2, "prediction": LOGIT}, "--task binary"),
        ({"actual": Y, "predicted": GUESS, "confidence": np.abs(P - Q)}, "--score-of"),
        ({"actual": Y, "predicted": GUESS, "prob_1": TOP}, "--score-of"),
        ({"actual": Y, **INPUTS}, "--prediction"),
        ({"actual": FRAUD, "score": Q}, "--score-of"),
        ({"actual": Y, "confidence": TOP}, "--score-of"),
        ({"actual": TRUE, "score": M.max(axis=1)}, "--score-of"),
        ({"actual": K, **each("prob_{}", M[:, [1, 2, 0]])}, "--map"),
        ({"actual": K, **each("prob_{}", RANKED, "012")}, "--"),
        ({"actual": [f"r{number}" for number in IDS], "predicted": PICKED}, "--truth"),
    ],
    ids=lambda value: headers(value) if isinstance(value, dict) else "",
)
def test_two_readings_lead_to_a_question(columns, option):
    with pytest.raises(AmbiguousError, match=option):
        read(columns)


def test_a_column_called_class_loses_to_one_that_the_model_answers():
    assert_binary(read({"class": K + 1, "survived": Y, "prediction": GUESS}), scored=False)
    assert_amounts(read({"class": FRAUD, "price": AMOUNT, "prediction": ESTIMATE}))
    assert_binary(read({"class": IDS % 2, "survived": Y, "prediction": P}), predicted=False)


def test_a_label_that_restates_the_score_is_the_prediction():
    assert_binary(read({"churned": Y, "label": GUESS, "score": P}, truth="churned"))


def test_a_confidence_named_as_the_prediction_is_not_a_class_score():
    assert_binary(read({"actual": Y, "predicted": GUESS, "prediction": TOP}))


def test_naming_one_column_brings_its_partner():
    columns = {"actual": Y, "predicted": GUESS, "score": P}
    assert_binary(read(columns, score="score"))
    assert_binary(read(columns, prediction="PREDICTED"))


def test_a_named_score_beside_a_prediction_is_still_checked_for_confidence():
    assert_binary(read({"actual": Y, "prediction_label": GUESS, "prediction_score": TOP}, score="prediction_score"))


def test_two_models_in_one_file():
    found = read_all({"actual": Y, "pred_a": GUESS, "score_a": P, "pred_b": 1 - GUESS, "score_b": SHARE})
    assert_binary(found["score_a"])
    assert found["score_b"].predicted == texts(1 - GUESS)


def test_numbered_models_are_not_classes():
    found = read_all({"actual": Y, "score_0": P, "score_1": np.round(P**2, 4)})
    assert [list(reading.scores) for reading in found.values()] == [["1"], ["1"]]


def test_a_class_that_no_row_has_keeps_its_score():
    rows = K < 2
    found = read(pd.DataFrame({"actual": TRUE, **each("prob_{}", M)})[rows])
    assert (found.classes, found.predicted) == (tuple(ANIMALS), texts(PICKED[rows]))


def test_whole_numbers_can_be_quantities():
    actual = np.round(AMOUNT).astype(int)
    assert read({"actual": actual, "predicted": ESTIMATE}).task == "regression"
    assert read({"actual": actual, "predicted": np.round(ESTIMATE).astype(int)}).task == "regression"
    assert read({"actual": K + 1, "predicted": np.round(M @ [1, 2, 3], 3)}).task == "regression"
    assert read({"actual": K + 1, "predicted": PICK + 1}).task == "multiclass"
    assert read({"actual": K + 1, "predicted": PICK + 1}, task="regression").predicted == (PICK + 1).tolist()


def test_two_numbered_classes_beside_a_logit_are_no_quantity():
    assert read({"actual": Y + 1, "score": LOGIT}).scores == {"2": LOGIT.tolist()}


def test_classes_named_like_ranks():
    names = ["first", "second", "third"]
    assert_animals(read({"actual": np.array(names)[K], **each("prob_{}", M, names)}), names)


def test_one_hot_truth():
    columns = each("true_{}", np.eye(3, dtype=int)[K]) | each("prob_{}", M)
    with pytest.raises(AmbiguousError, match="--task"):
        read(columns)
    assert_animals(read(columns, task="multiclass"))


def test_no_header():
    assert_binary(read(csv({"a": Y, "b": P}, header=False)), predicted=False)
    assert_animals(read(csv({"a": TRUE, "b": PICKED}, header=False), truth="column 1"), scores=None)


def test_one_class_against_the_rest():
    expected = texts(words(K == 0, "not cat", "cat"))
    found = read({"actual": TRUE, "prob_cat": M[:, 0]})
    assert (found.truth, found.scores) == (expected, {"cat": M[:, 0].tolist()})
    assert read({"actual": TRUE, "predicted": PICKED}, task="binary", positive="cat").truth == expected


def test_the_question_about_the_truth_names_the_likeliest_column():
    columns = {"asked": AMOUNT, "rooms": K + 2, "prediction": ESTIMATE}
    with pytest.raises(AmbiguousError, match="It may be “asked”"):
        read(columns)
