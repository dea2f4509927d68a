"""What allowing for units adds to each command."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.data import models_csv
from benchmarks.ratios import Ratio
from benchmarks.timing import in_turns, timed_once


def with_units(rows: int, repeats: int) -> Iterator[Ratio]:
    """Twenty rows a user."""
    frame = pd.read_csv(models_csv(rows, 2))
    frame["user_id"] = np.random.default_rng(0).integers(rows // 20, size=rows)
    with TemporaryDirectory() as folder:
        path = Path(folder) / "users.csv"
        frame.to_csv(path, index=False)
        one_model = ["--model", next(name for name in frame if name.startswith("score"))]
        commands = {name: [*one_model, "--json"] for name in ("evaluate", "threshold", "slices")}
        commands |= {"compare": ["--json"], "report": [*one_model, "-o", f"{folder}/report.html"]}
        for name, options in commands.items():
            runs = (partial(_seconds, name, str(path), *options, "--unit", unit) for unit in ("none", "user_id"))
            yield Ratio(f"{name} without units", *in_turns(repeats, *runs))


def _seconds(*arguments: str) -> float:
    command = [sys.executable, "-m", "evalcore", *arguments]
    return timed_once(lambda: subprocess.run(command, capture_output=True, check=True))[0]
