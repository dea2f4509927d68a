"""A lowest recall or precision holds on new rows as often as evalcore says."""

import re

import numpy as np
import pytest
from scipy.stats import binomtest

import evalcore
from evalcore.analysis.thresholds.promises import chance_of_share
from tests.bell_curves import drawn, in_the_long_run


@pytest.mark.parametrize(
    ("right", "size", "floor"), [(96, 100, 0.95), (45, 45, 0.95), (10, 30, 0.5), (880, 1000, 0.85)]
)
def test_the_chance_is_that_of_the_exact_binomial_test(right, size, floor):
    chance = chance_of_share(np.array([right]), np.array([size - right]), floor)
    assert chance[0] == pytest.approx(1 - binomtest(right, size, floor, "greater").pvalue)


@pytest.mark.parametrize(("metric", "floor"), [("recall", 0.9), ("precision", 0.7)])
def test_a_promise_holds_in_nine_files_of_ten(metric, floor):
    held = {None: [], 0.9: []}
    for seed in range(80):
        result = evalcore.evaluate(*drawn(1_500, seed))
        for confidence, outcomes in held.items():
            best = result.best_threshold(**{f"min_{metric}": floor}, confidence=confidence)
            outcomes.append(not best.met or in_the_long_run(best.threshold)[metric] >= floor)
    assert np.mean(held[None]) < 0.65
    assert 0.85 <= np.mean(held[0.9]) < 1


def test_a_minimum_comes_with_its_chance_and_a_surer_threshold():
    text = " ".join(str(evalcore.evaluate(*drawn(3_000, 0)).best_threshold(min_recall=0.95)).split())
    assert re.search(r"the chance that this minimum holds is \d\d%. For 90.* confidence, use 0.\d+: precision", text)


def test_too_few_rows_are_told_how_many_would_do():
    """0.95 ** 45 is just under 10%, so it takes 45 positives."""
    truth, score = drawn(100, 0)
    best = evalcore.evaluate(truth, score).best_threshold(min_recall=0.95, confidence=0.9)
    assert not best.met
    assert best.to_dict()["promise"]["rows_needed"] * truth.mean() == pytest.approx(47, abs=4)


def test_a_confidence_needs_a_minimum():
    with pytest.raises(evalcore.InputError, match="lowest recall"):
        evalcore.evaluate(*drawn(100, 0), confidence=0.9)


def test_a_rule_that_fails_its_minimum_on_the_test_rows_says_that_it_is_unlikely_to_hold():
    truth, score = drawn(6_000, 0)
    is_test = np.arange(6_000) >= 2_000
    table = {"actual": truth, "score": score * (1 - 0.4 * is_test), "split": np.where(is_test, "test", "validation")}
    assert "holds is under 1%" in " ".join(str(evalcore.evaluate(table).rule(min_recall=0.9)).split())
