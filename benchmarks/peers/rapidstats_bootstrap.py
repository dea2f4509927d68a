"""Bootstrap intervals on the confusion metrics with rapidstats."""

import json
import sys

import numpy as np
from rapidstats import Bootstrap

from benchmarks.timing import timed

KEYS = {"acc": "accuracy", "precision": "precision", "tpr": "recall", "fbeta": "f1", "mcc": "mcc"}

truth, flagged = map(np.load(sys.argv[1]).get, ("truth", "flagged"))
repeats, draws = map(int, sys.argv[2:])
bootstrap = Bootstrap(iterations=draws, seed=0)
seconds, intervals = timed(lambda: bootstrap.confusion_matrix(truth, flagged), repeats)
print(json.dumps([seconds, {key: getattr(intervals, name)[::2] for name, key in KEYS.items()}]))
