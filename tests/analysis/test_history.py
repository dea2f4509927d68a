"""Whether a run is a real change, and why."""

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.metrics import average_precision_score

import evalcore
from evalcore.stats.estimate import Estimate
from evalcore.stats.tests import unpaired_test
from tests import runs, simulated


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_unpaired_test_is_the_z_test_for_even_intervals():
    before, after = (
        Estimate(x, lambda x=x, e=e: (x - 1.959964 * e, x + 1.959964 * e)) for x, e in ((1, 0.3), (2, 0.4))
    )
    found = unpaired_test(before, after)
    assert (found.low, found.high, found.p) == pytest.approx((*norm.interval(0.95, 1, 0.5), 2 * norm.sf(2)), abs=1e-5)


@pytest.mark.parametrize("task", runs.TASKS)
@pytest.mark.parametrize("is_paired", [False, True])
def test_a_drop_in_one_group_is_flagged_and_named(rng, task, is_paired):
    first = runs.rows(rng, 5_000)
    second = first.sample(frac=1, random_state=0) if is_paired else runs.rows(rng, 4_000)
    found = runs.record(runs.run(rng, first, task), runs.run(rng, second, task, drop=True))
    shift = found["shift"]
    assert (runs.outcome(found), found["is_paired"], shift["culprit"]["group"]) == (
        "worse",
        is_paired,
        "region = south",
    )
    assert shift["by_mix"] + shift["by_rate"] + shift["by_model"] == pytest.approx(
        found["changes"][found["key"]]["figures"][0]
    )


def test_steady_runs_are_seldom_flagged(rng):
    pairs = [[runs.run(rng, runs.rows(rng, 1_000)) for _ in "ab"] for _ in range(40)]
    assert sum(runs.outcome(runs.record(*pair)) != "unclear" for pair in pairs) <= 4


def test_more_hard_rows_are_put_down_to_the_mix(rng):
    before, after = (
        runs.run(rng, runs.rows(rng, 20_000, south=share), "regression", drop=True) for share in (0.1, 0.6)
    )
    shift = runs.record(before, after)["shift"]
    assert shift["mix"]["group"] == "region = south"
    assert shift["by_mix"] > 8 * abs(shift["by_model"])
    assert shift["culprit"] is None or shift["culprit"]["p"] > 0.05


def test_rarer_positives_are_put_down_to_the_positive_rate(rng):
    before, after = (runs.run(rng, runs.rows(rng, 40_000, rate=rate)) for rate in (0.3, 0.05))
    shift = runs.record(before, after)["shift"]
    rate, old = after.actual.mean(), before.actual.mean()
    weights = np.where(before.actual, rate / old, (1 - rate) / (1 - old))
    reweighted, plain = (average_precision_score(before.actual, before.score, sample_weight=w) for w in (weights, None))
    assert shift["by_rate"] == pytest.approx(reweighted - plain)
    assert abs(shift["by_model"]) < 0.15 * abs(shift["by_rate"])


def test_ids_that_start_anew_each_week_pair_nothing(rng):
    before, after = (runs.run(rng, runs.rows(rng, rate=0.02)).assign(id=range(3_000)) for _ in "ab")
    assert not runs.record(before, after)["is_paired"]


def test_files_of_different_rows_are_compared_unpaired(rng, tmp_path):
    frames = [runs.run(rng, runs.rows(rng, size), drop=drop) for size, drop in ((4_000, False), (5_000, True))]
    result = evalcore.compare(*(simulated.written(f, tmp_path, f"{n}.csv") for f, n in zip(frames, "ab", strict=True)))
    found = result.to_dict()
    old, new = (average_precision_score(frame.actual, frame.score) for frame in frames)
    assert (found["paired"], found["pairs"][0]["outcome"], found["pairs"][0]["fixed"]) == (False, "worse", None)
    assert found["pairs"][0]["differences"]["average_precision"]["value"] == pytest.approx(new - old)
    assert "These are different rows" in str(result)
    evalcore.report(result, tmp_path / "report.html")
