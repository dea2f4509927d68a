"""Files that have arrived and are not saved yet. They wait on disk, for as long as something refers to them."""

import os
import shutil
import tempfile
import weakref
from dataclasses import replace
from pathlib import Path

import psutil

from evalcore import settings
from evalcore.reading.formats.source import BLOCK_BYTES, Source
from evalcore.workspace.database import storage_errors


def folder() -> Path:
    return settings.data_folder().absolute() / "incoming"


class Scratch:
    """A folder of its own, which is removed with this object."""

    def __init__(self) -> None:
        with storage_errors():
            for path in (folder().parent, folder()):
                path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path = Path(tempfile.mkdtemp(prefix=f"evalcore-{os.getpid()}-", dir=folder()))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)

    def holding(self, source: Source) -> Source:
        """A source that lies in this folder, and from now on keeps it."""
        return replace(source, open=lambda: (self, source.open())[1])


def on_disk(source: Source) -> Source:
    if source.path is not None:
        return source
    scratch = Scratch()
    with storage_errors(), source.open() as content, (scratch.path / "copy").open("wb") as file:
        shutil.copyfileobj(content, file, BLOCK_BYTES)
    return scratch.holding(Source.from_path(scratch.path / "copy", source.name))


def bundle(name: str, parts: list[Source]) -> Source:
    scratch = Scratch()
    with storage_errors():
        return scratch.holding(Source.bundle(name, parts, scratch.path / "bundle"))


def size() -> int:
    return sum(path.stat().st_size for path in folder().glob("evalcore-*/*") if path.exists())


def remove_stale() -> None:
    """At the start: what a server left behind when it was killed. In a container, it had this process's number."""
    for path in folder().glob("evalcore-[0-9]*-*"):
        if (owner := int(path.name.split("-")[1])) == os.getpid() or not psutil.pid_exists(owner):
            shutil.rmtree(path, ignore_errors=True)
