"""Everything that a report says, and the brief that a link opens."""

from dataclasses import replace
from datetime import UTC, date, datetime
from functools import partial

from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.errors.mistakes import RowFilter
from evalcore.analysis.errors.row_table import added_name, mistake_table, verdict_columns
from evalcore.analysis.findings.finding import Finding
from evalcore.analysis.model import Analysis
from evalcore.analysis.privacy.audience import Readers
from evalcore.analysis.privacy.shared import comparison_of
from evalcore.analysis.slices.population import SMALLEST_GROUP
from evalcore.errors import InputError
from evalcore.present.blocks import (
    Block,
    Cards,
    Charts,
    Findings,
    Folded,
    Gallery,
    Section,
    Sentence,
    TextTable,
    WeakSlice,
)
from evalcore.present.cases import cases
from evalcore.present.exports import text_lines, with_messages
from evalcore.present.findings import findings
from evalcore.present.sections import sign_off
from evalcore.present.sections.comparison import changes, differences, verdicts, worse_slices_section
from evalcore.present.sections.experiment import parts, runs
from evalcore.present.sections.groups import groups_section
from evalcore.present.sections.overview import cards, scope, targets
from evalcore.present.sections.people import people_section
from evalcore.present.sections.slices import weak_slices_section
from evalcore.present.tasks import presenter_of, presenter_of_baseline
from evalcore.util.messages import message
from evalcore.util.wording import counted, sentences, separated

# These keep a report small enough to send by mail.
_MOST_ROWS = 500
_MOST_COLUMNS = 40
_MOST_PICTURES = 24


def brief_section(audience: Readers, note: str = "", trend: Section | None = None, day: date | None = None) -> Section:
    """The sign-off, which prints on two pages, with the rest folded away. `day` is when it was made."""
    analysis, first, rest = _parts(audience, note)
    if analysis.dataset.pictures and "slices" in rest:  # they would make the page heavy, and Explore has them
        title, blocks = rest["slices"]
        rest["slices"] = (title, _without_pictures(blocks))
    first_cards = next((number for number, block in enumerate(first) if isinstance(block, Cards)), len(first))
    return [*first[:first_cards], *(trend or ()), *first[first_cards:], *_ending(analysis, rest, day)]


def _ending(analysis: Analysis, rest: dict[str, tuple[str, Section]], day: date | None) -> Section:
    folded = (Folded(key, title, partial(list, blocks)) for key, (title, blocks) in rest.items() if blocks)
    source = [] if "reading" in analysis.view.hidden else sign_off.source(analysis, day or datetime.now(UTC).date())
    return [*sign_off.purpose(analysis), *folded, *source, *sign_off.signatures(analysis)]


def _without_pictures(section: Section) -> Section:
    def plain(block: Block) -> Block:
        if isinstance(block, Folded):
            return replace(block, blocks=lambda: _without_pictures(block.blocks()))
        return replace(block, pictures=()) if isinstance(block, WeakSlice) else block

    return list(map(plain, section))


def report_section(audience: Readers, note: str = "") -> Section:
    analysis, first, rest = _parts(audience, note)
    section = [*first, *_ending(analysis, rest, None)]
    if audience.shows_rows:
        return section + _worst_rows(analysis)
    note_on_rows = message(
        "This report holds no single row. Its curves move in steps of at least {count} rows.", count=SMALLEST_GROUP
    )
    return [*section, Sentence(note_on_rows, "soft")]


def _parts(audience: Readers, note: str) -> tuple[Analysis, Section, dict[str, tuple[str, Section]]]:
    """The summary, and each further part with its title, under the name by which findings point to it."""
    audience.check()
    analysis = audience.analysis(audience.start)
    view = analysis.view
    has_models, presenter = len(audience.dataset.models) > 1, presenter_of(analysis)
    rivals: Section = []
    compared: Section = []
    try:
        if has_models and "compare" not in view.hidden:
            rivals, compared = _against_the_others(analysis), _compared(comparison_of(analysis))
    except InputError as error:
        compared = [Sentence(error.question.evidence, "note")]
    shown = {"cards": cards, "details": _details, "people": people_section}
    first = _first_screen(analysis, note, names_model=has_models)
    first += [*rivals, *(block for key, part in shown.items() if key not in view.hidden for block in part(analysis))]
    group_metrics = [presenter.group_metric(), *analysis.leading_metrics[:3]]
    slices = weak_slices_section(analysis)  # first, since it frees its memory again, and the thresholds do not
    groups = {
        name: (
            message("By {column}", column=analysis.rows.words.column(name)),
            groups_section(analysis, name, group_metrics),
        )
        for name in view.group_tables
    }
    for name in view.tables:  # these were asked for, so they are printed
        title, blocks = groups.pop(name)
        first += [Sentence(title, "heading"), *_as_plain_table(blocks)]
    rest: dict[str, tuple[str, Section]] = {
        "slider": (message("Try another threshold"), [] if "threshold" in view.hidden else presenter.live_slider()),
        "threshold": presenter.threshold_report(),
        "slices": (message("Where it fails"), slices),
        "groups": next(iter(groups.values()), ("", [])),
        "compare": (message("Which model is better?"), compared),
        "classes": _under_its_heading(presenter.class_table()),
        "parts": (message("Training against test"), parts(analysis)[1:]),
        "runs": (message("Each run"), runs(analysis)[1:]),
        "calibration": (message("Can the probabilities be believed?"), presenter.calibration_report()),
    }
    return analysis, first, {key: part for key, part in rest.items() if key not in view.hidden}


