"""Filters on text, numbers, dates and blanks."""

import numpy as np
import pandas as pd
import pytest
from reader_kit import source

from evalcore import InputError
from evalcore.reading.formats.files import read_table
from evalcore.reading.formats.source import FileOptions
from evalcore.tables.conditions import Condition, spoken

FRAME = pd.DataFrame(
    {
        "region": ["north", " north ", "South", None, "a|b"],
        "age": [40, 9, None, 100, 40.5],
        "day": pd.to_datetime(["2024-01-31 23:30", "2024-02-01 00:00", "2024-02-01 12:00", None, "2023-12-25 08:00"]),
        "zip": ["01234", "1234", "01234", "99999", None],
        "member": [True, False, True, False, False],
        "income>50K": ["<=50K", ">50K", ">50K", "<=50K", "<=50K"],
        "note": ["Refund please", "refunded", "no (refund)", "", "要退款嗎"],
    }
)
MANY = pd.concat([FRAME] * 2_000, ignore_index=True)
TABLES = {
    name: read_table(data, FileOptions())
    for name, data in {"frame": FRAME, "csv": source(FRAME), "large csv": source(MANY)}.items()
}


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("region=north", [0, 1]),
        ("Region == south", [2]),
        ("region!=north", [2, 3, 4]),
        ("region=north|South", [0, 1, 2]),
        ("region=a|b", [4]),
        ("region=", [3]),
        ("region!=(missing)", [0, 1, 2, 4]),
        ("region=west", []),
        ("age>=40", [0, 3, 4]),
        ("age<40", [1]),
        ("age=40.0", [0]),
        ("age=9|100", [1, 3]),
        ("age=(missing)", [2]),
        ("age>-1e3", [0, 1, 3, 4]),
        ("day>=2024-02-01", [1, 2]),
        ("day=2024-02-01", [1, 2]),
        ("day<=2024-01-31", [0, 4]),
        ("day=", [3]),
        ("zip=01234", [0, 2]),
        ("member=true", [0, 2]),
        ("member=False", [1, 3, 4]),
        ("member=1", [0, 2]),
        ("income>50K=>50K", [1, 2]),
        ("note~refund", [0, 2]),
        ("note~退款", [4]),
        ("length(note)<5", [3, 4]),
    ],
)
def test_matching_rows(table, text, rows):
    condition = Condition.parse(text, TABLES[table])
    assert np.flatnonzero(condition.matches(TABLES[table])[-5:]).tolist() == rows
    assert Condition.parse(str(condition), TABLES[table]) == condition


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("height>3", "names no column"),
        ("region", "names no column"),
        ("age>old", "needs a number"),
        ("region>3", "“north” in row 1"),
        ("day>01/02/2024", "needs a day"),
        ("day>=2024-02-01 06:00", "needs a day"),
        ("day=2024-02", "needs a day"),
    ],
)
def test_bad_filter(text, message):
    with pytest.raises(InputError, match=message):
        Condition.parse(text, TABLES["csv"]).matches(TABLES["csv"])


def test_a_range_is_spoken_as_one():
    assert spoken((Condition("age", ">=", "40"), Condition("age", "<", "60"))) == "40 ≤ age < 60"
