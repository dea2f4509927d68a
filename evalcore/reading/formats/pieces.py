"""Parsing a file whose every line is a row, a piece at a time."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import IO

import pyarrow as pa


def parse_in_pieces(
    file: IO[bytes], piece_bytes: int, lines_above: int, parse: Callable[[bytes, int], pa.Table]
) -> pa.Table:
    """`parse` takes some whole lines, and how many of them to skip.

    Each piece is split and converted by one thread. That takes a quarter less time than Arrow's own threads, which hand
    every block from core to core.
    """
    threads, start, skipped = pa.cpu_count(), b"", lines_above
    tables: list[Future[pa.Table]] = []
    with ThreadPoolExecutor(threads) as pool:
        while block := file.read(piece_bytes):
            tables.append(pool.submit(parse, b"".join((start, block, file.readline())), skipped))
            start, skipped = b"\n", 1  # or Arrow would drop a byte order mark that starts a later piece
            if len(tables) > threads:
                tables[-threads - 1].result()  # so that reading stays only just ahead
    return pa.concat_tables(table.result() for table in tables)
