"""Many runs of one project: slow losses, luck, and labels that come late."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import evalcore
from evalcore.analysis.history.record import blank_record
from evalcore.analysis.history.reference import outcomes
from evalcore.analysis.history.timeline import Run, Timeline
from evalcore.analysis.history.trend import trend_of
from evalcore.analysis.requirements import unmet_by_challengers
from evalcore.present.sections.history import run_lines
from evalcore.view.view import View
from evalcore.workspace.access import LOCAL
from evalcore.workspace.projects.registry import the_projects
from evalcore.workspace.store import the_store


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALCORE_DATA", str(tmp_path / "data"))
    monkeypatch.delenv("EVALCORE_SERVER", raising=False)
    monkeypatch.delenv("EVALCORE_TOKEN", raising=False)


def week(seed, skill=2.0, size=3_000):
    rng = np.random.default_rng(seed)
    truth, ids = (rng.random(size) < 0.2) * 1, np.arange(size) + seed * size
    return pd.DataFrame({"id": ids, "actual": truth, "score": expit(rng.normal(size=size) + skill * truth - 1.5)})


def failure(frame, gate, **options):
    try:
        evalcore.push(frame, project="p", require=gate, **options)
    except evalcore.GateError as error:
        return str(error)
    return None


def year(values, error=0.025):
    def run(number, value):
        change = {"f1": {"figures": [0, -1, 1], "outcome": "unclear"}}
        figures = {"f1": [value, value - 1.96 * error, value + 1.96 * error]}
        record = blank_record() | {"units": 1_000, "key": "f1", "metrics": figures, "changes": change}
        return Run(str(number), f"w{number}", number, {}, record)

    return Timeline("p", View(), [run(*pair) for pair in enumerate(values)])


def test_steady_years_seldom_raise_an_alarm():
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(100):
        steady = year(rng.normal(0.65, 0.025, 52))
        alarms += bool({"better", "worse"} & set(outcomes(steady, "f1"))) or trend_of(steady, "f1").since is not None
    assert alarms <= 10


def test_a_trend_says_since_when_and_ends_with_a_recovery():
    values = [0.65] * 10 + [0.5] * 5
    trend = trend_of(year(values), "f1")
    assert (trend.direction, trend.since.name, trend.level) == ("worse", "w10", pytest.approx(0.5))
    assert [line[4] for line in run_lines(year(values), year(values).metric())[5:7]] == ["worse", "in line"]
    assert trend_of(year([*values, 0.65, 0.65]), "f1").direction == "steady"
    assert trend_of(year(values[:3]), "f1") is None


def test_a_slow_decline_is_named_and_fails_no_drop():
    failures = [failure(week(n, 2 - 0.04 * n), "no-drop", run=f"w{n}") for n in range(14)]
    assert not any(failures[:3])
    assert all(failures[-3:])
    history = evalcore.history("p").to_dict()
    assert history["trend"] == "worse"
    assert history["runs"][-1]["sentence"].startswith(f"Average precision has got worse since {history['since']}")


def test_a_lucky_first_week_sets_no_bar():
    weeks = sorted(map(week, range(12)), key=lambda frame: -evalcore.evaluate(frame).metric("average_precision").value)
    assert not any(failure(weeks[n], "no-drop") for n in (0, 5, 9, 2, 11, 6, 3, 8, 10))
    assert evalcore.history("p").to_dict()["trend"] == "steady"
    message = failure(weeks[7], "not-worse", margin="0.001")
    assert "the 9 runs from" in message
    assert "require no-drop" in message
    assert "is worse than the 10 runs" in failure(week(20, 1.2), "no-drop")


def test_small_losses_on_a_fixed_test_set_do_not_add_up():
    failures = [failure(week(0, 2 - 0.03 * n), "not-worse", run=f"v{n}") for n in range(6)]
    assert failures[:2] == [None, None]
    assert "worse than v0" in failures[-1]
    assert failure(week(0, 2.5), "not-worse", run="best") is None
    assert "worse than best" in failure(week(0, 2.2), "not-worse")


def test_no_drop_says_when_the_other_gate_fits():
    evalcore.push(week(0), project="p")
    assert "not-worse is the sharper gate" in " ".join(
        evalcore.push(week(0, 2.1), project="p", require="no-drop").notices
    )


def flagged_first(frame):
    is_labelled = (frame.score >= 0.5) | (np.arange(len(frame)) % 5 == 0)
    return frame.assign(actual=frame.actual.where(is_labelled))


def test_there_is_no_verdict_while_the_labelled_rows_are_a_biased_part():
    evalcore.push(week(0), project="p")
    assert "cannot be tested" in failure(flagged_first(week(1)), "no-drop", run="late")
    evalcore.push(week(2).assign(actual=lambda frame: frame.actual.where(frame.id % 2 == 0)), project="p")
    _, late, at_random = evalcore.history("p", metric="recall").to_dict()["runs"]
    assert late["change"] is None
    assert "lack a truth" in late["sentence"]
    assert at_random["change"] == "unclear"


def test_a_week_with_fuller_labels_takes_its_own_place_with_its_reviews():
    for number, frame in enumerate([week(0), flagged_first(week(1)), week(2)]):
        evalcore.push(frame, project="p", run=f"w{number}")
    store, project = the_store(), the_projects().find(LOCAL, "p")
    old = the_projects().runs(project)[1]["id"]
    store.review(LOCAL, old, [5], {"cause": "blur", "note": "seen"})
    evalcore.push(week(1)[::-1].reset_index(drop=True), project="p")
    runs = the_projects().runs(project)
    assert [run["title"] for run in runs] == ["w0", "w1", "w2"]
    assert evalcore.history("p").to_dict()["runs"][1]["rows"] == 3_000
    assert store.reviews(LOCAL, runs[1]["id"]) == {2_994: store.reviews(LOCAL, old)[5]}
    assert store.open(LOCAL, old).title == "w1 (fewer labels)"


def test_other_predictions_under_the_same_name_replace_nothing():
    evalcore.push(flagged_first(week(1)), project="p", run="w")
    evalcore.push(week(1, 2.2), project="p", run="w")
    assert len(evalcore.history("p").to_dict()["runs"]) == 2


def test_late_labels_may_come_in_a_file_of_their_own():
    frame = week(1)
    for truth in (flagged_first(frame).dropna(), frame[::2], frame):
        evalcore.push(frame[["id", "score"]], truth_file=truth[["id", "actual"]], project="p", run="w")
        assert evalcore.history("p").timeline.runs[-1].is_biased == (len(truth) not in (1_500, 3_000))
    assert [run["rows"] for run in evalcore.history("p").to_dict()["runs"]][-1] == 3_000
    assert len(evalcore.history("p").timeline.runs) == 2


def test_one_sudden_drop_dates_the_trend_from_itself():
    trend = trend_of(year([0.78, 0.78, 0.79, 0.79, 0.49]), "f1")
    assert (trend.since.name, trend.level) == ("w4", pytest.approx(0.49))


def test_no_drop_counts_skipped_rows_against_a_run_on_the_same_rows():
    frame = week(0)
    evalcore.push(frame, project="p")
    hard = frame[frame.actual == 1].nsmallest(40, "score").index
    assert "skipped 40 rows" in failure(frame.assign(score=frame.score.mask(frame.index.isin(hard))), "no-drop")


def test_no_gate_between_two_models_holds_on_biased_labels():
    frame = flagged_first(week(1)).rename(columns={"score": "old"})
    comparison = evalcore.compare(frame.assign(new=frame.old), model=["old", "new"]).models
    assert "cannot be tested" in unmet_by_challengers(comparison, "not-worse")[0]
