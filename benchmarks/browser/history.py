"""How long History takes to open with few runs and with many."""

import re
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.markdown import duration, table
from evalcore.reading.formats.source import Source
from evalcore.workspace.access import LOCAL
from evalcore.workspace.projects.pushing import push
from evalcore.workspace.projects.registry import Projects
from evalcore.workspace.store import Store
from tests import runs
from tests.browser import harness as h


def histories(sizes: tuple[int, ...] = (5, 500)) -> str:
    rng, lines = np.random.default_rng(0), []
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder) / "data")
        for size in sizes:
            for number in range(size):
                file = runs.run(rng, runs.rows(rng, 300)).to_csv(index=False).encode()
                push(store, LOCAL, [Source.from_bytes(f"week{number}.csv", file)], {"project": str(size)}, "")
        with h.Server(Path(folder)) as server, h.chromium() as browser:
            page = browser.new_page()
            h.visit(page, re.findall(r"http\S+", server.log.read_text())[0])  # it carries the secret
            for project in Projects(store).all(LOCAL):
                times = []
                for _ in range(5):
                    start = time.perf_counter()
                    page.goto(f"{server.url}/history?project={project.id}")
                    for selector in (".js-plotly-plot .scatterlayer", "[data-testid=stDataFrame] canvas"):
                        page.locator(selector).first.wait_for(state="attached")
                    times.append(time.perf_counter() - start)
                lines.append([project.name, duration(statistics.median(times))])
    return table(["Runs", "History opens in"], lines)
