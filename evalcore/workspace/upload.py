"""A file on its way into the store."""

import json
from dataclasses import asdict, dataclass

from evalcore.data.table import Table
from evalcore.reading.formats.files import read_table
from evalcore.reading.formats.source import FileOptions, Source


@dataclass(frozen=True, eq=False)
class Upload:
    """`file_id` is set once the file is saved."""

    source: Source
    options: FileOptions
    table: Table
    file_id: str | None = None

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
