"""Pushing runs to the data folder: what a project remembers, its gates and its link."""

import gzip
import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import evalcore
from evalcore.cli import main
from evalcore.view.view import View
from evalcore.workspace.access import LOCAL, DeniedError, Link, Visitor
from evalcore.workspace.files import Files
from evalcore.workspace.projects import links
from evalcore.workspace.projects.history import timeline
from evalcore.workspace.projects.registry import Projects, the_projects
from evalcore.workspace.store import Store, the_store
from tests import runs, simulated
from tests.saving import OWNER, STRANGER, save


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALCORE_DATA", str(tmp_path / "data"))
    monkeypatch.delenv("EVALCORE_SERVER", raising=False)
    return tmp_path / "data"


def week(seed, task="scores", size=3_000, **options):
    return runs.run(rng := np.random.default_rng(seed), runs.rows(rng, size), task, **options)


def history(**options):
    return evalcore.history("fraud", **options).to_dict()["runs"]


def test_the_commands_push_and_tell_the_history(tmp_path, capsys):
    for number, drop in enumerate((False, False, True, False)):
        path = simulated.written(week(number, size=6_000, drop=drop), tmp_path, f"week{number}.csv")
        assert main(["push", str(path), "--project", "fraud", "--tag", f"commit=c{number}", "--json"]) == 0
        assert "/overview?e=" in json.loads(capsys.readouterr().out)["url"]
    assert main(["history", "Fraud", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)["runs"]
    assert [(run["run"], run["change"]) for run in found] == [
        ("week0", None),
        ("week1", "unclear"),
        ("week2", "worse"),
        ("week3", "better"),
    ]
    assert found[3]["metrics"]["roc_auc"] == evalcore.evaluate(path).to_dict()["metrics"]["roc_auc"]
    assert "where region = south" in found[2]["sentence"]
    assert [one["status"] for run in found for one in run["slices"] if one["where"] == ["region=south"]] == [
        "new",
        "cured",
    ]
    assert main(["history", "fraud", "--metric", "recall", "--where", "region=south"]) == 0
    assert "worse" in capsys.readouterr().out
    assert history(where="region=south")[3]["rows"] == (week(3, size=6_000).region == "south").sum()
    assert main(["history", "other"]) == 2


def test_a_project_remembers_how_to_read_and_says_what_no_longer_fits():
    def odd(seed):
        return week(seed).rename(columns={"actual": "a", "score": "b"}).assign(c=0.5)

    evalcore.push(odd(0), project="fraud", truth="a", score="b", threshold=0.3, target="recall>=0.5", noun="payments")
    evalcore.push(odd(1), project="fraud")
    expected = evalcore.evaluate(week(1), threshold=0.3).metric("recall").value
    assert history()[1]["metrics"]["recall"]["value"] == expected
    assert the_projects().find(LOCAL, "fraud").view.nouns == "payments"
    for frame, said in (
        (odd(2).drop(columns="b"), "no column “b”"),
        (odd(2).assign(b=lambda f: 40 * f.b), "another scale"),
    ):
        with pytest.raises(evalcore.InputError, match=f"does not fit the project “fraud”.*{said}"):
            evalcore.push(frame, project="fraud")
    assert len(history()) == 2


def test_a_retried_push_makes_no_second_run(folder):
    assert evalcore.push(week(0), project="fraud") == evalcore.push(week(0), project="fraud")
    evalcore.push(week(0), project="fraud", run="again")
    assert [(run["run"], run["change"], run["paired"]) for run in history()] == [
        ("Run 1", None, False),
        ("again", "unclear", True),
    ]
    assert len(list(folder.glob("files/*.parquet"))) == 2


def test_a_run_that_failed_its_gate_is_no_baseline(tmp_path, capsys):
    rng = np.random.default_rng(0)
    good = runs.run(rng, rows := runs.rows(rng, 8_000))
    evalcore.push(good, project="fraud", require="not-worse")
    for said in ("worse than Run 1", "worse than Run 1.*The baseline is Run 1, since the runs after it failed"):
        with pytest.raises(evalcore.GateError, match=said):
            evalcore.push(runs.run(rng, rows, drop=True), project="fraud", require="not-worse")
    skipping = good.assign(score=good.score.where((good.score > 0.5) == good.actual))
    with pytest.raises(evalcore.GateError, match="skipped"):
        evalcore.push(skipping, project="fraud", require="not-worse")
    command = ["push", str(simulated.written(good, tmp_path, "@all.csv")), "--project", "fraud", "--markdown"]
    assert main([*command, "--require", "not-worse"]) == 0
    assert main([*command, "--require", "recall>=0.99"]) == 1
    assert "### fraud: \\@all\n\n**Gate failed.**" in capsys.readouterr().out
    with pytest.raises(evalcore.InputError, match="Cannot read the requirement"):
        evalcore.push(week(9), project="fraud", require="good")
    assert len(history()) == 5


def test_history_reads_no_rows(folder, monkeypatch):
    for seed in range(3):
        evalcore.push(week(seed), project="fraud")
    monkeypatch.delattr(Files, "table")
    store = Store(folder)
    assert [run.record["rows"] for run in timeline(store, Projects(store).find(LOCAL, "fraud")).runs] == [3_000] * 3


def test_a_run_dated_earlier_takes_its_place_and_changes_are_worked_out_again():
    evalcore.push(week(0, size=6_000, drop=True), project="fraud", date="2026-02-01")
    evalcore.push(week(1, size=6_000), project="fraud", date="2026-01-01")
    assert [(run["run"], run["change"]) for run in history()] == [("Run 2", None), ("Run 1", "worse")]


def test_one_link_follows_the_latest_run_with_only_the_chosen_columns():
    store = the_store()
    token = evalcore.push(week(0, size=6_000).drop(columns="region"), project="fraud", link=True).link.partition("=")[2]
    for seed, drop in ((1, False), (2, True)):
        address = evalcore.push(week(seed, size=6_000, drop=drop), project="fraud", link=True, tag={"secret": "s3"})
        assert address.link.endswith(token)
    page = gzip.decompress(links.brief(store, STRANGER, token)).decode()
    assert "Run 3 is worse than the 2 runs from Run 1 to Run 2" in page
    assert "south" not in page
    assert "secret" not in page
    opened = store.open(STRANGER, None, token)
    assert (opened.analysis(View()).other_columns, opened.audience.shows_rows) == (("device", "amount"), False)
    links.revoke(store, LOCAL, the_projects().find(LOCAL, "fraud").id, token)
    with pytest.raises(DeniedError):
        links.brief(store, STRANGER, token)


def test_an_evaluation_becomes_a_private_projects_first_run(folder):
    store, projects = the_store(), the_projects()
    id = save(store, week(0))
    store.remember_view(OWNER, id, View().with_threshold("score", "1", 0.2))
    project = projects.adopt(OWNER, id, "fraud")
    assert (project.view.thresholds, store.library(OWNER), projects.all(STRANGER)) == ((("", "1", 0.2),), [], [])
    for attempt in (projects.get, projects.delete, lambda *args: links.share(store, *args, Link("", View()))):
        with pytest.raises(DeniedError):
            attempt(STRANGER, project.id)
    with pytest.raises(evalcore.InputError, match="does not fit the project"):
        projects.adopt(OWNER, save(store, week(1, "regression")), "fraud")
    projects.delete(OWNER, project.id)
    assert (projects.all(OWNER), len(list(folder.glob("files/*.parquet")))) == ([], 1)


def test_a_local_push_joins_the_project_of_the_person_at_the_computer():
    person = Visitor.with_key("p" * 43, is_local=True)
    project = the_projects().adopt(person, save(the_store(), week(0), person), "fraud")
    evalcore.push(week(1), project="fraud")
    evalcore.push(week(1), project="churn")
    assert len(the_projects().runs(project)) == 2
    assert [one.name for one in the_projects().all(person)] == ["fraud", "churn"]
    assert the_projects().all(STRANGER) == []


def test_quotas_hold(monkeypatch):
    monkeypatch.setenv("EVALCORE_OWNER_QUOTA_MB", "1")
    with pytest.raises(evalcore.InputError, match="storage"):
        evalcore.push(week(0, size=80_000), project="fraud")
    assert the_projects().all(LOCAL) == []


def test_a_kill_in_the_middle_of_the_migration_loses_nothing(folder):
    shutil.copytree(Path(__file__).with_name("format_1"), folder)
    script = (
        "import os, sqlite3; from evalcore.workspace.store import the_store\n"
        "connect = sqlite3.connect\n"
        "def dying(*args, **options):\n"
        "    (db := connect(*args, **options)).execute('PRAGMA cache_size = 1')\n"
        "    db.set_trace_callback(lambda step: 'CREATE TABLE tokens' in step and os._exit(9))\n"
        "    return db\n"
        "sqlite3.connect = dying; the_store()"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    with closing(sqlite3.connect(folder / "evalcore.sqlite")) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (1,)
    store = Store(folder)
    (entry,) = store.library(OWNER)
    assert (len(store.reviews(OWNER, entry.id)), len(store.links(OWNER, entry.id))) == (1, 2)
    assert store.open(OWNER, entry.id).analysis(View(model="B")).metric("recall").value == pytest.approx(1 / 3)


def test_results_display_in_a_notebook_with_their_text_escaped():
    frame = simulated.binary().assign(actual=lambda rows: rows.actual.map({0: "<b>no", 1: "yes"}))
    for result in (evalcore.evaluate(frame, model="score_a", positive="yes"), evalcore.compare(frame, positive="yes")):
        page = result._repr_html_()
        assert all(part in page for part in ('class="answer"', 'class="tile"', 'class="matrix"', "&lt;b&gt;no"))
        assert not any(part in page for part in ("<script", "<html", "<b>no"))


def test_a_push_can_say_which_metric_judges_the_runs():
    evalcore.push(week(0), project="fraud", verdict_metric="f1")
    evalcore.push(week(1), project="fraud")
    assert evalcore.history("fraud").metric.key == "f1"
    with pytest.raises(evalcore.InputError, match="no metric “mae”"):
        evalcore.push(week(2), project="fraud", verdict_metric="mae")
    with pytest.raises(evalcore.InputError, match="Did you mean “score”"):
        evalcore.push(week(2), project="fraud", scor="x")
