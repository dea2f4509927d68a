"""One HTML file that needs no network, made of the same figures and sentences as the pages."""

from collections.abc import Sequence
from html import escape

import numpy as np

from evalcore.analysis.comparison import Comparison
from evalcore.analysis.confusion import confusion, most_confused
from evalcore.analysis.disclosure import SMALLEST_GROUP
from evalcore.analysis.evaluation import Evaluation
from evalcore.analysis.mistakes import RowFilter
from evalcore.analysis.sharing import check_shareable, shared
from evalcore.analysis.slices import Slices
from evalcore.arrays import largest
from evalcore.dataset import Dataset
from evalcore.errors import InputError
from evalcore.predictions import Predictions
from evalcore.present import tables
from evalcore.present.cards import INTERVAL_NOTE, card, group_key, leading_keys, other_keys
from evalcore.present.document import Document
from evalcore.present.figures.comparison import confusion_change, curve_figures
from evalcore.present.figures.curves import gains_figure, model_colour, reliability_figure, swept
from evalcore.present.figures.heatmap import MOST_CLASSES, HeatmapOptions, confusion_heatmap
from evalcore.present.figures.intervals import differences_figure, groups_figure, weakness_figure
from evalcore.present.figures.regression import density_note, regression_figures
from evalcore.present.findings import groups_note, largest_gap, slice_detail, slices_headline, slices_method
from evalcore.present.slider import slider_data
from evalcore.present.summary import opening, scope
from evalcore.present.threshold_text import (
    calibration_sentence,
    choice_details,
    choice_headline,
    cost_sentence,
    gains_sentence,
    shown_reliability,
)
from evalcore.view import View
from evalcore.wording import number, plural, quoted, shortened

_CONTENT_BYTES = 1_100_000  # with plotly's script, under 6 MB
_MOST_CLASS_ROWS = 100
_MOST_SLIDERS = 6
_MOST_SLICES = 10
_MOST_ROWS = 500
_MOST_COLUMNS = 40


def report_html(
    dataset: Dataset,
    view: View,
    *,
    with_rows: bool = False,
    columns: Sequence[str] | None = None,
    title: str | None = None,
    note: str = "",
) -> str:
    disclosure = shared(dataset, view, with_rows=with_rows, columns=columns)
    check_shareable(dataset, disclosure)
    if view.by is not None and not disclosure.offers(view.by):
        raise InputError(f"The report leaves out {quoted(view.by)}. To group by it, share it (--columns).")
    evaluation = Evaluation(dataset, view, disclosure)
    page = Document(title or "Model evaluation")
    comparison = Comparison(dataset, view, disclosure) if len(dataset.models) > 1 else None
    if note:
        page.text(note, "note")
    if comparison is not None:
        page.text(f"This report is on {evaluation.original.name}. {comparison.verdicts[0].sentence}")
    _overview(page, evaluation)
    _thresholds(page, evaluation)
    page.heading("Where it fails")
    page.text(slices_headline(evaluation.weak_slices()), "answer")
    _slices(page, evaluation.weak_slices(), evaluation.rows)
    if view.by is not None:
        _groups(page, evaluation, view.by)
    if comparison is not None:
        _comparison(page, comparison)
    _method(page, evaluation)
    if with_rows:
        _worst_rows(page, evaluation)
    return page.html()


def _overview(page: Document, evaluation: Evaluation) -> None:
    said, summary = opening(evaluation), evaluation.summary
    page.text(scope(evaluation), "soft")
    page.text(f"{said.answer} {cost_sentence(evaluation)}", "answer")
    for warning in said.warnings:
        page.text(warning, "warning")
    page.cards(card(evaluation, key) for key in leading_keys(evaluation))
    page.text(INTERVAL_NOTE, "soft")
    with page.box(tag="details"):
        page.text("More metrics", tag="summary")
        page.cards(card(evaluation, key) for key in other_keys(evaluation))
    if evaluation.task == "regression":
        page.figures(regression_figures(evaluation))
        page.text(density_note(evaluation), "soft")
        return
    codes = sorted(largest(summary.counts.actual, _MOST_CLASS_ROWS).tolist())
    page.heading("Right and wrong answers")
    if evaluation.task == "multilabel":
        page.table(tables.label_counts(evaluation, codes))
    else:
        found = confusion(summary, most_confused([summary], MOST_CLASSES))
        page.figure(
            confusion_heatmap(found, HeatmapOptions(), is_binary=evaluation.task == "binary"), "Confusion matrix"
        )
    if evaluation.task == "multiclass" and len(codes) > 4:
        page.table(tables.confusion_ranking(evaluation, 8))
    page.table(tables.class_table(evaluation, codes))
    if len(codes) < len(evaluation.rows.classes):
        page.text(f"The table shows the {len(codes)} commonest of {len(evaluation.rows.classes):,}.", "soft")


