"""How often the verdicts on a year of runs, on forecasts and on awkward samples are wrong."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import average_precision_score

from benchmarks.simulations.runner import options, print_table
from evalcore import evaluate
from evalcore.analysis.history.gates import drop, reference_for
from evalcore.analysis.history.record import Record
from evalcore.analysis.history.reference import outcomes
from evalcore.analysis.history.timeline import Run, Timeline
from evalcore.analysis.history.trend import trend_of
from evalcore.present.findings import quick_findings
from evalcore.view.view import View
from tests import runs
from tests.awkward import counts, patients, ranked, repeated, seasonal, walk, with_errors

KEY = "average_precision"
WEEKS, POOL, DRAWS_OF_A_WEEK = 52, 400, 12
SKILL, LAST_SKILL = 2.85, 2.12  # with 1.5% positives, an average precision of 0.65 and of 0.36
Rng = np.random.Generator


def week(rng: Rng, skill: float) -> pd.DataFrame:
    truth = (rng.random(20_000) < 0.015) * 1
    score = expit(rng.normal(size=len(truth)) + skill * truth - 3)
    return pd.DataFrame({"actual": truth, "score": score, "region": rng.choice(list("nesw"), len(truth))})


def record(rng: Rng, skill: float) -> Record:
    return runs.record(week(rng, skill), week(rng, skill))


def watched(records: list[Record]) -> Iterator[tuple[bool, bool, bool]]:
    """After each week: whether History calls that run changed, whether it names a trend, and whether no-drop fails."""
    year = Timeline("", View(), [Run(str(n), str(n), n, {}, one) for n, one in enumerate(records)])
    for place in range(1, len(records)):
        earlier = replace(year, runs=year.runs[:place])
        trend = trend_of(replace(year, runs=year.runs[: place + 1]), KEY)
        reference = reference_for(earlier, year.metric(KEY))
        assert reference is not None
        failure = drop(earlier, reference, year.runs[place], year.metric(KEY), follows_trend=True)
        yield outcomes(year, KEY)[place] != "unclear", bool(trend and trend.since), failure is not None


def years(count: int) -> Iterator[list[str]]:
    """Each year is drawn from a pool of runs, since scoring every week of every year would take hours."""
    rng = np.random.default_rng(1)
    pool = [record(rng, SKILL) for _ in range(POOL)]
    skills = np.linspace(SKILL, LAST_SKILL, WEEKS)[: WEEKS // 2]
    falling = [[record(rng, skill) for _ in range(DRAWS_OF_A_WEEK)] for skill in skills]
    draws: dict[str, Callable[[], list[Record]]] = {
        "steady, over the year": lambda: [pool[place] for place in rng.choice(POOL, WEEKS, replace=False)],
        "falling, by the middle of the year": lambda: [draws[rng.integers(len(draws))] for draws in falling],
    }
    for name, draw in draws.items():
        run, trend, gate = np.array([np.any(list(watched(draw())), axis=0) for _ in range(count)]).T
        yield [name, *(f"{100 * alarms.mean():.1f}" for alarms in (run, trend, run | trend, gate))]


def awkward_cases() -> Iterator[tuple[str, str, float, Callable[[Rng], pd.DataFrame]]]:
    """A name, a metric, its true value, and a way to draw a file."""
    for positives, skill in ((5, 1), (5, 2), (10, 2), (10, 3)):
        everyone = ranked(np.random.default_rng(0), 2_000 * positives, 2_000_000, skill)
        true = average_precision_score(everyone.actual, everyone.score)
        name = f"{positives} positives and 1,000 negatives, average precision {true:.2f}"
        yield name, KEY, true, lambda rng, p=positives, s=skill: ranked(rng, p, 1_000, s)
    for size, spread in ((100, 1), (1_000, 1), (100, 1.5), (1_000, 1.5)):
        name, true = f"{size:,} lognormal errors, σ = {spread}", math.exp(2 * spread**2)
        yield name, "mse", true, lambda rng, n=size, s=spread: with_errors(rng, rng.lognormal(0, s, n))
    walk_mae = float(np.sqrt(2 / math.pi * np.arange(1, 29)).mean())
    for cutoffs in (1, 5):
        for key, true in (("bias", 0.0), ("mae", walk_mae)):
            yield (
                f"28-step forecasts of a random walk, {cutoffs} of them",
                key,
                true,
                lambda rng, n=cutoffs: walk(rng, n),
            )
    for count in (3, 8, 15):
        yield f"{count} patients", "accuracy", 0.8, lambda rng, n=count: patients(rng, n)
    yield "200 cases, 10 times each, without ids", "mse", 1.0, lambda rng: repeated(rng, 10)


def coverage(count: int) -> Iterator[list[str]]:
    for name, key, true, draw in awkward_cases():
        rng = np.random.default_rng(1)
        estimates = [evaluate(draw(rng)).analysis.metric(key) for _ in range(count)]
        closed = [one.low <= true <= one.high for one in estimates if one.low is not None and one.high is not None]
        yield [name, f"`{key}`", f"{100 * len(closed) / count:.0f}", f"{100 * np.mean(closed):.1f}"]


def blamed(count: int) -> Iterator[list[str]]:
    draws = {
        "a weekly pattern, 28 days ahead": seasonal,
        "a random walk with a weekly pattern, 5 forecasts": lambda rng: walk(rng, 5),
        "sparse counts with exact quantiles": counts,
    }
    for name, draw in draws.items():
        rng = np.random.default_rng(1)
        kinds = [{finding.kind for finding in quick_findings(evaluate(draw(rng)).analysis)} for _ in range(count)]
        yield [name, f"{100 * np.mean([bool(found & {'no_skill', 'wrong_band'}) for found in kinds]):.1f}"]


if __name__ == "__main__":
    chosen = options(__doc__, runs=400)
    tables = {
        "coverage": (["Case", "Metric", "Has both ends, %", "Coverage of those, %"], coverage),
        "forecasts": (["Best possible forecast", "Blamed, %"], blamed),
        "years": (["Model", "A run called changed, %", "A trend named, %", "Either, %", "`no-drop` failed, %"], years),
    }
    for title, (headings, lines) in tables.items():
        if chosen.only in title:
            print_table(headings, lines(chosen.runs))
