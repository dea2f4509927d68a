"""The confusion matrix, and the rows behind the cell that was clicked."""

import secrets
from typing import Any

import streamlit as st

from evalcore.analysis.errors.confusion import Confusion
from evalcore.analysis.errors.mistakes import RowFilter
from evalcore.analysis.model import Analysis
from evalcore.present.blocks import Matrix
from evalcore.present.cells import Cell
from evalcore.present.exports import matrix_lines
from evalcore.present.figures.heatmap import COST, MATRIX_HEADING, SHARES, HeatmapOptions, confusion_heatmap, frames
from evalcore.present.sections.slices import cell_sentences
from evalcore.tasks.decisions import AnswerFilter
from evalcore.ui.components import browser, text, widgets
from evalcore.ui.forms.option_labels import labelled
from evalcore.ui.panels import row_panel
from evalcore.ui.panels.drawing import draw
from evalcore.ui.state import binding
from evalcore.util.messages import _, message, worded
from evalcore.util.wording import amount, capitalized, quoted, sentences
from evalcore.workspace.access import Access


def show(opened: Access, analysis: Analysis, matrix: Matrix) -> None:
    confusion, label, classes = matrix.confusion, matrix.label, analysis.rows.classes
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.header(worded(MATRIX_HEADING), anchor="matrix")
        if label is not None:
            st.selectbox(
                _("Label"), classes, width=220, label_visibility="collapsed", **binding.to_view("label", classes[label])
            )
        options = _options(len(confusion.labels), confusion.costs is not None)
    this_matrix = (opened.id, tuple(confusion.labels))
    clicked_matrix, chosen, click = st.session_state.get("cell", (None, None, ""))
    if clicked_matrix != this_matrix:
        chosen = None

    def choose() -> None:
        if point := st.session_state.get("cell_picker", {}).get("cell"):
            cell = options.cell_at(float(point[0]), float(point[1]), confusion.shape)
            st.session_state.cell = this_matrix, cell, secrets.token_hex(8)

    left, right = st.columns([3, 2], gap="medium") if matrix.beside else (st.container(width=640), st.container())
    with left, st.container(gap=None):
        figure = confusion_heatmap(confusion, options, is_binary=matrix.is_two_sided, chosen=chosen)
        widgets.chart(figure, _("Confusion matrix"), key="heatmap", lines=matrix_lines(confusion))
        if label is None and confusion.nouns is None:  # otherwise the cards count other things than it does
            browser.mount("lit_cells", data={"chart": "heatmap", "frames": frames(confusion, options)})
        if analysis.shows_rows:
            data = {"chart": "heatmap", "cells": _spoken_cells(confusion, options)}
            browser.mount("cell_picker", data=data, on_cell_change=binding.action(choose))
        text.soft(_caption(analysis, confusion))
    with right:
        if matrix.beside is not None:
            text.strong(matrix.beside.title)
            widgets.table(matrix.beside.lines, matrix.beside.title)
    if chosen is not None and analysis.shows_rows:
        _cell_rows(opened, analysis, confusion, chosen, label)
        browser.reveal("cell_rows", ":is(canvas, .case, [role=status])", click)


def _spoken_cells(matrix: Confusion, options: HeatmapOptions) -> list[list[str]]:
    """What a screen reader says of each cell, line by line as they are drawn."""
    lines, columns = matrix.shape[::-1] if options.truth_on_columns else matrix.shape

    def spoken(line: int, column: int) -> str:
        truth, predicted = options.cell_at((column + 0.5) / columns, (line + 0.5) / lines, matrix.shape)
        count = amount(matrix.counts[truth, predicted])
        names = {"truth": matrix.labels[truth], "answer": matrix.labels[predicted]}
        return _("Confusion matrix. Truly {truth}, predicted {answer}: {count}", count=count, **names)

    return [[spoken(line, column) for column in range(columns)] for line in range(lines)]


def _options(size: int, has_costs: bool) -> HeatmapOptions:
    shares = [*SHARES, COST] if has_costs else list(SHARES)
    with st.popover(_("Display"), icon=":material/tune:"):
        share = st.radio(_("Show"), shares, format_func=labelled(shares), key="heatmap.share", persist_state="session")
        swap = st.toggle(_("Truth on the columns"), key="heatmap.swap", persist_state="session")
        reverse = st.toggle(_("Reverse the class order"), key="heatmap.reverse", persist_state="session")
        hide = size > 2 and st.toggle(_("Hide the diagonal"), key="heatmap.hide", persist_state="session")
    return HeatmapOptions(share, swap, reverse, hide)


def _caption(analysis: Analysis, confusion: Confusion) -> str:
    parts = [message("Blue is right and orange is wrong, each on its own scale.")]
    is_pooled = [len(codes) > 1 for codes in confusion.members[: confusion.shape[0]]]
    if any(is_pooled):
        parts.append(
            message(
                "These are the {count} most confused classes, and one more row and column holds the rest.",
                count=is_pooled.index(True),
            )
        )
    if analysis.shows_rows:
        parts.append(message("Click a cell, or use the arrow keys and Enter, to see its rows and what they share."))
    return sentences(*parts)


def _cell_rows(
    opened: Access, analysis: Analysis, confusion: Confusion, cell: tuple[int, int], label: int | None
) -> None:
    truth, predicted = cell
    with st.container(border=True, key="cell_rows"):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            nouns = confusion.nouns or analysis.rows.words.nouns
            true_label, answer = (quoted(confusion.labels[place]) for place in cell)
            text.strong(
                _(
                    "{nouns} that are truly {truth} and predicted {answer}",
                    nouns=capitalized(nouns),
                    truth=true_label,
                    answer=answer,
                )
            )
            st.button(
                _("Close"),
                type="tertiary",
                icon=":material/close:",
                on_click=binding.action(st.session_state.pop, "cell", None),
            )
        codes: dict[str, Any] = {
            "true": confusion.members[truth],
            "predicted": confusion.members[predicted],
            "label": label,
        }
        explanation = st.container()
        row_panel.show(opened, analysis, analysis.select(RowFilter(wrong_only=False, **codes)), "cell")
        if analysis.searched_columns:
            clicked = Cell(
                AnswerFilter(wrong_only=False, **codes), confusion.labels[truth], confusion.labels[predicted]
            )
            with explanation, st.spinner(_("Looking for what they have in common…")):
                draw(cell_sentences(analysis, clicked))
