"""Everything that a report says."""

from functools import partial

import numpy as np

from evalcore.analysis.errors.mistakes import RowFilter
from evalcore.analysis.errors.row_table import mistake_table
from evalcore.analysis.model import Analysis
from evalcore.analysis.privacy.audience import Readers
from evalcore.analysis.slices.population import SMALLEST_GROUP
from evalcore.present.blocks import Folded, Section, Sentence, Slider, TextTable
from evalcore.present.cards import group_key
from evalcore.present.sections.comparison import changes, differences, matrix_change, verdicts, worse_slices_section
from evalcore.present.sections.opening import scope
from evalcore.present.sections.overview import overview
from evalcore.present.sections.slices import groups_section, weak_slices_section
from evalcore.present.sections.thresholds import best_threshold, calibration, gains
from evalcore.present.slider import slider_data
from evalcore.util.wording import number, plural, quoted

_MOST_SLIDERS = 6
_MOST_ROWS = 500
_MOST_COLUMNS = 40
_METHOD = (
    "Ranges are 95% intervals. They allow for the luck of which rows were drawn, and not for a test set that "
    "differs from real use. A score at or above the threshold counts as positive."
)


def report_section(audience: Readers, note: str = "") -> Section:
    audience.check()
    view = audience.start
    analysis, rows = audience.analysis(view), audience.analysis(view).rows
    comparison = audience.comparison(view) if len(audience.dataset.models) > 1 else None
    found: Section = [Sentence(note, "note")]
    if comparison is not None:
        found.append(Sentence(f"This report is on {rows.name}. {comparison.verdicts[0].sentence}"))
    found += [Sentence(scope(analysis), "soft"), *overview(analysis), *_thresholds(analysis)]
    found += [Sentence("Where it fails", "heading"), *weak_slices_section(analysis)]
    if view.by is not None:
        keys = [group_key(analysis), *rows.leading_metrics()[:3]]
        found += [Sentence(f"By {view.by}", "heading"), *groups_section(analysis, view.by, keys)]
    if comparison is not None:
        best = comparison.verdicts[0].model
        found += [Sentence("Which model is better?", "heading"), *verdicts(comparison), *differences(comparison)]
        found += matrix_change(comparison, best) if rows.has_classes and rows.truth.ndim == 1 else []
        found += [*changes(comparison), *worse_slices_section(comparison, best)]
    found += [Sentence("Data and method", "heading"), Sentence(f"{audience.dataset.reading}\n{_METHOD}", "soft")]
    if audience.shows_rows:
        return found + _worst_rows(analysis)
    return [
        *found,
        Sentence(
            f"This report holds no single row. Its curves move in steps of at least {SMALLEST_GROUP} rows.", "soft"
        ),
    ]


def _thresholds(analysis: Analysis) -> Section:
    rows = analysis.rows
    if not rows.has_scores:
        return []
    found: Section = [Sentence("Threshold" if rows.scores else "Confidence", "heading")]
    if rows.positive is not None:
        found += [Slider(slider_data(analysis)), *(best_threshold(analysis) if analysis.view.has_objective else [])]
        found += gains(analysis)
    else:
        errors = analysis.summary.counts.fp + analysis.summary.counts.fn
        labels = [rows.classes[code] for code in np.argsort(-errors, kind="stable") if code in rows.scores]
        for label in labels[:_MOST_SLIDERS]:
            found.append(Folded(label, f"{quoted(label)} against the rest", partial(_slider, analysis, label)))
        if len(labels) > _MOST_SLIDERS:
            found.append(Sentence(f"These are the {_MOST_SLIDERS} with the most errors.", "soft"))
    is_judged = "ece" in analysis.catalogue and analysis.metric("ece").value is not None
    return found + (calibration(analysis) if is_judged else [])


def _slider(analysis: Analysis, label: str) -> Section:
    return [Slider(slider_data(analysis.changed(positive=label), 250))]


def _worst_rows(analysis: Analysis) -> Section:
    table = mistake_table(analysis, RowFilter(), _MOST_ROWS, as_written=True)
    table = table.select(range(min(table.num_columns, _MOST_COLUMNS)))
    body = [
        [number(cell) if isinstance(cell, float) else "" if cell is None else str(cell) for cell in record.values()]
        for record in table.to_pylist()
    ]
    return [
        Sentence("The worst rows", "heading"),
        Sentence(f"There are {plural(len(analysis.select(RowFilter())), 'wrong row')} in all.", "soft"),
        TextTable("The worst rows", [table.column_names, *body]),
    ]
