"""Each module lists some tasks' metrics in `METRICS`, where the catalogue finds them."""
