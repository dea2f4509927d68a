"""Intervals and verdicts for costs, ordered classes and forecasts, with and without errors that follow each other."""

from collections.abc import Iterator

import numpy as np

from benchmarks.simulations.runner import options, print_table
from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.model import Analysis
from evalcore.view.view import View
from tests import worlds

MATRIX = View(costs=(("0", (0, 1, 5)), ("1", (2, 0, 4)), ("2", (30, 10, 0))))
SHORT = View(cost_over=1, cost_under=9)
NEW = ("cost_per_row", "quadratic_kappa", "within_one", "steps_off", "wape", "relative_mae", "coverage", "pinball")
CASES = {
    "binary, with costs": (worlds.binary(0.2, 1.6), View(cost_fp=1, cost_fn=9)),
    "3 classes, with costs": (worlds.multiclass([0.55, 0.3, 0.15], 1.5), MATRIX),
    "5 ordered classes": (worlds.ordinal, View()),
    "quantiles, with costs": (worlds.forecast(), SHORT),
    "forecast, independent errors": (worlds.forecast(0), SHORT),
    "forecast, errors correlated at 0.7": (worlds.forecast(0.7), SHORT),
}
STEPS = 500


def lines(runs: int, only: str) -> Iterator[list[str]]:
    for name, (world, view) in ((name, case) for name, case in CASES.items() if only in name):
        rng = np.random.default_rng(3)
        population = Analysis(worlds.dataset(world(rng, 2_000_000, 1)), view)
        keys = [key for key in population.catalogue if key in NEW or ("forecast" in name and key != "band_width")]
        truths = {key: population.metric(key).value or 0 for key in keys}
        held, verdicts, slices = {key: list[bool]() for key in keys}, 0, 0
        for _ in range(runs):
            others = {"kind": rng.choice(list("abcde"), STEPS), "day": np.datetime64("2025-01-01") + np.arange(STEPS)}
            analysis = Analysis(worlds.dataset(world(rng, STEPS, 2), others), view)
            for key, truth in truths.items():
                low, high = analysis.metric(key).interval or (0, 0)
                held[key].append(low <= truth <= high)
            verdicts += ModelComparison(analysis).verdicts[0].outcome != "unclear"
            slices += bool(analysis.weak_slices().found)
        shares = sorted((100 * float(np.mean(hits)), key) for key, hits in held.items())
        rates = (f"{100 * count / runs:.1f}" for count in (verdicts, slices))
        yield [name, f"{shares[0][0]:.1f}–{shares[-1][0]:.1f}", f"`{shares[0][1]}`", *rates]


if __name__ == "__main__":
    chosen = options(__doc__, runs=1_000)
    print_table(
        ["Case", "Coverage, %", "Lowest", "False verdict, %", "False slice, %"], lines(chosen.runs, chosen.only)
    )
