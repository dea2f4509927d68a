"""How often a lowest recall or precision holds on new rows, and what it costs. MAPIE joins in if installed."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np

import evalcore
from benchmarks.simulations.runner import options, print_table
from evalcore.util.arrays import Floats, Ints
from tests.bell_curves import drawn, in_the_long_run

_CONFIDENCE = 0.9
_PROMISES = (("recall", 0.95, "precision"), ("precision", 0.8, "recall"))
Method = Callable[[Ints, Floats, str, float], float | None]  # gives a threshold, if it makes the promise


def ours(confidence: float | None, truth: Ints, score: Floats, metric: str, floor: float) -> float | None:
    best = evalcore.evaluate(truth, score).best_threshold(**{f"min_{metric}": floor}, confidence=confidence)  # type: ignore[arg-type]
    return best.threshold if best.met else None


def mapie(truth: Ints, score: Floats, metric: str, floor: float) -> float | None:
    from mapie.risk_control import BinaryClassificationController  # type: ignore[import-not-found]

    controller = BinaryClassificationController(lambda p: np.column_stack([1 - p, p]), metric, floor, _CONFIDENCE)
    with warnings.catch_warnings(action="ignore"):
        controller.calibrate(score, truth)
    return controller.best_predict_param  # type: ignore[no-any-return]


def lines(runs: int) -> Iterator[list[str]]:
    methods: dict[str, Method] = {"No confidence": partial(ours, None), "90% confidence": partial(ours, _CONFIDENCE)}
    methods |= {"MAPIE at 90%": mapie} if find_spec("mapie") else {}
    for metric, floor, other in _PROMISES:
        for size in (500, 5_000):
            for name, method in methods.items():
                found = (method(*drawn(size, seed), metric, floor) for seed in range(runs))
                made = [in_the_long_run(threshold) for threshold in found if threshold is not None]
                broken = sum(one[metric] < floor for one in made) / runs
                kept = f"{other} {np.mean([one[other] for one in made]):.1%}" if made else "–"
                yield [f"{metric} ≥ {floor:.0%}", f"{size:,}", name, f"{len(made) / runs:.0%}", f"{broken:.1%}", kept]


if __name__ == "__main__":
    print_table(["Minimum", "Rows", "Method", "Promised", "Broken", "What is left"], lines(options(__doc__, 400).runs))
