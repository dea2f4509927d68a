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
    """A gap between groups of people that no model may be able to avoid comes after the faults, but is never cut."""
    presenter, gaps = presenter_of(analysis), list(unequal_groups(analysis))
    calm, grave = [gap for gap in gaps if gap.is_calm], [gap for gap in gaps if not gap.is_calm]
    faults = islice(chain(presenter.quick_findings(), grave, presenter.slow_findings()), MOST_FINDINGS - len(calm))
    return list(islice(chain(faults, calm, descriptions(presenter)), MOST_FINDINGS))


def quick_findings(analysis: Analysis) -> list[Finding]:
    """The start of `findings`."""
    return list(islice(presenter_of(analysis).quick_findings(), MOST_FINDINGS))


def judgements(analysis: Analysis) -> list[Judgement]:
    """How the model stands against each target."""
    return judge_targets(analysis, presenter_of(analysis).glosses())


def notices(analysis: Analysis) -> list[Notice]:
    return presenter_of(analysis).notices
