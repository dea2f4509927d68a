"""File → table → column roles → predictions. All input is checked here."""

from evalcore.reading.assemble import assemble
from evalcore.reading.files import read_table
from evalcore.reading.guess import Hints
from evalcore.reading.source import FileOptions, Source

__all__ = ["FileOptions", "Hints", "Source", "assemble", "read_table"]
