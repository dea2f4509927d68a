"""A file is read in a worker process, which can crash, swell or stall without harm to the server."""

import contextlib
import gc
import os
import re
import shutil
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest

import evalcore
from evalcore.errors import AmbiguousError, ServerError, TooLargeError
from evalcore.media import imaging
from evalcore.reading.formats.source import FileOptions, Source
from evalcore.server import held
from evalcore.util import priority, progress
from evalcore.workers.pool import CrashError, WorkerPool
from evalcore.workspace import incoming, isolated, memory
from evalcore.workspace.draft import Draft
from evalcore.workspace.isolated import read_upload
from evalcore.workspace.projects.pushing import push
from evalcore.workspace.store import Store
from evalcore.workspace.upload import Upload
from tests import simulated
from tests.saving import OWNER, save


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALCORE_DATA", str(tmp_path))


@pytest.fixture(scope="module")
def pool():
    return WorkerPool("os")


def swell():
    blocks = []
    while len(blocks) < 200:
        blocks.append(b"x" * 10**7)
        time.sleep(0.005)


def linger(seconds):
    progress.report(0, str(os.getpid()))
    time.sleep(seconds)


def decode_or_crash(content):
    return os.abort() if content == b"bad" else len(content)


def as_source(frame, name="rows.csv"):
    return Source.from_bytes(name, frame.to_csv(index=False).encode())


def test_a_crash_is_one_files_fault_and_a_sound_worker_is_used_again(pool):
    first = pool.run(os.getpid)
    assert pool.run(os.getpid) == first != os.getpid()
    with pytest.raises(CrashError, match="probably damaged"):
        pool.run(os.abort)
    assert pool.run(os.getpid) != first


@pytest.mark.parametrize(
    ("variable", "value", "work"), [("WORKER_MB", 300, swell), ("WORKER_SECONDS", 1, partial(linger, 60))]
)
def test_a_worker_is_ended_at_its_limits(pool, monkeypatch, variable, value, work):
    worker = pool.run(os.getpid)
    monkeypatch.setenv(f"EVALCORE_{variable}", str(value))
    with pytest.raises(TooLargeError, match=f"EVALCORE_{variable}.*evalcore.tally"):
        pool.run(work)
    assert not psutil.pid_exists(worker)


def test_the_memory_limit_holds_when_python_is_a_launcher(monkeypatch, tmp_path):
    """As `python.exe` is in a virtual environment on Windows."""
    launcher = tmp_path / "python"
    launcher.write_text(f'#!/bin/sh\n"{sys.executable}" "$@"\nexit $?\n')
    launcher.chmod(0o700)
    monkeypatch.setattr(sys, "executable", str(launcher))
    pool = WorkerPool("os")
    worker = psutil.Process(pool.run(os.getpid))
    assert worker.ppid() != os.getpid()
    monkeypatch.setenv("EVALCORE_WORKER_MB", "300")
    with pytest.raises(TooLargeError, match="EVALCORE_WORKER_MB"):
        pool.run(swell)
    with contextlib.suppress(psutil.NoSuchProcess, psutil.TimeoutExpired):
        worker.wait(1)
    assert not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE


def test_jobs_wait_their_turn_and_can_be_cancelled(pool, monkeypatch):
    monkeypatch.setenv("EVALCORE_WORKERS", "1")
    cancel, told = threading.Event(), {"first": [], "second": []}

    def job(name, seconds):
        def listen(share, step):
            told[name].append(step)
            if name == "first" and cancel.is_set():
                raise KeyboardInterrupt

        with progress.listening(listen):
            pool.run(linger, seconds)

    with ThreadPoolExecutor(2) as threads:
        jobs = []
        for name, seconds in (("first", 60), ("second", 0)):
            jobs.append(threads.submit(job, name, seconds))
            while not any(step[0] != "R" for step in told[name]):
                time.sleep(0.01)
        cancel.set()
    assert isinstance(jobs[0].exception(), KeyboardInterrupt) and not psutil.pid_exists(int(told["first"][-1]))
    assert jobs[1].result() is None and told["second"][0] == "Waiting for 1 other file to be read"


