"""An uploaded file on disk: its cells as Parquet, and its own bytes, in case it must be read another way."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.parquet

from evalcore.errors import Notice
from evalcore.reading import FileOptions, Source, read_table
from evalcore.table import Column, Spelling, Table


@dataclass(frozen=True, eq=False)
class Upload:
    source: Source
    options: FileOptions
    table: Table

    @classmethod
    def read(cls, source: Source, options: FileOptions | None = None) -> "Upload":
        return cls(source, options or FileOptions(), read_table(source, options or FileOptions()))

    @property
    def details(self) -> str:
        """What the Parquet file does not say."""
        return json.dumps(
            {
                "name": self.source.name,
                "table": self.table.name,
                "options": asdict(self.options),
                "columns": [(column.header, asdict(column.spelling)) for column in self.table],
                "notices": list(map(asdict, self.table.notices)),
            }
        )


class Files:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def write(self, file_id: str, upload: Upload) -> int:
        """Returns the bytes written."""
        self.folder.mkdir(mode=0o700, exist_ok=True)
        cells = pa.table({column.name: column.cells for column in upload.table})
        coded = [field.name for field in cells.schema if pa.types.is_dictionary(field.type)]
        with self._created(f"{file_id}.parquet") as file:
            pyarrow.parquet.write_table(cells, file, use_dictionary=coded, write_statistics=False)
        with self._created(f"{file_id}.original") as file, upload.source.open() as original:
            shutil.copyfileobj(original, file, 2**20)
        return sum(path.stat().st_size for path in self.folder.glob(f"{file_id}.*"))

    @contextmanager
    def _created(self, name: str) -> Iterator[IO[bytes]]:
        unfinished = self.folder / f"{name}.part"
        with unfinished.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(self.folder / name)

    def table(self, file_id: str, details: str) -> Table:
        known = json.loads(details)
        with pyarrow.parquet.ParquetFile(self.folder / f"{file_id}.parquet") as file:
            cells = file.read()
        columns = tuple(
            Column(name, header, values, Spelling(**spelling))
            for name, values, (header, spelling) in zip(
                cells.column_names, cells.columns, known["columns"], strict=True
            )
        )
        return Table(known["table"], columns, tuple(Notice(**notice) for notice in known["notices"]))

    def upload(self, file_id: str, details: str, table: Table) -> Upload:
        known = json.loads(details)
        source = Source.from_path(self.folder / f"{file_id}.original", known["name"])
        return Upload(source, FileOptions(**known["options"]), table)

    def keep_only(self, file_ids: set[str]) -> None:
        for pattern in ("*.parquet", "*.original", "*.part"):
            for path in self.folder.glob(pattern):
                if path.name.partition(".")[0] not in file_ids:
                    path.unlink()
