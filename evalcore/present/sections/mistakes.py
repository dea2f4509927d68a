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


def order_sentence(analysis: Analysis, row_filter: RowFilter) -> str:
    if row_filter.is_random:
        return "They come in a random order, so that the first ones stand for all."
    if row_filter.sort is not None:
        return f"Sorted by {quoted(row_filter.sort)}, {'descending' if row_filter.descending else 'ascending'}."
    if row_filter.suspects:
        return "The likeliest wrong labels come first."
    return "The costliest come first." if row_filter.prices else presenter_of(analysis).worst_first(row_filter)


def slices_holding(analysis: Analysis, place: int) -> str:
    """Which weak slices hold the table's row number `place`."""
    table, slices = analysis.dataset.table, analysis.weak_slices().found
    holding = [
        weak_slice.description
        for weak_slice in slices
        if all(condition.matches(table)[place] for condition in weak_slice.conditions)
    ]
    if not holding:
        return "It lies in no weak slice."
    return f"It lies in the weak {'slice' if len(holding) == 1 else 'slices'} where {joined(holding, 'and where')}."


def causes_section(analysis: Analysis, reviews: Reviews) -> Section:
    estimates = cause_estimates(analysis, reviews)
    if not estimates:
        return []
    metric, errors = estimates[0].metric, presenter_of(analysis).errors_noun
    lines = [["Cause", "In the sample", f"Share of all {errors}", f"{metric.label} if cured"]]
    for estimate in estimates:
        share, cured = estimate_text(ACCURACY, estimate.share), estimate_text(metric, estimate.cured)
        lines.append([estimate.cause, amount(estimate.sampled), share, cured])
    top = next((estimate for estimate in estimates if estimate.cause != NO_CAUSE), estimates[0])
    sampled = sum(estimate.sampled for estimate in estimates)
    now = metric.text(analysis.metric(metric.key).value)
    sentence = (
        f"In a random sample of {sampled:,}, {quoted(top.cause)} explains {percent(top.share.value)} of the {errors}. "
        f"Curing it would take {mid_sentence(metric.label)} from {now} to about {metric.text(top.cured.value)}."
    )
    return [Sentence(sentence), TextTable("The causes", lines)]
