"""One thing that a reader should know."""

from dataclasses import dataclass
from typing import Literal

Evidence = Literal[
    "reading",
    "matrix",
    "parts",
    "mistakes",
    "suspects",
    "slices",
    "time",
    "columns",
    "threshold",
    "calibration",
    "rule",
    "people",
    "compare",
    "costs",
    "band",
]


@dataclass(frozen=True)
class Finding:
    """`evidence` names the place that bears it out or cures it, and `subject` the class, column or model there."""

    kind: str
    sentence: str
    evidence: Evidence | None = None
    subject: str | None = None
    is_unavoidable: bool = False  # as far as the rows can show

    @property
    def is_calm(self) -> bool:
        """Whether it only describes the model, and names no fault."""
        return self.is_unavoidable or self.kind in ("hard_slice", "confusion")
