"""A file's cells, kept as they were written and interpreted a column at a time."""

from evalcore.table.column import Column, Spelling
from evalcore.table.table import Table, folded

__all__ = ["Column", "Spelling", "Table", "folded"]
