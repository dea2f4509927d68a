"""Projects in the browser, and pushes over HTTP."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import requests
from playwright.sync_api import expect

import evalcore
from evalcore.workspace.projects import tokens
from evalcore.workspace.store import Store
from tests import runs, simulated
from tests.browser import harness as h
from tests.saving import OWNER, STRANGER


def week(seed, size=6_000, **options):
    return runs.run(rng := np.random.default_rng(seed), runs.rows(rng, size), **options)


def tick(page, row):
    box = page.locator("[data-testid=stDataFrame]").first
    box.scroll_into_view_if_needed()
    box.hover(position={"x": 14, "y": 35 * (row + 1.5)})
    box.click(position={"x": 16, "y": 35 * (row + 1.5)}, delay=30)
    h.settle(page)


def test_a_project_from_several_files_to_its_link(server, new_page, tmp_path):
    paths = [simulated.written(week(n, drop=n == 10), tmp_path, f"week{n}.csv") for n in (10, 8, 9)]
    h.visit(page := new_page(), f"{server.url}/library")
    h.unfold(page, "Start a project")
    h.upload(page, *paths)
    h.settle(page)
    h.type_into(page, "textbox", "The project's name", "Churn")
    h.press(page, "Start the project")
    expect(page.get_by_text("week10 is worse than the 2 runs from week8 to week9")).to_be_visible()
    assert "where region = south" in h.main_text(page)
    assert "ordered by name: “week8.csv”, “week9.csv” and “week10.csv”" in h.main_text(page)
    h.unfold(page, "Share the project")
    h.press(page, "Create a link")
    link = page.get_by_label("Text to copy").first.input_value()
    h.unfold(page, "Add runs")
    h.upload(
        page,
        simulated.written(week(11), tmp_path, "week11.csv"),
        simulated.written(week(12).drop(columns="score"), tmp_path, "odd.csv"),
    )
    expect(page.get_by_text("odd.csv was not added. This file does not fit")).to_be_visible()
    (reader := new_page()).goto(link)
    expect(reader.get_by_text("week11 is better than week10")).to_be_visible()
    page.reload()
    expect(page.get_by_text("week11 is better than week10")).to_be_visible()
    h.settle(page)
    for row in (1, 3):
        tick(page, row)
    h.press(page, "Compare the two")
    expect(page.get_by_text("week10 is worse than week8")).to_be_visible()
    h.go_to(page, "History")
    h.visit(stranger := new_page(), page.url)
    assert "week" not in h.main_text(stranger)


def test_a_token_from_the_library_pushes_until_it_is_revoked(server, new_page, monkeypatch):
    h.visit(page := new_page(), f"{server.url}/library")
    h.unfold(page, "Push runs from code")
    h.press(page, "Create a token")
    monkeypatch.setenv("EVALCORE_SERVER", server.url)
    monkeypatch.setenv("EVALCORE_TOKEN", token := page.get_by_label("Text to copy").input_value())
    address = evalcore.push(week(0), project="pushed", threshold=0.3)
    assert token.encode() not in (server.folder / "data" / "evalcore.sqlite").read_bytes()
    h.press(page, "Revoke")
    with pytest.raises(evalcore.InputError, match="missing, wrong or revoked"):
        evalcore.push(week(1), project="pushed")
    h.visit(page, address)
    assert h.cards(page)["Recall"] == f"{evalcore.evaluate(week(0), threshold=0.3).metric('recall').value:.1%}"


def test_twenty_pushes_at_once_all_arrive_and_a_bad_token_gets_nothing(server, monkeypatch):
    store = Store(server.folder / "data")
    token, others = (tokens.create(store, visitor, "CI") for visitor in (OWNER, STRANGER))

    def post(seed, token=token, **fields):
        file = {"file": (f"w{seed}.csv", week(seed, 300).to_csv(index=False))}
        headers = {} if token is None else {"Authorization": f"Bearer {token}"}
        return requests.post(f"{server.url}/api/push", {"project": "busy"} | fields, files=file, headers=headers)

    with ThreadPoolExecutor(24) as pool:
        assert {answer.status_code for answer in pool.map(post, [*range(20), 0, 0, 1, 1])} == {200}
    refusals = [post(30, bad) for bad in (None, "", "evalcore_wrong", token[:-1])]
    refusals += [requests.get(f"{server.url}/api/history", {"project": name}) for name in ("busy", "none")]
    assert len({(answer.status_code, answer.text) for answer in refusals}) == 1
    assert refusals[0].status_code == 401
    assert post(31, truth_file="answers.csv").status_code == post(31, threshold="high").status_code == 422
    monkeypatch.setenv("EVALCORE_SERVER", server.url)
    monkeypatch.setenv("EVALCORE_TOKEN", token)
    assert sorted(evalcore.history("busy").to_frame().run) == sorted(f"w{seed}" for seed in range(20))
    monkeypatch.setenv("EVALCORE_TOKEN", others)
    with pytest.raises(evalcore.InputError, match="There is no project"):
        evalcore.history("busy")


def test_what_a_program_saves_here_is_in_the_library_at_this_computer(new_page, tmp_path, monkeypatch):
    with h.Server(tmp_path, simulated.written(week(0), tmp_path, "opened.csv")) as server:
        monkeypatch.setenv("EVALCORE_DATA", str(tmp_path / "data"))
        assert evalcore.push(week(1), project="from code").startswith(server.url)
        h.visit(page := new_page(), evalcore.evaluate(week(2), threshold=0.2).show(open_browser=False))
        assert h.cards(page)["Recall"] == f"{evalcore.evaluate(week(2), threshold=0.2).metric('recall').value:.1%}"
        h.go_to(page, "Library")
        assert all(part in h.main_text(page) for part in ("opened.csv", "from code", "Average precision 0."))
        h.type_into(page, "searchbox", "Search", "code run")
        page.keyboard.press("Tab")
        expect(page.get_by_text("opened.csv")).to_have_count(0)
        h.visit(proxied := new_page(extra_http_headers={"X-Forwarded-For": "192.0.2.1"}), f"{server.url}/library")
        assert "Nothing is saved yet" in h.main_text(proxied)


def test_show_starts_the_app_if_none_runs(tmp_path):
    script = (
        "import evalcore, urllib.request\n"
        "address = evalcore.evaluate(truth=[1, 0] * 9, score=[0.7, 0.2] * 9).show(open_browser=False)\n"
        "print(urllib.request.urlopen(address).status)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], env={"EVALCORE_DATA": str(tmp_path)}, capture_output=True, text=True
    )
    assert done.stdout == "200\n"


def test_an_evaluation_starts_a_project_whose_settings_and_runs_can_be_changed(server, new_page, tmp_path):
    rng = np.random.default_rng(0)
    rows = runs.rows(rng, 4_000)
    old, new = runs.run(rng, rows), runs.run(rng, rows, drop=True)
    h.open_file(page := new_page(), server, simulated.written(old, tmp_path, "old.csv"))
    h.go_to(page, "Library")
    h.press(page, "Project")
    h.type_into(page, "textbox", "The project's name", "Same rows")
    h.press(page, "Add to the project")
    expect(page.get_by_text("There is no earlier run")).to_be_visible()
    h.upload(page, simulated.written(new, tmp_path, "new.csv"))
    expect(page.get_by_text("on the same rows")).to_be_visible()
    h.press(page, "Compare with the run before")
    page.get_by_text("Rows it broke").click()
    expect(page.locator("th", has_text="Baseline predicted")).to_be_attached()
    h.visit(page, page.url.replace("/compare", "/overview") + '&thresholds=[["","",0.2]]')
    expect(page.get_by_text("Threshold: from the default to 0.2.")).to_be_visible()
    h.press(page, "Use it for the project")
    expect(page.get_by_text("This view differs")).to_have_count(0)
    h.go_to(page, "History")
    h.choose(page, "Metric", "Recall")
    assert f"Recall is {evalcore.evaluate(new, threshold=0.2).metric('recall').value:.1%}" in h.main_text(page)
    h.unfold(page, "Share the project")
    h.press(page, "Create a link")
    h.visit(
        reader := new_page(), page.get_by_label("Text to copy").first.input_value().replace("/brief?", "/overview?")
    )
    assert "threshold 0.2" in h.main_text(reader)
    tick(page, 0)
    h.unfold(page, "Change or delete this run")
    h.type_into(page, "textbox", "Name", "Renamed")
    h.press(page, "Save the run")
    expect(page.get_by_text("Renamed is worse").first).to_be_visible()
    h.press(page, "Delete the run")
    h.press(page, "Delete for good")
    expect(page.get_by_text("There is no earlier run")).to_be_visible()
    h.go_to(page, "Library")
    h.press(page, "Delete")
    h.press(page, "Delete for good")
    expect(page.get_by_text("Nothing is saved yet")).to_be_visible()
    expect(reader.get_by_text("This link has expired")).to_be_visible()


def test_two_files_of_different_rows_can_be_compared(server, new_page, tmp_path):
    h.open_file(
        page := new_page(), server, *(simulated.written(week(n, drop=bool(n)), tmp_path, f"w{n}.csv") for n in (0, 1))
    )
    h.go_to(page, "Compare")
    expect(page.get_by_text("w1.csv is worse than w0.csv")).to_be_visible()
