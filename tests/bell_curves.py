"""A simulated model whose true precision and recall are known at every threshold."""

import numpy as np
from scipy.special import expit, logit
from scipy.stats import norm

_RATE, _GAP = 0.2, 1.8  # the share of positives, and the standard deviations between the classes


def drawn(size, seed):
    rng = np.random.default_rng(seed)
    truth = (rng.random(size) < _RATE).astype(np.int64)
    return truth, expit(_GAP * (rng.normal(size=size) + _GAP * (truth - 0.5)) + logit(_RATE))


def in_the_long_run(threshold):
    cut = (logit(threshold) - logit(_RATE)) / _GAP
    recall, alarms = norm.sf(cut - _GAP / 2), norm.sf(cut + _GAP / 2)
    return {"recall": recall, "precision": _RATE * recall / (_RATE * recall + (1 - _RATE) * alarms)}
