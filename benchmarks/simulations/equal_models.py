"""How often equally good models are called different."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from benchmarks.simulations.runner import options, print_table
from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.model import Analysis
from evalcore.view.view import View
from tests.worlds import WORLDS, World, dataset

LIMIT = 6
TUNED = {
    "same recall": View(footing="recall"),
    "least cost": View(footing="cost", cost_fp=1, cost_fn=5),
}


def false_calls(world: World, rows: int, models: int, view: View, runs: int) -> dict[str, float]:
    """In percent: runs in which any challenger differs from the baseline, by the verdict and by each metric."""
    rng = np.random.default_rng(3)
    calls: Counter[str] = Counter()
    for _ in range(runs):
        comparison = ModelComparison(Analysis(dataset(world(rng, rows, models)), view))
        calls["verdict"] += any(verdict.outcome not in ("unclear", "untested") for verdict in comparison.verdicts)
        for key in comparison.catalogue:
            calls[key] += any(difference.is_significant for difference in comparison.differences(key).values())
    return {key: 100 * count / runs for key, count in calls.items()}


def cases() -> Iterator[tuple[str, World, int, int, View]]:
    for name, world in WORLDS.items():
        yield name, world, 200, 2, View()
    for name in ("binary, strong, 14% positive", "3 classes", "4 labels", "regression, t(3)"):
        yield name, WORLDS[name], 5_000, 2, View()
    for name in ("binary, weak, balanced", "3 classes", "regression, normal"):
        yield name, WORLDS[name], 50, 2, View()
    for name in ("binary, weak, 14% positive", "regression, normal"):
        yield name, WORLDS[name], 500, 4, View()
    for footing, view in TUNED.items():
        yield f"binary, tuned to the {footing}", WORLDS["binary, weak, 14% positive"], 500, 2, view


def lines(runs: int, only: str) -> Iterator[list[str]]:
    for case, world, rows, models, view in cases():
        if only in case:
            shares = false_calls(world, rows, models, view, runs)
            verdict = shares.pop("verdict")
            over = ", ".join(f"{key} {share:.1f}" for key, share in shares.items() if share > LIMIT)
            yield [case, f"{rows:,}", str(models), f"{verdict:.1f}", f"{max(shares.values()):.1f}", over]


if __name__ == "__main__":
    chosen = options(__doc__, runs=1_000)
    print_table(["Case", "Rows", "Models", "Verdict, %", "Worst metric, %", "Over 6"], lines(chosen.runs, chosen.only))
