"""Verdicts, footings and requirements."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import evalcore
from evalcore.analysis.comparison.models import TUNED, ModelComparison
from evalcore.analysis.model import Analysis
from evalcore.analysis.requirements import unmet, unmet_by_challengers
from evalcore.errors import InputError
from evalcore.present.as_json import comparison_json
from evalcore.stats.tests import holm
from evalcore.view.view import View
from tests import simulated
from tests.analyses import analyse
from tests.worlds import WORLDS, dataset

ROWS = 2_000


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def data(rng):
    y = (rng.random(ROWS) < 0.3) * 1
    gaps = {"old": 1.2, "twin": 1.2, "new": 2.2}
    return pd.DataFrame({"y": y} | {name: 1 / (1 + np.exp(-rng.normal(gap * (y - 0.6)))) for name, gap in gaps.items()})


def compare(data, *models, **options):
    return evalcore.compare(data, truth="y", model=list(models), **options).models


def outcomes(comparison):
    return {verdict.model: verdict.outcome for verdict in comparison.verdicts}


@pytest.mark.parametrize(
    ("world", "key"),
    [
        ("binary, weighted", "average_precision"),
        ("3 classes", "average_precision"),
        ("4 labels", "average_precision"),
        ("regression, t(5)", "mae"),
    ],
)
def test_a_model_with_shuffled_answers_loses_on_every_task(rng, world, key):
    good, twin = WORLDS[world](rng, 500, 2)
    shuffled = replace(twin.subset(rng.permutation(500)), truth=good.truth, weights=good.weights, positions=None)
    comparison = ModelComparison(Analysis(dataset([good, twin, shuffled]), View()))
    assert comparison.deciding_metric.key == key
    assert outcomes(comparison) == {"m1": "unclear", "m2": "worse"}
    found = json.loads(json.dumps(comparison_json(comparison), allow_nan=False))
    for name, difference in found["pairs"][1]["differences"].items():
        before, after = (found["models"][model]["metrics"][name]["value"] for model in ("m0", "m2"))
        assert difference["value"] == pytest.approx(after - before)


def test_fixed_and_broke(data):
    (pair,) = comparison_json(compare(data, "old", "new"))["pairs"]
    was_right, is_right = ((data[name] >= 0.5) == data.y for name in ("old", "new"))
    assert (pair["fixed"], pair["broke"]) == ((is_right & ~was_right).sum(), (was_right & ~is_right).sum())


def test_p_values_are_corrected_across_models(data):
    comparison = compare(data, "old", "twin", "new")
    found = comparison.differences("accuracy").values()
    assert [one.p_adjusted for one in found] == holm([one.p for one in found])
    assert list(outcomes(comparison).items()) == [("new", "better"), ("twin", "unclear")]


def test_only_shared_rows_are_compared(data):
    gappy = data.assign(old=data.old.mask(data.index < 100), new=data.new.mask(data.index >= ROWS - 50))
    comparison, expected = compare(gappy, "old", "new"), compare(data[100:-50], "old", "new")
    assert (comparison.rows.size, comparison.left_out) == (ROWS - 150, 150)
    assert comparison_json(comparison)["pairs"] == comparison_json(expected)["pairs"]
    assert "skipped 50 rows" in unmet_by_challengers(comparison, "recall>1")[0]


def test_counts_act_as_repeated_rows(data):
    data = data.round(1).clip(0.1, 0.9).assign(y=data.y)
    repeated, counted = (
        compare(data, "old", "twin"),
        compare(data.value_counts().reset_index(), "old", "twin", count="count"),
    )
    for key in repeated.catalogue:
        assert counted.differences(key)["twin"].to_dict() == pytest.approx(repeated.differences(key)["twin"].to_dict())


@pytest.mark.parametrize(("footing", "amount"), [("recall", "tp"), ("flagged", "flagged")])
def test_a_footing_matches_the_baseline(data, footing, amount):
    summaries = compare(data, "old", "new", footing=footing).summaries
    before, after = (getattr(summary.counts, amount)[1] for summary in summaries.values())
    assert after == pytest.approx(before, abs=8 if footing == "recall" else 0)


def test_the_cost_footing_gives_each_its_cheapest_threshold(data):
    costs = {"cost_fp": 1, "cost_fn": 5}
    for name, summary in compare(data, "old", "new", footing="cost", **costs).summaries.items():
        best = analyse(data, truth="y", score=name, **costs).optimum()
        assert summary.thresholds[1] == best.neat(best.threshold)


@pytest.mark.parametrize("how", ["footing", "by hand", "searched", "not probabilities"])
def test_a_threshold_leaves_the_verdict_standing(data, how):
    comparison = compare(data.assign(new=100 * data.new) if how == "not probabilities" else data, "old", "new")
    best = comparison.base.changed(model="new").optimum()
    view = {
        "footing": View(footing="recall"),
        "by hand": View().with_threshold("new", "1", 0.5),
        "searched": View().with_threshold("new", "1", best.neat(best.threshold), best.objective),
    }.get(how, View())
    comparison = ModelComparison(Analysis(comparison.dataset, replace(view, verdict_metric="f1")))
    assert outcomes(comparison) == {"new": "better"}
    assert comparison.is_cross_fitted == (how != "by hand")


def test_the_best_f1_start_does_not_flatter(rng):
    def f1(y, score):
        found = analyse(truth=y, score=score)
        new = rng.random(20_000) < 0.3
        flagged = 50 + 10 * rng.normal(0.8 * new) >= found.threshold
        return found.metric("f1").value - 2 * (flagged & new).sum() / (flagged.sum() + new.sum())

    truths = [(rng.random(100) < 0.3) * 1 for _ in range(150)]
    assert abs(np.mean([f1(y, 50 + 10 * rng.normal(0.8 * y)) for y in truths])) < 0.025


@pytest.mark.parametrize(("name", "shift"), [("score", 0), ("logit", -9)])
def test_logits_start_at_zero(data, name, shift):
    assert analyse(data[["y"]].assign(**{name: np.log(data.new / (1 - data.new)) + shift})).threshold == 0


def test_only_a_tuned_model_loses_its_test(data):
    comparison = compare(data, "old", "twin", "new", threshold={"new": 0.4}, tuned=True)
    assert comparison.differences("f1")["twin"].p is not None
    comparison = compare(data, "old", "new", threshold=0.4, tuned=True)
    for key, metric in comparison.catalogue.items():
        found = comparison.differences(key)["new"]
        assert (found.reason == TUNED and found.p is None) == metric.uses_threshold
    assert outcomes(comparison) == {"new": "better"}
    assert outcomes(comparison.changed(verdict_metric="f1")) == {"new": "untested"}


@pytest.mark.parametrize("rate", [0.1, 0.85])
@pytest.mark.parametrize("answer", [0, 1])
@pytest.mark.parametrize("key", ["recall", "fnr", "f1", "accuracy", "specificity", "fpr", "precision", "npv"])
def test_flagging_everything_or_nothing_never_wins(rng, rate, answer, key):
    y = rng.random(ROWS) < rate
    data = pd.DataFrame({"y": y, "old": y ^ (rng.random(ROWS) < 0.25), "lazy": bool(answer)}).astype(int)
    assert outcomes(compare(data, "old", "lazy", verdict_metric=key))["lazy"] != "better"


def test_a_verdict_on_recall_gives_precision_too(data):
    verdict = compare(data, "old", "new", verdict_metric="recall").verdict
    assert verdict.startswith("new is better")
    assert "with precision +" in verdict


@pytest.mark.parametrize(("shift", "outcome"), [(-1, "unclear"), (-0.3, "better"), (2, "worse")])
def test_bias_is_judged_by_its_size(rng, shift, outcome):
    y = rng.normal(50, 10, ROWS)
    data = pd.DataFrame({"y": y, "old": y + rng.normal(1, 1, ROWS), "new": y + rng.normal(shift, 1, ROWS)})
    assert outcomes(compare(data, "old", "new", verdict_metric="bias")) == {"new": outcome}


@pytest.mark.parametrize(("rate_in_south", "expected"), [(0.5, ["region = south"]), (0.2, [])])
def test_slices_where_the_winner_is_worse_and_not_merely_no_better(rng, rate_in_south, expected):
    y, region = rng.random(ROWS) < 0.5, rng.choice(["north", "south", "east", "west", "isle", "city"], ROWS)
    old, new = (y ^ (rng.random(ROWS) < rate) for rate in (0.2, np.where(region == "south", rate_in_south, 0.03)))
    comparison = compare(pd.DataFrame({"y": y, "old": old, "new": new, "region": region}), "old", "new")
    assert outcomes(comparison) == {"new": "better"}
    assert [found.description for found in comparison.worse_slices("new").found] == expected


@pytest.mark.parametrize(
    ("models", "condition", "fails"),
    [
        (("old", "new"), "better", False),
        (("old", "twin"), "better", True),
        (("old", "twin"), "not-worse", True),
        (("old", "new"), "not-worse", False),
        (("new", "old"), "not-worse", True),
        (("new", "old"), "not-worse:accuracy", True),
        (("old", "new"), "roc_auc>=0.9", False),
        (("new", "old"), "roc_auc>=0.9", True),
    ],
)
def test_requirements_of_a_comparison(data, models, condition, fails):
    assert bool(unmet_by_challengers(compare(data, *models), condition)) == fails


def test_not_worse_needs_the_interval_to_clear_the_margin(data):
    comparison = compare(data, "old", "twin")
    loss = -comparison.differences("average_precision")["twin"].low
    assert unmet_by_challengers(comparison, "not-worse", str(loss + 0.001)) == []
    assert "rows would do" in unmet_by_challengers(comparison, "not-worse", str(loss - 0.001))[0]


@pytest.mark.parametrize(("growth", "margin", "fails"), [(1.01, None, False), (1.03, None, True), (1.03, "5%", False)])
def test_the_margin_of_a_loss_is_relative(rng, growth, margin, fails):
    y, error = rng.normal(5_000, 900, (2, ROWS)) - [[0], [5_000]]
    comparison = compare(pd.DataFrame({"y": y, "old": y + error, "new": y + growth * error}), "old", "new")
    assert bool(unmet_by_challengers(comparison, "not-worse", margin)) == fails


@pytest.mark.parametrize("world", ["binary, weighted", "3 classes", "4 labels", "regression, normal"])
@pytest.mark.parametrize("key", ["", ":f1"])
def test_skipped_rows_count_against_a_challenger(rng, world, key):
    (old,) = WORLDS[world](rng, 1_000, 1)
    condition = "not-worse" + key * bool(old.classes)
    for kept, fails in ((1_000, False), (800, True)):
        comparison = ModelComparison(Analysis(dataset([old, old.subset(np.arange(kept))]), View()))
        assert bool(unmet_by_challengers(comparison, condition)) == fails


def test_many_models_are_ranked_and_the_chosen_ones_compared(rng, data):
    many = data[["y"]].assign(**{f"score_m{n}": 1 / (1 + np.exp(-rng.normal(n / 4 * data.y))) for n in range(14)})
    comparison = evalcore.compare(many).models
    assert [line["model"] for line in comparison_json(comparison)["ranking"]][::13] == ["score_m13", "score_m0"]
    assert comparison.challengers == list(comparison.ranking)[:9]
    chosen = comparison.changed(compared=("score_m3",))
    found = chosen.differences("roc_auc")["score_m3"]
    assert (chosen.challengers, found.p_adjusted) == (["score_m3"], pytest.approx(13 * found.p, rel=1e-9, abs=0))
    assert "score_m1:" in " ".join(unmet_by_challengers(comparison, "roc_auc>0.7"))


def test_requirements_of_one_model():
    evaluation = analyse(truth=[1] * 10 + [0] * 10, prediction=[1] * 9 + [0] * 11)
    conditions = ["recall>=0.9", "recall >= 90%", "recall.high>0.95", "recall>0.9", "recall.low>=0.9"]
    assert [unmet(evaluation, condition) is None for condition in conditions] == [True, True, True, False, False]
    assert "no row was predicted" in unmet(analyse(truth=[0, 1], prediction=[0, 0]), "precision>=0")
    with pytest.raises(InputError, match="Cannot read"):
        unmet(evaluation, "recall=0.9")


def test_a_searched_threshold_widens_the_interval_of_the_difference():
    comparison = evalcore.compare(simulated.binary(600), footing="recall").models
    reported = comparison.differences("precision")["score_b"]
    at_fixed_thresholds = comparison.catalogue["precision"].difference(comparison.pairing("score_b"), "macro")
    assert reported.value == at_fixed_thresholds.value
    assert reported.high - reported.low > 1.2 * (at_fixed_thresholds.high - at_fixed_thresholds.low)
    assert reported.p > at_fixed_thresholds.p


def test_where_a_model_is_worse_goes_by_cost_and_not_by_the_count_of_mistakes(rng):
    """Flagging every risky row makes more mistakes there, and is far cheaper. Flagging the safe ones is not."""
    segment = rng.choice(["risky", "usual", "safe"], 9_000)
    truth = rng.random(9_000) < np.select([segment == "risky", segment == "safe"], [0.35, 0.02], 0.1)
    old = truth & (rng.random(9_000) < 0.3)
    new = old | (segment == "risky") | ((segment == "safe") & (rng.random(9_000) < 0.1))
    table = {"segment": segment, "actual": truth * 1, "old": old * 1, "new": new * 1}
    (worse,) = evalcore.compare(table, model=["old", "new"], cost_fp=1, cost_fn=5).models.worse_slices("new").found
    costs = [(5 * (truth & ~flags) + (~truth & flags))[segment == "safe"].mean() for flags in (new, old)]
    assert (worse.description, [worse.lag.model, worse.lag.baseline]) == ("segment = safe", pytest.approx(costs))
