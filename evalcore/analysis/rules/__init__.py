"""Fitting a decision rule, scoring it on other rows, and applying it."""

from evalcore.analysis.rules import classes, flags, values  # noqa: F401 (each registers its task's fitter)
