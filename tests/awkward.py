"""Simulated files on which a usual interval or baseline would mislead."""

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import poisson


def ranked(rng, positives, negatives, skill):
    truth = np.repeat([1, 0], [positives, negatives])
    return pd.DataFrame({"actual": truth, "score": expit(rng.normal(size=len(truth)) + skill * truth)})


def with_errors(rng, errors):
    truth = rng.normal(0, 100, len(errors))
    return pd.DataFrame({"actual": truth, "prediction": truth + errors})


def walk(rng, cutoffs, horizon=28):
    """The best forecast of a random walk with a weekly pattern, from cut-offs a horizon apart."""
    days = np.arange(cutoffs * horizon + 1)
    level, pattern, made_at = np.cumsum(rng.normal(size=len(days))), 3 * (days % 7), (days[1:] - 1) // horizon * horizon
    start = pd.Timestamp("2026-01-01")
    times = {name: start + pd.to_timedelta(values, "D") for name, values in (("ds", days[1:]), ("cutoff", made_at))}
    return pd.DataFrame(times | {"y": 100 + (level + pattern)[1:], "forecast": 100 + level[made_at] + pattern[1:]})


def patients(rng, count):
    patient, truth = np.repeat(np.arange(count), 25), rng.integers(0, 2, 25 * count)
    is_right = rng.random(len(truth)) < rng.beta(4, 1, count)[patient]
    return pd.DataFrame({"patient_id": patient, "actual": truth, "predicted": np.where(is_right, truth, 1 - truth)})


def repeated(rng, repeats):
    """Each repeat's errors are mostly the case's own, and have a variance of 1."""
    truth, own = rng.normal(0, 100, 200), rng.normal(0, 0.9**0.5, 200)
    errors = np.tile(own, repeats) + rng.normal(0, 0.1**0.5, 200 * repeats)
    frame = pd.DataFrame({"actual": np.tile(truth, repeats), "prediction": np.tile(truth, repeats) + errors})
    return frame.sample(frac=1, random_state=rng)


def seasonal(rng):
    """The true mean of a weekly pattern with noise, 28 days ahead from each of 20 cut-offs a week apart."""
    days = np.arange(20 * 7 + 28 + 1)
    mean = 100 + 3 * (days % 7)
    truth, made_at = mean + rng.normal(size=len(days)), np.repeat(7 * np.arange(20), 28)
    due, start = made_at + np.tile(np.arange(1, 29), 20), pd.Timestamp("2026-01-01")
    times = {name: start + pd.to_timedelta(values, "D") for name, values in (("ds", due), ("cutoff", made_at))}
    return pd.DataFrame(times | {"y": truth[due], "forecast": mean[due]})


def counts(rng):
    rate = rng.gamma(2, 0.3, 1_000)
    quantiles = {f"q{level}": poisson.ppf(level / 100, rate) for level in (10, 90)}
    return pd.DataFrame({"actual": rng.poisson(rate), "prediction": rate} | quantiles)
