"""How the test was set up: its split, its units, and files with several parts, models or seeds."""
