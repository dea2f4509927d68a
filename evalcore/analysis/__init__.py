"""Answers drawn from predictions and a view: metrics, thresholds, mistakes, slices and comparisons."""
