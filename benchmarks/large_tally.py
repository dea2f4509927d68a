"""A tally of simulated Parquet rows through DuckDB, checked against the rows themselves."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.coarsening import coarsening_table
from benchmarks.data import WORK, standard_frame
from benchmarks.markdown import duration, memory, table, verdict
from benchmarks.processes import run
from benchmarks.ratios import check_agreement

MOST_BYTES = 2**30
MOST_AUC_ERROR = 1e-4
_CHUNK_ROWS = 2_000_000
_MILLIONTHS = 10**6


def tally(sizes: list[int] | None, repeats: int) -> str:
    """One run for each size, whatever `repeats` says: the goal is for memory."""
    header = ["Rows", "Lines", "Time", "Peak", "Under 1 GiB", "AUC moved by", "Under 0.0001"]
    through_duckdb = table(header, map(_line, sizes or [100_000_000]))
    return f"## Tally through DuckDB\n\n{through_duckdb}\n\n## Coarsening 1,000,000 scores\n\n{coarsening_table(10**6)}"


def forecasts(sizes: list[int] | None, repeats: int) -> str:
    lines = []
    for rows in sizes or [1_000_000_000]:
        done = run([sys.executable, "-m", "benchmarks.tally_forecasts", rows])
        printed = done.result
        cost = [f"{printed['rows']:,}", f"{printed['lines']:,}", duration(printed["seconds"]), memory(done.peak)]
        lines.append([*cost, *(f"{gap:.0e}" for gap in printed["gaps"].values())])
    header = ["Rows", "Lines", "Time", "Peak", "MAE moved by", "MSE moved by", "MAPE moved by"]
    return f"## Weighted forecasts through DuckDB, in the worst of six regions\n\n{table(header, lines)}"


def _line(rows: int) -> list[str]:
    WORK.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=WORK) as folder:
        negatives, positives = _write(Path(folder), rows)
        done = run([sys.executable, "-m", "benchmarks.tally_job", Path(folder, "*.parquet")])
    printed = done.result
    flagged = {"0": negatives[350_000:].sum(), "1": positives[350_000:].sum()}
    check_agreement("Counting the rows", flagged, {label: printed["confusion"][label]["1"] for label in flagged})
    auc = positives @ (negatives.cumsum() - negatives / 2) / positives.sum() / negatives.sum()
    error = abs(printed["metrics"]["roc_auc"]["value"] - auc)
    cost = [duration(done.seconds), memory(done.peak), verdict(done.peak < MOST_BYTES)]
    return [f"{printed['rows']:,}", f"{printed['lines']:,}", *cost, f"{error:.0e}", verdict(error < MOST_AUC_ERROR)]


def _write(folder: Path, rows: int) -> np.ndarray:
    """Returns each class's rows at each score. Scores have six decimals, so these give the exact AUC."""
    counts = np.zeros(2 * (_MILLIONTHS + 1))
    for start in range(0, rows, _CHUNK_ROWS):
        frame = standard_frame(min(_CHUNK_ROWS, rows - start), seed=start)[["truth", "score", "region"]]
        pq.write_table(pa.Table.from_pandas(frame), folder / f"{start}.parquet")
        cells = 2 * (frame["score"] * _MILLIONTHS).round().astype(int) + frame["truth"]
        counts += np.bincount(cells, minlength=len(counts))
    return counts.reshape(-1, 2).T
