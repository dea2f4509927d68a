"""The rows split by one column."""
