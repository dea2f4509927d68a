"""Baselines, targets and intervals on the files that would flatter a model."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import poisson
from sklearn import metrics

from evalcore import compare, evaluate
from evalcore.analysis.requirements import unmet
from evalcore.present.cards import card
from evalcore.present.findings import judgements
from evalcore.present.sections.comparison import verdicts
from evalcore.present.tasks import presenter_of
from tests import awkward


def scored(size=2_000, skill=2.0, rate=0.25, seed=0):
    rng = np.random.default_rng(seed)
    truth = (rng.random(size) < rate) * 1
    return pd.DataFrame({"actual": truth, "score": expit(rng.normal(size=size) + skill * truth - 2)})


def findings(data, **options):
    return evaluate(data, **options).findings().to_dict()["findings"]


def kinds(data, **options):
    return [finding["kind"] for finding in findings(data, **options)]


def opening(data, **options):
    return presenter_of(evaluate(data, **options).analysis).opening()[0].text


def test_a_binary_baseline_is_the_better_constant_under_its_own_name():
    frame = scored()
    result, ones = evaluate(frame, cost_fp=1, cost_fn=10), np.ones(len(frame))
    baselines = result.to_dict()["baselines"]
    assert baselines["f1"] == pytest.approx(metrics.f1_score(frame.actual, ones))
    assert baselines["accuracy"] == baselines["cost_per_row"] == pytest.approx(1 - frame.actual.mean())
    assert baselines["brier"] == pytest.approx(metrics.brier_score_loss(frame.actual, ones * frame.actual.mean()))
    assert card(result.analysis, "f1").baseline.startswith("Flagging everything")
    assert card(result.analysis, "log_loss").baseline.startswith("Always giving the base rate")


@pytest.mark.parametrize("seed", range(3))
def test_no_constant_beats_a_regressions_baseline(seed):
    truth = np.random.default_rng(seed).lognormal(size=201)
    baselines = evaluate({"actual": truth, "prediction": truth + 1}, cost_over=1, cost_under=4).to_dict()["baselines"]
    errors = np.concatenate([truth, np.linspace(0, 5, 2_000)])[:, None] - truth
    best = {
        "mae": np.abs(errors).mean(1),
        "mse": (errors**2).mean(1),
        "mape": np.abs(errors / truth).mean(1),
        "median_ae": np.median(np.abs(errors), 1),
        "cost_per_row": np.maximum(errors, -4 * errors).mean(1),
    }
    for key, values in best.items():
        assert 0.98 * values.min() <= baselines[key] <= values.min() + 1e-9, key


def test_a_model_that_costs_more_than_a_constant_hears_that_first():
    first = findings(scored(), cost_fp=1, cost_fn=30)[0]
    assert first["kind"] == "no_skill"
    assert "flagging everything would cost" in first["sentence"]
    assert str(evaluate(scored(), cost_fp=1, cost_fn=30)).lower().count("flagging everything would") == 1


def test_a_cost_matrix_is_held_against_the_cheapest_class():
    truth = np.repeat(["a", "b", "c"], [70, 20, 10])
    costs = {"a": {"a": 0, "b": 1, "c": 1}, "b": {"a": 9, "b": 0, "c": 2}, "c": {"a": 50, "b": 20, "c": 0}}
    analysis = evaluate({"actual": truth, "prediction": np.roll(truth, 5)}, costs=costs).analysis
    assert card(analysis, "cost_per_row").baseline == "Always guessing “c”: 1.10"


def test_no_threshold_is_advised_for_scores_without_skill():
    found = kinds(scored(skill=0))
    assert "no_skill" in found
    assert "better_threshold" not in found


def test_the_cheapest_threshold_draws_no_warning_about_accuracy():
    assert "accuracy_trap" not in kinds(scored(skill=1), cost_fp=1, cost_fn=10, threshold=0.07)


def test_mae_is_not_advised_when_one_row_makes_it_too():
    truth = np.random.default_rng(0).normal(size=200)
    for wild, advice in ((10_000, "median error"), (25, "Go by MAE")):
        errors = np.r_[wild, np.random.default_rng(1).normal(size=199)]
        assert advice in " ".join(evaluate({"actual": truth, "prediction": truth + errors}).to_dict()["notices"])


def test_with_costs_each_model_is_compared_at_its_least_cost_unless_a_threshold_is_typed():
    frame = scored(4_000).rename(columns={"score": "old"})
    frame, options = frame.assign(new=frame.old**0.3), {"model": ["old", "new"], "cost_fp": 1, "cost_fn": 10}
    assert compare(frame, **options).to_dict()["pairs"][0]["outcome"] == "unclear"
    assert compare(frame, threshold=0.5, **options).to_dict()["pairs"][0]["outcome"] == "better"


def stores(count):
    truth = np.tile([1, 1, 1, 0], count)
    return pd.DataFrame({"actual": truth, "prediction": truth, "shop": [f"s{n // 4:04}" for n in range(4 * count)]})


def test_a_target_holds_in_the_groups_that_charts_pool():
    frame = stores(1_200).drop(index=4_799)
    frame.loc[frame.shop == "s1199", "prediction"] = 0
    assert "it is 0 for “s1199”" in unmet(evaluate(frame).analysis, "recall>=0.9 by shop")


def test_a_target_does_not_hold_in_a_group_where_it_is_undefined():
    frame = stores(5)
    frame.loc[frame.shop == "s0002", "actual"] = 0
    analysis = evaluate(frame, target="recall>=0.1 by shop").analysis
    assert "fails for “s0002”" in unmet(analysis, "recall>=0.1 by shop")
    assert judgements(analysis)[0].status == "unknown"


@pytest.mark.parametrize("condition", ["recall>=0.9", "recall>=0.9 by part", "roc_auc>=0.9"])
def test_rows_without_a_score_count_against_a_requirement(condition):
    frame = scored(900, skill=6).assign(part=np.arange(900) % 3)
    assert unmet(evaluate(frame).analysis, condition) is None
    frame.loc[frame.part == 0, "score"] = np.nan
    assert "counts against it" in unmet(evaluate(frame).analysis, condition)


def test_a_regression_cannot_meet_a_requirement_by_skipping_rows():
    errors = np.r_[np.nan * np.ones(20), 9, np.full(979, 0.1)]
    truth = np.random.default_rng(0).normal(0, 50, 1_000)
    analysis = evaluate({"actual": truth, "prediction": truth + errors}).analysis
    assert analysis.metric("mae").value < 0.2
    assert "counts against it" in unmet(analysis, "mae<=0.2")


def test_a_non_answer_is_never_the_positive_class():
    result = evaluate({"actual": ["approve"] * 20, "prediction": ["approve", "Unknown"] * 10}).to_dict()
    assert (result["positive"], result["metrics"]["recall"]["value"]) == ("approve", 0.5)


def test_the_naive_forecast_knows_nothing_after_the_cut_off():
    frame = awkward.seasonal(np.random.default_rng(0))
    known = frame.drop_duplicates("ds").set_index("ds").y
    weeks_back = np.ceil((frame.ds - frame.cutoff).dt.days / 7)
    expected = known.reindex(frame.ds - pd.to_timedelta(7 * weeks_back, "D")).to_numpy()
    np.testing.assert_allclose(evaluate(frame).analysis.rows.naive, expected)
    assert "no_skill" not in kinds(frame)


def test_sparse_counts_are_judged_by_squared_error_and_their_ties_allowed_for():
    frame = awkward.counts(np.random.default_rng(0))
    assert "wrong_band" not in kinds(frame)
    assert "wrong_band" in kinds(frame.assign(q10=-1, q90=poisson.ppf(0.9999, frame.prediction)))
    rivals = frame[["actual", "prediction"]].assign(zeros=0.0)
    assert compare(rivals, model=["prediction", "zeros"], task="regression").to_dict()["pairs"][0]["outcome"] == "worse"


def test_crossed_quantiles_get_a_notice():
    truth = np.random.default_rng(0).normal(size=100)
    frame = pd.DataFrame({"actual": truth, "prediction": truth + 0.1, "q10": truth - 1, "q90": truth + 1})
    frame.loc[:2, "q10"] += 5
    assert "The quantiles cross on 3 rows" in " ".join(evaluate(frame).to_dict()["notices"])


def test_every_model_of_a_nixtla_file_is_read_even_beside_whole_counts():
    rng, days = np.random.default_rng(0), pd.date_range("2026-01-01", periods=30)
    frame = pd.DataFrame({"unique_id": "a", "ds": days, "y": rng.poisson(1, 30), "Naive": 2.0, "Mean": 1.1})
    dataset = compare(frame.assign(AutoETS=rng.normal(1, 0.1, 30))).models.dataset
    assert (list(dataset.models), dataset.model(None).task) == (["Naive", "Mean", "AutoETS"], "forecast")


@pytest.mark.parametrize("count", [3, 8])
def test_a_few_units_are_units(count):
    assert evaluate(awkward.patients(np.random.default_rng(0), count)).to_dict()["units"] == count


REPEATS = {
    "written twice": lambda frame: pd.concat([frame, frame]).sample(frac=1, random_state=0),
    "partly written twice": lambda frame: pd.concat([frame, frame[:120]]),
    "labels written twice": lambda frame: pd.concat([frame.assign(score=frame.score > 0.5)] * 2),
    "scored again in order": lambda frame: pd.concat([frame.assign(score=frame.score**n) for n in (1, 1.1, 1.2)]),
    "scored again with its inputs": lambda frame: pd.concat(
        [frame.assign(score=frame.score**n, amount=np.arange(300) * 1.7) for n in (1, 1.1, 1.2)]
    ).sample(frac=1, random_state=0),
}


@pytest.mark.parametrize("repeat", REPEATS.values(), ids=REPEATS)
def test_the_same_cases_again_are_counted_once(repeat):
    frame = repeat(scored(300)).reset_index(drop=True)
    assert evaluate(frame).to_dict()["units"] == 300
    assert evaluate(frame, unit="none").to_dict()["units"] is None


@pytest.mark.parametrize("truth", [np.arange(1_000) % 100, np.arange(1_000) // 10, np.arange(1_000) % 2])
def test_classes_of_equal_size_are_no_repeats(truth):
    frame = pd.DataFrame({"actual": truth, "prediction": truth, "kind": truth // 2})
    assert evaluate(frame, task="multiclass").to_dict()["units"] is None


@pytest.mark.parametrize(
    ("draw", "key", "true"),
    [
        (lambda rng: awkward.walk(rng, 1), "bias", 0),
        (lambda rng: awkward.ranked(rng, 5, 1_000, 2), "average_precision", 0.18),
        (lambda rng: awkward.with_errors(rng, rng.standard_t(3, 300)), "mse", 3),
    ],
)
def test_intervals_hold_on_awkward_samples(draw, key, true):
    rng = np.random.default_rng(0)
    intervals = [evaluate(draw(rng)).analysis.metric(key).interval for _ in range(100)]
    assert np.mean([low <= true <= high for low, high in intervals]) >= 0.9


def test_a_comparison_says_when_a_constant_beats_every_model():
    frame = scored().rename(columns={"score": "old"})
    comparison = compare(frame.assign(new=frame.old**2), model=["old", "new"], cost_fp=1, cost_fn=30, threshold=0.5)
    assert "Flagging everything would cost" in verdicts(comparison.models)[2].text


def test_a_quantity_that_comes_again_in_every_repeat_marks_its_case():
    rng = np.random.default_rng(0)
    truth = rng.permutation(np.tile(rng.choice(10_000, 40, replace=False), 4))
    assert evaluate({"actual": truth, "prediction": truth + rng.normal(size=160)}).to_dict()["units"] == 40


@pytest.mark.parametrize("digits", [2, 3, 4])
@pytest.mark.parametrize("size", [100, 1_000, 10_000])
def test_scores_that_tie_by_rounding_are_no_repeats(size, digits):
    for seed in range(5):
        assert evaluate(scored(size, seed=seed).round(digits)).to_dict()["units"] is None


def test_a_visits_number_is_no_unit():
    assert evaluate(scored().assign(session=np.arange(2_000) % 2 + 1)).to_dict()["units"] is None


def test_a_median_is_not_blamed_for_its_squared_error():
    frame = awkward.counts(np.random.default_rng(0))
    assert "no_skill" not in kinds(frame.assign(q50=poisson.ppf(0.5, frame.prediction)).drop(columns="prediction"))


def test_the_inputs_in_a_nixtla_file_are_no_models():
    rng, days = np.random.default_rng(0), pd.date_range("2026-01-01", periods=30)
    frame = pd.DataFrame({"unique_id": "a", "ds": days, "y": rng.normal(100, 5, 30), "AutoETS": 100.5})
    assert evaluate(frame.assign(price=rng.uniform(1, 5, 30))).analysis.rows.name == "AutoETS"
