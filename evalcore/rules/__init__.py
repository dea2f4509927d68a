"""A decision rule as data, as a program, and as code for other systems. `analysis/rules/` fits and scores one."""
