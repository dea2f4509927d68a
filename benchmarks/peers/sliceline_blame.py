"""For each file, the columns of the slice with the highest log loss, as Sliceline ranks them. None if it finds none."""

import json
import sys

import numpy as np
import pandas as pd
from sliceline.slicefinder import Slicefinder

_BINS = 10
results = []
for path in sys.argv[1:]:
    table = pd.read_parquet(path)
    table = table[: len(table) // 2]
    inputs = table.drop(columns=["actual", "score"])
    for name in inputs.select_dtypes("number"):
        inputs[name] = pd.qcut(inputs[name], _BINS, duplicates="drop")
    codes = np.column_stack([pd.factorize(inputs[name])[0] for name in inputs])
    losses = -np.log(np.where(table.actual, table.score, 1 - table.score))
    finder = Slicefinder(alpha=0.95, k=1, max_l=2, min_sup=0.01, verbose=False).fit(codes, losses)
    slices = [
        [name for name, value in zip(inputs, top, strict=True) if value is not None] for top in finder.top_slices_
    ]
    results.append(slices[0] if slices else None)
print(json.dumps(results))
