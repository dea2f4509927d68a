"""What the tally's tests share between engines."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

DOC = (Path(__file__).parents[1] / "docs" / "large-data.md").read_text(encoding="utf-8")
THRESHOLDS = [
    *(hundredths / 100 for hundredths in range(101)),
    *(float(f"{digits}e{power}") for digits in (1, -1, 1.001, 2.9, -5.7, 9.999) for power in range(-18, 18)),
    *(float("0." + "9" * nines + tail) for nines in range(1, 12) for tail in ("", "0001", "57")),
]


def doc_block(language):
    return re.search(rf"```{language}\n(.*?)```", DOC, re.DOTALL)[1]


def awkward_rows():
    """Scores on each threshold and one float to either side of it, among ordinary ones, with gaps in every column."""
    rng = np.random.default_rng(0)
    edges = [THRESHOLDS, np.nextafter(THRESHOLDS, np.inf), np.nextafter(THRESHOLDS, -np.inf)]
    score = np.concatenate([*edges, *edges, [np.nan, -0.0] * 5, rng.random(5_000)])
    size = len(score)
    return pa.table(
        {
            "truth": pa.array(rng.integers(0, 2, size), mask=rng.random(size) < 0.01),
            "score": pa.array(score, mask=rng.random(size) < 0.01),
            "region": pa.array(rng.choice(["north", "south"], size), mask=rng.random(size) < 0.1),
        }
    )


def assert_same_table(actual, expected):
    kinds = {"truth": float, "score": float, "region": "str", "count": int}
    actual, expected = (table.astype(kinds).sort_values(list(kinds), ignore_index=True) for table in (actual, expected))
    # Beyond 1e22 a power of ten is inexact, and engines may round it differently.
    pd.testing.assert_frame_equal(actual, expected, rtol=1e-15, atol=0)


def forecasts(size=40_000, offset=0.0):
    """Simulated sales with heavy-tailed errors, uneven weights, a split and gaps."""
    rng = np.random.default_rng(1)
    region = rng.choice(["north", "south", "east"], size)
    truth = offset + rng.lognormal(3, np.where(region == "east", 0.01, 1), size)
    error = rng.standard_t(5, size) * np.where(region == "north", 6, 2) + 0.5
    return pa.table(
        {
            "sales": pa.array(truth, mask=rng.random(size) < 0.01),
            "guess": pa.array(truth + error, mask=rng.random(size) < 0.01),
            "region": region,
            "part": rng.choice(["train", "test"], size),
            "w": pa.array(rng.lognormal(0, 1, size) * (rng.random(size) > 0.05), mask=rng.random(size) < 0.01),
        }
    )


def assert_same_regression(actual, expected):
    """Sums are exact, but for rounding. A median is as close as the steps are."""
    within = {"mape": 2e-3, "median_ae": 1e-2}
    assert actual["rows"] == expected["rows"]
    for key, metric in expected["metrics"].items():
        assert actual["metrics"][key]["value"] == pytest.approx(metric["value"], rel=within.get(key, 1e-7)), key
    for key in ("mae", "bias"):
        ours, theirs = (one["metrics"][key]["high"] - one["metrics"][key]["low"] for one in (actual, expected))
        assert ours == pytest.approx(theirs, rel=0.03), key
