"""Run by tests/test_design.py, in a copy of the project that has the three modules of tests/survival."""

import json

import numpy as np
import pandas as pd
import pytest

import evalcore
from evalcore.cli import main
from evalcore.data.roles import Model, Roles
from evalcore.util.wording import number
from evalcore.view.view import View
from evalcore.workspace.access import Link
from tests.app.screen import cards_of, labelled, text_of
from tests.app.test_result_pages import PAGES, UNFOLDED, errors_of
from tests.saving import OWNER, save

ROLES = Roles(
    truth=("days",), models=(Model("old", prediction=("old",)), Model("new", prediction=("new",))), task="survival"
)
OPTIONS = ["--task", "survival", "--truth", "days"]


@pytest.fixture
def frame():
    """The old model is far off in the south, and the new one skips the first five rows."""
    rng, size = np.random.default_rng(0), 600
    region, days = rng.choice(["north", "south", "east"], size), rng.gamma(4, 50, size).round()
    return pd.DataFrame(
        {
            "patient_id": np.arange(size) // 2,
            "region": region,
            "days": days,
            "censored": (rng.random(size) < 0.3).astype(int),
            "old": (days + rng.normal(0, np.where(region == "south", 60, 10))).round(1),
            "new": np.where(np.arange(size) < 5, np.nan, days + rng.normal(0, 5, size)).round(1),
        }
    )


def hinge_mae(frame, model="old"):
    shortfall = frame.days - frame[model]
    return shortfall.abs().where(frame.censored == 0, shortfall.clip(lower=0)).mean()


def test_its_array_follows_the_rows(frame):
    def evaluated(**options):
        return evalcore.evaluate(frame, task="survival", truth="days", prediction="old", **options).to_dict()

    south = frame[frame.region == "south"]
    narrowed = evaluated(where="region=south")
    assert narrowed["censored"] == south.censored.sum()
    assert narrowed["metrics"]["hinge_mae"]["value"] == pytest.approx(hinge_mae(south))
    assert evaluated(by="region")["groups"]["south"]["metrics"]["hinge_mae"] == narrowed["metrics"]["hinge_mae"]
    patients = frame.groupby("patient_id")[["days", "old", "censored"]].max()
    assert evaluated(per_unit="max")["metrics"]["hinge_mae"]["value"] == pytest.approx(hinge_mae(patients))


def test_the_command_line(frame, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("EVALCORE_DATA", str(tmp_path / "data"))
    frame.to_csv(path := tmp_path / "times.csv", index=False)

    def run(command, *arguments, status=0):
        assert main([command, str(path), *OPTIONS, *arguments]) == status
        output = capsys.readouterr()
        return output.out or output.err

    one, both = ["--prediction", "old"], ["--model", "old", "--model", "new"]
    assert f"Hinge MAE is {number(hinge_mae(frame))}" in run("evaluate", *one)
    assert json.loads(run("evaluate", *one, "--json"))["task"] == "survival"
    assert "Where region = south" in run("findings", *one)
    assert json.loads(run("slices", *one, "--json"))["slices"][0]["where"] == ["region=south"]
    assert "Censored" in run("mistakes", *one, "--limit", "3")
    assert "new is better than old" in run("compare", *both, "--require", "better")
    assert "needs a score" in run("threshold", *one, status=2)
    assert "survival has no classes" in run("evaluate", *one, "--average", "micro", status=2)
    for rows in ([], ["--with-rows"]):
        run("report", *both, *rows, "-o", str(tmp_path / "report.html"))
        assert f"{frame.censored.sum()} times are censored." in (tmp_path / "report.html").read_text()
    run("push", *one, "--project", "times")
    assert json.loads(run("push", "--prediction", "new", "--project", "times", "--json"))["sentence"].count("better")


def test_a_file_without_its_column_is_refused(frame):
    with pytest.raises(evalcore.InputError, match="needs a column named “censored”"):
        evalcore.evaluate(frame.drop(columns="censored"), task="survival", truth="days", prediction="old")


@pytest.mark.parametrize("who", ["owner", "viewer", "viewer with rows"])
def test_every_page(open_app, store, frame, who):
    id = save(store, frame, roles=ROLES)
    link = store.share(OWNER, id, Link("Test", View(), columns=("region",), with_rows="rows" in who))
    query = {"e": id} if who == "owner" else {"link": link.token}
    choices = {"compare.rows": '"Rows it broke"'}
    apps = {page: open_app(page, state=UNFOLDED, **query, **choices) for page in PAGES}
    apps["groups"] = open_app("results/slices", **query, **{"slices.tab": '"By group"'})
    assert [error for app in apps.values() for error in errors_of(app)] == []
    assert cards_of(apps["results/overview"]) == {"Hinge MAE": number(hinge_mae(frame))}
    assert "region = south" in text_of(apps["results/slices"])
    assert "new is better than old" in text_of(apps["results/compare"])
    assert ("The model is off on" in text_of(apps["results/mistakes"])) == (who != "viewer")


def test_the_form_and_the_library_know_it(open_app, store, frame):
    id = save(store, frame, roles=ROLES)
    assert labelled(open_app("data/columns", e=id).selectbox, "Task").value == "survival"
    assert "Survival" in text_of(open_app("data/library"))
