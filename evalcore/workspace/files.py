"""Each upload on disk: its cells as Parquet, and its own bytes, in case it must be read another way."""

import json
import os
import re
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.parquet

from evalcore.errors import Notice
from evalcore.media.album import Album
from evalcore.reading.formats.source import FileOptions, Source
from evalcore.tables.column import Spelling
from evalcore.tables.opaque import new_column
from evalcore.tables.origin import Origin
from evalcore.tables.table import Table
from evalcore.util.messages import message
from evalcore.workspace import incoming, memory
from evalcore.workspace.database import StorageError
from evalcore.workspace.upload import Upload

_OWN_NAME = re.compile(r"[0-9a-f]{32}\.(parquet|original|pending|derived|deleted)")
_COPY_BYTES = 2**20  # at a time, so that a large file is never in memory whole


class Files:
    """A file is deleted only by its id. While one is written, a `.pending` file marks it as not yet wanted.

    From before it is deleted until the database has forgotten it, a `.deleted` file says that it is gone on purpose.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def ids(self, extension: str = "*") -> set[str]:
        return {path.stem for path in self.folder.glob(f"*.{extension}") if _OWN_NAME.fullmatch(path.name)}

    def write(self, file_id: str, upload: Upload) -> int:
        """Returns the bytes written."""
        self.folder.mkdir(mode=0o700, exist_ok=True)
        (self.folder / f"{file_id}.pending").touch()
        if upload.cells is None:
            with self._created(f"{file_id}.parquet") as file:
                write_cells(upload.table, file)
        else:
            self._take_over(upload.cells, f"{file_id}.parquet")
        self._take_over(upload.source, f"{file_id}.original")
        for folder in (self.folder, self.folder.parent):
            _sync_names(folder)
        return sum(path.stat().st_size for path in self.folder.glob(f"{file_id}.*"))

    def _take_over(self, source: Source, name: str) -> None:
        """Hard-links a file that waits in the incoming folder, where the disk allows that. Any other is copied."""
        with suppress(OSError):
            if source.path is not None and incoming.folder() in source.path.parents:
                with source.path.open("r+b") as file:
                    os.fsync(file.fileno())
                os.link(source.path, self.folder / name)
                return
        with self._created(name) as copy, source.open() as original:
            shutil.copyfileobj(original, copy, _COPY_BYTES)

    @contextmanager
    def _created(self, name: str) -> Iterator[IO[bytes]]:
        with (self.folder / name).open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())

    def settle(self, wanted: set[str]) -> None:
        """Ends what was pending: keeps the files that are wanted, and removes those of a save that failed."""
        for file_id in self.ids("pending"):
            if file_id not in wanted:
                self._unlink(file_id)
            (self.folder / f"{file_id}.pending").unlink()

    def remove(self, file_ids: Collection[str]) -> None:
        """Marks the files as deleted, and deletes them. Call `forget` once the database no longer names them."""
        if not file_ids:
            return
        with suppress(OSError):  # a disk without room even for an empty file must still let go of the others
            for file_id in file_ids:
                (self.folder / f"{file_id}.deleted").touch()
            _sync_names(self.folder)
        for file_id in file_ids:
            self._unlink(file_id)

    def forget(self, file_ids: Collection[str]) -> None:
        for file_id in file_ids:
            (self.folder / f"{file_id}.deleted").unlink(missing_ok=True)

    def _unlink(self, file_id: str) -> None:
        for extension in ("parquet", "original", "derived", "derived-journal"):
            (self.folder / f"{file_id}.{extension}").unlink(missing_ok=True)

    def table(self, file_id: str, details: str) -> Table:
        try:
            metadata = json.loads(details)
            path = self.folder / f"{file_id}.parquet"
            with pyarrow.parquet.ParquetFile(path, page_checksum_verification=True, pre_buffer=False) as file:
                stored = sum(file.metadata.row_group(n).total_byte_size for n in range(file.num_row_groups))
                claim = memory.claim_for_saved(memory.needed(file.metadata.num_rows, stored))
                cells = file.read()
            described = zip(cells.column_names, cells.columns, metadata["columns"], strict=True)
            columns = [
                new_column(name, header, values, Spelling(**spelling)) for name, values, (header, spelling) in described
            ]
        except (pa.ArrowException, OSError, ValueError) as error:
            raise _damaged() from error
        notices = tuple(map(Notice.from_stored, metadata["notices"]))
        table = Table(metadata["table"], tuple(columns), notices, origin=self.origin(file_id, details))
        claim.size = memory.needed_by(table)
        claim.pass_to(table)
        return table

    def origin(self, file_id: str, details: str) -> Origin | None:
        metadata = json.loads(details)
        return Origin.of(metadata["name"], self.folder / f"{file_id}.original", metadata["options"])

    def album(self, file_id: str) -> Album:
        return Album.of_zip(self._original(file_id, "pictures").open)

    def shelf(self, file_id: str) -> Path:
        """The file that keeps the thumbnails and measures of an upload's pictures."""
        return self.folder / f"{file_id}.derived"

    def _original(self, file_id: str, name: str) -> Source:
        path = self.folder / f"{file_id}.original"
        if not path.is_file():
            raise _damaged()
        return Source.from_path(path, name)

    def upload(self, file_id: str, details: str, table: Table) -> Upload:
        metadata = json.loads(details)
        return Upload(self._original(file_id, metadata["name"]), FileOptions(**metadata["options"]), table, file_id)


def write_cells(table: Table, file: IO[bytes]) -> None:
    cells = pa.table({column.name: column.cells for column in table})
    coded = [field.name for field in cells.schema if pa.types.is_dictionary(field.type)]
    pyarrow.parquet.write_table(cells, file, use_dictionary=coded, write_statistics=False, write_page_checksum=True)


def _damaged() -> StorageError:
    return StorageError(
        message(
            "A saved file of this evaluation is damaged or missing. Restore the data folder from a backup, "
            "or delete the evaluation in the Library and upload the file again."
        )
    )


def _sync_names(folder: Path) -> None:
    """A new file's name reaches the disk only with its folder. Windows cannot open a folder."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
