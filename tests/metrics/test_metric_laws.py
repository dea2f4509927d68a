"""What must hold for every metric in the catalogue, on every task and average that it has."""

import json
from dataclasses import replace

import numpy as np
import pytest
from metric_samples import CASE_NAMES, CASES, estimate, sample, summary_of

from evalcore.stats.summary import Pairing
from evalcore.util.label_sets import LabelSets
from tests.metrics.metric_samples import scores_of, with_scores

pytestmark = pytest.mark.parametrize(("metric", "task", "average"), CASES, ids=CASE_NAMES)


def perfect(rows):
    scores = {code: rows.is_true(code).astype(float) for code in scores_of(rows)}
    return with_scores(rows, scores, predicted=None if rows.predicted is None else rows.truth)


def one_answer(rows):
    scores = {code: np.full(len(rows), 1 / len(rows.classes)) for code in scores_of(rows)}
    return with_scores(rows, scores, predicted=rows.truth - rows.truth)


def assert_sound(metric, found):
    json.dumps(found.to_dict(), allow_nan=False)
    if found.value is None:
        assert found.reason
    elif metric.key != "ece":
        assert metric.bounds[0] <= found.interval[0] <= found.value <= found.interval[1] <= metric.bounds[1]
        assert found.interval[0] < found.interval[1]


def test_row_order_changes_nothing(metric, task, average):
    rows = sample(task, weighted=True)
    shuffled = rows.subset(np.random.default_rng(0).permutation(len(rows)))
    assert estimate(metric, shuffled, average).to_dict() == pytest.approx(estimate(metric, rows, average).to_dict())


def test_relabelling_or_reflecting_keeps_the_value(metric, task, average):
    rows = sample(task)
    last = len(rows.classes) - 1
    scores = {last - code: score for code, score in reversed(scores_of(rows).items())}
    changed = {
        "binary": lambda: rows.against_rest(0).against_rest(0),
        "multiclass": lambda: replace(rows, truth=last - rows.truth, predicted=last - rows.predicted, scores=scores),
        "multilabel": lambda: replace(rows, truth=LabelSets.of_flags(rows.truth.flags()[:, ::-1]), scores=scores),
        "ordinal": lambda: replace(rows, truth=last - rows.truth, predicted=last - rows.predicted),
        "forecast": lambda: replace(
            rows,
            truth=-rows.truth,
            predicted=-rows.predicted,
            naive=-rows.naive,
            quantiles={round(1 - q, 9): -x for q, x in rows.quantiles.items()},
        ),
        "tagging": lambda: with_scores(rows, {}, classes=("B-b", "I-b", "B-a", "I-a", "O")),
        "correctness": lambda: replace(rows, classes=("pass",)),
        "regression": lambda: replace(rows, truth=-rows.truth, predicted=-rows.predicted),
    }[task]()
    sign = -1 if metric.better == "zero" else 1
    assert sign * estimate(metric, changed, average).value == pytest.approx(estimate(metric, rows, average).value)


def test_a_whole_weight_gives_the_value_of_repeated_rows(metric, task, average):
    rows = sample(task)
    times = np.random.default_rng(0).integers(0, 4, len(rows))
    repeated = estimate(metric, rows.subset(np.repeat(np.arange(len(rows)), times)), average)
    assert estimate(metric, replace(rows, weights=times * 1.0), average).value == pytest.approx(repeated.value)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("make", [lambda rows: rows, perfect], ids=["usual", "perfect"])
def test_a_count_gives_the_value_and_interval_of_repeated_rows(metric, task, average, weighted, make):
    rows = make(sample(task, weighted=weighted))
    times = np.random.default_rng(0).integers(1, 5, len(rows))
    repeated = estimate(metric, rows.subset(np.repeat(np.arange(len(rows)), times)), average)
    assert estimate(metric, replace(rows, counts=times * 1.0), average).to_dict() == pytest.approx(repeated.to_dict())


