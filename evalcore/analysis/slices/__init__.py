"""Groups of rows on which a model does worse, found unasked."""

from evalcore.analysis.slices.findings import Slice, Slices, Weakness, weak_slices, worse_slices

__all__ = ["Slice", "Slices", "Weakness", "weak_slices", "worse_slices"]
