"""The worst slices of one or two columns with Sliceline, compiled by Numba before the clock starts."""

import json
import sys

import numpy as np
from sliceline.slicefinder import Slicefinder

from benchmarks.timing import timed

codes, errors = map(np.load(sys.argv[1]).get, ("codes", "errors"))
# With a lower alpha it prefers size to error so much that it misses the weak slice.
finder = Slicefinder(alpha=0.99, k=5, max_l=2, min_sup=0.01, verbose=False)
finder.fit(codes[:5_000], errors[:5_000])
seconds, fitted = timed(lambda: finder.fit(codes, errors), int(sys.argv[2]))
columns = [[place for place, value in enumerate(conditions) if value is not None] for conditions in fitted.top_slices_]
print(json.dumps([seconds, columns]))
