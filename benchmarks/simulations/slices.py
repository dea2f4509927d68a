"""How often the slice search puts a planted slice first, and how often it finds one where there is none."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.random import Generator

from benchmarks.simulations.runner import options, print_table
from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.model import Analysis
from evalcore.tasks.binary import Binary
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Bools, Floats
from evalcore.view.view import View
from tests.worlds import NO_TABLE, WORLDS, World, dataset

ROWS = 20_000
Columns = dict[str, Any]
NullCase = Callable[[Generator], bool]

# Each holds 4% of the rows.
PLANTED: dict[str, tuple[set[str], Callable[[Columns], Bools]]] = {
    "category × category (20% × 20%)": ({"device", "region"}, lambda c: (c["device"] == "d0") & (c["region"] == "r0")),
    "category × range (20% × 20%)": ({"device", "age"}, lambda c: (c["device"] == "d0") & (c["age"] >= 67)),
    "category × inner range (20% × 20%)": (
        {"device", "age"},
        lambda c: (c["device"] == "d0") & (c["age"] >= 33) & (c["age"] < 45),
    ),
    "unbalanced parents (50% × 8%)": ({"plan", "channel"}, lambda c: (c["plan"] == "p0") & (c["channel"] == "c0")),
    "unbalanced parents (10% × 40%)": ({"plan", "region"}, lambda c: (c["plan"] == "p2") & (c["region"] == "r1")),
}


def columns(rng: Generator, rows: int) -> Columns:
    def category(letter: str, shares: list[float]) -> np.ndarray:
        return np.array([f"{letter}{n}" for n in range(len(shares))])[rng.choice(len(shares), rows, p=shares)]

    return {
        "device": category("d", [0.2, 0.5, 0.3]),
        "region": category("r", [0.2, 0.4, 0.15, 0.15, 0.1]),
        "plan": category("p", [0.5, 0.4, 0.1]),
        "channel": category("c", [0.08, 0.32, 0.3, 0.2, 0.1]),
        "age": rng.integers(19, 79, rows),
        "amount": np.where(rng.random(rows) < 0.05, np.nan, rng.lognormal(4, 1, rows)),
    }


def notes(rng: Generator, rows: int) -> pa.Array:
    shares = 1 / np.arange(1, 2_001)
    words = np.array([f"w{n}" for n in range(len(shares))])[rng.choice(len(shares), (rows, 8), p=shares / shares.sum())]
    return pa.array(map(" ".join, words.tolist()))


def classifier(rng: Generator, positive_rate: Floats, miss_rate: Floats, alarm_rate: Floats) -> Predictions:
    truth = rng.random(len(positive_rate)) < positive_rate
    predicted = truth ^ (rng.random(len(truth)) < np.where(truth, miss_rate, alarm_rate))
    return Binary("", NO_TABLE, truth.view(np.int8), predicted.view(np.int8), classes=("0", "1"))


def comes_first(rng: Generator, names: set[str], rule: Callable[[Columns], Bools]) -> bool:
    """The first finding must name both columns, and share more than half of its rows with the planted slice."""
    others = columns(rng, ROWS)
    inside = rule(others)
    model = classifier(rng, np.full(ROWS, 0.08), np.where(inside, 0.7, 0.25), np.where(inside, 0.09, 0.03))
    data = dataset([model], others)
    slices = Analysis(data, View()).weak_slices().found
    if not slices or set(slices[0].columns) != names:
        return False
    named = np.logical_and.reduce([condition.matches(data.table) for condition in slices[0].conditions])
    return bool((named & inside).sum() > (named | inside).sum() / 2)


def finds_any(model: Predictions, others: Columns) -> bool:
    return bool(Analysis(dataset([model], others), View()).weak_slices().found)


def unrelated(world: World, rows: int) -> NullCase:
    return lambda rng: finds_any(world(rng, rows, 1)[0], columns(rng, rows))


def unrelated_text(rng: Generator) -> bool:
    return finds_any(WORLDS["3 classes"](rng, 2_000, 1)[0], {"note": notes(rng, 2_000)})


def more_positives(rng: Generator) -> bool:
    others = columns(rng, ROWS)
    rate = np.where(others["device"] == "d0", 0.3, 0.04)
    return finds_any(classifier(rng, rate, np.full(ROWS, 0.25), np.full(ROWS, 0.03)), others)


def heavy_weights(rng: Generator) -> bool:
    model = WORLDS["3 classes"](rng, 5_000, 1)[0]
    return finds_any(replace(model, weights=rng.lognormal(0, 1.5, 5_000)), columns(rng, 5_000))


def equal_models(rng: Generator) -> bool:
    data = dataset(WORLDS["3 classes"](rng, 5_000, 2), columns(rng, 5_000))
    return bool(ModelComparison(Analysis(data, View())).worse_slices("m1").found)


NULL: dict[str, NullCase] = {
    "binary, 20,000 rows": unrelated(WORLDS["binary, strong, 14% positive"], ROWS),
    "binary, 500 rows": unrelated(WORLDS["binary, weak, balanced"], 500),
    "binary, a column shifts only the positive rate": more_positives,
    "multiclass": unrelated(WORLDS["3 classes"], 5_000),
    "multiclass, very uneven weights": heavy_weights,
    "multiclass, free text": unrelated_text,
    "multilabel": unrelated(WORLDS["4 labels"], 5_000),
    "regression, normal": unrelated(WORLDS["regression, normal"], 5_000),
    "regression, t(3)": unrelated(WORLDS["regression, t(3)"], 5_000),
    "regression, t(3), 300 rows": unrelated(WORLDS["regression, t(3)"], 300),
    "where one of two equal models is worse": equal_models,
}


def percent_true(trial: Callable[..., bool], runs: int, *arguments: object) -> str:
    rng = np.random.default_rng(4)
    return f"{100 * np.mean([trial(rng, *arguments) for _ in range(runs)]):.1f}"


if __name__ == "__main__":
    chosen = options(__doc__, runs=400)
    print_table(
        ["Planted slice", "Comes first, %"],
        (
            [name, percent_true(comes_first, chosen.runs, *case)]
            for name, case in PLANTED.items()
            if chosen.only in name
        ),
    )
    print_table(
        ["No weak slice", "Any finding, %"],
        ([name, percent_true(case, chosen.runs)] for name, case in NULL.items() if chosen.only in name),
    )
