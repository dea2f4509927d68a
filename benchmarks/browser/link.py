"""What a reader with an empty cache waits for, on a slow mobile connection, just after the server has started."""

import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser

from benchmarks.data import models_csv
from benchmarks.markdown import duration, table
from tests.browser import harness as h

_SLOW = {"offline": False, "latency": 150, "downloadThroughput": 200_000, "uploadThroughput": 94_000}


def _cold(browser: Browser, address: str, numbers: str, last: str) -> list[str]:
    page, sizes = browser.new_page(viewport={"width": 390, "height": 844}), []
    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    network.send("Network.emulateNetworkConditions", _SLOW)
    network.on("Network.loadingFinished", lambda event: sizes.append(event["encodedDataLength"]))
    start, times = time.perf_counter(), []
    page.goto(address, wait_until="commit")
    for selector in (numbers, last):
        page.locator(selector).first.wait_for(state="attached", timeout=120_000)  # a chart may be in a fold
        times.append(duration(time.perf_counter() - start))
    page.wait_for_timeout(3_000)
    return [*times, f"{sum(sizes) / 1e3:,.0f} KB"]


def cold_links(sizes: list[int]) -> str:
    lines = []
    with tempfile.TemporaryDirectory() as folder, h.Server(Path(folder)) as server, h.chromium() as browser:
        for rows in sizes:
            page = browser.new_page()
            h.open_file(page, server, models_csv(rows, 2))
            link = h.create_link(page, "brief")
            page.close()
            for name, address in (("Brief", link), ("Brief in Chinese", f"{link}&lang=zh-TW")):
                server.restart()
                lines.append([name, f"{rows:,}", *_cold(browser, address, ".tile", ".trade-off")])
        dashboard = link.replace("brief", "overview")
        lines.append(
            ["Dashboard", f"{rows:,}", *_cold(browser, dashboard, "[data-testid=stMetric]", ".js-plotly-plot")]
        )
    return table(["Page", "Rows", "Numbers", "Charts", "Loaded"], lines)
