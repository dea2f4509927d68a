"""Which column means what, and which task it is."""
