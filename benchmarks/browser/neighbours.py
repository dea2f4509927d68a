"""One viewer's clicks, and the server's memory, while five other people upload large or hostile files at once."""

import gzip
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import islice, takewhile
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.browser.load import clicks_of, shared_link
from benchmarks.data import standard_csv, stored
from benchmarks.markdown import duration, memory, table
from benchmarks.shapes import LONG_ANSWERS
from evalcore.workspace.memory import OWN_BYTES
from tests.browser import harness as h

_PAUSE_SECONDS = (0.1, 0.3)
_QUIET_CLICKS = 60
_WORKER_MB = 1_536


def _repeated_rows(rows: int) -> Path:
    """Half a megabyte of Parquet for every thirty million rows."""

    def write(path: Path) -> None:
        places = np.arange(rows)
        pq.write_table(
            pa.table({"truth": places % 7 == 0, "score": places % 10 / 10, "age": places % 50}),
            path,
            compression="zstd",
        )

    return stored(f"repeated-{rows}.parquet", write)


def _hostile() -> list[Path]:
    def packed(name: str, start: bytes, piece: bytes, end: bytes) -> Path:
        return stored(
            name, lambda path: path.write_bytes(gzip.compress(start + piece * (10**9 // len(piece)) + end, 1))
        )

    damaged = bytearray(_repeated_rows(30_000_000).read_bytes())
    damaged[20:-20_000:7] = bytes(len(damaged[20:-20_000:7]))
    return [
        _repeated_rows(30_000_000),
        _repeated_rows(100_000_000),
        packed("rows.csv.gz", b"truth,score\n", b"1,0.5\n0,0.2\n", b""),
        packed("objects.json.gz", b"[", b'{"truth":1},', b"{}]"),
        stored("damaged.parquet", lambda path: path.write_bytes(damaged)),
    ]


def _uploaders(server: h.Server, files: list[Path]) -> list[subprocess.Popen[str]]:
    """Each has its page open, and waits for a line."""
    command = [sys.executable, "-m", "benchmarks.browser.uploader", str(server.port)]
    uploaders = [
        subprocess.Popen([*command, file], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) for file in files
    ]
    for uploader in uploaders:
        uploader.stdout.readline()
    return uploaders


def _family_memory(server: h.Server) -> tuple[int, int]:
    process, workers = psutil.Process(server.process.pid), 0
    for worker in process.children():
        with suppress(psutil.Error):
            workers += worker.memory_info().rss
    return process.memory_info().rss, workers


def _line(name: str, files: list[Path], cache_mb: int) -> list[str]:
    limits = {"EVALCORE_CACHE_MB": str(cache_mb), "EVALCORE_WORKER_MB": str(_WORKER_MB)}
    with tempfile.TemporaryDirectory() as folder, h.Server(Path(folder), **limits) as server:
        clicks = clicks_of(0, server, shared_link(server), _PAUSE_SECONDS)
        quiet = list(islice(clicks, 10, 10 + _QUIET_CLICKS))
        uploaders, busy, sizes = _uploaders(server, files), [], []
        with ThreadPoolExecutor(len(files) + 1) as pool:
            start, jobs = time.monotonic(), [pool.submit(uploader.communicate, "\n") for uploader in uploaders]
            clicking = pool.submit(busy.extend, takewhile(lambda _: not all(job.done() for job in jobs), clicks))
            while wait(jobs, 0.1).not_done:
                sizes.append(_family_memory(server))
            seconds, opened = time.monotonic() - start, sum(job.result()[0].strip() == "True" for job in jobs)
            clicking.result()
    assert all(is_whole for _, is_whole in busy)
    before, during = (np.quantile([taken for taken, _ in run], [0.5, 0.95]) for run in (quiet, busy))
    times = [f"{duration(old)} → {duration(new)} ({new / old:.1f}x)" for old, new in zip(before, during, strict=True)]
    server_peak, workers_peak = np.max(sizes, axis=0)
    allowed = OWN_BYTES + cache_mb * 2**20, 2 * _WORKER_MB * 2**20
    used = [
        f"{memory(peak)} of {memory(most)}" for peak, most in zip((server_peak, workers_peak), allowed, strict=True)
    ]
    return [name, f"{opened} of {len(files)}", duration(seconds), *times, *used]


def neighbours() -> str:
    lines = [
        _line("Five CSV files of 10,000,000 rows", [standard_csv(10_000_000)] * 5, 6_144),
        _line("Five Parquet files of 30,000,000 rows", [_repeated_rows(30_000_000)] * 5, 1_024),
        _line("20,000 long answers with 77 classes", [LONG_ANSWERS.file(LONG_ANSWERS.rows)], 1_024),
        _line("Five bombs and damaged files", _hostile(), 1_024),
    ]
    header = ["Uploads", "Opened", "All done in", "Median click", "95th percentile", "Server's peak", "Workers' peak"]
    return table(header, lines)
