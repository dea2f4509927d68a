"""The server under many viewers and many uploads. Memory is read from /proc, so this needs Linux."""

import random
import re
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlencode

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from benchmarks.data import standard_csv
from benchmarks.markdown import duration, memory, table
from evalcore.data.view import View
from tests.browser import harness as h

ROWS, VIEWERS, CLICKS, UPLOADS = 1_000_000, 20, 12, 30
_PAUSE_SECONDS = (2, 6)


def _resident(server: h.Server) -> int:
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return 1024 * int(re.findall(r"VmRSS:\s+(\d+)", status)[0])


def _view_as(viewer: int, server: h.Server, token: str, clicks: int) -> list[tuple[float, bool]]:
    """Speaks Streamlit's protocol, since twenty browsers on one machine would mostly time each other."""
    rng, found, view = random.Random(viewer), [], View()
    with connect(f"ws://localhost:{server.port}/_stcore/stream", subprotocols=["streamlit"], max_size=None) as socket:
        for _ in range(clicks):
            time.sleep(rng.uniform(*_PAUSE_SECONDS))
            page = rng.choice(["overview", "threshold", "threshold", "slices"])
            view = view.with_threshold("score", "1", rng.random()) if page == "threshold" else view
            request = BackMsg()
            request.rerun_script.page_name = page
            request.rerun_script.query_string = urlencode({"link": token, "own": "1"} | view.to_query())
            start, received = time.perf_counter(), b""
            socket.send(request.SerializeToString())
            while not ForwardMsg.FromString(message := socket.recv(120)).HasField("script_finished"):
                received += message
            # The way on is the last thing that a page draws.
            found.append((time.perf_counter() - start, b"arrow_forward" in received and b"role=alert" not in received))
    return found


def many_viewers() -> str:
    with tempfile.TemporaryDirectory() as folder, h.Server(Path(folder)) as server:
        with h.chromium() as browser:
            page = browser.new_page()
            h.open_file(page, server, standard_csv(ROWS))
            token = h.create_link(page).rpartition("=")[2]
        server.restart()
        lines = []
        for viewers in (1, VIEWERS):
            with ThreadPoolExecutor(viewers) as pool:
                runs = pool.map(lambda viewer: _view_as(viewer, server, token, CLICKS), range(viewers))
                times, are_whole = zip(*(click for run in runs for click in run), strict=True)
            spans = map(duration, (statistics.median(times), max(times)))
            lines.append(
                [str(viewers), str(len(times)), *spans, str(are_whole.count(False)), memory(_resident(server))]
            )
    return table([f"Viewers of {ROWS:,} rows", "Clicks", "Median", "Slowest", "Errors", "Server's memory"], lines)


def many_uploads() -> str:
    with tempfile.TemporaryDirectory() as folder, h.Server(Path(folder)) as server, h.chromium() as browser:
        page, resident = browser.new_page(), []
        for _ in range(UPLOADS):
            h.open_file(page, server, standard_csv(ROWS))
            resident.append(_resident(server))
    shown = [1, *range(5, UPLOADS + 1, 5)]
    return table(
        [f"Uploads of {ROWS:,} rows", *map(str, shown)],
        [["Server's memory", *(memory(resident[n - 1]) for n in shown)]],
    )
