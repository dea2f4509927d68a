"""The values choose the reading, and the names break ties."""

import json

import numpy as np
import pandas as pd
import pytest
from reader_kit import source
from sklearn.metrics import classification_report

from evalcore import AmbiguousError, InputError
from evalcore.reading.formats.files import read_table
from evalcore.reading.formats.source import FileOptions
from evalcore.reading.guessing import weighing
from evalcore.reading.guessing.relations import repeated_probabilities
from evalcore.workspace.ingest import load

random = np.random.default_rng(28)
N = 300
Y = (random.random(N) < 0.35).astype(int)
P = np.round(1 / (1 + np.exp(-random.normal(2.4 * Y - 1.3, 1.2))), 4)
G = (P >= 0.5).astype(int)
FLAG, SHARE, AGE = random.integers(0, 2, N), random.random(N).round(3), random.integers(18, 80, N)
TREES = np.array(["ash", "elm", "yew"])
K = random.integers(0, 3, N)
PICK = np.where(random.random(N) < 0.8, K, random.integers(0, 3, N))
OTHER = np.where(random.random(N) < 0.6, K, random.integers(0, 3, N))
THIRD = np.where(np.arange(N) % 3 > 0, K, K[::-1])
VOTERS = {"a": TREES[PICK], "b": TREES[OTHER], "c": TREES[THIRD]}
VOTE = TREES[np.where(OTHER == THIRD, OTHER, PICK)]
WORDS = np.array(list("vwxyz"))
SIZES = np.array(["small", "large"])
PRICE = np.exp(random.normal(5, 0.5, N)).round(2)
FIT, WORSE = (PRICE * np.exp(random.normal(0, spread, N)) for spread in (0.1, 0.2))
NOISE = random.normal(160, 10, N)
DAYS = pd.date_range("2026-01-01", periods=N).strftime("%Y-%m-%d")
SUMS = np.exp(random.uniform(1, 9, N)).astype(int)
SOLVED = np.where(random.random(N) < 0.6, SUMS, random.permutation(SUMS))
PHRASES = np.array([f"the answer to question {n}" for n in range(N)])
TRIED = np.where(Y == 1, PHRASES, "no idea at all")
IS_TRAIN = np.arange(N) < 200


def reading(columns, **options):
    """The task, the truth, and each model's columns."""
    roles = load([source(columns)], **options).dataset.roles
    models = [",".join((*model.prediction, *model.scores)) for model in roles.models]
    return f"{roles.task}: {','.join(roles.truth)} < {' | '.join(models)}"


def each(template, values):
    return {template.format(name): column for name, column in values.items()}


