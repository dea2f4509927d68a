"""Intervals and tests against SciPy, and against their definitions worked out the slow way."""

from dataclasses import replace

import numpy as np
import pytest
from metric_samples import estimate, sample, summary_of
from scipy import stats
from sklearn.metrics import average_precision_score

from evalcore.metrics.calibration import reliability
from evalcore.metrics.catalogue import CATALOGUE
from evalcore.stats import ranking, row_sample
from evalcore.stats.intervals import share_interval, student
from evalcore.stats.summary import Pairing
from evalcore.stats.tests import holm, mcnemar
from evalcore.util.arrays import bincount, largest, rising_order
from tests import worlds

BY_KEY = {metric.key: metric for metric in CATALOGUE}


def paired(key, baseline, model):
    return BY_KEY[key].difference(Pairing(summary_of(baseline), summary_of(model)), "macro")


def placements(rows):
    positives, negatives = rows.score[rows.truth == 1], rows.score[rows.truth == 0]
    wins = (np.sign(positives[:, None] - negatives) + 1) / 2
    return wins.mean(axis=1), wins.mean(axis=0)


def delong_error(*sides):
    return np.sqrt(sum(side.var(ddof=1) / len(side) for side in sides))


@pytest.mark.parametrize(("hits", "rows"), [(0, 1), (0, 10), (3, 10), (10, 10), (223, 311), (5, 100_000)])
def test_wilson_matches_scipy(hits, rows):
    expected = stats.binomtest(hits, rows).proportion_ci(method="wilson")
    assert share_interval(hits / rows, rows) == pytest.approx(tuple(expected), abs=1e-12)


def test_recall_has_wilsons_interval():
    rows = sample("binary")
    caught = rows.score[rows.truth == 1] >= 0.5
    expected = stats.binomtest(int(caught.sum()), len(caught)).proportion_ci(method="wilson")
    assert estimate(BY_KEY["recall"], rows).interval == pytest.approx(tuple(expected))


@pytest.mark.parametrize(("one", "other"), [(0, 1), (0, 6), (5, 5), (12, 3), (480, 560)])
def test_mcnemar_matches_scipy(one, other):
    assert mcnemar(one, other) == pytest.approx(stats.binomtest(one, one + other).pvalue)


@pytest.mark.parametrize(("key", "classes"), [("accuracy", [0, 1]), ("recall", [1]), ("specificity", [0])])
def test_shares_of_true_classes_are_compared_by_mcnemar(key, classes):
    models = worlds.binary(0.4, 1)(np.random.default_rng(0), 300, 2)
    before, after = (summary_of(rows).is_wrong[np.isin(rows.truth, classes)] for rows in models)
    expected = stats.binomtest(int((before & ~after).sum()), int((before != after).sum())).pvalue
    assert paired(key, *models).p == pytest.approx(expected)


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
    assert holm([]) == []


def test_auc_has_delongs_interval():
    rows = sample("binary")
    found, reach = estimate(BY_KEY["roc_auc"], rows), stats.norm.ppf(0.975) * delong_error(*placements(rows))
    assert found.interval == pytest.approx((found.value - reach, found.value + reach))


def test_a_high_auc_on_few_rows_reaches_further_down_than_delongs():
    rows = worlds.binary(0.2, 3)(np.random.default_rng(0), 120, 1)[0]
    found = estimate(BY_KEY["roc_auc"], rows)
    assert found.low < found.value - 1.96 * delong_error(*placements(rows))
    assert found.high < 1


def test_aucs_are_compared_by_delongs_test():
    drawn = worlds.binary(0.3, 1)(np.random.default_rng(0), 200, 2)
    models = [replace(rows, scores={1: rows.score.round(1)}) for rows in drawn]
    changes = [after - before for before, after in zip(*map(placements, models), strict=True)]
    assert paired("roc_auc", *models).p == pytest.approx(
        2 * stats.norm.sf(abs(changes[0].mean()) / delong_error(*changes))
    )


@pytest.mark.parametrize("key", ["roc_auc", "average_precision"])
def test_one_positive_cannot_tell_two_rankings_apart(key):
    truth, score = np.eye(1_000, dtype=np.int8)[0], np.linspace(0, 1, 1_000)
    rows = replace(sample("binary"), truth=truth)
    found = paired(key, replace(rows, scores={1: score}), replace(rows, scores={1: score[::-1]}))
    assert found.p == 1
    assert found.low <= 0


