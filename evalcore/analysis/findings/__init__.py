"""The few things that a reader should know, most important first. Each is clear, and large enough to act on."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from evalcore.analysis.findings import checks
from evalcore.analysis.findings.finding import Finding
from evalcore.analysis.model import Analysis

__all__ = ["Finding", "findings", "quick_findings"]

MOST_FINDINGS = 5
Check = Callable[[Analysis], Iterator[Finding]]
# What casts doubt on every number comes first, and needs no more work than the cards.
QUICK: tuple[Check, ...] = (
    checks.doubtful_input,
    checks.too_good,
    checks.never_found,
    checks.accuracy_trap,
    checks.too_few,
    checks.unanswered,
    checks.wrong_band,
)
SLOW: tuple[Check, ...] = (
    checks.weak_slices,
    checks.weak_class,
    checks.overfitted,
    checks.better_model,
    checks.better_threshold,
    checks.cheaper_answers,
    checks.heavy_tail,
    checks.suspect_labels,
    checks.miscalibrated,
)


def _first(analysis: Analysis, among: Sequence[Check]) -> list[Finding]:
    return list(islice((finding for check in among for finding in check(analysis)), MOST_FINDINGS))


def findings(analysis: Analysis) -> list[Finding]:
    return _first(analysis, (*QUICK, *SLOW))


def quick_findings(analysis: Analysis) -> list[Finding]:
    """The start of `findings`."""
    return _first(analysis, QUICK)
