"""What evalcore, Sliceline and MCGrad say of the best possible model, and of one with a planted fault."""

from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory

import pandas as pd
from scipy.special import expit, logit
from sklearn.metrics import log_loss

import evalcore
from benchmarks import markdown
from benchmarks.processes import peer, run
from benchmarks.timing import timed_once
from tests import subscribers

_FILES = {8_000: 20, 200_000: 2}  # by their number of rows
_HEADINGS = [
    "Rows",
    "Fault",
    "evalcore names it",
    "evalcore names another",
    "Sliceline names it",
    "Sliceline names another",
    "Gain: true",
    "evalcore's",
    "MCGrad's",
    "Time: MCGrad's over ours",
]


def blind_spots(sizes: list[int] | None, repeats: int) -> str:
    """Each file is drawn twice as long. All three tools get its first half, and MCGrad is scored on the second."""
    lines = [
        [f"{size:,}", fault or "none", *_line(size, fault, _FILES.get(size, repeats))]
        for size in sizes or _FILES
        for fault in (None, "shift", "noise")
    ]
    return f"### Blind spots in simulated subscribers\n\n{markdown.table(_HEADINGS, lines)}"


def _line(size: int, fault: str | None, files: int) -> list[str]:
    tables = [subscribers.subscribers(fault=fault, size=2 * size, seed=seed) for seed in range(files)]
    with TemporaryDirectory() as folder:
        paths = [Path(folder, f"{seed}.parquet") for seed in range(files)]
        for table, path in zip(tables, paths, strict=True):
            table.to_parquet(path)
        by_sliceline = run(peer("sliceline", "sliceline_blame", *paths)).result
        by_mcgrad = run(peer("mcgrad", "mcgrad_fit", *paths)).result
    searches = [timed_once(evalcore.evaluate(table[:size]).weak_slices().to_dict) for table in tables]
    spots = [next((weak for weak in found["slices"] if weak["diagnosis"] == "blind_spot"), {}) for _, found in searches]
    gains = [
        mean(_true_gain(table, fault) for table in tables),
        mean(spot.get("gain", 0) for spot in spots),
        mean(fit["gain"] for fit in by_mcgrad),
    ]
    ratio = median(fit["seconds"] for fit in by_mcgrad) / median(seconds for seconds, _ in searches)
    return [
        *_named([spot.get("columns") for spot in spots], fault),
        *_named(by_sliceline, fault),
        *(f"{gain:.2%}" for gain in gains),
        f"{ratio:.0f}x",
    ]


def _named(first_slices: list[list[str] | None], fault: str | None) -> list[str]:
    """In how many files the first slice is the planted one, and in how many it is another."""
    right = sum(set(columns or ()) == subscribers.POCKET for columns in first_slices) if fault else 0
    other = sum(map(bool, first_slices)) - right
    return [f"{right} of {len(first_slices)}" if fault else "–", f"{other} of {len(first_slices)}"]


def _true_gain(table: pd.DataFrame, fault: str | None) -> float:
    """What the best correction in the pocket saves: the shift itself, or the pocket's own rate in place of noise."""
    pocket = (table.device == "tablet") & (table.region == "south")
    corrected = {
        None: table.score,
        "shift": expit(logit(table.score) + subscribers.SHIFT),
        "noise": table.actual[pocket].mean(),
    }
    return float(
        1 - log_loss(table.actual, table.score.mask(pocket, corrected[fault])) / log_loss(table.actual, table.score)
    )
