"""Everything that a report says, and the brief that a link opens."""

from dataclasses import replace
from functools import partial

import numpy as np

from evalcore.analysis.comparison.models import ModelComparison, difference_in_counts
from evalcore.analysis.errors.mistakes import RowFilter
from evalcore.analysis.errors.row_table import mistake_table
from evalcore.analysis.findings import findings
from evalcore.analysis.model import Analysis
from evalcore.analysis.privacy.audience import Readers
from evalcore.analysis.privacy.shared import comparison_of
from evalcore.analysis.slices.population import SMALLEST_GROUP
from evalcore.errors import InputError
from evalcore.present.blocks import Cards, Findings, Folded, Gallery, Section, Sentence, Slider, TextTable, WeakSlice
from evalcore.present.cards import group_key
from evalcore.present.cases import cases
from evalcore.present.exports import text_lines
from evalcore.present.sections.comparison import changes, differences, matrix_change, verdicts, worse_slices_section
from evalcore.present.sections.experiment import parts, runs
from evalcore.present.sections.opening import scope
from evalcore.present.sections.overview import class_table, summary_section
from evalcore.present.sections.slices import groups_section, weak_slices_section
from evalcore.present.sections.thresholds import best_threshold, calibration, gains
from evalcore.present.slider import slider_data
from evalcore.util.wording import plural

_MOST_SLIDERS = 6
_MOST_ROWS = 500
_MOST_COLUMNS = 40
_MOST_PICTURES = 24
_METHOD = (
    "Ranges are 95% intervals. They allow for the luck of which rows were drawn, and not for a test set that "
    "differs from real use. A score at or above the threshold counts as positive."
)


def brief_section(audience: Readers, note: str = "", trend: Section | None = None) -> Section:
    """What matters first, with the rest folded away."""
    analysis, first, rest = _parts(audience, note)
    if analysis.dataset.pictures:  # they would make the page heavy, and Explore has them
        title, blocks = rest["slices"]
        rest["slices"] = title, [replace(b, pictures=()) if isinstance(b, WeakSlice) else b for b in blocks]
    folded = (Folded(key, title, partial(list, blocks)) for key, (title, blocks) in rest.items() if blocks)
    place = next((n for n, block in enumerate(first) if isinstance(block, Cards)), 0)
    return [*first[:place], *(trend or ()), *first[place:], *_live_slider(analysis), *folded]


def report_section(audience: Readers, note: str = "") -> Section:
    analysis, first, rest = _parts(audience, note)
    found = [*first, *_live_slider(analysis)]
    for key, (title, blocks) in rest.items():
        found += [Sentence(title, "heading", key), *blocks] if blocks else []
    if audience.shows_rows:
        return found + _worst_rows(analysis)
    said = f"This report holds no single row. Its curves move in steps of at least {SMALLEST_GROUP} rows."
    return [*found, Sentence(said, "soft")]


def _parts(audience: Readers, note: str) -> tuple[Analysis, Section, dict[str, tuple[str, Section]]]:
    """The summary, and each further part with its title, under the name by which findings point to it."""
    audience.check()
    analysis = audience.analysis(audience.start)
    view = analysis.view
    rows, has_models = analysis.rows, len(audience.dataset.models) > 1
    whose = f"These numbers are for {rows.name}: " if has_models else ""
    first: Section = [Sentence(whose + scope(analysis), "soft"), Sentence(note, "note")]
    rivals: Section = []
    compared: Section = []
    try:
        if has_models:
            rivals, compared = _against_the_others(analysis), _compared(comparison_of(analysis))
    except InputError as error:
        compared = [Sentence(error.question.evidence, "note")]
    for block in summary_section(analysis):
        first += [block, *rivals] if isinstance(block, Findings) else [block]
    is_calibrated = "ece" in analysis.catalogue and analysis.metric("ece").value is not None
    by = [] if view.by is None else [group_key(analysis), *analysis.leading_metrics[:3]]
    slices = weak_slices_section(analysis)  # first, since it frees its memory again, and the thresholds do not
    rest: dict[str, tuple[str, Section]] = {
        "threshold": ("The best threshold" if rows.positive else "Thresholds", _thresholds(analysis)),
        "slices": ("Where it fails", slices),
        "groups": (f"By {view.by}", groups_section(analysis, view.by, by) if view.by else []),
        "compare": ("Which model is better?", compared),
        "classes": (f"Each {rows.class_noun.lower()}", class_table(analysis)[1:]),
        "parts": ("Training against test", parts(analysis)[1:]),
        "runs": ("Each run", runs(analysis)[1:]),
        "calibration": ("Can the probabilities be believed?", calibration(analysis) if is_calibrated else []),
        "reading": ("Data and method", [Sentence(f"{audience.dataset.reading}\n{_METHOD}", "soft")]),
    }
    return analysis, first, rest


def _against_the_others(analysis: Analysis) -> Section:
    """Unless a finding has said it."""
    if any(finding.kind == "better_model" for finding in findings(analysis)):
        return []
    comparison = comparison_of(analysis.changed(baseline=analysis.original.name, compared=()))
    rival = comparison.verdicts[0]
    how = {"better": "slightly better than", "worse": "clearly worse than"}.get(
        rival.outcome, "not clearly better or worse than"
    )
    return [Sentence(f"{rival.model} is {how} this model. {difference_in_counts(comparison, rival.model)}")]


def _compared(comparison: ModelComparison) -> Section:
    best, rows = comparison.verdicts[0].model, comparison.rows
    if not comparison.is_paired:
        return [*verdicts(comparison), *differences(comparison)]
    matrix = matrix_change(comparison, best) if rows.has_classes and rows.truth.ndim == 1 else []
    return [
        *verdicts(comparison),
        *differences(comparison),
        *matrix,
        *changes(comparison),
        *worse_slices_section(comparison, best),
    ]


def _live_slider(analysis: Analysis) -> Section:
    if analysis.positive is None or not analysis.rows.scores:
        return []
    return [Sentence("Try another threshold", "heading", "slider"), Slider(slider_data(analysis, 400))]


def _thresholds(analysis: Analysis) -> Section:
    rows = analysis.rows
    if rows.positive is not None:
        return [*best_threshold(analysis), *gains(analysis)] if rows.scores else []
    errors = analysis.summary.counts.fp + analysis.summary.counts.fn if rows.scores else np.zeros(0)
    codes = [code for code in np.argsort(-errors, kind="stable").tolist() if code in rows.scores]
    found: Section = [
        Folded(f"class{code}", f"{rows.label(code)} against the rest", partial(_slider, analysis, rows.classes[code]))
        for code in codes[:_MOST_SLIDERS]
    ]
    return found + [Sentence(f"These are the {_MOST_SLIDERS} with the most errors.", "soft")] * (
        len(codes) > _MOST_SLIDERS
    )


def _slider(analysis: Analysis, label: str) -> Section:
    return [Slider(slider_data(analysis.changed(positive=label), 200))]


def _worst_rows(analysis: Analysis) -> Section:
    table = mistake_table(analysis, RowFilter(), _MOST_ROWS, as_written=True)
    table = table.select(range(min(table.num_columns, _MOST_COLUMNS)))
    worst = analysis.select(RowFilter()).page(0, _MOST_PICTURES)
    return [
        Sentence("The worst rows", "heading"),
        *([Gallery(cases(analysis, analysis.summary, worst))] if analysis.dataset.pictures else []),
        Sentence(f"There are {plural(len(analysis.select(RowFilter())), 'wrong row')} in all.", "soft"),
        TextTable("The worst rows", text_lines(table, in_full=analysis.row_columns)),
    ]
