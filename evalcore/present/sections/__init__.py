"""Each answer as a list of blocks, so that the pages, the report and the terminal cannot drift apart."""