LABELS = {"kras": Y, "p53": FLAG, "category": (K == 0).astype(int)}
CASES = [
    # A pair that needs no mapping wins.
    ({"class": TREES[K], "pred": TREES[PICK], "overall_pred": SIZES[FLAG]}, "multiclass: class < pred"),
    ({"Label": SIZES[Y], "label_numeric": Y, "prediction": G}, "binary: label_numeric < prediction"),
    ({"true": TREES[K], "pred_cluster": PICK, "pred_tree": TREES[PICK]}, "multiclass: true < pred_tree"),
    (
        {"actual": K, "predicted": PICK, "actual_name": TREES[K], "predicted_name": TREES[PICK]},
        "multiclass: actual < predicted",
    ),
    ({"target": DAYS, "y_true": PRICE, "y_pred": FIT}, "regression: y_true < y_pred"),
    ({"instruction": PHRASES, "output": TREES[K], "prediction": TREES[PICK]}, "multiclass: output < prediction"),
    ({"abroad": G, "target_dropout": Y, "dropout_proba": P}, "binary: target_dropout < dropout_proba"),
    ({"label": Y, "pred": G, "confidence": 0 * P + 100}, "binary: label < pred,confidence"),
    ({"human": FLAG, "cuteness": PRICE, "pred": FIT, "error": FIT - PRICE}, "regression: cuteness < pred"),
    ({"k_actual": AGE // 8, "k_pred": AGE / 8 - SHARE, "prob_over": P}, "regression: k_actual < k_pred"),
    ({"correct_id": WORDS[AGE % 5], "prediction": WORDS[(AGE + FLAG * Y) % 5]}, "multiclass: correct_id < prediction"),
    ({"age": AGE, "SepsisLabel": Y, "RForest": G, "logReg": G | FLAG}, "binary: SepsisLabel < RForest | logReg"),
    # An input with a vague name is no model.
    ({"Output": NOISE, "actual": PRICE, "pred": FIT}, "regression: actual < pred"),
    ({"score": SHARE, "actual": Y, "predicted": G}, "binary: actual < predicted"),
    ({"estimate": NOISE, "actual": Y, "proba": P}, "binary: actual < proba"),
    ({"correct": FLAG, "actual": PRICE.round(), "pred": FIT}, "regression: actual < pred"),
    ({"actual": PRICE.round(), "forecast": FIT.round(), "confidence": P}, "regression: actual < forecast"),
    # Pixels are no scores.
    ({"label": K, "p0": AGE, "p1": SHARE, "p2": SHARE[::-1], "pred": PICK}, "multiclass: label < pred"),
    # A test of false alarms has no positives.
    ({"actual": 0 * Y, "predicted": G}, "binary: actual < predicted"),
    # Scales.
    (
        {"true_log": np.log(PRICE), "pred_log": np.log(FIT), "true": PRICE, "pred": FIT},
        "regression: true < pred",
    ),
    ({"actual": PRICE, "pred_scaled": FIT / 900, "pred": FIT}, "regression: actual < pred"),
    (
        {"actual_days": AGE, "predicted_days": AGE + NOISE / 9 - 18, "predicted_late": G, "late_prob": P},
        "regression: actual_days < predicted_days",
    ),
    ({"actual": PRICE, "predicted": NOISE, "list_price": FIT}, "regression: actual < predicted"),
    (
        {"Wind_Output": WORSE, "Total_Output": PRICE, "Predicted_Total_Output": FIT},
        "regression: Total_Output < Predicted_Total_Output",
    ),
    (
        {"Close": PRICE}
        | {"Train pred": np.where(IS_TRAIN, FIT, np.nan), "Test pred": np.where(IS_TRAIN, np.nan, FIT)},
        "regression: Close < Test pred",
    ),
    # Exact relations.
    ({"a": PRICE, "b": WORSE, "c": FLAG, "prediction": FIT, "error": abs(PRICE - FIT)}, "regression: a < prediction"),
    ({"a": Y, "b": FLAG, "c": AGE, "prediction": G, "correct": Y == G}, "binary: a < prediction"),
    ({"sentiment": SIZES[Y], "label": SIZES[G], "score": np.maximum(P, 1 - P)}, "binary: sentiment < label,score"),
    (
        {"actual": Y, "pred": G, "probability": P, "confidence": np.maximum(P, 1 - P)},
        "binary: actual < pred,probability",
    ),
    # Inputs that are named like outputs.
    ({"satisfaction_score": SHARE, "actual": Y, "pred": G, "proba": P}, "binary: actual < pred,proba"),
    ({"satisfaction_score": SHARE, "actual": Y, "proba": P}, "binary: actual < proba"),
    ({"satisfaction_score": SHARE, "actual": Y, "pred": G}, "binary: actual < pred"),
    (
        {"label": TREES[K], "pred": TREES[PICK], "confidence": SHARE, "score": AGE},
        "multiclass: label < pred,confidence",
    ),
    ({"y": PRICE, "pred": FIT, "pred_min": FIT - 9, "pred_max": FIT + 9}, "regression: y < pred"),
    # No name for the truth.
    ({"age": AGE, "smoker": FLAG, "Churn": Y, "Prediction": G}, "binary: Churn < Prediction"),
    ({"species": TREES[K], "age": AGE, "smoker": FLAG, "prediction": TREES[PICK]}, "multiclass: species < prediction"),
    ({"rooms": K, "Sale price": PRICE, "age": AGE, "Predicted price": FIT}, "regression: Sale price < Predicted price"),
    ({"Survived": Y, "age": AGE, "female": G ^ (AGE > 75), "Predicted": G}, "binary: Survived < Predicted"),
    ({"label": TREES[K], "bert_label": TREES[PICK], "bert_score": SHARE}, "multiclass: label < bert_label,bert_score"),
    ({"expected_goals": WORSE, "goals": PRICE, "pred_goals": FIT}, "regression: goals < pred_goals"),
    ({"year": AGE, "Share": PRICE, "pred": PRICE + SHARE}, "regression: Share < pred"),
    ({"truth": AGE % 9, "pred": K * 4, "error": K * 4 - AGE % 9}, "regression: truth < pred"),
    ({"text": PHRASES, "label": K, "pred_stars": SIZES[FLAG], "pred_label": AGE % 3}, "multiclass: label < pred_label"),
    ({"expected_output": TREES[K], "output": TREES[PICK]}, "multiclass: expected_output < output"),
    ({"age": AGE, "target_quit": Y, "male": FLAG, "quit_proba": P}, "binary: target_quit < quit_proba"),
    ({"Actual": PRICE, "Expected": FIT}, "regression: Actual < Expected"),
    ({"actual_price": WORSE, "net_price": PRICE, "pred_net_price": FIT}, "regression: net_price < pred_net_price"),
    ({"BAD": Y, "LOAN": AGE, "P_BAD1": P, "P_BAD0": (1 - P).round(4)}, "binary: BAD < P_BAD1,P_BAD0"),
    # No name for the models.
    ({"y_true": PRICE, "first": FIT, "other": WORSE}, "regression: y_true < first | other"),
    ({"age": AGE, "actual": PRICE, "LSTM": FIT, "ARIMA": WORSE}, "regression: actual < LSTM | ARIMA"),
    ({"y_true": Y, "SVM": G, "Voting": np.where(AGE > 70, Y, G)}, "binary: y_true < SVM | Voting"),
    ({"label": PRICE, "small_cnn": FIT, "green": WORSE, "dead": WORSE / 1.1}, "regression: label < small_cnn"),
    ({"gold": TREES[K], "base": TREES[OTHER], "tuned": TREES[PICK]}, "multiclass: gold < base | tuned"),
    ({"target": Y, "oof_lgb": P, "oof_xgb": np.sqrt(P), "fold": K}, "binary: target < oof_lgb | oof_xgb"),
    ({"target": Y, "xgboost": P, "random_forest": np.sqrt(P)}, "binary: target < xgboost | random_forest"),
    ({"expected": TREES[K], "actual": TREES[PICK]}, "multiclass: expected < actual"),
    ({"correct_answer": TREES[K], "model_answer": TREES[PICK]}, "multiclass: correct_answer < model_answer"),
    ({"Close": PRICE, "LSTM": FIT}, "regression: Close < LSTM"),
    # Families.
    (
        each("{}_true", LABELS) | each("{}_pred", dict.fromkeys(LABELS, G)),
        "multilabel: kras_true,p53_true,category_true < kras_pred,p53_pred,category_pred",
    ),
    # Answers that are right or wrong.
    ({"answer": SUMS, "pred": SOLVED}, "correctness: answer < pred"),
    ({"reference": PHRASES, "prediction": TRIED}, "correctness: reference < prediction"),
    ({"reference": PHRASES, "prediction": TRIED, "exact_match": FLAG}, "correctness:  < exact_match"),
    ({"sales": np.where(FLAG, 0, SUMS), "pred": np.where(FLAG, 0, SUMS * 1.3)}, "regression: sales < pred"),
    (
        {"label": TREES[K], "top1": TREES[PICK], "top2": TREES[(PICK + 1) % 3], "top2_correct": K != (PICK + 2) % 3},
        "multiclass: label < top1",
    ),
]


@pytest.mark.parametrize(("columns", "expected"), CASES, ids=[",".join(columns) for columns, _ in CASES])
def test_a_clear_winner_is_read_at_once(columns, expected):
    assert reading(columns) == expected


@pytest.mark.parametrize(
    ("columns", "choice"),
    [
        ({"true_a": PRICE, "pred_a": FIT, "true_b": AGE, "pred_b": AGE + SHARE}, "--truth true_a or --truth true_b"),
        ({"last_price": PRICE, "prediction": FIT}, "--truth"),
        ({"Close": PRICE, "Predicted_Next_Close": FIT}, "--truth Close"),
        ({"income": PRICE, "predicted_spend": FIT}, "--truth income"),
        ({"age": AGE, "female": Y, "prediction": G}, "--truth female"),
        ({"day": np.arange(N), "forecast": PRICE}, "--truth"),
        ({"x": SHARE, "y": SHARE[::-1], "predicted_yield": FIT}, "--truth"),
        ({"churn_probability": P, "high_churn": (P > 0.3) * 1}, "looks like the prediction"),
        ({"pred_a": FIT, "pred_b": WORSE, "SalePrice": (FIT + WORSE) / 2}, "looks like the prediction"),
        ({"xgb": P, "lgbm": SHARE, "target": 0.3 * P + 0.7 * SHARE}, "looks like the prediction"),
        (each("pred_{}", VOTERS) | {"final_label": VOTE}, "looks like the prediction"),
        ({"id": np.arange(N), "target": 0 * Y, "prediction": P}, "is 0 on every row"),
        ({"y_true": 0 * Y, "y_pred": FIT}, "is 0 on every row"),
        ({"output": TREES[K], "response": TREES[PICK]}, "--truth output or --truth response"),
        ({"patient_id": np.arange(N), "baseline": WORSE, "outcome": PRICE}, "--prediction baseline"),
        (
            {"target": ["share"] * N + ["price"] * N, "actual": [*SHARE, *PRICE], "predicted": [*P, *FIT]},
            "--model-by target or --model-by none",
        ),
        ({"human": FLAG, "age": AGE, "prediction": FIT}, "predict something else"),
        ({"real": FLAG, "label_num": Y, "predicted_label": G}, "--truth real or --truth label_num"),
        ({"male": 1 - FLAG, "leaned_on": Y, "age": AGE, "prediction": G}, "--truth leaned_on"),
        ({"one": TREES[K], "two": TREES[PICK]}, "--truth one or --truth two"),
        ({"actual": PRICE, "guide": FIT, "age": AGE + SHARE, "share": SHARE}, "--prediction guide"),
        ({"id": np.arange(N), "formula": np.log(P / (1 - P)), "Label": Y}, "--score"),
        ({"reference": PHRASES, "prediction": PHRASES[::-1]}, "--task correctness"),
    ],
    ids=lambda value: ",".join(value) if isinstance(value, dict) else "",
)
def test_close_readings_are_a_question_with_the_best_one_first(columns, choice):
    with pytest.raises(AmbiguousError, match=choice):
        reading(columns)


def test_a_named_truth_gets_its_own_prediction_and_the_other_is_named():
    columns = {"true_tree": TREES[K], "true_size": SIZES[Y], "pred_tree": TREES[PICK], "pred_size": SIZES[G]}
    analysis = load([source(columns)], truth="true_tree")
    assert [model.prediction for model in analysis.dataset.roles.models] == [("pred_tree",)]
    assert "“pred_size”" in " ".join(map(str, analysis.rows.notices))


def test_a_member_of_a_family_without_a_prediction_is_named():
    analysis = load([source(each("{}_true", LABELS) | {"kras_pred": G, "p53_pred": G})])
    assert analysis.rows.classes == ("kras", "p53")
    assert "“category_true”" in " ".join(map(str, analysis.rows.notices))


def test_every_doubt_comes_in_one_question():
    sentences = [f"I would say {tree}, I think" for tree in TREES[PICK]]
    columns = {"gold": TREES[K], "response": sentences, "sample_weight": SHARE}
    with pytest.raises(AmbiguousError, match=r"--weight sample_weight.*--extract class"):
        reading(columns)


def test_sums_are_scored_by_exact_match():
    analysis = load([source({"answer": SUMS, "pred": SOLVED * 1.0})])
    assert analysis.metric("accuracy").value == pytest.approx(np.mean(SUMS == SOLVED))


def long_form(column, values, truths, answers, **others):
    parts = (
        pd.DataFrame({**others, "obs": truth, "pred": answer, column: value})
        for value, truth, answer in zip(values, truths, answers, strict=True)
    )
    return load([source(pd.concat(parts))]).dataset


def test_the_same_cases_under_any_column_are_models():
    dataset = long_form("cp", [0.01, 0.1], [TREES[K]] * 2, [TREES[PICK], TREES[OTHER]], rowIndex=np.arange(N))
    assert {name: len(rows) for name, rows in dataset.models.items()} == {"0.01": N, "0.1": N}


@pytest.mark.parametrize(("truth", "answers"), [("a", "b"), ("b", "a"), ("verdict", "label")])
def test_the_truth_is_the_column_that_stays_the_same_for_every_model(truth, answers):
    columns = {"model": ["rf"] * N + ["svm"] * N, "id": [*range(N)] * 2}
    columns |= dict(sorted({truth: TREES[[*K, *K]], answers: TREES[[*PICK, *OTHER]]}.items()))
    assert reading(columns) == f"multiclass: {truth} < {answers}"


def grid(short=0):
    parts = [
        pd.DataFrame({"day": DAYS, "actual": PRICE, "pred": fit * depth**0.01, "model": model, "depth": depth})
        for model, fit in (("forest", FIT), ("boost", WORSE))
        for depth in (3, 6)
    ]
    return source(pd.concat(part[short * (part.depth[0] == 6) :] for part in parts))


def test_several_columns_name_a_model_together():
    analysis = load([grid()])
    assert list(analysis.dataset.models) == [f"{model}, depth={n}" for model in ("forest", "boost") for n in (3, 6)]
    mae = analysis.changed(model="boost, depth=6").metric("mae").value
    assert mae == pytest.approx(np.abs(PRICE - WORSE * 6**0.01).mean())
    assert analysis.dataset.other_columns == ["day"]


def test_a_grid_with_gaps_is_a_question():
    with pytest.raises(AmbiguousError, match="--model-by model,depth or --model-by model"):
        load([grid(short=40)])
    sizes = [len(rows) for rows in load([grid(short=40)], model_by="model,depth").dataset.models.values()]
    assert sizes == [N, N - 40] * 2


def test_a_matrix_among_the_other_arrays_of_a_log():
    log = "Loading, please wait, thanks\n[[0. 1.]\n [1. 1.]\n [0. 0.]]\n[[22  3]\n [ 5 20]]\nDone\n"
    assert load([source(log)]).metric("accuracy").value == pytest.approx(42 / 50)


def test_a_matrix_above_its_results():
    content = "Matrix:\nPredicted 1, Predicted 2\n40, 10\n5, 45\n\nAccuracy: 85%\nClass 1:\n  Recall: 80%\n"
    assert load([source(content)]).metric("recall", "1").value == pytest.approx(0.8)


def test_a_matrix_with_a_table_beside_it():
    lines = ["truth,a,b,c,,name,Label,recall", "a,8,1,1,,ash,a,80%", "b,2,6,2,,elm,b,60%", "c,0,3,7,,yew,c,70%"]
    analysis = load([source("\n".join(lines))])
    assert (analysis.rows.size, analysis.metric("accuracy").value) == (30, pytest.approx(0.7))


def test_values_that_name_models_are_not_pooled_unasked():
    kinds = np.where(np.arange(N) < 100, "RandomForest", "XGBoost")
    with pytest.raises(AmbiguousError, match="--model-by family"):
        reading({"family": kinds, "actual": Y, "predicted": G})


def test_the_same_cases_with_gaps_are_not_pooled_unasked():
    whole = pd.DataFrame({"day": DAYS, "actual": PRICE, "pred": FIT, "inputs": "all"})
    with pytest.raises(AmbiguousError, match="--model-by inputs"):
        reading(pd.concat([whole, whole[30:].assign(pred=WORSE[30:], inputs="few")]))


def test_blanks_on_both_sides_may_mean_no_label():
    columns = {"gold": np.where(FLAG, TREES[K], ""), "predicted": np.where(FLAG | Y, TREES[PICK], ""), "age": AGE}
    with pytest.raises(AmbiguousError, match="--task multilabel or --task multiclass"):
        reading(columns)
    assert load([source(columns)], task="multilabel").rows.size == N


def test_each_forecast_of_overlapping_folds_counts_in_full():
    whole = pd.DataFrame({"day": DAYS, "actual": PRICE})
    folds = [whole[start:].assign(fold=start, pred=fit[start:]) for start, fit in ((0, FIT), (100, WORSE))]
    table = pd.concat(folds)
    analysis = load([source(table)])
    assert analysis.metric("mae").value == pytest.approx((table.pred - table.actual).abs().mean())


def test_the_error_of_any_model_identifies_the_truth():
    columns = {"votes": PRICE, "ridge": FIT, "ensemble": WORSE, "age": AGE, "residual": PRICE - WORSE}
    assert reading(columns) == "regression: votes < ridge | ensemble"


def test_a_true_label_beside_several_models_is_no_vote():
    assert reading(each("pred_{}", VOTERS) | {"final_label": TREES[K]}).startswith("multiclass: final_label <")


def test_targets_on_one_scale_are_pooled():
    assert reading({"target": TREES[K], "actual": PRICE, "predicted": FIT}) == "regression: actual < predicted"


def test_two_layers_of_true_tags_are_no_tagger():
    outer, inner = np.where(Y == 1, "B-ORG", "O"), np.where(Y & FLAG, np.where(K == 0, "B-ORG", "B-LOC"), "O")
    inner[: N // 2] = "O"
    with pytest.raises(AmbiguousError, match="--truth"):
        reading("".join(f"w{n} {outer[n]} {inner[n]}\n" + "\n" * (n % 9 == 0) for n in range(N)))


@pytest.mark.parametrize("index", [None, "unnamed", "id"])
def test_a_header_of_two_lines(index):
    frame = pd.DataFrame({("actual", ""): PRICE, ("pred", "rf"): FIT, ("pred", "xgb"): WORSE})
    content = frame.rename_axis("id" if index == "id" else None).to_csv(index=bool(index))
    assert reading(content) == "regression: actual < pred rf | pred xgb"


def test_a_heading_over_several_columns():
    rows = pd.DataFrame([Y, G, P, 1 * (P >= 0.3), P + 0.2 * (1 - P)]).T.to_csv(header=False, index=False)
    content = f",rf,,svm,\nactual,pred,score,pred,score\n{rows}"
    assert reading(content) == "binary: actual < rf pred,rf score | svm pred,svm score"


def test_the_header_is_the_line_under_which_the_columns_fit():
    rows = pd.DataFrame([np.arange(N), AGE, PRICE, FIT]).T.to_csv(header=False, index=False)
    content = f"Report,Actual,Forecast,Q3\nid,age,price,price_pred\n{rows}"
    assert reading(content) == "regression: price < price_pred"


@pytest.mark.parametrize(
    "content",
    [
        classification_report(K, PICK),
        pd.DataFrame(classification_report(K, PICK, output_dict=True)).T.to_csv(),
        json.dumps(classification_report(K, PICK, output_dict=True)),
        {"epoch": range(N), "loss": SHARE, "accuracy": P, "val_loss": SHARE[::-1], "val_accuracy": P[::-1]},
    ],
    ids=["printed", "csv", "json", "log"],
)
def test_finished_metrics_are_called_so(content):
    with pytest.raises(InputError, match="finished metrics"):
        reading(content)


def test_indented_json_objects_one_after_another():
    records = ({"y_true": int(truth), "y_pred": int(answer)} for truth, answer in zip(Y, G, strict=True))
    analysis = load([source("\n".join(json.dumps(record, indent=2) for record in records))])
    assert analysis.metric("accuracy").value == pytest.approx(np.mean(Y == G))


def test_a_truth_that_one_model_saved_as_float32_is_the_same():
    truths = [PRICE, PRICE.astype(np.float32).astype(float)]
    assert list(long_form("Model", ["ridge", "net"], truths, [FIT, WORSE], id=np.arange(N)).models) == ["ridge", "net"]


def test_visits_and_the_arms_of_a_designed_experiment_are_no_models():
    visits = long_form("eye", ["left", "right"], [TREES[K]] * 2, [TREES[PICK], TREES[OTHER]], patient_id=np.arange(N))
    assert (len(visits.models), visits.unit) == (1, "patient_id")
    arms = {"photo": [f"p{n}.jpg" for n in range(2 * N)], "arm": np.repeat(["a", "b"], N)}
    columns = arms | {"obs": np.tile(TREES[K], 2), "pred": TREES[np.concatenate([PICK, OTHER])]}
    assert len(load([source(columns)]).dataset.models) == 1


def test_sas_marks_its_partitions_by_number():
    analysis = load([source({"BAD": Y, "P_BAD1": P, "_PartInd_": IS_TRAIN.astype(int)})])
    assert analysis.rows.size == np.sum(~IS_TRAIN)


def test_a_wording_can_be_corrected():
    answers = np.where(K == 0, "Hard to say, ash perhaps", [f"It is {tree}." for tree in TREES[K]])
    content = source({"gold": TREES[K], "response": answers})
    corrected = load([content], extract="class", map={"Hard to say, ash perhaps": "(no answer)"})
    assert load([content], extract="class").metric("accuracy").value == 1
    assert corrected.metric("accuracy").value == pytest.approx(np.mean(K != 0))


def test_each_record_in_a_list_is_one_label():
    def records(sizes, kinds):
        return [
            [{"tree": TREES[kind], "size": SIZES[size]}] * (1 + 4 * size)
            for size, kind in zip(sizes, kinds, strict=True)
        ]

    frame = pd.DataFrame({"gold": records(Y, K), "pred": records(G, PICK)})
    analysis = load([source(frame.to_json(orient="records", lines=True))])
    assert len(analysis.rows.classes) == 6


def test_a_family_of_labels_that_fits_is_read_once_and_not_again_for_each_member(monkeypatch):
    truths = {f"true_tag{code}": np.roll(Y, code) for code in range(30)}
    scores = {f"prob_tag{code}": np.roll(P, code) for code in range(30)}
    tried, propose = [], weighing.propose
    monkeypatch.setattr(weighing, "propose", lambda *parts: tried.append(parts[-1].columns) or propose(*parts))
    assert reading(truths | scores).startswith("multilabel")
    assert set(map(len, tried)) == {30}


def test_each_of_many_scores_loses_its_own_logit_and_confidence():
    columns = {"truth": Y}
    for model in ("rf", "svm", "xgb"):
        logit = random.normal(2.4 * Y - 1.3, 1.2)
        probability = 1 / (1 + np.exp(-logit))
        columns[f"{model}_prob"], columns[f"{model}_logit"] = probability, logit
        columns[f"{model}_confidence"] = np.maximum(probability, 1 - probability)
    table = read_table(source(columns), FileOptions())
    repeats = repeated_probabilities(table.columns[1:])
    assert {column.name for column in repeats} == {name for name in columns if name.endswith(("logit", "confidence"))}


def test_a_logit_with_blanks_still_repeats_its_probability():
    logit = np.where(np.arange(N) % 10 == 0, np.nan, np.log(P / (1 - P)))
    table = read_table(source({"prob": P, "logit": logit}), FileOptions())
    assert [column.name for column in repeated_probabilities(table.columns)] == ["logit"]
