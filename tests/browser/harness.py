"""A real server and a real Chromium, for the browser tests and benchmarks."""

import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress

from playwright.sync_api import expect, sync_playwright

from evalcore.workspace.access import Visitor

EVALCORE = (sys.executable, "-m", "evalcore")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
IDLE = """() => document.querySelector('[data-testid=stApp]')?.dataset.testScriptState === 'notRunning'
    && !document.querySelector('[data-stale=true], [data-testid=stSkeleton]')"""

expect.set_options(timeout=30_000)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until_up(url, process):
    for _ in range(600):
        with suppress(OSError), urllib.request.urlopen(url, timeout=2):
            return
        if process.poll() is not None:
            break
        time.sleep(0.1)
    raise RuntimeError(f"nothing answers at {url}")


class Server:
    """`evalcore app` on a free port, with its data in `folder`."""

    def __init__(self, folder, *arguments, command=EVALCORE, port=None, prefix="", **environment):
        self.folder, self.port = folder, port or free_port()
        self.url = f"http://localhost:{self.port}{prefix}"
        self.log = folder / "server.log"
        self._command = [*command, "app", *map(str, arguments), "--port", str(self.port), "--no-browser"]
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("EVALCORE_")}
        self._environment = inherited | {"EVALCORE_DATA": str(folder / "data")} | environment

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self._command, cwd=self.folder, env=self._environment, stdout=log, stderr=log
            )
        wait_until_up(f"{self.url}/_stcore/health", self.process)
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.kill()
        self.start()

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.kill()


@contextmanager
def chromium():
    """The Chromium on PATH, else the one that `playwright install chromium` fetched."""
    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=found, args=QUIET)
        yield browser
        browser.close()


def settle(page):
    """Waits until the script has finished and stays so."""
    for _ in range(2):
        page.wait_for_timeout(150)
        page.wait_for_function(IDLE, timeout=120_000)


def visit(page, url):
    page.goto(url)
    page.locator("[data-testid=stMain] :is(p, h1)").first.wait_for()
    settle(page)


def upload(page, *paths):
    page.locator("input[type=file]").set_input_files(list(paths))


def open_file(page, server, *paths):
    visit(page, server.url)
    upload(page, *paths)
    page.locator("[data-testid=stMetric]").first.wait_for(timeout=120_000)
    settle(page)


def go_to(page, title):
    page.locator("[data-testid=stTopNavLink]:visible", has_text=title).first.click()
    page.wait_for_url(lambda url: title == "Upload" or f"/{title.lower()}" in url)
    settle(page)


def press(page, label):
    page.get_by_role("button", name=label).locator("visible=true").first.click()
    settle(page)


def unfold(page, label):
    page.locator("summary", has_text=label).click()
    settle(page)


def choose(page, label, option):
    box = page.get_by_role("combobox", name=label).first
    box.scroll_into_view_if_needed()
    page.wait_for_timeout(200)  # a scroll that arrives after the click closes the list
    box.click()
    page.get_by_role("option", name=option, exact=True).click()
    settle(page)


def cards(page):
    """The metric cards' values by label."""
    page.locator("[data-testid=stMetric]").first.wait_for()
    texts = [card.inner_text().split("\n") for card in page.locator("[data-testid=stMetric]").all()]
    return {lines[0]: lines[-1] for lines in texts}


def click_cell(page, column, row, size):
    area = page.locator(".js-plotly-plot .nsewdrag").first
    area.scroll_into_view_if_needed()
    box = area.bounding_box()
    x, y = box["x"] + box["width"] * (column + 0.3) / size, box["y"] + box["height"] * (row + 0.3) / size
    page.mouse.move(x - 2, y)
    page.mouse.click(x, y, delay=30)


def row_grid(page):
    return page.locator("[data-testid=stDataFrame]").filter(has=page.locator("th", has_text="Truth")).first


def click_grid(page, across, row):
    """Clicks the table of rows so many pixels from its left edge. Row −1 is the header."""
    grid = row_grid(page)
    grid.evaluate("grid => { grid.style.scrollMarginTop = '6rem'; grid.scrollIntoView(); }")  # clear of the top bar
    box = grid.bounding_box()
    page.mouse.move(box["x"] + across - 2, box["y"] + 35 * (row + 1.5))
    page.mouse.click(box["x"] + across, box["y"] + 35 * (row + 1.5), delay=30)


def tick_row(page, row):
    click_grid(page, 16, row)


def type_into(page, role, name, text):
    """As people do, without Enter. An open list hides the rest of the page from screen readers."""
    box = page.get_by_role(role, name=name, include_hidden=True).locator("visible=true").first
    box.scroll_into_view_if_needed()
    page.wait_for_timeout(200)
    box.click()
    page.keyboard.press("Control+a")
    page.keyboard.type(text, delay=10)


def downloaded(page, label):
    with page.expect_download() as download:
        press(page, label)
    return download.value.path()


def hold_slider(page, share):
    """Presses on the slider and drags to this share of its length, without letting go."""
    slider = page.get_by_role("slider", name="Threshold").locator("visible=true").first
    slider.scroll_into_view_if_needed()
    box = slider.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * share, box["y"] + box["height"] / 2, steps=8)


def create_link(page, to="overview"):
    """The new link's brief, or else one of its pages in the dashboard."""
    go_to(page, "Share")
    press(page, "Create a link")
    return page.get_by_label("Text to copy").first.input_value().replace("/brief?", f"/{to}?")


def record_traffic(page):
    """Returns the addresses that the page asks for and all that comes back over its WebSocket, both growing."""
    addresses, received = [], bytearray()
    page.on("request", lambda request: addresses.append(request.url))
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: received.extend(frame)))
    return addresses, received


def brief_cards(page):
    return {
        tile.locator("h3").inner_text(): tile.locator("b").inner_text()
        for tile in page.locator("main > .tiles .tile").all()
    }


def main_text(page):
    return page.locator("[data-testid=stMain]").inner_text()


def visitor_of(page):
    """Whom the store takes this browser for."""
    return Visitor.with_key(next(one["value"] for one in page.context.cookies() if one["name"] == "evalcore_key"))
