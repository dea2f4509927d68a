"""Simulated files, laid out as other tools export theirs. Each is read right, at once or after one question."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import evalcore
from tests.reading.reader_kit import (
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
    csv,
    each,
    source,
    words,
)

RIGHT, YES, SAID = Y == GUESS, words(Y, "No", "Yes"), words(GUESS, "No", "Yes")
INPUTS = {"tenure": IDS % 37, "plan": ANIMALS[IDS % 3], "senior": IDS % 2}
DAYS = pd.date_range("2026-01-01", periods=ROWS).strftime("%Y-%m-%d")
BINARY = {"accuracy": RIGHT.mean(), "roc_auc": roc_auc_score(Y, P)}
LABELS, CLASSES, SCORED = {"accuracy": RIGHT.mean()}, {"accuracy": (K == PICK).mean()}, {"roc_auc": roc_auc_score(Y, P)}
AMOUNTS = {"mae": np.abs(AMOUNT - ESTIMATE).mean()}


def lines(records):
    return "\n".join(json.dumps(record, default=lambda value: value.item()) for record in records)


def chat(answer):
    return {
        "status_code": 200,
        "body": {"choices": [{"index": 0, "message": {"role": "assistant", "content": answer}}]},
    }


EXPORTS = {
    "DataRobot": (
        {**INPUTS, "is_bad": Y, "is_bad_1_PREDICTION": P, "is_bad_0_PREDICTION": Q, "is_bad_PREDICTION": GUESS}
        | {"THRESHOLD": 0.5, "POSITIVE_CLASS": 1},
        BINARY,
    ),
    "Dataiku": ({**INPUTS, "churn": YES, "proba_No": Q, "proba_Yes": P, "prediction": SAID}, BINARY),
    "Vertex AI": ({**INPUTS, "churn": YES, "churn_Yes_scores": P, "churn_No_scores": Q}, BINARY),
    "BigQuery ML": (
        lines(
            {"predicted_churn": answer, "churn": truth, "tenure": tenure}
            | {"predicted_churn_probs": [{"label": "Yes", "prob": p}, {"label": "No", "prob": q}]}
            for truth, answer, p, q, tenure in zip(YES, SAID, P, Q, IDS % 37, strict=True)
        ),
        BINARY,
    ),
    "Snowflake ML": ({**INPUTS, "CHURN": Y, "OUTPUT_CHURN": GUESS, "PREDICT_PROBA_0": Q, "PREDICT_PROBA_1": P}, BINARY),
    "Ludwig": (
        {"churn": Y == 1, "churn_predictions": GUESS == 1, "churn_probabilities_False": Q}
        | {"churn_probabilities_True": P, "churn_probability": TOP},
        BINARY,
    ),
    "CatBoost": (csv({"SampleId": IDS, "RawFormulaVal": np.log(P / Q), "Label": Y}, sep="\t"), SCORED),
    "caret": (
        {
            "pred": SAID,
            "obs": YES,
            "No": Q,
            "Yes": P,
            "rowIndex": IDS,
            "mtry": 2,
            "Resample": [f"Fold{n % 5}" for n in IDS],
        },
        BINARY,
    ),
    "mlr3": ({"row_ids": IDS, "truth": ANIMALS[K], "response": ANIMALS[PICK], **each("prob.{}", M)}, CLASSES),
    "JMP": ({**INPUTS, "Churn": YES, "Prob[No]": Q, "Prob[Yes]": P, "Most Likely Churn": SAID}, BINARY),
    "Alteryx": ({**INPUTS, "Churn": YES, "Score_No": Q, "Score_Yes": P}, BINARY),
    "SPSS Modeler": ({**INPUTS, "churn": YES, "$R-churn": SAID, "$RC-churn": TOP}, LABELS),
    "Stata": ({**INPUTS, "died": Y, "phat": P}, SCORED),
    "Orange": (
        {"animal": ANIMALS[K], "Random Forest": ANIMALS[PICK], **each("Random Forest ({})", M), "Fold": IDS % 5 + 1},
        CLASSES,
    ),
    "fastText": (
        csv(
            {"gold": [f"__label__{a}" for a in ANIMALS[K]], "pred": [f"__label__{a}" for a in ANIMALS[PICK]]}, sep="\t"
        ),
        CLASSES,
    ),
    "Prophet": (
        {"ds": DAYS, "yhat": ESTIMATE, "yhat_lower": ESTIMATE - 900, "yhat_upper": ESTIMATE + 900, "y": AMOUNT}
        | {"cutoff": "2025-12-31"},
        AMOUNTS,
    ),
    "Nixtla": ({"unique_id": "H1", "ds": DAYS, "cutoff": "2025-12-31", "y": AMOUNT, "AutoARIMA": ESTIMATE}, AMOUNTS),
    "broom": (
        {"price": AMOUNT, "tenure": IDS % 37, ".fitted": ESTIMATE, ".resid": AMOUNT - ESTIMATE, ".hat": P / 9},
        AMOUNTS,
    ),
    "simple-evals": (
        lines(
            {"id": n, "question": f"Is {n} a good number?", "is_correct": right}
            for n, right in zip(IDS, RIGHT, strict=True)
        ),
        LABELS,
    ),
    "OpenAI batch": (
        lines(
            {"custom_id": f"q{n}", "gold": truth, "response": chat(f"{answer}.")}
            for n, truth, answer in zip(IDS, YES, SAID, strict=True)
        ),
        LABELS,
    ),
}


# In these, an input could look just like the column that is asked for.
ANSWERS = {
    "CatBoost": {"score": "RawFormulaVal"},
    "SPSS Modeler": {"truth": "churn", "prediction": "$R-churn"},
}


@pytest.mark.parametrize("tool", EXPORTS)
def test_an_export_is_read_right(tool):
    content, expected = EXPORTS[tool]
    if tool in ANSWERS:
        with pytest.raises(evalcore.AmbiguousError, match=f"--{next(iter(ANSWERS[tool]))}"):
            evalcore.evaluate(source(content))
    result = evalcore.evaluate(source(content), **ANSWERS.get(tool, {}))
    assert {key: result.metric(key).value for key in expected} == pytest.approx(expected)
