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


def test_a_reload_keeps_an_upload_that_is_being_read(server, stalled, new_page, tmp_path):
    h.visit(page := new_page(), server.url)
    h.upload(page, simulated.written(simulated.binary(5_000), tmp_path))
    expect(page.get_by_text("Reading the file…")).to_be_visible()
    page.reload()
    expect(page.locator("[data-testid=stMetric]").first).to_be_visible()
    h.visit(page, server.url)
    expect(page.get_by_text("Try an example")).to_be_visible()


def test_reloads_keep_an_upload_that_waits_in_the_form_for_its_owner_alone(server, new_page, tmp_path):
    pd.DataFrame(np.random.default_rng(0).random((50, 3)), columns=list("abc")).to_csv(
        tmp_path / "odd.csv", index=False
    )
    h.visit(page := new_page(), server.url)
    h.upload(page, tmp_path / "odd.csv")
    expect(page.get_by_role("button", name="Show the results")).to_be_visible()
    for _ in range(2):
        page.goto("about:blank")
        h.visit(stranger := new_page(), server.url)
        assert "odd.csv" not in h.main_text(stranger)
        h.visit(page, server.url)
        expect(page.get_by_text("odd.csv · 50 rows")).to_be_visible()
    h.press(page, "Discard it")
    h.visit(page, server.url)
    assert "odd.csv" not in h.main_text(page)


def test_a_reload_while_a_file_is_being_sent_says_so(server, new_page, tmp_path):
    h.visit(page := new_page(), server.url)
    slow = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 50_000}
    page.context.new_cdp_session(page).send("Network.emulateNetworkConditions", slow)
    before = set((server.folder / "data" / "incoming").glob("*"))
    h.upload(page, simulated.written(simulated.binary(50_000), tmp_path))
    until(lambda: set((server.folder / "data" / "incoming").glob("*")) - before)
    page.reload()
    expect(page.get_by_text("A file was still being sent when the page was reloaded")).to_be_visible()


def test_a_reload_of_another_page_says_which_upload_it_ended(server, new_page, tmp_path):
    h.visit(page := new_page(), f"{server.url}/library")
    h.unfold(page, "Start a project")
    h.upload(page, simulated.written(simulated.binary(5_000), tmp_path, "week1.csv"))
    expect(page.get_by_text("week1.csv")).to_be_visible()
    h.settle(page)
    page.reload()
    expect(page.get_by_text("The upload of “week1.csv” was not finished")).to_be_visible()


def test_a_killed_reader_is_told_of_and_the_file_can_be_tried_again(server, stalled, new_page, tmp_path):
    h.visit(page := new_page(), server.url)
    h.upload(page, simulated.written(simulated.binary(5_000), tmp_path))
    expect(page.get_by_text("Reading the file…")).to_be_visible()
    stalled.kill()
    expect(page.get_by_role("alert")).to_contain_text("was stopped before it had finished")
    h.press(page, "Try again")
    expect(page.locator("[data-testid=stMetric]").first).to_be_visible()


@pytest.mark.parametrize("options", [{"truth": "no such column"}, {"no_such_option": "1"}])
def test_a_refused_push_leaves_nothing_waiting(server, options):
    token, before = tokens.create(Store(server.folder / "data"), OWNER, "test"), set(waiting_files(server))
    answer = requests.post(
        f"{server.url}/api/push",
        {"project": "p"} | options,
        files={"file": simulated.binary(200).to_csv()},
        headers={"Authorization": f"Bearer {token}"},
    )
    assert answer.status_code == 422
    assert set(waiting_files(server)) <= before
