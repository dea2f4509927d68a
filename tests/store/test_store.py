import errno
import gc
import os
import shutil
import sqlite3
import subprocess
import sys
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from evalcore import InputError, evaluate
from evalcore.analysis.errors.reviews import Review
from evalcore.present.as_json import evaluation_json
from evalcore.reading.assemble import assemble
from evalcore.view.view import View
from evalcore.workspace import memory
from evalcore.workspace.access import DeniedError, Link, SignInError, Visitor
from evalcore.workspace.store import Store
from tests import simulated
from tests.saving import OWNER, STRANGER, as_upload, save

ROOT = Path(__file__).parents[2]


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path)


def data_files(folder):
    return sorted(path.name for path in (folder / "files").glob("*"))


@pytest.mark.parametrize("task", simulated.TABLES)
def test_a_restart_gives_the_same_results(store, tmp_path, task):
    id = save(store, simulated.TABLES[task]())
    before, after = (evaluation_json(one.open(OWNER, id).analysis(View())) for one in (store, Store(tmp_path)))
    assert before == after


def test_only_the_owner_can_do_anything_by_id(store):
    id = save(store, simulated.binary())
    link = store.share(OWNER, id, Link("Title", View()))
    upload = store.uploads(OWNER, id)[0]
    for attempt in (
        lambda: store.open(STRANGER, id),
        lambda: store.open(STRANGER, None, id),
        lambda: store.uploads(STRANGER, id),
        lambda: store.rename(STRANGER, id, "Mine"),
        lambda: store.delete(STRANGER, id),
        lambda: store.links(STRANGER, id),
        lambda: store.share(STRANGER, id, Link("Title", View(), with_rows=True)),
        lambda: store.revoke(STRANGER, id, link.token),
        lambda: store.reviews(STRANGER, id),
        lambda: store.review(STRANGER, id, [0], {"cause": "x"}),
        lambda: store.change(STRANGER, id, [upload], [upload], store.open(OWNER, id).dataset),
    ):
        with pytest.raises(DeniedError):
            attempt()
    assert store.library(STRANGER) == []
    assert [entry.title for entry in store.library(OWNER)] == ["Test"]


def test_a_link_ends_when_revoked_or_expired_even_with_the_data_in_memory(store):
    id = save(store, simulated.binary())
    revoked, expired = (store.share(OWNER, id, Link("T", View(), expires=end)) for end in (None, time.time() - 1))
    assert store.open(STRANGER, None, revoked.token).dataset is store.open(OWNER, id).dataset
    store.revoke(OWNER, id, revoked.token)
    for link in (revoked, expired):
        with pytest.raises(DeniedError):
            store.open(STRANGER, None, link.token)


def test_a_link_keeps_the_models_it_was_made_with(store):
    frame = simulated.binary()
    id = save(store, frame.drop(columns="score_b"))
    link = store.share(OWNER, id, Link("T", View()))
    uploads = [*store.uploads(OWNER, id), as_upload(frame[["id", "score_b"]], "b.csv")]
    dataset = assemble([upload.table for upload in uploads], store.open(OWNER, id).dataset.roles)
    store.change(OWNER, id, uploads[:1], uploads, dataset)
    with pytest.raises(InputError, match="another tab"):
        store.change(OWNER, id, uploads[:1], uploads, dataset)
    assert len(store.open(OWNER, id).dataset.models) == 2
    assert len(store.open(STRANGER, None, link.token).dataset.models) == 1


