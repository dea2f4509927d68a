"""How does the model do in each group?"""

from evalcore.analysis.groups.gaps import GroupEstimates, WithheldGap
from evalcore.analysis.groups.splitting import OTHER
from evalcore.analysis.model import Analysis
from evalcore.present.blocks import Section, Sentence, TextTable, chart
from evalcore.present.cards import estimate_text
from evalcore.present.figures.curves import model_colour
from evalcore.present.figures.intervals import MOST_GROUPS_DRAWN, groups_figure
from evalcore.util.messages import message, message_in
from evalcore.util.wording import amount, capitalized, mid_sentence, quoted, sentences

# Misses and false alarms trade against each other, so a fairness check needs both.
_PARTNERS = {"fnr": ["fpr"], "fpr": ["fnr"]}
_PERIOD_NOTES = {
    "day": message("Each point is one day."),
    "week": message("Each point is one week."),
    "month": message("Each point is one month."),
    "quarter": message("Each point is one quarter."),
    "year": message("Each point is one year."),
}


def groups_section(analysis: Analysis, column: str, keys: list[str]) -> Section:
    """The first of the metrics leads."""
    partners = _PARTNERS.get(keys[0], [])
    by_metric = [analysis.by_group(column, key) for key in dict.fromkeys([keys[0], *partners, *keys])]
    lines = [
        [
            analysis.rows.words.column(column),
            # Some languages head a column of counts with more than the noun.
            message_in("how many", "{nouns}", nouns=capitalized(analysis.rows.words.nouns)),
            *(by_group.metric.label for by_group in by_metric),
            message_in("table", "Note"),
        ]
    ]
    for place, (group, _) in enumerate(by_metric[0].estimates):
        estimates = [by_group.estimates[place][1] for by_group in by_metric]
        is_tiny = any(map(group.is_too_small, estimates))
        note = next(
            (estimate.reason for estimate in estimates if estimate.reason),
            message("too small to judge") if is_tiny else "",
        )
        texts = map(estimate_text, (by_group.metric for by_group in by_metric), estimates)
        lines.append([group.title, amount(group.rows.size), *texts, note])
    metric = by_metric[0].metric
    return [
        Sentence(largest_gap(by_metric[0]), "answer"),
        chart(
            message("The metric in each group"),
            lambda: groups_figure(by_metric[0], model_colour(analysis)),
            _groups_note(by_metric[0]),
        ),
        *(Sentence(largest_gap(by_group)) for by_group in by_metric[1 : 1 + len(partners)]),
        TextTable(message("The metrics in each group"), lines),
        Sentence(message("{metric}: {meaning}", metric=metric.label, meaning=metric.help), "soft"),
    ]


def largest_gap(by_group: GroupEstimates) -> str:
    metric, gap = by_group.metric, by_group.widest_gap()
    name = mid_sentence(metric.label)
    if gap is None:
        return message("Fewer than two groups have enough rows to compare their {metric}.", metric=name)
    if isinstance(gap, WithheldGap):
        sentence = message("The largest gap in {metric} involves a group that is pooled here.", metric=name)
    elif not gap.size:
        return message(
            "{metric} is {value} in every group that is large enough to judge.",
            metric=metric.label,
            value=metric.text(gap.low[1].value),
        )
    else:
        (high_group, high), (low_group, low) = gap.high, gap.low
        sentence = message(
            "The largest gap in {metric} is {size}: {high} for {high_group} against {low} for {low_group}.",
            metric=name,
            size=metric.size_text(gap.size),
            high=metric.text(high.value),
            high_group=quoted(high_group.title),
            low=metric.text(low.value),
            low_group=quoted(low_group.title),
        )
    return sentence if gap.is_clear is None else sentences(sentence, _chance_sentence(gap.among, is_clear=gap.is_clear))


def _chance_sentence(groups: int, *, is_clear: bool) -> str:
    if groups <= 2:
        return (
            message("A gap this wide is unlikely to be chance.")
            if is_clear
            else message("A gap this wide could be chance.")
        )
    if is_clear:
        return message("A gap this wide among {groups} groups is unlikely to be chance.", groups=groups)
    return message("A gap this wide among {groups} groups could be chance.", groups=groups)


def _groups_note(by_group: GroupEstimates) -> str:
    parts = []
    if by_group.bins in _PERIOD_NOTES:
        parts.append(_PERIOD_NOTES[by_group.bins])
    elif (size := len(by_group.estimates)) > MOST_GROUPS_DRAWN:
        parts.append(
            message(
                "The chart shows the {shown} weakest of {total} groups.", shown=MOST_GROUPS_DRAWN, total=amount(size)
            )
        )
    if by_group.smallest and any(group.has_others for group, _ in by_group.estimates):
        parts.append(message("The group with a few others pools the groups whose numbers could give single rows away."))
    elif by_group.smallest:
        parts.append(message("{group} pools the groups whose numbers could give single rows away.", group=OTHER))
    return sentences(*parts)
