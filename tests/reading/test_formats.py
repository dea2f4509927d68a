"""Every format and spelling gives the clean file's values."""

import gzip
import io
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from reader_kit import (
    AMOUNT,
    ESTIMATE,
    GUESS,
    IDS,
    PICK,
    ROWS,
    K,
    P,
    Y,
    assert_amounts,
    assert_animals,
    assert_binary,
    csv,
    read,
    source,
    texts,
)

from evalcore import AmbiguousError, InputError
from evalcore.reading.formats.files import read_table
from evalcore.reading.formats.source import FileOptions
from evalcore.reading.formats.workbook import sheet_names

FRAME = pd.DataFrame({"id": IDS, "actual": Y, "predicted": GUESS, "score": P})
CLEAN = csv(FRAME)
HEADER, BODY = CLEAN.split("\n", 1)
CELLS = [list(FRAME), *FRAME.astype(object).to_numpy().tolist()]
WIDE = str.maketrans("0123456789.", "０１２３４５６７８９．")


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def with_scores(spell, **options):
    return csv(FRAME.assign(score=[spell(score) for score in P]), **options)


FORMS = {
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " "),
    "aligned": FRAME.to_string(index=False),
    "aligned with an index": FRAME.to_string(),
    "markdown": "".join(f"| {line.replace(',', ' | ')} |\n" for line in [HEADER, "---,---:,:---,---", *BODY.split()]),
    "wide commas": CLEAN.replace(",", "，"),
    "stated separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled cr": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "dos end mark": CLEAN + "\x1a",
    "bom": CLEAN.encode("utf-8-sig"),
    "bom and quotes": csv(FRAME, quoting=1).encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "gzip": gzip.compress(CLEAN.encode()),
    "decimal commas": csv(FRAME, sep=";", decimal=","),
    "quoted decimal commas": csv(FRAME, decimal=","),
    "tabs and decimal commas": csv(FRAME * 1.0, sep="\t", decimal=","),
    "percent": with_scores(lambda score: f"{score:.2%}"),
    "spaced percent": with_scores(lambda score: f"{score * 100:.2f}\u00a0%".replace(".", ","), sep=";"),
    "exponents": with_scores(lambda score: f"{score:.4E}"),
    "no leading zero": with_scores(lambda score: str(score)[1:]),
    "full-width digits": CLEAN.translate(WIDE),
    "title": "Model results\nExported 2024-03-01, by the risk team\n\n" + CLEAN,
    "padded title": "Predicted against actual,,,\n,,,\n" + CLEAN,
    "comments": "# model: v2\n# threshold: 0.5\n" + CLEAN,
    "empty rows": "\n\n" + CLEAN.replace("\n", "\n\n", 9) + ",,,\n,,,\n  \n",
    "total": CLEAN + f"Total,{Y.sum()},{GUESS.sum()},\n",
    "total and mean": CLEAN + f"\nTotal,{Y.sum()},{GUESS.sum()},22.1\nAverage,0.3,0.4,0.37\n",
    "footnote": CLEAN + "\nSource: the test set\n",
    "padded footnote": CLEAN + ",,,\nSource: the test set,,,\n",
    "units": f"{HEADER}\n,(0/1),(0/1),probability\n{BODY}",
    "stray spaces": CLEAN.replace(",", " , "),
    "space before quotes": csv(FRAME, quoting=1).replace(",", ", "),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.split()),
    "upper case": CLEAN.upper(),
    "header repeated below": CLEAN.replace("\n130,", f"\n{HEADER}\n130,"),
    "column repeated": csv(pd.concat([FRAME, FRAME.score], axis=1)),
    "pandas index": csv(FRAME, index=True),
    "pandas index read back": csv(pd.read_csv(io.StringIO(csv(FRAME, index=True))), index=True),
    "r row names": csv(FRAME, index=True, index_label=False, sep=" ", quoting=2),
    "line ends in cells": csv(FRAME.assign(note='He said "no",\nand left')),
    "inches": CLEAN.replace("\n", ',5" nail\n').replace('score,5" nail', "score,item"),
    "last cell dropped when empty": f"{HEADER},note\n" + BODY.replace("\n", ",seen\n", 9),
    "code fence": f"```csv\n{CLEAN}```\n",
    "json lines with cr": FRAME.to_json(orient="records", lines=True).replace("\n", "\r"),
    "parquet": FRAME.to_parquet(),
    "parquet with categories": FRAME.astype({"actual": "category", "predicted": "Int8"}).set_index("id").to_parquet(),
    "json lines": FRAME.to_json(orient="records", lines=True),
    "gzipped json lines": gzip.compress(FRAME.to_json(orient="records", lines=True).encode()),
    "json lines of mixed types": FRAME.to_json(orient="records", lines=True).replace('"actual":1', '"actual":"1"', 3),
    "json lists": json.dumps(FRAME.to_dict("list"), indent=2),
    "json lists beside a name": json.dumps({"model": "v2"} | FRAME.to_dict("list")),
    "json under a key": json.dumps({"model": "v2", "results": FRAME.to_dict("records")}),
    "json under two keys": json.dumps({"run": {"model": "v2", "results": FRAME.to_dict("records")}}),
    **{f"json {way}": FRAME.to_json(orient=way) for way in ("records", "columns", "index", "split", "table")},
    "workbook": workbook(data=CELLS),
    "workbook of texts": workbook(data=[texts(row) for row in CELLS]),
    "workbook with margins": workbook(data=[["Results"], [], *([None, *row] for row in CELLS), [None, "Total", 9]]),
    "workbook with notes": workbook(notes=[["Read me"], ["Made in March"]], data=CELLS),
}