def _thresholds(page: Document, evaluation: Evaluation) -> None:
    rows = evaluation.rows
    if not rows.scores and rows.confidence is None:
        return
    page.heading("Threshold" if rows.scores else "Confidence")
    charts = {}
    if rows.task == "binary":
        page.slider(slider_data(evaluation))
        if evaluation.view.has_aim:
            page.text(" ".join([choice_headline(evaluation.choice()), *choice_details(evaluation)]))
        page.text(gains_sentence(evaluation))
        charts["Gains"] = gains_figure(swept(evaluation, rows))
    else:
        errors = evaluation.summary.counts.fp + evaluation.summary.counts.fn
        codes = [code for code in np.argsort(-errors, kind="stable").tolist() if code in rows.scores][:_MOST_SLIDERS]
        for code in codes:
            with page.box(tag="details"):
                page.text(f"{quoted(rows.classes[code])} against the rest", tag="summary")
                page.slider(slider_data(evaluation.changed(positive=rows.classes[code]), 250))
        if len(codes) < len(rows.scores):
            page.text(f"These are the {len(codes)} with the most errors.", "soft")
    if "ece" in evaluation.catalogue and evaluation.metric("ece").value is not None:
        page.text(calibration_sentence(evaluation))
        charts["Calibration"] = reliability_figure(
            [("", model_colour(evaluation), shown_reliability(evaluation, rows))]
        )
    page.figures(charts)


def _slices(page: Document, slices: Slices, rows: Predictions, most: int = _MOST_SLICES) -> None:
    for found in slices.found[:most]:
        with page.box("charts"):
            with page.box():
                page.heading(shortened(found.description, 300), 3)
                page.text(slice_detail(found, rows))
            page.figure(weakness_figure(found.weaknesses), "The rate in this slice and elsewhere")


def _groups(page: Document, evaluation: Evaluation, column: str) -> None:
    key = group_key(evaluation)
    metric, estimates = evaluation.catalogue[key], evaluation.group_estimates(column, key)
    page.heading(f"By {column}")
    page.text(largest_gap(metric, estimates), "answer")
    overall, is_date = evaluation.metric(key).value, evaluation.dataset.table[column].kind == "date"
    page.figure(groups_figure(metric, estimates, overall, model_colour(evaluation), over_time=is_date), "Each group")
    page.text(groups_note(evaluation, column), "soft")
    page.table(tables.group_table(evaluation, column, list(dict.fromkeys([key, *leading_keys(evaluation)[:3]]))))


def _comparison(page: Document, comparison: Comparison) -> None:
    page.heading("Which model is better?")
    for verdict in comparison.verdicts:
        page.text(verdict.sentence, "answer" if verdict is comparison.verdicts[0] else "")
    page.text(tables.shared_rows_sentence(comparison), "soft")
    keys, best = tables.compared_keys(comparison), comparison.verdicts[0].model
    page.table(tables.model_table(comparison, keys))
    charts = {"Differences": differences_figure(comparison, keys)} | curve_figures(comparison)
    if comparison.rows.task in ("binary", "multiclass"):
        charts[f"Change in the confusion matrix: {best}"] = confusion_change(comparison, best)
    page.figures(charts)
    page.text(tables.differences_note(comparison), "soft")
    for name in comparison.challengers:
        page.text(tables.changes_sentence(comparison, name))
    if (worse := comparison.worse_slices(best)).found:
        page.heading(f"Where {best} is worse", 3)
        _slices(page, worse, comparison.rows, 5)


def _method(page: Document, evaluation: Evaluation) -> None:
    page.heading("Data and method")
    lines = [evaluation.dataset.reading, *map(str, evaluation.notices), *slices_method(evaluation.weak_slices())]
    lines.append(
        "Ranges are 95% intervals. They allow for the luck of which rows were drawn, and not for a test set that "
        "differs from real use. A score at or above the threshold counts as positive."
    )
    if not evaluation.disclosure.rows:
        lines.append(f"This report holds no single row. Its curves move in steps of at least {SMALLEST_GROUP} rows.")
    for line in lines:
        page.text(line, "soft")


def _worst_rows(page: Document, evaluation: Evaluation) -> None:
    table = evaluation.mistake_table(RowFilter(), _MOST_ROWS, as_written=True)
    table = table.select(range(min(table.num_columns, _MOST_COLUMNS)))
    room = _CONTENT_BYTES - page.size
    rows = [table.column_names]
    for record in table.to_pylist():
        row = [
            number(value) if isinstance(value, float) else shortened("" if value is None else str(value), 200)
            for value in record.values()
        ]
        if (room := room - len(escape("".join(row)).encode()) - 10 * len(row)) < 0:
            break
        rows.append(row)
    page.heading("The worst rows")
    page.text(f"The first {len(rows) - 1:,} of {plural(len(evaluation.select(RowFilter())), 'wrong row')}.", "soft")
    page.table(rows)
