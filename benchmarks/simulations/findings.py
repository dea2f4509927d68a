"""How often a sound model, with columns that explain nothing, gets no finding."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from benchmarks.simulations.runner import options, print_table
from benchmarks.simulations.slices import columns
from evalcore.analysis.model import Analysis
from evalcore.present.findings import findings
from evalcore.view.view import View
from tests.worlds import UNIT_WORLDS, WORLDS, dataset

SOUND = (
    "binary, strong, balanced",
    "binary, strong, 14% positive",
    "binary, weighted",
    "3 classes",
    "10 classes",
    "4 labels",
    "regression, normal",
    "regression, t(3)",
)


def lines(runs: int, only: str) -> Iterator[list[str]]:
    cases = [(name, WORLDS[name], size) for name in SOUND for size in (300, 5_000)]
    for name, world, size in [*cases, ("binary, in units", UNIT_WORLDS["binary, 25% positive"], 100)]:
        rng, kinds = np.random.default_rng(5), Counter[str]()
        for _ in range(runs if only in name else 0):
            models = world(rng, size, 2)
            others = columns(rng, len(models[0])) | {
                "day": np.datetime64("2026-01-01") + rng.integers(0, 200, len(models[0]))
            }
            reported = findings(Analysis(dataset(models, others), View()))
            kinds[reported[0].kind if reported else ""] += 1
        if kinds:
            calm = kinds.pop("", 0)
            yield [name, f"{size:,}", f"{100 * calm / runs:.1f}", ", ".join(f"{k} {n}" for k, n in kinds.most_common())]


if __name__ == "__main__":
    chosen = options(__doc__, runs=300)
    print_table(["Case", "Rows or units", "Nothing stands out, %", "Otherwise"], lines(chosen.runs, chosen.only))
