"""The other tools, each run as its documentation suggests, in an environment made from its .txt file."""
