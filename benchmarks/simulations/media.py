"""How often the slice search names blurred pictures or an embedding's weak region first, and how often it errs."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.simulations.runner import options, print_table
from evalcore import evaluate
from tests import pictured

ROWS = 1_500


def lines(runs: int) -> Iterator[list[str]]:
    counts = np.zeros((2, 2))
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(runs):
            frame, files = pictured.with_pictures(ROWS, seed)
            images = pictured.zipped(files, Path(folder) / "pictures.zip")
            sound = frame.assign(**pictured.answers(np.random.default_rng(seed + runs), np.full(ROWS, 0.1)))
            weak, none = (evaluate(table, images=images).slices() for table in (frame, sound))
            counts[0] += list(weak["columns"][:1]) == [["picture sharpness"]], len(none) > 0
            weak, none = (
                evaluate(pictured.with_embedding(ROWS, seed, weak_error=rate)[0]).slices() for rate in (0.45, 0.08)
            )
            counts[1] += list(weak["columns"][:1]) == [["embedding cluster"]], len(none) > 0
    for name, line in zip(("Blurred pictures", "A region of an embedding"), counts, strict=True):
        yield [name, *(f"{100 * count / runs:.1f}" for count in line)]


if __name__ == "__main__":
    print_table(["Weak group", "Named first, %", "A finding without one, %"], lines(options(__doc__, runs=200).runs))
