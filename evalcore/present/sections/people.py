"""How does the model treat each group of people? These words describe gaps, and never judge them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.findings.finding import Finding
from evalcore.analysis.groups.splitting import OTHER
from evalcore.analysis.model import Analysis
from evalcore.analysis.people.gaps import (
    Disparity,
    Widening,
    avoidable,
    clear,
    disparities,
    true_rates,
    unequal_errors,
    unequal_outcomes,
    weaker_ranking,
    widenings,
)
from evalcore.analysis.people.tables import GroupTable, Members, People, people_of
from evalcore.metrics.people import Measure
from evalcore.present.blocks import Charts, Folded, Section, Sentence, TextRows, TextTable
from evalcore.present.figures.people import gaps_figures
from evalcore.present.tasks import presenter_of
from evalcore.util.messages import derived, message, message_in
from evalcore.util.wording import (
    NOTHING,
    amount,
    capitalized,
    joined,
    mid_sentence,
    number,
    quoted,
    sentences,
    separated,
    span,
)

TOO_FEW = message("too few to judge")
_MOST_GROUPS = 6  # of one column, in the table that is always open
_NO_VERDICT = message("These figures describe gaps. They cannot show that a model is fair or lawful.")


def _who(people: People, one: Members) -> str:
    """Such as “sex = female”."""
    name = people.analysis.rows.words.conditions(one.group.conditions) or one.group.title
    return message("{group} (and a few others)", group=name) if one.group.has_others else name


def _positive(people: People) -> str:
    rows = people.analysis.rows
    return quoted(rows.words.name(rows.classes[1]))


def _as_shown(people: People, found: list[Disparity]) -> list[Disparity]:
    """Of the owner's gaps, those between groups that this reader gets."""
    pairs = ((people.shown(one.table, one.members), one.measure) for one in found)
    by_key = {measure.key: measure for measure in people.measures.values()}
    return [Disparity(*shown, by_key[measure.key]) for shown, measure in pairs if shown]


def _contrast(people: People, one: Disparity) -> dict[str, str]:
    """The values for a sentence that sets a group against its reference."""
    own, usual = map(one.measure.metric.text, one.values)
    group, reference = (_who(people, side) for side in (one.members, one.table.reference))
    return {
        "group": group,
        "own": own,
        "reference": reference,
        "usual": usual,
        "nouns": people.analysis.rows.words.nouns,
    }


def _error_sentence(people: People, gap: Disparity) -> str:
    metric, values = gap.measure.metric, _contrast(people, gap)
    if metric.key == "fpr":
        return message(
            "Where {group}, the model wrongly flags {own} of the {nouns} that are not {label}, "
            "against {usual} where {reference}.",
            label=_positive(people),
            **values,
        )
    if metric.key == "fnr":
        return message(
            "Where {group}, the model misses {own} of the {nouns} that are {label}, against {usual} where {reference}.",
            label=_positive(people),
            **values,
        )
    names = {"mae": message("average error"), "bias": message("bias (prediction − truth)")}
    return message(
        "Where {group}, the model's {metric} is {own}, against {usual} where {reference}.",
        metric=names.get(metric.key) or mid_sentence(metric.label),
        **values,
    )


def _worse_first(one: Disparity) -> Disparity:
    """A sentence starts with the group that fares worse, even if that is the reference."""
    if one.measure.metric.gain(*one.values) >= 0:
        return one
    return Disparity(replace(one.table, reference=one.members), one.table.reference, one.measure)


