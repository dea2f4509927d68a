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
from evalcore.util.wording import amount, listed, mid_sentence, percent, plural, quoted

_SHOWN_AT_FIRST = 5
_MOST_FOR_A_CELL = 3
# What a slice holds a share of, by the kind of its weakness. For any other kind it is the errors.
_TOTALS = {ABSOLUTE: "error", RELATIVE: RELATIVE, SHARE_OF_TOTAL: "error", COSTLY: COSTLY}
_HEADINGS = {
    "blind_spot": ("Blind spots", "Here the outcomes differ from what the model predicts, so it can be improved."),
    "hard": (
        "Hard cases",
        "Here there are more errors, but the model judges these cases no worse than others like them.",
    ),
}
_RATES_CHART = "The rate in this slice and elsewhere"


def weak_slices_section(analysis: Analysis, *, folds: bool = True) -> Section:
    """If it `folds`, only the first few slices stand open."""
    slices = analysis.weak_slices()
    section: Section = [Sentence(slices_headline(slices), "answer"), *slice_notices(slices)]
    shown = _SHOWN_AT_FIRST if folds else len(slices.found)
    section += _by_diagnosis(analysis, slices.found[:shown])
    if rest := slices.found[shown:]:
        section.append(Folded("more_slices", plural(len(rest), "more slice"), partial(_by_diagnosis, analysis, rest)))
    if slices.own:
        section += [Sentence("Your own slices", "strong"), *(_block(analysis, weak) for weak in slices.own)]
    if confusions := confusions_section(analysis):
        section += [Sentence("What the commonest confusions have in common", "strong"), *confusions]
    return [*section, Sentence("\n".join(slices_method(slices)), "soft")]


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
        return WeakSlice(weak, detail, figure, "Expected against observed in this slice", pictures)
    return WeakSlice(
        weak, detail, partial(weakness_figure, weak.weaknesses) if weak.weaknesses else None, _RATES_CHART, pictures
    )


def _with_interval(weakness: Weakness) -> str:
    return f"{weakness.text(weakness.rate)} ({weakness.text(weakness.low)} to {weakness.text(weakness.high)})"


def slice_detail(weak: Slice, analysis: Analysis) -> str:
    rows, presenter = analysis.rows, presenter_of(analysis)
    size = rows.words.count(weak.size)
    if not weak.weaknesses:
        return f"It holds {size}, and cannot be compared with the others."
    weaknesses = "; ".join(presenter.weakness_text(weakness, _with_interval(weakness)) for weakness in weak.weaknesses)
    whole = _TOTALS.get(weak.weaknesses[0].kind, "errors")
    errors = f"{size}; {weaknesses}; {percent(weak.share_of_errors)} of all {whole}."
    if (spot := weak.blind_spot) is not None:
        if spot.is_held_out:
            errors += f" Expected and observed are from {amount(spot.whole.rows)} that had no part in finding it."
        return f"Here, {misfit_text(rows, spot)}. {gain_sentence(spot)}\n{errors}"
    if weak.diagnosis is None:
        return f"{errors}\nIt does not stand out."
    if not weak.foreseen:
        return f"{errors}\nThe model may also misjudge it a little."
    return errors


def worse_slice_blocks(slices: Slices, analysis: Analysis, model: str) -> Section:
    """`analysis` is the baseline's."""
    baseline, blocks = analysis.rows.name, []
    for weak in slices.found:
        assert weak.lag is not None
        metric = weak.lag.metric
        detail = (
            f"On these {analysis.rows.words.count(weak.size)}, {mid_sentence(metric.label)} is "
            f"{metric.text(weak.lag.model)} for {model}, against {metric.text(weak.lag.baseline)} for {baseline}."
        )
        blocks.append(
            WeakSlice(weak, detail, partial(lag_figure, weak.lag, model, baseline), "Both models in this slice")
        )
    section: Section = [*slice_notices(slices), *blocks[:_SHOWN_AT_FIRST]]
    if rest := blocks[_SHOWN_AT_FIRST:]:
        section.append(Folded("more_worse_slices", plural(len(rest), "more slice"), partial(list, rest)))
    return section


