"""The few things that a reader should know, most important first."""

from itertools import chain, islice

from evalcore.analysis.findings.finding import Finding
from evalcore.analysis.model import Analysis
from evalcore.analysis.targets import Judgement, judge_targets
from evalcore.errors import Notice
from evalcore.present.sections.people import unequal_groups
from evalcore.present.slice_findings import descriptions
from evalcore.present.tasks import presenter_of

MOST_FINDINGS = 5


def findings(analysis: Analysis) -> list[Finding]:
    """A gap between groups of people comes early. If no model may be able to avoid it, one fault goes before it."""
    presenter, gaps = presenter_of(analysis), list(unequal_groups(analysis))
    quick, slow = quick_findings(analysis), presenter.slow_findings()
    before = quick or list(islice(slow, 1 if any(gap.is_calm for gap in gaps) else 0))
    return list(islice(chain(before, gaps, slow, descriptions(presenter)), MOST_FINDINGS))


def quick_findings(analysis: Analysis) -> list[Finding]:
    """The start of `findings`."""
    return list(islice(presenter_of(analysis).quick_findings(), MOST_FINDINGS))


def judgements(analysis: Analysis) -> list[Judgement]:
    """How the model stands against each target."""
    return judge_targets(analysis, presenter_of(analysis).glosses())


def notices(analysis: Analysis) -> list[Notice]:
    return presenter_of(analysis).notices
