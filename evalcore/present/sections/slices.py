"""Where does the model fail, and is that its fault?"""

from functools import partial
from itertools import groupby

from evalcore.analysis.errors.cases import typical_rows
from evalcore.analysis.model import Analysis
from evalcore.analysis.slices import Slice, Slices, Weakness
from evalcore.present.blind_spots import gain_sentence, measure, misfit_text
from evalcore.present.blocks import Folded, Section, Sentence, WeakSlice
from evalcore.present.cells import Cell
from evalcore.present.figures.slices import blind_spot_figure, lag_figure, weakness_figure
from evalcore.present.slice_findings import CANNOT_TELL
from evalcore.present.tasks import presenter_of
from evalcore.tasks.decisions import ABSOLUTE, COSTLY, RELATIVE, SHARE_OF_TOTAL
from evalcore.util.messages import message, message_in
from evalcore.util.wording import (
    SEMICOLON,
    amount,
    counted,
    listed,
    mid_sentence,
    percent,
    quoted,
    sentences,
    separated,
    span,
)

_SHOWN_AT_FIRST = 5
_MOST_FOR_A_CELL = 3
# What a slice holds a share of, by the kind of its weakness. For any other kind it is the errors.
_TOTALS = {
    ABSOLUTE: message_in("total", "error"),
    RELATIVE: message_in("total", "relative error"),
    SHARE_OF_TOTAL: message_in("total", "error"),
    COSTLY: message_in("total", "cost"),
}
_HEADINGS = {
    "blind_spot": (
        message("Blind spots"),
        message("Here the outcomes differ from what the model predicts, so it can be improved."),
    ),
    "hard": (
        message("Hard cases"),
        message("Here there are more errors, but the model judges these cases no worse than others like them."),
    ),
}
_LITTLE_EVIDENCE = message(
    "That is no all-clear. Errors that follow each other in time hold little evidence, so even a bad week can go "
    "unproved. Look at the errors over time too."
)
_RATES_CHART = message("The rate in this slice and elsewhere")


def weak_slices_section(analysis: Analysis, *, folds: bool = True) -> Section:
    """If it `folds`, only the first few slices stand open."""
    slices = analysis.weak_slices()
    section: Section = [Sentence(slices_headline(slices), "answer"), *slice_notices(slices)]
    if slices.tried and not slices.found and analysis.rows.steps is not None:
        section.insert(1, Sentence(_LITTLE_EVIDENCE))
    shown = _SHOWN_AT_FIRST if folds else len(slices.found)
    section += _by_diagnosis(analysis, slices.found[:shown])
    if rest := slices.found[shown:]:
        section.append(Folded("more_slices", _more_slices(len(rest)), partial(_by_diagnosis, analysis, rest)))
    if slices.own:
        section += [Sentence(message("Your own slices"), "strong"), *(_block(analysis, weak) for weak in slices.own)]
    if confusions := confusions_section(analysis):
        section += [Sentence(message("What the commonest confusions have in common"), "strong"), *confusions]
    return [*section, Sentence(separated("\n", slices_method(slices)), "soft")]


def _more_slices(count: int) -> str:
    return counted("{count} more slice", "{count} more slices", count)


def slice_notices(slices: Slices) -> Section:
    return [Sentence(slices.notice, "note")] if slices.notice else []


def _by_diagnosis(analysis: Analysis, slices: list[Slice]) -> Section:
    section: Section = []
    for diagnosis, alike in groupby(slices, lambda weak: weak.diagnosis):
        if diagnosis in _HEADINGS:
            heading, meaning = _HEADINGS[diagnosis]
            section += [Sentence(heading, "strong"), Sentence(meaning, "soft")]
        section += [_block(analysis, weak) for weak in alike]
    return section


def _block(analysis: Analysis, weak: Slice) -> WeakSlice:
    detail, pictures = slice_detail(weak, analysis), []
    if analysis.dataset.pictures is not None and analysis.shows_rows:
        places = analysis.rows.places(typical_rows(analysis, weak))
        pictures = list(filter(None, analysis.dataset.pictures.thumbnails(places)))
    if (spot := weak.blind_spot) is not None:
        figure = partial(blind_spot_figure, spot, measure(analysis.rows, spot))
        return WeakSlice(weak, detail, figure, message("Expected against observed in this slice"), pictures)
    return WeakSlice(
        weak, detail, partial(weakness_figure, weak.weaknesses) if weak.weaknesses else None, _RATES_CHART, pictures
    )


