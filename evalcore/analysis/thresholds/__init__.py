"""Decision rules, and the search for the best one."""
