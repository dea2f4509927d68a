"""How well the reader does on other people's prediction files."""
