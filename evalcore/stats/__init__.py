"""Summaries of the rows, and how much they would vary in another sample. Nothing here knows a particular metric."""
