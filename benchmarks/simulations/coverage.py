"""How often each 95% interval holds the true value."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from benchmarks.simulations.runner import options, print_table
from evalcore.analysis.thresholds.rule import decision_rule
from evalcore.metrics.catalogue import metrics_for
from evalcore.stats.estimate import Estimate
from evalcore.tasks.predictions import Predictions
from evalcore.view.choices import AVERAGES
from evalcore.view.view import View
from tests.worlds import LARGE_ONLY, WORLDS, World

POPULATION = 2_000_000  # rows on which the true values are measured
MOST_SCORES = 30_000_000
AIM = (92, 98)
SLOW = {"100 classes": 4}  # these get a fraction of the runs


def estimates(rows: Predictions) -> dict[str, Estimate]:
    summary = decision_rule(rows, View()).apply(rows)
    by_name: dict[str, Estimate] = {}
    for key, metric in metrics_for(rows).items():
        if metric.per_class and rows.task != "binary":
            by_name |= {f"{average} {key}": metric.estimate(summary, average) for average in AVERAGES}
        else:
            by_name[key] = metric.estimate(summary)
    return by_name


def true_values(world: World) -> dict[str, float | None]:
    rng = np.random.default_rng(1)
    classes = len(world(rng, 5_000, 1)[0].classes) or 1
    population = world(rng, min(POPULATION, MOST_SCORES // classes), 1)[0]
    return {name: estimate.value for name, estimate in estimates(population).items()}


def coverage(world: World, truths: dict[str, float | None], rows: int, runs: int) -> dict[str, float]:
    """In percent, of the runs in which the metric has an interval."""
    rng = np.random.default_rng(2)
    hits = defaultdict(list)
    for _ in range(runs):
        for name, estimate in estimates(world(rng, rows, 1)[0]).items():
            truth = truths[name]
            if estimate.interval and truth is not None:
                hits[name].append(estimate.interval[0] <= truth <= estimate.interval[1])
    return {name: 100 * float(np.mean(held)) for name, held in hits.items()}


def lines(runs: int, only: str) -> Iterator[list[str]]:
    for case, world in (WORLDS | LARGE_ONLY).items():
        if only in case:
            truths = true_values(world)
            for rows in (5_000,) if case in LARGE_ONLY else (200, 5_000):
                shares = coverage(world, truths, rows, runs // SLOW.get(case, 1))
                outside = [f"{name} {share:.1f}" for name, share in shares.items() if not AIM[0] <= share <= AIM[1]]
                span = f"{min(shares.values()):.1f}–{max(shares.values()):.1f}"
                yield [case, f"{rows:,}", str(len(shares)), span, ", ".join(outside)]


if __name__ == "__main__":
    chosen = options(__doc__, runs=1_000)
    print_table(["Case", "Rows", "Intervals", "Coverage, %", "Outside 92–98"], lines(chosen.runs, chosen.only))
