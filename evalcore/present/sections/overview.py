"""How good is this model? The task's presenter gives the opening and the details."""

from functools import partial

from evalcore.analysis.model import Analysis
from evalcore.present.blocks import Cards, Findings, Folded, Section, Sentence, Targets
from evalcore.present.cards import card
from evalcore.present.findings import findings, judgements, quick_findings
from evalcore.present.sections.experiment import parts, rows_phrase, runs
from evalcore.present.sections.people import people_section
from evalcore.present.tasks import presenter_of
from evalcore.util.messages import message, message_in
from evalcore.util.threads import each_of
from evalcore.util.wording import amount, rounded, sentences, separated


def overview(analysis: Analysis) -> Section:
    classes = presenter_of(analysis).class_table()
    return [*summary_section(analysis), *people_section(analysis), *classes, *parts(analysis), *runs(analysis)]


def summary_section(analysis: Analysis) -> Section:
    """The verdict against the targets, the answer and its picture, the findings, and then the task's main numbers."""
    presenter = presenter_of(analysis)
    return [*targets(analysis), *presenter.opening(), findings_block(analysis), *cards(analysis), *presenter.details()]


def scope(analysis: Analysis) -> str:
    """Which rows and which threshold the numbers are for."""
    rows, phrases = analysis.rows, [rows_phrase(analysis)]
    if analysis.conditions:
        phrases[0] = message(
            "{rows} where {conditions}", rows=phrases[0], conditions=rows.words.conditions(analysis.conditions)
        )
    if rows.left_out.size:
        phrases.append(message("{size} left out", size=amount(rows.left_out.size)))
    if rows.weights is not None:
        phrases.append(message_in("rows", "weighted"))
    phrases += presenter_of(analysis).scope_parts()
    if analysis.applied_rule is not None:
        phrases.append(message("under a decision rule"))
    if analysis.threshold is not None:
        phrases.append(message("threshold {threshold}", threshold=rounded(analysis.threshold)))
    elif analysis.rule.thresholds:
        phrases.append(message("a threshold for each label"))
    return separated(" · ", phrases)


def targets(analysis: Analysis) -> Section:
    return [Targets(judgements(analysis))] if analysis.view.targets else []


def findings_block(analysis: Analysis) -> Findings:
    return Findings(partial(findings, analysis), partial(quick_findings, analysis))


def cards(analysis: Analysis) -> Section:
    presenter, leading = presenter_of(analysis), analysis.leading_metrics
    first = list(each_of(partial(card, analysis), leading, len(analysis.rows)))

    def others() -> Section:
        rest = [card(analysis, key) for key in analysis.catalogue if key not in leading]
        return [Cards([*rest, *presenter.more_cards()])]

    legend = message("The shaded range is the 95% interval: the range that the true value is likely to lie in.")
    if analysis.rows.baseline() is not None:
        legend = sentences(legend, message("The grey tick is the best blind guess."))
    notes = [presenter.card_caveat(), legend, *(notice.whole for notice in presenter.notices if not notice.is_warning)]
    section: Section = [Cards(first), Sentence(separated("\n", filter(None, notes)), "soft", legend=legend)]
    if len(analysis.catalogue) > len(leading):
        section.append(Folded("more_metrics", message("More metrics"), others))
    return section
