"""Labels as people spell them, in cells and in headers."""
