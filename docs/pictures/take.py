"""Takes the manual's pictures again: `python -m docs.pictures.take`."""

import io
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page

from tests.browser import harness as h

FOLDER = Path(__file__).parent


def take(page: Page, path: Path) -> None:
    h.settle(page)
    page.mouse.move(0, 0)
    page.wait_for_timeout(1_200)  # charts draw after the script has ended
    Image.open(io.BytesIO(page.screenshot())).convert("RGB").quantize(128).save(path, optimize=True)


def open_example(page: Page, title: str, then: str) -> None:
    h.go_to(page, "Upload")
    page.locator("[data-testid=stVerticalBlock]", has_text=title).last.get_by_role("button").click()
    page.get_by_text(then).first.wait_for(timeout=60_000)


with tempfile.TemporaryDirectory() as folder, h.Server(Path(folder)) as server, h.chromium() as browser:
    h.visit(page := browser.new_page(viewport={"width": 1280, "height": 860}), server.url)
    take(page, FOLDER / "upload.png")
    open_example(page, "Simulated card fraud", "Precision")
    take(page, FOLDER / "overview.png")
    for title in ("Threshold", "Mistakes", "Slices", "Compare", "Share"):
        h.go_to(page, title)
        take(page, FOLDER / f"{title.lower()}.png")
    open_example(page, "Simulated weekly runs", "Tick a run")
    take(page, FOLDER / "history.png")
    h.go_to(page, "Library")
    take(page, FOLDER / "library.png")
