"""A project's link keeps its rows, and lets nobody subtract one run from another down to a few people."""

import gzip
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import evalcore
from evalcore.reading.formats.source import Source
from evalcore.view.view import View
from evalcore.workspace.access import LOCAL, Link
from evalcore.workspace.projects import links
from evalcore.workspace.projects.pushing import push
from evalcore.workspace.projects.registry import Projects, the_projects
from evalcore.workspace.store import Store, the_store
from tests import runs
from tests.saving import OWNER, STRANGER
from tests.store.test_format_2 import RECORDED, RELEASED


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALCORE_DATA", str(tmp_path / "data"))
    monkeypatch.delenv("EVALCORE_SERVER", raising=False)
    return tmp_path / "data"


def week(seed, size=600, task="scores"):
    return runs.run(rng := np.random.default_rng(seed), runs.rows(rng, size), task)


def linked(frame, **options):
    return evalcore.push(frame, project="p", link=True, **options).link.partition("=")[2]


def pushed(frame, store=None, visitor=LOCAL, **options):
    source = Source.from_bytes("next.csv", frame.to_csv(index=False).encode())
    return push(store or the_store(), visitor, [source], {"project": "p"} | options, "", are_trusted=True)


def brief(token, store=None):
    return gzip.decompress(links.brief(store or the_store(), STRANGER, token)).decode()


def dashboard(token, store=None):
    return (store or the_store()).open(STRANGER, None, token).analysis(View())


def shown_run(token, store=None):
    return (store or the_store()).open(STRANGER, None, token).id


def test_a_link_keeps_its_filter_and_follows_the_threshold():
    token = linked(week(0), where="region=north")
    said = " ".join(pushed(week(1), where=["region=south"], threshold=0.3, link=True)["notices"])
    assert "keeps the rows that it was made for" in said
    north, south = ((week(1).region == region).sum() for region in ("north", "south"))
    assert (dashboard(token).view.where, dashboard(token).rows.size) == (("region=north",), north)
    page = brief(token)
    assert f"{north} rows where region = north" in page
    assert "threshold 0.3" in page
    assert (f">{north}<" in page, f">{south}<" in page) == (True, False)  # the table of runs


