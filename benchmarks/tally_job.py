"""Tallies a Parquet file through DuckDB and evaluates the result: the process that the tally benchmark measures."""

import json
import sys

import duckdb

import evalcore

table = evalcore.tally(duckdb.read_parquet(sys.argv[1]), truth="truth", score="score", by=["region"])
result = evalcore.evaluate(table, truth="truth", score="score", count="count", threshold=0.35).to_dict()
print(json.dumps(result | {"lines": len(table)}))
