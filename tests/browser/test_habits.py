"""People don't press Enter. They do things twice, tap, reload and go Back."""

import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from evalcore import evaluate
from evalcore.util.wording import percent
from tests import simulated
from tests.browser import harness as h

FRAME = simulated.binary().drop(columns="score_b")
PHONE = {"viewport": {"width": 390, "height": 700}, "has_touch": True, "is_mobile": True}


@pytest.fixture
def opened(server, new_page, tmp_path):
    def opened(title=None, frame=FRAME, **options):
        page = new_page(**options)
        h.open_file(page, server, simulated.written(frame, tmp_path))
        if title:
            h.go_to(page, title)
        return page

    return opened


def test_use_this_threshold_answers_the_value_just_typed(opened):
    page = opened("Threshold")
    for aim, box, text, options in (
        ("Least cost", "Amount", "9", {"cost_fp": 9, "cost_fn": 5}),
        ("Least cost", "Amount", "0.2", {"cost_fp": 0.2, "cost_fn": 5}),
        ("Reach a recall", "Recall at least", "60", {"min_recall": 0.6}),
    ):
        page.get_by_text(aim, exact=True).click()
        h.settle(page)
        h.type_into(page, "spinbutton", box, text)
        h.press(page, "Use this threshold")
        best = evaluate(FRAME).best_threshold(**options)["metrics"]["recall"]["value"]
        expect(page.locator("[data-field=recall]")).to_have_text(percent(best))


def test_a_typed_value_comes_along_to_the_next_page(opened):
    page = opened()
    for threshold, link in (("0.31", "How good is it?"), ("0.27", "Overview"), ("0.63", "How good is it?")):
        h.go_to(page, "Threshold")
        h.type_into(page, "spinbutton", "Threshold", threshold)
        page.get_by_role("link", name=link).locator("visible=true").first.click()
        expect(page.get_by_text("The model finds")).to_be_visible()
        h.settle(page)
        assert f"threshold {threshold}" in h.main_text(page)
    h.go_to(page, "Threshold")
    page.get_by_text("Least cost", exact=True).click()
    h.settle(page)
    h.type_into(page, "spinbutton", "Amount", "7")
    page.get_by_role("link", name="How good is it?").click()
    expect(page.get_by_text("each false alarm costing 7")).to_be_visible()


def test_downloads_and_links_hold_what_was_just_typed(opened, new_page):
    page = opened("Mistakes")
    for region in ("north", "east"):
        h.type_into(page, "textbox", "Search", region)
        assert set(pd.read_csv(h.downloaded(page, "Download CSV")).region) == {region}
    h.go_to(page, "Share")
    for note in ("First thought", "Second thought"):
        h.type_into(page, "textbox", "Note", note)
        assert note in Path(h.downloaded(page, "Download the report")).read_text()
    h.type_into(page, "textbox", "Note", "For the link")
    h.press(page, "Create a link")
    h.visit(viewer := new_page(), page.get_by_label("Text to copy").first.input_value().replace("brief", "overview"))
    assert "For the link" in h.main_text(viewer)


def test_share_keeps_the_chosen_columns_and_a_half_typed_expiry(opened):
    page = opened("Share")
    page.get_by_role("button", name="Clear all").click()
    h.type_into(page, "textbox", "Note", "Kept")
    h.go_to(page, "Overview")
    h.go_to(page, "Share")
    expect(page.get_by_role("textbox", name="Note")).to_have_value("Kept")
    h.type_into(page, "combobox", "The link expires", "In 7")
    page.keyboard.press("Tab")
    h.press(page, "Create a link")
    assert "no rows, with no other column · expires" in h.main_text(page)


def test_a_typed_filter_narrows_the_dashboard(opened):
    page = opened()
    for column, role, box, text, said in (
        ("amount", "spinbutton", "From", "40", "amount ≥ 40"),
        ("region", "combobox", "Values", "north", "region = north"),
    ):
        h.press(page, "Filter")
        h.choose(page, "Column", column)
        h.type_into(page, role, box, text)
        if role == "combobox":  # its list covers the button
            page.get_by_text("Narrows every page").click()
        h.press(page, "Narrow the dashboard")
        expect(page.get_by_text(f"Only rows where {said}")).to_be_visible()