@pytest.mark.parametrize("change", [{"part": "all"}, {"per_unit": "mean"}])
def test_a_link_keeps_its_part_and_its_units(change):
    frame = week(0).assign(split=["train", "test"] * 300, patient=np.arange(600) // 6)
    token, project = linked(frame, unit="patient"), the_projects().find(LOCAL, "p")
    before = brief(token)
    the_projects().set_view(LOCAL, project.id, replace(project.view, **change))
    assert (dashboard(token).rows.size, brief(token)) == (300, before)


def test_a_released_link_is_pinned_to_what_it_showed(tmp_path):
    folder, token = shutil.copytree(RELEASED, tmp_path / "old"), RECORDED["project_link"]
    store = Store(folder)
    project = Projects(store).find(OWNER, "fraud")
    last = store.uploads(OWNER, Projects(store).runs(project)[-1]["id"])[0].source.path
    one_more = pd.concat([pd.read_csv(last), week(5, 1).assign(region="east")])
    pushed(one_more, store, OWNER, project="fraud", where=["region=east"])
    assert dashboard(token, store).view.where == ("region!=south",)
    assert dashboard(token, store).rows.size == RECORDED["links"][token]["rows"]


def test_a_link_has_its_projects_name_of_today():
    token = linked(week(0))
    the_projects().rename(LOCAL, the_projects().find(LOCAL, "p").id, "Card payments")
    assert "<title>Card payments" in brief(token)
    assert the_store().open(STRANGER, None, token).link.title == "Card payments"


def added(frame, count=1):
    return pd.concat([frame, week(99, count)[frame.columns]])


def with_cells(frame, count, **columns):
    frame = frame.copy()
    for name, edit in columns.items():
        frame.loc[100 : 99 + count, name] = edit(frame[name])
    return frame


def rescored(frame):
    return frame.assign(score=(0.8 * frame.score + np.random.default_rng(7).random(len(frame)) / 5).round(5))


FEW = {
    "one added": added,
    "nine added": lambda frame: added(frame, 9),
    "one removed": lambda frame: frame.drop(300),
    "three replaced": lambda frame: added(frame.drop([5, 200, 400]), 3),
    "one added, shuffled": lambda frame: added(frame).sample(frac=1, random_state=0),
    "one added, a new model": lambda frame: rescored(added(frame)),
    "one added, new ids, a new model": lambda frame: rescored(added(frame)).assign(id=range(601)),
    "one added, a column changed": lambda frame: rescored(added(frame)).assign(id=range(601), amount=range(601)),
    "seven truths": lambda frame: with_cells(frame, 7, actual=lambda truth: 1 - truth),
    "seven scores": lambda frame: with_cells(frame, 7, score=lambda score: 1 - score),
}


@pytest.mark.parametrize("edit", FEW.values(), ids=FEW)
def test_a_run_that_differs_in_a_few_rows_is_withheld(edit):
    token = linked(week(0))
    first = shown_run(token)
    assert "withholds the latest run, next" in " ".join(pushed(edit(week(0)))["notices"])
    assert shown_run(token) == first
    page = brief(token)
    assert ("withholds the latest run" in page, "Over time" in page) == (True, False)
    assert "withholds the latest run" in the_store().open(STRANGER, None, token).link.note
    assert pushed(week(1))["url"].endswith(shown_run(token))
    assert "The run before it is withheld" in brief(token)


@pytest.mark.parametrize("task", runs.TASKS)
@pytest.mark.parametrize("columns", [["region"], []])
def test_rows_without_ids_are_known_by_their_order(task, columns):
    def plain(seed):
        return week(seed, task=task).drop(columns=list({"id", "region", "device", "amount"} - set(columns)))

    token = linked(plain(0))
    first = shown_run(token)
    pushed(plain(0).drop([3, 300, 597]))
    assert shown_run(token) == first
    assert pushed(plain(1))["url"].endswith(shown_run(token))


def test_one_more_unit_counts_as_one_however_many_rows_it_has():
    frame = week(0).assign(patient=np.arange(600) // 20)
    token = linked(frame[:580], unit="patient")
    pushed(frame)
    assert dashboard(token).rows.size == 580


def test_a_run_is_held_against_all_that_was_shown_even_once_that_is_deleted():
    token = linked(week(0))
    first = shown_run(token)
    second = pushed(week(1))["url"]
    the_store().delete(LOCAL, first)
    pushed(week(0).drop(300))
    assert second.endswith(shown_run(token))
    new = links.share(the_store(), LOCAL, the_projects().find(LOCAL, "p").id, Link("p", View()))
    assert dashboard(new.token).rows.size == 599


def test_small_additions_are_shown_once_they_come_to_ten():
    whole = week(0, 612)[["id", "actual", "score"]]
    token, sizes = linked(whole[:600]), []
    for size in (604, 608, 612):
        pushed(whole[:size])
        sizes.append(dashboard(token).rows.size)
    assert sizes == [600, 600, 612]


@pytest.mark.parametrize("rare", ["south", "a new region"])
def test_a_large_addition_with_a_few_in_one_group_loses_that_column(rare):
    token = linked(week(0).drop(columns="amount"))
    more = week(1, 200).assign(region=["north"] * 198 + [rare] * 2)
    said = pushed(pd.concat([week(0), more]).drop(columns="amount"))["notices"]
    assert "withholds the groups of “region”" in " ".join(said)
    assert (dashboard(token).rows.size, dashboard(token).other_columns) == (800, ("device",))
    assert "withholds the groups of “region”" in brief(token)


@pytest.mark.parametrize("task", runs.TASKS)
def test_a_new_model_and_fresh_rows_update_the_link_in_full(task):
    rng = np.random.default_rng(0)
    rows = runs.rows(rng, 600)
    token = linked(runs.run(rng, rows, task))
    for frame in (runs.run(rng, rows, task), week(1, 600, task), week(2, 603, task).assign(id=range(603))):
        assert pushed(frame)["url"].endswith(shown_run(token))
        assert dashboard(token).other_columns == ("region", "device", "amount")
    assert "withh" not in brief(token).partition("<script")[0]


def test_a_brief_names_the_run_whose_figures_it_gives(monkeypatch):
    token, store = linked(week(0, 500)), the_store()
    load = store._loaded
    with store.database.writing() as db:
        db.execute("UPDATE project_links SET brief_stamp = NULL")

    def pushed_meanwhile(*arguments):
        monkeypatch.setattr(store, "_loaded", load)
        pushed(week(1, 700))
        return load(*arguments)

    monkeypatch.setattr(store, "_loaded", pushed_meanwhile)
    page = brief(token)
    assert ("500 rows" in page, "The latest run is Run 1" in page, "Over time" in page) == (True, True, False)
    assert "700 rows" in brief(token)
