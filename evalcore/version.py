"""The version of evalcore."""

__version__ = "0.3.0"
