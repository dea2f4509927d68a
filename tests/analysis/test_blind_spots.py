"""Blind spots are found, and the best possible model is not blamed for its hard cases."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from scipy.stats import chi2, norm
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

import evalcore
from evalcore.analysis.history.followed import follow
from evalcore.analysis.privacy.audience import readers
from evalcore.cli import main
from evalcore.examples import FOLDER
from evalcore.present.findings import findings
from evalcore.stats.recalibration import BINOMIAL, NORMAL, fitted, recalibration
from evalcore.stats.tests import z_of_chi_square
from tests import simulated
from tests import subscribers as world
from tests.subscribers import subscribers

POCKET = "device = tablet and region = south"
each_task = pytest.mark.parametrize("task", world.TASKS, ids=lambda task: task.__name__)


def evaluated(table, **options):
    return evalcore.evaluate(table, weight="sample_weight" if "sample_weight" in table else None, **options)


def slices_of(table, **options):
    return evaluated(table, **options).weak_slices().to_dict()["slices"]


def said(result):
    return {finding["kind"]: finding["sentence"] for finding in reversed(result.findings().to_dict()["findings"])}


def in_pocket(table):
    return (table.device == "tablet") & (table.region == "south")


@each_task
def test_the_best_model_has_no_blind_spot(task):
    results = [evaluated(subscribers(task, seed=seed)) for seed in range(3)]
    assert not any(said(result).keys() & {"weak_slice", "leak", "drop_over_time"} for result in results)


@each_task
@pytest.mark.parametrize("fault", ["shift", "noise"])
def test_a_planted_fault_comes_first(task, fault):
    result = evaluated(subscribers(task, fault, 40_000 if task is world.rare else 8_000))
    first = result.weak_slices().to_dict()["slices"][0]
    assert (first["description"], first["diagnosis"]) == (POCKET, "blind_spot")
    assert first["gain"] > 0 and POCKET in said(result)["weak_slice"]


@pytest.mark.parametrize("task", [world.binary, world.regression])
def test_hard_cases_come_after_blind_spots_and_really_have_more_errors(task):
    result = evaluated(subscribers(task, "shift"))
    first, *others = result.weak_slices().to_dict()["slices"]
    assert first["diagnosis"] == "blind_spot" and {weak["diagnosis"] for weak in others} == {"hard"}
    assert all(weak["low"] > weak["rate_elsewhere"] and weak["gain"] is None for weak in others)
    kinds = [finding["kind"] for finding in result.findings().to_dict()["findings"]]
    assert kinds.count("hard_slice") <= 1 and "hard_slice" not in kinds[:-1]


def test_the_figures_are_those_of_the_rows_that_did_not_pick_the_slice():
    table = subscribers(fault="shift", size=30_000)
    inside = table[in_pocket(table)]
    spot = slices_of(table)[0]["blind_spot"]
    assert spot["held_out"] and spot["as_stated"] and spot["rows"] == pytest.approx(len(inside) / 2, rel=0.1)
    assert spot["expected"] == pytest.approx(inside.score.mean(), abs=0.015)
    assert spot["low"] < inside.actual.mean() < spot["high"]
    assert (spot["pattern"], slices_of(subscribers(fault="noise", size=30_000))[0]["blind_spot"]["pattern"]) == (
        "shifted",
        "flat",
    )


@pytest.mark.parametrize("size", [60_000, 400_000])
def test_the_gain_is_what_the_true_probabilities_would_save(size):
    table = subscribers(fault="shift", size=size)
    true = expit(logit(table.score) + 1.3 * in_pocket(table))
    saved = 1 - log_loss(table.actual, true) / log_loss(table.actual, table.score)
    assert slices_of(table)[0]["gain"] == pytest.approx(saved, rel=0.25)


def test_with_costs_the_gain_is_in_cost_and_ranks_the_blind_spots():
    rng = np.random.default_rng(0)
    table, log_odds, pocket = world.columns(rng, 60_000)
    is_costly = ((table.device == "tv") & (table.region == "north")).to_numpy()
    table = table.assign(**world.binary(rng, log_odds + 2 * pocket + 1.2 * is_costly, log_odds))
    table["stake"] = np.where(is_costly, 30, 1)
    assert slices_of(table, ignore="stake")[0]["description"] == POCKET
    first = slices_of(table, ignore="stake", cost_fp="stake", cost_fn="stake")[0]
    assert (first["description"], first["blind_spot"]["loss"]) == ("device = tv and region = north", "cost")


def test_a_general_bias_is_taken_out_before_a_slice_is_described():
    result = evaluated(subscribers(world.overconfident, "shift"))
    assert "of other rows with the same scores" in said(result)["weak_slice"]


def test_of_two_halves_the_one_that_the_scores_miss_is_blamed():
    rng = np.random.default_rng(0)
    table, log_odds, _ = world.columns(rng, 10_000)
    table["app"] = rng.choice(["new", "old"], len(table), p=[0.65, 0.35])
    found = slices_of(table.assign(**world.binary(rng, log_odds + (table.app == "new").to_numpy(), log_odds)))
    assert [weak["description"] for weak in found if weak["diagnosis"] == "blind_spot"] == ["app = new"]


def test_units_that_share_a_hidden_risk_are_no_blind_spot():
    def kinds(fault, seed):
        return said(evalcore.evaluate(world.in_households(fault, seed=seed), unit="household_id"))

    assert not any("weak_slice" in kinds(None, seed) for seed in range(3))
    assert POCKET in kinds("shift", 0)["weak_slice"]


def test_counted_rows_give_the_blind_spot_of_the_rows_that_they_stand_for():
    table = subscribers(fault="shift", size=20_000)[["device", "region", "actual", "score"]].round({"score": 1})
    first = slices_of(table.value_counts().reset_index(), count="count")[0]
    assert (first["description"], first["rows"]) == (POCKET, in_pocket(table).sum())


def test_a_band_is_blind_where_it_holds_too_little_and_not_where_it_is_rightly_wide():
    table = subscribers(world.quantiles)
    inside = in_pocket(table)
    table.loc[inside, ["p10", "p90"]] = table.p50[inside].to_numpy()[:, None] + [-3, 3]
    assert "the band should hold 80.0% of the true values" in said(evaluated(table))["weak_slice"]


def test_a_change_in_the_last_days_of_a_series_is_dated():
    rng, hours = np.random.default_rng(0), pd.date_range("2026-03-01", "2026-05-31 23:00", freq="h")
    forecast = 100 + 60 * np.sin(hours.hour / 24 * 2 * np.pi)
    by_day = np.repeat(rng.normal(0, 0.08, len(hours) // 24), 24)
    actual = forecast * np.exp(by_day + rng.normal(0, 0.1, len(hours))) * np.where(hours >= "2026-05-23", 0.5, 1)
    result = evalcore.evaluate(pd.DataFrame({"timestamp": hours, "actual": actual, "forecast": forecast}))
    assert "since 2026-05-23" in said(result)["drop_over_time"]
    assert result.slices().gain[0] > 0.3


def test_a_mean_relative_error_is_not_capped():
    rng = np.random.default_rng(0)
    actual, is_night = rng.lognormal(4, 1, 4_000), rng.random(4_000) < 0.2
    predicted = actual * np.exp(rng.normal(0, np.where(is_night, 1.2, 0.2)))
    first = slices_of(pd.DataFrame({"night": is_night, "actual": actual, "predicted": predicted}))[0]
    assert first["kind"] == "relative error"
    assert first["rate"] == pytest.approx(np.abs(predicted / actual - 1)[is_night].mean())


def test_a_trained_model_is_blind_only_to_what_it_cannot_express():
    table = subscribers(fault="shift", size=60_000).drop(columns="score")
    inputs, (train, test) = pd.get_dummies(table.drop(columns="actual")), (slice(50_000), slice(50_000, None))
    for model, is_blind in (
        (LogisticRegression(max_iter=500), True),
        (HistGradientBoostingClassifier(max_depth=3), False),
    ):
        score = model.fit(inputs[train], table.actual[train]).predict_proba(inputs[test])[:, 1]
        assert (POCKET in said(evaluated(table[test].assign(score=score))).get("weak_slice", "")) == is_blind


def test_without_scores_the_two_cannot_be_told_apart():
    table = subscribers(fault="shift")
    result = evaluated(
        table.assign(prediction=(table.pop("score") >= 0.5).astype(int)).drop(columns="score", errors="ignore")
    )
    found = result.weak_slices().to_dict()["slices"]
    assert found and {weak["diagnosis"] for weak in found} == {"unknown"}
    assert "cannot be told from hard cases" in " ".join(str(result.findings()).split())
    wrong = pd.Series(result.analysis.summary.is_wrong)
    for weak in result.analysis.weak_slices().found:
        inside = np.logical_and.reduce([part.matches(result.analysis.dataset.table) for part in weak.conditions])
        assert wrong[inside].mean() > wrong[~inside].mean()


def test_a_label_that_is_seldom_right_is_a_finding():
    rng = np.random.default_rng(0)
    truth = rng.random((4_000, 3)) < [0.3, 0.3, 0.05]
    given = truth ^ (rng.random(truth.shape) < [0.03, 0.03, 0.2])
    table = {
        f"{side}_{name}": flags[:, code] * 1
        for side, flags in (("true", truth), ("pred", given))
        for code, name in enumerate(world.LABELS)
    }
    assert "says “moving”, it is right on only" in said(evalcore.evaluate(table))["weak_class"]


def test_the_loans_example_shows_all_three(capsys):
    assert main(["findings", str(FOLDER / "loans.csv"), "--json"]) == 0
    assert {"leak", "weak_slice", "hard_slice"} <= {
        one["kind"] for one in json.loads(capsys.readouterr().out)["findings"]
    }


def test_a_reader_gets_the_owners_findings_without_the_names_of_other_columns():
    table = subscribers(fault="shift").assign(secret=lambda table: np.where(in_pocket(table), "x", "y"))
    owners = evaluated(table, ignore="secret", slice=["secret=x", "contract=long"]).analysis
    audience = readers(owners.dataset, owners.view, with_rows=False, columns=["device", "region", "contract"])
    theirs = audience.analysis(owners.view)
    assert findings(theirs)[0] == findings(owners)[0]
    assert "secret" not in f"{theirs.view.to_query()} {evalcore.Evaluation(theirs).weak_slices()}"
    assert [weak.description for weak in theirs.weak_slices().own] == ["contract = long"]


def test_a_reader_without_rows_gets_no_slice_of_a_few():
    owners = evaluated(simulated.binary(), model="score_a", slice="amount>=1e9").analysis
    assert owners.weak_slices().own[0].size == 0
    assert readers(owners.dataset, owners.view, with_rows=False).analysis(owners.view).weak_slices().own == []


def test_the_fit_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    design, weights = np.column_stack([np.ones(2_000), rng.normal(size=2_000)]), rng.random(2_000)
    actual = rng.random(2_000) < expit(design @ [-1, 0.7])
    theirs = LogisticRegression(C=np.inf, fit_intercept=False, tol=1e-8).fit(design, actual, weights).coef_[0]
    assert fitted(BINOMIAL, design, np.zeros(2_000), actual, weights, np.zeros((2, 2))) == pytest.approx(
        theirs, abs=1e-3
    )


def test_a_chi_square_becomes_the_z_with_its_p_value():
    squares = np.linspace(11, 400, 50)
    assert z_of_chi_square(squares) == pytest.approx(norm.isf(chi2.sf(squares, 2)), abs=0.06)


BROKEN = {
    "a high fallback": lambda score: 0.97,
    "a fallback of zero": lambda score: 0.0,
    "turned round": lambda score: 1 - score,
}


@pytest.mark.parametrize("how", BROKEN)
def test_a_group_with_a_range_of_scores_to_itself_cannot_hide_in_the_recalibration(how):
    table = subscribers(world.rare, size=20_000)
    inside = table.region == "south"
    broken = table.assign(score=table.score.mask(inside, BROKEN[how](table.score)))
    first = slices_of(broken)[0]
    assert (first["description"], first["diagnosis"]) == ("region = south", "blind_spot")
    assert first["blind_spot"]["expected"] == pytest.approx(broken.score[inside].mean(), abs=0.01)
    assert first["gain"] > 0.25


@pytest.mark.parametrize("factor", [0, 3, 100])
def test_predictions_in_another_unit_are_a_blind_spot_that_holds_the_loss(factor):
    table = subscribers(world.regression)
    broken = table.assign(prediction=table.prediction * np.where(table.region == "south", factor, 1))
    first = slices_of(broken)[0]
    assert (first["description"], first["diagnosis"]) == ("region = south", "blind_spot")
    assert first["gain"] > 0.75


def test_one_wild_value_hides_no_blind_spot():
    table = subscribers(world.regression, "shift")
    table.loc[0, "actual"] = 1e9
    assert slices_of(table)[0]["description"] == POCKET


def test_a_correction_that_would_raise_the_cost_gains_nothing():
    table = subscribers(world.regression)
    too_high = table.assign(prediction=table.prediction + 8 * in_pocket(table))
    first = slices_of(too_high, cost_over=1, cost_under=9)[0]
    assert (first["description"], first["gain"]) == (POCKET, 0)


def test_history_keeps_a_blind_spot_that_turns_round_or_cannot_be_checked():
    first, later = subscribers(fault="shift"), subscribers(seed=1)
    followed = follow(evaluated(first).analysis, [])
    runs = (later, later.assign(score=later.score.mask(in_pocket(later), 0.97)), later.drop(columns="device"))
    statuses = [follow(evaluated(run).analysis, followed)[0]["status"] for run in runs]
    assert statuses == ["cured", "still there", "too few rows to tell"]


def test_a_recalibration_irons_out_a_slight_turn_as_isotonic_regression_does():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=5_000)
    actual = np.maximum(scores, 0) + rng.normal(size=5_000)
    curve, isotonic = (
        recalibration(NORMAL, scores, actual, np.ones(5_000)),
        IsotonicRegression().fit_transform(scores, actual),
    )
    assert (np.diff(curve.heights) >= 0).all() and np.abs(curve(scores) - isotonic).mean() < 0.05
