"""The owner's say in the search for slices, as people use it."""

from playwright.sync_api import expect

from evalcore.examples import FOLDER
from tests import simulated
from tests.analysis.test_slice_columns import reviews
from tests.browser import harness as h


def test_a_leak_can_be_brought_back_and_a_column_set_aside(new_page, server):
    h.open_file(page := new_page(), server, FOLDER / "loans.csv")
    h.press(page, "See the columns")
    box = page.get_by_role("combobox", name="Columns that are set aside")
    expect(box).to_be_in_viewport()
    h.choose(page, "Columns that are set aside", "purpose")
    expect(page.get_by_text("Left out “purpose”: it was set aside by choice.")).to_be_visible()
    page.reload()
    h.unfold(page, "Set columns aside")
    page.get_by_role("button", name="Remove collection_calls").click()
    expect(page.get_by_text("where collection_calls")).to_be_visible()
    expect(page.get_by_text("Left out “purpose”")).to_be_visible()


def test_a_cell_is_explained_and_a_slice_of_words_is_kept(new_page, server, tmp_path):
    h.open_file(page := new_page(), server, simulated.written(reviews()[0], tmp_path))
    h.click_cell(page, 0, 1, 3)
    expect(page.locator(".st-key-cell_rows").get_by_text("Where text has a negation")).to_be_visible()
    h.go_to(page, "Slices")
    h.unfold(page, "Define your own slices")
    for typed, answer in (("/(/", "cannot be read"), ("word1, word2", "text has the word “word1” or “word2”")):
        h.type_into(page, "textbox", "Words, or a pattern", typed)
        h.press(page, "Keep this slice")
        expect(page.get_by_text(answer)).to_be_visible()
    page.get_by_role("tab", name="By group").click()
    h.settle(page)
    h.choose(page, "Show", "Has the word “word1” or “word2”")
    page.reload()
    expect(page.get_by_text("for “lacks the word")).to_be_visible()
