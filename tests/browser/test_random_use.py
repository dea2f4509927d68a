"""Seeded random clicks, typing, reloads and Back meet no error page and lose no review."""

import os
import random
import re
from contextlib import suppress

import pytest
from playwright.sync_api import Error as BrowserError

from evalcore.workspace.store import Store
from tests import simulated
from tests.browser import harness as h

STEPS = int(os.environ.get("RANDOM_STEPS", 30))
FIRST_SEED = int(os.environ.get("RANDOM_SEED", 0))
PAGES = ("Overview", "Threshold", "Mistakes", "Slices", "Compare", "Share")
TEXTS = ("0", "0.37", "5", "80", "-1", "1e9", "north", "a|b", "**x**", " ")
CLICKABLE = "button, summary, a[href], [role=tab], [role=option], [role=combobox], label:has(input), canvas, .nsewdrag"
BOXES = "input:is([type=text], [type=number], [role=combobox]):not([readonly]), textarea"
ERASING = re.compile("Clear it|Save the review|Delete")


def act(page, rng):
    def some(selector):
        found = page.locator(":is([data-testid=stMain], [data-testid=stPopoverBody], [role=listbox])").locator(selector)
        found = found.filter(visible=True, has_not_text=ERASING)
        return found.nth(rng.randrange(max(found.count(), 1)))

    kind = rng.choices(["click", "type and click", "page", "reload", "back"], [10, 5, 3, 1, 2])[0]
    if kind == "type and click":
        some(BOXES).fill(rng.choice(TEXTS))
    if "click" in kind:
        some(CLICKABLE).click(force=True, click_count=rng.choice([1, 1, 1, 2]))
    elif kind == "page":
        page.keyboard.press("Escape")
        page.locator("[data-testid=stTopNavLink]:visible", has_text=rng.choice(PAGES)).first.click()
    else:
        page.reload() if kind == "reload" else page.go_back()


@pytest.mark.parametrize(
    ("seed", "task"), list(enumerate(["binary", "multilabel", "multiclass", "regression"], FIRST_SEED))
)
def test_random_use(server, new_page, tmp_path, seed, task):
    page, rng, failures = new_page(), random.Random(seed), []
    page.on("pageerror", lambda error: failures.append(error))
    h.open_file(page, server, simulated.written(simulated.TABLES[task](), tmp_path))
    home, id = page.url, re.search(r"e=([\w-]+)", page.url)[1]
    owner = h.visitor_of(page)
    notes = set()
    for step in range(STEPS):
        if step % 15 == 0 and len(notes) < 8:
            h.visit(page, f'{server.url}/mistakes?e={id}&mistakes.show="All rows"&mistakes.sort="Row"')
            h.tick_row(page, len(notes))
            h.type_into(page, "textbox", "Note", f"note {step}")
            h.press(page, "Save the review")
            notes.add(f"note {step}")
        if not page.url.startswith(server.url):
            h.visit(page, home)
        page.set_default_timeout(1_500)
        with suppress(BrowserError):  # what was picked may be covered or gone
            act(page, rng)
        page.set_default_timeout(30_000)
        if rng.random() < 0.7 and page.url.startswith(server.url):  # else hurry on
            h.settle(page)
            assert page.locator("[data-testid=stException]").count() == 0, server.log.read_text()
    assert failures == []
    assert {review.note for review in Store(server.folder / "data").reviews(owner, id).values()} == notes
