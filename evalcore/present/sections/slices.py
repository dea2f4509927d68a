"""Where does the model fail?"""

from evalcore.analysis.errors.cases import distinctive_words, typical_rows
from evalcore.analysis.groups.bands import PERIOD_DAYS
from evalcore.analysis.groups.gaps import GroupEstimates, WithheldGap
from evalcore.analysis.groups.splitting import OTHER
from evalcore.analysis.model import Analysis
from evalcore.analysis.slices import Slice, Slices, Weakness
from evalcore.present.blocks import Section, Sentence, TextTable, WeakSlice, chart
from evalcore.present.cards import estimate_text
from evalcore.present.figures.curves import model_colour
from evalcore.present.figures.intervals import MOST_GROUPS_DRAWN, groups_figure
from evalcore.present.tasks import presenter_of
from evalcore.tasks.decisions import ABSOLUTE, COSTLY, RELATIVE
from evalcore.util.wording import amount, listed, mid_sentence, percent, plural, quoted

# Misses and false alarms trade against each other, so a fairness check needs both.
_PARTNERS = {"fnr": ["fpr"], "fpr": ["fnr"]}
# What a slice holds a share of, by the kind of its weakness. For any other kind it is the errors.
_TOTALS = {"broken": "broken rows", ABSOLUTE: "error", RELATIVE: RELATIVE, COSTLY: COSTLY}


def weak_slices_section(analysis: Analysis) -> Section:
    slices = analysis.weak_slices()
    method = Sentence("\n".join(slices_method(slices)), "soft")
    return [
        Sentence(slices_headline(slices), "answer"),
        *slice_notices(slices),
        *(_illustrated(analysis, weak_slice) for weak_slice in slices.found),
        method,
    ]


def slice_notices(slices: Slices) -> Section:
    return [Sentence(slices.notice, "note")] if slices.notice else []


def _illustrated(analysis: Analysis, weak_slice: Slice) -> WeakSlice:
    detail, pictures = slice_detail(weak_slice, analysis), analysis.dataset.pictures
    if words := distinctive_words(analysis, weak_slice):
        detail += f" Its texts stand out by {listed(words)}."
    if pictures is None or not analysis.shows_rows:
        return WeakSlice(weak_slice, detail)
    shown = pictures.thumbnails(analysis.rows.places(typical_rows(analysis, weak_slice)))
    return WeakSlice(weak_slice, detail, list(filter(None, shown)))


def slice_blocks(slices: Slices, analysis: Analysis) -> Section:
    return [
        *slice_notices(slices),
        *(WeakSlice(weak_slice, slice_detail(weak_slice, analysis)) for weak_slice in slices.found),
    ]


def groups_section(analysis: Analysis, column: str, keys: list[str]) -> Section:
    """The first of the metrics leads."""
    partners = _PARTNERS.get(keys[0], [])
    by_metric = [analysis.by_group(column, key) for key in dict.fromkeys([keys[0], *partners, *keys])]
    lines = [
        [column, analysis.rows.words.nouns.capitalize(), *(by_group.metric.label for by_group in by_metric), "Note"]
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
        parts.append(f"{OTHER} pools the groups whose numbers could give single rows away.")
    return " ".join(parts)


def _with_interval(weakness: Weakness) -> str:
    return f"{weakness.text(weakness.rate)} ({weakness.text(weakness.low)} to {weakness.text(weakness.high)})"


def slice_detail(weak_slice: Slice, analysis: Analysis) -> str:
    rows, presenter = analysis.rows, presenter_of(analysis)
    whole = _TOTALS.get(weak_slice.weaknesses[0].kind, "errors")
    weaknesses = "; ".join(
        presenter.weakness_text(weakness, _with_interval(weakness)) for weakness in weak_slice.weaknesses
    )
    return f"{rows.words.count(weak_slice.size)}; {weaknesses}; {percent(weak_slice.share_of_errors)} of all {whole}."


def slice_rows_heading(weak_slice: Slice) -> str:
    if weak_slice.kind_of_error is not None:
        return f"Its {weak_slice.weaknesses[0].kind}, which make it weak"
    return "Its rows" if weak_slice.weaknesses[0].bias is not None else "Its wrong rows"


def slices_headline(slices: Slices) -> str:
    if not slices.searched:
        return "There is no column to search. Add some, such as region, date or text, to see where the model fails."
    if not slices.tried:
        return "Nothing stands out: there are too few rows or errors to test any slice."
    total = len(slices.found) + slices.withheld
    if not total:
        return (
            f"Nothing stands out. Of {plural(slices.tried, 'slice')} tried, none does worse than chance would explain."
        )
    count = f"{plural(total, 'weak slice')} {'stands' if total == 1 else 'stand'} out."
    if not slices.found:
        return f"{count} Only the owner can see where."
    opening = "Of those shown here, the model" if slices.withheld else "The model"
    return f"{count} {opening} loses most where {slices.found[0].description}."


def slices_method(slices: Slices) -> list[str]:
    lines = []
    if slices.tried:
        pairs = "in pairs" if slices.paired is None else f"the {slices.paired} most promising in pairs"
        tried = f"{plural(slices.tried, 'slice')} of {plural(len(slices.searched), 'column')}"
        lines.append(f"Tried {tried}, alone and {pairs}, and corrected for that number.")
    if slices.kind == RELATIVE:
        lines.append("Errors grow with the true value here, so each was taken as a share of it.")
    elif slices.kind == COSTLY:
        lines.append("The search went by cost.")
    if slices.withheld:
        lines.append(f"Not shown: {plural(slices.withheld, 'weak slice')} that would give away what is not shared.")
    for reason in dict.fromkeys(slices.left_out.values()):
        names = [name for name, why in slices.left_out.items() if why == reason]
        lines.append(f"Left out {listed(names, 30)}{'. For each,' if len(names) > 1 else ':'} {reason}.")
    return lines
