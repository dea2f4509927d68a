"""Columns as checked arrays of class codes, flags or numbers."""