def unequal_groups(analysis: Analysis) -> Iterator[Finding]:
    people, owners = people_of(analysis), people_of(analysis.unrestricted)
    if not (found := unequal_errors(owners)):
        return
    faults = avoidable(owners, found)
    found = [*(faults or ()), *found]
    is_calm = faults == [] and not weaker_ranking(owners, found[0])
    if not (shown := _as_shown(people, found)):
        sentence = message("Error rates clearly differ between groups that only the owner can see.")
        yield Finding("unequal_groups", sentence, is_unavoidable=is_calm)
        return
    first, words = _worse_first(shown[0]), analysis.rows.words
    parts = [_error_sentence(people, first), *_causes(people, first, faults)]
    others = dict.fromkeys(name for one in shown for name in one.table.columns if name not in first.table.columns)
    if others:
        parts.append(message("Errors also differ by {columns}.", columns=joined(list(map(words.column, others)))))
    yield Finding("unequal_groups", sentences(*parts), "people", first.table.name, is_unavoidable=is_calm)


def _causes(people: People, gap: Disparity, faults: list[Disparity] | None) -> Iterator[str]:
    """`faults` are the gaps in which the scores fail, and None if there are no scores."""
    if rates := true_rates(people, gap):
        yield message("The true rates differ too ({own} against {usual}).", **_contrast(people, rates))
    if faults is None:
        yield message("Without scores, nothing shows whether a better model could avoid this gap.")
    elif ranking := weaker_ranking(people, gap):
        yield message(
            "The scores also tell the classes apart unequally well (ROC AUC {own} against {usual}).",
            **_contrast(people, ranking),
        )
    elif not faults and rates:
        yield message("Then even the best possible model can have such a gap, which does not make it harmless.")
    elif not faults:
        yield message(
            "No clear fault in the scores causes this, so it may take better inputs, or lie beyond any model."
        )


def _outcome_sentence(people: People) -> str:
    rows, outcome = people.analysis.rows, people.outcome
    if outcome is None:
        return ""
    if not (found := unequal_outcomes(people_of(people.analysis.unrestricted))):
        return message(
            "No group that is large enough to judge is clearly flagged more or less often than its reference group."
        )
    if not (shown := _as_shown(people, found)):
        return ""
    first, wanted = shown[0], people.favourable
    if wanted is None:
        contrast = message(
            "Where {group}, the model flags {own} of the {nouns}, against {usual} where {reference}.",
            **_contrast(people, first),
        )
    else:
        contrast = message(
            "Where {group}, the model gives {own} of the {nouns} the favourable answer, {label}, "
            "against {usual} where {reference}.",
            label=quoted(rows.words.name(wanted)),
            **_contrast(people, first),
        )
    ratio = first.table.ratio(first.members, first.measure.metric)
    if not ratio.value:
        return contrast
    size = _with_interval(number(ratio.value), span(number, ratio.low, ratio.high) if ratio.interval else "")
    return sentences(contrast, message("That is a ratio of {ratio}.", ratio=size))


def _with_interval(value: str, interval: str) -> str:
    return message("{value} ({interval})", value=value, interval=interval) if interval else value


def people_section(analysis: Analysis) -> Section:
    people = people_of(analysis)
    if not people.tables:
        return []
    section: Section = [
        Sentence(message("Groups of people"), "heading", "people"),
        Sentence(_outcome_sentence(people)),
        TextTable(message("Groups of people"), _lines(people, people.tables)),
        Sentence(sentences(*_notes(people)), "soft"),
        Folded("people_gaps", message("Every gap, with its interval"), partial(_gaps, people, people.tables)),
    ]
    if len(people.tables) > 1 and analysis.shows_rows:
        section.append(Folded("people_pairs", message("Pairs of these columns"), partial(_pairs, people), is_slow=True))
    if people.outcome is not None and not presenter_of(analysis).threshold_controls().problem:
        note = message(
            "Each line is the widest gap between a group and its reference, among those large enough to judge."
        )
        chart = Charts(partial(gaps_figures, people), lambda: note)
        section.append(Folded("people_chart", message("How the gaps move with the threshold"), lambda: [chart]))
    return section


