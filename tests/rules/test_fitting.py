"""What a rule is fitted on, what it gains, and what it leaves alone."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

import evalcore
from evalcore.analysis.savings import saving_row_by_row
from evalcore.cli import main
from evalcore.errors import InputError
from tests.subscribers import binary, multiclass, overconfident, quantiles, regression, subscribers


def rule_of(table, correct_slices=False, **options):
    return evalcore.evaluate(table, **options).rule(correct_slices=correct_slices)


def head_of(fitted):
    return fitted.to_dict()["rule"]["heads"][0]


def value(table, key, **options):
    return evalcore.evaluate(table, **options).to_dict()["metrics"][key]["value"]


def stepped(rng, true, stated):
    return binary(rng, true, stated + 2.5 * (stated > -1))


@pytest.mark.parametrize(("task", "method"), [(binary, "none"), (overconfident, "logistic"), (stepped, "isotonic")])
def test_the_calibration_is_the_simplest_that_is_as_good_as_scikit_learns_best(task, method):
    old, new = subscribers(task), subscribers(task, size=40_000, seed=1)
    odds, new_odds = (logit(table[["score"]].clip(1e-6, 1 - 1e-6)) for table in (old, new))
    rivals = [
        new.score,
        LogisticRegression(C=1e6).fit(odds, old.actual).predict_proba(new_odds)[:, 1],
        IsotonicRegression(out_of_bounds="clip").fit(old.score, old.actual).predict(new.score),
    ]
    fitted = rule_of(old)
    assert head_of(fitted)["calibration"]["method"] == method
    assert value(new, "log_loss", rule=fitted) <= 1.002 * min(log_loss(new.actual, one) for one in rivals)


def test_several_classes_get_the_temperature_that_undoes_their_overconfidence():
    table = subscribers(multiclass)
    squares = table.filter(like="prob_") ** 2
    table[list(squares)] = squares.div(squares.sum(axis=1), axis=0)
    assert head_of(rule_of(table))["calibration"]["slope"] == pytest.approx(0.5, abs=0.04)


def test_a_regression_gets_its_shift_and_slope():
    table = subscribers(regression)
    line = head_of(rule_of(table.assign(prediction=2 * table.prediction - 30)))["calibration"]
    assert (line["slope"], line["shift"]) == pytest.approx((0.5, 15), rel=0.05)


def test_a_narrow_band_is_widened_to_its_level():
    old, new = (subscribers(quantiles, seed=seed).eval("p10 = p10 + 3\np90 = p90 - 3") for seed in (0, 1))
    assert value(new, "coverage") < 0.7
    assert value(new, "coverage", rule=rule_of(old)) == pytest.approx(0.8, abs=0.02)


@pytest.mark.parametrize("task", [binary, multiclass, regression])
def test_the_best_possible_model_is_left_alone(task):
    fitted = rule_of(subscribers(task), correct_slices=True)
    assert (head_of(fitted)["calibration"]["method"], head_of(fitted)["corrections"]) == ("none", ())
    assert "None gains on held-out rows" in str(fitted)


def test_a_correction_recovers_what_a_hidden_risk_lost():
    fitted, new = rule_of(subscribers(fault="shift"), correct_slices=True), subscribers(binary, "shift", 60_000, 1)
    pocket = (new.device == "tablet") & (new.region == "south")
    before, best = (log_loss(new.actual, expit(logit(new.score) + shift * pocket)) for shift in (0, 1.3))
    assert (before - value(new, "log_loss", rule=fitted)) / (before - best) > 0.95


@pytest.mark.parametrize("name", ["gender", "race", "birth_year"])
def test_a_correction_never_uses_a_protected_column(name):
    table = subscribers(fault="shift")
    table[name] = np.where((table.pop("device") == "tablet") & (table.pop("region") == "south"), "a", "b")
    assert name in str(evalcore.evaluate(table).slices())
    assert name not in json.dumps(rule_of(table, correct_slices=True).to_dict())


def test_a_correction_never_uses_a_likely_leak():
    table = subscribers(fault="shift")
    table["closed_on"] = np.where(table.actual, "closed", "open")
    assert "closed_on" not in json.dumps(rule_of(table, correct_slices=True).to_dict())


def test_the_test_rows_have_no_say_in_the_rule():
    table = subscribers(overconfident).assign(split=np.resize(["validation", "test"], 8_000))
    spoiled = table.assign(actual=np.where(table.split == "test", 1 - table.actual, table.actual))
    assert head_of(rule_of(table)) == head_of(rule_of(spoiled))


def test_no_figure_is_scored_on_the_rows_that_fitted_it():
    """On noise, a threshold that saw the rows looks better than one that did not."""
    rng, gaps = np.random.default_rng(0), []
    for _ in range(10):
        table = pd.DataFrame({"actual": rng.integers(2, size=200), "score": rng.random(200)})
        fitted = rule_of(table, min_precision=0.55)
        own = fitted.to_dict()["metrics"]["precision"]["value"]
        assert value(table, "precision", rule=fitted) == own
        unrecognised = pd.concat([table, table])
        gaps.append((value(unrecognised, "precision", rule=fitted) or 0) - (own or 0))
    assert np.mean(gaps) > 0.02


@pytest.fixture
def loans(tmp_path):
    table = subscribers(overconfident)
    table["loss"] = np.random.default_rng(0).lognormal(3, 1.6, len(table)).round()
    table.to_csv(tmp_path / "loans.csv", index=False)
    return table, [str(tmp_path / "loans.csv"), "--cost-fp", "10", "--cost-fn", "loss"]


def printed(capsys, *arguments):
    assert main(list(arguments)) == 0
    return " ".join(capsys.readouterr().out.split())


def test_each_row_is_decided_by_its_own_costs(loans, capsys, tmp_path):
    table, arguments = loans
    true = expit((logit(table.score) - 1.5) / 1.8)
    flagged = true * table.loss > (1 - true) * 10
    least = 10 * (flagged & (table.actual == 0)).sum() + table.loss[~flagged & (table.actual == 1)].sum()
    result = json.loads(printed(capsys, "rule", *arguments, "--json", "-o", str(tmp_path / "rule.json")))
    assert result["cost"] == pytest.approx(least, rel=0.03)
    under = json.loads(printed(capsys, "evaluate", arguments[0], "--rule", str(tmp_path / "rule.json"), "--json"))
    assert under["metrics"] == result["metrics"]


def test_a_least_cost_comes_after_the_news_that_a_rule_is_cheaper(loans, capsys):
    table, arguments = loans
    news = "A rule that weighs each row's own costs is clearly cheaper"
    assert printed(capsys, "threshold", *arguments).startswith(news)
    assert news in printed(capsys, "findings", *arguments)
    assert news not in printed(capsys, "threshold", *arguments[:-1], "30")
    both = table.assign(other=table.score**2)
    assert news in " ".join(str(evalcore.compare(both, model=["score", "other"], cost_fp=10, cost_fn="loss")).split())


def test_the_saving_on_very_many_rows_is_that_of_the_cross_fitted_rule():
    rng = np.random.default_rng(0)
    chance = expit(rng.normal(0, 1.5, 120_000))
    table = pd.DataFrame({"actual": rng.random(120_000) < chance, "score": chance**2})
    analysis = evalcore.evaluate(table.assign(loss=rng.lognormal(2, 1, 120_000)), cost_fp=10, cost_fn="loss").analysis
    held_out = analysis.changed(correct_slices=False).rule_fit.held_out()
    cost = held_out.row_costs(held_out.predicted, analysis.prices).mean()
    assert saving_row_by_row(analysis).after == pytest.approx(cost, rel=0.003)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (subscribers(multiclass, size=200), "The rule"),
        (subscribers(size=200).rename(columns={"score": "other_score"}), "The rule is for “score”"),
        (subscribers(regression, size=200), "(?i)rule|score"),
        (subscribers(size=200).drop(columns="device"), "needs the column “device”"),
        (subscribers(size=200).eval("score = 100 * score - 5"), "for probabilities"),
    ],
)
def test_a_file_that_does_not_suit_the_rule_is_refused(table, message):
    with pytest.raises(InputError, match=message):
        evalcore.evaluate(table, rule=rule_of(subscribers(fault="shift"), correct_slices=True))


@pytest.mark.parametrize(
    "content", ["", "[1]", '{"format": 1, "rule": {"task": "binary"}}', '{"format": 9, "rule": 1}']
)
def test_a_damaged_rule_is_refused(content, tmp_path):
    (tmp_path / "rule.json").write_text(content)
    with pytest.raises(InputError, match="rule"):
        evalcore.evaluate(subscribers(size=200), rule=tmp_path / "rule.json")


def test_labels_alone_and_a_few_rows_get_no_rule():
    with pytest.raises(InputError, match="score"):
        rule_of({"actual": [0, 1] * 50, "predicted": [0, 1, 1, 1] * 25})
    with pytest.raises(InputError, match="at least 30 rows"):
        rule_of(subscribers(size=25))


def test_a_project_keeps_the_rule_for_later_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALCORE_DATA", str(tmp_path))
    fitted = rule_of(subscribers(overconfident))
    weeks = [subscribers(overconfident, size=1_000, seed=seed) for seed in (1, 2)]
    evalcore.push(weeks[0], project="churn", run="first", rule=fitted)
    evalcore.push(weeks[1], project="churn", run="second")
    shown = evalcore.history("churn", metric="log_loss").to_frame()["value"]
    assert sorted(shown) == pytest.approx(sorted(value(week, "log_loss", rule=fitted) for week in weeks))


def text_of(result):
    return " ".join(str(result).split())


def test_a_rule_keeps_its_positive_class():
    with pytest.raises(InputError, match="flags “1”"):
        evalcore.evaluate(subscribers(size=200), rule=rule_of(subscribers()), positive=0)


def test_the_gain_is_scored_at_the_positive_rate_that_is_expected():
    document = rule_of(subscribers(), cost_fp=1, cost_fn=5, prevalence=0.02).to_dict()
    gain = document["gains"][-1]
    assert gain["after"] * 8_000 == pytest.approx(document["cost"])
    assert gain["after"] < gain["before"]


def test_an_objective_that_cannot_be_met_is_named_in_the_export():
    cautions = rule_of(subscribers(), min_recall=0.9, min_precision=0.9).to_dict()["cautions"]
    assert cautions[0].startswith("No threshold gives recall at least 90.0% and precision")


def test_a_rule_that_would_do_harm_says_so():
    table = subscribers()
    assert "clearly worse" in text_of(rule_of(table.assign(predicted=table.actual ^ (table.index % 20 == 0))))


@pytest.mark.parametrize(("biased_days", "method"), [(1_500, "shift"), (1_150, "none")])
def test_a_forecast_is_corrected_only_for_a_bias_that_lasts(biased_days, method):
    rng, days = np.random.default_rng(0), np.arange(1_500)
    level = 100 + 20 * np.sin(days / 9)
    table = pd.DataFrame(
        {"date": pd.date_range("2020-01-01", periods=1_500), "actual": level + rng.normal(0, 3, 1_500)}
    )
    fitted = rule_of(table.assign(forecast=level + 15 * (days < biased_days)))
    assert head_of(fitted)["calibration"]["method"] == method
    assert "a rule that the earlier ones fitted" in text_of(fitted)


def test_percentages_for_several_classes_are_probabilities():
    table = subscribers(multiclass)
    scaled = table.assign(**{name: 100 * table[name] for name in table.filter(like="prob_")})
    assert head_of(rule_of(scaled))["calibration"]["method"] == "none"
    assert value(scaled, "log_loss", rule=rule_of(scaled)) == pytest.approx(value(table, "log_loss"))


def test_thresholds_and_comparisons_say_that_a_rule_is_in_force(loans):
    table, _ = loans
    fitted = rule_of(table, cost_fp=10, cost_fn="loss")
    assert text_of(evalcore.evaluate(table, rule=fitted).best_threshold()).startswith("The rule costs")
    both = evalcore.compare(table.assign(other=table.score**2), model=["score", "other"], rule=fitted)
    assert "Only score is under a decision rule" in text_of(both)