def test_the_influence_on_average_precision_is_its_derivative():
    rows = sample("binary", size=80)
    ranked = ranking.ranking(rows, 1)
    value = ranking.average_precision(ranked)
    sides = ranking.average_precision_influence(ranked, value)
    for row, place in enumerate(ranked.bins(rows.score)):
        nudged = average_precision_score(rows.truth, rows.score, sample_weight=1 + 1e-6 * (np.arange(80) == row))
        assert sides[1 - rows.truth[row]][place] == pytest.approx((nudged - value) / 1e-6, abs=1e-7)


def test_sampling_the_rows_keeps_a_macro_interval(monkeypatch):
    def width():
        rows = worlds.multiclass([0.9, 0.09, 0.01], 2)(np.random.default_rng(0), 40_000, 1)[0]
        return np.ptp(estimate(BY_KEY["average_precision"], rows).interval)

    exact = width()
    monkeypatch.setattr(row_sample, "_LOOKUPS", 0)
    assert width() == pytest.approx(exact, rel=0.05)


def test_mean_errors_are_compared_by_the_paired_t_test():
    models = worlds.regression()(np.random.default_rng(0), 40, 2)
    expected = stats.ttest_rel(*(np.abs(rows.predicted - rows.truth) for rows in reversed(models)))
    found = paired("mae", *models)
    assert (found.low, found.high, found.p) == pytest.approx((*expected.confidence_interval(), expected.pvalue))


def test_a_median_tipped_over_by_a_few_tied_rows_is_no_difference():
    rng, rows = np.random.default_rng(0), replace(sample("regression"), truth=np.zeros(1_000))
    models = [replace(rows, predicted=rng.permutation(1.0 + (np.arange(1_000) < twos))) for twos in (495, 505)]
    found = paired("median_ae", *models)
    assert found.value == 1
    assert found.p > 0.5


def test_a_class_that_is_only_predicted_does_not_widen_balanced_accuracy():
    truth = np.arange(2_000) % 2
    rows = replace(sample("multiclass"), truth=truth, predicted=np.where(np.arange(2_000) < 200, 2, truth), scores={})
    assert estimate(BY_KEY["balanced_accuracy"], rows).interval == pytest.approx(share_interval(0.9, 2_000), abs=0.003)


@pytest.mark.parametrize("key", ["precision", "average_precision"])
def test_a_weighted_average_over_many_small_classes_allows_for_its_upward_bias(key):
    rows = worlds.multiclass([0.01] * 100, 3)(np.random.default_rng(0), 2_000, 1)[0]
    found = estimate(BY_KEY[key], rows, "weighted")
    assert 0.003 < found.value - np.mean(found.interval) < 0.015


def test_calibration_bins_are_closed_below_and_the_last_also_above():
    rows = replace(sample("binary"), truth=np.ones(6, np.int8), scores={1: np.array([0, 0.1, 0.3, 0.39, 0.9, 1])})
    assert reliability(rows).sizes.tolist() == [1, 1, 2, 2]


def test_a_calibrated_model_scores_the_ece_promised():
    rng = np.random.default_rng(0)
    found = [reliability(worlds.binary(0.4, 1.5)(rng, 500, 1)[0]) for _ in range(200)]
    assert np.mean([r.ece for r in found]) == pytest.approx(np.mean([r.ece_if_calibrated for r in found]), rel=0.07)


def test_rising_order_sorts_near_ties_zeros_and_negatives():
    rng = np.random.default_rng(0)
    values = rng.permutation(
        np.concatenate([1 + 1e-16 * np.arange(500), [0.0, -0.0, 5e-324] * 99, rng.normal(size=99)])
    )
    order = rising_order(values)
    assert sorted(order) == list(range(len(values)))
    assert np.array_equal(values[order], np.sort(values))


def test_tally_spans_blocks():
    codes, amounts = np.arange(200_000) % 7, np.arange(200_000.0)
    assert np.array_equal(bincount(codes.astype(np.int8), amounts, 9), np.bincount(codes, amounts, 9))


def test_largest_keeps_ties_in_order():
    assert largest(np.array([1, 3, 2, 3, 2, 2]), 4).tolist() == [1, 3, 2, 4]


@pytest.mark.parametrize("degrees", [3, 24.9, 25, 80, 1_000])
def test_students_quantile(degrees):
    assert student(degrees) == pytest.approx(stats.t.ppf(0.975, degrees), rel=1e-7)
