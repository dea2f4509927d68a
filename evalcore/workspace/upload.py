"""A file on its way into the store."""

import json
from dataclasses import asdict, dataclass

import pyarrow as pa

from evalcore.media.album import Album
from evalcore.reading.formats.files import read_table
from evalcore.reading.formats.source import FileOptions, Source
from evalcore.tables.column import Column, Spelling
from evalcore.tables.table import Table

ALBUM = "/pictures/"  # no file can have this name


@dataclass(frozen=True, eq=False)
class Upload:
    """`file_id` is set once the file is saved. `cells` is the table as Parquet, if that has been written."""

    source: Source
    options: FileOptions
    table: Table
    file_id: str | None = None
    cells: Source | None = None

    @classmethod
    def read(cls, source: Source, options: FileOptions | None = None) -> "Upload":
        """Reads the file in this process, and so with no limit on memory or time."""
        options = options or FileOptions()
        return cls(source, options, read_table(source, options))

    @classmethod
    def of_pictures(cls, source: Source) -> "Upload":
        """A zip archive of pictures. Its table only says how many there are."""
        source.check_size()
        count = pa.chunked_array([[len(Album.of_zip(source.open).names)]])
        return cls(source, FileOptions(), Table(ALBUM, (Column("pictures", "pictures", count, Spelling()),)))

    @property
    def is_album(self) -> bool:
        return self.table.name == ALBUM

    @property
    def details(self) -> str:
        """The JSON that is stored beside the Parquet file: names, reading options, spellings and notices."""
        return json.dumps(
            {
                "name": self.source.name,
                "table": self.table.name,
                "options": asdict(self.options),
                "columns": [(column.header, asdict(column.spelling)) for column in self.table],
                "notices": [notice.to_stored() for notice in self.table.notices],
            }
        )
