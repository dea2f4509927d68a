"""Files that have arrived and are not saved yet. They wait on disk, for as long as something refers to them."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO

import psutil

from evalcore import settings
from evalcore.reading.formats.source import BLOCK_BYTES, Source
from evalcore.workspace.database import storage_errors

_of_this_request: ContextVar[list["Scratch"] | None] = ContextVar("scratches", default=None)


def folder() -> Path:
    return settings.data_folder().absolute() / "incoming"


class Scratch:
    """A folder of its own, which is removed with this object at the latest. Its sources keep the object alive."""

    def __init__(self) -> None:
        with storage_errors():
            for path in (folder().parent, folder()):
                path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path = Path(tempfile.mkdtemp(prefix=f"evalcore-{os.getpid()}-", dir=folder()))
        self.remove = weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)
        if (scratches := _of_this_request.get()) is not None:
            scratches.append(self)

    def open(self, file: str) -> IO[bytes]:
        return (self.path / file).open("rb")

    def source(self, file: str, name: str) -> Source:
        """The `file` in this folder, under the `name` that its sender gave it."""
        return replace(Source.from_path(self.path / file, name), open=partial(self.open, file))


@contextmanager
def cleared_afterwards() -> Iterator[None]:
    """Removes the folders that are made meanwhile. An error's traceback would keep them until the next collection."""
    scratches: list[Scratch] = []
    token = _of_this_request.set(scratches)
    try:
        yield
    finally:
        _of_this_request.reset(token)
        for scratch in scratches:
            scratch.remove()


def on_disk(source: Source) -> Source:
    if source.path is not None:
        return source
    scratch = Scratch()
    with storage_errors(), source.open() as content, (scratch.path / "copy").open("wb") as file:
        shutil.copyfileobj(content, file, BLOCK_BYTES)
    return scratch.source("copy", source.name)


def bundle(name: str, parts: list[Source]) -> Source:
    scratch = Scratch()
    with storage_errors():
        Source.bundle(name, parts, scratch.path / "bundle")
    return scratch.source("bundle", name)


def size() -> int:
    """The bytes that are waiting. Other requests may remove their files and folders during the count."""
    total = 0
    for parent, _, names in os.walk(folder()):  # which passes over a folder that has gone
        for name in names:
            with suppress(OSError):
                total += Path(parent, name).stat().st_size
    return total


def remove_stale() -> None:
    """Removes what a killed server left behind. Call it at the start: in a container, that server had our own pid."""
    for path in folder().glob("evalcore-[0-9]*-*"):
        creator_pid = int(path.name.split("-")[1])
        if creator_pid == os.getpid() or not psutil.pid_exists(creator_pid):
            shutil.rmtree(path, ignore_errors=True)