@pytest.mark.parametrize("form", FORMS)
def test_form(form):
    assert_binary(read(FORMS[form]))


@pytest.mark.parametrize(
    ("encoding", "header", "names"),
    [
        ("cp1252", "actual,predicted", ["café", "crème", "thé"]),
        ("big5", "實際,預測", ["狗", "貓", "鳥"]),
        ("gbk", "实际,预测", ["狗", "猫", "鸟"]),
        ("utf-16", "真實,預測", ["狗", "貓", "鳥"]),
    ],
)
def test_encodings(encoding, header, names):
    content = csv(dict(zip(header.split(","), np.array(names)[[K, PICK]], strict=True))).encode(encoding)
    assert_animals(read(content), names, scores=None)
    assert_animals(read(content, encoding=encoding), names, scores=None)


@pytest.mark.parametrize(
    "spell",
    [
        "{:,.2f}".format,
        "${:,.2f}".format,
        "{:+.2f}".format,
        lambda value: f"{value:,.2f}".replace(",", " ").replace(".", ",") + " €",
        lambda value: f"{value:,.2f}".translate(str.maketrans(",.", ".,")),
        lambda value: f"{value:,.2f}".replace(",", "'").replace("-", "−"),
        lambda value: f"({-value:,.2f})" if value < 0 else f"{value:,.2f}",
    ],
)
@pytest.mark.parametrize("separator", ",;\t")
def test_amounts(spell, separator):
    assert_amounts(read(csv({"actual": map(spell, AMOUNT), "predicted": map(spell, ESTIMATE)}, sep=separator)))


def test_thousands_or_decimals_is_asked():
    content = "actual\tpredicted\n1,234\t1,300\n2,500\t2,410\n3,125\t3,004\n"
    with pytest.raises(AmbiguousError, match="--decimal"):
        read(content)
    assert read(content, decimal=",").truth == [1.234, 2.5, 3.125]
    assert read(content, decimal=".", task="regression").truth == [1234, 2500, 3125]


def test_a_value_that_is_also_a_usual_header_is_no_header():
    reading = read("text,verdict,call\nt1,real,real\nt2,fake,real\nt3,fake,fake\n", truth="verdict", prediction="call")
    assert reading.truth == ["real", "fake", "fake"]


@pytest.mark.parametrize(
    "content", ['actual,predicted\n"1,200",990\n950,"1,020"\n', "actual;predicted\n1.200;990\n950;1.020\n"]
)
def test_a_trailing_zero_beside_a_bare_number_proves_thousands(content):
    reading = read(content, task="regression")
    assert (reading.truth, reading.predicted) == ([1200, 950], [990, 1020])


def test_unquoted_decimal_commas_are_not_row_names():
    with pytest.raises(InputError, match="Line 2 has 5 cells"):
        read(CLEAN.replace(".", ","))


def test_json_lists_of_nulls():
    content = '{"actual": 1, "score": 0.9}\n{"actual": 0, "score": 0.2, "extra": {"a": [], "b": [null, null]}}'
    assert read(content).scores == {"1": [0.9, 0.2]}


