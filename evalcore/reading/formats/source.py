"""A file's bytes, wherever they are, held to the size limits."""

import io
import shutil
import zipfile
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import pyarrow as pa

from evalcore import settings
from evalcore.errors import InputError, TooLargeError
from evalcore.options import DATE_ORDERS, MATRIX
from evalcore.tables.people import names_people
from evalcore.tables.vocabulary import meaning
from evalcore.util.messages import message
from evalcore.util.wording import amount, file_size, listed, quoted

BLOCK_BYTES = 2**20
LONGEST_LINE = 64 * 2**20
DEEPEST_NESTING = 32


@dataclass(frozen=True)
class FileOptions:
    """Overrides for what is otherwise detected. `header` is the header's line number, or 0 for none."""

    encoding: str | None = None
    sheet: str | None = None
    header: int | None = None
    decimal: str | None = None
    dates: str | None = None
    matrix: str | None = None

    def __post_init__(self) -> None:
        for name, value, choices in (
            ("decimal", self.decimal, (".", ",")),
            ("dates", self.dates, DATE_ORDERS),
            ("matrix", self.matrix, MATRIX),
        ):
            if value not in (None, *choices):
                raise InputError(f"The option {name} takes {listed(choices, last='or')}, not {quoted(str(value))}.")


@dataclass(frozen=True)
class Source:
    """A file's name, its size and a way to open it.

    If `wanted` is set, the caller expects to use only those columns and the ones whose names suggest a role. A CSV
    file's other numbers then stay text, and a Parquet file's stay unread.
    """

    name: str
    open: Callable[[], IO[bytes]]
    size: int
    wanted: frozenset[str] | None = None
    path: Path | None = None

    @classmethod
    def from_path(cls, path: Path, name: str | None = None) -> "Source":
        try:
            if path.is_dir():
                parts = [file_path for file_path in sorted(path.rglob("*")) if file_path.is_file()]
                return cls.bundle(path.name, [cls.from_path(part, part.relative_to(path).as_posix()) for part in parts])
            with path.open("rb") as file:
                if not path.is_file():  # a pipe can be read only once
                    return cls.from_bytes(path.name, file.read(settings.UPLOAD_BYTES.value + 1))
            return cls(name or path.name, lambda: path.open("rb"), path.stat().st_size, path=path)
        except OSError as error:
            raise InputError(
                message("Cannot open {path}: {reason}. Check the path.", path=quoted(str(path)), reason=error.strerror)
            ) from error

    @classmethod
    def from_bytes(cls, name: str, content: bytes) -> "Source":
        return cls(name, lambda: io.BytesIO(content), len(content))

    @classmethod
    def bundle(cls, name: str, parts: Sequence["Source"], path: Path | None = None) -> "Source":
        """Several files as one zip archive, in memory unless it has a `path`."""
        cls(name, io.BytesIO, sum(part.size for part in parts)).check_size()
        content = io.BytesIO()
        with zipfile.ZipFile(path or content, "w") as archive:
            for part in parts:
                with part.open() as file, archive.open(part.name, "w", force_zip64=True) as member:
                    shutil.copyfileobj(file, member, BLOCK_BYTES)
        return cls.from_bytes(name, content.getvalue()) if path is None else cls.from_path(path, name)

    def are_wanted(self, headers: Sequence[str]) -> list[bool]:
        """Where names do not tell the roles, any column may be needed."""
        if self.wanted is not None:
            flags = [header in self.wanted or meaning(header).role not in (None, "id") for header in headers]
            if sum(flags) > 1:
                return [flag or names_people(header) for flag, header in zip(flags, headers, strict=True)]
        return [True] * len(headers)

    def head(self, size: int) -> bytes:
        with self.open() as file:
            return file.read(size)

    def blocks(self) -> Iterator[bytes]:
        with self.open() as file:
            while block := file.read(BLOCK_BYTES):
                yield block

    def check_size(self) -> None:
        limit = settings.UPLOAD_BYTES.value
        if self.size > limit:
            raise TooLargeError(
                message(
                    "The file is over the limit of {limit}. Drop the columns you do not need, save it as Parquet or "
                    "raise {setting}.",
                    limit=file_size(limit),
                    setting=settings.UPLOAD_BYTES.variable,
                )
            )

    def unzipped(self) -> "Source":
        """The text inside a gzip file. It is counted before anything is kept, since the stated size can be false."""

        def open_inside() -> IO[bytes]:
            return io.BufferedReader(pa.CompressedInputStream(pa.PythonFile(self.open(), "r"), "gzip"))

        size = unbroken = 0
        try:
            for block in Source(self.name, open_inside, 0).blocks():
                size += len(block)
                unbroken = 0 if b"\n" in block or b"\r" in block or b"}" in block else unbroken + len(block)
                check_unpacked(size)
                if unbroken > LONGEST_LINE:
                    raise InputError(
                        message(
                            "Unpacked, the file has a line of over {limit}: it is no table.",
                            limit=file_size(LONGEST_LINE),
                        )
                    )
        except (OSError, pa.ArrowException) as error:
            raise InputError(message("The gzip file is cut short or damaged. Copy or download it again.")) from error
        return Source(self.name.removesuffix(".gz"), open_inside, size, self.wanted)


def check_unpacked(size: float) -> None:
    limit = settings.UNPACKED_BYTES.value
    if size > limit:
        raise TooLargeError(
            message(
                "Unpacked, the data is over the limit of {limit}. Keep fewer rows or columns, or raise {setting}.",
                limit=file_size(limit),
                setting=settings.UNPACKED_BYTES.variable,
            )
        )


def check_width(columns: int) -> None:
    limit = settings.COLUMNS.value
    if columns > limit:
        raise InputError(
            message(
                "The table has {count} columns, over the limit of {limit}. Drop those you do not need, or raise "
                "{setting}.",
                count=amount(columns),
                limit=amount(limit),
                setting=settings.COLUMNS.variable,
            )
        )


def check_nested(values: Collection[object], depth: int = 0) -> int:
    """How many columns these values spread into. Each key of an object becomes a column with a cell in every row."""
    kinds = set(map(type, values))
    has_lists = any(issubclass(kind, list) for kind in kinds)
    has_objects = any(issubclass(kind, dict) for kind in kinds)
    if not has_lists and not has_objects:
        return 1
    if depth > DEEPEST_NESTING:
        raise InputError(
            message(
                "A value is nested over {depth} levels deep, too deeply for a table. Flatten it.", depth=DEEPEST_NESTING
            )
        )
    fields: dict[object, list[object]] = defaultdict(list)
    if has_objects:
        for value in values:
            if isinstance(value, dict):
                for key, item in value.items():
                    fields[key].append(item)
    check_width(len(fields))
    width = sum(check_nested(items, depth + 1) for items in fields.values())
    if has_lists:
        width += check_nested([item for value in values if isinstance(value, list) for item in value], depth + 1)
    check_width(width)
    check_unpacked(8 * width * len(values))
    return width