def _notes(people: People) -> Iterator[str]:
    if people.outcome is not None:
        yield message(
            "The ratio is of the {metric}, to the reference group's (*).",
            metric=mid_sentence(people.outcome.metric.label),
        )
        if "expected" in people.measures:
            yield message("Expected and observed are shares of {label}.", label=_positive(people))
    else:
        yield message("* marks the reference group.")
    if any(one.group.label == OTHER for table in people.tables for one in table.members):
        yield message("(other) pools groups that are rare, or whose numbers could give single rows away.")
    if any(len(table.members) > _MOST_GROUPS for table in people.tables):
        yield message(
            "The table has each column's {count} largest groups, and those with a clear gap in errors.",
            count=_MOST_GROUPS,
        )
    observed = people.measures.get("observed")
    differing = [
        people.analysis.rows.words.column(table.name)
        for table in people.tables
        if observed and clear(disparities([table], [observed]))
    ]
    if differing:
        yield message(
            "The true rates differ by {columns}, so no imperfect model can have both equal error rates and "
            "equal calibration there.",
            columns=joined(differing),
        )
    yield _NO_VERDICT


def _shown_measures(people: People) -> list[Measure]:
    hidden = {people.measures.get(name) for name in ("selection", "not_flagged")} - {people.outcome}
    return [measure for measure in people.measures.values() if measure not in hidden]


def _title(people: People, table: GroupTable, one: Members) -> str:
    if one.group.conditions:
        name = _who(people, one)
    else:
        name = message("{column}: (other)", column=people.analysis.rows.words.column(table.name))
    return separated(" ", [name, "*"]) if one is table.reference else name


def _lines(people: People, tables: list[GroupTable], most: int = _MOST_GROUPS) -> TextRows:
    measures, outcome = _shown_measures(people), people.outcome
    labels = [measure.metric.label for measure in measures]
    lines = [
        [
            message_in("people", "Group"),
            capitalized(people.analysis.rows.words.nouns),
            labels[0],
            *[message("Ratio")] * bool(outcome),
            *labels[1:],
        ]
    ]
    unequal = [one.members for one in _as_shown(people, unequal_errors(people_of(people.analysis.unrestricted)))]
    for table in tables:
        largest = [table.reference, *sorted(table.others, key=lambda one: -one.group.rows.size)[: most - 1]]
        largest += [one for one in dict.fromkeys(unequal) if one in table.members][:most]
        for one in filter(largest.__contains__, table.members):
            cells = [_cell(one, measure) for measure in measures]
            if outcome is not None:
                is_judged = one.can_be_judged(outcome.metric) and table.reference.can_be_judged(outcome.metric)
                cells.insert(1, number(table.ratio(one, outcome.metric).value) if is_judged else NOTHING)
            if one.is_too_small:
                cells = [TOO_FEW, *[""] * (len(cells) - 1)]
            lines.append([_title(people, table, one), amount(one.group.rows.size), *cells])
    return lines


def _cell(one: Members, measure: Measure) -> str:
    return (
        measure.metric.text(one.estimate(measure.metric).value)
        if one.can_be_judged(measure.metric)
        else message("too few")
    )


def _gaps(people: People, tables: list[GroupTable]) -> Section:
    measures, outcome = [one for one in _shown_measures(people) if one.key != "expected_rate"], people.outcome
    lines = [
        [
            message_in("people", "Group"),
            *[message("Ratio")] * bool(outcome),
            *(measure.metric.label for measure in measures),
        ]
    ]
    for table in tables:
        for one in filter(lambda one: one.is_named, table.others):
            ratio = [_ratio_text(table, one, outcome)] if outcome else []
            lines.append([_title(people, table, one), *ratio, *(_gap_text(table, one, each) for each in measures)])
    if measures[0].metric.is_share:
        note = message("Each gap is the group's figure minus its reference group's, in points, with a 95% interval.")
    else:
        note = message("Each gap is the group's figure minus its reference group's, with a 95% interval.")
    return [TextTable(message("Gaps between groups of people"), lines), Sentence(note, "soft")]


def _ratio_text(table: GroupTable, one: Members, measure: Measure) -> str:
    if one not in table.judged(measure.metric):
        return TOO_FEW
    ratio = table.ratio(one, measure.metric)
    return _with_interval(number(ratio.value), span(number, ratio.low, ratio.high)) if ratio.interval else NOTHING