def cell_section(analysis: Analysis, cell: Cell) -> Section:
    """The whole answer, with a chart for each slice."""
    slices, words = analysis.cell_slices(cell.rows), analysis.rows.words
    section: Section = [*cell_sentences(analysis, cell, 1), *slice_notices(slices)]
    for weak in slices.found:
        (weakness,) = weak.weaknesses
        detail = (
            f"{_with_interval(weakness)} of its {words.count(weakness.among, quoted(cell.true))} are called "
            f"{quoted(cell.predicted)}, against {percent(weakness.rate_elsewhere)} elsewhere. It holds "
            f"{percent(weak.share_of_errors)} of the cell."
        )
        section.append(WeakSlice(weak, detail, partial(weakness_figure, weak.weaknesses), _RATES_CHART))
    note = "This describes the cell. It need not be a fault, since even the best model confuses cases that look alike."
    return [*section, Sentence("\n".join([note, *slices_method(slices)]), "soft")]


def cell_sentences(analysis: Analysis, cell: Cell, most: int = _MOST_FOR_A_CELL) -> Section:
    slices, nouns = analysis.cell_slices(cell.rows), analysis.rows.words.nouns
    if slices.found:
        return [Sentence(cell.sentence(weak, nouns)) for weak in slices.found[:most]]
    others = f"the other {quoted(cell.true)} {nouns}"
    if not slices.searched:
        return [Sentence(f"There is no column by which to tell this cell from {others}.")]
    return [Sentence(f"No column clearly sets this cell apart from {others}.")]


def confusions_section(analysis: Analysis) -> Section:
    """A sentence on each of the commonest confusions whose rows have something in common."""
    found = ((cell, analysis.cell_slices(cell.rows).found) for cell in presenter_of(analysis).cells_to_explain())
    return [Sentence(cell.sentence(slices[0], analysis.rows.words.nouns)) for cell, slices in found if slices]


def slice_rows_heading(weak_slice: Slice) -> str:
    if weak_slice.kind_of_error is not None:
        return f"Its {weak_slice.weaknesses[0].kind}, which make it weak"
    return "Its mistakes, the worst first"


def slices_headline(slices: Slices) -> str:
    if not slices.searched:
        return "There is no column to search. Add some, such as region, date or text, to see where the model fails."
    if not slices.tried:
        return "Nothing stands out: there are too few rows or errors to test any slice."
    if not slices.found and not slices.withheld:
        tried = plural(slices.tried, "slice")
        return f"Nothing stands out. Of {tried} tried, none does worse than chance would explain."
    if not slices.found:
        return f"{_stand_out(slices.withheld)} Only the owner can see where."
    first = slices.found[0]
    if first.diagnosis == "unknown":
        opening = "Of those shown here, the model" if slices.withheld else "The model"
        count = _stand_out(len(slices.found) + slices.withheld)
        return f"{count} {opening} loses most where {first.description}. {CANNOT_TELL}"
    shown = " among the slices shown here" if slices.withheld else ""
    blind_spots = sum(weak.diagnosis == "blind_spot" for weak in slices.found)
    if not blind_spots:
        return f"No blind spot stands out{shown}. The model finds it hardest where {first.description}."
    if blind_spots == 1:
        return f"The model has one blind spot{shown}: where {first.description}."
    if first.blind_spot is not None and not first.blind_spot.gain:
        return f"The model has {blind_spots} blind spots{shown}, though there is little to gain in any."
    return f"The model has {blind_spots} blind spots{shown}. There is most to gain where {first.description}."


def _stand_out(count: int) -> str:
    return f"{plural(count, 'weak slice')} {'stands' if count == 1 else 'stand'} out."


def slices_method(slices: Slices) -> list[str]:
    lines = []
    if slices.tried:
        pairs = "in pairs" if slices.paired is None else f"the {slices.paired} most promising in pairs"
        tried = f"{plural(slices.tried, 'slice')} of {plural(len(slices.searched), 'column')}"
        lines.append(f"Tried {tried}, alone and {pairs}, and corrected for that number.")
    if any(weak.diagnosis in _HEADINGS for weak in slices.found):
        lines.append("A bias that all the rows share is taken out first, so it blames no slice.")
    if any(weak.blind_spot and weak.blind_spot.loss == "log loss" for weak in slices.found):
        lines.append("Log loss measures how far the probabilities are from what happened.")
    if slices.kind in (RELATIVE, SHARE_OF_TOTAL):
        lines.append("Errors grow with the true value here, so they are given as a share of it.")
    elif slices.kind == COSTLY:
        lines.append("The search went by cost.")
    if slices.withheld:
        lines.append(f"Not shown: {plural(slices.withheld, 'weak slice')} that would give away what is not shared.")
    for reason in dict.fromkeys(slices.left_out.values()):
        names = [name for name, why in slices.left_out.items() if why == reason]
        lines.append(f"Left out {listed(names, 30)}{'. For each,' if len(names) > 1 else ':'} {reason}.")
    return lines
