"""Plotly figures as plain dictionaries, which the pages and the report both draw."""
