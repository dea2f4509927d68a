"""A data folder that is damaged, incomplete, shared with other files or on a full disk loses nothing."""

import json
import os
import shutil
import sqlite3
import stat
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import pytest

from evalcore import InputError
from evalcore.data.roles import Roles
from evalcore.reading.assemble import assemble
from evalcore.view.view import View
from evalcore.workspace.access import DeniedError, Link
from evalcore.workspace.store import Store
from tests import simulated
from tests.saving import OWNER, STRANGER, as_upload, save


def contents(folder):
    return {path.name: path.read_bytes() for path in (folder / "files").iterdir()}


@pytest.mark.parametrize("content", [None, b"", b"not a database" * 500], ids=["missing", "empty", "damaged"])
def test_without_its_database_the_store_refuses_to_start_and_deletes_nothing(tmp_path, content):
    id, database = save(Store(tmp_path), simulated.binary()), tmp_path / "evalcore.sqlite"
    kept, backup = contents(tmp_path), database.read_bytes()
    database.unlink() if content is None else database.write_bytes(content)
    for _ in range(2):
        with pytest.raises(InputError, match=r"evalcore\.sqlite"):
            Store(tmp_path)
    assert contents(tmp_path) == kept
    database.write_bytes(backup)
    assert Store(tmp_path).open(OWNER, id).title == "Test"


def test_without_its_files_the_store_refuses_to_start(tmp_path):
    save(Store(tmp_path), simulated.binary())
    shutil.rmtree(tmp_path / "files")
    with pytest.raises(InputError, match="holds none of them"):
        Store(tmp_path)


def test_an_older_database_deletes_no_newer_upload(tmp_path):
    store, database = Store(tmp_path), tmp_path / "evalcore.sqlite"
    save(store, simulated.binary())
    older = database.read_bytes()
    save(store, simulated.regression())
    kept = contents(tmp_path)
    database.write_bytes(older)
    Store(tmp_path)
    assert contents(tmp_path) == kept


def test_other_peoples_files_stay(tmp_path):
    (tmp_path / "files").mkdir()
    own = dict.fromkeys(["mine.parquet", "notes.original", "a.part", "b.pending"], b"mine")
    for name, content in own.items():
        (tmp_path / "files" / name).write_bytes(content)
    store = Store(tmp_path)
    store.delete(OWNER, save(store, simulated.binary()))
    assert contents(tmp_path) == own


@pytest.mark.parametrize("fault", ["cut", "one byte", "missing"])
def test_a_damaged_file_is_named_and_can_be_deleted(tmp_path, fault):
    id = save(Store(tmp_path), simulated.binary())
    (path,) = tmp_path.glob("files/*.parquet")
    content = bytearray(path.read_bytes())
    content[len(content) * 2 // 3] ^= 1
    path.unlink() if fault == "missing" else path.write_bytes(content[:500] if fault == "cut" else content)
    store = Store(tmp_path)
    with pytest.raises(InputError, match="damaged or missing"):
        store.open(OWNER, id)
    store.delete(OWNER, id)
    assert (store.library(OWNER), contents(tmp_path)) == ([], {})


def test_the_names_of_new_files_reach_the_disk(tmp_path, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor)))
    save(Store(tmp_path), simulated.binary())
    assert (tmp_path / "files").stat().st_ino in [found.st_ino for found in synced if stat.S_ISDIR(found.st_mode)]


@pytest.fixture
def small_disk(tmp_path):
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", tmp_path], capture_output=True).returncode:
        pytest.skip("needs the right to mount")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_a_full_disk_can_still_start_revoke_and_delete(small_disk):
    def fill():
        with suppress(OSError), (small_disk / "filler").open("ab", buffering=0) as file:
            while True:
                file.write(b"x" * 1024)

    store = Store(small_disk)
    id = save(store, simulated.binary(20))
    link = store.share(OWNER, id, Link("T", View()))
    fill()
    store = Store(small_disk)
    store.revoke(OWNER, id, link.token)
    with pytest.raises(DeniedError):
        store.open(STRANGER, None, link.token)
    fill()
    store.delete(OWNER, id)
    assert store.library(OWNER) == []


def test_a_removed_file_stays_while_a_link_needs_it(tmp_path):
    store, frame = Store(tmp_path), simulated.binary()
    uploads = [as_upload(frame.drop(columns="score_b")), as_upload(frame[["id", "score_b"]], "b.csv")]
    id = store.save(OWNER, "T", uploads, assemble([upload.table for upload in uploads], Roles()))
    link, saved = store.share(OWNER, id, Link("T", View())), store.uploads(OWNER, id)
    store.change(OWNER, id, saved, saved[:1], assemble([saved[0].table], Roles()))
    reopened = Store(tmp_path)
    assert len(reopened.open(OWNER, id).dataset.models) == 1
    assert len(reopened.open(STRANGER, None, link.token).dataset.models) == 2
    reopened.revoke(OWNER, id, link.token)
    assert len(contents(tmp_path)) == 2


def test_a_link_of_format_1_stops_offering_ids(tmp_path):
    shutil.copytree(Path(__file__).with_name("format_1"), folder := tmp_path / "store")
    with closing(sqlite3.connect(folder / "evalcore.sqlite")) as db, db:
        db.execute("UPDATE links SET is_revoked = 0, terms = json_set(terms, '$.columns', NULL, '$.view', json('{}'))")
        token = db.execute("SELECT token FROM links").fetchone()[0]
    opened = Store(folder).open(STRANGER, None, token)
    assert "suspect" in opened.dataset.other_columns
    assert not opened.audience.shows_rows
    assert "suspect" not in opened.analysis(View()).other_columns


def test_what_was_saved_in_format_1_goes_on_skipping_unanswered_rows(tmp_path):
    shutil.copytree(Path(__file__).with_name("format_1"), folder := tmp_path / "store")
    Store(folder)
    with closing(sqlite3.connect(folder / "evalcore.sqlite")) as db:
        stored = db.execute("SELECT roles FROM evaluations UNION ALL SELECT roles FROM links").fetchall()
    assert {Roles.from_dict(json.loads(roles)).unanswered for (roles,) in stored} == {"skip"}
