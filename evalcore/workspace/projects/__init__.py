"""Projects: their runs, history, link and tokens. Each run is an ordinary evaluation of the store."""