@pytest.mark.parametrize("factor", [1e-20, 1e12])
def test_scaling_all_weights_changes_nothing(metric, task, average, factor):
    rows = sample(task, weighted=True)
    scaled = replace(rows, weights=rows.weights * factor)
    assert estimate(metric, scaled, average).to_dict() == pytest.approx(estimate(metric, rows, average).to_dict())


def test_copies_of_a_row_add_nothing_when_they_are_one_unit(metric, task, average):
    rows = sample(task)
    unit = np.repeat(np.arange(len(rows)), 6)
    once, copied = estimate(metric, rows, average), estimate(metric, replace(rows.subset(unit), units=unit), average)
    assert copied.value == pytest.approx(once.value)
    if metric.key != "ece":
        assert copied.high - copied.low == pytest.approx(once.high - once.low, rel=0.25)


@pytest.mark.parametrize("make", [lambda rows: rows, perfect, one_answer], ids=["usual", "perfect", "one answer"])
@pytest.mark.parametrize("units", [1, 2, 12])
def test_few_units_give_sound_intervals(metric, task, average, make, units):
    rows = make(sample(task, weighted=units == 2))
    assert_sound(metric, estimate(metric, replace(rows, units=np.arange(len(rows)) % units), average))


def test_three_units_never_show_a_difference(metric, task, average):
    rows = replace(rows := sample(task), units=np.arange(len(rows)) % 3)
    found = metric.difference(Pairing(summary_of(rows), summary_of(perfect(rows))), average)
    json.dumps(found.to_dict(), allow_nan=False)
    assert found.p is None or found.p > 0.05


def test_equal_weights_are_no_weights(metric, task, average):
    rows = sample(task)
    heavy = replace(rows, weights=np.full(len(rows), 8.0))
    assert estimate(metric, heavy, average).to_dict() == pytest.approx(estimate(metric, rows, average).to_dict())


def test_rows_of_no_weight_change_nothing(metric, task, average):
    rows = sample(task, weighted=True)
    padded = replace(rows, weights=rows.weights * (np.arange(len(rows)) < 100))
    expected = estimate(metric, rows.subset(np.arange(100)), average).to_dict()
    assert estimate(metric, padded, average).to_dict() == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize("make", [lambda rows: rows, perfect, one_answer], ids=["usual", "perfect", "one answer"])
def test_intervals_hold_the_value_stay_in_range_and_have_width(metric, task, average, make):
    rows = make(sample(task, weighted=True))
    one_truth = np.flatnonzero(rows.truth == rows.truth[np.zeros(len(rows), int)])
    for picked in (np.arange(1), np.arange(2), np.arange(12), one_truth, np.arange(len(rows))):
        for weights in (None, rows.weights[picked]):
            assert_sound(metric, estimate(metric, replace(rows.subset(picked), weights=weights), average))


def test_a_model_does_not_differ_from_itself(metric, task, average):
    found = metric.difference(Pairing(summary_of(sample(task)), summary_of(sample(task))), average)
    assert found.value == 0
    assert found.p == (None if metric.key == "ece" else 1)


def test_swapping_the_models_mirrors_the_difference(metric, task, average):
    rows = sample(task)
    sides = summary_of(rows), summary_of(perfect(rows))
    there, back = (metric.difference(Pairing(*pair), average) for pair in (sides, sides[::-1]))
    assert there.value == pytest.approx(-back.value)
    if metric.key != "ece":
        assert there.low <= there.value <= there.high
        assert (there.low, there.high) == pytest.approx((-back.high, -back.low), rel=0.1, abs=0.005)


@pytest.mark.parametrize("size", [1, 2, 4])
def test_a_few_rows_never_show_a_difference(metric, task, average, size):
    rows = sample(task).subset(np.arange(size))
    found = metric.difference(Pairing(summary_of(one_answer(rows)), summary_of(perfect(rows))), average)
    json.dumps(found.to_dict(), allow_nan=False)
    assert found.p is None or found.p > 0.05
