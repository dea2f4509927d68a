"""Reading a large CSV file without converting the columns that the metrics do not use."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache

import numpy as np
import pyarrow as pa

from evalcore.reading.formats.csv_parser import Parser, typed_columns
from evalcore.reading.formats.source import Source
from evalcore.tables.unread import Unread
from evalcore.util.arrays import Ints

_STEP = 4_096  # bytes between two counts


def skimmed(parser: Parser, types: list[pa.DataType | None]) -> list[pa.ChunkedArray | Unread]:
    """Columns that have no type stay in the file. Guessing fetches some of their rows, or else has them all read."""
    with ThreadPoolExecutor(1) as beside:
        counting = beside.submit(LineIndex, parser.text.source)
        parsed = typed_columns(parser, types)
    index, size = counting.result(), len(parsed[0])

    @cache
    def rest() -> pa.Table:
        return parser.read([None if kind else pa.string() for kind in types])

    @lru_cache(maxsize=8)
    def rows_at(rows: tuple[int, ...]) -> list[tuple[str, ...]]:
        lines = index.lines(np.array(rows, np.intp) + parser.lines_above)
        return [tuple(line.split(parser.separator)) for line in lines]

    def unread(place: int) -> pa.ChunkedArray | Unread:
        if parser.padded or index.size != parser.lines_above + size:  # some line is no row
            return rest()[str(place)]

        def pick(rows: Ints) -> pa.ChunkedArray:
            return pa.chunked_array([[cells[place] for cells in rows_at(tuple(rows.tolist()))]], pa.string())

        return Unread(pa.string(), size, lambda: rest()[str(place)], pick)

    return [parsed.pop(0) if kind else unread(place) for place, kind in enumerate(types)]


class LineIndex:
    """A file's lines by their numbers. It keeps only a running count of line breaks."""

    def __init__(self, source: Source) -> None:
        self._source, counts, block = source, [np.zeros(1, np.int64)], b""
        for block in source.blocks():
            whole_steps = block.ljust(len(block) + -len(block) % _STEP)
            breaks = np.packbits(np.frombuffer(whole_steps, np.uint8) == ord("\n"))
            counts.append(np.bitwise_count(breaks.view(np.uint64)).reshape(-1, _STEP // 64).sum(axis=1, dtype=np.int64))
        self._before = np.concatenate(counts).cumsum()
        # Up to the last line that holds anything.
        self.size = int(self._before[-1]) - block[len(block.rstrip(b"\r\n")) :].count(b"\n") + 1

    def lines(self, numbers: Ints) -> list[str]:
        """Counted from 0."""
        steps = np.maximum(np.searchsorted(self._before, numbers) - 1, 0)
        found = []
        with self._source.open() as file:
            for step, skipped in zip(steps.tolist(), (numbers - self._before[steps]).tolist(), strict=True):
                file.seek(step * _STEP)
                line, is_whole, _ = file.read(_STEP).split(b"\n", skipped)[-1].partition(b"\n")
                found.append((line if is_whole else line + file.readline()).rstrip(b"\r\n").decode())
        return found
