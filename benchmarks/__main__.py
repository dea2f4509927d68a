"""Measures evalcore and its peers in one run, on simulated files, and prints Markdown tables."""

import os
import platform
from argparse import ArgumentParser
from collections.abc import Callable
from functools import partial

from benchmarks import against_peers, overheads
from benchmarks.blind_spots import blind_spots
from benchmarks.data import quoted_csv, standard_parquet
from benchmarks.features import features
from benchmarks.large_tally import forecasts, tally
from benchmarks.markdown import memory
from benchmarks.ratios import Contest
from benchmarks.shapes import shapes
from benchmarks.units import with_units

SMALL, MEDIUM, LARGE = 10_000, 1_000_000, 10_000_000
PARTS: dict[str, Callable[[list[int] | None, int], str]] = {
    "report": Contest("CSV to HTML report, whole process", against_peers.report, {SMALL: 4, MEDIUM: 12, LARGE: 20}),
    "metrics": Contest("CSV to metrics, whole process", against_peers.metrics, {SMALL: 1.5, MEDIUM: 3, LARGE: 6}),
    "polars": Contest("CSV to metrics, against a bare script", against_peers.polars_script, {MEDIUM: 1, LARGE: 0.8}),
    "parquet": Contest(
        "Parquet to metrics, against a bare script",
        partial(against_peers.polars_script, file=standard_parquet),
        {LARGE: 1},
    ),
    "quoted": Contest(
        "Quoted CSV to metrics, against a bare script",
        partial(against_peers.polars_script, file=quoted_csv),
        {LARGE: 0.65},
    ),
    "findings": Contest("All findings, against a bare script's metrics", against_peers.findings, {LARGE: 0.5}),
    "memory": Contest("Peak memory", against_peers.peak_memory, {LARGE: 0.5}, is_ceiling=True, unit=memory),
    "ranking": Contest("ROC AUC and average precision from arrays", against_peers.ranking, {MEDIUM: 2, LARGE: 2}),
    "bootstrap": Contest("Intervals on confusion metrics from arrays", against_peers.bootstrap, {MEDIUM: 100}),
    "slices": Contest("Slice search over six columns", against_peers.slices, {MEDIUM: 20}),
    "reading": Contest("Reading a CSV, guessing included", overheads.reading, {MEDIUM: 2.5}, is_ceiling=True),
    "intervals": Contest("All intervals together", overheads.intervals, {MEDIUM: 0.5}, is_ceiling=True),
    "compare": Contest("Comparing two models", overheads.compare, {MEDIUM: 3}, is_ceiling=True),
    "units": Contest("Rows in units, whole process", with_units, {MEDIUM: 1.5}, is_ceiling=True),
    "blind-spots": blind_spots,
    "shapes": shapes,
    "features": features,
    "tally": tally,
    "forecasts": forecasts,
}


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("--parts", nargs="+", choices=PARTS, default=list(PARTS)[:-2], help="default: all but tally and forecasts")
    add("--rows", nargs="+", type=int, metavar="N", help="default: the sizes at which each part has a goal")
    add("--repeats", type=int, default=3, metavar="N", help="a time is the median of up to N runs (default 3)")
    options = parser.parse_args()
    if min(options.repeats, *options.rows or [1]) < 1:
        parser.error("--rows and --repeats must be 1 or more")
    print(f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}, Python {platform.python_version()}")
    for name in options.parts:
        print(f"\n{PARTS[name](options.rows, options.repeats)}", flush=True)


if __name__ == "__main__":
    main()
