"""Simulated weeks of a fraud model. From the ninth on, it does worse on payments in the app."""

import numpy as np
import pandas as pd

from evalcore.util.messages import message

TITLE = message("Simulated weekly runs")
ABOUT = message("A project that follows a fraud model for nine weeks. Most changes are chance, and one is a real drop.")
SETTINGS = {"noun": "payments", "target": ["average_precision>=0.7"]}


def week(rng: np.random.Generator, size: int = 4_000, *, weak: str = "", app_share: float = 0.3) -> pd.DataFrame:
    """Fraud and the rest are unit normals 2.4 apart, but only 1.3 in the `weak` channel. The score assumes 2.4."""
    other_share = (1 - app_share) / 2
    channel = rng.choice(["app", "web", "shop"], size, p=[app_share, other_share, other_share])
    is_fraud = rng.random(size) < 0.08
    gap = np.where(channel == weak, 1.3, 2.4)
    score = 1 / (1 + np.exp(2.44 - 2.4 * (rng.normal(size=size) + gap * is_fraud - 1.2)))
    others = {"channel": channel, "region": rng.choice(["north", "south", "east", "west"], size)}
    others["amount"] = rng.lognormal(3.5, 1, size).round(2)
    return pd.DataFrame({"actual": np.where(is_fraud, "fraud", "legit"), "score": score.round(4)} | others)


def weeks() -> dict[str, tuple[str, bytes]]:
    """Each run's name, with its date and its file."""
    rng, runs = np.random.default_rng(3), {}
    for number, day in enumerate(pd.date_range("2026-01-05", periods=9, freq="7D"), start=1):
        frame = week(rng, weak="app" if number == 9 else "")
        runs[f"Week {number}"] = day.date().isoformat(), frame.to_csv(index=False).encode()
    return runs
