"""A folder that an earlier release wrote keeps opening, with the figures that this release gave."""

import gzip
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from evalcore.analysis.errors.reviews import Review
from evalcore.workspace.projects import links
from evalcore.workspace.projects.history import timeline
from evalcore.workspace.projects.registry import Projects
from evalcore.workspace.store import Store
from tests.saving import OWNER, STRANGER
from tests.store.write_format_2 import figures

RELEASED = Path(__file__).with_name("format_2")
RECORDED = json.loads(RELEASED.with_suffix(".json").read_text())


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(RELEASED, tmp_path / "data")


def assert_as_recorded(today, recorded):
    for key, values in recorded.items():
        if key == "average_precision":  # its interval has since been widened for a handful of positives
            (value, low, high), (old_value, old_low, old_high) = today[key], values
            assert value == pytest.approx(old_value)
            assert old_low - 0.03 < low <= old_low + 1e-9 and old_high - 1e-9 <= high < old_high + 0.03
        else:
            assert today[key] == pytest.approx(values), key


def test_evaluations_keep_their_figures_reviews_and_pictures(folder):
    store = Store(folder)
    assert {entry.id for entry in store.library(OWNER)} == RECORDED["evaluations"].keys()
    for id, recorded in RECORDED["evaluations"].items():
        assert_as_recorded(figures(store.open(OWNER, id), store.last_view(OWNER, id)), recorded)
    assert store.reviews(OWNER, RECORDED["scores"]) == dict.fromkeys(
        (3, 7),
        Review("wrong label", "Checked twice", "1"),  # saved as "Wrong label", which is the same cause
    )
    assert len(store.open(OWNER, RECORDED["pictures"]).dataset.pictures.album.names) == 12


def test_links_keep_their_figures_and_their_terms(folder):
    store, with_rows = Store(folder), []
    for token, recorded in RECORDED["links"].items():
        opened = store.open(STRANGER, None, token)
        assert_as_recorded(figures(opened, opened.audience.start), recorded)
        assert f"{recorded['rows']} rows where" in gzip.decompress(links.brief(store, STRANGER, token)).decode()
        with_rows.append(opened.audience.shows_rows)
    assert with_rows == [True, False, False]


@pytest.mark.parametrize("from_rows", [False, True])
def test_a_project_keeps_its_history(folder, from_rows):
    if from_rows:
        with closing(sqlite3.connect(folder / "evalcore.sqlite")) as db, db:
            db.execute("DELETE FROM records")
    store = Store(folder)
    history = timeline(store, Projects(store).find(OWNER, "fraud"))
    assert [run.name for run in history.runs] == list(RECORDED["runs"])
    for run in history.runs:
        assert_as_recorded({"rows": run.record["rows"]} | run.record["metrics"], RECORDED["runs"][run.name])
