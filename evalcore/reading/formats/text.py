"""A file's bytes as text."""

import codecs
import io
import re
from dataclasses import dataclass
from typing import IO

import charset_normalizer

from evalcore.errors import InputError
from evalcore.reading.formats.source import BLOCK_BYTES, LONGEST_LINE, Source
from evalcore.util.wording import quoted

ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252", "big5", "gb18030"]


@dataclass(frozen=True)
class Text:
    source: Source
    encoding: str
    has_quotes: bool

    @classmethod
    def of(cls, source: Source, encoding: str | None) -> "Text":
        # Plain ASCII says nothing about an encoding, so the detector gets the first block that holds more.
        telling, has_quotes = b"", False
        with source.open() as file:
            while block := file.read(BLOCK_BYTES):
                if rest := file.readline(LONGEST_LINE):
                    block += rest + file.read(len(rest) % 2 if b"\0" in rest else 0)
                has_quotes = has_quotes or b'"' in block
                if telling.isascii() and not (telling and block.isascii()):
                    telling = block
        if encoding is None:
            found = charset_normalizer.from_bytes(telling, threshold=0.5, cp_isolation=ENCODINGS).best()
            if found is None:
                raise _unreadable()
            encoding = found.encoding
        try:
            "".encode(encoding)
        except LookupError as error:
            raise InputError(f"{quoted(encoding)} is no encoding. Try utf-8, cp1252, big5 or gb18030.") from error
        return cls(source, codecs.lookup(encoding).name.replace("ascii", "utf-8"), has_quotes)

    def open(self) -> IO[str]:
        return io.TextIOWrapper(self.source.open(), self.encoding.replace("utf-8-sig", "utf-8"), newline="")

    def head(self) -> str:
        """The first lines, whole."""
        with self.open() as file:
            head = file.read(BLOCK_BYTES // 4) + file.readline(LONGEST_LINE) + file.readline(LONGEST_LINE)
        if re.search("[\x00-\x08\x0e-\x19]", head[:2000]):
            raise _unreadable()
        return head.lstrip("\ufeff")


def _unreadable() -> InputError:
    return InputError(
        "The file is binary, or text in an unknown encoding. Save the table as CSV, Excel, Parquet or JSON, "
        "or name the encoding.",
        encoding=(),
    )