def test_sheets():
    content = workbook(train=[CELLS[0], *CELLS[:10:-1]], test=CELLS)
    assert sheet_names(source(content)) == ["train", "test"]
    with pytest.raises(AmbiguousError, match=r"train.*test"):
        read(content)
    assert_binary(read(content, sheet="Test"))


def test_differing_columns_of_one_name_are_both_kept():
    content = csv(pd.concat([FRAME, FRAME.score / 2], axis=1))
    with pytest.raises(AmbiguousError, match=r"score \(1\).*score \(2\)"):
        read(content, score="score")
    assert_binary(read(content, score="score (1)"))


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%d.%m.%Y",
        "%m/%d/%Y",
        "%d/%m/%y",
        "%d %b %Y",
        "%B %d, %Y",
        "%d-%b-%y",
        "%Y-%m-%dT%H:%M:%SZ",
        "%m/%d/%Y %I:%M %p",
        "%Y年%m月%d日",
        "%a, %d %b %Y",
    ],
)
def test_dates(spelling):
    days = pd.date_range("2024-01-01", periods=ROWS)
    table = read_table(source(FRAME.assign(day=days.strftime(spelling))), FileOptions())
    assert table["day"].quantities().tolist() == list(range(19723, 19723 + ROWS))


def test_day_or_month_is_asked():
    content = source("day,actual\n01/02/2024,1\n03/02/2024,0\n")
    with pytest.raises(AmbiguousError, match="--dates"):
        read_table(content, FileOptions())["day"].quantities()
    assert read_table(content, FileOptions(dates="day-first"))["day"].quantities().tolist() == [19754, 19756]


# Files of over 256 KB are typed from their first rows, so what comes later must not be forced into those types.
LARGE = "id,actual,score,note\n" + "".join(f"{n + 1},{n % 3 // 2},0.{n * 7919 % 99991:05},ok\n" for n in range(20_000))


@pytest.mark.parametrize(
    ("line", "truth", "score"),
    [
        ("x9,1.0,0.25,ok", "1", 0.25),
        ('20001, 1 ,"0,25",ok', "1", 0.25),
        ("20001,TRUE,25%,ok", "1", 0.25),
        ("20001,0,１e-3,café", "0", 0.001),
        ('20001,0,0.5,"two\nlines"', "0", 0.5),
        ("id,actual,score,note\n20001,0,0.5,ok\n,,,\nTotal,6666,,", "0", 0.5),
    ],
)
def test_late_spelling(line, truth, score):
    reading = read(f"{LARGE}{line}\n")
    assert (len(reading.truth), reading.truth[-1], reading.scores["1"][-1], reading.excluded) == (
        20_001,
        truth,
        score,
        0,
    )


@pytest.mark.parametrize("line", ["1,NA,0.5,ok", "1,1,NA,ok", "1,1,nan,ok", "1,,0.5,ok", "1,1,,ok", "1,1,#N/A,ok"])
def test_late_gap(line):
    reading = read(f"{LARGE}{line}\n")
    assert (reading.classes, len(reading.truth), reading.excluded) == (("0", "1"), 20_000, 1)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1,1,high,ok\n", "“score” has “high” in row 20,001"),
        ("1,1,inf,ok\n", "“score” has “inf” in row 20,001"),
        ("1,1,0.5,a,b\n", "Line 20,002 has 5 cells"),
        ("1,1", "cut short"),
        ('1,1,0.5,"open, and\n2,0,0.5,ok\n', "line 20,002 is never closed"),
    ],
)
def test_late_fault(line, message):
    with pytest.raises(InputError, match=message):
        read(LARGE + line)


@pytest.mark.parametrize("text", ["007", "0x10", "12345678901234567890123"])
def test_a_late_id_stays_as_written(text):
    assert read_table(source(f"{LARGE}{text},1,0.5,ok\n"), FileOptions())["id"].text(20_000) == text


def test_late_accent():
    table = read_table(source(f"{LARGE * 4}1,1,0.5,café\n".encode("cp1252")), FileOptions())
    assert table["note"].text(len(table) - 1) == "café"


def test_late_word_in_a_regression_truth():
    content = "actual,predicted\n" + "".join(f"{n / 8},{n / 7:.3f}\n" for n in range(20_000)) + "unknown,3.5\n"
    with pytest.raises(InputError, match="“unknown” in row 20,001"):
        read(content)
