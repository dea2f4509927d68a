"""Quantiles, bands, series in time and heavy tails."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from evalcore import AmbiguousError, InputError, compare, evaluate, report
from evalcore.data.roles import Roles
from evalcore.examples import FOLDER
from evalcore.reading.assemble import assemble
from tests import simulated

DEMAND = pd.read_csv(FOLDER / "demand.csv")
PLAIN = DEMAND[["p10", "p50", "p90", "actual"]]
INSIDE = DEMAND.actual.between(DEMAND.p10, DEMAND.p90).mean()


@pytest.mark.parametrize(
    ("names", "level"),
    [
        ("p10 p50 p90 actual", 0.8),
        ("yhat_lower yhat yhat_upper y", 0.8),
        ("AutoARIMA-lo-95 AutoARIMA AutoARIMA-hi-95 y", 0.95),
        ("NHITS-lo-90 NHITS-median NHITS-hi-90 y", 0.9),
        ("p10 p50 p90 riders", 0.8),
        ("0.1 0.5 0.9 target", 0.8),
        ("0.1 mean 0.9 target", 0.8),
        ("q0.05 q0.5 q0.95 y_true", 0.9),
        ("pred_q05 pred_q50 pred_q95 y_true", 0.9),
        ("quantile_0.025 quantile_0.5 quantile_0.975 observed", 0.95),
        ("sales_p10 sales_p50 sales_p90 actual", 0.8),
        ("lower prediction upper actual", None),
        ("lower_bound forecast upper_bound actual", None),
        ("lwr fit upr actual", None),
    ],
)
def test_bands_are_read_as_their_writers_name_them(names, level):
    result = evaluate(PLAIN.set_axis(names.split(), axis=1))
    assert result.metric("coverage").value == pytest.approx(INSIDE)
    assert result.metric("mae").value == pytest.approx((PLAIN.actual - PLAIN.p50).abs().mean())
    assert result.analysis.catalogue["coverage"].aim == level


def test_a_stated_level_holds_and_saved_roles_read_the_same():
    dataset = evaluate(
        DEMAND.rename(columns={"p10": "yhat_lower", "p50": "yhat", "p90": "yhat_upper"}), level=0.95
    ).analysis.dataset
    again = assemble(dataset.files, Roles.from_dict(json.loads(json.dumps(dataset.roles.to_dict()))), asks=False)
    assert (list(again.model(None).quantiles), again.reading) == ([0.025, 0.975], dataset.reading)


def test_models_with_and_without_a_band_are_rivals():
    frame = PLAIN.set_axis(["A-lo-80", "A", "A-hi-80", "y"], axis=1)
    frame = frame.assign(**{"B-lo-80": frame.A * 0.9, "B": frame.A * 1.001, "B-hi-80": frame.A * 1.1})
    found = compare(frame, verdict_metric="coverage").to_dict()
    assert (list(found["models"]), found["pairs"][0]["outcome"]) == (["A", "B"], "better")
    assert list(compare(frame.assign(pred_c=frame.A + 5)).to_dict()["models"]) == ["A", "B", "pred_c"]


def test_nixtlas_models_need_no_band_and_a_days_low_and_high_are_none():
    frame = DEMAND.set_axis(["ds", "cutoff", "unique_id", "Naive", "AutoETS", "Theta", "y"], axis=1)
    assert list(compare(frame).to_dict()["models"]) == ["Naive", "AutoETS", "Theta"]
    assert (
        "coverage" not in evaluate(PLAIN.set_axis(["low", "predicted", "high", "actual"], axis=1)).to_dict()["metrics"]
    )
    assert evaluate(PLAIN[["p90", "actual"]], quantile={0.9: "p90"}).metric("pinball").value > 0


def test_inputs_that_look_like_quantiles_leave_a_classifier_alone():
    frame = simulated.binary().drop(columns="score_b")
    frame = frame.assign(latency_p10=frame.amount, latency_p50=frame.amount + 1, latency_p90=frame.amount + 2)
    assert evaluate(frame).to_dict()["task"] == "binary"
    assert (
        evaluate(
            frame.assign(score_a_lower=frame.score_a / 2, score_a_upper=frame.score_a**0.5), score="score_a"
        ).to_dict()["task"]
        == "binary"
    )


def test_the_naive_forecast_follows_the_calendar_through_gaps_and_any_order():
    frame = DEMAND[DEMAND.date != "2026-02-11"].drop(index=[20, 300]).sample(frac=1, random_state=0)
    earlier = frame.assign(date=(pd.to_datetime(frame.date) + pd.Timedelta(days=7)).dt.strftime("%Y-%m-%d"))
    both = frame.merge(earlier, on=["date", "station"], suffixes=("", "_naive"))
    expected = (both.actual - both.p50).abs().mean() / (both.actual - both.actual_naive).abs().mean()
    found = evaluate(frame).to_dict()
    assert (found["season"], found["metrics"]["relative_mae"]["value"]) == (7, pytest.approx(expected))
    assert list(found["horizons"]) == list("1234567")


@pytest.mark.parametrize(("step", "season"), [("h", 24), ("15min", 96), ("B", 5), ("MS", 12), ("ME", 12), ("W", 52)])
def test_each_calendar_has_its_season(step, season, tmp_path):
    rng = np.random.default_rng(0)
    truth = 100 + np.resize(rng.normal(0, 20, season), 300) + rng.normal(size=300)
    frame = pd.DataFrame(
        {"when": pd.date_range("2000-01-03", periods=300, freq=step), "actual": truth, "forecast": truth + 2}
    )
    for data in (frame, simulated.written(frame, tmp_path)):
        assert evaluate(data).metric("relative_mae").value == pytest.approx(
            2 / np.abs(truth[season:] - truth[:-season]).mean()
        )


def test_beating_only_the_mean_is_no_skill_if_the_naive_forecast_was_known_in_time():
    frame = DEMAND[["date", "station", "actual"]].assign(forecast=DEMAND.groupby("station").actual.transform("mean"))
    cutoff = (pd.to_datetime(frame.date) - pd.Timedelta(days=1)).dt.strftime("%Y-%m-%d")
    first = evaluate(frame.assign(cutoff=cutoff)).findings().to_dict()["findings"][0]
    assert first["sentence"].startswith("The model is no better than guessing the value 7 days earlier")
    assert "no_skill" not in [finding["kind"] for finding in evaluate(frame).findings().to_dict()["findings"]]


def test_dated_rows_are_no_forecast_unless_they_form_series():
    assert "relative_mae" not in evaluate(simulated.regression(), model="pred_a").to_dict()["metrics"]
    with pytest.raises(AmbiguousError, match="--series"):
        evaluate(simulated.regression(), model="pred_a", time="day")
    with pytest.raises(InputError, match="must hold dates or numbers"):
        evaluate(DEMAND, time="station")


def test_errors_that_follow_each_other_widen_intervals_and_tests():
    rng = np.random.default_rng(0)
    a, b = lfilter([1], [1, -0.8], rng.normal(size=(2, 2_000)))
    frame = pd.DataFrame(
        {"t": range(2_000), "actual": (truth := rng.normal(100, 9, 2_000)), "pred_a": truth + a, "pred_b": truth + b}
    )
    timed, alone = (compare(frame, time=time).to_dict() for time in ("t", "none"))
    for part in (lambda d: d["models"]["pred_a"]["metrics"], lambda d: d["pairs"][0]["differences"]):
        wide, narrow = (part(found)["bias"]["high"] - part(found)["bias"]["low"] for found in (timed, alone))
        assert wide / narrow == pytest.approx(3, rel=0.25)  # the root of 1.8 / 0.2


def test_a_fault_in_the_same_hours_of_every_day_is_found():
    rng = np.random.default_rng(0)
    times = pd.date_range("2026-01-01", periods=24 * 60, freq="h")
    spread = np.where(times.hour < 6, 2.0, 1.0)
    truth = rng.normal(100, 9, len(times))
    errors = lfilter([1], [1, -0.8], rng.normal(size=len(times))) * spread
    frame = pd.DataFrame({"time": times, "hour": times.hour, "actual": truth, "prediction": truth + errors})
    assert "hour" in evaluate(frame).slices().description[0]
    assert "no all-clear" in str(evaluate(frame.assign(prediction=truth + errors / spread)).weak_slices())


def test_a_band_that_fails_on_one_side_is_not_called_narrow():
    middle = np.random.default_rng(0).normal(100, 9, 2_000)
    truth = middle + np.random.default_rng(1).normal(size=2_000)

    def finding(low, high):
        frame = pd.DataFrame({"actual": truth, "p10": middle + low, "p50": middle, "p90": middle + high})
        return str(evaluate(frame).findings())

    assert "fails on one side" in finding(-3, 0.2)
    assert "too narrow" in finding(-0.5, 0.5)


def test_the_biggest_station_is_not_blamed_for_being_big():
    result = evaluate(DEMAND)
    assert (result.slices().description[0], result.slices().kind[0]) == ("station = Airport", "relative error")
    assert "given as a share" in str(result.weak_slices())
    assert "wrong_band" in [finding["kind"] for finding in result.findings().to_dict()["findings"]]


def test_only_a_report_with_rows_draws_the_series(tmp_path):
    for with_rows in (False, True):
        report(evaluate(DEMAND), tmp_path / "r.html", with_rows=with_rows)
        assert ("Actual against forecast" in (tmp_path / "r.html").read_text()) == with_rows


def test_a_few_wild_rows_take_the_upper_end_off_the_squared_error(tmp_path):
    frame = simulated.regression().drop(columns="pred_b")
    assert evaluate(frame).metric("mse").high is not None
    frame.loc[[4, 16], "pred_a"] += [600, 500]
    result = evaluate(frame, by="region", target="mse<=5000")
    found = json.loads(json.dumps(result.to_dict(), allow_nan=False))["metrics"]
    assert (found["mse"]["high"], found["rmse"]["high"], found["r2"]["low"]) == (None, None, None)
    assert found["mae"]["high"] is not None
    assert all(
        part in " ".join(str(result).split())
        for part in ("See rows 5 and 17", "or more", "Go by MAE", "too close to call")
    )
    report(result, tmp_path / "r.html")
    assert "rows 5 and 17" not in (tmp_path / "r.html").read_text()
