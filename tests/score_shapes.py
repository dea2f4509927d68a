"""Simulated scores of shapes that are hard to coarsen."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import rankdata

# Each turns a row's evidence, which is normal with the classes 1.5 apart, into its score.
DISTRIBUTIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "calibrated": lambda evidence: expit(1.5 * evidence - 3.57),
    "uniform": lambda evidence: rankdata(evidence) / (len(evidence) + 1),
    "crowded near 0": lambda evidence: expit(evidence - 16),
    "crowded near 1": lambda evidence: expit(evidence + 16),
    "crowded at both ends": lambda evidence: expit(10 * evidence - 10),
    "0.5 ± 0.03": lambda evidence: expit(evidence / 8),
    "log-odds": lambda evidence: 1.5 * evidence - 3.57,
    "points, 600 ± 50": lambda evidence: 600 + 50 * evidence,
    "amounts up to billions": lambda evidence: np.exp(12 + 2 * evidence),
    "votes of 7 trees": lambda evidence: np.round(7 * expit(evidence - 1)) / 7,
}


def simulated(distribution: str, rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    truth = (rng.random(rows) < 0.08).astype(int)
    return pd.DataFrame({"truth": truth, "score": DISTRIBUTIONS[distribution](rng.normal(1.5 * truth))})