def _gap_text(table: GroupTable, one: Members, measure: Measure) -> str:
    if one not in table.judged(measure.metric):
        return TOO_FEW
    gap = table.gap(one, measure.metric)
    text = partial(measure.metric.change_text, unit=False)
    return NOTHING if gap.value is None else _with_interval(text(gap.value), span(text, gap.low, gap.high))


def _pairs(people: People) -> Section:
    if not people.pairs:
        return [Sentence(message("No pair of these columns has enough rows in its groups."), "soft")]
    lines = _lines(people, people.pairs, most=max(len(table.members) for table in people.pairs))
    return [TextTable(message("Pairs of columns of people"), lines), *_gaps(people, people.pairs)]


def widening_sentences(comparison: ModelComparison) -> Section:
    people = people_of(comparison.analyses[comparison.baseline])
    if not people.tables or not comparison.is_paired:
        return []
    if not (found := widenings(comparison)):
        columns = joined([people.analysis.rows.words.column(table.name) for table in people.tables], "or")
        sentence = message(
            "No gap by {columns} is clearly wider than under {baseline}.", columns=columns, baseline=comparison.baseline
        )
        return [Sentence(sentence, "soft")]
    lines = {one.model: _widening_sentence(people, one) for one in reversed(found)}  # the surest for each model stays
    return [Sentence(separated("\n", lines.values()), "warning")]


def _widening_sentence(people: People, one: Widening) -> str:
    if not (shown := _as_shown(people, [one.disparity])):
        return message("{model} widens a gap between groups that only the owner can see.", model=one.model)
    metric, sides = shown[0].measure.metric, (shown[0].members, shown[0].table.reference)
    groups = joined([quoted(_who(people, side)) for side in sides])
    values = {"model": one.model, "metric": mid_sentence(metric.label), "groups": groups}
    if not people.analysis.shows_rows:
        return message("{model} widens the gap in the {metric} between {groups}.", **values)
    before, after = (derived(str.lstrip, metric.change_text(size), "+") for size in (one.before, one.after))
    return message(
        "{model} widens the gap in the {metric} between {groups}, from {before} to {after}.",
        before=before,
        after=after,
        **values,
    )


def widenings_json(comparison: ModelComparison) -> dict[str, Any]:
    if not people_of(comparison.analyses[comparison.baseline]).tables:
        return {}
    records = [
        {
            "model": one.model,
            "column": one.disparity.table.name,
            "group": one.disparity.members.group.label,
            "measure": one.disparity.measure.key,
            "before": one.before,
            "after": one.after,
        }
        for one in widenings(comparison)
    ]
    return {"wider_gaps": records}


def fairness_json(analysis: Analysis) -> dict[str, Any]:
    """Its keys are `fairness` and `fairness_pairs`, if there are such groups."""
    people = people_of(analysis)
    if not people.tables:
        return {}
    parts = {"fairness": people.tables, "fairness_pairs": people.pairs}
    return {key: {table.name: _table_json(people, table) for table in tables} for key, tables in parts.items()}


def _table_json(people: People, table: GroupTable) -> dict[str, Any]:
    measures, groups = people.measures.values(), {}
    for one in table.members:
        own: dict[str, Any] = {"rows": one.group.rows.size, "too_few": one.is_too_small}
        own |= {measure.key: one.estimate(measure.metric).to_dict() for measure in measures}
        if one is not table.reference:
            gaps = {measure.key: table.gap(one, measure.metric) for measure in measures}
            own["gaps"] = {key: {"value": gap.value, "low": gap.low, "high": gap.high} for key, gap in gaps.items()}
            own |= {"ratio": table.ratio(one, people.outcome.metric).to_dict()} if people.outcome else {}
        groups[one.group.label] = own
    return {
        "reference": table.reference.group.label,
        "ratio_of": people.outcome and people.outcome.key,
        "groups": groups,
    }
