"""A project's runs over time: whether each is a real change, and why."""
