"""Tallies forecasts that DuckDB simulates as it goes, and prints how far the metrics are from those of the rows."""

import json
import sys
import time

import duckdb

import evalcore

# Hashes stand in for random draws, so that both queries see the same rows.
rows = duckdb.sql(f"""
    SELECT sales, sales * (0.72 + 0.6 * b * (1 + c) / 2) AS guess, region, 0.5 + 3 * c * c AS weight
    FROM (SELECT exp(1 + 6 * a * (a + c) / 2) AS sales, b, c, region FROM (
        SELECT (hash(i) >> 32) / 2 ** 32 AS a, (hash(hash(i)) >> 32) / 2 ** 32 AS b,
            (hash(hash(hash(i))) >> 32) / 2 ** 32 AS c, i % 6 AS region
        FROM range({int(sys.argv[1]) // 10_000}) AS high(h), range(10000) AS low(l), (SELECT h * 10000 + l AS i)))""")
start = time.perf_counter()
table = evalcore.tally(rows, truth="sales", prediction="guess", weight="weight", by="region")
evaluation = evalcore.evaluate(table, by="region").to_dict()
seconds = time.perf_counter() - start
exact = rows.query(
    "forecasts",
    """SELECT region, sum(weight * abs(guess - sales)) / sum(weight) AS mae,
        sum(weight * (guess - sales) ** 2) / sum(weight) AS mse,
        sum(weight * abs(guess - sales) / sales) / sum(weight) AS mape FROM forecasts GROUP BY region""",
).df()
gaps = {
    key: max(
        abs(evaluation["groups"][str(line.region)]["metrics"][key]["value"] / getattr(line, key) - 1)
        for line in exact.itertuples()
    )
    for key in ("mae", "mse", "mape")
}
print(json.dumps({"rows": evaluation["rows"], "lines": len(table), "seconds": seconds, "gaps": gaps}))
