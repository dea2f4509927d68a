"""Every metric against an independent implementation."""

from dataclasses import replace

import numpy as np
import pytest
from metric_samples import CASE_NAMES, CASES, MATRIX, SENTENCE, estimate, sample, summary_of
from seqeval.metrics.sequence_labeling import get_entities
from sklearn import metrics as sk

import evalcore
from evalcore.analysis.calibration import top_k_accuracy
from evalcore.metrics.catalogue import CATALOGUE
from evalcore.metrics.tasks.classification import f_score
from evalcore.tasks.multiclass import Multiclass
from tests.metrics.metric_samples import scores_of

BY_KEY = {metric.key: metric for metric in CATALOGUE}


def ece(stated, came_true, weights):
    weights = np.ones(len(stated)) if weights is None else weights
    bins = np.digitize(stated, np.arange(1, 10) / 10)
    return sum(abs(weights[bins == n] @ (came_true - stated)[bins == n]) for n in range(10)) / weights.sum()


def by_entity(key, rows):
    """seqeval finds the entities, and each has the weight of its first word."""

    def weight(entities):
        return sum(1 if rows.weights is None else rows.weights[start] for _, start, _ in entities)

    def entities(codes):
        tags = [rows.classes[code] for code in codes]
        starts = range(0, len(tags), SENTENCE)
        return {(kind, at + a, at + b) for at in starts for kind, a, b in get_entities(tags[at : at + SENTENCE])}

    true, predicted = entities(rows.truth), entities(rows.predicted)
    precision, recall = (weight(true & predicted) / weight(side) for side in (predicted, true))
    return {"precision": precision, "recall": recall, "f1": 2 / (1 / precision + 1 / recall)}[key]


def reference(key, rows, average):
    if key.startswith("entity_"):
        return by_entity(key.removeprefix("entity_"), rows)
    y, said, w = rows.truth, summary_of(rows).predicted, rows.weights
    y, said = (y.flags(), said.flags()) if y.ndim == 2 else (y, said)
    is_binary = rows.task == "binary"
    scores = np.column_stack(list(rows.scores.values())).squeeze() if scores_of(rows) else None
    flags = np.eye(len(rows.classes))[y] if rows.task == "multiclass" else y
    by_class = {"average": "binary" if is_binary else average, "zero_division": 0, "sample_weight": w}
    on_answers = {
        "accuracy": sk.accuracy_score,
        "balanced_accuracy": sk.balanced_accuracy_score,
        "mcc": sk.matthews_corrcoef,
        "kappa": sk.cohen_kappa_score,
        "hamming_loss": sk.hamming_loss,
        "mae": sk.mean_absolute_error,
        "mse": sk.mean_squared_error,
        "rmse": sk.root_mean_squared_error,
        "r2": sk.r2_score,
        "mape": sk.mean_absolute_percentage_error,
        "median_ae": sk.median_absolute_error,
    }
    if key in on_answers:
        return on_answers[key](y, said, sample_weight=w)
    return {
        "precision": lambda: sk.precision_score(y, said, **by_class),
        "recall": lambda: sk.recall_score(y, said, **by_class),
        "f1": lambda: sk.f1_score(y, said, **by_class),
        "specificity": lambda: sk.recall_score(y, said, pos_label=0, **by_class),
        "npv": lambda: sk.precision_score(y, said, pos_label=0, **by_class),
        "fpr": lambda: 1 - sk.recall_score(y, said, pos_label=0, **by_class),
        "fnr": lambda: 1 - sk.recall_score(y, said, **by_class),
        "roc_auc": lambda: sk.roc_auc_score(flags, scores, average=average, sample_weight=w),
        "average_precision": lambda: sk.average_precision_score(flags, scores, average=average, sample_weight=w),
        "log_loss": lambda: sk.log_loss(y, scores, sample_weight=w),
        "brier": lambda: sk.brier_score_loss(y, scores, sample_weight=w),
        "ece": lambda: ece(scores, y, w) if is_binary else ece(scores[np.arange(len(y)), said], y == said, w),
        "wape": lambda: np.average(abs(said - y), weights=w) / np.average(abs(y), weights=w),
        "relative_mae": lambda: (
            on_answers["mae"](y, said, sample_weight=w) / on_answers["mae"](y, rows.naive, sample_weight=w)
        ),
        "coverage": lambda: np.average((rows.quantiles[0.1] <= y) & (y <= rows.quantiles[0.9]), weights=w),
        "band_width": lambda: np.average(rows.quantiles[0.9] - rows.quantiles[0.1], weights=w),
        "pinball": lambda: np.mean(
            [sk.mean_pinball_loss(y, x, alpha=q, sample_weight=w) for q, x in rows.quantiles.items()]
        ),
        "quadratic_kappa": lambda: sk.cohen_kappa_score(y, said, weights="quadratic", sample_weight=w),
        "within_one": lambda: np.average(abs(said - y) <= 1, weights=w),
        "steps_off": lambda: sk.mean_absolute_error(y, said, sample_weight=w),
        "cost_per_row": lambda: (
            (
                sk.confusion_matrix(y, said, sample_weight=w, normalize="all")
                * ([[0, 1], [9, 0]] if is_binary else MATRIX)
            ).sum()
            if rows.classes
            else 4 * sk.mean_pinball_loss(y, said, sample_weight=w)
        ),
        "bias": lambda: np.average(said - y, weights=w),
    }[key]()


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("metric", "task", "average"), CASES, ids=CASE_NAMES)
def test_value_matches_scikit_learn(metric, task, average, weighted):
    for seed in range(2):
        rows = sample(task, seed, weighted=weighted)
        assert estimate(metric, rows, average).value == pytest.approx(reference(metric.key, rows, average), rel=1e-9)


