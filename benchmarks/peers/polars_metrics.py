"""Two columns to seven metrics, as a Polars and polars-ds script."""

import json
import sys

import polars as pl
import polars_ds as pds

scan = pl.scan_parquet if sys.argv[1].endswith(".parquet") else pl.scan_csv
metrics = scan(sys.argv[1]).select(
    pds.query_binary_metrics("truth", "score", threshold=0.5).alias("five"),
    log_loss=pds.query_log_loss("truth", "score"),
    brier=pds.query_l2("truth", "score"),
)
print(
    json.dumps(
        metrics.unnest("five").rename({"f": "f1", "avg_precision": "average_precision"}).collect().row(0, named=True)
    )
)
