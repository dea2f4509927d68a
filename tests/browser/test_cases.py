"""Galleries, and reviewing one case at a time."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from evalcore.analysis.errors.reviews import CAUSES
from tests import pictured, simulated
from tests.browser import harness as h

FRAME, FILES = pictured.with_pictures(600)


@pytest.fixture
def page(server, new_page, tmp_path):
    page = new_page()
    h.open_file(page, server, simulated.written(FRAME, tmp_path), pictured.zipped(FILES, tmp_path / "pictures.zip"))
    h.go_to(page, "Mistakes")
    return page


def test_forty_cases_are_reviewed_by_keyboard_with_no_key_lost(page):
    h.press(page, "Review one by one")
    expect(page.get_by_role("dialog")).to_contain_text("1 of")
    keys = "1232133121" * 4
    page.keyboard.type(f"{keys[:5]}3z{keys[5:]}nlook again\nlfox\ncglare\n")
    expect(page.get_by_role("dialog")).to_contain_text("41 with a cause")
    page.keyboard.press("Escape")
    saved = pd.read_csv(h.downloaded(page, "Export 41 reviewed rows")).set_index("Row")
    order = pd.read_csv(h.downloaded(page, "Download CSV")).Row[:41]
    assert list(saved.Cause[order]) == [*(CAUSES[int(key) - 1] for key in keys), "glare"]
    assert list(saved.loc[order[40], ["Note", "Corrected"]]) == ["look again", "fox"]


def test_a_picture_opens_larger_again_and_again(page):
    for place in (2, 2, 5):
        page.locator(".case[role=button]").nth(place).click()
        expect(page.get_by_role("dialog")).to_contain_text(f"{place + 1} of")
        assert page.locator("dialog img").first.evaluate("image => image.decode().then(() => image.naturalWidth)") == 64
        page.get_by_role("button", name="Close").click()
        h.settle(page)


def test_a_link_without_rows_is_sent_no_picture(page, new_page):
    link, viewer = h.create_link(page, "slices"), new_page()
    _, received = h.record_traffic(viewer)
    h.visit(viewer, link)
    expect(viewer.get_by_text("blurred").first).to_be_visible()
    assert b"data:image/jpeg" not in received


def test_a_folder_of_pictures_can_be_added_later(server, new_page, tmp_path):
    (tmp_path / "val").mkdir()
    for name in list(FILES)[:40]:
        (tmp_path / name).write_bytes(FILES[name])
    h.open_file(page := new_page(), server, simulated.written(FRAME[:40], tmp_path))
    h.go_to(page, "Mistakes")
    h.unfold(page, "Add the pictures")
    page.get_by_text("They lie in a folder").click()
    h.settle(page)
    page.locator("input[type=file]").set_input_files(tmp_path / "val")
    h.press(page, "Add 40 files")
    expect(page.locator(".case img").first).to_be_visible()
