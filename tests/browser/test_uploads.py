"""Uploads that are large, slow or hostile, in a real server."""

import gzip
import socket
import sys
import time

import numpy as np
import pandas as pd
import psutil
import pytest
import requests
from playwright.sync_api import expect

from evalcore.workspace.projects import tokens
from evalcore.workspace.store import Store
from tests import simulated
from tests.browser import harness as h
from tests.saving import OWNER


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    # A worker that is paused for a click would be resumed afterwards, also from the stall below.
    script = "import evalcore.cli, evalcore.workers.pool as pool; pool._SHORT_SECONDS = 1e9; evalcore.cli.main()"
    limits = {"EVALCORE_WORKERS": "1", "EVALCORE_CACHE_MB": "300"}
    with h.Server(tmp_path_factory.mktemp("server"), command=(sys.executable, "-c", script), **limits) as running:
        yield running
    assert "Traceback" not in running.log.read_text()


@pytest.fixture
def stalled(server):
    """The one worker stands still, as it would on a file that takes for ever."""
    while not (workers := psutil.Process(server.process.pid).children()):
        time.sleep(0.1)
    workers[0].suspend()
    return workers[0]


def waiting_files(server):
    return list((server.folder / "data" / "incoming").glob("*/*"))


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_the_wait_is_shown_and_a_cancel_lets_the_next_file_in(server, stalled, new_page, tmp_path):
    simulated.binary(5_000).to_csv(path := tmp_path / "März 結果.csv", index=False)
    first, second = new_page(), new_page()
    for page, said in ((first, "Reading the file…"), (second, "Waiting for 1 other file to be read…")):
        h.visit(page, server.url)
        h.upload(page, path)
        expect(page.get_by_text(said)).to_be_visible()
    assert len(waiting_files(server)) == 2
    h.press(first, "Cancel")
    expect(first.get_by_text("Try an example")).to_be_visible()
    expect(second.locator("[data-testid=stMetric]").first).to_be_visible()
    expect(second.get_by_text("März 結果.csv").first).to_be_visible()
    assert not stalled.is_running()
    until(lambda: not waiting_files(server))


def test_a_small_file_of_too_many_rows_is_refused_with_the_way_to_tally_it(server, new_page, tmp_path):
    pd.DataFrame({"truth": np.arange(5_000_000) % 2, "score": 0.5}).to_parquet(path := tmp_path / "many.parquet")
    h.visit(page := new_page(), server.url)
    h.upload(page, path)
    expect(page.get_by_role("alert")).to_contain_text("evalcore.tally")


def test_a_push_whose_sender_has_gone_is_stopped(server, stalled):
    token = tokens.create(Store(server.folder / "data"), OWNER, "test")
    request = requests.Request("POST", server.url, files={"file": gzip.compress(b"actual,score\n1,0.5\n")}).prepare()
    head = f"POST /api/push?project=p HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n"
    head += "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(f"{head}\r\n".encode() + request.body)
        until(lambda: waiting_files(server))
        time.sleep(1)
    until(lambda: not stalled.is_running())


def test_nothing_is_written_for_a_stranger_to_the_session(server):
    answer = requests.put(f"{server.url}/_stcore/upload_file/none/none", files={"file": b"x" * 50_000})
    assert answer.status_code == 403
