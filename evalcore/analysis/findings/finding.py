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
    "threshold",
    "calibration",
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
