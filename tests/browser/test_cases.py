"""Galleries, and reviewing one case at a time."""

import re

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


def exported(page, rows):
    return pd.read_csv(h.downloaded(page, f"Export {rows} reviewed row")).set_index("Row")


def start_reviewing(page):
    h.press(page, "Review one by one")
    expect(page.get_by_role("button", name="model error")).to_be_visible()
    return page.get_by_role("dialog", name="One case at a time")


@pytest.mark.parametrize("reloads", [False, True])
def test_reviews_typed_while_the_server_is_down_are_saved_when_it_is_back(server, page, reloads):
    dialog = start_reviewing(page)
    page.keyboard.type("1")
    h.settle(page)
    server.kill()
    page.keyboard.type("23nwhile down\n1")
    expect(dialog).to_contain_text("Not saved yet: 3 cases")
    address = page.url
    if reloads:
        page.goto("about:blank")
    server.start()
    if reloads:
        page.goto(address)
    expect(page.get_by_text("typed for 3 rows are now saved")).to_be_visible(timeout=90_000)
    saved = exported(page, 4)
    assert sorted(saved.Cause) == sorted([*CAUSES, CAUSES[0]]) and list(saved.Note.dropna()) == ["while down"]
    assert page.evaluate("Object.keys(localStorage).filter(name => name.includes('reviews'))") == []


def test_a_half_typed_review_of_a_ticked_row_outlasts_a_restart(server, page):
    page.get_by_text("Table", exact=True).click()
    h.settle(page)
    h.tick_row(page, 0)
    h.type_into(page, "textbox", "Note", "typed before")
    server.restart()
    save = page.locator("button:visible", has_text="Save the review")
    page.wait_for_timeout(3_000)
    expect(save).to_be_enabled(timeout=90_000)
    h.settle(page)
    save.click()
    assert list(exported(page, 1).Note) == ["typed before"]


def test_a_half_typed_note_outlasts_a_reload_and_another_page(page):
    start_reviewing(page)
    page.keyboard.type("nin the dialog")
    h.visit(page, page.url)
    assert list(exported(page, 1).Note) == ["in the dialog"]
    page.get_by_text("Table", exact=True).click()
    h.settle(page)
    h.tick_row(page, 2)
    h.type_into(page, "textbox", "Note", "in the table")
    h.go_to(page, "Overview")
    h.go_to(page, "Mistakes")
    h.tick_row(page, 2)
    expect(page.get_by_role("textbox", name="Note")).to_have_value("in the table")
    h.press(page, "Save the review")
    h.tick_row(page, 3)
    expect(page.get_by_role("textbox", name="Note")).to_have_value("")
    h.type_into(page, "textbox", "Note", "with Enter")
    page.keyboard.press("Enter")
    h.settle(page)
    assert sorted(exported(page, 3).Note) == ["in the dialog", "in the table", "with Enter"]


def test_a_mistyped_label_stays_in_its_box_and_is_said_to_be_unsaved(page):
    dialog = start_reviewing(page)
    page.keyboard.type("lfxo\n1")
    expect(dialog.get_by_role("alert")).to_contain_text("was not saved")
    page.keyboard.press("ArrowLeft")
    expect(dialog.locator("input:invalid")).to_have_value("fxo")
    page.keyboard.press("l")
    page.keyboard.press("Control+a")
    page.keyboard.type("fox\n")
    expect(dialog.get_by_text("was not saved")).to_have_count(0)
    page.keyboard.type("2ldgo\n")
    page.keyboard.press("Escape")
    expect(dialog).to_be_hidden()
    expect(page.get_by_test_id("stBottomBlockContainer").get_by_text("was not saved")).to_be_in_viewport()
    assert list(exported(page, 1).Corrected) == ["fox"]


def test_escape_drops_what_is_being_typed_and_next_goes_to_the_next_case(page):
    dialog = start_reviewing(page)
    for key in "ncl":
        page.keyboard.type(f"{key}dog")
        page.keyboard.press("Escape")
    expect(dialog).to_contain_text("0 with a cause")
    page.keyboard.type("cglare")
    dialog.get_by_role("button", name="Next").click()
    expect(dialog.get_by_role("status")).to_have_text(re.compile("^2 of .* 1 with a cause"))
    page.keyboard.press("Escape")
    assert exported(page, 1)[["Cause", "Note", "Corrected"]].dropna(axis=1).to_dict("records") == [{"Cause": "glare"}]


def test_a_cause_keeps_its_key_and_its_spelling_in_the_next_sitting(page):
    start_reviewing(page)
    page.keyboard.type("czoom\ncBlur\ncZoom\n")
    page.keyboard.press("Escape")
    h.settle(page)
    h.visit(page, page.url)
    start_reviewing(page)
    page.keyboard.type("445")
    page.keyboard.press("Escape")
    assert exported(page, 6).Cause.value_counts().to_dict() == {"zoom": 4, "Blur": 2}


def test_a_cells_pictures_open_in_view(page):
    page.set_viewport_size({"width": 1280, "height": 700})
    h.go_to(page, "Overview")
    h.click_cell(page, 1, 0, 3)
    expect(page.locator(".case").first).to_be_in_viewport(ratio=1)
