"""evalcore beside other tools doing the same work. Both sides' values are checked against each other."""

import sys
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

import evalcore
from benchmarks.data import OTHER_COLUMNS, driven_parquet, standard_csv, standard_frame, standard_parquet
from benchmarks.processes import Command, Run, ours, peer, run, run_in_turns
from benchmarks.ratios import Ratio, check_agreement
from benchmarks.timing import rounds, timed, timed_once
from evalcore.stats.bootstrap import DRAWS

SCRIPT = "pandas + scikit-learn"
_WARM_UP_ROWS = 10_000
_SLICELINE_BINS = 10


def report(rows: int, repeats: int) -> Iterator[Ratio]:
    with TemporaryDirectory() as folder:
        theirs, our_run = _whole_processes(
            rows,
            repeats,
            lambda csv: peer("evidently", "evidently_report", csv, Path(folder, "theirs.html")),
            lambda csv: ours("report", csv, "-o", Path(folder, "ours.html")),
        )
    evaluation = evalcore.evaluate(standard_csv(rows))
    check_agreement("Evidently", theirs.result, _values(evaluation, *theirs.result))
    yield Ratio("Evidently", theirs.seconds, our_run.seconds)


def metrics(rows: int, repeats: int) -> Iterator[Ratio]:
    theirs, our_run = _metrics_runs(rows, repeats)
    yield Ratio(SCRIPT, theirs.seconds, our_run.seconds)


def polars_script(rows: int, repeats: int, file: Callable[[int], Path] = standard_csv) -> Iterator[Ratio]:
    theirs, our_run = _whole_processes(
        rows,
        repeats,
        lambda path: peer("polars", "polars_metrics", path),
        lambda path: ours("evaluate", path, "--json"),
        file=file,
    )
    values = {key: metric["value"] for key, metric in our_run.result["metrics"].items()}
    check_agreement("polars-ds", theirs.result, values, within=1e-6)
    yield Ratio("Polars + polars-ds", theirs.seconds, our_run.seconds)


def findings(rows: int, repeats: int) -> Iterator[Ratio]:
    """The script does far less. It is the yardstick for how long anything takes on such a file."""
    files = {"CSV": standard_csv, "Parquet": standard_parquet, "Parquet whose columns drive the scores": driven_parquet}
    for kind, file in files.items():
        theirs, our_run = _whole_processes(
            rows,
            repeats,
            lambda path: peer("polars", "polars_metrics", path),
            lambda path: ours("findings", path, "--json"),
            file=file,
        )
        yield Ratio(f"Polars + polars-ds, {kind}", theirs.seconds, our_run.seconds)


def peak_memory(rows: int, repeats: int) -> Iterator[Ratio]:
    theirs, our_run = _metrics_runs(rows, repeats)
    yield Ratio(f"{SCRIPT}, for our metrics", theirs.peak, our_run.peak)
    with TemporaryDirectory() as folder:
        our_run = run(ours("report", standard_csv(rows), "-o", Path(folder, "ours.html")))
    yield Ratio(f"{SCRIPT}, for our report", theirs.peak, our_run.peak)


def ranking(rows: int, repeats: int) -> Iterator[Ratio]:
    frame = standard_frame(rows)
    truth, score = frame["truth"].to_numpy(bool), frame["score"].to_numpy()
    repeats *= 3  # short work needs more rounds
    peers = _on_arrays("rust", "rust_ranking", repeats, truth=truth, score=score)
    seconds, values = timed(
        lambda: _values(evalcore.evaluate(truth=truth, score=score), "roc_auc", "average_precision"), repeats
    )
    for name, (_, theirs) in peers.items():
        check_agreement(name, theirs, values, within=1e-6)
    fastest = min(peers, key=lambda name: peers[name][0])
    yield Ratio(fastest, peers[fastest][0], seconds)


def bootstrap(rows: int, repeats: int) -> Iterator[Ratio]:
    frame = standard_frame(rows)
    truth, flagged = frame["truth"].to_numpy(bool), frame["score"].to_numpy() >= 0.5
    their_seconds, intervals = _on_arrays("rust", "rapidstats_bootstrap", repeats, DRAWS, truth=truth, flagged=flagged)
    seconds, estimates = timed(lambda: evalcore.evaluate(truth=truth, prediction=flagged).to_dict()["metrics"], repeats)
    for key, (low, high) in intervals.items():
        # The draws differ, so the ends agree only to a share of the width.
        check_agreement(
            f"rapidstats, for {key},", {"low": low, "high": high}, estimates[key], within=0.1 * (high - low)
        )
    yield Ratio(f"rapidstats, {DRAWS:,} draws", their_seconds, seconds)


def slices(rows: int, repeats: int) -> Iterator[Ratio]:
    """Sliceline is handed integer codes, with numbers in deciles. Our time includes finding the bands."""
    frame = standard_frame(rows)
    codes = np.column_stack([_binned(frame[name]) for name in OTHER_COLUMNS])
    errors = ((frame["score"] >= 0.5) != frame["truth"]).to_numpy(float)
    their_seconds, their_slices = _on_arrays("sliceline", "sliceline_search", repeats, codes=codes, errors=errors)
    searches = [timed_once(evalcore.evaluate(standard_csv(rows)).weak_slices().to_dict) for _ in rounds(repeats)]
    their_columns = [sorted(OTHER_COLUMNS[place] for place in places) for places in their_slices[:1]]
    our_columns = [sorted(weak["columns"]) for weak in searches[-1][1]["slices"][:1]]
    if their_columns != our_columns:  # only a remark: the two rank slices by different measures
        print(
            f"At {rows:,} rows Sliceline's first slice is on {their_columns}, and evalcore's on {our_columns}.",
            file=sys.stderr,
        )
    yield Ratio("Sliceline, depth 2", their_seconds, median(seconds for seconds, _ in searches))


@cache
def _metrics_runs(rows: int, repeats: int) -> tuple[Run, Run]:
    theirs, our_run = _whole_processes(
        rows, repeats, lambda csv: peer("sklearn", "sklearn_metrics", csv), lambda csv: ours("evaluate", csv, "--json")
    )
    check_agreement(SCRIPT, theirs.result, {key: metric["value"] for key, metric in our_run.result["metrics"].items()})
    return theirs, our_run


def _whole_processes(
    rows: int, repeats: int, *commands: Callable[[Path], Command], file: Callable[[int], Path] = standard_csv
) -> list[Run]:
    # An untimed run compiles whatever is imported, and brings it into the disk cache.
    run_in_turns(1, *(command(file(_WARM_UP_ROWS)) for command in commands))
    file(rows).read_bytes()
    return run_in_turns(repeats, *(command(file(rows)) for command in commands))


def _on_arrays(environment: str, script: str, *arguments: int, **arrays: Any) -> Any:
    """What a peer's script prints, having timed itself on arrays in memory."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "arrays.npz")
        np.savez(path, **arrays)
        return run(peer(environment, script, path, *arguments)).result


def _values(evaluation: evalcore.Evaluation, *keys: str) -> dict[str, Any]:
    return {key: evaluation.metric(key).value for key in keys}


def _binned(column: "pd.Series[Any]") -> np.ndarray:
    bands = column if column.dtype == "category" else pd.qcut(column, _SLICELINE_BINS)
    return bands.cat.codes.to_numpy()