def _with_interval(weakness: Weakness) -> str:
    interval = span(weakness.text, weakness.low, weakness.high)
    return message("{value} ({interval})", value=weakness.text(weakness.rate), interval=interval)


def slice_detail(weak: Slice, analysis: Analysis) -> str:
    rows, presenter = analysis.rows, presenter_of(analysis)
    size = rows.words.count(weak.size)
    if not weak.weaknesses:
        return message("It holds {rows}, and cannot be compared with the others.", rows=size)
    weaknesses = [presenter.weakness_text(weakness, _with_interval(weakness)) for weakness in weak.weaknesses]
    total = _TOTALS.get(weak.weaknesses[0].kind, message_in("total", "errors"))
    errors = message(
        "{rows}; {weaknesses}; {share} of all {total}.",
        rows=size,
        weaknesses=separated(SEMICOLON, weaknesses),
        share=percent(weak.share_of_errors),
        total=total,
    )
    lines = [errors]
    if (spot := weak.blind_spot) is not None:
        misfit = message("Here, {misfit}.", misfit=misfit_text(rows, spot))
        source = message(
            "Expected and observed are from {count} that had no part in finding it.", count=amount(spot.whole.rows)
        )
        lines = [sentences(misfit, gain_sentence(spot)), sentences(errors, source if spot.is_held_out else "")]
    elif weak.diagnosis is None:
        lines.append(message("It does not stand out."))
    elif not weak.foreseen:
        lines.append(message("The model may also misjudge it a little."))
    return separated("\n", lines)


def worse_slice_blocks(slices: Slices, analysis: Analysis, model: str) -> Section:
    """`analysis` is the baseline's."""
    baseline, blocks = analysis.rows.name, []
    for weak in slices.found:
        assert weak.lag is not None
        metric = weak.lag.metric
        detail = message(
            "On these {rows}, {metric} is {value} for {model}, against {baseline_value} for {baseline}.",
            rows=analysis.rows.words.count(weak.size),
            metric=mid_sentence(metric.label),
            value=metric.text(weak.lag.model),
            model=model,
            baseline_value=metric.text(weak.lag.baseline),
            baseline=baseline,
        )
        blocks.append(
            WeakSlice(
                weak, detail, partial(lag_figure, weak.lag, model, baseline), message("Both models in this slice")
            )
        )
    section: Section = [*slice_notices(slices), *blocks[:_SHOWN_AT_FIRST]]
    if rest := blocks[_SHOWN_AT_FIRST:]:
        section.append(Folded("more_worse_slices", _more_slices(len(rest)), partial(list, rest)))
    return section


def cell_section(analysis: Analysis, cell: Cell) -> Section:
    """The whole answer, with a chart for each slice."""
    slices, words = analysis.cell_slices(cell.rows), analysis.rows.words
    section: Section = [*cell_sentences(analysis, cell, 1), *slice_notices(slices)]
    for weak in slices.found:
        (weakness,) = weak.weaknesses
        detail = message(
            "{rate} of its {rows} are called {predicted}, against {elsewhere} elsewhere. It holds {share} of the cell.",
            rate=_with_interval(weakness),
            rows=words.count(weakness.among, quoted(cell.true)),
            predicted=quoted(cell.predicted),
            elsewhere=percent(weakness.rate_elsewhere),
            share=percent(weak.share_of_errors),
        )
        section.append(WeakSlice(weak, detail, partial(weakness_figure, weak.weaknesses), _RATES_CHART))
    note = message(
        "This describes the cell. It need not be a fault, since even the best model confuses cases that look alike."
    )
    return [*section, Sentence(separated("\n", [note, *slices_method(slices)]), "soft")]


def cell_sentences(analysis: Analysis, cell: Cell, most: int = _MOST_FOR_A_CELL) -> Section:
    slices, nouns = analysis.cell_slices(cell.rows), analysis.rows.words.nouns
    if slices.found:
        return [Sentence(cell.sentence(weak, nouns)) for weak in slices.found[:most]]
    values = {"label": quoted(cell.true), "nouns": nouns}
    if not slices.searched:
        return [
            Sentence(message("There is no column by which to tell this cell from the other {label} {nouns}.", **values))
        ]
    return [Sentence(message("No column clearly sets this cell apart from the other {label} {nouns}.", **values))]


def confusions_section(analysis: Analysis) -> Section:
    """A sentence on each of the commonest confusions whose rows have something in common."""
    found = ((cell, analysis.cell_slices(cell.rows).found) for cell in presenter_of(analysis).cells_to_explain())
    return [Sentence(cell.sentence(slices[0], analysis.rows.words.nouns)) for cell, slices in found if slices]


