"""What many pictures cost: the wait for the cards, for a page of the gallery and for the measuring."""

import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Page, expect

from benchmarks.markdown import duration, table
from tests import pictured, simulated
from tests.browser import harness as h


def _turn_page(page: Page, number: int) -> float:
    first = page.locator(".case img").first
    before, start = first.get_attribute("alt") or "", time.perf_counter()
    page.get_by_role("button", name=f"Page {number}", exact=True).click()
    page.locator(f".case:first-child img:not([alt='{before}'])").wait_for()
    seconds = time.perf_counter() - start
    h.settle(page)
    return seconds


def galleries(sizes: tuple[int, ...] = (500, 50_000)) -> str:
    lines = []
    with tempfile.TemporaryDirectory() as folder, h.Server(Path(folder)) as server, h.chromium() as browser:
        h.open_file(browser.new_page(), server, simulated.written(simulated.binary(), Path(folder)))
        for size in sizes:
            frame, files = pictured.with_pictures(size)
            paths = simulated.written(frame, Path(folder)), pictured.zipped(files, Path(folder) / "pictures.zip")
            page = browser.new_page()
            h.visit(page, server.url)
            start = time.perf_counter()
            h.upload(page, *paths)
            page.locator("[data-testid=stMetric]").first.wait_for(timeout=300_000)
            cards = time.perf_counter() - start
            expect(page.get_by_text("blurred").first).to_be_visible(timeout=600_000)
            measured = time.perf_counter() - start
            h.go_to(page, "Mistakes")
            turn = statistics.median(_turn_page(page, number) for number in (2, 3, 1, 2, 3))
            lines.append([f"{size:,}", *map(duration, (cards, measured, turn))])
    return table(["Pictures", "Upload to cards", "Upload to the finding", "A page of the gallery"], lines)