def _first_screen(analysis: Analysis, note: str, *, names_model: bool) -> Section:
    """A phone shows the answer, the targets and the main finding at once, however long the note is."""
    answer, *more = presenter_of(analysis).opening()
    found, about = findings(analysis), scope(analysis)
    if names_model:
        about = message("These numbers are for {model}: {scope}", model=analysis.rows.name, scope=about)
    return [
        Sentence(about, "soft"),
        answer,
        *targets(analysis),
        _listed(found[:1]),
        Sentence(note, "note"),
        *more,
        *([_listed(found[1:])] if found[1:] else []),
    ]


def _as_plain_table(section: Section) -> Section:
    sentences = [replace(one, style="plain") for one in section if isinstance(one, Sentence) and one.style != "soft"]
    return [*sentences, *(block for block in section if isinstance(block, TextTable))]


def _listed(found: list[Finding]) -> Findings:
    return Findings(found.copy, found.copy)


def _details(analysis: Analysis) -> Section:
    """With the charts folded away."""

    def folded(block: Block) -> Block:
        if isinstance(block, Charts):
            return Folded("", separated(" · ", block.figures()), lambda: [block])
        return block

    return list(map(folded, presenter_of(analysis).details()))


def _under_its_heading(section: Section) -> tuple[str, Section]:
    match section:
        case [Sentence(title, "heading"), *rest]:
            return title, rest
    return "", section


def _against_the_others(analysis: Analysis) -> Section:
    """How the best other model stands against this one, unless a finding has said it."""
    if any(finding.kind == "better_model" for finding in findings(analysis)):
        return []
    comparison = comparison_of(analysis.changed(baseline=analysis.original.name, compared=()))
    rival = comparison.verdicts[0]
    if rival.outcome == "better":
        verdict = message("{model} is slightly better than this model.", model=rival.model)
    elif rival.outcome == "worse":
        verdict = message("{model} is clearly worse than this model.", model=rival.model)
    else:
        verdict = message("{model} is not clearly better or worse than this model.", model=rival.model)
    return [Sentence(sentences(verdict, presenter_of(analysis).difference_in_counts(comparison, rival.model)))]


def _compared(comparison: ModelComparison) -> Section:
    best, presenter = comparison.verdicts[0].model, presenter_of_baseline(comparison)
    if not comparison.is_paired:
        return [*verdicts(comparison), *differences(comparison)]
    has_many_matrices = bool(presenter.compare_controls(comparison).matrix_labels)
    matrix = [] if has_many_matrices else presenter.matrix_change(comparison, best)
    return [
        *verdicts(comparison),
        *differences(comparison),
        *matrix,
        *changes(comparison),
        *worse_slices_section(comparison, best),
    ]


def _worst_rows(analysis: Analysis) -> Section:
    table = mistake_table(analysis, RowFilter(), _MOST_ROWS, as_written=True)
    table = table.select(range(min(table.num_columns, _MOST_COLUMNS)))
    wrong_rows, lines = analysis.select(RowFilter()), text_lines(table, in_full=analysis.row_columns)
    nothing = wrong_rows.page(0, 0)
    added = (*verdict_columns(analysis.summary, nothing), *analysis.rows.passages(nothing, analysis.row_columns))
    headings = [added_name(name, analysis.row_columns) for name in added]
    section: Section = [Sentence(message("The worst rows"), "heading")]
    if analysis.dataset.pictures:
        section.append(Gallery(cases(analysis, analysis.summary, wrong_rows.page(0, _MOST_PICTURES))))
    return [
        *section,
        Sentence(
            counted("There is {count} wrong row in all.", "There are {count} wrong rows in all.", len(wrong_rows)),
            "soft",
        ),
        TextTable(message("The worst rows"), with_messages(lines, headings, analysis.rows.own_cells())),
    ]
