"""Which rows are wrong?"""

from evalcore.analysis.errors.causes import NO_CAUSE, cause_estimates
from evalcore.analysis.errors.mistakes import RowFilter
from evalcore.analysis.errors.reviews import Reviews
from evalcore.analysis.errors.suspects import has_surprises, wrong_labels
from evalcore.analysis.model import Analysis
from evalcore.analysis.slices import Slice
from evalcore.metrics.tasks.classification import ACCURACY
from evalcore.present.blocks import Section, Sentence, TextTable
from evalcore.present.cards import estimate_text
from evalcore.present.tasks import presenter_of
from evalcore.util.arrays import significant
from evalcore.util.messages import message
from evalcore.util.wording import amount, joined, mid_sentence, percent, quoted, sentences

_ABOUT_EQUAL = 0.75  # the lower of two estimates over the higher


def order_sentence(analysis: Analysis, row_filter: RowFilter) -> str:
    if row_filter.is_random:
        return message("They come in a random order, so that the first ones stand for all.")
    if row_filter.sort is not None and row_filter.descending:
        return message("Sorted by {column}, descending.", column=quoted(row_filter.sort))
    if row_filter.sort is not None:
        return message("Sorted by {column}, ascending.", column=quoted(row_filter.sort))
    if row_filter.suspects:
        return message("The likeliest wrong labels come first.")
    return message("The costliest come first.") if row_filter.prices else presenter_of(analysis).worst_first(row_filter)


def suspects_sentence(analysis: Analysis) -> str:
    """Which rows are listed, and how many labels are likely to be wrong."""
    rows, nouns = analysis.rows, analysis.rows.words.nouns
    if has_surprises(rows):
        parts = [message("These {nouns} have a label that the model's probabilities all but rule out.", nouns=nouns)]
    else:
        parts = [message("On these {nouns}, the model scores another label above the one given.", nouns=nouns)]
    if len(analysis.dataset.models) > 1:
        parts.append(message("Those on which the other models side with the label are left out."))
    parts.append(
        message("They are only suspects, since a case that the model cannot see looks just like a wrong label.")
    )
    if (estimates := wrong_labels(rows)) is not None:
        parts.append(_how_many_are_wrong(*estimates))
    return sentences(*parts)


def _how_many_are_wrong(low: float, high: float) -> str:
    fewest, middle, most = (amount(round(significant(count, 2))) for count in (low, (low + high) / 2, high))
    if high < 1:
        return message(
            "There are no more surprises than the probabilities lead one to expect. That is no proof of clean labels, "
            "since a model that learned from wrong ones expects some."
        )
    if low >= _ABOUT_EQUAL * high:
        return message("In all, about {size} labels are either wrong or such cases.", size=middle)
    if low >= 1:
        return message(
            "In all, between {fewest} and {most} labels are either wrong or such cases, depending on how far its "
            "confidence is trusted.",
            fewest=fewest,
            most=most,
        )
    return message(
        "In all, up to {most} labels are either wrong or such cases, depending on how far its confidence is trusted.",
        most=most,
    )


def slices_holding(analysis: Analysis, place: int) -> str:
    """Which weak slices hold the table's row number `place`."""
    table, slices = analysis.dataset.table, analysis.weak_slices().found
    holding = [weak for weak in slices if all(condition.matches(table)[place] for condition in weak.conditions)]
    if not holding:
        return message("It lies in no weak slice.")
    return message("It lies {places}.", places=joined(list(map(_place_in, holding))))


def _place_in(weak: Slice) -> str:
    if weak.diagnosis == "blind_spot":
        return message("in the blind spot where {group}", group=weak.description)
    if weak.diagnosis == "hard":
        return message("among the hard cases where {group}", group=weak.description)
    return message("in the weak slice where {group}", group=weak.description)


def causes_section(analysis: Analysis, reviews: Reviews) -> Section:
    estimates = cause_estimates(analysis, reviews)
    if not estimates:
        return []
    metric, errors = estimates[0].metric, presenter_of(analysis).errors_noun
    lines = [
        [
            message("Cause"),
            message("In the sample"),
            message("Share of all {errors}", errors=errors),
            message("{metric} if cured", metric=metric.label),
        ]
    ]
    for estimate in estimates:
        share, cured = estimate_text(ACCURACY, estimate.share), estimate_text(metric, estimate.cured)
        lines.append([estimate.cause, amount(estimate.sampled), share, cured])
    top = next((estimate for estimate in estimates if estimate.cause != NO_CAUSE), estimates[0])
    sampled = sum(estimate.sampled for estimate in estimates)
    now = metric.text(analysis.metric(metric.key).value)
    sentence = message(
        "In a random sample of {size}, {cause} explains {share} of the {errors}. "
        "Curing it would take {metric} from {now} to about {cured}.",
        size=amount(sampled),
        cause=quoted(top.cause),
        share=percent(top.share.value),
        errors=errors,
        metric=mid_sentence(metric.label),
        now=now,
        cured=metric.text(top.cured.value),
    )
    return [Sentence(sentence), TextTable(message("The causes"), lines)]