def slice_rows_heading(weak_slice: Slice) -> str:
    if weak_slice.kind_of_error == "miss":
        return message("Its misses, which make it weak")
    if weak_slice.kind_of_error == "false alarm":
        return message("Its false alarms, which make it weak")
    return message("Its mistakes")


def slices_headline(slices: Slices) -> str:
    if not slices.searched:
        return message(
            "There is no column to search. Add some, such as region, date or text, to see where the model fails."
        )
    if not slices.tried:
        return message("Nothing stands out: there are too few rows or errors to test any slice.")
    if not slices.found and not slices.withheld:
        return counted(
            "Nothing stands out. Of {count} slice tried, none does worse than chance would explain.",
            "Nothing stands out. Of {count} slices tried, none does worse than chance would explain.",
            slices.tried,
        )
    if not slices.found:
        return sentences(_stand_out(slices.withheld), message("Only the owner can see where."))
    first = slices.found[0]
    if first.diagnosis != "unknown":
        return _diagnosis_headline(slices)
    if slices.withheld:
        worst = message("Of those shown here, the model loses most where {group}.", group=first.description)
    else:
        worst = message("The model loses most where {group}.", group=first.description)
    return sentences(_stand_out(len(slices.found) + slices.withheld), worst, CANNOT_TELL)


def _diagnosis_headline(slices: Slices) -> str:
    first, count = slices.found[0], sum(weak.diagnosis == "blind_spot" for weak in slices.found)
    group = first.description
    if not count:
        hardest = message("The model finds it hardest where {group}.", group=group)
        if slices.withheld:
            return sentences(message("No blind spot stands out among the slices shown here."), hardest)
        return sentences(message("No blind spot stands out."), hardest)
    if count == 1:
        if slices.withheld:
            return message("The model has one blind spot among the slices shown here: where {group}.", group=group)
        return message("The model has one blind spot: where {group}.", group=group)
    if first.blind_spot is not None and not first.blind_spot.gain:
        if slices.withheld:
            return message(
                "The model has {count} blind spots among the slices shown here, though there is little to gain in any.",
                count=count,
            )
        return message("The model has {count} blind spots, though there is little to gain in any.", count=count)
    most = message("There is most to gain where {group}.", group=group)
    if slices.withheld:
        return sentences(message("The model has {count} blind spots among the slices shown here.", count=count), most)
    return sentences(message("The model has {count} blind spots.", count=count), most)


def _stand_out(count: int) -> str:
    return counted("{count} weak slice stands out.", "{count} weak slices stand out.", count)


def _tried_sentence(slices: Slices) -> str:
    values = {
        "slices": counted("{count} slice", "{count} slices", slices.tried),
        "columns": counted("{count} column", "{count} columns", len(slices.searched)),
    }
    if slices.paired is None:
        return message("Tried {slices} of {columns}, alone and in pairs, and corrected for that number.", **values)
    return message(
        "Tried {slices} of {columns}, alone and the {paired} most promising in pairs, and corrected for that number.",
        paired=slices.paired,
        **values,
    )


def slices_method(slices: Slices) -> list[str]:
    lines = [_tried_sentence(slices)] if slices.tried else []
    if any(weak.diagnosis in _HEADINGS for weak in slices.found):
        lines.append(message("A bias that all the rows share is taken out first, so it blames no slice."))
    if any(weak.blind_spot and weak.blind_spot.loss == "log loss" for weak in slices.found):
        lines.append(message("Log loss measures how far the probabilities are from what happened."))
    if slices.kind in (RELATIVE, SHARE_OF_TOTAL):
        lines.append(message("Errors grow with the true value here, so they are given as a share of it."))
    elif slices.kind == COSTLY:
        lines.append(message("The search went by cost."))
    if slices.withheld:
        lines.append(
            counted(
                "Not shown: {count} weak slice that would give away what is not shared.",
                "Not shown: {count} weak slices that would give away what is not shared.",
                slices.withheld,
            )
        )
    for reason in dict.fromkeys(slices.left_out.values()):
        names = [name for name, why in slices.left_out.items() if why == reason]
        lines.append(
            counted(
                "Left out {columns}: {reason}.",
                "Left out {columns}. For each, {reason}.",
                len(names),
                columns=listed(names, 30),
                reason=reason,
            )
        )
    return lines