def test_the_allow_list_holds_for_uploads_and_restricted_links(store, monkeypatch):
    monkeypatch.setenv("EVALCORE_ALLOWED_USERS", "example.org, guest@example.net")
    allowed = [
        Visitor.signed_in({"sub": "1", "email": email, "email_verified": True})
        for email in ("A@Example.org", "guest@example.net")
    ]
    refused = [
        Visitor.signed_in({"sub": "2", "email": email, "email_verified": True})
        for email in ("a@example.net", "a@notexample.org", "example.org@example.com", "example.org", None)
    ]
    id = save(store, simulated.binary(), allowed[0])
    link = store.share(allowed[0], id, Link("T", View(), needs_sign_in=True))
    assert store.open(allowed[1], None, link.token).title == "T"
    for visitor in (*refused, STRANGER):
        with pytest.raises(SignInError):
            store.open(visitor, None, link.token)
    with pytest.raises(SignInError):
        save(store, simulated.binary(), refused[0])


GOOGLE = {"iss": "https://accounts.google.com", "email_verified": True}


@pytest.mark.parametrize(
    ("claims", "is_allowed"),
    [
        ({}, False),
        ({"email_verified": False}, False),
        ({"email_verified": "true"}, True),
        ({"xms_edov": True}, True),
        ({"xms_edov": False}, False),
        ({"xms_edov": "0", "email_verified": True}, False),
        (GOOGLE, False),
        (GOOGLE | {"hd": "example.net"}, False),
        (GOOGLE | {"hd": "example.org"}, True),
        (GOOGLE | {"email": "guest@gmail.com"}, True),
    ],
)
def test_an_address_counts_only_where_the_provider_vouches_for_it(monkeypatch, claims, is_allowed):
    monkeypatch.setenv("EVALCORE_ALLOWED_USERS", "example.org, guest@gmail.com")
    assert Visitor.signed_in({"iss": "issuer", "sub": "1", "email": "a@example.org"} | claims).may_upload is is_allowed


def test_deleting_leaves_nothing_on_disk(store, tmp_path):
    id = save(store, simulated.binary())
    store.review(OWNER, id, [0], {"note": simulated.MARKER})
    link = store.share(OWNER, id, Link(simulated.MARKER, View()))
    store.delete(OWNER, id)
    assert not any(simulated.MARKER.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    with pytest.raises(DeniedError):
        store.open(STRANGER, None, link.token)


def test_retention_ends_access_and_frees_the_disk(store, tmp_path, monkeypatch):
    id = save(store, simulated.binary())
    monkeypatch.setenv("EVALCORE_RETENTION_DAYS", "2")
    assert store.library(OWNER)
    later = time.time() + 3 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    with pytest.raises(DeniedError):
        store.open(OWNER, id)
    store.sweep()
    assert data_files(tmp_path) == []


@pytest.mark.parametrize(("variable", "others_fit"), [("OWNER", True), ("TOTAL", False)])
def test_a_quota_refuses_the_upload_and_keeps_the_rest(store, tmp_path, monkeypatch, variable, others_fit):
    monkeypatch.setenv(f"EVALCORE_{variable}_QUOTA_MB", "1")
    frame = simulated.binary(8_000)
    save(store, frame)
    kept = data_files(tmp_path)
    with pytest.raises(InputError, match="storage"):
        save(store, frame)
    assert data_files(tmp_path) == kept
    if others_fit:
        assert save(store, frame, STRANGER)


def test_a_full_disk_leaves_nothing_half_written(store, tmp_path, monkeypatch):
    id = save(store, simulated.binary())
    kept = data_files(tmp_path)

    def fill_up(source, target, size):
        target.write(source.read(100))
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(shutil, "copyfileobj", fill_up)
    with pytest.raises(InputError, match="No space left"):
        save(store, simulated.binary())
    assert data_files(tmp_path) == kept
    assert [entry.id for entry in store.library(OWNER)] == [id]


def test_a_process_killed_while_saving_loses_nothing(store, tmp_path):
    id = save(store, simulated.binary())
    kept = data_files(tmp_path)
    script = (
        "import os, pathlib, shutil, sys; from evalcore.workspace.store import Store\n"
        "from tests import saving, simulated\n"
        "shutil.copyfileobj = lambda *_: os._exit(9)\n"
        "saving.save(Store(pathlib.Path(sys.argv[1])), simulated.binary())"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path], cwd=ROOT).returncode == 9
    assert data_files(tmp_path) != kept
    reopened = Store(tmp_path)
    assert data_files(tmp_path) == kept
    assert [entry.id for entry in reopened.library(OWNER)] == [id]
    assert reopened.open(OWNER, id).dataset.model(None).size == 2_000


