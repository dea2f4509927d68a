"""Checks, on simulated data, that intervals and tests are wrong no more often than they claim."""
