"""Which rows are wrong?"""

from evalcore.analysis.errors.causes import NO_CAUSE, cause_estimates
from evalcore.analysis.errors.mistakes import RowFilter
from evalcore.analysis.errors.reviews import Reviews
from evalcore.analysis.model import Analysis
from evalcore.metrics.tasks.classification import ACCURACY
from evalcore.present.blocks import Section, Sentence, TextTable
from evalcore.present.cards import estimate_text
from evalcore.present.tasks import presenter_of
from evalcore.util.wording import amount, joined, mid_sentence, percent, quoted


def order_sentence(analysis: Analysis, chosen: RowFilter) -> str:
    if chosen.is_random:
        return "They come in a random order, so that the first ones stand for all."
    if chosen.sort is not None:
        return f"Sorted by {quoted(chosen.sort)}, {'descending' if chosen.descending else 'ascending'}."
    if chosen.suspects:
        return "The likeliest wrong labels come first."
    return "The costliest come first." if chosen.prices else presenter_of(analysis).worst_first(chosen)


def slices_holding(analysis: Analysis, place: int) -> str:
    """Which weak slices hold the table's row number `place`."""
    table, slices = analysis.dataset.table, analysis.weak_slices().found
    holding = [found.description for found in slices if all(c.matches(table)[place] for c in found.conditions)]
    if not holding:
        return "It lies in no weak slice."
    return f"It lies in the weak {'slice' if len(holding) == 1 else 'slices'} where {joined(holding, 'and where')}."


def causes_section(analysis: Analysis, reviews: Reviews) -> Section:
    if not (found := cause_estimates(analysis, reviews)):
        return []
    metric, what = found[0].metric, presenter_of(analysis).errors_noun
    lines = [["Cause", "In the sample", f"Share of all {what}", f"{metric.label} if cured"]]
    lines += [
        [e.cause, amount(e.sampled), estimate_text(ACCURACY, e.share), estimate_text(metric, e.cured)] for e in found
    ]
    top, now = next((e for e in found if e.cause != NO_CAUSE), found[0]), metric.text(analysis.metric(metric.key).value)
    said = (
        f"In a random sample of {sum(e.sampled for e in found):,}, {quoted(top.cause)} explains "
        f"{percent(top.share.value)} of the {what}. Curing it would take {mid_sentence(metric.label)} from {now} "
        f"to about "
        f"{metric.text(top.cured.value)}."
    )
    return [Sentence(said), TextTable("The causes", lines)]
