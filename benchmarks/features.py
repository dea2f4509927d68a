"""Each command, as a whole process and as a call of the API on a data frame, on a small file and a large one."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

import evalcore
from benchmarks.data import models_csv
from benchmarks.markdown import duration, table
from benchmarks.processes import ours, run_in_turns
from benchmarks.timing import timed

ONE = {"score": "score_a"}
COSTS = {"cost_fp": 1, "cost_fn": "amount"}
# name: (the command, its options, what a program would do)
FEATURES: dict[str, tuple[str, dict[str, Any], Callable[..., object]]] = {
    "evaluate": ("evaluate", ONE, lambda data, **o: evalcore.evaluate(data, **o).to_dict()),
    "evaluate by group": ("evaluate", ONE | {"by": "region"}, lambda data, **o: evalcore.evaluate(data, **o).to_dict()),
    "threshold by cost": ("threshold", ONE | COSTS, lambda data, **o: evalcore.evaluate(data, **o).best_threshold()),
    "mistakes": ("mistakes", ONE, lambda data, **o: evalcore.evaluate(data, **o).mistakes()),
    "slices": ("slices", ONE, lambda data, **o: evalcore.evaluate(data, **o).slices()),
    "findings": ("findings", ONE, lambda data, **o: evalcore.evaluate(data, **o).findings().to_dict()),
    "compare": ("compare", {}, lambda data, **o: evalcore.compare(data, **o).to_dict()),
}


def _cells(feature: str, file: Path, repeats: int) -> list[str]:
    command, options, call = FEATURES[feature]
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    frame = pd.read_csv(file, engine="pyarrow")
    (process,) = run_in_turns(repeats, ours(command, file, *flags))
    return [duration(process.seconds), duration(timed(lambda: call(frame, **options), repeats)[0])]


def features(sizes: list[int] | None, repeats: int) -> str:
    sizes = sizes or [1_000, 1_000_000]
    lines = [
        [name, *(cell for rows in sizes for cell in _cells(name, models_csv(rows, 2), repeats))] for name in FEATURES
    ]
    header = ["Work", *(f"{how}, {rows:,} rows" for rows in sizes for how in ("Command", "API"))]
    return f"## Each command\n\n{table(header, lines)}"
