"""Saved evaluations, their links and reviews, and who may see what."""