def test_each_review_keeps_its_own_typed_cause_and_note(opened):
    page = opened("Mistakes")
    for row, (cause, note) in enumerate((("blurred", "one"), ("late", "two"), ("blurred", "three"))):
        h.tick_row(page, row)
        expect(page.get_by_text("Review 1 row")).to_be_visible()
        h.settle(page)
        typing = [("combobox", re.compile("Cause$"), cause), ("textbox", "Note", note)]
        for entry in typing[:: 1 if row else -1]:
            h.type_into(page, *entry)
            if row == 2:
                page.keyboard.press("Tab")
        page.locator("button:visible", has_text="Save the review").click()
        h.settle(page)
    saved = pd.read_csv(h.downloaded(page, "Export 3 reviewed rows"))
    assert dict(zip(saved.Note, saved.Cause, strict=True)) == {"one": "blurred", "two": "late", "three": "blurred"}


def test_a_header_sorts_all_the_rows(opened):
    page = opened("Mistakes")
    wrong = FRAME.id[FRAME.actual != (FRAME.score_a >= 0.5)] + 1
    for order, first in (("descending", wrong.max()), ("ascending", wrong.min())):
        h.click_grid(page, 42, -1)
        expect(page.get_by_text(f"Sorted by “Row”, {order}")).to_be_visible()
        expect(h.row_grid(page).locator("tbody td").first).to_have_text(str(first))
        h.settle(page)
        assert "most confident" not in h.main_text(page)
    h.click_grid(page, h.row_grid(page).bounding_box()["width"] - 18, -1)
    page.get_by_role("menuitem", name="Sort descending").click()
    expect(page.get_by_text("Sorted by “day”, descending")).to_be_visible()


def test_choices_outlast_a_reload_and_back_goes_one_step(opened):
    page = opened("Mistakes", simulated.multilabel())
    h.choose(page, "Kind of error", "missed label")
    h.type_into(page, "textbox", "Search", "north")
    page.keyboard.press("Enter")
    h.settle(page)
    seen = {"Mistakes": h.main_text(page)}
    h.go_to(page, "Slices")
    page.go_back()
    h.settle(page)
    assert h.main_text(page) == seen["Mistakes"]
    h.go_to(page, "Slices")
    page.get_by_role("tab", name="By group").click()
    for label, option in (("Group by", "day"), ("Period", "Month"), ("Metric", "Accuracy")):
        h.choose(page, label, option)
    seen["Slices"] = h.main_text(page)
    h.go_to(page, "Threshold")
    h.choose(page, "Label", "rock")
    for title, before in seen.items():
        h.go_to(page, title)
        h.visit(page, page.url)
        assert h.main_text(page) == before
    h.go_to(page, "Overview")
    expect(page.get_by_role("combobox", name="Label")).to_have_value("rock")


def test_models_are_added_once_removed_and_renamed(server, opened, tmp_path):
    frame = simulated.binary()
    page = opened("Compare", frame)
    h.unfold(page, "or add models")
    h.upload(page, simulated.written(frame[["id"]].assign(score=frame.score_b**2), tmp_path, "third.csv"))
    expect(page.get_by_text(re.compile("third is"))).to_be_visible()
    h.go_to(page, "Overview")
    h.choose(page, "Model", "score_b")
    numbers, address = h.cards(page), page.url
    h.go_to(page, "Compare")
    h.unfold(page, "or add models")
    assert page.get_by_role("textbox", name="Model").count() == 3
    page.get_by_text("Remove", exact=True).last.click()
    h.type_into(page, "textbox", "Model 2", "New")
    h.press(page, "Save the models")
    expect(page.get_by_text("New is better than score_a")).to_be_visible()
    assert "third" not in h.main_text(page)
    h.visit(page, address)
    assert h.cards(page) == numbers


def test_a_tap_opens_the_cell_under_the_finger_in_view(opened):
    names = [f"Customer complaint about {what}" for what in ("billing", "delivery", "quality")]
    page = opened(frame=simulated.multiclass(classes=names), **PHONE)
    assert page.locator(".js-plotly-plot .ytick").all_text_contents()[-3:] == ["…billing", "…delivery", "…quality"]
    for column, row in ((0, 1), (2, 0), (1, 1), (1, 1)):
        area = page.locator(".js-plotly-plot .nsewdrag").first
        area.scroll_into_view_if_needed()
        box = area.bounding_box()
        area.tap(position={"x": box["width"] * (column + 0.5) / 3, "y": box["height"] * (row + 0.5) / 3}, force=True)
        expect(page.get_by_text(f"truly “{names[row]}” and predicted “{names[column]}”")).to_be_in_viewport()
        page.wait_for_timeout(1_000)


