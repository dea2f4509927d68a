"""Excel workbooks."""

import datetime
import re
import zipfile
import zlib
from collections.abc import Sequence

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from evalcore import settings
from evalcore.errors import AmbiguousError, InputError, Notice
from evalcore.reading.formats.cells import Cells
from evalcore.reading.formats.source import BLOCK_BYTES, FileOptions, Source, check_unpacked, check_width
from evalcore.reading.formats.tidy import title_notice
from evalcore.reading.guessing.layouts import best_layout
from evalcore.tables.table import folded
from evalcore.tables.vocabulary import meaning
from evalcore.util.messages import message
from evalcore.util.wording import amount, exact, file_size, listed, quoted

_CELL_BYTES = 40  # a sheet is loaded as a full rectangle, however few of its cells are filled
_TALL_ROWS = 20
_LONGEST_HEADER = 40  # characters; a longer cell describes a column
_SAMPLE_ROWS = 300
_SHARED_TEXT = re.compile(rb"""t=["']s["'][^<>]{0,100}><(?:\w{1,9}:)?v>(\d{1,9})<""")


def sheet_names(source: Source) -> list[str]:
    with _open(source) as book:
        return [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]


def read_workbook(source: Source, options: FileOptions) -> Cells:
    with _open(source) as book:
        try:
            name = _pick_sheet(book, options.sheet)
            has_merges = source.head(2) != b"PK" or b"mimetype" not in source.head(60)  # not offered for .ods
            sheet = book.get_sheet_by_name(name, load_merged_cells=has_merges)
            rows = sheet.to_python(skip_empty_area=False)
        except CalamineError as error:
            raise _explained(error) from error
        notices = [Notice(message("Read the sheet {name}.", name=quoted(name)))] if len(book.sheet_names) > 1 else []
    layout = best_layout([list(map(_text, row)) for row in rows[:_SAMPLE_ROWS]], options.header)
    merges = sheet.merged_cell_ranges if has_merges else None
    for (top, left), (bottom, right) in merges or ():
        if top >= layout.start and left < len(rows[0]):  # each cell of a merged range gets its value
            for row in rows[top : bottom + 1]:
                row[left : right + 1] = [rows[top][left]] * len(row[left : right + 1])
    columns = [_column(cells) for cells in zip(*rows[layout.start :], strict=True)]
    return Cells(
        layout.headers, columns, [*notices, *title_notice(layout)], options.decimal, options=("sheet", "header")
    )


def _open(source: Source) -> CalamineWorkbook:
    try:
        with source.open() as file:
            if source.head(2) == b"PK":
                _check_archive(zipfile.ZipFile(file))
                file.seek(0)
            return CalamineWorkbook.from_filelike(file)
    except InputError:
        raise
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise _explained(error) from error


def _explained(error: Exception) -> InputError:
    if isinstance(error, PasswordError):
        return InputError(message("The workbook has a password. Save a copy without one."))
    if limit := re.match(r"Cell limit exceeded \((\d+) cells requested, max (\d+)", str(error)):
        return InputError(
            message(
                "A sheet spans {count} cells, over the Excel reader's limit of {limit}. Delete any stray cell far from "
                "the table, or save it as CSV.",
                count=amount(int(limit[1])),
                limit=amount(int(limit[2])),
            )
        )
    return InputError(
        message("The file is a damaged workbook, or an archive of another kind. Unpack it, or save it as .xlsx.")
    )


def _check_archive(archive: zipfile.ZipFile) -> None:
    check_unpacked(sum(entry.file_size for entry in archive.infolist()))
    shared = b"".join(archive.read(name) for name in archive.namelist() if name.lower().endswith("sharedstrings.xml"))
    # A text is stored once, however many cells repeat it.
    lengths = list(map(len, re.split(rb"<(?:\w{1,9}:)?si[ />]", shared)[1:]))
    has_long_texts, text_bytes = max(lengths, default=0) > 10 * _CELL_BYTES, 0
    for entry in archive.infolist():
        # Reading to the end also proves the stated size true.
        width, height, tail = 1, 0, b""
        with archive.open(entry) as part:
            while block := part.read(BLOCK_BYTES):
                block, tail = tail + block, block[-32:]  # a cell's address may lie across two blocks
                for letters in set(re.findall(rb"""r=["']([A-Z]{1,3})\d""", block)):
                    width = max(width, _column_number(letters))
                height = max([height, *map(int, set(re.findall(rb"""r=["'][A-Z]*(\d{1,10})""", block)))])
                if has_long_texts:
                    places = map(int, _SHARED_TEXT.findall(block))
                    text_bytes += sum(lengths[place] for place in places if place < len(lengths))
                check_unpacked(text_bytes)
        check_width(width)
        limit = settings.UNPACKED_BYTES.value
        if width * height * _CELL_BYTES > limit:
            raise InputError(
                message(
                    "A sheet reaches row {row} and column {column}, which unpacks to over {limit}. Delete any stray "
                    "cell far from the table, save it as CSV or raise {setting}.",
                    row=amount(height),
                    column=amount(width),
                    limit=file_size(limit),
                    setting=settings.UNPACKED_BYTES.variable,
                )
            )


def _column_number(letters: bytes) -> int:
    """1 for A, and 27 for AA."""
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _pick_sheet(book: CalamineWorkbook, wanted: str | None) -> str:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is not None:
        names = {folded(sheet.name): sheet.name for sheet in sheets}
        if folded(wanted) not in names:
            raise AmbiguousError(
                message(
                    "There is no sheet {name}. Choose {sheets}.",
                    name=quoted(wanted),
                    sheets=listed(names.values(), 12, "or"),
                ),
                sheet=(),
            )
        return names[folded(wanted)]
    if len(sheets) == 1:
        return sheets[0].name
    visible = (sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible)
    tops = {name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(nrows=_TALL_ROWS) for name in visible}
    filled = [name for name, rows in tops.items() if len(rows) > 1 and len(rows[0]) > 1]
    likely = [name for name in filled if any(map(_names_two_roles, tops[name][:10]))] or filled
    likely = [name for name in likely if len(tops[name]) == _TALL_ROWS] or likely  # the rest explain it, or sum it up
    if not likely:
        raise InputError(message("The workbook is empty. It needs a header and one row for each prediction."))
    if len(likely) > 1:
        raise AmbiguousError(
            message("The workbook has tables on {sheets}. Choose a sheet.", sheets=listed(likely, 12)), sheet=()
        )
    return likely[0]


def _names_two_roles(row: Sequence[object]) -> bool:
    headers = [cell for cell in row if isinstance(cell, str) and len(cell) < _LONGEST_HEADER]
    return len({meaning(header).role for header in headers} - {None, "id"}) > 1


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return exact(cell)
    return cell.isoformat() if isinstance(cell, datetime.date) else str(cell)


def _column(cells: Sequence[object]) -> pa.ChunkedArray:
    if all(type(cell) is float or cell == "" for cell in cells):
        return pa.chunked_array([pa.array([None if cell == "" else cell for cell in cells], pa.float64())])
    return pa.chunked_array([pa.array(map(_text, cells), pa.string())])
