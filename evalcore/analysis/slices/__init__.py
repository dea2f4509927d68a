"""Groups of rows on which a model does worse, found unasked, and whether that is the model's fault."""

from evalcore.analysis.slices.diagnosis import weak_slices
from evalcore.analysis.slices.error_slices import cell_slices
from evalcore.analysis.slices.results import BlindSpot, Lag, Leak, Part, Slice, Slices, Weakness
from evalcore.analysis.slices.scope import Scope
from evalcore.analysis.slices.worse import worse_slices

__all__ = [
    "BlindSpot",
    "Lag",
    "Leak",
    "Part",
    "Scope",
    "Slice",
    "Slices",
    "Weakness",
    "cell_slices",
    "weak_slices",
    "worse_slices",
]
