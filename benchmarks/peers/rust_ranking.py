"""ROC AUC and average precision with scors and with rapidstats."""

import json
import sys

import numpy as np
import rapidstats.metrics
import scors

from benchmarks.timing import timed

truth, score = map(np.load(sys.argv[1]).get, ("truth", "score"))
timings = {
    name: timed(
        lambda tool=tool: {
            "roc_auc": tool.roc_auc(truth, score),
            "average_precision": tool.average_precision(truth, score),
        },
        int(sys.argv[2]),
    )
    for name, tool in (("scors", scors), ("rapidstats", rapidstats.metrics))
}
print(json.dumps(timings))
