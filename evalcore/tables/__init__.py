"""Tables and their columns, kept as written, and what their names and values suggest."""