def test_an_error_in_the_form_shows_on_a_phone(opened):
    page = opened(**PHONE)
    page.get_by_role("link", name="Change").click()
    h.choose(page, "Task", "multilabel")
    for _ in range(2):
        h.press(page, "Show the results")
        page.wait_for_timeout(1_000)
        expect(page.locator(".st-key-problem p")).to_be_in_viewport()
        bar = page.locator("[data-testid=stHeader]").bounding_box()
        assert page.locator(".st-key-problem p").bounding_box()["y"] >= bar["y"] + bar["height"]


def test_a_refused_cost_column_is_explained_in_view(opened):
    page = opened("Threshold", FRAME.assign(amount=FRAME.amount.mask(FRAME.index % 7 == 0)))
    page.get_by_text("Least cost", exact=True).click()
    h.settle(page)
    h.choose(page, "A miss costs", "The row's amount")
    expect(page.get_by_text("is blank or negative")).to_be_in_viewport(ratio=1)
    expect(page.get_by_role("combobox", name="A miss costs")).to_have_value("A fixed amount")


def test_the_matrix_works_by_keyboard(opened):
    page = opened()
    page.get_by_role("button", name="Save Confusion matrix as Markdown").focus()
    for key in ("Tab", "ArrowDown"):
        page.keyboard.press(key)
    missed = ((FRAME.actual == 1) & (FRAME.score_a < 0.5)).sum()
    expect(page.get_by_role("button", name=f"Truly 1, predicted 0: {missed}")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_text("truly “1” and predicted “0”")).to_be_in_viewport()


def test_the_librarys_pop_ups_take_the_focus_and_give_it_back(opened):
    page = opened("Library")
    for label, first in (("Delete", "Delete for good"), ("Project", "The project's name"), ("Rename", "Name")):
        opener = page.get_by_role("button", name=label).first
        opener.press("Enter")
        control = page.locator("[data-testid=stPopoverBody]").locator("input, button").first
        expect(control).to_be_focused()
        expect(control).to_have_accessible_name(re.compile(first))
        page.keyboard.press("Escape")
        expect(opener).to_be_focused()


def test_a_fraction_in_a_percent_box_is_asked_about(opened):
    page = opened("Threshold")
    page.get_by_text("Reach a recall", exact=True).click()
    h.settle(page)
    h.type_into(page, "spinbutton", "Recall at least", "0.8")
    h.press(page, "Use this threshold")
    assert "thresholds" not in page.url and "min_recall" not in page.url
    h.press(page, "80%")
    assert "min_recall=0.8" in page.url
    h.go_to(page, "Overview")
    h.press(page, "Targets")
    h.type_into(page, "spinbutton", "Value", "0.7")
    h.press(page, "Add the target")
    h.press(page, "70%")
    expect(page.get_by_text("Precision at least 70%", exact=True)).to_be_visible()
    h.type_into(page, "spinbutton", "Value", "-5")
    h.press(page, "Add the target")
    expect(page.get_by_text("cannot be below 0%")).to_be_in_viewport()
    assert page.get_by_text("at least -5").count() == 0


def test_the_first_deep_link_after_a_restart_opens_cleanly(server, opened):
    page, logged = opened("Threshold"), []
    address = page.url
    page.goto("about:blank")
    server.restart()
    page.on("console", lambda message: logged.append(message.text))
    h.visit(page, address)
    assert page.get_by_role("dialog").count() == 0
    assert not [line for line in logged if "Content Security Policy" in line]


def test_plain_streamlit_run_opens_a_deep_link(new_page, tmp_path, monkeypatch):
    monkeypatch.setenv("EVALCORE_DATA", str(tmp_path))
    port, root = h.free_port(), Path(__file__).parents[2]
    command = [sys.executable, "-m", "streamlit", "run", "app.py", f"--server.port={port}", "--server.headless=true"]
    with subprocess.Popen(command, cwd=root, stdout=subprocess.DEVNULL) as process:
        try:
            h.wait_until_up(f"http://localhost:{port}/_stcore/health", process)
            h.visit(page := new_page(), f"http://localhost:{port}/library")
            assert page.get_by_role("dialog").count() == 0
            assert "Nothing is saved yet" in h.main_text(page)
        finally:
            process.kill()
