"""The mistakes: by class, by size and row by row."""
