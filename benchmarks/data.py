"""Simulated prediction files, written once and kept in benchmarks/.work/data."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

WORK = Path(__file__).parent / ".work"
OTHER_COLUMNS = ["region", "channel", "device", "age", "amount", "tenure"]
REGIONS = ["north", "south", "east", "west", "central", "islands"]


def standard_frame(rows: int, seed: int = 0) -> pd.DataFrame:
    """An id, a truth (8% positive), a score and six other columns. The model is weaker on phones in the north."""
    rng = np.random.default_rng(seed)
    others = {
        "region": pd.Categorical.from_codes(rng.integers(0, len(REGIONS), rows), pd.Index(REGIONS)),
        "channel": pd.Categorical.from_codes(rng.integers(0, 4, rows), pd.Index(["web", "app", "shop", "mail"])),
        "device": pd.Categorical.from_codes(rng.integers(0, 3, rows), pd.Index(["phone", "laptop", "tablet"])),
        "age": rng.integers(18, 90, rows),
        "amount": rng.lognormal(4, 1, rows).round(2),
        "tenure": rng.integers(0, 240, rows),
    }
    truth = (rng.random(rows) < 0.08).astype(np.int8)
    weak = (others["region"] == "north") & (others["device"] == "phone")
    score = simulated_score(truth, np.where(weak, 0.8, 2.0), rng)
    return pd.DataFrame({"id": np.arange(rows), "truth": truth, "score": score, **others})


def simulated_score(truth: np.ndarray, separation: float | np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Probabilities to six decimals, calibrated where the classes lie two standard deviations apart."""
    evidence = rng.normal(truth * separation)
    return expit(2 * evidence - 2 + np.log(0.08 / 0.92)).round(6)


def standard_csv(rows: int) -> Path:
    return stored(f"standard-{rows}.csv", lambda path: standard_frame(rows).to_csv(path, index=False))


def stored(name: str, write: Callable[[Path], object]) -> Path:
    """The file of this name, written on first use. An interrupted run leaves no half file under the name."""
    path = WORK / "data" / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"partial-{name}")
        write(partial)
        partial.rename(path)
    return path
