"""Simulated prediction files, written once and kept in benchmarks/.work/data."""

import csv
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
    return np.asarray(expit(2 * evidence - 2 + np.log(0.08 / 0.92))).round(6)


def driven_frame(rows: int) -> pd.DataFrame:
    """The standard columns drive the truth and the score, as in a real model. It misses a risk on northern phones."""
    frame, rng = standard_frame(rows), np.random.default_rng(2)
    known = 0.9 * np.log(frame["amount"]) - frame["age"] / 30 - frame["tenure"] / 100 + (frame["channel"] == "web")
    known += rng.normal(-4.2, 0.8, rows)  # the model has further inputs
    missed = (frame["region"] == "north") & (frame["device"] == "phone")
    truth = rng.random(rows) < expit(known + missed)
    return frame.assign(truth=truth.astype(np.int8), score=expit(known).round(6))


def driven_parquet(rows: int) -> Path:
    return stored(f"driven-{rows}.parquet", lambda path: driven_frame(rows).to_parquet(path, index=False))


def standard_csv(rows: int) -> Path:
    return stored(f"standard-{rows}.csv", lambda path: standard_frame(rows).to_csv(path, index=False))


def quoted_csv(rows: int) -> Path:
    """With the header and all text in quotes, as R and Arrow write them."""
    return stored(
        f"quoted-{rows}.csv", lambda path: standard_frame(rows).to_csv(path, index=False, quoting=csv.QUOTE_NONNUMERIC)
    )


def standard_parquet(rows: int) -> Path:
    return stored(f"standard-{rows}.parquet", lambda path: standard_frame(rows).to_parquet(path, index=False))


def models_frame(rows: int, models: int) -> pd.DataFrame:
    """The standard rows with a score column for each of several models, each a little better than the last."""
    frame, rng = standard_frame(rows).drop(columns="score"), np.random.default_rng(1)
    truth = frame["truth"].to_numpy()
    return frame.assign(**{f"score_{chr(97 + n)}": simulated_score(truth, 1.9 + n / 50, rng) for n in range(models)})


def models_csv(rows: int, models: int) -> Path:
    return stored(f"models-{models}-{rows}.csv", lambda path: models_frame(rows, models).to_csv(path, index=False))


def shuffled_csv(rows: int) -> Path:
    """Another model's file for the standard rows, in another order."""

    def write(path: Path) -> None:
        frame = models_frame(rows, 1).rename(columns={"score_a": "score"})
        frame.sample(frac=1, random_state=0).to_csv(path, index=False)

    return stored(f"shuffled-{rows}.csv", write)


def stored(name: str, write: Callable[[Path], object]) -> Path:
    """The file of this name, written on first use. An interrupted run leaves no half file under the name."""
    path = WORK / "data" / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"partial-{name}")
        write(partial)
        partial.rename(path)
    return path