def test_two_tabs_reviewing_one_row_keep_each_others_fields(store, tmp_path):
    id = save(store, simulated.binary())
    store.review(OWNER, id, [3, 4], {"cause": "wrong label"})
    store.review(OWNER, id, [3], {"note": "checked"})
    store.review(OWNER, id, [4], {"cause": None})
    assert Store(tmp_path).reviews(OWNER, id) == {3: Review("wrong label", "checked")}


def test_viewers_share_one_copy_and_the_cache_has_a_size(store, tmp_path, monkeypatch):
    ids = [save(store, simulated.binary(seed=seed)) for seed in range(3)]
    monkeypatch.setenv("EVALCORE_CACHE_MB", "12")
    monkeypatch.setattr(memory, "ledger", memory.Ledger())
    monkeypatch.setattr(memory, "excess", lambda: -(2**40))
    cold = Store(tmp_path)
    with ThreadPoolExecutor(8) as pool:
        copies = set(pool.map(lambda _: cold.open(OWNER, ids[0]).dataset, range(8)))
    assert len(copies) == 1
    first = weakref.ref(copies.pop())
    for id in ids[1:]:
        cold.open(OWNER, id)
    gc.collect()
    assert first() is None


def test_a_newer_format_is_refused_untouched(store, tmp_path):
    save(store, simulated.binary())
    kept = data_files(tmp_path)
    with closing(sqlite3.connect(tmp_path / "evalcore.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="newer"):
        Store(tmp_path)
    assert data_files(tmp_path) == kept


def test_a_store_of_format_1_opens_whole(tmp_path):
    """The fixture holds the ten suspects, in a file of answers and a file of two officers. Never rewrite it."""
    shutil.copytree(Path(__file__).with_name("format_1"), tmp_path / "store")
    store = Store(tmp_path / "store")
    (entry,) = store.library(OWNER)
    opened = store.open(OWNER, entry.id)
    assert (entry.title, list(opened.dataset.models)) == ("Ten suspects", ["A", "B"])
    assert opened.analysis(View(model="B")).metric("recall").value == pytest.approx(1 / 3)
    assert store.reviews(OWNER, entry.id) == {3: Review("wrong label", "He confessed", '"1"')}
    assert store.last_view(OWNER, entry.id) == View(model="B")
    answers = store.uploads(OWNER, entry.id)[0].source
    assert evaluate(answers, truth="robber", score="suspect").analysis.rows.size == 10
    revoked, live = store.links(OWNER, entry.id)
    view = View(model="B", where=("suspect>=2",), cost_fp=1, cost_fn=5)
    assert revoked.is_revoked
    assert replace(live, token="", created=0) == Link("For the chief", view, "Read this", ("suspect",), with_rows=True)
    assert store.open(STRANGER, None, live.token).analysis(live.view).rows.size == 9


def test_causes_keep_their_order_and_first_spelling_and_a_corrected_slip_leaves(store):
    id = save(store, simulated.TABLES["binary"]())
    for place, cause in enumerate(["zoom", "Blur", "ZOOM", "glrae"]):
        store.review(OWNER, id, [place], {"cause": cause})
    store.review(OWNER, id, [3], {"cause": "glare"})
    store.review(OWNER, id, [1], {"cause": "Ambiguous"})
    assert store.causes(OWNER, id)[3:] == ["zoom", "Blur", "glare"]
    assert [review.cause for review in store.reviews(OWNER, id).values()] == ["zoom", "ambiguous", "zoom", "glare"]
