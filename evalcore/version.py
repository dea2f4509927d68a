"""The version of evalcore."""

__version__ = "0.2.0"
