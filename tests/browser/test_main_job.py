import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from evalcore import evaluate
from evalcore.util.wording import percent
from tests import simulated
from tests.browser import harness as h

FRAME = simulated.binary().drop(columns="score_b")


@pytest.fixture
def path(tmp_path):
    return simulated.written(FRAME, tmp_path)


def field(page, name):
    return page.locator(f"[data-field={name}]")


def test_upload_cards_cell_slider_download_and_restart(server, new_page, path):
    page = new_page()
    addresses, received = h.record_traffic(page)
    h.open_file(page, server, path)
    assert h.cards(page)["Recall"] == percent(evaluate(path).metric("recall").value)

    h.click_cell(page, 0, 1, 2)
    expect(page.get_by_text("truly “1” and predicted “0”")).to_be_visible()
    expect(page.get_by_text(f"of {((FRAME.actual == 1) & (FRAME.score_a < 0.5)).sum()} rows. The most")).to_be_visible()

    h.go_to(page, "Threshold")
    before, traffic = field(page, "recall").inner_text(), len(received)
    h.hold_slider(page, 0.3)
    page.wait_for_timeout(500)
    during = field(page, "recall").inner_text()
    assert during != before
    assert len(received) == traffic
    threshold = float(page.get_by_role("spinbutton", name="Threshold").input_value())
    page.mouse.up()
    page.wait_for_url(re.compile("thresholds="))

    h.go_to(page, "Mistakes")
    with page.expect_download() as download:
        h.press(page, "Download CSV")
    wrong = FRAME.id[FRAME.actual != (FRAME.score_a >= threshold)]
    assert sorted(pd.read_csv(download.value.path()).id) == wrong.tolist()

    h.go_to(page, "Overview")
    assert h.cards(page)["Recall"] == during
    deep_link = page.url
    server.restart()
    h.visit(page, deep_link)
    assert h.cards(page)["Recall"] == during
    assert all(address.removeprefix("blob:").startswith(server.url) for address in addresses)


def test_the_slider_takes_an_exact_value_keys_and_touch(server, new_page, path):
    page = new_page(has_touch=True)
    h.open_file(page, server, path)
    h.go_to(page, "Threshold")
    box, slider = (page.get_by_role(role, name="Threshold") for role in ("spinbutton", "slider"))
    box.fill("0.123456")
    box.press("Enter")
    expect(field(page, "flagged")).to_have_text(f"{(FRAME.score_a >= 0.123456).sum():,}")
    slider.press("Home")
    expect(page.get_by_text("threshold 0", exact=False).first).to_have_text(re.compile("threshold 0$"))
    expect(slider).to_be_focused()
    expect(field(page, "recall")).to_have_text("100%")
    address = page.url
    slider.tap()
    page.wait_for_url(lambda url: url != address)
    assert field(page, "recall").inner_text() != "100%"


def test_a_review_stays_with_its_row(server, new_page, path):
    page = new_page()
    h.open_file(page, server, path)
    h.go_to(page, "Mistakes")
    h.tick_row(page, 0)
    expect(page.locator("dl")).to_contain_text(simulated.MARKER)
    h.choose(page, "Cause", "wrong label")
    h.choose(page, "Corrected label", "0")
    page.get_by_role("textbox", name="Note").fill("Refunded")
    h.press(page, "Save the review")

    second_tab = page.context.new_page()
    h.visit(second_tab, page.url)
    with second_tab.expect_download() as download:
        h.press(second_tab, "Export 1 reviewed row")
    (row,) = pd.read_csv(download.value.path()).to_dict("records")
    assert (row["region"], row["Cause"], row["Corrected"], row["Note"]) == (
        simulated.MARKER,
        "wrong label",
        0,
        "Refunded",
    )


def test_a_key_carries_the_library_to_another_browser(server, new_page, path):
    first, second = new_page(), new_page()
    h.open_file(first, server, path)
    for page in (first, second):
        h.visit(page, f"{server.url}/library")
        h.unfold(page, "another browser")
    assert path.name not in h.main_text(second)
    first.get_by_text("Show my key").click()
    expect(first.get_by_label("Text to copy")).to_have_value(re.compile(".{43}"))
    second.get_by_role("textbox", name="A key from another").fill(first.get_by_label("Text to copy").input_value())
    h.press(second, "Use that key")
    key = first.get_by_label("Text to copy").input_value()
    second.wait_for_function("key => document.cookie.includes(key)", arg=key)
    h.visit(second, f"{server.url}/library")
    assert path.name in h.main_text(second)


def test_files_opened_on_a_public_server_belong_to_whoever_opens_the_address_first(tmp_path, new_page, path):
    public = {"port": (port := h.free_port()), "EVALCORE_PUBLIC_URL": f"http://localhost:{port}"}
    with h.Server(tmp_path, path, "--threshold", "0.3", **public) as server:
        printed = re.search(r"http\S+", server.log.read_text())[0]
        owner, other = new_page(), new_page()
        h.visit(owner, printed)
        assert h.cards(owner)["Recall"] == percent(evaluate(path, threshold=0.3).metric("recall").value)
        assert "claim" not in owner.url
        h.visit(other, printed)
        assert "private" in h.main_text(other)
