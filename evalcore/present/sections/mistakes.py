"""Which rows are wrong?"""

from evalcore.analysis.errors.causes import NO_CAUSE, cause_estimates, headline_key
from evalcore.analysis.errors.mistakes import RowFilter
from evalcore.analysis.errors.reviews import Reviews
from evalcore.analysis.model import Analysis
from evalcore.metrics.catalogue import ACCURACY
from evalcore.present.blocks import Section, Sentence, TextTable
from evalcore.present.cards import estimate_text
from evalcore.stats.summary import Summary
from evalcore.util.wording import amount, joined, mid_sentence, number, percent, plural, quoted


def mistakes_headline(analysis: Analysis) -> str:
    rows, size = analysis.rows, analysis.rows.words.count(analysis.rows.size)
    if not rows.classes:
        return f"Half of the {size} are off by more than {number(analysis.metric('median_ae').value)}."
    counts = analysis.summary.row_counts
    if counts.total == counts.exact:
        return f"The model is right on all {size}."
    said = f"The model is wrong on {amount(float(counts.total - counts.exact))} of {size}"
    if rows.positive is None:
        return f"{said}."
    kinds = [plural(float(counts.fp[1]), "false alarm"), plural(float(counts.fn[1]), "miss", "misses")]
    if classless := float(counts.fn[0] - counts.fp[1]):
        kinds.append(f"{plural(classless, 'negative')} answered with no class")
    return f"{said}: {joined(kinds)}."


def order_sentence(summary: Summary, chosen: RowFilter) -> str:
    if chosen.is_random:
        return "They come in a random order, so that the first ones stand for all."
    if chosen.sort is not None:
        return f"Sorted by {quoted(chosen.sort)}, {'descending' if chosen.descending else 'ascending'}."
    rows = summary.rows
    if chosen.suspects:
        return "The likeliest wrong labels come first."
    if chosen.prices is not None or rows.worst_first:
        return "The costliest come first." if chosen.prices else rows.worst_first
    if rows.has_scores:
        return f"The most confident {'mistakes' if chosen.wrong_only else 'answers'} come first."
    return "Rows with the most wrong labels come first." if rows.truth.ndim == 2 else "In the file's order."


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
    metric, what = analysis.catalogue[headline_key(analysis.rows)], "mistakes" if analysis.rows.classes else "error"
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
