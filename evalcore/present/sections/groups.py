"""How does the model do in each group?"""

from evalcore.analysis.groups.bands import PERIOD_DAYS
from evalcore.analysis.groups.gaps import GroupEstimates, WithheldGap
from evalcore.analysis.groups.splitting import OTHER
from evalcore.analysis.model import Analysis
from evalcore.present.blocks import Section, Sentence, TextTable, chart
from evalcore.present.cards import estimate_text
from evalcore.present.figures.curves import model_colour
from evalcore.present.figures.intervals import MOST_GROUPS_DRAWN, groups_figure
from evalcore.util.wording import amount, mid_sentence, quoted

# Misses and false alarms trade against each other, so a fairness check needs both.
_PARTNERS = {"fnr": ["fpr"], "fpr": ["fnr"]}


def groups_section(analysis: Analysis, column: str, keys: list[str]) -> Section:
    """The first of the metrics leads."""
    partners = _PARTNERS.get(keys[0], [])
    by_metric = [analysis.by_group(column, key) for key in dict.fromkeys([keys[0], *partners, *keys])]
    lines = [
        [
            analysis.rows.words.column(column),
            analysis.rows.words.nouns.capitalize(),
            *(by_group.metric.label for by_group in by_metric),
            "Note",
        ]
    ]
    for place, (group, _) in enumerate(by_metric[0].estimates):
        estimates = [by_group.estimates[place][1] for by_group in by_metric]
        is_tiny = any(map(group.is_too_small, estimates))
        note = next(
            (estimate.reason for estimate in estimates if estimate.reason), "too small to judge" if is_tiny else ""
        )
        texts = map(estimate_text, (by_group.metric for by_group in by_metric), estimates)
        lines.append([group.title, amount(group.rows.size), *texts, note])
    return [
        Sentence(largest_gap(by_metric[0]), "answer"),
        chart(
            "The metric in each group",
            lambda: groups_figure(by_metric[0], model_colour(analysis)),
            _groups_note(by_metric[0]),
        ),
        *(Sentence(largest_gap(by_group)) for by_group in by_metric[1 : 1 + len(partners)]),
        TextTable("The metrics in each group", lines),
        Sentence(f"{by_metric[0].metric.label}: {by_metric[0].metric.help}", "soft"),
    ]


def largest_gap(by_group: GroupEstimates) -> str:
    metric, gap = by_group.metric, by_group.widest_gap()
    if gap is None:
        return f"Fewer than two groups have enough rows to compare their {mid_sentence(metric.label)}."
    if isinstance(gap, WithheldGap):
        sentence = f"The largest gap in {mid_sentence(metric.label)} involves a group that is pooled here."
    elif not gap.size:
        return f"{metric.label} is {metric.text(gap.low[1].value)} in every group that is large enough to judge."
    else:
        high, low = (
            f"{metric.text(estimate.value)} for {quoted(group.title)}" for group, estimate in (gap.high, gap.low)
        )
        size = metric.change_text(gap.size).lstrip("+")
        sentence = f"The largest gap in {mid_sentence(metric.label)} is {size}: {high} against {low}."
    if gap.is_clear is None:
        return sentence
    among = f"among {gap.among} groups " if gap.among > 2 else ""
    return f"{sentence} A gap this wide {among}{'is unlikely to' if gap.is_clear else 'could'} be chance."


def _groups_note(by_group: GroupEstimates) -> str:
    parts = []
    if by_group.bins in PERIOD_DAYS:
        parts.append(f"Each point is one {by_group.bins}.")
    elif len(by_group.estimates) > MOST_GROUPS_DRAWN:
        parts.append(f"The chart shows the {MOST_GROUPS_DRAWN} weakest of {len(by_group.estimates):,} groups.")
    if by_group.smallest:
        is_hosted = any(group.has_others for group, _ in by_group.estimates)
        pool = "The group with a few others" if is_hosted else OTHER
        parts.append(f"{pool} pools the groups whose numbers could give single rows away.")
    return " ".join(parts)
