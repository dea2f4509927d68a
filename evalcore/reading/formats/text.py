"""A file's bytes as text."""

import codecs
import io
import re
from dataclasses import dataclass
from typing import IO

from evalcore.errors import InputError
from evalcore.reading.formats.source import BLOCK_BYTES, LONGEST_LINE, Source
from evalcore.util.encodings import detected
from evalcore.util.messages import message
from evalcore.util.wording import quoted

_CELL_ENDS = re.compile(rb'[,;\t\r\n"]+')


@dataclass(frozen=True)
class Text:
    source: Source
    encoding: str
    has_quotes: bool
    is_ascii: bool

    @classmethod
    def of(cls, source: Source, encoding: str | None) -> "Text":
        sample, has_quotes, is_ascii = _scanned(source)
        if encoding is None:
            encoding = _detected(sample)
        try:
            "".encode(encoding)
        except (LookupError, ValueError) as error:
            raise InputError(
                message("{name} is no encoding. Try utf-8, cp1252, big5 or gb18030.", name=quoted(encoding))
            ) from error
        usual_name = codecs.lookup(encoding).name.replace("ascii", "utf-8").replace("utf-8-sig", "utf-8")
        return cls(source, usual_name, has_quotes, is_ascii)

    def open(self) -> IO[str]:
        return io.TextIOWrapper(self.source.open(), self.encoding, newline="")

    def head(self) -> str:
        """The first lines, whole."""
        with self.open() as file:
            head = file.read(BLOCK_BYTES // 4) + file.readline(LONGEST_LINE) + file.readline(LONGEST_LINE)
        if re.search("[\x00-\x08\x0e-\x19]", head[:2000]):  # control characters, which no text holds
            raise _unreadable()
        return head.lstrip("\ufeff")


def _scanned(source: Source) -> tuple[bytes, bool, bool]:
    """A block to detect the encoding from, whether the file has a quote anywhere, and whether it is all ASCII.

    Plain ASCII says nothing about an encoding, so the block is the first that holds more, or else the very first.
    """
    sample, is_all_ascii, has_quotes = b"", True, False
    with source.open() as file:
        while block := file.read(BLOCK_BYTES):
            if is_all_ascii and not (sample and block.isascii()):
                rest_of_line = file.readline(LONGEST_LINE)
                block += rest_of_line
                if b"\0" in rest_of_line and len(rest_of_line) % 2:  # a line break in UTF-16 has a second byte
                    block += file.read(1)
                sample, is_all_ascii = block, block.isascii()
            has_quotes = has_quotes or b'"' in block
    return sample, has_quotes, is_all_ascii


def _detected(block: bytes) -> str:
    """The sample is the distinct cells that are not ASCII. Among many plain rows, they would get lost."""
    if block.isascii() and b"\0" not in block:
        return "utf-8"
    cells = dict.fromkeys(cell for cell in _CELL_ENDS.split(block) if not cell.isascii())
    sample = block if b"\0" in block else b"\n".join(cells)
    encoding = detected(sample)
    if encoding is None:
        raise _unreadable()
    return encoding


def _unreadable() -> InputError:
    return InputError(
        message(
            "The file is binary, or text in an unknown encoding. Save the table as CSV, Excel, Parquet or JSON, or "
            "name the encoding."
        ),
        encoding=(),
    )
