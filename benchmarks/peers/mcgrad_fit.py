"""MCGrad's correction of a model's scores: how long it takes to fit, and what it saves on other rows."""

import json
import logging
import sys
import time

import pandas as pd
from mcgrad import methods
from sklearn.metrics import log_loss

logging.disable()
results = []
for path in sys.argv[1:]:
    table = pd.read_parquet(path)
    train, test = table[: len(table) // 2], table[len(table) // 2 :]
    inputs = table.drop(columns=["actual", "score"])
    numbers = list(inputs.select_dtypes("number"))
    columns = {
        "prediction_column_name": "score",
        "categorical_feature_column_names": [name for name in inputs if name not in numbers],
        "numerical_feature_column_names": numbers,
    }
    model, start = methods.MCGrad(), time.perf_counter()
    model.fit(train, label_column_name="actual", **columns)
    seconds = time.perf_counter() - start
    gain = 1 - log_loss(test.actual, model.predict(test, **columns)) / log_loss(test.actual, test.score)
    results.append({"seconds": seconds, "gain": gain})
print(json.dumps(results))
