"""What the command line saves is for its own user, and not for everyone on the same computer."""

import re
import stat
import subprocess
import webbrowser
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest
import requests

import evalcore
from evalcore.cli import main
from evalcore.workspace.access import LOCAL
from evalcore.workspace.projects import tokens
from evalcore.workspace.store import the_store
from tests import simulated
from tests.browser import harness as h

FRAME = simulated.binary(300).drop(columns="score_b")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with h.Server(folder, simulated.written(FRAME, folder, "opened.csv")) as running:
        yield running
    assert "Traceback" not in running.log.read_text()


@pytest.fixture
def secret(server, monkeypatch):
    monkeypatch.setenv("EVALCORE_DATA", str(server.folder / "data"))
    return (server.folder / "data" / "evalcore.secret").read_text()


def printed(server):
    return re.search(r"http\S+", server.log.read_text())[0]


def test_only_a_browser_that_opened_the_printed_address_sees_local_saves(server, new_page):
    h.visit(owner := new_page(), printed(server))
    assert h.cards(owner) and "secret" not in owner.url
    colleague = new_page()
    for address in (owner.url, f"{owner.url}&secret=wrong", f"{owner.url}&secret="):
        h.visit(colleague, address)
        assert "private" in h.main_text(colleague) and "with the secret at its end" in h.main_text(colleague)
    for page in (owner, colleague):
        h.visit(page, f"{server.url}/library")
        assert ("opened.csv" in h.main_text(page)) == (page is owner)


def test_a_push_does_not_join_a_colleagues_project(server, new_page, monkeypatch):
    monkeypatch.setenv("EVALCORE_DATA", str(server.folder / "data"))
    h.visit(colleague := new_page(), f"{server.url}/library")
    h.unfold(colleague, "Start a project")
    h.upload(colleague, server.folder / "opened.csv")
    h.type_into(colleague, "textbox", "The project's name", "shared name")
    h.press(colleague, "Start the project")
    colleague.wait_for_url("**/history*")
    address = evalcore.push(FRAME, project="shared name")
    assert len(evalcore.history("shared name").to_dict()["runs"]) == 1
    h.visit(owner := new_page(), address)
    assert h.cards(owner)


def test_the_secret_is_in_nothing_that_others_read(server, secret, capsys, monkeypatch):
    assert stat.S_IMODE((server.folder / "data" / "evalcore.secret").stat().st_mode) == 0o600
    address = evalcore.push(FRAME, project="fraud", link=True)
    assert secret in address and secret not in address.link + address.markdown
    assert secret not in requests.get(address.link).text
    assert main(["push", str(server.folder / "opened.csv"), "--project", "fraud", "--markdown"]) == 0
    assert secret not in "".join(capsys.readouterr())
    monkeypatch.setenv("EVALCORE_TOKEN", tokens.create(the_store(), LOCAL, "ci"))
    monkeypatch.setenv("EVALCORE_SERVER", server.url)
    assert "secret" not in evalcore.push(FRAME, project="fraud", run="remote")


def test_the_browser_is_opened_through_a_private_file(server, secret, new_page, monkeypatch):
    monkeypatch.setattr(webbrowser, "open", (opened := []).append)
    assert evalcore.evaluate(FRAME).show().startswith(server.url)
    (argument,) = opened
    assert secret not in argument
    assert stat.S_IMODE(Path(url2pathname(urlsplit(argument).path)).stat().st_mode) == 0o600
    h.visit(page := new_page(), argument)
    assert h.cards(page)


def test_show_does_not_send_the_secret_to_an_app_on_another_data_folder(server, tmp_path, monkeypatch):
    def start(*arguments, **options):
        raise ChildProcessError

    monkeypatch.setenv("EVALCORE_DATA", str(tmp_path))
    the_store().note_address(server.url)
    monkeypatch.setattr(subprocess, "Popen", start)
    with pytest.raises(ChildProcessError):  # it goes on to start an app of its own
        evalcore.evaluate(FRAME).show(open_browser=False)