def test_a_picture_that_crashes_the_decoder_is_a_broken_one():
    assert imaging.in_worker(decode_or_crash, [b"good", b"bad", b"ok"]) == [4, 0, 2]


def test_a_large_upload_is_saved_as_it_reads_in_this_process_and_leaves_nothing_behind(tmp_path):
    frame = simulated.binary(150_000).drop(columns="score_b").assign(shop=lambda f: f.index // 500)
    draft, store = Draft("", [as_source(frame)]), Store(tmp_path)
    id = draft.save_unasked(store, OWNER)
    assert draft.upload(0).table["shop"].cells.type.index_type.bit_width == 16
    del draft
    assert not list(incoming.folder().iterdir())
    expected = evalcore.evaluate(as_source(frame), by="shop")
    for opened in (store, Store(tmp_path)):
        analysis = replace(expected.analysis, dataset=opened.open(OWNER, id).dataset)
        assert evalcore.Evaluation(analysis).to_dict() == expected.to_dict()
    assert store.uploads(OWNER, id)[0].source.head(10**9) == as_source(frame).head(10**9)


def test_a_question_comes_back_whole(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "two.xlsx") as book:
        for sheet in "ab":
            simulated.binary(20).to_excel(book, sheet_name=sheet)
    with pytest.raises(AmbiguousError, match="xlsx: The workbook has tables on") as asked:
        read_upload(Source.from_path(path))
    assert list(asked.value.question.options) == ["sheet"]
    assert len(read_upload(Source.from_path(path), FileOptions(sheet="b")).table) == 20


def test_a_file_that_will_not_fit_is_refused_before_it_comes_into_the_server(tmp_path, monkeypatch):
    pd.DataFrame({"truth": np.arange(3_000_000) % 2, "score": 0.5}).to_parquet(path := tmp_path / "small.parquet")
    monkeypatch.setenv("EVALCORE_CACHE_MB", "200")
    monkeypatch.setattr(Upload, "__init__", None)
    with pytest.raises(TooLargeError, match=r"small.parquet: The file would take about .* has 200 MB.*evalcore.tally"):
        read_upload(Source.from_path(path))


def test_a_new_file_waits_for_memory_that_is_in_use(monkeypatch):
    monkeypatch.setattr(memory, "ledger", memory.Ledger())
    monkeypatch.setattr(memory, "excess", lambda: -(2**40))
    monkeypatch.setenv("EVALCORE_CACHE_MB", "100")
    claims, told = [memory.claim_for_new(70 * 2**20)], []
    with progress.listening(lambda share, step: (told.append(step), claims.clear())):
        assert memory.claim_for_new(70 * 2**20).size == 70 * 2**20
    assert told == ["Waiting for memory that other files are using"]


def test_what_was_saved_opens_whatever_the_limit(tmp_path, monkeypatch):
    id = save(Store(tmp_path), simulated.binary())
    monkeypatch.setenv("EVALCORE_CACHE_MB", "1")
    monkeypatch.setattr(memory, "_SAVED_WAIT_SECONDS", 0)
    assert Store(tmp_path).open(OWNER, id).dataset.model(None).size == 2_000


def test_a_process_that_is_really_over_its_memory_drops_other_files_and_then_its_results(tmp_path, monkeypatch):
    store = Store(tmp_path)
    first, second = (save(store, simulated.binary(seed=seed)) for seed in (0, 1))
    before = store.open(OWNER, second).dataset.model(None)
    monkeypatch.setattr(memory, "excess", lambda: 2**30)
    monkeypatch.setattr(memory, "LARGE_BYTES", 0)
    after = store.open(OWNER, second).dataset.model(None)
    assert after is not before and after.truth is before.truth
    gc.collect()
    assert [key[0] for key in store._cache._entries] == [second] != [first]


def test_an_upload_stands_still_during_a_click(monkeypatch):
    monkeypatch.setattr(priority, "_CLICK_SECONDS", 60)
    monkeypatch.setattr(priority, "_free_until", 0)
    order = []

    def work():
        priority.wait_for_clicks()
        order.append("work")

    with priority.answering_a_click():
        (thread := threading.Thread(target=work)).start()
        time.sleep(0.02)
        order.append("click")
    thread.join()
    assert order == ["click", "work"]


def test_files_that_fit_only_one_by_one_are_refused_at_once(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALCORE_CACHE_MB", "7")
    monkeypatch.setattr(memory, "ledger", memory.Ledger())
    draft = Draft("", [as_source(simulated.binary(200), name) for name in ("a.csv", "b.csv")])
    assert draft.save_unasked(Store(tmp_path), OWNER) is None
    assert isinstance(draft.problem, TooLargeError) and "this evaluation's other files" in str(draft.problem)


def test_a_closed_or_idle_page_gives_up_its_files(monkeypatch):
    closed, idle = held.Held("closed"), held.Held("open")
    closed.sources["file"] = incoming.on_disk(as_source(simulated.binary(200)))
    idle.draft = Draft("", [as_source(simulated.binary(200))])
    size = memory.needed_by(idle.draft.upload(0).table)
    assert idle.shrink(1) == 0
    closed.connected = idle.used = idle.connected = -1e9
    monkeypatch.setattr(held.runtime, "get_instance", lambda: SimpleNamespace(is_active_session="open".__eq__))
    monkeypatch.setattr(held.runtime, "exists", lambda: True)
    held.forget_closed_pages()
    assert idle.shrink(1) == size
    assert not list(incoming.folder().iterdir())


def killed(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def buggy(*_):
    return {}["key"]


@pytest.mark.parametrize(
    ("work", "message"), [(killed, "was stopped before"), (buggy, r"bug in evalcore \(KeyError\)")]
)
def test_a_kill_or_a_bug_is_not_blamed_on_the_file_or_kept_against_it(tmp_path, monkeypatch, work, message):
    draft, store = Draft("", [as_source(simulated.binary(200))]), Store(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(isolated, "_read", work)
        with pytest.raises(ServerError, match=message):
            draft.save_unasked(store, OWNER)
    assert draft.save_unasked(store, OWNER)


def test_a_lack_of_memory_is_not_kept_against_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "ledger", memory.Ledger())
    monkeypatch.setattr(memory, "LONGEST_WAIT_SECONDS", 0)
    monkeypatch.setenv("EVALCORE_CACHE_MB", "100")
    draft, claims = Draft("", [as_source(simulated.binary(200))]), [memory.claim_for_new(99 * 2**20)]
    with pytest.raises(evalcore.InputError, match="Other large files") as refusal:
        draft.upload(0)
    claims.clear()
    assert len(draft.upload(0).table) == 200
    assert "tally" not in str(refusal.value)


@pytest.mark.parametrize("work", [killed, buggy])
def test_a_push_does_not_call_the_servers_fault_a_misfit(tmp_path, monkeypatch, work):
    def pushed(seed):
        frame = simulated.binary(200, seed=seed).drop(columns="score_b")
        push(store, OWNER, [as_source(frame)], {"project": "fraud"}, "")

    store = Store(tmp_path)
    pushed(0)
    monkeypatch.setattr(isolated, "_read", work)
    with pytest.raises(evalcore.InputError) as failure:
        pushed(1)
    assert not re.search("does not fit|damaged", str(failure.value))


def test_a_refused_upload_leaves_the_disk_with_its_draft(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALCORE_CACHE_MB", "1")
    draft = Draft("", [incoming.on_disk(as_source(simulated.binary(200)))])
    gc.disable()
    try:
        assert draft.save_unasked(Store(tmp_path), OWNER) is None
        del draft
        assert not list(incoming.folder().iterdir())
    finally:
        gc.enable()


def test_files_may_go_while_the_waiting_ones_are_added_up(monkeypatch):
    def stat_and_remove(path, **options):
        status = stat(path, **options)
        if path.name == "copy":
            shutil.rmtree(incoming.folder())
        return status

    sources, stat = [incoming.on_disk(Source.from_bytes(name, b"12345")) for name in "ab"], Path.stat
    monkeypatch.setattr(Path, "stat", stat_and_remove)
    assert incoming.size() == sources[0].size