@pytest.mark.parametrize("task", ["multiclass", "multilabel"])
@pytest.mark.parametrize(
    "metric", [m for m in CATALOGUE if m.per_class and issubclass(Multiclass, m.tasks)], ids=lambda m: m.key
)
def test_each_class_matches_scikit_learn(metric, task):
    rows = sample(task, weighted=True)
    found = [estimate(metric, rows, code=code).value for code in range(len(rows.classes))]
    assert found == pytest.approx(reference(metric.key, rows, None))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("average", ["macro", "weighted", "micro"])
@pytest.mark.parametrize("key", ["precision", "recall", "f1", "balanced_accuracy", "mcc", "kappa"])
def test_classes_that_are_never_true_or_never_predicted(key, average):
    rows = sample("multiclass")
    rows = replace(
        rows, truth=np.where(rows.truth == 3, 0, rows.truth), predicted=np.where(rows.predicted == 2, 1, rows.predicted)
    )
    expected = reference(key, rows, average)
    if average == "macro" and BY_KEY[key].per_class:  # scikit-learn would average over the class that is never true
        expected = reference(key, rows, None)[:3].mean()
    assert estimate(BY_KEY[key], rows, average).value == pytest.approx(expected)


def test_f_beta():
    rows = sample("binary", weighted=True)
    expected = sk.fbeta_score(rows.truth, summary_of(rows).predicted, beta=2, sample_weight=rows.weights)
    assert estimate(f_score(2), rows).value == pytest.approx(expected)


def test_top_k_accuracy():
    rows = sample("multiclass", weighted=True)
    scores = np.column_stack(list(rows.scores.values())) - 1e-9 * np.arange(4)  # the first column wins a tie
    for k, found in top_k_accuracy(rows).items():
        assert found.value == pytest.approx(
            sk.top_k_accuracy_score(rows.truth, scores, k=k, sample_weight=rows.weights)
        )


def test_more_rows_than_one_block_and_more_classes_than_one_byte():
    rng = np.random.default_rng(0)
    for classes in (16, 300, 1_100):
        truth = rng.integers(classes, size=70_000)
        said = np.where(rng.random(len(truth)) < 0.6, truth, rng.integers(classes, size=len(truth)))
        found = evalcore.evaluate(truth=truth, prediction=said, task="multiclass").metric("f1")
        assert found.value == pytest.approx(sk.f1_score(truth, said, average="macro"))
        assert found.low < found.value < found.high < found.low + 0.01


@pytest.mark.parametrize(
    ("arrays", "key", "reason"),
    [
        ({"truth": [0, 1, 0, 1], "score": [0.1, 0.2, 0.3, 0.4]}, "precision", "no row was predicted"),
        ({"truth": [1, 1, 1], "score": [0.2, 0.6, 0.7]}, "roc_auc", "every row is truly"),
        ({"truth": [0, 1, 0, 1], "score": [-2.0, 3.5, 0.3, 0.4]}, "brier", "not probabilities"),
        ({"truth": [0, 1.5, 2.5], "prediction": [0.2, 1.1, 2.2], "task": "regression"}, "mape", "zero in 1 row"),
        ({"truth": [0.1, 0.1, 0.1], "prediction": [0.2, 1.1, 2.2], "task": "regression"}, "r2", "the same"),
    ],
)
def test_an_undefined_value_gives_its_reason(arrays, key, reason):
    found = evalcore.evaluate(**arrays).metric(key)
    assert found.value is None
    assert reason in found.reason
