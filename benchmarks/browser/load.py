"""The server under many viewers and many uploads. Memory is read from /proc, so this needs Linux."""

import asyncio
import random
import re
import statistics
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from benchmarks.data import standard_csv
from benchmarks.markdown import duration, memory, table
from evalcore.view.view import View
from tests.browser import harness as h

ROWS, VIEWERS, CLICKS, UPLOADS, READERS = 1_000_000, 20, 12, 30, 200
_PAUSE_SECONDS = (2, 6)


def _resident(server: h.Server) -> int:
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return 1024 * int(re.findall(r"VmRSS:\s+(\d+)", status)[0])


def peak_memory(server: h.Server) -> int:
    return 1024 * int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[0])


def clicks_of(
    viewer: int, server: h.Server, token: str, pause: tuple[float, float] = _PAUSE_SECONDS
) -> Iterator[tuple[float, bool]]:
    """Speaks Streamlit's protocol, since twenty browsers on one machine would mostly time each other."""
    rng, view = random.Random(viewer), View()
    with connect(f"ws://localhost:{server.port}/_stcore/stream", subprotocols=["streamlit"], max_size=None) as socket:
        while True:
            time.sleep(rng.uniform(*pause))
            page = rng.choice(["overview", "threshold", "threshold", "slices"])
            view = view.with_threshold("score", "1", rng.random()) if page == "threshold" else view
            request = BackMsg()
            request.rerun_script.page_name = page
            request.rerun_script.query_string = urlencode({"link": token, "own": "1"} | view.to_query())
            start, received = time.perf_counter(), b""
            socket.send(request.SerializeToString())
            message = socket.recv(120)
            while not ForwardMsg.FromString(message).HasField("script_finished"):
                received += message
                message = socket.recv(120)
            # The way on is the last thing that a page draws.
            yield time.perf_counter() - start, b"arrow_forward" in received and b"role=alert" not in received


def shared_link(server: h.Server, rows: int = ROWS) -> str:
    """The token of a link to a new upload."""
    with h.chromium() as browser:
        page = browser.new_page()
        h.open_file(page, server, standard_csv(rows))
        return h.create_link(page).rpartition("=")[2]


def many_readers() -> str:
    """Each reader makes a connection of their own, all at the same instant or within one second."""

    async def read(port: int, token: str, delay: float) -> float:
        await asyncio.sleep(delay)
        start = time.perf_counter()
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        headers = f"Host: localhost:{port}\r\nAccept-Encoding: gzip\r\nConnection: close"
        writer.write(f"GET /brief?link={token} HTTP/1.1\r\n{headers}\r\n\r\n".encode())
        assert (await reader.read()).startswith(b"HTTP/1.1 200")
        writer.close()
        return time.perf_counter() - start

    async def all_read(port: int, token: str, span: float) -> list[float]:
        return await asyncio.gather(*(read(port, token, span * n / READERS) for n in range(READERS)))

    with tempfile.TemporaryDirectory() as folder, h.Server(Path(folder)) as server:
        token, lines = shared_link(server), []
        server.restart()
        time.sleep(2)
        for name, span in (("At one instant", 0), ("Within a second", 1)):
            times = asyncio.run(all_read(server.port, token, span))
            lines.append([name, *map(duration, np.quantile(times, [0.5, 0.95]))])
    return table([f"{READERS} readers of one brief", "Median", "95th percentile"], lines)


def many_viewers() -> str:
    with tempfile.TemporaryDirectory() as folder, h.Server(Path(folder)) as server:
        token = shared_link(server)
        server.restart()
        lines = []
        for viewers in (1, VIEWERS):
            with ThreadPoolExecutor(viewers) as pool:
                runs = pool.map(lambda viewer: list(islice(clicks_of(viewer, server, token), CLICKS)), range(viewers))
                times, are_whole = zip(*(click for run in runs for click in run), strict=True)
            spans = map(duration, (statistics.median(times), max(times)))
            lines.append(
                [str(viewers), str(len(times)), *spans, str(are_whole.count(False)), memory(_resident(server))]
            )
    return table([f"Viewers of {ROWS:,} rows", "Clicks", "Median", "Slowest", "Errors", "Server's memory"], lines)


def many_uploads() -> str:
    with (
        tempfile.TemporaryDirectory() as folder,
        h.Server(Path(folder), EVALCORE_CACHE_MB="1024") as server,
        h.chromium() as browser,
    ):
        page, resident = browser.new_page(), []
        for _ in range(UPLOADS):
            h.open_file(page, server, standard_csv(ROWS))
            resident.append(_resident(server))
    shown = [1, *range(5, UPLOADS + 1, 5)]
    return table(
        [f"Uploads of {ROWS:,} rows", *map(str, shown)],
        [["Server's memory", *(memory(resident[n - 1]) for n in shown)]],
    )
