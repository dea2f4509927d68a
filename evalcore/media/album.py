"""Picture files by name: in a zip archive, in a folder or in a column."""

import base64
import io
import re
import struct
import zipfile
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from evalcore import settings
from evalcore.errors import InputError, ServerError
from evalcore.tables.column import Column
from evalcore.util.encodings import detected
from evalcore.util.messages import message
from evalcore.util.wording import file_size, quoted

EXTENSIONS = (".jpg", ".jpeg", ".png", ".webp", ".gif", ".bmp", ".tif", ".tiff")
PICTURE_SIGNATURES = (b"\xff\xd8\xff", b"\x89PNG", b"RIFF", b"GIF8", b"BM", b"II*\0", b"MM\0*")
LARGEST_PICTURE = 64 * settings.MB
ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, NotImplementedError, ValueError)
_OUTSIDE_PATH = re.compile(r"^[/\\]|^\w:|(^|[/\\])\.\.[/\\]")  # from the root, from a drive or through ..
_ENCRYPTED_FLAG, _UTF8_FLAG = 1, 0x800
_MEMBER_HEADER = struct.Struct("<26xHH")  # it ends with the lengths of the two fields that lie before the content


def is_picture(name: str) -> bool:
    return name.lower().endswith(EXTENSIONS) and not re.search(r"(^|/)(\.[^./]|__MACOSX)", name)


def opened_zip(file: IO[bytes]) -> zipfile.ZipFile:
    """Unless a flag says UTF-8, the names are in the encoding of whichever computer made the archive."""
    archive = zipfile.ZipFile(file)
    names = [e.filename for e in archive.infolist() if not e.flag_bits & _UTF8_FLAG and not e.filename.isascii()]
    if names:
        with suppress(UnicodeError):
            return zipfile.ZipFile(file, metadata_encoding=detected("\n".join(names).encode("cp437")))
    return archive


@dataclass(frozen=True, eq=False)
class Album:
    """`read` gives the bytes of the picture with this number, or none if they cannot be had."""

    names: Sequence[str]
    read: Callable[[int], bytes]

    @classmethod
    def of_zip(cls, open_file: Callable[[], IO[bytes]]) -> "Album":
        """The archive is open only while it is read, so that deleting it frees its room at once."""
        try:
            with open_file() as file, opened_zip(file) as archive:
                entries = [entry for entry in archive.infolist() if is_picture(entry.filename)]
        except ZIP_FAULTS as error:
            raise InputError(
                message("The pictures are not in a zip archive, or it is damaged. Zip them again.")
            ) from error
        for entry in entries:
            if _OUTSIDE_PATH.search(entry.filename):
                raise InputError(
                    message(
                        "The archive names {name}, which lies outside it. Zip the pictures' folder again.",
                        name=quoted(entry.filename),
                    )
                )
        limit = settings.UNPACKED_BYTES.value
        if sum(entry.file_size for entry in entries) > limit:
            raise InputError(
                message(
                    "Unpacked, the pictures are over the limit of {limit}. Scale them down.", limit=file_size(limit)
                )
            )
        if any(entry.flag_bits & _ENCRYPTED_FLAG for entry in entries):
            raise InputError(message("The archive of pictures has a password. Zip them without one."))

        def read(number: int) -> bytes:
            try:
                file = open_file()
            except OSError as error:
                raise ServerError(
                    message("The archive of pictures could not be opened ({reason}).", reason=error.strerror)
                ) from error
            with file:
                return _member(file, entries[number])

        return cls([entry.filename for entry in entries], read)

    @classmethod
    def of_folder(cls, folder: Path) -> "Album":
        paths = (path.relative_to(folder).as_posix() for path in folder.rglob("*"))
        names = sorted(filter(is_picture, paths))

        def read(number: int) -> bytes:
            with suppress(OSError), (folder / names[number]).open("rb") as file:
                return file.read(LARGEST_PICTURE)
            return b""

        return cls(names, read)

    @classmethod
    def of_column(cls, column: Column) -> "Album":
        """A picture for each row: its bytes, or a data URI."""

        def read(number: int) -> bytes:
            cell = column.cells[number].as_py() or b""
            with suppress(ValueError):
                return cell if isinstance(cell, bytes) else base64.b64decode(cell.partition(",")[2])
            return b""

        return cls([""] * len(column), read)


def _member(file: IO[bytes], entry: zipfile.ZipInfo) -> bytes:
    """Empty if it is damaged. Going through ZipFile would read the whole list of members again for each one."""
    # Other methods would unpack a block of any size before the stated one could be held against it.
    if entry.file_size > LARGEST_PICTURE or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return b""
    with suppress(*ZIP_FAULTS, struct.error):
        file.seek(entry.header_offset)
        file.seek(sum(_MEMBER_HEADER.unpack(file.read(_MEMBER_HEADER.size))), io.SEEK_CUR)
        return zipfile.ZipExtFile(file, "r", entry).read(entry.file_size)
    return b""
