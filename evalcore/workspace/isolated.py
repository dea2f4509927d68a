"""Reading what people send, in a worker process."""

import io
import os
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from evalcore.errors import TooLargeError
from evalcore.reading.formats.archives import members
from evalcore.reading.formats.files import read_table
from evalcore.reading.formats.source import FileOptions, Source
from evalcore.tables.table import Table
from evalcore.util import progress
from evalcore.util.messages import message
from evalcore.workers import child
from evalcore.workers.pool import READING, CrashError, WorkerPool
from evalcore.workspace import incoming, memory
from evalcore.workspace.database import storage_errors
from evalcore.workspace.files import write_cells
from evalcore.workspace.upload import Upload

T = TypeVar("T")

readers = WorkerPool(f"pandas {__name__}", pauses_for_clicks=True)


def read_upload(source: Source, options: FileOptions | None = None, beside: int = 0) -> Upload:
    """The table comes into this process only once it is known to fit. The worker also writes it for the store."""
    source.check_size()
    source, scratch, parts = incoming.on_disk(source), incoming.Scratch(), list[Any]()
    options, cells = options or FileOptions(), scratch.path / "cells"

    def take(part: int | Table) -> None:
        parts.append(memory.claim_for_new(part, beside) if isinstance(part, int) else part)

    try:
        readers.run(_read, source.path, source.name, options, cells, take=take)
    except (TooLargeError, CrashError) as error:
        problem = error.question.evidence
        if not problem.startswith(f"{source.name}: "):
            problem = message("{file}: {problem}", file=source.name, problem=problem)
        raise type(error)(problem) from None
    else:
        claim, table = parts
        claim.pass_to(table)
        return Upload(source, options, table, cells=scratch.source(cells.name, cells.name))
    finally:
        parts.clear()  # an error's traceback would keep the claim
        readers.warm_up()


def run(read: Callable[[Source], T], source: Source) -> T:
    """For a small answer from a file, such as its sheets' names."""
    source = incoming.on_disk(source)
    return readers.run(_run, read, source.path, source.name)


def tables_among_pictures(archive: Source) -> list[Source]:
    archive, scratch = incoming.on_disk(archive), incoming.Scratch()
    names = readers.run(_unpack, archive.path, scratch.path)
    return [scratch.source(str(place), name) for place, name in enumerate(names)]


def _run(read: Callable[[Source], T], path: Path, name: str) -> T:
    return read(Source.from_path(path, name))


def _unpack(path: Path, folder: Path) -> list[str]:
    parts = members(Source.from_path(path)) or ()
    tables = [part for part in parts if not re.search(r"(?i)readme|licen[sc]e|\.db$", part.name)]
    with storage_errors():
        for place, table in enumerate(tables):
            (folder / str(place)).write_bytes(table.head(table.size))
    return [table.name for table in tables]


def _read(path: Path, name: str, options: FileOptions, cells: Path) -> None:
    """Sends the memory that the table will need, and then the table."""

    def store(table: Table) -> None:
        with cells.open("wb") as file:
            write_cells(table, file)
        _sync(cells)

    with ThreadPoolExecutor(2) as beside, storage_errors():
        synced = beside.submit(_sync, path)
        table = read_table(_watched(Source.from_path(path, name)), options)
        progress.report(0.8, message("Storing the rows"))
        child.tell(child.PART, memory.needed_by(table))
        stored = beside.submit(store, table)
        child.tell(child.PART, table)
        synced.result()
        stored.result()


def _sync(path: Path) -> None:
    """Here and now, so that the store does not wait for the disk while it keeps other writers out."""
    if incoming.folder() in path.parents:
        with path.open("r+b") as file:
            os.fsync(file.fileno())


def _watched(source: Source) -> Source:
    """Tells how far the reading has got. Text is read twice, first to find its encoding."""
    done = 0

    class File(io.BufferedReader):
        def read(self, size: Any = -1) -> bytes:
            nonlocal done
            content = super().read(size)
            if (done := done + len(content)) >> 23 != (done - len(content)) >> 23:
                child.tell(child.PROGRESS, 0.8 * min(done / 2 / source.size, 1), READING)
            return content

    return replace(source, open=lambda: File(io.FileIO(str(source.path))))
