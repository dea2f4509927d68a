"""Files that are too large, empty, cut short or no table each get their own message."""

import gzip
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from reader_kit import P, Y, csv, read

from evalcore import InputError

FRAME = pd.DataFrame({"actual": Y, "score": P})
LARGE = "actual,score\n" + "1,0.5\n" * 400_000


def workbook(*far_cells):
    book = openpyxl.Workbook()
    for row in (["actual", "score"], [1, 0.9], [0, 0.2]):
        book.active.append(row)
    for cell in far_cells:
        book.active[cell] = 1
    book.active.oddFooter.center.text = "page " * 1_000  # so that the last cell is not the end of the sheet
    book.save(file := io.BytesIO())
    return file.getvalue()


def archive(content):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("xl/worksheets/sheet1.xml", content)
    return file.getvalue()


def halved(content):
    return content[: len(content) // 2]


BROKEN = {
    "empty": ("", "is empty"),
    "blank": ("\ufeff\n \n", "is empty"),
    "empty json": ("[]", "is empty"),
    "header only": ("actual,score\n", "no rows"),
    "header only, typed": (FRAME[:0].to_parquet(), "no rows"),
    "cut csv": (csv(FRAME) + "1", "cut short"),
    "cut gzip": (halved(gzip.compress(csv(FRAME).encode())), "gzip file is cut short"),
    "cut parquet": (halved(FRAME.to_parquet()), "Parquet file is cut short"),
    "cut workbook": (halved(workbook()), "damaged workbook"),
    "cut json": (FRAME.to_json(orient="records")[:-9], "cut short"),
    "cut json lines": (FRAME.to_json(orient="records", lines=True)[:-9], "Line 60.*cut short"),
    "image": (b"\x89PNG\r\n\x1a\n" + np.random.default_rng(0).bytes(5_000), "binary"),
    "other archive": (archive("x"), "archive of another kind"),
    "deep json": ("[" * 100_000, "nested"),
    "far cell": (workbook("ZZZ1"), "18,278 columns"),
    "far corner": (workbook("AAA1", "A1000000"), "row 1,000,000 and column 703"),
    "wide": (",".join(f"c{n}" for n in range(10_001)) + "\n" + "1," * 10_000 + "1\n", "EVALCORE_MAX_COLUMNS"),
    "id as the truth": ("actual,predicted\n" + "".join(f"u{n},u{n % 7}\n" for n in range(20_000)), "If it is an id"),
    "numbered id as the truth": ("actual,score\n" + "".join(f"{n},0.{n}\n" for n in range(20_000)), "an id"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_message(name):
    content, message = BROKEN[name]
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("variable", "content"),
    [
        ("EVALCORE_MAX_UPLOAD_MB", LARGE),
        ("EVALCORE_MAX_UNPACKED_MB", gzip.compress(LARGE.encode())),
        ("EVALCORE_MAX_UNPACKED_MB", archive(LARGE)),
        ("EVALCORE_MAX_UNPACKED_MB", pd.DataFrame({"actual": ["x" * 2_000] * 1_000, "score": 0.5}).to_parquet()),
        ("EVALCORE_MAX_COLUMNS", csv(FRAME)),
        ("EVALCORE_MAX_COLUMNS", FRAME.to_json(orient="records")),
        ("EVALCORE_MAX_CLASSES", csv(FRAME)),
    ],
    ids=["csv", "gzip", "workbook", "parquet", "columns", "json columns", "classes"],
)
def test_limits_can_be_set(variable, content, monkeypatch):
    monkeypatch.setenv(variable, "1")
    with pytest.raises(InputError, match=variable):
        read(content)
