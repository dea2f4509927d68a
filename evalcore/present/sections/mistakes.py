"""Which rows are wrong?"""

from evalcore.analysis.errors.causes import NO_CAUSE, cause_estimates
from evalcore.analysis.errors.mistakes import RowFilter
from evalcore.analysis.errors.reviews import Reviews
from evalcore.analysis.errors.suspects import has_surprises, wrong_labels
from evalcore.analysis.model import Analysis
from evalcore.metrics.tasks.classification import ACCURACY
from evalcore.present.blocks import Section, Sentence, TextTable
from evalcore.present.cards import estimate_text
from evalcore.present.tasks import presenter_of
from evalcore.util.arrays import significant
from evalcore.util.wording import amount, joined, mid_sentence, percent, quoted

_ABOUT_EQUAL = 0.75  # the lower of two estimates over the higher


def order_sentence(analysis: Analysis, row_filter: RowFilter) -> str:
    if row_filter.is_random:
        return "They come in a random order, so that the first ones stand for all."
    if row_filter.sort is not None:
        return f"Sorted by {quoted(row_filter.sort)}, {'descending' if row_filter.descending else 'ascending'}."
    if row_filter.suspects:
        return "The likeliest wrong labels come first."
    return "The costliest come first." if row_filter.prices else presenter_of(analysis).worst_first(row_filter)


def suspects_sentence(analysis: Analysis) -> str:
    """Which rows are listed, and how many labels are likely to be wrong."""
    rows = analysis.rows
    if has_surprises(rows):
        text = f"These {rows.words.nouns} have a label that the model's probabilities all but rule out."
    else:
        text = f"On these {rows.words.nouns}, the model scores another label above the one given."
    if len(analysis.dataset.models) > 1:
        text += " Those on which the other models side with the label are left out."
    text += " They are only suspects, since a case that the model cannot see looks just like a wrong label."
    return text if (estimates := wrong_labels(rows)) is None else f"{text} {_how_many_are_wrong(*estimates)}"


def _how_many_are_wrong(low: float, high: float) -> str:
    fewest, middle, most = (amount(round(significant(count, 2))) for count in (low, (low + high) / 2, high))
    if high < 1:
        return (
            "There are no more surprises than the probabilities lead one to expect. That is no proof of clean labels, "
            "since a model that learned from wrong ones expects some."
        )
    if low >= _ABOUT_EQUAL * high:
        return f"In all, about {middle} labels are either wrong or such cases."
    extent = f"between {fewest} and {most}" if low >= 1 else f"up to {most}"
    return f"In all, {extent} labels are either wrong or such cases, depending on how far its confidence is trusted."


def slices_holding(analysis: Analysis, place: int) -> str:
    """Which weak slices hold the table's row number `place`."""
    table, slices = analysis.dataset.table, analysis.weak_slices().found
    holding = [weak for weak in slices if all(condition.matches(table)[place] for condition in weak.conditions)]
    names = {"blind_spot": "in the blind spot", "hard": "among the hard cases", "unknown": "in the weak slice"}
    places = [f"{names[weak.diagnosis or 'unknown']} where {weak.description}" for weak in holding]
    return f"It lies {joined(places)}." if places else "It lies in no weak slice."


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
