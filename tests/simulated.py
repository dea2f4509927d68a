"""Small simulated prediction tables, one for each task."""

import numpy as np
import pandas as pd

MARKER = "zq-marker-7731"


def _others(rng, size):
    return {
        "id": np.arange(size),
        "region": rng.choice(["north", "south", "east"], size),
        "amount": rng.gamma(2, 40, size).round(2),
        "day": (np.datetime64("2025-01-01") + rng.integers(0, 200, size).astype("timedelta64[D]")).astype(str),
    }


def binary(size=2_000, seed=0):
    """Both models miss more in the south, and one confidently missed row carries MARKER."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(_others(rng, size))
    frame["actual"] = (rng.random(size) < 0.2) * 1
    signal = frame.actual * np.where(frame.region == "south", 0.3, 1)
    for name, separation in (("score_a", 3), ("score_b", 4)):
        frame[name] = (1 / (1 + np.exp(2 - separation * signal - rng.normal(size=size)))).round(6)
    frame.loc[0, ["region", "amount", "actual", "score_a", "score_b"]] = [MARKER, 987654.32, 1, 0.0012347, 0.0012347]
    return frame


def multiclass(size=1_200, classes=("cat", "dog", "fox", "owl"), seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.integers(len(classes), size=size)
    odds = np.exp(rng.normal(size=(size, len(classes))) + 2 * np.eye(len(classes))[truth])
    scores = {
        f"prob_{label}": p.round(6) for label, p in zip(classes, (odds / odds.sum(1, keepdims=True)).T, strict=True)
    }
    return pd.DataFrame(_others(rng, size) | {"actual": np.array(classes)[truth]} | scores)


def multilabel(size=800, seed=0):
    rng = np.random.default_rng(seed)
    truth = {label: (rng.random(size) < 0.3) * 1 for label in ("folk", "jazz", "rock")}
    scores = {f"prob_{k}": (1 / (1 + np.exp(1.5 - 3 * v - rng.normal(size=size)))).round(6) for k, v in truth.items()}
    return pd.DataFrame(_others(rng, size) | {f"true_{label}": flags for label, flags in truth.items()} | scores)


def regression(size=900, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(_others(rng, size) | {"actual": rng.normal(100, 20, size).round(3)})
    for name, noise in (("pred_a", 8), ("pred_b", 5)):
        frame[name] = (frame.actual + rng.normal(0, noise, size) * np.where(frame.region == "south", 2, 1)).round(3)
    return frame


def labels_only(size=300):
    frame = binary(size)
    return frame.assign(predicted=(frame.score_a >= 0.5) * 1).drop(columns=["score_a", "score_b"])


TABLES = {make.__name__: make for make in (binary, multiclass, multilabel, regression, labels_only)}


def written(frame, folder, name="predictions.csv"):
    frame.to_csv(folder / name, index=False)
    return folder / name
