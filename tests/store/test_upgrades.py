"""Bringing a folder to today's format, on any SQLite, and finishing what a kill interrupted."""

import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from evalcore import InputError
from evalcore.data.roles import Roles
from evalcore.present.sections.history import day_text
from evalcore.reading.assemble import assemble
from evalcore.view.view import View
from evalcore.workspace import briefs
from evalcore.workspace.access import Link
from evalcore.workspace.migrations import MIGRATIONS
from evalcore.workspace.projects.history import timeline
from evalcore.workspace.projects.registry import Projects
from evalcore.workspace.store import Store
from tests import simulated
from tests.saving import OWNER, save

HERE = Path(__file__).parent


def dump(path):
    with closing(sqlite3.connect(path)) as db:
        return [*db.execute("PRAGMA user_version"), *db.iterdump()]


@pytest.mark.parametrize("version", [1, 2])
def test_the_database_is_copied_aside_before_a_migration_and_the_copy_does_not_linger(tmp_path, version, caplog):
    folder = shutil.copytree(HERE / f"format_{version}", tmp_path / "data")
    Store(folder)
    copy = folder / f"evalcore.format-{version}.sqlite"
    assert str(copy) in caplog.text
    Store(folder)
    assert dump(copy) == dump(shutil.copy(HERE / f"format_{version}" / "evalcore.sqlite", tmp_path))
    assert copy.stat().st_mode & 0o077 == 0
    os.utime(copy, (0, copy.stat().st_mtime - 31 * 86_400))
    Store(folder)
    assert [path.name for path in folder.glob("*.sqlite")] == ["evalcore.sqlite"]


def test_the_released_steps_give_the_released_tables(tmp_path):
    def tables(db):
        return sorted(" ".join(sql.split()) for (sql,) in db.execute("SELECT sql FROM sqlite_master WHERE sql > ''"))

    released = shutil.copy(HERE / "format_2" / "evalcore.sqlite", tmp_path)
    with closing(sqlite3.connect(":memory:")) as new, closing(sqlite3.connect(released)) as old:
        new.executescript(";".join(MIGRATIONS[0] + MIGRATIONS[1]))
        assert tables(new) == tables(old)


def test_no_step_needs_more_than_sqlite_3_26():
    too_new = re.compile(r"ALTER TABLE \w+ DROP|\biif\(|\bRETURNING\b|\bSTRICT\b|->", re.IGNORECASE)
    assert [statement for step in MIGRATIONS for statement in step if too_new.search(statement)] == []


def test_a_fault_of_sqlite_is_not_blamed_on_the_disk(tmp_path, monkeypatch):
    store = Store(tmp_path)
    with pytest.raises(InputError, match=r"SQLite 3\.\S+ refused a statement"), store.database.reading() as db:
        db.execute("SELECT a_later_function()")
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 22, 0))
    with pytest.raises(InputError, match=r"needs SQLite 3\.26"):
        Store(tmp_path)


def test_a_folder_with_a_run_at_the_end_of_time_opens(tmp_path):
    folder = shutil.copytree(HERE / "format_2", tmp_path / "data")
    with closing(sqlite3.connect(folder / "evalcore.sqlite")) as db, db:
        db.execute("UPDATE runs SET moment = 253402300800 WHERE rowid = 1")
    store = Store(folder)
    days = [day_text(run.moment) for run in timeline(store, Projects(store).find(OWNER, "fraud")).runs]
    assert days == ["2026-03-09", "2026-03-16", "9999-01-01"]


@pytest.mark.parametrize("others", [0, 1])
def test_a_kill_between_deleting_the_files_and_the_commit_is_finished_at_the_next_start(tmp_path, others):
    id, *kept = (save(Store(tmp_path), simulated.binary()) for _ in range(1 + others))
    script = (
        "import os, pathlib, sqlite3, sys; from evalcore.workspace.store import Store; from tests.saving import OWNER\n"
        "store, connect = Store(pathlib.Path(sys.argv[1])), sqlite3.connect\n"
        "def dying(*args, **options):\n"
        "    (db := connect(*args, **options)).set_trace_callback(lambda step: step == 'COMMIT' and os._exit(9))\n"
        "    return db\n"
        "sqlite3.connect = dying; store.delete(OWNER, sys.argv[2])"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path, id], cwd=HERE.parent.parent).returncode == 9
    assert [entry.id for entry in Store(tmp_path).library(OWNER)] == kept
    assert len(list(tmp_path.glob("files/*"))) == 2 * others


def test_no_link_is_made_from_two_readings(tmp_path, monkeypatch):
    store, write_brief = Store(tmp_path), briefs.brief_html
    id = save(store, simulated.binary())

    def changed_meanwhile(*arguments):
        saved = store.uploads(OWNER, id)
        store.change(OWNER, id, saved, saved, assemble([saved[0].table], Roles(positive="0")))
        return write_brief(*arguments)

    monkeypatch.setattr(briefs, "brief_html", changed_meanwhile)
    with pytest.raises(InputError, match="changed while its link was being made"):
        store.share(OWNER, id, Link("T", View()))
    assert store.links(OWNER, id) == []
